/* The control-flow graph of one function in LLVM's IR, with its dominators. */
#pragma once

#include "pgo/clang/llvm.h"

enum { NO_BLOCK = -1 };

/* An edge is known by its source and its place among that block's successors. */
typedef struct FlowEdge {
    int from;
    unsigned index;
} FlowEdge;

typedef struct FlowBlock {
    LLVMBasicBlockRef block;
    LLVMValueRef terminator;
    GArray *successors;   /* of int */
    GArray *predecessors; /* of FlowEdge */
    int dominator;        /* the nearest; NO_BLOCK for the entry and for what is unreachable */
    int order;            /* in reverse postorder; NO_BLOCK if it is unreachable */
} FlowBlock;

/* Blocks are numbered in the order of the function, which is that of the source. */
typedef struct Flow {
    FlowBlock *blocks;
    int count;
} Flow;

Flow *flow_new(LLVMValueRef function);
void flow_free(Flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flow, flow_free)

static inline int flow_target(const Flow *flow, FlowEdge edge)
{
    return g_array_index(flow->blocks[edge.from].successors, int, edge.index);
}

static inline FlowEdge block_predecessor(const FlowBlock *block, guint index)
{
    return g_array_index(block->predecessors, FlowEdge, index);
}

bool flow_dominates(const Flow *flow, int first, int second);

/* Whether the block ends in a branch with a condition, or in one without. */
bool block_forks(const FlowBlock *block);
bool block_jumps(const FlowBlock *block);

/* Whether clang gave the block one of these names, which spaces separate. It may have added digits. */
bool block_is_named(const FlowBlock *block, const char *names);
