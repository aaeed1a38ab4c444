/* What a thread and a process have used so far. The sources that measure it keep it up to date, so
 * that others can read it without knowing them. It runs on through exec. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct SwitchCounts {
    uint64_t voluntary;
    uint64_t involuntary;
} SwitchCounts;

typedef struct ThreadAccount {
    int64_t *unexplained_ns; /* for each processor: time run there, less time in rows; or NULL */
    uint64_t charged_ns;     /* in rows, since the fork */
    uint32_t last_stack;     /* of its latest row, or 0 */
    uint64_t timed_ns;       /* in the rows of timer samples */
    uint64_t clock_ns;       /* its CPU clock near its end, if the runtime has told it */
    bool is_timed;           /* a timer samples it, although perf reports its runs */
} ThreadAccount;

typedef struct ProcessAccount {
    uint64_t charged_ns;    /* in rows, since the fork */
    int64_t unexplained_ns; /* the sum of its threads' */
    uint64_t excess_ns;     /* by which its rows were last seen to exceed its CPU clock */
    SwitchCounts switches;
} ProcessAccount;
