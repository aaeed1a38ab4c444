/* Gathers counts by file and line. */
#include "views/counts/source_counts.h"

#include <inttypes.h>

static char *place_key(const char *file, uint64_t line)
{
    return g_strdup_printf("%" PRIu64 " %s", line, file);
}

static void free_facts(void *pointer)
{
    LineFacts *facts = pointer;
    if (facts->outcomes)
        g_string_free(facts->outcomes, true);
    g_free(facts);
}

static const char *respell(GHashTable *spellings, const char *file)
{
    const char *spelling = g_hash_table_lookup(spellings, file);
    return spelling ? spelling : file;
}

static bool is_choice(const CountedSite *site)
{
    return site->kind == SITE_BRANCH || site->kind == SITE_SWITCH || site->kind == SITE_GOTO ||
           site->kind == SITE_ICALL;
}

static void add_outcomes(SourceCounts *counts, GHashTable *spellings)
{
    GPtrArray *sites = counts->sites->sites;
    g_ptr_array_sort(sites, site_compare_places);
    for (guint i = 0; i < sites->len; i++) {
        const CountedSite *site = sites->pdata[i];
        if (!is_choice(site) || !site->total)
            continue;
        g_autofree char *key = place_key(respell(spellings, site->file), site->line);
        LineFacts *facts = g_hash_table_lookup(counts->by_place, key);
        g_autofree char *text = site_outcomes_text(site);
        if (facts && facts->outcomes)
            g_string_append_printf(facts->outcomes, " | %s", text);
        else if (facts)
            facts->outcomes = g_string_new(text);
    }
}

SourceCounts *source_counts_new(const Query *query, const GPtrArray *spellings)
{
    if (!query_has_counts(query))
        return NULL;
    /* The filter is for the samples. */
    Query unfiltered = {query->recordings};
    SourceCounts *counts = g_new(SourceCounts, 1);
    *counts = (SourceCounts){line_counts_load(&unfiltered), 0, true,
                             site_counts_load(&unfiltered, COUNTS_BY_FILE),
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_facts)};
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < spellings->len; i++)
        g_hash_table_insert(known, g_canonicalize_filename(spellings->pdata[i], NULL),
                            spellings->pdata[i]);
    for (guint i = 0; i < counts->lines->len; i++) {
        CountedLine *line = &g_array_index(counts->lines, CountedLine, i);
        line->file = respell(known, line->file);
        counts->whole += line->count;
        counts->is_exact &= line->is_exact;
        g_hash_table_insert(counts->by_place, place_key(line->file, line->line),
                            g_memdup2(&(LineFacts){line}, sizeof(LineFacts)));
    }
    add_outcomes(counts, known);
    return counts;
}

void source_counts_free(SourceCounts *counts)
{
    g_array_unref(counts->lines);
    site_counts_free(counts->sites);
    g_hash_table_unref(counts->by_place);
    g_free(counts);
}

LineFacts source_counts_at(const SourceCounts *counts, const char *file, uint64_t line)
{
    g_autofree char *key = counts ? place_key(file, line) : NULL;
    const LineFacts *facts = key ? g_hash_table_lookup(counts->by_place, key) : NULL;
    return facts ? *facts : (LineFacts){0};
}
