/* Results as text, CSV (RFC 4180) and JSON. */
#include "ui/render.h"

#include "ui/json.h"
#include "ui/text_table.h"
#include "util/csv_field.h"

#include <math.h>

const char *const output_format_names[] = {
    [FORMAT_TEXT] = "text", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json", NULL};

static void render_text(FILE *out, const Result *result)
{
    Screen screen = screen_for(out);
    if (result->title) {
        screen_line(&screen, STYLE_BOLD, result->title);
        fputc('\n', out);
    }
    text_table_print(&screen, result);
    if (result->notes->len || result->warnings->len)
        fputc('\n', out);
    for (guint i = 0; i < result->notes->len; i++)
        screen_paragraph(&screen, STYLE_PLAIN, "", result->notes->pdata[i]);
    screen_warnings(&screen, result->warnings);
}

static void put_csv_cell(FILE *out, CellType type, Cell cell)
{
    if (type == CELL_TEXT)
        put_csv_text(out, cell.text);
    else if (type == CELL_REAL && isfinite(cell.real))
        fprintf(out, "%.17g", cell.real);
    else if (type == CELL_BOOL)
        fputs(cell.integer ? "true" : "false", out);
    else if (type == CELL_INTEGER)
        fprintf(out, "%" G_GINT64_FORMAT, cell.integer);
}

static void render_csv(FILE *out, const Result *result, bool is_first)
{
    size_t count = result->column_count;
    for (size_t i = 0; is_first && i < count; i++) {
        put_csv_text(out, result->columns[i].name);
        fputc(i + 1 < count ? ',' : '\n', out);
    }
    for (size_t row = 0; row < result_row_count(result); row++) {
        for (size_t i = 0; i < count; i++) {
            put_csv_cell(out, result_cell_type(result, row, i), result_row(result, row)[i]);
            fputc(i + 1 < count ? ',' : '\n', out);
        }
    }
    Screen errors = screen_for(stderr);
    screen_warnings(&errors, result->warnings);
}

static void put_json(FILE *out, json_t *value)
{
    json_dumpf(value, out, JSON_ENSURE_ASCII);
    json_decref(value);
}

/* One row at a time, so that a large result is not held twice. */
static void render_json(FILE *out, const Result *result, bool is_first, bool is_last)
{
    if (is_first)
        fputs("{\"rows\": [", out);
    for (size_t row = 0; row < result_row_count(result); row++) {
        fputs(row || !is_first ? ",\n  " : "\n  ", out);
        put_json(out, json_of_row(result, row));
    }
    if (!is_last)
        return;
    fputs("\n], \"warnings\": ", out);
    put_json(out, json_of_texts(result->warnings));
    fputs("}\n", out);
}

void render_result_part(FILE *out, OutputFormat format, const Result *part, bool is_first,
                        bool is_last)
{
    if (format == FORMAT_JSON)
        render_json(out, part, is_first, is_last);
    else if (format == FORMAT_CSV)
        render_csv(out, part, is_first);
    else
        render_text(out, part);
}

void render_result(FILE *out, OutputFormat format, const Result *result)
{
    render_result_part(out, format, result, true, true);
}
