/* Looks at a live thread through /proc, and reads its stack if it is blocked. The thread gets no
 * signal and is never stopped. */
#pragma once

#include "record/session/session.h"
#include "record/session/task_files.h"
#include "record/waits/wait_book.h"

enum { REMEMBERED_SITES = 4 };

/* A place at which the thread stayed blocked for all of a look. */
typedef struct WaitSite {
    uint64_t sp;
    uint64_t pc;
    WaitState state;
    uint32_t stack; /* not placed; 0 if different stacks lead here */
} WaitSite;

/* The process that was last seen not to be stopped. A stop takes all of a process's threads, so
 * in a run of looks at them one check serves for many. */
typedef struct Unstopped {
    pid_t pid;
    uint64_t time;
} Unstopped;

/* Zeroed memory, with the first three members set, is ready for use. */
typedef struct ThreadInspector {
    Session *session;
    Thread *thread;
    Unstopped *unstopped;
    TaskFile schedstat;
    TaskFile syscall;
    TaskFile stat;
    TaskFile kernel_stack;
    bool hides_kernel;
    SchedulerTimes times; /* as last read */
    WaitSite sites[REMEMBERED_SITES];
    unsigned site_count;
    uint32_t hopeless_stack; /* one that fresh mappings have not made whole */
    bool was_refused;
} ThreadInspector;

void inspector_close(ThreadInspector *inspector);

/* Both return false if the thread is gone. */
bool inspector_read_times(ThreadInspector *inspector);
bool inspector_read_switches(const ThreadInspector *inspector, SwitchCounts *counts);

/* Returns false unless the thread is blocked; if so, `time` gets a moment at which it was.
 * Read its times just before. */
bool inspector_find_wait(ThreadInspector *inspector, WaitPlace *place, uint64_t *time);
