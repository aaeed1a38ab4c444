"""A program's own events reach the file and the views, with the recorder and without it."""

import os
import random
import re
import shutil
import signal

import pytest
from harness import MS, PROGRAMS, ROOT, measured_time
from linked import build_linked, python_module, run_linked, sql

both_ways = pytest.mark.parametrize("way", ["record", "output"])
all_ways = pytest.mark.parametrize("way", ["record", "record --sampler timer --heap", "output"])
both_samplers = pytest.mark.parametrize("way", ["record", "record --sampler timer"])


@pytest.fixture(scope="module")
def built(make_kymo):
    kymo = make_kymo()
    build_linked(kymo, "events.c")
    build_linked(kymo, "own_events.c")
    return kymo.folder


@pytest.fixture
def play(kymo, built):
    shutil.copy(built / "own_events", kymo.folder)
    return lambda way, *scene, **options: run_linked(kymo, way, "./own_events", *scene, **options)


def listing(kymo, *arguments):
    return [(row["event"], row["fields"]) for row in kymo.rows("events", *arguments)]


@both_ways
def test_the_answer_holds_through_sql_the_views_and_python(any_kymo, built, way):
    kymo = any_kymo
    run_linked(kymo, way, built / "events", 3000)
    info = kymo.info()
    assert (info["complete"], info["lost"], info["exit_status"]) == (True, 0, 0)
    assert not info["warnings"]
    query = "SELECT count(*), sum(key), sum(result = 'miss'), sum(cost), min(shelf), max(shelf)"
    assert sql(kymo, query + " FROM lookup") == [(1000, 499500, 250, 500.0, "users", "users")]
    assert sql(kymo, "SELECT count(*) FROM tick") == [(3000,)]
    results = ["hit" if key % 4 else "miss" for key in range(1000)]
    assert listing(kymo) == [
        *(("lookup", f"key={i} result={r} cost=0.5 shelf=users") for i, r in enumerate(results)),
        ("[mark]", "name=warm"),
        *(("tick", f"turn={i} lane={i & 7}") for i in range(3000)),
    ]
    assert [(row["zone"], row["count"]) for row in kymo.rows("zones")] == [("fill", 1)]
    assert [row["mark"] for row in kymo.rows("marks")] == ["warm"]
    read = python_module(kymo).read
    rows = list(read(kymo.folder / "profile.kymo", "lookup"))
    assert [row[3:] for row in rows] == [(i, r, 0.5, "users") for i, r in enumerate(results)]
    assert [(row.time,) for row in rows] == sql(kymo, "SELECT time FROM lookup")
    assert [row.turn for row in read(kymo.folder / "profile.kymo", "tick")] == list(range(3000))


def test_the_listing_takes_filters_and_limits(kymo, built):
    run_linked(kymo, "record", built / "events", 10)
    assert len(listing(kymo, "--where", 'result == "miss"')) == 250
    assert len(listing(kymo, "--where", 'zone == "fill"')) == 1000
    assert len(listing(kymo, "--metric", "tick")) == 10
    assert "Showing the first 5" in kymo.run("report", "--view", "events", "--limit", 5).stdout
    assert "kye" in kymo.run("report", "--view", "events", "--where", "kye", status=2).stderr


def test_other_programs_get_no_variables_and_under_perf_alone_no_runtime(kymo, perf_allowed):
    maps = kymo.record("cat", "/proc/self/maps", flags=["--sampler", "perf"]).stdout
    assert "kymo-runtime" not in maps
    assert kymo.record("env").stdout == kymo.execute("env").stdout
    assert "libkymo" in kymo.refuses("report", "--view", "events", status=1)


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config_builds_a_program_in_place(make_kymo, static):
    kymo = make_kymo(as_root=os.geteuid() == 0)
    libraries = "$(pkg-config --libs kymo)"
    if static:
        libraries = f"-Wl,-Bstatic {libraries} -Wl,-Bdynamic"
    kymo.shell(
        f"cc -O2 {PROGRAMS}/events.c $(pkg-config --cflags kymo) {libraries} -o events",
        env={"PKG_CONFIG_PATH": f"{ROOT}/build/lib/pkgconfig"},
    )
    assert ("libkymo" in kymo.execute("ldd", "events").stdout) != static
    for way in ("record", "output"):
        run_linked(kymo, way, "./events", len(way))
        assert kymo.info()["tables"]["lookup"] == 1000


def test_a_wholly_static_program_runs_and_the_recording_says_what_is_missing(kymo, perf_allowed):
    build_linked(kymo, "events.c", flags="-static", static=True)
    run_linked(kymo, "record", "./events", 10)
    assert any("-static" in warning for warning in kymo.info()["warnings"])
    assert "-static" in run_linked(kymo, "output", "./events", 10).stderr


@pytest.mark.costly
def test_eight_threads_emit_ten_million_events_in_order(kymo, play):
    each = 1_250_000
    play("record", "threads", each)
    assert kymo.info()["lost"] == 0
    script = "$KYMO sql profile.kymo 'SELECT who, turn FROM step' --format csv"
    check = "awk -F, 'NR > 1 && $2 + 0 != n[$1]++ { bad++ } END { print NR - 1, bad + 0 }'"
    assert kymo.shell(f"{script} | {check}").stdout == f"{8 * each} 0\n"


@both_ways
def test_sigkill_loses_nothing(kymo, play, way):
    play(way, "killed", 20000, status=-signal.SIGKILL)
    rows = sql(kymo, "SELECT count(*), max(turn) FROM step GROUP BY thread")
    assert rows == [(20000, 19999)] * 9
    assert sql(kymo, "SELECT name, unfinished FROM kymo_zones") == [("doomed", 1)]
    assert listing(kymo, "--thread", "walker", "--limit", 1)


@all_ways
def test_events_from_signal_handlers_are_kept(kymo, play, way):
    counts = [(int(word),) for word in play(way, "signals").stdout.split()]
    assert sql(kymo, "SELECT count(*) FROM step GROUP BY who ORDER BY who") == counts
    assert kymo.info()["lost"] == 0


@all_ways
def test_events_after_fork_and_exec_are_kept(kymo, play, way):
    play(way, "forks")
    rows = sql(kymo, "SELECT who, process FROM step ORDER BY time")
    assert [who for who, _ in rows] == [1, 2, 0, 1]
    assert len({process for _, process in rows}) == 3


@both_ways
def test_libraries_share_tables_and_may_differ_or_be_unloaded(kymo, play, way):
    build_linked(kymo, "own_events_plugin.c", "same.so", "-shared -fPIC", static=way == "record")
    build_linked(kymo, "own_events_plugin.c", "other.so", "-shared -fPIC -DOTHER")
    play(way, "plugins", "./same.so", "./other.so", "./same.so")
    assert sql(kymo, "SELECT turn FROM step") == [(0,), (1,), (2,), (1,), (2,)]
    assert sql(kymo, 'SELECT "where" FROM step_2') == [("elsewhere",)]
    (warning,) = kymo.info()["warnings"]
    assert "step has two different declarations" in warning


@all_ways
def test_every_type_label_and_stack_comes_back(kymo, play, way):
    play(way, "values")
    every, *touches, counter, resources = listing(kymo)
    assert every[1] == (
        f"tiny=-128 low={-2**63} high={2**64 - 1} half=0.5 real=-1e+300 class=true lambda=None "
        "time_2=42 _size=4096 count=65535"
    )
    blocks = [re.fullmatch(r"block=(\S+) stack=.*main;values;toucher", f)[1] for _, f in touches]
    assert blocks == ["0x10", "0x10(first)", "0x10(second)", "0x10"]
    for label, count in (("first", 1), ("second", 1), ("[no label]", 2)):
        assert len(listing(kymo, "--where", f'label(block) == "{label}"')) == count
    assert counter == ("[counter]", "name=queue value=2.5")
    assert int(re.search(r"name=end .*peak_memory=(\d+)", resources[1])[1]) > 100_000
    module = python_module(kymo)
    (row,) = module.read(kymo.folder / "profile.kymo", "every")
    assert row[3:] == (-128, -(2**63), 2**64 - 1, 0.5, -1e300, True, "None", 42, 4096, 65535)
    assert row.class_ is True and row.lambda_ is module.EveryLambda.None_
    assert 'Each type, "quoted" \\' in type(row).__doc__


def test_any_text_is_kept_or_cut_and_marked(kymo, play):
    generator = random.Random(6)
    sizes = [0, 1, 1023, 1024, 1025, 5000, *(generator.randrange(700) for _ in range(100))]
    texts = ["".join(generator.choices("ab \"'\\\n\x1b,é字", k=size)) for size in sizes]
    texts += ["a" * 1024, "a" * 1025]
    play("record", "texts", *texts, os.fsdecode(b"bad\xff"))
    rows = [row[3:] for row in python_module(kymo).read(kymo.folder / "profile.kymo", "say")]
    assert rows[len(texts) :] == [("bad\ufffd", "bad\ufffd"), ("", "")]
    for text, (copied, interned) in zip(texts, rows):
        assert copied == interned
        if len(text.encode()) <= 1024:
            assert copied == text
        else:
            assert copied.endswith("[cut]") and text.startswith(copied[:-5])
            assert 1020 < len(copied.encode()) <= 1024
    assert len(sql(kymo, "SELECT * FROM say")) == len(listing(kymo)) == len(rows)
    assert "\x1b" not in kymo.run("report", "--view", "events").stdout


@both_samplers
def test_zones_nest_and_samples_group_by_them(kymo, play, way):
    play(way, "zones")
    outer, inner = kymo.rows("zones")
    assert (outer["zone"], outer["count"], inner["count"]) == ("outer", 1, 10)
    assert outer["self"] == outer["total"] - inner["total"] and inner["self"] == inner["total"]
    durations = sorted(d for d, in sql(kymo, "SELECT duration FROM kymo_zones WHERE depth = 1"))
    assert [inner[key] for key in ("min", "p50", "p90", "p99")] == [
        durations[rank] for rank in (0, 4, 8, 9)
    ]
    assert durations[0] > 19 * MS
    inner_ns, outer_ns = (
        kymo.stacks("--where", f'zone == "{zone}"').whole for zone in ("inner", "outer")
    )
    with measured_time():
        assert inner_ns == pytest.approx(200 * MS, rel=0.3)
        assert outer_ns == pytest.approx(100 * MS, rel=0.4)
    assert {"inner", "outer"} <= {row["zone"] for row in kymo.report("--by", "zone")["rows"]}


@pytest.mark.parametrize(
    "kinds, expected",
    [
        ("net", "step spin [mark]"),
        (" DISK, ", "seek [mark]"),
        ("-net,-marks", "seek"),
        ("none", ""),
        ("none,disk", "seek"),
        ("all,-disk", "step spin [mark]"),
    ],
)
def test_kinds_are_chosen_by_option_or_variable(kymo, play, kinds, expected):
    kymo.record("./own_events", "kinds", flags=[f"--events={kinds}"], env={"KYMO_EVENTS": "disk"})
    assert [event for event, _ in listing(kymo)] == expected.split()
    play("output", "kinds", env={"KYMO_EVENTS": kinds})
    assert [event for event, _ in listing(kymo)] == expected.split()
    assert not kymo.info()["warnings"]


def test_calls_switch_kinds_and_an_unknown_kind_is_named(kymo, play):
    play("record --events net,nte", "kinds", "switch")
    assert [event for event, _ in listing(kymo)] == ["seek", "[mark]"]
    assert any("'nte'" in warning and "disk" in warning for warning in kymo.info()["warnings"])


@all_ways
def test_a_pause_leaves_out_events_and_samples(kymo, play, way):
    play(way, "paused")
    assert sql(kymo, "SELECT turn FROM step") == [(1,), (3,)]
    assert way == "output" or kymo.stacks().total("burn") < 20 * MS


@both_samplers
def test_generated_code_has_the_name_of_its_time(kymo, play, way):
    play(way, "generates")
    for name, other in (("first", "second"), ("second", "first")):
        stacks = kymo.stacks("--where", f'zone == "{name}"')
        assert stacks.own(name) and not stacks.own(other)
        with measured_time():
            assert stacks.own(name) > 10 * MS
    with measured_time():
        assert kymo.stacks("--where", 'file == "script.x" && line == 11').whole > 20 * MS


@pytest.mark.parametrize(
    "way, env, exists",
    [
        ("record", {}, "1"),
        ("output", {"KYMO_BUFFER": "64k"}, "1"),
        ("output", {"KYMO_OPEN": "lazy"}, "0"),
    ],
)
def test_a_flush_puts_events_in_the_file(kymo, play, way, env, exists):
    printed = play(way, "flushes", "profile.kymo", env=env).stdout.strip()
    assert way == "record" or printed == exists
    assert sql(kymo, "SELECT turn FROM step", "copy.kymo") == [(0,)]
    assert sql(kymo, "SELECT turn FROM step") == [(0,), (1,)]


@both_ways
def test_the_program_notices_nothing(kymo, play, way):
    alone = kymo.execute("./own_events", "looks", status=3)
    assert not (kymo.folder / "profile.kymo").exists()
    done = play(way, "looks", status=3)
    assert (done.stdout, done.stderr) == (alone.stdout, "")
    assert kymo.info()["exit_status"] == 3


def test_the_search_for_the_recorder_is_not_the_programs_io(kymo, built):
    shutil.copy(built / "events", kymo.folder)
    kymo.record("sh", "-c", "sh -c './events; true'; true", flags=["--io"])
    assert listing(kymo, "--limit", "1")
    assert not [row for row in kymo.rows("io") if row["file"].startswith("/proc/")]


@pytest.mark.parametrize(
    "env, cause",
    [
        ({"KYMO_OUTPUT": "no/such.kymo"}, "no/such.kymo: No such file"),
        ({"KYMO_OUTPUT": "no/such.kymo", "KYMO_OPEN": "lazy"}, "no/such.kymo: No such file"),
        ({"KYMO_OUTPUT": "/dev/full"}, "No space left"),
        ({"KYMO_BUFFER": "lots"}, "KYMO_BUFFER is not a size"),
    ],
)
def test_a_bad_setting_is_told_once_and_the_program_runs_on(play, env, cause):
    (line,) = play("output", "threads", 100000, env=env).stderr.splitlines()
    assert line.startswith("kymo: ") and cause in line


def test_a_dash_prints_events_as_text(kymo, play):
    def printed(*scene):
        lines = play("output", *scene, env={"KYMO_OUTPUT": "-"}).stdout.splitlines()
        return [re.fullmatch(r"\d+\.\d{9} \d+ (.*)", line)[1] for line in lines]

    assert printed("kinds") == ["step who=0 turn=0", "spin turn=0", "seek", 'mark name="here"']
    assert printed("texts", 'a"\x1b')[0] == r'say text="a\"\x1b" topic="a\"\x1b"'
    assert "real=-1e+300 class=true lambda=None" in printed("values")[0]
    assert printed("paused") == ["step who=0 turn=1", "step who=0 turn=3"]


def test_the_example_allocator_shows_its_leak(kymo):
    kymo.write("allocator.c", (ROOT / "examples" / "allocator.c").read_text())
    build_linked(kymo, "allocator.c")
    run_linked(kymo, "record", "./allocator")
    query = "SELECT size, count(*) FROM take WHERE source = 'fresh' GROUP BY size"
    assert sql(kymo, query) == [(32, 50), (1024, 100)]
    assert kymo.stacks("--metric", "take.size").total("parse") == 100 * 50 * 32
    rows = kymo.report("--metric", "take", "--by", "label(pool)")["rows"]
    assert [tuple(row.values())[:2] for row in rows] == [
        ("tokens", 5000),
        ("replies", 100),
    ]
    assert sql(kymo, "SELECT count(*) FROM request WHERE route = '/order'") == [(50,)]
    assert "(replies)" in listing(kymo, "--where", "size == 1024")[0][1]


def test_a_labelled_lock_is_named_by_its_label(kymo):
    kymo.write(
        "locked.c",
        """#include <kymo.h>
        #include <pthread.h>
        #include <time.h>
        pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
        static void *give_up(void *unused) {
            struct timespec limit;
            clock_gettime(CLOCK_REALTIME, &limit);
            pthread_mutex_timedlock(&mutex, &limit);
            return unused;
        }
        int main(void) {
            pthread_mutex_lock(&mutex);
            for (int i = 0; i < 3; i++) {
                pthread_t thread;
                pthread_create(&thread, NULL, give_up, NULL);
                pthread_join(thread, NULL);
                kymo_label(&mutex, "ledger");
            }
        }""",
    )
    build_linked(kymo, "locked.c")
    run_linked(kymo, "record --locks", "./locked")
    counts = {row["lock"]: row["count"] for row in kymo.rows("locks") if row["kind"] == "mutex"}
    assert counts == {"mutex": 1, "ledger": 2}
