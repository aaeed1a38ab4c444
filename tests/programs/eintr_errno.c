/* The program never retries after EINTR and expects errno to survive plain computation.
 * Build: gcc -O2 -g -Wall -Wextra eintr_errno.c -o eintr_errno -pthread     Run: ./eintr_errno
 * Answer: the program still prints ok (no call interrupted, errno intact); between_waits_spin (under main) and background_spin each have 35-60% self time; a wall-clock view shows at least 300 ms waiting under fragile_waits. */
#include "case.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>

NOINLINE void *background_spin(void *arg)
{
    BURN_MS(300);
    return arg;
}
NOINLINE void between_waits_spin(void)
{
    BURN_MS(3);
}

NOINLINE int fragile_waits(int ep)
{
    struct timespec ts = {0, 1000000};
    struct epoll_event ev;
    int failed = poll(NULL, 0, 1) != 0;
    failed += nanosleep(&ts, NULL) != 0;
    failed += epoll_wait(ep, &ev, 1, 1) != 0;
    return failed;
}

int main(void)
{
    pthread_t t;
    int ep = epoll_create1(0), interrupted = 0, clobbered = 0;
    CHECK(ep >= 0 && pthread_create(&t, NULL, background_spin, NULL) == 0);
    for (int i = 0; i < 100; i++) {
        errno = EDOM;
        between_waits_spin();
        clobbered += errno != EDOM;
        interrupted += fragile_waits(ep);
    }
    pthread_join(t, NULL);
    CHECK(interrupted == 0);
    CHECK(clobbered == 0);
    puts("ok");
    return 0;
}
