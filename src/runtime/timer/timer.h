/* What the rest of the runtime asks of the timer sampler. Async-signal-safe; leaves errno alone. */
#pragma once

#include "runtime/runtime.h"
#include "runtime/system/interruption.h"

/* For a language whose frames can be walked only in their own thread. It gives the calling thread
 * a timer, unless it has one, whichever sampler the rest of the program uses. Returns whether the
 * thread has one then. */
bool timer_choose_thread(RuntimeThread *thread);

/* Call before a system call that a timer could cut short. From then on, the process's timers count
 * only time in user space. */
void timer_avoid_kernel(void);

/* Call before ptrace. A tracer would be told of each signal, so a thread that has one gets none. */
void timer_expect_tracer(bool traces_caller);

/* Whether the timers' handler is installed for a signal. A timer would kill a process that set it
 * back to the default. */
bool timer_has_signal(long number);

/* Stands in for rt_sigaction on that signal. `old` holds what the kernel has, and gets what the
 * program had set. Either may be NULL. */
void timer_swap_action(const RawAction *action, RawAction *old);

/* Deletes the timer of every thread, and makes no more. */
void timers_stop_for_good(void);

/* Keeps the timer of every thread from firing, or lets them go on. */
void timers_hold(bool holds);
