/* The memory of each thread. Private to the runtime's core and the timer. Async-signal-safe.
 *
 * Homes are mapped in batches that double in size, so thousands of threads add a few mappings. */
#pragma once

#include "runtime/runtime.h"

#include <signal.h>

enum { MAX_HOMES = CHANNEL_RINGS };

typedef struct ThreadLaunch {
    void *(*function)(void *);
    void *argument;
    size_t stack_bytes;
    int creator;
} ThreadLaunch;

typedef struct ThreadTimer {
    bool exists;
    bool is_user_only;
    bool is_chosen; /* by a language */
    bool has_been_set;
    int id;
    uintptr_t thread_pointer; /* the C library's */
    uint64_t period_ns;
    unsigned user_samples; /* in a row, while only the kernel is wanted */
    uint64_t cpu_ns;       /* these three are the thread's clocks, as last read */
    uint64_t user_ticks_ns;
    uint64_t all_ticks_ns;
    uint64_t kernel_ns;   /* of the samples since those two were read, what was in the kernel */
    uint64_t rest_end_ns; /* on the thread's clock; or 0 */
} ThreadTimer;

/* A fork zeroes it. */
typedef struct ThreadHome {
    RuntimeThread thread;
    int index;
    int tid;
    int destructor_rounds;
    ThreadLaunch launch;
    ThreadTimer timer;
    bool is_in_handler; /* the timer's, which has the work stack */
} ThreadHome;

/* Which homes have an owner. A fork zeroes it. */
typedef struct HomeRegister {
    uint64_t taken[MAX_HOMES / 64];
    uint64_t leaving[MAX_HOMES / 64]; /* taken by a thread that is about to exit */
} HomeRegister;

static inline ThreadHome *home_of(RuntimeThread *thread)
{
    return (ThreadHome *)thread;
}

/* Returns NULL if there are too many, or if another would not fit under `ulimit -v`. */
ThreadHome *home_take(void);

/* For the thread that called fork, in the child. */
ThreadHome *home_take_again(int index);

/* Gives back a home that no thread will use. */
void home_release(ThreadHome *home);

/* Gives back the calling thread's home, from the moment that the thread is gone. */
void home_leave(ThreadHome *home);

/* Returns NULL unless that home has an owner. */
ThreadHome *home_at(int index);

/* Memory for an alternate signal stack, which a fork keeps. */
stack_t home_signal_stack(const ThreadHome *home);

/* The top of a small stack for walks, which a fork keeps. Use it with signals blocked. */
void *home_work_stack(const ThreadHome *home);
