/* Decides which threads are stopped, and how often.
 *
 *     A thread that                          is stopped
 *     has perf's samples of its own code     while much of its time in the kernel finds no caller
 *     has a timer                            now and then, to probe the ticks for a bias
 *     has none, or one that is biased        for all of its samples
 */
#pragma once

#include "record/cpu/tick_bias.h"
#include "record/cpu/tick_debt.h"
#include "record/session/session.h"
#include "record/stops/stop_pool.h"

typedef struct StopPlanner {
    Session *session;
    StopPool *pool;
    uint64_t tick_ns;
    Refusal refusal; /* that holds for every thread */
    double stretch;  /* of the periods, to keep within the budget */
    unsigned thread_count;
} StopPlanner;

/* Zeroed memory with `thread` set is ready for use. */
typedef struct ThreadPlan {
    Thread *thread;
    StopTarget *target; /* these three are NULL until they are needed */
    TickBias *bias;
    GArray *new_ticks; /* that `bias` has yet to see */
    StopOrder order;
    size_t copy_bytes;
    unsigned sample_count;

    uint64_t time; /* of the last plan, when it had these two totals */
    uint64_t cpu_ns;
    uint64_t kernel_ns;
    uint64_t first_cpu_ns;
    uint64_t run_time; /* when it was last seen to have run */
    double duty;       /* the share of the time for which it runs, lately */
    double kernel_share;

    uint64_t tick_time;
    TickDebt debt;
    bool counts_stops;
    uint64_t probe_cpu_ns; /* at which the next probe is due */

    uint64_t stop_time;   /* of its last sample by a stop */
    Refusal refusal;      /* until the next try */
    Refusal last_refusal; /* until one succeeds */
    uint64_t retry_time;
    uint64_t retry_rest_ns;
    uint64_t blind_ns;  /* CPU time that the refusal has left without samples */
    uint64_t biased_ns; /* or with biased ones */
} ThreadPlan;

void thread_plan_update(StopPlanner *planner, ThreadPlan *plan, uint64_t time);
void thread_plan_add_tick(StopPlanner *planner, ThreadPlan *plan, const CpuSample *tick);
void thread_plan_add_stop(StopPlanner *planner, ThreadPlan *plan, uint64_t time, uint32_t stack);
void thread_plan_add_refusal(ThreadPlan *plan, Refusal refusal, uint64_t time);

/* Gives up on the time that later samples could not stand for: on all of it if `is_final`. */
void thread_plan_settle(StopPlanner *planner, ThreadPlan *plan, uint64_t time, bool is_final);

void thread_plan_clear(StopPlanner *planner, ThreadPlan *plan);
