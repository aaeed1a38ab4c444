/* io_uring's polling thread burns a core inside the process without ever running its code; profilers miss it or blame another thread.
 * Build: gcc -O2 -g -Wall -Wextra uring_poller.c -o uring_poller     Run: ./uring_poller
 * Answer: spin_main has about 200 ms; the thread iou-sqp-PID has the rest of the process's CPU time, which the program prints; the main thread sleeps 400 ms. */
#include "case.h"

#include <linux/io_uring.h>
#include <sys/syscall.h>
#include <unistd.h>

NOINLINE void spin_main(void)
{
    BURN_MS(200);
}

int main(void)
{
    struct io_uring_params params = {.flags = IORING_SETUP_SQPOLL, .sq_thread_idle = 5000};
    long ring = syscall(SYS_io_uring_setup, 8, &params);
    CHECK(ring >= 0);
    usleep(10000);
    CHECK(syscall(SYS_io_uring_enter, ring, 0, 0, IORING_ENTER_SQ_WAKEUP, NULL, 0) >= 0);
    usleep(390000);
    spin_main();
    struct timespec all;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
    printf("ok poller %ld ms\n", all.tv_sec * 1000 + all.tv_nsec / 1000000 - cpu_us() / 1000);
    return 0;
}
