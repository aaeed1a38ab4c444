/* Hooks on dprintf. From glibc 2.37 it calls the kernel directly, so each call is recorded as one
 * write. Before that it used a stream, whose calls are recorded already. */
#include "runtime/io/io_stdio.h"
#include "runtime/io/io_watch.h"

#include <stdarg.h>
#include <stdio.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

/* What _FORTIFY_SOURCE calls. */
RUNTIME_EXPORT int __dprintf_chk(int fd, int level, const char *format, ...);
RUNTIME_EXPORT int __vdprintf_chk(int fd, int level, const char *format, va_list values);

DECLARE_NEXT(vdprintf);
DECLARE_NEXT(__vdprintf_chk);

/* `level` is NULL for the plain forms. */
static int pass_on(int fd, const int *level, const char *format, va_list values)
{
    return level ? NEXT(__vdprintf_chk)(fd, *level, format, values)
                 : NEXT(vdprintf)(fd, format, values);
}

static int print(int fd, const int *level, const char *format, va_list values)
{
    if (!watches_io())
        return pass_on(fd, level, format, values);
    unsigned stream_calls = io_stream_calls;
    IoSpan span = io_begin(fd);
    int result = pass_on(fd, level, format, values);
    if (result && io_stream_calls == stream_calls)
        io_end(&span, CALL_WRITE, result);
    return result;
}

RUNTIME_EXPORT int vdprintf(int fd, const char *format, va_list values)
{
    return print(fd, NULL, format, values);
}

int __vdprintf_chk(int fd, int level, const char *format, va_list values)
{
    return print(fd, &level, format, values);
}

RUNTIME_EXPORT int dprintf(int fd, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int result = print(fd, NULL, format, values);
    va_end(values);
    return result;
}

int __dprintf_chk(int fd, int level, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int result = print(fd, &level, format, values);
    va_end(values);
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
