/* The source view: the lines that have weight, among their neighbours, file by file. */
#include "base/search.h"
#include "query/call_tree.h"
#include "tables/archive.h"
#include "views/core/view.h"
#include "views/counts/source_counts.h"

typedef struct SourceRow {
    const char *file;
    uint32_t number;
    uint32_t id; /* in the tree's functions */
    bool is_wanted;
    bool is_counted; /* it is wanted for its count */
    FunctionSum sum;
    uint64_t file_weight;
} SourceRow;

static int compare_positions(const void *left_pointer, const void *right_pointer)
{
    const SourceRow *left = left_pointer;
    const SourceRow *right = right_pointer;
    int order = compare_u64(right->file_weight, left->file_weight);
    order = order ? order : strcmp(left->file, right->file);
    return order ? order : compare_u64(left->number, right->number);
}

/* Several functions may share a line. Those that are wanted become one in the tree, so that its total
 * counts once, and the others are left out. */
static GArray *sum_lines(const ViewRequest *request, CallTree *tree, GPtrArray *names)
{
    size_t count = function_set_count(tree->functions);
    GArray *lines = g_array_new(false, false, sizeof(SourceRow));
    g_autofree uint32_t *shared_ids = g_new(uint32_t, count);
    for (uint32_t id = 0; id < count; id++) {
        const Function *function = function_set_get(tree->functions, id);
        FrameName name = function_as_name(function);
        SourceRow line = {function->line ? function->declared_in : "", function->line, id, true};
        if (view_wants_function(request, &name))
            g_array_append_val(lines, line);
        shared_ids[id] = id;
        g_ptr_array_add(names, (void *)function->name);
    }
    g_array_sort(lines, compare_positions);
    SourceRow *all = (SourceRow *)(void *)lines->data;
    guint kept = 0;
    for (guint i = 0; i < lines->len; i++) {
        if (!kept || compare_positions(&all[kept - 1], &all[i]) != 0)
            all[kept++] = all[i];
        shared_ids[all[i].id] = all[kept - 1].id;
    }
    for (size_t at = 1; at < tree->node_count; at++)
        tree->nodes[at].function = shared_ids[tree->nodes[at].function];
    g_autofree FunctionSum *sums = call_tree_sum_functions(tree);
    for (guint i = 0; i < kept; i++) {
        all[i].sum = sums[all[i].id];
        /* Nearly every stack starts in code with no lines, so that total would tell nothing. */
        if (!all[i].number)
            all[i].sum.total = all[i].sum.self;
    }
    return g_array_set_size(lines, kept);
}

static guint file_end(const GArray *lines, guint first)
{
    guint end = first;
    while (end < lines->len && g_str_equal(g_array_index(lines, SourceRow, end).file,
                                           g_array_index(lines, SourceRow, first).file))
        end++;
    return end;
}

static void sort_by_file_weight(GArray *lines)
{
    for (guint first = 0, end; first < lines->len; first = end) {
        end = file_end(lines, first);
        uint64_t weight = 0;
        for (guint i = first; i < end; i++)
            weight += g_array_index(lines, SourceRow, i).sum.self;
        for (guint i = first; i < end; i++)
            g_array_index(lines, SourceRow, i).file_weight = weight;
    }
    g_array_sort(lines, compare_positions);
}

/* Adds the lines that ran often, or that --function asks for, though they have no samples. */
static SourceCounts *add_counted_lines(const ViewRequest *request, GArray *lines, GPtrArray *names)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (guint first = 0; first < lines->len; first = file_end(lines, first))
        g_ptr_array_add(files, (void *)g_array_index(lines, SourceRow, first).file);
    SourceCounts *counts = source_counts_new(&request->query, files);
    guint sampled_count = lines->len;
    for (guint i = 0; counts && i < counts->lines->len; i++) {
        const CountedLine *counted = &g_array_index(counts->lines, CountedLine, i);
        g_ptr_array_add(names, (void *)counted->function);
        if (request->functions
                ? !view_wants_function(request, &(FrameName){counted->function, counted->mangled})
                : (double)counted->count < request->min_share * (double)counts->whole)
            continue;
        SourceRow line = {counted->file, counted->line, .is_wanted = true, .is_counted = true};
        SourceRow *sampled = sampled_count ? bsearch(&line, lines->data, sampled_count, sizeof line,
                                                     compare_positions)
                                           : NULL;
        if (sampled)
            sampled->is_wanted = sampled->is_counted = true;
        else
            g_array_append_val(lines, line);
    }
    g_array_sort(lines, compare_positions);
    return counts;
}

static void add_row(Result *result, const SourceCounts *counts, const char *file, uint64_t number,
                    FunctionSum sum, const char *text)
{
    LineFacts facts = source_counts_at(counts, file, number);
    if (!text && !sum.total && !facts.line)
        return;
    Cell cells[] = {cell_text(*file ? file : NAME_UNKNOWN),
                    cell_count(number),
                    cell_count(sum.self),
                    cell_count(sum.total),
                    cell_count(view_is_hot(result, sum.self)),
                    cell_text(text ? text : ""),
                    cell_count(facts.line ? facts.line->count : 0),
                    cell_text(facts.outcomes ? facts.outcomes->str : "")};
    CellType types[] = {CELL_TEXT,
                        CELL_INTEGER,
                        CELL_INTEGER,
                        CELL_INTEGER,
                        CELL_BOOL,
                        CELL_TEXT,
                        facts.line ? CELL_INTEGER : CELL_NULL,
                        CELL_TEXT};
    if (counts)
        result_add_mixed_row(result, cells, types);
    else
        result_add_row(result, cells);
}

static void add_file(Result *result, SourceFinder *sources, const SourceCounts *counts,
                     const SourceRow *lines, size_t count)
{
    uint64_t next = 0;
    const SourceRow *hit = lines;
    for (const SourceRow *shown = lines; shown < lines + count; shown++) {
        if (!shown->is_wanted)
            continue;
        next = MAX(next, shown->number - MIN(shown->number, SOURCE_CONTEXT_LINES));
        for (; next <= (uint64_t)shown->number + SOURCE_CONTEXT_LINES; next++) {
            while (hit + 1 < lines + count && hit->number < next)
                hit++;
            const char *text = source_finder_line(sources, lines->file, next);
            FunctionSum sum = hit->number == next ? hit->sum : (FunctionSum){0};
            add_row(result, counts, lines->file, next, sum, text);
        }
    }
}

static Result *build(const ViewRequest *request, GError **error)
{
    const char *unit = request->query.metric->unit;
    const ResultColumn columns[] = {
        {"file", CELL_TEXT, .look = LOOK_SECTION},
        {"line", CELL_INTEGER, .look = LOOK_SPARSE},
        {"self", CELL_INTEGER, unit, LOOK_SHARE | LOOK_SPARSE},
        {"total", CELL_INTEGER, unit, LOOK_SHARE | LOOK_SPARSE},
        {"hot", CELL_BOOL, "", LOOK_SPARSE | LOOK_IN_PLACE},
        {"text", CELL_TEXT},
        {"count", CELL_INTEGER, "", LOOK_IN_PLACE},
        {"outcomes", CELL_TEXT},
    };
    size_t left_out = query_has_counts(&request->query) ? 0 : 2;
    g_autoptr(Result) result = result_new(columns, G_N_ELEMENTS(columns) - left_out);
    g_autoptr(CallTree) tree = call_tree_build_at(&request->query, GRAIN_LINE, true);
    result->whole = tree->nodes[0].total;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GArray) lines = sum_lines(request, tree, names);
    g_autoptr(SourceCounts) counts = add_counted_lines(request, lines, names);
    sort_by_file_weight(lines);
    bool has_pruned = false;
    bool has_wanted = false;
    for (guint i = 0; i < lines->len; i++) {
        SourceRow *line = &g_array_index(lines, SourceRow, i);
        has_wanted |= line->is_wanted;
        if (!request->functions && !line->is_counted &&
            view_prunes(request, result, line->sum.total, &has_pruned))
            line->is_wanted = false;
    }
    if (request->functions && names->len && !has_wanted && !request->is_one_of_many)
        return view_fail_function(request->functions->pdata[0], "weight", names, error);
    g_autoptr(SourceFinder) sources = source_finder_new(request->query.recordings, &request->paths);
    for (guint first = 0, end; first < lines->len; first = end) {
        end = file_end(lines, first);
        add_file(result, sources, counts, &g_array_index(lines, SourceRow, first), end - first);
    }
    if (counts && !counts->is_exact)
        result_add_note(result, "The " INEXACT_LINES ".");
    source_finder_warn(sources, result);
    return g_steal_pointer(&result);
}

const View source_view = {
    .name = "source",
    .doc = "source files, with the hot lines marked",
    .build = build,
    .is_tree = true,
    .options = TAKES_FUNCTION | SHOWS_COUNTS,
    .roles = BUILT_INTO_PAGE,
};
