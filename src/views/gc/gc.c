/* The gc view: pauses for garbage collection by collector, cause and phase, and the longest. */
#include "tables/gc.h"
#include "analysis/gc/gc_pauses.h"
#include "views/core/summary.h"
#include "views/core/units.h"

static void add_row(Result *result, const char *kind, const char *name, const PauseSum *sum,
                    uint64_t time_ns)
{
    double share = (double)sum->total_ns / (double)MAX(result->whole, 1);
    result_add_row(result, (Cell[]){cell_text(kind),
                                    cell_text(name),
                                    cell_count(sum->total_ns),
                                    cell_count(sum->count),
                                    cell_count(sum->durations.p50_ns),
                                    cell_count(sum->durations.p90_ns),
                                    cell_count(sum->durations.p99_ns),
                                    cell_count(sum->durations.max_ns),
                                    cell_count(sum->reclaimed_bytes),
                                    {.real = share},
                                    cell_count(time_ns)});
}

static void add_rows(Result *result, const GcPauses *pauses)
{
    static const char *const kinds[] = {[PAUSES_ALL] = "all",
                                        [PAUSES_BY_COLLECTOR] = "collector",
                                        [PAUSES_BY_CAUSE] = "cause",
                                        [PAUSES_BY_PHASE] = "phase"};
    for (size_t grouping = 0; grouping < PAUSE_GROUPINGS; grouping++) {
        for (guint i = 0; i < pauses->groups[grouping]->len; i++) {
            const PauseSum *sum = &g_array_index(pauses->groups[grouping], PauseSum, i);
            add_row(result, kinds[grouping], sum->name, sum, 0);
        }
    }
    for (guint i = 0; i < pauses->longest->len; i++) {
        const LongPause *pause = &g_array_index(pauses->longest, LongPause, i);
        g_autofree char *name =
            g_strdup_printf("#%" G_GUINT64_FORMAT " at %s, %s", pause->collection,
                            format_amount((double)pause->time_ns, "ns").text, pause->sum.name);
        add_row(result, "pause", name, &pause->sum, pause->time_ns);
    }
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    static const ResultColumn columns[] = {
        {"kind", CELL_TEXT, .look = LOOK_MINOR},
        {"name", CELL_TEXT},
        {"total", CELL_INTEGER, "ns", LOOK_SHARE},
        {"count", CELL_INTEGER, ""},
        {"p50", CELL_INTEGER, "ns"},
        {"p90", CELL_INTEGER, "ns"},
        {"p99", CELL_INTEGER, "ns"},
        {"longest", CELL_INTEGER, "ns"},
        {"reclaimed", CELL_INTEGER, "bytes", LOOK_SPARSE},
        {"share", CELL_REAL, "", LOOK_HIDDEN},
        {"time", CELL_INTEGER, "ns", LOOK_HIDDEN},
    };
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(GcPauses) pauses = gc_pauses_new(&request->query);
    result->whole = pauses->run_ns;
    add_rows(result, pauses);
    result->title = g_strdup_printf("Garbage collection: pauses in a run of %s",
                                    format_amount((double)result->whole, "ns").text);
    result_add_note(
        result,
        pauses->longest->len
            ? "--where 'collection == N' and --by collection apply "
              "any other metric to the pauses."
            : "No collection ran in Boehm's collector or HotSpot's, and the program told of none.");
    return result;
}

const View gc_view = {
    .name = "gc",
    .doc = "pauses for garbage collection by collector, cause and phase; the longest",
    .build = build,
    .table = &gc_table,
    .remedy = "record it with --gc",
    .summarize = summary_add_rows,
    .panel_title = "GC",
};
