/* The rows of one table, as CSV: those that count towards the query's metric. */
#include "export/core/catalog.h"
#include "export/core/exporter.h"
#include "export/core/selection.h"
#include "export/core/text.h"
#include "util/csv_field.h"

typedef struct Sheet {
    FILE *out;
    Catalog *catalog;
    GPtrArray *names; /* of the columns that any of the recordings has */
    bool has_origin;
    GString *text;
} Sheet;

static void put_cell(Sheet *sheet, Recording *recording, const Column *column, uint64_t value)
{
    if (column->type == COLUMN_STRING) {
        put_csv_text(sheet->out, recording_string(recording, value));
    } else if (column->type == COLUMN_ENUM) {
        put_csv_text(sheet->out, column_state_name(column, value));
    } else if (column->type != COLUMN_STACK) {
        append_number(sheet->text, recording, column, value);
        write_out_text(sheet->text, sheet->out);
    } else if (value) {
        uint32_t stack = catalog_add(sheet->catalog, recording, value);
        catalog_fold(sheet->catalog, catalog_stack(sheet->catalog, stack)->call, sheet->text);
        put_csv_text(sheet->out, sheet->text->str);
        g_string_truncate(sheet->text, 0);
    }
}

static void put_rows(void *context, const Events *events)
{
    const PartVisit *part = context;
    Sheet *sheet = part->context;
    g_autofree int *own_columns = g_new(int, sheet->names->len);
    for (guint i = 0; i < sheet->names->len; i++)
        own_columns[i] = table_column(part->table, sheet->names->pdata[i]);
    for (size_t row = 0; row < events->count && !ferror(sheet->out); row++) {
        if (!events->weight[row])
            continue;
        for (guint i = 0; i < sheet->names->len; i++) {
            if (i)
                fputc_unlocked(',', sheet->out);
            if (own_columns[i] >= 0)
                put_cell(sheet, part->recording, &part->table->columns[own_columns[i]],
                         events->rows->columns[own_columns[i]][row]);
        }
        if (sheet->has_origin) {
            fputc(',', sheet->out);
            put_csv_text(sheet->out, part->recording->origin);
        }
        fputc_unlocked('\n', sheet->out);
    }
}

static bool has_one_table(const Metric *metric)
{
    return !metric->parts[1].table;
}

bool export_csv(const Query *query, FILE *out, GError **error)
{
    if (!has_one_table(query->metric))
        return fail_metric(query, "csv", has_one_table, error);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        const Table *table = query_part_table(query->metric->parts, recording);
        /* A filter that does not fit is to fail before anything is written. */
        scan_close(query_scan(query, recording, table, 0));
        for (size_t j = 0; j < table->column_count; j++)
            if (!g_ptr_array_find_with_equal_func(names, table->columns[j].name, g_str_equal, NULL))
                g_ptr_array_add(names, (void *)table->columns[j].name);
    }
    if (!query_succeeded(query, error))
        return false;
    g_autoptr(Catalog) catalog = catalog_new(&query->style);
    g_autoptr(GString) text = g_string_new(NULL);
    Sheet sheet = {out, catalog, names, query->recordings->len > 1, text};
    for (guint i = 0; i < names->len; i++) {
        fputs(i ? "," : "", out);
        put_csv_text(out, names->pdata[i]);
    }
    fputs(sheet.has_origin ? ",origin\n" : "\n", out);
    for (guint i = 0; i < query->recordings->len; i++)
        visit_selected(query, query->metric, query->recordings->pdata[i], put_rows, &sheet);
    return query_succeeded(query, error);
}
