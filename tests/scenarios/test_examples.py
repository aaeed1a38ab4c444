"""Runs the commands of docs/examples.md, and looks for the culprit that each example names."""

import re

import pytest
from harness import ROOT

SECTIONS = (ROOT / "docs" / "examples.md").read_text().split("\n## ")[1:]
PROGRAMS = ("cpu_split.c", "waits.c", "alloc_storm.c", "cpu_split.c")
CULPRITS = ("0xbf58476d", "ledger_lock", "leak_here", "burn_30")


@pytest.mark.parametrize("index", range(4), ids=[text.split("?")[0] for text in SECTIONS])
def test_a_worked_example_finds_its_culprit(kymo, perf_allowed, index):
    kymo.build(PROGRAMS[index])
    output = ""
    for command in re.findall(r"^\$ (.*)", SECTIONS[index], re.MULTILINE):
        done = kymo.shell(f'PATH=$(dirname "$KYMO"):$PATH; {command}', status=None)
        assert done.returncode == 0 or "the gate failed" in done.stderr, done.stderr
        output += done.stdout
    assert CULPRITS[index] in output
