/* What the unwinder needs to know of the process's own code and memory. Async-signal-safe. */
#pragma once

#include "unwind/walk.h"

/* Finds the loaded CFI for an address. `function` refers to `table`, and has live addresses. */
bool code_find_cfi(uint64_t address, CfiTable *table, CfiFunction *function);

/* An Unwinder's `describe`, whose context is a Sender. It tells the recorder of each new segment. */
void code_describe(void *context, const CodeQuestion *question, CodeInfo *info);

/* A StackMemory's `read_outside`, whose context is a Sender. It never faults. */
bool code_read_word(void *context, uint64_t address, uint64_t *word);
