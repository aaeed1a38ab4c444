/* Declares the tables of waits on locks and conditions. */
#include "tables/locks.h"

#include "tables/built_in.h"

static const EnumState kinds[] = {
    {"mutex", "A mutex"},
    {"read_lock", "A reader's side of a read-write lock"},
    {"write_lock", "The writer's side of a read-write lock"},
    {"spin_lock", "A spin lock"},
    {"semaphore", "A semaphore"},
    {"condition", "A condition variable"},
    {"barrier", "A barrier"},
    {"join", "The end of another thread"},
    {"monitor", "An object's own lock, to enter a synchronized block"},
};

static const EnumState outcomes[] = {
    [LOCK_GRANTED] = {"granted", "The thread got what it waited for"},
    [LOCK_TIMED_OUT] = {"timed_out", "Its time limit passed"},
    [LOCK_INTERRUPTED] = {"interrupted", "A signal or an error ended the wait"},
    [LOCK_UNFINISHED] = {"unfinished", "The thread or the recording ended first"},
    [LOCK_DEADLOCKED] = {"deadlocked",
                         "Unfinished, in a cycle of threads that wait for each other"},
};

static const Column columns[] = {
    [LOCK_TIME] = {"time", COLUMN_TIME, "ns", "When the thread asked"},
    [LOCK_DURATION] = {"duration", COLUMN_DURATION, "ns", "How long it waited"},
    [LOCK_PROCESS] = {"process", COLUMN_U32, "", "Id of the process"},
    [LOCK_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread that waited"},
    [LOCK_STACK] = {"stack", COLUMN_STACK, "", "Where it waited"},
    [LOCK_KIND] = {"kind", COLUMN_ENUM, "", "What it waited on", WITH_COUNT(kinds)},
    [LOCK_CONTENDED] = {"contended", COLUMN_BOOL, "", "It waited for a holder, not for an event"},
    [LOCK_OUTCOME] = {"outcome", COLUMN_ENUM, "", "How the wait ended", WITH_COUNT(outcomes)},
    [LOCK_ADDRESS] = {"address", COLUMN_ADDRESS, "", "Address of the object; 0 for a join"},
    [LOCK_SYMBOL] = {"symbol", COLUMN_STRING, "", "Name of the object, if it is a global"},
    [LOCK_FIRST_USE] = {"first_use", COLUMN_STACK, "", "Where the object was first used"},
    [LOCK_HOLDER_THREAD] = {"holder_thread", COLUMN_U32, "", "Id of the thread that held it, or 0"},
    [LOCK_HOLDER_STACK] = {"holder_stack", COLUMN_STACK, "", "Where that thread let go of it"},
};

#define LOCK_LABEL                                   \
    {                                                \
        {                                            \
            "address", "symbol", "first_use", "kind" \
        }                                            \
    }

const Table lock_waits_table = {
    "kymo_lock_waits", "Waits on locks and conditions, each with its longest holder",
    WITH_COUNT(columns), .shape = {ROWS_SPANS, .label = LOCK_LABEL, .length = "duration"},
    .ignores_pause = true};

/* Its rows repeat the time in kymo_lock_waits. */
const Table lock_blames_table = {
    "kymo_lock_blames", "Contended waits, with a row for each holder's part", WITH_COUNT(columns),
    .shape = {ROWS_HELPERS, .label = LOCK_LABEL, .length = "duration"}, .ignores_pause = true};

#define REMEDY "record it with --locks"

static const Metric metrics[] = {
    {"lock_wait",
     "Time spent waiting for locks",
     "ns",
     REMEDY,
     {{&lock_waits_table, "stack", "duration", "contended", IF_TRUE}}},
    {"lock_count",
     "Waits for locks",
     "",
     REMEDY,
     {{&lock_waits_table, "stack", NULL, "contended", IF_TRUE}}},
    {"lock_blame",
     "Time that holders of locks made others wait",
     "ns",
     REMEDY,
     {{&lock_blames_table, "holder_stack", "duration"}}},
    {"cond_wait",
     "Time spent waiting for conditions, barriers and joins",
     "ns",
     REMEDY,
     {{&lock_waits_table, "stack", "duration", "contended", IF_FALSE}}},
};

const TableSet locks_table_set = {TABLES(&lock_waits_table, &lock_blames_table),
                                  WITH_COUNT(metrics)};
