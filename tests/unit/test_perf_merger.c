/* The perf sampler turns saved bytes into tasks, samples and switches, with no call to perf. */
#include "unit.h"

#include "query/scan/scan.h"
#include "record/samplers/perf_merger.h"
#include "record/session/machine.h"
#include "record/session_life.h"
#include "tables/cpu.h"

#include <sys/mman.h>
#include <unistd.h>

/* No process can have these ids. */
enum { PID = 1 << 23, WORKER_TID = PID + 1 };
enum { PROCESSORS = 2, RING_COUNT = PROCESSORS * RING_FIRST_COUNTER, RING_BYTES = 1 << 17 };

typedef struct SavedRings {
    PerfEvents events;
    PerfRing rings[RING_COUNT];
    struct perf_event_mmap_page controls[RING_COUNT];
    struct perf_event_attr attributes[RING_FIRST_COUNTER];
    uint64_t words[RING_COUNT][RING_BYTES / 8];
    uint64_t start_time;
} SavedRings;

/* Each ring starts at a random place near its end, so that some record wraps round. */
static SavedRings *saved_rings_new(GRand *random, uint64_t start_time)
{
    SavedRings *saved = g_new0(SavedRings, 1);
    saved->start_time = start_time;
    saved->events = (PerfEvents){saved->rings, RING_COUNT, RING_FIRST_COUNTER, saved->attributes,
                                 .period_ns = NS_PER_MS};
    for (size_t role = 0; role < RING_FIRST_COUNTER; role++)
        saved->attributes[role] = (struct perf_event_attr){
            .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME, .sample_id_all = 1};
    for (size_t i = 0; i < RING_COUNT; i++) {
        uint64_t start = RING_BYTES - 8 * random_below(random, 20);
        saved->controls[i].data_head = start;
        saved->rings[i] = (PerfRing){-1,
                                     (int)(i / RING_FIRST_COUNTER) % machine_cpu_limit(),
                                     &saved->controls[i],
                                     (const void *)saved->words[i],
                                     RING_BYTES,
                                     start,
                                     start};
    }
    return saved;
}

static uint64_t pair(uint32_t low, uint32_t high)
{
    return (uint64_t)high << 32 | low;
}

/* `body` is NULL or two words. The ids and the time follow it. */
static void put(SavedRings *saved, size_t cpu, uint32_t type, uint16_t flags, const uint64_t *body,
                uint32_t tid, uint64_t time_ms)
{
    size_t ring = cpu * RING_FIRST_COUNTER + (body ? RING_TASKS : RING_SAMPLES);
    uint64_t words[5];
    size_t count = 1;
    for (size_t i = 0; body && i < 2; i++)
        words[count++] = body[i];
    words[count++] = pair(PID, tid);
    words[count++] = saved->start_time + time_ms * NS_PER_MS;
    words[0] = pair(type, (uint32_t)(count * 8) << 16 | flags);
    for (size_t i = 0; i < count; i++, saved->controls[ring].data_head += 8)
        saved->words[ring][saved->controls[ring].data_head % RING_BYTES / 8] = words[i];
}

/* The main thread runs on one processor for 10 ms. Its worker starts at 2 ms on the other, runs for
 * 4 ms with samples in only the first 2, and blocks. */
static void put_run(SavedRings *saved)
{
    put(saved, 0, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, (uint64_t[]){pair(PID, PID), 'a'},
        PID, 0);
    put(saved, 0, PERF_RECORD_FORK, 0, (uint64_t[]){pair(PID, PID), pair(WORKER_TID, PID)}, PID, 1);
    for (uint64_t time_ms = 1; time_ms <= 10; time_ms++)
        put(saved, 0, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, NULL, PID, time_ms);
    put(saved, 0, PERF_RECORD_SWITCH,
        PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, NULL, PID, 10);
    put(saved, 1, PERF_RECORD_SWITCH, 0, NULL, WORKER_TID, 2);
    put(saved, 1, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, NULL, WORKER_TID, 3);
    put(saved, 1, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, NULL, WORKER_TID, 4);
    put(saved, 1, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, NULL, WORKER_TID, 6);
}

typedef struct Heard {
    uint64_t last_time;
    unsigned samples;
    pid_t blocked;
    pid_t preempted;
} Heard;

static void hear(Heard *heard, uint64_t time)
{
    assert_true(time >= heard->last_time);
    heard->last_time = time;
}

static void on_sample(void *heard, const CpuSample *sample)
{
    hear(heard, sample->time);
    ((Heard *)heard)->samples++;
}

static void on_switch(void *context, pid_t tid, CpuChange change, uint64_t time)
{
    Heard *heard = context;
    hear(heard, time);
    heard->blocked = change == THREAD_BLOCKS ? tid : heard->blocked;
    heard->preempted = change == THREAD_PREEMPTED ? tid : heard->preempted;
}

static void assert_cpu_ms(int fd, uint64_t main_ms, uint64_t worker_ms)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(Recording) recording = recording_open(path, NULL, NULL);
    g_autoptr(Scan) scan = scan_open(recording, &samples_table, ALL_COLUMNS);
    uint64_t by_thread[3] = {0};
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        assert_in_range(row[SAMPLE_THREAD], 1, 2);
        by_thread[row[SAMPLE_THREAD]] += row[SAMPLE_WEIGHT];
    }
    assert_int_equal(by_thread[1], main_ms * NS_PER_MS);
    assert_int_equal(by_thread[2], worker_ms * NS_PER_MS);
}

TEST(records_come_in_order_and_add_up_however_the_rings_are_drained)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int trial = 0; trial < 30; trial++) {
        int fd = memfd_create("merger", 0);
        FileHeader header = file_header_for_now();
        Writer *writer = writer_new(fd, &header);
        Session session = {&(RecordOptions){.rate_hz = 1000}, .period_ns = NS_PER_MS,
                           .root_pid = PID};
        assert_true(session_open(&session, writer, NULL));
        Heard heard = {0};
        observers_add(
            &session.observers,
            (CpuObserver){.sampled = on_sample, .switched = on_switch, .context = &heard});
        g_autofree SavedRings *saved = saved_rings_new(random, header.monotonic_ns);
        put_run(saved);

        PerfMerger *merger = perf_merger_new(&session, &saved->events);
        uint64_t time = header.monotonic_ns;
        while (time < header.monotonic_ns + 10 * NS_PER_MS)
            perf_merger_read_until(merger, time += random_below(random, 5 * NS_PER_MS));
        perf_merger_finish(merger);
        tasks_exit_all(session.tasks, time);
        ledger_settle(session.ledger, time, true);
        writer_finish(writer, time);
        session_close(&session);
        writer_free(writer);

        assert_int_equal(heard.samples, 12);
        assert_int_equal(heard.blocked, WORKER_TID);
        assert_int_equal(heard.preempted, PID);
        assert_cpu_ms(fd, 10, 4);
        close(fd);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_come_in_order_and_add_up_however_the_rings_are_drained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
