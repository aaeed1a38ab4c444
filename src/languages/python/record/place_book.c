/* Keeps each record until a stack has its key, and then makes it a frame. */
#include "languages/python/record/place_book.h"

#include "base/cursor.h"
#include "languages/python/record/source_scopes.h"
#include "util/id_map.h"

/* A source file is the image of its frames. */
typedef struct PythonModule {
    uint32_t image;
    bool is_read;
    SourceScopes *scopes; /* or NULL */
} PythonModule;

struct PlaceBook {
    Resolver *resolver;
    IdMap frames;        /* by key */
    GHashTable *modules; /* by path */

    GMutex lock;
    IdMap told;          /* the keys that have been added */
    GHashTable *waiting; /* of GBytes, by key */
};

static void module_free(void *module)
{
    source_scopes_free(((PythonModule *)module)->scopes);
    g_free(module);
}

PlaceBook *place_book_new(Resolver *resolver)
{
    PlaceBook *book = g_new(PlaceBook, 1);
    *book = (PlaceBook){
        resolver, .modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, module_free),
        .waiting = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref)};
    g_mutex_init(&book->lock);
    return book;
}

void place_book_free(PlaceBook *book)
{
    id_map_clear(&book->frames);
    id_map_clear(&book->told);
    g_hash_table_unref(book->modules);
    g_hash_table_unref(book->waiting);
    g_mutex_clear(&book->lock);
    g_free(book);
}

void place_book_add(PlaceBook *book, const void *record, size_t size)
{
    Cursor cursor = cursor_over(record, size);
    uint64_t key = cursor_u64(&cursor);
    g_mutex_lock(&book->lock);
    uint32_t *is_told = id_map_slot(&book->told, key, 0);
    if (!*is_told)
        g_hash_table_insert(book->waiting, GSIZE_TO_POINTER(key), g_bytes_new(record, size));
    *is_told = true;
    g_mutex_unlock(&book->lock);
}

/* Python keeps a byte of a path that is no UTF-8 as a surrogate. */
static char *take_text(Cursor *cursor, size_t bytes, size_t width, bool is_path)
{
    GString *text = g_string_new(NULL);
    cursor->failed |= width != 1 && width != 2 && width != 4;
    for (size_t at = 0; at < bytes && !cursor->failed; at += width) {
        gunichar character = (gunichar)cursor_uint(cursor, width);
        if (is_path && character >= 0xdc80 && character <= 0xdcff)
            g_string_append_c(text, (char)character);
        else
            g_string_append_unichar(text, character && g_unichar_validate(character) ? character
                                                                                     : 0xfffd);
    }
    return g_string_free(text, false);
}

char *place_record_name(const void *record, size_t size)
{
    Cursor cursor = cursor_over(record, size);
    PlaceRecord place;
    cursor_copy(&cursor, &place, sizeof place);
    g_autofree char *name = take_text(&cursor, place.name_bytes, place.name_width, false);
    return cursor.failed ? NULL : g_steal_pointer(&name);
}

static PythonModule *module_at(PlaceBook *book, const char *path)
{
    PythonModule *module = g_hash_table_lookup(book->modules, path);
    if (!module) {
        module = g_memdup2(&(PythonModule){resolver_add_image(book->resolver, path, NULL)},
                           sizeof *module);
        g_hash_table_insert(book->modules, g_strdup(path), module);
    }
    return module;
}

static char *qualify(PythonModule *module, const char *name, const char *path, uint32_t first_line)
{
    g_autoptr(SourceFile) file = !module->is_read && *path == '/' ? source_file_read(path) : NULL;
    module->is_read = true;
    if (file)
        module->scopes = source_scopes_new(file);
    return module->scopes ? source_scopes_qualify(module->scopes, name, first_line)
                          : g_strdup(name);
}

static uint32_t make_frame(PlaceBook *book, GBytes *record)
{
    Cursor cursor = cursor_over(g_bytes_get_data(record, NULL), g_bytes_get_size(record));
    PlaceRecord place;
    cursor_copy(&cursor, &place, sizeof place);
    g_autofree char *name = take_text(&cursor, place.name_bytes, place.name_width, false);
    g_autofree char *file = take_text(&cursor, place.file_bytes, place.file_width, true);
    if (cursor.failed)
        return 0;
    PythonModule *module = module_at(book, file);
    g_autofree char *qualified =
        place.is_qualified ? NULL : qualify(module, name, file, place.first_line);
    return resolver_add_line(
        book->resolver, FRAME_PYTHON, module->image,
        &(Symbol){qualified ? qualified : name, NULL, file, file, file, place.line});
}

uint32_t place_book_frame(PlaceBook *book, uint64_t key)
{
    uint32_t frame = id_map_find(&book->frames, key, 0);
    if (frame)
        return frame;
    g_autoptr(GBytes) record = NULL;
    g_mutex_lock(&book->lock);
    g_hash_table_steal_extended(book->waiting, GSIZE_TO_POINTER(key), NULL, (void **)&record);
    g_mutex_unlock(&book->lock);
    frame = record ? make_frame(book, record) : 0;
    if (frame)
        *id_map_slot(&book->frames, key, 0) = frame;
    return frame;
}
