/* Counts the files of each kind. */
#include "stacks/image_warnings.h"

#include "format/notes.h"

enum { MAX_TOLD = 3 };

typedef struct WarningKind {
    const char *kind;
    size_t count;
    char *example; /* the first that got no warning */
} WarningKind;

struct ImageWarnings {
    Writer *writer;
    GArray *kinds;
};

ImageWarnings *image_warnings_new(Writer *writer)
{
    ImageWarnings *warnings = g_new(ImageWarnings, 1);
    *warnings = (ImageWarnings){writer, g_array_new(false, false, sizeof(WarningKind))};
    return warnings;
}

void image_warnings_free(ImageWarnings *warnings)
{
    for (guint i = 0; i < warnings->kinds->len; i++)
        g_free(g_array_index(warnings->kinds, WarningKind, i).example);
    g_array_unref(warnings->kinds);
    g_free(warnings);
}

void image_warnings_add(ImageWarnings *warnings, const char *kind, const char *path,
                        const char *format, ...)
{
    guint index = 0;
    while (index < warnings->kinds->len &&
           strcmp(g_array_index(warnings->kinds, WarningKind, index).kind, kind) != 0)
        index++;
    if (index == warnings->kinds->len)
        g_array_append_vals(warnings->kinds, &(WarningKind){kind}, 1);
    WarningKind *known = &g_array_index(warnings->kinds, WarningKind, index);
    if (++known->count > MAX_TOLD) {
        known->example = known->example ? known->example : g_strdup(path);
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    note_warning(warnings->writer, "%s %s", path, text);
}

void image_warnings_finish(ImageWarnings *warnings)
{
    for (guint i = 0; i < warnings->kinds->len; i++) {
        const WarningKind *known = &g_array_index(warnings->kinds, WarningKind, i);
        if (known->count > MAX_TOLD)
            note_warning(warnings->writer, "%zu files in all %s, such as %s", known->count,
                         known->kind, known->example);
    }
}
