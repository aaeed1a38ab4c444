/* Reads what --series says, and ties it to a recording's tables. */
#include "analysis/time_series.h"
#include "query/filter/term_parts.h"
#include "util/failure.h"

#include <math.h>

const SeriesForm series_forms[] = {
    [SERIES_SUM] = {"sum", "sum(TABLE[, VALUE[, CONDITION]])",
                    "the running sum of VALUE, or the count of rows"},
    [SERIES_RATE] = {"rate", "rate(TABLE[, VALUE[, CONDITION]])", "the same, for each second"},
    [SERIES_LAST] = {"last", "last(TABLE, VALUE[, CONDITION])", "VALUE in the latest row"},
    [SERIES_PERCENTILE] = {"percentile", "percentile(TABLE, PERCENT[, CONDITION])",
                           "that percentile of the lengths of spans, such as a zone's"},
    [SERIES_SHARE] = {"share", "share(TABLE[, CONDITION])",
                      "the share of time inside a span, such as a zone"},
    [SERIES_BETWEEN] = {"between", "between(BEGIN_TABLE, END_TABLE)",
                        "the share of time between the rows of two tables"},
};

void time_series_free(TimeSeries *series)
{
    for (size_t i = 0; i < G_N_ELEMENTS(series->inputs); i++)
        g_clear_pointer(&series->inputs[i].scan, scan_close);
    g_clear_pointer(&series->formula, formula_free);
    g_array_unref(series->ahead);
    g_array_unref(series->lengths);
    g_clear_pointer(&series->edges, g_array_unref);
    g_free(series->name);
    g_free(series);
}

static bool is_time(const Expr *expr)
{
    return expr->kind == EXPR_INTEGER && g_strcmp0(expr->unit, "ns") == 0;
}

static bool is_table_name(const Expr *expr)
{
    return expr && (expr->kind == EXPR_NAME || expr->kind == EXPR_TEXT);
}

static bool take_percent(TimeSeries *series, const Expr *expr)
{
    series->percent = expr->kind == EXPR_INTEGER ? (double)expr->integer
                      : expr->kind == EXPR_REAL  ? expr->real
                                                 : -1;
    return series->percent >= 0 && series->percent <= 100;
}

/* Returns whether they suit the form. */
static bool take_arguments(TimeSeries *series, const Expr *call)
{
    SeriesKind kind = series->kind;
    guint count = call->operands ? call->operands->len : 0;
    if (count > 1 && is_time(expr_operand(call, count - 1))) {
        if (kind == SERIES_SUM || kind == SERIES_LAST || kind == SERIES_PERCENTILE)
            return false;
        series->time_constant_ns = expr_operand(call, --count)->integer;
    }
    guint next = 0;
    for (guint i = 0; i <= (kind == SERIES_BETWEEN); i++) {
        series->inputs[i].name = next < count ? expr_operand(call, next++) : NULL;
        if (!is_table_name(series->inputs[i].name))
            return false;
    }
    if (kind == SERIES_PERCENTILE &&
        (next == count || !take_percent(series, expr_operand(call, next++))))
        return false;
    if (kind <= SERIES_LAST && next < count && expr_operand(call, next)->kind != EXPR_TEXT)
        series->value = expr_operand(call, next++);
    if (kind != SERIES_BETWEEN && next < count)
        series->condition = expr_operand(call, next++);
    return next == count && (kind != SERIES_LAST || series->value);
}

TimeSeries *time_series_parse(const char *text, uint64_t time_constant_ns, GError **error)
{
    size_t name_length = strcspn(text, "=(");
    bool has_name = name_length && text[name_length] == '=';
    g_autoptr(TimeSeries) series = g_new(TimeSeries, 1);
    *series = (TimeSeries){g_strstrip(has_name ? g_strndup(text, name_length) : g_strdup(text)), "",
                           .time_constant_ns = time_constant_ns,
                           .ahead = g_array_new(false, false, sizeof(double)),
                           g_array_new(false, true, sizeof(Ranking))};
    g_array_set_clear_func(series->lengths, (GDestroyNotify)ranking_clear);
    series->formula =
        formula_parse("--series", text + (has_name ? name_length + 1 : 0), false, error);
    if (!series->formula)
        return NULL;
    const Expr *call = series->formula->roots->pdata[0];
    if (call->kind != EXPR_CALL)
        return expr_fail(
            call, error,
            "expected sum, rate, last, percentile, share or between, as in rate(marks)");
    const SeriesForm *form =
        find_named(WITH_COUNT(series_forms), sizeof *form, "series", call->text, error);
    if (!form)
        return NULL;
    series->kind = (SeriesKind)(form - series_forms);
    series->level = series->kind == SERIES_LAST ? NAN : 0;
    if (!take_arguments(series, call))
        return expr_fail(call, error, "expected %s", form->synopsis);
    return g_steal_pointer(&series);
}

static void compile_terms(const TimeSeries *series, SeriesTerms *terms)
{
    Program *program = terms->program;
    const Table *table = program->table;
    const Expr *name = series->inputs[0].name;
    terms->length_column = table_duration_column(table);
    if (terms->length_column < 0)
        terms->length_column = table_column(table, "end");
    if (!table_has_time(table))
        expr_fail(name, &program->failure, "the rows of %s have no time", table->name);
    else if ((series->kind == SERIES_SHARE && terms->length_column < 0) ||
             (series->kind == SERIES_PERCENTILE && table_duration_column(table) < 0))
        expr_fail(name, &program->failure, "the rows of %s have no duration", table->name);
    if (series->value && !program->failure)
        terms->value = term_need_number(term_compile(program, series->value));
    if (series->condition && !program->failure)
        terms->condition = term_compile_selection(program, series->condition);
}

bool time_series_compile(const TimeSeries *series, Recording *recording, const Table *table,
                         SeriesTerms *terms, GError **error)
{
    static const FrameStyle plain;
    *terms = (SeriesTerms){program_new(recording, table, NULL, &plain)};
    compile_terms(series, terms);
    if (!terms->program->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&terms->program->failure));
    return false;
}

static bool fail_unknown_table(const Recording *recording, const Expr *name, GError **error)
{
    g_autoptr(GPtrArray) tables = recording_data_tables(recording);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (guint i = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i];
        bool is_shortened = g_str_has_prefix(table->name, BUILT_IN_PREFIX) &&
                            !g_str_has_prefix(name->text, BUILT_IN_PREFIX);
        if (table_has_time(table))
            g_ptr_array_add(known,
                            (void *)(table->name + (is_shortened ? strlen(BUILT_IN_PREFIX) : 0)));
    }
    return expr_fail_unknown(name, "table", NULL, known, error);
}

bool time_series_check(const TimeSeries *series, Recording *recording, GError **error)
{
    for (size_t i = 0; i <= (series->kind == SERIES_BETWEEN); i++) {
        const Expr *name = series->inputs[i].name;
        const Table *table = recording_find_table(recording, name->text);
        if (!table)
            return fail_unknown_table(recording, name, error);
        SeriesTerms terms;
        bool fits = time_series_compile(series, recording, table, &terms, error);
        program_free(terms.program);
        if (!fits)
            return false;
    }
    return true;
}
