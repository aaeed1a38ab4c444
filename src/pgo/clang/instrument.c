/* Gives each site its cells and its code, and the module its CountedUnit. */
#include "pgo/clang/instrument.h"

#include "pgo/area/count_area.h"
#include "pgo/clang/probes.h"
#include "pgo/driver/unit_text.h"
#include "symbols/demangle.h"
#include "util/failure.h"

#define WORDS_OF(Type) (sizeof(Type) / sizeof(uint64_t))

/* Returns the total of the site, a sum that add_outcome adds to. */
static Quantity add_site_with_sum(Probes *probes, const Site *site, uint32_t number,
                                  SiteReading reading)
{
    Quantity total = plan_add_sum(probes->plan);
    probes_add_site(probes, site->kind, number, site->detail, site->instruction, reading, total);
    return total;
}

static void add_outcome(Probes *probes, const Site *site, unsigned successor, Quantity count,
                        Quantity total)
{
    g_autofree char *label = site_label(probes->survey, site, successor);
    plan_add_outcome(probes->plan, label, count);
    plan_add_term(probes->plan, total, count, false);
}

static void count_select(Probes *probes, const Site *site, uint32_t number)
{
    LLVMValueRef condition = llvm.LLVMGetOperand(site->instruction, 0);
    probes_go_before(probes, site->instruction);
    Quantity total = add_site_with_sum(probes, site, number, READ_OUTCOMES);
    add_outcome(probes, site, 0, probes_add(probes, condition), total);
    add_outcome(probes, site, 1,
                probes_add(probes, llvm.LLVMBuildNot(probes->builder, condition, "")), total);
}

/* Outcomes are listed as one reads them: `taken` first, and `default` last. */
static void count_successors(Probes *probes, const Site *site, uint32_t number)
{
    guint count = probes->survey->flow->blocks[site->block].successors->len;
    g_autofree char *first = site_label(probes->survey, site, 0);
    guint shift = site->kind == SITE_SWITCH || g_str_equal(first, OUTCOME_NOT_TAKEN);
    Quantity total = add_site_with_sum(probes, site, number, READ_OUTCOMES);
    for (guint i = 0; i < count; i++) {
        FlowEdge edge = {site->block, (i + shift) % count};
        add_outcome(probes, site, edge.index, probes_edge(probes, edge), total);
    }
}

static void count_goto(Probes *probes, const Site *site, uint32_t number)
{
    const Flow *flow = probes->survey->flow;
    const FlowBlock *block = &flow->blocks[site->block];
    guint row = 0;
    while (flow->blocks[block_predecessor(block, row).from].terminator != site->instruction)
        row++;
    Quantity total = add_site_with_sum(probes, site, number, READ_SEEN_OUTCOMES);
    for (guint i = 0; i < block->successors->len; i++)
        add_outcome(probes, site, i, probes_goto_row(probes, site->block, row) + i, total);
}

static void count_call(Probes *probes, const Site *site, uint32_t number)
{
    probes_go_before(probes, site->instruction);
    Quantity entered = probes_add(probes, NULL);
    Quantity returned;
    if (ir_is(site->instruction, LLVMInvoke)) {
        returned = probes_edge(probes, (FlowEdge){site->block, 0});
    } else {
        probes_go_before(probes, llvm.LLVMGetNextInstruction(site->instruction));
        returned = probes_add(probes, NULL);
        g_hash_table_insert(probes->returns, site->instruction, GUINT_TO_POINTER(returned + 1));
    }
    g_autofree char *callee = demangle(site->detail);
    probes_add_site(probes, SITE_CALL, number, callee, site->instruction, READ_OUTCOMES, entered);
    plan_add_outcome(probes->plan, "entered", entered);
    plan_add_outcome(probes->plan, "returned", returned);
}

static void count_multiply(Probes *probes, const Site *site, uint32_t number)
{
    static const char *const labels[] = {"left_zero", "left_one", "right_zero", "right_one"};
    probes_go_before(probes, site->instruction);
    probes_add_site(probes, SITE_FP, number, "", site->instruction, READ_OUTCOMES,
                    probes_add(probes, NULL));
    for (unsigned i = 0; i < G_N_ELEMENTS(labels); i++) {
        LLVMValueRef operand = llvm.LLVMGetOperand(site->instruction, i / 2);
        LLVMValueRef is_equal =
            llvm.LLVMBuildFCmp(probes->builder, LLVMRealOEQ, operand,
                               llvm.LLVMConstReal(llvm.LLVMTypeOf(operand), i % 2), "");
        plan_add_outcome(probes->plan, labels[i], probes_add(probes, is_equal));
    }
}

static void count_values(Probes *probes, const Site *site, uint32_t number)
{
    bool is_stride = site->kind == SITE_STRIDE;
    bool is_target = site->kind == SITE_ICALL;
    Quantity cells =
        plan_add_cells(probes->plan, is_stride ? WORDS_OF(StrideCells) : WORDS_OF(ValueTable));
    probes_go_before(probes, site->operand == site->instruction
                                 ? llvm.LLVMGetNextInstruction(site->instruction)
                                 : site->instruction);
    probes_call(probes,
                is_stride   ? "__kymo_count_stride"
                : is_target ? "__kymo_count_target"
                            : "__kymo_count_value",
                cells, site->operand, site->is_signed);
    probes_add_site(probes, site->kind, number, site->detail, site->instruction,
                    is_target         ? READ_TARGET_TABLE
                    : site->is_signed ? READ_SIGNED_TABLE
                                      : READ_UNSIGNED_TABLE,
                    cells);
}

static void count_site(Probes *probes, const Site *site, uint32_t number)
{
    if (site->kind == SITE_INVOKE) {
        probes_add_site(probes, SITE_INVOKE, number, "", site->instruction, READ_OUTCOMES,
                        probes->entries);
        plan_add_outcome(probes->plan, OUTCOME_ENTRIES, probes->entries);
    } else if (site->kind == SITE_GOTO) {
        count_goto(probes, site, number);
    } else if (site->kind == SITE_CALL) {
        count_call(probes, site, number);
    } else if (site->kind == SITE_FP) {
        count_multiply(probes, site, number);
    } else if (site->operand) {
        count_values(probes, site, number);
    } else if (ir_is(site->instruction, LLVMSelect)) {
        count_select(probes, site, number);
    } else {
        count_successors(probes, site, number);
    }
}

/* A counted function writes to memory, and two calls of it are no longer one. */
static void forget_purity(LLVMValueRef function)
{
    static const char *const names[] = {"readnone", "readonly", "memory", "argmemonly"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        unsigned kind = ir_attribute_kind(names[i]);
        if (!kind)
            continue;
        llvm.LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind);
        for (LLVMUseRef use = llvm.LLVMGetFirstUse(function); use; use = llvm.LLVMGetNextUse(use)) {
            LLVMValueRef user = llvm.LLVMGetUser(use);
            if (g_str_equal(ir_callee_name(user), ir_name(function)))
                llvm.LLVMRemoveCallSiteEnumAttribute(user, LLVMAttributeFunctionIndex, kind);
        }
    }
}

static void instrument_function(Probes *probes, LLVMValueRef function)
{
    /* These are the wrappers of the compiler's own headers. */
    if (ir_has_attribute(function, "alwaysinline") && !llvm.LLVMGetDebugLocLine(function))
        return;
    g_autoptr(Survey) survey = survey_new(function);
    if (!survey)
        return;
    g_autoptr(GArray) steps = list_source_steps(survey->flow);
    forget_purity(function);
    probes_begin(probes, survey);
    /* Code near a suspension could run after another thread has destroyed the frame. */
    bool counts_all = probes->counts_all && !survey->is_coroutine;
    for (guint i = 0; i < survey->sites->len; i++) {
        const Site *site = &g_array_index(survey->sites, Site, i);
        if (counts_all || site->is_for_optimizer)
            count_site(probes, site, i);
    }
    if (counts_all) {
        count_loops(probes);
        count_short_circuits(probes);
    }
    if (!survey->is_coroutine)
        count_lines(probes, steps);
    probes_finish(probes);
}

static LLVMValueRef access_tag(const char *root_name)
{
    LLVMValueRef zero = llvm.LLVMConstInt(llvm.LLVMInt64Type(), 0, false);
    LLVMValueRef type = IR_NODE(ir_string("kymo count"), IR_NODE(ir_string(root_name)), zero);
    return IR_NODE(type, type, zero);
}

static bool link_unit(LLVMModuleRef module, const char *text, GError **error)
{
    LLVMModuleRef unit = ir_parse(text, error);
    if (!unit)
        return false;
    llvm.LLVMSetDataLayout(unit, llvm.LLVMGetDataLayoutStr(module));
    llvm.LLVMSetTarget(unit, llvm.LLVMGetTarget(module));
    if (llvm.LLVMLinkModules2(module, unit))
        return fail(error, "LLVM cannot link the counters in");
    LLVMValueRef cells = llvm.LLVMGetNamedFunction(module, CELLS_FUNCTION);
    llvm.LLVMSetVisibility(cells, LLVMDefaultVisibility);
    llvm.LLVMSetLinkage(cells, LLVMInternalLinkage);
    return true;
}

bool instrument_module(LLVMModuleRef module, const InstrumentOptions *options, GError **error)
{
    const char *root_name = options->is_cxx ? "Simple C++ TBAA" : "Simple C/C++ TBAA";
    g_autoptr(CountPlan) plan = plan_new(options->unit, PHASE_CLANG_FRONT_END, options->counts_all);
    Probes probes = {module, llvm.LLVMCreateBuilder(), access_tag(root_name), plan,
                     options->counts_all};
    FOR_EACH_FUNCTION(function, module)
    instrument_function(&probes, function);
    llvm.LLVMDisposeBuilder(probes.builder);
    if (!plan->functions->len)
        return true;
    g_autofree char *text = unit_text_for_llvm(plan, options->writer_path, root_name);
    return link_unit(module, text, error);
}
