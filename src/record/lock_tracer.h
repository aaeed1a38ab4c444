/* --locks: turns the runtime's records about locks into rows of waits. */
#pragma once

#include "record/runtime_handler.h"

extern const RuntimeHandler lock_tracer_handler;
