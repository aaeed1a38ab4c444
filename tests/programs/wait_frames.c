/* Blocks in frames whose size its prologue does not tell, on stacks strewn with old frames.
 * Build: gcc -O0 -g -pthread wait_frames.c     Run: ./wait_frames
 * Answer: each in_SHAPE function waits about 150 ms, under run_SHAPE and under nothing else. */
#include "case.h"

#include <alloca.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __clang__
#undef NOINLINE
#define NOINLINE __attribute__((noinline))
#endif

static const struct timespec nap = {0, 150000000};
static volatile int room = 3000;

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

NOINLINE static void litter(int depth)
{
    void (*volatile again)(int) = litter;
    if (depth)
        depth % 2 ? litter(depth - 1) : again(depth - 1);
    NO_TAIL_CALL();
}

NOINLINE static void in_plain(void)
{
    char unwritten[1000];
    KEEP(unwritten);
    nanosleep(&nap, NULL);
    NO_TAIL_CALL();
}

NOINLINE static void in_large(void)
{
    char unwritten[70000];
    KEEP(unwritten);
    nanosleep(&nap, NULL);
    NO_TAIL_CALL();
}

NOINLINE static void in_alloca(void)
{
    litter(100);
    KEEP(alloca(room));
    nanosleep(&nap, NULL);
    NO_TAIL_CALL();
}

NOINLINE static void in_array(void)
{
    litter(100);
    char unwritten[room];
    KEEP(unwritten);
    nanosleep(&nap, NULL);
    NO_TAIL_CALL();
}

NOINLINE static void in_aligned(void)
{
    _Alignas(256) char unwritten[512];
    KEEP(unwritten);
    nanosleep(&nap, NULL);
    NO_TAIL_CALL();
}

NOINLINE static void in_pushed(void)
{
    int word = 0;
    syscall(SYS_futex, &word, FUTEX_WAIT, 0, &nap, NULL, 0);
    NO_TAIL_CALL();
}

NOINLINE static void in_deep(int depth)
{
    char unwritten[200];
    KEEP(unwritten);
    if (depth)
        in_deep(depth - 1);
    else
        nanosleep(&nap, NULL);
    NO_TAIL_CALL();
}

static void (*volatile by_pointer)(void) = in_array;

#define RUNNER(name, call)                   \
    NOINLINE static void *name(void *unused) \
    {                                        \
        litter(100);                         \
        call;                                \
        NO_TAIL_CALL();                      \
        return unused;                       \
    }

RUNNER(run_plain, in_plain())
RUNNER(run_large, in_large())
RUNNER(run_alloca, in_alloca())
RUNNER(run_array, by_pointer())
RUNNER(run_aligned, in_aligned())
RUNNER(run_pushed, in_pushed())
RUNNER(run_deep, in_deep(499))

int main(void)
{
    void *(*const runners[])(void *) = {run_plain,   run_large,  run_alloca, run_array,
                                        run_aligned, run_pushed, run_deep};
    enum { COUNT = sizeof runners / sizeof *runners };
    pthread_t threads[COUNT];
    for (int i = 0; i < COUNT; i++)
        CHECK(pthread_create(&threads[i], NULL, runners[i], NULL) == 0);
    for (int i = 0; i < COUNT; i++)
        pthread_join(threads[i], NULL);
    puts("ok");
}
