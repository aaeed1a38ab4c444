/* Hooks on the calls that wait for any of several descriptors, and on those of eventfds. */
#include "base/hash.h"
#include "runtime/wakeups/streams.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)

/* What _FORTIFY_SOURCE calls in place of the plain forms. */
int __poll_chk(struct pollfd *fds, nfds_t count, int timeout_ms, size_t room);
int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *limit,
                const sigset_t *mask, size_t room);

enum { EPOLL_SLOTS = 1 << 16 };

/* epoll gives back the program's own word, and not the descriptor. A slot has that in its low half, and more of the
 * word's hash in the rest. */
static uint64_t *epoll_slots;

typedef struct ReadyKeys {
    size_t count;
    uint64_t keys[MAX_WAIT_KEYS];
} ReadyKeys;

static void add_ready(ReadyKeys *ready, int fd, bool is_for_room)
{
    uint64_t key = ready->count < MAX_WAIT_KEYS ? stream_key(fd) : 0;
    if (key)
        ready->keys[ready->count++] = key | (is_for_room ? WAKE_IS_ROOM : 0);
}

static void add_polled(ReadyKeys *ready, const struct pollfd *fds, nfds_t count)
{
    for (nfds_t i = 0; i < count; i++)
        if (fds[i].revents)
            add_ready(ready, fds[i].fd, fds[i].revents == POLLOUT);
}

/* A set may be longer than an fd_set. */
static void add_selected(ReadyKeys *ready, int count, const fd_set *inputs, const fd_set *outputs)
{
    for (int fd = 0, left = MAX_WAIT_KEYS; fd < count && fd < FD_SETSIZE && left; fd++) {
        bool has_input = inputs && FD_ISSET(fd, inputs);
        if (has_input || (outputs && FD_ISSET(fd, outputs))) {
            add_ready(ready, fd, !has_input);
            left--;
        }
    }
}

static uint64_t hash_of_event(int epoll_fd, const struct epoll_event *event)
{
    return hash_pair(event->data.u64, (uint32_t)epoll_fd);
}

static void add_events(ReadyKeys *ready, int epoll_fd, const struct epoll_event *events, int count)
{
    for (int i = 0; epoll_slots && i < count && i < MAX_WAIT_KEYS; i++) {
        uint64_t hash = hash_of_event(epoll_fd, &events[i]);
        uint64_t slot = __atomic_load_n(&epoll_slots[hash % EPOLL_SLOTS], __ATOMIC_RELAXED);
        if (slot >> 32 == hash >> 32)
            add_ready(ready, (int)(uint32_t)slot, events[i].events == EPOLLOUT);
    }
}

#define POLLING_HOOK(name, may_block, add, parameters, arguments)                 \
    DECLARE_NEXT(name);                                                           \
    RUNTIME_EXPORT int name parameters                                            \
    {                                                                             \
        if (may_block)                                                            \
            runtime_may_block(BLOCKING_ON_EVENT);                                 \
        if (!(may_block) || !watches_pauses())                                    \
            return NEXT(name) arguments;                                          \
        uint64_t start = wake_pause_begin();                                      \
        int result = NEXT(name) arguments;                                        \
        ReadyKeys ready = {0};                                                    \
        bool is_told = wake_pause_end(start) && watches_wakeups();                \
        if (is_told && result > 0)                                                \
            add;                                                                  \
        else if (is_told && !result)                                              \
            ready = (ReadyKeys){1, {wake_key(OBJECT_PIPE, 0) | WAKE_IS_TIMEOUT}}; \
        wake_report(start, ready.keys, ready.count);                              \
        return result;                                                            \
    }
#define POLL_HOOK(name, may_block, ...) \
    POLLING_HOOK(name, may_block, add_polled(&ready, fds, count), __VA_ARGS__)
#define SELECT_HOOK(name, ...) \
    POLLING_HOOK(name, true, add_selected(&ready, count, in, out), __VA_ARGS__)
#define EPOLL_HOOK(name, may_block, ...) \
    POLLING_HOOK(name, may_block, add_events(&ready, fd, events, result), __VA_ARGS__)

typedef const struct timespec *Limit;
typedef const sigset_t *Mask;

/* clang-format off */
POLL_HOOK(poll, ms, (struct pollfd *fds, nfds_t count, int ms), (fds, count, ms))
POLL_HOOK(__poll_chk, ms, (struct pollfd *fds, nfds_t count, int ms, size_t room), (fds, count, ms, room))
POLL_HOOK(ppoll, true, (struct pollfd *fds, nfds_t count, Limit limit, Mask mask), (fds, count, limit, mask))
POLL_HOOK(__ppoll_chk, true, (struct pollfd *fds, nfds_t count, Limit limit, Mask mask, size_t room),
          (fds, count, limit, mask, room))
SELECT_HOOK(select, (int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *limit),
            (count, in, out, odd, limit))
SELECT_HOOK(pselect, (int count, fd_set *in, fd_set *out, fd_set *odd, Limit limit, Mask mask),
            (count, in, out, odd, limit, mask))
EPOLL_HOOK(epoll_wait, ms, (int fd, struct epoll_event *events, int most, int ms), (fd, events, most, ms))
EPOLL_HOOK(epoll_pwait, ms, (int fd, struct epoll_event *events, int most, int ms, Mask mask),
           (fd, events, most, ms, mask))
EPOLL_HOOK(epoll_pwait2, true, (int fd, struct epoll_event *events, int most, Limit limit, Mask mask),
           (fd, events, most, limit, mask))
/* clang-format on */

DECLARE_NEXT(epoll_ctl);
DECLARE_NEXT(eventfd);
DECLARE_NEXT(eventfd_read);
DECLARE_NEXT(eventfd_write);

RUNTIME_EXPORT int epoll_ctl(int epoll_fd, int operation, int fd, struct epoll_event *event)
{
    if (!watches_wakeups() || !epoll_slots || operation == EPOLL_CTL_DEL)
        return NEXT(epoll_ctl)(epoll_fd, operation, fd, event);
    int result = NEXT(epoll_ctl)(epoll_fd, operation, fd, event);
    uint64_t hash = result ? 0 : hash_of_event(epoll_fd, event);
    __atomic_store_n(&epoll_slots[hash % EPOLL_SLOTS], hash >> 32 << 32 | (uint32_t)fd,
                     __ATOMIC_RELAXED);
    return result;
}

RUNTIME_EXPORT int eventfd(unsigned count, int flags)
{
    int fd = NEXT(eventfd)(count, flags);
    stream_forget((unsigned)fd, (unsigned)fd);
    return fd;
}

#define EVENTFD_HOOK(name, Value, is_output)                \
    RUNTIME_EXPORT int name(int fd, Value value)            \
    {                                                       \
        if (!watches_wakeups())                             \
            return NEXT(name)(fd, value);                   \
        StreamCall call = stream_call_begin(fd, is_output); \
        int result = NEXT(name)(fd, value);                 \
        stream_call_end(call, result);                      \
        return result;                                      \
    }
EVENTFD_HOOK(eventfd_read, eventfd_t *, false)
EVENTFD_HOOK(eventfd_write, eventfd_t, true)

// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)

static void begin_process(RuntimeThread *thread, bool is_fork)
{
    (void)thread;
    if (!is_fork && watches_wakeups())
        epoll_slots = runtime_map(EPOLL_SLOTS * sizeof *epoll_slots);
}

RUNTIME_SOURCE(.process_began = begin_process);
