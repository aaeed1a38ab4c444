/* Finds the line of an instruction in a code object's table. Async-signal-safe. */
#pragma once

#include "languages/python/objects.h"

/* `offset` is in bytes. An instruction that has no line gets that of the one before it. */
uint32_t python_line_at(ObjectReader *reader, ObjectText table, uint32_t first_line,
                        uint64_t offset);
