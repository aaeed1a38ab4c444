"""The views agree with the folded stacks and with each other, in every format."""

import csv
import fcntl
import io
import json
import os
import pty
import re
import struct
import termios

import pytest
from harness import measured_time
from machine import allows_perf
from spec_writer import Recording

VIEWS = ["functions", "tree", "callers", "threads"]


def on_terminal(kymo, *arguments, columns=80, **options):
    master, slave = pty.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    output = b""
    with kymo.start(*arguments, stdout=slave, **options) as process:
        os.close(slave)
        try:
            while block := os.read(master, 4096):
                output += block
        except OSError:
            os.close(master)
    assert process.returncode == 0
    return output.decode()


def test_functions_have_the_self_and_total_of_the_folded_stacks(recorded):
    stacks = recorded.stacks()
    rows = recorded.rows("functions")
    assert {row["function"] for row in rows} == stacks.names()
    for row in rows:
        name = row["function"]
        if sum(other["function"] == name for other in rows) == 1:
            assert (row["self"], row["total"]) == (stacks.own(name), stacks.total(name))
    assert [row["self"] for row in rows] == sorted((row["self"] for row in rows), reverse=True)
    assert {row["image"] for row in rows if row["function"] == "main"} == {"cpu_split"}


def test_each_node_of_the_tree_is_its_own_weight_and_its_childrens(recorded):
    rows = recorded.rows("tree")
    below = {}
    for row in reversed(rows):
        assert row["total"] == row["self"] + below.pop(row["depth"] + 1, 0)
        below[row["depth"]] = below.get(row["depth"], 0) + row["total"]
    assert below == {0: recorded.stacks().whole}
    assert [row["function"] for row in rows].count("descend") == 1


def test_callers_go_from_a_leaf_up_to_the_root(recorded):
    rows = recorded.rows("callers")
    stacks = recorded.stacks()
    assert sum(row["total"] for row in rows if row["depth"] == 0) == stacks.whole
    start = next(
        i for i, row in enumerate(rows) if (row["function"], row["depth"]) == ("burn_30", 1)
    )
    chain = [(row["depth"], row["function"]) for row in rows[start : start + 4]]
    assert chain == [(1, "burn_30"), (2, "round_of_work"), (3, "descend"), (4, "main")]
    assert rows[start]["total"] == stacks.total("burn_30", "mix")


def test_threads_have_names_and_commands(recorded):
    (row,) = recorded.rows("threads")
    assert (row["thread"], row["command"]) == ("cpu_split", "./cpu_split 900")
    assert (row["tid"], row["total"]) == (row["pid"], recorded.stacks().whole)


@pytest.mark.parametrize("view", VIEWS)
def test_csv_has_the_rows_of_json(recorded, view):
    text = recorded.run("report", "--view", view, "--format", "csv").stdout
    expected = [{name: str(value) for name, value in row.items()} for row in recorded.rows(view)]
    assert list(csv.DictReader(io.StringIO(text))) == expected != []


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("columns", [30, 60, 80])
def test_text_fits_the_terminal(recorded, view, columns):
    text = on_terminal(recorded, "report", "--view", view, columns=columns, env={"NO_COLOR": "1"})
    assert max(map(len, text.splitlines())) <= columns
    assert "\033" not in text and "%" in text


def test_colour_and_block_characters_follow_the_environment(recorded):
    assert "\033[" in on_terminal(recorded, "report")
    piped = recorded.run("report").stdout
    assert "█" in piped and "\033" not in piped
    plain = recorded.run("report", "--view", "tree", env={"LANG": "C"}).stdout
    assert "###" in plain and plain.isascii()


def test_a_limit_is_stated(recorded):
    text = recorded.run("report", "--limit", 2).stdout
    assert len(re.findall(r"(?m)^ *[\d.]+%", text)) == 2
    assert "Showing 2 of" in text


def test_info_describes_the_run(recorded):
    info = recorded.info()
    notes = recorded.execute("readelf", "-n", "cpu_split").stdout
    (build_id,) = {
        each["build_id"] for each in info["images"] if each["path"].endswith("/cpu_split")
    }
    assert f"Build ID: {build_id}\n" in notes
    sampler = "perf" if allows_perf(recorded) else "timer"
    assert (info["complete"], info["sampler"], info["exit_status"]) == (True, sampler, 0)
    assert (info["host"], info["settings"]["rate_hz"]) == (os.uname().nodename, "999")
    assert info["tables"]["kymo_threads"] == 1
    text = recorded.run("info").stdout
    for part in ("./cpu_split 900", build_id, "kymo_samples", "exited with status 0"):
        assert part in text


def test_names_from_the_program_stay_text(kymo):
    stacks = kymo.profile("hostile_names.c")
    escaped = '=cmd|"a",b;c\\x1b[31m\ufffd\\u202e'
    with measured_time():
        assert 25 <= stacks.percent("main", "run_as", escaped.replace(";", ":")) <= 75, stacks
        assert 25 <= stacks.percent("main", "run_as", "second") <= 75
    assert escaped in kymo.run("report").stdout
    assert "\\x1b[2J\\x0athread" in kymo.run("report", "--view", "threads").stdout
    rows = csv.DictReader(io.StringIO(kymo.run("report", "--format", "csv").stdout))
    assert "'" + escaped in [row["function"] for row in rows]
    names = [row["function"] for row in kymo.rows("functions")]
    assert '=cmd|"a",b;c\033[31m\ufffd\u202e' in names


def test_doctor_gives_a_remedy_for_each_limit(any_kymo):
    rows = json.loads(any_kymo.run("doctor", "--format", "json").stdout)["rows"]
    status = {row["check"]: row["status"] for row in rows}
    assert status["perf sampler"] == ("ok" if allows_perf(any_kymo) else "limited")
    assert all(bool(row["remedy"]) == (row["status"] == "limited") for row in rows)
    assert "perf sampler" in any_kymo.run("doctor").stdout


def test_a_long_name_loses_its_template_arguments_before_its_end(kymo):
    name = "std::map<int, std::vector<long, std::allocator<long> >, std::less<int> >::find(int)"
    Recording().samples({name.replace(">", r"\>"): 5}).save(kymo)
    assert "std::map<…>::find(int)" in kymo.run("report", env={"COLUMNS": "80"}).stdout
    assert name in kymo.run("report").stdout


def test_columns_that_have_no_room_are_named(recorded):
    text = recorded.run("report", "--metric", "cpu,wait,wall", env={"COLUMNS": "60"}).stdout
    assert "No room for: " in text and "wall_total" in text.split("No room for: ")[1]
    assert max(map(len, text.splitlines())) <= 60
