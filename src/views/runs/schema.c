/* Lists declarations as rows. */
#include "views/runs/schema.h"

#include "query/query.h"
#include "query/recorded_metrics.h"

enum { KIND, TABLE, COLUMN, NAME, TYPE, UNIT, DOC, COLUMN_COUNT };

static void add(Result *result, const char *const texts[COLUMN_COUNT])
{
    Cell cells[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        cells[i] = cell_text(texts[i] ? texts[i] : "");
    result_add_row(result, cells);
}

static void add_table(Result *result, const Table *table)
{
    add(result, (const char *[]){"table", table->name, "", "", "table", "", table->doc});
    for (const Column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        add(result, (const char *[]){"column", table->name, column->name, column->name,
                                     column_type_name(column->type), column->unit, column->doc});
        for (size_t i = 0; i < column->state_count; i++)
            add(result, (const char *[]){"state", table->name, column->name, column->states[i].name,
                                         "state", "", column->states[i].doc});
    }
}

Result *schema_list(const GPtrArray *recordings)
{
    static const ResultColumn columns[] = {
        [KIND] = {"kind", CELL_TEXT, .look = LOOK_HIDDEN},
        [TABLE] = {"table", CELL_TEXT, .look = LOOK_SECTION},
        [COLUMN] = {"column", CELL_TEXT, .look = LOOK_HIDDEN},
        [NAME] = {"name", CELL_TEXT},
        [TYPE] = {"type", CELL_TEXT},
        [UNIT] = {"unit", CELL_TEXT},
        [DOC] = {"doc", CELL_TEXT},
    };
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < recordings->len; i++) {
        g_autoptr(GPtrArray) tables = recording_all_tables(recordings->pdata[i]);
        for (guint j = 0; j < tables->len; j++)
            if (g_hash_table_add(seen, (void *)((const Table *)tables->pdata[j])->name))
                add_table(result, tables->pdata[j]);
    }
    g_hash_table_remove_all(seen);
    for (guint i = 0; i < recordings->len; i++) {
        const GPtrArray *metrics = recording_metrics(recordings->pdata[i]);
        for (guint j = 0; j < metrics->len; j++) {
            const Metric *metric = metrics->pdata[j];
            if (g_hash_table_add(seen, (void *)metric->name))
                add(result, (const char *[]){"metric", "(metrics)", "", metric->name, "metric",
                                             metric->unit, metric->doc});
        }
    }
    g_ptr_array_extend_and_steal(result->warnings,
                                 query_warnings(&(Query){(GPtrArray *)recordings}));
    return result;
}
