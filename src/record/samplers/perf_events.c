/* Negotiates event attributes and ring sizes with the kernel. */
#include "record/samplers/perf_events.h"

#include "base/clock.h"
#include "channel/time_offset.h"
#include "perf/sample.h"
#include "record/samplers/frame_chains.h"
#include "record/samplers/perf_allowance.h"
#include "record/session/machine.h"
#include "util/failure.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    MAX_SAMPLE_RING_BYTES = 4 << 20,
    MIN_SAMPLE_RING_BYTES = 128 << 10,
    MAX_TASK_RING_BYTES = 256 << 10,
    /* The ring pays for the whole copy of every sample, even of a shallow stack. */
    MAX_DEFAULT_STACK_BYTES = 32 << 10,
    MIN_DEFAULT_STACK_BYTES = 8 << 10,
    RING_FILLS_PER_SECOND = 32,
    USUAL_FIELD_BYTES = 512, /* of a sample, besides its stack */
    MOST_SWITCH_BYTES_PER_SECOND = 16000000,
};

static size_t task_ring_bytes(size_t sample_ring_bytes)
{
    return MIN(sample_ring_bytes / 8, MAX_TASK_RING_BYTES);
}

static bool rings_fit(size_t ring_bytes, size_t role_count, size_t cpu_count, bool spares_user)
{
    size_t each_bytes = (role_count - 1) * ring_bytes + task_ring_bytes(ring_bytes) +
                        role_count * (size_t)getpagesize();
    return each_bytes * cpu_count <= perf_allowance_bytes(cpu_count, spares_user);
}

static size_t first_ring_bytes(size_t role_count, size_t cpu_count, bool spares_user)
{
    size_t bytes = MAX_SAMPLE_RING_BYTES;
    while (bytes > MIN_SAMPLE_RING_BYTES && !rings_fit(bytes, role_count, cpu_count, spares_user))
        bytes /= 2;
    return bytes;
}

static struct perf_event_attr attributes_for(const PerfEvents *events, RingRole role,
                                             size_t ring_bytes)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .read_format =
            PERF_FORMAT_TOTAL_TIME_RUNNING | (events->counts_losses ? PERF_FORMAT_LOST : 0),
        .disabled = 1,
        .inherit = !events->followers,
        .enable_on_exec = !events->followers,
        .exclude_kernel = !events->sees_kernel,
        .exclude_hv = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
    };
    if (role != RING_TASKS) {
        attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
        attributes.exclude_callchain_kernel = !events->sees_kernel;
        attributes.exclude_callchain_user = !events->has_frame_chains;
        attributes.sample_regs_user = perf_registers_mask();
        attributes.sample_stack_user = (uint32_t)events->stack_bytes;
        attributes.wakeup_watermark = (uint32_t)(ring_bytes / 4);
    }
    if (role == RING_SAMPLES) {
        attributes.config = events->period_ns ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY;
        attributes.sample_period = events->period_ns;
        attributes.context_switch = 1;
    } else if (role >= RING_FIRST_COUNTER) {
        counter_configure(events->counters->pdata[role - RING_FIRST_COUNTER], &attributes);
        attributes.sample_stack_user = (uint32_t)events->counter_stack_bytes;
    } else {
        attributes.config = PERF_COUNT_SW_DUMMY;
        attributes.mmap = 1;
        /* No build ids: many kernels then flag other watchers' records too, which crashes perf. */
        attributes.mmap2 = 1;
        attributes.comm = 1;
        attributes.comm_exec = 1;
        attributes.task = 1;
        attributes.wakeup_watermark = 1;
    }
    return attributes;
}

/* Gives up whatever the kernel may have objected to. Returns false if there is nothing left. */
static bool ask_for_less(PerfEvents *events, int open_error)
{
    bool *wish = NULL;
    if (open_error == EACCES || open_error == EPERM)
        wish = &events->sees_kernel;
    else if (open_error == EINVAL) /* this came with Linux 6.0 */
        wish = &events->counts_losses;
    if (!wish || !*wish)
        return false;
    *wish = false;
    return true;
}

static bool fail_to_open(int open_error, GError **error)
{
    long paranoid = machine_setting("kernel/perf_event_paranoid", 0);
    if (open_error == EMFILE || open_error == ENFILE)
        return fail(error, "cannot open perf events: %s; raise 'ulimit -n'",
                    g_strerror(open_error));
    if (open_error == EACCES && paranoid > 2)
        return fail(error,
                    "perf events are refused, since kernel.perf_event_paranoid is %ld; to allow "
                    "them: sudo sysctl kernel.perf_event_paranoid=2",
                    paranoid);
    return fail(error,
                "perf events are refused (%s); in a container, allow perf_event_open in its "
                "seccomp profile, or add the PERFMON capability",
                g_strerror(open_error));
}

static void close_rings(PerfEvents *events)
{
    for (size_t i = 0; i < events->ring_count; i++)
        perf_ring_close(&events->rings[i]);
    events->ring_count = 0;
}

/* On a hybrid processor, one kind of core may lack a counter. An event that counts nothing then
 * keeps its ring's place. */
static int open_event(PerfEvents *events, size_t ring, struct perf_event_attr attributes, pid_t tid,
                      int cpu)
{
    int fd = events->is_lacking[ring] ? -1 : perf_event_open(&attributes, tid, cpu);
    if (fd < 0 && !tid && ring % events->role_count >= RING_FIRST_COUNTER)
        events->is_lacking[ring] |= errno == ENOENT || errno == EOPNOTSUPP || errno == ENODEV;
    if (!events->is_lacking[ring])
        return fd;
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = PERF_COUNT_SW_DUMMY;
    attributes.precise_ip = 0;
    return perf_event_open(&attributes, tid, cpu);
}

/* Returns 0, or an errno. `is_unmapped` tells whether it is that of a mapping. */
static int open_rings(PerfEvents *events, const GArray *cpus, size_t ring_bytes, bool *is_unmapped)
{
    for (size_t i = 0; i < (size_t)cpus->len * events->role_count; i++) {
        RingRole role = i % events->role_count;
        events->attributes[role] = attributes_for(events, role, ring_bytes);
        int cpu = g_array_index(cpus, int, i / events->role_count);
        PerfRing *ring = &events->rings[events->ring_count++];
        *ring = (PerfRing){open_event(events, i, events->attributes[role], 0, cpu), cpu};
        *is_unmapped = ring->fd >= 0;
        if (ring->fd < 0 ||
            !perf_ring_map(ring, role == RING_TASKS ? task_ring_bytes(ring_bytes) : ring_bytes))
            return errno;
    }
    return 0;
}

static size_t stack_bytes_for(const RecordOptions *options, size_t ring_bytes)
{
    size_t fitting = ring_bytes / (size_t)options->rate_hz * RING_FILLS_PER_SECOND;
    size_t bytes = CLAMP(fitting, MIN_DEFAULT_STACK_BYTES, MAX_DEFAULT_STACK_BYTES);
    return (options->stack_bytes ? (size_t)options->stack_bytes : bytes) / 8 * 8;
}

bool perf_events_open(PerfEvents *events, const RecordOptions *options, uint64_t period_ns,
                      const GPtrArray *counters, GError **error)
{
    g_autoptr(GArray) cpus = machine_cpus();
    size_t role_count = RING_FIRST_COUNTER + (counters ? counters->len : 0);
    *events = (PerfEvents){
        .rings = g_new(PerfRing, (size_t)cpus->len * role_count),
        .role_count = role_count,
        .attributes = g_new(struct perf_event_attr, role_count),
        .counters = counters,
        .followers =
            target_is_running(&options->target) ? g_array_new(false, false, sizeof(int)) : NULL,
        .period_ns = period_ns,
        .counter_stack_bytes =
            options->stack_bytes ? (size_t)options->stack_bytes / 8 * 8 : MIN_DEFAULT_STACK_BYTES,
        .sees_kernel = true,
        .counts_losses = true,
        .has_frame_chains = frame_chains_may_be_needed(&options->target),
        .time_offset_ns = own_time_offset_ns(),
        .is_lacking = g_new0(bool, (size_t)cpus->len *role_count),
    };
    bool spares_user = rings_fit(MIN_SAMPLE_RING_BYTES, role_count, cpus->len, true);
    g_autoptr(GArray) reserved = spares_user ? perf_allowance_reserve(cpus->len) : NULL;
    for (size_t ring_bytes = first_ring_bytes(role_count, cpus->len, spares_user);;) {
        events->stack_bytes = stack_bytes_for(options, ring_bytes);
        bool is_unmapped = false;
        int failure = open_rings(events, cpus, ring_bytes, &is_unmapped);
        if (!failure)
            return true;
        close_rings(events);
        /* The allowance of locked memory is shared with the user's other recordings. */
        if (is_unmapped && reserved && reserved->len && ring_bytes == MIN_SAMPLE_RING_BYTES) {
            g_array_set_size(reserved, 0);
            continue;
        }
        if (is_unmapped ? (ring_bytes /= 2) >= MIN_SAMPLE_RING_BYTES
                        : ask_for_less(events, failure))
            continue;
        perf_events_close(events);
        if (!is_unmapped)
            return fail_to_open(failure, error);
        return fail(error,
                    "cannot lock memory for perf's rings (%s); end other recordings, or raise "
                    "'ulimit -l'",
                    g_strerror(failure));
    }
}

void perf_events_close(PerfEvents *events)
{
    for (guint i = 0; events->followers && i < events->followers->len; i++)
        if (g_array_index(events->followers, int, i) >= 0)
            close(g_array_index(events->followers, int, i));
    g_clear_pointer(&events->followers, g_array_unref);
    close_rings(events);
    g_clear_pointer(&events->rings, g_free);
    g_clear_pointer(&events->attributes, g_free);
    g_clear_pointer(&events->is_lacking, g_free);
}

uint64_t perf_events_rest_ns(const PerfEvents *events)
{
    uint64_t sample_bytes = events->stack_bytes + USUAL_FIELD_BYTES;
    uint64_t sampled = events->period_ns ? sample_bytes * NS_PER_SECOND / events->period_ns : 0;
    return events->rings[RING_SAMPLES].size / 8 * 5 * NS_PER_SECOND /
           (sampled + MOST_SWITCH_BYTES_PER_SECOND);
}

static bool open_follower(PerfEvents *events, size_t ring, pid_t tid, int *fd)
{
    const PerfRing *output = &events->rings[ring];
    struct perf_event_attr attributes = events->attributes[ring % events->role_count];
    attributes.disabled = 0;
    attributes.inherit = 1;
    *fd = open_event(events, ring, attributes, tid, output->cpu);
    return *fd >= 0 && ioctl(*fd, PERF_EVENT_IOC_SET_OUTPUT, output->fd) == 0;
}

static int open_followers(PerfEvents *events, pid_t tid, int *fds)
{
    for (size_t i = 0; i < events->ring_count; i++)
        if (i % events->role_count != RING_TASKS && !open_follower(events, i, tid, &fds[i]))
            return errno;
    /* Tasks come last, so that a new thread that is reported has inherited all of the rest. */
    for (size_t i = RING_TASKS; i < events->ring_count; i += events->role_count)
        if (!open_follower(events, i, tid, &fds[i]))
            return errno;
    return 0;
}

int perf_events_follow(PerfEvents *events, pid_t tid)
{
    guint first = events->followers->len;
    g_array_set_size(events->followers, first + (guint)events->ring_count);
    int *fds = &g_array_index(events->followers, int, first);
    memset(fds, -1, events->ring_count * sizeof *fds);
    int follow_error = open_followers(events, tid, fds);
    for (size_t i = 0; follow_error && i < events->ring_count; i++)
        if (fds[i] >= 0)
            close(fds[i]);
    if (follow_error)
        g_array_set_size(events->followers, first);
    return follow_error;
}

static void add_totals(PerfTotals *sum, int fd)
{
    PerfTotals totals = {0};
    if (fd < 0 || read(fd, &totals, sizeof totals) <= 0)
        return;
    sum->value += totals.value;
    sum->running_ns += totals.running_ns;
    sum->lost += totals.lost;
}

PerfTotals perf_events_totals(const PerfEvents *events, size_t ring)
{
    PerfTotals sum = {0};
    add_totals(&sum, events->rings[ring].fd);
    for (size_t i = ring; events->followers && i < events->followers->len; i += events->ring_count)
        add_totals(&sum, g_array_index(events->followers, int, i));
    return sum;
}
