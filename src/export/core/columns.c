/* Keeps the end of each array in memory, and the rest in a file of its own. */
#include "export/core/columns.h"

#include "export/core/text.h"
#include "util/scratch.h"

#include <errno.h>

enum { HELD_BYTES = 128 << 10, COPY_BYTES = 16 << 10 };

GString *json_columns_next(JsonColumns *columns, size_t column)
{
    columns->length += column == 0;
    if (!columns->texts[column])
        columns->texts[column] = g_string_new(NULL);
    GString *text = columns->texts[column];
    if (text->len >= HELD_BYTES) {
        FILE **file = &columns->files[column];
        if ((!*file && !(*file = scratch_open())) || fwrite(text->str, text->len, 1, *file) != 1)
            columns->error = errno;
        columns->file_bytes[column] += text->len;
        g_string_truncate(text, 0);
    }
    return text->len || columns->file_bytes[column] ? g_string_append_c(text, ',') : text;
}

static bool copy_from_start(FILE *file, uint64_t size, FILE *out)
{
    if (fseek(file, 0, SEEK_SET) != 0)
        return false;
    for (char block[COPY_BYTES]; size; size -= MIN(size, sizeof block)) {
        if (fread(block, MIN(size, sizeof block), 1, file) != 1)
            return false;
        fwrite(block, MIN(size, sizeof block), 1, out);
    }
    return fseek(file, 0, SEEK_SET) == 0;
}

void json_columns_write(JsonColumns *columns, const char *names, FILE *out)
{
    g_auto(GStrv) list = g_strsplit(names, " ", MAX_JSON_COLUMNS);
    for (size_t i = 0; list[i]; i++) {
        fprintf(out, "%s\"%s\":[", i ? "," : "", list[i]);
        if (columns->file_bytes[i] && !columns->error &&
            !copy_from_start(columns->files[i], columns->file_bytes[i], out))
            columns->error = errno ? errno : EIO;
        columns->file_bytes[i] = 0;
        if (columns->texts[i])
            write_out_text(columns->texts[i], out);
        fputc(']', out);
    }
    columns->length = 0;
}

bool json_columns_close(JsonColumns *columns, GError **error)
{
    for (size_t i = 0; i < MAX_JSON_COLUMNS; i++) {
        if (columns->texts[i])
            g_string_free(columns->texts[i], true);
        if (columns->files[i])
            fclose(columns->files[i]);
    }
    return !columns->error || fail_scratch(error, columns->error);
}
