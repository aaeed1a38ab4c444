/* The arithmetic of waits. */
#include "unit.h"

#include "base/clock.h"
#include "record/waits/wait_book.h"

enum { STACKS = 8, RUNNABLE_STACK = STACKS, UNSEEN_STACK };

typedef struct Sums {
    uint64_t by_stack[UNSEEN_STACK + 1];
    uint64_t total_ns;
    uint64_t runnable_ns;
} Sums;

static const WaitPlace unseen = {UNSEEN_STACK, WAIT_UNKNOWN};

static void add_entry(void *context, const WaitEntry *entry, G_GNUC_UNUSED bool is_sum)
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
    wait_book_empty(book, 1, NS_PER_SECOND, add_entry, sums);
}

static void keep_sum(void *sums, const WaitEntry *entry, bool is_sum)
{
    if (is_sum)
        g_array_append_val(sums, *entry);
}

TEST(brief_waits_are_put_around_a_long_one)
{
    WaitBook book = {0};
    WaitPlace place = {1, WAIT_FUTEX};
    wait_book_add(&book, place, 200 * NS_PER_MS, 300 * NS_PER_MS, 1);
    wait_book_add(&book, place, 0, 90 * NS_PER_MS, 900);
    g_autoptr(GArray) sums = g_array_new(false, false, sizeof(WaitEntry));
    wait_book_empty(&book, 100 * NS_PER_MS, 700 * NS_PER_MS, keep_sum, sums);
    const uint64_t expected_ms[][4] = {{100, 100, 30, 300}, {500, 200, 60, 600}};
    assert_int_equal(sums->len, G_N_ELEMENTS(expected_ms));
    for (guint i = 0; i < G_N_ELEMENTS(expected_ms); i++) {
        const WaitEntry *sum = &g_array_index(sums, WaitEntry, i);
        assert_int_equal(sum->time, expected_ms[i][0] * NS_PER_MS);
        assert_int_equal(sum->stretch_ns, expected_ms[i][1] * NS_PER_MS);
        assert_int_equal(sum->duration_ns, expected_ms[i][2] * NS_PER_MS);
        assert_int_equal(sum->count, expected_ms[i][3]);
    }
    wait_book_clear(&book);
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
                wait_book_claim(&book, place, 0, amount_ns);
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
        wait_book_claim(&book, place, 0, period_ns - MIN(period_ns, length_ns));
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
    wait_book_claim(&book, (WaitPlace){1, WAIT_PIPE}, 0, NS_PER_MS);
    wait_book_add_unseen(&book, NS_PER_SECOND, 1000);
    settle(&book, &sums);
    assert_true(sums.by_stack[UNSEEN_STACK] > 990 * NS_PER_MS);
    wait_book_clear(&book);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_book_neither_makes_nor_loses_time),
        cmocka_unit_test(brief_waits_are_put_around_a_long_one),
        cmocka_unit_test(looks_share_brief_waits_without_bias),
        cmocka_unit_test(unseen_time_that_no_look_bears_out_is_given_to_no_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
