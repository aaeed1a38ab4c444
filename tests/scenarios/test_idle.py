"""Idle workers head neither the waits nor the findings, and no real wait is taken for idle."""

import json

import pytest
from harness import MS, measured_time
from made_spans import WAIT_COLUMNS
from spec_writer import Recording
from ways import BOTH_WAYS, recorder

THREADS = """import threading, time
lock = threading.Lock()
def want():
    with lock: time.sleep(0.04)
def fetch(): time.sleep(0.4)
threads = [threading.Thread(target={}) for _ in range(12)]
for thread in threads: thread.start()
for thread in threads: thread.join()
"""
POOL = """import concurrent.futures, time
def slow(): time.sleep(0.6)
with concurrent.futures.ThreadPoolExecutor(8) as pool:
    list(pool.map(time.sleep, [0.01] * 8)), pool.submit(slow).result()
"""
PROCESSES = """import multiprocessing, time
def slow(_): time.sleep(1)
with multiprocessing.Pool(4) as pool: pool.map(slow, [1])
"""
NODE = """let left = 6;
(function churn() { Array.from({length: 2e5}, (_, i) => ({text: "" + i}));
    if (left--) setTimeout(churn, 100); })()"""


def blocked_rows(kymo):
    return [row for row in kymo.rows("waits") if row["cause"] not in ("runnable", "unknown")]


@pytest.mark.parametrize(
    "worker, main, is_idle",
    [
        (dict(futex=400, runnable=400, unknown=190), dict(sleep=100), True),
        (dict(futex=550, sleep=50), dict(sleep=100), True),
        (dict(futex=300), dict(sleep=100), False),
        (dict(futex=400, sleep=400), dict(sleep=100), False),
        (dict(futex=700), dict(futex=600), False),
    ],
    ids=["busy machine", "helper", "mostly runs", "waits elsewhere too", "own lock"],
)
def test_which_worker_of_a_second_is_idle(kymo, worker, main, is_idle):
    rows = []
    for thread, spans in enumerate([main, worker, worker], 1):
        start = 0
        for state, ms in spans.items():
            rows.append((start, 1, thread, ms * MS, state, [f"in_{state}"], 1, 0, 0))
            start += ms * MS
    recording = Recording(threads=("main", "one", "two")).samples({"main": 1000})
    recording.add("kymo_waits", WAIT_COLUMNS, rows).save(kymo)
    (row,) = (row for row in kymo.rows("waits") if row["function"] == "in_futex")
    assert row["idle"] == is_idle


def test_a_conditions_mutex_does_not_make_its_site_a_lock(kymo):
    waiting = ["work", "pthread_cond_wait@libc.so.6"]
    rows = [
        (0, 1, 2, MS, "futex", [*waiting, "__pthread_mutex_cond_lock@libc.so.6"], 1, 0, 0),
        (MS, 1, 2, 990 * MS, "futex", waiting, 1, 0, 0),
        (0, 1, 1, 100 * MS, "sleep", ["main"], 1, 0, 0),
    ]
    recording = Recording(threads=("main", "one")).samples({"main": 1000})
    recording.add("kymo_waits", WAIT_COLUMNS, rows).save(kymo)
    idle = {row["total"]: row["idle"] for row in kymo.rows("waits")}
    assert idle == {100 * MS: False, 990 * MS: True, MS: False}


@BOTH_WAYS
@pytest.mark.parametrize("function, cause", [("want", "futex"), ("fetch", "sleep")])
def test_workers_that_main_joins_are_the_work(kymo, way, function, cause):
    kymo.execute(*recorder(kymo, way), "python3", "-c", THREADS.format(function))
    first = blocked_rows(kymo)[0]
    with measured_time():
        assert (first["function"], first["cause"]) == (function, cause)


@BOTH_WAYS
def test_a_pools_queue_is_no_lock(kymo, way):
    kymo.execute(*recorder(kymo, way), "--all", "python3", "-c", POOL)
    first = json.loads(kymo.run("explain", "--format", "json").stdout)["rows"][0]
    contended_ns = kymo.stacks("--metric", "lock_wait").whole
    with measured_time():
        assert (first["finding"], first["function"]) == ("sleep", "slow")
        assert contended_ns < 300 * MS


@BOTH_WAYS
def test_a_pool_of_processes_is_idle(kymo, way):
    kymo.execute(*recorder(kymo, way), "python3", "-c", PROCESSES)
    rows = blocked_rows(kymo)
    with measured_time():
        assert {row["function"] for row in rows[:2]} == {"slow", "<module>"}, rows[:4]
        assert {row["call"] for row in rows[:2]} == {"clock_nanosleep", "Pool.map"}


@BOTH_WAYS
def test_nodes_event_loop_heads_its_waits(kymo, way):
    kymo.execute(*recorder(kymo, way), "node", "-e", NODE)
    first = blocked_rows(kymo)[0]
    with measured_time():
        assert (first["cause"], first["threads"]) == ("poll", 1), first
