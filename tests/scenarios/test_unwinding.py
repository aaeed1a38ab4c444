"""Stacks through code from different compilers, linkers and hands, and on real programs."""

import re

import pytest
from harness import PROGRAMS, measured_time
from machine import allows_perf, need_perf


def rounds(kymo):
    """Enough of cpu_split for about 80 samples. The timer takes one a tick."""
    return 40 if allows_perf(kymo) else 200


@pytest.mark.parametrize(
    "compiler",
    [
        "gcc -O0 -g",
        "gcc -O2 -gdwarf-4 -no-pie",
        "gcc -O2 -g -gz -flto",
        "gcc -O2 -g -gsplit-dwarf",
        "gcc -O2 -g -static-pie",
        "gcc -O2 -g -fno-asynchronous-unwind-tables",
        "gcc -O2 -g -Wl,--no-eh-frame-hdr",
        "clang -O2 -g -fuse-ld=lld",
        "clang -O1 -gdwarf-4 -fno-omit-frame-pointer",
    ],
)
def test_every_kind_of_build_has_whole_stacks_with_inlined_calls(kymo, compiler):
    # The runtime enters no static program, and reads only the CFI that the loader leads to.
    if re.search("static|no-asynchronous|no-eh-frame", compiler):
        need_perf(kymo)
    stacks = kymo.profile("cpu_split.c", rounds(kymo), build=f"{compiler} cpu_split.c")
    assert stacks.is_always("_start", "main", *["descend"] * 20, "round_of_work", "burn_60"), stacks
    assert stacks.total("burn_60", "mix") > 0
    assert kymo.info()["warnings"] == []


def test_a_build_with_frame_pointers_and_no_cfi_has_whole_stacks(kymo):
    build = "gcc -O0 -fno-asynchronous-unwind-tables cpu_split.c"
    stacks = kymo.profile("cpu_split.c", 40, build=build)
    assert stacks.is_always("_start", "main", *["descend"] * 20, "round_of_work", "burn_60"), stacks


@pytest.mark.parametrize("flags", ["-O2", "-O0"])
def test_unusual_frames_are_crossed_or_marked_but_never_guessed(kymo, flags):
    program = kymo.build("odd_frames.c", f"gcc {flags} -g odd_frames.c")
    # The timer needs several runs to take as many samples as perf, and so to earn the warning.
    runs = 1 if allows_perf(kymo) else 4
    assert kymo.record("sh", "-c", f"{program};" * runs).stdout == "ok\n" * runs
    stacks = kymo.stacks()
    assert stacks.is_always("_start", "main", "by_rbx", "under_rbx_spin"), stacks
    assert stacks.is_always("_start", "main", "realigned", "under_realigned_spin"), stacks
    assert stacks.is_always("_start", "main", "call_bare", "bare_leaf"), stacks
    assert stacks.is_always("_start", "main", "call_bare", "framed_leaf"), stacks
    with measured_time():
        assert stacks.total("main", "call_bare", "late_frame_leaf") > 0.9 * stacks.total(
            "late_frame_leaf"
        )
    assert stacks.is_always("coroutine", "coroutine_spin")
    assert stacks.total("[truncated]", "coroutine") == 0, stacks
    cut = stacks.total("[truncated]", "opaque_leaf")
    assert cut and cut + stacks.total("call_bare", "opaque_leaf") == stacks.total("opaque_leaf")
    assert any("[truncated]" in warning for warning in kymo.info()["warnings"])


@pytest.mark.parametrize("turn_us", [100_000, 700])
def test_a_long_stack_is_not_completed_with_another_callers_frames(kymo, turn_us):
    stacks = kymo.profile("two_roots.c", turn_us)
    assert stacks.total("left_spin") and stacks.total("right_spin")
    crossed = stacks.total("left_root", "right_spin") + stacks.total("right_root", "left_spin")
    with measured_time():
        assert crossed <= 0.1 * stacks.whole, stacks
    if turn_us > 10_000:
        with measured_time():
            assert stacks.percent("left_root", "left_spin") > 30


def whole_share(stacks):
    user = stacks.weight(lambda frames: frames[0] not in ("[kernel]", "[unsampled]"))
    return 1 - stacks.weight(lambda frames: frames[0] in ("[truncated]", "[unknown]")) / user


@pytest.mark.costly
def test_stripped_sqlite3_has_stacks_that_reach_its_entry(any_kymo):
    done = any_kymo.record("sqlite3", ":memory:", input=(PROGRAMS / "orders.sql").read_text())
    assert done.stdout == "50021|44955000.0\n807978\n"
    stacks = any_kymo.stacks()
    # The rest is reading the input, and freeing the database.
    assert stacks.total("__libc_start_main", "sqlite3_step") >= 0.9 * (
        stacks.whole - stacks.weight(lambda frames: frames[0] in ("[kernel]", "[unsampled]"))
    )
    assert whole_share(stacks) >= 0.99


def test_python_has_whole_stacks(kymo):
    code = "import json\nfor i in range(60000): json.loads(json.dumps([i]))"
    kymo.record("python3", "-c", code, flags=["--interpreter-frames"])
    stacks = kymo.stacks()
    with measured_time():
        assert stacks.percent("Py_BytesMain", "_PyEval_EvalFrameDefault") > 60
    assert whole_share(stacks) >= 0.99


def test_the_threads_of_xz_have_whole_stacks(kymo):
    kymo.shell("seq 600000 > numbers")
    kymo.record("xz", "-T2", "-2", "--block-size=500KiB", "numbers")
    stacks = kymo.stacks()
    with measured_time():
        assert stacks.percent("start_thread") > 70
    assert whole_share(stacks) >= 0.99
    assert len(kymo.rows("threads")) >= 3


def test_a_parallel_build_is_followed_into_every_process(kymo):
    kymo.copy("case.h", "children.c", "huge_frame.c", "signal_frames.c", "dlclose_reuse.c")
    targets = ["children", "huge_frame", "signal_frames", "dlclose_reuse"]
    kymo.record("make", "-j2", "CFLAGS=-O2 -g", *targets)
    rows = kymo.rows("threads")
    assert sum(row["process"] == "cc1" for row in rows) == 4
    assert {"make", "as", "ld"} <= {row["process"] for row in rows}
    assert whole_share(kymo.stacks()) >= 0.9
