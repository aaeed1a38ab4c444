"""kymo cc gives the known answers with each compiler.

KYMO_MATRIX_CC and KYMO_MATRIX_CXX name one to try in place of Debian's."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import pytest
from counting import ANSWER, KINDS, count, entries, optimized_ir, outcomes, recordings
from lcov_rules import export_checked


class Compiler(NamedTuple):
    cc: str
    cxx: str

    @property
    def is_clang(self):
        return "clang" in Path(self.cc).name


COMPILERS = [
    Compiler("clang", "clang++"),
    Compiler("clang-19", "clang++-19"),
    Compiler("gcc", "g++"),
]
if "KYMO_MATRIX_CC" in os.environ:
    COMPILERS = [Compiler(os.environ["KYMO_MATRIX_CC"], os.environ["KYMO_MATRIX_CXX"])]


def pytest_generate_tests(metafunc):
    """A test that takes `clang` or `gcc` is for that family alone."""
    families = {
        "compiler": COMPILERS,
        "clang": [each for each in COMPILERS if each.is_clang],
        "gcc": [each for each in COMPILERS if not each.is_clang],
    }
    other = pytest.param(None, marks=pytest.mark.skip(reason="it is for another compiler"), id="")
    for name in families.keys() & metafunc.fixturenames:
        cases = [pytest.param(each, id=Path(each.cc).name) for each in families[name]]
        metafunc.parametrize(name, cases or [other])


def test_clang_counts_every_kind_and_rebuilds_by_them(kymo, clang):
    rows = count(kymo, compiler=clang.cc, mode="--count=all")
    assert {site: outcomes(rows, *site) for site in ANSWER} == ANSWER
    assert outcomes(rows, "guard", "call", "may_leave") == {"entered": 100, "returned": 90}
    assert outcomes(rows, "pick_branch", "edge", "entry") == {"if.then": 25, "if.end": 75}
    (site,) = [row for row in rows if row["kind"] == "switch"]
    line = (kymo.folder / KINDS).read_text().splitlines()[site["line"] - 1]
    assert site["file"].endswith(KINDS) and line[site["column"] - 1 :].startswith("switch")

    done = optimized_ir(kymo, clang.cc)
    assert not done.stderr
    assert re.search(r'"branch_weights", i32 (25, i32 75|75, i32 25)', done.stdout)
    assert '"function_entry_count", i64 75' in done.stdout
    assert re.search(r"icmp eq [^\n]*@step_up", done.stdout)
    # The optimizer may turn the switch into a table.
    plain = kymo.run("cc", "--use", "profile.kymo", clang.cc, "-S", "-emit-llvm", "-o", "-", KINDS)
    assert '"branch_weights", i32 40, i32 20, i32 20, i32 20' in plain.stdout

    kymo.write(KINDS, (kymo.folder / KINDS).read_text().replace("case 2:", "case 3:"))
    assert optimized_ir(kymo, clang.cc).stderr.endswith("built without it: pick_case\n")


def test_gcc_counts_its_kinds_and_rebuilds_by_them(kymo, gcc):
    kymo.record(kymo.build(KINDS, f"$KYMO cc --count=all {gcc.cc} -O0 {KINDS}"))
    rows = kymo.rows("feedback")
    assert (entries(rows, "step_up"), entries(rows, "pick_case")) == (75, 100)
    assert outcomes(rows, "pick_branch", "branch") == {"taken": 25, "not_taken": 75}
    assert sorted(outcomes(rows, "pick_case", "switch").values()) == [20, 20, 20, 40]
    assert outcomes(rows, "run_loop", "branch") == {"taken": 420, "not_taken": 100}
    assert outcomes(rows, "call_through", "call") == {"entered": 100, "returned": 100}

    rows = count(kymo, compiler=gcc.cc)
    assert sorted(outcomes(rows, "pick_branch", "branch").values()) == [25, 75]
    use = ("cc", "--use", "profile.kymo", gcc.cc, "-O2", "-fno-inline", "-S", "-dA", "-o", "-")
    done = kymo.run(*use, KINDS)
    assert not done.stderr and "count:75 (precise)" in done.stdout


def test_virtual_calls_templates_and_exceptions(kymo, compiler):
    rows = count(kymo, "counted_shapes.cc", compiler.cxx, "--count=all")
    rows = [row | {"function": row["function"].split("(")[0].split()[-1]} for row in rows]
    assert (entries(rows, "twice<int>"), entries(rows, "twice<double>")) == (100, 40)
    assert sorted(outcomes(rows, "check", "branch").values()) == [20, 80]
    if compiler.is_clang:
        targets = outcomes(rows, "measure", "icall")
        assert targets == {"Square::area() const": 70, "Strip::area() const": 30}
        assert outcomes(rows, "attempt", "call", "check(int)") == {"entered": 100, "returned": 80}
    export_checked(kymo)
    use = ("cc", "--use", "profile.kymo", compiler.cxx, "-O2", "-g", "-pthread")
    assert not kymo.run(*use, "counted_shapes.cc", "-o", "again").stderr
    assert kymo.execute("./again").stdout == "ok\n"


FORKS = """#include <sys/wait.h>
#include <unistd.h>
void tock(void);
void (*volatile target)(void);
int main(void) { target = tock; target(); int child = fork(); target(); if (child) wait(0); }
"""


def test_a_library_and_a_child_are_counted_with_the_compilers_own_c_library(kymo, compiler):
    kymo.write("tock.c", "void tock(void) {}\n")
    kymo.write("forks.c", FORKS)
    script = """set -e
        $CC -shared -fPIC tock.c -o libtock.so
        $CC -fPIC -c forks.c
        $CC -no-pie forks.o -L. -ltock -Wl,-rpath,$PWD -o forks
        ./forks"""
    assert not kymo.shell(script, env={"CC": f"{kymo.binary} cc --count {compiler.cc}"}).stderr
    rows = kymo.rows("feedback", *recordings(kymo))
    assert (entries(rows, "main"), entries(rows, "tock")) == (1, 3)
    assert outcomes(rows, "main", "icall") == ({"tock": 3} if compiler.is_clang else {})


def test_coverage_of_partly_run_code_passes_the_checks_of_lcov_2(kymo, compiler):
    source = "partly_covered.cc"
    kymo.record(kymo.build(source, f"$KYMO cc --count=all {compiler.cxx} -O0 -g {source}"))
    records, warnings = export_checked(kymo)
    (record,) = [each for each in records if each.path.endswith(source)]

    def entered(part):
        return sorted(
            times for name, times in record.entries.items() if re.match(f"_Z.*{part}", name)
        )

    assert (entered("next_number"), entered("always_throws")) == ([3], [1])
    assert (entered("never_called"), entered("Local"), entered("clEv")) == ([0], [0], [0, 0, 1])
    text = (kymo.folder / source).read_text().splitlines()
    counts = {text[line - 1].strip(): times for line, times in record.lines.items()}
    assert [counts[code] for code in ("sum += 2;", "sum = called();", "sum = 0;")] == [0, 1, 0]
    assert not entered("Tiny") and "left out (functions: 1, branches: " in warnings
    summary = kymo.execute("lcov", "--summary", "coverage.info").stdout
    assert f" of {sum(len(each.places) for each in records)} functions)" in summary


def test_samples_alone_steer_a_rebuild(kymo, clang):
    kymo.profile("cpu_split.c", 300, build=f"{clang.cc} -O2 -g cpu_split.c")
    ir = optimized_ir(kymo, clang.cc, "cpu_split.c").stdout
    assert any(int(weight) > 1 for weight in re.findall(r'"function_entry_count", i64 (\d+)', ir))
    refusal = kymo.refuses("cc", "--use", "profile.kymo", "/usr/bin/gcc", "cpu_split.c", status=1)
    assert "only clang" in refusal
