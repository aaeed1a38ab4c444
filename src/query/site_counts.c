/* Reads and sums the tables of counts. */
#include "query/site_counts.h"

#include "base/search.h"
#include "util/failure.h"

typedef struct Loader {
    SiteCounts *counts;
    CountGrain grain;
    GHashTable *functions;
    Recording *recording;
    CountedFunction *function; /* these four are of the last row */
    CountedSite *site;
    uint64_t first_row[MAX_COLUMNS]; /* of the present run of rows of `site` */
    guint position;
} Loader;

static guint hash_function(const void *pointer)
{
    const CountedFunction *function = pointer;
    return g_str_hash(function->mangled) * 31 + g_str_hash(function->home);
}

static gboolean is_same_function(const void *left_pointer, const void *right_pointer)
{
    const CountedFunction *left = left_pointer;
    const CountedFunction *right = right_pointer;
    return left->checksum == right->checksum && left->phase == right->phase &&
           g_str_equal(left->mangled, right->mangled) && g_str_equal(left->home, right->home);
}

static void free_function(void *function)
{
    g_hash_table_unref(((CountedFunction *)function)->sites);
    g_free(function);
}

static void free_site(void *site)
{
    g_array_unref(((CountedSite *)site)->outcomes);
    g_free(site);
}

static CountedFunction *function_of(Loader *loader, const uint64_t *row)
{
    const Recording *recording = loader->recording;
    uint64_t home = row[loader->grain == COUNTS_BY_UNIT ? COUNT_UNIT : COUNT_FILE];
    CountedFunction key = {recording_string(recording, row[COUNT_FUNCTION]),
                           recording_string(recording, row[COUNT_MANGLED]),
                           recording_string(recording, home), row[COUNT_CHECKSUM],
                           (CountPhase)row[COUNT_PHASE]};
    CountedFunction *function = loader->function && is_same_function(loader->function, &key)
                                    ? loader->function
                                    : g_hash_table_lookup(loader->functions, &key);
    if (!function) {
        key.sites = g_hash_table_new(NULL, NULL);
        function = g_memdup2(&key, sizeof key);
        g_hash_table_add(loader->functions, function);
        g_ptr_array_add(loader->counts->functions, function);
    }
    return function;
}

static void begin_site(Loader *loader, const uint64_t *row)
{
    CountedFunction *function = loader->function = function_of(loader, row);
    uint32_t number = (uint32_t)row[COUNT_SITE];
    CountedSite *site = g_hash_table_lookup(function->sites, GUINT_TO_POINTER(number));
    if (!site) {
        site = g_new(CountedSite, 1);
        *site = (CountedSite){function, number, (SiteKind)row[COUNT_KIND],
                              recording_string(loader->recording, row[COUNT_DETAIL]),
                              .outcomes = g_array_new(false, false, sizeof(CountedOutcome))};
        g_hash_table_insert(function->sites, GUINT_TO_POINTER(number), site);
        g_ptr_array_add(loader->counts->sites, site);
    }
    site->file = recording_string(loader->recording, row[COUNT_FILE]);
    site->line = (uint32_t)row[COUNT_LINE];
    site->column = (uint32_t)row[COUNT_COLUMN];
    site->total += row[COUNT_TOTAL];
    loader->site = site;
    loader->position = 0;
    memcpy(loader->first_row, row, COUNT_COLUMN_COUNT * sizeof *row);
}

static bool continues_site(const Loader *loader, const uint64_t *row)
{
    const uint64_t *first = loader->first_row;
    return loader->site && row[COUNT_SITE] == first[COUNT_SITE] &&
           row[COUNT_MANGLED] == first[COUNT_MANGLED] && row[COUNT_UNIT] == first[COUNT_UNIT] &&
           row[COUNT_CHECKSUM] == first[COUNT_CHECKSUM] &&
           (row[COUNT_OUTCOME] != first[COUNT_OUTCOME] || row[COUNT_TARGET] != first[COUNT_TARGET]);
}

/* The search starts at `guess`. */
static CountedOutcome *find_outcome(const CountedSite *site, const char *label, guint guess)
{
    guint count = site->outcomes->len;
    for (guint i = 0; i < count; i++) {
        CountedOutcome *outcome =
            &g_array_index(site->outcomes, CountedOutcome, (guess + i) % count);
        if (g_str_equal(outcome->label, label))
            return outcome;
    }
    return NULL;
}

static void add_outcome(Loader *loader, const uint64_t *row)
{
    CountedOutcome new = {recording_string(loader->recording, row[COUNT_OUTCOME]),
                          recording_string(loader->recording, row[COUNT_TARGET]), row[COUNT_COUNT]};
    CountedSite *site = loader->site;
    if (!*new.label)
        return;
    CountedOutcome *old = find_outcome(site, new.label, loader->position++);
    if (!old)
        g_array_append_val(site->outcomes, new);
    else if (site->kind == SITE_LOOP && g_str_equal(new.label, OUTCOME_MOST_TRIPS))
        old->count = MAX(old->count, new.count);
    else if (site->kind == SITE_LOOP && g_str_equal(new.label, OUTCOME_LEAST_TRIPS) && old->count)
        old->count = new.count ? MIN(old->count, new.count) : old->count;
    else
        old->count += new.count;
}

static int compare_commonest(const void *left_pointer, const void *right_pointer)
{
    const CountedOutcome *left = left_pointer;
    const CountedOutcome *right = right_pointer;
    int order = g_str_equal(left->label, OUTCOME_OTHER) - g_str_equal(right->label, OUTCOME_OTHER);
    return order ? order : compare_u64(right->count, left->count);
}

SiteCounts *site_counts_load(const Query *query, CountGrain grain)
{
    SiteCounts *counts = g_new(SiteCounts, 1);
    *counts = (SiteCounts){g_ptr_array_new_with_free_func(free_function),
                           g_ptr_array_new_with_free_func(free_site)};
    g_autoptr(GHashTable) functions = g_hash_table_new(hash_function, is_same_function);
    for (guint i = 0; i < query->recordings->len; i++) {
        Loader loader = {counts, grain, functions, query->recordings->pdata[i]};
        if (!recording_has_table(loader.recording, &counts_table))
            continue;
        g_autoptr(Scan) scan = query_scan(query, loader.recording, &counts_table, ALL_COLUMNS);
        for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row); add_outcome(&loader, row))
            if (!continues_site(&loader, row))
                begin_site(&loader, row);
    }
    for (guint i = 0; i < counts->sites->len; i++) {
        const CountedSite *site = counts->sites->pdata[i];
        if (site->kind == SITE_ICALL || site->kind == SITE_VALUE || site->kind == SITE_STRIDE)
            g_array_sort(site->outcomes, compare_commonest);
    }
    return counts;
}

void site_counts_free(SiteCounts *counts)
{
    g_ptr_array_unref(counts->sites);
    g_ptr_array_unref(counts->functions);
    g_free(counts);
}

uint64_t site_outcome_count(const CountedSite *site, const char *label)
{
    const CountedOutcome *outcome = find_outcome(site, label, 0);
    return outcome ? outcome->count : 0;
}

char *site_outcomes_text(const CountedSite *site)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < site->outcomes->len; i++) {
        const CountedOutcome *outcome = site_outcome_at(site, i);
        g_autofree char *label = g_strdelimit(g_strdup(outcome->label), ";", ',');
        g_string_append_printf(text, "%s%s=%" G_GUINT64_FORMAT, i ? "; " : "", label,
                               outcome->count);
    }
    return g_string_free(text, false);
}

int site_compare_places(const void *left_pointer, const void *right_pointer)
{
    const CountedSite *left = *(const CountedSite *const *)left_pointer;
    const CountedSite *right = *(const CountedSite *const *)right_pointer;
    int order = strcmp(left->file, right->file);
    order = order ? order : compare_u64(left->line, right->line);
    return order ? order : compare_u64(left->column, right->column);
}

static int compare_lines(const void *left_pointer, const void *right_pointer)
{
    const CountedLine *left = left_pointer;
    const CountedLine *right = right_pointer;
    int order = left->file == right->file ? 0 : strcmp(left->file, right->file);
    return order ? order : compare_u64(left->line, right->line);
}

static void sum_same_lines(GArray *lines)
{
    g_array_sort(lines, compare_lines);
    CountedLine *all = (CountedLine *)(void *)lines->data;
    guint kept = 0;
    for (guint i = 0; i < lines->len; i++) {
        if (kept && compare_lines(&all[kept - 1], &all[i]) == 0) {
            all[kept - 1].count += all[i].count;
            all[kept - 1].is_exact &= all[i].is_exact;
        } else {
            all[kept++] = all[i];
        }
    }
    g_array_set_size(lines, kept);
}

GArray *line_counts_load(const Query *query)
{
    GArray *lines = g_array_new(false, false, sizeof(CountedLine));
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        if (!recording_has_table(recording, &line_counts_table))
            continue;
        g_autoptr(Scan) scan = query_scan(query, recording, &line_counts_table, ALL_COLUMNS);
        for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
            CountedLine line = {recording_string(recording, row[COUNT_FILE]),
                                (uint32_t)row[COUNT_LINE],
                                row[COUNT_COUNT],
                                row[LINE_COUNT_IS_EXACT],
                                recording_string(recording, row[COUNT_FUNCTION]),
                                recording_string(recording, row[COUNT_MANGLED])};
            g_array_append_val(lines, line);
        }
        sum_same_lines(lines);
    }
    return lines;
}

bool query_has_counts(const Query *query)
{
    for (guint i = 0; i < query->recordings->len; i++)
        if (recording_has_table(query->recordings->pdata[i], &counts_table))
            return true;
    return false;
}

bool query_check_counts(const Query *query, GError **error)
{
    const Recording *first = query->recordings->pdata[0];
    return query_has_counts(query) || fail(error, "%s: has no counts; " COUNTS_REMEDY, first->path);
}
