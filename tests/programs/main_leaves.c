/* The main thread ends with pthread_exit, and the others go on.
 * Build: cc -O2 -g -pthread main_leaves.c     Run: main_leaves [MS]
 * Answer: `work` has 100 ms under main, and MS (200) in the thread that outlives it. */
#include "case.h"

#include <pthread.h>

NOINLINE void *work(void *ms)
{
    BURN_MS((long)ms);
    return NULL;
}

int main(int count, char **words)
{
    pthread_t thread;
    work((void *)100);
    CHECK(pthread_create(&thread, NULL, work,
                         (void *)(count > 1 ? strtol(words[1], NULL, 10) : 200)) == 0);
    puts("ok");
    pthread_exit(NULL);
}
