"""The packages and the installed tree work wherever they are put, with man pages and completion."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import sanitizers
from harness import ROOT

BUILD = ROOT / "build"
CMAKE_PROJECT = """cmake_minimum_required(VERSION 3.22)
project(user C)
find_package(kymo 0.1 REQUIRED)
add_executable(allocator allocator.c)
target_link_libraries(allocator kymo::{})
"""


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    if sanitizers.IS_ON:
        pytest.skip("the packages hold the release build")
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return {path.suffix: path for path in folder.glob("kymo*")}


@pytest.fixture(scope="module", params=["deb", "tarball", "cmake"])
def prefix(request, playground, packages):
    """A tree that has been moved since it was installed or unpacked."""
    first = Path(tempfile.mkdtemp(dir=playground))
    if request.param == "deb":
        run("dpkg-deb", "--extract", packages[".deb"], first)
    elif request.param == "tarball":
        run("tar", "-C", first, "-xf", packages[".gz"])
    else:
        run("cmake", "--install", BUILD, "--prefix", first / "kymo")
    (tree,) = first.iterdir()
    return tree.rename(f"{first}-moved")


@pytest.fixture
def user(kymo, prefix):
    kymo.binary = str(prefix / "bin" / "kymo")
    kymo.env["PKG_CONFIG_PATH"] = str(prefix / "lib" / "pkgconfig")
    for example in (prefix / "share" / "doc" / "kymo" / "examples").glob("*.c"):
        shutil.copy(example, kymo.folder)
    return kymo


def own_tables(kymo, *arguments):
    tables = kymo.info(*arguments)["tables"]
    return {name: rows for name, rows in tables.items() if not name.startswith("kymo_")}


def assert_events_are_recorded(user, program):
    user.record(program)
    user.execute(program, env={"KYMO_OUTPUT": "alone.kymo"})
    assert own_tables(user) == own_tables(user, "alone.kymo") != {}


def test_it_has_every_program_and_library_of_the_build(prefix):
    built = {path.relative_to(BUILD) for path in (*BUILD.glob("bin/*"), *BUILD.glob("lib/*"))}
    assert built and not {path for path in built if not (prefix / path).exists()}


def test_it_records_and_reports(user):
    user.profile("sleepers.c", 2, 20, flags=["--heap", "--sampler", "timer"])
    assert user.stacks("--metric", "alloc_count").total("main", "pthread_create")


def test_the_examples_build_through_pkg_config(user):
    for example in (ROOT / "examples").glob("*.c"):
        user.shell(f"cc {example.name} $(pkg-config --cflags --libs kymo) -o {example.stem}")
    assert_events_are_recorded(user, "./allocator")


@pytest.mark.parametrize("prefix", ["tarball"], indirect=True)
@pytest.mark.parametrize("target", ["kymo", "static"])
def test_an_example_builds_through_cmake(user, prefix, target):
    user.write("CMakeLists.txt", CMAKE_PROJECT.format(target))
    user.shell(f"cmake -B out -DCMAKE_PREFIX_PATH={prefix} && cmake --build out")
    assert_events_are_recorded(user, "out/allocator")


def test_the_deb_depends_on_the_libraries_that_are_loaded_late(packages):
    depends = run("dpkg-deb", "--field", packages[".deb"], "Depends")
    names = {entry.split()[0] for entry in depends.split(",")}
    assert {"libc6", "libdw1", "libzstd1", "libsqlite3-0", "libpfm4"} <= names
    run("dpkg-query", "--show", *names)


@pytest.mark.parametrize("prefix", ["deb"], indirect=True)
def test_each_verb_has_a_man_page_with_the_options_of_its_help(user, prefix):
    verbs = re.findall(r"^  (\w+)  ", user.run("--help").stdout, re.MULTILINE)
    assert len(verbs) > 10
    for verb in verbs:
        page = prefix / "share" / "man" / "man1" / f"kymo-{verb}.1"
        lint = user.execute("mandoc", "-T", "lint", "-W", "error", page).stdout
        text = re.sub(r".\x08", "", user.execute("mandoc", "-T", "ascii", page).stdout)
        terms = re.findall(r"^  (-\S.*?|[a-z_]+)(?:  |$)", user.run(verb, "-h").stdout, re.M)
        assert not lint and terms and not [term for term in terms if term not in text]


def complete_in_bash(kymo, words):
    script = f"COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _kymo"
    return kymo.shell(f'source <($KYMO completion bash); {script}; echo "${{COMPREPLY[@]}}"')


def complete_in_fish(kymo, words):
    script = f"{kymo.binary} completion fish | source; complete -C '{words}' | cut -f1"
    return kymo.execute("fish", "--no-config", "-c", script)


def complete_in_zsh(kymo, words):
    """Types the words and a tab into a real shell, and gives the last word as it then stands."""
    kymo.shell("$KYMO completion zsh >_kymo")
    script = f"""zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell 'fpath+=$PWD; autoload compinit; compinit -uD; kymo() {{ echo $@[-1] >last }}'
        zpty -w shell $'{words}\\t'; zpty -w shell exit; zpty -r shell >/dev/null; cat last"""
    return kymo.execute("zsh", "-f", "-c", script)


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_fish, complete_in_zsh])
@pytest.mark.parametrize(
    "words, expected",
    [
        ("kymo doc", "doctor"),
        ("kymo record --samp", "--sampler"),
        ("kymo record --sampler ti", "timer"),
        ("kymo report --view butt", "butterfly"),
        ("kymo diff a b --metric peak", "peak_bytes"),
        ("kymo export --to fol", "folded"),
    ],
)
def test_shells_complete_verbs_options_and_values(kymo, complete, words, expected):
    assert complete(kymo, words).stdout.split() == [expected]


def test_the_manual_lists_the_versions_that_the_matrix_tests():
    tested = {}
    for kind, version in re.findall(
        r'(?m)^ +"(\w+)-([\d.]+) ', (ROOT / "scripts/matrix.sh").read_text()
    ):
        tested.setdefault(kind, []).append(version)
    rows = re.findall(
        r"(?m)^\| (\w+) \| ([\d.]+) \| ([\d.]+) \|", (ROOT / "docs/versions.md").read_text()
    )
    listed = {kind.lower(): (oldest, newest) for kind, oldest, newest in rows}
    assert listed == {kind: (each[0], each[-1]) for kind, each in tested.items()} != {}
