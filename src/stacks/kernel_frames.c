/* Keeps an image for the kernel, and one for each module that a stack passes through. */
#include "stacks/kernel_frames.h"

#include "util/id_map.h"

typedef struct KernelImage {
    uint64_t start;
    uint64_t size;
    char *path;
    uint32_t id; /* 0 until it is used */
} KernelImage;

typedef struct UnnamedKernelFrame {
    uint64_t address;
    uint32_t id;
} UnnamedKernelFrame;

struct KernelFrames {
    Resolver *resolver;
    StackWriter *stacks;
    char *build_id;
    GArray *images; /* the kernel's comes first */
    IdMap by_address;
    GHashTable *by_name;
    GArray *unnamed;
};

static void clear_image(void *image)
{
    g_free(((KernelImage *)image)->path);
}

KernelFrames *kernel_frames_new(Resolver *resolver, uint64_t start, const char *build_id)
{
    KernelFrames *frames = g_new(KernelFrames, 1);
    *frames =
        (KernelFrames){resolver,
                       resolver_stack_writer(resolver),
                       g_strdup(build_id),
                       g_array_new(false, false, sizeof(KernelImage)),
                       .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .unnamed = g_array_new(false, false, sizeof(UnnamedKernelFrame))};
    g_array_set_clear_func(frames->images, clear_image);
    g_array_append_vals(frames->images, &(KernelImage){start, .path = g_strdup(NAME_KERNEL)}, 1);
    return frames;
}

void kernel_frames_free(KernelFrames *frames)
{
    kernel_frames_give_up(frames);
    g_array_unref(frames->unnamed);
    g_hash_table_unref(frames->by_name);
    id_map_clear(&frames->by_address);
    g_array_unref(frames->images);
    g_free(frames->build_id);
    g_free(frames);
}

static char *path_of_module(const char *name)
{
    return g_strdup_printf(KERNEL_IMAGE_PREFIX " %s]", name);
}

void kernel_frames_add_module(KernelFrames *frames, const char *name, uint64_t start, uint64_t size)
{
    g_array_append_vals(frames->images, &(KernelImage){start, size, path_of_module(name)}, 1);
}

static const KernelImage *use_image(KernelFrames *frames, guint index)
{
    KernelImage *image = &g_array_index(frames->images, KernelImage, index);
    if (!image->id)
        image->id =
            resolver_add_image(frames->resolver, image->path, index ? NULL : frames->build_id);
    return image;
}

uint32_t kernel_frames_at(KernelFrames *frames, uint64_t address)
{
    uint32_t *id = id_map_slot(&frames->by_address, address, 0);
    if (*id)
        return *id;
    /* A module's size counts its data, which lies elsewhere, so the nearest start wins. */
    const KernelImage *images = (const void *)frames->images->data;
    guint index = 0;
    for (guint i = 1; i < frames->images->len; i++)
        if (address - images[i].start < images[i].size &&
            (!index || images[i].start > images[index].start))
            index = i;
    const KernelImage *image = use_image(frames, index);
    *id = stack_writer_add_frame(frames->stacks, FRAME_NATIVE, image->id, address - image->start);
    g_array_append_vals(frames->unnamed, &(UnnamedKernelFrame){address, *id}, 1);
    return *id;
}

uint32_t kernel_frames_named(KernelFrames *frames, const char *function, const char *module)
{
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(frames->by_name, function));
    if (id)
        return id;
    g_autofree char *path = module ? path_of_module(module) : NULL;
    guint index = path ? frames->images->len - 1 : 0;
    while (index && !g_str_equal(path, g_array_index(frames->images, KernelImage, index).path))
        index--;
    id = stack_writer_add_frame(frames->stacks, FRAME_NATIVE, use_image(frames, index)->id, 0);
    stack_writer_name_frame(frames->stacks, id, &(Symbol){.function = function}, 1);
    g_hash_table_insert(frames->by_name, g_strdup(function), GUINT_TO_POINTER(id));
    return id;
}

size_t kernel_frames_name(KernelFrames *frames, const KernelSymbols *symbols, uint64_t shift,
                          bool takes_modules)
{
    UnnamedKernelFrame *unnamed = (void *)frames->unnamed->data;
    guint left = 0;
    for (guint i = 0; i < frames->unnamed->len; i++) {
        const char *name =
            symbols ? kernel_symbols_find(symbols, unnamed[i].address + shift, takes_modules)
                    : NULL;
        if (name)
            stack_writer_name_frame(frames->stacks, unnamed[i].id, &(Symbol){.function = name}, 1);
        else
            unnamed[left++] = unnamed[i];
    }
    g_array_set_size(frames->unnamed, left);
    return left;
}

void kernel_frames_give_up(KernelFrames *frames)
{
    for (guint i = 0; i < frames->unnamed->len; i++)
        stack_writer_name_frame(frames->stacks,
                                g_array_index(frames->unnamed, UnnamedKernelFrame, i).id,
                                &(Symbol){.function = NAME_KERNEL}, 1);
    g_array_set_size(frames->unnamed, 0);
}
