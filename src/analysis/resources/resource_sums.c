/* Adds up the readings of each process. */
#include "analysis/resources/resource_sums.h"

#include "util/id_map.h"

static void add_reading(uint64_t *sum, const uint64_t *row)
{
    for (size_t i = RESOURCE_ELAPSED; i < RESOURCE_RESIDENT; i++)
        sum[i] += row[i];
    for (size_t i = RESOURCE_RESIDENT; i < RESOURCE_COLUMN_COUNT; i++)
        sum[i] = MAX(sum[i], row[i]);
    sum[RESOURCE_TIME] = MAX(sum[RESOURCE_TIME], row[RESOURCE_TIME]);
    sum[RESOURCE_PROCESS] = row[RESOURCE_PROCESS];
    sum[RESOURCE_READING] = MAX(sum[RESOURCE_READING], row[RESOURCE_READING]);
}

ResourceSums *resource_sums_new(const Query *query)
{
    ResourceSums *sums = g_new0(ResourceSums, 1);
    sums->processes = g_array_new(false, false, sizeof(ResourceSum));
    IdMap positions = {0}; /* counted from 1 */
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        g_autoptr(Scan) scan = query_scan(query, recording, &resources_table, ALL_COLUMNS);
        for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
            uint32_t *position = id_map_slot(&positions, row[RESOURCE_PROCESS], i);
            if (!*position)
                *position = g_array_append_vals(sums->processes, &(ResourceSum){recording}, 1)->len;
            add_reading(g_array_index(sums->processes, ResourceSum, *position - 1).row, row);
            add_reading(sums->total, row);
            sums->has_gone |= row[RESOURCE_READING] == READING_GONE;
        }
    }
    id_map_clear(&positions);
    return sums;
}

void resource_sums_free(ResourceSums *sums)
{
    g_array_unref(sums->processes);
    g_free(sums);
}

uint64_t resource_peak_resident(Recording *recording)
{
    uint64_t peak_bytes = 0;
    g_autoptr(Scan) scan =
        scan_open(recording, &resources_table, COLUMN_BIT(RESOURCE_PEAK_RESIDENT));
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        peak_bytes = MAX(peak_bytes, row[RESOURCE_PEAK_RESIDENT]);
    return peak_bytes;
}
