/* The recorder's half of --heap. */
#pragma once

#include "record/link/runtime_handler.h"

extern const RuntimeHandler heap_tracer_handler;
