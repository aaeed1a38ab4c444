/* Finds the strings that are command lines or titles by the columns that refer to them. */
#include "format/stored_secrets.h"

#include "format/row_reader.h"
#include "tables/run.h"
#include "util/secrets/command_line.h"

static void mask_string(Recording *recording, GHashTable *done, uint64_t id)
{
    const char *text = id < recording->strings->len ? recording->strings->pdata[id] : NULL;
    if (!text || !g_hash_table_add(done, GSIZE_TO_POINTER(id)))
        return;
    g_autofree char *masked = mask_secrets(text);
    if (!g_str_equal(masked, text))
        recording->strings->pdata[id] = g_string_chunk_insert(recording->text, masked);
}

static void mask_columns(Recording *recording, GHashTable *done, const Table *table,
                         uint64_t wanted)
{
    g_autoptr(RowReader) reader = row_reader_open(recording, table, wanted);
    for (const RowBuffer *rows; (rows = row_reader_next(reader));)
        for (size_t column = 0; column < table->column_count; column++)
            for (size_t i = 0; (wanted & COLUMN_BIT(column)) && i < rows->count; i++)
                mask_string(recording, done, rows->columns[column][i]);
}

static void mask_settings(Recording *recording, GHashTable *done)
{
    g_autoptr(RowReader) reader = row_reader_open(recording, &settings_table, ALL_COLUMNS);
    for (const RowBuffer *rows; (rows = row_reader_next(reader));)
        for (size_t i = 0; i < rows->count; i++)
            if (setting_may_quote_command(
                    recording_string(recording, rows->columns[SETTING_NAME][i])))
                mask_string(recording, done, rows->columns[SETTING_VALUE][i]);
}

void recording_mask_secrets(Recording *recording)
{
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    mask_settings(recording, done);
    mask_columns(recording, done, &process_events_table,
                 COLUMN_BIT(PROCESS_EVENT_NAME) | COLUMN_BIT(PROCESS_EVENT_COMMAND));
    mask_columns(recording, done, &thread_events_table, COLUMN_BIT(THREAD_EVENT_NAME));
    mask_columns(recording, done, &warnings_table, COLUMN_BIT(WARNING_MESSAGE));
}
