/* One thread for each cause of waiting, and a child that is stopped.
 * Build: gcc -O2 -g -pthread wait_causes.c     Run: ./wait_causes
 * Answer: each on_CAUSE function waits about 200 ms for that cause, and no call is interrupted. */
#include "case.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int pipe_ends[2], socket_ends[2], terminal;
static sem_t go;
static sigset_t wanted;
static pid_t child;
static pthread_barrier_t ready;

#define WAITER(name, call)                   \
    NOINLINE static void *name(void *unused) \
    {                                        \
        char byte = 0;                       \
        pthread_barrier_wait(&ready);        \
        CHECK(call);                         \
        return (char *)unused + byte;        \
    }

WAITER(on_sleep, usleep(200000) == 0)
WAITER(on_futex, sem_wait(&go) == 0)
WAITER(on_file, flock(open("lock", O_RDONLY), LOCK_EX) == 0)
WAITER(on_pipe, read(pipe_ends[0], &byte, 1) == 1)
WAITER(on_socket, read(socket_ends[0], &byte, 1) == 1)
WAITER(on_device, read(terminal, &byte, 1) == 1)
WAITER(on_poll, poll(&(struct pollfd){socket_ends[1], POLLIN, 0}, 1, 200) == 0)
WAITER(on_child, waitpid(child, NULL, 0) == child)
WAITER(on_signal, sigwaitinfo(&wanted, NULL) == SIGUSR1)

NOINLINE static void on_stopped(void)
{
    CHECK(raise(SIGSTOP) == 0);
}

int main(void)
{
    void *(*const waiters[])(void *) = {on_sleep,  on_futex, on_file,  on_pipe,  on_socket,
                                        on_device, on_poll,  on_child, on_signal};
    enum { COUNT = sizeof waiters / sizeof *waiters };
    if (!(child = fork())) {
        on_stopped();
        _exit(0);
    }
    CHECK(waitpid(child, NULL, WUNTRACED) == child);
    int lock = open("lock", O_CREAT | O_RDONLY, 0600);
    CHECK(flock(lock, LOCK_EX) == 0 && pipe(pipe_ends) == 0 && sem_init(&go, 0, 0) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends) == 0);
    CHECK((terminal = posix_openpt(O_RDWR | O_NOCTTY)) >= 0 && unlockpt(terminal) == 0);
    int keyboard = open(ptsname(terminal), O_RDWR | O_NOCTTY);
    sigaddset(&wanted, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);
    pthread_barrier_init(&ready, NULL, COUNT + 1);
    pthread_t threads[COUNT];
    for (int i = 0; i < COUNT; i++)
        CHECK(pthread_create(&threads[i], NULL, waiters[i], NULL) == 0);

    pthread_barrier_wait(&ready);
    usleep(200000);
    CHECK(sem_post(&go) == 0 && close(lock) == 0 && write(keyboard, "x", 1) == 1);
    CHECK(write(pipe_ends[1], "x", 1) == 1 && write(socket_ends[1], "x", 1) == 1);
    CHECK(kill(child, SIGCONT) == 0 && kill(getpid(), SIGUSR1) == 0);
    for (int i = 0; i < COUNT; i++)
        pthread_join(threads[i], NULL);
    puts("ok");
}
