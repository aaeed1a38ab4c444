/* Maps memory, and keeps the list of what is the runtime's. */
#include "runtime/system/memory.h"

#include "base/page.h"
#include "base/system_call.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { MAX_RANGES = 48, SHARE_OF_LIMIT = 32 };

static MemoryRange ranges[MAX_RANGES];
static bool is_locking_future;

static uintptr_t whole_pages(uintptr_t size)
{
    return (size + PAGE_BYTES - 1) & -(uintptr_t)PAGE_BYTES;
}

static MemoryRange *find_range(uintptr_t start)
{
    for (size_t i = 0; i < MAX_RANGES; i++)
        if (__atomic_load_n(&ranges[i].start, __ATOMIC_RELAXED) == start)
            return &ranges[i];
    return NULL;
}

void memory_claim(const void *start, size_t size)
{
    MemoryRange *range = find_range((uintptr_t)start);
    for (size_t i = 0; !range && i < MAX_RANGES; i++)
        if (__atomic_compare_exchange_n(&ranges[i].start, &(uintptr_t){0}, (uintptr_t)start, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            range = &ranges[i];
    if (range)
        __atomic_store_n(&range->end, (uintptr_t)start + whole_pages(size), __ATOMIC_RELEASE);
}

MemoryRange memory_next_own(uintptr_t address)
{
    MemoryRange next = {UINTPTR_MAX, UINTPTR_MAX};
    for (size_t i = 0; i < MAX_RANGES; i++) {
        uintptr_t end = __atomic_load_n(&ranges[i].end, __ATOMIC_ACQUIRE);
        if (end > address && end < next.end)
            next = (MemoryRange){__atomic_load_n(&ranges[i].start, __ATOMIC_RELAXED), end};
    }
    return next;
}

/* The kernel counts a mapping that may grow down as stack, and not as data. */
static long map_pages(size_t size, int protection)
{
    return system_call(SYS_mmap, NULL, size, protection,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_GROWSDOWN, -1);
}

/* A new mapping is locked, but one that was unlocked stays so as it grows. */
static long map_unlocked(size_t size)
{
    long page = map_pages(PAGE_BYTES, PROT_READ | PROT_WRITE);
    if (page < 0)
        return page;
    long address = system_call(SYS_munlock, page, PAGE_BYTES);
    if (!address)
        address = system_call(SYS_mremap, page, PAGE_BYTES, size, MREMAP_MAYMOVE);
    if (address < 0)
        system_call(SYS_munmap, page, PAGE_BYTES);
    return address;
}

void *runtime_map(size_t size)
{
    long address = __atomic_load_n(&is_locking_future, __ATOMIC_RELAXED)
                       ? map_unlocked(size)
                       : map_pages(size, PROT_READ | PROT_WRITE);
    if (address < 0)
        return NULL;
    /* Little of it is ever touched. */
    system_call(SYS_madvise, address, size, MADV_NOHUGEPAGE);
    memory_claim((void *)address, size);
    return (void *)address;
}

void runtime_unmap(void *start, size_t size)
{
    MemoryRange *range = find_range((uintptr_t)start);
    if (range) {
        __atomic_store_n(&range->end, 0, __ATOMIC_RELAXED);
        __atomic_store_n(&range->start, 0, __ATOMIC_RELEASE);
    }
    system_call(SYS_munmap, start, size);
}

void *runtime_map_per_process(size_t size)
{
    void *start = runtime_map(size);
    if (!start || system_call(SYS_madvise, start, size, MADV_WIPEONFORK) == 0)
        return start;
    runtime_unmap(start, size);
    return NULL;
}

bool memory_fits_in(uint64_t limit_bytes, size_t size)
{
    return size <= limit_bytes / SHARE_OF_LIMIT;
}

uint64_t memory_limit_bytes(void)
{
    /* A seccomp filter may forbid the question, and then the last answer stands. */
    static uint64_t known = RLIM_INFINITY;
    struct rlimit limit = {0};
    if (system_call(SYS_prlimit64, 0, RLIMIT_AS, NULL, &limit) == 0)
        __atomic_store_n(&known, limit.rlim_cur, __ATOMIC_RELAXED);
    return __atomic_load_n(&known, __ATOMIC_RELAXED);
}

void memory_set_locks_future(bool locks_future)
{
    __atomic_store_n(&is_locking_future, locks_future, __ATOMIC_RELAXED);
}

/* The kernel reads the mask before it rejects the operation, so the error tells if it could. */
bool memory_is_readable(const void *address)
{
    uintptr_t page = (uintptr_t)address & -(uintptr_t)PAGE_BYTES;
    return page && system_call(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == -EINVAL;
}
