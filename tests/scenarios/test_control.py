"""What is recorded, and when: delays, pauses, children, and attaching to a running process."""

import contextlib
import os
import signal
import socket
import subprocess
import threading
import time

import pytest
from harness import MS, measured_time, wait_for


@pytest.fixture(params=["auto", "timer"])
def sampler(request):
    return ["--sampler", request.param]


def phases_in(kymo):
    stacks = kymo.stacks("--metric", "wall")
    return [
        round(min(stacks.total(f"{name}_phase") / (200 * MS), 1))
        for name in ("first", "second", "third")
    ]


def test_the_toggle_signal_pauses_and_resumes(kymo, sampler):
    flags = [*sampler, "--toggle-signal", "usr1"]
    stacks = kymo.profile("phases.c", int(signal.SIGUSR1), flags=flags)
    with measured_time():
        assert phases_in(kymo) == [1, 0, 1]
        assert stacks.whole == pytest.approx(200 * MS, rel=0.15)
    (usage,) = kymo.rows("resources")
    with measured_time():
        assert usage["cpu"] == pytest.approx(200 * MS, rel=0.15)
    assert kymo.info()["tables"]["kymo_pauses"] == 2


def test_paused_records_only_between_two_signals(kymo, sampler):
    stacks = kymo.profile("phases.c", int(signal.SIGUSR2), flags=[*sampler, "--paused"])
    with measured_time():
        assert phases_in(kymo) == [0, 1, 0]
        assert stacks.whole == pytest.approx(100 * MS, rel=0.15)


@pytest.mark.parametrize("flags", [["--paused"], ["--delay", "1h"]])
def test_a_recording_that_never_began_says_so(kymo, flags):
    assert "nothing was recorded" in kymo.record("sleep", "0.05", flags=flags).stderr
    assert kymo.stacks("--metric", "wall").whole == 0


def test_delay_and_duration_record_a_stretch_and_let_the_program_finish(kymo, sampler):
    script = f"{kymo.build('sleepers.c')} 0 1200; exit 3"
    flags = [*sampler, "--delay", "200ms", "--duration", "0.4"]
    done = kymo.record("sh", "-c", script, flags=flags, status=3)
    assert done.stdout == "ok\n" and "of that was recorded" in done.stderr
    with measured_time():
        assert 300 * MS < kymo.stacks("--metric", "wait").total("main", "slow_step") < 600 * MS
    info = kymo.info()
    assert (info["complete"], info["exit_status"], info["warnings"]) == (True, 3, [])


def test_no_children_keeps_threads_and_exec_but_no_other_process(kymo, sampler):
    stacks = kymo.profile("children.c", flags=[*sampler, "--no-children"])
    with measured_time():
        assert stacks.percent("parent_spin") > 85
    assert len({row["pid"] for row in kymo.rows("states")}) == len(kymo.rows("resources")) == 1
    program = kymo.build("sleepers.c")
    kymo.record("sh", "-c", f"exec {program} 3 100", flags=[*sampler, "--no-children"])
    assert len([row for row in kymo.rows("states") if row["process"] == "sleepers"]) == 4


def test_a_comment_is_kept_and_shown_safely(kymo):
    kymo.record("true", flags=["--comment", "before the fix \x1b[2J"])
    text = kymo.run("info").stdout
    assert "before the fix" in text and "\x1b" not in text


@contextlib.contextmanager
def running(kymo, *command):
    with subprocess.Popen(command, **kymo.options()) as process:
        try:
            yield process
        finally:
            process.kill()


class Client(threading.Thread):
    """Keeps one connection busy, and opens a brief one now and then."""

    def __init__(self, port):
        super().__init__()
        self.address = ("127.0.0.1", port)
        self.answers = 0
        self.is_done = False

    def ask(self, connection):
        connection.sendall(b"x")
        assert connection.recv(1) == b"x"
        self.answers += 1
        time.sleep(0.001)

    def run(self):
        with socket.create_connection(self.address, timeout=30) as steady:
            while not self.is_done:
                for _ in range(20):
                    self.ask(steady)
                with socket.create_connection(self.address, timeout=30) as brief:
                    self.ask(brief)


def test_a_server_under_load_can_be_attached_to_and_goes_on_serving(any_kymo, perf_allowed):
    kymo = any_kymo
    with running(kymo, kymo.build("echo_server.c")) as server:
        client = Client(int(server.stdout.readline()))
        client.start()
        try:
            wait_for(lambda: client.answers > 300)
            before = client.answers
            summary = kymo.run("record", "-p", server.pid, "--duration", "2s").stderr
            after = client.answers
            wait_for(lambda: client.answers > after + 100)
        finally:
            client.is_done = True
            client.join()
        assert server.poll() is None
    assert f"recorded process {server.pid} for 2" in summary
    cpu, waits = kymo.stacks(), kymo.stacks("--metric", "wait")
    assert cpu.is_always("start_thread", "serve_client", "handle_request")
    (usage,) = kymo.rows("resources")
    with measured_time():
        assert usage["cpu"] == pytest.approx(cpu.whole, rel=0.15)
    assert 100 < usage["write_bytes"] <= after - before + 1
    with measured_time():
        assert waits.total("_start", "main", "accept_clients") > 1200 * MS
        assert waits.total("serve_client") > 500 * MS
    states = kymo.rows("states")
    with measured_time():
        assert len([row for row in states if row["wall"] > 1800 * MS]) == 2 < len(states)
    info = kymo.info()
    assert (info["command"], info["complete"], info["lost"]) == ("./echo_server", True, 0)


def test_attaching_finds_every_thread_and_ends_on_an_interrupt(kymo, perf_allowed):
    with running(kymo, kymo.build("sleepers.c"), "50", "60000") as program:
        wait_for(lambda: len(os.listdir(f"/proc/{program.pid}/task")) == 51)
        thread = max(
            os.listdir(f"/proc/{program.pid}/task"), key=lambda tid: int(tid) != program.pid
        )
        assert f"use -p {program.pid}" in kymo.refuses("record", "-p", thread, status=125)
        with kymo.start("record", "-p", program.pid) as recorder:
            wait_for((kymo.folder / "profile.kymo").exists)
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait(30) == 0
        assert program.poll() is None
    assert len(kymo.rows("states")) == 51


def test_an_attached_recording_ends_with_its_process(kymo, perf_allowed):
    with running(kymo, "sleep", "60") as program:
        with kymo.start("record", "-p", program.pid) as recorder:
            wait_for((kymo.folder / "profile.kymo").exists)
            program.terminate()
            assert recorder.wait(30) == 0
        assert "it has ended" in kymo.refuses("record", "-p", program.pid, status=125)
    assert kymo.info()["complete"]
    assert "no such process" in kymo.refuses("record", "-p", program.pid, status=125)


def test_another_users_process_is_refused(kymo, root_kymo):
    with running(root_kymo, "sleep", "60") as program:
        assert "another user" in kymo.refuses("record", "-p", program.pid, status=125)
    assert not list(kymo.folder.iterdir())


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--heap"], "-p"),
        (["--sampler", "timer"], "needs the perf sampler"),
        (["true"], "not both"),
    ],
)
def test_what_cannot_be_done_to_a_running_process_is_refused(kymo, perf_allowed, flags, cause):
    with running(kymo, "sleep", "60") as program:
        assert cause in kymo.refuses("record", "-p", program.pid, *flags, status=125)
    assert not list(kymo.folder.iterdir())


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--delay", "soon"], "--delay takes a time"),
        (["--delay", "-1s"], "--delay takes a time"),
        (["--duration", "0"], "--duration takes a time"),
        (["--duration", "nan"], "--duration takes a time"),
        (["--duration", "5 parsecs"], "--duration takes a time"),
        (["--toggle-signal", "KILL"], "no other job"),
        (["--toggle-signal", "USR3"], "not 'USR3'"),
        (["--paused", "--delay", "1s"], "not both"),
        (["-o", "-"], "standard output"),
        (["-p", "0"], "--pid takes a whole number"),
    ],
)
def test_bad_options_are_refused_before_anything_starts(kymo, flags, cause):
    assert cause in kymo.refuses("record", *flags, "touch", "ran", status=125)
    assert not list(kymo.folder.iterdir())


@pytest.mark.parametrize(
    "flags, part_ms", [(["--paused"], 200), (["--toggle-signal", "USR2"], 400)]
)
def test_a_span_that_crosses_a_pause_counts_for_its_recorded_part(kymo, flags, part_ms):
    kymo.record(kymo.build("across_pause.c"), flags=["--locks", "--io", *flags])
    metrics = {"lock_wait": "lock", "io_time": "receive", "wait": "receive"}
    totals = [kymo.stacks("--metric", name).total(place) for name, place in metrics.items()]
    assert all(totals)
    assert not [row for row in kymo.rows("waits") if "[kymo]" in row["where"]]
    with measured_time():
        assert totals == pytest.approx([part_ms * MS] * 3, rel=0.1)
