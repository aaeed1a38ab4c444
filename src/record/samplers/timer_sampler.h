/* The recorder's half of the timer sampler, which takes over where perf has not opened. */
#pragma once

#include "record/link/runtime_handler.h"

extern const RuntimeHandler timer_sampler_handler;

/* Takes a record whose body is a TimerRecord. */
void timer_sampler_take(Session *session, RuntimeEvent *event);

/* Whether timers must keep to user time on this kernel. */
bool timer_can_interrupt_calls(void);
