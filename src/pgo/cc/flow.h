/* The control-flow graph of one function in LLVM's IR, with its dominators. */
#pragma once

#include "pgo/cc/llvm.h"

enum { NO_BLOCK = -1 };

/* An edge is known by its source and its place among that block's successors. */
typedef struct Edge {
    int from;
    unsigned index;
} Edge;

typedef struct Block {
    LLVMBasicBlockRef block;
    LLVMValueRef terminator;
    GArray *successors;   /* of int */
    GArray *predecessors; /* of Edge */
    int dominator;        /* the nearest; NO_BLOCK for the entry and for what is unreachable */
    int order;            /* in reverse postorder; NO_BLOCK if it is unreachable */
} Block;

/* Blocks are numbered in the order of the function, which is that of the source. */
typedef struct Flow {
    Block *blocks;
    int count;
} Flow;

Flow *flow_new(LLVMValueRef function);
void flow_free(Flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flow, flow_free)

static inline int flow_target(const Flow *flow, Edge edge)
{
    return g_array_index(flow->blocks[edge.from].successors, int, edge.index);
}

static inline Edge block_predecessor(const Block *block, guint index)
{
    return g_array_index(block->predecessors, Edge, index);
}

bool flow_dominates(const Flow *flow, int first, int second);

/* Whether the block ends in a branch with a condition, or in one without. */
bool block_forks(const Block *block);
bool block_jumps(const Block *block);

/* Whether clang gave the block one of these names, which spaces separate. It may have added digits. */
bool block_is_named(const Block *block, const char *names);
