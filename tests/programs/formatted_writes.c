/* Writes to a descriptor by each form of dprintf, and opens a file by openat2 where glibc has that.
 * Build: gcc -O2 -g -Wall -Wextra formatted_writes.c     Run: ./formatted_writes
 * Answer: "printed" gets 10 bytes from print_directly and 5,000 from print_listed. One call fails, with
 * EBADF. With glibc 2.43 or newer, open_strictly makes one call. */
#include "case.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

#if __GLIBC_PREREQ(2, 43)
NOINLINE static void open_strictly(void)
{
    CHECK(openat2(AT_FDCWD, "printed", &(struct open_how){0}, sizeof(struct open_how)) >= 0);
}
#endif

NOINLINE static void print_directly(int fd)
{
    errno = EDOM;
    CHECK(dprintf(fd, "%5d%5.1f", 1, 2.5) == 10 && dprintf(fd, "%s", "") == 0 && errno == EDOM);
    CHECK(dprintf(999, "%d", 1) == -1 && errno == EBADF);
}

NOINLINE static void print_listed(int fd, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    CHECK(vdprintf(fd, format, values) == 5000);
    va_end(values);
}

int main(void)
{
    int fd = open("printed", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    print_directly(fd);
    print_listed(fd, "%5000d", 3);
    CHECK(close(fd) == 0);
#if __GLIBC_PREREQ(2, 43)
    open_strictly();
#endif
    puts("ok");
    return 0;
}
