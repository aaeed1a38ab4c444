"""`kymo explain` puts a planted cause first, and its commands run."""

import json
from pathlib import Path

import pytest
from harness import MS, ROOT, measured_time
from linked import build_linked
from made_spans import GC_COLUMNS
from spec_writer import Recording
from tracing import needs_patches
from ways import BOTH_WAYS, recorder

BYTES = """#include <fcntl.h>
#include <unistd.h>
void put(int fd) { for (int i = 0; i < 150000; i++) write(fd, "x", 1); }
int main(void) { put(open("out", O_WRONLY | O_CREAT, 0600)); }"""
REOPEN = """#include <stdio.h>
void look_up(void) { char line[999]; FILE *file = fopen("made.c", "r");
    fgets(line, 9, file); fclose(file); }
int main(void) { for (int i = 0; i < 20000; i++) look_up(); }"""
LEAK = """#include <stdlib.h>
#include <unistd.h>
void *remember(void) { return malloc(100000); }
int main(void) { for (int i = 0; i < 200; i++) remember(), usleep(1000); }"""
FAULTS = """#include <sys/mman.h>
void touch(void) { char *all = mmap(0, 1 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 1 << 20; i += 4096) all[i] = 1;
    munmap(all, 1 << 20); }
int main(void) { for (int i = 0; i < 500; i++) touch(); }"""
DIVIDE = """volatile unsigned long by = 7, sum = 1;
__attribute__((noinline)) unsigned long divide(unsigned long n) {
    for (int i = 0; i < 100; i++) n = ~n / by;
    return n; }
int main(void) { for (int i = 0; i < 200000; i++) sum = divide(sum); }"""
POLL = """#include <poll.h>
#include <sys/eventfd.h>
int main(void) { poll(&(struct pollfd){eventfd(0, 0), POLLIN}, 1, 300); }"""
CROWD = """#include <pthread.h>
#include <sched.h>
#include <unistd.h>
void *turn(void *none) { for (;;) sched_yield(); return none; }
int main(void) { for (int i = 0; i < 8 * sysconf(_SC_NPROCESSORS_ONLN); i++)
    pthread_create(&(pthread_t){0}, 0, turn, 0);
    usleep(300000); }"""


def explain(kymo, *arguments):
    rows = json.loads(kymo.run("explain", "--format", "json", *arguments).stdout)["rows"]
    assert [row["cost"] for row in rows] == sorted((row["cost"] for row in rows), reverse=True)
    for row in rows:
        kymo.shell(row["command"], env={"PATH": f"{Path(kymo.binary).parent}:{kymo.env['PATH']}"})
    return [(row["finding"], row["function"]) for row in rows]


@pytest.mark.parametrize(
    "source, arguments, flags, first",
    [
        ("waits.c", ["data"], ["--all"], ("lock", "hold_lock")),
        ("alloc_storm.c", [], ["--all"], ("allocations", "make_node")),
        ("alloc_storm.c", [], [], ("allocations", "make_node")),
        ("omp_imbalance.c", [], ["--all"], ("imbalance", "lopsided")),
        ("cpu_split.c", [200], ["--all"], ("hot_code", "burn_60")),
        (BYTES, [], ["--all"], ("small_io", "put")),
        (BYTES, [], [], ("system_calls", "put")),
        (REOPEN, [], ["--io"], ("repeated_io", "look_up")),
        (FAULTS, [], [], ("page_faults", "touch")),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_the_planted_cause_comes_first(kymo, source, arguments, flags, first):
    if "main" in source:
        kymo.write("made.c", source)
        kymo.shell("cc -g made.c -o made")
    build = f"cc -O2 -g -pthread {source} -Wl,--as-needed -fopenmp"
    kymo.record(
        "./made" if "main" in source else kymo.build(source, build), *arguments, flags=flags
    )
    found = explain(kymo)
    with measured_time():
        assert found[0] == first
        assert source != "cpu_split.c" or all(name.startswith("burn_") for _, name in found)


@pytest.mark.parametrize(
    "source, flags, finding",
    [
        (LEAK, ["--heap"], ("heap_growth", "remember")),
        (CROWD, [], ("too_many_threads", "[runnable]")),
    ],
    ids=["growth", "crowd"],
)
def test_what_costs_little_time_is_still_told(kymo, source, flags, finding):
    kymo.write("made.c", source)
    kymo.shell("cc -g -pthread made.c -o made")
    kymo.record("./made", flags=flags)
    found = explain(kymo)
    with measured_time():
        assert finding in found


@BOTH_WAYS
def test_without_wakeups_a_thread_that_no_one_waited_for_is_no_finding(kymo, way):
    summary = kymo.execute(*recorder(kymo, way), kymo.build("critical_path.c")).stderr
    found = explain(kymo)
    with measured_time():
        assert found == [("hot_code", name) for name in ("finish", "convert", "prepare")]
        assert ": finish computes" in summary.splitlines()[1]


@pytest.mark.parametrize(
    "shape, first",
    [("pool", "work"), ("feed", "work"), ("chain", "work"), ("tail", "own"), ("beside", "work")],
)
@BOTH_WAYS
def test_without_wakeups_the_work_behind_a_blind_wait_still_counts(kymo, way, shape, first):
    kymo.execute(*recorder(kymo, way), kymo.build("blind_waits.c"), shape)
    found = explain(kymo)
    with measured_time():
        assert found[0] == ("hot_code", first)


@BOTH_WAYS
def test_a_thread_that_is_told_to_stop_does_not_carry_the_path(kymo, way):
    kymo.execute(*recorder(kymo, way), kymo.build("blind_waits.c"), "flag")
    found = explain(kymo)
    with measured_time():
        assert found == [("hot_code", "own")]


@BOTH_WAYS
def test_the_work_that_a_loop_may_be_polling_for_comes_first(kymo, way):
    kymo.execute(*recorder(kymo, way), kymo.build("blind_waits.c"), "late")
    found = explain(kymo)
    with measured_time():
        assert found == [("hot_code", "own"), ("hot_code", "more")]


def test_a_slow_heartbeat_costs_only_its_last_sleep(kymo):
    kymo.record(kymo.build("blind_waits.c"), "beat")
    found = explain(kymo)
    with measured_time():
        assert found == [("hot_code", "own"), ("sleep", "beater")]


def test_a_sleep_that_outlasts_the_work_beside_it_comes_first(kymo):
    kymo.record("sh", "-c", f"{kymo.build('cpu_split.c')} 200 & sleep 1; wait")
    found = explain(kymo)
    with measured_time():
        assert [kind for kind, _ in found] == ["sleep"]


def test_a_sleep_that_outlasts_a_thread_of_its_own_process_comes_first(kymo):
    kymo.record(kymo.build("blind_waits.c"), "nap")
    found = explain(kymo)
    with measured_time():
        assert found == [("sleep", "napper")]


POOL = """import concurrent.futures, time
def fetch(): time.sleep(0.5)
def side(): sum(i * i for i in range(1000000))
with concurrent.futures.ThreadPoolExecutor(2) as pool:
    for job in [pool.submit(fetch), pool.submit(side)]:
        job.result()
side()
"""


@BOTH_WAYS
def test_without_wakeups_the_sleep_behind_a_blind_wait_comes_first(kymo, way):
    kymo.write("pool.py", POOL)
    kymo.execute(*recorder(kymo, way), "python3", "pool.py")
    found = explain(kymo)
    with measured_time():
        assert found[0] == ("sleep", "fetch")


def test_code_with_no_names_is_a_finding(kymo):
    Recording().samples({"main;[generated]": 500}).save(kymo)
    assert explain(kymo) == [("hot_code", "[generated]")]


def test_it_does_not_call_a_blind_wait_nothing(kymo):
    kymo.write("made.c", POLL)
    kymo.shell("cc made.c -o made")
    kymo.record("./made")
    text = kymo.run("explain").stdout
    with measured_time():
        assert "waits whose waker is not" in text


@needs_patches
def test_a_zones_tail_comes_first(kymo):
    kymo.record(kymo.build("slow_requests.c"), flags=["--trace=serve"])
    found = explain(kymo)
    with measured_time():
        assert found[0] in [("slow_spans", "rehash"), ("slow_spans", "await_disk")]


def test_a_pipelines_bottleneck_comes_first(kymo):
    kymo.write("pipeline.c", (ROOT / "examples" / "pipeline.c").read_text())
    build_linked(kymo, "pipeline.c")
    kymo.record("./pipeline", 1)
    found = explain(kymo)
    with measured_time():
        assert found[0] == ("bottleneck", "decode")


def test_a_collectors_pauses_come_first(kymo):
    pauses = [(i * 100 * MS, 40 * MS, 1, 1, i, ["main"], "G1", "full", 1) for i in range(10)]
    recording = Recording().samples({"main;work": 1000})
    recording.add("kymo_gc", GC_COLUMNS, pauses).save(kymo)
    assert explain(kymo) == [("gc_pauses", "G1"), ("hot_code", "work")]


def test_advice_from_counts_is_a_finding(kymo):
    kymo.write("made.c", DIVIDE)
    kymo.shell("$KYMO cc --count=all clang -O2 -g made.c -o made")
    kymo.record("./made")
    found = explain(kymo)
    with measured_time():
        assert ("counts", "divide") in found


def test_a_wait_that_times_out_is_a_sleep_and_a_ticker_is_none(kymo):
    script = """import threading, time
def tick():
    while not done: time.sleep(0.005)
def linger(): threading.Event().wait(0.3)
done = False
linger()
ticker = threading.Thread(target=tick); ticker.start(); time.sleep(0.2); done = True; ticker.join()
"""
    kymo.record("python3", "-c", script, flags=["--wakeups"])
    found = explain(kymo)
    with measured_time():
        assert found[0] == ("sleep", "linger") and ("sleep", "tick") not in found


def test_a_parent_that_waits_heads_no_summary(kymo):
    script = "for i in 1 2 3 4; do sleep 0.1; seq 300000 | cksum; done"
    summary = kymo.record("bash", "-c", script).stderr.splitlines()
    assert summary[1].startswith("finding: ") and "bash" not in summary[1]
    waits = kymo.rows("waits")
    assert next(row for row in waits if row["cause"].startswith("child"))["idle"]


def test_it_says_when_nothing_stands_out(kymo):
    kymo.record("true")
    for form in "text", "markdown":
        assert "Nothing stands out" in kymo.run("explain", "--format", form).stdout


def test_hostile_names_stay_text_in_a_command(kymo):
    name = """$(touch pwned)'"\\`touch pwned`"""
    Recording().samples({f"main;{name}": 500}).save(kymo, "-a $(b).kymo")
    assert explain(kymo, "./-a $(b).kymo") == [("hot_code", name)]
    assert not (kymo.folder / "pwned").exists()
