/* Calls that a signal would cut short or fail, made over and over by a thread that is always running.
 * Build: cc -O2 -g -static -pthread whole_calls.c     Run: whole_calls [MS]
 * Answer: prints ok, so each call did all that it was asked, and every byte came once and in order. */
#include "case.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BYTES = 1 << 20 };

static unsigned char pattern[BYTES];
static unsigned char scratch[BYTES];
static long each_us;

#define FOR_A_WHILE for (long end = cpu_us() + each_us; cpu_us() < end;)

static void *check_stream(void *fd_pointer)
{
    static unsigned char got[BYTES];
    int fd = *(int *)fd_pointer;
    size_t at = 0;
    for (ssize_t size; (size = read(fd, got, BYTES - at)) > 0; at = (at + (size_t)size) % BYTES)
        CHECK(memcmp(got, pattern + at, (size_t)size) == 0);
    CHECK(at == 0);
    return NULL;
}

static void *check_messages(void *fd_pointer)
{
    static unsigned char got[BYTES];
    int fd = *(int *)fd_pointer;
    struct iovec pieces[] = {{got, 1000}, {got + 1000, BYTES - 1000}};
    struct msghdr message = {.msg_iov = pieces, .msg_iovlen = 2};
    for (ssize_t size, turn = 0;
         (size = turn % 2 ? recv(fd, got, BYTES, MSG_WAITALL) : recvmsg(fd, &message, MSG_WAITALL));
         turn++) {
        CHECK(size == BYTES);
        CHECK(memcmp(got, pattern, BYTES) == 0);
    }
    return NULL;
}

NOINLINE void send_batches(const int ends[2])
{
    enum { MESSAGES = 64 };
    pthread_t reader;
    CHECK(pthread_create(&reader, NULL, check_stream, (void *)&ends[0]) == 0);
    struct iovec pieces[MESSAGES];
    struct mmsghdr batch[MESSAGES];
    for (size_t i = 0; i < MESSAGES; i++) {
        pieces[i] = (struct iovec){pattern + i * (BYTES / MESSAGES), BYTES / MESSAGES};
        batch[i] = (struct mmsghdr){{.msg_iov = &pieces[i], .msg_iovlen = 1}, 0};
    }
    FOR_A_WHILE
    {
        CHECK(sendmmsg(ends[1], batch, MESSAGES, 0) == MESSAGES);
    }
    CHECK(close(ends[1]) == 0 && pthread_join(reader, NULL) == 0);
}

NOINLINE void read_devices(void)
{
    int zero = open("/dev/zero", O_RDONLY);
    int random = open("/dev/urandom", O_RDONLY);
    enum { PIECES = 16 };
    struct iovec pieces[PIECES];
    for (size_t i = 0; i < PIECES; i++)
        pieces[i] = (struct iovec){scratch + i * (BYTES / PIECES), BYTES / PIECES};
    FOR_A_WHILE
    {
        CHECK(read(random, scratch, BYTES) == BYTES && getrandom(scratch, BYTES, 0) == BYTES);
        CHECK(preadv2(random, pieces, PIECES, -1, 0) == BYTES);
        for (int i = 0; i < 20; i++) {
            scratch[BYTES - 1] = 1;
            CHECK(readv(zero, pieces, PIECES) == BYTES && !scratch[BYTES - 1]);
        }
    }
}

NOINLINE void send_all(const int ends[2], void *(*check)(void *), int is_socket)
{
    pthread_t reader;
    CHECK(pthread_create(&reader, NULL, check, (void *)&ends[0]) == 0);
    struct iovec pieces[] = {{pattern, 1000}, {pattern + 1000, 0}, {pattern + 1000, BYTES - 1000}};
    FILE *file = tmpfile();
    CHECK(file && write(fileno(file), pattern, BYTES) == BYTES);
    FOR_A_WHILE
    {
        CHECK(write(ends[1], pattern, BYTES) == BYTES && writev(ends[1], pieces, 3) == BYTES);
        if (!is_socket)
            continue;
        CHECK(send(ends[1], pattern, BYTES, MSG_NOSIGNAL) == BYTES);
        CHECK(sendmsg(ends[1], &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 3}, 0) == BYTES);
        CHECK(sendfile(ends[1], fileno(file), &(off_t){0}, BYTES) == BYTES);
    }
    CHECK(close(ends[1]) == 0 && pthread_join(reader, NULL) == 0);
}

/* A wait that is stopped goes on as restart_syscall, which few filters think to allow. */
NOINLINE void wait_briefly(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_restart_syscall, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    int set = epoll_create1(0);
    struct epoll_event event;
    struct timespec moment = {0, 20000};
    FOR_A_WHILE
    {
        BURN_US(30);
        CHECK(nanosleep(&moment, NULL) == 0);
        BURN_US(30);
        CHECK(epoll_pwait2(set, &event, 1, &moment, NULL) == 0);
    }
}

int main(int count, char **words)
{
    each_us = (count > 1 ? strtol(words[1], NULL, 10) : 800) * 1000 / 5;
    CHECK(getrandom(pattern, BYTES, 0) == BYTES);
    int ends[2];
    read_devices();
    CHECK(pipe(ends) == 0);
    send_all(ends, check_stream, 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    send_all(ends, check_messages, 1);
    CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    send_batches(ends);
    wait_briefly();
    puts("ok");
    return 0;
}
