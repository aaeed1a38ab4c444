/* The registers of a perf sample, which perf numbers in its own way on each architecture. */
#pragma once

#include "base/cursor.h"
#include "unwind/registers.h"

/* The value for sample_regs_user. */
uint64_t perf_registers_mask(void);

/* Reads the registers that the mask asked for. */
void perf_registers_read(Cursor *cursor, Registers *registers);
