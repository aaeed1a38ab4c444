/* Calls whose rest, after a stop, is more than the same call again. Each is made by threads that are always running.
 * Build: cc -O2 -g -static -pthread cut_calls.c     Run: cut_calls SHAPE|leaver|urgent|rights
 * Answer: prints ok, so each call did all that it was asked, and every byte came once and in order. */
#include "case.h"

#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <pty.h>
#include <semaphore.h>
#include <stdbool.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BYTES = 1 << 20, PIECE_BYTES = BYTES / IOV_MAX, MESSAGES = 4, RUN_US = 300000 };
enum { KEY_BYTES = 4, LEAST_KEY_BYTES = 64, BY_TCP = 0, BY_TERMINAL = -1, REFUSED_STATUS = 77 };

static unsigned char pattern[BYTES], got[BYTES];
static struct iovec sent_pieces[IOV_MAX], got_pieces[IOV_MAX];
static int ends[2], spliced[2];
static sem_t is_warm;

static void send_pieces(void)
{
    CHECK(writev(ends[1], sent_pieces, IOV_MAX) == BYTES);
}

static void send_message(void)
{
    struct msghdr message = {.msg_iov = sent_pieces, .msg_iovlen = IOV_MAX};
    CHECK(sendmsg(ends[1], &message, 0) == BYTES);
}

static void divide(struct mmsghdr *batch, size_t count, struct iovec *pieces)
{
    for (size_t i = 0; i < count; i++)
        batch[i] = (struct mmsghdr){
            {.msg_iov = pieces + i * (IOV_MAX / count), .msg_iovlen = IOV_MAX / count}, 0};
}

static void send_batch(void)
{
    struct mmsghdr batch[MESSAGES];
    divide(batch, MESSAGES, sent_pieces);
    CHECK(sendmmsg(ends[1], batch, MESSAGES, 0) == MESSAGES);
    for (size_t i = 0; i < MESSAGES; i++)
        CHECK(batch[i].msg_len == BYTES / MESSAGES);
}

static void send_datagrams(void)
{
    for (size_t i = 0; i < IOV_MAX; i++)
        CHECK(writev(ends[1], &sent_pieces[i], 1) == PIECE_BYTES);
}

static void send_by_splice(void)
{
    CHECK(write(spliced[1], pattern, BYTES) == BYTES);
    CHECK(splice(spliced[0], NULL, ends[1], NULL, BYTES, 0) == BYTES);
}

static ssize_t receive_plainly(void)
{
    return recv(ends[0], got, BYTES, MSG_WAITALL);
}

static ssize_t receive_message(void)
{
    return recvmsg(ends[0], &(struct msghdr){.msg_iov = got_pieces, .msg_iovlen = IOV_MAX},
                   MSG_WAITALL);
}

static ssize_t receive_with_control(void)
{
    char control[64];
    struct msghdr message = {NULL, 0, got_pieces, IOV_MAX, control, sizeof control, 0};
    return recvmsg(ends[0], &message, MSG_WAITALL | MSG_CMSG_CLOEXEC);
}

static ssize_t receive_datagrams(void)
{
    static struct mmsghdr batch[IOV_MAX];
    divide(batch, IOV_MAX, got_pieces);
    CHECK(recvmmsg(ends[0], batch, IOV_MAX, 0, NULL) == IOV_MAX);
    return (ssize_t)batch[IOV_MAX - 1].msg_len * IOV_MAX;
}

static ssize_t receive_past_mark(void)
{
    enum { MARK = BYTES / 4 };
    static unsigned turn;
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVLOWAT, &(int){MARK}, sizeof(int)) == 0);
    ssize_t done = 0;
    for (ssize_t size = 1; size && done < BYTES; done += size) {
        struct iovec rest = {got + done, (size_t)(BYTES - done)};
        size = turn++ % 2 ? read(ends[0], rest.iov_base, rest.iov_len) : readv(ends[0], &rest, 1);
        CHECK(size >= MARK || done + size == BYTES || done + size == 0);
    }
    return done;
}

static void send_keys(void)
{
    for (size_t at = 0; at < BYTES; at += KEY_BYTES)
        CHECK(write(ends[1], pattern + at, KEY_BYTES) == KEY_BYTES);
    /* A hang-up would drop what is not yet read. */
    CHECK(read(ends[1], &(char){0}, 1) == 1);
}

static ssize_t receive_keys(void)
{
    for (size_t at = 0; at < BYTES; at += LEAST_KEY_BYTES) {
        ssize_t size = read(ends[0], got + at, LEAST_KEY_BYTES);
        if (size <= 0 && !at)
            return 0;
        CHECK(size == LEAST_KEY_BYTES);
    }
    CHECK(write(ends[0], "", 1) == 1);
    return BYTES;
}

static void connect_by_terminal(void)
{
    struct termios settings = {0};
    cfmakeraw(&settings);
    settings.c_cc[VMIN] = LEAST_KEY_BYTES;
    CHECK(openpty(&ends[1], &ends[0], NULL, &settings, NULL) == 0);
}

static ssize_t receive_in_parts(void)
{
    struct mmsghdr batch[MESSAGES];
    divide(batch, MESSAGES, got_pieces);
    CHECK(recvmmsg(ends[0], batch, MESSAGES, MSG_WAITALL, NULL) == MESSAGES);
    return (ssize_t)batch[MESSAGES - 1].msg_len * MESSAGES;
}

/* Its reader has first been busy, and then waits for a while. */
static void send_late(void)
{
    static int has_rested;
    if (!has_rested++)
        CHECK(sem_wait(&is_warm) == 0 && usleep(300000) == 0);
    send_message();
}

static void connect_by_tcp(void)
{
    struct sockaddr_in place = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof place;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    ends[1] = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(listener, (void *)&place, size) == 0 && listen(listener, 1) == 0);
    CHECK(getsockname(listener, (void *)&place, &size) == 0);
    CHECK(connect(ends[1], (void *)&place, size) == 0);
    ends[0] = accept(listener, NULL, NULL);
}

typedef struct Shape {
    const char *name;
    void (*send)(void);
    ssize_t (*receive)(void);
    int type; /* of a pair of Unix sockets, or another way */
} Shape;

static const Shape shapes[] = {{"pieces", send_pieces, receive_plainly, SOCK_STREAM},
                               {"message", send_message, receive_message, SOCK_STREAM},
                               {"control", send_message, receive_with_control, BY_TCP},
                               {"batch", send_batch, receive_plainly, SOCK_STREAM},
                               {"datagrams", send_datagrams, receive_datagrams, SOCK_SEQPACKET},
                               {"splice", send_by_splice, receive_plainly, SOCK_STREAM},
                               {"mark", send_message, receive_past_mark, SOCK_STREAM},
                               {"terminal", send_keys, receive_keys, BY_TERMINAL},
                               {"descriptors", send_late, receive_with_control, SOCK_STREAM},
                               {"parts", send_late, receive_in_parts, SOCK_STREAM}};

static void *check_all(void *shape)
{
    if (((const Shape *)shape)->send == send_late)
        BURN_MS(100);
    sem_post(&is_warm);
    for (ssize_t size; (size = ((const Shape *)shape)->receive()); memset(got, 0, BYTES))
        CHECK(size == BYTES && memcmp(got, pattern, BYTES) == 0);
    return NULL;
}

static void *read_and_leave(void *unused)
{
    CHECK(recv(ends[0], got, BYTES / 2, MSG_WAITALL) == BYTES / 2 && close(ends[0]) == 0);
    return unused;
}

/* Each call has done a part when its peer leaves, so none raises SIGPIPE. */
static int write_to_leavers(void)
{
    for (int round = 0; cpu_us() < RUN_US; round++) {
        pthread_t reader;
        CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
        CHECK(pthread_create(&reader, NULL, read_and_leave, NULL) == 0);
        CHECK((round % 3 == 0   ? write(ends[1], pattern, BYTES)
               : round % 3 == 1 ? send(ends[1], pattern, BYTES, 0)
                                : writev(ends[1], sent_pieces, IOV_MAX)) >= BYTES / 2);
        CHECK(pthread_join(reader, NULL) == 0 && close(ends[1]) == 0);
    }
    puts("ok");
    return 0;
}

static bool may_borrow_files(void)
{
    return syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, getpid(), 0), STDOUT_FILENO, 0) >= 0;
}

/* Each read is short by nature, and a rest would wait for ever. */
static int read_to_urgent_data(void)
{
    connect_by_tcp();
    CHECK(setsockopt(ends[1], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);
    alarm(60);
    while (cpu_us() < RUN_US) {
        CHECK(write(ends[1], pattern, KEY_BYTES) == KEY_BYTES &&
              send(ends[1], "!", 1, MSG_OOB) == 1);
        CHECK(recv(ends[0], got, PIECE_BYTES, MSG_WAITALL) == KEY_BYTES);
        CHECK(recv(ends[0], got, 1, MSG_OOB) == 1);
    }
    puts("ok");
    return 0;
}

/* Likewise, since each piece brings a descriptor. Two are always queued. */
static int read_to_descriptors(void)
{
    union {
        struct cmsghdr head;
        char room[CMSG_SPACE(sizeof(int))];
    } control = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.head), &(int){STDOUT_FILENO}, sizeof(int));
    struct msghdr message = {NULL,           0, &(struct iovec){pattern, KEY_BYTES}, 1, &control,
                             sizeof control, 0};
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    for (int round = 0; cpu_us() < RUN_US; round++) {
        CHECK(sendmsg(ends[1], &message, 0) == KEY_BYTES);
        CHECK(round < 2 || recv(ends[0], got, PIECE_BYTES, MSG_WAITALL) == KEY_BYTES);
    }
    puts("ok");
    return 0;
}

int main(int count, char **words)
{
    CHECK(getrandom(pattern, BYTES, 0) == BYTES);
    for (size_t i = 0; i < IOV_MAX; i++) {
        sent_pieces[i] = (struct iovec){pattern + i * PIECE_BYTES, PIECE_BYTES};
        got_pieces[i] = (struct iovec){got + i * PIECE_BYTES, PIECE_BYTES};
    }
    if (count > 1 && strcmp(words[1], "leaver") == 0)
        return write_to_leavers();
    if (count > 1 && strcmp(words[1], "urgent") == 0)
        return may_borrow_files() ? read_to_urgent_data() : REFUSED_STATUS;
    if (count > 1 && strcmp(words[1], "rights") == 0)
        return may_borrow_files() ? read_to_descriptors() : REFUSED_STATUS;
    const Shape *shape = shapes;
    for (; count < 2 || strcmp(words[1], shape->name) != 0; shape++)
        CHECK(shape + 1 < shapes + sizeof shapes / sizeof *shapes);
    if ((shape->receive == receive_past_mark || shape->receive == receive_keys) &&
        !may_borrow_files())
        return REFUSED_STATUS;
    sem_init(&is_warm, 0, 0);
    CHECK(pipe(spliced) == 0 && fcntl(spliced[0], F_SETPIPE_SZ, BYTES) == BYTES);
    if (shape->type == BY_TCP)
        connect_by_tcp();
    else if (shape->type == BY_TERMINAL)
        connect_by_terminal();
    else
        CHECK(socketpair(AF_UNIX, shape->type, 0, ends) == 0);
    pthread_t reader;
    CHECK(pthread_create(&reader, NULL, check_all, (void *)shape) == 0);
    while (cpu_us() < RUN_US)
        shape->send();
    CHECK(close(ends[1]) == 0 && pthread_join(reader, NULL) == 0);
    puts("ok");
    return 0;
}
