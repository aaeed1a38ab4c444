/* io_uring_enter runs the kernel's pending work itself, a timer's too, and then takes the signal
 * for a reason to stop waiting. liburing calls it past every hook, so the timer's handler has to
 * recognise it. These are for that handler. */
#pragma once

#include "runtime/system/interruption.h"

/* Whether the signal came on the way out of io_uring_enter. */
bool uring_find_call(const ucontext_t *context, InterruptedCall *call);

/* Does the waiting that the signal may have cut short, and gives the program the result. */
void uring_finish_call(ucontext_t *context, const InterruptedCall *call);
