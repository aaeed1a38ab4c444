/* Sees through kymo's own hooks, so that a call has the same caller with and without them. */
#pragma once

#include "format/stack_dictionary.h"

/* Returns the stack that called a stack's last frame, or 0. A hook that only passed the call on is
 * left out. So [kymo] is a caller only of the work that the runtime does for itself. */
uint32_t stack_caller(Recording *recording, uint32_t stack);
