#ifdef ROWS_OPTION_FIELDS
uint64_t rotate_ns; /* 0: one file */
uint64_t last_ns;   /* 0: all is kept */
uint64_t last_bytes;
int dump_signal; /* or 0 */
int keep_count;  /* 0: no file is removed */
GPtrArray *tags; /* of "KEY=VALUE", or NULL */
Rank rank;
void (*on_file)(const FileNews *news); /* or NULL */
#endif
#ifdef ROWS_RECORD_OPTIONS
{"last", 0, "TIME", "Keep only the last TIME, in memory, and write it at the end or on request", parse_duration, &settings.last_ns, 0.1},
{"last-size", 0, "SIZE", "Let --last take at most this much memory for its rows (default: 256M)", parse_window_size, &settings.last_bytes},
{"dump-signal", 0, "SIGNAL", "Under --last, write a file whenever kymo gets this signal (default: USR2)", parse_toggle_signal, &settings.dump_signal},
{"rotate", 0, "TIME", "Start a new file after each TIME, with the time in its name", parse_duration, &settings.rotate_ns, 0.1},
{"keep", 0, "N", "Remove all but the newest N finished files of --rotate or --last", parse_integer, &settings.keep_count, 1, INT_MAX},
{"tag", 0, "KEY=VALUE", "Label the recording, as with a service or a version; may be repeated", parse_tag, &settings.tags},
#endif
#ifdef ROWS_VIEW_DECLS
#include "views/ranks.h"
#endif
#ifdef ROWS_VIEWS
{"ranks", "each function's least, mean and most over the ranks of an MPI job", build_ranks_view},
#endif
#ifdef ROWS_VERB_DECLS
extern const Verb browse_verb;
#endif
#ifdef ROWS_VERBS
&browse_verb,
#endif
