/* Samples do not keep step with a loop, and ticks that do are found out. */
#include "unit.h"

#include "base/clock.h"
#include "record/cpu/sampling_period.h"
#include "record/cpu/tick_bias.h"
#include "record/cpu/tick_debt.h"

#define TICK_NS (4 * NS_PER_MS)

TEST(a_period_covers_each_quarter_of_a_usual_round)
{
    static const uint64_t rates_hz[] = {250, 500, 999, 1000, 4000};
    static const uint64_t rounds_us[] = {1000, 2000, 4000, 10000, 16667, 20000};
    enum { SAMPLES = 1000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int trial = 0; trial < 300; trial++) {
        uint64_t nominal_ns =
            NS_PER_SECOND / rates_hz[random_below(random, G_N_ELEMENTS(rates_hz))];
        uint64_t round_ns = NS_PER_US * rounds_us[random_below(random, G_N_ELEMENTS(rounds_us))];
        uint64_t period_ns = sampling_period_near(nominal_ns, random);
        assert_in_range(period_ns, nominal_ns / 100 * 92, nominal_ns / 100 * 97);
        unsigned hits[4] = {0};
        uint64_t time = random_below(random, round_ns);
        for (int i = 0; i < SAMPLES; i++, time += period_ns)
            hits[time % round_ns * 4 / round_ns]++;
        for (size_t i = 0; i < G_N_ELEMENTS(hits); i++)
            assert_in_range(hits[i], SAMPLES * 20 / 100, SAMPLES * 30 / 100);
    }
}

/* The loop has four quarters, each of which is at one of two places by chance. */
static StackPath path_at(uint64_t time, uint64_t round_ns, GRand *random)
{
    uint16_t quarter =
        (uint16_t)(round_ns ? time % round_ns * 4 / round_ns : random_below(random, 4));
    return (StackPath){4, {1, 1, quarter, (uint16_t)random_below(random, 2)}};
}

/* Returns for how many of 1000 ticks the bias was believed in. A round of 0 is a program with no loop. */
static unsigned count_biased(uint64_t round_ns, GRand *random)
{
    g_autofree TickBias *bias = tick_bias_new(TICK_NS);
    unsigned count = 0;
    uint64_t time = NS_PER_SECOND + 300 * NS_PER_US;
    for (int i = 0; i < 1000; i++, time += TICK_NS) {
        StackPath tick = path_at(time, round_ns, random);
        tick_bias_add_tick(bias, time, &tick);
        bool is_biased = tick_bias_since(bias) != UINT64_MAX;
        count += is_biased;
        uint64_t probe_time = time + random_below(random, TICK_NS);
        StackPath probe = path_at(probe_time, round_ns, random);
        if (is_biased || tick_bias_doubt(bias) || i % 8 == 0)
            tick_bias_add_probe(bias, probe_time, &probe);
    }
    return count;
}

TEST(ticks_that_keep_step_are_found_out_and_others_are_believed)
{
    static const uint64_t rounds_ms[] = {1, 2, 4, 8, 10, 12, 16, 20};
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int trial = 0; trial < 10; trial++) {
        for (size_t i = 0; i < G_N_ELEMENTS(rounds_ms); i++)
            assert_in_range(count_biased(rounds_ms[i] * NS_PER_MS, random), 900, 1000);
        assert_in_range(count_biased(0, random), 0, 200);
        assert_in_range(count_biased(5310 * NS_PER_US, random), 0, 200);
    }
}

/* One tick in `spacing` hits the thread, whose time is counted at uneven intervals. */
static bool ever_starves(unsigned spacing, GRand *random)
{
    TickDebt debt = {0};
    for (unsigned tick = 0; tick < 5000 && !debt.is_starved;) {
        unsigned length = 1 + (unsigned)random_below(random, 20);
        for (unsigned i = 0; i < length; i++)
            if (++tick % spacing == 0)
                tick_debt_add_tick(&debt, TICK_NS, TICK_NS);
        tick_debt_add_time(&debt, length * TICK_NS, TICK_NS);
    }
    return debt.is_starved;
}

TEST(only_a_thread_that_misses_most_ticks_is_starved)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    assert_false(ever_starves(1, random));
    assert_true(ever_starves(4, random));
    assert_true(ever_starves(UINT_MAX, random));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_period_covers_each_quarter_of_a_usual_round),
        cmocka_unit_test(ticks_that_keep_step_are_found_out_and_others_are_believed),
        cmocka_unit_test(only_a_thread_that_misses_most_ticks_is_starved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
