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
    int64_t unexplained_ns;  /* time that it has run, less time in rows */
    int64_t *unexplained_on; /* the same for each processor; or NULL */
    uint64_t charged_ns;     /* in rows, since the fork */
    uint32_t last_stack;     /* of its latest sample, or 0 */
    struct HeldTime *held;   /* what the ledger has yet to write; or NULL */

    /* Where perf reports its runs. */
    uint64_t switches;     /* since its process's clock was last checked */
    uint64_t kernel_ns;    /* of those, what brought perf no sample */
    uint64_t unclaimed_ns; /* of that, since a timer last found it in the kernel */
    uint64_t lack_time;    /* of its last sample that lacked an interpreter's frames, or 0 */
    bool may_be_stopped;   /* so a stop can supply those */

    /* Where a timer samples it, or stops do. */
    uint64_t timed_ns; /* the reading of its CPU clock up to which it is in rows */
    uint64_t clock_ns; /* the latest reading that is known */
    bool is_timed;     /* a language samples it by a timer, and no other sampler may */
    bool is_probed;    /* except that stops can walk it too, and take over if the timer is biased */
    bool shares_samples;   /* with its process's other threads that are too brief for a timer */
    bool is_kernel_worker; /* it never runs the program's code */
    bool is_found;         /* it is known from /proc, and the runtime has not announced it */
} ThreadAccount;

typedef struct ProcessAccount {
    uint64_t charged_ns;    /* in rows, since the fork */
    int64_t unexplained_ns; /* the sum of its threads' */
    uint64_t excess_ns;     /* by which its rows were last seen to exceed its CPU clock */
    uint64_t brief_time;    /* of the last sample of such a thread */
    uint32_t brief_stack;
    SwitchCounts switches;
    uint32_t entered_id;  /* the process's id, once the runtime has announced itself in it */
    uint64_t stack_start; /* where its program's stack begins, which changes at exec; or 0 */
} ProcessAccount;
