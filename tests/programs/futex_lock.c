/* A mutex that is built on syscall, as Rust's is, with functions that have the names of Rust's.
 * Build: gcc -O2 -g -Wall -Wextra -pthread futex_lock.c     Run: ./futex_lock
 * Answer: want_lock waits for the mutex for 200 ms, which is nearly all of its thread's life. */
#include "case.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_locked = 1;

/* std::sys::mutex::lock_contended */
void lock_contended(void) __asm__("_ZN3std3sys5mutex14lock_contended17h0123456789abcdefE");

NOINLINE void lock_contended(void)
{
    while (__atomic_exchange_n(&is_locked, 1, __ATOMIC_ACQUIRE))
        syscall(SYS_futex, &is_locked, FUTEX_WAIT_PRIVATE, 1, NULL);
}

NOINLINE static void *want_lock(void *result)
{
    lock_contended();
    NO_TAIL_CALL();
    return result;
}

int main(void)
{
    pthread_t waiter;
    CHECK(pthread_create(&waiter, NULL, want_lock, NULL) == 0);
    BURN_MS(5);
    usleep(200000);
    __atomic_store_n(&is_locked, 0, __ATOMIC_RELEASE);
    syscall(SYS_futex, &is_locked, FUTEX_WAKE_PRIVATE, 1);
    CHECK(pthread_join(waiter, NULL) == 0);
    puts("ok");
    return 0;
}
