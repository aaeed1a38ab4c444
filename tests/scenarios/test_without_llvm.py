"""kymo builds without LLVM's headers, and then lacks only `kymo cc` for clang."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import sanitizers
from harness import ROOT

BUILD = ROOT / "build"
OBJECTS = "CMakeFiles/kymo_cc.dir/src/pgo"
KINDS = "feedback_kinds.c"

pytestmark = pytest.mark.skipif(sanitizers.IS_ON, reason="it links the release build's objects")


def run(*command, cwd=BUILD):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def configure(folder, *options):
    command = ["cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "-DKYMO_WERROR=ON", *options]
    return subprocess.run(command, capture_output=True, text=True)


def sources(folder):
    commands = json.loads((folder / "compile_commands.json").read_text())
    return {Path(command["file"]) for command in commands if "/src/" in command["file"]}


@pytest.fixture(scope="module")
def folder(playground):
    """A build folder in which CMake found no headers of LLVM."""
    folder = playground / "without-llvm"
    hidden = ";".join(str(path.parent) for path in Path("/usr").glob("lib/llvm-*/include/llvm-c"))
    done = configure(folder, f"-DCMAKE_IGNORE_PATH=/usr/include;/include;{hidden}")
    assert done.returncode == 0 and "without LLVM's headers" in done.stdout, done.stderr
    return folder


@pytest.fixture(scope="module")
def binary(folder):
    """Only cc.c compiles differently, so the other objects are taken from the whole build."""
    run("ninja", f"{OBJECTS}/cc.c.o", cwd=folder)
    inputs = run("ninja", "-t", "query", "libkymo_cc.a", cwd=folder).split()
    objects = [word for word in inputs if word.endswith(".o")]
    own = [folder / name if name.endswith("/cc.c.o") else BUILD / name for name in objects]
    run("ar", "rcs", folder / "libkymo_cc.a", *own)
    link = run("ninja", "-t", "commands", "-s", "bin/kymo")
    link = link.replace(" libkymo_cc.a", f" {folder}/libkymo_cc.a")
    run("sh", "-c", link.replace(" -o bin/kymo", f" -o {folder}/bin/kymo"))
    run("cp", "-a", BUILD / "lib", folder)
    return str(folder / "bin" / "kymo")


def test_it_leaves_out_the_files_that_read_the_headers_and_no_others(folder):
    readers = re.findall(
        r"^CMakeFiles/\w+\.dir/(\S+)\.o: .*\n(?: .*\n)*? .*/llvm-c/",
        run("ninja", "-t", "deps"),
        re.M,
    )
    left_out = sources(BUILD) - sources(folder)
    assert readers and left_out == {ROOT / path for path in readers if (ROOT / path).exists()}


def test_the_option_can_demand_the_headers_or_do_without_them(folder):
    demanded = configure(folder, "-DKYMO_LLVM=ON")
    assert demanded.returncode and "install llvm-dev" in demanded.stderr
    declined = configure(folder, "-DKYMO_LLVM=OFF", "-DLLVM_C_INCLUDE=/usr/include")
    assert declined.returncode == 0 and "without LLVM's headers" in declined.stdout


def test_cc_refuses_clang_with_the_cause_and_the_remedy(kymo, binary):
    kymo.binary = binary
    kymo.copy(KINDS)
    message = kymo.refuses("cc", "--count", "clang", KINDS, status=1)
    assert "without LLVM's headers" in message and "-DKYMO_LLVM=ON" in message


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_counts_are_still_recorded_and_shown(kymo, binary, compiler):
    builder = binary if compiler == "gcc" else kymo.binary
    program = kymo.build(KINDS, f"{builder} cc --count {compiler} -O2 -g -pthread {KINDS}")
    kymo.binary = binary
    kymo.record(program)
    rows = [row for row in kymo.rows("feedback") if row["function"] == "step_up"]
    assert [row["outcomes"] for row in rows if row["kind"] == "invoke"] == [{"entries": 75}]
