"""The program runs as it would alone, its time adds up, and the file survives."""

import os
import pty
import re
import signal

import pytest
from harness import MS, Started, measured_time, wait_for

COUNT_SIGNALS = """
import signal, sys, time
got = []
signal.signal(int(sys.argv[1]), lambda *_: got.append(1))
print("ready", flush=True)
while not got:
    time.sleep(0.01)
time.sleep(0.2)
sys.exit(40 + len(got))
"""


def rusage_ns(kymo, *command):
    """Records a command under a parent that reports its CPU time, its own included."""
    parent = (
        "import resource as r, subprocess, sys; subprocess.run(sys.argv[1:], stderr=-3);"
        "print(sum(sum(r.getrusage(w)[:2]) for w in (r.RUSAGE_SELF, r.RUSAGE_CHILDREN)))"
    )
    return float(kymo.record("python3", "-S", "-c", parent, *command).stdout.split()[-1]) * 1e9


@pytest.mark.costly
def test_time_in_system_calls_is_kept(any_kymo):
    expected = rusage_ns(any_kymo, "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=40000")
    stacks = any_kymo.stacks()
    with measured_time():
        assert stacks.whole == pytest.approx(expected, rel=0.03)
        assert stacks.percent("read", "[kernel]") > 60


@pytest.mark.parametrize(
    "script",
    [
        "for i in $(seq 400); do /bin/true; done",
        "seq 3000000 | cat | cat | wc -l; seq 2000000 | sort -r | tail -1",
        "for i in 1 2 3 4 5 6; do (for j in $(seq 60000); do :; done) & done; wait",
    ],
    ids=["brief processes", "pipes", "more processes than processors"],
)
def test_the_total_is_the_kernels(any_kymo, script):
    expected = rusage_ns(any_kymo, "bash", "-c", script)
    with measured_time():
        assert any_kymo.stacks().whole == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("rate", [100, 5000])
def test_the_rate_changes_the_number_of_samples_and_not_the_total(kymo, perf_allowed, rate):
    stacks = kymo.profile("baseline.c", flags=["--rate", rate])
    with measured_time():
        assert stacks.whole == pytest.approx(600 * MS, rel=0.05)
        assert kymo.info()["tables"]["kymo_samples"] == pytest.approx(0.6 * rate, rel=0.2)


def test_the_program_inherits_what_it_would_alone(any_kymo):
    probe = "env; ls /proc/self/fd; grep -E '^(Sig[BI]|Umask)' /proc/self/status; ulimit -n"
    prepare = "ulimit -Sn 100; exec 7</dev/null 0<&-; env --ignore-signal=HUP --block-signal=USR1"
    alone = any_kymo.shell(f'{prepare} sh -c "{probe}"')
    recorded = any_kymo.shell(f'{prepare} $KYMO record -q sh -c "{probe}"')
    assert (recorded.stdout, recorded.stderr) == (alone.stdout, "")


def test_the_status_comes_back_even_where_sigchld_is_ignored(kymo):
    kymo.shell("env --ignore-signal=CHLD $KYMO record sh -c 'exit 3'", status=3)
    assert kymo.info()["exit_status"] == 3


def test_a_pipe_that_the_program_closes_is_closed(kymo):
    script = "exec >&-; while [ ! -e go ]; do sleep 0.02; done"
    with kymo.start("record", "sh", "-c", script) as recorder:
        assert recorder.stdout.read() == ""
        kymo.write("go", "")
        assert recorder.wait() == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_to_the_recorder_reaches_the_program_once(kymo, number):
    with kymo.start("record", "python3", "-c", COUNT_SIGNALS, int(number)) as recorder:
        recorder.stdout.readline()
        recorder.send_signal(number)
        assert recorder.wait() == 41
    assert kymo.info()["complete"]


def test_ctrl_c_reaches_the_program_once_and_the_terminal_is_its_own(kymo):
    master, slave = pty.openpty()
    script = "import os; assert os.tcgetpgrp(0) == os.getpgrp()\n" + COUNT_SIGNALS
    command = ["setsid", "-wc", kymo.binary, "record", "python3", "-c", script, "2"]
    with Started(command, **kymo.options(stdin=slave)) as recorder:
        recorder.stdout.readline()
        os.write(master, b"\x03")
        assert recorder.wait() == 41
    os.close(master)
    os.close(slave)
    assert kymo.info()["complete"]


def test_a_killed_recorder_leaves_the_program_running_and_a_file_with_names(any_kymo):
    program = any_kymo.build("cpu_split.c")
    script = f"{program} 1000000 & echo $!; wait; echo survived"
    with any_kymo.start("record", "sh", "-c", script) as recorder:
        pid = int(recorder.stdout.readline())

        def used_ns():
            with open(f"/proc/{pid}/schedstat") as statistics:
                return int(statistics.read().split()[0])

        try:
            wait_for(lambda: used_ns() > 2000 * MS)
            assert any_kymo.info()["complete"] is False
            at_kill = used_ns()
            recorder.kill()
            wait_for(lambda: used_ns() > at_kill + 100 * MS)
        finally:
            os.kill(pid, signal.SIGKILL)
        assert recorder.stdout.read() == "survived\n"
    (any_kymo.folder / program).unlink()
    with measured_time():
        assert any_kymo.stacks().total("main", "round_of_work") > at_kill - 1000 * MS
    assert "incomplete" in any_kymo.report()["warnings"][0]
    assert any_kymo.info()["exit_status"] is None


def test_samples_lost_while_the_recorder_is_stopped_are_counted_and_their_time_is_kept(
    kymo, perf_allowed
):
    program = kymo.build("baseline.c")
    kymo.record("sh", "-c", f"kill -STOP $PPID; {program}; kill -CONT $PPID")
    info = kymo.info()
    assert info["lost"] > 100
    assert any("lost" in warning for warning in info["warnings"])
    stacks = kymo.stacks()
    with measured_time():
        assert stacks.whole == pytest.approx(600 * MS, rel=0.05)
        assert stacks.percent("[unsampled]") > 50


# All of a user's recordings share one allowance of locked memory.
@pytest.mark.timed
@pytest.mark.unsanitized("other recordings would use up the allowance of locked memory")
def test_it_records_with_little_locked_memory(kymo, perf_allowed):
    if os.geteuid() == 0:
        # The kernel charges rings to the user, so this one must have no other recording.
        kymo.uid = 70000 + os.getpid()
        os.chown(kymo.folder, kymo.uid, -1)
    program = kymo.build("cpu_split.c")
    kymo.shell(f"ulimit -l 64; $KYMO record --sampler perf {program} 50")
    assert kymo.stacks().percent("main", "round_of_work") > 50


def test_an_orphan_is_followed_and_one_that_outlives_the_command_is_named(kymo):
    program = kymo.build("baseline.c")
    waiter = "while [ ! -e go ]; do sleep 0.05; done"
    kymo.record("sh", "-c", f"(sh -c '{waiter}' >&- 2>&- &); ({program} &) | cat")
    kymo.write("go", "")
    with measured_time():
        assert kymo.stacks().total("spin_b") == pytest.approx(300 * MS, rel=0.2)
    assert re.search(r"\bsh \(pid \d+\).* still running", "".join(kymo.info()["warnings"]))


def test_a_program_that_cannot_be_observed_says_so_and_keeps_its_total(kymo, perf_allowed):
    program = kymo.build("baseline.c")
    (kymo.folder / program).chmod(0o111)
    assert kymo.record(program).stdout == "ok\n"
    with measured_time():
        assert kymo.stacks().whole == pytest.approx(600 * MS, rel=0.05)
    assert any("could not be observed" in warning for warning in kymo.info()["warnings"])


def test_the_summary_has_times_top_functions_and_the_next_command(kymo):
    program = kymo.build("cpu_split.c")
    summary = kymo.record(program, 50, flags=["-o", "my run"]).stderr
    for part in ("wall time", "CPU time", "burn_60", "kymo report 'my run'"):
        assert part in summary
    assert kymo.record(program, 1, flags=["-q"]).stderr == ""


def test_the_file_is_private_and_the_last_one_is_kept(kymo):
    kymo.record("echo", "first")
    kymo.record("echo", "second")
    assert kymo.info("profile.kymo.old")["command"] == "echo first"
    assert kymo.info()["command"] == "echo second"
    assert (kymo.folder / "profile.kymo").stat().st_mode & 0o777 == 0o600
    assert sorted(os.listdir(kymo.folder)) == ["profile.kymo", "profile.kymo.old"]
