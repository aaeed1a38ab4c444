/* What the hooks of the heap share: which blocks are traced, and their records. */
#pragma once

#include "runtime/heap/sampled_set.h"
#include "runtime/runtime.h"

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
    uint64_t interval = runtime.settings.heap_interval_bytes;
    return interval && (interval == HEAP_EXACT || sampled_set_may_hold(block));
}

/* Whether the recorder must hear that this block is going. */
ALWAYS_INLINE bool heap_releases(const void *block)
{
    uint64_t interval = runtime.settings.heap_interval_bytes;
    return block && (interval == HEAP_EXACT || (interval && sampled_set_remove(block)));
}

ALWAYS_INLINE void heap_remember(const void *block)
{
    if (runtime.settings.heap_interval_bytes > HEAP_EXACT)
        sampled_set_add(block);
}

ALWAYS_INLINE bool heap_is_temporary(const void *block)
{
    return block == heap_local.last_block &&
           heap_local.bytes_to_sample == heap_local.bytes_at_last_block;
}

enum { REGION_BITS = 20, REGION_SLOTS = 4096 };

/* For each region of addresses: NULL, the one thread that has had blocks there, or this array. */
extern RUNTIME_HIDDEN const void *heap_region_users[REGION_SLOTS];

/* Whether only this thread has had blocks near this one. Call it before each record of a block. */
ALWAYS_INLINE bool heap_is_private(const RuntimeThread *thread, uint64_t address)
{
    const void **slot = &heap_region_users[(address >> REGION_BITS) % REGION_SLOTS];
    const void *user = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (LIKELY(user == thread))
        return true;
    if (user != heap_region_users &&
        (user || !__atomic_compare_exchange_n(slot, &user, thread, false, __ATOMIC_SEQ_CST,
                                              __ATOMIC_RELAXED)))
        __atomic_store_n(slot, heap_region_users, __ATOMIC_SEQ_CST);
    return false;
}

/* A private block's record has no cause in another thread, so its clock need not wait for earlier
 * work. Another's does, and is read first so that the walk is no part of that work. */
ALWAYS_INLINE void heap_send(RuntimeThread *thread, RecordKind kind, const uint32_t *known_stack,
                             BlockRecord body, size_t body_bytes)
{
    uint64_t ticks = LIKELY(heap_is_private(thread, body.address)) ? ticks_unordered(&runtime.ticks)
                                                                   : runtime_now();
    uint32_t stack = known_stack ? *known_stack : runtime_stack(thread);
    void *room = sender_reserve_at(&thread->hooks, kind, ticks, stack, body_bytes);
    if (UNLIKELY(!room))
        return;
    memcpy(room, &body, body_bytes);
    runtime_commit(thread);
}

/* `known_stack` is NULL, or a token that saves the walk.
 * Send it after the allocator has returned the block, and before the program has it. */
ALWAYS_INLINE void heap_send_allocation(RuntimeThread *thread, const uint32_t *known_stack,
                                        const void *block, size_t size)
{
    heap_remember(block);
    heap_local.last_block = block;
    heap_local.bytes_at_last_block = heap_local.bytes_to_sample;
    heap_send(thread, RECORD_ALLOCATE, known_stack, (BlockRecord){(uintptr_t)block, size},
              sizeof(BlockRecord));
}

/* Send it before the allocator gets the block, which another thread may then be given. */
ALWAYS_INLINE void heap_send_free(RuntimeThread *thread, const void *block)
{
    /* The allocator is about to read the block's header, which can arrive during the walk. */
    __builtin_prefetch((const size_t *)block - 1, 1);
    if (heap_releases(block))
        heap_send(thread, heap_is_temporary(block) ? RECORD_FREE_TEMPORARY : RECORD_FREE, NULL,
                  (BlockRecord){(uintptr_t)block}, sizeof block);
}

/* A call of realloc, or of its like. The thread stays inside from its beginning to its end. */
typedef struct HeapResize {
    RuntimeThread *thread; /* or NULL */
    const void *old;
    size_t size;
    bool needs_stack;
    uint32_t stack; /* the caller's to set */
    bool releases_old;
    bool takes_new;
} HeapResize;

ALWAYS_INLINE HeapResize heap_begin_resize(const void *old, size_t size)
{
    bool is_temporary = heap_is_temporary(old);
    bool takes_new = !heap_passes_over(size) && heap_takes(size);
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return (HeapResize){0};
    bool releases_old = heap_releases(old);
    if (releases_old)
        heap_send(thread, is_temporary ? RECORD_RESIZE_TEMPORARY : RECORD_RESIZE, &(uint32_t){0},
                  (BlockRecord){(uintptr_t)old}, sizeof old);
    return (HeapResize){thread, old, size, takes_new || releases_old, 0, releases_old, takes_new};
}

ALWAYS_INLINE void heap_end_resize(const HeapResize *resize, const void *block, bool has_failed)
{
    if (!resize->thread)
        return;
    if (resize->releases_old)
        runtime_send(resize->thread, has_failed ? RECORD_RESIZE_FAILED : RECORD_RESIZE_DONE,
                     resize->stack, &resize->old, sizeof resize->old);
    if (resize->releases_old && has_failed)
        heap_remember(resize->old);
    if (resize->takes_new && block)
        heap_send_allocation(resize->thread, &resize->stack, block, resize->size);
    runtime_leave();
}

/* Whether an address is in the library that holds the next malloc, if that is not the C library. */
bool heap_is_in_other_allocator(const void *address);
