/* Calls tick() a known number of times, in each of the ways that a counter could lose some.
 * Build: cc -O2 -g -pthread counted_lives.c     Run: counted_lives threads|fork|unload|crash|late
 * Answer (entries of tick): threads 10,000,000; fork 111; unload 0, and 14 of tock; crash 1000.
 * Under late, divide sees 5,000 distinct divisors and then 77777 for 20,000 times. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sink;

static __attribute__((noinline)) void tick(void)
{
    __asm__ volatile("");
}

static void *tick_often(void *times)
{
    for (long i = 0; i < (long)times; i++)
        tick();
    return NULL;
}

static void in_threads(void)
{
    pthread_t other;
    pthread_create(&other, NULL, tick_often, (void *)5000000);
    tick_often((void *)5000000);
    pthread_join(other, NULL);
}

static void across_fork(void)
{
    tick_often((void *)100);
    if (fork() == 0) {
        tick_often((void *)10);
        return;
    }
    wait(NULL);
    tick();
}

static void load_and_unload(void)
{
    for (int i = 0; i < 2; i++) {
        void *library = dlopen("./libtock.so", RTLD_NOW);
        void (*tock)(void) = (void (*)(void))dlsym(library, "tock");
        for (int j = 0; j < 7; j++)
            tock();
        dlclose(library);
    }
}

static void divide(long by)
{
    sink = 1000000 / by;
}

int main(int count, char **words)
{
    const char *way = count > 1 ? words[1] : "";
    if (strcmp(way, "threads") == 0)
        in_threads();
    if (strcmp(way, "fork") == 0)
        across_fork();
    if (strcmp(way, "unload") == 0)
        load_and_unload();
    if (strcmp(way, "crash") == 0) {
        tick_often((void *)1000);
        raise(SIGKILL);
    }
    for (long i = 1; strcmp(way, "late") == 0 && i <= 25000; i++)
        divide(i <= 5000 ? i : 77777);
    return 0;
}
