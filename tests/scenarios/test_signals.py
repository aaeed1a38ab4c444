"""A signal reaches the program as often as it would alone, and never costs the recording."""

import contextlib
import ctypes
import os
import re
import resource
import signal
import subprocess

import pytest
from harness import wait_for
from job_control import end_session, find, members, process

# The last real-time signal ends signal_log, and it comes after all that were sent before it.
CATCHABLE = sorted(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP, signal.SIGRTMAX})
# Without `exit`, the shell would exec the command. The traps are reset for the command.
SCRIPT = ["bash", "-c", 'trap : $(seq 64); "$@"; exit', "script"]
EVERY_PLACE = pytest.mark.parametrize("parent", [[], SCRIPT], ids=["leader", "in a script"])


@pytest.fixture(params=["default", "without perf"])
def record(request, kymo):
    refusal = [kymo.build("without_perf.c")] if request.param == "without perf" else []
    return [*refusal, kymo.binary, "record", "-q"]


@contextlib.contextmanager
def session(kymo, *command, **options):
    words = [str(word) for word in command]
    with subprocess.Popen(words, start_new_session=True, **kymo.options(**options)) as leader:
        try:
            yield leader
        finally:
            end_session(leader)


def next_line(leader):
    """Reads no further than the line, so that a line that never comes can time out."""
    os.set_blocking(leader.stdout.fileno(), False)
    line = b""
    while not line.endswith(b"\n"):
        line += wait_for(lambda: leader.stdout.buffer.read(1))
    return line.decode().strip()


@contextlib.contextmanager
def logging(kymo, *command, arguments=()):
    """Runs signal_log under a command, and checks at the end that it got nothing more."""
    with session(kymo, *command, kymo.build("signal_log.c"), *arguments) as leader:
        program = process(int(next_line(leader).split()[1]))
        yield leader, program.parent
        os.kill(program.parent, signal.SIGRTMAX)
        wait_for(lambda: not members(leader.pid))
        assert not re.search(r"^(child )?[\d=]+$", leader.stdout.read(), re.M)
    assert kymo.info()["complete"]


@EVERY_PLACE
@pytest.mark.parametrize("target", ["group", "recorder"])
def test_every_signal_arrives_once(kymo, record, parent, target):
    with logging(kymo, *parent, *record) as (leader, recorder):
        for number in CATCHABLE:
            os.kill(recorder if target == "recorder" else -leader.pid, number)
            assert next_line(leader) == f"{number:d}"


@EVERY_PLACE
@pytest.mark.parametrize("order", [list, reversed])
def test_a_signal_to_every_process_arrives_once(kymo, record, parent, order):
    with logging(kymo, *parent, *record) as (leader, _):
        for one in order(members(leader.pid)):
            os.kill(one.pid, signal.SIGTERM)
        assert next_line(leader) == f"{signal.SIGTERM:d}"


def test_the_signal_of_timeout_arrives_once(kymo, record):
    with logging(kymo, "timeout", 100, *record) as (leader, _):
        os.kill(leader.pid, signal.SIGALRM)
        assert [next_line(leader), next_line(leader)] == ["15", f"{signal.SIGCONT:d}"]


def test_timeout_ends_a_program_that_has_left_its_group(kymo, record):
    with session(kymo, "timeout", 100, *record, "timeout", 100, "sleep", 100) as leader:
        find(leader.pid, "sleep", "S")
        os.kill(leader.pid, signal.SIGALRM)
        assert leader.wait(30) == 124


@EVERY_PLACE
def test_only_a_signal_to_the_group_reaches_the_program_s_children(kymo, record, parent):
    with logging(kymo, *parent, *record, arguments=["child"]) as (leader, recorder):
        os.killpg(leader.pid, signal.SIGTERM)
        assert {next_line(leader), next_line(leader)} == {"15", "child 15"}
        os.kill(recorder, signal.SIGINT)
        assert next_line(leader) == "2"


def test_queued_signals_keep_their_number_order_and_values(kymo, record):
    values = [7, 8, 7, 7, *range(100)]
    with logging(kymo, *record) as (leader, recorder):
        for value in values:
            assert ctypes.CDLL(None).sigqueue(recorder, signal.SIGRTMIN, ctypes.c_long(value)) == 0
        assert [next_line(leader) for _ in values] == [f"{signal.SIGRTMIN:d}={v}" for v in values]


def test_a_signal_that_is_repeated_at_once_arrives_again(kymo, record):
    with logging(kymo, *record) as (leader, recorder):
        for _ in range(2):
            os.kill(recorder, signal.SIGINT)
            wait_for(lambda: not has_pending_signal(recorder))
        assert [next_line(leader), next_line(leader)] == ["2", "2"]


def has_pending_signal(pid):
    with open(f"/proc/{pid}/status") as status:
        return not re.search(r"^ShdPnd:\s*0+$", status.read(), re.M)


def test_a_program_can_tell_its_parent_that_it_is_ready(kymo, record):
    script = """trap 'echo ready' USR1; "$@" sh -c 'kill -USR1 $PPID'; exit"""
    assert kymo.execute("bash", "-c", script, "script", *record).stdout == "ready\n"


def test_a_signal_to_all_that_are_named_kymo_arrives(kymo, record):
    with logging(kymo, *record) as (leader, _):
        for one in members(leader.pid):
            with open(f"/proc/{one.pid}/cmdline") as words:
                if "kymo" in one.name + words.read():
                    os.kill(one.pid, signal.SIGALRM)
        assert next_line(leader) == f"{signal.SIGALRM:d}"


def test_the_toggle_signal_is_not_passed_on(kymo, record):
    with logging(kymo, *record, "--paused") as (_, recorder):
        os.kill(recorder, signal.SIGUSR2)
    assert kymo.info()["tables"]["kymo_pauses"] == 2


@EVERY_PLACE
def test_a_signal_to_the_group_of_watch_arrives_once(kymo, parent):
    with logging(kymo, *parent, kymo.binary, "watch", "--interval=1000s", "--") as (leader, _):
        for number in (signal.SIGTERM, signal.SIGALRM):
            os.killpg(leader.pid, number)
            assert next_line(leader) == f"{number:d}"
        os.kill(find(leader.pid, "kymo").pid, signal.SIGUSR1)
        assert next_line(leader) == f"{signal.SIGUSR1:d}"


@EVERY_PLACE
def test_a_program_may_send_its_group_any_signal(kymo, record, parent):
    script = f"""
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
for number in {[int(number) for number in CATCHABLE]}:
    os.kill(0, number)
    assert signal.sigwaitinfo([number]).si_pid == os.getpid()
os.kill(os.getppid(), signal.SIGALRM)
exit(5)
"""
    with session(kymo, *parent, *record, "python3", "-c", script) as leader:
        assert leader.wait(30) == 5
    assert kymo.info()["exit_status"] == 5


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGSEGV, signal.SIGKILL, 33, 40])
def test_the_recorder_dies_as_the_program_did_but_leaves_no_core(kymo, record, number):
    def allow_cores():
        most = resource.getrlimit(resource.RLIMIT_CORE)[1]
        resource.setrlimit(resource.RLIMIT_CORE, (most, most))

    script = f"ulimit -c 0; kill -{number:d} 0"
    with session(kymo, *record, "sh", "-c", script, preexec_fn=allow_cores) as leader:
        end = os.waitid(os.P_PID, leader.pid, os.WEXITED | os.WNOWAIT)
    assert (end.si_code, end.si_status) == (os.CLD_KILLED, number)
    assert kymo.info()["exit_status"] == 128 + number


def test_a_script_can_signal_the_group_that_it_would_lead(kymo, record):
    with session(kymo, *record, "bash", "-c", "sleep 100 & kill -- -$$") as leader:
        assert leader.wait(30) == -signal.SIGTERM
        wait_for(lambda: not members(leader.pid))


def test_an_alarm_from_before_the_start_reaches_the_program(kymo, record):
    with session(kymo, *record, "sleep", 100, preexec_fn=lambda: signal.alarm(1)) as leader:
        assert leader.wait(30) == -signal.SIGALRM
    assert kymo.info()["exit_status"] == 128 + signal.SIGALRM


def test_a_signal_that_kymo_inherits_ignored_or_blocked_still_arrives(kymo, record):
    settings = ["env", "--ignore-signal=ALRM,SEGV", "--block-signal=TERM,ABRT"]
    with logging(kymo, *settings, *record) as (leader, recorder):
        for number in (signal.SIGALRM, signal.SIGSEGV, signal.SIGTERM, signal.SIGABRT):
            os.kill(recorder, number)
            assert next_line(leader) == f"{number:d}"


@pytest.mark.parametrize("is_recorder_first", [False, True])
def test_killing_the_group_kills_the_program(kymo, record, is_recorder_first):
    with session(kymo, *record, "timeout", 100, "sleep", 100) as leader:
        find(leader.pid, "sleep", "S")
        if is_recorder_first:
            leader.kill()
            os.waitid(os.P_PID, leader.pid, os.WEXITED | os.WNOWAIT)
        os.killpg(leader.pid, signal.SIGKILL)
        wait_for(lambda: not members(leader.pid))


def test_after_the_recorder_is_killed_the_program_gets_the_group_s_signals(kymo, record):
    with session(kymo, *record, kymo.build("signal_log.c")) as leader:
        next_line(leader)
        leader.kill()
        os.waitid(os.P_PID, leader.pid, os.WEXITED | os.WNOWAIT)
        os.killpg(leader.pid, signal.SIGTERM)
        assert next_line(leader) == "15"
        os.killpg(leader.pid, signal.SIGRTMAX)
        wait_for(lambda: not members(leader.pid))


def test_stopping_the_group_stops_the_program(kymo, record):
    with session(kymo, *record, "timeout", 100, "cat", stdin=subprocess.PIPE) as leader:
        find(leader.pid, "cat", "S")
        os.killpg(leader.pid, signal.SIGSTOP)
        find(leader.pid, "cat", "T")
        os.killpg(leader.pid, signal.SIGCONT)
        assert leader.communicate("ok\n", 30) == ("ok\n", "")
        assert leader.returncode == 0


@EVERY_PLACE
@pytest.mark.parametrize("number, status", [(signal.SIGCONT, 3), (signal.SIGKILL, 137)])
def test_the_recorder_stops_with_the_program_and_wakes_with_it(
    kymo, record, parent, number, status
):
    with session(kymo, *parent, *record, "sh", "-c", "kill -STOP $$; exit 3") as leader:
        find(leader.pid, "kymo", "T")
        os.kill(find(leader.pid, "sh").pid, number)
        leader.wait(30)
    assert kymo.info()["exit_status"] == status


@EVERY_PLACE
def test_the_children_of_a_stopped_program_run_on_and_are_recorded(kymo, record, parent):
    work = f"{kymo.build('steady_work.c')} 200000 >/dev/null"
    script = f"(read x <go; {work}; kill -CONT $$) & kill -STOP $$; wait"
    kymo.shell("mkfifo go")
    with session(kymo, *parent, *record, "--all", "sh", "-c", script) as leader:
        find(leader.pid, "sh", "T")
        wait_for(lambda: (kymo.folder / "profile.kymo").exists())
        wait_for(lambda: "stopped" in [row["cause"] for row in kymo.rows("waits")])
        (kymo.folder / "go").write_text("\n")
        assert leader.wait(60) == 0
    assert kymo.stacks("--metric", "leak_count").total("leak_one") == 200000
