"""At an interactive shell, `kymo record -- X` behaves as X does. A test with `prefix` also runs X
alone, which shows that what it expects is right."""

import fcntl
import os
import re
import signal
from pathlib import Path

import pytest
from harness import wait_for
from job_control import CTRL_BACKSLASH, CTRL_C, CTRL_Z, SHELLS, Session, Shell, members, process

EVERY_SHELL = pytest.mark.parametrize("shell", SHELLS, indirect=True)
# In a pipeline the program starts in the job's group, and otherwise in one of its own.
EVERY_JOB = pytest.mark.parametrize("rest", ["", "| cat"], ids=["simple", "pipeline"])
ASK = "sh -c 'echo asking; read x; echo got-$x'"


@pytest.fixture(params=["alone", "default", "without perf"])
def prefix(request, kymo):
    if request.param == "alone":
        return []
    refusal = [kymo.build("without_perf.c")] if request.param == "without perf" else []
    return [*refusal, kymo.binary, "record", "-q", "--"]


@pytest.fixture
def shell(request, kymo, prefix):
    with Shell(kymo, getattr(request, "param", "bash"), prefix) as started:
        yield started


def assert_is_recorded(kymo, prefix, status):
    if prefix:
        info = kymo.info()
        assert (info["complete"], info["exit_status"]) == (True, status)


def answer(shell):
    shell.type("yes")
    shell.expect("got-yes")
    assert shell.status() == 0


def wait_until_all_are_gone(shell):
    wait_for(lambda: [one.pid for one in members(shell.leader.pid)] == [shell.leader.pid])


@EVERY_SHELL
@EVERY_JOB
def test_ctrl_c_reaches_a_program_that_makes_itself_a_group(kymo, prefix, shell, rest):
    shell.type("{run} timeout 100 sleep 100 " + rest)
    shell.find("sleep", "S")
    shell.press(CTRL_C)
    assert shell.status() == 130
    wait_until_all_are_gone(shell)
    assert_is_recorded(kymo, prefix, 130)


@EVERY_SHELL
@EVERY_JOB
def test_a_program_that_makes_itself_a_group_reads_the_terminal(shell, rest):
    shell.type(f"{{run}} timeout 100 {ASK} {rest}")
    shell.expect("asking")
    answer(shell)


def test_the_program_leads_the_foreground_group(shell):
    shell.type("{run} python3 -c 'import os; exit(os.getpid() == os.getpgrp() == os.tcgetpgrp(0))'")
    assert shell.status() == 1


@EVERY_SHELL
def test_ctrl_c_ends_a_loop(kymo, prefix, shell):
    shell.type("for i in 1 2; do {run} sleep 100; echo went-on; done")
    shell.find("sleep", "S")
    shell.press(CTRL_C)
    assert "went-on" not in shell.prompt()
    assert_is_recorded(kymo, prefix, 130)


def test_ctrl_c_ends_a_script(shell):
    shell.type("bash -c '{run} sleep 100; echo went-on'")
    shell.find("sleep", "S")
    shell.press(CTRL_C)
    assert "went-on" not in shell.prompt()


def test_a_loop_goes_on_if_the_program_handles_ctrl_c(shell):
    shell.type("for i in 1; do {run} sh -c 'trap \"exit 3\" INT; sleep 100'; echo went-on-$?; done")
    shell.find("sleep", "S")
    shell.press(CTRL_C)
    assert "went-on-3" in shell.prompt()


def test_ctrl_backslash_quits(kymo, prefix, shell):
    shell.type("ulimit -c 0; {run} timeout 100 sleep 100")
    shell.find("sleep", "S")
    shell.press(CTRL_BACKSLASH)
    shell.expect("Quit")
    assert shell.status() == 131
    assert_is_recorded(kymo, prefix, 131)


@EVERY_SHELL
@pytest.mark.parametrize("name", ["STOP", "TSTP", "TTIN", "TTOU"])
def test_a_program_that_stops_itself_returns_the_prompt(kymo, prefix, shell, name):
    shell.type(f"{{run}} sh -c 'kill -{name} $$; echo asking; read x; echo got-$x'")
    assert shell.status() == 128 + signal.Signals["SIG" + name]
    shell.type("fg")
    shell.expect("asking\n")
    answer(shell)
    assert_is_recorded(kymo, prefix, 0)


@EVERY_SHELL
@EVERY_JOB
def test_ctrl_z_stops_the_whole_job_and_fg_resumes_it(shell, rest):
    shell.type(f"{{run}} timeout 100 {ASK} {rest}")
    shell.expect("asking")
    for _ in range(2):
        shell.find("sh", "S")
        shell.press(CTRL_Z)
        shell.find("sh", "T")
        assert shell.status() == 128 + signal.SIGTSTP
        shell.type("fg")
    shell.find("sh", "S")
    answer(shell)


def test_the_prompt_returns_although_a_child_of_the_stopped_program_runs_on(shell):
    shell.type("{run} sh -c 'sleep 100 & kill -STOP $$'")
    assert shell.status() == 128 + signal.SIGSTOP


def test_a_program_that_handles_ctrl_z_keeps_the_terminal(kymo, shell):
    shell.type(f"{{run}} {kymo.build('signal_log.c')}")
    pid = int(shell.expect(r"ready \d+\n").split()[-1])
    shell.press(CTRL_Z)
    shell.expect(f"{signal.SIGTSTP:d}\n")
    os.kill(pid, signal.SIGRTMAX)
    assert shell.status() == 0


def test_a_job_in_the_background_stops_when_it_reads(shell):
    shell.run("set -b; {run} sh -c 'kill -STOP $$; read x; echo got-$x'")
    # The notice may come before the prompt or after it.
    if "Stopped" not in shell.run("bg"):
        shell.expect("Stopped")
    shell.type("fg")
    shell.find("sh", "S")
    answer(shell)


def test_a_job_in_the_background_leaves_the_terminal_to_the_shell(shell):
    shell.run("{run} sleep 100 &")
    assert shell.find("sleep", "S").foreground == shell.leader.pid
    shell.type("kill %1; wait $!")
    assert shell.status() == 143
    assert process(shell.leader.pid).foreground == shell.leader.pid


@EVERY_SHELL
def test_fg_gives_the_terminal_to_a_job_that_is_running(shell):
    shell.run("{run} timeout 100 sleep 100 &")
    program = shell.find("sleep", "S")
    shell.type("fg")
    wait_for(lambda: process(program.pid).foreground == program.group)
    shell.press(CTRL_C)
    assert shell.status() == 130


@EVERY_JOB
def test_a_change_of_size_arrives_once(kymo, shell, rest):
    shell.type(f"{{run}} {kymo.build('signal_log.c')} {rest}")
    pid = int(shell.expect(r"ready \d+\n").split()[-1])
    shell.resize(30, 100)
    assert shell.expect("\n") == f"{signal.SIGWINCH:d}\n"
    os.kill(process(pid).parent if shell.prefix else pid, signal.SIGRTMAX)
    assert shell.prompt() == "<prompt>"


@pytest.mark.parametrize("wrapper", ["", "timeout 100"])
def test_a_pager_reads_the_terminal_after_the_program_has(shell, wrapper):
    pager = "{ read x; echo paging-$x; read y </dev/tty; echo got-$y; }"
    shell.type(f"{{run}} {wrapper} sh -c 'head -1; exec sleep 100' | {pager}")
    shell.find("head")
    shell.type("one")
    shell.expect("paging-one")
    shell.type("two")
    shell.expect("got-two")
    shell.find("sleep", "S")
    shell.press(CTRL_C)
    shell.prompt()
    wait_until_all_are_gone(shell)


def test_ctrl_c_reaches_the_rest_of_a_pipeline(shell):
    shell.type("{run} timeout 100 sh -c 'read x; exec tail -f /dev/null' | sleep 100")
    shell.find("sh")
    shell.type("one")
    shell.find("tail", "S")
    shell.press(CTRL_C)
    assert shell.status() == 130


def test_the_program_may_be_a_shell_with_jobs_of_its_own(kymo, prefix, shell):
    shell.run("{run} bash --norc --noediting -i")
    shell.type("sleep 100")
    shell.find("sleep", "S")
    shell.press(CTRL_Z)
    assert shell.status() == 128 + signal.SIGTSTP
    shell.type("suspend")
    assert shell.status() == 128 + signal.SIGSTOP
    shell.run("fg")
    shell.type("fg")
    shell.find("sleep", "S")
    shell.press(CTRL_C)
    assert shell.status() == 130
    shell.type("exit 7")
    assert shell.status() == 7
    assert_is_recorded(kymo, prefix, 7)


@EVERY_JOB
def test_killing_the_job_kills_a_program_that_made_itself_a_group(shell, rest):
    shell.run(f"{{run}} timeout 100 sleep 100 {rest} &")
    shell.find("sleep", "S")
    shell.run("kill -KILL %1")
    wait_until_all_are_gone(shell)


def test_killing_a_stopped_job_ends_it(kymo, prefix, shell):
    shell.run("{run} sh -c 'kill -STOP $$; sleep 100'")
    shell.run("kill %1")
    wait_until_all_are_gone(shell)
    assert_is_recorded(kymo, prefix, 143)


def test_a_stopped_job_is_hung_up_when_its_shell_dies(kymo, prefix, shell):
    shell.run("{run} sh -c 'kill -STOP $$; sleep 100'")
    shell.leader.kill()
    wait_for(lambda: not members(shell.leader.pid))
    assert_is_recorded(kymo, prefix, 129)


def count_hang_ups(kymo, session, prefix, has_shell):
    """Hangs up on a signal_log that writes to the file `log`."""
    log = kymo.folder / "log"
    pid = int(wait_for(lambda: log.exists() and log.read_text()).split()[1])
    session.hang_up()
    if has_shell:
        session.leader.wait(30)
    wait_for(lambda: f"{signal.SIGHUP:d}" in log.read_text().split())
    os.kill(process(pid).parent if prefix else pid, signal.SIGRTMAX)
    wait_for(lambda: not members(session.leader.pid))
    return log.read_text().split()[2:].count(f"{signal.SIGHUP:d}")


@EVERY_JOB
@pytest.mark.parametrize("shell, most", [("bash", 2), ("dash", 1)], indirect=["shell"])
def test_a_hang_up_arrives_as_often_as_alone(kymo, prefix, shell, most, rest):
    """The kernel sends one when the shell exits. bash sends another, and the two may merge."""
    shell.type(f"{{run}} {kymo.build('signal_log.c')} 2>&1 >log {rest}")
    assert 1 <= count_hang_ups(kymo, shell, prefix, has_shell=True) <= most


def test_a_hang_up_reaches_a_program_that_would_lead_the_session(kymo, prefix):
    command = [*prefix, "sh", "-c", f"exec {kymo.build('signal_log.c')} >log"]
    with Session(kymo, command) as session:
        assert count_hang_ups(kymo, session, prefix, has_shell=False) == 1


def test_without_a_shell_to_resume_it_a_program_does_not_stay_stopped(kymo, prefix):
    script = "kill -TSTP $$; echo asking; read x; echo got-$x"
    with Session(kymo, [*prefix, "sh", "-c", script]) as session:
        session.expect("asking")
        session.press("yes\n")
        session.expect("got-yes")
        assert session.leader.wait() == 0


def test_without_a_shell_ctrl_z_leaves_no_child_stopped(kymo, prefix):
    script = f"trap 'echo trapped' TSTP; {ASK}"
    with Session(kymo, [*prefix, "bash", "-c", script + "; exit"]) as session:
        session.expect("asking")
        session.press(CTRL_Z + "yes\n")
        session.expect("got-yes\ntrapped")
        assert session.leader.wait() == 0


def test_ctrl_c_after_the_program_s_end_ends_a_loop(kymo):
    """The summary waits for room in a pipe, so kymo cannot end before the Ctrl-C."""
    kymo.shell("mkfifo summary")
    pipe = os.open(kymo.folder / "summary", os.O_RDWR | os.O_NONBLOCK)
    os.write(pipe, bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))
    with Shell(kymo, "bash", [kymo.binary, "record", "--"]) as shell:
        shell.type("for i in 1; do {run} true 2>summary; echo went-on; done")
        wait_for(
            lambda: '"complete": true' in kymo.run("info", "--format=json", status=None).stdout
        )
        shell.press(CTRL_C)
        status = Path(f"/proc/{shell.find('kymo').pid}/status")
        wait_for(lambda: re.search(r"ShdPnd:\s+\w+2\n", status.read_text()))
        os.read(pipe, 1 << 20)
        assert "went-on" not in shell.prompt()
    os.close(pipe)


@EVERY_JOB
def test_ctrl_c_reaches_a_watched_program_that_makes_itself_a_group(kymo, rest):
    with Shell(kymo, "bash", ["TERM=linux", kymo.binary, "watch", "--"]) as shell:
        shell.type("{run} timeout 100 sleep 100 " + rest)
        shell.find("sleep", "S")
        shell.press(CTRL_C)
        assert shell.status() == 130
    assert kymo.info()["exit_status"] == 130


def test_watch_stops_with_its_program(kymo):
    with Shell(kymo, "bash", ["TERM=linux", kymo.binary, "watch", "--"]) as shell:
        shell.type("{run} sh -c 'kill -STOP $$; exit 3'")
        assert shell.status() == 128 + signal.SIGSTOP
        shell.type("fg")
        assert shell.status() == 3
