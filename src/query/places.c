/* Sums stacks by their leaves. */
#include "query/places.h"

#include "base/search.h"

#include <inttypes.h>

char *image_build_key(Recording *recording, uint64_t image)
{
    const ImageEntry *entry = dictionary_image(recording_stacks(recording), image);
    const char *path = recording_string(recording, entry->path);
    return entry->build_id
               ? g_strconcat(path_tail(path), "/", recording_string(recording, entry->build_id),
                             NULL)
               : g_strdup_printf("%s/%" PRIu64 "/%" PRIu64, path, entry->size, entry->modified_ns);
}

Place place_at(const FrameStyle *style, Recording *recording, uint32_t frame, size_t depth)
{
    const FrameEntry *entry = dictionary_frame(recording_stacks(recording), frame);
    Place place = {recording, entry, frame_name(style, recording, frame, depth),
                   frame_name(style, recording, frame, 0)};
    place.has_address = entry->offset && entry->kind <= FRAME_GENERATED && !place.name.is_folded;
    return place;
}

static void add_recording(const Query *query, Recording *recording, GHashTable *positions,
                          GArray *places)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    g_autofree uint64_t *stack_weights = query_stack_weights(query, recording);
    g_autofree uint64_t *weights = g_new0(uint64_t, dictionary->frames->len);
    for (guint stack = 0; stack < dictionary->stacks->len; stack++) {
        uint32_t frame = stack_weights[stack] ? stack_leaf(&query->style, recording, stack) : 0;
        weights[frame < dictionary->frames->len ? frame : 0] += stack_weights[stack];
    }
    for (guint id = 0; id < dictionary->frames->len; id++) {
        if (!weights[id])
            continue;
        size_t depth = frame_name_count(&query->style, recording, id) - 1;
        Place place = place_at(&query->style, recording, id, depth);
        const FrameEntry *frame = place.frame;
        g_autofree char *build = image_build_key(recording, frame->image);
        g_autofree char *key =
            g_strdup_printf("%s %" PRIx64 " %u %s", build, place.has_address ? frame->offset : 0,
                            place.name.line, place.name.function);
        guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, key));
        if (!position) {
            position = g_array_append_val(places, place)->len;
            g_hash_table_insert(positions, g_steal_pointer(&key), GUINT_TO_POINTER(position));
        }
        g_array_index(places, Place, position - 1).weight += weights[id];
    }
}

static int compare_places(const void *left, const void *right)
{
    return compare_u64(((const Place *)right)->weight, ((const Place *)left)->weight);
}

GArray *query_places(const Query *query, uint64_t *whole)
{
    GArray *places = g_array_new(false, false, sizeof(Place));
    g_autoptr(GHashTable) positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < query->recordings->len; i++)
        add_recording(query, query->recordings->pdata[i], positions, places);
    g_array_sort(places, compare_places);
    *whole = 0;
    for (guint i = 0; i < places->len; i++)
        *whole += g_array_index(places, Place, i).weight;
    return places;
}
