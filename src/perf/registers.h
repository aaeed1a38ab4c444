/* The registers of a perf sample, which perf numbers in its own way on each architecture. */
#pragma once

#include "unwind/registers.h"

/* Returns the DWARF number of a register of this architecture, by its bit in sample_regs_user; or
 * REGISTER_COUNT for one that the unwinder does not use. */
unsigned perf_register_number(unsigned bit);
