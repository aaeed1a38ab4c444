/* Evaluates the DWARF expressions of CFI. Allocates nothing; async-signal-safe. */
#pragma once

#include "base/cursor.h"
#include "unwind/memory.h"
#include "unwind/registers.h"

typedef enum Evaluation {
    EVALUATION_OK,
    EVALUATION_NEEDS_REGISTER,
    EVALUATION_NEEDS_MEMORY,
    EVALUATION_MALFORMED,
} Evaluation;

/* `pushed`, if not NULL, is on the operand stack at the start. */
Evaluation expression_evaluate(Cursor program, bool is_i386, const Registers *registers,
                               const StackMemory *memory, const uint64_t *pushed, uint64_t *result);
