/* Every way of getting heap memory from glibc and libstdc++ is used once; each must be counted, and only once.
 * Build: g++ -O2 -g -Wall -Wextra alloc_family.cc -o alloc_family     Run: ./alloc_family
 * Answer: bytes leaked: via_malloc 1000, via_calloc 2000, via_realloc 300000, via_reallocarray 4000, via_posix_memalign 5000, via_aligned_alloc 6400, via_memalign 7000, via_valloc 8000, via_pvalloc 12288, via_strdup 900, via_new 10000, via_nothrow_new 11000, via_aligned_new 12800; via_nothing_left leaks 0. */
#include "case.h"

#include <errno.h>
#include <malloc.h>
#include <new>
#include <stdint.h>
#include <string.h>

static void *volatile kept;
static volatile size_t too_big = SIZE_MAX / 2;
struct alignas(256) Wide {
    char bytes[12800];
};

extern "C" {
NOINLINE void via_malloc()
{
    kept = malloc(1000);
}
NOINLINE void via_calloc()
{
    kept = calloc(20, 100);
}
NOINLINE void via_realloc()
{
    kept = malloc(30);
    kept = realloc(kept, 3000);
    kept = realloc(kept, 300000);
}
NOINLINE void via_reallocarray()
{
    kept = reallocarray(nullptr, 40, 100);
}
NOINLINE void via_posix_memalign()
{
    void *p;
    CHECK(posix_memalign(&p, 64, 5000) == 0);
    kept = p;
}
NOINLINE void via_aligned_alloc()
{
    kept = aligned_alloc(64, 6400);
}
NOINLINE void via_memalign()
{
    kept = memalign(64, 7000);
}
NOINLINE void via_valloc()
{
    kept = valloc(8000);
}
NOINLINE void via_pvalloc()
{
    kept = pvalloc(12288);
}
NOINLINE void via_strdup(const char *s)
{
    kept = strdup(s);
}
NOINLINE void via_new()
{
    kept = new char[10000];
}
NOINLINE void via_nothrow_new()
{
    kept = new (std::nothrow) char[11000];
}
NOINLINE void via_aligned_new()
{
    kept = new Wide;
}

NOINLINE void via_nothing_left()
{
    kept = malloc(500);
    errno = 0;
    CHECK(realloc(kept, too_big) == nullptr); /* fails: the old block stays live */
    CHECK(*(volatile int *)&errno == ENOMEM);
    kept = realloc(kept, 0); /* glibc frees it */
    free(kept);              /* free(NULL) */
}
}

int main()
{
    static char text[900];
    memset(text, 'x', sizeof text - 1);
    via_nothing_left();
    via_malloc();
    via_calloc();
    via_realloc();
    via_reallocarray();
    via_posix_memalign();
    via_aligned_alloc();
    via_memalign();
    via_valloc();
    via_pvalloc();
    via_strdup(text);
    via_new();
    via_nothrow_new();
    via_aligned_new();
    puts("ok");
    return 0;
}
