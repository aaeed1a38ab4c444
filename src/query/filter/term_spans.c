/* Tests whether a row's time lies in a span of another table. The spans are loaded, sorted by owner
 * and start, and joined where they overlap, so that a test is one binary search. */
#include "base/search.h"
#include "query/filter/term_parts.h"
#include "query/scan/owners.h"
#include "query/scan/scan.h"
#include "util/sorted.h"

typedef struct Interval {
    uint64_t owner;
    uint64_t start;
    uint64_t end; /* not a part of it */
} Interval;

typedef struct SpanColumns {
    int owner; /* or -1 */
    int duration;
    int end; /* if there is no duration */
} SpanColumns;

static int compare_intervals(const void *left_pointer, const void *right_pointer)
{
    const Interval *left = left_pointer;
    const Interval *right = right_pointer;
    int order = compare_u64(left->owner, right->owner);
    return order ? order : compare_u64(left->start, right->start);
}

static void join_overlaps(GArray *intervals)
{
    g_array_sort(intervals, compare_intervals);
    guint kept = 0;
    for (guint i = 0; i < intervals->len; i++) {
        Interval next = g_array_index(intervals, Interval, i);
        Interval *last = kept ? &g_array_index(intervals, Interval, kept - 1) : NULL;
        if (last && last->owner == next.owner && next.start <= last->end)
            last->end = MAX(last->end, next.end);
        else
            g_array_index(intervals, Interval, kept++) = next;
    }
    g_array_set_size(intervals, kept);
}

static bool covers(const GArray *intervals, Interval moment)
{
    guint low = count_sorted_up_to(intervals, &moment, compare_intervals);
    const Interval *last = low ? &g_array_index(intervals, Interval, low - 1) : NULL;
    return last && last->owner == moment.owner && moment.start < last->end;
}

static void compute_inside(Term *term, const uint64_t *const *in, const uint64_t *active)
{
    (void)active;
    for (size_t i = 0; i < term->program->count; i++)
        term->values[i] = covers(term->state, (Interval){in[1] ? in[1][i] : 0, in[0][i]});
}

static bool find_span_columns(const Table *table, SpanColumns *columns)
{
    *columns = (SpanColumns){-1, table_column(table, "duration"), table_column(table, "end")};
    return table_has_time(table) && (columns->duration >= 0 || columns->end >= 0);
}

static const Table *find_span_table(Program *program, const Expr *name, SpanColumns *columns)
{
    if (name->kind != EXPR_NAME && name->kind != EXPR_TEXT)
        return expr_fail(name, &program->failure, "expected the name of a table");
    const Table *table = recording_find_table(program->recording, name->text);
    if (table && find_span_columns(table, columns))
        return table;
    if (table)
        return expr_fail(name, &program->failure, "the rows of %s have no duration", table->name);
    g_autoptr(GPtrArray) tables = recording_all_tables(program->recording);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (guint i = 0; i < tables->len; i++) {
        const char *full = ((const Table *)tables->pdata[i])->name;
        bool is_shortened = g_str_has_prefix(full, BUILT_IN_PREFIX) &&
                            !g_str_has_prefix(name->text, BUILT_IN_PREFIX);
        if (find_span_columns(tables->pdata[i], columns))
            g_ptr_array_add(known, (void *)(full + (is_shortened ? strlen(BUILT_IN_PREFIX) : 0)));
    }
    return expr_fail_unknown(name, "table of spans", NULL, known, &program->failure);
}

Term *term_compile_selection(Program *spans, const Expr *condition)
{
    if (condition->kind != EXPR_TEXT)
        return term_compile_condition(spans, condition);
    Term *name = term_compile_name(
        spans, &(Expr){condition->formula, condition->offset, EXPR_NAME, .text = "name"});
    Term *text = name ? term_as_text(name) : NULL;
    return text ? term_operate(condition, OP_EQUAL, TYPE_SIGNED, text,
                               term_compile(spans, condition))
                : term_fail(spans, condition, "the spans' names are not text");
}

static void load_intervals(Program *spans, Term *selection, SpanColumns columns, GArray *intervals)
{
    int length = columns.duration >= 0 ? columns.duration : columns.end;
    uint64_t wanted =
        spans->wanted | COLUMN_BIT(0) | COLUMN_BIT(length) | COLUMN_BIT(MAX(columns.owner, 0));
    g_autoptr(Scan) scan = scan_open(spans->recording, spans->table, wanted);
    for (const RowBuffer *rows; (rows = scan_next(scan));) {
        const uint64_t *is_selected = NULL;
        for (size_t row = 0; row < rows->count; row++) {
            if (row % BLOCK_ROWS == 0) {
                program_load(spans, rows, row);
                is_selected = term_values(selection, NULL);
            }
            uint64_t start = rows->columns[0][row];
            Interval interval = {columns.owner < 0 ? 0 : rows->columns[columns.owner][row], start,
                                 rows->columns[length][row] + (columns.duration < 0 ? 0 : start)};
            if (is_selected[row % BLOCK_ROWS])
                g_array_append_val(intervals, interval);
        }
    }
    join_overlaps(intervals);
}

Term *term_compile_span_test(Program *program, const Expr *call, bool in_any_thread)
{
    if (!table_has_time(program->table))
        return term_fail(program, call, "the rows of %s have no time", program->table->name);
    SpanColumns columns = {0};
    const Table *table = find_span_table(program, expr_operand(call, 0), &columns);
    if (!table)
        return NULL;
    Term *term = term_new(program, call, TYPE_SIGNED);
    term->compute = compute_inside;
    term->is_condition = true;
    term->operands[0] = term_column(program, call, 0);
    term->state = g_array_new(false, false, sizeof(Interval));
    term->free_state = (GDestroyNotify)g_array_unref;
    static const char *const owners[] = {"thread", "process"};
    for (size_t i = 0; !in_any_thread && columns.owner < 0 && i < G_N_ELEMENTS(owners); i++) {
        int own_column = table_owner_column(program->table, owners[i]);
        columns.owner = own_column < 0 ? -1 : table_owner_column(table, owners[i]);
        if (columns.owner >= 0)
            term->operands[1] = term_column(program, call, own_column);
    }
    g_autoptr(Program) spans = program_new(program->recording, table, NULL, program->style);
    Term *selection = call->operands->len == 1
                          ? term_constant(spans, call, TYPE_SIGNED, true)
                          : term_compile_selection(spans, expr_operand(call, 1));
    if (selection)
        load_intervals(spans, selection, columns, term->state);
    program->failure = g_steal_pointer(&spans->failure);
    return program->failure ? NULL : term;
}
