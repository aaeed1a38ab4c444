/* The copies of a template are functions of their own, and their lines and branches are summed.
 *
 * lcov 2 refuses a file unless:
 * - each function and branch is on a line that has a count;
 * - a line with branches ran if, and only if, one of them did;
 * - a function ran if, and only if, one of its lines did. Functions that begin on the same line are
 *   one, which reaches to the next unless its last line is given. */
#include "export/lcov_record.h"

#include "base/search.h"

static int compare_line_numbers(const void *left, const void *right)
{
    return compare_u64(GPOINTER_TO_UINT(left), GPOINTER_TO_UINT(right));
}

static bool has_run(const LcovRecord *record, uint32_t line)
{
    return g_tree_lookup(record->lines, GUINT_TO_POINTER(line));
}

/* A compiler lists no line for some code of its own making, but a site there tells its count. */
static void add_line(LcovRecord *record, uint32_t line, uint64_t count)
{
    if (!has_run(record, line))
        g_tree_insert(record->lines, GUINT_TO_POINTER(line), GSIZE_TO_POINTER(count));
}

static void add_functions(LcovRecord *record, CountedSite *const *sites, guint count)
{
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < count; i++) {
        const CountedSite *site = sites[i];
        if (site->kind != SITE_INVOKE || !site->line)
            continue;
        void *place = GUINT_TO_POINTER(record->functions->len);
        if (!g_hash_table_lookup_extended(places, site->function->mangled, NULL, &place)) {
            place = GUINT_TO_POINTER(record->functions->len);
            g_hash_table_insert(places, (void *)site->function->mangled, place);
            g_array_append_vals(record->functions, &(LcovFunction){site->function, site->line}, 1);
        }
        LcovFunction *function =
            &g_array_index(record->functions, LcovFunction, GPOINTER_TO_UINT(place));
        function->entries += site->total;
        add_line(record, function->line, function->entries);
    }
}

static bool is_copy(const CountedSite *site, const CountedSite *other)
{
    return site->function != other->function && site_compare_places(&site, &other) == 0 &&
           site->kind == other->kind && site->outcomes->len == other->outcomes->len;
}

static void add_branches(LcovRecord *record, CountedSite *const *sites, guint count)
{
    g_autoptr(GPtrArray) choices = g_ptr_array_new();
    for (guint i = 0; i < count; i++)
        if ((sites[i]->kind == SITE_BRANCH || sites[i]->kind == SITE_SWITCH) && sites[i]->line)
            g_ptr_array_add(choices, sites[i]);
    sites = (CountedSite *const *)choices->pdata;
    for (guint first = 0, end, block = 0; first < choices->len; first = end) {
        const CountedSite *site = sites[first];
        uint64_t total = site->total;
        for (end = first + 1; end < choices->len && is_copy(site, sites[end]); end++)
            total += sites[end]->total;
        block = first && sites[first - 1]->line == site->line ? block + 1 : 0;
        for (guint i = 0; i < site->outcomes->len; i++) {
            LcovBranch branch = {site->line, block, i, 0, total};
            for (guint copy = first; copy < end; copy++)
                branch.count += site_outcome_at(sites[copy], i)->count;
            g_array_append_val(record->branches, branch);
            add_line(record, site->line, branch.count ? total : 0);
        }
    }
}

/* A line can run without reaching its branches, as when a call before them throws. */
static void drop_unreached_branches(LcovRecord *record)
{
    LcovBranch *branches = (LcovBranch *)(void *)record->branches->data;
    guint kept = 0;
    for (guint first = 0, end; first < record->branches->len; first = end) {
        uint32_t line = branches[first].line;
        bool is_reached = false;
        for (end = first; end < record->branches->len && branches[end].line == line; end++)
            is_reached |= branches[end].count != 0;
        for (guint i = first; i < end && is_reached == has_run(record, line); i++)
            branches[kept++] = branches[i];
    }
    record->branches_left_out = record->branches->len - kept;
    g_array_set_size(record->branches, kept);
}

/* Returns the last line before one that ran, or 0 if none from `first` up to `limit` did. */
static uint32_t last_idle_line(const LcovRecord *record, uint32_t first, uint32_t limit)
{
    uint32_t last = 0;
    for (GTreeNode *node = g_tree_lookup_node(record->lines, GUINT_TO_POINTER(first));
         node && GPOINTER_TO_UINT(g_tree_node_key(node)) < limit; node = g_tree_node_next(node)) {
        if (g_tree_node_value(node))
            return last;
        last = GPOINTER_TO_UINT(g_tree_node_key(node));
    }
    return 0;
}

/* clang numbers the lambdas that have no linkage. */
static bool is_lambda(const LcovFunction *function)
{
    return strstr(function->counted->name, LCOV_LAMBDA_MARK) ||
           strstr(function->counted->name, "$_");
}

/* A function that never ran may lie within one that did, or share its first line with it. lcov looks
 * past a lambda for the end of the function before it. */
static void bound_idle_functions(LcovRecord *record)
{
    uint32_t limit = UINT32_MAX;
    for (guint end = record->functions->len, first; end; end = first) {
        LcovFunction *functions = (LcovFunction *)(void *)record->functions->data;
        uint32_t line = functions[end - 1].line;
        bool is_idle = true;
        bool has_lambda = false;
        for (first = end; first && functions[first - 1].line == line; first--) {
            is_idle &= !functions[first - 1].entries;
            has_lambda |= is_lambda(&functions[first - 1]);
        }
        bool shares_line = is_idle && has_run(record, line);
        uint32_t last_line = is_idle ? last_idle_line(record, line, limit) : 0;
        for (guint i = end; i-- > first;) {
            functions[i].last_line = last_line;
            functions[i].needs_lambda_mark = shares_line;
            if (shares_line && !is_lambda(&functions[i])) {
                g_array_remove_index(record->functions, i);
                record->functions_left_out++;
            }
        }
        limit = has_lambda || shares_line ? limit : line;
    }
}

LcovRecord *lcov_record_new(CountedSite *const *sites, guint site_count, const CountedLine *lines,
                            guint line_count)
{
    LcovRecord *record = g_new(LcovRecord, 1);
    *record = (LcovRecord){g_array_new(false, false, sizeof(LcovFunction)),
                           g_array_new(false, false, sizeof(LcovBranch)),
                           g_tree_new(compare_line_numbers)};
    for (guint i = 0; i < line_count; i++)
        add_line(record, lines[i].line, lines[i].count);
    add_functions(record, sites, site_count);
    add_branches(record, sites, site_count);
    drop_unreached_branches(record);
    bound_idle_functions(record);
    return record;
}

void lcov_record_free(LcovRecord *record)
{
    g_array_unref(record->functions);
    g_array_unref(record->branches);
    g_tree_unref(record->lines);
    g_free(record);
}
