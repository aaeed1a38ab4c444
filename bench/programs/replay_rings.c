/* Feeds the perf sampler the rings of 256 busy processors, and prints the share of a core that it needs
 * and the share of the samples that reach its observers. The samples are real ones, of this program,
 * given other threads and times. Only the recorder's work is timed. */
#include "perf/sample.h"
#include "record/samplers/perf_merger.h"
#include "record/session_life.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* No thread can have these ids. The sizes are those that an ordinary user gets on such a machine. */
enum { PROCESSORS = 256, FIRST_TID = 1 << 23, RING_BYTES = 256 << 10, STACK_BYTES = 8 << 10 };
enum { RING_COUNT = PROCESSORS * RING_FIRST_COUNTER, MODELS = 400, DEPTH = 12 };
#define PERIOD_NS (940 * NS_PER_US)
#define REPLAYED_NS (5 * NS_PER_SECOND)

static uint64_t models[MODELS][(STACK_BYTES + 1024) / 8];
static struct perf_event_mmap_page controls[RING_COUNT];
static PerfRing rings[RING_COUNT];

static __attribute__((noinline)) uint64_t descend(int depth, uint64_t value)
{
    volatile uint64_t room[16] = {value};
    for (int i = 0; !depth && i < 1000; i++)
        room[i % 16] = room[(i + 1) % 16] * 6364136223846793005 + 1;
    if (depth && value >> depth & 1)
        return descend(depth - 1, value) + room[0];
    return depth ? descend(depth - 1, value + (1U << DEPTH)) * room[0] : room[0];
}

static bool take_models(struct perf_event_attr *attr)
{
    PerfRing ring = {perf_event_open(attr, 0, -1)};
    if (ring.fd < 0 || !perf_ring_map(&ring, RING_BYTES))
        return false;
    static uint64_t scratch[PERF_MAX_RECORD_BYTES / 8];
    for (uint64_t count = 0, round = 0; count < MODELS; round++) {
        descend(DEPTH, round * 0x9e3779b97f4a7c15 >> 40);
        perf_ring_refresh(&ring);
        if (ring.tail == ring.head)
            continue;
        PerfRecord record = perf_ring_peek(&ring, scratch);
        size_t size = sizeof(struct perf_event_header) + cursor_left(&record.body);
        if (record.type == PERF_RECORD_SAMPLE && size <= sizeof *models)
            memcpy(models[count++], record.body.at - sizeof(struct perf_event_header), size);
        perf_ring_release(&ring, &record);
    }
    perf_ring_close(&ring);
    return true;
}

static void put_sample(size_t cpu, uint64_t time, uint64_t *model)
{
    size_t index = cpu * RING_FIRST_COUNTER + RING_SAMPLES;
    model[1] = (uint64_t)(FIRST_TID + cpu) << 32 | (uint32_t)getpid();
    model[2] = time;
    size_t size = ((const struct perf_event_header *)model)->size;
    size_t at = controls[index].data_head % RING_BYTES;
    size_t first = MIN(size, RING_BYTES - at);
    memcpy((uint8_t *)rings[index].data + at, model, first);
    memcpy((uint8_t *)rings[index].data, (uint8_t *)model + first, size - first);
    controls[index].data_head += size;
}

static void count_sample(void *count, const CpuSample *sample)
{
    *(uint64_t *)count += sample->stack != 0;
}

static void replay(Session *session, PerfEvents *events)
{
    uint64_t heard = 0;
    observers_add(&session->observers, (CpuObserver){.sampled = count_sample, .context = &heard});
    PerfMerger *merger = perf_merger_new(session, events);
    uint64_t rounds_per_drain = MAX(perf_events_rest_ns(events) / PERIOD_NS, 1);
    uint64_t start = clock_now_ns();
    uint64_t used_ns = 0;
    uint64_t put = 0;
    for (uint64_t round = 1, flush_time = start; round * PERIOD_NS <= REPLAYED_NS; round++) {
        uint64_t time = start + round * PERIOD_NS;
        for (size_t cpu = 0; cpu < PROCESSORS; cpu++, put++)
            put_sample(cpu, time - cpu * 7919 % PERIOD_NS, models[(round + 3 * cpu) % MODELS]);
        if (round % rounds_per_drain && (round + 1) * PERIOD_NS <= REPLAYED_NS)
            continue;
        used_ns -= clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
        perf_merger_read_until(merger, time);
        if (time >= flush_time + FLUSH_INTERVAL_NS) {
            ledger_settle(session->ledger, time, false);
            writer_flush(session->writer, flush_time = time);
        }
        used_ns += clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    }
    const ResolverCounts *counts = resolver_counts(session->resolver);
    printf("%f %f\n", (double)used_ns / REPLAYED_NS,
           (double)(heard - counts->truncated) / (double)put);
    perf_merger_finish(merger);
    observers_remove(&session->observers, &heard);
    tasks_exit_all(session->tasks, start + REPLAYED_NS);
}

int main(void)
{
    struct perf_event_attr attributes[RING_FIRST_COUNTER] = {
        [RING_SAMPLES] = {.type = PERF_TYPE_SOFTWARE,
                          .config = PERF_COUNT_SW_CPU_CLOCK,
                          .sample_period = PERIOD_NS,
                          .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                         PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
                                         PERF_SAMPLE_STACK_USER,
                          .exclude_kernel = 1,
                          .exclude_callchain_kernel = 1,
                          .sample_regs_user = perf_registers_mask(),
                          .sample_stack_user = STACK_BYTES}};
    if (!take_models(&attributes[RING_SAMPLES])) {
        perror("replay_rings: cannot sample");
        return 1;
    }
    for (size_t i = 0; i < RING_COUNT; i++)
        rings[i] = (PerfRing){-1, (int)(i / RING_FIRST_COUNTER), &controls[i],
                              g_malloc0(RING_BYTES), RING_BYTES};
    PerfEvents events = {rings,
                         RING_COUNT,
                         RING_FIRST_COUNTER,
                         attributes,
                         .period_ns = PERIOD_NS,
                         .stack_bytes = STACK_BYTES};
    RecordOptions options = {.rate_hz = 999};
    Session session = {&options, .period_ns = PERIOD_NS, .cpu_limit = PROCESSORS};
    FileHeader header = file_header_for_now();
    Writer *writer = writer_new(memfd_create("recording", MFD_CLOEXEC), &header);
    if (!session_open(&session, writer, NULL))
        return 1;
    replay(&session, &events);
    session_close(&session);
    writer_free(writer);
    return 0;
}
