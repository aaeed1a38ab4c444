"""SQLite databases and Parquet datasets, read by sqlite3 and DuckDB, and the fleet queries."""

import csv
import ctypes
import math
import os
import random
import resource
import signal
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import pytest
from harness import MS, ROOT, Stacks, wait_for
from readers import duckdb, find_duckdb, functions_of, output, sqlite
from spec_writer import Recording

BY_STACK = """SELECT folded, CAST(sum(weight) AS BIGINT) FROM {kymo_samples}
    JOIN (SELECT DISTINCT stack, folded FROM {kymo_folded}) USING (stack) GROUP BY folded"""
FROM_FRAMES = """WITH RECURSIVE
    tree AS (SELECT DISTINCT id, parent, frame FROM {kymo_stacks}),
    walk(at_stack, weight) AS (
        SELECT stack, weight FROM {kymo_samples}
        UNION ALL SELECT parent, weight FROM walk JOIN tree ON id = at_stack WHERE parent <> 0)
    SELECT CAST(sum(weight) AS BIGINT) FROM walk JOIN tree ON id = at_stack
    JOIN (SELECT DISTINCT frame FROM {kymo_symbols} WHERE function = 'burn_30') USING (frame)"""


class Store:
    def __init__(self, kind, kymo):
        self.kind, self.kymo, self.path = kind, kymo, kymo.folder / f"all.{kind}"

    def add(self, *arguments, **options):
        return self.kymo.run("export", "--to", self.kind, "-o", self.path, *arguments, **options)

    def ask(self, query):
        if self.kind == "sqlite":
            return sqlite(self.path, query.replace("{", '"').replace("}", '"'))
        return duckdb(self.path, query)

    def stacks(self):
        return sorted((line.split(";"), weight) for line, weight in self.ask(BY_STACK))

    def files(self):
        paths = [self.path, *self.path.rglob("*")]
        return {p: (p.stat().st_mtime_ns, p.read_bytes()) for p in paths if p.is_file()}


@pytest.fixture(params=["sqlite", "parquet"])
def store(request, kymo):
    return Store(request.param, kymo)


def test_a_real_run_has_kymos_totals_and_is_added_once(store, recorded):
    path = recorded.folder / "profile.kymo"
    store.add(path)
    assert store.stacks() == sorted(recorded.stacks().stacks)
    assert store.ask(FROM_FRAMES) == [(recorded.stacks().total("burn_30"),)]
    assert store.ask("SELECT name FROM {kymo_processes}") == [("cpu_split",)]
    before = store.files()
    store.kymo.write("copy.kymo", path.read_bytes())
    store.add("copy.kymo", path)
    assert store.files() == before


def published_id(parent, offset, *functions):
    """A stack's id as docs/warehouse.md defines it, on which datasets rely for ever."""
    xxh64 = ctypes.CDLL("libxxhash.so.0").XXH64
    xxh64.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64
    xxh64.restype = ctypes.c_int64
    frame = struct.pack("<BQ", 0, offset) + b"app\0\0"
    frame += b"".join(name.encode() + b"\0\0\0" + bytes(4) for name in functions)
    return xxh64(struct.pack("<qq", parent, xxh64(frame, len(frame), 0)), 16, 0)


def test_ids_are_the_same_wherever_they_are_made(store):
    store.add(Recording().samples({"main;a>b": 1, "main;c": 2}).save(store.kymo, "1.kymo"))
    store.add(Recording().samples({"x": 4, "main;a>b": 8}).save(store.kymo, "2.kymo"))
    assert store.stacks() == sorted(store.kymo.stacks("1.kymo", "2.kymo").stacks)
    ids = store.ask("SELECT DISTINCT stack FROM {kymo_folded} WHERE folded = 'main;a;b'")
    assert len(ids) == 2, "the frames are at other addresses"
    store.add(Recording().samples({"main;a>b": 16}).save(store.kymo, "3.kymo"))
    shared = "SELECT stack FROM {kymo_samples} GROUP BY 1 HAVING count(DISTINCT recording) = 2"
    main = published_id(0, 16, "main")
    assert store.ask(shared) == [(published_id(main, 32, "a", "b"),)]


def test_every_type_keeps_its_values(store):
    chance = random.Random(7)
    edges = [0, 1, -1, 2**63 - 1, -(2**63)]
    rows = [
        (
            i * 1000 - 5000,
            i % 3 == 0,
            chance.randrange(-(2**31), 2**31),
            chance.choice([0, 2**32 - 1, i]),
            chance.choice(edges) if i % 50 == 0 else chance.getrandbits(i % 63 + 1),
            chance.getrandbits(64),
            chance.randrange(-99, 99) / 8,
            f"é{chance.randrange(300)}",
            chance.choice("xyz"),
            i % 5,
        )
        for i in range(1300)
    ]
    columns = "time:time b:bool i:i32 u:u32 l:i64 w:u64 f:f64 s:string e:x|y|z few:u64"
    for count in (1, 2, 129, 130, 1300):
        name = Recording().add(f"t{count}", columns, rows[:count]).save(store.kymo, f"{count}.kymo")
        store.add(name)
        found = store.ask(f"SELECT time, b, i, u, l, w, f, s, e, few FROM {{t{count}}} ORDER BY 1")
        assert [(*row[:5], int(row[5]) % 2**64, *row[6:]) for row in found] == rows[:count]


def test_odd_names_stay_apart_and_inside(store):
    recording = Recording()
    names = ["Tick", "tick", "../up", "sqlite_x", "a'b\"c", "_hidden", "x" * 300]
    for number, name in enumerate(names):
        columns = 'time:time recording:u32 host:u32 HOST:u32 q"q:string'
        recording.add(name, columns, [(1, number, 2, 3, "\udcff';--")])
    store.add(recording.save(store.kymo))
    assert sorted(os.listdir(store.kymo.folder)) == [store.path.name, "profile.kymo"]
    if store.kind == "sqlite":
        tables = dict(store.ask("SELECT event, name FROM kymo_tables"))
        for number, name in enumerate(names):
            query = 'SELECT recording_, host, HOST_, "q""q" FROM "%s"' % tables[name].replace(
                '"', '""'
            )
            assert sqlite(store.path, query) == [(number, 2, 3, "\ufffd';--")]
    else:
        found = store.ask("SELECT recording_, host_, HOST__ FROM {[!k]*} ORDER BY 1")
        assert found == [(number, 2, 3) for number in range(len(names))]
        assert not [path for path in store.path.rglob("*") if path.name[0] in "._"]


def test_a_recording_that_has_grown_replaces_its_start(store, recorded):
    whole = (recorded.folder / "profile.kymo").read_bytes()
    store.kymo.write("part.kymo", whole[: len(whole) // 2])
    store.kymo.write("whole.kymo", whole)
    for name in ("part.kymo", "whole.kymo", "part.kymo"):
        store.add(name)
    assert store.stacks() == sorted(recorded.stacks().stacks)
    assert store.ask("SELECT origin, complete FROM {kymo_recordings}") == [("whole.kymo", True)]


def test_filters_choose_rows_and_may_not_change(store):
    recording = Recording().samples({"main;a": 3, "main;b": 2})
    recording.add("tick", "time:time turn:u32", [(1, 1)]).save(store.kymo)
    done = store.add("--where", 'has("a")')
    assert "does not apply to tick" in done.stderr
    assert store.stacks() == [(["main", "a"], 3 * MS)]
    assert store.ask("SELECT name FROM {kymo_threads}") == [("main",)]
    before = store.files()
    assert "with other options" in store.add(status=1).stderr
    assert "wieght" in store.add("--where", "wieght > 1", status=2).stderr
    assert store.files() == before


def many_rows(kymo, name, count):
    draw = random.Random(1)
    rows = [(i, draw.getrandbits(48)) for i in range(count)]
    return Recording().add("tick", "time:time turn:u64", rows).save(kymo, name, 60_000)


def test_a_failed_export_leaves_all_as_it_was(store):
    def small_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    large = many_rows(store.kymo, "large.kymo", 50_000)
    assert "cannot add" in store.add(large, status=1, preexec_fn=small_files).stderr
    assert not store.files() and len(os.listdir(store.kymo.folder)) == 1 + store.path.exists()
    store.add(Recording().samples({"main": 1}).save(store.kymo))
    before = store.files()
    assert "cannot add" in store.add(large, status=1, preexec_fn=small_files).stderr
    assert store.ask("SELECT count(*) FROM {kymo_recordings}") == [(1,)]
    assert [data for _, data in store.files().values()] == [data for _, data in before.values()]


def test_a_killed_export_leaves_the_database_as_it_was(kymo):
    store = Store("sqlite", kymo)
    store.add(Recording().samples({"main": 1}).save(kymo))
    before = store.path.read_bytes()
    large = many_rows(kymo, "large.kymo", 50_000)
    # A reader keeps the export from committing.
    with closing(sqlite3.connect(f"file:{store.path}?mode=ro", uri=True)) as connection:
        connection.execute("BEGIN")
        connection.execute("SELECT * FROM kymo_tables").fetchall()
        with kymo.start("export", large, "--to", "sqlite", "-o", store.path) as export:
            wait_for(Path(f"{store.path}-journal").exists)
            export.kill()
    assert store.ask("PRAGMA integrity_check") == [("ok",)]
    assert store.path.read_bytes() == before


def test_a_database_describes_itself_and_widens_its_tables(kymo):
    store = Store("sqlite", kymo)
    store.add(Recording().add("tick", "time:time size:u64", [(1, 5)]).save(kymo, "1.kymo"))
    store.add(Recording().add("tick", "time:time way:in|out", [(2, "out")]).save(kymo, "2.kymo"))
    assert store.ask("SELECT time, size, way FROM tick") == [(1, 5, None), (2, None, "out")]
    columns = store.ask("SELECT name, type, unit, doc FROM kymo_columns WHERE table_name = 'tick'")
    assert ("size", "u64", "bytes", "About size") in columns
    assert store.ask("SELECT name FROM kymo_states WHERE column_name = 'way'") == [
        ("in",),
        ("out",),
    ]
    assert store.ask("SELECT DISTINCT started FROM kymo_recordings") == [
        ("2001-09-09 01:46:40.000",)
    ]
    kymo.write("notes.txt", "not a database, and to be left alone")
    message = kymo.refuses("export", "1.kymo", "--to", "sqlite", "-o", "notes.txt", status=1)
    assert "not a database" in message


def test_a_dataset_has_partitions_types_statistics_and_zstd(kymo):
    store = Store("parquet", kymo)
    columns = "time:time i:i32 w:u64 f:f64 odd:f64 s:string"
    rows = [(2000, -3, 2**64 - 1, -0.5, math.nan, "pear"), (9000, 7, 4, 2.0, 1.0, "apple")]
    store.add(Recording().add("tick", columns, rows).save(kymo), "--table", "tick")
    (path,) = store.path.glob("tick/date=2001-09-09/host=unknown/*.parquet")
    assert sorted(os.listdir(store.path)) == ["kymo_recordings", "tick"]
    kinds = [row[1] for row in store.ask("FROM (DESCRIBE SELECT * FROM {tick})")]
    assert kinds[:4] == ["BIGINT", "INTEGER", "UBIGINT", "DOUBLE"]
    assert kinds[-3:] == ["TIMESTAMP WITH TIME ZONE", "DATE", "VARCHAR"]
    assert store.ask("SELECT epoch_us(min(timestamp)) FROM {tick}") == [(10**15 + 2,)]
    facts = f"SELECT stats_min_value, stats_max_value, compression FROM parquet_metadata('{path}')"
    bounds = [("2000", "9000"), ("-3", "7"), ("4", str(2**64 - 1)), ("-0.5", "2.0"), (None, None)]
    assert store.ask(facts)[:6] == [(*pair, "ZSTD") for pair in [*bounds, ("apple", "pear")]]


def test_a_large_table_has_several_row_groups(kymo):
    store = Store("parquet", kymo)
    rows = [(i, f"{i:0200}") for i in range(20_000)]
    store.add(Recording().add("tick", "time:time s:string", rows).save(kymo))
    assert store.ask("SELECT count(*) FROM {tick} WHERE CAST(s AS INT) = time") == [(20_000,)]
    groups = "SELECT num_row_groups FROM parquet_file_metadata('tick/*/*/*.parquet')"
    assert store.ask(groups)[0][0] > 1


def find_spark():
    tools = ROOT / "build" / "fleet" / "bin"
    if not (tools / "spark-class").exists():
        pytest.skip("needs Spark, which is large; ./dev bench fleet installs it")
    return tools / "spark-class"


@pytest.mark.timeout(400)
@pytest.mark.parametrize(
    "find_engine, script", [(find_duckdb, "query.py"), (find_spark, "local_spark.sh")]
)
def test_the_fleet_queries_agree_with_kymo(kymo, find_engine, script):
    path = f"{Path(find_engine()).parent}:{os.environ['PATH']}"

    def query():
        return output(
            ROOT / "examples/fleet" / script, "fleet", cwd=kymo.folder, env={"PATH": path}
        )

    def sheet(name):
        return list(csv.DictReader((kymo.folder / name).read_text().splitlines()))

    kymo.run("export", Recording().samples({"x": 1}).save(kymo), "--to", "parquet", "-o", "fleet")
    assert "regression.csv: left out" in query()
    names = ["profile.kymo"]
    for host, version, slow in (("a", 1, 10), ("b/c", 1, 10), ("a", 2, 90)):
        folded = kymo.write("in", f"main;f;f;=g {slow}\nmain;f 50\nmain;{version} 1\n")
        os.utime(folded, (10**9 + version,) * 2)
        names.append(f"{len(names)}.kymo")
        labels = ["--host", host, "--tag", f"version={version}", "--tag", "service=api"]
        kymo.run("import", folded, "-o", names[-1], "--rate", 1000, *labels)
    kymo.run("export", *names, "--to", "parquet", "-o", "fleet")
    query()
    expected = kymo.stacks(*names)
    assert Stacks((kymo.folder / "flame.folded").read_text()).stacks == sorted(expected.stacks)
    top = {row["function"].lstrip("'"): row for row in sheet("top_functions.csv")}
    assert {f: (int(top[f]["self"]), int(top[f]["total"])) for f in top} == functions_of(expected)
    assert top["f"]["hosts"] == "2"
    worst = sheet("regression.csv")[0]
    assert (worst["function"], worst["old_version"], worst["new_version"]) == ("'=g", "1", "2")
    assert int(worst["new_rate"]) == pytest.approx(9 * int(worst["old_rate"]))
