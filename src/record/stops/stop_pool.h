/* The threads of the recorder that make the stops. They do nothing else, so a thread of the program is
 * never kept waiting for a drain or a disk. Call these from the recorder's loop. */
#pragma once

#include "record/stops/thread_stop.h"

typedef struct StopPool StopPool;
typedef struct StopTarget StopTarget;

enum { ENDLESS_STOPS = -1 };

typedef struct StopOrder {
    uint64_t period_ns; /* between tries, each of which takes a sample if the thread is running */
    int count;          /* of samples, or ENDLESS_STOPS */
    size_t copy_bytes;
    bool spares_real_time;
    bool spares_fragile_calls;
    bool is_idle;    /* the thread so seldom runs that a try should not disturb its processor */
    bool seems_calm; /* its ticks show that it runs all the time, outside the kernel */
    WindowFinder windows;
} StopOrder;

StopPool *stop_pool_new(void);

/* Remove the targets first. It returns once no thread is held, unless one stays in the kernel for long. */
void stop_pool_free(StopPool *pool);

/* `thread` is the id that its Stops are to have. */
StopTarget *stop_target_new(pid_t pid, pid_t tid, uint32_t thread);
void stop_pool_remove(StopPool *pool, StopTarget *target);

/* Replaces the target's order. A refusal ends an order. */
void stop_pool_order(StopPool *pool, StopTarget *target, StopOrder order);

/* Returns the earliest Stop, unless it is later than `time`; or NULL. */
Stop *stop_pool_take(StopPool *pool, uint64_t time);

/* While it is suspended, no thread is held. Suspending waits for that as stop_pool_free does. */
void stop_pool_suspend(StopPool *pool, bool is_suspended);

typedef struct StopCosts {
    uint64_t tries;
    uint64_t cpu_ns;
} StopCosts;

/* Returns the sums so far. */
StopCosts stop_pool_costs(StopPool *pool);
