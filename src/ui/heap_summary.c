/* Reads only the recorder's totals, so the summary costs the same however many blocks there were. */
#include "ui/heap_summary.h"

#include "query/scan/derived_heap.h"
#include "query/scan/scan.h"
#include "tables/heap.h"
#include "views/core/units.h"

void print_heap_summary(const Screen *screen, Recording *recording)
{
    if (!recording_has_table(recording, &heap_totals_table))
        return;
    uint64_t sums[MAX_COLUMNS] = {0};
    uint64_t peak_bytes = 0;
    g_autoptr(Scan) scan = scan_open(recording, &heap_totals_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        for (size_t i = 0; i < heap_totals_table.column_count; i++)
            sums[i] += row[i];
        peak_bytes = MAX(peak_bytes, row[HEAP_TOTAL_PEAK_BYTES]);
    }
    g_autofree char *text = g_strdup_printf(
        "%speak %s, leaked %s in %s blocks, allocated %s in %s blocks; see --view heap",
        recording_heap_interval(recording) ? "estimated " : "",
        format_amount((double)peak_bytes, "bytes").text,
        format_amount((double)sums[HEAP_TOTAL_LEAK_BYTES], "bytes").text,
        format_amount((double)sums[HEAP_TOTAL_LEAK_COUNT], "").text,
        format_amount((double)sums[HEAP_TOTAL_ALLOC_BYTES], "bytes").text,
        format_amount((double)sums[HEAP_TOTAL_ALLOC_COUNT], "").text);
    screen_paragraph(screen, STYLE_BOLD, "heap: ", text);
}
