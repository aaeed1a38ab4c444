"""The path that decides the wall time, and what a change to it would save."""

import json
import random
import shutil
from collections import Counter

import pytest
from harness import MS, ROOT, Started, measured_time
from linked import sql
from spec_writer import SAMPLE_COLUMNS, Recording
from tracing import needs_patches
from ways import BOTH_WAYS, recorder

KINDS = dict(condition="condition", semaphore="semaphore", barrier="barrier", futex="futex")
KINDS |= dict.fromkeys(["pipe", "stdio", "poll", "select", "epoll"], "pipe")
KINDS |= dict.fromkeys(["tcp", "unix", "socketpair"], "socket") | dict(eventfd="eventfd")


def path(kymo, *arguments):
    return kymo.stacks("--metric", "critical", *arguments)


def savings(kymo, *arguments):
    return {row["function"]: row["saving"] for row in kymo.rows("what-if", *arguments)}


def wall(kymo):
    return sql(kymo, "SELECT wall FROM kymo_outcome")[0][0]


def record(kymo, way, *words):
    return kymo.execute(*recorder(kymo, way), *words)


@pytest.fixture(scope="module")
def relay(make_kymo):
    kymo = make_kymo()
    kymo.build("handovers.c")
    return kymo


@BOTH_WAYS
def test_the_answer_of_critical_path(kymo, way):
    summary = record(kymo, way, "--wakeups", kymo.build("critical_path.c")).stderr
    stacks, saved, steps = path(kymo), savings(kymo), kymo.rows("critical")
    assert stacks.whole == wall(kymo) == sum(step["duration"] for step in steps)
    assert "\nfinding: " in summary
    with measured_time():
        assert not stacks.total("background") and saved["background"] < 10 * MS
        for name, ms in ("prepare", 150), ("fetch", 250), ("convert", 200), ("finish", 300):
            assert stacks.total(name) == pytest.approx(ms * MS, rel=0.15), stacks
            assert saved[name] == pytest.approx(ms * MS / 2, rel=0.15)
        assert [(step["function"], step["handover"]) for step in steps] == [
            ("prepare", "condition"),
            ("fetch", "pipe"),
            ("convert", "pipe"),
            ("finish", ""),
        ]


@pytest.mark.parametrize("means", KINDS)
def test_each_means_of_waking_has_its_edges(relay, means):
    way = "perf" if len(means) % 2 else "no perf"
    assert record(relay, way, "--wakeups", "./handovers", means).stdout == "ok\n"
    query = f"SELECT DISTINCT thread, waker_thread FROM kymo_wakeups WHERE kind = '{KINDS[means]}'"
    pairs = set(sql(relay, f"{query} AND waker_thread"))
    assert len(pairs) == 2 and pairs == {pair[::-1] for pair in pairs}
    assert path(relay).whole == wall(relay)
    assert not path(relay).total("bystander")
    assert "polling" not in str(relay.report("--view", "critical")["warnings"])


@BOTH_WAYS
def test_turns_that_are_briefer_than_a_sample_have_their_shares(relay, way):
    record(relay, way, "--wakeups", "./handovers", "socketpair", 300, 100, 1500)
    stacks, saved = path(relay), savings(relay)
    assert stacks.whole == wall(relay)
    assert any(row["waker"].startswith("handovers (") for row in relay.rows("waits"))
    with measured_time():
        assert stacks.total("first") == pytest.approx(450 * MS, rel=0.2), stacks
        assert stacks.total("second") == pytest.approx(150 * MS, rel=0.4), stacks
        assert saved["first"] == pytest.approx(225 * MS, rel=0.2)


MAKEFILE = """all: link
link: long short ; @sleep 0.1
long: first ; @sleep 0.3
short: ; @sleep 0.15
first: ; @sleep 0.2
"""
NINJA = """rule nap
  command = sleep $time
build first: nap
  time = 0.2
build long: nap first
  time = 0.3
build short: nap
  time = 0.15
build link: nap long short
  time = 0.1
"""
SCRIPT = "sleep 0.15 & x=$(sleep 0.2); sleep 0.3 & wait; sleep 0.1; :"


@pytest.mark.parametrize(
    "command, way",
    [
        (["make", "-j2"], "perf"),
        (["make", "-j2"], "no perf"),
        (["--sampler=perf", "make", "-j2"], "perf"),
        (["ninja", "-j2"], "no perf"),
        (["--wakeups", "ninja", "-j2"], "perf"),
        (["bash", "-c", SCRIPT], "no perf"),
        (["dash", "-c", SCRIPT], "perf"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_a_builds_path_is_its_longest_chain(kymo, command, way):
    kymo.write("Makefile", MAKEFILE)
    kymo.write("build.ninja", NINJA)
    record(kymo, way, *command)
    steps = [row["step"] for row in kymo.rows("critical") if row["process"] == "sleep"]
    with measured_time():
        assert steps[-1] == "sleep 0.1" and "sleep 0.15" not in steps
        assert "--sampler=perf" in command or steps == ["sleep 0.2", "sleep 0.3", "sleep 0.1"]


@BOTH_WAYS
def test_a_helper_that_is_killed_decides_nothing(kymo, way):
    record(kymo, way, "sh", "-c", "sleep 9 & sleep 0.2; kill $!; wait")
    longest = max(kymo.rows("critical"), key=lambda row: row["duration"])
    with measured_time():
        assert longest["step"] == "sleep 0.2"
        assert savings(kymo, "--function=sleep")["sleep"] == pytest.approx(100 * MS, rel=0.3)


@BOTH_WAYS
def test_a_thread_that_is_cancelled_decides_nothing(kymo, way):
    kymo.write(
        "cancel.c",
        """#include <pthread.h>
        #include <unistd.h>
        void *watch(void *none) { sleep(9); return none; }
        void fetch(void) { usleep(200000); }
        int main(void) { pthread_t id; pthread_create(&id, 0, watch, 0); fetch();
            pthread_cancel(id); pthread_join(id, 0); }""",
    )
    kymo.shell("cc -g -pthread cancel.c -o cancel")
    record(kymo, way, "./cancel")
    stacks = path(kymo)
    with measured_time():
        assert stacks.total("fetch") > 180 * MS and stacks.total("watch") < 20 * MS, stacks


@BOTH_WAYS
def test_a_ticker_that_is_woken_to_end_limits_no_saving(kymo, way):
    script = """import threading, time
done = threading.Event()
def tick():
    while not done.wait(0.13): pass
def fetch(): time.sleep(0.6)
ticker = threading.Thread(target=tick); ticker.start(); fetch(); done.set(); ticker.join()
"""
    record(kymo, way, "--wakeups", "python3", "-c", script)
    saved = savings(kymo)
    with measured_time():
        assert saved["fetch"] == pytest.approx(300 * MS, rel=0.2)


@BOTH_WAYS
@pytest.mark.parametrize("nap_us", [400, 5000])
def test_a_timed_wait_is_told_from_the_waits_for_its_lock(kymo, way, nap_us):
    napped = int(record(kymo, way, "--wakeups", kymo.build("lock_naps.c"), nap_us).stdout)
    stacks, saved = path(kymo), savings(kymo, "--function=nap", "--function=take_turn")
    with measured_time():
        assert stacks.total("nap") == pytest.approx(napped, rel=0.2), stacks
        assert saved["nap"] == pytest.approx(napped / 2, rel=0.2)
        assert saved["take_turn"] < napped / 10


@pytest.mark.parametrize("means", ["condition", "semaphore", "futex", "poll"])
def test_a_loop_of_brief_timeouts_waits_for_its_waker(kymo, means):
    way = "perf" if len(means) % 5 else "no perf"
    record(kymo, way, "--wakeups", kymo.build("timeouts.c"), means)
    saved = savings(kymo, "--function=fetch")
    assert "polling" not in str(kymo.report("--view", "critical")["warnings"])
    with measured_time():
        assert saved["fetch"] == pytest.approx(150 * MS, rel=0.2)


@BOTH_WAYS
def test_work_outside_a_busy_lock_saves_nothing(kymo, way):
    record(kymo, way, "--wakeups", kymo.build("shared_lock.c"), 200, 600, 600, 600, 600, 600)
    saved = savings(kymo, "--function=inside", "--function=outside")
    with measured_time():
        assert saved["outside"] < saved["inside"] / 4


@BOTH_WAYS
def test_a_lock_that_is_seldom_busy_ties_no_thread_to_another(kymo, way):
    record(kymo, way, "--wakeups", kymo.build("shared_lock.c"), 150, 50, 4000, 1730)
    saved = savings(kymo, "--thread=first", "--function=outside")
    with measured_time():
        assert saved["outside"] == pytest.approx(300 * MS, rel=0.2)


ECHO = """import socket, time
listener = socket.socket(socket.AF_UNIX); listener.bind("echo"); listener.listen()
print(flush=True)
client, _ = listener.accept()
while client.recv(1): time.sleep(0.0004); client.send(b"y")
"""
ASK = """import socket, time
server = socket.socket(socket.AF_UNIX); server.connect("echo")
def ask(): server.send(b"x"); server.recv(1)
start = time.monotonic_ns()
for _ in range(1500): ask()
print(time.monotonic_ns() - start)
"""


@BOTH_WAYS
def test_brief_waits_for_a_server_are_priced(kymo, way):
    with Started(["python3", "-c", ECHO], **kymo.options()) as server:
        server.stdout.readline()
        asked = int(record(kymo, way, "python3", "-c", ASK).stdout)
    with measured_time():
        assert savings(kymo)["ask"] == pytest.approx(asked / 2, rel=0.2)


def test_a_compilers_step_has_its_source_file(kymo):
    kymo.write("big.c", "".join(f"int f{i}(int n) {{ return n % {i + 3}; }}\n" for i in range(500)))
    kymo.write("Makefile", "all: big.o; @true\nCFLAGS = -O1\n")
    kymo.record("make")
    assert max(kymo.rows("critical"), key=lambda row: row["duration"])["step"] == "cc1 big.c"


def test_a_pipelines_slow_stage_is_named(kymo):
    kymo.write("data", random.Random(1).randbytes(5_000_000).hex())
    line = "cat data | tr a-f A-F | gzip | sha256sum"
    kymo.record("sh", "-c", line, flags=["--wakeups"])
    longest = max(kymo.rows("critical"), key=lambda row: row["duration"])
    first = json.loads(kymo.run("explain", "--format", "json").stdout)["rows"][0]
    with measured_time():
        assert longest["process"] == first["function"] == "gzip"
    kymo.record("sh", "-c", line)
    assert "gzip" in kymo.run("report", "--view", "critical").stdout


@needs_patches
def test_a_zone_has_the_paths_through_its_spans(kymo):
    kymo.write(
        "ask.c",
        """#include <pthread.h>
        #include <unistd.h>
        void *answer(void *none) { usleep(30000); return none; }
        void ask(void) { pthread_t id; pthread_create(&id, 0, answer, 0); pthread_join(id, 0); }
        void rest(void) { usleep(30000); }
        int main(void) { for (int i = 0; i < 3; i++) ask(), rest(); }""",
    )
    kymo.shell("cc -g -pthread ask.c -o ask")
    kymo.record("./ask", flags=["--trace=ask"])
    report = kymo.report("--metric", "critical", "--zone", "ask")
    totals = {row["function"]: row["total"] for row in report["rows"]}
    spans = sql(kymo, "SELECT sum(duration) FROM kymo_zones")[0][0]
    assert sum(row["duration"] for row in kymo.rows("critical", "--zone", "ask")) == spans
    with measured_time():
        assert totals["answer"] > 0.8 * spans and totals.get("rest", 0) < 5 * MS
    assert "ask" in kymo.refuses("report", "--view", "critical", "--zone", "aks", status=2)


def made_run(seed, faster=None):
    """Jobs in three threads, each after one in another. Returns the run and its length."""
    generator = random.Random(seed)
    free, jobs, samples, edges = {1: 0, 2: 0, 3: 0}, [], [], []
    for thread in [generator.randint(1, 3) for _ in range(40)] + [1]:
        name, length = generator.choice("abcd"), 2 * generator.randint(1, 20) * MS
        others = [job for job in jobs[-4:] if job[0] != thread]
        for waker, end in [generator.choice(others)] if others else []:
            start, free[thread] = free[thread], max(free[thread], end + 1)
            edges.append(
                (start, free[thread] - start, 1, thread, "lock", 1, waker, free[thread] - end)
            )
        length //= 2 if name == faster else 1
        for time in range(free[thread] + MS, free[thread] + length + 1, MS):
            samples.append((time, 1, thread, 0, ["main", name], MS))
        free[thread] += length
        jobs.append((thread, free[thread]))
    columns = "time:time duration:duration process:u32 thread:u32 "
    columns += "kind:start|exit|child|join|lock waker_process:u32 "
    recording = Recording(threads=("main", "one", "two"))
    recording.add("kymo_wakeups", columns + "waker_thread:u32 latency:u64", edges)
    recording.add("kymo_samples", SAMPLE_COLUMNS, samples)
    outcome = "time:time exit_status:i32 signal:i32 wall:duration user:duration system:duration"
    return recording.add("kymo_outcome", outcome, [(free[1], 0, 0, free[1], 0, 0)]), free[1]


@pytest.mark.parametrize("seed", range(4))
def test_a_saving_is_that_of_the_changed_schedule(kymo, seed):
    recording, length = made_run(seed)
    recording.save(kymo, "profile.kymo")
    saved, stacks = savings(kymo), path(kymo)
    assert stacks.whole == length and stacks.total("main") > 0.99 * length
    for name in "abcd":
        assert saved[name] == pytest.approx(length - made_run(seed, name)[1], abs=0.02 * length)


def test_a_part_of_a_run_has_a_path_and_says_what_it_lacks(relay):
    with Started(["./handovers", "pipe", "-2000", "-2000", "9999"], **relay.options()) as program:
        relay.run("record", "-p", program.pid, "--duration", "0.2s")
        program.kill()
    assert "lacks the end of the run" in str(relay.report("--view", "critical")["warnings"])
    assert 190 * MS < path(relay).whole
    relay.record("./handovers", "pipe", -30000, -30000, 15, flags=["--wakeups", "--delay=0.1s"])
    assert "pauses" in str(relay.report("--view", "critical")["warnings"])
    assert 0 < path(relay).whole < wall(relay) - 50 * MS
    whole = (relay.folder / "profile.kymo").read_bytes()
    relay.write("cut.kymo", whole[: len(whole) // 2])
    assert "lacks the end" in str(relay.report("cut.kymo", "--view", "critical")["warnings"])


def test_an_old_recording_has_a_path(kymo):
    shutil.copy(ROOT / "tests/recordings/format-1-tour.kymo", kymo.folder / "profile.kymo")
    assert path(kymo).whole == wall(kymo)
    assert Counter(row["kind"] for row in kymo.rows("what-if"))["function"] > 5


def priced(kymo, way, shape):
    record(kymo, way, kymo.build("blind_waits.c"), shape)
    rows = {row["function"]: row for row in kymo.rows("what-if")}
    assert all(row["at_least"] <= row["saving"] <= row["at_most"] for row in rows.values())
    return rows


@BOTH_WAYS
@pytest.mark.parametrize("shape, ms", [("watch", 300), ("serve", 150), ("queue", 300)])
def test_a_thread_that_only_marks_time_holds_up_no_saving(kymo, way, shape, ms):
    own, stacks = priced(kymo, way, shape)["own"], path(kymo)
    assert stacks.whole == wall(kymo)
    with measured_time():
        assert own["saving"] == pytest.approx(ms * MS, rel=0.25) and own["at_least"] < 40 * MS
        assert stacks.total("own") == pytest.approx(600 * MS, rel=0.15), stacks


@BOTH_WAYS
@pytest.mark.parametrize("shape", ["pace", "paced"])
def test_a_fixed_loop_of_sleeps_is_not_taken_for_polling(kymo, way, shape):
    rows, stacks = priced(kymo, way, shape), path(kymo)
    with measured_time():
        assert rows["own"]["saving"] < 20 * MS and stacks.total("own") < 20 * MS
        assert rows["pacer"]["saving"] == pytest.approx(240 * MS, rel=0.25)
        assert "If it was polling" in str(kymo.report("--view", "critical")["warnings"])


@BOTH_WAYS
def test_neither_of_two_equal_threads_is_promised_a_saving(kymo, way):
    rows = priced(kymo, way, "even")
    with measured_time():
        assert min(rows["own"]["saving"], rows["work"]["saving"]) < 10 * MS
        assert max(rows["own"]["saving"], rows["work"]["saving"]) < 40 * MS


@BOTH_WAYS
def test_a_loop_that_polls_for_a_child_waits_for_it(kymo, way):
    own = priced(kymo, way, "child")["own"]
    with measured_time():
        assert own["at_least"] == own["at_most"] == pytest.approx(300 * MS, rel=0.15)
        assert path(kymo).total("own") == pytest.approx(600 * MS, rel=0.15)


@BOTH_WAYS
def test_a_loop_that_goes_on_after_its_child_has_not_waited_for_it(kymo, way):
    own = priced(kymo, way, "tend")["own"]
    with measured_time():
        assert own["at_most"] < 20 * MS and own["critical"] == 0


@BOTH_WAYS
def test_without_wakeups_the_ranges_of_a_busy_lock_hold_the_savings(kymo, way):
    rows = priced(kymo, way, "lock")
    with measured_time():
        assert rows["own"]["at_most"] > 160 * MS and rows["work"]["at_least"] < 20 * MS


@BOTH_WAYS
def test_a_pipeline_casts_no_doubt_on_the_command_before_it(kymo, way):
    program = kymo.build("cpu_split.c")
    shutil.copy(kymo.folder / program, kymo.folder / "second")
    record(kymo, way, "sh", "-c", f"{program} 300; ./second 150 | cat")
    rows = {row["function"]: row for row in kymo.rows("what-if")}
    with measured_time():
        assert rows["cpu_split"]["at_least"] > 0.8 * rows["cpu_split"]["at_most"] > 100 * MS


@BOTH_WAYS
@pytest.mark.parametrize(
    "shape, ms", dict(flag=300, beat=380, spin=300, late=300, pool=150, share=150).items()
)
def test_a_saving_that_the_edges_leave_open_is_shown_as_a_range(kymo, way, shape, ms):
    row = priced(kymo, way, shape)["work" if shape == "pool" else "own"]
    text = kymo.run("report", "--view", "what-if").stdout
    with measured_time():
        assert row["at_most"] == pytest.approx(ms * MS, rel=0.2) and row["at_least"] < 20 * MS
        assert text.splitlines()[2].split()[:2] == ["at_most", "at_least"]
        assert ("record with --wakeups" in text) == (shape == "pool")


@BOTH_WAYS
def test_a_child_ends_at_its_exit_and_not_when_it_is_reaped(kymo, way):
    script = "import os, time; os.fork() or os._exit(0); time.sleep(1); os.wait()"
    record(kymo, way, "python3", "-c", script)
    ((life,),) = sql(kymo, 'SELECT "end" - start FROM kymo_processes ORDER BY start DESC LIMIT 1')
    with measured_time():
        assert life < 200 * MS


ROUNDS = """#include "case.h"
#include <thread>
extern "C" NOINLINE void big() { BURN_MS(4); }
NOINLINE void serial() { BURN_MS(1); }
int main() { for (int i = 0; i < 150; i++) { std::thread(big).join(); serial(); } }"""


def test_brief_threads_are_one_step_and_their_wrappers_are_not_priced(kymo):
    kymo.write("case.h", (ROOT / "tests" / "programs" / "case.h").read_text())
    kymo.shell("c++ -g -pthread -xc++ - -o rounds", input=ROUNDS)
    kymo.record("./rounds")
    longest = max(kymo.rows("critical"), key=lambda step: step["duration"])
    saved = savings(kymo)
    assert not [name for name in saved if "invoke" in name and saved[name] > saved["big"] / 2]
    with measured_time():
        assert (longest["step"], longest["function"]) == ("rounds, in several threads", "big")
