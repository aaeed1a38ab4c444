"""Debug information in each of the places and forms that toolchains give it."""

import os
import re
import shutil

import pytest
from harness import MS, measured_time
from symbolizers import by_llvm, disagreements, sampled_chains

CC = os.environ.get("KYMO_MATRIX_CC", "gcc")
CXX = os.environ.get("KYMO_MATRIX_CXX", "g++")
CLANG = CC if "clang" in CC else "clang"
COMPILE = f"{CC} -w -O2 -g -fPIE split_dwarf.c -c"
# Debian's own linker reads objects of any compiler, and conda's compilers may bring none.
LINK = "/usr/bin/gcc -B/usr/bin split_dwarf.o -o split_dwarf"
SHARE = "cp split_dwarf twin; mkdir -p far; dwz -m far/shared.debug"
SIDE = "objcopy --only-keep-debug split_dwarf side.debug"


def build(kymo, script, source="split_dwarf.c"):
    kymo.copy(source, "case.h")
    for tool in set(re.findall(r"\b(dwz|llvm-dwp|mold)\b", script)):
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")
    done = kymo.shell(f"set -e; {script}", status=None)
    if (
        done.returncode
        and "KYMO_MATRIX_CC" in os.environ
        and re.search("dwz: |llvm-dwp", done.stderr)
    ):
        pytest.skip(f"Debian's tools refuse this compiler's output: {done.stderr}")
    assert done.returncode == 0, done.stderr


def assert_has_inlined_calls(kymo, program="./split_dwarf"):
    kymo.record(program, 40)
    stacks = kymo.stacks()
    assert stacks.is_always("main", "outer", "inner_a"), stacks
    assert stacks.is_always("main", "outer", "inner_b"), stacks
    assert not kymo.info()["warnings"]


@pytest.mark.parametrize(
    "script",
    [
        pytest.param(f"{COMPILE} -gsplit-dwarf; {LINK}", id="dwo"),
        pytest.param(f"{COMPILE} -gsplit-dwarf -gdwarf-4; {LINK}", id="dwo 4"),
        pytest.param(
            f"{COMPILE} -gsplit-dwarf -fdebug-prefix-map=$PWD=/gone; {LINK}", id="dwo moved"
        ),
        pytest.param(
            f"mkdir -p a/b; {COMPILE} -gsplit-dwarf -fdebug-prefix-map=$PWD=. -o a/b/x.o; "
            f"mv a/b/x.o split_dwarf.o; {LINK}",
            id="dwo relative",
        ),
        *(
            pytest.param(
                f"{CLANG} -w -O2 -g -fPIE -gdwarf-{version} -gsplit-dwarf -c split_dwarf.c; "
                f"{LINK}; "
                "llvm-dwp -e split_dwarf -o split_dwarf.dwp; rm *.dwo",
                id=f"dwp {version}",
            )
            for version in (4, 5)
        ),
        pytest.param(f"{COMPILE}; {LINK}; {SHARE} -r split_dwarf twin", id="dwz relative"),
        pytest.param(f"{COMPILE}; {LINK}; {SHARE} --dwarf-5 split_dwarf twin", id="dwz 5"),
        *(
            pytest.param(
                f"{COMPILE}; {LINK}; objcopy --compress-debug-sections={way} split_dwarf", id=way
            )
            for way in ("zstd", "zlib-gnu")
        ),
        pytest.param(f"{CC} -w -O2 -g -flto split_dwarf.c -o split_dwarf", id="lto")
        if "clang" not in CC
        else pytest.param(f"{COMPILE} -gdwarf-3; {LINK}", id="version 3"),
        pytest.param(
            f"{COMPILE} -ffunction-sections; {LINK} -fuse-ld=mold -Wl,--gc-sections", id="mold"
        ),
    ],
)
def test_inlined_calls_are_found(kymo, script):
    build(kymo, script)
    assert_has_inlined_calls(kymo)


def test_a_compressed_section_too_large_to_hold_is_read_in_parts(kymo):
    """The program's unit comes after one that is 20 MB of padding."""
    kymo.write(
        "large.s",
        """.section .debug_abbrev; .Ltable: .byte 1, 0x11, 0, 0, 0, 0
        .section .debug_info; .long 20000008; .short 4; .long .Ltable; .byte 8, 1; .zero 20000000
        .section .note.GNU-stack, "", %progbits
        """,
    )
    build(kymo, f"{COMPILE}; /usr/bin/gcc -B/usr/bin -gz large.s split_dwarf.o -o split_dwarf")
    assert_has_inlined_calls(kymo)


def test_split_dwarf_gives_its_answer(kymo):
    build(kymo, f"{COMPILE} -gsplit-dwarf; {LINK}")
    kymo.record("./split_dwarf", flags=["--heap"])
    stacks = kymo.stacks()
    with measured_time():
        assert stacks.total("outer", "inner_a") == pytest.approx(300 * MS, rel=0.15)
        assert stacks.total("outer", "inner_b") == pytest.approx(100 * MS, rel=0.25)
    assert kymo.stacks("--metric", "leak_bytes").total("main", "leak_here") == 100000


@pytest.mark.parametrize(
    "script, missing",
    [
        (f"{COMPILE} -gsplit-dwarf; {LINK}; rm *.dwo", "split_dwarf.dwo"),
        (
            f"{COMPILE} -gsplit-dwarf; {LINK}; {COMPILE} -gsplit-dwarf -O0 -Dinner_b=other",
            "split_dwarf.dwo",
        ),
        (f"{COMPILE}; {LINK}; {SHARE} -r split_dwarf twin; rm -r far", "far/shared.debug"),
    ],
    ids=["dwo", "stale dwo", "dwz"],
)
def test_a_missing_part_is_named_in_a_warning(kymo, script, missing):
    build(kymo, script)
    kymo.record("./split_dwarf", 40)
    (warning,) = kymo.info()["warnings"]
    assert f"{missing}, which is missing" in warning
    stacks = kymo.stacks()
    assert stacks.is_always("main", "outer") and "{unnamed}" not in stacks.names()


def test_the_shared_file_is_found_from_a_link_to_the_debug_file(kymo):
    build(
        kymo,
        f"{COMPILE}; {LINK}; {SIDE}; mkdir real; cp side.debug real/twin; mv side.debug real; "
        "(cd real; dwz -r -m shared.debug side.debug twin); ln -s real/side.debug; "
        "objcopy --strip-all --add-gnu-debuglink=side.debug split_dwarf",
    )
    assert_has_inlined_calls(kymo)


def test_mini_debug_info_names_local_functions(kymo):
    build(
        kymo,
        f"{COMPILE} -g0; {LINK}; {SIDE}; xz side.debug; strip split_dwarf; "
        "objcopy --add-section .gnu_debugdata=side.debug.xz split_dwarf; rm side.debug.xz",
    )
    kymo.record("./split_dwarf", 40)
    assert kymo.stacks().is_always("main", "outer") and not kymo.info()["warnings"]


def test_a_stripped_file_has_a_warning_that_names_its_debug_file(kymo):
    build(
        kymo,
        f"{COMPILE}; {LINK}; {SIDE};"
        " objcopy -S --add-gnu-debuglink=side.debug split_dwarf; rm side.debug",
    )
    kymo.record("./split_dwarf", 250)
    with measured_time():
        assert "put its debug file side.debug" in "".join(kymo.info()["stripped"])


@pytest.mark.skipif(not shutil.which("dpkg"), reason="needs dpkg's lists")
def test_a_distributions_stripped_file_has_a_warning_that_names_its_debug_package(kymo):
    kymo.record("gawk", "BEGIN { for (i = 0; i < 6e6; i++) n += i % 7 }")
    has_names = not any(name.startswith("gawk+0x") for name in kymo.stacks().names())
    with measured_time():
        assert has_names != ("install gawk-dbgsym" in "".join(kymo.info()["stripped"]))


FOLD = "gcc -O2 -ffunction-sections -fno-ipa-icf -Wl,--icf=all folded_code.c"


@pytest.mark.parametrize("linker", ["lld", "gold"])
def test_folded_functions_are_told_apart_by_their_calls(kymo, linker):
    stacks = kymo.profile("folded_code.c", build=f"{FOLD} -g -fuse-ld={linker}")
    assert stacks.is_always("main", "hash_keys") and stacks.is_always("main", "hash_values")
    with measured_time():
        assert stacks.percent("hash_keys") == pytest.approx(75, abs=6)
        assert stacks.percent("hash_values") == pytest.approx(25, abs=6)
    source = (kymo.folder / "folded_code.c").read_text().splitlines()
    for row in kymo.rows("lines"):
        if row["function"].startswith("hash_") and row["line"]:
            assert row["function"] in "".join(source[row["line"] - 3 : row["line"]]), row


def test_folded_functions_show_all_their_names_where_no_call_is_described(kymo):
    stacks = kymo.profile("folded_code.c", build=f"{FOLD} -fuse-ld=lld")
    assert stacks.is_always("main", "hash_keys | hash_values")
    assert not {"hash_keys", "hash_values"} & stacks.names()


@pytest.mark.costly
@pytest.mark.parametrize(
    "flags, then",
    [
        (
            "",
            "cp plain twin; cp plain containers; dwz -r -m shared containers twin; "
            "objcopy --compress-debug-sections=zstd containers",
        ),
        ("-gsplit-dwarf -gdwarf-4", "cp plain containers"),
    ],
    ids=["dwz and zstd", "dwo"],
)
def test_cxx_agrees_with_llvm_symbolizer(kymo, perf_allowed, flags, then):
    """LLVM reads the file as the linker left it."""
    build(
        kymo,
        f"{CXX} -O2 -g {flags} -c containers.cc; {CXX} containers.o -o plain; {then}",
        "containers.cc",
    )
    kymo.record("./containers", flags=["--rate", "20000"])
    chains = {at: chain for at, chain in sampled_chains(kymo, "containers").items() if chain[-1][1]}
    assert sum(len(chain) > 3 for chain in chains.values()) > 100
    assert disagreements(chains, by_llvm(kymo, "plain", chains))[:3] == []
