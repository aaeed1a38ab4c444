/* Writes a record for each source file. */
#include "export/lcov.h"

#include "base/search.h"
#include "export/lcov_record.h"

#include <inttypes.h>

typedef struct LcovTotals {
    unsigned found;
    unsigned hit;
} LcovTotals;

static void count_in(LcovTotals *sum, uint64_t count)
{
    sum->found++;
    sum->hit += count != 0;
}

/* A line break would begin a record of the name's own choosing, and a comma ends a name. */
static void put_name(FILE *out, const char *name, const char *forbidden)
{
    g_autofree char *safe = g_strdelimit(g_strdup(name), forbidden, '_');
    fputs(safe, out);
}

static void put_function_name(FILE *out, const LcovFunction *function)
{
    put_name(out, function->counted->mangled, "\r\n,");
    fputs(function->needs_lambda_mark ? " " LCOV_LAMBDA_MARK ")}\n" : "\n", out);
}

/* lcov 1 reads a last line as the name. Only a function that never ran has one, and it gets no FNDA,
 * which both versions take for 0, so lcov 1 does not count it twice. */
static void put_functions(FILE *out, const GArray *list)
{
    const LcovFunction *functions = (const LcovFunction *)(void *)list->data;
    for (guint i = 0; i < list->len; i++) {
        fprintf(out, "FN:%u,", functions[i].line);
        if (functions[i].last_line)
            fprintf(out, "%u,", functions[i].last_line);
        put_function_name(out, &functions[i]);
    }
    LcovTotals sum = {0};
    for (guint i = 0; i < list->len; i++) {
        count_in(&sum, functions[i].entries);
        if (functions[i].last_line)
            continue;
        fprintf(out, "FNDA:%" PRIu64 ",", functions[i].entries);
        put_function_name(out, &functions[i]);
    }
    fprintf(out, "FNF:%u\nFNH:%u\n", sum.found, sum.hit);
}

static void put_branches(FILE *out, const GArray *branches)
{
    LcovTotals sum = {0};
    for (guint i = 0; i < branches->len; i++) {
        const LcovBranch *branch = &g_array_index(branches, LcovBranch, i);
        fprintf(out, "BRDA:%u,%u,%u,", branch->line, branch->block, branch->outcome);
        fprintf(out, branch->site_total || branch->count ? "%" PRIu64 "\n" : "-\n", branch->count);
        count_in(&sum, branch->count);
    }
    fprintf(out, "BRF:%u\nBRH:%u\n", sum.found, sum.hit);
}

static void put_lines(FILE *out, GTree *lines)
{
    LcovTotals sum = {0};
    for (GTreeNode *node = g_tree_node_first(lines); node; node = g_tree_node_next(node)) {
        uint64_t count = GPOINTER_TO_SIZE(g_tree_node_value(node));
        fprintf(out, "DA:%u,%" PRIu64 "\n", GPOINTER_TO_UINT(g_tree_node_key(node)), count);
        count_in(&sum, count);
    }
    fprintf(out, "LF:%u\nLH:%u\n", sum.found, sum.hit);
}

static void put_record(FILE *out, const char *file, const LcovRecord *record)
{
    fputs("TN:\nSF:", out);
    put_name(out, file, "\r\n");
    fputc('\n', out);
    put_functions(out, record->functions);
    put_branches(out, record->branches);
    put_lines(out, record->lines);
    fputs("end_of_record\n", out);
}

/* It puts the copies of each site together, even where one place has several sites. */
static int compare_sites(const void *left, const void *right)
{
    int order = site_compare_places(left, right);
    return order ? order
                 : compare_u64((*(CountedSite *const *)left)->number,
                               (*(CountedSite *const *)right)->number);
}

bool export_lcov(const Query *query, FILE *out, GError **error)
{
    if (!query_check_counts(query, error))
        return false;
    g_autoptr(SiteCounts) counts = site_counts_load(query, COUNTS_BY_FILE);
    g_autoptr(GArray) all_lines = line_counts_load(query);
    if (!query_succeeded(query, error))
        return false;
    g_ptr_array_sort(counts->sites, compare_sites);
    CountedSite *const *sites = (CountedSite *const *)counts->sites->pdata;
    const CountedLine *lines = (const CountedLine *)(void *)all_lines->data;
    bool is_exact = true;
    unsigned functions_left_out = 0;
    unsigned branches_left_out = 0;
    for (guint first = 0, end, site = 0; first < all_lines->len; first = end) {
        const char *file = lines[first].file;
        for (end = first; end < all_lines->len && g_str_equal(lines[end].file, file); end++)
            is_exact &= lines[end].is_exact;
        while (site < counts->sites->len && strcmp(sites[site]->file, file) < 0)
            site++;
        guint first_site = site;
        while (site < counts->sites->len && g_str_equal(sites[site]->file, file))
            site++;
        g_autoptr(LcovRecord) record =
            lcov_record_new(sites + first_site, site - first_site, lines + first, end - first);
        put_record(out, file, record);
        functions_left_out += record->functions_left_out;
        branches_left_out += record->branches_left_out;
    }
    if (!is_exact)
        recording_warn(query->recordings->pdata[0], INEXACT_LINES);
    if (functions_left_out || branches_left_out)
        recording_warn(query->recordings->pdata[0],
                       "lcov 2 refuses what never ran on a line that did, so that is left out "
                       "(functions: %u, branches: %u); 'kymo report --view feedback' has it",
                       functions_left_out, branches_left_out);
    return true;
}
