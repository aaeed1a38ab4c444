/* Prints the state of the heap and of dlerror at main, and across the first call of late hooks.
 * Build: gcc -O2 -g -Wall -Wextra loader_state.c     Run: ./loader_state [OPENMP_LIBRARY]
 * Answer: it prints the same as it does alone. */
#include "case.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

static void (*region)(void);

/* This runs before the constructors of every library, as a sanitizer's start does. */
static void fail_early(void)
{
    dlopen("/no/such/early/library", RTLD_NOW);
}
static void (*const early)(void) __attribute__((used, section(".preinit_array"))) = fail_early;

int main(int argc, char **argv)
{
    struct mallinfo2 heap = mallinfo2();
    const char *error = dlerror();
    printf("heap %zu %zu %zu, error %s\n", heap.arena, heap.uordblks, heap.ordblks, error);
    pthread_key_t key;
    CHECK(pthread_key_create(&key, NULL) == 0);
    printf("key %u\n", key);
    if (argc > 1) {
        CHECK((region = (void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "region")));
        CHECK(!dlopen("/no/such/late/library", RTLD_NOW));
        region();
        printf("error %s\n", dlerror());
    }
    return 0;
}
