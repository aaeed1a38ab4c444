/* Each thread blocks in a call that goes on as restart_syscall after a stop. Its function's name begins with the cause.
 * Build: cc -O1 -g -pthread restarted_waits.c     Run: ./a.out */
#define _GNU_SOURCE
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const struct timespec hour = {3600, 0};

static void *sleep_by_clock(void *none)
{
    clock_nanosleep(CLOCK_MONOTONIC, 0, &hour, NULL);
    return none;
}

static void *sleep_with_rest(void *none)
{
    static struct timespec rest;
    syscall(SYS_nanosleep, &hour, &rest);
    return none;
}

static void *sleep_without_rest(void *none)
{
    syscall(SYS_nanosleep, &hour, 0L, 0L, 0L);
    return none;
}

static void *sleep_in_poll(void *none)
{
    poll(NULL, 0, 3600000);
    return none;
}

/* The number of descriptors is also a futex's command. */
static void *poll_nine(void *none)
{
    int ends[2];
    struct pollfd all[FUTEX_WAIT_BITSET];
    if (pipe(ends) != 0)
        return none;
    for (int i = 0; i < FUTEX_WAIT_BITSET; i++)
        all[i] = (struct pollfd){ends[0], POLLIN, 0};
    poll(all, FUTEX_WAIT_BITSET, -1);
    return none;
}

static void *futex_of_semaphore(void *none)
{
    sem_t empty;
    sem_init(&empty, 0, 0);
    sem_timedwait(&empty, &(struct timespec){time(NULL) + hour.tv_sec, 0});
    return none;
}

static void *futex_private(void *none)
{
    syscall(SYS_futex, &(int){0}, FUTEX_WAIT_PRIVATE, 0, &hour);
    return none;
}

static void *futex_shared(void *none)
{
    syscall(SYS_futex, &(int){7}, FUTEX_WAIT, 7, &hour);
    return none;
}

int main(void)
{
    void *(*const waits[])(void *) = {sleep_by_clock, sleep_with_rest, sleep_without_rest,
                                      sleep_in_poll,  poll_nine,       futex_of_semaphore,
                                      futex_private,  futex_shared};
    for (size_t i = 0; i < sizeof waits / sizeof *waits; i++)
        pthread_create(&(pthread_t){0}, NULL, waits[i], NULL);
    pause();
    return 0;
}
