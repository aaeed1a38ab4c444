"""`kymo watch` gives the same windows live and on replay, and they agree with the reports."""

import fcntl
import json
import math
import os
import pty
import random
import re
import select
import signal
import statistics
import struct
import termios
import time

import pytest
from harness import MS, ROOT, measured_time, wait_for
from linked import build_linked, sql

WINDOW = 100 * MS
SERIES = {
    "count": "sum(enter)",
    "steps": "sum(enter, step, step < 0)",
    "rate": "rate(leave)",
    "smooth": "rate(leave, 300ms)",
    "turn": 'last(counters, value, "turn")',
    "whole": 'share(zones, "whole")',
    "part": 'share(zones, "part")',
    "between": "between(enter, leave)",
    "threads": "sum(threads)",
}
OPTIONS = ["--interval=100ms", *(f"--series={name}={text}" for name, text in SERIES.items())]


@pytest.fixture(scope="module")
def watched(make_kymo):
    """A user who has watched a run of 1.2 s, and what they saw."""
    kymo = make_kymo()
    build_linked(kymo, "stages.c")
    kymo.record("echo", "earlier")
    return kymo, kymo.run("watch", *OPTIONS, "--format=json", "--", "./stages", "spans", 48).stdout


def windows(kymo, *arguments):
    return json.loads(kymo.run("watch", "--format=json", *arguments).stdout)["rows"]


def test_the_example_has_its_known_rates_and_bottleneck_live_and_on_replay(kymo):
    kymo.write("pipeline.c", (ROOT / "examples" / "pipeline.c").read_text())
    build_linked(kymo, "pipeline.c")
    live = windows(kymo, "--", "./pipeline", 3.1)
    assert live == windows(kymo, "profile.kymo")
    whole = {(row["stage"], row["stream"]): row for row in kymo.rows("pipeline")}
    for stage, stream, rate in (
        ("camera", "frames from sensor", 50),
        ("decode", "frames to display", 40),
        ("display", "frames from decode", 40),
    ):
        with measured_time():
            assert whole[stage, stream]["rate"] == pytest.approx(rate, rel=0.02)
            assert whole[stage, stream]["throughput"] == pytest.approx(rate * 640 * 480, rel=0.02)
        rows = [
            r
            for w in live[:3]
            for r in w["streams"]
            if (r["stage"], r["stream"]) == (stage, stream)
        ]
        with measured_time():
            assert statistics.median(row["rate"] for row in rows) == pytest.approx(rate, rel=0.02)
    with measured_time():
        assert {stage for (stage, _), row in whole.items() if row["bottleneck"]} == {"decode"}
        assert [window["bottlenecks"] for window in live[1:3]] == [["decode"]] * 2
    lines = kymo.run("watch").stdout.splitlines()
    assert len(lines) == len(live)
    with measured_time():
        assert "bottleneck decode" in lines[1]
    assert re.match(r"2.000 s +CPU [\d.]+% +memory .*decode>display [\d.]+ frames/s", lines[1])
    with measured_time():
        assert (
            "decode (decoder, video): the bottleneck"
            in kymo.run("report", "--view=pipeline").stdout
        )


def test_a_replay_gives_the_same_figures_and_they_add_up(watched):
    kymo, live = watched
    assert kymo.run("watch", *OPTIONS, "--format=json").stdout == live
    rows = json.loads(live)["rows"]
    assert [row["time"] for row in rows] == [i * WINDOW for i in range(len(rows))]
    assert sum(row["cpu"] or 0 for row in rows) == kymo.stacks().whole
    assert all(sum(f["self"] for f in row["functions"]) <= (row["cpu"] or 0) for row in rows)
    residents = {bytes for bytes, in sql(kymo, "SELECT resident FROM kymo_resources")}
    assert rows[-2]["resident"] in residents and rows[-2]["resident"] > 100_000
    assert kymo.info("profile.kymo.old")["command"] == "echo earlier"


def test_series_follow_their_definitions(watched):
    kymo, live = watched
    enters = sql(kymo, "SELECT time, step FROM enter")
    leaves = [time for time, in sql(kymo, "SELECT time FROM leave")]
    turns = sql(kymo, "SELECT time, value FROM kymo_counters")
    zones = sql(kymo, "SELECT name, time, time + duration FROM kymo_zones")
    level = weight = 0
    rows = json.loads(live)["rows"]
    assert len(rows) > 5 and enters and leaves and turns and zones
    for row in rows:
        start, length = row["time"], row["duration"]
        end = start + length

        def share(spans):
            return sum(max(min(b, end) - max(a, start), 0) for a, b in spans) / length

        rate = sum(start <= time < end for time in leaves) * 1e9 / length
        kept = math.exp(-length / (300 * MS))
        level, weight = level * kept + rate * (1 - kept), weight * kept + 1 - kept
        expected = {
            "count": sum(time < end for time, _ in enters),
            "steps": sum(step for time, step in enters if time < end and step < 0),
            "rate": rate,
            "smooth": level / weight,
            "turn": [None, *(value for time, value in turns if time < end)][-1],
            "whole": share(zone[1:] for zone in zones if zone[0] == "whole"),
            "part": share(zone[1:] for zone in zones if zone[0] == "part"),
            "between": share(zip((time for time, _ in enters), leaves)),
            "threads": 1,
        }
        assert row["series"] == pytest.approx(expected, rel=1e-6), start


def test_a_file_that_grows_by_any_pieces_gives_the_same_windows(watched, kymo):
    source, live = watched
    data = (source.folder / "profile.kymo").read_bytes()
    path = kymo.write("growing.kymo", data[:200])
    watcher = kymo.start("watch", *OPTIONS, "--format=json", "growing.kymo")
    cuts = sorted(random.Random(6).sample(range(200, len(data)), 8))
    for start, end in zip([200, *cuts], [*cuts, len(data)]):
        time.sleep(0.06)
        with path.open("ab") as file:
            file.write(data[start:end])
    assert watcher.communicate(timeout=30)[0] == live


def test_a_cut_or_damaged_file_is_shown_with_a_warning(watched, kymo):
    data = (watched[0].folder / "profile.kymo").read_bytes()
    middle = len(data) // 2
    for content, cause in (
        (data[:-300], "incomplete"),
        (data[:middle] + bytes(100) + data[middle + 100 :], "damaged"),
        (data[:40] + bytes(30) + data[70:], "header is damaged"),
    ):
        os.utime(kymo.write("profile.kymo", content), (0, 0))
        done = kymo.run("watch", "--interval=100ms")
        assert cause in done.stderr and 5 < len(done.stdout.splitlines()) < 300


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--series", "rate(entre)"], "did you mean 'enter'"),
        (["--series", "sum(enter, stpe)"], "did you mean 'step'"),
        (["--series", "mean(enter)"], "unknown series 'mean'"),
        (["--series", "enter"], "expected sum, rate"),
        (["--series", "sum()"], "expected sum(TABLE"),
        (["--series", "sum(enter, step, 1s)"], "expected sum(TABLE"),
        (["--series", "last(enter)"], "expected last(TABLE, VALUE"),
        (["--series", "share(enter)"], "no duration"),
        (["--series", "sum(settings)"], "no time"),
        (["--series", "sum(zones, name)"], "number"),
        (["--series", "a=sum(enter)", "--series", "a=sum(leave)"], "two series"),
        (["--interval", "0"], "--interval takes a time"),
        (["-o", "x.kymo"], "applies only to a command"),
        (["a", "b"], "one FILE, or --"),
        (["--record=--last 1s", "--", "true"], "no one growing file"),
    ],
)
def test_misuse_is_refused_before_any_window(watched, arguments, cause):
    done = watched[0].run("watch", *arguments, status=2)
    assert cause in done.stderr and not done.stdout


def test_a_command_keeps_its_output_status_and_signals(any_kymo):
    kymo = any_kymo
    done = kymo.run(
        "watch", "--record=--comment 'a b'", "--", "sh", "-c", "cat; exit 7", input="hi\n", status=7
    )
    assert done.stdout.startswith("hi\n") and "a b" in kymo.run("info").stdout
    status = ["grep", "^Sig[BI]", "/proc/self/status"]
    assert kymo.run("watch", "--", *status).stdout.startswith(kymo.execute(*status).stdout)
    assert "not found" in kymo.run("watch", "--", "no-such-program", status=127).stderr
    assert "put -- before" in kymo.refuses("watch", "/bin/true", status=1)
    done = kymo.run("watch", "--series=sum(nothing)", "--", "echo", "ran", status=2)
    assert done.stdout.startswith("ran\n") and "unknown table 'nothing'" in done.stderr
    watcher = kymo.start("watch", "-o", "long.kymo", "--", "sleep", "60")
    wait_for((kymo.folder / "long.kymo").exists)
    watcher.terminate()
    watcher.communicate(timeout=30)
    assert (watcher.returncode, kymo.info("long.kymo")["exit_status"]) == (-signal.SIGTERM, 143)


class Terminal:
    def __init__(self, kymo, *arguments):
        self.master, self.slave = pty.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.slave)
        self.process = kymo.start("watch", *arguments, start_new_session=True, **streams)
        self.text = ""

    def screen(self):
        """The last that was drawn whole."""
        while select.select([self.master], [], [], 0.01)[0]:
            self.text += os.read(self.master, 65536).decode(errors="replace")
        drawn = [page for page in self.text.split("\x1b[1;1H") if "q quit" in page]
        return drawn[-1] if drawn else ""

    def time(self):
        found = re.search(r"(\d+\.\d{3}) s", self.screen())
        return float(found[1]) if found else 0

    def press(self, keys, expected):
        os.write(self.master, keys.encode())
        wait_for(lambda: expected in self.screen())

    def end(self):
        os.write(self.master, b"q")
        wait_for(lambda: self.screen() and self.process.poll() is not None)
        self.screen()
        assert termios.tcgetattr(self.slave)[3] & termios.ECHO
        os.close(self.master)
        os.close(self.slave)
        return self.text.split("\x1b[?1049l")[1]


def test_a_terminal_freezes_and_resumes_while_the_command_runs(kymo):
    script = r"printf 'early\033[2J\n'; exec sleep 60"
    terminal = Terminal(kymo, "--interval=50ms", "--", "sh", "-c", script)
    wait_for(terminal.time)
    terminal.press(" ", "[frozen]")
    frozen = terminal.time()
    time.sleep(0.7)
    assert terminal.time() == frozen and "early" in terminal.screen()
    terminal.press(" ", "[live]")
    wait_for(lambda: terminal.time() > frozen)
    assert "\x1b[2J" not in terminal.text
    assert "early" in terminal.end()
    assert terminal.process.returncode == -signal.SIGTERM


def test_a_terminal_steps_through_a_finished_file(watched, kymo):
    source, live = watched
    kymo.write("profile.kymo", (source.folder / "profile.kymo").read_bytes())
    before, last = json.loads(live)["rows"][-2:]
    terminal = Terminal(kymo, *OPTIONS)
    wait_for(terminal.time)
    terminal.press("e", f"{(last['time'] + last['duration']) / 1e9:.3f} s")
    terminal.press("\x1b[D", f"{last['time'] / 1e9:.3f} s")
    assert re.search(rf"count +{before['series']['count']:.0f} +\S*█", terminal.screen())
    assert "count" in terminal.end() and terminal.process.returncode == 0
