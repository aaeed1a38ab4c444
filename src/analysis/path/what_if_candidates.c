/* One replay prices a fixed number of candidates, so they are chosen by their weight. */
#include "analysis/path/what_if.h"

#include "base/search.h"
#include "query/call_tree.h"
#include "query/frames/own_code.h"
#include "query/recorded_metrics.h"
#include "query/scan/owners.h"
#include "tables/cpu.h"
#include "tables/wakeups.h"

enum { BY_OWN_TIME = 40, BY_TOTAL = 56, BY_CPU = 16, PROGRAMS = 8, SLIGHT_DIVISOR = 1000 };
_Static_assert(BY_OWN_TIME + BY_TOTAL + BY_CPU + 2 * PROGRAMS <= MAX_CANDIDATES, "they must fit");

typedef struct Weighed {
    uint64_t weight;
    const char *name;
} Weighed;

typedef struct ProgramSums {
    Recording *recording;
    GHashTable *sums;
} ProgramSums;

static WhatIf *find(const GArray *candidates, const char *name, bool is_program)
{
    for (guint i = 0; i < candidates->len; i++) {
        WhatIf *known = &g_array_index(candidates, WhatIf, i);
        if (known->is_program == is_program && g_str_equal(known->name, name))
            return known;
    }
    return NULL;
}

/* No one can make these faster. */
static bool is_scaffolding(const char *name)
{
    static const char *const names[] = {"_start",  "start_thread", "clone", "clone3",
                                        "__clone", "__clone3",     NULL};
    return *name == '[' || g_str_has_prefix(name, "__libc_start") || g_strv_contains(names, name);
}

static void add_heaviest(GArray *candidates, GArray *weighed, size_t most, bool are_programs)
{
    g_array_sort(weighed, compare_leading_key);
    for (guint i = weighed->len; i-- > 0 && most && candidates->len < MAX_CANDIDATES;) {
        Weighed each = g_array_index(weighed, Weighed, i);
        if (!each.weight || is_scaffolding(each.name) || find(candidates, each.name, are_programs))
            continue;
        g_array_append_vals(candidates, &(WhatIf){each.name, are_programs}, 1);
        most--;
    }
}

/* Returns for each function whether it is a library's that leads to the user's, as those that start a thread do. */
static bool *find_wrappers(const CallTree *tree)
{
    bool *is_wrapper = g_new0(bool, function_set_count(tree->functions));
    g_autofree bool *leads_to_own = g_new0(bool, tree->node_count);
    for (size_t i = tree->node_count; i-- > 1;) {
        const CallNode *node = &tree->nodes[i];
        const Function *function = function_set_get(tree->functions, node->function);
        bool is_own =
            !is_scaffolding(function->name) &&
            !function_is_of_library(function->name, function->source, function->image_path);
        is_wrapper[node->function] |= leads_to_own[i] && !is_own;
        leads_to_own[node->parent] |= leads_to_own[i] || is_own;
    }
    return is_wrapper;
}

static void add_functions(GArray *candidates, const Query *query, const GPtrArray *names)
{
    bool is_path = query->metric == &critical_metric;
    g_autoptr(CallTree) tree = call_tree_build_at(query, GRAIN_NAME, true);
    g_autofree FunctionSum *sums = call_tree_sum_functions(tree);
    g_autofree bool *is_wrapper = find_wrappers(tree);
    size_t count = function_set_count(tree->functions);
    for (int is_total = 0; is_total <= 1; is_total++) {
        g_autoptr(GArray) weighed = g_array_new(false, false, sizeof(Weighed));
        for (uint32_t id = 0; id < count; id++) {
            const char *name = function_set_get(tree->functions, id)->name;
            bool is_wanted = !names && !(is_total && is_wrapper[id]) &&
                             sums[id].total >= tree->nodes[0].total / SLIGHT_DIVISOR;
            for (guint i = 0; names && i < names->len; i++)
                is_wanted |= function_is_called(name, names->pdata[i]);
            if (is_wanted)
                g_array_append_vals(weighed,
                                    &(Weighed){is_total ? sums[id].total : sums[id].self, name}, 1);
        }
        add_heaviest(candidates, weighed,
                     !is_path   ? BY_CPU / 2
                     : is_total ? BY_TOTAL
                                : BY_OWN_TIME,
                     false);
    }
    for (uint32_t id = 0; is_path && id < count; id++) {
        WhatIf *candidate = find(candidates, function_set_get(tree->functions, id)->name, false);
        if (candidate)
            candidate->critical_ns = sums[id].total;
    }
}

static void add_by_program(void *context, const Events *events)
{
    ProgramSums *programs = context;
    for (size_t i = 0; i < events->count; i++) {
        void *name = (void *)recording_process(programs->recording, events->process[i])->name;
        g_hash_table_insert(
            programs->sums, name,
            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(programs->sums, name)) +
                             events->weight[i]));
    }
}

static void add_programs(GArray *candidates, const Query *query, const GPtrArray *names)
{
    g_autoptr(GHashTable) sums = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < query->recordings->len; i++)
        query_visit(query, query->recordings->pdata[i], EVENT_OWNER, add_by_program,
                    &(ProgramSums){query->recordings->pdata[i], sums});
    g_autoptr(GArray) weighed = g_array_new(false, false, sizeof(Weighed));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sums);
    for (void *name, *sum; g_hash_table_iter_next(&iterator, &name, &sum);)
        if (!is_scaffolding(name) && (!names || g_ptr_array_find_with_equal_func(
                                                    (GPtrArray *)names, name, g_str_equal, NULL)))
            g_array_append_vals(weighed, &(Weighed){GPOINTER_TO_SIZE(sum), name}, 1);
    add_heaviest(candidates, weighed, names || weighed->len > 1 ? PROGRAMS : 0, true);
    for (guint i = 0; query->metric == &critical_metric && i < candidates->len; i++) {
        WhatIf *candidate = &g_array_index(candidates, WhatIf, i);
        if (candidate->is_program)
            candidate->critical_ns = GPOINTER_TO_SIZE(g_hash_table_lookup(sums, candidate->name));
    }
}

GArray *what_if_candidates(const Query *query, const GPtrArray *names)
{
    GArray *candidates = g_array_new(false, false, sizeof(WhatIf));
    Query own = *query;
    const Metric *const metrics[] = {names ? built_in_metric("wall") : &cpu_metric,
                                     &critical_metric};
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
        own.metric = metrics[i];
        add_functions(candidates, &own, names);
        add_programs(candidates, &own, names);
    }
    return candidates;
}
