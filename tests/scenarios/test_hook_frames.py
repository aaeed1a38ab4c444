"""A report says the same whether or not a call went through one of the runtime's hooks."""

import pytest
from ways import BOTH_WAYS, recorder

PLAIN = "main;serve;read 30000000\nmain;serve;fgets;underflow;read;[kernel] 20000000\n"
HOOKED = PLAIN.replace(";read", ";[kymo];read")
QUESTIONS = [
    ["export", "--to", "folded"],
    *(["report", "--format", "csv", "--view", view] for view in ("functions", "tree", "callers")),
    ["report", "--format", "csv", "--view", "butterfly", "--function", "read"],
    ["report", "--format", "csv", "--where", 'chain("serve", "read")'],
]
STUCK_READER = """#include <signal.h>
#include <stdio.h>
#include <unistd.h>
static void leave(int number) { _exit(0); }
int main(void)
{
    int ends[2];
    char line[9];
    signal(SIGALRM, leave);
    return pipe(ends) || ualarm(300000, 0) || fgets(line, sizeof line, fdopen(ends[0], "r"));
}
"""


def answers(kymo, folded):
    kymo.run("import", kymo.write("in", folded))
    return [kymo.run(*question).stdout for question in QUESTIONS]


def test_a_hook_that_passes_a_call_on_is_in_no_view_or_filter(kymo):
    plain = answers(kymo, PLAIN)
    assert all("serve" in answer for answer in plain)
    assert answers(kymo, HOOKED) == plain


def test_the_runtimes_own_work_stays_under_its_frame(kymo):
    work = [], ["[kernel]"], ["__errno_location"], ["__memcpy_avx"]
    own = [["main", "[kymo]", *callees] for callees in work]
    kymo.run("import", kymo.write("in", "".join(";".join(frames) + " 9\n" for frames in own)))
    assert sorted(frames for frames, _ in kymo.stacks().stacks) == own


@BOTH_WAYS
def test_a_mutex_on_a_futex_keeps_its_function_and_is_not_idle(kymo, way):
    kymo.execute(*recorder(kymo, way), "--locks", kymo.build("futex_lock.c"))
    [row] = [row for row in kymo.rows("waits") if row["function"] == "want_lock"]
    lock = "std::sys::mutex::lock_contended"
    assert (row["cause"], row["call"], row["idle"]) == ("futex", lock, False)
    assert kymo.stacks("--metric", "wait", "--where", f'chain("{lock}", "syscall")').whole


@pytest.mark.parametrize(
    "option, leaf", [("--api-image", "fgets"), ("--hide-image", "[libc.so.6]")]
)
def test_a_hook_inside_a_library_does_not_split_it(kymo, option, leaf):
    kymo.write("reader.c", STUCK_READER)
    kymo.shell("cc -g reader.c && $KYMO record --io ./a.out")
    folded = kymo.stacks("--metric", "wait", "--where", 'state == "pipe"', option, "libc")
    under_main = {
        tuple(frames[frames.index("main") + 1 :]) for frames, _ in folded.stacks if "main" in frames
    }
    assert under_main == {(leaf,)}
