"""Python's frames among the native ones, for every source."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import MS, PROGRAMS, Started, measured_time, wait_for
from linked import sql
from pythons import VERSIONS, interpreter
from ways import BOTH_WAYS, needs_stops, recorder

HABITS = "python_habits.py"
GAPS = {"[truncated]", "[unknown]", "_PyEval_EvalFrameDefault"}


@pytest.fixture(params=VERSIONS)
def python(request):
    return interpreter(request.param)


def line_of(mark, source=HABITS):
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if mark in text)


def ask(kymo, python, code):
    return kymo.execute(python, "-c", f"import sys, sysconfig; print({code})").stdout.strip()


def record(kymo, python, *arguments, flags=(), way="no perf", script=HABITS):
    kymo.copy(script)
    done = kymo.execute(*recorder(kymo, way), "-q", *flags, "--", python, script, *arguments)
    assert done.stdout == "ok\n"
    return done


def attach(kymo, python, way, script, *arguments):
    """The script begins once the recorder is there."""
    kymo.copy(script)
    code = "import runpy, sys; print(flush=True); input(); del sys.argv[0]; "
    code += "runpy.run_path(sys.argv[0], run_name='__main__')"
    options = kymo.options(stdin=subprocess.PIPE)
    with Started([python, "-c", code, script, *arguments], **options) as program:
        program.stdout.readline()
        with Started([*recorder(kymo, way), "-p", str(program.pid)], **kymo.options()) as started:
            wait_for((kymo.folder / "profile.kymo").exists)
            assert program.communicate("\n")[0] == "ok\n"
            summary = started.communicate(timeout=60)[1]
            assert started.returncode == 0, summary


def need_tracing():
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if scope.exists() and int(scope.read_text()):
        pytest.skip("Yama lets no ordinary user trace a process that is not their child")


def check_times_of_mixed(kymo):
    cpu, waits = kymo.stacks(), kymo.stacks("--metric", "wait")
    assert cpu.is_always("<module>", "main", "squeeze")
    assert waits.is_always("<module>", "main", "doze")
    assert not cpu.weight(lambda frames: "main" in frames and GAPS & {*frames})
    assert not kymo.info()["warnings"]
    inner = line_of("for number in range(20000)", "mixed.py")
    in_loop = " || ".join(f'has_line("mixed.py", {line})' for line in (inner, inner + 1))
    native = cpu.weight(lambda frames: "squeeze" in frames[:-1])
    return cpu, waits, kymo.stacks("--where", in_loop).whole, native


def times_of_mixed_hold(kymo):
    cpu, waits, in_loop, native = check_times_of_mixed(kymo)
    with measured_time():
        for name, percent in ("tally", 50), ("render", 25), ("squeeze", 25):
            assert cpu.percent("main", name) == pytest.approx(percent, abs=4), cpu
        assert cpu.own("tally") > 0.85 * cpu.total("tally") and in_loop > 0.9 * cpu.total("tally")
        assert native > 0.9 * cpu.total("squeeze")
        assert waits.total("main", "doze") == pytest.approx(300 * MS, rel=0.1)


@BOTH_WAYS
def test_the_times_of_mixed(kymo, python, way):
    record(kymo, python, way=way, script="mixed.py")
    times_of_mixed_hold(kymo)


@needs_stops
@BOTH_WAYS
def test_the_times_of_mixed_when_attached(kymo, python, way):
    need_tracing()
    attach(kymo, python, way, "mixed.py")
    times_of_mixed_hold(kymo)


@needs_stops
def test_a_loop_that_keeps_step_with_the_tick_has_its_true_shares(kymo):
    record(kymo, "python3", "rounds", way="perf")
    cpu = kymo.stacks()
    with measured_time():
        shares = [cpu.percent(f"{name}_part") for name in ("first", "second", "third")]
        assert shares == pytest.approx([25, 25, 50], abs=12)


@BOTH_WAYS
def test_the_bytes_of_mixed(kymo, python, way):
    record(kymo, python, way=way, script="mixed.py", flags=["--heap", "--io"])
    leaks = kymo.stacks("--metric", "leak_bytes")
    assert leaks.own("keep_small") == pytest.approx(3_000_000, rel=0.01)
    assert leaks.own("keep_large") == pytest.approx(9_000_000, rel=0.01)
    assert kymo.stacks("--metric", "write_bytes").total("main", "save") == 1_000_000


@needs_stops
@pytest.mark.parametrize("sampler", ["perf", "ptrace", "timer"])
def test_each_sampler_has_qualified_names_in_order_with_callbacks(any_kymo, sampler):
    way = "perf" if sampler == "perf" else "no perf"
    record(any_kymo, "python3", "names", way=way, flags=["--sampler", sampler])
    cpu = any_kymo.stacks()
    assert cpu.is_always("names", "Parser.feed", "Parser.feed.<locals>.inner"), cpu
    assert cpu.total("names", "Parser.Node.\u5f00\u59cb", "burn") > 0
    sorting = cpu.weight(lambda frames: re.search("order;.*qsort.*;compare", ";".join(frames)))
    assert sorting > 0.8 * cpu.total("compare") > 0, cpu


def test_names_and_paths_stay_text(kymo, python):
    record(kymo, python, "names")
    files = sql(kymo, "SELECT DISTINCT file, line FROM kymo_symbols WHERE function = 'made'")
    assert files == [("<b>\x1b[31m$(x)\U0001f600", 2)]
    assert "\x1b" not in kymo.run("report", "--view", "lines", "--limit", "0").stdout


@BOTH_WAYS
def test_a_wait_for_the_gil_is_blamed_on_its_holder(kymo, python, way):
    if ask(kymo, python, "sysconfig.get_config_var('Py_GIL_DISABLED')") == "1":
        pytest.skip("this interpreter has no GIL")
    held_ns = int(record(kymo, python, "gil", flags=["--locks"], way=way).stderr)
    row = kymo.rows("locks")[0]
    assert row["lock"] == "GIL" and row["holder"] == f"hog ({HABITS}:{line_of('# holds')})"
    waits, blames = (kymo.stacks("--metric", name) for name in ("lock_wait", "lock_blame"))
    assert waits.total("patient") > 0.8 * held_ns and blames.total("hog") > 0.8 * held_ns
    assert not kymo.stacks("--metric", "cond_wait").total("patient", "pthread_cond_timedwait")
    assert {"the patient one, by its whole name", "h\u00f6g"} <= thread_names(kymo)


def thread_names(kymo):
    return {row["thread"] for row in kymo.rows("threads", "--metric", "wall")}


@needs_stops
@BOTH_WAYS
def test_the_threads_of_a_running_program_have_their_names(kymo, python, way):
    need_tracing()
    attach(kymo, python, way, HABITS, "gil")
    assert "h\u00f6g" in thread_names(kymo)
    assert kymo.stacks("--thread", "h\u00f6g").total("Thread.run", "hog") > 0


def test_the_task_that_blocks_its_loop_has_the_time(kymo, python):
    record(kymo, python, "tasks")
    cpu, waits = kymo.stacks(), kymo.stacks("--metric", "wait")
    assert cpu.is_always("tasks", "Handle._run", "handle", "parse", "burn"), cpu
    assert cpu.total("parse") > 10 * cpu.total("ticker")
    assert waits.total("Handle._run", "handle") > 100 * MS
    assert "handle" in [row["function"] for row in kymo.rows("waits")]


@BOTH_WAYS
def test_the_workers_of_a_pool_have_frames(kymo, python, way):
    record(kymo, python, "pool", way=way)
    cpu = kymo.stacks()
    for job in ("forked_job", "spawned_job", "served_job"):
        assert cpu.is_always("BaseProcess._bootstrap", "worker", job), cpu


def test_numpy_stands_under_the_line_that_called_it(kymo):
    if kymo.execute("python3", "-c", "import numpy", status=None).returncode:
        pytest.skip("this interpreter has no numpy")
    record(kymo, "python3", "arrays", flags=["--heap"])
    rows = kymo.rows("images", "--where", f'has_line("{HABITS}", {line_of("# sums")})')
    assert rows[0]["image"].startswith("_multiarray_umath")
    own = kymo.rows("lines", "--own-code", "--where", 'has("multiply")')[0]
    assert (own["function"], own["line"]) == ("multiply", line_of("# sums"))
    peak = kymo.rows(
        "lines", "--own-code", "--metric", "alloc_bytes", "--where", '!has("multiply")'
    )
    assert {row["line"]: row["self"] for row in peak if HABITS in row["file"]}[
        line_of("# keeps 8")
    ] == pytest.approx(8e6, rel=0.01)


@pytest.mark.parametrize("sampler", ["timer", pytest.param("ptrace", marks=needs_stops)])
def test_recursion_900_deep_is_whole(kymo, python, sampler):
    record(kymo, python, "deep", flags=["--sampler", sampler])
    for metric, leaf in ("cpu", "burn"), ("wait", "descend"):
        stacks = kymo.stacks("--metric", metric)
        whole = stacks.weight(
            lambda frames: frames.count("descend") == 900 and frames[0] == "_start"
        )
        assert whole > 0.8 * stacks.total(leaf) > 0, stacks


@pytest.mark.parametrize(
    "flags", [["--heap"], pytest.param(["--sampler", "ptrace"], marks=needs_stops)]
)
def test_code_at_a_reused_address_has_its_own_name(kymo, python, flags):
    record(kymo, python, "reused", flags=flags)
    for metric in ["cpu", "alloc_bytes"] if "--heap" in flags else ["cpu"]:
        stacks = kymo.stacks("--metric", metric)
        for number in range(4):
            assert stacks.is_always(f"job_{number}", f"step_{number}"), stacks


def test_objects_count_once_on_the_lines_that_tracemalloc_gives(kymo, python):
    kymo.copy(HABITS)
    *lines, _ = kymo.execute(python, HABITS, "objects", "traced").stdout.splitlines()
    expected = {int(line): int(size) for line, size in map(str.split, lines)}
    assert set(expected) == {line_of(mark) for mark in ("# points", "# texts", "# table")}
    record(kymo, python, "objects", flags=["--heap"])
    leaks = Counter()
    for row in kymo.rows("lines", "--metric", "leak_bytes", "--where", 'has("objects")'):
        leaks[row["line"]] += row["self"] if HABITS in row["file"] else 0
    for line, size in expected.items():
        assert leaks[line] == pytest.approx(size, rel=0.01)
    assert leaks[line_of("# garbage")] < 1000
    assert kymo.stacks("--metric", "mmap_bytes").total("objects") < 100_000


@BOTH_WAYS
def test_threads_that_are_briefer_than_a_tick_have_their_functions(kymo, way):
    record(kymo, "python3", "brief_threads", way=way)
    stacks = kymo.stacks()
    with measured_time():
        assert stacks.total("brief_job") > 300 * MS > 3 * stacks.total("[unsampled]"), stacks


def test_a_greenlets_stack_is_whole(kymo):
    code = "import greenlet; greenlet.greenlet(lambda: sum(range(10**7))).switch()"
    kymo.record("python3", "-c", code)
    stacks = kymo.stacks()
    assert stacks.total("<lambda>") and not stacks.total("[truncated]", "<lambda>"), stacks


RARE_PATHS = """
def rare(gone):
    del gone
    try:
        gone
    except NameError:
        pass
for i in range(300_000):
    rare(i)
(lambda: sum(range(10**7)))()
"""


def test_the_trampolines_for_perf_are_folded_away(kymo, python):
    if ask(kymo, python, "sysconfig.get_config_var('PY_HAVE_PERF_TRAMPOLINE')") != "1":
        pytest.skip("this build has no -X perf")
    kymo.record(python, "-X", "perf", "-c", RARE_PATHS)
    stacks = kymo.stacks()
    assert stacks.total("<module>", "<lambda>") and stacks.total("<module>", "rare"), stacks
    # One is left only for a sample that comes before its function has a frame, or after.
    for name in ("<module>", "<lambda>", "rare"):
        assert not stacks.total(f"py::{name}:<string>", name), stacks


def test_collections_are_spans_with_their_generations(kymo, python):
    record(kymo, python, "collections", flags=["--gc"])
    query = (
        "SELECT generation, collector FROM kymo_gc WHERE leaf(stack) = 'collections' ORDER BY time"
    )
    assert sql(kymo, query) == [(generation, "CPython") for generation in (0, 0, 0, 2, 2)]
    code = "import sys; print(sorted(sys.modules))"
    assert (
        kymo.record(python, "-c", code, flags=["--all"]).stdout
        == kymo.execute(python, "-c", code).stdout
    )


def test_daemon_threads_are_unharmed_at_shutdown(kymo, python):
    record(kymo, python, "shutdown", flags=["--all"])
    assert kymo.stacks("--metric", "write_bytes").total("Thread.run", "shutdown.<locals>.work") > 0


def test_a_script_in_a_virtual_environment(kymo, python):
    kymo.execute(python, "-m", "venv", "--without-pip", "--copies", "environment")
    source = (PROGRAMS / HABITS).read_text()
    kymo.write("script", f"#!{kymo.folder}/environment/bin/python\n{source}").chmod(0o755)
    kymo.record("./script", "names")
    assert kymo.stacks().total("names", "Parser.feed", "burn") > 0


def test_the_interpreters_frames_are_kept_when_asked_for(kymo):
    record(kymo, "python3", "names", flags=["--interpreter-frames"])
    assert kymo.stacks().is_always(
        "PyEval_EvalCode", "_PyEval_EvalFrameDefault", "<module>", "names"
    )


@needs_stops
@pytest.mark.parametrize(
    "way, linking", [("perf", "shared"), ("no perf", "static"), ("no perf", "loaded")]
)
def test_an_embedded_interpreter(kymo, way, linking):
    system = "/usr/bin/python3"
    name = "python" + ask(kymo, system, "sysconfig.get_config_var('LDVERSION')")
    folder = ask(kymo, system, "sysconfig.get_config_var('LIBPL')")
    libraries = {
        "shared": f"-l{name}",
        "static": f"-no-pie {folder}/lib{name}.a -lm -lz -lexpat",
        "loaded": f"-DLOADS='\"lib{name}.so.1.0\"'",
    }
    program = kymo.build(
        "embeds_python.c", f"gcc -O2 -g -rdynamic embeds_python.c {libraries[linking]}"
    )
    done = kymo.execute(
        *recorder(kymo, way), "-q", "--heap", "--", program, env={"PATH": "/usr/bin"}
    )
    assert done.stdout == "ok\n"
    cpu = kymo.stacks()
    for root in ("main", "foreign_thread"):
        assert cpu.total(root, "run_script", "<module>", "script", "native_work") > 0, cpu
    assert not cpu.weight(lambda frames: "native_work" in frames and GAPS & {*frames})


@BOTH_WAYS
def test_an_unknown_version_has_native_stacks_and_a_warning(kymo, way):
    done = kymo.execute(*recorder(kymo, way), "-q", "--all", kymo.build("future_python.c"))
    assert done.stdout == "ok\n" and kymo.stacks().is_always("main", "_PyEval_EvalFrameDefault")
    (warning,) = kymo.info()["warnings"]
    assert "future_python is a version or build of Python" in warning and "upgrade kymo" in warning


def test_views_and_exports_have_the_frames(kymo):
    record(kymo, "python3", "names")
    listing = kymo.run("report", "--view", "source", "--function", "burn").stdout
    assert re.search(r"%.*for _ in range\(20000\):", listing), listing
    rows = json.loads(kymo.run("diff", "profile.kymo", "profile.kymo", "--format", "json").stdout)
    assert "burn" in json.dumps(rows)
    for kind in ("chrome", "firefox", "speedscope", "callgrind"):
        kymo.run("export", "--to", kind, "-o", kind)
        assert "Parser.feed" in (kymo.folder / kind).read_text()
