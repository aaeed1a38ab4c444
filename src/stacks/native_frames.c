/* Interns frames by their image and their address in its file. */
#include "stacks/native_frames.h"

#include "stacks/stack_path.h"
#include "symbols/files/debug_file.h"
#include "symbols/files/package.h"

enum { NOTABLE_SAMPLES = 25, NOTABLE_PERCENT = 10 };

typedef struct NativeFrame {
    Image *image; /* NULL for a frame of another kind */
    uint32_t samples;
    bool is_folded;
} NativeFrame;

struct NativeFrames {
    StackWriter *stacks;
    ImageSet *images;
    Namer *namer;
    GArray *keys;
    IdMap by_address; /* and image */
    IdMap by_caller;  /* and the folded frame */
    GArray *all;      /* by id */
    uint64_t samples;
};

NativeFrames *native_frames_new(StackWriter *stacks, ImageSet *images, Namer *namer, GArray *keys)
{
    NativeFrames *frames = g_new(NativeFrames, 1);
    *frames = (NativeFrames){stacks, images, namer, keys,
                             .all = g_array_new(false, true, sizeof(NativeFrame))};
    return frames;
}

void native_frames_free(NativeFrames *frames)
{
    id_map_clear(&frames->by_address);
    id_map_clear(&frames->by_caller);
    g_array_unref(frames->all);
    g_free(frames);
}

static uint32_t add(NativeFrames *frames, Image *image, NameRequest request)
{
    request.frame =
        stack_writer_add_frame(frames->stacks, FRAME_NATIVE, image->id, request.address);
    image_set_use(frames->images, image);
    request.image = image;
    request.function_start = image_function_start(image, request.address);
    g_array_set_size(frames->all, request.frame);
    g_array_append_vals(frames->all,
                        &(NativeFrame){image, 0, image_is_folded_at(image, request.address)}, 1);
    frame_keys_set(frames->keys, request.frame, hash_pair(image->id, request.function_start),
                   request.address);
    namer_request(frames->namer, request);
    return request.frame;
}

uint32_t native_frames_get(NativeFrames *frames, const Mapping *mapping, uint64_t address)
{
    uint64_t offset = address - mapping->bias;
    uint32_t *frame = id_map_slot(&frames->by_address, offset, mapping->image->id);
    if (!*frame)
        *frame = add(frames, mapping->image, (NameRequest){.address = offset});
    return *frame;
}

uint32_t native_frames_get_called(NativeFrames *frames, const Mapping *mapping, uint64_t address,
                                  const AddressSpace *space, uint64_t caller)
{
    uint32_t plain = native_frames_get(frames, mapping, address);
    const Mapping *outer = G_UNLIKELY(g_array_index(frames->all, NativeFrame, plain).is_folded)
                               ? address_space_find(space, caller)
                               : NULL;
    if (!outer || !outer->image || !outer->image->binary)
        return plain;
    uint32_t *frame =
        id_map_slot(&frames->by_caller, native_frames_get(frames, outer, caller), plain);
    if (!*frame)
        *frame = add(frames, mapping->image,
                     (NameRequest){.address = address - mapping->bias,
                                   .caller_image = outer->image,
                                   .return_address = caller + 1 - outer->bias});
    return *frame;
}

const Image *native_frames_image(const NativeFrames *frames, uint32_t frame)
{
    return frame < frames->all->len ? g_array_index(frames->all, NativeFrame, frame).image : NULL;
}

void native_frames_count(NativeFrames *frames, uint32_t frame)
{
    frames->samples++;
    if (frame < frames->all->len)
        g_array_index(frames->all, NativeFrame, frame).samples++;
}

static void warn_of_stripping(const Image *image, ImageWarnings *warnings)
{
    g_autofree char *package = debug_package_of(image->binary);
    g_autofree char *link = debug_file_link(image->binary);
    g_autofree char *remedy =
        package ? g_strdup_printf("install %s from the distribution's debug repository, or set "
                                  "DEBUGINFOD_URLS to its debuginfod server",
                                  package)
        : link  ? g_strdup_printf("put its debug file %s, of the same build, beside it", link)
                : g_strdup("build it with its symbols, or set DEBUGINFOD_URLS");
    image_warnings_add(warnings, "are stripped", image->path,
                       "is stripped, so some of its functions are shown by their addresses; %s",
                       remedy);
}

void native_frames_warn_of_unnamed(const NativeFrames *frames, ImageWarnings *warnings)
{
    g_autoptr(GHashTable) sums = g_hash_table_new(NULL, NULL);
    uint64_t least = MAX(NOTABLE_SAMPLES, frames->samples * NOTABLE_PERCENT / 100);
    for (guint id = 0; id < frames->all->len; id++) {
        NativeFrame frame = g_array_index(frames->all, NativeFrame, id);
        if (!frame.image || !frame.samples || !namer_lacks_symbol(frames->namer, id))
            continue;
        size_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(sums, frame.image));
        g_hash_table_insert(sums, frame.image, GSIZE_TO_POINTER(before + frame.samples));
        if (before < least && before + frame.samples >= least)
            warn_of_stripping(frame.image, warnings);
    }
}
