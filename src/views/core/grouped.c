/* --by: the groups view, and any other view once for each group. */
#include "query/groups.h"
#include "util/failure.h"
#include "views/core/cell_text.h"
#include "views/core/view.h"

#include <inttypes.h>

enum { MAX_VIEW_GROUPS = 256 };

/* Returns a result with a column for each key, and then `columns`. A key whose name is taken gets
 * "by_" before it. */
static Result *new_keyed_result(const Groups *groups, const ResultColumn *columns, size_t count,
                                ColumnLook look)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(ResultColumn));
    for (const KeyColumn *key = groups->columns; key < groups->columns + groups->key_count; key++) {
        g_autofree char *prefixed = g_strconcat("by_", key->name, NULL);
        ResultColumn column = {key->name, key->type == TYPE_TEXT ? CELL_TEXT : CELL_INTEGER,
                               *key->unit ? key->unit : NULL,
                               look | LOOK_KEY | (key->is_address ? LOOK_HEX : 0)};
        if (key->is_ordered && g_str_equal(key->unit, "ns"))
            column.look |= LOOK_EXACT;
        for (size_t i = 0; i < count; i++)
            if (g_str_equal(columns[i].name, key->name))
                column.name = g_intern_string(prefixed);
        g_array_append_val(all, column);
    }
    g_array_append_vals(all, columns, (guint)count);
    return result_new((const ResultColumn *)(void *)all->data, all->len);
}

static void add_keyed_row(Result *result, const Groups *groups, const Group *group,
                          const Cell *own_cells)
{
    g_autofree Cell *cells = g_new(Cell, result->column_count);
    g_autofree CellType *types = g_new(CellType, result->column_count);
    for (size_t i = 0; i < result->column_count; i++) {
        if (i >= groups->key_count) {
            cells[i] = own_cells[i - groups->key_count];
            types[i] = result->columns[i].type;
            continue;
        }
        GroupKey key = group->keys[i];
        cells[i] =
            key.type == TYPE_TEXT ? cell_text(text_of_bits(key.value)) : cell_count(key.value);
        types[i] = key.type == TYPE_TEXT   ? CELL_TEXT
                   : key.type == TYPE_REAL ? CELL_REAL
                                           : CELL_INTEGER;
        /* A cell's integer is signed. */
        if (key.type == TYPE_UNSIGNED && key.value > INT64_MAX) {
            g_autofree char *digits = g_strdup_printf("%" PRIu64, key.value);
            cells[i] = cell_text(g_string_chunk_insert_const(result->text, digits));
            types[i] = CELL_TEXT;
        }
    }
    result_add_mixed_row(result, cells, types);
}

static Result *build(const ViewRequest *request, GError **error)
{
    if (!request->by) {
        fail_as(error, FAILURE_MISUSE, "the groups view needs --by; try: --by thread,second");
        return NULL;
    }
    g_autoptr(Groups) groups = groups_build(&request->query, request->by, error);
    if (!groups)
        return NULL;
    const ResultColumn columns[] = {
        {"total", CELL_INTEGER, request->query.metric->unit, LOOK_SHARE | LOOK_BAR},
        {"events", CELL_INTEGER, ""},
    };
    Result *result = new_keyed_result(groups, WITH_COUNT(columns), 0);
    for (guint i = 0; i < groups->groups->len; i++) {
        const Group *group = groups->groups->pdata[i];
        add_keyed_row(result, groups, group,
                      (Cell[]){cell_count(group->weight), cell_count(group->count)});
        result->whole += group->weight;
    }
    return result;
}

/* Text shows the group as a heading, in a last column that joins its keys. */
static char *heading_of(const Groups *groups, const Group *group)
{
    g_autoptr(Result) keys = new_keyed_result(groups, &(ResultColumn){"total", CELL_INTEGER}, 1, 0);
    add_keyed_row(keys, groups, group, (Cell[]){cell_count(group->weight)});
    GString *heading = g_string_new(NULL);
    for (size_t i = 0; i < groups->key_count; i++) {
        g_autofree char *value = cell_to_text(keys, 0, i);
        g_string_append_printf(heading, "%s%s: %s", i ? ", " : "", keys->columns[i].name, value);
    }
    return g_string_free(heading, false);
}

static Result *new_grouped_result(const Groups *groups, const Result *part)
{
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(ResultColumn));
    g_array_append_vals(columns, &(ResultColumn){"group", CELL_TEXT, .look = LOOK_SECTION}, 1);
    g_array_append_vals(columns, part->columns, (guint)part->column_count);
    Result *result = new_keyed_result(groups, (const ResultColumn *)(void *)columns->data,
                                      columns->len, LOOK_HIDDEN);
    result->stretches_bars = part->stretches_bars;
    return result;
}

static void add_part(Result *result, const Groups *groups, const Group *group, const Result *part)
{
    g_autofree char *heading = heading_of(groups, group);
    g_autofree Cell *cells = g_new(Cell, part->column_count + 1);
    cells[0] = cell_text(heading);
    for (size_t row = 0; row < result_row_count(part); row++) {
        memcpy(cells + 1, result_row(part, row), part->column_count * sizeof *cells);
        add_keyed_row(result, groups, group, cells);
    }
    result->whole += part->whole;
    result_take_remarks(result, part);
}

static Result *build_for(const View *view, const ViewRequest *request, const char *condition,
                         GError **error)
{
    g_autoptr(Filter) filter = filter_copy(request->query.filter);
    ViewRequest narrowed = *request;
    narrowed.by = NULL;
    narrowed.query.filter = filter;
    narrowed.is_one_of_many = true;
    Result *part =
        filter_add(filter, "--by", condition, error) ? view_build(view, &narrowed, error) : NULL;
    if (part)
        view_cut(request, part);
    return part;
}

Result *view_build_by_group(const View *view, const ViewRequest *request, GError **error)
{
    Query query = request->query;
    const Metric rows = {.unit = "", .parts = {{view->table}}};
    query.metric = view_reads_metric(view) ? query.metric : &rows;
    g_autoptr(Groups) groups = groups_build(&query, request->by, error);
    if (!groups)
        return NULL;
    if (groups->groups->len > MAX_VIEW_GROUPS) {
        fail_as(error, FAILURE_MISUSE,
                "--by gives %u groups, and a view can be split into %d; widen them, or leave out "
                "--view",
                groups->groups->len, MAX_VIEW_GROUPS);
        return NULL;
    }
    if (!groups->groups->len)
        return build_for(view, request, "false", error);
    g_autoptr(Result) result = NULL;
    for (guint i = 0; i < groups->groups->len; i++) {
        const Group *group = groups->groups->pdata[i];
        g_autoptr(Result) part = build_for(view, request, group->condition, error);
        if (!part)
            return NULL;
        result = result ? result : new_grouped_result(groups, part);
        add_part(result, groups, group, part);
    }
    return g_steal_pointer(&result);
}

const View groups_view = {
    .name = "groups",
    .doc = "the share of each value of --by",
    .build = build,
    .roles = BUILT_INTO_PAGE,
    .options = NEEDS_GROUPS,
};
