/* Fills the room from its start. */
#include "stacks/stack_windows.h"

#include "stacks/live_process.h"

bool stack_windows_add(StackWindows *windows, uint64_t address, size_t size)
{
    if (windows->count == MAX_STACK_WINDOWS)
        return false;
    uint8_t *bytes = windows->room + windows->used_bytes;
    size = live_process_read(windows->task, address, bytes,
                             MIN(size, STACK_WINDOW_ROOM - windows->used_bytes));
    if (size)
        windows->all[windows->count++] = (StackMemory){address, size, bytes};
    windows->used_bytes += size;
    return size;
}

bool stack_windows_read(void *windows, uint64_t address, uint64_t *word)
{
    const StackWindows *copies = windows;
    for (size_t i = 0; i < copies->count; i++)
        if (stack_memory_read(&copies->all[i], address, word))
            return true;
    return false;
}
