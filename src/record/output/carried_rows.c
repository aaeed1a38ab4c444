/* Keeps the last row of each key, until a row or the end of its process ends it. */
#include "record/output/carried_rows.h"

#include "base/clock.h"
#include "format/layout.h"
#include "tables/run.h"

/* Rows about a task can come a little after its end, and still need its name. */
#define LINGER_NS NS_PER_SECOND

/* It owns its text, which may have been a brief string. */
typedef union Value {
    uint64_t number;
    char *text;
} Value;

typedef struct CarriedRow {
    GList link;
    GBytes *key; /* or NULL */
    Value values[];
} CarriedRow;

typedef struct HeldTable {
    const Table *table;
    GQueue rows; /* in the order of their coming */
    GHashTable *by_key;
} HeldTable;

struct CarriedRows {
    GPtrArray *tables;
    GHashTable *ended_processes; /* since the last move */
};

static void drop_row(HeldTable *held, CarriedRow *row)
{
    g_queue_unlink(&held->rows, &row->link);
    if (row->key)
        g_hash_table_remove(held->by_key, row->key);
    for (size_t i = 0; i < held->table->column_count; i++)
        if (held->table->columns[i].type == COLUMN_STRING)
            g_free(row->values[i].text);
    g_free(row);
}

static void free_table(void *pointer)
{
    HeldTable *held = pointer;
    while (held->rows.head)
        drop_row(held, held->rows.head->data);
    g_hash_table_unref(held->by_key);
    g_free(held);
}

CarriedRows *carried_rows_new(void)
{
    CarriedRows *carried = g_new(CarriedRows, 1);
    *carried =
        (CarriedRows){g_ptr_array_new_with_free_func(free_table), g_hash_table_new(NULL, NULL)};
    return carried;
}

void carried_rows_free(CarriedRows *carried)
{
    g_ptr_array_unref(carried->tables);
    g_hash_table_unref(carried->ended_processes);
    g_free(carried);
}

bool table_is_standing(const Table *table)
{
    return table->lasting || table->is_dictionary || !table_has_time(table);
}

static HeldTable *held_table(CarriedRows *carried, const Table *table)
{
    for (guint i = 0; i < carried->tables->len; i++)
        if (((HeldTable *)carried->tables->pdata[i])->table == table)
            return carried->tables->pdata[i];
    HeldTable *held = g_new(HeldTable, 1);
    *held = (HeldTable){
        table, G_QUEUE_INIT,
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL)};
    g_ptr_array_add(carried->tables, held);
    return held;
}

static GBytes *key_of(const Table *table, const Value *values)
{
    GByteArray *key = g_byte_array_new();
    for (size_t i = 0; i < table->column_count; i++) {
        if (!(table->lasting->key_columns & COLUMN_BIT(i)))
            continue;
        if (table->columns[i].type == COLUMN_STRING)
            g_byte_array_append(key, (guint8 *)values[i].text, (guint)strlen(values[i].text) + 1);
        else
            g_byte_array_append(key, (const guint8 *)&values[i].number, sizeof values[i].number);
    }
    return g_byte_array_free_to_bytes(key);
}

static bool is_end(const Table *table, const CarriedRow *row)
{
    const Lasting *lasting = table->lasting;
    if (!lasting)
        return false;
    Value value = row->values[lasting->end_column];
    bool is_text = table->columns[lasting->end_column].type == COLUMN_STRING;
    uint64_t state = is_text ? *value.text != '\0' : value.number;
    return state < 64 && lasting->end_states >> state & 1;
}

static bool lingers(const Table *table)
{
    return table == &process_events_table || table == &thread_events_table;
}

static CarriedRow *copy_row(const Batch *batch, size_t index)
{
    const Table *table = batch->table;
    CarriedRow *row = g_malloc0(sizeof *row + table->column_count * sizeof *row->values);
    row->link.data = row;
    for (size_t i = 0; i < table->column_count; i++) {
        uint64_t value = batch->rows->columns[i][index];
        if (table->columns[i].type == COLUMN_STRING)
            row->values[i].text = g_strdup(batch_text(batch, value));
        else
            row->values[i].number = value;
    }
    return row;
}

void carried_rows_take(CarriedRows *carried, const Batch *batch)
{
    const Table *table = batch->table;
    HeldTable *held = held_table(carried, table);
    for (size_t i = 0; i < batch->rows->count; i++) {
        CarriedRow *row = copy_row(batch, i);
        g_queue_push_tail_link(&held->rows, &row->link);
        if (!table->lasting)
            continue;
        row->key = key_of(table, row->values);
        CarriedRow *earlier = g_hash_table_lookup(held->by_key, row->key);
        if (earlier)
            drop_row(held, earlier);
        g_hash_table_insert(held->by_key, row->key, row);
        if (is_end(table, row) && table == &process_events_table)
            g_hash_table_add(carried->ended_processes,
                             GSIZE_TO_POINTER(row->values[PROCESS_EVENT_PROCESS].number));
        if (is_end(table, row) && !lingers(table))
            drop_row(held, row);
    }
}

static void sweep(const CarriedRows *carried, HeldTable *held, uint64_t time)
{
    const Table *table = held->table;
    int process = table_column(table, "process");
    if (!lingers(table) && (process < 0 || !g_hash_table_size(carried->ended_processes)))
        return;
    for (GList *link = held->rows.head; link;) {
        CarriedRow *row = link->data;
        link = link->next;
        if (lingers(table) ? is_end(table, row) && row->values[0].number + LINGER_NS < time
                           : g_hash_table_contains(carried->ended_processes,
                                                   GSIZE_TO_POINTER(row->values[process].number)))
            drop_row(held, row);
    }
}

void carried_rows_move_to(CarriedRows *carried, uint64_t time)
{
    for (guint i = 0; i < carried->tables->len; i++)
        sweep(carried, carried->tables->pdata[i], time);
    g_hash_table_remove_all(carried->ended_processes);
}

static void append_row(const Batch *batch, const CarriedRow *row, uint64_t time)
{
    const Table *table = batch->table;
    uint64_t values[MAX_COLUMNS] = {0};
    for (size_t i = 0; i < table->column_count; i++)
        values[i] = table->columns[i].type == COLUMN_STRING
                        ? BRIEF_STRING | string_set_add(batch->brief, row->values[i].text)
                        : row->values[i].number;
    if (table_has_time(table))
        values[0] = time;
    row_buffer_append(batch->rows, values);
}

void carried_rows_repeat(const CarriedRows *carried, uint64_t time,
                         void (*take)(void *context, const Batch *batch), void *context)
{
    g_autoptr(StringSet) strings = string_set_new();
    for (guint i = 0; i < carried->tables->len; i++) {
        const HeldTable *held = carried->tables->pdata[i];
        RowBuffer rows = row_buffer_for(held->table);
        Batch batch = {held->table, &rows, false, strings, strings};
        for (const GList *link = held->rows.head; link; link = link->next) {
            append_row(&batch, link->data, time);
            if (link->next && rows.count < MAX_CHUNK_ROWS)
                continue;
            take(context, &batch);
            rows.count = 0;
        }
        row_buffer_clear(&rows);
    }
}
