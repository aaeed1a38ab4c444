/* Reads a series into sums, and packs them. */
#include "page/series.h"

#include "analysis/timeline/timeline.h"
#include "page/row_sums.h"
#include "util/units.h"

enum { MAX_SAMPLE_ROWS = 1250000, MAX_OTHER_ROWS = 250000 };

/* A series with fewer ticks than this gets a second set of rows, without stacks, to draw from. */
enum { ENOUGH_TICKS = 20000 };

static const char *const lane_names[] = {[LANE_NONE] = "none",
                                         [LANE_STATES] = "states",
                                         [LANE_SPANS] = "spans",
                                         [LANE_INSTANTS] = "instants"};

enum { LABEL_NAME, LABEL_OBJECT, LABEL_STATE_GROUP, LABEL_COLUMNS };

/* Each distinct pair of a name and an object among the rows of a series. Ids count from 1. */
typedef struct SeriesLabels {
    GArray *rows;
    IdMap by_texts;
    GHashTable *texts; /* indexes into the payload's, by the address of a recording's text */
    const char *last_name;
    const char *last_object;
    uint32_t last_id;
} SeriesLabels;

typedef struct SeriesReader {
    const Series *series;
    Payload *payload;
    PageIndex *index;
    SeriesLabels *labels;
    bool keeps_stacks;
    RowSums sums;

    guint position;
    Recording *recording;
    int weights[MAX_MEASURES];
    int selectors[MAX_MEASURES];
} SeriesReader;

static uint32_t text_index(SeriesReader *reader, const char *text)
{
    void *index;
    if (!g_hash_table_lookup_extended(reader->labels->texts, text, NULL, &index)) {
        index = GUINT_TO_POINTER(payload_text(reader->payload, text));
        g_hash_table_insert(reader->labels->texts, (void *)text, index);
    }
    return GPOINTER_TO_UINT(index);
}

static uint32_t label_index(SeriesReader *reader, const TimelineRow *row)
{
    SeriesLabels *labels = reader->labels;
    if (row->name == labels->last_name && row->object == labels->last_object)
        return labels->last_id - 1;
    uint64_t label[LABEL_COLUMNS] = {[LABEL_NAME] = text_index(reader, row->name)};
    label[LABEL_OBJECT] = text_index(reader, row->object);
    uint32_t *id = id_map_slot(&labels->by_texts, label[LABEL_NAME], (uint32_t)label[LABEL_OBJECT]);
    if (!*id) {
        const RowShape *shape = &reader->series->table->shape;
        label[LABEL_STATE_GROUP] = shape->state_group ? shape->state_group(row->name) : 0;
        *id = g_array_append_vals(labels->rows, label, 1)->len;
    }
    labels->last_name = row->name;
    labels->last_object = row->object;
    labels->last_id = *id;
    return *id - 1;
}

static void add_row(void *context, const TimelineRow *row)
{
    SeriesReader *reader = context;
    const Series *series = reader->series;
    uint64_t *const *columns = row->rows->columns;
    uint64_t sum[SUM_MEASURES + MAX_MEASURES];
    sum[SUM_THREAD] = page_index_thread(reader->index, reader->position, row->process, row->thread);
    sum[SUM_STACK] =
        reader->keeps_stacks ? page_index_stack(reader->index, reader->position, row->stack) : 0;
    sum[SUM_LABEL] = series->lane ? label_index(reader, row) : 0;
    for (size_t i = 0; i < series->measure_count; i++) {
        const MetricPart *measure = &series->measures[i];
        int weight = reader->weights[i];
        int selector = reader->selectors[i];
        uint64_t state = selector < 0 ? 0 : columns[selector][row->index];
        bool is_selected = selector < 0 || (state < 64 && measure->states >> state & 1);
        sum[SUM_MEASURES + i] =
            is_selected * (weight < 0 ? !measure->weight : columns[weight][row->index]);
    }
    row_sums_add(&reader->sums, row->extent, sum);
}

static void read_recording(SeriesReader *reader, const Query *query, guint position)
{
    const Series *series = reader->series;
    MetricPart part = {series->table, series->stack};
    reader->position = position;
    reader->recording = query->recordings->pdata[position];
    const Table *table = query_part_table(&part, reader->recording);
    uint64_t wanted = 0;
    for (size_t i = 0; i < series->measure_count; i++) {
        reader->weights[i] = scan_want(table, series->measures[i].weight, &wanted);
        reader->selectors[i] = scan_want(table, series->measures[i].selector, &wanted);
    }
    timeline_visit(query, reader->recording, &part, wanted, add_row, reader);
}

/* Tells the index which stacks matter most, since there is not room for the code of all. */
static void weigh_stacks(const SeriesReader *reader)
{
    const GArray *rows = reader->sums.rows;
    for (size_t column = SUM_MEASURES; column < SUM_MEASURES + reader->sums.measure_count;
         column++) {
        double whole = 1;
        for (guint i = 0; i < rows->len; i++)
            whole += (double)number_row(rows, i)[column];
        for (guint i = 0; i < rows->len; i++)
            page_index_weigh(reader->index, (uint32_t)number_row(rows, i)[SUM_STACK],
                             (double)number_row(rows, i)[column] / whole);
    }
}

static uint32_t spread_measures(const Series *series)
{
    uint32_t spread = 0;
    for (size_t i = 0; i < series->measure_count; i++) {
        const char *weight = series->measures[i].weight;
        if (weight && column_is_spread(series->table, table_column(series->table, weight)))
            spread |= 1U << i;
    }
    return spread;
}

static json_t *list_measures_with_data(const RowSums *sums)
{
    json_t *list = json_array();
    for (size_t measure = 0; measure < sums->measure_count; measure++) {
        guint at = 0;
        while (at < sums->rows->len && !number_row(sums->rows, at)[SUM_MEASURES + measure])
            at++;
        json_array_append_new(list, json_boolean(at < sums->rows->len));
    }
    return list;
}

/* Gives the length of a tick too. */
static json_t *pack_rows(SeriesReader reader, const Query *query, size_t max_rows,
                         uint64_t *tick_ns)
{
    const Series *series = reader.series;
    reader.sums =
        (RowSums){series->measure_count, series->stretch < MAX_MEASURES ? 1U << series->stretch : 0,
                  filter_range(query->filter), max_rows, FINEST_TICK_NS};
    row_sums_start(&reader.sums);
    for (guint i = 0; i < query->recordings->len; i++)
        read_recording(&reader, query, i);
    if (reader.keeps_stacks)
        weigh_stacks(&reader);
    json_t *packed = row_sums_pack(&reader.sums, reader.payload, spread_measures(series));
    json_object_set_new(packed, "hasData", list_measures_with_data(&reader.sums));
    *tick_ns = reader.sums.tick_ns;
    row_sums_clear(&reader.sums);
    return packed;
}

static json_t *measure_or_null(size_t measure)
{
    return measure < MAX_MEASURES ? json_integer((json_int_t)measure) : json_null();
}

/* Adds "rows", "outline" and the "labels" that both refer to. */
static void add_rows(json_t *packed, SeriesReader reader, const Query *query)
{
    const Table *table = reader.series->table;
    g_autoptr(GArray) label_rows = number_rows_new(LABEL_COLUMNS);
    g_autoptr(GHashTable) texts = g_hash_table_new(NULL, NULL);
    SeriesLabels labels = {label_rows, .texts = texts};
    reader.labels = &labels;
    reader.keeps_stacks = true;
    bool is_cpu_time = table->shape.kind == ROWS_SAMPLES && reader.series->lane == LANE_STATES;
    size_t max_rows = is_cpu_time ? MAX_SAMPLE_ROWS : MAX_OTHER_ROWS;
    uint64_t tick_ns;
    json_object_set_new(packed, "rows", pack_rows(reader, query, max_rows, &tick_ns));
    json_t *outline = json_null();
    if (tick_ns > FINEST_TICK_NS) {
        page_notice(reader.payload,
                    "The timeline of %s is thinned to steps of %s, since it has over %s events. "
                    "Totals are exact.",
                    table_short_name(table), format_amount((double)tick_ns, "ns").text,
                    format_amount((double)max_rows, "").text);
        reader.keeps_stacks = false;
        if (page_duration(query) / tick_ns < ENOUGH_TICKS)
            outline = pack_rows(reader, query, MAX_OTHER_ROWS, &tick_ns);
    }
    json_object_set_new(packed, "outline", outline);
    json_object_set_new(packed, "labels",
                        payload_pack_named(reader.payload, label_rows,
                                           (const char *[]){"name", "object", "stateGroup", NULL}));
    id_map_clear(&labels.by_texts);
}

json_t *series_pack(const Series *series, Payload *payload, const Query *query, PageIndex *index)
{
    const Table *table = series->table;
    g_autofree char *title = timeline_title(table);
    json_t *packed = json_pack(
        "{so so so ss sb sb sb so so}", "table", json_printable(table->name), "title",
        json_printable(title), "doc", json_printable(table->doc), "lane", lane_names[series->lane],
        "hasTime", table_has_time(table), "hasSamples", table->shape.kind == ROWS_SAMPLES,
        "endsAtItsTime", series->lane && table->shape.ends_at_time, "duration",
        measure_or_null(series->duration), "stretch", measure_or_null(series->stretch));
    add_rows(packed, (SeriesReader){series, payload, index}, query);
    return packed;
}
