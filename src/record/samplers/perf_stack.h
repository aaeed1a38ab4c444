/* Reads the registers and the stack copy of a perf sample. */
#pragma once

#include "base/cursor.h"
#include "record/session/session.h"

/* Moves `body` past them. Returns the id of the stack, which is leased. It ends in [kernel], or is
 * [unknown], where the sample calls for that. */
uint32_t perf_stack_read(Session *session, Thread *thread, Cursor *body, uint64_t time,
                         bool is_in_kernel);
