/* The view of OpenMP's regions and tasks, and of the time outside them. */
#include "tables/openmp.h"
#include "analysis/openmp/openmp_facts.h"
#include "util/units.h"
#include "views/core/summary.h"
#include "views/tally/tally.h"

static const Layout by_place = {
    &openmp_facts,
    {
        {{"kind", CELL_TEXT, .look = LOOK_IN_PLACE}, LABEL_OF(PARALLEL_KIND)},
        {{"name", CELL_TEXT}, LABEL_OF(PARALLEL_NAME)},
        {{"wall", CELL_INTEGER, "ns", LOOK_SHARE | LOOK_SPARSE}, SUM_OF(PARALLEL_WALL)},
        {{"calls", CELL_INTEGER, "", LOOK_SPARSE}, SUM_OF(PARALLEL_CALLS)},
        {{"threads", CELL_INTEGER, "", LOOK_SPARSE}, LARGEST_OF(PARALLEL_THREADS)},
        {{"work", CELL_INTEGER, "ns", LOOK_SPARSE}, SUM_OF(PARALLEL_WORK)},
        {{"wait", CELL_INTEGER, "ns", LOOK_SPARSE}, SUM_OF(PARALLEL_WAIT)},
        {{"imbalance", CELL_REAL, "", LOOK_FRACTION | LOOK_SPARSE},
         {CELL_RATIO, .value = PARALLEL_SAVING, .other = PARALLEL_SLOWEST}},
        {{"saving", CELL_INTEGER, "ns", LOOK_SPARSE}, SUM_OF(PARALLEL_SAVING)},
        {{"level", CELL_INTEGER, "", LOOK_HIDDEN}, LARGEST_OF(PARALLEL_LEVEL)},
    },
    {{.keys = FACT_BIT(PARALLEL_KIND) | FACT_BIT(PARALLEL_NAME),
      .needs_labels = FACT_BIT(PARALLEL_KIND),
      .order = {{LABEL_OF(PARALLEL_KIND)},
                {SUM_OF(PARALLEL_WALL)},
                {SUM_OF(PARALLEL_WORK)},
                {LABEL_OF(PARALLEL_NAME)}}}},
    .part_count = 1,
    .whole = SUM_OF(PARALLEL_RUN),
    .stacks = {{PARALLEL_WORK, "Where it was opened"}},
};

static void lay_out(G_GNUC_UNUSED const ViewRequest *request, Layout *layout)
{
    *layout = by_place;
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    const Filter *filter = request->query.filter;
    g_autoptr(Tally) tally = tally_new(&request->query, &by_place, 1, 0);
    Result *result = tally_result(tally, &by_place);
    double serial_ns = (double)tally_sum(tally, PARALLEL_SERIAL);
    if (result_row_count(result) && !filter_has_conditions(filter))
        result->title =
            g_strdup_printf("OpenMP: %s of the %s's %s is serial",
                            format_share(serial_ns / (double)MAX(result->whole, 1)).text,
                            filter_has_range(filter) ? "range" : "run",
                            format_amount((double)result->whole, "ns").text);
    result_add_note(result, result_row_count(result)
                                ? "Saving is the wall time that perfect balance between barriers "
                                  "would save. --metric omp_wait and omp_work give the stacks."
                                : "No parallel region ran.");
    return result;
}

const View openmp_view = {
    .name = "openmp",
    .doc = "each region's work, wait and imbalance; tasks; the serial share",
    .build = build,
    .lay_out = lay_out,
    .table = &omp_regions_table,
    .remedy = "record it with --openmp",
    .summarize = summary_add_rows,
    .panel_title = "OpenMP",
};
