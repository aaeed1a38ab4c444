/* What the drivers for clang and gcc share: running commands, and what to tell of a profile. */
#pragma once

#include "pgo/cc/build.h"
#include "pgo/cc/profile.h"

typedef struct Build {
    const BuildRequest *request;
    const char *folder; /* for temporary files; all steps of one command share it */
    int version;        /* the compiler's major one */
    Profile *profile;   /* under --use, once it is loaded; NULL if there are only samples */
} Build;

/* A command is a GPtrArray of words, which it owns, with no NULL at its end. */
GPtrArray *command_new(char *const *words);
void command_add(GPtrArray *command, const char *word);

/* Each returns the index of the first such word, or -1. */
int command_find(const GPtrArray *command, const char *word);
int command_find_prefix(const GPtrArray *command, const char *prefix);

/* Returns the word after an option, or NULL; and replaces it. */
const char *command_value(const GPtrArray *command, const char *option);
void command_set_value(GPtrArray *command, const char *option, const char *value);

/* Removes each use of an option, with so many words after it. */
void command_remove(GPtrArray *command, const char *option, guint value_count);

/* Returns the status as a shell gives it. With a `log`, all of the output goes to that file. */
int command_run(const GPtrArray *command, const char *log, GError **error);

/* From here on a signal that would end kymo goes to the command instead. The second then ends kymo
 * by that signal, if one came. */
void commands_relay_signals(void);
void commands_end_by_signal(void);

/* Returns a path in the build's folder, or the path of one of kymo's own files. Free it. */
char *build_path(const Build *build, const char *name);
char *own_library_path(const char *name);

#define COUNTING_LIBRARY "libkymo-counting.a"
#define COUNT_WRITER "kymo-count-writer"

/* Whether the words are those of a linker that makes a program or a shared library. */
bool is_final_link(const GPtrArray *link);

/* Adds the counting library to a linker's words. A stripped file would have no names for targets. */
void add_counting_library(GPtrArray *link, const char *further_library);

/* Warns of changed functions, and of a unit that the recordings do not know. */
void build_report(const Build *build, const Matching *matching);

/* Call it before linking. Fails if all of a program was compiled here, and none of it is known. */
bool build_check_program(const Build *build, GError **error);

/* Marks the build as one whose sources are a whole program. */
void build_note_whole_program(const Build *build);

/* `plan` is what the compiler printed for -###. Both return the exit status. */
int drive_clang(Build *build, const char *plan, GError **error);
int drive_gcc(Build *build, GError **error);

/* gcc runs each of its steps through kymo again, with this variable set to the folder. */
#define GCC_STEP_VARIABLE "KYMO_CC_FOLDER"
int run_gcc_step(Build *build, GError **error);

/* Loads the profile. Fails if there is none, unless `takes_samples` and there are samples. */
bool build_load_profile(Build *build, CountPhase phase, bool takes_samples, GError **error);
