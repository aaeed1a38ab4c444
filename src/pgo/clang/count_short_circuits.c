/* Recovers && and || from the branches that clang makes of them, and counts how each was settled.
 *
 * An operator shows as the name of the block where its right operand begins. In a condition, both
 * operands are tests: code with two ways out. They share one, and the left's other is the right
 * operand. Joined, they are a test again, which may be an operand of the next operator. */
#include "pgo/clang/probes.h"

#define IN_CONDITION "land.lhs.true lor.lhs.false"
#define IN_VALUE "land.rhs lor.rhs"
/* Where control comes together again inside one expression. */
#define JOINS "cond.end land.end lor.end cleanup.done cast.end new.cont memptr.end vaarg.end"

typedef struct Test {
    int exits[2];
    GArray *edges[2]; /* that lead to each */
    int owner;        /* the block whose test this has become a part of, or its own */
} Test;

typedef struct Finder {
    Probes *probes;
    const Flow *flow;
    Test *tests; /* by the block of the first branch */
    int *joins;  /* by block: where the expression that forks there goes on, or 0 */
    bool *is_done;
} Finder;

static Test *test_of(const Finder *finder, int block)
{
    if (!finder->tests[block].edges[0])
        return NULL;
    while (finder->tests[block].owner != block)
        block = finder->tests[block].owner;
    return &finder->tests[block];
}

static Test *right_operand(const Finder *finder, int start)
{
    for (int block = start, steps = 0; steps < finder->flow->count; steps++) {
        const FlowBlock *at = &finder->flow->blocks[block];
        if (finder->joins[block])
            block = finder->joins[block];
        else if (block_jumps(at) || ir_is(at->terminator, LLVMInvoke))
            block = flow_target(finder->flow, (FlowEdge){block, 0});
        else
            return flow_dominates(finder->flow, start, block) ? test_of(finder, block) : NULL;
    }
    return NULL;
}

/* Returns the test that all ways into the block come from, or NULL. */
static Test *left_operand(const Finder *finder, int start)
{
    const FlowBlock *block = &finder->flow->blocks[start];
    Test *test =
        block->predecessors->len ? test_of(finder, block_predecessor(block, 0).from) : NULL;
    return test && test->edges[test->exits[1] == start]->len == block->predecessors->len ? test
                                                                                         : NULL;
}

static bool is_and(const Finder *finder, int start)
{
    return block_is_named(&finder->flow->blocks[start], "land.lhs.true land.rhs");
}

static void add_site(const Finder *finder, int start, const Quantity counts[3])
{
    static const char *const labels[] = {"left_settled", "right_true", "right_false"};
    Probes *probes = finder->probes;
    const FlowBlock *block = &finder->flow->blocks[start];
    int last = block_predecessor(block, block->predecessors->len - 1).from;
    Quantity total = plan_add_sum(probes->plan);
    probes_add_site(probes, SITE_SHORT_CIRCUIT, probes->site_count++,
                    is_and(finder, start) ? "&&" : "||", finder->flow->blocks[last].terminator,
                    READ_OUTCOMES, total);
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        plan_add_term(probes->plan, total, counts[i], false);
        plan_add_outcome(probes->plan, labels[i], counts[i]);
    }
}

/* Returns whether the operands are both whole, and so share a way out. */
static bool find_operands(const Finder *finder, int start, Test **left, Test **right)
{
    if (finder->is_done[start] || !block_is_named(&finder->flow->blocks[start], IN_CONDITION))
        return false;
    *left = left_operand(finder, start);
    *right = right_operand(finder, start);
    if (!*left || !*right || *left == *right)
        return false;
    int settled = (*left)->exits[(*left)->exits[0] == start];
    return (*right)->exits[0] == settled || (*right)->exits[1] == settled;
}

static bool join_operands(const Finder *finder, int start)
{
    Test *left;
    Test *right;
    if (!find_operands(finder, start, &left, &right))
        return false;
    int settled = left->exits[0] == start;
    int shared = right->exits[1] == left->exits[settled];
    /* `a && !(b || c)` has the shape of `a && !b && !c`, and only the names tell. */
    int next = right->exits[!shared];
    if (is_and(finder, next) != is_and(finder, start) &&
        find_operands(finder, next, &(Test *){NULL}, &(Test *){NULL}))
        return false;
    int true_side = is_and(finder, start) ? !shared : shared;
    add_site(finder, start,
             (Quantity[]){probes_edges(finder->probes, left->edges[settled]),
                          probes_edges(finder->probes, right->edges[true_side]),
                          probes_edges(finder->probes, right->edges[!true_side])});
    g_array_append_vals(left->edges[settled], right->edges[shared]->data,
                        right->edges[shared]->len);
    g_array_append_vals(g_array_set_size(left->edges[!settled], 0), right->edges[!shared]->data,
                        right->edges[!shared]->len);
    left->exits[!settled] = next;
    right->owner = left->owner;
    return finder->is_done[start] = true;
}

/* As a value, the operator ends in a phi that takes the right operand's from one block. */
static void count_value(const Finder *finder, int start)
{
    const Flow *flow = finder->flow;
    Probes *probes = finder->probes;
    int end = start + 1;
    while (end < flow->count && (flow_dominates(flow, start, end) ||
                                 !block_is_named(&flow->blocks[end], "land.end lor.end")))
        end++;
    LLVMValueRef phi =
        end < flow->count ? llvm.LLVMGetFirstInstruction(flow->blocks[end].block) : NULL;
    if (!phi || !ir_is(phi, LLVMPHI) || !flow->blocks[start].predecessors->len)
        return;
    g_autoptr(GArray) settling = g_array_new(false, false, sizeof(FlowEdge));
    const FlowBlock *last = NULL;
    for (guint i = 0; i < flow->blocks[end].predecessors->len; i++) {
        FlowEdge edge = block_predecessor(&flow->blocks[end], i);
        if (flow_dominates(flow, start, edge.from))
            last = &flow->blocks[edge.from];
        else
            g_array_append_val(settling, edge);
    }
    for (unsigned i = 0; last && i < llvm.LLVMCountIncoming(phi); i++) {
        if (llvm.LLVMGetIncomingBlock(phi, i) != last->block)
            continue;
        LLVMValueRef value = llvm.LLVMGetIncomingValue(phi, i);
        probes_go_before(probes, last->terminator);
        Quantity right_true = probes_add(probes, value);
        Quantity right_false = probes_add(probes, llvm.LLVMBuildNot(probes->builder, value, ""));
        add_site(finder, start,
                 (Quantity[]){probes_edges(probes, settling), right_true, right_false});
    }
}

void count_short_circuits(Probes *probes)
{
    const Flow *flow = probes->survey->flow;
    g_autofree Test *tests = g_new0(Test, flow->count);
    g_autofree int *joins = g_new0(int, flow->count);
    g_autofree bool *is_done = g_new0(bool, flow->count);
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (int i = 0; i < flow->count; i++) {
        const FlowBlock *block = &flow->blocks[i];
        if (block->dominator != NO_BLOCK && block_is_named(block, JOINS))
            joins[block->dominator] = i;
        tests[i].owner = i;
        for (unsigned side = 0; block_forks(block) && side < 2; side++) {
            tests[i].exits[side] = flow_target(flow, (FlowEdge){i, side});
            tests[i].edges[side] = g_array_append_vals(g_array_new(false, false, sizeof(FlowEdge)),
                                                       &(FlowEdge){i, side}, 1);
            g_ptr_array_add(lists, tests[i].edges[side]);
        }
    }
    Finder finder = {probes, flow, tests, joins, is_done};
    for (bool has_joined = true; has_joined;) {
        has_joined = false;
        for (int i = 0; i < flow->count; i++)
            has_joined |= join_operands(&finder, i);
    }
    for (int i = 0; i < flow->count; i++)
        if (block_is_named(&flow->blocks[i], IN_VALUE))
            count_value(&finder, i);
}
