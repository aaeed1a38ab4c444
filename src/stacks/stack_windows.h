/* What is kept of a thread while it is stopped, besides its stack: copies of the other stacks that it has
 * switched from, or an interpreter's frames. */
#pragma once

#include "unwind/memory.h"
#include "unwind/registers.h"

#include <sys/types.h>

enum { MAX_STACK_WINDOWS = 6, STACK_WINDOW_ROOM = 20 << 10, STACK_SAVED_ROOM = 64 << 10 };

typedef struct StackWindows {
    pid_t task;
    size_t count;
    size_t used_bytes;
    StackMemory all[MAX_STACK_WINDOWS];
    uint8_t room[STACK_WINDOW_ROOM];
    bool has_saved;
    uint64_t saved[STACK_SAVED_ROOM / sizeof(uint64_t)]; /* for StackMemory's field of that name */
} StackWindows;

/* A language's way to find those. It is a value, since the thread that makes the stops may use it after the
 * language is done with the process, though not after the sources have closed. */
typedef struct WindowFinder {
    /* `copy` reads the windows too, as they are added. */
    void (*find)(const uint64_t facts[3], const Registers *registers, const StackMemory *copy,
                 StackWindows *windows);
    uint64_t facts[3];
} WindowFinder;

/* Copies up to `size` bytes of the task's memory. Returns false if it got none. */
bool stack_windows_add(StackWindows *windows, uint64_t address, size_t size);

/* A StackMemory's `read_outside`, for a context of StackWindows. */
bool stack_windows_read(void *windows, uint64_t address, uint64_t *word);
