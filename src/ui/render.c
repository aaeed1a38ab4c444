/* Results as text, CSV (RFC 4180) and JSON. */
#include "ui/render.h"

#include "format/printable.h"
#include "ui/json.h"
#include "ui/text_table.h"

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

static void put_csv_text(FILE *out, const char *text)
{
    g_autofree char *safe = printable(text);
    /* Semicolons separate fields in some spreadsheets, so text that has one is quoted too. */
    bool needs_quotes = strpbrk(safe, ",;\"");
    char first = safe[strspn(safe, " ")];
    if (needs_quotes)
        fputc('"', out);
    /* A spreadsheet would run such text as a formula. */
    if (first && strchr("=+-@", first))
        fputc('\'', out);
    for (const char *at = safe; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    if (needs_quotes)
        fputc('"', out);
}

static void put_csv_cell(FILE *out, CellType type, Cell cell)
{
    if (type == CELL_TEXT)
        put_csv_text(out, cell.text);
    else if (type == CELL_REAL)
        fprintf(out, "%.17g", cell.real);
    else if (type == CELL_BOOL)
        fputs(cell.integer ? "true" : "false", out);
    else
        fprintf(out, "%" G_GINT64_FORMAT, cell.integer);
}

static void render_csv(FILE *out, const Result *result)
{
    size_t count = result->column_count;
    for (size_t i = 0; i < count; i++) {
        put_csv_text(out, result->columns[i].name);
        fputc(i + 1 < count ? ',' : '\n', out);
    }
    for (size_t row = 0; row < result_row_count(result); row++) {
        for (size_t i = 0; i < count; i++) {
            put_csv_cell(out, result->columns[i].type, result_row(result, row)[i]);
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
static void render_json(FILE *out, const Result *result)
{
    fputs("{\"rows\": [", out);
    for (size_t row = 0; row < result_row_count(result); row++) {
        fputs(row ? ",\n  " : "\n  ", out);
        put_json(out, json_of_row(result, row));
    }
    fputs("\n], \"warnings\": ", out);
    put_json(out, json_of_texts(result->warnings));
    fputs("}\n", out);
}

void render_result(FILE *out, OutputFormat format, const Result *result)
{
    if (format == FORMAT_JSON)
        render_json(out, result);
    else if (format == FORMAT_CSV)
        render_csv(out, result);
    else
        render_text(out, result);
}
