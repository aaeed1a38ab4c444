"""--time takes the part of each span that lies in the range."""

import random

import pytest
from harness import MS, measured_time
from made_spans import every_kind, stuck


def only(rows):
    [row] = rows
    return row


def test_a_range_inside_a_long_wait_has_that_wait(kymo):
    stuck().save(kymo)
    inside = ["--time", "300ms..523ms"]
    lock = only(kymo.rows("locks", *inside))
    assert (lock["lock"], lock["wait"], lock["count"]) == ("ledger", 223 * MS, 1)
    assert (lock["waiter"], lock["holder"], lock["longest"]) == ("want", "hold", 800 * MS)
    assert only(kymo.rows("waits", *inside))["total"] == 223 * MS
    assert only(kymo.rows("states", *inside))["wall"] == 223 * MS
    for metric in ("wait", "wall", "lock_wait", "lock_blame"):
        assert kymo.stacks("--metric", metric, *inside).whole == 223 * MS
    assert (
        kymo.stacks("--metric", "wait", *inside, "--where", "duration == 800ms").whole == 223 * MS
    )


def test_a_zone_has_own_time_only_where_no_inner_zone_ran(kymo):
    stuck().save(kymo)
    for condition in ("true", 'name == "all"'):
        rows = kymo.rows("zones", "--time", "50ms..300ms", "--where", condition)
        outer = only(row for row in rows if row["zone"] == "all")
        assert (outer["total"], outer["self"], outer["p50"]) == (250 * MS, 50 * MS, 1000 * MS)


@pytest.mark.parametrize(
    "view, column",
    [("waits", "total"), ("states", "wall"), ("locks", "wait"), ("io", "time"), ("zones", "self")],
)
def test_adjoining_ranges_add_up_to_the_whole(kymo, view, column):
    every_kind().save(kymo)
    cuts = ["", *(f"{cut}ns" for cut in sorted(random.Random(2).sample(range(400 * MS), 3))), ""]
    parts = [kymo.rows(view, "--time", f"{start}..{end}") for start, end in zip(cuts, cuts[1:])]
    whole = sum(row[column] for row in kymo.rows(view))
    assert sum(row[column] for rows in parts for row in rows) == whole > 0


def test_no_thread_has_more_time_than_the_range(kymo):
    kymo.record(kymo.build("waits.c"), "data")
    pick = random.Random(3)
    for start in (pick.randrange(600) for _ in range(6)):
        rows = kymo.rows("states", "--time", f"{start}ms..{start + 223}ms")
        with measured_time():
            assert max(row["wall"] for row in rows if row["tid"]) < 235 * MS, rows


def test_a_wait_for_an_event_has_a_share_of_its_own(kymo):
    stuck().save(kymo)
    lines = kymo.run("report", "--view", "locks").stdout.splitlines()
    line = only(line for line in lines if "has_work" in line)
    assert "100.0%  50.0 ms" in line and " 0.0%" not in line


def test_buckets_stay_in_order_under_each_key(kymo):
    every_kind().save(kymo)
    rows = kymo.rows("groups", "--metric", "wait", "--by", "state,bucket(duration)")
    totals = {}
    for row in rows:
        totals[row["state"]] = totals.get(row["state"], 0) + row["total"]
    assert rows == sorted(rows, key=lambda row: (-totals[row["state"]], row["bucket(duration)"]))
