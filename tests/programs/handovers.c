/* Two parties take turns, and hand over by the named means. A third thread waits all the while.
 * Build: gcc -O2 -g -pthread handovers.c -o handovers     Run: ./handovers MEANS [FIRST_US SECOND_US TURNS]
 * Answer: the critical path is `first` and `second`, in the ratio of their times. Each sleeps if that is negative. */
#include "case.h"

#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *means;
static long first_us = -20000, second_us = -10000, turns = 4;

/* Party 0 is `first`. Each is by the party that waits. */
static int inputs[2], outputs[2], epolls[2], flags[2];
static FILE *streams[2];
static sem_t semaphores[2];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;

static bool is(const char *name)
{
    return strcmp(means, name) == 0;
}

#define SPEND(us)                                                   \
    if ((us) < 0)                                                   \
        usleep(-(us));                                              \
    for (long end_ = cpu_us() + (us); (us) > 0 && cpu_us() < end_;) \
        for (volatile int i_ = 0; i_ < 2000; i_++)                  \
            continue;                                               \
    NO_TAIL_CALL()

NOINLINE void first(void)
{
    SPEND(first_us);
}

NOINLINE void second(void)
{
    SPEND(second_us);
}

static void wake(int party)
{
    if (is("condition")) {
        pthread_mutex_lock(&lock);
        flags[party] = true;
        pthread_cond_broadcast(&changed);
        pthread_mutex_unlock(&lock);
    } else if (is("semaphore")) {
        sem_post(&semaphores[party]);
    } else if (is("barrier")) {
        pthread_barrier_wait(&barrier);
    } else if (is("futex")) {
        __atomic_store_n(&flags[party], true, __ATOMIC_SEQ_CST);
        syscall(SYS_futex, &flags[party], FUTEX_WAKE_PRIVATE, 1);
    } else {
        CHECK(write(outputs[party], &(uint64_t){1}, sizeof(uint64_t)) == sizeof(uint64_t));
    }
}

static void await_input(int party)
{
    int fd = inputs[party];
    fd_set set;
    FD_ZERO(&set);
    FD_SET(fd, &set);
    CHECK(!is("poll") || poll(&(struct pollfd){fd, POLLIN}, 1, -1) == 1);
    CHECK(!is("select") || select(fd + 1, &set, NULL, NULL, NULL) == 1);
    CHECK(!is("epoll") || epoll_wait(epolls[party], &(struct epoll_event){0}, 1, -1) == 1);
    uint64_t word;
    CHECK(is("stdio") ? fread(&word, sizeof word, 1, streams[party]) == 1
                      : read(fd, &word, sizeof word) == sizeof word);
}

static void await(int party)
{
    if (is("condition")) {
        pthread_mutex_lock(&lock);
        while (!flags[party])
            pthread_cond_wait(&changed, &lock);
        flags[party] = false;
        pthread_mutex_unlock(&lock);
    } else if (is("semaphore")) {
        sem_wait(&semaphores[party]);
    } else if (is("barrier")) {
        pthread_barrier_wait(&barrier);
    } else if (is("futex")) {
        while (!__atomic_exchange_n(&flags[party], false, __ATOMIC_SEQ_CST))
            syscall(SYS_futex, &flags[party], FUTEX_WAIT_PRIVATE, false, NULL);
    } else {
        await_input(party);
    }
}

static void connect_ends(int ends[2])
{
    struct sockaddr_storage name = {AF_UNIX};
    socklen_t size = sizeof(sa_family_t);
    if (is("tcp"))
        memcpy(&name, &(struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}},
               size = sizeof(struct sockaddr_in));
    int listener = socket(name.ss_family, SOCK_STREAM, 0);
    CHECK(bind(listener, (void *)&name, size) == 0 && listen(listener, 1) == 0);
    size = sizeof name;
    CHECK(getsockname(listener, (void *)&name, &size) == 0);
    CHECK(connect(ends[1] = socket(name.ss_family, SOCK_STREAM, 0), (void *)&name, size) == 0);
    ends[0] = accept(listener, NULL, NULL);
}

static void prepare(int party)
{
    int ends[2];
    if (is("tcp") || is("unix"))
        connect_ends(ends);
    else if (is("eventfd"))
        ends[0] = ends[1] = eventfd(0, 0);
    else
        CHECK((is("socketpair") ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)) == 0);
    inputs[party] = ends[0];
    outputs[party] = ends[1];
    streams[party] = fdopen(ends[0], "r");
    epolls[party] = epoll_create1(0);
    epoll_ctl(epolls[party], EPOLL_CTL_ADD, ends[0],
              &(struct epoll_event){EPOLLIN, {&flags[party]}});
    sem_init(&semaphores[party], false, 0);
}

static void *be_second(void *unused)
{
    for (long turn = 0; turn < turns; turn++) {
        await(1);
        second();
        wake(0);
    }
    return unused;
}

NOINLINE void *bystander(void *unused)
{
    while (!pause())
        continue;
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 || argc == 5);
    means = argv[1];
    if (argc == 5)
        first_us = atol(argv[2]), second_us = atol(argv[3]), turns = atol(argv[4]);
    prepare(0);
    prepare(1);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t thread;
    bool forks = is("pipe") || is("tcp") || is("unix") || is("eventfd");
    if (forks && !fork())
        _exit(be_second(NULL) != NULL);
    pthread_create(&thread, NULL, bystander, NULL);
    if (!forks)
        pthread_create(&thread, NULL, be_second, NULL);
    for (long turn = 0; turn < turns; turn++) {
        first();
        wake(1);
        await(0);
    }
    CHECK(forks ? wait(NULL) > 0 : pthread_join(thread, NULL) == 0);
    puts("ok");
}
