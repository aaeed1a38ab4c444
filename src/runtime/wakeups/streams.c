/* Asks the kernel what a descriptor is at its first use, and keeps the answer. */
#include "runtime/wakeups/streams.h"

#include "base/digits.h"
#include "base/hash.h"
#include "base/system_call.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <sys/un.h>

enum { KNOWN_DESCRIPTORS = 1 << 16, STANDARD_STREAMS = 3, NO_STREAM = 1, LOOPBACK_NET = 127 };

/* A large call is slow whether or not it blocks, and a write may hand its processor to the reader. */
enum { LARGE_BYTES = 4096, BRIEF_WRITE_TICKS = 100000 };

/* The kernel zeroes it in the child of a fork. */
typedef struct Streams {
    int pid;
    uint32_t highest;
    uint64_t keys[KNOWN_DESCRIPTORS];
} Streams;

typedef union SocketName {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
} SocketName;

static Streams *streams;

/* All eventfds share one inode. */
static uint64_t key_of_eventfd(int fd)
{
    static const char label[] = "eventfd-id: ";
    char text[256];
    put_decimal(stpcpy(text, "/proc/thread-self/fdinfo/"), (uint32_t)fd);
    long info = system_call(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
    if (info < 0)
        return NO_STREAM;
    long size = system_call(SYS_read, info, text, sizeof text - 1);
    system_call(SYS_close, info);
    text[size > 0 ? size : 0] = '\0';
    const char *id = strstr(text, label);
    return id ? wake_key(OBJECT_EVENTFD, decimal_at(id + sizeof label - 1)) : NO_STREAM;
}

static bool is_inet(const SocketName *name)
{
    return name->any.sa_family == AF_INET || name->any.sa_family == AF_INET6;
}

/* The name must have zeroes past its end. */
static uint64_t key_of_listener(const SocketName *name)
{
    uint64_t id = is_inet(name) ? name->v4.sin_port : 0;
    for (size_t i = 0; !is_inet(name) && i < sizeof name->local.sun_path; i++)
        id = hash_pair(id, (uint8_t)name->local.sun_path[i]);
    return wake_key(OBJECT_LISTENER, id);
}

static bool is_loopback(const SocketName *name)
{
    const struct in6_addr *wide = &name->v6.sin6_addr;
    return name->any.sa_family == AF_INET
               ? *(const uint8_t *)&name->v4.sin_addr == LOOPBACK_NET
               : IN6_IS_ADDR_LOOPBACK(wide) ||
                     (IN6_IS_ADDR_V4MAPPED(wide) && wide->s6_addr[12] == LOOPBACK_NET);
}

static bool are_one_host(const SocketName *own, const SocketName *peer)
{
    return is_loopback(peer) || (own->any.sa_family == AF_INET
                                     ? own->v4.sin_addr.s_addr == peer->v4.sin_addr.s_addr
                                     : IN6_ARE_ADDR_EQUAL(&own->v6.sin6_addr, &peer->v6.sin6_addr));
}

static bool read_name(int fd, bool is_peers, SocketName *name)
{
    socklen_t size = sizeof *name;
    memset(name, 0, sizeof *name);
    return (is_peers ? system_call(SYS_getpeername, fd, name, &size)
                     : system_call(SYS_getsockname, fd, name, &size)) == 0;
}

/* Returns 0 for one that may yet be connected. */
static uint64_t key_of_socket(int fd, uint64_t inode)
{
    SocketName own, peer;
    if (!read_name(fd, false, &own) || (!is_inet(&own) && own.any.sa_family != AF_UNIX))
        return NO_STREAM;
    if (read_name(fd, true, &peer))
        return !is_inet(&own) ? wake_key(OBJECT_UNIX, inode)
               : are_one_host(&own, &peer)
                   ? wake_key(OBJECT_PORTS, own.v4.sin_port | (uint64_t)peer.v4.sin_port << 16)
                   : NO_STREAM;
    int listens = 0, type = 0;
    system_call(SYS_getsockopt, fd, SOL_SOCKET, SO_ACCEPTCONN, &listens,
                &(socklen_t){sizeof listens});
    system_call(SYS_getsockopt, fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return listens ? key_of_listener(&own) : type == SOCK_STREAM ? 0 : NO_STREAM;
}

static __attribute__((noinline)) uint64_t describe(int fd)
{
    struct stat facts;
    if (system_call(SYS_fstat, fd, &facts) != 0)
        return NO_STREAM;
    uint64_t key = S_ISFIFO(facts.st_mode)
                       ? wake_key(OBJECT_PIPE, hash_pair(facts.st_ino, facts.st_dev))
                   : S_ISSOCK(facts.st_mode) ? key_of_socket(fd, facts.st_ino)
                   : facts.st_mode & S_IFMT  ? NO_STREAM
                                             : key_of_eventfd(fd);
    /* The child of a vfork has its parent's memory, but descriptors of its own. */
    if (streams->pid == system_call(SYS_getpid)) {
        __atomic_store_n(&streams->keys[fd], key, __ATOMIC_RELAXED);
        __atomic_fetch_or(&streams->highest, (uint32_t)fd, __ATOMIC_RELAXED);
    }
    return key;
}

uint64_t stream_key(int fd)
{
    if (!streams || (unsigned)fd >= KNOWN_DESCRIPTORS)
        return 0;
    uint64_t key = __atomic_load_n(&streams->keys[fd], __ATOMIC_RELAXED);
    key = key ? key : describe(fd);
    return key == NO_STREAM ? 0 : key;
}

StreamCall stream_call_begin(int fd, bool is_output)
{
    uint64_t key = stream_key(fd);
    if (!key)
        return (StreamCall){0};
    return (StreamCall){is_output ? key | WAKE_IS_ROOM : key,
                        wake_signal_and_pause(is_output ? key : key | WAKE_IS_ROOM)};
}

void stream_call_end(StreamCall call, int64_t result)
{
    if (!call.awaited || !wake_pause_end(call.start) || result < 0)
        return;
    bool is_output = call.awaited & WAKE_IS_ROOM;
    if (result >= LARGE_BYTES
            ? wake_has_blocked()
            : !is_output || (runtime_now() - call.start >= BRIEF_WRITE_TICKS && wake_has_blocked()))
        wake_report(call.start, &call.awaited, 1);
}

static void send_close(RuntimeThread *thread, uint64_t key)
{
    for (uint64_t room = 0; key > NO_STREAM && room <= WAKE_IS_ROOM; room += WAKE_IS_ROOM)
        runtime_send(thread, RECORD_WAKE_SIGNAL, 0, &(uint64_t){key | room | WAKE_IS_CLOSE},
                     sizeof key);
}

void stream_closing(int fd)
{
    uint64_t key = stream_key(fd);
    RuntimeThread *thread = key ? runtime_enter() : NULL;
    if (!thread)
        return;
    send_close(thread, key);
    runtime_leave();
}

void stream_forget(unsigned first_fd, unsigned last_fd)
{
    for (unsigned fd = first_fd; streams && fd <= last_fd && fd <= streams->highest; fd++)
        __atomic_store_n(&streams->keys[fd], 0, __ATOMIC_RELAXED);
}

void stream_connecting(const struct sockaddr *address, socklen_t address_bytes)
{
    SocketName name;
    size_t size = address_bytes < sizeof name ? address_bytes : sizeof name;
    if (!size || !memory_is_readable(address) ||
        !memory_is_readable((const char *)address + size - 1))
        return;
    memset(&name, 0, sizeof name);
    memcpy(&name, address, size);
    char *path = name.local.sun_path;
    size_t length = strnlen(path, sizeof name.local.sun_path);
    if (name.any.sa_family == AF_UNIX && length)
        memset(path + length, 0, sizeof name.local.sun_path - length);
    if (name.any.sa_family == AF_UNIX || (is_inet(&name) && is_loopback(&name)))
        wake_signal(key_of_listener(&name));
}

static void send_pair(PairRecord record)
{
    RuntimeThread *thread = wake_object(record.key) == OBJECT_UNIX ? runtime_enter() : NULL;
    if (!thread)
        return;
    runtime_send(thread, RECORD_WAKE_PAIR, 0, &record, sizeof record);
    runtime_leave();
}

void stream_connected(int fd, bool is_client)
{
    uint64_t key = stream_key(fd);
    SocketName server;
    struct ucred client = {streams ? streams->pid : 0};
    if (wake_object(key) == OBJECT_UNIX && read_name(fd, is_client, &server) &&
        (is_client || system_call(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &client,
                                  &(socklen_t){sizeof client}) == 0))
        send_pair((PairRecord){key, key_of_listener(&server), client.pid, is_client});
}

void stream_paired(const int ends[2])
{
    for (uint32_t i = 0; i < 2; i++)
        send_pair((PairRecord){stream_key(ends[i]), stream_key(ends[0]), 0, i});
}

static void begin_process(RuntimeThread *thread, bool is_fork)
{
    (void)thread;
    if (!is_fork && watches_wakeups())
        streams = runtime_map_per_process(sizeof *streams);
    if (streams)
        streams->pid = (int)system_call(SYS_getpid);
}

/* Its end closes them all. */
static void end_process(RuntimeThread *thread)
{
    for (int fd = 0;
         streams && watches_wakeups() && (fd < STANDARD_STREAMS || fd <= (int)streams->highest);
         fd++)
        send_close(thread, fd < STANDARD_STREAMS ? stream_key(fd) : streams->keys[fd]);
}

RUNTIME_SOURCE(.process_began = begin_process, .process_ending = end_process);
