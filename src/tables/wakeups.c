/* Declares the tables of wake-ups and of the critical path. */
#include "tables/wakeups.h"

#include "tables/built_in.h"

static const EnumState kinds[] = {
    [WAKE_START] = {"start", "The waker started the thread, or went on as it after exec"},
    [WAKE_EXIT] = {"exit", "The thread ended its process; it has no waker"},
    [WAKE_CHILD] = {"child", "A child process ended"},
    [WAKE_JOIN] = {"join", "A thread ended"},
    [WAKE_LOCK] = {"lock", "A lock was released"},
    [WAKE_CONDITION] = {"condition", "A condition variable was signalled"},
    [WAKE_SEMAPHORE] = {"semaphore", "A semaphore was posted"},
    [WAKE_BARRIER] = {"barrier", "Another thread came to a barrier"},
    [WAKE_FUTEX] = {"futex", "A futex was woken"},
    [WAKE_PIPE] = {"pipe", "A pipe got data or room, or was closed"},
    [WAKE_EVENTFD] = {"eventfd", "An eventfd was written"},
    [WAKE_SOCKET] = {"socket", "A local socket got data, room or a connection, or was closed"},
    [WAKE_KILL] = {"kill", "The waker told it to end, by a signal or by cancelling it"},
};

static const Column wakeup_columns[] = {
    [WAKEUP_TIME] = {"time", COLUMN_TIME, "ns", "When the wait began"},
    [WAKEUP_DURATION] = {"duration", COLUMN_DURATION, "ns", "How long it lasted"},
    [WAKEUP_PROCESS] = {"process", COLUMN_U32, "", "Id of the process that waited"},
    [WAKEUP_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread that waited"},
    [WAKEUP_KIND] = {"kind", COLUMN_ENUM, "", "What ended the wait", WITH_COUNT(kinds)},
    [WAKEUP_WAKER_PROCESS] = {"waker_process", COLUMN_U32, "", "Id of the waker's process, or 0"},
    [WAKEUP_WAKER_THREAD] = {"waker_thread", COLUMN_U32, "",
                             "Id of the waker, or 0 if it is not known"},
    [WAKEUP_LATENCY] =
        {"latency", COLUMN_U64, "ns",
         "How long before the wait's end the waker acted; over the duration if it was in time"},
    [WAKEUP_TIMEOUTS] =
        {"timeouts", COLUMN_U64, "ns",
         "How long it had timed out or polled there in vain, since it was last woken there"},
};
const Table wakeups_table = {"kymo_wakeups", "Who woke whom", WITH_COUNT(wakeup_columns),
                             .shape = {ROWS_HELPERS, .length = "duration"}};

#define PATH_COLUMNS                                                     \
    [PATH_TIME] = {"time", COLUMN_TIME, "ns", "When it began"},          \
    [PATH_DURATION] = {"duration", COLUMN_DURATION, "ns", "Its length"}, \
    [PATH_PROCESS] = {"process", COLUMN_U32, "", "Id of the process"},   \
    [PATH_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread"}

static const EnumState states[] = {
    WAIT_STATES,
    [PATH_COMPUTING] = {"computing", "Running on a processor"},
    [PATH_WAKING] = {"waking", "Woken or started, and not yet going on"},
};

static const Column path_columns[] = {
    PATH_COLUMNS,
    [PATH_STACK] = {"stack", COLUMN_STACK, "", "Where the thread was"},
    [PATH_STATE] = {"state", COLUMN_ENUM, "", "What it was doing", WITH_COUNT(states)},
};
const Table critical_path_table = {"kymo_critical_path", "The time on the critical path",
                                   WITH_COUNT(path_columns),
                                   .shape = {ROWS_HELPERS, .length = "duration"}};

static const Column step_columns[] = {
    PATH_COLUMNS,
    [STEP_WOKEN_BY] = {"woken_by", COLUMN_ENUM, "", "How the path came to this thread",
                       WITH_COUNT(kinds)},
    [STEP_WAKING] = {"waking", COLUMN_U64, "ns", "How much of the step passed before it went on"},
};
const Table critical_steps_table = {
    "kymo_critical_steps", "The critical path's stays in each thread", WITH_COUNT(step_columns),
    .shape = {ROWS_SPANS, .title = "critical path", .label = {.fallback = "critical path"},
              .length = "duration"}};

const Metric critical_metric = {"critical",
                                "Wall time on the critical path",
                                "ns",
                                "record it again",
                                {{&critical_path_table, "stack", "duration"}}};

const TableSet wakeups_table_set = {
    TABLES(&wakeups_table, &critical_path_table, &critical_steps_table), &critical_metric, 1};
