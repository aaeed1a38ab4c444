/* Names places at each level, and follows a path through those names. */
#include "views/code/drill_path.h"

#include "util/failure.h"

enum { MAX_LISTED_NAMES = 20 };

const char *const level_names[] = {"image", "unit", "file", "function", "line", "instruction"};

static const char *or_unknown(const char *name)
{
    return *name ? name : NAME_UNKNOWN;
}

static int compare_entries(const void *left_pointer, const void *right_pointer, void *first_level)
{
    const DrillEntry *left = left_pointer;
    const DrillEntry *right = right_pointer;
    int order = 0;
    for (DrillLevel level = *(DrillLevel *)first_level; level < LEVEL_INSTRUCTION && !order;
         level++)
        order = strcmp(left->names[level], right->names[level]);
    return order;
}

/* Sorts by the names from a level down. */
static void drill_sort(GArray *entries, DrillLevel level)
{
    g_array_sort_with_data(entries, compare_entries, &level);
}

GArray *drill_entries(const GArray *places, GStringChunk *text)
{
    GArray *entries = g_array_new(false, false, sizeof(DrillEntry));
    for (guint i = 0; i < places->len; i++) {
        const Place *place = &g_array_index(places, Place, i);
        const FrameName *name = &place->name;
        const char *label = place->frame->kind == FRAME_SYNTHETIC ? name->function
                            : place->frame->kind == FRAME_NATIVE  ? NAME_UNKNOWN
                                                                  : NAME_GENERATED;
        g_autofree char *line = g_strdup_printf("%s:%u", name->file, name->line);
        DrillEntry entry = {place,
                            {*name->image_path ? name->image_path : label, or_unknown(name->unit),
                             or_unknown(name->file), or_unknown(name->function),
                             name->line ? g_string_chunk_insert_const(text, line) : NAME_UNKNOWN}};
        g_array_append_val(entries, entry);
    }
    drill_sort(entries, LEVEL_IMAGE);
    return entries;
}

const char *drill_short_name(DrillLevel level, const char *name)
{
    return level == LEVEL_FUNCTION ? name : path_tail(name);
}

size_t drill_run_length(const DrillEntry *entries, size_t count, DrillLevel level)
{
    size_t length = 1;
    while (length < count && g_str_equal(entries[length].names[level], entries->names[level]))
        length++;
    return length;
}

/* Loosely, "libc" names libc.so.6, "f" names f(int), and "12" names file.c:12. */
static bool is_named(const DrillEntry *entry, DrillLevel level, const char *step, bool is_loose)
{
    const char *name = entry->names[level];
    if (level == LEVEL_FUNCTION)
        return is_loose ? function_has_name(&entry->place->name, step) : g_str_equal(name, step);
    if (!is_loose)
        return path_ends_with(name, step);
    if (level == LEVEL_LINE)
        return strchr(name, ':') && g_str_equal(strrchr(name, ':') + 1, step);
    return level == LEVEL_IMAGE && image_has_name(name, step);
}

/* Keeps the entries that the step names at the first level where it names any. */
static bool take_step(GArray *entries, const char *step, bool is_loose, DrillLevel *level)
{
    for (DrillLevel at = *level; at < LEVEL_INSTRUCTION; at++) {
        guint kept = 0;
        for (guint i = 0; i < entries->len; i++)
            if (is_named(&g_array_index(entries, DrillEntry, i), at, step, is_loose))
                g_array_index(entries, DrillEntry, kept++) = g_array_index(entries, DrillEntry, i);
        if (kept) {
            g_array_set_size(entries, kept);
            *level = at + 1;
            return true;
        }
    }
    return false;
}

static bool fail_at_step(const GArray *entries, const char *step, DrillLevel level, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (DrillLevel at = level; at < LEVEL_INSTRUCTION; at++) {
        for (guint i = 0; i < entries->len; i++) {
            const char *name =
                drill_short_name(at, g_array_index(entries, DrillEntry, i).names[at]);
            if (g_hash_table_add(seen, (void *)name))
                g_ptr_array_add(known, (void *)name);
        }
    }
    if (!nearest_name(step, known))
        g_ptr_array_set_size(known, (gint)MIN(known->len, MAX_LISTED_NAMES));
    return fail_unknown(error, "place with weight of its own", step, known);
}

bool drill_follow(GArray *entries, const char *path, DrillLevel *level, GString *trail,
                  GError **error)
{
    *level = LEVEL_IMAGE;
    /* A name may have slashes in it, so the longest step that names something is taken. */
    for (const char *rest = path; *rest && !g_str_equal(rest, "/");) {
        g_autofree char *step = g_strndup(rest, PATH_MAX);
        while (!take_step(entries, step, false, level) && !take_step(entries, step, true, level)) {
            char *slash = strrchr(step, '/');
            if (!slash || slash == step)
                return fail_at_step(entries, step, *level, error);
            *slash = '\0';
        }
        g_string_append_printf(trail, "%s%s", trail->len ? "/" : "", step);
        rest += strlen(step);
        rest += *rest == '/';
    }
    drill_sort(entries, *level);
    return true;
}
