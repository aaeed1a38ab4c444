"""The page, Chrome's trace and the Firefox Profiler draw one timeline."""

import base64
import itertools
import json
import re
import zlib
from collections import Counter

import pytest
from harness import MS, ROOT
from linked import sql
from spec_writer import Recording

TOUR = ROOT / "tests" / "recordings" / "format-1-tour.kymo"
OWNED = "time:time process:u32 thread:u32"
LOCK_COLUMNS = f"{OWNED} duration:duration kind:mutex|join address:address symbol:string"

# Each of the three readers below counts the drawn rows by (table, tid, name, start, length).
# A start is in microseconds, as the page has it. A length is in ns, and is None for an instant.


def unpack(column, planes):
    count = column["count"]
    values = [
        sum(planes[column["offset"] + plane * count + i] << 8 * plane for plane in range(width))
        for i in range(count)
        for width in [column["width"]]
    ]
    values = itertools.accumulate(values) if column["rises"] else values
    return [column["least"] + value for value in values]


def payload_of(kymo, path):
    page = kymo.run("view", path, "-o", "-").stdout
    data = zlib.decompress(base64.b64decode(re.search(r'id="data">([^<]*)', page)[1]))
    document, _, planes = data.partition(b"\0")
    return json.loads(document), planes


def on_the_page(kymo, path):
    page, planes = payload_of(kymo, path)
    drawn = Counter()
    for series in page["series"]:
        if series["lane"] == "none" or series["hasSamples"]:
            continue
        rows, table = series["rows"], series["table"].removeprefix("kymo_")
        assert rows["tickNs"] == 1000
        names = [page["texts"][text] for text in unpack(series["labels"]["name"], planes)]
        counts = unpack(rows["measures"][0], planes)
        lengths = [None] * len(counts)
        if series["lane"] != "instants":
            lengths = unpack(rows["measures"][series["duration"]], planes)
        keys = (unpack(rows["keys"][key], planes) for key in ("thread", "label", "tick"))
        for thread, label, tick, length, count in zip(*keys, lengths, counts):
            drawn[table, page["threads"][thread]["tid"], names[label], tick, length] += count
    return drawn


def trace_of(kymo, path, *options):
    return json.loads(kymo.run("export", path, "--to", "chrome", *options).stdout)["traceEvents"]


def in_chrome(kymo, path, *options):
    events = trace_of(kymo, path, *options)
    beside = {
        event["tid"]: int(match[1])
        for event in events
        if event["name"] == "thread_name" and event["ph"] == "M"
        for match in [re.search(r" (\d+): ", event["args"]["name"])]
        if match
    }
    return Counter(
        (
            event["cat"],
            beside.get(event["tid"], event["tid"]),
            event["name"],
            round(event["ts"] * 1000) // 1000,
            round(event["dur"] * 1000) if event["ph"] == "X" else None,
        )
        for event in events
        if event["ph"] in "Xi"
    )


def in_firefox(kymo, path):
    profile = json.loads(kymo.run("export", path, "--to", "firefox").stdout)
    levels = {schema["name"] for schema in profile["meta"]["markerSchema"] if "graphs" in schema}
    return Counter(
        (
            re.sub(r"^\w+ of (kymo_)?", "", data["type"]),
            thread["tid"],
            profile["shared"]["stringArray"][name],
            round(start * MS) // 1000,
            None if end is None else round(end * MS) - round(start * MS),
        )
        for thread in profile["threads"]
        for name, start, end, data in zip(
            *(thread["markers"][key] for key in ("name", "startTime", "endTime", "data"))
        )
        if data["type"] not in levels
    )


def names_in(drawn, table):
    return Counter(row[2] for row in drawn.elements() if row[0] == table)


def without_starts_of_waits(drawn):
    """Chrome lays the sums of brief waits end to end."""
    return Counter(row[:3] + row[4:] if row[0] == "waits" else row for row in drawn.elements())


@pytest.fixture(scope="module")
def user(make_kymo):
    return make_kymo()


@pytest.fixture(scope="module")
def tour(user):
    return in_chrome(user, TOUR)


def test_the_page_and_the_exports_draw_the_same_rows_with_the_same_names(user, tour):
    page = on_the_page(user, TOUR)
    assert page == in_firefox(user, TOUR)
    assert without_starts_of_waits(page) == without_starts_of_waits(tour)


def test_each_row_is_drawn_once_and_no_helper_is(user, tour):
    tables = """waits lock_waits io_calls omp_regions omp_threads omp_tasks omp_waits gc gc_phases
        zones marks resource_samples components transfers commands sync_points component_values
        lookup take""".split()
    stored = json.loads(user.run("info", TOUR, "--format", "json").stdout)["tables"]
    counts = {name.removeprefix("kymo_"): count for name, count in stored.items()}
    assert Counter(row[0] for row in tour.elements()) == {name: counts[name] for name in tables}


def test_rows_are_named_as_in_their_views(user, tour):
    def reported(view, *options):
        done = user.run("report", TOUR, "--view", view, "--format", "json", *options)
        return json.loads(done.stdout)["rows"]

    for kind in ("region", "task"):
        sites = {row["name"]: row["calls"] for row in reported("openmp") if row["kind"] == kind}
        assert names_in(tour, f"omp_{kind}s") == sites != {}
    assert set(names_in(tour, "lock_waits")) == {row["lock"] for row in reported("locks")}
    assert names_in(tour, "lock_waits")["pool"] == 4
    assert names_in(tour, "zones") == {"fill": 4, "never ended": 1}
    assert names_in(tour, "lookup") == {"lookup": 4}
    user.write("profile.kymo", TOUR.read_bytes())
    for table, words in (
        ("gc", "collector, cause"),
        ("transfers", "component, action, unit, peer"),
    ):
        rows = sql(user, f"SELECT {words} FROM kymo_{table}")
        assert names_in(tour, table) == Counter(", ".join(filter(None, row)) for row in rows)


def test_a_lock_has_the_label_that_it_had_at_the_time(kymo):
    waits = [(i * MS, 1, 1, 10, "mutex", 64, "global") for i in (1, 3, 5)]
    recording = Recording().add(
        "kymo_lock_waits", LOCK_COLUMNS, waits + [(0, 1, 1, 5, "join", 0, "")]
    )
    labels = [(2 * MS, 1, 1, 64, "pool"), (4 * MS, 1, 1, 64, "")]
    path = recording.add("kymo_labels", f"{OWNED} address:address label:string", labels).save(kymo)
    drawn = on_the_page(kymo, path)
    names = [row[2] for row in sorted(drawn, key=lambda row: row[3])]
    assert names == ["join", "global", "pool", "global"]
    assert drawn == in_chrome(kymo, path)


def test_a_table_from_a_later_kymo_is_drawn_like_a_programs_own(kymo):
    recording = Recording().samples({"main": 1})
    for name in ("kymo_novel", "query"):
        recording.add(name, f"{OWNED} duration:duration", [(MS, 1, 1, 7)])
    path = recording.add("kymo_tick", OWNED, [(2 * MS, 1, 1)]).save(kymo)
    expected = Counter(
        [
            ("novel", 100, "novel", 1000, 7),
            ("query", 100, "query", 1000, 7),
            ("tick", 100, "tick", 2000, None),
        ]
    )
    assert on_the_page(kymo, path) == in_chrome(kymo, path) == in_firefox(kymo, path) == expected


def test_helpers_are_drawn_when_a_metric_asks_for_them(user):
    blames = in_chrome(user, TOUR, "--metric", "lock_blame")
    assert names_in(blames, "lock_blames") == {"pool": 4}


def test_resident_memory_covers_its_interval_and_a_brief_process_has_its_peak(kymo):
    columns = "time:time process:u32 elapsed:duration resident:u64 peak_resident:u64"
    rows = [(20 * MS, 1, 15 * MS, 700, 800), (30 * MS, 1, 10 * MS, 0, 800)]
    recording = Recording().add("kymo_resources", columns, rows + [(50 * MS, 2, 4 * MS, 0, 90)])
    path = recording.save(kymo)

    def levels(*options):
        events = trace_of(kymo, path, *options)
        return sorted((e["ts"], e["args"]["value"]) for e in events if e["ph"] == "C")

    assert levels() == [(5000, 700), (30_000, 0), (46_000, 90), (50_000, 0)]
    assert levels("--time", "25ms..35ms") == [(30_000, 0)]
    [gauge] = payload_of(kymo, path)[0]["gauges"]
    charted = [gauge["values"][ms * MS // gauge["stepNs"]] for ms in (4, 6, 29, 31, 47)]
    assert charted == [0, 700, 700, 0, 90]
