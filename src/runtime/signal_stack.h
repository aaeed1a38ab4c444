/* Keeps the timer's signal frames from taking stack that the program counts on. */
#pragma once

#include "runtime/runtime.h"

#include <signal.h>

enum { TIMER_SIGNAL = __SIGRTMIN };

/* Gives the calling thread an alternate stack, unless it has one. The program does not see it. */
void signal_stack_provide(RuntimeThread *thread);
