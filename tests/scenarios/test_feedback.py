"""kymo cc: exact counts, and builds that use them."""

import platform
import re
import time
from pathlib import Path

import pytest
from counting import ANSWER, KINDS, count, entries, optimized_ir, outcomes, recordings
from harness import ROOT


def test_root_gets_the_same_answers(root_kymo):
    rows = count(root_kymo, mode="--count=all")
    assert {site: outcomes(rows, *site) for site in ANSWER} == ANSWER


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


def write_script(kymo, name, text):
    kymo.write(name, f"#!/bin/sh\n{text}\n").chmod(0o755)


@pytest.mark.parametrize(
    "name, version, remedy",
    [
        ("clang", 12, "; use"),
        ("clang", 24, "upgrade"),
        ("gcc", 11, "; use"),
        ("gcc", 17, "upgrade"),
    ],
)
def test_a_version_that_kymo_does_not_know_is_refused(kymo, name, version, remedy):
    write_script(kymo, "cc", f"echo '{name} version {version}.1.0' >&2")
    message = kymo.refuses("cc", "--count", "./cc", "-c", "a.c", status=1)
    assert f"is {name} {version}, not a compiler" in message and remedy in message


def later_llvm(kymo, options=""):
    library = "-Wl,--no-as-needed -l:libLLVM.so.19.1"
    built = kymo.build("later_llvm.c", f"cc -shared -fPIC {options} later_llvm.c {library}")
    kymo.env["KYMO_LIBLLVM"] = built


def test_branches_and_switches_are_read_as_later_llvms_have_them(kymo):
    later_llvm(kymo)
    rows = count(kymo, compiler="clang-19", mode="--count=all")
    assert {site: outcomes(rows, *site) for site in ANSWER} == ANSWER


@pytest.mark.parametrize(
    "change, named", [("BRANCH_OPCODE=90", "br"), ("NO_CASE_VALUES", "switch")]
)
def test_ir_that_kymo_does_not_know_is_refused(kymo, change, named):
    later_llvm(kymo, f"-D{change}")
    kymo.copy(KINDS)
    message = kymo.refuses("cc", "--count", "clang-19", "-c", KINDS, status=1)
    assert f"kymo does not know, '{named} " in message
    assert not list(kymo.folder.glob("*.o"))


MACHINE = platform.machine()
OTHER_NAME = {"x86_64": "amd64", "aarch64": "arm64"}[MACHINE]
OWN_TARGETS = [
    *(f"{MACHINE}-{rest}" for rest in ("suse-linux", "redhat-linux", "linux", "linux-gnu")),
    *(f"{MACHINE}-{rest}" for rest in ("conda-linux-gnu", "unknown-linux5.10.0-gnu2.28")),
    f"{OTHER_NAME}-pc-linux-gnu",
]
OTHER_TARGETS = [
    *(f"{MACHINE}-{rest}" for rest in ("alpine-linux-musl", "linux-android", "w64-windows-gnu")),
    *("x86_64-linux-gnux32", "aarch64_be-linux-gnu", "i686-linux-gnu", "riscv64-linux-gnu"),
]


def test_every_spelling_of_this_machine_is_taken_and_no_other(kymo):
    kymo.write("b.c", "int b(int x) { return x; }\n")
    write_script(kymo, "gcc", 'printf "Target: $TARGET\\ngcc version 12.2.0\\n" >&2')
    for target in OWN_TARGETS + OTHER_TARGETS:
        for compiler in (["clang", f"--target={target}"], ["./gcc"]):
            words = ("cc", "--count", *compiler, "-c", "b.c")
            if target in OWN_TARGETS:
                kymo.run(*words, env={"TARGET": target})
            else:
                message = kymo.refuses(*words, env={"TARGET": target}, status=1)
                assert f"not for {target.split('-')[0]}-" in message


def test_the_counting_library_needs_nothing_that_glibc_2_17_lacks(kymo):
    library = Path(kymo.binary).parents[1] / "lib" / "libkymo-counting.a"
    needed = set(re.findall(r" U (\w+)", kymo.execute("nm", library).stdout))
    libc = kymo.execute("cc", "-print-file-name=libc.so.6").stdout.strip()
    offered = re.findall(
        r"GLIBC_2\.(\d+)\S*\s+(\w+)$", kymo.execute("objdump", "-T", libc).stdout, re.M
    )
    old = {name for version, name in offered if int(version) <= 17}
    assert "snprintf" in needed & old
    assert not needed & {name for _, name in offered} - old
    assert not [name for name in needed if name.startswith("pthread_")]


def cmake_project(kymo):
    kymo.write("main.cc", 'extern "C" int b(int);\nint main() { return b(1) + b(2) + b(3) - 6; }\n')
    kymo.write("b.c", "int b(int x) { return x; }\n")
    targets = "add_library(b b.c)\nadd_executable(my-program main.cc)\n"
    head = "cmake_minimum_required(VERSION 3.21)\nproject(p C CXX)\n"
    kymo.write("CMakeLists.txt", f"{head}{targets}target_link_libraries(my-program b)\n")
    kymo.env["PATH"] += f":{Path(kymo.binary).parent}"


@pytest.mark.costly
@pytest.mark.parametrize(
    "generator, cc, cxx", [("Ninja", "gcc", "g++"), ("Unix Makefiles", "clang", "clang++")]
)
def test_the_manuals_cmake_builds_count_and_follow_the_profile(kymo, generator, cc, cxx):
    cmake_project(kymo)
    kymo.env |= {"CMAKE_GENERATOR": generator, "CC": cc, "CXX": cxx}
    manual = (ROOT / "docs" / "feedback.md").read_text()
    blocks = re.findall(r"^```sh\n(.*?)^```", manual, re.M | re.S)
    counting, using = (f"set -e\n{block}" for block in blocks if "cmake " in block)
    kymo.shell(counting)
    kymo.record("counted/my-program")
    assert entries(kymo.rows("feedback"), "b") == 3
    assert "kymo:" not in kymo.shell(using).stderr

    def compiled():
        return kymo.execute("cmake", "--build", "fast").stdout.count("Building C")

    assert compiled() == 0
    kymo.record("counted/my-program")
    assert (compiled(), compiled()) == (2, 0)
    kymo.execute("fast/my-program")


@pytest.mark.parametrize("compiler", ("clang", "gcc"))
def test_a_link_without_kymo_says_what_is_missing(kymo, compiler):
    kymo.write("a.c", "int main(void) { return 0; }\n")
    kymo.run("cc", "--count", compiler, "-c", "a.c")
    assert "LINKER_LAUNCHER" in kymo.execute(compiler, "a.o", status=1).stderr


@pytest.mark.parametrize("compiler", ("clang", "gcc"))
def test_make_rebuilds_when_a_folder_gains_or_loses_a_recording(kymo, compiler):
    folder = "my #1 run$"
    kymo.write("a.c", "int main(void) { return 0; }\n")
    kymo.run("cc", "--count", compiler, "a.c")
    use = f'{kymo.binary} cc --use "$$KYMO_COUNTS_DIR" {compiler}'
    kymo.write("Makefile", f"a.o: a.c\n\t{use} -MMD -MF a.dep -c a.c\n-include a.dep\n")
    kymo.env["KYMO_COUNTS_DIR"] = folder

    def rebuilds():
        commands = kymo.execute("make").stdout
        time.sleep(0.02)  # A file's time is only as fine as the kernel's tick.
        return "-c a.c" in commands

    for _ in range(2):
        kymo.execute("./a.out")
        assert (rebuilds(), rebuilds()) == (True, False)
    next((kymo.folder / folder).iterdir()).unlink()
    assert (rebuilds(), rebuilds()) == (True, False)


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
