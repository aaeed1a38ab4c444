/* A stack is read in order, so it has one long window. Other memory has many short blocks. */
#include "stacks/live_memory.h"

#include "base/hash.h"
#include "stacks/live_process.h"

#include <errno.h>

#define USUAL_STACK_BYTES (8ULL << 20)

void live_memory_begin(LiveMemory *live, pid_t task, uint64_t sp)
{
    live->task = task;
    live->sp = sp;
    live->error = 0;
    live->is_used = false;
    live->stack = (StackMemory){0};
    memset(live->starts, 0, sizeof live->starts);
}

static size_t fetch(LiveMemory *live, uint64_t start, void *out, size_t size)
{
    size = live->task ? live_process_read(live->task, start, out, size) : 0;
    live->error = size || !live->task ? 0 : errno;
    live->is_used = true;
    return size;
}

static bool read_stack(LiveMemory *live, uint64_t address, uint64_t *word)
{
    /* Saved registers lie just below the return address, which is read first. */
    uint64_t start = address & ~(uint64_t)4095;
    if (!stack_memory_holds(&live->stack, address))
        live->stack = (StackMemory){start, fetch(live, start, live->stack_bytes, LIVE_STACK_BYTES),
                                    live->stack_bytes};
    return stack_memory_read(&live->stack, address, word);
}

bool live_memory_read(void *context, uint64_t address, uint64_t *word)
{
    LiveMemory *live = context;
    if (address - live->sp < USUAL_STACK_BYTES || address % sizeof *word)
        return read_stack(live, address, word);
    uint64_t start = address & -(uint64_t)LIVE_BLOCK_BYTES;
    size_t slot = hash_pair(start, 0) % LIVE_BLOCKS;
    if (!start ||
        (live->starts[slot] != start && !fetch(live, start, live->blocks[slot], LIVE_BLOCK_BYTES)))
        return false;
    live->starts[slot] = start;
    memcpy(word, live->blocks[slot] + (address - start), sizeof *word);
    return true;
}
