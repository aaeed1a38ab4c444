/* JSON arrays that are filled side by side, and written one after another. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { MAX_JSON_COLUMNS = 10 };

/* Zeroed memory is an empty set. What does not fit in memory waits in temporary files. */
typedef struct JsonColumns {
    GString *texts[MAX_JSON_COLUMNS];
    FILE *files[MAX_JSON_COLUMNS];
    uint64_t file_bytes[MAX_JSON_COLUMNS];
    uint64_t length; /* of column 0 */
    int error;
} JsonColumns;

/* Returns the text to which the column's next value is to be appended. */
GString *json_columns_next(JsonColumns *columns, size_t column);

/* Writes "NAME":[...] for each of the `names`, which have spaces between them, and empties all. */
void json_columns_write(JsonColumns *columns, const char *names, FILE *out);

/* Frees them. Fails if a temporary file did. */
bool json_columns_close(JsonColumns *columns, GError **error);
