/* Sums regions and tasks by their place in the source. */
#include "analysis/openmp/openmp_sums.h"

#include "analysis/block_site.h"
#include "query/scan/run_facts.h"
#include "tables/openmp.h"
#include "util/id_map.h"

enum { MAX_OPEN_SPANS = 1 << 16 };

typedef struct OpenmpPass {
    OpenmpSums *sums;
    IdMap by_name; /* positions of sites, counted from 1 */
    IdMap by_stack;
    GArray *spans; /* of TimeRange, apart and in order: the latest in which a region was open */
    uint64_t parallel_ns;
} OpenmpPass;

static OpenmpSite *sum_for(OpenmpPass *pass, Recording *recording, uint64_t stack, bool is_task)
{
    uint32_t *known = id_map_slot(&pass->by_stack, stack, is_task);
    if (!*known) {
        g_autofree char *text = block_site_name(recording, &omp_regions_table.shape.label, stack);
        const char *name = g_string_chunk_insert_const(pass->sums->text, text);
        uint32_t *position = id_map_slot(&pass->by_name, (uintptr_t)name, is_task);
        if (!*position)
            *position =
                g_array_append_vals(pass->sums->sites, &(OpenmpSite){name, is_task}, 1)->len;
        *known = *position;
    }
    return &g_array_index(pass->sums->sites, OpenmpSite, *known - 1);
}

/* Adds a region to the parallel time, less what other regions have covered. Regions come in the
 * order of their ends, so a new one can overlap only the latest spans. */
static void cover(OpenmpPass *pass, TimeRange span)
{
    GArray *spans = pass->spans;
    for (; spans->len; g_array_set_size(spans, spans->len - 1)) {
        TimeRange last = g_array_index(spans, TimeRange, spans->len - 1);
        if (last.last < span.first || span.last < last.first)
            break;
        pass->parallel_ns -= last.last - last.first;
        span = (TimeRange){MIN(last.first, span.first), MAX(last.last, span.last)};
    }
    if (spans->len == MAX_OPEN_SPANS)
        g_array_remove_range(spans, 0, MAX_OPEN_SPANS / 2);
    g_array_append_val(spans, span);
    pass->parallel_ns += span.last - span.first;
}

static void add_regions(OpenmpPass *pass, const Query *query, Recording *recording)
{
    g_autoptr(Scan) scan = query_scan(query, recording, &omp_regions_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        uint64_t place = row[OMP_REGION_BODY] ? row[OMP_REGION_BODY] : row[OMP_STACK];
        OpenmpSite *sum = sum_for(pass, recording, place, false);
        sum->calls++;
        sum->threads = MAX(sum->threads, row[OMP_REGION_TEAM_SIZE]);
        sum->level = MAX(sum->level, row[OMP_REGION_LEVEL]);
        sum->wall_ns += row[OMP_DURATION];
        sum->work_ns += row[OMP_REGION_WORK];
        sum->wait_ns += row[OMP_REGION_WAIT];
        sum->slowest_ns += row[OMP_REGION_SLOWEST];
        sum->saving_ns += row[OMP_REGION_SAVING];
        cover(pass, (TimeRange){row[OMP_TIME], row[OMP_TIME] + row[OMP_DURATION]});
    }
}

static void add_tasks(OpenmpPass *pass, const Query *query, Recording *recording)
{
    if (query->filter && !query_fits(query, recording, &omp_tasks_table))
        return;
    g_autoptr(Scan) scan = query_scan(query, recording, &omp_tasks_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        OpenmpSite *sum = sum_for(pass, recording,
                                  row[OMP_TASK_BODY] ? row[OMP_TASK_BODY] : row[OMP_STACK], true);
        sum->calls++;
        sum->work_ns += row[OMP_TASK_WORK];
        sum->wait_ns += row[OMP_TASK_WAIT];
    }
}

OpenmpSums *openmp_sums_new(const Query *query)
{
    OpenmpSums *sums = g_new(OpenmpSums, 1);
    *sums = (OpenmpSums){g_array_new(false, false, sizeof(OpenmpSite)),
                         .text = g_string_chunk_new(1 << 12)};
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(TimeRange));
    OpenmpPass pass = {sums, .spans = spans};
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        add_regions(&pass, query, recording);
        add_tasks(&pass, query, recording);
        sums->run_ns += recording_recorded_ns(recording);
        g_array_set_size(spans, 0);
        id_map_clear(&pass.by_stack);
    }
    id_map_clear(&pass.by_name);
    sums->run_ns = MAX(sums->run_ns, pass.parallel_ns);
    sums->serial_ns = sums->run_ns - pass.parallel_ns;
    for (guint i = 0; i < sums->sites->len; i++) {
        OpenmpSite *site = &g_array_index(sums->sites, OpenmpSite, i);
        site->imbalance = site->slowest_ns ? (double)site->saving_ns / (double)site->slowest_ns : 0;
    }
    return sums;
}

void openmp_sums_free(OpenmpSums *sums)
{
    g_array_unref(sums->sites);
    g_string_chunk_free(sums->text);
    g_free(sums);
}
