/* The rows of CPU time add up to the kernel's account, whatever a hypervisor has taken. */
#include "unit.h"

#include "base/clock.h"
#include "query/scan/scan.h"
#include "record/cpu/ledger.h"
#include "tables/cpu.h"

#include <sys/mman.h>
#include <unistd.h>

enum { PROCESSES = 50 };

/* Runs processes that get one sample each, and returns the sum of the rows. */
static uint64_t total_of(const uint64_t runs_ns[PROCESSES], FinalAccount account)
{
    int fd = memfd_create("ledger", 0);
    FileHeader header = file_header_for_now();
    Writer *writer = writer_new(fd, &header);
    Resolver *resolver = resolver_new(writer);
    Ledger *ledger = ledger_new(writer, resolver, NS_PER_MS, 1);
    uint64_t time = header.monotonic_ns;
    for (uint32_t i = 0; i < PROCESSES; i++) {
        Thread thread = {i + 1, .process = &(Process){i + 1}};
        ledger_add_slice(ledger, &thread, (TimeSlice){0, time, time + runs_ns[i], i % 2});
        time += runs_ns[i];
        uint32_t stack = resolver_label(resolver, 0, "work");
        ledger_add_sample(ledger, &thread, (ClockSample){SAMPLED_BY_PERF, 0, time, stack, stack});
        ledger_close_thread(ledger, &thread, time);
    }
    ledger_finish(ledger, account, false, time);
    writer_finish(writer, time);
    ledger_free(ledger);
    resolver_free(resolver);
    writer_free(writer);

    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(Recording) recording = recording_open(path, NULL, NULL);
    close(fd);
    g_autoptr(Scan) scan = scan_open(recording, &samples_table, ALL_COLUMNS);
    uint64_t total_ns = 0;
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        total_ns += row[SAMPLE_WEIGHT];
    return total_ns;
}

TEST(only_stolen_time_comes_off_the_rows_of_brief_processes)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    for (int trial = 0; trial < 20; trial++) {
        uint64_t runs_ns[PROCESSES];
        uint64_t used_ns = 0;
        uint64_t stolen_ns = 0;
        for (size_t i = 0; i < PROCESSES; i++) {
            uint64_t own_ns = NS_PER_MS + random_below(random, NS_PER_MS);
            uint64_t pause_ns = random_below(random, 5) ? 0 : random_below(random, 20 * NS_PER_MS);
            runs_ns[i] = own_ns + pause_ns;
            used_ns += own_ns;
            stolen_ns += pause_ns;
        }
        assert_int_equal(total_of(runs_ns, (FinalAccount){used_ns, .stolen_ns = 2 * stolen_ns}),
                         used_ns);
        /* Where nothing was stolen, the rows stand, with the 1% that is allowed for jitter. */
        uint64_t ran_ns = used_ns + stolen_ns;
        assert_in_range(total_of(runs_ns, (FinalAccount){used_ns}), ran_ns, ran_ns + ran_ns / 100);
        assert_int_equal(total_of(runs_ns, (FinalAccount){2 * ran_ns}), 2 * ran_ns);
    }
}

TEST(time_in_the_kernel_that_an_excess_has_used_up_adds_nothing)
{
    int fd = memfd_create("ledger", 0);
    FileHeader header = file_header_for_now();
    Writer *writer = writer_new(fd, &header);
    Resolver *resolver = resolver_new(writer);
    Ledger *ledger = ledger_new(writer, resolver, NS_PER_MS, 1);
    ledger_seek_callers(ledger);
    Thread thread = {1, .process = &(Process){1, .account.excess_ns = NS_PER_SECOND}};
    uint64_t end = header.monotonic_ns + 5 * NS_PER_MS;
    ledger_add_slice(ledger, &thread, (TimeSlice){0, header.monotonic_ns, end, true});
    ledger_close_thread(ledger, &thread, end);
    ledger_finish(ledger, (FinalAccount){0}, false, end);
    assert_int_equal(thread.account.charged_ns, 0);
    ledger_free(ledger);
    resolver_free(resolver);
    writer_free(writer);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_stolen_time_comes_off_the_rows_of_brief_processes),
        cmocka_unit_test(time_in_the_kernel_that_an_excess_has_used_up_adds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
