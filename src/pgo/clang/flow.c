/* Finds dominators by iterating over reverse postorder, after Cooper, Harvey and Kennedy. */
#include "pgo/clang/flow.h"

static void link_blocks(Flow *flow, LLVMValueRef function)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    LLVMBasicBlockRef block = llvm.LLVMGetFirstBasicBlock(function);
    for (int i = 0; i < flow->count; i++, block = llvm.LLVMGetNextBasicBlock(block)) {
        flow->blocks[i] = (FlowBlock){block,
                                      llvm.LLVMGetBasicBlockTerminator(block),
                                      g_array_new(false, false, sizeof(int)),
                                      g_array_new(false, false, sizeof(FlowEdge)),
                                      NO_BLOCK,
                                      NO_BLOCK};
        g_hash_table_insert(numbers, block, GINT_TO_POINTER(i));
    }
    for (int from = 0; from < flow->count; from++) {
        LLVMValueRef terminator = flow->blocks[from].terminator;
        for (unsigned i = 0; i < llvm.LLVMGetNumSuccessors(terminator); i++) {
            int to =
                GPOINTER_TO_INT(g_hash_table_lookup(numbers, llvm.LLVMGetSuccessor(terminator, i)));
            g_array_append_val(flow->blocks[from].successors, to);
            g_array_append_vals(flow->blocks[to].predecessors, &(FlowEdge){from, i}, 1);
        }
    }
}

/* Returns the reachable blocks in postorder. */
static GArray *order_blocks(Flow *flow)
{
    GArray *postorder = g_array_new(false, false, sizeof(int));
    g_autofree FlowEdge *path = g_new0(FlowEdge, flow->count);
    flow->blocks[0].order = 0;
    for (int depth = 0; depth >= 0;) {
        FlowEdge *top = &path[depth];
        if (top->index == flow->blocks[top->from].successors->len) {
            flow->blocks[top->from].order = flow->count - (int)postorder->len;
            g_array_append_val(postorder, top->from);
            depth--;
            continue;
        }
        int next = flow_target(flow, *top);
        top->index++;
        if (flow->blocks[next].order == NO_BLOCK) {
            flow->blocks[next].order = 0;
            path[++depth] = (FlowEdge){next, 0};
        }
    }
    return postorder;
}

static int common_dominator(const Flow *flow, int first, int second)
{
    while (first != second) {
        if (flow->blocks[first].order > flow->blocks[second].order)
            first = flow->blocks[first].dominator;
        else
            second = flow->blocks[second].dominator;
    }
    return first;
}

static bool refine_dominator(Flow *flow, FlowBlock *block)
{
    int found = NO_BLOCK;
    for (guint i = 0; i < block->predecessors->len; i++) {
        int from = block_predecessor(block, i).from;
        if (from == 0 || flow->blocks[from].dominator != NO_BLOCK)
            found = found == NO_BLOCK ? from : common_dominator(flow, found, from);
    }
    bool has_changed = block->dominator != found;
    block->dominator = found;
    return has_changed;
}

Flow *flow_new(LLVMValueRef function)
{
    Flow *flow = g_new(Flow, 1);
    flow->count = (int)llvm.LLVMCountBasicBlocks(function);
    flow->blocks = g_new(FlowBlock, flow->count);
    link_blocks(flow, function);
    g_autoptr(GArray) postorder = order_blocks(flow);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (guint i = postorder->len - 1; i-- > 0;)
            has_changed |= refine_dominator(flow, &flow->blocks[g_array_index(postorder, int, i)]);
    }
    return flow;
}

void flow_free(Flow *flow)
{
    for (int i = 0; i < flow->count; i++) {
        g_array_unref(flow->blocks[i].successors);
        g_array_unref(flow->blocks[i].predecessors);
    }
    g_free(flow->blocks);
    g_free(flow);
}

bool flow_dominates(const Flow *flow, int first, int second)
{
    while (second != NO_BLOCK && flow->blocks[second].order > flow->blocks[first].order)
        second = flow->blocks[second].dominator;
    return second == first;
}

bool block_forks(const FlowBlock *block)
{
    return ir_is(block->terminator, IR_BRANCH) && block->successors->len == 2;
}

bool block_jumps(const FlowBlock *block)
{
    return ir_is(block->terminator, IR_BRANCH) && block->successors->len == 1;
}

bool block_is_named(const FlowBlock *block, const char *names)
{
    const char *name = llvm.LLVMGetBasicBlockName(block->block);
    size_t length = strlen(name);
    while (length && g_ascii_isdigit(name[length - 1]))
        length--;
    for (size_t size; (size = strcspn(names, " ")); names += size + (names[size] == ' '))
        if (size == length && strncmp(names, name, length) == 0)
            return true;
    return false;
}
