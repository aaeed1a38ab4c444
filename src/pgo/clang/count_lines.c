/* Works out how often each block ran from the edges that lead to it, and gives lines those counts.
 * An edge with no counter is taken to run as often as its block. Nothing is ever subtracted, so a
 * longjmp cannot make a line count that never ran, unless it follows the call that left. */
#include "pgo/clang/probes.h"

typedef struct BlockCount {
    Quantity count;
    int waiting; /* for this many edges whose blocks have no count yet */
    bool is_known;
} BlockCount;

static bool is_landing_pad(const FlowBlock *block)
{
    LLVMValueRef first = llvm.LLVMGetFirstInstruction(block->block);
    while (ir_is(first, LLVMPHI))
        first = llvm.LLVMGetNextInstruction(first);
    return ir_is(first, LLVMLandingPad);
}

static bool is_inferred(const Probes *probes, FlowEdge edge)
{
    return probes->edges[edge.from][edge.index] == NO_QUANTITY;
}

static Quantity count_block(Probes *probes, const FlowBlock *block)
{
    probes_go_to_start(probes, block->block);
    return probes_add(probes, NULL);
}

static Quantity sum_edges(Probes *probes, const FlowBlock *block, const BlockCount *counts)
{
    Quantity sum = block->predecessors->len == 1 ? NO_QUANTITY : plan_add_sum(probes->plan);
    for (guint i = 0; i < block->predecessors->len; i++) {
        FlowEdge edge = block_predecessor(block, i);
        Quantity own = is_inferred(probes, edge) ? counts[edge.from].count
                                                 : probes->edges[edge.from][edge.index];
        if (sum == NO_QUANTITY)
            return own;
        plan_add_term(probes->plan, sum, own, false);
    }
    return sum;
}

/* Gives a block its count, and then each block that was waiting for that alone. */
static void settle(Probes *probes, BlockCount *counts, int number, Quantity count)
{
    const Flow *flow = probes->survey->flow;
    for (;;) {
        counts[number] = (BlockCount){count, 0, true};
        FlowEdge edge = {number, 0};
        if (!flow->blocks[number].successors->len || !is_inferred(probes, edge))
            return;
        number = flow_target(flow, edge);
        if (counts[number].is_known || --counts[number].waiting)
            return;
        count = sum_edges(probes, &flow->blocks[number], counts);
    }
}

static BlockCount *count_blocks(Probes *probes)
{
    const Flow *flow = probes->survey->flow;
    BlockCount *counts = g_new0(BlockCount, flow->count);
    g_autofree bool *needs_counter = g_new0(bool, flow->count);
    for (int i = 0; i < flow->count; i++) {
        const FlowBlock *block = &flow->blocks[i];
        for (guint j = 0; j < block->successors->len; j++) {
            FlowEdge edge = {i, j};
            if (ir_is(block->terminator, LLVMIndirectBr))
                probes_edge(probes, edge);
            counts[flow_target(flow, edge)].waiting += is_inferred(probes, edge);
            needs_counter[flow_target(flow, edge)] |= j && is_inferred(probes, edge);
        }
    }
    settle(probes, counts, 0, probes->entries);
    for (int i = 0; i < flow->count; i++)
        if (!counts[i].is_known && (needs_counter[i] || !counts[i].waiting))
            settle(probes, counts, i,
                   needs_counter[i] ? count_block(probes, &flow->blocks[i])
                                    : sum_edges(probes, &flow->blocks[i], counts));
    /* What is left follows a cycle that has no branch in it. */
    for (int i = 0; i < flow->count; i++)
        if (!counts[i].is_known)
            settle(probes, counts, i, count_block(probes, &flow->blocks[i]));
    return counts;
}

/* A jump has the line of a closing brace or of the loop that it repeats, unless it is a statement. */
static bool shows_line(const FlowBlock *block, LLVMValueRef instruction, bool has_shown_any)
{
    if (instruction == block->terminator && block_jumps(block))
        return !has_shown_any && block_is_named(block, "if.then if.else sw.bb sw.default");
    return !ir_is(instruction, LLVMUnreachable) && !ir_is(instruction, LLVMPHI);
}

typedef struct SourceStep {
    LLVMValueRef instruction;
    int block;
    bool shows_line;
} SourceStep;

GArray *list_source_steps(const Flow *flow)
{
    GArray *steps = g_array_new(false, false, sizeof(SourceStep));
    for (int i = 0; i < flow->count; i++) {
        const FlowBlock *block = &flow->blocks[i];
        if (is_landing_pad(block) ||
            block_is_named(block, "cleanup ehcleanup eh.resume for.cond.cleanup return"))
            continue;
        bool has_shown_any = false;
        FOR_EACH_INSTRUCTION(instruction, block->block)
        {
            if (instruction_is_mark(instruction))
                continue;
            SourceStep step = {instruction, i, shows_line(block, instruction, has_shown_any)};
            g_array_append_val(steps, step);
            has_shown_any = true;
        }
    }
    return steps;
}

static void add_line(Probes *probes, LLVMValueRef place, Quantity count)
{
    g_autofree char *file = ir_file(place);
    plan_add_line(probes->plan, file, llvm.LLVMGetDebugLocLine(place), count);
}

void count_lines(Probes *probes, const GArray *steps)
{
    g_autofree BlockCount *counts = count_blocks(probes);
    add_line(probes, probes->survey->function, probes->entries);
    Quantity count = NO_QUANTITY;
    unsigned last_line = 0;
    for (guint i = 0; i < steps->len; i++) {
        const SourceStep *step = &g_array_index(steps, SourceStep, i);
        if (!i || step->block != step[-1].block) {
            count = counts[step->block].count;
            last_line = 0;
        }
        unsigned line = llvm.LLVMGetDebugLocLine(step->instruction);
        if (step->shows_line && line != last_line) {
            add_line(probes, step->instruction, count);
            last_line = line;
        }
        Quantity returns =
            GPOINTER_TO_UINT(g_hash_table_lookup(probes->returns, step->instruction));
        count = returns ? returns - 1 : count;
    }
}
