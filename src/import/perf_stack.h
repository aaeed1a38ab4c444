/* Makes a stack of whatever a sample has: a copy of the stack, a call chain, or one address. */
#pragma once

#include "import/perf_file.h"
#include "stacks/perf_input.h"

enum { MAX_CHAIN_LENGTH = UINT16_MAX / sizeof(uint64_t) + 1 };

typedef struct PerfStacks {
    Import *import;
    bool can_unwind; /* the registers are those of this architecture */
    bool has_met_foreign_copy;
    bool has_met_other_chain;
    RawFrame user[MAX_CHAIN_LENGTH];
    RawFrame inner[MAX_CHAIN_LENGTH];
} PerfStacks;

/* `mode` is the record's. */
uint32_t perf_stacks_intern(PerfStacks *stacks, const PerfEvent *event, const PerfSample *sample,
                            unsigned mode, const Thread *thread);

/* Warns of stacks that are not whole. */
void perf_stacks_finish(const PerfStacks *stacks);
