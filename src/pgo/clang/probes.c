/* Builds the instructions that count. */
#include "pgo/clang/probes.h"

static LLVMValueRef word(uint64_t value)
{
    return llvm.LLVMConstInt(llvm.LLVMInt64Type(), value, false);
}

static LLVMValueRef build_call(Probes *probes, const char *name, LLVMTypeRef result,
                               LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef parameters[2];
    for (unsigned i = 0; i < count; i++)
        parameters[i] = llvm.LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = llvm.LLVMFunctionType(result, parameters, count, false);
    LLVMValueRef function = llvm.LLVMGetNamedFunction(probes->module, name);
    if (!function) {
        function = llvm.LLVMAddFunction(probes->module, name, type);
        llvm.LLVMSetVisibility(function, LLVMHiddenVisibility);
        ir_add_attribute(function, "nounwind");
    }
    return llvm.LLVMBuildCall2(probes->builder, type, function, arguments, count, "");
}

static LLVMValueRef build_cells(Probes *probes)
{
    return build_call(probes, CELLS_FUNCTION, llvm.LLVMPointerType(llvm.LLVMInt64Type(), 0), NULL,
                      0);
}

/* A coroutine may go on in another thread. */
static LLVMValueRef build_address(Probes *probes, LLVMValueRef cell)
{
    LLVMValueRef cells = probes->survey->is_coroutine ? build_cells(probes) : probes->cells;
    return llvm.LLVMBuildInBoundsGEP2(probes->builder, llvm.LLVMInt64Type(), cells, &cell, 1, "");
}

/* Being volatile, a count is never held in a register, where a crash would lose it. */
static void build_add(Probes *probes, LLVMValueRef cell, LLVMValueRef amount)
{
    LLVMValueRef address = build_address(probes, cell);
    LLVMValueRef load = llvm.LLVMBuildLoad2(probes->builder, llvm.LLVMInt64Type(), address, "");
    LLVMValueRef sum = llvm.LLVMBuildAdd(probes->builder, load, amount, "");
    LLVMValueRef accesses[] = {load, llvm.LLVMBuildStore(probes->builder, sum, address)};
    for (size_t i = 0; i < G_N_ELEMENTS(accesses); i++) {
        llvm.LLVMSetVolatile(accesses[i], true);
        llvm.LLVMSetMetadata(accesses[i], ir_metadata_kind("tbaa"), probes->access_tag);
        llvm.LLVMSetMetadata(accesses[i], ir_metadata_kind("nosanitize"), llvm.LLVMMDNode(NULL, 0));
    }
}

void probes_go_before(Probes *probes, LLVMValueRef instruction)
{
    llvm.LLVMPositionBuilderBefore(probes->builder, instruction);
}

void probes_go_to_start(Probes *probes, LLVMBasicBlockRef block)
{
    LLVMValueRef first = llvm.LLVMGetFirstInstruction(block);
    while (ir_is(first, LLVMPHI) || ir_is(first, LLVMLandingPad))
        first = llvm.LLVMGetNextInstruction(first);
    probes_go_before(probes, first);
}

Quantity probes_add(Probes *probes, LLVMValueRef amount)
{
    Quantity cell = plan_add_cells(probes->plan, 1);
    build_add(probes, word(cell),
              amount
                  ? llvm.LLVMBuildIntCast2(probes->builder, amount, llvm.LLVMInt64Type(), false, "")
                  : word(1));
    return cell;
}

void probes_call(Probes *probes, const char *function, Quantity cell, LLVMValueRef argument,
                 bool is_signed)
{
    LLVMBuilderRef builder = probes->builder;
    LLVMTypeRef type = llvm.LLVMInt64Type();
    LLVMValueRef arguments[] = {
        build_address(probes, word(cell)),
        llvm.LLVMGetTypeKind(llvm.LLVMTypeOf(argument)) == LLVMPointerTypeKind
            ? llvm.LLVMBuildPtrToInt(builder, argument, type, "")
            : llvm.LLVMBuildIntCast2(builder, argument, type, is_signed, "")};
    build_call(probes, function, llvm.LLVMVoidType(), arguments, G_N_ELEMENTS(arguments));
}

void probes_begin(Probes *probes, const Survey *survey)
{
    const Flow *flow = survey->flow;
    probes->survey = survey;
    probes->site_count = survey->sites->len;
    probes->returns = g_hash_table_new(NULL, NULL);
    probes->edges = g_new(Quantity *, flow->count);
    probes->goto_cells = g_new(Quantity, flow->count);
    for (int i = 0; i < flow->count; i++) {
        probes->goto_cells[i] = NO_QUANTITY;
        probes->edges[i] = g_new(Quantity, flow->blocks[i].successors->len);
        for (guint j = 0; j < flow->blocks[i].successors->len; j++)
            probes->edges[i][j] = NO_QUANTITY;
    }
    plan_add_function(probes->plan, ir_name(survey->function), survey->checksum);
    /* Inlining the call splits the block, and the variables must stay in its first part. */
    LLVMValueRef first = llvm.LLVMGetFirstInstruction(flow->blocks[0].block);
    while (ir_is(first, LLVMAlloca) && llvm.LLVMIsConstant(llvm.LLVMGetOperand(first, 0)))
        first = llvm.LLVMGetNextInstruction(first);
    probes_go_before(probes, first);
    for (LLVMValueRef at = first, next; at; at = next) {
        next = llvm.LLVMGetNextInstruction(at);
        if (ir_is(at, LLVMAlloca) && llvm.LLVMIsConstant(llvm.LLVMGetOperand(at, 0)) &&
            !g_str_has_prefix(ir_name(at), "vla")) {
            llvm.LLVMInstructionRemoveFromParent(at);
            llvm.LLVMInsertIntoBuilder(probes->builder, at);
        }
    }
    ir_locate_at_function(probes->builder, survey->function);
    probes->cells = build_cells(probes);
    probes->entries = probes_add(probes, NULL);
}

Quantity probes_goto_row(Probes *probes, int block, guint row)
{
    const FlowBlock *branch = &probes->survey->flow->blocks[block];
    if (probes->goto_cells[block] == NO_QUANTITY)
        probes->goto_cells[block] =
            plan_add_cells(probes->plan, branch->predecessors->len * branch->successors->len);
    return probes->goto_cells[block] + row * branch->successors->len;
}

Quantity probes_edge(Probes *probes, FlowEdge edge)
{
    const FlowBlock *from = &probes->survey->flow->blocks[edge.from];
    Quantity *count = &probes->edges[edge.from][edge.index];
    if (*count != NO_QUANTITY)
        return *count;
    if (!ir_is(from->terminator, LLVMIndirectBr))
        return *count = plan_add_cells(probes->plan, 1);
    *count = plan_add_sum(probes->plan);
    for (guint row = 0; row < from->predecessors->len; row++)
        plan_add_term(probes->plan, *count, probes_goto_row(probes, edge.from, row) + edge.index,
                      false);
    return *count;
}

Quantity probes_edges(Probes *probes, const GArray *edges)
{
    Quantity sum = plan_add_sum(probes->plan);
    for (guint i = 0; i < edges->len; i++)
        plan_add_term(probes->plan, sum, probes_edge(probes, g_array_index(edges, FlowEdge, i)),
                      false);
    return sum;
}

void probes_add_site(Probes *probes, SiteKind kind, uint32_t number, const char *detail,
                     LLVMValueRef place, SiteReading reading, Quantity total)
{
    CountPlan *plan = probes->plan;
    if (!llvm.LLVMGetDebugLocLine(place))
        place = probes->survey->function;
    g_autofree char *file = ir_file(place);
    unsigned column = llvm.LLVMIsAInstruction(place) ? llvm.LLVMGetDebugLocColumn(place) : 0;
    plan_add_site(plan, (PlanSite){0, number, kind, plan_text(plan, detail), plan_text(plan, file),
                                   llvm.LLVMGetDebugLocLine(place), column, reading, total});
}

static LLVMValueRef build_phi(Probes *probes, LLVMBasicBlockRef block, LLVMTypeRef type)
{
    probes_go_before(probes, llvm.LLVMGetFirstInstruction(block));
    return llvm.LLVMBuildPhi(probes->builder, type, "");
}

/* Returns the first cell of the row of the goto that led to an indirect branch. */
static LLVMValueRef build_goto_row(Probes *probes, int number)
{
    const Flow *flow = probes->survey->flow;
    const FlowBlock *block = &flow->blocks[number];
    LLVMValueRef phi = build_phi(probes, block->block, llvm.LLVMInt64Type());
    for (guint row = 0; row < block->predecessors->len; row++)
        llvm.LLVMAddIncoming(phi, &(LLVMValueRef){word(probes_goto_row(probes, number, row))},
                             &flow->blocks[block_predecessor(block, row).from].block, 1);
    return phi;
}

/* Where edges cannot be split, each brings the number of its cell with it. */
static void count_on_arrival(Probes *probes, const FlowBlock *block, LLVMValueRef *goto_rows)
{
    const Flow *flow = probes->survey->flow;
    uint64_t column = 0;
    bool has_counted_edge = false;
    for (guint i = 0; i < block->predecessors->len; i++) {
        FlowEdge edge = block_predecessor(block, i);
        column = goto_rows[edge.from] ? edge.index : column;
        has_counted_edge |=
            goto_rows[edge.from] || probes->edges[edge.from][edge.index] != NO_QUANTITY;
    }
    if (!has_counted_edge)
        return;
    Quantity unwanted = plan_add_cells(probes->plan, 1);
    LLVMValueRef phi = build_phi(probes, block->block, llvm.LLVMInt64Type());
    LLVMValueRef cell = NULL;
    for (guint i = 0; i < block->predecessors->len; i++) {
        FlowEdge edge = block_predecessor(block, i);
        Quantity own = probes->edges[edge.from][edge.index];
        if (!i || edge.from != block_predecessor(block, i - 1).from)
            cell = goto_rows[edge.from] ? goto_rows[edge.from]
                                        : word((own < QUANTITY_IS_SUM ? own : unwanted) - column);
        llvm.LLVMAddIncoming(phi, &cell, &flow->blocks[edge.from].block, 1);
    }
    probes_go_to_start(probes, block->block);
    build_add(probes, llvm.LLVMBuildAdd(probes->builder, phi, word(column), ""), word(1));
}

/* The C interface cannot change a phi's blocks, so each is made again. */
static void redirect_phis(Probes *probes, LLVMBasicBlockRef block, LLVMBasicBlockRef old,
                          LLVMBasicBlockRef new)
{
    for (LLVMValueRef phi = llvm.LLVMGetFirstInstruction(block), next; ir_is(phi, LLVMPHI);
         phi = next) {
        next = llvm.LLVMGetNextInstruction(phi);
        probes_go_before(probes, phi);
        LLVMValueRef copy = llvm.LLVMBuildPhi(probes->builder, llvm.LLVMTypeOf(phi), "");
        bool is_done = false;
        for (unsigned i = 0; i < llvm.LLVMCountIncoming(phi); i++) {
            LLVMBasicBlockRef from = llvm.LLVMGetIncomingBlock(phi, i);
            bool is_this = !is_done && from == old;
            is_done |= is_this;
            llvm.LLVMAddIncoming(copy, &(LLVMValueRef){llvm.LLVMGetIncomingValue(phi, i)},
                                 is_this ? &new : &from, 1);
        }
        llvm.LLVMReplaceAllUsesWith(phi, copy);
        llvm.LLVMInstructionEraseFromParent(phi);
    }
}

static void go_to_edge(Probes *probes, FlowEdge edge)
{
    const Flow *flow = probes->survey->flow;
    const FlowBlock *from = &flow->blocks[edge.from];
    const FlowBlock *to = &flow->blocks[flow_target(flow, edge)];
    if (block_jumps(from)) {
        probes_go_before(probes, from->terminator);
    } else if (to->predecessors->len == 1) {
        probes_go_to_start(probes, to->block);
    } else {
        LLVMBasicBlockRef middle = llvm.LLVMInsertBasicBlock(to->block, "");
        redirect_phis(probes, to->block, from->block, middle);
        llvm.LLVMSetSuccessor(from->terminator, edge.index, middle);
        probes_go_before(probes, from->terminator);
        llvm.LLVMPositionBuilderAtEnd(probes->builder, middle);
        probes_go_before(probes, llvm.LLVMBuildBr(probes->builder, to->block));
    }
}

static bool has_fixed_edges(const Flow *flow, const FlowBlock *block)
{
    for (guint i = 0; i < block->predecessors->len; i++) {
        FlowEdge edge = block_predecessor(block, i);
        LLVMValueRef terminator = flow->blocks[edge.from].terminator;
        if (ir_is(terminator, LLVMIndirectBr) || ir_is(terminator, LLVMCallBr) ||
            (ir_is(terminator, LLVMInvoke) && edge.index))
            return true;
    }
    return false;
}

void probes_finish(Probes *probes)
{
    const Flow *flow = probes->survey->flow;
    g_autofree LLVMValueRef *goto_rows = g_new0(LLVMValueRef, flow->count);
    for (int i = 0; i < flow->count; i++)
        if (probes->goto_cells[i] != NO_QUANTITY)
            goto_rows[i] = build_goto_row(probes, i);
    for (const FlowBlock *block = flow->blocks; block < flow->blocks + flow->count; block++) {
        if (has_fixed_edges(flow, block)) {
            count_on_arrival(probes, block, goto_rows);
            continue;
        }
        for (guint i = 0; i < block->predecessors->len; i++) {
            FlowEdge edge = block_predecessor(block, i);
            if (probes->edges[edge.from][edge.index] == NO_QUANTITY)
                continue;
            go_to_edge(probes, edge);
            build_add(probes, word(probes->edges[edge.from][edge.index]), word(1));
        }
    }
    for (int i = 0; i < flow->count; i++)
        g_free(probes->edges[i]);
    g_free(probes->edges);
    g_free(probes->goto_cells);
    g_hash_table_unref(probes->returns);
}
