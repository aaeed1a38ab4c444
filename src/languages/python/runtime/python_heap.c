/* Traces Python's own allocator, through the interface that tracemalloc uses. The thread stays inside the
 * runtime meanwhile, so that neither an arena nor a large block's malloc is counted again. */
#include "languages/python/runtime/python.h"
#include "runtime/heap/heap.h"

enum { DOMAIN_MEMORY = 1, DOMAIN_OBJECTS = 2 };

/* PyMemAllocatorEx */
typedef struct PythonAllocator {
    void *context;
    void *(*allocate)(void *context, size_t size);
    void *(*allocate_zeroed)(void *context, size_t count, size_t size);
    void *(*resize)(void *context, void *block, size_t size);
    void (*release)(void *context, void *block);
} PythonAllocator;

typedef void AllocatorAccess(int domain, PythonAllocator *allocator);

ALWAYS_INLINE void *end_allocation(RuntimeThread *thread, void *block, size_t size)
{
    if (!thread)
        return block;
    if (block && !heap_passes_over(size) && heap_takes(size))
        heap_send_allocation(
            thread, &(uint32_t){python_stack_of_object(thread, __builtin_return_address(0))}, block,
            size);
    runtime_leave();
    return block;
}

static void *allocate(void *context, size_t size)
{
    const PythonAllocator *next = context;
    RuntimeThread *thread = runtime_enter();
    return end_allocation(thread, next->allocate(next->context, size), size);
}

static void *allocate_zeroed(void *context, size_t count, size_t size)
{
    const PythonAllocator *next = context;
    RuntimeThread *thread = runtime_enter();
    return end_allocation(thread, next->allocate_zeroed(next->context, count, size), count * size);
}

static void *resize(void *context, void *old, size_t size)
{
    const PythonAllocator *next = context;
    HeapResize change = heap_begin_resize(old, size);
    if (change.needs_stack)
        change.stack = python_stack_of_object(change.thread, __builtin_return_address(0));
    void *block = next->resize(next->context, old, size);
    heap_end_resize(&change, block, !block);
    return block;
}

/* An object is freed wherever its last reference goes. That tells little, so no stack is walked. */
static void release(void *context, void *block)
{
    const PythonAllocator *next = context;
    RuntimeThread *thread = block ? runtime_enter() : NULL;
    if (thread && heap_releases(block))
        heap_send(thread, heap_is_temporary(block) ? RECORD_FREE_TEMPORARY : RECORD_FREE,
                  &(uint32_t){0}, (BlockRecord){(uintptr_t)block}, sizeof block);
    next->release(next->context, block);
    if (thread)
        runtime_leave();
}

/* Every block has room for the head of an object. */
static void release_object(void *context, void *block)
{
    LoadedPython *python = &loaded_python;
    if (block && *(const uint64_t *)((uintptr_t)block + python->interpreter.at[PY_OBJECT_TYPE]) ==
                     python->interpreter.code_type)
        __atomic_fetch_add(&python->freed_codes, 1, __ATOMIC_RELAXED);
    release(context, block);
}

void python_heap_begin(void)
{
    static PythonAllocator wrapped[DOMAIN_OBJECTS + 1];
    AllocatorAccess *get = (AllocatorAccess *)python_export("PyMem_GetAllocator");
    AllocatorAccess *set = (AllocatorAccess *)python_export("PyMem_SetAllocator");
    if (!runtime.settings.heap_interval_bytes || !get || !set)
        return;
    /* Without a GIL an object's head is longer than the least block. */
    loaded_python.sees_frees = !loaded_python.interpreter.is_free_threaded;
    for (int domain = DOMAIN_MEMORY; domain <= DOMAIN_OBJECTS; domain++) {
        bool looks_for_code = domain == DOMAIN_OBJECTS && loaded_python.sees_frees;
        get(domain, &wrapped[domain]);
        set(domain, &(PythonAllocator){&wrapped[domain], allocate, allocate_zeroed, resize,
                                       looks_for_code ? release_object : release});
    }
}
