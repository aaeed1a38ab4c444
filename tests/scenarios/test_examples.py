"""Runs the commands of docs/examples.md, and looks for the culprit that each example names."""

import re

import pytest
from harness import ROOT, measured_time
from linked import build_linked
from ways import needs_stops

SECTIONS = (ROOT / "docs" / "examples.md").read_text().split("\n## ")[1:]
EXAMPLES = {text.split("?")[0]: re.findall(r"^\$ (.*)", text, re.M) for text in SECTIONS}


def run(kymo, command, **options):
    return kymo.shell(f'PATH=$(dirname "$KYMO"):$PATH; {command}', **options)


def outputs(kymo, source, commands):
    kymo.build(source)
    return [run(kymo, command).stdout for command in commands]


def follow(kymo, title):
    """Runs a recipe as one script, and returns all that it prints."""
    for name in ("requests.c", "word_count.c"):
        kymo.write(name, (ROOT / "examples" / name).read_text())
    kymo.build("cpu_split.c")
    build_linked(kymo, "requests.c")
    return run(kymo, "set -e\n" + "\n".join(EXAMPLES[title])).stdout


def first_row(report):
    return re.search(r"^ *[\d.]+%.*", report, re.M)[0]


def test_each_example_has_a_test_here():
    assert list(EXAMPLES) == [
        "Why is it slow",
        "Why is it waiting",
        "What leaks",
        "What is my server doing",
        "Which zones are slowest",
        "Why is my build slow",
        "What is my container doing",
        "What got slower",
        "How do I get PGO with CMake",
    ]


def test_the_slow_function_and_its_multiply_are_shown(kymo):
    _, functions, listing = outputs(kymo, "cpu_split.c", EXAMPLES["Why is it slow"])
    assert "burn_60" in functions
    assert "0xbf58476d" in listing and "mul" in listing


def test_the_lock_and_its_sleeping_holder_are_shown(kymo):
    _, waits, locks, holder = outputs(kymo, "waits.c", EXAMPLES["Why is it waiting"])
    assert re.search("futex +pthread_mutex_lock < .*want_lock < main", waits)
    assert re.search("ledger_lock +mutex +want_lock.* hold_lock", first_row(locks))
    assert "nanosleep" in first_row(holder)


def test_the_leak_and_its_size_are_shown(kymo):
    _, lines, sizes = outputs(kymo, "alloc_storm.c", EXAMPLES["What leaks"])
    assert "leak_here" in first_row(lines)
    assert re.search("48 B +1,000", first_row(sizes))


@pytest.mark.costly
def test_the_gate_fails_and_names_what_got_slower(kymo):
    *steps, gate = EXAMPLES["What got slower"]
    outputs(kymo, "cpu_split.c", steps)
    done = run(kymo, gate, status=None)
    assert done.returncode == (1 if "the gate failed" in done.stderr else 0), done.stderr
    with measured_time():
        # The processor decides whether burn_30's samples land in it or in its inlined mix.
        assert re.search("the gate failed: (burn_30|mix) grew", done.stderr), done.stdout
        assert re.search(r"\* +burn_30", done.stdout) and not re.search(r"\* +burn_10", done.stdout)


@needs_stops
def test_the_running_server_is_found_asleep(kymo):
    assert re.search(r"requests +sleep \d+%", follow(kymo, "What is my server doing"))


def test_the_slow_requests_are_found_asleep(kymo):
    text = follow(kymo, "Which zones are slowest")
    assert re.search(r"^2,000 .* request$", text, re.M)
    with measured_time():
        assert "usleep" in first_row(text)


def test_the_builds_tools_and_files_are_shown(kymo):
    text = follow(kymo, "Why is my build slow")
    with measured_time():
        assert re.search(r"\d+ +cc1\n.* cc1 +/.* (cpu_split|word_count)\.c", text, re.S)


@needs_stops
def test_the_containers_functions_are_named(kymo):
    if kymo.shell("unshare -rpf --mount-proc true", status=None).returncode:
        pytest.skip("this user may make no namespaces")
    assert re.search("(mix|burn_60) +cpu_split", follow(kymo, "What is my container doing"))


@pytest.mark.costly
def test_cmake_builds_with_the_counts(kymo):
    assert re.search(r"compare_words .* entries=\d{8}", follow(kymo, "How do I get PGO with CMake"))
    assert "commonest" in kymo.execute("fast/word_count").stdout
