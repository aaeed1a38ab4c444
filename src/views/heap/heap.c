/* The heap view: totals, the peak, size over time, sizes of blocks, and who allocates them. */
#include "analysis/heap/heap_digest.h"
#include "analysis/heap/heap_facts.h"
#include "util/units.h"
#include "views/core/summary.h"
#include "views/tally/tally.h"

enum { TOP_FUNCTIONS = 8, TOTAL_PARTS = 5 };
enum { SECTION, DEPTH, NAME, COUNT, BYTES, SHARE };

/* Added to a BlockGroup, it gives a value. */
typedef enum Measure { BY_COUNT, BY_BYTES } Measure;

/* Adds a part with one row: the sum of a group, and its share of `whole`. */
static LayoutPart *add_total(Layout *layout, const char *section, const char *name,
                             BlockGroup group, Measure measure, BlockGroup whole)
{
    LayoutPart *part = &layout->parts[layout->part_count++];
    *part =
        (LayoutPart){.needs_values = FACT_BIT(whole),
                     .rules = {
                         [SECTION] = FIXED_TEXT(section),
                         [NAME] = FIXED_TEXT(name),
                         [COUNT] = SUM_OF(group + BY_COUNT),
                         [BYTES] = SUM_OF(group + BY_BYTES),
                         [SHARE] = {CELL_SHARE, .value = group + measure, .other = whole + measure},
                     }};
    return part;
}

/* Adds a heading, and returns the part of the rows under it. */
static LayoutPart *add_section(Layout *layout, const char *section, const char *heading,
                               BlockGroup group, Measure measure)
{
    add_total(layout, section, heading, group, measure, group);
    LayoutPart *part = add_total(layout, section, NULL, group, measure, group);
    part->rules[DEPTH] = (CellRule)FIXED_NUMBER(1);
    return part;
}

static void group_by_size(LayoutPart *part)
{
    part->keys = FACT_BIT(HEAPED_SIZE_CLASS);
    part->rules[NAME] = (CellRule)LABEL_OF(HEAPED_SIZE_NAME);
    part->needs_labels = FACT_BIT(HEAPED_SIZE_NAME);
    part->order[0] = (Ordering){LABEL_OF(HEAPED_SIZE_CLASS), .rises = true};
}

static void group_by_function(const char *metric, LayoutPart *part)
{
    part->metric = metric;
    part->keys = FACT_BIT(LEAF_ID);
    part->rules[NAME] = (CellRule)LABEL_OF(LEAF_FUNCTION);
    part->limit = TOP_FUNCTIONS;
    part->order[0] = (Ordering){SUM_OF(part->rules[SHARE].value)};
    part->order[1] = (Ordering){LABEL_OF(LEAF_FUNCTION)};
}

static void lay_out(G_GNUC_UNUSED const ViewRequest *request, Layout *layout)
{
    *layout = (Layout){
        &heap_facts,
        {
            [SECTION] = {{"section", CELL_TEXT, .look = LOOK_HIDDEN}},
            [DEPTH] = {{"depth", CELL_INTEGER, .look = LOOK_DEPTH}},
            [NAME] = {{"name", CELL_TEXT}},
            [COUNT] = {{"count", CELL_INTEGER, ""}},
            [BYTES] = {{"bytes", CELL_INTEGER, "bytes"}},
            [SHARE] = {{"share", CELL_REAL, "", LOOK_FRACTION | LOOK_BAR}},
            {{"time", CELL_INTEGER, "ns", LOOK_HIDDEN}},
            {{"pid", CELL_INTEGER, .look = LOOK_HIDDEN}},
        },
    };
    add_total(layout, "allocated", "allocated (% of bytes)", GROUP_ALLOCATED, BY_BYTES,
              GROUP_ALLOCATED);
    add_total(layout, "temporary", "temporary", GROUP_TEMPORARY, BY_BYTES, GROUP_ALLOCATED);
    add_total(layout, "leaked", "leaked", GROUP_LEAKED, BY_BYTES, GROUP_ALLOCATED);
    for (size_t i = 0; i < layout->part_count; i++) {
        layout->parts[i].needs_values = 0;
        layout->parts[i].is_always_shown = true;
    }
    add_total(layout, "mapped", "mapped", GROUP_MAPPED, BY_BYTES, GROUP_MAPPED);
    add_total(layout, "kept_mapped", "never unmapped", GROUP_KEPT_MAPPED, BY_BYTES, GROUP_MAPPED);
    group_by_size(add_section(layout, "allocation_sizes", "allocations by size (% of count)",
                              GROUP_ALLOCATED, BY_COUNT));
    group_by_size(
        add_section(layout, "leak_sizes", "leaks by size (% of bytes)", GROUP_LEAKED, BY_BYTES));
    group_by_function("alloc_count",
                      add_section(layout, "allocators", "top allocators (% of count)",
                                  GROUP_ALLOCATED, BY_COUNT));
    group_by_function("leak_bytes", add_section(layout, "leakers", "top leakers (% of bytes)",
                                                GROUP_LEAKED, BY_BYTES));
    group_by_function("temp_count", add_section(layout, "temporaries",
                                                "top makers of temporary blocks (% of count)",
                                                GROUP_TEMPORARY, BY_COUNT));
}

/* A row that takes more than sums to work out. */
typedef struct HeapRow {
    const char *section;
    int depth;
    const char *name;
    BlockWeight weight;
    uint64_t time_ns;
    uint64_t pid;
} HeapRow;

static void add_row(Result *result, HeapRow row, uint64_t whole_bytes)
{
    double share = whole_bytes ? (double)row.weight.bytes / (double)whole_bytes : 0;
    result_add_row(result, (Cell[]){cell_text(row.section),
                                    cell_count((uint64_t)row.depth),
                                    cell_text(row.name),
                                    cell_count(row.weight.count),
                                    cell_count(row.weight.bytes),
                                    {.real = MIN(share, 1)},
                                    cell_count(row.time_ns),
                                    cell_count(row.pid)});
}

static void add_history(Result *result, const HeapHistory *history)
{
    uint64_t peak_bytes = history->peak.bytes;
    if (!peak_bytes)
        return;
    g_autofree char *heading = g_strdup_printf("peak, at %s in %s (pid %" G_GUINT64_FORMAT ")",
                                               format_amount((double)history->peak_ns, "ns").text,
                                               history->program, history->pid);
    add_row(result, (HeapRow){"peak", 0, heading, history->peak, history->peak_ns, history->pid},
            peak_bytes);
    add_row(result, (HeapRow){"over_time", 0, "heap size over time (% of the peak)", history->peak},
            peak_bytes);
    for (size_t i = 0; i < CHART_SLICES; i++) {
        uint64_t time_ns = i * history->slice_ns;
        g_autofree char *name =
            g_strconcat(format_amount((double)time_ns, "ns").text, " to ",
                        format_amount((double)(time_ns + history->slice_ns), "ns").text, NULL);
        add_row(result, (HeapRow){"over_time", 1, name, history->slices[i], time_ns}, peak_bytes);
    }
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    const Query *query = &request->query;
    Layout layout;
    lay_out(request, &layout);
    g_autoptr(Tally) tally = tally_new(query, &layout, 1, 0);
    Result *result = tally_heading(tally, &layout);
    tally_add_rows(tally, &layout, 0, TOTAL_PARTS, result);
    uint64_t unknown_frees =
        filter_is_empty(query->filter) ? heap_unknown_frees(query->recordings) : 0;
    if (unknown_frees)
        add_row(result, (HeapRow){"unknown_frees", 0, "frees of unknown blocks", {unknown_frees}},
                0);
    HeapHistory history = heap_history_of(query);
    add_history(result, &history);
    tally_add_rows(tally, &layout, TOTAL_PARTS, layout.part_count, result);
    result_add_note(result,
                    "The peak and the size over time are of the largest heap of any one process; "
                    "the other rows add up all processes. For callers, try "
                    "--view callers with --metric leak_bytes, peak_bytes or alloc_count.");
    return result;
}

static void summarize(const View *view, Summary *summary)
{
    HeapTotals totals = heap_totals_of(summary->recording);
    if (!totals.allocated.count) {
        summary_add_line(summary, view->name, "no allocation was seen");
        return;
    }
    g_autofree char *scope =
        totals.process_count > 1
            ? g_strdup_printf(" in one process; %s processes together",
                              format_amount((double)totals.process_count, "").text)
            : g_strdup(",");
    summary_add_line(
        summary, view->name,
        "%speak %s%s leaked %s in %s blocks, allocated %s in %s blocks; see --view heap",
        totals.is_estimate ? "estimated " : "",
        format_amount((double)totals.peak_bytes, "bytes").text, scope,
        format_amount((double)totals.leaked.bytes, "bytes").text,
        format_amount((double)totals.leaked.count, "").text,
        format_amount((double)totals.allocated.bytes, "bytes").text,
        format_amount((double)totals.allocated.count, "").text);
}

const View heap_view = {
    .name = "heap",
    .doc = "totals, the peak, size over time, sizes of blocks and who allocates them",
    .build = build,
    .lay_out = lay_out,
    .is_tree = true,
    .table = &heap_events_table,
    .remedy = "record it with --heap",
    .summarize = summarize,
    .summary_metrics = (const char *const[]){"peak_bytes", "leak_bytes", NULL},
};
