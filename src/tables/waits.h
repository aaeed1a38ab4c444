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

/* As EnumStates. */
#define WAIT_STATES                                                                              \
    [WAIT_UNKNOWN] = {"unknown", "Blocked too briefly to be seen, or in an unreadable process"}, \
    [WAIT_RUNNABLE] = {"runnable", "Ready to run, and waiting for a processor"},                 \
    [WAIT_SLEEP] = {"sleep", "Waiting for time to pass"},                                        \
    [WAIT_FUTEX] = {"futex", "Waiting for a lock, condition, semaphore, barrier or thread"},     \
    [WAIT_FILE] = {"file", "Reading, writing, syncing, finding or locking a file"},              \
    [WAIT_PIPE] = {"pipe", "Waiting for data or room in a pipe or message queue"},               \
    [WAIT_SOCKET] = {"socket", "Waiting for data, room or a connection on a socket"},            \
    [WAIT_DEVICE] = {"device", "Waiting for a terminal or another character device"},            \
    [WAIT_POLL] = {"poll", "Waiting in poll, select or epoll, or on an event descriptor"},       \
    [WAIT_CHILD] = {"child", "Waiting for a child process"},                                     \
    [WAIT_SIGNAL] = {"signal", "Waiting for a signal"},                                          \
    [WAIT_PAGE_FAULT] = {"page_fault", "Waiting for a page of memory"},                          \
    [WAIT_STOPPED] = {"stopped", "Stopped by a signal or a debugger"},                           \
    [WAIT_OTHER] = {"other", "Blocked in any other system call"}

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
