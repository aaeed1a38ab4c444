/* Hooks on the calls that work on files, pipes and directories. */
#include "runtime/io/io_watch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)

/* What _FORTIFY_SOURCE calls in place of the plain forms. */
ssize_t __read_chk(int fd, void *to, size_t size, size_t room);
ssize_t __pread_chk(int fd, void *to, size_t size, off_t at, size_t room);
ssize_t __pread64_chk(int fd, void *to, size_t size, off_t at, size_t room);
int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat_2(int folder, const char *path, int flags);
int __openat64_2(int folder, const char *path, int flags);

static IoSpan begin_on_path(const char *path)
{
    IoSpan span = io_begin(-1);
    span.path = path;
    return span;
}

/* Both ends are described before the call, and the source gets a record of its bytes alone. */
static IoSpan begin_copy(int from, int to)
{
    io_begin(from);
    IoSpan span = io_begin_call(to, CALL_WRITE);
    /* Of two streams, it is taken to wait for the source. */
    if (watches_wakeups() && stream_key(from))
        span.stream = stream_call_begin(from, false);
    return span;
}

static void end_copy(IoSpan *span, int from, ssize_t result)
{
    io_end(span, CALL_COPY, result);
    if (result <= 0)
        return;
    IoSpan source = io_begin(from);
    io_end(&source, CALL_COPY_SOURCE, result);
}

#define READ_HOOK(name, ...) FD_HOOK(ssize_t, name, CALL_READ, __VA_ARGS__)
/* A shell waits for a child by reading its output. */
#define PAUSING_READ_HOOK(name, parameters, arguments)                                         \
    DECLARE_NEXT(name);                                                                        \
    RUNTIME_EXPORT ssize_t name parameters                                                     \
    {                                                                                          \
        runtime_may_block(BLOCKING_ON_IO);                                                     \
        if (!watches_io())                                                                     \
            return watches_pauses() ? WAKE_PAUSE(NEXT(name) arguments) : NEXT(name) arguments; \
        IoSpan span = io_begin_call(fd, CALL_READ);                                            \
        ssize_t result = NEXT(name) arguments;                                                 \
        io_end(&span, CALL_READ, result);                                                      \
        return result;                                                                         \
    }
#define WRITE_HOOK(name, ...) FD_HOOK(ssize_t, name, CALL_WRITE, __VA_ARGS__)
#define COPY_HOOK(name, ...) \
    IO_HOOK(ssize_t, name, __VA_ARGS__, begin_copy(from, to), end_copy(&span, from, result))
#define PIPE_HOOK(name, ...) \
    IO_HOOK(int, name, __VA_ARGS__, io_begin(-1), io_end_pair(&span, CALL_PIPE, ends, result))
#define DUP_HOOK(name, ...) \
    IO_HOOK(int, name, __VA_ARGS__, io_begin(fd), io_end_opening(&span, CALL_DUP, result))
#define PATH_HOOK(name, call, ...) \
    IO_HOOK(int, name, __VA_ARGS__, begin_on_path(path), io_end(&span, call, result))
#define OPEN_HOOK(Type, name, fd_of, ...) \
    IO_HOOK(Type, name, __VA_ARGS__, begin_on_path(path), io_end_opening(&span, CALL_OPEN, fd_of))
#define STREAM_FD (result ? fileno_unlocked(result) : -1)

/* The mode is there only if the call may create a file. */
#define VARIADIC_OPEN_HOOK(name, parameters, arguments)                                     \
    DECLARE_NEXT(name);                                                                     \
    RUNTIME_EXPORT int name parameters                                                      \
    {                                                                                       \
        va_list rest;                                                                       \
        va_start(rest, flags);                                                              \
        mode_t mode =                                                                       \
            flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0; \
        va_end(rest);                                                                       \
        if (!watches_io())                                                                  \
            return NEXT(name) arguments;                                                    \
        IoSpan span = begin_on_path(path);                                                  \
        int result = NEXT(name) arguments;                                                  \
        io_end_opening(&span, CALL_OPEN, result);                                           \
        return result;                                                                      \
    }

/* Like glibc's own, it takes a word whether or not the command has an argument. */
#define FCNTL_HOOK(name)                                                         \
    DECLARE_NEXT(name);                                                          \
    RUNTIME_EXPORT int name(int fd, int command, ...)                            \
    {                                                                            \
        va_list rest;                                                            \
        va_start(rest, command);                                                 \
        void *argument = va_arg(rest, void *);                                   \
        va_end(rest);                                                            \
        if (!watches_io() || (command != F_DUPFD && command != F_DUPFD_CLOEXEC)) \
            return NEXT(name)(fd, command, argument);                            \
        IoSpan span = io_begin(fd);                                              \
        int result = NEXT(name)(fd, command, argument);                          \
        io_end_opening(&span, CALL_DUP, result);                                 \
        return result;                                                           \
    }

/* Only errno tells the end of a directory from a failure. */
#define READDIR_HOOK(Entry, name)                           \
    DECLARE_NEXT(name);                                     \
    RUNTIME_EXPORT Entry *name(DIR *folder)                 \
    {                                                       \
        if (!watches_io())                                  \
            return NEXT(name)(folder);                      \
        int saved_errno = errno;                            \
        errno = 0;                                          \
        IoSpan span = io_begin(dirfd(folder));              \
        Entry *entry = NEXT(name)(folder);                  \
        io_end(&span, CALL_LIST, !entry && errno ? -1 : 0); \
        errno = errno ? errno : saved_errno;                \
        return entry;                                       \
    }

typedef const struct iovec *Parts;
typedef const char *Text;

/* clang-format off */
PAUSING_READ_HOOK(read, (int fd, void *to, size_t size), (fd, to, size))
READ_HOOK(pread, (int fd, void *to, size_t size, off_t at), (fd, to, size, at))
READ_HOOK(pread64, (int fd, void *to, size_t size, off_t at), (fd, to, size, at))
PAUSING_READ_HOOK(__read_chk, (int fd, void *to, size_t size, size_t room), (fd, to, size, room))
READ_HOOK(__pread_chk, (int fd, void *to, size_t n, off_t at, size_t room), (fd, to, n, at, room))
READ_HOOK(__pread64_chk, (int fd, void *to, size_t n, off_t at, size_t room), (fd, to, n, at, room))
READ_HOOK(readv, (int fd, Parts parts, int n), (fd, parts, n))
READ_HOOK(preadv, (int fd, Parts parts, int n, off_t at), (fd, parts, n, at))
READ_HOOK(preadv64, (int fd, Parts parts, int n, off_t at), (fd, parts, n, at))
READ_HOOK(preadv2, (int fd, Parts parts, int n, off_t at, int how), (fd, parts, n, at, how))
READ_HOOK(preadv64v2, (int fd, Parts parts, int n, off_t at, int how), (fd, parts, n, at, how))

WRITE_HOOK(write, (int fd, const void *from, size_t size), (fd, from, size))
WRITE_HOOK(pwrite, (int fd, const void *from, size_t size, off_t at), (fd, from, size, at))
WRITE_HOOK(pwrite64, (int fd, const void *from, size_t size, off_t at), (fd, from, size, at))
WRITE_HOOK(writev, (int fd, Parts parts, int n), (fd, parts, n))
WRITE_HOOK(pwritev, (int fd, Parts parts, int n, off_t at), (fd, parts, n, at))
WRITE_HOOK(pwritev64, (int fd, Parts parts, int n, off_t at), (fd, parts, n, at))
WRITE_HOOK(pwritev2, (int fd, Parts parts, int n, off_t at, int how), (fd, parts, n, at, how))
WRITE_HOOK(pwritev64v2, (int fd, Parts parts, int n, off_t at, int how), (fd, parts, n, at, how))

COPY_HOOK(sendfile, (int to, int from, off_t *at, size_t size), (to, from, at, size))
COPY_HOOK(sendfile64, (int to, int from, off_t *at, size_t size), (to, from, at, size))
COPY_HOOK(copy_file_range, (int from, off_t *at, int to, off_t *to_at, size_t size, unsigned how),
          (from, at, to, to_at, size, how))
COPY_HOOK(splice, (int from, off_t *at, int to, off_t *to_at, size_t size, unsigned how),
          (from, at, to, to_at, size, how))

FD_HOOK(off_t, lseek, CALL_SEEK, (int fd, off_t to, int whence), (fd, to, whence))
FD_HOOK(off_t, lseek64, CALL_SEEK, (int fd, off_t to, int whence), (fd, to, whence))
FD_HOOK(int, fsync, CALL_SYNC, (int fd), (fd))
FD_HOOK(int, fdatasync, CALL_SYNC, (int fd), (fd))
FD_HOOK(int, syncfs, CALL_SYNC, (int fd), (fd))
FD_HOOK(int, sync_file_range, CALL_SYNC, (int fd, off_t at, off_t size, unsigned how),
        (fd, at, size, how))

VARIADIC_OPEN_HOOK(open, (Text path, int flags, ...), (path, flags, mode))
VARIADIC_OPEN_HOOK(open64, (Text path, int flags, ...), (path, flags, mode))
VARIADIC_OPEN_HOOK(openat, (int folder, Text path, int flags, ...), (folder, path, flags, mode))
VARIADIC_OPEN_HOOK(openat64, (int folder, Text path, int flags, ...), (folder, path, flags, mode))
OPEN_HOOK(int, __open_2, result, (Text path, int flags), (path, flags))
OPEN_HOOK(int, __open64_2, result, (Text path, int flags), (path, flags))
OPEN_HOOK(int, __openat_2, result, (int folder, Text path, int flags), (folder, path, flags))
OPEN_HOOK(int, __openat64_2, result, (int folder, Text path, int flags), (folder, path, flags))
OPEN_HOOK(int, creat, result, (Text path, mode_t mode), (path, mode))
OPEN_HOOK(int, creat64, result, (Text path, mode_t mode), (path, mode))
OPEN_HOOK(FILE *, fopen, STREAM_FD, (Text path, Text mode), (path, mode))
OPEN_HOOK(FILE *, fopen64, STREAM_FD, (Text path, Text mode), (path, mode))
OPEN_HOOK(FILE *, freopen, STREAM_FD, (Text path, Text mode, FILE *old), (path, mode, old))
OPEN_HOOK(FILE *, freopen64, STREAM_FD, (Text path, Text mode, FILE *old), (path, mode, old))
OPEN_HOOK(DIR *, opendir, result ? dirfd(result) : -1, (Text path), (path))

PIPE_HOOK(pipe, (int ends[2]), (ends))
PIPE_HOOK(pipe2, (int ends[2], int flags), (ends, flags))
DUP_HOOK(dup, (int fd), (fd))
DUP_HOOK(dup2, (int fd, int copy), (fd, copy))
DUP_HOOK(dup3, (int fd, int copy, int flags), (fd, copy, flags))
FCNTL_HOOK(fcntl)
FCNTL_HOOK(fcntl64)

IO_HOOK(int, close, (int fd), (fd), io_begin_closing(fd), io_end(&span, CALL_CLOSE, result))
IO_HOOK(int, close_range, (unsigned first, unsigned last, int flags), (first, last, flags),
        (io_forget(first, last), io_begin(-1)), io_end(&span, CALL_CLOSE, result))

READDIR_HOOK(struct dirent, readdir)
READDIR_HOOK(struct dirent64, readdir64)
FD_HOOK(ssize_t, getdents64, CALL_LIST, (int fd, void *to, size_t size), (fd, to, size))
PATH_HOOK(mkdir, CALL_MKDIR, (Text path, mode_t mode), (path, mode))
PATH_HOOK(mkdirat, CALL_MKDIR, (int folder, Text path, mode_t mode), (folder, path, mode))
PATH_HOOK(rmdir, CALL_REMOVE, (Text path), (path))
PATH_HOOK(remove, CALL_REMOVE, (Text path), (path))
PATH_HOOK(unlink, CALL_REMOVE, (Text path), (path))
PATH_HOOK(unlinkat, CALL_REMOVE, (int folder, Text path, int flags), (folder, path, flags))
PATH_HOOK(rename, CALL_RENAME, (Text path, Text to), (path, to))
PATH_HOOK(renameat, CALL_RENAME, (int folder, Text path, int to_folder, Text to),
          (folder, path, to_folder, to))
PATH_HOOK(renameat2, CALL_RENAME, (int folder, Text path, int to_folder, Text to, unsigned flags),
          (folder, path, to_folder, to, flags))
/* clang-format on */

/* Many programs have an openat2 of their own. With a version, the hook takes only calls of glibc's. */
RUNTIME_EXPORT int glibc_openat2(int folder, Text path, const void *how, size_t size);
SYMBOL_VERSION(glibc_openat2, "openat2@GLIBC_2.43");

int glibc_openat2(int folder, Text path, const void *how, size_t size)
{
    static NextFunction next = {NULL, "openat2", "GLIBC_2.43"};
    __typeof__(&glibc_openat2) real = next_address(&next);
    if (!watches_io())
        return real(folder, path, how, size);
    IoSpan span = begin_on_path(path);
    int result = real(folder, path, how, size);
    io_end_opening(&span, CALL_OPEN, result);
    return result;
}

/* glibc lets closedir(NULL) fail, though its declaration tells the compiler otherwise. */
static int fd_of_folder(DIR *folder)
{
    __asm__("" : "+r"(folder));
    return folder ? dirfd(folder) : -1;
}

IO_HOOK(int, closedir, (DIR * folder), (folder), io_begin_closing(fd_of_folder(folder)),
        io_end(&span, CALL_CLOSE, result))

DECLARE_NEXT(closefrom);

RUNTIME_EXPORT void closefrom(int first)
{
    if (watches_io())
        io_forget(first < 0 ? 0 : (unsigned)first, UINT_MAX);
    NEXT(closefrom)(first);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
