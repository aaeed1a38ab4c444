"""With default options every program is sampled rightly, with perf and without it."""

import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import MS, Started, measured_time, wait_for
from linked import sql
from ways import BOTH_WAYS, by_sampler, kernel_total, needs_stops, recorder

pytestmark = needs_stops
STATIC = "cc -O2 -g -static -pthread {}"


def check_quarters(kymo, output, name):
    used = [int(word) for word in output.split()[1:5]]
    stacks = kymo.stacks()
    totals = [stacks.total(f"{name}_{number}") for number in range(1, 5)]
    with measured_time():
        shares = [100 * total / sum(totals) for total in totals]
        assert shares == pytest.approx([100 * ms / sum(used) for ms in used], abs=8), stacks
        assert sum(totals) == pytest.approx(sum(used) * MS, rel=0.15), stacks


@pytest.mark.costly
@pytest.mark.parametrize(
    "way, round_us", [("perf", 1000), ("no perf", 1000), ("no perf", 4000), ("no perf", 10000)]
)
def test_a_loop_that_spins_by_the_clock_has_its_true_shares(kymo, way, round_us):
    done = kymo.execute(*recorder(kymo, way), kymo.build("lockstep.c"), round_us)
    check_quarters(kymo, done.stdout, "quarter")


@pytest.mark.parametrize("loop", [(4000, 50), (20000, 50), (16667, 30)])
def test_a_loop_that_sleeps_by_the_clock_has_its_true_shares(kymo, loop):
    done = kymo.execute(*recorder(kymo, "no perf"), kymo.build("sleeping_loop.c"), *loop)
    check_quarters(kymo, done.stdout, "part")


def test_the_timer_alone_says_that_a_loop_keeps_step(kymo):
    kymo.record(kymo.build("lockstep.c"), 8000, flags=["--sampler", "timer"])
    assert "ptrace" not in by_sampler(kymo)
    warnings = "".join(kymo.info()["warnings"])
    with measured_time():
        assert "keeps step" in warnings and "leave out --sampler timer" in warnings


@BOTH_WAYS
@pytest.mark.parametrize(
    "build", [None, STATIC.format("kernel_callers.c")], ids=["dynamic", "static"]
)
def test_time_in_the_kernel_is_under_its_callers(kymo, way, build):
    done = kymo.execute(*recorder(kymo, way), kymo.build("kernel_callers.c", build))
    assert done.stdout == "ok\n"
    stacks = kymo.stacks()
    assert stacks.total("main", "read_random", "[kernel]", "[syscall read]")
    with measured_time():
        shares = [
            stacks.percent("main", name) for name in ("read_random", "stat_root", "touch_pages")
        ]
        assert shares == pytest.approx([50, 25, 25], abs=5), stacks
        assert stacks.percent("touch_pages", "[kernel]") > 4, stacks
    assert not kymo.info()["warnings"]


@pytest.mark.costly
def test_root_sees_the_kernels_functions_as_perf_does(root_kymo, perf_allowed):
    kymo = root_kymo
    program = kymo.build("kernel_callers.c")
    # Both sample one run, since the shares inside the kernel differ from run to run.
    peer = "perf record -q -N -e cpu-clock -F 4001 -o perf.data".split()
    kymo.execute(*peer, kymo.binary, "record", "-q", "--rate", 4001, program)
    report = kymo.shell(
        "perf report --stdio -q --comms kernel_callers --percentage relative -s comm,sym"
    )
    theirs = re.findall(r"([\d.]+)%\s+\[k\] (\S+)", report.stdout)[:5]
    stacks = kymo.stacks()
    assert stacks.is_always("[kernel]", theirs[0][1]) and stacks.total("read_random", theirs[0][1])
    with measured_time():
        for percent, name in theirs:
            assert stacks.self_percent(name) == pytest.approx(float(percent), abs=2.5), name


def test_root_sees_the_kernels_functions_in_waits_and_counters(root_kymo, perf_allowed):
    kymo = root_kymo
    kymo.record(
        "sh", "-c", "sleep 0.2; head -c 30M /dev/zero | tail", flags=["--counters", "page-faults"]
    )
    waits = kymo.stacks("--metric", "wait")
    assert any("nanosleep" in name for frames, _ in waits.stacks for name in frames[-2:])
    assert waits.total("clock_nanosleep", "[kernel]") > 100 * MS
    assert any(row["call"] == "nanosleep" for row in kymo.rows("waits"))
    faults = kymo.rows("functions", "--metric", "page-faults")
    assert any(row["image"] == "[kernel]" for row in faults)


@pytest.mark.parametrize(
    "build", [None, "musl-gcc -O2 -g -static static_binary.c", "musl-gcc -O2 -g static_binary.c"]
)
def test_a_program_that_the_runtime_cannot_enter_is_sampled_by_stops(kymo, build):
    program = kymo.build("static_binary.c", build)
    kymo.execute(*recorder(kymo, "no perf"), "sh", "-c", f"{program}; exec {program}")
    stacks = kymo.stacks()
    assert stacks.is_always("main", "static_caller", "static_spin")
    assert [row["process"] for row in kymo.rows("threads")[:2]] == ["static_binary"] * 2
    with measured_time():
        assert stacks.percent("static_spin") > 85, stacks
        assert by_sampler(kymo)["ptrace"] > 700 * MS
    assert not [text for text in kymo.info()["warnings"] if "[truncated]" not in text]


@pytest.mark.costly
def test_go_is_sampled_by_stops(kymo):
    program = kymo.build("go_split.go", "CGO_ENABLED=0 go build -o go_split go_split.go")
    kymo.execute(*recorder(kymo, "no perf"), program, 2)
    stacks = kymo.stacks()
    assert kymo.info()["sampler"] == "ptrace"
    with measured_time():
        shares = [stacks.percent("main.main", "main.work", f"main.spin{name}") for name in "AB"]
        assert shares == pytest.approx([75, 25], abs=5), stacks


def test_the_children_of_a_static_program_are_sampled(kymo):
    program = kymo.build("cpu_split.c")
    kymo.shell("cc -O2 -static -xc - -o launcher", input=LAUNCHER)
    kymo.execute(*recorder(kymo, "no perf"), "./launcher", f"{program} 100; true")
    stacks = kymo.stacks()
    assert stacks.is_always("main", "round_of_work", "burn_60")
    with measured_time():
        assert stacks.percent("round_of_work") > 80, stacks


LAUNCHER = "#include <stdlib.h>\nint main(int count, char **words) { return system(words[1]); }"


@BOTH_WAYS
def test_stops_cut_no_call_short(kymo, way):
    assert kymo.execute(*recorder(kymo, way), kymo.build("whole_calls.c")).stdout == "ok\n"
    stacks = kymo.stacks()
    assert by_sampler(kymo)["ptrace"] and stacks.total("main", "read_devices", "[kernel]")
    assert not stacks.total("[vdso]", "[kernel]", "[syscall getrandom]")


@pytest.mark.parametrize(
    "shape",
    "pieces message control batch datagrams splice leaver mark terminal urgent rights".split(),
)
def test_the_rest_of_a_cut_call_does_what_the_call_would_have(kymo, shape):
    done = kymo.execute(*recorder(kymo, "no perf"), kymo.build("cut_calls.c"), shape, status=None)
    if done.returncode == 77:
        pytest.skip("pidfd_getfd is refused")
    assert done.stdout == "ok\n" and (shape == "rights" or by_sampler(kymo)["ptrace"])


@pytest.mark.parametrize("shape", ["descriptors", "parts"])
def test_a_thread_whose_calls_have_no_rest_is_left_alone(kymo, shape):
    done = kymo.execute(*recorder(kymo, "no perf"), kymo.build("cut_calls.c"), shape)
    assert done.stdout == "ok\n" and "a stop could end one of its calls" in done.stderr
    assert kymo.stacks().total("send_late")


@pytest.mark.parametrize("shape", ["ring", "events", "expiry"])
def test_a_wait_with_a_time_limit_does_not_end_early(kymo, shape):
    program = kymo.build("timed_waits.c")
    if kymo.execute(program, shape, 0, status=None).returncode == 77:
        pytest.skip("the kernel refuses these calls")
    done = kymo.execute(*recorder(kymo, "no perf"), program, shape, 300)
    assert done.stdout == "ok\n"
    # A thread whose time limits run out may be left alone before its first sample.
    is_left_alone = "a stop could end" in done.stderr
    assert shape == "expiry" if is_left_alone else by_sampler(kymo)["ptrace"]


@pytest.mark.parametrize("by", ["path", "descriptor"])
def test_an_exec_in_a_stop_keeps_its_privileges(kymo, root_kymo, by):
    program = kymo.build("privileged_exec.c")
    copy = Path(shutil.copy(kymo.folder / program, root_kymo.folder))
    copy.chmod(0o2755)
    if subprocess.run([program, copy, by], **kymo.options()).returncode:
        pytest.skip("this machine grants no privileges on exec here")
    assert kymo.record(program, copy, by, flags=["--sampler", "ptrace"]).stdout == "ok\n"
    assert kymo.stacks().total("main")


@pytest.mark.parametrize("flags", [[], ["--sampler", "ptrace"]])
def test_dd_has_no_partial_record(kymo, flags):
    command = "dd if=/dev/zero of=/dev/null bs=64M count=40".split()
    done = kymo.execute(*recorder(kymo, "no perf"), "-q", *flags, *command)
    assert done.stderr.startswith("40+0 records in\n40+0 records out\n")
    # A stop during start-up or exit may be in a library that has not been seen yet.
    assert kymo.stacks().percent("[truncated]") < 10


@pytest.mark.parametrize("delay_ms", [130, 290, 470])
def test_a_killed_recorder_leaves_no_thread_stopped_and_no_byte_wrong(kymo, delay_ms):
    program = kymo.build("whole_calls.c")
    with kymo.start("record", "--sampler", "ptrace", program) as recording:
        wait_for((kymo.folder / "profile.kymo").exists)
        time.sleep(delay_ms / 1000)
        recording.kill()
        output, errors = recording.communicate(timeout=60)
    # A call that the dying recorder had just cut has no one to mend it, but is only short.
    assert output == "ok\n" or "memcmp" not in errors and "FAIL" in errors


def test_a_debugger_works_under_stops_and_is_named_as_the_cause(kymo):
    program = kymo.build("static_binary.c")
    command = ["gdb", "-q", "-batch", "-ex", "break static_leak", "-ex", "run", "-ex", "continue"]
    done = kymo.record(*command, program, flags=["--sampler", "ptrace"])
    assert "Breakpoint 1, static_leak" in done.stdout and "ok\n" in done.stdout
    assert any("static_binary" in text and "debugger" in text for text in kymo.info()["warnings"])


def test_a_leak_checker_works_under_stops(kymo):
    kymo.shell("cc -g -fsanitize=leak -xc - -o leaky", input=LEAKY)
    record = "prlimit --data=unlimited $KYMO record --sampler ptrace ./leaky"
    assert set(kymo.shell(f"for i in $(seq 15); do {record}; echo $?; done").stdout.split()) == {
        "23"
    }


LEAKY = """#include <stdlib.h>
void *volatile block;
int main(void) { for (int i = 0; i < 300000; i++) block = malloc(24); block = 0; }"""


def test_a_program_is_stopped_and_continued_under_stops(kymo):
    words = [kymo.binary, "record", "--sampler", "ptrace", kymo.build("cpu_split.c"), "150"]
    with Started(words, **kymo.options(process_group=0)) as job:
        wait_for((kymo.folder / "profile.kymo").exists)
        # With no rest, the next stop cancels a SIGCONT that kymo has yet to pass on.
        for rest in (0.05, 0, 0.03, 0.05):
            job.send_signal(signal.SIGTSTP)
            wait_for(lambda: job.poll() is not None or is_stopped(job.pid))
            job.send_signal(signal.SIGCONT)
            time.sleep(rest)
        assert job.communicate(timeout=60)[0] == "ok\n"
    assert kymo.stacks().total("burn_60")


def is_stopped(pid):
    with open(f"/proc/{pid}/stat") as stat:
        return stat.read().rpartition(") ")[2].startswith("T")


@pytest.mark.parametrize("flags", [[], ["--sampler", "timer"], ["--sampler", "ptrace"]])
def test_a_main_thread_that_leaves_first_is_counted_once(kymo, flags):
    stacks = kymo.profile("main_leaves.c", flags=flags)
    assert stacks.total("start_thread", "work") and not kymo.info()["warnings"]
    with measured_time():
        assert stacks.whole == pytest.approx(kernel_total(kymo), rel=0.02), stacks


@BOTH_WAYS
def test_brief_processes_never_total_more_than_the_kernel_counted(kymo, way):
    kymo.execute(*recorder(kymo, way), "sh", "-c", "for i in $(seq 400); do /bin/true; done")
    whole, total = kymo.stacks().whole, kernel_total(kymo)
    with measured_time():
        assert 0.99 * total <= whole <= total


def test_threads_that_get_no_timer_are_sampled_by_stops(kymo):
    record = " ".join(recorder(kymo, "no perf"))
    kymo.shell(f"ulimit -i 0; {record} {kymo.build('cpu_split.c')} 150")
    stacks = kymo.stacks()
    assert not kymo.info()["warnings"]
    with measured_time():
        assert stacks.percent("round_of_work") > 85, stacks


def test_a_program_that_cannot_be_stopped_has_the_true_cause(kymo):
    program = kymo.build("static_binary.c")
    (kymo.folder / program).chmod(0o111)
    kymo.execute(*recorder(kymo, "no perf"), program)
    (warning,) = kymo.info()["warnings"]
    assert "static_binary could not be sampled" in warning and "not dumpable" in warning


def test_a_heap_that_was_not_seen_has_no_peak(kymo):
    summary = kymo.record(kymo.build("static_binary.c"), flags=["--heap"]).stderr
    assert "statically linked" in summary and "peak 0" not in summary


@BOTH_WAYS
def test_a_daemon_is_recorded_to_its_end_or_else_named(kymo, way):
    command = [kymo.build("confined_daemon.c"), "daemon"]
    kymo.execute(*recorder(kymo, way), "--wait-for-all", *command)
    stacks = kymo.stacks()
    assert not kymo.info()["warnings"]
    with measured_time():
        assert stacks.total("serve") == pytest.approx(600 * MS, rel=0.15)
        assert stacks.whole == pytest.approx(kernel_total(kymo), rel=0.02)
    kymo.execute(*recorder(kymo, way), *command)
    (warning,) = kymo.info()["warnings"]
    assert re.match(r"confined_daemon \(pid \d+\) was still running.*--wait-for-all", warning)


def test_a_child_cloned_during_a_stop_is_let_go(kymo):
    done = kymo.record(kymo.build("traced_clones.c"), flags=["--sampler", "ptrace"])
    assert done.stdout == "ok\n"


@pytest.mark.parametrize("word_count", [20_000, 50_000, 100_000])
def test_a_process_that_is_found_in_its_exec_or_at_its_end_is_listed_once(kymo, word_count):
    # A long command line draws out both the exec and the recorder's first look.
    for _ in range(4):
        kymo.record("true", *[""] * word_count, flags=["-q", "--sampler", "ptrace", "--heap"])
        query = "SELECT name, change, time FROM kymo_process_events WHERE change != 'rename'"
        start, end = sorted(sql(kymo, query), key=lambda row: row[1] == "end")
        assert (start[:2], end[:2]) == (("true", "start"), ("true", "end"))
        assert start[2] <= end[2]


def test_a_fork_that_execs_and_ends_between_two_looks_is_listed_once(kymo):
    script = "for i in $(seq 500); do echo | cat | wc -c; done"
    kymo.execute(*recorder(kymo, "no perf"), "-q", "sh", "-c", script)
    query = "SELECT pid, name FROM kymo_processes GROUP BY 1, 2 HAVING count(*) > 1"
    assert sql(kymo, query) == []


def test_stops_find_callers_in_a_library_that_was_just_loaded(kymo):
    kymo.write("through.c", "void through(void (*work)(void)) { work(); }\n")
    kymo.shell("cc -shared -fPIC through.c -o 0.so; for i in 1 2 3 4; do cp 0.so $i.so; done")
    libraries = [f"./{number}.so" for number in range(5)]
    stacks = kymo.profile("late_libraries.c", *libraries, flags=["--sampler", "ptrace"])
    assert stacks.total("main", "through", "spin") > 4 * stacks.total("[truncated]"), stacks
