/* The kernel's timer on one thread's CPU time. Async-signal-safe; leaves errno alone. */
#pragma once

#include "runtime/homes.h"

#include <ucontext.h>

/* For the calling thread. The signal's value is the index of the home.
 *
 * A timer on user time alone expires only on a tick that lands in user space, so it can interrupt
 * no system call. It sees no stack for time in the kernel. */
bool thread_timer_start(ThreadHome *home, uint64_t period_ns, bool is_user_only);

/* For any thread. Returns whether it deleted a timer. */
bool thread_timer_stop(ThreadHome *home);

/* Returns the time that a sample of the calling thread stands for, and whether it was in the kernel.
 * Unless it `wants_clock`, that is only what the timer says has passed. */
TimerRecord thread_timer_weigh(ThreadHome *home, int overruns, const ucontext_t *context,
                               bool wants_clock);

/* Whether the calling thread's register still leads to the C library's state for it. */
bool thread_timer_has_libc_state(const ThreadHome *home);

/* Gives a timer another period. With 0 it does not fire. */
bool thread_timer_set(ThreadHome *home, uint64_t period_ns);

/* Walks that outlast the period would leave the program no time at all. So after a slow one, ticks are
 * let pass for a while, and the next sample weighs that much more. */
void thread_timer_note_walk(ThreadTimer *timer, uint64_t wall_ns);
bool thread_timer_is_resting(const ThreadTimer *timer);
