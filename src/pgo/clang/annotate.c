/* Writes entry counts, branch weights, value profiles and the summary, as clang's own PGO does. */
#include "pgo/clang/annotate.h"

#include "pgo/clang/sites.h"

enum { PROFILE_OF_TARGETS, PROFILE_OF_SIZES };
enum { MAX_PROMOTED_VALUES = 4, FIRST_LLVM_WITH_SEMICOLON = 18 };

/* In millionths of the total: counts that make up the first are hot, and past the second, cold. */
enum { WHOLE = 1000000, HOT_CUTOFF = 990000, COLD_CUTOFF = 999999 };

typedef struct Annotator {
    LLVMModuleRef module;
    int llvm_version;
    uint64_t least_hot;
    uint64_t most_cold;
} Annotator;

typedef struct MatchedFunction {
    Survey *survey;
    GPtrArray *match;
} MatchedFunction;

static LLVMValueRef integer(unsigned bits, uint64_t value)
{
    return llvm.LLVMConstInt(llvm.LLVMIntType(bits), value, false);
}

static void set_profile(LLVMValueRef instruction, const GPtrArray *operands)
{
    llvm.LLVMSetMetadata(instruction, ir_metadata_kind("prof"),
                         llvm.LLVMMDNode((LLVMValueRef *)operands->pdata, operands->len));
}

/* Returns the largest count. */
static uint64_t set_weights(LLVMValueRef instruction, const uint64_t *counts, guint count)
{
    uint64_t most = 0;
    for (guint i = 0; i < count; i++)
        most = MAX(most, counts[i]);
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    g_ptr_array_add(operands, ir_string("branch_weights"));
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(operands, integer(32, counts[i] / (most / UINT32_MAX + 1)));
    if (most && count > 1)
        set_profile(instruction, operands);
    return most;
}

/* The gotos of one indirect branch are adjacent sites, and are summed at the first. */
static uint64_t annotate_successors(const MatchedFunction *function, guint number)
{
    const Survey *survey = function->survey;
    const Site *site = &g_array_index(survey->sites, Site, number);
    const FlowBlock *block = &survey->flow->blocks[site->block];
    bool is_select = ir_is(site->instruction, LLVMSelect);
    bool is_goto = site->kind == SITE_GOTO;
    if (is_goto && site[-1].kind == SITE_GOTO)
        return 0;
    guint count = is_select ? 2 : block->successors->len;
    g_autofree uint64_t *counts = g_new0(uint64_t, count);
    for (guint i = 0; i < count; i++) {
        g_autofree char *label = site_label(survey, site, i);
        for (guint row = 0; row < (is_goto ? block->predecessors->len : 1); row++)
            counts[i] += site->kind == SITE_EDGE
                             ? match_count_at(function->match, number, i)
                             : match_count(function->match, number + row, label);
    }
    return set_weights(is_select ? site->instruction : block->terminator, counts, count);
}

static bool is_local(LLVMValueRef function)
{
    LLVMLinkage linkage = llvm.LLVMGetLinkage(function);
    return linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
}

/* LLVM knows a target by the MD5 of its name, which for a static function begins with its file. */
static uint64_t target_hash(const Annotator *annotator, const char *target)
{
    LLVMValueRef function = llvm.LLVMGetNamedFunction(annotator->module, target);
    g_autofree char *name = NULL;
    if (function && is_local(function)) {
        name = g_strconcat(llvm.LLVMGetSourceFileName(annotator->module, &(size_t){0}),
                           annotator->llvm_version >= FIRST_LLVM_WITH_SEMICOLON ? ";" : ":", target,
                           NULL);
        llvm.LLVMGlobalSetMetadata(function, ir_metadata_kind("PGOFuncName"),
                                   llvm.LLVMValueAsMetadata(IR_NODE(ir_string(name))));
    }
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(checksum, (const guchar *)(name ? name : target), -1);
    uint64_t digest[2];
    g_checksum_get_digest(checksum, (guint8 *)digest, &(gsize){sizeof digest});
    return GUINT64_FROM_LE(digest[0]);
}

static void annotate_values(const Annotator *annotator, const MatchedFunction *function,
                            const Site *site, guint number)
{
    uint64_t total;
    g_autoptr(GArray) values = match_values(function->match, number, &total);
    bool is_call = site->kind == SITE_ICALL;
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    g_ptr_array_add(operands, ir_string("VP"));
    g_ptr_array_add(operands, integer(32, is_call ? PROFILE_OF_TARGETS : PROFILE_OF_SIZES));
    g_ptr_array_add(operands, integer(64, total));
    for (guint i = 0; i < MIN(values->len, MAX_PROMOTED_VALUES); i++) {
        const CountedOutcome *value = &g_array_index(values, CountedOutcome, i);
        g_ptr_array_add(operands, integer(64, is_call ? target_hash(annotator, value->target)
                                                      : g_ascii_strtoull(value->label, NULL, 10)));
        g_ptr_array_add(operands, integer(64, value->count));
    }
    if (values->len)
        set_profile(site->instruction, operands);
}

static void annotate_function(const Annotator *annotator, const MatchedFunction *function)
{
    const Survey *survey = function->survey;
    uint64_t entries = match_count(function->match, 0, OUTCOME_ENTRIES);
    uint64_t most = entries;
    for (guint i = 1; i < survey->sites->len; i++) {
        const Site *site = &g_array_index(survey->sites, Site, i);
        uint64_t own = 0;
        if (site->is_for_optimizer && !site->operand)
            own = annotate_successors(function, i);
        else if (site->kind == SITE_ICALL || (site->operand && !strcmp(site->detail, DETAIL_SIZE)))
            annotate_values(annotator, function, site, i);
        most = MAX(most, own);
    }
    /* A forked child runs functions that it never entered. */
    LLVMValueRef count = integer(64, MAX(entries, most != 0));
    llvm.LLVMGlobalSetMetadata(
        survey->function, ir_metadata_kind("prof"),
        llvm.LLVMValueAsMetadata(IR_NODE(ir_string("function_entry_count"), count)));
    if (entries >= annotator->least_hot)
        ir_add_attribute(survey->function, "inlinehint");
    else if (most <= annotator->most_cold && !ir_has_attribute(survey->function, "hot"))
        ir_add_attribute(survey->function, "cold");
}

static LLVMValueRef detailed_summary(Annotator *annotator, const ProfileSummary *summary)
{
    static const uint32_t cutoffs[] = {10000,  100000, 200000, 300000,     400000, 500000,
                                       600000, 700000, 800000, 900000,     950000, HOT_CUTOFF,
                                       999000, 999900, 999990, COLD_CUTOFF};
    const uint64_t *counts = (const uint64_t *)(void *)summary->counts->data;
    LLVMValueRef entries[G_N_ELEMENTS(cutoffs)];
    guint taken = 0;
    uint64_t sum = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(cutoffs); i++) {
        uint64_t wanted = (uint64_t)((unsigned __int128)summary->total * cutoffs[i] / WHOLE);
        while (taken < summary->counts->len && (!taken || sum < wanted))
            sum += counts[taken++];
        uint64_t least = counts[taken - 1];
        annotator->least_hot = cutoffs[i] == HOT_CUTOFF ? least : annotator->least_hot;
        annotator->most_cold = least;
        entries[i] = IR_NODE(integer(32, cutoffs[i]), integer(64, least), integer(32, taken));
    }
    return llvm.LLVMMDNode(entries, G_N_ELEMENTS(entries));
}

static LLVMValueRef figure(const char *name, uint64_t value)
{
    return IR_NODE(ir_string(name), integer(64, value));
}

static void add_summary(Annotator *annotator, const ProfileSummary *summary)
{
    static const char key[] = "ProfileSummary";
    LLVMValueRef node = IR_NODE(
        IR_NODE(ir_string("ProfileFormat"), ir_string("InstrProf")),
        figure("TotalCount", summary->total),
        figure("MaxCount", MAX(summary->most_entries, summary->most_inside)),
        figure("MaxInternalCount", summary->most_inside),
        figure("MaxFunctionCount", summary->most_entries),
        figure("NumCounts", summary->counts->len), figure("NumFunctions", summary->function_count),
        IR_NODE(ir_string("DetailedSummary"), detailed_summary(annotator, summary)));
    if (!llvm.LLVMGetModuleFlag(annotator->module, key, strlen(key)))
        llvm.LLVMAddModuleFlag(annotator->module, LLVMModuleFlagBehaviorError, key, strlen(key),
                               llvm.LLVMValueAsMetadata(node));
}

static Sharing sharing_of(LLVMValueRef function)
{
    LLVMLinkage linkage = llvm.LLVMGetLinkage(function);
    if (is_local(function))
        return SHARED_WITH_NONE;
    return linkage == LLVMExternalLinkage || linkage == LLVMWeakAnyLinkage ? SHARED_BY_NAME
                                                                           : SHARED_BY_ALL;
}

static void clear_function(void *pointer)
{
    MatchedFunction *function = pointer;
    survey_free(function->survey);
    g_ptr_array_unref(function->match);
}

bool annotate_module(LLVMModuleRef module, const CountProfile *profile, Matching *matching,
                     int llvm_version, bool optimizes, GError **error)
{
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(MatchedFunction));
    g_array_set_clear_func(functions, clear_function);
    FOR_EACH_FUNCTION(function, module)
    {
        MatchedFunction found = {survey_new(function)};
        if (!found.survey)
            continue;
        found.match = profile_match(profile, matching, ir_name(function), found.survey->checksum,
                                    sharing_of(function));
        if (found.match->len)
            g_array_append_val(functions, found);
        else
            clear_function(&found);
    }
    if (!functions->len)
        return true;
    /* Left for later, __builtin_expect would overrule the counts. */
    if (optimizes && !ir_run_passes(module, "function(lower-expect)", error))
        return false;
    Annotator annotator = {module, llvm_version};
    add_summary(&annotator, profile_summary(profile));
    for (guint i = 0; i < functions->len; i++)
        annotate_function(&annotator, &g_array_index(functions, MatchedFunction, i));
    return !optimizes || ir_run_passes(module, "pgo-icall-prom,function(pgo-memop-opt)", error);
}
