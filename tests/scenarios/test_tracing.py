"""--trace counts every call, and leaves the program as it was."""

import re
from collections import Counter

import pytest
from harness import MS, Started
from linked import build_linked, sql
from machine import need_perf
from tracing import call_counts, needs_patches, trace, warnings
from ways import BOTH_WAYS

pytestmark = needs_patches

HABITS = """registers exceptions jumps tail_calls recursion cancellation signals children
    switched_stacks backtraces""".split()
BUILDS = ["g++ -O2", "g++ -O0", "clang++ -O2 -w", "g++ -O2 -fcf-protection -no-pie"]


@pytest.fixture(scope="module")
def habits(make_kymo):
    kymo = make_kymo()
    kymo.build("traced_habits.cc")
    return kymo


@pytest.mark.parametrize("build", BUILDS)
def test_every_habit_works_and_every_call_is_counted(kymo, build):
    program = kymo.build("traced_habits.cc", f"{build} -g -pthread traced_habits.cc")
    alone = kymo.execute(program, *HABITS).stdout
    assert trace(kymo, "t_*", program, *HABITS).stdout == alone
    said = (line.split() for line in alone.splitlines() if line[0] != "#")
    assert call_counts(kymo) == {name: int(count) for name, count in said}


def test_every_function_of_every_library_can_be_traced(habits):
    arguments = [name for name in HABITS if name != "registers"]
    alone = habits.execute("./traced_habits", *arguments).stdout
    assert trace(habits, "*", "./traced_habits", *arguments, flags=["--all"]).stdout == alone
    counts = call_counts(habits)
    assert (counts["t_thrower"], counts["__cxa_throw"], counts["raise"]) == (500, 100, 100)


def test_a_call_that_is_left_early_ends_then(habits):
    trace(habits, "t_*", "./traced_habits", "exceptions", "jumps", "cancellation", "signals")
    query = "SELECT name, min(depth), max(depth), sum(unfinished) FROM kymo_zones GROUP BY 1"
    assert {name: rest for name, *rest in sql(habits, query)} == {
        "t_catcher": [0, 0, 0],
        "t_thrower": [1, 5, 0],
        "t_lander": [0, 0, 0],
        "t_leaper": [1, 4, 0],
        "t_sleeper": [0, 0, 0],
        "t_quitter": [0, 0, 0],
        "t_raiser": [0, 0, 0],
        "t_handler": [1, 1, 0],
    }


@pytest.mark.parametrize("sampler", ["perf", "timer", "ptrace"])
def test_stacks_are_whole_through_traced_functions(habits, sampler):
    if sampler == "perf":
        need_perf(habits)
    flags = ["--sampler", sampler, "--heap", "--trace=t_*"]
    habits.record("./traced_habits", "work", flags=flags)
    cpu = habits.stacks()
    assert sql(habits, "SELECT name FROM kymo_processes") == [("traced_habits",)]
    assert cpu.is_always("main", "work()", "t_outer", "t_worker", "t_burner"), cpu
    assert not cpu.total("[truncated]") + cpu.total("[unknown]"), cpu
    assert habits.stacks("--metric", "wait").is_always("main", "t_outer", "t_worker", "usleep")
    assert habits.stacks("--metric", "alloc_bytes").total("main", "work()", "t_outer") == 1 << 20


def test_a_threshold_keeps_the_slow_calls_and_counts_all(habits):
    trace(habits, "t_*", "./traced_habits", "work", flags=["--trace-threshold=50ms"])
    assert {"t_outer", "t_worker"} <= set(kept := call_counts(habits))
    assert kept.get("t_burner", 0) < 100
    rows = {row["zone"]: row for row in habits.rows("zones")}
    burner = rows["t_burner"]
    assert burner["count"] == 400_000 and 0 < burner["p50"] <= burner["p99"] < 50 * MS
    assert rows["t_worker"]["self"] == rows["t_worker"]["total"] - burner["total"]
    assert (habits.folder / "profile.kymo").stat().st_size < 200_000


def test_a_very_brief_function_gets_a_warning(kymo):
    kymo.write("b.c", "int f(int n) { return n; } int main() { for (int i = 1e5; f(i); i--); }")
    kymo.shell("cc b.c -o b")
    trace(kymo, "f", "./b")
    # On a busy machine the mean may be anything.
    warned = "tracing distorts" in warnings(kymo)
    assert warned == (sql(kymo, "SELECT avg(duration) FROM kymo_zones")[0][0] < 200)


@BOTH_WAYS
def test_libraries_that_come_and_go_are_traced_from_their_constructors_on(kymo, way):
    kymo.write(
        "plugin.c",
        """static int calls; static int step(void) { return ++calls; }
        __attribute__((constructor)) static void begin(void) { step(); }
        int entry(void) { return step(); }""",
    )
    kymo.write(
        "host.c",
        """#include <dlfcn.h>
        int main(void) { for (int i = 0; i < 6; i++) {
            void *plugin = dlopen(i % 2 ? "./libone.so" : "./libtwo.so", RTLD_NOW);
            if (((int (*)(void))dlsym(plugin, "entry"))() != 2 || dlclose(plugin)) return 1; } }""",
    )
    kymo.shell(
        "cc host.c -o host; for n in one two; do cc -shared -fPIC plugin.c -o lib$n.so; done"
    )
    trace(kymo, "step libone:entry absent", "sh", "-c", "./host", way=way)
    assert call_counts(kymo) == {"step": 12, "entry": 3}
    assert "--trace 'absent' matches no function or probe" in warnings(kymo)


def test_calls_nest_with_the_programs_own_zones(kymo):
    source = """#include <kymo.h>
        __attribute__((noipa)) void inner(void) { KYMO_ZONE("deep"); }
        __attribute__((noipa)) void outer(void) { KYMO_ZONE("middle"); inner(); }
        int main(void) { KYMO_ZONE("top"); outer(); }"""
    kymo.write("nest.c", source)
    build_linked(kymo, "nest.c")
    trace(kymo, "inner outer", "./nest")
    rows = sql(kymo, "SELECT name, depth, duration, self FROM kymo_zones ORDER BY depth")
    assert [row[:2] for row in rows] == [*zip("top outer middle inner deep".split(), range(5))]
    assert sum(row[3] for row in rows) == rows[0][2]


def test_what_cannot_be_patched_is_named_with_its_reason(kymo):
    program = kymo.build("untraceable.c")
    done = trace(kymo, "untraceable:[tesk]*_* always_inlined", "sh", "-c", program)
    assert done.stdout == "ok\n"
    assert call_counts(kymo) == dict(tail_sharer=1, early_branch=2, early_load=2, early_call=1)
    for words in (
        "too_short in untraceable is not traced, since it is too short",
        "early_loop, shared_tail in untraceable are not traced, since each has a jump into",
        "knows_caller in untraceable is not traced, since it uses its return address",
        "matches only always_inlined, which the compiler has inlined everywhere",
    ):
        assert words in warnings(kymo)


def test_go_is_left_alone(kymo):
    kymo.write("m.go", 'package main\nimport "C"\nfunc main() { println("ok") }\n')
    kymo.shell("go build -o m m.go")
    done = trace(kymo, "main.main", "./m")
    assert "ok\n" in done.stderr and "has Go" in warnings(kymo) and not call_counts(kymo)


def test_code_that_may_not_be_written_is_left_alone(kymo):
    kymo.write(
        "deny.c",
        """#include <sys/prctl.h>
        #include <unistd.h>
        int main(int n, char **v) { return prctl(65, 1, 0, 0, 0) ? 77 : execv(v[1], v + 1); }""",
    )
    kymo.shell("cc deny.c -o deny")
    program = kymo.build("untraceable.c")
    if kymo.execute("./deny", program, status=None).returncode == 77:
        pytest.skip("this kernel has no PR_SET_MDWE")
    done = trace(kymo, "early_load", "./deny", program)
    assert done.stdout == "ok\n" and "its code may not be written" in warnings(kymo)


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("--trace early_laod ./untraceable", "did you mean early_load"),
        ("--trace libnone:early* ./untraceable", "matches no function or probe"),
        ("--trace always_inlined ./untraceable", "inlined everywhere"),
        ("--trace early_load..early_call ./untraceable", "matches no two probes"),
        ("--trace-threshold 1ms ./untraceable", "needs --trace"),
    ],
)
def test_a_mistake_is_refused_before_the_program_runs(habits, arguments, words):
    habits.build("untraceable.c")
    assert words in habits.refuses("record", *arguments.split(), status=125)


def test_a_running_process_cannot_be_traced(kymo):
    with Started(["sleep", "30"], **kymo.options()) as sleeper:
        assert "--trace" in kymo.refuses("record", "--trace=main", "-p", sleeper.pid, status=125)
        sleeper.kill()


def test_static_probes_are_events_and_a_pair_is_a_zone(kymo):
    program = kymo.build("static_probes.c")
    assert trace(kymo, "shop:* order-start(str)", program).stdout == "ok\n"
    orders = sql(kymo, "SELECT arg0, arg1 FROM shop_order__start")
    assert orders == [("tea", 0), ("=1+1\n", 1), ("", 2)]
    widths = sql(kymo, "SELECT arg0, arg1, arg2, arg3 FROM shop_widths")
    assert widths == [(-1 - i, 65000 + i, -(1 << 40), 42) for i in range(3)]
    assert sql(kymo, "SELECT arg0 FROM shop_costly") == [(0,), (2,), (4,)]
    assert call_counts(kymo) == {"order": 3}
    trace(kymo, "widths..order__done", program)
    assert call_counts(kymo) == {"widths": 3}


def test_the_probes_of_python_and_glibc_are_read(kymo):
    code = "import gc; gc.disable(); import colorsys; gc.collect(1)"
    trace(kymo, "python:gc__* python:import__find__load__start(str)", "python3", "-c", code)
    assert sql(kymo, "SELECT count(*) FROM python_gc__start WHERE arg0 = 1")[0][0] >= 1
    assert ("colorsys",) in sql(kymo, "SELECT arg0 FROM python_import__find__load__start")
    assert call_counts(kymo)["gc"] >= 1


def first_instructions(kymo, image):
    """How often callgrind saw each address of an image run, and called."""
    runs, calls, is_in_image, is_call = Counter(), Counter(), False, False
    for line in (kymo.folder / "calls").read_text().splitlines():
        if line.startswith("ob="):
            is_in_image = is_callee_in_image = line[3:] == image
        elif line.startswith("cob="):
            is_callee_in_image = line[4:] == image
        elif line.startswith("calls="):
            count, address = line.removeprefix("calls=").split()[:2]
            calls[int(address, 16)] += int(count) * is_callee_in_image
            is_call, is_callee_in_image = True, is_in_image
        elif line.startswith("0x"):
            address, _, count = line.split()
            runs[int(address, 16)] += int(count) * (is_in_image and not is_call)
            is_call = False
    return runs, +calls


# _start, _init and the like have no CFI, and are left alone.
START_UP_FUNCTIONS = 8
SQL = """CREATE TABLE t(a INTEGER PRIMARY KEY, b TEXT); CREATE INDEX by_b ON t(b);
INSERT INTO t SELECT value, hex(value * 7919) FROM generate_series(1, 200);
SELECT a, rank() OVER (ORDER BY b), json_array(b) FROM t WHERE b LIKE '31%' ORDER BY 2 LIMIT 3;
UPDATE t SET b = printf('%.2f', a / 3.0) WHERE a % 2; DELETE FROM t WHERE a > 150; VACUUM"""
LUA = """collectgarbage('stop') local t = {} for i = 1, 300 do t[i] = i * 7919 % 301 end
table.sort(t) print(#table.concat(t, ' '):gsub('%d', '%0%0'), pcall(error, 'x'))
print(coroutine.wrap(function(a) coroutine.yield(string.format('%5.1f', a)) end)(2))"""


@pytest.mark.costly
@pytest.mark.parametrize(
    "image, command",
    [
        ("/usr/lib/x86_64-linux-gnu/libsqlite3.so.0", ["sqlite3", ":memory:", SQL]),
        ("/usr/bin/lua5.4", ["lua5.4", "-e", LUA]),
        ("traced_habits", ["./traced_habits", "exceptions", "jumps", "tail_calls"]),
    ],
    ids=["sqlite", "lua", "c++"],
)
def test_counts_are_callgrinds(habits, image, command):
    image = (habits.folder / image).resolve()
    options = "-q --dump-instr=yes --compress-pos=no --compress-strings=no --skip-plt=no".split()
    alone = habits.execute(
        "valgrind", "--tool=callgrind", "--callgrind-out-file=calls", *options, *command
    )
    assert trace(habits, f"{image.name}:*", *command).stdout == alone.stdout
    runs, calls = first_instructions(habits, str(image))
    symbols = habits.shell(f"nm -C {image}; nm -D {image}").stdout
    places = {name: int(at, 16) for at, name in re.findall(r"^(\w+) [Tt] ([^@\n]+)", symbols, re.M)}
    counts = {
        places.get(name) or int(name.split("+")[1], 16): count
        for name, count in call_counts(habits).items()
        if name in places or "+0x" in name
    }
    # callgrind has a function's first instruction run again where a loop begins there.
    wrong = {at: count for at, count in counts.items() if count not in (runs[at], calls[at])}
    # Lua seeds its hashes by the time, which changes the counts of the few that follow chains.
    assert len(wrong) <= 12 * (image.name == "lua5.4")
    assert len({*calls} & {*counts}) >= 0.95 * len(calls) - START_UP_FUNCTIONS > 0
