/* Evaluates a filter on blocks of rows, and copies those that pass. */
#include "query/filter/filter.h"
#include "query/filter/term_parts.h"
#include "util/failure.h"

/* A filter that is tied to a table. */
typedef struct RowFilter {
    Filter *filter;
    Program *program;
    Term *condition; /* NULL if there is none, or it could not be compiled */
    uint64_t wanted;
    RowBuffer selected;
    ExtentColumns extents; /* if the filter has a range */
} RowFilter;

static void pass_on_failure(RowFilter *filter)
{
    if (filter->program->failure && !filter->filter->failure)
        filter->filter->failure = g_error_copy(filter->program->failure);
}

static RowFilter *row_filter_new(Filter *filter, Recording *recording, const Table *table,
                                 const char *stack, const FrameStyle *style, uint64_t wanted)
{
    RowFilter *bound = g_new(RowFilter, 1);
    *bound = (RowFilter){filter, program_new(recording, table, stack, style), NULL, wanted,
                         row_buffer_for(table)};
    for (guint i = 0; i < filter->formulas->len && !bound->program->failure; i++) {
        const Expr *root = ((const Formula *)filter->formulas->pdata[i])->roots->pdata[0];
        Term *term = term_compile_condition(bound->program, root);
        bound->condition =
            i ? term_operate(root, OP_AND, TYPE_SIGNED, bound->condition, term) : term;
    }
    if (filter_has_range(filter))
        bound->extents = extent_columns_of(recording, table, &bound->program->wanted);
    if (filter_has_range(filter) && !table_has_time(table) && !bound->program->failure)
        fail_as(&bound->program->failure, FAILURE_MISUSE, "--time: the rows of %s have no time",
                table->name);
    filter->was_used = true;
    pass_on_failure(bound);
    return bound;
}

static void row_filter_free(void *state)
{
    RowFilter *filter = state;
    program_free(filter->program);
    row_buffer_clear(&filter->selected);
    g_free(filter);
}

/* No row outside of this range is selected. */
static TimeRange row_filter_time_range(const RowFilter *filter)
{
    const Program *program = filter->program;
    if (filter->filter->failure)
        return (TimeRange){UINT64_MAX, 0};
    if (!table_has_time(program->table))
        return ALL_TIME;
    TimeRange range = table_column(program->table, "time") > 0
                          ? (TimeRange){0, INT64_MAX}
                          : filter_condition_range(filter->filter);
    /* A span may reach into the range from however far away. */
    bool has_spans = filter->extents.length >= 0;
    if (!has_spans || filter->extents.ends_at_time)
        range.first = MAX(range.first, filter->filter->range.first);
    if (!has_spans || !filter->extents.ends_at_time)
        range.last = MIN(range.last, filter->filter->range.last);
    uint64_t start = recording_start(program->recording);
    return (TimeRange){range.first ? start + range.first : 0, start + range.last};
}

/* Returns 1 or 0 for each row of the program's block. A condition cannot fail outside of the range. */
static const uint64_t *test_block(const RowFilter *filter, size_t count, uint64_t *in_range)
{
    const Program *program = filter->program;
    if (!filter_has_range(filter->filter))
        return term_values(filter->condition, NULL);
    for (size_t i = 0; i < count; i++)
        in_range[i] = extent_meets(extent_at(&filter->extents, program->rows, program->first + i),
                                   filter->filter->range);
    const uint64_t *holds = filter->condition ? term_values(filter->condition, in_range) : NULL;
    for (size_t i = 0; holds && i < count; i++)
        in_range[i] = in_range[i] && holds[i];
    return in_range;
}

static const RowBuffer *row_filter_apply(void *state, const RowBuffer *rows)
{
    RowFilter *filter = state;
    RowBuffer *selected = &filter->selected;
    selected->count = 0;
    row_buffer_reserve(selected, rows->count);
    for (size_t first = 0; first < rows->count && !filter->filter->failure; first += BLOCK_ROWS) {
        size_t count = program_load(filter->program, rows, first);
        uint64_t in_range[BLOCK_ROWS];
        const uint64_t *passes = test_block(filter, count, in_range);
        uint16_t places[BLOCK_ROWS] = {0};
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            places[kept] = (uint16_t)i;
            kept += passes[i];
        }
        for (size_t column = 0; column < rows->column_count; column++) {
            const uint64_t *from = rows->columns[column] + first;
            uint64_t *to = selected->columns[column] + selected->count;
            for (size_t i = 0; i < kept && filter->wanted & COLUMN_BIT(column); i++)
                to[i] = from[places[i]];
        }
        selected->count += kept;
        filter->filter->has_selected |= kept > 0;
        pass_on_failure(filter);
    }
    return selected;
}

Scan *filter_scan(Filter *filter, Recording *recording, const Table *table, const char *stack,
                  const FrameStyle *style, uint64_t wanted)
{
    if (filter_is_empty(filter))
        return scan_open(recording, table, wanted);
    RowFilter *bound = row_filter_new(filter, recording, table, stack, style, wanted);
    Scan *scan = scan_open(recording, table, wanted | bound->program->wanted);
    scan_skip_outside(scan, row_filter_time_range(bound));
    scan_select(scan,
                (RowSelector){.select = row_filter_apply, .free = row_filter_free, .state = bound});
    return scan;
}

bool filter_fits(const Filter *filter, Recording *recording, const Table *table,
                 const FrameStyle *style)
{
    g_autoptr(Filter) trial = filter_copy(filter);
    row_filter_free(row_filter_new(trial, recording, table, NULL, style, 0));
    return !trial->failure;
}
