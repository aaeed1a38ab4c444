/* Stacks in brief, to tell how alike two are. */
#pragma once

#include "format/stack_writer.h"

enum { STACK_PATH_KEYS = 126, STACK_PART_BYTES = 64 };

/* From the root on, each frame has a key for its function
 * and one for its part of that function. The last key stands for all that has no room. */
typedef struct StackPath {
    uint16_t count;
    uint16_t keys[STACK_PATH_KEYS];
} StackPath;

/* Returns a table of keys, by the id of the frame. */
GArray *frame_keys_new(void);

/* `function` is any number that tells the frame's function from others. */
void frame_keys_set(GArray *keys, uint32_t frame, uint64_t function, uint64_t address);

/* It leaves out the frames that have no keys. */
void stack_path_find(const GArray *keys, const StackWriter *stacks, uint32_t stack,
                     StackPath *path);
