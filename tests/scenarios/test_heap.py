"""The heap Answers of tests/programs, the heap view, and sampling by bytes."""

import re

import pytest
from harness import PROGRAMS

ALLOCATORS = ["", "libjemalloc.so.2", "libtcmalloc_minimal.so.4"]


def trace(kymo, source, *arguments, flags=("--heap",), build=None, **options):
    done = kymo.record(kymo.build(source, build), *arguments, flags=flags, **options)
    assert options.get("status") or done.stdout == "ok\n"
    return done


def metric(kymo, name):
    return kymo.stacks("--metric", name)


def section(kymo, name):
    return [row for row in kymo.rows("heap") if row["section"] == name]


def warnings_with(kymo, words):
    return [warning for warning in kymo.info()["warnings"] if words in warning]


@pytest.mark.parametrize("sampler", ["auto", "timer"])
def test_every_way_of_allocating_is_counted_once(any_kymo, sampler):
    trace(any_kymo, "alloc_family.cc", flags=["--heap", "--sampler", sampler])
    answer = re.search(r"bytes leaked: (.*);", (PROGRAMS / "alloc_family.cc").read_text())[1]
    expected = {name: int(size) for name, size in re.findall(r"(\w+) (\d+)", answer)}
    leaks = metric(any_kymo, "leak_bytes")
    assert len(expected) == 13
    assert {name: leaks.total("main", name) for name in expected} == expected
    assert leaks.own("via_new") == 10000
    assert leaks.total("via_nothing_left") == 0
    assert metric(any_kymo, "alloc_count").total("via_realloc") == 3
    assert any_kymo.info()["warnings"] == []


@pytest.mark.parametrize(
    "source, arguments, status, expected",
    [
        ("baseline.c", [], 0, {("main", "leak_here"): (100, 100000)}),
        (
            "children.c",
            [],
            0,
            {
                ("main", f"{name}_spin"): (1, 100000)
                for name in ("parent", "forked", "vforked", "spawned")
            },
        ),
        ("debuglink.c", [], 0, {("hidden_spin",): (1, 100000)}),
        (
            "deep_recursion.c",
            [],
            0,
            {("main", "recursion_root", *["descend"] * 2000, "bottom_spin"): (1, 100000)},
        ),
        (
            "dlclose_reuse.c",
            [],
            0,
            {("main", "alpha_leak"): (100, 100000), ("main", "omega_leak"): (300, 300000)},
        ),
        (
            "exec_clean_env.c",
            [],
            0,
            {("main", f"{name}_exec_spin"): (1, 100000) for name in ("before", "after")},
        ),
        ("replaced_library.c", ["delete"], 0, {("main", "original_spin"): (1, 100000)}),
        ("sudden_death.c", ["kill"], -9, {("main", "last_gasp_leak"): (100, 100000)}),
        ("heap_lifetime.c", [], 0, {("first_of_all",): (1, 22), ("last_of_all",): (1, 33)}),
        ("heap_habits.c", ["forking"], 0, {("leak_1000",): (1, 1000), ("leak_10",): (3, 30)}),
        ("heap_habits.c", ["spawning"], 0, {("leak_100",): (3, 300)}),
        ("heap_habits.c", ["jumping"], 0, {("leak_100",): (1, 100)}),
        ("heap_habits.c", ["crowding"], 0, {("leak_1",): (6000, 6000)}),
        (
            "heap_habits.c",
            ["shifting"],
            0,
            {
                ("main", "outer_a", "inner_a", "leak_1"): (3000, 3000),
                ("main", "outer_b", "inner_b", "leak_1"): (1000, 1000),
                ("coroutine", "leak_10"): (1, 10),
            },
        ),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, list) else str(value)[:18],
)
@pytest.mark.parametrize("flag", ["--sampler=auto", "--no-cpu"])
def test_leaks_are_exact(kymo, flag, source, arguments, status, expected):
    trace(kymo, source, *arguments, flags=["--heap", flag], status=status)
    counts, sizes = metric(kymo, "leak_count"), metric(kymo, "leak_bytes")
    assert {chain: (counts.total(*chain), sizes.total(*chain)) for chain in expected} == expected
    assert counts.total("keep_until_end") == 0
    assert section(kymo, "unknown_frees") == []


def test_brief_threads_leak_nothing(kymo):
    trace(kymo, "thread_churn.c")
    assert metric(kymo, "alloc_bytes").total("brief_worker") == 64000
    assert metric(kymo, "leak_count").total("brief_worker") == 0


def test_blocks_that_threads_trade_are_all_matched(kymo):
    trace(kymo, "heap_habits.c", "trading")
    sizes = {row["name"]: row["count"] for row in section(kymo, "allocation_sizes")}
    assert sizes["up to 32 B"] == 400000
    assert metric(kymo, "leak_count").total("trade") == 0
    assert section(kymo, "unknown_frees") == []


def test_alloc_storm_in_metrics_view_and_summary(kymo):
    summary = trace(
        kymo, "alloc_storm.c", 200000, 2, build="cc -O2 -g -pthread alloc_storm.c"
    ).stderr
    counts = metric(kymo, "alloc_count")
    assert counts.own("make_node") == 400000
    assert len([frames for frames, _ in counts.stacks if frames[-1] == "make_node"]) == 256
    leaks = metric(kymo, "leak_bytes")
    assert (leaks.total("make_node"), leaks.total("leak_here")) == (0, 48000)
    peak = metric(kymo, "peak_bytes")
    assert (peak.own("hold_peak"), peak.total("make_node")) == (64 << 20, 0)

    (peak_row,) = section(kymo, "peak")
    assert peak_row["bytes"] == peak.whole and "in alloc_storm" in peak_row["name"]
    assert peak_row["pid"] == kymo.rows("threads")[0]["pid"]
    over_time = [row["bytes"] for row in section(kymo, "over_time")]
    assert max(over_time) == peak.whole and any(500000 < size < 1300000 for size in over_time)
    assert section(kymo, "allocated")[0]["count"] == counts.whole
    assert section(kymo, "allocators")[1]["name"] == "make_node"
    assert section(kymo, "leakers")[1]["name"] == "leak_here"
    assert ("up to 64 B", 1000) in [
        (row["name"], row["count"]) for row in section(kymo, "leak_sizes")
    ]
    assert re.search(r"heap: peak 64.0 MiB, leaked 5\d.\d KiB in 1,00\d blocks", summary)


def test_temporary_blocks_and_unknown_frees(kymo):
    trace(kymo, "heap_habits.c", "passing")
    temporary = metric(kymo, "temp_count")
    assert (temporary.own("use_briefly"), temporary.own("use_in_turn")) == (100, 0)
    assert section(kymo, "unknown_frees")[0]["count"] == 1


def test_mappings_are_split_and_moved(kymo):
    trace(kymo, "heap_habits.c", "mapping")
    mapped = metric(kymo, "mmap_bytes")
    assert (mapped.own("map_pages"), mapped.own("grow_pages")) == (16 * 4096, 50 * 4096)
    assert section(kymo, "kept_mapped")[0]["bytes"] == 57 * 4096


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_new_and_delete_over_each_allocator(kymo, allocator):
    done = trace(kymo, "new_forms.cc", env={"LD_PRELOAD": allocator})
    assert "cannot be preloaded" not in done.stderr
    assert metric(kymo, "alloc_bytes").own("pair_up") == 12 * 128
    leaks = metric(kymo, "leak_bytes")
    assert (leaks.total("pair_up"), leaks.own("after_failure")) == (0, 77)
    assert metric(kymo, "mmap_bytes").whole == 0


def test_a_linked_allocator_is_traced(kymo):
    build = "gcc -O2 -g -no-pie -fno-pie -pthread heap_habits.c -l:libjemalloc.so.2"
    trace(kymo, "heap_habits.c", "forking", build=build)
    assert metric(kymo, "leak_bytes").own("leak_1000") == 1000
    assert kymo.info()["warnings"] == []


def test_an_allocator_in_the_program_is_a_warning(kymo):
    trace(kymo, "own_allocator.c")
    assert warnings_with(kymo, "own_allocator defines its own malloc")
    assert metric(kymo, "mmap_bytes").own("mmap_user") == 8388608


@pytest.mark.parametrize("shell", [[], ["sh", "-c", '"$0"; true'], ["env", "PATH=."]])
def test_a_static_binary_is_a_warning(kymo, shell):
    program = kymo.build("static_binary.c")
    kymo.record(*shell, program[2:] if "env" in shell else program, flags=["--heap"])
    assert warnings_with(kymo, "static_binary is statically linked")


def test_sampling_estimates_without_bias(kymo):
    program = kymo.build("alloc_storm.c", "cc -O2 -g -pthread alloc_storm.c")
    kymo.record(program, flags=["--heap=16k", "--no-cpu"])
    # Sizes are uniform from 16 to 255. The standard error is 0.6%, and 0.8% for the count.
    assert metric(kymo, "alloc_bytes").own("make_node") == pytest.approx(3e6 * 135.5, rel=0.05)
    assert metric(kymo, "alloc_count").own("make_node") == pytest.approx(3e6, rel=0.05)
    assert metric(kymo, "leak_bytes").own("make_node") == 0
    assert metric(kymo, "peak_bytes").own("hold_peak") == 64 << 20
    assert "estimates" in kymo.run("report", "--metric", "leak_bytes").stdout


def test_dense_sampling_matches_every_free(kymo):
    trace(kymo, "heap_habits.c", "trading", flags=["--heap=2"])
    assert metric(kymo, "leak_count").total("trade") == 0
    assert metric(kymo, "alloc_count").total("trade") > 500000


@pytest.mark.costly
def test_allocation_counts_agree_with_valgrind(kymo):
    script = (PROGRAMS / "orders.sql").read_text()
    script = re.sub(r"\d{5,}", "2000", script)
    valgrind = ["valgrind", "--run-libc-freeres=no", "--undef-value-errors=no"]
    log = kymo.execute(*valgrind, "sqlite3", ":memory:", input=script).stderr
    kymo.record("sqlite3", ":memory:", flags=["--heap"], input=script)
    counted = int(re.search(r"total heap usage: ([\d,]+)", log)[1].replace(",", ""))
    # SQLite asks for usable sizes, which differ under valgrind, and so skips a few reallocs.
    assert metric(kymo, "alloc_count").whole == pytest.approx(counted, rel=0.01)


def test_a_library_that_binds_past_the_hooks_is_a_warning(kymo):
    script = "import ctypes, os; ctypes.CDLL('libm.so.6', os.RTLD_DEEPBIND)"
    kymo.record("python3", "-c", script, flags=["--heap"])
    assert warnings_with(kymo, "libm.so.6 was loaded with RTLD_DEEPBIND")


def test_blocks_of_a_program_that_outlives_the_recording_come_with_a_warning(kymo):
    kymo.record("sleep", "1.5", flags=["--heap", "--duration", "700ms"])
    assert warnings_with(kymo, "counts as a leak")


def test_the_cost_of_tracing_is_one_frame_in_cpu_stacks(kymo):
    trace(kymo, "alloc_storm.c", 1000000, build="cc -O2 -g -pthread alloc_storm.c")
    stacks = kymo.stacks()
    assert stacks.total("make_node", "[kymo]") > 0
    assert "stack_of_call" not in stacks.names()


def test_a_recording_without_a_heap_says_how_to_get_one(kymo):
    kymo.record("true")
    for arguments in (["--metric", "leak_bytes"], ["--view", "heap"]):
        assert "--heap" in kymo.refuses("report", *arguments, status=1)


@pytest.mark.parametrize("value", ["0", "-1", "1kx", "1ms", "", "99999999999"])
def test_a_bad_interval_is_refused(kymo, value):
    assert "--heap takes" in kymo.refuses("record", f"--heap={value}", "true", status=125)


def test_the_summary_says_that_the_peak_is_of_one_process_and_the_leaks_of_all(kymo):
    summary = trace(kymo, "children.c").stderr
    assert re.search(r"peak .* in one process; 4 processes together leaked", summary), summary
