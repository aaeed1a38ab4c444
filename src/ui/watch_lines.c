/* Prints the windows of `watch` where there is no terminal. */
#include "ui/watch_lines.h"

#include "base/clock.h"
#include "ui/json.h"
#include "util/printable.h"
#include "util/units.h"
#include "views/pipeline/pipeline.h"

#include <math.h>

enum { FUNCTIONS_IN_LINE = 3, WHOLE_NUMBERS_FROM = 1000 };

static double load_of(const WatchWindow *window)
{
    return window->length_ns ? window->cpu_ns / (double)window->length_ns : NAN;
}

char *watch_headline(const WatchWindow *window)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%.3f s", (double)(window->start_ns + window->length_ns) / NS_PER_SECOND);
    if (!isnan(load_of(window)))
        g_string_append_printf(text, "  CPU %s", format_share(load_of(window)).text);
    if (!isnan(window->resident_bytes))
        g_string_append_printf(text, "  memory %s",
                               format_amount(window->resident_bytes, "bytes").text);
    return g_string_free(text, false);
}

static char *number_text(double value, const char *unit, const char *suffix)
{
    if (!isfinite(value))
        return g_strdup("-");
    if (*unit || (fabs(value) >= WHOLE_NUMBERS_FROM && fabs(value) < 1e18))
        return g_strconcat(format_amount(value, unit).text, suffix, NULL);
    return g_strdup_printf("%.4g%s", value, suffix);
}

char *watch_value_text(const WatchedValue *value)
{
    const TimeSeries *series = value->series;
    if (series->kind >= SERIES_SHARE && !isnan(value->value))
        return g_strdup(format_share(value->value).text);
    return number_text(value->value, series->unit, series->kind == SERIES_RATE ? "/s" : "");
}

/* Whether the stage at the other end reports this output too, as an input. */
static bool is_received(const Result *streams, const Cell *output)
{
    for (size_t row = 0; row < result_row_count(streams); row++) {
        const Cell *other = result_row(streams, row);
        if (other[STREAM_STAGE].text == output[STREAM_PEER].text &&
            other[STREAM_PEER].text == output[STREAM_STAGE].text &&
            other[STREAM_UNIT].text == output[STREAM_UNIT].text &&
            other[STREAM_DIRECTION].text != output[STREAM_DIRECTION].text)
            return true;
    }
    return false;
}

/* A line has room for each stream only once. */
static void append_streams(GString *text, const WatchWindow *window)
{
    const Result *streams = window->streams;
    const char *separator = "  |  ";
    for (size_t row = 0; row < result_row_count(streams); row++) {
        const Cell *cells = result_row(streams, row);
        bool is_output = g_str_equal(cells[STREAM_DIRECTION].text, "out");
        if (is_output && is_received(streams, cells))
            continue;
        g_autofree char *rate = number_text(cells[STREAM_RATE].real, "", "");
        g_string_append_printf(
            text, "%s%s>%s %s %ss/s", separator, cells[is_output ? STREAM_STAGE : STREAM_PEER].text,
            cells[is_output ? STREAM_PEER : STREAM_STAGE].text, rate, cells[STREAM_UNIT].text);
        separator = ", ";
    }
    for (guint i = 0; i < window->bottlenecks->len; i++)
        g_string_append_printf(text, "; bottleneck %s", (char *)window->bottlenecks->pdata[i]);
}

void watch_print_line(FILE *out, const WatchWindow *window)
{
    g_autofree char *headline = watch_headline(window);
    g_autoptr(GString) text = g_string_new(headline);
    for (guint i = 0; i < window->values->len; i++) {
        const WatchedValue *value = &g_array_index(window->values, WatchedValue, i);
        g_autofree char *figure = watch_value_text(value);
        g_string_append_printf(text, "  %s %s", value->series->name, figure);
    }
    append_streams(text, window);
    const Result *functions = window->functions;
    for (size_t row = 0; row < MIN(result_row_count(functions), FUNCTIONS_IN_LINE); row++) {
        const Cell *cells = result_row(functions, row);
        double share = (double)cells[WATCHED_SELF].integer / (double)MAX(functions->whole, 1);
        g_string_append_printf(text, "%s%s %s", row ? ", " : "  |  ", cells[WATCHED_FUNCTION].text,
                               format_share(share).text);
    }
    g_autofree char *safe = printable(text->str);
    fprintf(out, "%s\n", safe);
}

static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *count_or_null(double value)
{
    return value < (double)INT64_MAX ? json_integer((json_int_t)value) : json_null();
}

/* Each comma starts a line, so that a reader of lines gets a window as soon as it is whole. */
void watch_print_json(FILE *out, const WatchWindow *window, bool is_first)
{
    json_t *series = json_object();
    for (guint i = 0; i < window->values->len; i++) {
        const WatchedValue *value = &g_array_index(window->values, WatchedValue, i);
        g_autofree char *name = g_utf8_make_valid(value->series->name, -1);
        json_object_set_new(series, name, real_or_null(value->value));
    }
    json_t *row =
        json_pack("{sIsIsosososososo}", "time", (json_int_t)window->start_ns, "duration",
                  (json_int_t)window->length_ns, "cpu", count_or_null(window->cpu_ns), "resident",
                  count_or_null(window->resident_bytes), "series", series, "bottlenecks",
                  json_of_texts(window->bottlenecks), "streams", json_of_rows(window->streams),
                  "functions", json_of_rows(window->functions));
    fputs(is_first ? "{\"rows\": [\n  " : ", ", out);
    json_dumpf(row, out, JSON_ENSURE_ASCII);
    json_decref(row);
    fputc('\n', out);
}

void watch_end_json(FILE *out, const GPtrArray *warnings, bool is_first)
{
    json_t *texts = json_of_texts(warnings);
    fprintf(out, "%s], \"warnings\": ", is_first ? "{\"rows\": [" : "");
    json_dumpf(texts, out, JSON_ENSURE_ASCII);
    json_decref(texts);
    fputs("}\n", out);
}
