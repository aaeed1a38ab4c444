/* Reads the line "monotonic SECONDS NANOSECONDS", of which only the seconds can be negative. */
#include "channel/time_offset.h"

#include "base/clock.h"
#include "base/digits.h"
#include "base/system_call.h"

#include <fcntl.h>
#include <string.h>

int64_t own_time_offset_ns(void)
{
    char text[128] = "";
    long fd = system_call(SYS_openat, AT_FDCWD, "/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    system_call(SYS_read, fd, text, sizeof text - 1);
    system_call(SYS_close, fd);
    const char *at = text + strcspn(text, " ");
    at += strspn(at, " ");
    int64_t seconds = *at == '-' ? -(int64_t)decimal_at(at + 1) : (int64_t)decimal_at(at);
    at += strcspn(at, " ");
    return seconds * (int64_t)NS_PER_SECOND + (int64_t)decimal_at(at + strspn(at, " "));
}
