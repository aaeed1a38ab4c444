/* Finds sites, and hashes a function's structure. */
#include "pgo/clang/sites.h"

#include "base/hash.h"

/* Change it when the sites or their order change, so that older counts read as stale. */
enum { SITES_VERSION = 1, MAX_COUNTED_BITS = 64 };

static Site *add_site(Survey *survey, Site site)
{
    survey->checksum = hash_pair(survey->checksum, site.kind);
    site.detail = site.detail ? site.detail : "";
    g_array_append_val(survey->sites, site);
    return &g_array_index(survey->sites, Site, survey->sites->len - 1);
}

static void add_value_site(Survey *survey, Site site, const char *detail, LLVMValueRef operand)
{
    LLVMTypeRef type = llvm.LLVMTypeOf(operand);
    if (llvm.LLVMIsConstant(operand) || llvm.LLVMGetTypeKind(type) != LLVMIntegerTypeKind ||
        llvm.LLVMGetIntTypeWidth(type) > MAX_COUNTED_BITS)
        return;
    site.kind = SITE_VALUE;
    site.detail = detail;
    site.operand = operand;
    add_site(survey, site);
}

static void add_multiply_site(Survey *survey, Site site)
{
    LLVMTypeKind type = llvm.LLVMGetTypeKind(llvm.LLVMTypeOf(site.instruction));
    site.kind = SITE_FP;
    if (type != LLVMVectorTypeKind && type != LLVMScalableVectorTypeKind)
        add_site(survey, site);
}

/* Returns the variable that an address is a fixed part of, or NULL. */
static LLVMValueRef fixed_base(LLVMValueRef address)
{
    while (ir_is(address, LLVMBitCast) || ir_is(address, LLVMGetElementPtr)) {
        for (int i = 1; i < llvm.LLVMGetNumOperands(address); i++)
            if (!llvm.LLVMIsConstant(llvm.LLVMGetOperand(address, (unsigned)i)))
                return NULL;
        address = llvm.LLVMGetOperand(address, 0);
    }
    bool is_variable = llvm.LLVMIsConstant(address) || ir_is(address, LLVMAlloca) ||
                       g_str_has_prefix(ir_callee_name(address), "llvm.threadlocal.");
    return is_variable ? address : NULL;
}

static void add_load_sites(Survey *survey, Site site)
{
    LLVMValueRef address = llvm.LLVMGetOperand(site.instruction, 0);
    LLVMValueRef base = fixed_base(address);
    site.is_signed = true;
    if (!base || !ir_is(base, LLVMAlloca))
        add_value_site(survey, site, "load", site.instruction);
    site.kind = SITE_STRIDE;
    site.operand = address;
    if (!base)
        add_site(survey, site);
}

static bool takes_size(LLVMValueRef call, const char *callee)
{
    static const char *const names[] = {"memcpy", "memmove", "memset", "memcmp", "bcmp"};
    callee += g_str_has_prefix(callee, "llvm.") ? strlen("llvm.") : 0;
    size_t length = strcspn(callee, ".");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (strlen(names[i]) == length && strncmp(names[i], callee, length) == 0)
            return llvm.LLVMGetNumArgOperands(call) >= 3;
    return false;
}

static void add_call_sites(Survey *survey, Site site)
{
    LLVMValueRef call = site.instruction;
    LLVMValueRef called = llvm.LLVMGetCalledValue(call);
    const char *callee = ir_callee_name(call);
    if (llvm.LLVMIsAInlineAsm(called))
        return;
    survey->is_coroutine |= g_str_has_prefix(callee, "llvm.coro.id");
    if (g_str_has_prefix(callee, "llvm.fmuladd.") || g_str_has_prefix(callee, "llvm.fma."))
        add_multiply_site(survey, site);
    /* Nothing may follow a tail call that the source demands. */
    if (!g_str_has_prefix(callee, "llvm.") && !(ir_is(call, LLVMCall) && llvm.LLVMIsTailCall(call)))
        add_site(survey, (Site){SITE_CALL, site.block, call, callee});
    site.is_for_optimizer = true;
    if (takes_size(call, callee))
        add_value_site(survey, site, DETAIL_SIZE, llvm.LLVMGetOperand(call, 2));
    site.kind = SITE_ICALL;
    site.operand = called;
    if (!llvm.LLVMIsConstant(called))
        add_site(survey, site);
}

static void add_instruction_sites(Survey *survey, int block, LLVMValueRef instruction)
{
    Site site = {.block = block, .instruction = instruction};
    LLVMOpcode opcode = ir_opcode(instruction);
    if (opcode == LLVMCall || opcode == LLVMInvoke) {
        add_call_sites(survey, site);
    } else if (opcode == LLVMLoad) {
        add_load_sites(survey, site);
    } else if (opcode == LLVMFMul) {
        add_multiply_site(survey, site);
    } else if (opcode == LLVMSDiv || opcode == LLVMSRem || opcode == LLVMUDiv ||
               opcode == LLVMURem) {
        site.is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
        site.is_for_optimizer = true;
        add_value_site(survey, site, DETAIL_DIVISOR, llvm.LLVMGetOperand(instruction, 1));
    } else if (opcode == LLVMSelect && g_str_has_prefix(ir_name(instruction), "cond") &&
               llvm.LLVMGetTypeKind(llvm.LLVMTypeOf(llvm.LLVMGetOperand(instruction, 0))) ==
                   LLVMIntegerTypeKind) {
        add_site(survey, (Site){SITE_BRANCH, block, instruction, .is_for_optimizer = true});
    }
}

static bool is_loop_test(const Flow *flow, int block)
{
    return block_is_named(&flow->blocks[flow_target(flow, (FlowEdge){block, 0})],
                          "for.body while.body do.body");
}

static void add_terminator_sites(Survey *survey, int number)
{
    const FlowBlock *block = &survey->flow->blocks[number];
    Site site = {SITE_BRANCH, number, block->terminator, .is_for_optimizer = true};
    bool is_switch = ir_is(block->terminator, LLVMSwitch);
    LLVMValueRef subject = is_switch ? llvm.LLVMGetOperand(block->terminator, 0) : NULL;
    /* clang leaves a scope through a switch of its own making. */
    bool is_cleanup = is_switch && g_str_has_prefix(ir_name(subject), "cleanup.dest");
    if (is_switch && g_str_has_prefix(ir_callee_name(subject), "llvm.coro."))
        return;
    if (block_forks(block) || (is_switch && !is_cleanup)) {
        site.kind = is_switch ? SITE_SWITCH : SITE_BRANCH;
        site.detail = is_loop_test(survey->flow, number) ? DETAIL_LOOP : NULL;
        add_site(survey, site);
    }
    /* A function's computed gotos all lead to one indirect branch. */
    for (guint i = 0; ir_is(block->terminator, LLVMIndirectBr) && i < block->predecessors->len; i++)
        add_site(survey, (Site){SITE_GOTO, number,
                                survey->flow->blocks[block_predecessor(block, i).from].terminator,
                                .is_for_optimizer = true});
    if (block->successors->len)
        add_site(survey,
                 (Site){SITE_EDGE, number, block->terminator,
                        llvm.LLVMGetBasicBlockName(block->block), .is_for_optimizer = is_cleanup});
}

bool instruction_is_mark(LLVMValueRef instruction)
{
    const char *callee = ir_callee_name(instruction);
    return g_str_has_prefix(callee, "llvm.dbg.") || g_str_has_prefix(callee, "llvm.lifetime.") ||
           ir_is(instruction, LLVMAlloca) || ir_is(instruction, LLVMBitCast);
}

static uint64_t hash_if_integer(uint64_t hash, LLVMValueRef value)
{
    return llvm.LLVMIsAConstantInt(value) &&
                   llvm.LLVMGetTypeKind(llvm.LLVMTypeOf(value)) == LLVMIntegerTypeKind &&
                   llvm.LLVMGetIntTypeWidth(llvm.LLVMTypeOf(value)) <= MAX_COUNTED_BITS
               ? hash_pair(hash, llvm.LLVMConstIntGetZExtValue(value))
               : hash;
}

/* Constants that are stored or passed are left out, as __LINE__ and __FILE__ end up there. So are
 * the names that clang numbers in the order of the file. */
static uint64_t hash_instruction(uint64_t hash, LLVMValueRef instruction)
{
    LLVMOpcode opcode = ir_opcode(instruction);
    const char *callee = ir_callee_name(instruction);
    hash = hash_pair(hash, opcode);
    if (!strpbrk(callee, ".$"))
        hash = hash_pair(hash, g_str_hash(callee));
    if (opcode == LLVMICmp)
        hash = hash_pair(hash, llvm.LLVMGetICmpPredicate(instruction));
    if (opcode == LLVMFCmp)
        hash = hash_pair(hash, llvm.LLVMGetFCmpPredicate(instruction));
    if (opcode == LLVMSwitch) {
        hash = hash_if_integer(hash, llvm.LLVMGetOperand(instruction, 0));
        for (unsigned i = 1; i < llvm.LLVMGetNumSuccessors(instruction); i++)
            hash = hash_if_integer(hash, ir_case_value(instruction, i));
    } else if (opcode == LLVMICmp || (opcode >= LLVMAdd && opcode <= LLVMXor)) {
        for (int i = 0; i < llvm.LLVMGetNumOperands(instruction); i++)
            hash = hash_if_integer(hash, llvm.LLVMGetOperand(instruction, (unsigned)i));
    }
    return hash;
}

/* The loader calls a resolver before threads have their storage. */
static bool is_resolver(LLVMValueRef function)
{
    for (LLVMValueRef ifunc = llvm.LLVMGetFirstGlobalIFunc(llvm.LLVMGetGlobalParent(function));
         ifunc; ifunc = llvm.LLVMGetNextGlobalIFunc(ifunc))
        if (ir_strip_casts(llvm.LLVMGetGlobalIFuncResolver(ifunc)) == function)
            return true;
    return false;
}

Survey *survey_new(LLVMValueRef function)
{
    if (!llvm.LLVMCountBasicBlocks(function) || ir_has_attribute(function, "naked") ||
        ir_has_attribute(function, "noprofile") || is_resolver(function))
        return NULL;
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){function, flow_new(function), g_array_new(false, false, sizeof(Site)),
                       SITES_VERSION};
    add_site(survey, (Site){SITE_INVOKE, 0, function, .is_for_optimizer = true});
    for (int i = 0; i < survey->flow->count; i++) {
        const FlowBlock *block = &survey->flow->blocks[i];
        FOR_EACH_INSTRUCTION(instruction, block->block)
        {
            if (instruction_is_mark(instruction))
                continue;
            survey->checksum = hash_instruction(survey->checksum, instruction);
            add_instruction_sites(survey, i, instruction);
        }
        for (guint j = 0; j < block->successors->len; j++)
            survey->checksum =
                hash_pair(survey->checksum, (uint64_t)flow_target(survey->flow, (FlowEdge){i, j}));
        add_terminator_sites(survey, i);
    }
    return survey;
}

void survey_free(Survey *survey)
{
    flow_free(survey->flow);
    g_array_unref(survey->sites);
    g_free(survey);
}

/* For `if (!x)` clang tests x, and swaps the successors. */
static bool is_swapped(const Flow *flow, int block)
{
    const FlowBlock *first = &flow->blocks[flow_target(flow, (FlowEdge){block, 0})];
    const FlowBlock *second = &flow->blocks[flow_target(flow, (FlowEdge){block, 1})];
    static const char true_sides[] = "if.then cond.true land.lhs.true land.rhs";
    return !block_is_named(first, true_sides) &&
           (block_is_named(second, true_sides) || block_is_named(first, "lor.lhs.false lor.rhs"));
}

static char *case_label(LLVMValueRef value)
{
    unsigned bits = llvm.LLVMGetIntTypeWidth(llvm.LLVMTypeOf(value));
    if (bits <= MAX_COUNTED_BITS)
        return g_strdup_printf("%lld", bits < 32 ? (long long)llvm.LLVMConstIntGetZExtValue(value)
                                                 : llvm.LLVMConstIntGetSExtValue(value));
    char *text = llvm.LLVMPrintValueToString(value);
    char *label = g_strdup(strchr(text, ' ') + 1);
    llvm.LLVMDisposeMessage(text);
    return label;
}

char *site_label(const Survey *survey, const Site *site, unsigned successor)
{
    const Flow *flow = survey->flow;
    if (site->kind == SITE_BRANCH) {
        bool swaps = ir_is(site->instruction, IR_BRANCH) && is_swapped(flow, site->block);
        return g_strdup(successor == swaps ? OUTCOME_TAKEN : OUTCOME_NOT_TAKEN);
    }
    if (site->kind == SITE_SWITCH)
        return successor ? case_label(ir_case_value(site->instruction, successor))
                         : g_strdup("default");
    int target = flow_target(flow, (FlowEdge){site->block, successor});
    const char *name = llvm.LLVMGetBasicBlockName(flow->blocks[target].block);
    bool is_repeat = false;
    for (unsigned i = successor; i-- > 0 && !is_repeat;)
        is_repeat = flow_target(flow, (FlowEdge){site->block, i}) == target;
    return is_repeat || !*name ? g_strdup_printf("%s#%u", name, successor) : g_strdup(name);
}
