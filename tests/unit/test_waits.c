/* The arithmetic of waits, the schedule of a recording, and what is read from the kernel. */
#include "unit.h"

#include "base/clock.h"
#include "format/tables_stacks.h"
#include "record/control.h"
#include "record/perf_counters.h"
#include "record/task_files.h"
#include "record/wait_book.h"
#include "record/wait_causes.h"
#include "views/wait_views.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { STACKS = 8, RUNNABLE_STACK = STACKS, UNSEEN_STACK };

typedef struct Sums {
    uint64_t by_stack[UNSEEN_STACK + 1];
    uint64_t total_ns;
    uint64_t runnable_ns;
} Sums;

static const WaitPlace unseen = {UNSEEN_STACK, WAIT_UNKNOWN};

static void add_entry(void *context, const WaitEntry *entry)
{
    Sums *sums = context;
    sums->by_stack[entry->place.stack] += entry->duration_ns;
    sums->total_ns += entry->duration_ns;
    sums->runnable_ns += entry->place.state == WAIT_RUNNABLE ? entry->duration_ns : 0;
}

static uint32_t label(G_GNUC_UNUSED void *context, G_GNUC_UNUSED uint32_t stack)
{
    return RUNNABLE_STACK;
}

static void settle(WaitBook *book, Sums *sums)
{
    wait_book_share_unseen(book, unseen);
    wait_book_empty(book, add_entry, sums);
}

TEST(a_book_neither_makes_nor_loses_time)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int trial = 0; trial < 200; trial++) {
        WaitBook book = {0};
        Sums sums = {0};
        uint64_t entered_ns = 0;
        for (int step = 0; step < 200; step++) {
            WaitPlace place = {(uint32_t)random_below(random, STACKS),
                               random_below(random, WAIT_STATE_COUNT)};
            uint64_t amount_ns = random_u64(random) >> (30 + random_below(random, 34));
            size_t action = random_below(random, 6);
            if (action == 0)
                wait_book_add(&book, place, random_below(random, 2), amount_ns, 1);
            else if (action == 1)
                wait_book_add_unseen(&book, amount_ns, random_below(random, 100));
            else if (action == 2)
                wait_book_claim(&book, place, amount_ns);
            else if (action == 3)
                wait_book_mark_woken(&book, amount_ns, label, NULL);
            else if (action == 4)
                wait_book_take_back(&book, amount_ns);
            else
                settle(&book, &sums);
            entered_ns += action <= 1 ? amount_ns : 0;
            entered_ns -= action == 4 ? MIN(amount_ns, entered_ns - sums.total_ns) : 0;
        }
        settle(&book, &sums);
        assert_int_equal(sums.total_ns, entered_ns);
        assert_int_equal(book.total_ns, entered_ns);
        assert_int_equal(book.runnable_ns, sums.runnable_ns);
        wait_book_clear(&book);
    }
}

/* Three stacks wait in turn, and a look comes about once a millisecond. */
TEST(looks_share_brief_waits_without_bias)
{
    static const uint64_t lengths_ns[] = {100 * NS_PER_US, 700 * NS_PER_US, 2500 * NS_PER_US};
    enum { ROUNDS = 20000, ROUNDS_PER_BOOK = 150 };
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    WaitBook book = {0};
    Sums sums = {0};
    uint64_t time = 1;
    uint64_t look_time = 0;
    for (uint32_t i = 0; i < 3 * ROUNDS; i++) {
        WaitPlace place = {i % 3, WAIT_SLEEP};
        uint64_t length_ns = lengths_ns[i % 3];
        uint64_t period_ns = 0;
        while (look_time < time + length_ns) {
            uint64_t gap_ns = 750 * NS_PER_US + random_below(random, 500 * NS_PER_US);
            period_ns = period_ns ? period_ns : gap_ns;
            look_time += gap_ns;
        }
        if (period_ns)
            wait_book_add(&book, place, time, length_ns, 1);
        else
            wait_book_add_unseen(&book, length_ns, 1);
        wait_book_claim(&book, place, period_ns - MIN(period_ns, length_ns));
        time += length_ns;
        if (i % (3 * ROUNDS_PER_BOOK) == 0)
            settle(&book, &sums);
    }
    settle(&book, &sums);
    for (size_t i = 0; i < 3; i++)
        assert_in_range(sums.by_stack[i], lengths_ns[i] * ROUNDS * 95 / 100,
                        lengths_ns[i] * ROUNDS * 105 / 100);
    wait_book_clear(&book);
}

TEST(unseen_time_that_no_look_bears_out_is_given_to_no_stack)
{
    WaitBook book = {0};
    Sums sums = {0};
    wait_book_claim(&book, (WaitPlace){1, WAIT_PIPE}, NS_PER_MS);
    wait_book_add_unseen(&book, NS_PER_SECOND, 1000);
    settle(&book, &sums);
    assert_true(sums.by_stack[UNSEEN_STACK] > 990 * NS_PER_MS);
    wait_book_clear(&book);
}

TEST(the_duration_counts_from_the_first_moment_of_recording)
{
    RecordOptions options = {.delay_ns = 100, .duration_ns = 50};
    Control control = control_new(&options, 1000);
    control_update(&control, 1099, false);
    assert_false(control.is_on);
    assert_int_equal(control_deadline(&control), 1100);
    control_update(&control, 1100, false);
    control_update(&control, 1110, true);
    control_update(&control, 1130, true);
    assert_int_equal(control_deadline(&control), 1150);
    assert_int_equal(control_on_ns(&control, 1150), 30);
}

TEST(a_toggle_ends_the_delay)
{
    RecordOptions options = {.delay_ns = 100};
    Control control = control_new(&options, 0);
    control_update(&control, 10, true);
    control_update(&control, 200, false);
    assert_true(control.is_on);
    assert_int_equal(control_deadline(&control), UINT64_MAX);
}

TEST(a_thread_outside_any_call_waits_for_a_page)
{
    BlockedCall call;
    assert_true(blocked_call_parse("-1 0x7ffc0 0x55d00\n", &call));
    assert_int_equal(call.sp, 0x7ffc0);
    assert_int_equal(call.pc, 0x55d00);
    assert_int_equal(blocked_call_cause(&call, 0, 0), WAIT_PAGE_FAULT);
    assert_false(blocked_call_parse("running\n", &call));
    assert_false(blocked_call_parse("-1 0x0 0x0\n", &call));
    assert_false(blocked_call_parse("", &call));
    assert_int_equal(blocked_call_cause(&(BlockedCall){1L << 40}, 0, 0), WAIT_OTHER);
    assert_int_equal(blocked_call_cause(&(BlockedCall){SYS_ppoll}, 0, 0), WAIT_SLEEP);
}

TEST(a_tasks_name_cannot_pose_as_its_figures)
{
    const char *stat = "7 (a) T 1 2 (b) S 4 5 6 7 8 9 10 11 12";
    assert_int_equal(*task_stat_field(stat, STAT_STATE), 'S');
    assert_int_equal(task_stat_number(stat, STAT_MAJOR_FAULTS), 12);
    assert_int_equal(task_stat_number(stat, STAT_VIRTUAL_BYTES), 0);
    assert_int_equal(task_text_value("Name:\tVmRSS: 9\nVmRSS:\t  5 kB\n", "VmRSS:"), 5);
}

TEST(data_sources_are_read_in_the_old_encoding_and_the_new)
{
    uint64_t hit = PERF_MEM_S(LVL, HIT);
    assert_int_equal(data_source_of(0), SOURCE_UNKNOWN);
    assert_int_equal(data_source_of(PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA)), SOURCE_UNKNOWN);
    assert_int_equal(data_source_of(hit | PERF_MEM_S(LVL, L2)), SOURCE_L2);
    assert_int_equal(data_source_of(hit | PERF_MEM_S(LVLNUM, L3)), SOURCE_L3);
    assert_int_equal(data_source_of(hit | PERF_MEM_S(LVL, LOC_RAM)), SOURCE_MEMORY);
    assert_int_equal(data_source_of(hit | PERF_MEM_S(LVLNUM, RAM) | PERF_MEM_S(REMOTE, REMOTE)),
                     SOURCE_REMOTE_MEMORY);
    assert_int_equal(data_source_of(PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L1)), SOURCE_OTHER);
}

/* A machine with no PMU cannot record these, so the file is written here. */
TEST(cycles_and_instructions_give_ipc)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp(NULL, &path, NULL);
    FileHeader header = file_header_for_now();
    Writer *writer = writer_new(fd, &header);
    StackWriter *stacks = stack_writer_new(writer);
    uint32_t stack = stack_writer_push(stacks, 0, stack_writer_label(stacks, NAME_KERNEL));
    CounterTable tables[2];
    for (size_t i = 0; i < 2; i++) {
        counter_table_init(&tables[i], i ? "INST_RETIRED:ANY_P" : "cycles:u", "");
        writer_add_row(writer, &tables[i].table, [COUNTER_TIME] = header.monotonic_ns,
                       [COUNTER_STACK] = stack, [COUNTER_WEIGHT] = i ? 500 : 200);
    }
    writer_finish(writer, header.monotonic_ns);
    stack_writer_free(stacks);
    writer_free(writer);
    close(fd);

    g_autoptr(Recording) recording = recording_open(path, NULL, NULL);
    g_autoptr(GPtrArray) recordings = g_ptr_array_new();
    g_ptr_array_add(recordings, recording);
    g_autoptr(Result) result = build_counters_view(&(ViewRequest){.query = {recordings}}, NULL);
    size_t last = result->column_count - 1;
    assert_string_equal(result->columns[last].name, "ipc");
    assert_true(result_row(result, 0)[last].real == 2.5);
    unlink(path);
    counter_table_clear(&tables[0]);
    counter_table_clear(&tables[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_book_neither_makes_nor_loses_time),
        cmocka_unit_test(looks_share_brief_waits_without_bias),
        cmocka_unit_test(unseen_time_that_no_look_bears_out_is_given_to_no_stack),
        cmocka_unit_test(the_duration_counts_from_the_first_moment_of_recording),
        cmocka_unit_test(a_toggle_ends_the_delay),
        cmocka_unit_test(a_thread_outside_any_call_waits_for_a_page),
        cmocka_unit_test(a_tasks_name_cannot_pose_as_its_figures),
        cmocka_unit_test(data_sources_are_read_in_the_old_encoding_and_the_new),
        cmocka_unit_test(cycles_and_instructions_give_ipc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
