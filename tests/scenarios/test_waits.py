"""Where threads wait, for what, and for how long, under both samplers.

A loaded machine makes waits longer and never shorter, so upper bounds are on blocked time alone."""

import re

import pytest
from harness import MS, Stacks, measured_time, wait_for
from linked import sql

CAUSES = "sleep futex file pipe socket device poll child signal stopped".split()


@pytest.fixture(params=["perf", "timer"])
def sampler(request):
    if request.param == "perf":
        request.getfixturevalue("perf_allowed")
    return ["--sampler", request.param]


def waits_of(kymo):
    return kymo.stacks("--metric", "wait")


def blocked(stacks, *chain):
    return stacks.total(*chain) - stacks.total(*chain, "[runnable]")


def assert_wall_is_lifetime(kymo, slack_ns=0):
    rows = [row for row in kymo.rows("states") if row["tid"]]
    assert rows
    for row in rows:
        with measured_time():
            assert row["wall"] == pytest.approx(row["lifetime"], rel=0.02, abs=slack_ns), row
        assert row["wall"] == row["running"] + row["runnable"] + row["blocked"]
    return rows


@pytest.mark.parametrize("flags", ["-O2 -fomit-frame-pointer", "-O0 -fno-omit-frame-pointer"])
def test_the_answer_of_waits(any_kymo, sampler, flags):
    kymo = any_kymo
    kymo.profile("waits.c", "data", build=f"cc {flags} -g -pthread waits.c", flags=sampler)
    stacks = waits_of(kymo)
    for chain, expected in (
        (("_start", "main", "want_lock"), 500),
        (("_start", "main", "take_nap"), 300),
        (("start_thread", "hold_lock"), 500),
    ):
        assert stacks.is_always(*chain), stacks
        with measured_time():
            assert stacks.total(*chain) >= 0.85 * expected * MS, stacks
            assert blocked(stacks, *chain) <= 1.15 * expected * MS, stacks
    assert len(assert_wall_is_lifetime(kymo)) == 2
    assert kymo.stacks("--metric", "wall").whole == stacks.whole + kymo.stacks().whole
    assert kymo.info()["warnings"] == []


def test_each_wait_has_its_cause(kymo, sampler):
    kymo.profile("wait_causes.c", flags=sampler)
    rows = [row for row in kymo.rows("waits") if row["longest"] > 120 * MS]
    causes = {row["function"]: row["cause"].split()[0] for row in rows}
    assert {cause: causes.get(f"on_{cause}") for cause in CAUSES} == dict(zip(CAUSES, CAUSES))
    states = kymo.rows("states")
    for cause in CAUSES:
        with measured_time():
            assert max(row[cause] for row in states) > 120 * MS


def test_a_wait_for_a_page_has_the_stack_of_the_access(kymo, sampler):
    program = kymo.build("slow_page.c")
    if kymo.execute(program, status=None).returncode == 77:
        pytest.skip("userfaultfd is refused")
    kymo.record(program, flags=sampler)
    (row,) = (row for row in kymo.rows("waits") if row["where"] == "touch_page < main")
    assert row["cause"] == "page_fault" and row["total"] > 100 * MS


@pytest.mark.parametrize(
    "compiler",
    [
        "gcc -O0 -g",
        "gcc -O0 -fno-asynchronous-unwind-tables",
        "gcc -O2 -g -fno-omit-frame-pointer -fstack-clash-protection -fcf-protection",
        "gcc -O2 -g -static",
        "clang -O0 -g",
        "clang -O2 -g -fno-omit-frame-pointer",
    ],
)
def test_stacks_are_whole_without_the_frame_pointer_register(kymo, perf_allowed, compiler):
    kymo.profile("wait_frames.c", build=f"{compiler} -pthread wait_frames.c")
    stacks = waits_of(kymo)
    for shape in "plain large alloca array aligned pushed deep".split():
        callers = [
            "start_thread",
            f"run_{shape}",
            *[f"in_{shape}"] * (500 if shape == "deep" else 1),
        ]
        whole = stacks.weight(lambda frames: frames[1 : len(callers) + 1] == callers)
        with measured_time():
            assert whole > 100 * MS, (shape, stacks)
        assert blocked(stacks, f"in_{shape}") <= whole, (shape, stacks)
    assert not blocked(stacks, "litter")


def test_brief_waits_are_summed_and_shared_among_their_stacks(kymo, sampler):
    done = kymo.record(kymo.build("brief_waits.c"), 1000, flags=sampler)
    short, long, last = map(int, done.stdout.split())
    stacks = kymo.stacks("--metric", "wall")
    # On a loaded machine most of a nap is spent in the queue, which has no stack of its own.
    queued = stacks.own("[runnable]")
    with measured_time():
        assert stacks.total("main", "short_nap") == pytest.approx(short, abs=0.5 * short + queued)
        assert stacks.total("main", "long_nap") == pytest.approx(long, abs=0.25 * long + queued)
        assert stacks.total("main", "last_nap") == pytest.approx(last, abs=0.25 * last + queued)
    assert_wall_is_lifetime(kymo)


def test_a_timeline_of_brief_waits_never_exceeds_the_time_that_passed(kymo, sampler):
    script = "import time\nfor _ in range(2000): time.sleep(0.0003)"
    kymo.record("python3", "-c", script, flags=sampler)
    rows = kymo.rows("timeline", "--metric", "wait", "--interval", "100ms")
    assert len(rows) > 5
    with measured_time():
        assert all(20 * MS < row["total"] < 150 * MS for row in rows[1:-1])


def test_the_file_does_not_grow_with_the_rate_of_switches(kymo, sampler):
    kymo.record(kymo.build("ping_pong.c"), 50000, flags=sampler)
    stacks = waits_of(kymo)
    assert kymo.info()["tables"]["kymo_waits"] < 500 + stacks.whole / MS
    assert not stacks.total("send_byte", "read")
    switches = [
        row["voluntary_switches"] + row["involuntary_switches"] for row in kymo.rows("resources")
    ]
    assert sum(switches) >= 95000


def test_threads_that_share_a_processor_are_runnable(kymo, sampler):
    program = kymo.build("baseline.c")
    script = f"{program} & {program}; wait"
    cpu = kymo.shell("taskset -cp $$").stdout.split()[-1]
    kymo.record("taskset", "-c", re.match(r"\d+", cpu)[0], "sh", "-c", script, flags=sampler)
    rows = [row for row in kymo.rows("states") if row["process"] == "baseline"]
    assert len(rows) == 2
    for row in rows:
        with measured_time():
            assert row["runnable"] > 400 * MS > 8 * row["blocked"]
    with measured_time():
        assert waits_of(kymo).total("main", "spin_a", "[runnable]") > 300 * MS


def test_wall_is_the_lifetime_of_each_thread_of_xz(kymo, sampler):
    kymo.shell("seq 400000 > numbers")
    kymo.record("xz", "-T2", "--block-size=500k", "-k", "numbers", flags=sampler)
    # The kernel frees xz's large buffers after it has told of the last thread's end.
    last_end = "SELECT max(time) FROM kymo_thread_events"
    [(teardown,)] = sql(kymo, f"SELECT total(weight) FROM kymo_samples WHERE time > ({last_end})")
    assert len(assert_wall_is_lifetime(kymo, teardown + MS * (4 if "timer" in sampler else 2))) == 3


def test_wall_is_the_lifetime_of_each_thread_of_a_build(kymo, sampler):
    names = ["baseline", "children", "cpu_split", "waits"]
    kymo.copy("case.h", *(f"{name}.c" for name in names))
    kymo.record("make", "-j2", "CFLAGS=-O2 -pthread", *names, flags=sampler)
    # The timer learns of a program only once it is loaded, and the loading is in its CPU time.
    rows = assert_wall_is_lifetime(kymo, 20 * MS * ("timer" in sampler))
    assert len(rows) > 16
    make = max((row for row in rows if row["process"] == "make"), key=lambda row: row["wall"])
    with measured_time():
        assert make["child"] + make["poll"] > make["blocked"] / 2


def test_waits_are_never_interrupted(kymo, sampler):
    kymo.profile("eintr_errno.c", flags=sampler)
    assert kymo.stacks("--metric", "wall").total("main", "fragile_waits") >= 300 * MS


def test_the_summary_names_the_wait_that_idle_workers_would_bury(kymo, sampler):
    summary = kymo.record(kymo.build("sleepers.c"), 200, 900, flags=sampler).stderr
    assert "mostly waited" in summary
    assert re.search(r"sleep +nanosleep < slow_step < main\n(.*\n)*.*\(idle\).*await_work", summary)
    stacks = waits_of(kymo)
    with measured_time():
        assert stacks.total("await_work") > 100 * stacks.total("slow_step")


def test_threads_that_are_stuck_on_a_lock_are_not_idle(kymo):
    kymo.record(kymo.build("sleepers.c"), 2, 300, -1)
    (row,) = (row for row in kymo.rows("waits") if row["where"].startswith("pthread_mutex_lock"))
    assert (row["function"], row["threads"], row["idle"]) == ("await_work", 2, False)


def test_an_unreadable_process_keeps_its_times_and_says_why(kymo, sampler):
    kymo.profile("unreadable_nap.c", flags=sampler)
    assert waits_of(kymo).total("[unknown]") > 150 * MS
    assert any("unreadable_nap may not be read" in line for line in kymo.info()["warnings"])
    assert_wall_is_lifetime(kymo)


def test_a_wait_that_has_not_ended_is_in_the_file(kymo, sampler):
    def waited():
        done = kymo.run("export", "--to", "folded", "--metric", "wait", status=None)
        return Stacks(done.stdout).total("main", "slow_step") > 400 * MS

    with kymo.start("record", *sampler, "--", kymo.build("sleepers.c"), 0, 60000) as recorder:
        try:
            wait_for(waited)
        finally:
            recorder.terminate()


def test_waits_are_recorded_without_cpu_time(kymo):
    kymo.record(kymo.build("sleepers.c"), 0, 200, flags=["--no-cpu"])
    assert waits_of(kymo).total("main", "slow_step") > 150 * MS
    assert "--no-cpu" in kymo.refuses("report", "--metric", "wall", status=1)


def test_where_perf_is_refused_waits_are_recorded_and_what_needs_perf_says_so(kymo):
    record = [kymo.build("without_perf.c"), kymo.binary, "record"]
    kymo.execute(*record, kymo.build("waits.c"), "data")
    assert kymo.info()["sampler"] == "timer"
    assert waits_of(kymo).total("main", "take_nap") >= 0.85 * 300 * MS
    done = kymo.execute(*record, "--counters", "page-faults", "true", status=125)
    assert "counters need perf" in done.stderr
