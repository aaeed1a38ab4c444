/* A lock's wait and a read that each last for the whole run.
 * Build: cc -O2 -g -pthread across_pause.c     Run: across_pause
 * Answer: both take 600 ms. It sends USR2 to its parent after 400 ms. */
#include "case.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static int ends[2];

static void *lock(void *unused)
{
    CHECK(pthread_mutex_lock(&held) == 0);
    return unused;
}

static void *receive(void *unused)
{
    CHECK(read(ends[0], &(char){0}, 1) == 1);
    return unused;
}

int main(void)
{
    pthread_t threads[2];
    CHECK(pipe(ends) == 0 && pthread_mutex_lock(&held) == 0);
    CHECK(pthread_create(&threads[0], NULL, lock, NULL) == 0);
    CHECK(pthread_create(&threads[1], NULL, receive, NULL) == 0);
    usleep(400000);
    kill(getppid(), SIGUSR2);
    usleep(200000);
    CHECK(pthread_mutex_unlock(&held) == 0 && write(ends[1], "", 1) == 1);
    CHECK(pthread_join(threads[0], NULL) == 0 && pthread_join(threads[1], NULL) == 0);
    puts("ok");
    return 0;
}
