"""The suite tries a test again for a measured time, and for nothing else."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SAMPLE = """
import pytest
from harness import measured_time

@pytest.fixture(scope="module")
def turn():
    with open("turns", "a+") as file:
        file.write("x")
        return file.tell()

def crash():
    assert not "a status"

def check_time(turn):
    with measured_time():
        assert turn > 1

def test_it(turn):
    {}
"""


def run_sample(folder, body, *options):
    """Returns pytest's status, how often it made the module's fixture, and its output."""
    for name in ("harness.py", "retries.py"):
        shutil.copy(Path(__file__).with_name(name), folder)
    (folder / "test_sample.py").write_text(SAMPLE.format(body))
    (folder / "turns").touch()
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "retries", *options],
        cwd=folder,
        env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    return done.returncode, (folder / "turns").stat().st_size, done.stdout


@pytest.mark.parametrize(
    "body, status, tries",
    [
        ("check_time(turn)", 0, 2),
        ("check_time(0)", 1, 3),
        ("assert turn > 1", 1, 1),
        ("check_time(turn); assert turn > 1", 1, 1),
        ("with measured_time(): crash()", 1, 1),
    ],
    ids=["a time once", "a time always", "a count", "a count after a time", "a crash in the block"],
)
def test_only_a_missed_time_earns_another_try_and_each_is_listed(tmp_path, body, status, tries):
    *outcome, output = run_sample(tmp_path, body)
    assert outcome == [status, tries], output
    assert output.count("test_it after test_sample.py:16: assert") == tries - 1


@pytest.mark.parametrize("body, count", [("check_time(2)", "1 passed"), ("pass", "1 deselected")])
def test_a_test_that_measures_a_time_is_marked_as_timed(tmp_path, body, count):
    assert count in run_sample(tmp_path, body, "-m", "timed")[2]
