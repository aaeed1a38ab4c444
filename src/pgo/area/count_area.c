/* Creates the file of an area of counts. */
#include "pgo/area/count_area.h"

#include "base/system_call.h"

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/resource.h>

int count_area_create(int32_t recorder_pid, bool omits_children)
{
    /* Even a file in memory is subject to this limit, and passing it raises a signal. */
    struct rlimit limit = {0};
    system_call(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    uint64_t size = limit.rlim_cur < COUNT_AREA_BYTES ? limit.rlim_cur : COUNT_AREA_BYTES;
    if (size < sizeof(CountArea))
        return -EFBIG;
    long fd = system_call(SYS_memfd_create, COUNT_AREA_NAME, MFD_CLOEXEC);
    if (fd < 0)
        return (int)fd;
    AreaHead head = {COUNT_AREA_MAGIC, size, sizeof(CountArea), recorder_pid, omits_children};
    long result = system_call(SYS_ftruncate, fd, size);
    if (result >= 0)
        result = system_call(SYS_pwrite64, fd, &head, sizeof head, 0);
    if (result < 0)
        system_call(SYS_close, fd);
    return (int)(result < 0 ? result : fd);
}
