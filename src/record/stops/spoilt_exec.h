/* The kernel grants no privileges to a program whose exec had a tracer. A thread can be in an exec when a stop
 * begins. It then stops before the new program has done anything, and so can make that exec again, untraced. */
#pragma once

#include "record/stops/call_rest.h"

#include <stdbool.h>

/* Takes the new program's first stack pointer. Returns whether the exec has to be repeated. */
bool exec_find_repeat(pid_t pid, uint64_t sp, RestOfCall *rest);
