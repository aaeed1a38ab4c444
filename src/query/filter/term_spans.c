/* inside() and during(): tests whether a row's time lies in a span of another table. */
#include "query/filter/term_parts.h"
#include "query/scan/owners.h"
#include "query/scan/scan.h"
#include "util/span_index.h"

typedef struct SpanColumns {
    int owner; /* or -1 */
    int duration;
    int end; /* if there is no duration */
} SpanColumns;

static void compute_inside(Term *term, const uint64_t *const *in, const uint64_t *active)
{
    (void)active;
    for (size_t i = 0; i < term->program->count; i++)
        term->values[i] = span_index_find(term->state, in[1] ? in[1][i] : 0, in[0][i]).is_inside;
}

static bool find_span_columns(const Table *table, SpanColumns *columns)
{
    *columns = (SpanColumns){-1, table_duration_column(table), table_column(table, "end")};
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

static void load_spans(Program *spans, Term *selection, SpanColumns columns, SpanIndex *index)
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
            uint64_t end = rows->columns[length][row] + (columns.duration < 0 ? 0 : start);
            uint64_t owner = columns.owner < 0 ? 0 : rows->columns[columns.owner][row];
            if (is_selected[row % BLOCK_ROWS])
                span_index_add(index, owner, start, end, 0, 0);
        }
    }
    span_index_finish(index);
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
    term->state = span_index_new(SPANS_JOIN);
    term->free_state = (GDestroyNotify)span_index_free;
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
        load_spans(spans, selection, columns, term->state);
    program->failure = g_steal_pointer(&spans->failure);
    return program->failure ? NULL : term;
}
