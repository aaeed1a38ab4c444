/* Reads the words of a live thread's memory for one walk, with few system calls. */
#pragma once

#include "unwind/memory.h"

#include <sys/types.h>

enum { LIVE_STACK_BYTES = 32 << 10, LIVE_BLOCK_BYTES = 1 << 10, LIVE_BLOCKS = 64 };

typedef struct LiveMemory {
    pid_t task;
    uint64_t sp;
    int error;    /* why the last read failed, or 0 */
    bool is_used; /* the thread's memory has been read */
    StackMemory stack;
    uint64_t starts[LIVE_BLOCKS];
    uint8_t stack_bytes[LIVE_STACK_BYTES];
    uint8_t blocks[LIVE_BLOCKS][LIVE_BLOCK_BYTES];
} LiveMemory;

/* With a `task` of 0 nothing can be read. */
void live_memory_begin(LiveMemory *live, pid_t task, uint64_t sp);

/* A StackMemory's `read_outside`, for a context of LiveMemory. */
bool live_memory_read(void *live, uint64_t address, uint64_t *word);
