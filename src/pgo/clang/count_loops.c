/* Finds a function's natural loops, and counts their entries and trips. */
#include "pgo/area/count_area.h"
#include "pgo/clang/probes.h"

typedef struct NaturalLoop {
    int header;
    GArray *members; /* of int */
    int *owners;     /* by block: the header of the last loop that was found to hold it */
} NaturalLoop;

static bool is_back_edge(const Flow *flow, int from, int to)
{
    return flow->blocks[to].order != NO_BLOCK && flow_dominates(flow, to, from);
}

static bool is_header(const Flow *flow, int number)
{
    const FlowBlock *block = &flow->blocks[number];
    for (guint i = 0; i < block->predecessors->len; i++)
        if (is_back_edge(flow, block_predecessor(block, i).from, number))
            return true;
    return false;
}

/* The cycles of computed gotos are no loops of the source. */
static bool is_entered_plainly(const Flow *flow, int header)
{
    const FlowBlock *block = &flow->blocks[header];
    for (guint i = 0; i < block->predecessors->len; i++) {
        int from = block_predecessor(block, i).from;
        if (!is_back_edge(flow, from, header) && !block_jumps(&flow->blocks[from]))
            return false;
    }
    return !ir_is(block->terminator, LLVMIndirectBr);
}

static void find_members(const Flow *flow, NaturalLoop *loop)
{
    g_array_set_size(loop->members, 0);
    g_array_append_val(loop->members, loop->header);
    loop->owners[loop->header] = loop->header;
    for (guint i = 0; i < loop->members->len; i++) {
        const FlowBlock *block = &flow->blocks[g_array_index(loop->members, int, i)];
        for (guint j = 0; j < block->predecessors->len; j++) {
            int from = block_predecessor(block, j).from;
            if (loop->owners[from] != loop->header && flow_dominates(flow, loop->header, from)) {
                loop->owners[from] = loop->header;
                g_array_append_val(loop->members, from);
            }
        }
    }
}

/* A trip begins past the test, if the loop has one at its top. */
static int find_body(const Flow *flow, const NaturalLoop *loop)
{
    const FlowBlock *header = &flow->blocks[loop->header];
    const char *name = block_is_named(header, "for.cond")     ? "for.body"
                       : block_is_named(header, "while.cond") ? "while.body"
                                                              : NULL;
    for (int i = loop->header + 1; name && i < flow->count; i++) {
        if (is_header(flow, i) || block_is_named(&flow->blocks[i], "for.cond while.cond"))
            break;
        if (block_is_named(&flow->blocks[i], name))
            return loop->owners[i] == loop->header ? i : loop->header;
    }
    return loop->header;
}

static LLVMValueRef add_trip_variable(Probes *probes)
{
    LLVMTypeRef type = llvm.LLVMInt64Type();
    probes_go_before(probes, probes->cells);
    LLVMValueRef trips = llvm.LLVMBuildAlloca(probes->builder, type, "");
    llvm.LLVMBuildStore(probes->builder, llvm.LLVMConstInt(type, 0, false), trips);
    return trips;
}

static void count_exits(Probes *probes, const NaturalLoop *loop, Quantity cells, LLVMValueRef trips)
{
    const Flow *flow = probes->survey->flow;
    g_autoptr(GHashTable) exits = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < loop->members->len; i++) {
        int member = g_array_index(loop->members, int, i);
        for (guint j = 0; j < flow->blocks[member].successors->len; j++) {
            int to = flow_target(flow, (FlowEdge){member, j});
            if (loop->owners[to] == loop->header || !g_hash_table_add(exits, &flow->blocks[to]))
                continue;
            probes_go_to_start(probes, flow->blocks[to].block);
            probes_call(probes, "__kymo_leave_loop", cells, trips, false);
        }
    }
}

static void count_loop(Probes *probes, const NaturalLoop *loop)
{
    const Flow *flow = probes->survey->flow;
    const FlowBlock *header = &flow->blocks[loop->header];
    Quantity cells = plan_add_cells(probes->plan, sizeof(LoopCells) / sizeof(uint64_t));
    LLVMValueRef trips = add_trip_variable(probes);
    LLVMValueRef place = header->terminator;
    for (guint i = 0; i < header->predecessors->len; i++) {
        int from = block_predecessor(header, i).from;
        if (loop->owners[from] == loop->header)
            continue;
        if (block_is_named(header, "for.cond while.cond while.body do.body") &&
            llvm.LLVMGetDebugLocLine(flow->blocks[from].terminator))
            place = flow->blocks[from].terminator;
        probes_go_before(probes, flow->blocks[from].terminator);
        probes_call(probes, "__kymo_enter_loop", cells, trips, false);
    }
    probes_go_to_start(probes, flow->blocks[find_body(flow, loop)].block);
    probes_call(probes, "__kymo_count_trip", cells, trips, false);
    count_exits(probes, loop, cells, trips);
    probes_add_site(probes, SITE_LOOP, probes->site_count++, "", place, READ_LOOP, cells);
}

void count_loops(Probes *probes)
{
    const Flow *flow = probes->survey->flow;
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(int));
    g_autofree int *owners = g_new0(int, flow->count);
    for (int header = 1; header < flow->count; header++) {
        if (!is_header(flow, header) || !is_entered_plainly(flow, header))
            continue;
        NaturalLoop loop = {header, members, owners};
        find_members(flow, &loop);
        count_loop(probes, &loop);
    }
}
