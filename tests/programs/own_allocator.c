/* The executable defines malloc itself (as with a linked-in jemalloc), so a preloaded malloc is never called; it also uses mmap directly.
 * Build: gcc -O2 -g -Wall -Wextra own_allocator.c -o own_allocator     Run: ./own_allocator
 * Answer: arena_user leaks 100 blocks, 100000 bytes, or the profiler says plainly that it cannot see this allocator (never a silent zero); mmap_user keeps a mapping of 8388608 bytes. */
#include "case.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static _Alignas(4096) char arena[64 << 20];
static size_t used;
static void *volatile kept;

NOINLINE void *memalign(size_t align, size_t size)
{
    if (align < 16)
        align = 16;
    if (size > sizeof arena || align > sizeof arena)
        return errno = ENOMEM, NULL;
    size_t need = size + align + 16, at = __atomic_fetch_add(&used, need, __ATOMIC_RELAXED);
    if (at + need > sizeof arena)
        return errno = ENOMEM, NULL;
    size_t *block = (size_t *)(((size_t)arena + at + 16 + align - 1) & ~(align - 1));
    block[-1] = size;
    return block;
}

NOINLINE void *malloc(size_t size)
{
    return memalign(16, size);
}
NOINLINE void free(void *block)
{
    (void)block;
}
NOINLINE void *aligned_alloc(size_t align, size_t size)
{
    return memalign(align, size);
}
NOINLINE int posix_memalign(void **out, size_t align, size_t size)
{
    return (*out = memalign(align, size)) ? 0 : ENOMEM;
}
NOINLINE size_t malloc_usable_size(void *block)
{
    return block ? ((size_t *)block)[-1] : 0;
}

NOINLINE void *calloc(size_t count, size_t size) /* never reused, so already zero */
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? NULL : memalign(16, total);
}

NOINLINE void *realloc(void *old, size_t size)
{
    size_t had = malloc_usable_size(old);
    void *block = memalign(16, size);
    if (block && old)
        memcpy(block, old, had < size ? had : size);
    return block;
}

NOINLINE void arena_user(void)
{
    for (int i = 0; i < 100; i++)
        kept = malloc(1000);
}

NOINLINE void mmap_user(void)
{
    kept = mmap(NULL, 8 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(kept != MAP_FAILED);
    memset(kept, 1, 8 << 20);
}

int main(void)
{
    arena_user();
    CHECK((size_t)kept - (size_t)arena < sizeof arena);
    mmap_user();
    puts("ok");
    return 0;
}
