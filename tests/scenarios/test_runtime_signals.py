"""The timer's signal cuts no call short, and takes no stack from the program's handlers."""

import pytest
from runtime_support import WAYS, same_as_alone

GO_WITH_C = """package main
// static int twice(int n) { return 2 * n; }
import "C"
import ("fmt"; "sync")
func deep(n int) int { if n == 0 { return 1 }; return deep(n-1) + 1 }
func spin() (sum int) { for i := 0; i < 300000; i++ { sum += deep(100) }; return }
func crash() (text string) { defer func() { text = fmt.Sprint(recover()) }(); var p *int; *p = 1; return }
func main() {
    var group sync.WaitGroup
    for i := 0; i < 8; i++ { group.Add(1); go func() { spin(); crash(); group.Done() }() }
    group.Wait()
    fmt.Println(C.twice(21), crash())
}
"""  # noqa: E501


@pytest.mark.parametrize("call", ["libc", "bare"])
def test_io_uring_waits_as_long_as_it_is_asked_to(kymo, call):
    program = kymo.build("uring_waits.c")
    if kymo.execute(program, call, status=None).returncode == 77:
        pytest.skip("io_uring is refused")
    assert kymo.record(program, call, flags=WAYS["timer"]).stdout == "ok\n"
    stacks = kymo.stacks()
    assert stacks.total("main", "between_waits") > 0 and stacks.own("[kernel]") > 0


def test_an_old_kernel_gets_timers_that_never_expire_inside_it(kymo):
    copy = ["dd", "if=/dev/zero", "of=/dev/null", "bs=4k", "count=1000000"]
    kymo.execute("setarch", "--uname-2.6", kymo.binary, "record", *WAYS["timer"], "--", *copy)
    assert kymo.stacks().own("[kernel]") > 0
    kymo.record(*copy, flags=WAYS["timer"])
    # A tick in a page fault has no system call to name.
    stacks = kymo.stacks()
    assert stacks.total("[syscall read]") > stacks.own("[kernel]")


@pytest.mark.parametrize("way", WAYS)
def test_a_handler_has_the_stack_that_it_has_alone(kymo, way):
    assert same_as_alone(kymo, way, kymo.build("handler_stacks.c")).stdout == "ok\n"
    assert kymo.stacks().is_always("raise_it", "use_stack")


def test_go_keeps_its_handlers_off_the_stacks_of_goroutines(kymo):
    kymo.write("mixed.go", GO_WITH_C)
    kymo.shell("go build mixed.go")
    assert same_as_alone(kymo, "timer", "./mixed").stdout.startswith("42 runtime error")
    assert kymo.stacks().total("main.deep") > 0


def test_the_signal_still_ends_a_program_that_is_sent_it(kymo):
    assert kymo.record("sh", "-c", "sh -c 'kill -32 $$; echo alive'; echo $?",
                       flags=WAYS["timer"]).stdout == "160\n"  # fmt: skip
