/* The table of the time in which threads did not run. */
#pragma once

#include "tables/schema.h"

typedef enum WaitState {
    WAIT_UNKNOWN,
    WAIT_RUNNABLE,
    WAIT_SLEEP,
    WAIT_FUTEX,
    WAIT_FILE,
    WAIT_PIPE,
    WAIT_SOCKET,
    WAIT_DEVICE,
    WAIT_POLL,
    WAIT_CHILD,
    WAIT_SIGNAL,
    WAIT_PAGE_FAULT,
    WAIT_STOPPED,
    WAIT_OTHER,
    WAIT_STATE_COUNT,
} WaitState;

enum {
    WAIT_TIME,
    WAIT_PROCESS,
    WAIT_THREAD,
    WAIT_DURATION,
    WAIT_STATE,
    WAIT_STACK,
    WAIT_COUNT,
    WAIT_SUMMED,
    WAIT_STRETCH,
};
extern const Table waits_table;

#define NAME_RUNNABLE "[runnable]"
