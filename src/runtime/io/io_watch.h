/* What the hooks on input and output tell the recorder. A descriptor is described at its first
 * use, so it does not matter which call made it. Everything here leaves errno alone. */
#pragma once

#include "channel/io_records.h"
#include "runtime/wakeups/streams.h"

#include <sys/socket.h>

/* A call in progress. A hook may fill in the path or the address before it ends the call. */
typedef struct IoSpan {
    uint64_t start_ticks;
    int fd;
    uint32_t token;
    const char *path;
    const struct sockaddr *address;
    socklen_t address_bytes;
    StreamCall stream;
} IoSpan;

ALWAYS_INLINE bool watches_io(void)
{
    return runtime_wants(RECORD_IO_CALL) || watches_wakeups();
}

/* `fd` is -1 for a call that has no descriptor yet. */
IoSpan io_begin(int fd);

/* As io_begin, for a call that may wake the other end, or wait for it. */
IoSpan io_begin_call(int fd, IoCall call);

/* As io_begin, for a call after which the descriptor means nothing. */
IoSpan io_begin_closing(int fd);

/* A negative result is a failure, with its cause in errno. Otherwise it is the bytes moved, where
 * the kind of call moves any. */
void io_end(IoSpan *span, IoCall call, int64_t result);

/* As io_end, for a call that made the descriptor `fd`, or gave it a new meaning. */
void io_end_opening(IoSpan *span, IoCall call, int fd);

/* The same, for a call that makes two descriptors. */
void io_end_pair(IoSpan *span, IoCall call, const int ends[2], int result);

/* Call before these descriptors are closed or replaced in a way that makes no record. */
void io_forget(unsigned first_fd, unsigned last_fd);

/* Defines a hook. `begin` gives its IoSpan; `end` may use that as `span`, and `result`. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define IO_HOOK(Type, name, parameters, arguments, begin, end) \
    DECLARE_NEXT(name);                                        \
    RUNTIME_EXPORT Type name parameters                        \
    {                                                          \
        runtime_may_block(BLOCKING_ON_IO);                     \
        if (!watches_io())                                     \
            return NEXT(name) arguments;                       \
        IoSpan span = begin;                                   \
        Type result = NEXT(name) arguments;                    \
        end;                                                   \
        return result;                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* A hook on a call whose parameter `fd` is the descriptor. */
#define FD_HOOK(Type, name, call, parameters, arguments) \
    IO_HOOK(Type, name, parameters, arguments, io_begin_call(fd, call), io_end(&span, call, result))
