/* What is read from /proc. */
#include "unit.h"

#include "record/session/task_files.h"
#include "record/waits/wait_causes.h"

#include <sys/syscall.h>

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_outside_any_call_waits_for_a_page),
        cmocka_unit_test(a_tasks_name_cannot_pose_as_its_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
