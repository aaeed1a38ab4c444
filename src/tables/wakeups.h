/* The tables of who woke whom, and of the critical path that follows from them. */
#pragma once

#include "tables/metric.h"
#include "tables/waits.h"

#define WAKEUPS_SETTING "wakeups" /* it was recorded with that option */

typedef enum WakeKind {
    WAKE_START,
    WAKE_EXIT,
    WAKE_CHILD,
    WAKE_JOIN,
    WAKE_LOCK,
    WAKE_CONDITION,
    WAKE_SEMAPHORE,
    WAKE_BARRIER,
    WAKE_FUTEX,
    WAKE_PIPE,
    WAKE_EVENTFD,
    WAKE_SOCKET,
    WAKE_KILL,
    WAKE_KIND_COUNT,
} WakeKind;

enum {
    WAKEUP_TIME,
    WAKEUP_DURATION,
    WAKEUP_PROCESS,
    WAKEUP_THREAD,
    WAKEUP_KIND,
    WAKEUP_WAKER_PROCESS,
    WAKEUP_WAKER_THREAD,
    WAKEUP_LATENCY,
    WAKEUP_TIMEOUTS,
};
extern const Table wakeups_table;

/* The states of waits come first. */
enum { PATH_COMPUTING = WAIT_STATE_COUNT, PATH_WAKING, PATH_STATE_COUNT };

/* Both tables begin with these. */
enum { PATH_TIME, PATH_DURATION, PATH_PROCESS, PATH_THREAD };
enum { PATH_STACK = PATH_THREAD + 1, PATH_STATE };
enum { STEP_WOKEN_BY = PATH_THREAD + 1, STEP_WAKING };
extern const Table critical_path_table;
extern const Table critical_steps_table;

extern const Metric critical_metric;
