/* Sums events by stack and labels. pprof adds up samples that are alike, so the sums are written
 * out whenever there are many. */
#include "export/core/selection.h"
#include "export/pprof.h"
#include "query/scan/owners.h"
#include "query/scan/run_facts.h"
#include "query/scan/runs.h"
#include "util/bytes.h"

enum { MAX_HELD_BYTES = 4 << 20 };

typedef struct Sum {
    uint32_t stack;
    uint32_t labels;
} Sum;

typedef struct Sums {
    Pprof *pprof;
    Recording *recording;
    guint metric_count;
    guint metric;
    GByteArray *common_labels; /* encoded; those of the whole recording */

    IdMap label_ids;       /* by a hash of the values that they were made from */
    GHashTable *by_labels; /* the same ids, by the encoded labels */
    GPtrArray *labels;     /* of GBytes */
    IdMap sum_ids;
    GArray *sums;
    GArray *values; /* by sum, then by metric */
    size_t held_bytes;
} Sums;

static void put_label(Pprof *pprof, GByteArray *out, const char *key, const char *text,
                      uint64_t number, const char *unit)
{
    if (text ? !*text : !number)
        return;
    pprof_put_number(pprof->inner, PPROF_LABEL_KEY, pprof_string(pprof, key));
    pprof_put_number(pprof->inner, PPROF_LABEL_TEXT, text ? pprof_string(pprof, text) : 0);
    pprof_put_number(pprof->inner, PPROF_LABEL_NUMBER, number);
    pprof_put_number(pprof->inner, PPROF_LABEL_UNIT, unit ? pprof_string(pprof, unit) : 0);
    pprof_put_inner(out, PPROF_SAMPLE_LABEL, pprof->inner);
}

static void put_owner(Pprof *pprof, GByteArray *out, const char *key, const char *id_key,
                      const Owner *owner)
{
    put_label(pprof, out, key, g_str_equal(owner->name, NAME_UNKNOWN) ? "" : owner->name, 0, NULL);
    put_label(pprof, out, id_key, NULL, owner->system_id, NULL);
}

/* Returns the key of the label that a column gives, or NULL. */
static const char *label_key(const Column *column)
{
    if (g_str_has_prefix(column->doc, LABEL_COLUMN_DOC))
        return column->doc + strlen(LABEL_COLUMN_DOC);
    return column->type == COLUMN_STRING || column->type == COLUMN_ENUM ? column->name : NULL;
}

static GBytes *encode_labels(Sums *sums, const Table *table, const Events *events, size_t row)
{
    Pprof *pprof = sums->pprof;
    Recording *recording = sums->recording;
    GByteArray *out = g_byte_array_new();
    g_byte_array_append(out, sums->common_labels->data, sums->common_labels->len);
    put_owner(pprof, out, "process", "pid", recording_process(recording, events->process[row]));
    put_owner(pprof, out, "thread", "tid", recording_thread(recording, events->thread[row]));
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        const char *key = label_key(column);
        uint64_t value = key ? events->rows->columns[i][row] : 0;
        if (column->type == COLUMN_STRING)
            put_label(pprof, out, key, recording_string(recording, value), 0, NULL);
        else if (column->type != COLUMN_ENUM)
            put_label(pprof, out, key, NULL, value, column->unit);
        else if (!g_str_equal(column_state_name(column, value), "unknown"))
            put_label(pprof, out, key, column_state_name(column, value), 0, NULL);
    }
    return g_byte_array_free_to_bytes(out);
}

static uint32_t intern_labels(Sums *sums, GBytes *labels)
{
    g_autoptr(GBytes) owned = labels;
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(sums->by_labels, labels));
    sums->held_bytes += 2 * sizeof(IdMapEntry);
    if (id)
        return id;
    sums->held_bytes += g_bytes_get_size(labels) + 128;
    g_ptr_array_add(sums->labels, g_steal_pointer(&owned));
    g_hash_table_insert(sums->by_labels, labels, GUINT_TO_POINTER(sums->labels->len));
    return sums->labels->len;
}

static void write_sums(Sums *sums)
{
    Pprof *pprof = sums->pprof;
    const uint64_t *value = (const void *)sums->values->data;
    for (guint i = 0; i < sums->sums->len; i++) {
        const Sum *sum = &g_array_index(sums->sums, Sum, i);
        for (uint32_t at = sum->stack; at; at = catalog_node(pprof->catalog, at).parent)
            bytes_put_varint(pprof->inner, catalog_node(pprof->catalog, at).key);
        pprof_put_inner(pprof->message, PPROF_SAMPLE_LOCATIONS, pprof->inner);
        for (guint j = 0; j < sums->metric_count; j++)
            bytes_put_varint(pprof->inner, *value++);
        pprof_put_inner(pprof->message, PPROF_SAMPLE_VALUES, pprof->inner);
        gsize size;
        const void *labels = g_bytes_get_data(sums->labels->pdata[sum->labels - 1], &size);
        g_byte_array_append(pprof->message, labels, (guint)size);
        pprof_write(pprof, PPROF_SAMPLE);
    }
    id_map_clear(&sums->label_ids);
    id_map_clear(&sums->sum_ids);
    g_hash_table_remove_all(sums->by_labels);
    g_ptr_array_set_size(sums->labels, 0);
    g_array_set_size(sums->sums, 0);
    g_array_set_size(sums->values, 0);
    sums->held_bytes = 0;
}

static void add_to_sum(Sums *sums, Sum sum, uint64_t weight)
{
    uint32_t *id = id_map_slot(&sums->sum_ids, sum.stack, sum.labels);
    if (!*id) {
        *id = g_array_append_val(sums->sums, sum)->len;
        g_array_set_size(sums->values, *id * sums->metric_count);
        sums->held_bytes += sizeof sum + sizeof(IdMapEntry) + sums->metric_count * sizeof weight;
    }
    g_array_index(sums->values, uint64_t, (*id - 1) * sums->metric_count + sums->metric) += weight;
    if (sums->held_bytes > MAX_HELD_BYTES)
        write_sums(sums);
}

static void add_events(void *context, const Events *events)
{
    const PartVisit *part = context;
    Sums *sums = part->context;
    const uint64_t *sources[MAX_COLUMNS + 2] = {events->process, events->thread};
    size_t source_count = 2;
    for (size_t i = 0; i < part->table->column_count; i++)
        if (label_key(&part->table->columns[i]))
            sources[source_count++] = events->rows->columns[i];
    for (size_t row = 0; row < events->count; row++) {
        if (!events->weight[row])
            continue;
        uint64_t hash = GPOINTER_TO_SIZE(part->table);
        for (size_t i = 0; i < source_count; i++)
            hash = hash_product(hash, sources[i][row]);
        uint32_t *labels = id_map_slot(&sums->label_ids, hash, 0);
        if (!*labels)
            *labels = intern_labels(sums, encode_labels(sums, part->table, events, row));
        uint32_t stack = catalog_add(sums->pprof->catalog, part->recording, events->stack[row]);
        add_to_sum(sums, (Sum){stack, *labels}, events->weight[row]);
    }
}

void pprof_write_samples(Pprof *pprof, const Query *query, const GPtrArray *metrics,
                         Recording *recording)
{
    g_autoptr(GByteArray) common = g_byte_array_new();
    g_autoptr(GArray) settings = recording_settings(recording);
    for (guint i = 0; i < settings->len; i++) {
        const Setting *setting = &g_array_index(settings, Setting, i);
        if (tag_of_setting(setting->name))
            put_label(pprof, common, tag_of_setting(setting->name), setting->value, 0, NULL);
    }
    if (query->recordings->len > 1) {
        put_label(pprof, common, "origin", recording->origin, 0, NULL);
        put_label(pprof, common, "host", recording->file->header.host, 0, NULL);
    }
    g_autoptr(GHashTable) by_labels = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(Sum));
    g_autoptr(GArray) values = g_array_new(false, true, sizeof(uint64_t));
    Sums sums = {pprof,
                 recording,
                 metrics->len,
                 .common_labels = common,
                 .by_labels = by_labels,
                 .labels = labels,
                 .sums = list,
                 .values = values};
    for (; sums.metric < metrics->len; sums.metric++)
        visit_selected(query, metrics->pdata[sums.metric], recording, add_events, &sums);
    write_sums(&sums);
}
