/* Reads a series into sums, and packs them. */
#include "page/series.h"

#include "page/labels.h"
#include "page/row_sums.h"
#include "views/core/units.h"

enum { MAX_SAMPLE_ROWS = 1250000, MAX_OTHER_ROWS = 250000 };

/* A series with fewer ticks than this gets a second set of rows, without stacks, to draw from. */
enum { ENOUGH_TICKS = 20000 };

static const char *const lane_names[] = {"none", "running", "waits", "spans", "marks"};

typedef struct Reading {
    const Series *series;
    Payload *payload;
    PageIndex *index;
    bool keeps_stacks;
    RowSums sums;

    guint position;
    Recording *recording;
    Labels *labels; /* NULL for samples, and for a series with no lane */
    int weights[MAX_MEASURES];
    int selectors[MAX_MEASURES];
} Reading;

static void add_events(void *context, const Events *events)
{
    Reading *reading = context;
    const Series *series = reading->series;
    uint64_t *const *columns = events->rows->columns;
    for (size_t i = 0; i < events->count; i++) {
        uint64_t row[SUM_MEASURES + MAX_MEASURES];
        row[SUM_TICK] = page_time(reading->recording, events->time[i]);
        row[SUM_THREAD] = page_index_thread(reading->index, reading->position, events->process[i],
                                            events->thread[i]);
        row[SUM_STACK] = reading->keeps_stacks
                             ? page_index_stack(reading->index, reading->position, events->stack[i])
                             : 0;
        row[SUM_LABEL] = reading->labels ? labels_at(reading->labels, events->rows, i) : 0;
        for (size_t j = 0; j < series->measure_count; j++) {
            const MetricPart *measure = &series->measures[j];
            int weight = reading->weights[j];
            int selector = reading->selectors[j];
            uint64_t state = selector < 0 ? 0 : columns[selector][i];
            bool is_selected = selector < 0 || (state < 64 && measure->states >> state & 1);
            row[SUM_MEASURES + j] =
                is_selected * (weight < 0 ? !measure->weight : columns[weight][i]);
        }
        row_sums_add(&reading->sums, row);
    }
}

static void read_recording(Reading *reading, const Query *query, guint position)
{
    const Series *series = reading->series;
    MetricPart part = {series->table, series->stack};
    Recording *recording = query->recordings->pdata[position];
    if (!recording_has_table(recording, series->table))
        return;
    const Table *table = query_part_table(&part, recording);
    reading->position = position;
    reading->recording = recording;
    uint64_t wanted = 0;
    G_GNUC_UNUSED g_autoptr(Labels) labels = reading->labels =
        series->lane > LANE_RUNNING ? labels_new(reading->payload, recording, table, &wanted)
                                    : NULL;
    for (size_t i = 0; i < series->measure_count; i++) {
        reading->weights[i] = scan_want(table, series->measures[i].weight, &wanted);
        reading->selectors[i] = scan_want(table, series->measures[i].selector, &wanted);
    }
    query_visit_part(query, recording, &part, EVENT_STACK | EVENT_OWNER | EVENT_TIME, wanted,
                     add_events, reading);
}

/* Tells the index which stacks matter most, since there is not room for the code of all. */
static void weigh_stacks(const Reading *reading)
{
    const GArray *rows = reading->sums.rows;
    for (size_t column = SUM_MEASURES; column < SUM_MEASURES + reading->sums.measure_count;
         column++) {
        double whole = 1;
        for (guint i = 0; i < rows->len; i++)
            whole += (double)number_row(rows, i)[column];
        for (guint i = 0; i < rows->len; i++)
            page_index_weigh(reading->index, (uint32_t)number_row(rows, i)[SUM_STACK],
                             (double)number_row(rows, i)[column] / whole);
    }
}

/* Gives the length of a tick too. */
static json_t *pack_rows(Reading reading, const Query *query, size_t max_rows, uint64_t *tick_ns)
{
    const Series *series = reading.series;

    reading.sums = row_sums_new(series->measure_count, series->stretch, max_rows);
    for (guint i = 0; i < query->recordings->len; i++)
        read_recording(&reading, query, i);
    row_sums_sort(&reading.sums);
    if (reading.keeps_stacks)
        weigh_stacks(&reading);
    json_t *packed = payload_pack_named(reading.payload, reading.sums.rows,
                                        (const char *[]){"tick", "thread", "stack", "label", NULL});
    json_t *measures = json_array();
    for (size_t i = 0; i < series->measure_count; i++)
        json_array_append_new(measures,
                              payload_pack(reading.payload, reading.sums.rows, SUM_MEASURES + i));
    *tick_ns = reading.sums.tick_ns;
    row_sums_clear(&reading.sums);
    return json_pack("{sI so so}", "tickNs", (json_int_t)*tick_ns, "keys", packed, "measures",
                     measures);
}

static json_t *measure_or_null(size_t measure)
{
    return measure < MAX_MEASURES ? json_integer((json_int_t)measure) : json_null();
}

/* Lists the measures that add up a whole column. */
static json_t *list_sums(const Series *series)
{
    json_t *sums = json_array();
    for (size_t i = 0; i < series->measure_count; i++) {
        const MetricPart *measure = &series->measures[i];
        int column = measure->weight ? table_column(series->table, measure->weight) : -1;
        if (column >= 0 && !measure->selector)
            json_array_append_new(
                sums,
                json_pack("{so so si}", "name", json_printable(measure->weight), "unit",
                          json_printable(series->table->columns[column].unit), "index", (int)i));
    }
    return sums;
}

json_t *series_pack(const Series *series, Payload *payload, const Query *query, PageIndex *index)
{
    const Table *table = series->table;
    const char *name = table->name;
    name += g_str_has_prefix(name, BUILT_IN_PREFIX) ? strlen(BUILT_IN_PREFIX) : 0;
    size_t max_rows = series->lane == LANE_RUNNING ? MAX_SAMPLE_ROWS : MAX_OTHER_ROWS;
    uint64_t tick_ns;
    json_t *rows = pack_rows((Reading){series, payload, index, true}, query, max_rows, &tick_ns);
    json_t *outline = json_null();
    if (tick_ns > FINEST_TICK_NS) {
        page_notice(payload,
                    "The timeline of %s is thinned to steps of %s, since it has over %s events. "
                    "Totals are exact.",
                    name, format_amount((double)tick_ns, "ns").text,
                    format_amount((double)max_rows, "").text);
        if (page_duration(query) / tick_ns < ENOUGH_TICKS)
            outline = pack_rows((Reading){series, payload, index}, query, MAX_OTHER_ROWS, &tick_ns);
    }
    return json_pack("{so so so ss sb so so so so so so}", "table", json_printable(table->name),
                     "name", json_printable(name), "doc", json_printable(table->doc), "lane",
                     lane_names[series->lane], "hasTime", table_has_time(table), "labelName",
                     json_printable(labels_heading(table)), "sums", list_sums(series), "duration",
                     measure_or_null(series->duration), "stretch", measure_or_null(series->stretch),
                     "rows", rows, "outline", outline);
}
