/* Reads a file, and splits it as a compiler does: at LF, CRLF and CR. */
#include "symbols/files/source_file.h"

#include "base/clock.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Moves the lines together in place. `text` has room for a NUL after `size` bytes. */
static size_t split_lines(char *text, size_t size, GPtrArray *lines)
{
    const char *from =
        text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    const char *end = text + size;
    char *to = text;
    while (from < end) {
        g_ptr_array_add(lines, to);
        for (; from < end && *from != '\n' && *from != '\r'; from++)
            *to++ = *from ? *from : ' ';
        from += from + 1 < end && from[0] == '\r' && from[1] == '\n' ? 2 : 1;
        *to++ = '\0';
    }
    return (size_t)(to - text);
}

SourceFile *source_file_read(const char *path)
{
    struct stat status;
    char *text;
    gsize size;
    /* The files of /proc have no size, and reading some of them never ends. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size ||
        status.st_size > MAX_SOURCE_BYTES || !g_file_get_contents(path, &text, &size, NULL))
        return NULL;
    SourceFile *file = g_new(SourceFile, 1);
    file->text = text;
    file->lines = g_ptr_array_new();
    size = split_lines(text, size, file->lines);
    file->fingerprint = (uint64_t)size << 32 | crc32_z(0, (const Bytef *)text, size);
    file->modified_ns = timespec_ns(status.st_mtim);
    return file;
}

void source_file_free(SourceFile *file)
{
    g_ptr_array_unref(file->lines);
    g_free(file->text);
    g_free(file);
}

const char *source_file_line(const SourceFile *file, uint64_t number)
{
    return number && number <= file->lines->len ? file->lines->pdata[number - 1] : NULL;
}
