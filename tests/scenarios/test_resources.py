"""Resource use and counters, against the kernel's own accounts."""

import re

import pytest
from harness import MS, measured_time
from machine import allows_perf

PAGE = 4096
SAMPLERS = ["auto", "timer"]


def record_known_usage(kymo, *flags, script=None):
    program = kymo.build("known_usage.c")
    done = kymo.record(*(["sh", "-c", script] if script else [program]), flags=flags)
    return done.stdout, *map(int, done.stdout.split()[:4])


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_totals_agree_with_the_programs_own_rusage(any_kymo, sampler):
    kymo = any_kymo
    line, _, faults, switches, cpu_us = record_known_usage(kymo, "--sampler", sampler)
    (row,) = kymo.rows("resources")
    assert (row["process"], row["threads"], row["exact"]) == ("known_usage", 4, True)
    assert faults <= row["minor_faults"] <= faults + 50
    assert switches <= row["voluntary_switches"] <= switches + 20
    with measured_time():
        assert cpu_us * 1000 <= row["user"] + row["system"] <= cpu_us * 1000 + 60 * MS
    assert row["write_bytes"] == 3_000_000 + len(line)
    assert 8000 * PAGE * 0.95 < row["peak_resident"] < 8000 * PAGE + (16 << 20)


def test_intervals_come_as_asked_and_add_up_to_the_totals(kymo):
    record_known_usage(kymo, "--interval", "20ms")
    (total,) = kymo.rows("resources")
    rows = kymo.rows("resources", "--by", "interval")
    with measured_time():
        assert total["elapsed"] / (60 * MS) < len(rows) <= total["elapsed"] / (20 * MS) + 3
    assert [row["time"] for row in rows] == sorted(row["time"] for row in rows)
    for column in ("user", "system", "minor_faults", "write_bytes", "voluntary_switches"):
        assert sum(row[column] for row in rows) == total[column]
    assert max(row["resident"] for row in rows) > 8000 * PAGE * 0.95


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_children_have_rows_of_their_own_and_nothing_is_counted_twice(kymo, sampler):
    script = "./known_usage; ./known_usage; true"
    lines, _, faults, *_ = record_known_usage(kymo, "--sampler", sampler, script=script)
    rows = kymo.rows("resources")
    children = [row for row in rows if row["process"] == "known_usage"]
    assert [row["minor_faults"] for row in children] == pytest.approx([faults] * 2, rel=0.05)
    assert all(row["write_bytes"] >= 3_000_000 for row in children)
    assert sum(row["write_bytes"] for row in rows) == 6_000_000 + len(lines)
    assert sum(row["minor_faults"] for row in rows) == pytest.approx(2 * faults, rel=0.05)


def test_page_faults_are_a_metric_with_stacks(any_kymo, perf_allowed):
    kymo = any_kymo
    # The faults come within a few milliseconds. At this size, one ring holds all of their samples.
    flags = ["--counters", "page-faults/29,major-faults", "--stack-bytes", "1024"]
    _, _, faults, *_ = record_known_usage(kymo, *flags)
    stacks = kymo.stacks("--metric", "page-faults")
    assert stacks.total("_start", "main", "touch_many") == pytest.approx(6000, rel=0.05)
    assert stacks.total("_start", "main", "touch_few") == pytest.approx(2000, rel=0.05)
    assert stacks.whole == pytest.approx(faults, rel=0.02)
    assert kymo.stacks("--metric", "major-faults").whole < 100
    top = kymo.rows("counters")[0]
    assert (top["function"], top["page-faults"]) == ("touch_many", stacks.own("touch_many"))
    assert kymo.stacks().total("main") > 50 * MS


def test_a_counters_total_holds_when_its_samples_are_lost(kymo, perf_allowed):
    script = "kill -STOP $PPID; ./known_usage; kill -CONT $PPID"
    _, _, faults, *_ = record_known_usage(kymo, "--counters", "page-faults/1", script=script)
    stacks = kymo.stacks("--metric", "page-faults")
    assert stacks.whole == pytest.approx(faults, rel=0.05)
    assert stacks.percent("[unsampled]") > 50
    assert any("longer period" in warning for warning in kymo.info()["warnings"])


def listed_counters(kymo):
    return re.findall(r"^(\S+)  ", kymo.run("record", "--counters", "list").stdout, re.M)[1:]


def test_every_software_counter_in_the_list_can_be_recorded(any_kymo, perf_allowed):
    listed = listed_counters(any_kymo)
    assert "page-faults" in listed
    names = [name for name in listed if re.search("faults|clock|switches|migrations", name)][:10]
    any_kymo.record("sleep", "0.01", flags=["--counters", ",".join(names)])
    assert set(names) <= set(any_kymo.rows("counters")[0])


def test_cycles_and_instructions_give_ipc(kymo, perf_allowed):
    flags = ["--counters", "cycles,instructions"]
    if not allows_perf(kymo, "cycles"):
        assert "no PMU" in kymo.refuses("record", *flags, "touch", "ran", status=125)
        assert not list(kymo.folder.iterdir())
        pytest.skip("this machine has no PMU")
    kymo.record(kymo.build("baseline.c"), flags=flags)
    (row,) = (row for row in kymo.rows("counters") if row["function"] == "spin_a")
    assert row["ipc"] == pytest.approx(row["instructions"] / row["cycles"], rel=0.01)
    assert 0.2 < row["ipc"] < 8


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--counters", "page-falts"], "unknown counter 'page-falts'"),
        (["--counters", "page-faults:bogus"], "bad counter 'page-faults:bogus'"),
        (["--counters", "page-faults/0"], "period of page-faults"),
        (["--counters", "page-faults/many"], "period of page-faults"),
        (["--counters", "page-faults,"], "no name"),
        (["--counters", "faults,FAULTS"], "twice"),
        (["--counters", ",".join(["faults"] * 17)], "at most 16"),
        (["--counters", "page-faults", "--sampler", "timer"], "needs the perf sampler"),
        (["--interval", "1us"], "--interval takes a time from 10ms"),
    ],
)
def test_bad_options_are_refused_before_anything_starts(kymo, perf_allowed, flags, cause):
    assert cause in kymo.refuses("record", *flags, "touch", "ran", status=125)
    assert not list(kymo.folder.iterdir())


def test_a_counter_that_would_stay_at_zero_is_refused(kymo, perf_allowed):
    if allows_perf(kymo, "kernel"):
        pytest.skip("ordinary users may watch the kernel here")
    assert "as root" in kymo.refuses("record", "--counters", "context-switches", "true", status=125)


def test_the_counters_view_needs_counters(recorded):
    assert "--counters" in recorded.refuses("report", "--view", "counters", status=1)
