"""The file is what docs/format.md says, and those of earlier versions still open."""

import collections
import json
import shutil

import pytest
import spec_reader
from harness import PROGRAMS, ROOT, Stacks
from machine import allows_perf

KEPT = sorted((ROOT / "tests" / "recordings").glob("*.kymo"))


def without_hooks(stacks):
    """The file has a frame for each hook, and reports leave out those that pass a call on."""
    weights = collections.Counter()
    for frames, weight in stacks:
        weights[tuple(name for name in frames if name != "[kymo]")] += weight
    return sorted((list(frames), weight) for frames, weight in weights.items())


def fold(tables):
    names = collections.defaultdict(list)
    for row in tables["kymo_symbols"]:
        names[row["frame"]][row["depth"] :] = [row["function"]]
    stacks = {0: []}
    for row in tables["kymo_stacks"]:
        stacks[row["id"]] = stacks[row["parent"]] + names[row["frame"]]
    return without_hooks((stacks[row["stack"]], row["weight"]) for row in tables["kymo_samples"])


def test_a_reader_written_from_the_specification_gets_the_same_stacks(recorded):
    tables = spec_reader.read(recorded.folder / "profile.kymo")
    assert fold(tables) == without_hooks(recorded.stacks().stacks) != []


def test_samples_have_their_time_thread_and_processor(recorded):
    tables = spec_reader.read(recorded.folder / "profile.kymo")
    start, end = (row for row in tables["kymo_thread_events"])
    samples = [row for row in tables["kymo_samples"] if row["cpu"] != spec_reader.WORD]
    # Their number depends on the kernel's tick and on the load, but their weight does not.
    whole = sum(row["weight"] for row in tables["kymo_samples"])
    assert sum(row["weight"] for row in samples) > whole * 0.75 > 0
    for row in samples:
        assert start["time"] <= row["time"] <= end["time"]
        assert (row["thread"], row["process"]) == (start["thread"], start["process"])
        assert row["cpu"] < 4096


def test_frames_have_the_lines_of_their_source(kymo):
    # The runtime cannot walk by the CFI of a debug file.
    kymo.profile("debuglink.c", build=None if allows_perf(kymo) else "gcc -O2 -g debuglink.c")
    source = (PROGRAMS / "debuglink.c").read_text().splitlines()
    symbols = spec_reader.read(kymo.folder / "profile.kymo")["kymo_symbols"]
    for function, text in (("hidden_spin", "BURN_MS"), ("hidden_caller", "hidden_spin();")):
        rows = [row for row in symbols if row["function"] == function]
        assert any(text in source[row["line"] - 1] for row in rows)
        assert {(row["file"], row["unit"]) for row in rows} == {(f"{kymo.folder}/debuglink.c",) * 2}


def test_the_environment_is_not_in_the_file(kymo):
    kymo.record("sh", "-c", "seq 100000 | sort", env={"PASSWORD": "swordfish"})
    assert "swordfish" not in str(spec_reader.read(kymo.folder / "profile.kymo"))


@pytest.mark.parametrize("path", KEPT, ids=lambda path: path.stem)
def test_a_kept_recording_opens_whole(kymo, path):
    shutil.copyfile(path, kymo.folder / "profile.kymo")
    info, expected = kymo.info(), json.loads(path.with_suffix(".json").read_text())
    assert (info["complete"], len(info["warnings"])) == (True, expected["warnings"])
    assert info["tables"].items() >= expected["tables"].items()
    for metric, total in expected["metrics"].items():
        assert kymo.stacks("--metric", metric).whole == total
    folded = Stacks(path.with_suffix(".folded").read_text())
    assert sorted(kymo.stacks().stacks) == sorted(folded.stacks)
