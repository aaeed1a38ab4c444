/* Matches a few lines of text, and does not parse Rust. */
#include "symbols/dwarf/async_names.h"

#include "symbols/files/source_file.h"

#include <stdbool.h>
#include <string.h>

static SourceFile *read_if_current(const char *path, uint64_t built_ns)
{
    g_autoptr(SourceFile) file = path ? source_file_read(path) : NULL;
    return file && file->modified_ns <= built_ns ? g_steal_pointer(&file) : NULL;
}

/* Returns the first group of the first match, or NULL. */
static char *find_group(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

char *async_fn_around(const char *path, uint32_t line, uint64_t built_ns)
{
    g_autoptr(SourceFile) file = read_if_current(path, built_ns);
    /* Only the lines that are indented less than all after them can open a block around this one. */
    size_t least_indent = SIZE_MAX;
    for (const char *text; file && line && (text = source_file_line(file, line)); line--) {
        size_t indent = strspn(text, " \t");
        bool continues = !text[indent] || strchr("){/", text[indent]) ||
                         g_str_has_prefix(text + indent, "where");
        if (indent >= least_indent || continues)
            continue;
        /* The code that ends a function has the line of its brace. */
        least_indent = indent + (text[indent] == '}');
        if (strstr(text, "fn ") || strstr(text, "macro_rules!"))
            return find_group("\\basync\\s+(?:unsafe\\s+)?fn\\s+(\\w+)", text);
    }
    return NULL;
}

char *async_fn_awaited(const char *path, uint32_t line, uint32_t column, uint64_t built_ns)
{
    g_autoptr(SourceFile) file = read_if_current(path, built_ns);
    const char *text = file && line ? source_file_line(file, line) : NULL;
    if (!text)
        return NULL;
    /* Older compilers give the column of the dot. */
    g_autofree char *start = g_strndup(text, column + strlen("await"));
    return find_group("(\\w+)(\\((?:[^()]++|(?2))*\\))\\.await.?$", start);
}
