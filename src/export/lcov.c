/* Writes a record for each source file. The copies of a template are functions of their own, and
 * their lines and branches are summed. */
#include "export/lcov.h"

#include "base/search.h"
#include "query/site_counts.h"

#include <inttypes.h>

typedef struct Tally {
    unsigned found;
    unsigned hit;
} Tally;

static void tally(Tally *sum, uint64_t count)
{
    sum->found++;
    sum->hit += count != 0;
}

/* A line break would begin a record of the name's own choosing, and a comma ends a name. */
static void put_name(FILE *out, const char *name, const char *forbidden)
{
    g_autofree char *safe = g_strdelimit(g_strdup(name), forbidden, '_');
    fprintf(out, "%s\n", safe);
}

static void put_functions(FILE *out, CountedSite *const *sites, guint count)
{
    g_autoptr(GHashTable) entries = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        const char *name = sites[i]->function->mangled;
        if (sites[i]->kind != SITE_INVOKE)
            continue;
        uint64_t sum = GPOINTER_TO_SIZE(g_hash_table_lookup(entries, name)) + sites[i]->total;
        if (!g_hash_table_insert(entries, (void *)name, GSIZE_TO_POINTER(sum)))
            continue;
        g_ptr_array_add(names, (void *)name);
        fprintf(out, "FN:%u,", sites[i]->line);
        put_name(out, name, "\r\n,");
    }
    Tally functions = {0};
    for (guint i = 0; i < names->len; i++) {
        uint64_t sum = GPOINTER_TO_SIZE(g_hash_table_lookup(entries, names->pdata[i]));
        fprintf(out, "FNDA:%" PRIu64 ",", sum);
        put_name(out, names->pdata[i], "\r\n,");
        tally(&functions, sum);
    }
    fprintf(out, "FNF:%u\nFNH:%u\n", functions.found, functions.hit);
}

static bool is_copy(const CountedSite *site, const CountedSite *other)
{
    return site->function != other->function && site_compare_places(&site, &other) == 0 &&
           site->kind == other->kind && site->outcomes->len == other->outcomes->len;
}

static void put_branches(FILE *out, CountedSite *const *sites, guint count)
{
    g_autoptr(GPtrArray) choices = g_ptr_array_new();
    for (guint i = 0; i < count; i++)
        if (sites[i]->kind == SITE_BRANCH || sites[i]->kind == SITE_SWITCH)
            g_ptr_array_add(choices, sites[i]);
    sites = (CountedSite *const *)choices->pdata;
    Tally branches = {0};
    for (guint first = 0, end, block = 0; first < choices->len; first = end) {
        const CountedSite *site = sites[first];
        uint64_t total = site->total;
        for (end = first + 1; end < choices->len && is_copy(site, sites[end]); end++)
            total += sites[end]->total;
        block = first && sites[first - 1]->line == site->line ? block + 1 : 0;
        for (guint i = 0; i < site->outcomes->len; i++) {
            uint64_t taken = 0;
            for (guint copy = first; copy < end; copy++)
                taken += site_outcome_at(sites[copy], i)->count;
            fprintf(out, "BRDA:%u,%u,%u,", site->line, block, i);
            fprintf(out, total ? "%" PRIu64 "\n" : "-\n", taken);
            tally(&branches, taken);
        }
    }
    fprintf(out, "BRF:%u\nBRH:%u\n", branches.found, branches.hit);
}

static void put_lines(FILE *out, const CountedLine *lines, guint count)
{
    Tally sum = {0};
    for (guint i = 0; i < count; i++) {
        fprintf(out, "DA:%u,%" PRIu64 "\n", lines[i].line, lines[i].count);
        tally(&sum, lines[i].count);
    }
    fprintf(out, "LF:%u\nLH:%u\n", sum.found, sum.hit);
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
    for (guint first = 0, end, site = 0; first < all_lines->len; first = end) {
        const char *file = lines[first].file;
        for (end = first; end < all_lines->len && g_str_equal(lines[end].file, file); end++)
            is_exact &= lines[end].is_exact;
        while (site < counts->sites->len && strcmp(sites[site]->file, file) < 0)
            site++;
        guint first_site = site;
        while (site < counts->sites->len && g_str_equal(sites[site]->file, file))
            site++;
        fputs("TN:\nSF:", out);
        put_name(out, file, "\r\n");
        put_functions(out, sites + first_site, site - first_site);
        put_branches(out, sites + first_site, site - first_site);
        put_lines(out, lines + first, end - first);
        fputs("end_of_record\n", out);
    }
    if (!is_exact)
        recording_warn(query->recordings->pdata[0], INEXACT_LINES);
    return true;
}
