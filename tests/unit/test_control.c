/* The schedule of a recording. */
#include "unit.h"

#include "record/control.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_duration_counts_from_the_first_moment_of_recording),
        cmocka_unit_test(a_toggle_ends_the_delay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
