/* Interns images and frames by the hash of their content, and describes each stack that is merged. */
#include "export/core/catalog.h"

#include "util/bytes.h"
#include "util/printable.h"

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

typedef enum EntryKind { ENTRY_IMAGE, ENTRY_FRAME } EntryKind;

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

static uint32_t add_function(Catalog *catalog, Recording *recording, const FrameName *name,
                             uint32_t image)
{
    uint32_t id = function_set_add_name(catalog->identities, recording, name, GRAIN_FUNCTION) + 1;
    const char *file = *name->declared_in ? name->declared_in : name->file;
    if (id == catalog->functions->len)
        g_array_append_vals(catalog->functions, &(CatalogFunction){name->function, file, image}, 1);
    return id;
}

static uint64_t hash_frame(Catalog *catalog, Recording *recording, uint32_t own_id,
                           const CatalogFrame *frame, const CatalogImage *image)
{
    GByteArray *content = catalog->content;
    bytes_put_uint(content, frame->kind, 1);
    bytes_put_uint(content, frame->address, sizeof frame->address);
    bytes_put_string(content, path_tail(image->path));
    bytes_put_string(content, image->build_id);
    for (size_t depth = 0; depth < frame->line_count; depth++) {
        FrameName name = frame_name(&catalog->style, recording, own_id, depth);
        bytes_put_string(content, name.function);
        bytes_put_string(content, name.mangled);
        bytes_put_string(content, name.file);
        bytes_put_uint(content, name.line, sizeof name.line);
    }
    return take_hash(catalog);
}

static void add_frame(void *context, Recording *recording, uint32_t own_id, GArray *keys)
{
    Catalog *catalog = context;
    const StackDictionary *dictionary = recording_stacks(recording);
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
    frame.hash = hash_frame(catalog, recording, own_id, &frame, &image);
    uint32_t next_id = catalog->frames->len;
    uint32_t id = intern(catalog, ENTRY_FRAME, frame.hash, catalog->frames, &frame);
    for (size_t depth = 0; id == next_id && depth < frame.line_count; depth++) {
        FrameName name = frame_name(&catalog->style, recording, own_id, depth);
        CatalogLine line = {id, add_function(catalog, recording, &name, frame.image), name.mangled,
                            name.file, name.line};
        g_array_append_val(catalog->lines, line);
    }
    g_array_append_val(keys, id);
}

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
        .merger = stack_merger_new(style, MERGE_EQUAL_CALLS, add_frame, catalog),
        .identities = function_set_new(),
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
    stack_merger_free(catalog->merger);
    function_set_free(catalog->identities);
    g_free(catalog);
}

static void describe_stack(Catalog *catalog, MergedNode node)
{
    const CatalogFrame *frame = catalog_frame(catalog, (uint32_t)node.key);
    CatalogStack above = *catalog_stack(catalog, node.parent);
    bytes_put_uint(catalog->content, above.hash, sizeof above.hash);
    bytes_put_uint(catalog->content, frame->hash, sizeof frame->hash);
    CatalogStack stack = {take_hash(catalog), catalog->calls->len + frame->line_count - 1};
    g_array_append_val(catalog->stacks, stack);
    for (uint32_t depth = 0; depth < frame->line_count; depth++) {
        CatalogCall call = {depth ? catalog->calls->len - 1 : above.call,
                            frame->first_line + depth};
        g_array_append_val(catalog->calls, call);
    }
}

uint32_t catalog_add(Catalog *catalog, Recording *recording, uint64_t stack)
{
    uint32_t id = stack_merger_add(catalog->merger, recording, stack);
    while (catalog->stacks->len <= id)
        describe_stack(catalog, catalog_node(catalog, catalog->stacks->len));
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
