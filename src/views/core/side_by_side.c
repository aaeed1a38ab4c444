/* Builds a view for each of several metrics, and joins the rows that are about the same thing.
 * A list is taken as a tree of one level. Rows keep the order of the first metric that has them. */
#include "util/units.h"
#include "views/core/view.h"

typedef struct JoinedRow JoinedRow;

struct JoinedRow {
    GHashTable *by_key; /* the children */
    GPtrArray *children;
    size_t rows[]; /* for each metric, its row, plus 1 */
};

typedef struct MetricJoin {
    const ViewRequest *request;
    GPtrArray *parts;
    GPtrArray *nodes;
    Result *result;
} MetricJoin;

static bool is_key(const ResultColumn *column)
{
    return !column->unit || column->look & LOOK_KEY;
}

static void free_node(void *pointer)
{
    JoinedRow *node = pointer;
    g_hash_table_unref(node->by_key);
    g_ptr_array_unref(node->children);
    g_free(node);
}

static JoinedRow *add_node(MetricJoin *join)
{
    JoinedRow *node = g_malloc0(sizeof *node + join->parts->len * sizeof *node->rows);
    node->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    node->children = g_ptr_array_new();
    g_ptr_array_add(join->nodes, node);
    return node;
}

static GString *key_of(const Result *part, size_t row)
{
    GString *key = g_string_new(NULL);
    for (size_t i = 0; i < part->column_count; i++) {
        Cell cell = result_row(part, row)[i];
        if (!is_key(&part->columns[i]))
            continue;
        if (result_cell_type(part, row, i) == CELL_TEXT)
            g_string_append_printf(key, "%zu:%s", strlen(cell.text), cell.text);
        else
            g_string_append_printf(key, "%" G_GINT64_FORMAT ",", cell.integer);
    }
    return key;
}

static void add_part(MetricJoin *join, guint index)
{
    const Result *part = join->parts->pdata[index];
    int depth_column = result_column_with(part, LOOK_DEPTH);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    g_ptr_array_add(path, join->nodes->pdata[0]);
    for (size_t row = 0; row < result_row_count(part); row++) {
        gint depth = depth_column < 0 ? 0 : (gint)result_row(part, row)[depth_column].integer;
        g_ptr_array_set_size(path, depth + 1);
        JoinedRow *parent = path->pdata[depth];
        g_autoptr(GString) key = key_of(part, row);
        JoinedRow *node;
        /* Rows of one metric that look alike stay apart. */
        while ((node = g_hash_table_lookup(parent->by_key, key->str)) && node->rows[index])
            g_string_append_c(key, '+');
        if (!node) {
            node = add_node(join);
            g_hash_table_insert(parent->by_key, g_strdup(key->str), node);
            g_ptr_array_add(parent->children, node);
        }
        node->rows[index] = row + 1;
        g_ptr_array_add(path, node);
    }
}

/* Keys first, then each metric's amounts, which are named after it. */
static Result *new_joined_result(const MetricJoin *join)
{
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(ResultColumn));
    const Result *first = join->parts->pdata[0];
    for (size_t i = 0; i < first->column_count; i++)
        if (is_key(&first->columns[i]))
            g_array_append_val(columns, first->columns[i]);
    for (guint index = 0; index < join->parts->len; index++) {
        const Result *part = join->parts->pdata[index];
        const Metric *metric = join->request->metrics->pdata[index];
        for (size_t i = 0; i < part->column_count; i++) {
            ResultColumn column = part->columns[i];
            g_autofree char *name = g_strconcat(metric->name, "_", column.name, NULL);
            column.name = g_intern_string(name);
            column.whole = MAX(part->whole, 1);
            if (!is_key(&column))
                g_array_append_val(columns, column);
        }
    }
    return result_new((const ResultColumn *)(void *)columns->data, columns->len);
}

/* Appends the cells of a part's keys or of its amounts. Row 0 stands for none. */
static void append_cells(const Result *part, size_t row, bool keys, GArray *cells, GArray *types)
{
    for (size_t i = 0; i < part->column_count; i++) {
        if (is_key(&part->columns[i]) != keys)
            continue;
        CellType type = row ? result_cell_type(part, row - 1, i) : part->columns[i].type;
        Cell cell = row                 ? result_row(part, row - 1)[i]
                    : type == CELL_TEXT ? cell_text("")
                                        : cell_count(0);
        g_array_append_val(cells, cell);
        g_array_append_val(types, type);
    }
}

static void add_row(const MetricJoin *join, const JoinedRow *node)
{
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(Cell));
    g_autoptr(GArray) types = g_array_new(false, false, sizeof(CellType));
    guint holder = 0;
    while (!node->rows[holder])
        holder++;
    append_cells(join->parts->pdata[holder], node->rows[holder], true, cells, types);
    for (guint i = 0; i < join->parts->len; i++)
        append_cells(join->parts->pdata[i], node->rows[i], false, cells, types);
    result_add_mixed_row(join->result, (const Cell *)(void *)cells->data,
                         (const CellType *)(void *)types->data);
}

/* A branch stays if it is heavy enough in any of the metrics. */
static bool is_pruned(const MetricJoin *join, const JoinedRow *node, bool *has_pruned)
{
    for (guint i = 0; i < join->parts->len; i++) {
        const Result *part = join->parts->pdata[i];
        int column = result_column_with(part, LOOK_SHARE);
        if (node->rows[i] && (double)result_row(part, node->rows[i] - 1)[column].integer >=
                                 join->request->min_share * (double)part->whole)
            return false;
    }
    return view_prunes(join->request, join->result, 0, has_pruned);
}

static void add_rows(const MetricJoin *join, bool prunes)
{
    bool has_pruned = false;
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, join->nodes->pdata[0]);
    while (pending->len) {
        const JoinedRow *node = g_ptr_array_steal_index(pending, pending->len - 1);
        bool is_root = node == join->nodes->pdata[0];
        if (!is_root && prunes && is_pruned(join, node, &has_pruned))
            continue;
        if (!is_root)
            add_row(join, node);
        for (guint i = node->children->len; i-- > 0;)
            g_ptr_array_add(pending, node->children->pdata[i]);
    }
}

Result *view_build_side_by_side(const View *view, const ViewRequest *request, GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)result_free);
    g_autoptr(GString) subject = g_string_new(NULL);
    for (guint i = 0; i < request->metrics->len; i++) {
        /* Nothing may be left out of one metric that another shows, or it would read as 0. */
        ViewRequest single = *request;
        single.query.metric = request->metrics->pdata[i];
        single.metrics = NULL;
        single.max_rows = 0;
        single.min_share = 0;
        single.is_one_of_many = true;
        Result *part = view_build(view, &single, error);
        if (!part)
            return NULL;
        g_ptr_array_add(parts, part);
        g_string_append_printf(subject, "%s%s: %s", i ? "; " : "", single.query.metric->doc,
                               format_amount((double)part->whole, single.query.metric->unit).text);
    }
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(free_node);
    MetricJoin join = {request, parts, nodes};
    add_node(&join);
    join.result = new_joined_result(&join);
    join.result->title = view_title_of(&request->query, subject->str);
    join.result->whole = 1;
    for (guint i = 0; i < parts->len; i++) {
        add_part(&join, i);
        result_take_remarks(join.result, parts->pdata[i]);
        join.result->stretches_bars = ((const Result *)parts->pdata[i])->stretches_bars;
    }
    add_rows(&join, view->is_tree && result_column_with(join.result, LOOK_DEPTH) >= 0);
    return join.result;
}
