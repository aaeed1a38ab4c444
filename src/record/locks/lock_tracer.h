/* --locks: turns the runtime's records about locks into rows of waits. */
#pragma once

#include "record/link/runtime_handler.h"

extern const RuntimeHandler lock_tracer_handler;
