/* Thins in place, by adding the rows again under a longer tick. */
#include "page/row_sums.h"

#include "base/search.h"
#include "page/payload.h"

RowSums row_sums_new(size_t measure_count, size_t stretch, size_t max_rows)
{
    return (RowSums){number_rows_new(SUM_MEASURES + measure_count), FINEST_TICK_NS, max_rows,
                     measure_count, stretch};
}

void row_sums_clear(RowSums *sums)
{
    g_array_unref(sums->rows);
    id_map_clear(&sums->sites);
    id_map_clear(&sums->positions);
}

/* Returns false if no sum has the row's tick and site. The caller then puts the row at `end`. */
static bool merge(RowSums *sums, const uint64_t *row, guint end)
{
    uint32_t *position = id_map_slot(&sums->positions, row[SUM_TICK], (uint32_t)row[SUM_SITE]);
    if (!*position) {
        *position = end + 1;
        return false;
    }
    uint64_t *measures = number_row(sums->rows, *position - 1) + SUM_MEASURES;
    for (size_t i = 0; i < sums->measure_count; i++) {
        uint64_t value = row[SUM_MEASURES + i];
        measures[i] = i == sums->stretch ? MAX(measures[i], value) : measures[i] + value;
    }
    return true;
}

static void thin(RowSums *sums)
{
    uint64_t leading = sums->tick_ns;
    while (leading >= 10)
        leading /= 10;
    uint64_t factor = leading == 1 ? 5 : 2;
    sums->tick_ns *= factor;
    id_map_clear(&sums->positions);
    sums->positions = (IdMap){0};
    guint kept = 0;
    for (guint i = 0; i < sums->rows->len; i++) {
        uint64_t *row = number_row(sums->rows, i);
        row[SUM_TICK] /= factor;
        if (!merge(sums, row, kept))
            memmove(number_row(sums->rows, kept++), row, g_array_get_element_size(sums->rows));
    }
    g_array_set_size(sums->rows, kept);
}

void row_sums_add(RowSums *sums, uint64_t *row)
{
    uint32_t *site =
        id_map_slot(&sums->sites, row[SUM_THREAD] << 32 | row[SUM_STACK], (uint32_t)row[SUM_LABEL]);
    if (!*site)
        *site = (uint32_t)sums->sites.count;
    row[SUM_SITE] = *site;
    row[SUM_TICK] /= sums->tick_ns;
    if (merge(sums, row, sums->rows->len))
        return;
    g_array_append_vals(sums->rows, row, 1);
    /* Times are below 2^63, so two ticks cover them all before the length of one can overflow. */
    while (sums->rows->len > MAX(sums->max_rows, 2 * sums->sites.count))
        thin(sums);
}

void row_sums_sort(RowSums *sums)
{
    g_array_sort(sums->rows, compare_leading_key);
}
