/* A verb of the command line, and the statuses with which verbs exit. */
#pragma once

#include "cli/core/options.h"

#define DEFAULT_RECORDING "profile.kymo"
#define KYMO_SUMMARY "shows where a program's time and memory go"
#define KYMO_USAGE "kymo VERB [OPTION...] [ARGUMENT...]"

enum {
    STATUS_FAILURE = 1,
    STATUS_MISUSE = 2,
    STATUS_KYMO_FAILED = 125, /* these three are env(1)'s */
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
};

typedef struct Verb {
    const char *name;
    const char *summary;
    const char *synopsis; /* what follows the verb */
    const Option *options;
    void (*print_lists)(FILE *out); /* more help, such as the list of views; may be NULL */
    const char *examples;
    bool runs_command; /* the operands are a command to run */
    /* kymo's own failures exit with 125 in a verb that runs a command, unless this is set. */
    bool fails_plainly;
    int trouble_status; /* for any other failure than misuse; 0: STATUS_FAILURE */
    /* Returns the exit status. If it sets `error` and returns 0, the error decides the status. */
    int (*run)(const Arguments *arguments, GError **error);
} Verb;

/* It ends with NULL. */
extern const Verb *const all_verbs[];

const Verb *verb_find(const char *name, GError **error);

/* To add a verb, write its file and list it here and in verbs.c. */
extern const Verb record_verb;
extern const Verb report_verb;
extern const Verb explain_verb;
extern const Verb diff_verb;
extern const Verb sql_verb;
extern const Verb info_verb;
extern const Verb schema_verb;
extern const Verb merge_verb;
extern const Verb export_verb;
extern const Verb doctor_verb;
extern const Verb man_verb;
extern const Verb completion_verb;
extern const Verb watch_verb;
extern const Verb browse_verb;
extern const Verb cc_verb;
extern const Verb view_verb;
extern const Verb import_verb;
