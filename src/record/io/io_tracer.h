/* --io: turns the runtime's records about input and output into rows of calls. */
#pragma once

#include "record/link/runtime_handler.h"

extern const RuntimeHandler io_tracer_handler;
