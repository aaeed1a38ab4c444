"""Go's names and callers, from its own tables."""

import platform
import re

import pytest
from harness import measured_time
from symbolizers import by_llvm, disagreements, sampled_chains
from ways import BOTH_WAYS, recorder

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="it checks x86-64's stacks")
ROOT = ("runtime.goexit", "runtime.main", "main.main")
GO = "CC=/usr/bin/gcc GO111MODULE=off go"


@pytest.fixture(scope="module")
def gopher(make_kymo):
    kymo = make_kymo()
    kymo.copy("go_stripped.go", "go_calls.go")
    kymo.shell(
        f"""set -e
        CGO_ENABLED=0 {GO} build -ldflags='-s -w' go_stripped.go
        CGO_ENABLED=1 {GO} build -ldflags=-w go_calls.go"""
    )
    return kymo


def record(kymo, way, *command):
    flags = ["--sampler", "ptrace"] if way == "ptrace" else []
    words = recorder(kymo, "no perf" if way == "ptrace" else way)
    assert kymo.execute(*words, *flags, *command).stdout == "ok\n"
    return kymo.stacks()


def cut_percent(stacks):
    return stacks.percent("[truncated]")


@BOTH_WAYS
def test_a_stripped_program_has_names_lines_and_callers(gopher, way):
    stacks = record(gopher, way, "./go_stripped")
    assert stacks.is_always(*ROOT, "main.work", "main.spinA"), stacks
    with measured_time():
        assert stacks.percent("main.spinA") == pytest.approx(75, abs=12)
        assert stacks.percent("main.spinB") == pytest.approx(25, abs=12)
    assert not gopher.info()["warnings"]
    rows = [row for row in gopher.rows("lines") if row["function"] == "main.spinA"]
    assert {row["file"] for row in rows} == {str(gopher.folder / "go_stripped.go")}
    assert {row["line"] for row in rows} <= set(range(9, 14))
    listing = gopher.rows("disasm", "--function", "main.spinA")
    assert any("imul" in str(row) for row in listing)


CHAINS = {
    "c": ("main.callC", "runtime.cgocall", "runtime.asmcgocall", "c_work", "c_spin"),
    "callback": (
        "main.callBack",
        "runtime.cgocall",
        "c_call_back",
        "goSpin",
        "main.goSpin",
        "main.spin",
    ),
    "clock": ("main.readClock", "time.Now"),
}


@pytest.mark.parametrize("way", ["perf", "no perf", "ptrace"])
@pytest.mark.parametrize("job", CHAINS)
def test_stacks_cross_between_go_and_c(gopher, job, way):
    stacks = record(gopher, way, "./go_calls", job)
    chain = CHAINS[job]
    # Under perf, the other stack is read a moment later, and may have changed.
    cut = stacks.total("[truncated]", chain[-1])
    if job == "clock":
        cut += stacks.total("main.repeat", "time.Now") - stacks.total(*chain)
    assert 0 < stacks.total(*ROOT, *chain) == stacks.total(chain[-1]) - cut, stacks
    assert job != "callback" or stacks.total("main.spin", "main.step")
    assert cut_percent(stacks) < 25, stacks


@pytest.mark.parametrize("way", ["perf", "no perf", "ptrace"])
def test_the_collectors_work_is_under_its_goroutine(gopher, way):
    stacks = record(gopher, way, "./go_calls", "heap")
    assert stacks.total("runtime.gcBgMarkWorker", "runtime.systemstack", "runtime.gcDrain"), stacks
    assert cut_percent(stacks) < 10, stacks


def test_the_blocks_of_c_have_their_callers_in_go(gopher):
    gopher.record("./go_calls", "c", flags=["--heap"])
    assert gopher.stacks("--metric", "leak_bytes").is_always(*ROOT, *CHAINS["c"][:-1])


def test_a_position_independent_program_is_named(gopher):
    flags = "-buildmode=pie -ldflags='-s -w -linkmode=external -extldflags=-fuse-ld=lld'"
    gopher.shell(f"CGO_ENABLED=1 {GO} build {flags} -o moving go_calls.go")
    gopher.record("./moving", "callback")
    assert gopher.stacks().total(*ROOT, "main.callBack", "main.spin", "main.step")


@pytest.mark.costly
def test_gofmt_agrees_with_addr2line_and_with_its_dwarf(gopher, perf_allowed):
    root = gopher.shell("go env GOROOT").stdout.strip()
    gopher.shell(
        f"cd {root}/src/cmd/gofmt; CGO_ENABLED=0 {GO} build -o ~/full .; cd; strip full -o gofmt"
    )
    # A tenth of its stacks are longer than this copy, and the chain of frame pointers ends them.
    flags = ["--rate", "5000", "--stack-bytes", "8192"]
    gopher.record("./gofmt", "-l", *[f"{root}/src/net/http/"] * 4, flags=flags)
    stacks = gopher.stacks()
    assert cut_percent(stacks) <= 1, stacks
    chains = sampled_chains(gopher, "gofmt")
    assert len(chains) >= 1000
    lines = gopher.shell(
        "go tool addr2line full", input="".join(f"{at:#x}\n" for at in chains)
    ).stdout.splitlines()
    own = [(chain[-1][0], f"{chain[0][1]}:{chain[0][2]}") for chain in chains.values()]
    assert own == list(zip(lines[::2], lines[1::2]))
    inlined = {at: chain for at, chain in chains.items() if len(chain) > 1}
    theirs = [
        [(re.sub(r"\.abi0$", "", name), *rest) for name, *rest in chain]
        for chain in by_llvm(gopher, "full", inlined)
    ]
    assert len(inlined) > 200 and disagreements(inlined, theirs)[:3] == []
