"""What has been released keeps its name, and a kept recording has every table."""

import json
import re

import interface
from harness import ROOT


def test_no_name_is_lost_and_new_ones_are_listed():
    kept, current = set(interface.KEPT_NAMES.read_text().splitlines()), interface.all_names()
    assert not kept - current, "users may depend on these"
    assert not current - kept, "to list these, run tests/scenarios/interface.py"


def test_the_kept_recordings_have_rows_in_every_stored_table():
    sources = "".join(path.read_text() for path in (ROOT / "src" / "tables").glob("*.c"))
    declared = set(re.findall(r'const Table \w+ = \{\s*"(kymo_\w+)"', sources))
    kept = {"kymo_critical_path", "kymo_critical_steps"}  # these are never stored
    for path in interface.KEPT.glob("*.kymo"):
        tables = json.loads(interface.kymo("info", path, "--format", "json"))["tables"]
        kept |= {name for name, count in tables.items() if count}
    assert len(declared) > 30 and not declared - kept
