/* Calls whose rest, after a stop, is more than the same call again. Each is made by threads that are always running.
 * Build: cc -O2 -g -static -pthread cut_calls.c     Run: cut_calls pieces|message|control|batch|datagrams|splice|leaver
 * Answer: prints ok, so each call did all that it was asked, and every byte came once and in order. */
#include "case.h"

#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <pthread.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BYTES = 1 << 20, PIECE_BYTES = BYTES / IOV_MAX, MESSAGES = 4, RUN_US = 300000 };

static unsigned char pattern[BYTES], got[BYTES];
static struct iovec sent_pieces[IOV_MAX], got_pieces[IOV_MAX];
static int ends[2], spliced[2];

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
    int type; /* of a pair of Unix sockets, or 0 for TCP */
} Shape;

static const Shape shapes[] = {{"pieces", send_pieces, receive_plainly, SOCK_STREAM},
                               {"message", send_message, receive_message, SOCK_STREAM},
                               {"control", send_message, receive_with_control, 0},
                               {"batch", send_batch, receive_plainly, SOCK_STREAM},
                               {"datagrams", send_datagrams, receive_datagrams, SOCK_SEQPACKET},
                               {"splice", send_by_splice, receive_plainly, SOCK_STREAM}};

static void *check_all(void *shape)
{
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

int main(int count, char **words)
{
    CHECK(getrandom(pattern, BYTES, 0) == BYTES);
    for (size_t i = 0; i < IOV_MAX; i++) {
        sent_pieces[i] = (struct iovec){pattern + i * PIECE_BYTES, PIECE_BYTES};
        got_pieces[i] = (struct iovec){got + i * PIECE_BYTES, PIECE_BYTES};
    }
    if (count > 1 && strcmp(words[1], "leaver") == 0)
        return write_to_leavers();
    const Shape *shape = shapes;
    for (; count < 2 || strcmp(words[1], shape->name) != 0; shape++)
        CHECK(shape + 1 < shapes + sizeof shapes / sizeof *shapes);
    CHECK(pipe(spliced) == 0 && fcntl(spliced[0], F_SETPIPE_SZ, BYTES) == BYTES);
    if (shape->type)
        CHECK(socketpair(AF_UNIX, shape->type, 0, ends) == 0);
    else
        connect_by_tcp();
    pthread_t reader;
    CHECK(pthread_create(&reader, NULL, check_all, (void *)shape) == 0);
    while (cpu_us() < RUN_US)
        shape->send();
    CHECK(close(ends[1]) == 0 && pthread_join(reader, NULL) == 0);
    puts("ok");
    return 0;
}
