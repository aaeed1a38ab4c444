"""Waits on locks: who waited, on what, for whom, and for how long."""

import re
import signal

import pytest
from harness import MS, measured_time

BUILDS = ["-O2 -fomit-frame-pointer", "-O0 -fno-omit-frame-pointer"]


@pytest.fixture(params=["perf", "timer"])
def flags(request):
    if request.param == "perf":
        request.getfixturevalue("perf_allowed")
    return ["--locks", "--sampler", request.param]


def by_metric(kymo, *metrics):
    return [kymo.stacks("--metric", metric) for metric in metrics]


@pytest.mark.parametrize("optimisation", BUILDS)
def test_the_lock_answers_of_waits(kymo, flags, optimisation):
    kymo.profile("waits.c", "data", build=f"gcc {optimisation} -g -pthread waits.c", flags=flags)
    wait, count, blame = by_metric(kymo, "lock_wait", "lock_count", "lock_blame")
    assert wait.total("main", "want_lock") == wait.whole > 0
    with measured_time():
        assert wait.whole == pytest.approx(500 * MS, rel=0.15)
    assert count.total("want_lock") == count.whole == 5
    assert blame.total("hold_lock") == wait.whole
    row = kymo.rows("locks")[0]
    assert (row["lock"], row["wait"], row["count"]) == ("ledger_lock", wait.whole, 5)
    assert row["waiter"].startswith("want_lock (waits.c:") and row["holder"].startswith("hold_lock")


def test_a_condition_is_not_contention(any_kymo, flags):
    any_kymo.profile("lock_and_cond.c", flags=flags)
    wait, count, blame, idle = by_metric(
        any_kymo, "lock_wait", "lock_count", "lock_blame", "cond_wait"
    )
    assert wait.total("blocked_on_mutex") == wait.whole > 0
    assert count.whole == 1
    assert blame.total("lock_holder") == wait.whole
    with measured_time():
        assert 150 * MS <= wait.whole <= 300 * MS
        assert 199 * MS <= idle.total("idle_on_cond") <= 300 * MS


@pytest.mark.parametrize("optimisation", BUILDS)
def test_every_kind_of_lock(kymo, optimisation):
    build = f"g++ {optimisation} -g -std=c++17 -pthread lock_kinds.cc"
    kymo.profile("lock_kinds.cc", build=build, flags=["--locks"])
    wait, count, blame, idle = by_metric(kymo, "lock_wait", "lock_count", "lock_blame", "cond_wait")
    for kind in ("heap", "member", "spin", "permit", "c11", "read", "write"):
        assert count.total("main", f"want_{kind}") == 1, kind
        assert blame.total(f"hold_{kind}") == wait.total(f"want_{kind}") > 0, kind
        with measured_time():
            assert wait.total(f"want_{kind}") > 40 * MS, kind
    for name in ("await_post", "await_barrier", "await_thread"):
        assert idle.total(name) and not wait.total(name), name
        with measured_time():
            assert idle.total(name) > 40 * MS, name
    assert wait.total("want_timed") >= 15 * MS
    assert blame.total("hold_first") + blame.total("hold_second") == wait.total("want_twice_held")
    with measured_time():
        assert 40 * MS < blame.total("hold_first") < blame.total("hold_second")
    names = {row["waiter"].split()[0]: row["lock"] for row in kymo.rows("locks") if row["count"]}
    assert names["want_heap"].startswith("make_account (lock_kinds.cc:")
    assert (names["want_member"], names["want_read"]) == ("shelf+0x8", "table_lock")


def test_a_threshold_drops_short_waits_and_says_so(kymo):
    kymo.profile("lock_kinds.cc", flags=["--locks", "--lock-threshold", "200ms"])
    longer = [row["lock"] for row in kymo.rows("locks") if row["count"]]
    with measured_time():
        assert longer == ["twice_held"]
    assert "--lock-threshold" in kymo.report("--view", "locks")["warnings"][0]


def test_a_deadlock_shows_its_cycle(kymo, flags):
    with kymo.start("record", *flags, kymo.build("deadlock.c")) as recorder:
        assert recorder.stdout.readline() == "stuck\n"
        recorder.send_signal(signal.SIGINT)
        assert "deadlock" in recorder.stderr.read()
        assert recorder.wait() == -signal.SIGINT
    (warning,) = (text for text in kymo.info()["warnings"] if "deadlock" in text)
    assert sorted(re.findall(r"waits for (\w+)", warning)) == ["checking", "savings"]
    text = kymo.run("report", "--view", "locks").stdout
    assert re.search(
        r"Deadlock: deposit \S+ waits for savings, whose holder waits in withdraw", text
    )
    assert text.count("Deadlock:") == 2
    assert kymo.stacks("--metric", "lock_wait").total("bystander") > 100 * MS


def test_a_recording_without_locks_says_how_to_get_them(recorded):
    assert "--locks" in recorded.refuses("report", "--view", "locks", status=1)
    assert "--locks" in recorded.refuses("report", "--metric", "lock_wait", status=1)


def test_a_static_program_is_a_warning_and_not_a_silent_zero(kymo):
    kymo.profile("lock_and_cond.c", build="gcc -O2 -static lock_and_cond.c", flags=["--locks"])
    assert any("static" in text for text in kymo.report("--view", "locks")["warnings"])
