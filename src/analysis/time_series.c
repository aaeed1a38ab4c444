/* Sorts the new rows of a series into windows, and smooths the windows' figures. */
#include "analysis/time_series.h"

#include "base/clock.h"
#include "base/search.h"
#include "query/filter/term.h"
#include "tables/events.h"

#include <math.h>

/* Rows run ahead of the watermark by about a second; any further ahead are damaged. */
enum { MAX_WINDOWS_AHEAD = 1 << 16 };

typedef struct SpanEdge {
    uint64_t time;
    int64_t step; /* 1 at the start of a span, and -1 at its end */
} SpanEdge;

static void add_edge(TimeSeries *series, uint64_t time, int64_t step)
{
    g_array_append_vals(series->edges, &(SpanEdge){time, step}, 1);
}

static guint windows_ahead(SeriesWindow window, uint64_t time)
{
    bool is_later = time >= window.end && !window.is_last;
    return is_later ? (guint)MIN((time - window.end) / window.length_ns + 1, MAX_WINDOWS_AHEAD) : 0;
}

/* A span belongs to the window in which it ends, since its row is written then. */
static void add_length(TimeSeries *series, SeriesWindow window, uint64_t start, uint64_t length_ns,
                       uint64_t count)
{
    guint index = windows_ahead(window, start + length_ns);
    g_array_set_size(series->lengths, MAX(series->lengths->len, index + 1));
    ranking_add(&g_array_index(series->lengths, Ranking, index), length_ns, count);
}

static double pop_percentile(TimeSeries *series, SeriesWindow window)
{
    g_auto(Ranking) all = {0};
    guint count = MIN(series->lengths->len, window.is_last ? G_MAXUINT : 1);
    for (guint i = 0; i < count; i++)
        ranking_add_all(&all, &g_array_index(series->lengths, Ranking, i));
    g_array_remove_range(series->lengths, 0, count);
    series->unit = "ns";
    return all.count ? (double)ranking_percentile(&all, series->percent) : NAN;
}

static void add_value(TimeSeries *series, SeriesWindow window, uint64_t time, double value)
{
    guint index = windows_ahead(window, time);
    bool is_last = series->kind == SERIES_LAST;
    while (series->ahead->len <= index)
        g_array_append_vals(series->ahead, &(double){is_last ? NAN : 0}, 1);
    double *slot = &g_array_index(series->ahead, double, index);
    *slot = is_last ? value : *slot + value;
}

static double real_value(const Term *term, uint64_t value)
{
    if (term->type == TYPE_REAL)
        return real_of_bits(value);
    return term->type == TYPE_SIGNED ? (double)(int64_t)value : (double)value;
}

/* A derived table is read again for each window, so only its rows of that window are new. */
static bool is_new(const SeriesInput *input, SeriesWindow window, uint64_t time)
{
    return input->scan || (time >= window.start && (time < window.end || window.is_last));
}

static void take_block(TimeSeries *series, const SeriesInput *input, const SeriesTerms *terms,
                       SeriesWindow window)
{
    const Program *program = terms->program;
    const uint64_t *passes = terms->condition ? term_values(terms->condition, NULL) : NULL;
    const uint64_t *values = terms->value ? term_values(terms->value, passes) : NULL;
    uint64_t *const *columns = program->rows->columns;
    bool gives_end = series->kind == SERIES_SHARE &&
                     g_str_equal(input->table->columns[terms->length_column].name, "end");
    for (size_t i = 0; i < program->count; i++) {
        uint64_t time = columns[0][program->first + i];
        if ((passes && !passes[i]) || !is_new(input, window, time))
            continue;
        if (series->kind == SERIES_BETWEEN) {
            add_edge(series, time, input == series->inputs ? 1 : -1);
        } else if (series->kind == SERIES_SHARE) {
            uint64_t end =
                columns[terms->length_column][program->first + i] + (gives_end ? 0 : time);
            add_edge(series, time, 1);
            add_edge(series, MAX(time, end), -1);
        } else if (series->kind == SERIES_PERCENTILE) {
            add_length(
                series, window, time, columns[terms->length_column][program->first + i],
                input->table == &zone_sums_table ? columns[ZONE_SUM_COUNT][program->first + i] : 1);
        } else {
            add_value(series, window, time, values ? real_value(terms->value, values[i]) : 1);
        }
    }
}

/* The terms are compiled anew, as they hold what they have worked out from the recording. */
static bool take_input(TimeSeries *series, SeriesInput *input, Recording *recording,
                       SeriesWindow window, GError **error)
{
    SeriesTerms terms;
    bool fits = time_series_compile(series, recording, input->table, &terms, error);
    g_autoptr(Program) program = terms.program;
    if (!fits)
        return false;
    if (terms.value)
        series->unit = g_intern_string(terms.value->unit);
    if (!input->scan && recording_table(recording, input->table->name))
        input->scan =
            scan_open(recording, input->table,
                      program->wanted | COLUMN_BIT(0) | COLUMN_BIT(MAX(terms.length_column, 0)) |
                          (input->table == &zone_sums_table ? COLUMN_BIT(ZONE_SUM_COUNT) : 0));
    g_autoptr(Scan) derived = input->scan ? NULL : scan_open(recording, input->table, ALL_COLUMNS);
    for (const RowBuffer *rows; (rows = scan_next(derived ? derived : input->scan));) {
        for (size_t first = 0; first < rows->count; first += BLOCK_ROWS) {
            program_load(program, rows, first);
            take_block(series, input, &terms, window);
        }
    }
    if (!program->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&program->failure));
    return false;
}

static int compare_edges(const void *left_pointer, const void *right_pointer)
{
    const SpanEdge *left = left_pointer;
    const SpanEdge *right = right_pointer;
    int order = compare_u64(left->time, right->time);
    return order ? order : (int)(right->step - left->step);
}

/* Returns how much of the window lies inside any span. */
static double sweep(TimeSeries *series, SeriesWindow window)
{
    g_array_sort(series->edges, compare_edges);
    uint64_t inside_ns = 0;
    uint64_t time = window.start;
    guint passed = 0;
    for (; passed < series->edges->len; passed++) {
        const SpanEdge *edge = &g_array_index(series->edges, SpanEdge, passed);
        if (edge->time >= window.end)
            break;
        inside_ns += series->depth ? MAX(edge->time, time) - time : 0;
        time = MAX(edge->time, time);
        series->depth = MAX(series->depth + edge->step, 0);
    }
    g_array_remove_range(series->edges, 0, passed);
    return (double)(inside_ns + (series->depth ? window.end - time : 0));
}

/* Returns the window's sum or last value, and moves on to the next window. */
static double pop_value(TimeSeries *series, SeriesWindow window)
{
    bool is_last = series->kind == SERIES_LAST;
    double value = is_last ? NAN : 0;
    guint count = MIN(series->ahead->len, window.is_last ? G_MAXUINT : 1);
    for (guint i = 0; i < count; i++) {
        double next = g_array_index(series->ahead, double, i);
        value = !is_last ? value + next : isnan(next) ? value : next;
    }
    g_array_remove_range(series->ahead, 0, count);
    return value;
}

/* An exponential moving average, in which the time before the first window has no weight. */
static double smooth(TimeSeries *series, double figure, double length_ns)
{
    double kept = series->time_constant_ns ? exp(-length_ns / (double)series->time_constant_ns) : 0;
    series->level = series->level * kept + figure * (1 - kept);
    series->weight = series->weight * kept + (1 - kept);
    return series->level / series->weight;
}

static void find_tables(TimeSeries *series, const Recording *recording)
{
    for (size_t i = 0; i < G_N_ELEMENTS(series->inputs); i++) {
        SeriesInput *input = &series->inputs[i];
        if (input->name && !input->table)
            input->table = recording_find_table(recording, input->name->text);
    }
}

/* Adds the pieces of spans that are still open, unless the condition needs a whole span. */
static void add_pieces(TimeSeries *series, Recording *recording)
{
    const Table *table = series->inputs[0].table;
    if (series->kind != SERIES_SHARE || series->inputs[1].table || !table || !table->shape.pieces)
        return;
    const StoredTable *pieces = recording_table(recording, table->shape.pieces->name);
    if (!pieces)
        return;
    SeriesTerms terms;
    if (time_series_compile(series, recording, pieces->table, &terms, NULL) &&
        !(terms.program->wanted & COLUMN_BIT(terms.length_column)))
        series->inputs[1].table = pieces->table;
    program_free(terms.program);
}

/* The calls under --trace-threshold count too. */
static void add_zone_sums(TimeSeries *series, Recording *recording)
{
    const Table *table = series->inputs[0].table;
    if (series->kind != SERIES_PERCENTILE || series->inputs[1].table || !table ||
        !g_str_equal(table->name, zones_table.name) ||
        !recording_has_table(recording, &zone_sums_table))
        return;
    SeriesTerms terms;
    if (time_series_compile(series, recording, &zone_sums_table, &terms, NULL))
        series->inputs[1].table = &zone_sums_table;
    program_free(terms.program);
}

double time_series_advance(TimeSeries *series, Recording *recording, SeriesWindow window,
                           GError **error)
{
    if (!series->edges)
        series->edges = g_array_new(false, false, sizeof(SpanEdge));
    find_tables(series, recording);
    add_pieces(series, recording);
    add_zone_sums(series, recording);
    for (size_t i = 0; i < G_N_ELEMENTS(series->inputs); i++)
        if (series->inputs[i].table &&
            !take_input(series, &series->inputs[i], recording, window, error))
            return NAN;
    if (!series->inputs[0].table)
        return NAN;
    double length_ns = (double)MAX(window.end - window.start, 1);
    if (series->kind == SERIES_PERCENTILE)
        return pop_percentile(series, window);
    if (series->kind >= SERIES_SHARE)
        return smooth(series, sweep(series, window) / length_ns, length_ns);
    double value = pop_value(series, window);
    if (series->kind == SERIES_RATE)
        return smooth(series, value * NS_PER_SECOND / length_ns, length_ns);
    if (series->kind == SERIES_SUM)
        series->level += value;
    else if (!isnan(value))
        series->level = value;
    return series->level;
}
