/* What a profiler maps for each thread counts towards the process's limits, so threads fail to start.
 * Build: gcc -O2 -g -Wall -Wextra -pthread many_threads.c     Run: ./many_threads [COUNT, default 20000]
 * Answer: prints ok: every thread starts, wherever it does unprofiled. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static void *volatile kept;

static void *pass_gate(void *unused)
{
    kept = malloc(100);
    pthread_rwlock_rdlock(&gate);
    pthread_rwlock_unlock(&gate);
    return unused;
}

int main(int count, char **words)
{
    int wanted = count > 1 ? atoi(words[1]) : 20000, started = 0;
    pthread_t *threads = calloc(wanted, sizeof *threads);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 65536);
    pthread_rwlock_wrlock(&gate);
    while (started < wanted && !pthread_create(&threads[started], &attributes, pass_gate, NULL))
        started++;
    pthread_rwlock_unlock(&gate);
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    if (started < wanted)
        return printf("only %d threads started\n", started), 1;
    puts("ok");
}
