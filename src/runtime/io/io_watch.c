/* Keeps track of which descriptors the recorder knows, and writes the records about I/O. */
#include "runtime/io/io_watch.h"

#include "base/digits.h"
#include "base/system_call.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>

/* A descriptor above the limit is described again at each call. */
enum { REMEMBERED_DESCRIPTORS = 1 << 20, SHORT_NAME_BYTES = 200 };

/* The kernel zeroes it in the child of a fork. */
typedef struct Descriptors {
    int pid;
    uint32_t last_token;
    uint32_t highest;
    uint32_t tokens[REMEMBERED_DESCRIPTORS];
} Descriptors;

static Descriptors *descriptors;

static void begin_process(RuntimeThread *thread, bool is_fork)
{
    (void)thread;
    if (!is_fork && runtime_wants(RECORD_IO_CALL)) {
        descriptors = runtime_map_per_process(sizeof *descriptors);
        if (!descriptors)
            __atomic_fetch_add(&runtime.channel->unseen_threads, 1, __ATOMIC_RELAXED);
    }
    if (descriptors)
        descriptors->pid = (int)system_call(SYS_getpid);
}

RUNTIME_SOURCE(.process_began = begin_process);

/* The child of a vfork has its parent's memory, but descriptors of its own. */
static bool owns_descriptors(void)
{
    return descriptors && descriptors->pid == system_call(SYS_getpid);
}

static long read_link(int fd, char *name, size_t size)
{
    char path[sizeof "/proc/thread-self/fd/" + MAX_DECIMAL_DIGITS];
    put_decimal(stpcpy(path, "/proc/thread-self/fd/"), (uint32_t)fd);
    long length = system_call(SYS_readlinkat, AT_FDCWD, path, name, size);
    return length < 0 ? 0 : length;
}

static void find_peer(DescriptorRecord *record, struct sockaddr_storage *peer)
{
    socklen_t size = sizeof record->socket_type;
    system_call(SYS_getsockopt, record->fd, SOL_SOCKET, SO_TYPE, &record->socket_type, &size);
    size = sizeof *peer;
    if (system_call(SYS_getpeername, record->fd, peer, &size) != 0)
        return;
    /* A client of a Unix socket mostly has no name, and then the server's says more. */
    if (peer->ss_family == AF_UNIX && size <= sizeof(sa_family_t)) {
        size = sizeof *peer;
        system_call(SYS_getsockname, record->fd, peer, &size);
    }
    record->address_bytes = size < sizeof *peer ? size : sizeof *peer;
}

/* Returns the descriptor's new token, or 0. Without `connected`, a socket is asked for its peer. */
static __attribute__((noinline)) uint32_t describe(RuntimeThread *thread, int fd, int same_as,
                                                   const IoSpan *connected)
{
    struct statfs file_system = {0};
    if (!owns_descriptors() || system_call(SYS_fstatfs, fd, &file_system) == -EBADF)
        return 0;
    DescriptorRecord record = {fd,
                               __atomic_add_fetch(&descriptors->last_token, 1, __ATOMIC_RELAXED),
                               same_as, (uint32_t)file_system.f_type};
    struct sockaddr_storage peer = {0};
    if (file_system.f_type == SOCKFS_MAGIC)
        find_peer(&record, &peer);
    if (connected && connected->address_bytes <= sizeof peer)
        memcpy(&peer, connected->address, record.address_bytes = connected->address_bytes);

    /* The thread may have little stack, so a long name is read straight into the ring. */
    char name[SHORT_NAME_BYTES];
    size_t length = (size_t)read_link(fd, name, sizeof name);
    size_t room = length < sizeof name ? length : PATH_MAX;
    char *body = runtime_reserve(thread, RECORD_IO_DESCRIPTOR, 0,
                                 sizeof record + record.address_bytes + room + 1);
    if (!body)
        return 0;
    body = mempcpy(mempcpy(body, &record, sizeof record), &peer, record.address_bytes);
    if (length < sizeof name)
        memcpy(body, name, length);
    else
        length = (size_t)read_link(fd, body, room);
    body[length] = '\0';
    runtime_commit(thread);

    if (fd < REMEMBERED_DESCRIPTORS) {
        __atomic_store_n(&descriptors->tokens[fd], record.token, __ATOMIC_RELAXED);
        __atomic_fetch_or(&descriptors->highest, (uint32_t)fd, __ATOMIC_RELAXED);
    }
    return record.token;
}

IoSpan io_begin(int fd)
{
    if (!runtime_wants(RECORD_IO_CALL))
        return (IoSpan){.fd = fd};
    uint32_t token = 0;
    if (descriptors && (unsigned)fd < REMEMBERED_DESCRIPTORS)
        token = __atomic_load_n(&descriptors->tokens[fd], __ATOMIC_RELAXED);
    RuntimeThread *thread = !token && fd >= 0 ? runtime_enter() : NULL;
    if (thread) {
        token = describe(thread, fd, -1, NULL);
        runtime_leave();
    }
    return (IoSpan){runtime_now(), fd, token};
}

IoSpan io_begin_call(int fd, IoCall call)
{
    IoSpan span = io_begin(fd);
    bool is_output = call == CALL_WRITE || call == CALL_SEND;
    if (watches_wakeups() &&
        (is_output || call == CALL_READ || call == CALL_RECEIVE || call == CALL_ACCEPT))
        span.stream = stream_call_begin(fd, is_output);
    else if (watches_pauses() && call == CALL_READ)
        span.stream.start = wake_pause_begin();
    return span;
}

void io_forget(unsigned first_fd, unsigned last_fd)
{
    stream_forget(first_fd, last_fd);
    if (!owns_descriptors())
        return;
    for (unsigned fd = first_fd; fd <= last_fd && fd <= descriptors->highest; fd++)
        __atomic_store_n(&descriptors->tokens[fd], 0, __ATOMIC_RELAXED);
}

/* It is forgotten first: once it is closed, another thread may open that number. */
IoSpan io_begin_closing(int fd)
{
    IoSpan span = io_begin(fd);
    if (watches_wakeups())
        stream_closing(fd);
    io_forget((unsigned)fd, (unsigned)fd);
    span.start_ticks = runtime_now();
    return span;
}

static void end_stream_call(IoSpan *span, IoCall call, int64_t result, bool is_opening)
{
    if (span->stream.awaited)
        stream_call_end(span->stream, result);
    else if (span->stream.start)
        wake_pause_end(span->stream.start);
    span->stream = (StreamCall){0};
    int fd = is_opening ? (int)result : call == CALL_CONNECT ? span->fd : -1;
    if (fd < 0 || !watches_wakeups())
        return;
    stream_forget((unsigned)fd, (unsigned)fd);
    if (result >= 0 && (call == CALL_CONNECT || call == CALL_ACCEPT))
        stream_connected(fd, call == CALL_CONNECT);
}

static void end_call(IoSpan *span, IoCall call, int64_t result, bool is_opening)
{
    uint64_t end_ticks = span->start_ticks ? runtime_now() : 0;
    end_stream_call(span, call, result, is_opening);
    RuntimeThread *thread = runtime_wants(RECORD_IO_CALL) ? runtime_enter() : NULL;
    if (!thread)
        return;
    int error = result < 0 ? errno : 0;
    /* These are found before the arguments are read, so the pointers may lead nowhere. */
    if (error == EFAULT || error == EBADF || error == EINVAL || error == ENOTSOCK)
        span->address = NULL, span->path = NULL;
    if (!span->address || span->address_bytes > sizeof(struct sockaddr_storage))
        span->address_bytes = 0;
    if (is_opening && result >= 0) {
        span->token = describe(thread, (int)result, call == CALL_DUP ? span->fd : -1, NULL);
        span->fd = (int)result;
        span->path = NULL;
    } else if (call == CALL_CONNECT && span->address_bytes) {
        span->token = describe(thread, span->fd, span->fd, span);
    }

    IoRecord record = {span->start_ticks,  error ? -error : result, span->fd, span->token, call,
                       span->address_bytes};
    const void *name = span->path ? (const void *)span->path : span->address;
    size_t name_bytes = span->path ? strnlen(span->path, PATH_MAX) : span->address_bytes;
    uint32_t stack = runtime_stack(thread);
    char *body = runtime_reserve(thread, RECORD_IO_CALL, stack,
                                 sizeof record + name_bytes + (span->path != NULL));
    if (body) {
        /* The record's own time must be the present one, so the start is moved up instead, to keep
         * the time spent in here out of the duration. */
        record.start_ticks += ((const Record *)(const void *)body - 1)->ticks - end_ticks;
        body = mempcpy(body, &record, sizeof record);
        if (name_bytes)
            memcpy(body, name, name_bytes);
        if (span->path)
            body[name_bytes] = '\0';
        runtime_commit(thread);
    }
    runtime_leave();
}

void io_end(IoSpan *span, IoCall call, int64_t result)
{
    end_call(span, call, result, false);
}

void io_end_opening(IoSpan *span, IoCall call, int fd)
{
    end_call(span, call, fd, true);
}

void io_end_pair(IoSpan *span, IoCall call, const int ends[2], int result)
{
    if (!result)
        io_forget((unsigned)ends[1], (unsigned)ends[1]);
    io_end_opening(span, call, result ? -1 : ends[0]);
    if (!result && call == CALL_SOCKET && watches_wakeups())
        stream_paired(ends);
}
