/* The critical path as a few steps. A brief stay in another thread is a part of the step around it. */
#pragma once

#include "query/query.h"
#include "tables/wakeups.h"

/* Text lives as long as the recording. */
typedef struct StoryStep {
    uint64_t start;
    uint64_t end;
    uint64_t critical_ns;
    uint32_t thread;      /* that has most of it */
    uint32_t other_count; /* of processes of the same program, if none of them has most */
    WakeKind handover;    /* to the next step; WAKE_KIND_COUNT after the last */
    WakeKind arrival;     /* how the path came to it */
    const char *function; /* that has most of that thread's part, or of theirs */
    bool is_in_turns;     /* its process has most of it, and yet no one thread */
    uint64_t state_ns[PATH_STATE_COUNT];
    uint64_t cpu_ns; /* of the whole run, meanwhile */
} StoryStep;

/* Returns an array of StoryStep, in order. With `is_by_thread`, as for many paths at once, it has one for each thread. */
GArray *story_of(const Query *query, Recording *recording, bool is_by_thread);

/* Returns the id of the process that has the most CPU time, or 0. */
uint64_t story_busiest_process(Recording *recording);
