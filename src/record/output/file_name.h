/* The name that -o gives, which may hold {host}, {pid}, {time} and {rank}.
 * Free the text that these functions return with g_free. */
#pragma once

#include "record/session/options.h"

#include <glib.h>

/* What the placeholders stand for. */
typedef struct NameFacts {
    char host[HOST_NAME_MAX + 1];
    char pid[16];
    char time[32];
    char rank[16];
} NameFacts;

/* Returns the pattern for a run's files. It gains {rank} under MPI, unless it has that or names
 * a device, and {time} if the run is to have several files. */
char *name_pattern(const RecordOptions *options, bool is_one_of_many, GError **error);

NameFacts name_facts(const RecordOptions *options, int pid, uint64_t realtime_ns);
char *name_fill(const char *pattern, const NameFacts *facts);

/* Returns a word that a shell expands to the names of all of the files of a run or an MPI job. */
char *name_glob(const char *pattern, const NameFacts *facts, bool is_job);

/* Of the recordings whose names differ from this one only in their time, and are no later,
 * removes all but the newest `keep` of those that are finished.
 * Returns the errno of the first failure, or 0. */
int name_prune(const char *pattern, const NameFacts *facts, int keep);
