/* Gives each frame of code two short hashes, and lines those of a stack up from its root. */
#include "stacks/stack_path.h"

#include "base/hash.h"

typedef struct FrameKeys {
    uint16_t function; /* never 0 for a frame of code */
    uint16_t part;
} FrameKeys;

GArray *frame_keys_new(void)
{
    return g_array_new(false, true, sizeof(FrameKeys));
}

void frame_keys_set(GArray *keys, uint32_t frame, uint64_t function, uint64_t address)
{
    if (frame >= keys->len)
        g_array_set_size(keys, frame + 1);
    g_array_index(keys, FrameKeys, frame) =
        (FrameKeys){(uint16_t)(hash_pair(function, 0) | 1), (uint16_t)(address / STACK_PART_BYTES)};
}

void stack_path_find(const GArray *keys, const StackWriter *stacks, uint32_t stack, StackPath *path)
{
    enum { ROOM = STACK_PATH_KEYS / 2 };
    /* The frames come innermost first, so the ring ends up with the outermost. */
    FrameKeys ring[ROOM];
    uint64_t inner_hash = 0;
    size_t count = 0;
    while (stack) {
        uint32_t frame = stack_writer_pop(stacks, &stack);
        if (frame >= keys->len || !g_array_index(keys, FrameKeys, frame).function)
            continue;
        if (count >= ROOM)
            inner_hash = hash_pair(inner_hash, ring[count % ROOM].function);
        ring[count++ % ROOM] = g_array_index(keys, FrameKeys, frame);
    }
    for (path->count = 0; count && path->count < STACK_PATH_KEYS;) {
        FrameKeys pair = ring[--count % ROOM];
        path->keys[path->count++] = pair.function;
        path->keys[path->count++] = pair.part;
    }
    if (count)
        path->keys[STACK_PATH_KEYS - 1] = (uint16_t)inner_hash;
}
