/* Looks up the processes and threads that rows belong to. */
#pragma once

#include "format/recording.h"

/* Text lives as long as the recording. */
typedef struct Owner {
    uint64_t system_id; /* the pid or the tid */
    uint64_t process;   /* of a thread */
    const char *name;
    const char *command; /* of a process */
    uint64_t start_time;
    uint64_t end_time;
} Owner;

static inline uint64_t owner_lifetime_ns(const Owner *thread)
{
    return thread->end_time - MIN(thread->end_time, thread->start_time);
}

/* An id that is unknown gives an owner named [unknown]. */
const Owner *recording_process(Recording *recording, uint64_t id);
const Owner *recording_thread(Recording *recording, uint64_t id);

/* Returns the index of the table's column of ids, "process" or "thread", or -1. */
int table_owner_column(const Table *table, const char *name);
