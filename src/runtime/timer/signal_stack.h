/* Keeps the timer's signal frames from taking stack that the program counts on. */
#pragma once

#include "runtime/homes.h"

enum { TIMER_SIGNAL = __SIGRTMIN };
#define TIMER_SIGNAL_BIT (1UL << (TIMER_SIGNAL - 1))

/* Gives the calling thread an alternate stack, unless it has one. The program does not see it.
 * Returns false if it could not. */
bool signal_stack_provide(ThreadHome *home);

/* Whether an alternate stack is the runtime's, in a thread where the program believes that it has
 * none. It does not use the thread register. */
bool signal_stack_is_unexpected(const stack_t *stack);
