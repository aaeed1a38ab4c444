/* Sums the spans of zones by name. */
#include "analysis/events/zone_sums.h"

#include "tables/events.h"

GArray *zone_sums_find(const Query *query)
{
    GArray *sums = g_array_new(false, false, sizeof(ZoneSum));
    g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal); /* from 1 */
    g_autoptr(GPtrArray) durations = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        g_autoptr(Scan) scan = query_scan(query, recording, &zones_table, ALL_COLUMNS);
        for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
            const char *name = recording_string(recording, row[ZONE_NAME]);
            guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, name));
            if (!position) {
                position = g_array_append_vals(sums, &(ZoneSum){name}, 1)->len;
                g_ptr_array_add(durations, g_array_new(false, false, sizeof(uint64_t)));
                g_hash_table_insert(positions, (void *)name, GUINT_TO_POINTER(position));
            }
            ZoneSum *sum = &g_array_index(sums, ZoneSum, position - 1);
            sum->count++;
            sum->unfinished += row[ZONE_UNFINISHED];
            sum->total_ns += row[ZONE_DURATION];
            sum->self_ns += row[ZONE_SELF];
            g_array_append_val(durations->pdata[position - 1], row[ZONE_DURATION]);
        }
    }
    for (guint i = 0; i < sums->len; i++)
        g_array_index(sums, ZoneSum, i).durations = percentiles_of(durations->pdata[i]);
    return sums;
}
