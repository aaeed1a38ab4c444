/* The options that choose events and name frames, for every verb that adds up a metric. */
#pragma once

#include "cli/core/options.h"
#include "query/filter/filter.h"

typedef struct QueryOptions {
    GPtrArray *conditions;
    const char *time;
    const char *thread;
    const char *process;
    FrameStyle style;
} QueryOptions;

// clang-format off
#define QUERY_OPTIONS(query)                                                                       \
    {"where", 0, "EXPR", "Count only the events for which EXPR holds; may be repeated",            \
     parse_texts, &(query).conditions},                                                            \
    {"time", 0, "A..B", "Count only the events from A up to B since the start, as in 1.5s..2s",    \
     parse_text, &(query).time},                                                                   \
    {"thread", 0, "NAME|TID", "Count only the events of these threads", parse_text,                \
     &(query).thread},                                                                             \
    {"process", 0, "NAME|PID", "Count only the events of these processes", parse_text,             \
     &(query).process},                                                                            \
    {"hide-image", 0, "IMAGE", "Fold a library into one row; may be repeated", parse_texts,        \
     &(query).style.hidden_images},                                                                \
    {"api-image", 0, "IMAGE", "Fold a library into its entry points; may be repeated",             \
     parse_texts, &(query).style.api_images},                                                      \
    {"own-code", 0, NULL, "Charge library code to the nearest line of your own code", parse_flag,  \
     &(query).style.keeps_own_code},                                                               \
    {"no-inline", 0, NULL, "Charge inlined code to the function that it was inlined into",         \
     parse_flag, &(query).style.hides_inlined},                                                    \
    {"mangled", 0, NULL, "Show the linker's names", parse_flag, &(query).style.shows_mangled}
// clang-format on

/* Returns the filter that the options spell, which may have no conditions. */
Filter *query_options_filter(const QueryOptions *options, GError **error);

/* Fill a SearchPaths, for the verbs that show source or instructions. */
OptionParser parse_path_map;
// clang-format off
#define SEARCH_PATH_OPTIONS(paths)                                                                 \
    {"source-map", 0, "OLD=NEW",                                                                   \
     "Look under NEW for the files that were under OLD; may be repeated", parse_path_map,          \
     &(paths).maps},                                                                               \
    {"source-path", 0, "FOLDER", "Look for source files here too; may be repeated", parse_texts,   \
     &(paths).source_folders},                                                                     \
    {"binary-path", 0, "FOLDER", "Look for binaries here too; may be repeated", parse_texts,       \
     &(paths).binary_folders}
// clang-format on
