/* Hooks of mmap, munmap and mremap. They are exact, even where blocks are sampled. */
#include "base/page.h"
#include "runtime/heap/heap.h"

#include <stdarg.h>
#include <sys/mman.h>

DECLARE_NEXT(mmap);
DECLARE_NEXT(munmap);
DECLARE_NEXT(mremap);

/* What an allocator maps for its blocks is not the program's own doing. */
static __attribute__((noinline)) void send(RecordKind kind, const void *address, size_t size,
                                           const void *caller)
{
    RuntimeThread *thread = runtime_settings()->heap_interval_bytes ? runtime_enter() : NULL;
    if (!thread)
        return;
    if (!heap_is_in_other_allocator(caller))
        runtime_send(thread, kind, runtime_stack(thread), &(BlockRecord){(uintptr_t)address, size},
                     sizeof(BlockRecord));
    runtime_leave();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *address = NEXT(mmap)(hint, size, protection, flags, fd, offset);
    if (address != MAP_FAILED)
        send(RECORD_MAP, address, size, __builtin_return_address(0));
    return address;
}

RUNTIME_EXPORT void *mmap64(void *hint, size_t size, int protection, int flags, int fd,
                            off_t offset) __attribute__((alias("mmap")));

RUNTIME_EXPORT int munmap(void *address, size_t size)
{
    if (size && (uintptr_t)address % PAGE_BYTES == 0)
        send(RECORD_UNMAP, address, size, __builtin_return_address(0));
    return NEXT(munmap)(address, size);
}

RUNTIME_EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    void *address = NEXT(mremap)(old, old_size, size, flags, wanted);
    if (address == MAP_FAILED)
        return address;
    if (old_size && !(flags & MREMAP_DONTUNMAP))
        send(RECORD_UNMAP, old, old_size, __builtin_return_address(0));
    send(RECORD_MAP, address, size, __builtin_return_address(0));
    return address;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
