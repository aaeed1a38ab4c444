/* How each thread's time divides into running, runnable and blocked. */
#pragma once

#include "query/query.h"
#include "tables/waits.h"

typedef struct ThreadStates {
    Recording *recording;
    uint64_t process;
    uint64_t thread; /* 0 for CPU time that no thread was seen to use */
    uint64_t running_ns;
    uint64_t waiting_ns[WAIT_STATE_COUNT];
    uint64_t blocked_ns; /* in every state of waiting but runnable */
    uint64_t wall_ns;
} ThreadStates;

/* Returns an array of ThreadStates. It ignores the query's metric. */
GArray *thread_states_find(const Query *query);
