"""kymo cc: exact counts, and builds that use them."""

import re
from collections import Counter

import pytest

CLANGS = ("clang", "clang-19")
KINDS = "feedback_kinds.c"
ANSWER = {
    ("pick_branch", "branch"): {"taken": 25, "not_taken": 75},
    ("pick_case", "switch"): {"0": 20, "1": 20, "2": 20, "default": 40},
    ("both_hold", "short_circuit"): {"left_settled": 50, "right_true": 25, "right_false": 25},
    ("run_loop", "loop"): {
        "no_trip": 30,
        "with_trips": 70,
        "iterations": 420,
        "least_trips": 6,
        "most_trips": 6,
    },
    ("run_machine", "goto"): {"add_one": 3, "add_two": 1, "stop": 1},
    ("call_through", "icall"): {"step_up": 75, "step_down": 25},
    ("step_up", "invoke"): {"entries": 75},
    ("divide", "value"): {"7": 100},
    ("scale", "fp"): {"right_zero": 10, "right_one": 90},
    ("load_row", "stride"): {"24": 99},
}


def outcomes(rows, function, kind, detail=None):
    """Sums a function's sites of one kind, without the outcomes that never came."""
    sums = Counter()
    for row in rows:
        if (row["function"], row["kind"]) == (function, kind) and detail in (None, row["detail"]):
            sums += Counter(row["outcomes"])
    return dict(sums)


def entries(rows, function):
    return outcomes(rows, function, "invoke").get("entries", 0)


def recordings(kymo):
    return sorted(path.name for path in kymo.folder.glob("*.kymo"))


def count(kymo, source=KINDS, compiler="clang", mode="--count", *arguments, status=0):
    """Builds and records a program, and returns its sites."""
    program = kymo.build(source, f"$KYMO cc {mode} {compiler} -O2 -g -pthread {source}")
    kymo.record(program, *arguments, status=status)
    return kymo.rows("feedback")


def optimized_ir(kymo, compiler="clang", source=KINDS, recording="profile.kymo"):
    words = ("-O1", "-fno-inline", "-S", "-emit-llvm", "-o", "-")
    return kymo.run("cc", "--use", recording, compiler, *words, source)


@pytest.mark.parametrize("compiler", CLANGS)
def test_every_kind_has_its_answer(any_kymo, compiler):
    rows = count(any_kymo, compiler=compiler, mode="--count=all")
    assert {site: outcomes(rows, *site) for site in ANSWER} == ANSWER
    assert outcomes(rows, "guard", "call", "may_leave") == {"entered": 100, "returned": 90}
    assert outcomes(rows, "pick_branch", "edge", "entry") == {"if.then": 25, "if.end": 75}
    (site,) = [row for row in rows if row["kind"] == "switch"]
    line = (any_kymo.folder / KINDS).read_text().splitlines()[site["line"] - 1]
    assert site["file"].endswith(KINDS) and line[site["column"] - 1 :].startswith("switch")


def test_gcc_counts_entries_and_branches(kymo):
    rows = count(kymo, compiler="gcc")
    assert (entries(rows, "step_up"), entries(rows, "pick_case")) == (75, 100)
    assert sorted(outcomes(rows, "pick_branch", "branch").values()) == [25, 75]


@pytest.mark.parametrize("ending, is_lost", [("exit", False), ("_exit", True)])
def test_gcc_says_when_a_process_takes_its_counts_with_it(kymo, ending, is_lost):
    headers = "".join(f"#include <{name}.h>\n" for name in ("stdlib", "sys/wait", "unistd"))
    kymo.write("end.c", f"{headers}int main(void) {{ if (!fork()) {ending}(0); wait(0); }}")
    kymo.shell("$KYMO cc --count gcc end.c -o end && $KYMO record ./end")
    assert ["counts are missing" in text for text in kymo.info()["warnings"]] == [True] * is_lost


@pytest.mark.parametrize("output", ["a.s", "out/a.s", "./out/../b.s", "$PWD/out/a.s", "-"])
def test_gcc_reads_the_counts_wherever_it_writes(kymo, output):
    count(kymo, compiler="gcc")
    use = f"$KYMO cc --use profile.kymo gcc -O2 -fno-inline -S -dA {KINDS}"
    done = kymo.shell(f"mkdir out; {use} -o {output}; cat {output}")
    assert not done.stderr and "count:75 (precise)" in done.stdout


@pytest.mark.parametrize("compiler", ("clang++", "clang++-19"))
def test_virtual_calls_templates_and_exceptions(kymo, compiler):
    rows = count(kymo, "counted_shapes.cc", compiler, "--count=all")
    rows = [row | {"function": row["function"].split("(")[0].split()[-1]} for row in rows]
    targets = outcomes(rows, "measure", "icall")
    assert {name.split("(")[0]: times for name, times in targets.items()} == {
        "Square::area": 70,
        "Strip::area": 30,
    }
    assert (entries(rows, "twice<int>"), entries(rows, "twice<double>")) == (100, 40)
    (call,) = [row for row in rows if row["function"] == "attempt" and "check" in row["detail"]]
    assert call["outcomes"] == {"entered": 100, "returned": 80}
    kymo.run("cc", "--use", "profile.kymo", compiler, "-O2", "counted_shapes.cc", "-o", "again")
    assert kymo.execute("./again").stdout == "ok\n"


@pytest.mark.parametrize("is_recorded", (True, False))
@pytest.mark.parametrize(
    "way, function, times",
    [("threads", "tick", 10_000_000), ("fork", "tick", 111), ("unload", "tock", 14)],
)
def test_no_count_is_lost_or_doubled(kymo, is_recorded, way, function, times):
    kymo.write("tock.c", "void tock(void) {}\n")
    kymo.run("cc", "--count", "clang", "-O2", "-shared", "-fPIC", "tock.c", "-o", "libtock.so")
    program = kymo.build("counted_lives.c", "$KYMO cc --count clang -O2 -pthread counted_lives.c")
    (kymo.record if is_recorded else kymo.execute)(program, way)
    assert entries(kymo.rows("feedback", *recordings(kymo)), function) == times


def test_counts_survive_sigkill(kymo):
    rows = count(kymo, "counted_lives.c", "clang", "--count", "crash", status=-9)
    assert entries(rows, "tick") == 1000


def test_a_value_that_becomes_common_late_is_found(kymo):
    divisors = outcomes(
        count(kymo, "counted_lives.c", "clang", "--count", "late"), "divide", "value"
    )
    assert (divisors["77777"], sum(divisors.values())) == (20_000, 25_000)


def test_runs_pile_up_and_sum(kymo):
    program = kymo.build(KINDS, f"$KYMO cc --count clang -O2 {KINDS}")
    for _ in range(2):
        assert kymo.execute(program, env={"KYMO_COUNTS_DIR": "runs"}).stdout == "ok\n"
    runs = list((kymo.folder / "runs").iterdir())
    assert len(runs) == 2
    kymo.run("merge", "-o", "both.kymo", *runs)
    for files in (runs, ["both.kymo"]):
        rows = kymo.rows("feedback", *files)
        assert outcomes(rows, "call_through", "icall") == {"step_up": 150, "step_down": 50}
        assert outcomes(rows, "divide", "value") == {"7": 200}
    for given in ("runs", "both.kymo"):
        assert '"function_entry_count", i64 200' in optimized_ir(kymo, recording=given).stdout


@pytest.mark.parametrize("compiler", CLANGS)
def test_a_rebuild_has_weights_entries_and_promoted_targets(kymo, compiler):
    count(kymo, compiler=compiler)
    done = optimized_ir(kymo, compiler)
    assert not done.stderr
    assert re.search(r'"branch_weights", i32 (25, i32 75|75, i32 25)', done.stdout)
    assert '"function_entry_count", i64 75' in done.stdout
    assert re.search(r"icmp eq [^\n]*@step_up", done.stdout)


@pytest.mark.parametrize("compiler", ("clang", "gcc"))
def test_an_edit_loses_one_function_and_a_move_loses_none(kymo, compiler):
    count(kymo, compiler=compiler)
    text = (kymo.folder / KINDS).read_text()
    kymo.shell("mkdir moved")
    kymo.write(f"moved/{KINDS}", "\n\n\n" + text)
    rebuild = ("cc", "--use", "profile.kymo", compiler, "-O2", "-g", "-pthread", "-o", "again")
    assert not kymo.run(*rebuild, f"moved/{KINDS}").stderr
    kymo.write(KINDS, text.replace("if (i % 4 == 0)", "if (i % 4 == 0 && sink != 5)"))
    assert kymo.run(*rebuild, KINDS).stderr.endswith("built without it: pick_branch\n")
    assert kymo.execute("./again").stdout == "ok\n"
    kymo.write(KINDS, text.replace("if (i % 4 == 0)", "if (i % 4 != 0)"))
    assert kymo.run(*rebuild, KINDS).stderr.endswith("built without it: pick_branch\n")


def test_samples_alone_steer_a_rebuild(kymo):
    kymo.profile("cpu_split.c", 300, build="clang -O2 -g cpu_split.c")
    weights = re.findall(
        r'"function_entry_count", i64 (\d+)', optimized_ir(kymo, source="cpu_split.c").stdout
    )
    assert any(int(weight) > 1 for weight in weights)
    assert "only clang" in kymo.refuses(
        "cc", "--use", "profile.kymo", "gcc", "cpu_split.c", status=1
    )


BUILDS = {
    "steps": "$CC -MD -MF a.dep -c a.c; $CC -S b.c; $CC a.o b.s -o app; grep -q '^a.o: a.c' a.dep",
    "response": "echo 'a.c b.c -o app' > words; $CC @words",
    "lto": "$CC -O2 -flto -c a.c b.c; $CC -O2 -flto $LINKER a.o b.o -o app",
    "shared": "$CC -shared -fPIC b.c -o libb.so; $CC a.c -L. -lb -Wl,-rpath,$PWD -o app",
    "archive": "$CC -c b.c; ar rc libb.a b.o; $CC -s a.c libb.a -o app",
    "make": "printf 'app: a.o b.o\\n\\t$(CC) $^ -o $@\\n' > Makefile; make -j2",
    "cmake": "printf 'project(p C)\\nadd_executable(app a.c b.c)' > CMakeLists.txt; cmake .; make",
}


@pytest.mark.parametrize("compiler", ("clang", "gcc"))
@pytest.mark.parametrize("way", BUILDS)
def test_it_stands_in_for_the_compiler(kymo, way, compiler):
    kymo.write("a.c", "int b(int);\nint main(void) { return b(1) + b(2) + b(3) - 6; }\n")
    kymo.write("b.c", "int b(int x) { return x; }\n")
    script = f"LINKER={'-fuse-ld=lld' * (compiler == 'clang')}; set -e; {BUILDS[way]}; ./app"
    kymo.shell(script, env={"CC": f"{kymo.binary} cc --count {compiler}"})
    (recording,) = recordings(kymo)
    assert entries(kymo.rows("feedback", recording), "b") == 3
    kymo.shell("rm -rf app *.o CMakeCache.txt CMakeFiles")
    use = f"{kymo.binary} cc --use {kymo.folder / recording} {compiler}"
    assert "kymo" not in kymo.shell(script, env={"CC": use}).stderr
    assert recordings(kymo) == [recording]


@pytest.mark.parametrize("compiler", ("clang", "gcc"))
@pytest.mark.parametrize("words", ["-c bad.c", "-E bad.c", "--version", "-dumpmachine", "absent.c"])
def test_the_compilers_own_answers_pass_through(kymo, compiler, words):
    kymo.write("bad.c", "int f(void) { return missing; }\n")
    alone = kymo.execute(compiler, *words.split(), status=None)
    done = kymo.run("cc", "--count", compiler, *words.split(), status=alone.returncode)
    assert (done.stdout, done.stderr) == (alone.stdout, alone.stderr)


def test_what_cannot_be_used_is_refused(kymo):
    count(kymo)
    kymo.write("other.c", "int helper(int x) { return x; }\nint other(void) { return 0; }\n")
    kymo.record("true", flags=["-o", "nothing.kymo"])
    for words, cause, status in [
        ("--count true other.c", "not a compiler", 1),
        ("--use profile.kymo clang -nostartfiles other.c", "another program", 1),
        ("--use profile.kymo gcc -c other.c", "counted with clang", 1),
        ("--use nothing.kymo clang -c other.c", "has no counts", 1),
        ("--use absent.kymo clang -c other.c", "absent.kymo", 1),
        ("--count=some clang other.c", "only =all", 2),
        ("clang other.c", "either --count or --use", 2),
    ]:
        assert cause in kymo.run("cc", *words.split(), status=status).stderr


def test_advice_source_and_coverage_show_the_counts(kymo):
    count(kymo, mode="--count=all")
    assert {(row["function"], row["finding"]) for row in kymo.rows("advice")} >= {
        ("both_hold", "unpredictable_branch"),
        ("divide", "constant_divisor"),
        ("run_loop", "short_loop"),
        ("load_row", "regular_stride"),
    }
    lines = {row["text"].strip(): row for row in kymo.rows("source", "--function", "pick_case")}
    assert lines["sink += 4;"]["count"] == 40
    kymo.run("export", "--to", "lcov", "-o", "coverage.info")
    summary = kymo.execute("lcov", "--summary", "coverage.info", "--rc", "lcov_branch_coverage=1")
    assert "(14 of 14 functions)" in summary.stdout and " branches)" in summary.stdout
