/* Finds where functions start in code that has neither symbols nor CFI. */
#pragma once

#include "symbols/files/binary.h"

/* Returns a sorted array of addresses, which is empty if the code is too large to read at once. */
GArray *function_starts_find(const Binary *binary);
