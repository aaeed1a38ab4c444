/* The sites at which threads waited, and which of those hold only idle workers. */
#pragma once

#include "query/query.h"
#include "tables/waits.h"

typedef struct WaitSiteSum {
    WaitState state;
    const char *function; /* the innermost of the program's own */
    const char *call;     /* what it called in a system library, or "" */
    char *where;          /* "call < function < its callers" */
    uint64_t total_ns;
    uint64_t count;
    uint64_t longest_ns; /* the most that one thread waited here in all */
    uint64_t threads;
    uint64_t parked_threads; /* workers that spent nearly all of their lives here */
    bool is_lock;            /* the wait is for a mutex or a read-write lock */
    bool is_idle;            /* its threads are workers that wait to be given something to do */
    /* How much it matters: the longest thread's time, so that a pool counts as one thread, and far
     * less if it is idle. */
    uint64_t rank_ns;
} WaitSiteSum;

/* Returns an array of WaitSiteSum. Its text lives as long as the array and the recordings. */
GArray *wait_sites_find(const Query *query);
