/* Reads the zones and their sums. */
#include "analysis/events/zone_lengths.h"

#include "tables/events.h"
#include "util/failure.h"

static void free_ranking(void *ranking)
{
    ranking_clear(ranking);
    g_free(ranking);
}

static void add_table(GHashTable *lengths, const Query *query, ZoneChoice *choice,
                      const Table *table)
{
    bool is_summed = table == &zone_sums_table;
    if (is_summed && (!recording_has_table(choice->recording, table) ||
                      !query_fits(query, choice->recording, table)))
        return;
    g_autoptr(Scan) scan = query_scan(query, choice->recording, table,
                                      COLUMN_BIT(ZONE_NAME) | COLUMN_BIT(ZONE_DURATION) |
                                          (is_summed ? COLUMN_BIT(ZONE_SUM_COUNT) : 0));
    for (const RowBuffer *rows; (rows = scan_next(scan));) {
        Ranking *ranking = NULL;
        const uint64_t *names = rows->columns[ZONE_NAME];
        for (size_t i = 0; i < rows->count; i++) {
            if (!i || names[i] != names[i - 1]) {
                const char *name = zone_is_chosen(choice, names[i])
                                       ? recording_string(choice->recording, names[i])
                                       : NULL;
                ranking = name ? g_hash_table_lookup(lengths, name) : NULL;
                if (name && !ranking)
                    g_hash_table_insert(lengths, (void *)name, ranking = g_new0(Ranking, 1));
            }
            if (ranking)
                ranking_add(ranking, rows->columns[ZONE_DURATION][i],
                            is_summed ? rows->columns[ZONE_SUM_COUNT][i] : 1);
        }
    }
}

GHashTable *zone_lengths_new(const Query *query, const char *wanted)
{
    GHashTable *lengths = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_ranking);
    for (guint i = 0; i < query->recordings->len; i++) {
        ZoneChoice choice = {query->recordings->pdata[i], wanted};
        add_table(lengths, query, &choice, &zones_table);
        add_table(lengths, query, &choice, &zone_sums_table);
        id_map_clear(&choice.answers);
    }
    return lengths;
}

bool zone_fail_unknown(const Query *query, const char *wanted, GError **error)
{
    g_autoptr(GHashTable) all = zone_lengths_new(query, "*");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, all);
    for (void *name; g_hash_table_iter_next(&iterator, &name, NULL);)
        g_ptr_array_add(names, name);
    if (!names->len)
        return fail_as(error, FAILURE_MISUSE,
                       "there are no spans of any zone here; record with --trace FUNCTION, or "
                       "check the filter");
    return fail_as(error, FAILURE_MISUSE,
                   "unknown zone '%s'; did you mean '%s'? --view zones lists them all", wanted,
                   most_alike_name(wanted, names));
}
