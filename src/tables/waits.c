/* Declares the table of waits. */
#include "tables/waits.h"

#include "tables/built_in.h"
#include "tables/cpu.h"

static const EnumState wait_states[] = {WAIT_STATES};

static StateGroup group_of_wait(const char *name)
{
    size_t state = 0;
    while (state < WAIT_STATE_COUNT && !g_str_equal(wait_states[state].name, name))
        state++;
    switch (state) {
    case WAIT_RUNNABLE:
        return STATE_GROUP_RUNNABLE;
    case WAIT_FUTEX:
        return STATE_GROUP_LOCK;
    case WAIT_FILE:
    case WAIT_PIPE:
    case WAIT_SOCKET:
    case WAIT_DEVICE:
    case WAIT_POLL:
    case WAIT_PAGE_FAULT:
        return STATE_GROUP_IO;
    case WAIT_SLEEP:
    case WAIT_CHILD:
    case WAIT_SIGNAL:
    case WAIT_STOPPED:
        return STATE_GROUP_IDLE;
    default:
        return STATE_GROUP_OTHER;
    }
}

static const Column wait_columns[] = {
    [WAIT_TIME] = {"time", COLUMN_TIME, "ns", "When it began"},
    [WAIT_PROCESS] = {"process", COLUMN_U32, "", "Id of the process"},
    [WAIT_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread"},
    [WAIT_DURATION] = {"duration", COLUMN_DURATION, "ns", "How long the thread waited"},
    [WAIT_STATE] = {"state", COLUMN_ENUM, "", "What it waited for", WITH_COUNT(wait_states)},
    [WAIT_STACK] = {"stack", COLUMN_STACK, "", "Where it waited"},
    [WAIT_COUNT] = {"count", COLUMN_U64, "",
                    "How many waits ended in this row; 0 for a piece of one that went on"},
    [WAIT_SUMMED] = {"summed", COLUMN_BOOL, "",
                     "Whether it is a sum of brief waits from the stretch after its time"},
    [WAIT_STRETCH] = {"stretch", COLUMN_U64, "ns",
                      "For a summed row, the length of time in which its waits lie; otherwise 0"},
};
const Table waits_table = {
    "kymo_waits", "Time in which threads were blocked or runnable", WITH_COUNT(wait_columns),
    .shape = {ROWS_SPANS, .label = {{"state"}}, .length = "duration", .summed = "summed",
              .spread = "stretch", .state_group = group_of_wait}};

static const Metric metrics[] = {
    {"wait",
     "Time blocked or runnable",
     "ns",
     "record it again",
     {{&waits_table, "stack", "duration"}}},
    {"wall",
     "Wall time of all threads",
     "ns",
     "record it again, without --no-cpu",
     {{&samples_table, "stack", "weight"}, {&waits_table, "stack", "duration"}}},
};

const TableSet waits_table_set = {TABLES(&waits_table), WITH_COUNT(metrics)};
