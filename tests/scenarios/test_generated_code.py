"""Code that a runtime generates, named by a jitdump file or a perf map."""

import platform
import shutil
from pathlib import Path

import pytest
from harness import measured_time

BUSY_SCRIPT = """function hot(n) {
  let x = 1;
  for (let i = 0; i < n; i++) x = (Math.imul(x, 1103515245) + 12345) | 0;
  return x;
}
function outer() { let s = 0; for (let i = 0; i < 3000; i++) s ^= hot(100000); return s; }
outer();
console.log(process.pid);
"""


@pytest.mark.parametrize("sampler", ["auto", "timer"])
def test_jitdump_names_code_as_it_moves_and_is_replaced(kymo, sampler):
    if platform.machine() != "x86_64":
        pytest.skip("the program generates x86-64 code")
    stacks = kymo.profile("jit_dumper.c", 200, flags=["--sampler", sampler])
    with measured_time():
        assert stacks.percent("main", "run", "first") == pytest.approx(66, abs=6)
        assert stacks.percent("main", "run", "second") == pytest.approx(33, abs=6)
    heaviest = kymo.rows("lines")[0]
    assert (heaviest["function"], heaviest["file"], heaviest["line"]) == ("first", "loop.toy", 11)
    assert not kymo.info()["warnings"]


@pytest.mark.parametrize("sampler", ["auto", "timer"])
@pytest.mark.parametrize("flag", ["--perf-prof", "--perf-basic-prof"])
def test_nodes_functions_have_their_names(kymo, sampler, flag):
    kymo.write("busy.js", BUSY_SCRIPT)
    done = kymo.record(shutil.which("node"), flag, "busy.js", flags=["--sampler", sampler])
    Path(f"/tmp/perf-{int(done.stdout)}.map").unlink(missing_ok=True)
    stacks = kymo.stacks()
    in_script = stacks.weight(lambda frames: "busy.js" in frames[-1] and frames[0] == "_start")
    with measured_time():
        assert in_script > 0.5 * stacks.whole
