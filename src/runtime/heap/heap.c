/* Hooks of the malloc family. Each one's common case, a call that is not traced, is a tail call. */
#include "runtime/heap/heap.h"

#include "runtime/exports.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#define OUT_OF_LINE static __attribute__((noinline))

const void *heap_region_users[REGION_SLOTS];

DECLARE_NEXT(malloc);
DECLARE_NEXT(calloc);
DECLARE_NEXT(realloc);
DECLARE_NEXT(free);
DECLARE_NEXT(posix_memalign);
DECLARE_NEXT(aligned_alloc);
DECLARE_NEXT(memalign);
DECLARE_NEXT(valloc);
DECLARE_NEXT(pvalloc);

bool heap_is_in_other_allocator(const void *address)
{
    const struct link_map *allocator = object_at(NEXT(malloc));
    return allocator != libc_object() && allocator == object_at(address);
}

/* The thread stays inside while the allocator runs, so that a block is counted only once. */
ALWAYS_INLINE RuntimeThread *begin_allocation(size_t size)
{
    return heap_takes(size) ? runtime_enter() : NULL;
}

ALWAYS_INLINE void *end_allocation(RuntimeThread *thread, void *block, size_t size)
{
    if (!thread)
        return block;
    if (LIKELY(block))
        heap_send_allocation(thread, NULL, block, size);
    runtime_leave();
    return block;
}

OUT_OF_LINE void trace_free(void *block)
{
    RuntimeThread *thread = block ? runtime_enter() : NULL;
    if (thread)
        heap_send_free(thread, block);
    NEXT(free)(block);
    if (thread)
        runtime_leave();
}

OUT_OF_LINE void *trace_realloc(void *old, size_t size)
{
    HeapResize resize = heap_begin_resize(old, size);
    resize.stack = resize.needs_stack ? runtime_stack(resize.thread) : 0;
    void *block = NEXT(realloc)(old, size);
    heap_end_resize(&resize, block, !block && size);
    return block;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
/* A size that overflows fails, and so is never recorded. */
#define ALLOCATION_HOOK(name, parameters, arguments, bytes)                                     \
    OUT_OF_LINE void *trace_##name parameters                                                   \
    {                                                                                           \
        RuntimeThread *thread = begin_allocation(bytes);                                        \
        return end_allocation(thread, NEXT(name) arguments, bytes);                             \
    }                                                                                           \
    RUNTIME_EXPORT void *name parameters                                                        \
    {                                                                                           \
        return LIKELY(heap_passes_over(bytes)) ? NEXT(name) arguments : trace_##name arguments; \
    }

ALLOCATION_HOOK(malloc, (size_t size), (size), size)
ALLOCATION_HOOK(calloc, (size_t count, size_t size), (count, size), (count * size))
ALLOCATION_HOOK(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATION_HOOK(memalign, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATION_HOOK(valloc, (size_t size), (size), size)
ALLOCATION_HOOK(pvalloc, (size_t size), (size), size)

RUNTIME_EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    RuntimeThread *thread = heap_passes_over(size) ? NULL : begin_allocation(size);
    int error = NEXT(posix_memalign)(block, alignment, size);
    end_allocation(thread, error ? NULL : *block, size);
    return error;
}

RUNTIME_EXPORT void free(void *block)
{
    if (UNLIKELY(heap_may_know(block)))
        trace_free(block);
    else
        NEXT(free)(block);
}

RUNTIME_EXPORT void *realloc(void *old, size_t size)
{
    return LIKELY(!heap_may_know(old) && heap_passes_over(size)) ? NEXT(realloc)(old, size)
                                                                 : trace_realloc(old, size);
}

/* As the C library does, it calls whichever realloc comes first, which may be the program's. */
RUNTIME_EXPORT void *reallocarray(void *old, size_t count, size_t size)
{
    static void *(*volatile const first_realloc)(void *, size_t) = realloc;
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes))
        return first_realloc(old, bytes);
    errno = ENOMEM;
    return NULL;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)

static __attribute__((constructor)) void look_for_own_allocator(void)
{
    RuntimeThread *thread = runtime_settings()->heap_interval_bytes ? runtime_enter() : NULL;
    if (!thread)
        return;
    if (exports_is_defined_earlier("malloc"))
        runtime_send(thread, RECORD_OWN_ALLOCATOR, 0, "", 1);
    runtime_leave();
}
