/* Reads the registers and the stack copy of a perf sample. */
#pragma once

#include "base/cursor.h"
#include "record/session.h"

/* Moves `body` past them. Returns the id of the stack, or 0 if there is none or, as recording is
 * paused, none is needed. */
uint32_t perf_stack_read(Session *session, Thread *thread, Cursor *body, uint64_t time,
                         bool is_in_kernel);
