/* Copies of the other stacks that a thread has switched from, which are made while it is stopped. */
#pragma once

#include "unwind/memory.h"
#include "unwind/registers.h"

#include <sys/types.h>

enum { MAX_STACK_WINDOWS = 6, STACK_WINDOW_ROOM = 20 << 10 };

typedef struct StackWindows {
    pid_t task;
    size_t count;
    size_t used_bytes;
    StackMemory all[MAX_STACK_WINDOWS];
    uint8_t room[STACK_WINDOW_ROOM];
} StackWindows;

/* A language's way to find those stacks. It is a value, since the thread that makes the stops may
 * use it after the language is done with the process. */
typedef struct WindowFinder {
    /* `copy` reads the windows too, as they are added. */
    void (*find)(const uint64_t facts[2], const Registers *registers, const StackMemory *copy,
                 StackWindows *windows);
    uint64_t facts[2];
} WindowFinder;

/* Copies up to `size` bytes of the task's memory. Returns false if it got none. */
bool stack_windows_add(StackWindows *windows, uint64_t address, size_t size);

/* A StackMemory's `read_outside`, for a context of StackWindows. */
bool stack_windows_read(void *windows, uint64_t address, uint64_t *word);
