/* The timer sampler, for a source that needs it whichever sampler the rest uses. */
#pragma once

#include "runtime/runtime.h"

/* Gives the calling thread a timer, unless it has one. */
void timer_start_for_java(RuntimeThread *thread);
