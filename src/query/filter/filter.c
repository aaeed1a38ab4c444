/* Gathers conditions, and spells out the shorthands. */
#include "query/filter/filter.h"

#include "util/failure.h"

Filter *filter_new(void)
{
    Filter *filter = g_new0(Filter, 1);
    filter->formulas = g_ptr_array_new_with_free_func((GDestroyNotify)formula_free);
    filter->range = ALL_TIME;
    return filter;
}

Filter *filter_copy(const Filter *filter)
{
    Filter *copy = filter_new();
    copy->range = filter_range(filter);
    for (guint i = 0; filter && i < filter->formulas->len; i++) {
        const Formula *formula = filter->formulas->pdata[i];
        filter_add(copy, formula->option, formula->text, NULL);
    }
    return copy;
}

void filter_free(Filter *filter)
{
    g_ptr_array_unref(filter->formulas);
    g_clear_error(&filter->failure);
    g_free(filter);
}

bool filter_add(Filter *filter, const char *option, const char *text, GError **error)
{
    Formula *formula = formula_parse(option, text, false, error);
    if (formula)
        g_ptr_array_add(filter->formulas, formula);
    return formula;
}

/* Looks among the conditions that are joined by &&. */
static void narrow_range(TimeRange *range, const Expr *expr)
{
    if (expr->kind != EXPR_OPERATION || expr->operands->len != 2)
        return;
    const Expr *left = expr_operand(expr, 0);
    const Expr *right = expr_operand(expr, 1);
    if (expr->operation == OP_AND) {
        narrow_range(range, left);
        narrow_range(range, right);
    }
    if (left->kind != EXPR_NAME || !g_str_equal(left->text, "time") ||
        right->kind != EXPR_INTEGER || right->integer > INT64_MAX)
        return;
    if (expr->operation == OP_GREATER || expr->operation == OP_AT_LEAST)
        range->first = MAX(range->first, right->integer);
    if (expr->operation == OP_LESS || expr->operation == OP_AT_MOST)
        range->last = MIN(range->last, right->integer);
}

TimeRange filter_condition_range(const Filter *filter)
{
    TimeRange range = {0, INT64_MAX};
    for (guint i = 0; i < filter->formulas->len; i++)
        narrow_range(&range, ((const Formula *)filter->formulas->pdata[i])->roots->pdata[0]);
    return range;
}

TimeRange filter_time_range(const Filter *filter)
{
    TimeRange range = filter_condition_range(filter);
    return (TimeRange){MAX(range.first, filter->range.first), MIN(range.last, filter->range.last)};
}

bool parse_time_span(const char *text, uint64_t *ns)
{
    bool has_unit = *text && g_ascii_isalpha(text[strlen(text) - 1]);
    g_autofree char *with_unit = g_strconcat(text, has_unit ? "" : "s", NULL);
    g_autoptr(Formula) formula = formula_parse("--time", with_unit, false, NULL);
    const Expr *root = formula ? formula->roots->pdata[0] : NULL;
    if (!root || root->kind != EXPR_INTEGER || !g_str_equal(root->unit, "ns"))
        return false;
    *ns = root->integer;
    return true;
}

bool filter_add_time(Filter *filter, const char *range, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(range, "..", 2);
    uint64_t start = 0;
    uint64_t end = INT64_MAX;
    if (g_strv_length(ends) != 2 || (*g_strstrip(ends[0]) && !parse_time_span(ends[0], &start)) ||
        (*g_strstrip(ends[1]) && !parse_time_span(ends[1], &end)))
        return fail_as(error, FAILURE_MISUSE,
                       "--time takes a range such as 1.5s..2s, 500ms.. or ..3, not '%s'", range);
    if (end <= start)
        return fail_as(error, FAILURE_MISUSE, "--time %s does not end after it starts", range);
    start = MAX(filter->range.first, MIN(start, (uint64_t)INT64_MAX));
    end = MIN(filter->range.last, MIN(end, (uint64_t)INT64_MAX));
    /* Nothing meets a range that ends at 0. */
    filter->range = start < end ? (TimeRange){start, end} : (TimeRange){0, 0};
    return true;
}

static bool add_owner(Filter *filter, const char *option, const char *id, const char *name,
                      const char *who, GError **error)
{
    g_autofree char *quoted = formula_quote(who);
    g_autofree char *text = who[strspn(who, "0123456789,")]
                                ? g_strdup_printf("%s == %s", name, quoted)
                                : g_strdup_printf("%s in {%s}", id, who);
    return filter_add(filter, option, text, error);
}

bool filter_add_thread(Filter *filter, const char *who, GError **error)
{
    return add_owner(filter, "--thread", "tid", "thread_name", who, error);
}

bool filter_add_process(Filter *filter, const char *who, GError **error)
{
    return add_owner(filter, "--process", "pid", "process_name", who, error);
}
