/* Thins in place, by adding the rows again under a longer tick. */
#include "page/row_sums.h"

#include "base/search.h"

#define LONGEST_TICK_NS 1000000000000000000ULL

void row_sums_start(RowSums *sums)
{
    sums->rows = number_rows_new(SUM_MEASURES + sums->measure_count);
}

void row_sums_clear(RowSums *sums)
{
    g_array_unref(sums->rows);
    id_map_clear(&sums->sites);
    id_map_clear(&sums->positions);
}

static void place(const RowSums *sums, Extent extent, uint64_t *row)
{
    row[SUM_TICK] = extent.start / sums->tick_ns;
    row[SUM_OFFSET] = extent.start % sums->tick_ns;
    row[SUM_LENGTH] = extent.length;
    if (sums->tick_ns > 1 && row[SUM_OFFSET] + extent.length <= sums->tick_ns &&
        (!extent.length || extent_is_within(extent, sums->bounds)))
        row[SUM_OFFSET] = row[SUM_LENGTH] = 0;
}

/* Returns false if no sum takes the row in. The caller then puts the row at `end`. */
static bool merge(RowSums *sums, const uint64_t *row, guint end)
{
    if (row[SUM_LENGTH])
        return false;
    uint32_t *position = id_map_slot(&sums->positions, row[SUM_TICK], (uint32_t)row[SUM_SITE]);
    if (!*position) {
        *position = end + 1;
        return false;
    }
    uint64_t *measures = number_row(sums->rows, *position - 1) + SUM_MEASURES;
    for (size_t i = 0; i < sums->measure_count; i++) {
        uint64_t value = row[SUM_MEASURES + i];
        measures[i] = sums->peaks >> i & 1 ? MAX(measures[i], value) : measures[i] + value;
    }
    return true;
}

static void thin(RowSums *sums)
{
    uint64_t old_ns = sums->tick_ns;
    uint64_t leading = old_ns;
    while (leading >= 10)
        leading /= 10;
    sums->tick_ns *= leading == 1 ? 5 : 2;
    id_map_clear(&sums->positions);
    guint kept = 0;
    for (guint i = 0; i < sums->rows->len; i++) {
        uint64_t *row = number_row(sums->rows, i);
        place(sums, (Extent){row[SUM_TICK] * old_ns + row[SUM_OFFSET], row[SUM_LENGTH]}, row);
        if (!merge(sums, row, kept))
            memmove(number_row(sums->rows, kept++), row, g_array_get_element_size(sums->rows));
    }
    g_array_set_size(sums->rows, kept);
}

void row_sums_add(RowSums *sums, Extent extent, uint64_t *row)
{
    place(sums, extent, row);
    if (sums->tick_ns == 1) {
        g_array_append_vals(sums->rows, row, 1);
        return;
    }
    uint32_t *site =
        id_map_slot(&sums->sites, row[SUM_THREAD] << 32 | row[SUM_STACK], (uint32_t)row[SUM_LABEL]);
    if (!*site)
        *site = (uint32_t)sums->sites.count;
    row[SUM_SITE] = *site;
    sums->unbounded_count += !extent_is_within(extent, sums->bounds);
    if (merge(sums, row, sums->rows->len))
        return;
    g_array_append_vals(sums->rows, row, 1);
    while (sums->rows->len > MAX(sums->max_rows, 2 * (sums->sites.count + sums->unbounded_count)) &&
           sums->tick_ns < LONGEST_TICK_NS)
        thin(sums);
}

json_t *row_sums_pack(RowSums *sums, Payload *payload, uint32_t spread)
{
    g_array_sort(sums->rows, compare_leading_key);
    json_t *keys = payload_pack_named(
        payload, sums->rows,
        (const char *[]){"tick", "thread", "stack", "label", "offset", "length", NULL});
    json_t *measures = json_array();
    for (size_t i = 0; i < sums->measure_count; i++)
        json_array_append_new(measures, payload_pack(payload, sums->rows, SUM_MEASURES + i));
    bool has_spans = false;
    for (guint i = 0; i < sums->rows->len && !has_spans; i++)
        has_spans = number_row(sums->rows, i)[SUM_LENGTH];
    return json_pack("{sI so so sb sI}", "tickNs", (json_int_t)sums->tick_ns, "keys", keys,
                     "measures", measures, "hasSpans", has_spans, "spread", (json_int_t)spread);
}
