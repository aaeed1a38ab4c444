/* Interns each entry by the hash of its content, when a row first refers to it. */
#include "export/core/catalog.h"

#include "util/bytes.h"
#include "util/printable.h"

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

typedef enum EntryKind { ENTRY_IMAGE, ENTRY_FUNCTION, ENTRY_FRAME, ENTRY_STACK } EntryKind;

static GArray *new_entries(size_t entry_size)
{
    return g_array_set_size(g_array_new(false, true, (guint)entry_size), 1);
}

Catalog *catalog_new(const FrameStyle *style)
{
    Catalog *catalog = g_new(Catalog, 1);
    *catalog = (Catalog){
        .images = new_entries(sizeof(CatalogImage)),
        .functions = new_entries(sizeof(CatalogFunction)),
        .lines = new_entries(sizeof(CatalogLine)),
        .frames = new_entries(sizeof(CatalogFrame)),
        .stacks = new_entries(sizeof(CatalogStack)),
        .calls = new_entries(sizeof(CatalogCall)),
        .style = *style,
        .content = g_byte_array_new(),
        .path = g_array_new(false, false, sizeof(uint32_t)),
    };
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    GArray *arrays[] = {catalog->images, catalog->functions, catalog->lines, catalog->frames,
                        catalog->stacks, catalog->calls,     catalog->path};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    id_map_clear(&catalog->ids);
    g_byte_array_unref(catalog->content);
    g_free(catalog->own_frames);
    g_free(catalog->own_stacks);
    g_free(catalog);
}

/* Hashes the content that has been put, and empties it. */
static uint64_t take_hash(Catalog *catalog)
{
    uint64_t hash = XXH64(catalog->content->data, catalog->content->len, 0);
    g_byte_array_set_size(catalog->content, 0);
    return hash;
}

/* Returns the id of the entry with this hash, and appends `entry` if there is none. */
static uint32_t intern(Catalog *catalog, EntryKind kind, uint64_t hash, GArray *entries,
                       const void *entry)
{
    uint32_t *id = id_map_slot(&catalog->ids, hash, kind);
    if (!*id)
        *id = g_array_append_vals(entries, entry, 1)->len - 1;
    return *id;
}

static uint32_t add_image(Catalog *catalog, const CatalogImage *image)
{
    if (!*image->path)
        return 0;
    bytes_put_string(catalog->content, path_tail(image->path));
    bytes_put_string(catalog->content, image->build_id);
    return intern(catalog, ENTRY_IMAGE, take_hash(catalog), catalog->images, image);
}

static uint32_t add_function(Catalog *catalog, const FrameName *name, uint32_t image)
{
    CatalogFunction function = {name->function, name->mangled,
                                *name->declared_in ? name->declared_in : name->file, image};
    bytes_put_string(catalog->content, function.name);
    bytes_put_string(catalog->content, function.mangled);
    bytes_put_string(catalog->content, function.file);
    bytes_put_uint(catalog->content, image, sizeof image);
    return intern(catalog, ENTRY_FUNCTION, take_hash(catalog), catalog->functions, &function);
}

static uint64_t hash_frame(Catalog *catalog, uint32_t own_id, const CatalogFrame *frame,
                           const CatalogImage *image)
{
    GByteArray *content = catalog->content;
    bytes_put_uint(content, frame->kind, 1);
    bytes_put_uint(content, frame->address, sizeof frame->address);
    bytes_put_string(content, path_tail(image->path));
    bytes_put_string(content, image->build_id);
    for (size_t depth = 0; depth < frame->line_count; depth++) {
        FrameName name = frame_name(&catalog->style, catalog->recording, own_id, depth);
        bytes_put_string(content, name.function);
        bytes_put_string(content, name.mangled);
        bytes_put_string(content, name.file);
        bytes_put_uint(content, name.line, sizeof name.line);
    }
    return take_hash(catalog);
}

static uint32_t add_frame(Catalog *catalog, uint32_t own_id)
{
    Recording *recording = catalog->recording;
    const StackDictionary *dictionary = recording_stacks(recording);
    own_id = own_id < dictionary->frames->len ? own_id : 0;
    if (catalog->own_frames[own_id])
        return catalog->own_frames[own_id];
    const FrameEntry *entry = dictionary_frame(dictionary, own_id);
    const ImageEntry *mapped = dictionary_image(dictionary, entry->image);
    CatalogImage image = {recording_string(recording, mapped->path),
                          recording_string(recording, mapped->build_id)};
    /* Generated code lies somewhere else in each process. */
    bool has_address =
        entry->kind == FRAME_NATIVE && !frame_name(&catalog->style, recording, own_id, 0).is_folded;
    CatalogFrame frame = {
        .address = has_address ? entry->offset : 0,
        .kind = own_id ? entry->kind : FRAME_SYNTHETIC,
        .image = add_image(catalog, &image),
        .first_line = catalog->lines->len,
        .line_count = (uint32_t)frame_name_count(&catalog->style, recording, own_id),
    };
    frame.hash = hash_frame(catalog, own_id, &frame, &image);
    uint32_t next_id = catalog->frames->len;
    uint32_t id = intern(catalog, ENTRY_FRAME, frame.hash, catalog->frames, &frame);
    for (size_t depth = 0; id == next_id && depth < frame.line_count; depth++) {
        FrameName name = frame_name(&catalog->style, recording, own_id, depth);
        CatalogLine line = {id, add_function(catalog, &name, frame.image), name.file, name.line};
        g_array_append_val(catalog->lines, line);
    }
    return catalog->own_frames[own_id] = id;
}

static uint32_t push(Catalog *catalog, uint32_t parent, uint32_t frame_id)
{
    const CatalogFrame *frame = catalog_frame(catalog, frame_id);
    CatalogStack above = *catalog_stack(catalog, parent);
    bytes_put_uint(catalog->content, above.hash, sizeof above.hash);
    bytes_put_uint(catalog->content, frame->hash, sizeof frame->hash);
    CatalogStack stack = {take_hash(catalog), parent, frame_id,
                          catalog->calls->len + frame->line_count - 1};
    uint32_t next_id = catalog->stacks->len;
    uint32_t id = intern(catalog, ENTRY_STACK, stack.hash, catalog->stacks, &stack);
    for (uint32_t depth = 0; id == next_id && depth < frame->line_count; depth++) {
        CatalogCall call = {depth ? catalog->calls->len - 1 : above.call,
                            frame->first_line + depth};
        g_array_append_val(catalog->calls, call);
    }
    return id;
}

uint32_t catalog_add(Catalog *catalog, Recording *recording, uint64_t stack)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    if (catalog->recording != recording) {
        g_free(catalog->own_frames);
        g_free(catalog->own_stacks);
        catalog->recording = recording;
        catalog->own_frames = g_new0(uint32_t, dictionary->frames->len);
        catalog->own_stacks = g_new0(uint32_t, dictionary->stacks->len);
    }
    uint32_t *known = catalog->own_stacks;
    uint32_t at = stack < dictionary->stacks->len ? (uint32_t)stack : 0;
    if (known[at])
        return known[at];
    GArray *unseen = g_array_set_size(catalog->path, 0);
    do {
        g_array_append_val(unseen, at);
        at = dictionary_stack(dictionary, at)->parent;
    } while (at && !known[at]);
    uint32_t id = at ? known[at] : 0;
    for (guint i = unseen->len; i-- > 0;) {
        at = g_array_index(unseen, uint32_t, i);
        if (!id || !stack_is_folded(&catalog->style, recording, at))
            id = push(catalog, id, add_frame(catalog, dictionary_stack(dictionary, at)->frame));
        known[at] = id;
    }
    return id;
}

void catalog_path(const Catalog *catalog, uint32_t call, GArray *calls)
{
    guint depth = 0;
    for (uint32_t at = call; at; at = catalog_call(catalog, at)->parent)
        depth++;
    g_array_set_size(calls, depth);
    for (uint32_t at = call; at; at = catalog_call(catalog, at)->parent)
        g_array_index(calls, uint32_t, --depth) = at;
}

void catalog_fold(Catalog *catalog, uint32_t call, GString *text)
{
    catalog_path(catalog, call, catalog->path);
    g_string_truncate(text, 0);
    for (guint i = 0; i < catalog->path->len; i++) {
        uint32_t function = catalog_called(catalog, g_array_index(catalog->path, uint32_t, i));
        const char *name = catalog_function(catalog, function)->name;
        g_autofree char *escaped = is_plain_ascii(name) ? NULL : printable(name);
        if (i)
            g_string_append_c(text, ';');
        gsize start = text->len;
        g_strdelimit(g_string_append(text, escaped ? escaped : name)->str + start, ";", ':');
    }
}

const char *catalog_image_name(const Catalog *catalog, uint32_t image)
{
    return image ? path_tail(catalog_image(catalog, image)->path) : "";
}
