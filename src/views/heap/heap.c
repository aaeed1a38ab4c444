/* The heap view: totals, the peak, size over time, sizes of blocks, and who allocates them. */
#include "analysis/heap/heap_digest.h"
#include "base/search.h"
#include "tables/heap_blocks.h"
#include "views/core/summary.h"
#include "views/core/units.h"

enum { TOP_FUNCTIONS = 8 };

typedef enum Measure { BY_COUNT, BY_BYTES } Measure;

typedef struct HeapSection {
    Result *result;
    const char *key;
    Measure measure;
    BlockWeight whole;
} HeapSection;

typedef struct Ranking {
    BlockGroup group;
    Measure measure;
} Ranking;

static uint64_t measured(BlockWeight weight, Measure measure)
{
    return measure == BY_COUNT ? weight.count : weight.bytes;
}

static void add_row(const HeapSection *section, int depth, const char *name, BlockWeight weight,
                    uint64_t time_ns, uint64_t pid)
{
    double whole = (double)measured(section->whole, section->measure);
    double share = whole > 0 ? (double)measured(weight, section->measure) / whole : 0;
    result_add_row(section->result, (Cell[]){cell_text(section->key),
                                             cell_count((uint64_t)depth),
                                             cell_text(name),
                                             cell_count(weight.count),
                                             cell_count(weight.bytes),
                                             {.real = MIN(share, 1)},
                                             cell_count(time_ns),
                                             cell_count(pid)});
}

static void add_total(Result *result, const char *key, const char *name, BlockWeight weight,
                      BlockWeight whole)
{
    add_row(&(HeapSection){result, key, BY_BYTES, whole}, 0, name, weight, 0, 0);
}

static void add_totals(Result *result, const HeapDigest *digest)
{
    BlockWeight allocated = digest->totals[GROUP_ALLOCATED];
    add_total(result, "allocated", "allocated (% of bytes)", allocated, allocated);
    add_total(result, "temporary", "temporary", digest->totals[GROUP_TEMPORARY], allocated);
    add_total(result, "leaked", "leaked", digest->totals[GROUP_LEAKED], allocated);
    if (digest->mapped.count) {
        add_total(result, "mapped", "mapped", digest->mapped, digest->mapped);
        add_total(result, "kept_mapped", "never unmapped", digest->kept_mapped, digest->mapped);
    }
    if (digest->unknown_frees)
        add_total(result, "unknown_frees", "frees of unknown blocks",
                  (BlockWeight){digest->unknown_frees}, allocated);
}

static void add_history(Result *result, const HeapHistory *history)
{
    if (!history->peak.bytes)
        return;
    g_autofree char *heading = g_strdup_printf("peak, at %s in %s (pid %" G_GUINT64_FORMAT ")",
                                               format_amount((double)history->peak_ns, "ns").text,
                                               history->program, history->pid);
    HeapSection section = {result, "peak", BY_BYTES, history->peak};
    add_row(&section, 0, heading, history->peak, history->peak_ns, history->pid);
    section.key = "over_time";
    add_row(&section, 0, "heap size over time (% of the peak)", history->peak, 0, 0);
    for (size_t i = 0; i < CHART_SLICES; i++) {
        uint64_t time_ns = i * history->slice_ns;
        g_autofree char *name =
            g_strconcat(format_amount((double)time_ns, "ns").text, " to ",
                        format_amount((double)(time_ns + history->slice_ns), "ns").text, NULL);
        add_row(&section, 1, name, history->slices[i], time_ns, 0);
    }
}

static void add_sizes(Result *result, const HeapDigest *digest, const char *key,
                      const char *heading, Ranking ranking)
{
    HeapSection section = {result, key, ranking.measure, digest->totals[ranking.group]};
    if (section.whole.count)
        add_row(&section, 0, heading, section.whole, 0, 0);
    double limit = 1;
    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        BlockWeight weight = digest->by_size[ranking.group][i];
        g_autofree char *name = g_strconcat("up to ", format_amount(limit, "bytes").text, NULL);
        if (weight.count)
            add_row(&section, 1, name, weight, 0, 0);
        limit *= 2;
    }
}

static int compare_allocators(const void *left, const void *right, void *context)
{
    const Allocator *first = left;
    const Allocator *second = right;
    const Ranking *ranking = context;
    int order = compare_u64(measured(second->blocks[ranking->group], ranking->measure),
                            measured(first->blocks[ranking->group], ranking->measure));
    return order ? order : strcmp(first->function, second->function);
}

static void add_functions(Result *result, const HeapDigest *digest, const char *key,
                          const char *heading, Ranking ranking)
{
    HeapSection section = {result, key, ranking.measure, digest->totals[ranking.group]};
    if (section.whole.count)
        add_row(&section, 0, heading, section.whole, 0, 0);
    g_autoptr(GArray) ranked = g_array_copy(digest->allocators);
    g_array_sort_with_data(ranked, compare_allocators, &ranking);
    for (guint i = 0; i < MIN(ranked->len, TOP_FUNCTIONS); i++) {
        const Allocator *allocator = &g_array_index(ranked, Allocator, i);
        if (allocator->blocks[ranking.group].count)
            add_row(&section, 1, allocator->function, allocator->blocks[ranking.group], 0, 0);
    }
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    static const ResultColumn columns[] = {
        {"section", CELL_TEXT, .look = LOOK_HIDDEN},
        {"depth", CELL_INTEGER, .look = LOOK_DEPTH},
        {"name", CELL_TEXT},
        {"count", CELL_INTEGER, ""},
        {"bytes", CELL_INTEGER, "bytes"},
        {"share", CELL_REAL, "", LOOK_FRACTION | LOOK_BAR},
        {"time", CELL_INTEGER, "ns", LOOK_HIDDEN},
        {"pid", CELL_INTEGER, .look = LOOK_HIDDEN},
    };
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(HeapDigest) digest = heap_digest_new(&request->query);
    add_totals(result, digest);
    add_history(result, &digest->history);
    add_sizes(result, digest, "allocation_sizes", "allocations by size (% of count)",
              (Ranking){GROUP_ALLOCATED, BY_COUNT});
    add_sizes(result, digest, "leak_sizes", "leaks by size (% of bytes)",
              (Ranking){GROUP_LEAKED, BY_BYTES});
    add_functions(result, digest, "allocators", "top allocators (% of count)",
                  (Ranking){GROUP_ALLOCATED, BY_COUNT});
    add_functions(result, digest, "leakers", "top leakers (% of bytes)",
                  (Ranking){GROUP_LEAKED, BY_BYTES});
    add_functions(result, digest, "temporaries", "top makers of temporary blocks (% of count)",
                  (Ranking){GROUP_TEMPORARY, BY_COUNT});
    result_add_note(result, "Size over time is the largest heap of any one process in "
                            "each stretch of time. For callers, try "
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
    summary_add_line(
        summary, view->name,
        "%speak %s, leaked %s in %s blocks, allocated %s in %s blocks; see --view heap",
        totals.is_estimate ? "estimated " : "",
        format_amount((double)totals.peak_bytes, "bytes").text,
        format_amount((double)totals.leaked.bytes, "bytes").text,
        format_amount((double)totals.leaked.count, "").text,
        format_amount((double)totals.allocated.bytes, "bytes").text,
        format_amount((double)totals.allocated.count, "").text);
}

static bool has_blocks(const Table *table)
{
    return table == &heap_blocks_table || table == &heap_peak_table;
}

const View heap_view = {
    .name = "heap",
    .doc = "totals, the peak, size over time, sizes of blocks and who allocates them",
    .build = build,
    .is_tree = true,
    .table = &heap_events_table,
    .remedy = "record it with --heap",
    .summarize = summarize,
    .summary_metrics = (const char *const[]){"peak_bytes", "leak_bytes", NULL},
    .breakdown = {{{BY_FUNCTION, "function"}}, .sums = has_blocks},
};
