/* What the hooks of the heap share: which blocks are traced, and their records. */
#pragma once

#include "runtime/runtime.h"
#include "runtime/sampled_set.h"

typedef struct HeapLocal {
    uint64_t bytes_to_sample; /* always 0 if tracing is exact */
    uint64_t random;          /* 0 until the thread's first draw */
    /* If both are still so at a free, the thread has allocated nothing since that block. */
    const void *last_block;
    uint64_t bytes_at_last_block;
} HeapLocal;

extern RUNTIME_HIDDEN __thread HeapLocal heap_local;

/* The whole cost of an allocation that is not sampled. An empty one counts as a byte. */
ALWAYS_INLINE bool heap_passes_over(size_t size)
{
    if (size >= heap_local.bytes_to_sample)
        return false;
    heap_local.bytes_to_sample -= size + 1;
    return true;
}

/* Private to heap_takes. */
bool heap_draw_sample(size_t size);

/* After heap_passes_over gave false: whether to record the allocation. */
ALWAYS_INLINE bool heap_takes(size_t size)
{
    return runtime.settings.heap_interval_bytes == HEAP_EXACT || heap_draw_sample(size);
}

ALWAYS_INLINE bool heap_may_know(const void *block)
{
    return runtime.settings.heap_interval_bytes == HEAP_EXACT || sampled_set_may_hold(block);
}

/* Whether the recorder must hear that this block is going. */
ALWAYS_INLINE bool heap_releases(const void *block)
{
    uint64_t interval = runtime.settings.heap_interval_bytes;
    return block && (interval == HEAP_EXACT || (interval && sampled_set_remove(block)));
}

ALWAYS_INLINE void heap_remember(const void *block)
{
    if (runtime.settings.heap_interval_bytes != HEAP_EXACT)
        sampled_set_add(block);
}

ALWAYS_INLINE bool heap_is_temporary(const void *block)
{
    return block == heap_local.last_block &&
           heap_local.bytes_to_sample == heap_local.bytes_at_last_block;
}

/* Send it after the allocator has returned the block, and before the program has it. */
ALWAYS_INLINE void heap_send_allocation(RuntimeThread *thread, uint32_t stack, const void *block,
                                        size_t size)
{
    heap_remember(block);
    heap_local.last_block = block;
    heap_local.bytes_at_last_block = heap_local.bytes_to_sample;
    runtime_send(thread, RECORD_ALLOCATE, stack, &(BlockRecord){(uintptr_t)block, size},
                 sizeof(BlockRecord));
}

/* Send it before the allocator gets the block, which another thread may then be given. */
ALWAYS_INLINE void heap_send_free(RuntimeThread *thread, const void *block)
{
    if (heap_releases(block))
        runtime_send(thread, heap_is_temporary(block) ? RECORD_FREE_TEMPORARY : RECORD_FREE,
                     runtime_stack(thread), &block, sizeof block);
}

/* Whether an address is in the library that holds the next malloc, if that is not the C library. */
bool heap_is_in_other_allocator(const void *address);
