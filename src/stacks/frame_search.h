/* Finds the frame pointer of a blocked thread, which the kernel does not give out. */
#pragma once

#include "stacks/address_space.h"
#include "unwind/memory.h"

/* Adds fp to `registers` if their stack cannot be walked without it, and the stack shows beyond
 * doubt where it points. Otherwise it leaves them alone. */
void frame_search_recover(AddressSpace *space, Registers *registers, const StackMemory *memory);
