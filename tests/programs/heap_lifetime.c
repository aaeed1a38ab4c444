/* Allocates before main and after it, in a library that starts before the runtime and ends after.
 * Build: gcc -O2 -g -Wall -Wextra -DLIBRARY -fPIC -shared heap_lifetime.c -o liblifetime.so && gcc -O2 -g heap_lifetime.c -o heap_lifetime -Wl,--no-as-needed -L. -llifetime -Wl,-rpath,'$ORIGIN'     Run: ./heap_lifetime
 * Answer: first_of_all allocates 11 and 22 bytes and leaks the 22; last_of_all leaks 33; the
 * thread's destructor frees what the thread allocated. */
#include "case.h"

#include <pthread.h>

#ifdef LIBRARY
static void *volatile held;
static void *volatile kept;

__attribute__((constructor)) NOINLINE static void first_of_all(void)
{
    held = malloc(11);
    kept = malloc(22);
}

__attribute__((destructor)) NOINLINE static void last_of_all(void)
{
    free(held);
    kept = malloc(33);
}
#else
NOINLINE void *keep_until_end(void *key)
{
    CHECK(pthread_setspecific(*(pthread_key_t *)key, malloc(44)) == 0);
    return NULL;
}

int main(void)
{
    pthread_key_t key;
    pthread_t thread;
    CHECK(pthread_key_create(&key, free) == 0);
    CHECK(pthread_create(&thread, NULL, keep_until_end, &key) == 0);
    pthread_join(thread, NULL);
    puts("ok");
    return 0;
}
#endif
