/* The processes and threads of a run. Each gets an id that is never reused, and a new one at
 * exec. Sources report changes in the order of time. */
#pragma once

#include "stacks/accounts.h"
#include "stacks/resolver.h"

enum { TASK_NAME_BYTES = 16 };

typedef struct Process {
    uint32_t id;
    pid_t pid;
    uint32_t parent_id;
    uint32_t spawner; /* the id of the thread that last made a child, if only the runtime tells */
    uint64_t spawn_time;
    char name[TASK_NAME_BYTES];
    char *command; /* or NULL */
    bool has_sought_command;
    uint64_t start_time;
    uint64_t title_time; /* when its command line was last read */
    AddressSpace *space;
    GPtrArray *threads;
    ProcessAccount account;
} Process;

typedef struct Thread {
    uint32_t id;
    pid_t tid;
    Process *process;
    char name[TASK_NAME_BYTES];
    char *long_name; /* stands for `name` in the file; or NULL */
    ThreadStacks *stacks;
    ThreadAccount account;
} Thread;

/* Whether the runtime has announced itself in the program that the process now runs. */
static inline bool process_is_entered(const Process *process)
{
    return process->account.entered_id == process->id;
}

typedef struct Tasks Tasks;

/* Unless `is_live`, they are those of another tool's profile, and nothing is asked of /proc. */
Tasks *tasks_new(Writer *writer, Resolver *resolver, bool is_live);

/* Writes no end for the tasks that are left. */
void tasks_free(Tasks *tasks);

bool tasks_are_live(const Tasks *tasks);

static inline StackOrigin thread_origin(const Thread *thread, uint64_t time, WalkMoment moment)
{
    return (StackOrigin){thread->process->space, thread->stacks, thread->id, time, moment};
}

/* For a source that keeps state for each thread. At exec a thread ends, and begins with a new id.
 * Either function may be NULL. */
typedef struct TaskObserver {
    void (*thread_began)(void *context, Thread *thread, uint64_t time);
    void (*thread_ending)(void *context, Thread *thread, uint64_t time);
    void *context;
} TaskObserver;

void tasks_observe(Tasks *tasks, TaskObserver observer);
void tasks_observe_first(Tasks *tasks, TaskObserver observer);
void tasks_stop_observing(Tasks *tasks, const void *context);

/* Returns NULL if there is no such live thread. A Thread is freed when it ends. */
Thread *tasks_find(const Tasks *tasks, pid_t tid);

Process *tasks_find_process(const Tasks *tasks, pid_t pid);

/* As tasks_find, but takes in a thread or process whose start was missed. In another
 * tool's profile samples can follow an exit, so there it also finds a thread that has ended. */
Thread *tasks_get(Tasks *tasks, pid_t pid, pid_t tid, uint64_t time);

/* A new thread, which begins a new process if `pid` is `tid`. */
void tasks_fork(Tasks *tasks, pid_t pid, pid_t tid, pid_t creator_tid, uint64_t time);

/* A thread that was running before, and so inherits nothing. */
Thread *tasks_add_running(Tasks *tasks, pid_t pid, pid_t tid, pid_t parent_pid, uint64_t time);

/* Returns the process's one remaining thread. */
Thread *tasks_exec(Tasks *tasks, pid_t pid, const char *name, uint64_t time);

void tasks_rename(Tasks *tasks, Thread *thread, const char *name, uint64_t time);

/* Names a thread for as long as the kernel's name for it is `name`, or a cut `long_name`. */
void tasks_give_long_name(Tasks *tasks, Thread *thread, const char *name, const char *long_name,
                          uint64_t time);

void tasks_exit(Tasks *tasks, Thread *thread, uint64_t time);

/* Ends every thread that is left. */
void tasks_exit_all(Tasks *tasks, uint64_t time);

/* Records the process's command line, the first time. Call once it is running its own code. */
void tasks_note_command(Tasks *tasks, Process *process, uint64_t time);

/* Reads it again, since a server writes a title over it. It does so as often as the process's age
 * calls for. */
void tasks_refresh_title(Tasks *tasks, Process *process, uint64_t time);

/* The live processes, valid until one starts or ends. Free the list with g_list_free. */
GList *tasks_processes(const Tasks *tasks);

/* Whether a process of this pid was ever part of the run, and how many were. */
bool tasks_has_seen(const Tasks *tasks, pid_t pid);
unsigned tasks_seen_count(const Tasks *tasks);
