/* Hooks on the calls that work on sockets. */
#include "runtime/io/io_watch.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

/* What _FORTIFY_SOURCE calls in place of the plain forms. */
ssize_t __recv_chk(int fd, void *to, size_t size, size_t room, int flags);
ssize_t __recvfrom_chk(int fd, void *to, size_t size, size_t room, int flags, __SOCKADDR_ARG peer,
                       socklen_t *peer_bytes);

static void end_with_peer(IoSpan *span, IoCall call, ssize_t result, const void *peer,
                          socklen_t peer_bytes)
{
    span->address = peer;
    span->address_bytes = peer_bytes;
    io_end(span, call, result);
}

static IoSpan begin_connecting(int fd, const struct sockaddr *peer, socklen_t peer_bytes)
{
    if (watches_wakeups())
        stream_connecting(peer, peer_bytes);
    return io_begin(fd);
}

/* Peeked bytes are counted when they are taken. */
static ssize_t bytes_taken(ssize_t result, int flags)
{
    return result > 0 && flags & MSG_PEEK ? 0 : result;
}

/* Given a bad pointer, the real call fails with EFAULT. Most are to the caller's own frame. */
static bool is_readable(const void *address)
{
    return ((uintptr_t)address > (uintptr_t)&address &&
            (uintptr_t)address < runtime_local.stack_top &&
            (uintptr_t)&address > runtime_local.stack_low) ||
           memory_is_readable(address);
}

/* The kernel gives back the sender's true length, which may be more than there was room for. */
static IoSpan begin_receiving(int fd, const void *peer, const socklen_t *room)
{
    IoSpan span = io_begin_call(fd, CALL_RECEIVE);
    span.address_bytes = peer && is_readable(room) ? *room : 0;
    return span;
}

static void end_receiving(IoSpan *span, ssize_t result, int flags, const void *peer,
                          const socklen_t *peer_bytes)
{
    bool has_peer = result >= 0 && span->address_bytes && *peer_bytes <= span->address_bytes;
    end_with_peer(span, CALL_RECEIVE, bytes_taken(result, flags), peer, has_peer ? *peer_bytes : 0);
}

/* A message's header is read only once the kernel has accepted it. */
static void end_sending(IoSpan *span, ssize_t result, const struct msghdr *message)
{
    end_with_peer(span, CALL_SEND, result, result < 0 ? NULL : message->msg_name,
                  result < 0 ? 0 : message->msg_namelen);
}

static ssize_t bytes_of(const struct mmsghdr *messages, int count)
{
    ssize_t bytes = count < 0 ? -1 : 0;
    for (int i = 0; i < count; i++)
        bytes += messages[i].msg_len;
    return bytes;
}

#define ACCEPT_HOOK(name, ...)                                      \
    IO_HOOK(int, name, __VA_ARGS__, io_begin_call(fd, CALL_ACCEPT), \
            io_end_opening(&span, CALL_ACCEPT, result))
#define RECEIVE_HOOK(name, ...)                                          \
    IO_HOOK(ssize_t, name, __VA_ARGS__, io_begin_call(fd, CALL_RECEIVE), \
            io_end(&span, CALL_RECEIVE, bytes_taken(result, flags)))
#define RECEIVE_FROM_HOOK(name, ...)                                                    \
    IO_HOOK(ssize_t, name, __VA_ARGS__, begin_receiving(fd, peer.__sockaddr__, length), \
            end_receiving(&span, result, flags, peer.__sockaddr__, length))

/* clang-format off */
IO_HOOK(int, socket, (int family, int type, int protocol), (family, type, protocol),
        io_begin(-1), io_end_opening(&span, CALL_SOCKET, result))
IO_HOOK(int, socketpair, (int family, int type, int protocol, int ends[2]),
        (family, type, protocol, ends), io_begin(-1), io_end_pair(&span, CALL_SOCKET, ends, result))
ACCEPT_HOOK(accept, (int fd, __SOCKADDR_ARG peer, socklen_t *length), (fd, peer, length))
ACCEPT_HOOK(accept4, (int fd, __SOCKADDR_ARG peer, socklen_t *length, int flags),
            (fd, peer, length, flags))
IO_HOOK(int, connect, (int fd, __CONST_SOCKADDR_ARG peer, socklen_t length), (fd, peer, length),
        begin_connecting(fd, peer.__sockaddr__, length),
        end_with_peer(&span, CALL_CONNECT, result, peer.__sockaddr__, length))

FD_HOOK(ssize_t, send, CALL_SEND, (int fd, const void *from, size_t size, int flags),
        (fd, from, size, flags))
IO_HOOK(ssize_t, sendto,
        (int fd, const void *from, size_t size, int flags, __CONST_SOCKADDR_ARG peer, socklen_t n),
        (fd, from, size, flags, peer, n),
        io_begin_call(fd, CALL_SEND), end_with_peer(&span, CALL_SEND, result, peer.__sockaddr__, n))
IO_HOOK(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags), (fd, message, flags),
        io_begin_call(fd, CALL_SEND), end_sending(&span, result, message))
IO_HOOK(int, sendmmsg, (int fd, struct mmsghdr *messages, unsigned count, int flags),
        (fd, messages, count, flags),
        io_begin_call(fd, CALL_SEND), io_end(&span, CALL_SEND, bytes_of(messages, result)))

RECEIVE_HOOK(recv, (int fd, void *to, size_t size, int flags), (fd, to, size, flags))
RECEIVE_HOOK(__recv_chk, (int fd, void *to, size_t size, size_t room, int flags),
             (fd, to, size, room, flags))
RECEIVE_HOOK(recvmsg, (int fd, struct msghdr *message, int flags), (fd, message, flags))
RECEIVE_FROM_HOOK(recvfrom,
                  (int fd, void *to, size_t n, int flags, __SOCKADDR_ARG peer, socklen_t *length),
                  (fd, to, n, flags, peer, length))
RECEIVE_FROM_HOOK(__recvfrom_chk,
                  (int fd, void *to, size_t n, size_t room, int flags, __SOCKADDR_ARG peer,
                   socklen_t *length),
                  (fd, to, n, room, flags, peer, length))
IO_HOOK(int, recvmmsg,
        (int fd, struct mmsghdr *messages, unsigned count, int flags, struct timespec *limit),
        (fd, messages, count, flags, limit),
        io_begin_call(fd, CALL_RECEIVE),
        io_end(&span, CALL_RECEIVE, bytes_taken(bytes_of(messages, result), flags)))
/* clang-format on */

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
