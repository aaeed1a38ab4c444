/* Hooks on dprintf. From glibc 2.37 it calls the kernel directly, so each call is recorded as one
 * write. Before that it used a stream, whose calls are recorded already. */
#include "runtime/exports.h"
#include "runtime/io/io_stdio.h"
#include "runtime/io/io_watch.h"

#include <stdarg.h>

enum { PASSED_WORDS = 20, PASSED_REALS = 8 };

/* Older libraries have functions of these names that print debugging messages, and take other
 * arguments. So the descriptor is taken as a whole word, which may be a pointer. */
RUNTIME_EXPORT int print_listed(long fd, const char *format, va_list values) __asm__("vdprintf");
RUNTIME_EXPORT int print_given(long fd, const char *format, ...) __asm__("dprintf");

/* What _FORTIFY_SOURCE calls. At level 0 they do what the plain forms do. */
RUNTIME_EXPORT int __dprintf_chk(int fd, int level, const char *format, ...);
RUNTIME_EXPORT int __vdprintf_chk(int fd, int level, const char *format, va_list values);

static NextFunction next_print_listed = {NULL, "vdprintf"};
static NextFunction next_print_given = {NULL, "dprintf"};
DECLARE_NEXT(__vdprintf_chk);

static int print(int fd, int level, const char *format, va_list values)
{
    if (!watches_io())
        return NEXT(__vdprintf_chk)(fd, level, format, values);
    unsigned stream_calls = io_stream_calls;
    IoSpan span = io_begin(fd);
    uint64_t key = watches_wakeups() ? stream_key(fd) : 0;
    if (key)
        wake_signal(key);
    int result = NEXT(__vdprintf_chk)(fd, level, format, values);
    if (result && io_stream_calls == stream_calls)
        io_end(&span, CALL_WRITE, result);
    return result;
}

static bool is_in_libc(const void *function)
{
    return object_at(function) == libc_object();
}

int print_listed(long fd, const char *format, va_list values)
{
    return is_in_libc((void *)NEXT(print_listed)) ? print((int)fd, 0, format, values)
                                                  : NEXT(print_listed)(fd, format, values);
}

int __vdprintf_chk(int fd, int level, const char *format, va_list values)
{
    return print(fd, level, format, values);
}

/* Calls another library's dprintf with the same registers, and the same first words of the stack. */
static int pass_on_unread(long first, const char *second, va_list values)
{
    va_list copy;
    va_copy(copy, values);
    double reals[PASSED_REALS];
    for (size_t i = 0; i < PASSED_REALS; i++)
        reals[i] = va_arg(copy, double);
    va_end(copy);
    long words[PASSED_WORDS];
    for (size_t i = 0; i < PASSED_WORDS; i++)
        words[i] = va_arg(values, long);
#define FOUR(array, at) (array)[at], (array)[(at) + 1], (array)[(at) + 2], (array)[(at) + 3]
    return NEXT(print_given)(first, second, FOUR(reals, 0), FOUR(reals, 4), FOUR(words, 0),
                             FOUR(words, 4), FOUR(words, 8), FOUR(words, 12), FOUR(words, 16));
}

int print_given(long fd, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int result = is_in_libc((void *)NEXT(print_given)) ? print((int)fd, 0, format, values)
                                                       : pass_on_unread(fd, format, values);
    va_end(values);
    return result;
}

int __dprintf_chk(int fd, int level, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int result = print(fd, level, format, values);
    va_end(values);
    return result;
}
