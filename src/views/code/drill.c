/* The drill view: a metric's own weight by image, unit, file, function, line and instruction. */
#include "base/search.h"
#include "util/units.h"
#include "views/code/drill_items.h"
#include "views/core/view.h"

typedef struct Drill {
    const ViewRequest *request;
    Result *result;
    SourceFinder *sources;
    CodeFinder *code;
    GStringChunk *text;
} Drill;

static int compare_names(const void *left_pointer, const void *right_pointer)
{
    const DrillItem *left = left_pointer;
    const DrillItem *right = right_pointer;
    int order = compare_u64(left->order, right->order);
    return order ? order : strcmp(left->name, right->name);
}

static int compare_weights(const void *left, const void *right)
{
    int order = compare_u64(((const DrillItem *)right)->weight, ((const DrillItem *)left)->weight);
    return order ? order : compare_names(left, right);
}

static void gather(Drill *drill, GArray *items, uint64_t parent_weight)
{
    double cutoff = drill->request->gather_share * (double)parent_weight;
    DrillItem rest = {0};
    for (guint i = 0; i < items->len; i++)
        rest.count += (double)g_array_index(items, DrillItem, i).weight < cutoff;
    if (rest.count < 2)
        return;
    guint kept = 0;
    for (guint i = 0; i < items->len; i++) {
        DrillItem item = g_array_index(items, DrillItem, i);
        if ((double)item.weight < cutoff)
            rest.weight += item.weight;
        else
            g_array_index(items, DrillItem, kept++) = item;
    }
    g_autofree char *name = g_strdup_printf("[%zu others]", rest.count);
    rest.name = g_string_chunk_insert_const(drill->text, name);
    g_array_append_val(g_array_set_size(items, kept), rest);
}

static void extend(GString *path, const char *name)
{
    g_string_append_printf(path, "%s%s", path->len ? "/" : "", name);
}

static void skip_single_rows(Branch *branch, GString *path)
{
    for (; branch->count && branch->level < LEVEL_INSTRUCTION &&
           drill_run_length(branch->entries, branch->count, branch->level) == branch->count;
         branch->level++) {
        const char *name = branch->entries->names[branch->level];
        if (!g_str_equal(name, NAME_UNKNOWN))
            extend(path, drill_short_name(branch->level, name));
    }
}

static double fraction(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static void add_rows(Drill *drill, Branch branch, int depth, GString *path)
{
    const ViewRequest *request = drill->request;
    bool lacks_line_row = !depth || branch.level < LEVEL_INSTRUCTION;
    skip_single_rows(&branch, path);
    bool is_last = branch.level == LEVEL_INSTRUCTION;
    g_autoptr(GArray) items = drill_items(branch, drill->code, &request->query.style, drill->text);
    if (depth && is_last && items->len == 1 && !g_array_index(items, DrillItem, 0).order)
        return;
    g_array_sort(items, is_last || request->sorts_by_name ? compare_names : compare_weights);
    gather(drill, items, branch.weight);
    gsize path_length = path->len;
    for (guint i = 0; i < items->len; i++) {
        const DrillItem *item = &g_array_index(items, DrillItem, i);
        if (item->entries)
            extend(path, item->name);
        const DrillEntry *quoted = branch.level == LEVEL_LINE        ? item->entries
                                   : is_last && lacks_line_row && !i ? branch.entries
                                                                     : NULL;
        result_add_row(drill->result,
                       (Cell[]){{.integer = depth},
                                cell_text(level_names[branch.level]),
                                cell_text(item->name),
                                cell_count(item->weight),
                                {.real = fraction(item->weight, branch.weight)},
                                cell_text(quoted ? drill_source(drill->sources, quoted) : ""),
                                cell_text(path->str)});
        if (item->entries && depth + 1 != request->depth)
            add_rows(drill, (Branch){item->entries, item->count, branch.level + 1, item->weight},
                     depth + 1, path);
        g_string_truncate(path, path_length);
    }
}

static void describe(const Drill *drill, Branch top, const char *trail)
{
    Result *result = drill->result;
    const Query *query = &drill->request->query;
    g_autoptr(GString) path = g_string_new(trail);
    skip_single_rows(&top, path);
    g_autofree char *title = view_title(query, result->whole);
    result->title =
        path->len
            ? g_strdup_printf("%s, %s of it at %s", title,
                              format_share(fraction(top.weight, result->whole)).text, path->str)
            : g_steal_pointer(&title);
    if (top.level < LEVEL_INSTRUCTION)
        result_add_note(result, "Go into a row with --at '%s%sNAME', or show more with --depth.",
                        path->str, path->len ? "/" : "");
}

static Result *build(const ViewRequest *request, GError **error)
{
    const Query *query = &request->query;
    const ResultColumn columns[] = {
        {"depth", CELL_INTEGER, .look = LOOK_DEPTH},
        {"level", CELL_TEXT, .look = LOOK_HIDDEN},
        {"name", CELL_TEXT},
        {"self", CELL_INTEGER, query->metric->unit, LOOK_SHARE | LOOK_BAR},
        {"of_parent", CELL_REAL, "", LOOK_FRACTION | LOOK_BAR},
        {"source", CELL_TEXT, .look = LOOK_MINOR},
        {"path", CELL_TEXT, .look = LOOK_HIDDEN},
    };
    g_autoptr(Result) result = result_new(WITH_COUNT(columns));
    g_autoptr(SourceFinder) sources = source_finder_new(query->recordings, &request->paths);
    g_autoptr(CodeFinder) code = code_finder_new(&request->paths);
    g_autoptr(GArray) places = query_places(query, &result->whole);
    if (request->lists_unhit)
        code_finder_add_unhit(code, &query->style, places);
    g_autoptr(GArray) entries = drill_entries(places, result->text);
    g_autoptr(GString) path = g_string_new(NULL);
    Branch top = {0};
    bool may_lack_path = request->is_one_of_many || !places->len;
    if (request->at &&
        !drill_follow(entries, request->at, &top.level, path, may_lack_path ? NULL : error))
        return may_lack_path ? g_steal_pointer(&result) : NULL;
    top.entries = (const DrillEntry *)(void *)entries->data;
    top.count = entries->len;
    for (size_t i = 0; i < top.count; i++)
        top.weight += top.entries[i].place->weight;
    Drill drill = {request, result, sources, code, result->text};
    describe(&drill, top, path->str);
    add_rows(&drill, top, 0, path);
    source_finder_warn(sources, result);
    return g_steal_pointer(&result);
}

const View drill_view = {
    .name = "drill",
    .doc = "from images down to instructions, a level at a time; see --at",
    .build = build,
    .options = TAKES_PATH | TAKES_UNHIT,
    .roles = BUILT_INTO_PAGE | BUILT_INTO_BROWSE,
};
