"""Each viewer's format, read by that viewer's own code, gives kymo's totals."""

import csv
import gzip
import io
import json
import random
import resource
import signal
from collections import Counter, defaultdict

import pytest
from harness import MS
from linked import build_linked, sql
from readers import (
    Firefox,
    added_up,
    by_viewer,
    functions_by_callgrind,
    functions_by_pprof,
    functions_by_speedscope,
    functions_of,
    pprof,
)
from spec_writer import SAMPLE_COLUMNS, Recording

STREAMED = ["pprof", "chrome", "firefox", "speedscope", "callgrind", "csv"]
OWNED = "time:time process:u32 thread:u32"
WAIT_COLUMNS = f"{OWNED} duration:duration state:unknown|runnable|sleep stack:stack summed:bool"
ZONE_COLUMNS = f"{OWNED} name:string duration:duration depth:u32"
HOSTILE = '=cmd|"a\\b",\n\x1b[2J</script>\udcff'


def export(kymo, kind, *arguments):
    kymo.run("export", "--to", kind, "-o", f"out.{kind}", *arguments)
    return kymo.folder / f"out.{kind}"


@pytest.fixture(scope="module")
def real(make_kymo):
    """A stripped program, with its heap and its I/O."""
    kymo = make_kymo()
    kymo.copy("orders.sql")
    script = (kymo.folder / "orders.sql").read_text().replace("900000", "30000")
    kymo.record("sqlite3", "orders.db", flags=["--heap", "--io"], input=script)
    return kymo


@pytest.fixture(scope="module")
def made(make_kymo):
    """Two threads with random stacks that recurse and inline, and one of each kind of event."""
    chance = random.Random(3)
    frames = ["a", "b", "c>inlined", "d>a", "e@libe.so", "T<int\\>::f(long)"]
    samples = [
        (i * MS, 1, i % 2 + 1, 0, ["main", *chance.choices(frames, k=chance.randrange(7))], weight)
        for i in range(2, 400)
        for weight in [chance.randrange(1, MS)]
    ]
    waits = [
        (500 * MS, 1, 1, 30 * MS, "sleep", ["main", "nap"], 0),
        (510 * MS, 1, 1, 40 * MS, "runnable", ["main", "a"], 0),
        (500 * MS, 1, 1, 2 * MS, "unknown", ["main", "b"], 1),
        (500 * MS, 1, 1, 3 * MS, "unknown", ["main", "a"], 1),
    ]
    zones = [(10 * MS, 1, 1, "outer", 90 * MS + 1, 0), (20 * MS, 1, 1, "inner", 7 * MS, 1)]
    kymo = make_kymo()
    recording = Recording(threads=("main", "worker")).add("kymo_samples", SAMPLE_COLUMNS, samples)
    recording.add("kymo_waits", WAIT_COLUMNS, waits).add("kymo_zones", ZONE_COLUMNS, zones)
    recording.add("kymo_marks", f"{OWNED} name:string", [(5 * MS, 1, 1, "warm")])
    depths = [(MS, 1, 2, "depth", 2.5), (2 * MS, 1, 1, "depth", float("nan"))]
    recording.add("kymo_counters", f"{OWNED} name:string value:f64", depths)
    recording.add("lookup", f"{OWNED} type:string delta:i32", [(6 * MS, 1, 1, "hit", -4)])
    recording.save(kymo)
    return kymo


def test_pprof_has_every_metric_of_a_real_run(real):
    path = export(real, "pprof")
    for metric in ("cpu", "wall", "alloc_bytes", "io_calls"):
        expected = functions_of(real.stacks("--metric", metric))
        assert functions_by_pprof(path, metric) == expected != {}
    assert pprof(path, "-top").startswith("File: sqlite3\n")
    in_file = real.stacks("--metric", "write_bytes", "--where", "file =~ /orders.db$/")
    focused = functions_by_pprof(path, "write_bytes", "-tagfocus=file=orders.db$")
    assert focused == functions_of(in_file) != {}


def test_pprof_has_lines_inlining_and_threads(recorded, made):
    lines = functions_by_pprof(export(recorded, "pprof"), "cpu", "-lines")
    source = (recorded.folder / "cpu_split.c").read_text().splitlines()
    function, place = max(lines, key=lambda name: lines[name][0] * name.startswith("mix")).split()
    line = int(place.rsplit(":", 1)[1])
    assert function == "mix" and "x" in source[line - 1]
    wanted = f'leaf("mix") && line == {line}'
    assert lines[f"mix {place}"][0] == recorded.stacks("--where", wanted).whole
    assert "mix (inline)" in pprof(recorded.folder / "out.pprof", "-top")
    worker = functions_by_pprof(export(made, "pprof"), "cpu", "-tagfocus=thread=worker")
    assert worker == functions_of(made.stacks("--thread", "worker"))


def test_callgrind_counts_recursion_once(real, made):
    for kymo, metric in ((made, "cpu"), (made, "wall"), (real, "read_bytes")):
        expected = functions_of(kymo.stacks("--metric", metric))
        assert functions_by_callgrind(export(kymo, "callgrind"), metric) == expected != {}


def test_speedscope_gives_the_totals(real, made):
    for kymo, metric in ((made, "wall"), (real, "alloc_bytes")):
        expected = functions_of(kymo.stacks("--metric", metric))
        path = export(kymo, "speedscope", "--metric", metric)
        assert functions_by_speedscope(path) == expected != {}


def test_chromes_engine_gives_the_totals(made):
    threads = {each["name"]: each["slices"] for each in by_viewer("chrome", export(made, "chrome"))}
    for name, tid in (("main", 100), ("worker", 101)):
        found = added_up((s["name"], s["self"], 1) for s in threads[f"{name} {tid}: cpu"])
        expected = functions_of(made.stacks("--thread", name))
        assert {f: found[f][0] for f in found} == {f: expected[f][0] for f in expected}
    own = {each["name"]: (each["length"], each["self"]) for each in threads["main"]}
    assert own["outer"] == (90 * MS + 1, 83 * MS + 1) and own["inner"] == (7 * MS, 7 * MS)
    assert sorted(each["self"] for each in threads["main 100: brief waits"]) == [2 * MS, 3 * MS]


def test_a_trace_has_each_kind_of_event_and_no_overlap_on_a_thread(made, real):
    events = json.loads(export(made, "chrome").read_text())["traceEvents"]
    named = {(e["ph"], e["name"]): e for e in reversed(events)}
    assert named["i", "warm"]["ts"] == 5000 and named["i", "warm"]["tid"] == 100
    assert named["i", "lookup"]["args"] == {"type": "hit", "delta": -4}
    assert [e["args"] for e in events if e["ph"] == "C"] == [{"value": 2.5}, {"value": None}]
    assert named["X", "sleep"]["args"]["stack"] == "main;nap"
    assert named["X", "sleep"]["tid"] != named["X", "runnable"]["tid"]

    events = json.loads(export(real, "chrome").read_text())["traceEvents"]
    ends, lengths = defaultdict(int), Counter()
    for event in (event for event in events if event["ph"] == "X"):
        start, length = round(event["ts"] * 1000), round(event["dur"] * 1000)
        assert start >= ends[event["tid"]]
        ends[event["tid"]] = start + length
        lengths[event["cat"]] += length
    assert lengths["io_calls"] == real.stacks("--metric", "io_time").whole > 0
    assert lengths["waits"] == real.stacks("--metric", "wait").whole
    assert {"heap (bytes)", "resident memory (bytes)"} <= {event["name"] for event in events}


def test_the_firefox_profiler_gives_the_totals_and_markers(made, real):
    with Firefox(export(made, "firefox")) as profile:
        assert profile.functions(0, MS) == functions_of(made.stacks("--thread", "main"))
        markers = {each["markerName"]: each for each in profile.ask("markers")["byType"]}
    assert set(markers) == {"sleep", "runnable", "unknown", "outer", "inner", "warm", "lookup"}
    assert markers["inner"]["durationStats"]["max"] == 7
    assert markers["sleep"]["topMarkers"][0]["hasStack"]
    with Firefox(export(real, "firefox", "--metric", "alloc_bytes")) as profile:
        assert profile.functions() == functions_of(real.stacks("--metric", "alloc_bytes")) != {}


def test_csv_has_the_rows_of_a_programs_own_table(kymo):
    build_linked(kymo, "events.c")
    kymo.record("./events", 10)
    text = kymo.run("export", "--to", "csv", "--table", "lookup", "--where", "key < 8").stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [(row["key"], row["result"], row["cost"], row["shelf"]) for row in rows] == [
        (str(key), "hit" if key % 4 else "miss", "0.5", "users") for key in range(8)
    ]
    times = sql(kymo, "SELECT time FROM lookup WHERE key < 8")
    assert [(int(row["time"]),) for row in rows] == times
    events = json.loads(export(kymo, "chrome").read_text())["traceEvents"]
    counts = Counter(event["name"] for event in events if event["ph"] in "iX")
    assert [counts[name] for name in ("lookup", "tick", "fill", "warm")] == [1000, 10, 1, 1]


def test_csv_of_a_metric_has_the_rows_that_count(real):
    text = real.run("export", "--to", "csv", "--metric", "leak_bytes").stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert {row["fate"] for row in rows} == {"leaked"}
    leaks = real.stacks("--metric", "leak_bytes")
    assert sum(int(row["bytes"]) for row in rows) == leaks.whole
    assert {row["stack"] for row in rows} == {";".join(frames) for frames, _ in leaks.stacks}


def total_in(kymo, kind, *arguments):
    path = export(kymo, kind, *arguments)
    if kind == "pprof":
        return sum(own for own, _ in functions_by_pprof(path, "cpu").values())
    if kind == "callgrind":
        return int(path.read_text().rsplit("totals: ")[1].split()[0])
    if kind == "csv":
        return sum(int(row["weight"]) for row in csv.DictReader(io.StringIO(path.read_text())))
    document = json.loads(path.read_text())
    if kind == "speedscope":
        return sum(sum(profile["weights"]) for profile in document["profiles"])
    if kind == "firefox":
        return sum(round(w * MS) for each in document["threads"] for w in each["samples"]["weight"])
    edges = [e for e in document["traceEvents"] if e["name"] == "main" and e["ph"] in "BE"]
    return sum(round(e["ts"] * 1000) * (1 if e["ph"] == "E" else -1) for e in edges)


@pytest.mark.parametrize("kind", STREAMED)
def test_filters_and_several_files(made, kind):
    where = ["--where", 'has("inlined") && time > 100ms']
    assert total_in(made, kind, *where) == made.stacks(*where).whole > 0
    other = Recording().samples({"main;z": 3}).save(made, "other.kymo")
    assert total_in(made, kind, "profile.kymo", other) == made.stacks().whole + 3 * MS
    assert total_in(made, kind, "--where", "time > 9s") == 0
    wrong = made.run("export", "--to", kind, "-o", "wrong", "--where", "wieght > 1", status=2)
    assert "wieght" in wrong.stderr and not list(made.folder.glob("wrong*"))


def test_what_a_filter_does_not_fit_is_left_out_with_a_warning(made):
    done = made.run("export", "--to", "chrome", "--where", "state == sleep")
    assert [e["name"] for e in json.loads(done.stdout)["traceEvents"] if e["ph"] != "M"] == [
        "sleep"
    ]
    assert "does not apply to kymo_samples" in done.stderr
    assert "events: wait\n" in export(made, "callgrind", "--where", "state == sleep").read_text()


def test_styles_apply(made):
    style = ["--no-inline", "--hide-image", "libe"]
    expected = functions_of(made.stacks(*style))
    assert "[libe.so]" in expected and "inlined" not in expected
    assert functions_by_pprof(export(made, "pprof", *style), "cpu") == expected


@pytest.mark.parametrize("kind", STREAMED)
def test_hostile_names_stay_text(kymo, kind):
    recording = Recording(threads=(HOSTILE,)).samples({"main;" + HOSTILE.replace(">", ""): 2})
    recording.add(HOSTILE, f'{OWNED} a"b:string', [(1, 1, 1, HOSTILE)]).save(kymo)
    assert total_in(kymo, kind) == 2 * MS
    data = (kymo.folder / f"out.{kind}").read_bytes()
    assert b"\x1b" not in data or kind == "pprof"
    assert b"\xff</" not in (gzip.decompress(data) if kind == "pprof" else data)
    if kind == "csv":
        text = kymo.run("export", "--to", "csv", "--table", HOSTILE).stdout
        assert list(csv.reader(io.StringIO(text)))[1][3].startswith("'=cmd|")


def test_more_rows_than_memory_holds_come_out_in_order(kymo):
    chance = random.Random(5)
    stacks = [["main", f"f{i}"] for i in range(9)]
    rows = [(i * 1000, 1, chance.randrange(3) + 1, 0, stacks[i % 9], 7) for i in range(130_000)]
    recording = Recording(threads=("a", "b", "c")).add("kymo_samples", SAMPLE_COLUMNS, rows)
    waits = [(i * 100_000 + 1, 1, 1, 5, "sleep", stacks[0], 0) for i in range(1000)]
    recording.add("kymo_waits", WAIT_COLUMNS, waits).save(kymo, chunk_rows=60_000)
    threads = json.loads(export(kymo, "firefox", "--metric", "wall").read_text())["threads"]
    assert len(threads) == 3
    for thread in threads:
        times = sorted(row[0] for row in rows + waits if row[2] == thread["tid"] - 99)
        assert [round(time * MS) for time in thread["samples"]["time"]] == times
    message = kymo.refuses("export", "--to", "firefox", status=1, env={"TMPDIR": "/nowhere"})
    assert "set TMPDIR" in message


def test_a_metric_or_table_that_does_not_fit_is_refused_with_those_that_do(real):
    def refusal(*arguments):
        return real.refuses("export", "-o", "no", "--to", *arguments, status=2)

    assert "it holds cpu, wait, wall, critical, io_time" in refusal(
        "chrome", "--metric", "leak_bytes"
    )
    assert "it holds cpu, alloc_count" in refusal("csv", "--metric", "wall")
    assert "--table" in refusal("sqlite", "--metric", "cpu")
    assert "holds no tables" in refusal("pprof", "--table", "samples")
    assert "kymo_samples" in refusal("csv", "--table", "kymo_sample")
    assert not list(real.folder.glob("no*"))


def small_files():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))


@pytest.mark.parametrize("kind", STREAMED)
def test_a_full_disk_leaves_the_old_file(made, kind):
    made.write("kept", "old")
    arguments = ["export", "--to", kind, "-o", "kept"]
    assert "cannot write" in made.refuses(*arguments, status=1, preexec_fn=small_files)
    assert [path.read_text() for path in made.folder.glob("kept*")] == ["old"]
