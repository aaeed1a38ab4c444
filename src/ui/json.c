/* Builds JSON values with Jansson. */
#include "ui/json.h"

json_t *json_of_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

json_t *json_of_texts(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(array, json_of_text(texts->pdata[i]));
    return array;
}

static json_t *json_of_counts(const char *text)
{
    json_t *object = json_object();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_auto(GStrv) pairs = g_strsplit(valid, "; ", 0);
    for (char **pair = pairs, *count; *pair && (count = strrchr(*pair, '=')); pair++) {
        *count = '\0';
        json_object_set_new(object, *pair, json_integer(g_ascii_strtoll(count + 1, NULL, 10)));
    }
    return object;
}

json_t *json_of_cell(const Result *result, size_t row, size_t column)
{
    Cell cell = result_row(result, row)[column];
    CellType type = result_cell_type(result, row, column);
    if (type == CELL_NULL)
        return json_null();
    if (type == CELL_TEXT && result->columns[column].look & LOOK_COUNTS)
        return json_of_counts(cell.text);
    if (type == CELL_TEXT)
        return json_of_text(cell.text);
    if (type != CELL_REAL)
        return type == CELL_BOOL ? json_boolean(cell.integer) : json_integer(cell.integer);
    json_t *real = json_real(cell.real);
    return real ? real : json_null();
}

json_t *json_of_row(const Result *result, size_t row)
{
    json_t *object = json_object();
    for (size_t i = 0; i < result->column_count; i++) {
        g_autofree char *name = g_utf8_make_valid(result->columns[i].name, -1);
        json_object_set_new(object, name, json_of_cell(result, row, i));
    }
    return object;
}

json_t *json_of_rows(const Result *result)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < result_row_count(result); row++)
        json_array_append_new(rows, json_of_row(result, row));
    return rows;
}
