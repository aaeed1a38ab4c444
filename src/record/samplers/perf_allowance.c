/* Follows the accounting of perf_mmap, in the kernel's events/core.c. */
#include "record/samplers/perf_allowance.h"

#include "perf/ring.h"
#include "record/session/machine.h"

#include <sys/resource.h>
#include <unistd.h>

enum { MAX_TOTAL_RING_BYTES = 64 << 20, LEAST_RESERVED_BYTES = 128 << 10, PROGRAMS_SHARE = 4 };

static size_t own_bytes(void)
{
    struct rlimit locked = {0};
    getrlimit(RLIMIT_MEMLOCK, &locked);
    return geteuid() == 0 ? MAX_TOTAL_RING_BYTES : MIN(locked.rlim_cur, MAX_TOTAL_RING_BYTES);
}

static size_t users_bytes(size_t cpu_count)
{
    return (size_t)machine_setting("kernel/perf_event_mlock_kb", 0) * 1024 * cpu_count;
}

static size_t spared_bytes(size_t cpu_count)
{
    size_t users = users_bytes(cpu_count);
    return geteuid() == 0 ? 0 : users - MIN(users, own_bytes() / PROGRAMS_SHARE);
}

size_t perf_allowance_bytes(size_t cpu_count, bool spares_user)
{
    return own_bytes() + users_bytes(cpu_count) - (spares_user ? spared_bytes(cpu_count) : 0);
}

static void close_ring(void *ring)
{
    perf_ring_close(ring);
}

GArray *perf_allowance_reserve(size_t cpu_count)
{
    GArray *rings = g_array_new(false, false, sizeof(PerfRing));
    g_array_set_clear_func(rings, close_ring);
    struct perf_event_attr nothing = {.type = PERF_TYPE_SOFTWARE,
                                      .config = PERF_COUNT_SW_DUMMY,
                                      .disabled = 1,
                                      .exclude_kernel = 1};
    /* The size of a ring is a power of two. */
    for (size_t left = spared_bytes(cpu_count); left >= LEAST_RESERVED_BYTES;) {
        size_t size = (size_t)1 << g_bit_nth_msf(left, -1);
        PerfRing ring = {perf_event_open(&nothing, 0, -1)};
        bool is_mapped = ring.fd >= 0 && perf_ring_map(&ring, size);
        g_array_append_val(rings, ring);
        left = is_mapped ? left - size : 0;
    }
    return rings;
}
