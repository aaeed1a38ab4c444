/* The view of OpenMP's regions and tasks, and of the time outside them. */
#include "tables/openmp.h"
#include "analysis/openmp/openmp_sums.h"
#include "views/core/summary.h"
#include "views/core/units.h"

enum { KIND, NAME, WALL, CALLS, THREADS, WORK, WAIT, IMBALANCE, SAVING, LEVEL };

static void add_row(Result *result, const char *kind, const OpenmpSite *sum)
{
    result_add_row(result, (Cell[]){cell_text(kind),
                                    cell_text(sum->name),
                                    cell_count(sum->wall_ns),
                                    cell_count(sum->calls),
                                    cell_count(sum->threads),
                                    cell_count(sum->work_ns),
                                    cell_count(sum->wait_ns),
                                    {.real = sum->imbalance},
                                    cell_count(sum->saving_ns),
                                    cell_count(sum->level)});
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    static const ResultColumn columns[] = {
        [KIND] = {"kind", CELL_TEXT, .look = LOOK_IN_PLACE},
        [NAME] = {"name", CELL_TEXT},
        [WALL] = {"wall", CELL_INTEGER, "ns", LOOK_SHARE | LOOK_SPARSE},
        [CALLS] = {"calls", CELL_INTEGER, "", LOOK_SPARSE},
        [THREADS] = {"threads", CELL_INTEGER, "", LOOK_SPARSE},
        [WORK] = {"work", CELL_INTEGER, "ns", LOOK_SPARSE},
        [WAIT] = {"wait", CELL_INTEGER, "ns", LOOK_SPARSE},
        [IMBALANCE] = {"imbalance", CELL_REAL, "", LOOK_FRACTION | LOOK_SPARSE},
        [SAVING] = {"saving", CELL_INTEGER, "ns", LOOK_SPARSE},
        [LEVEL] = {"level", CELL_INTEGER, "", LOOK_HIDDEN},
    };
    Result *result = result_new(WITH_COUNT(columns));
    const Query *query = &request->query;
    g_autoptr(OpenmpSums) sums = openmp_sums_new(query);
    const GArray *sites = sums->sites;
    result->whole = sums->run_ns;
    for (guint i = 0; i < sites->len; i++) {
        const OpenmpSite *sum = &g_array_index(sites, OpenmpSite, i);
        add_row(result, sum->is_task ? "task" : "region", sum);
    }
    bool is_filtered = query->filter && query->filter->formulas->len;
    if (sites->len && !is_filtered) {
        add_row(result, "serial",
                &(OpenmpSite){"outside of any region", .wall_ns = sums->serial_ns});
        result->title = g_strdup_printf(
            "OpenMP: %s of the run's %s is serial",
            format_share((double)sums->serial_ns / (double)MAX(result->whole, 1)).text,
            format_amount((double)result->whole, "ns").text);
    }
    static const size_t order[] = {KIND, WALL, WORK, NAME};
    result_sort(result, WITH_COUNT(order));
    result_add_note(result, sites->len
                                ? "Saving is the wall time that perfect balance between barriers "
                                  "would save. --metric omp_wait and omp_work give the stacks."
                                : "No parallel region ran.");
    return result;
}

const View openmp_view = {
    .name = "openmp",
    .doc = "each region's work, wait and imbalance; tasks; the serial share",
    .build = build,
    .table = &omp_regions_table,
    .remedy = "record it with --openmp",
    .summarize = summary_add_rows,
    .panel_title = "OpenMP",
};
