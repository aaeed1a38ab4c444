"""Drives `kymo browse` through a pseudo-terminal."""

import csv
import json
import os
import random
import re
import signal

import pytest
from linked import build_linked
from spec_writer import Recording
from terminal import BACKSPACE, CLEAR, DOWN, END, ENTER, ESCAPE, LEFT, RIGHT, UP, Terminal

HINT = "? help"
WEIGHTS = {
    "main;parse;lex": 400,
    "main;parse;alloc@libc.so.6": 100,
    "main;render;alloc@libc.so.6": 200,
    "main;render": 250,
    "main;boot": 30,
    "main;close": 20,
}


@pytest.fixture(scope="module")
def known(make_kymo):
    """Its profile.kymo has one second of CPU time, shared as in WEIGHTS."""
    kymo = make_kymo()
    Recording().samples(WEIGHTS).save(kymo)
    Recording().samples({"main;lex": 500}).save(kymo, "other.kymo")
    return kymo


def browse(kymo, *arguments, **options):
    terminal = Terminal(kymo, "browse", *arguments, **options)
    terminal.until(HINT)
    return terminal


def rows(terminal):
    """The name and the first share of each row."""
    pattern = r"[ >][ *] *([\d.]+)% +[\d.]+ m?s [ \d.%█-▏]*[-+ ] (\S.*?)(?:  .*)?"
    found = (re.fullmatch(pattern, line) for line in terminal.lines[4:-2])
    return [(match[2], match[1]) for match in found if match]


def shows(terminal, keys, *names):
    terminal.press(keys, lambda: [name for name, _ in rows(terminal)] == list(names))


def selected(terminal):
    return next((line for line in terminal.lines if line.startswith(">")), "")


def test_it_goes_from_the_run_to_an_instruction_and_back_with_report_s_numbers(recorded):
    def agrees(*at):
        text = recorded.run("report", "--view", "drill", *at).stdout
        expected = [
            line.split()[:3] for line in text.splitlines() if re.match(r" *<?[\d.]+%", line)
        ]
        assert expected

        def numbers():
            return [line[2:].split()[:3] for line in terminal.lines[4:-2] if line]

        terminal.until(lambda: numbers() == expected)

    with browse(recorded, size=(60, 80)) as terminal:
        assert terminal.lines[2].startswith("all > cpu_split")
        agrees("--at", "cpu_split")
        terminal.press("/burn_30" + ENTER, "Match 1 of 1")
        terminal.press(ENTER, lambda: "burn_30" in terminal.lines[2])
        agrees("--at", "burn_30")
        if "instruction" not in terminal.lines[3]:
            line = recorded.rows("drill", "--at", "burn_30")[0]
            assert line["name"] in selected(terminal) and line["source"][:12] in terminal.lines[-2]
            terminal.press(ENTER, "instruction")
            agrees("--at", line["path"])
        assert re.search(r"0x[0-9a-f]+  [a-z]+", selected(terminal))
        terminal.press(ENTER, "Nothing lies under")
        terminal.press(BACKSPACE * 6, "This is the top")
        agrees()
        terminal.press("q")
        assert terminal.finish() == 0 and terminal.is_restored()


def test_the_look_is_remembered_for_each_list_or_set_for_all(known):
    with browse(known, "--where", "true") as terminal:
        shows(terminal, "", "lex", "render", "boot", "close")
        assert rows(terminal)[0] == ("lex", "40.0")
        shows(terminal, "s", "boot", "close", "lex", "render")
        shows(terminal, "gg", "lex", "render", "[2 others]")
        assert rows(terminal)[2] == ("[2 others]", "5.0")
        terminal.press("x", lambda: "████████" in selected(terminal))
        terminal.press("bbb", lambda: "Bars: none" in terminal.text and "█" not in terminal.text)
        shows(terminal, BACKSPACE, "app", "libc.so.6")
        assert "█" in terminal.text and "by name" not in terminal.text
        shows(terminal, ENTER, "lex", "render", "[2 others]")
        shows(terminal, END + ENTER, "boot", "close", "lex", "render")
        terminal.press("a" + BACKSPACE, lambda: "image, by name" in terminal.text)
        assert "█" not in terminal.text


def test_the_tree_the_callers_and_the_flame_graph(known):
    with browse(known) as terminal:
        shows(terminal, "t", "main", "parse", "lex", "alloc", "render", "alloc", "boot", "close")
        tree = known.rows("tree")
        assert rows(terminal) == [(row["function"], f"{row['total'] / 1e7:.1f}") for row in tree]
        shows(terminal, DOWN + LEFT, "main", "parse", "render", "alloc", "boot", "close")
        terminal.press(RIGHT + DOWN + DOWN + "c", "[callers]")
        shows(terminal, ENTER, "render", "main", "parse", "main")
        assert [share for _, share in rows(terminal)] == ["20.0", "20.0", "10.0", "10.0"]
        terminal.press("f", lambda: "10.0% 100 ms  alloc" in terminal.text)
        assert [terminal.lines[5].index(name) for name in ("parse", "render")] == [1, 41]
        terminal.press(UP + RIGHT, "45.0% 450 ms  render")
        terminal.press(ENTER, lambda: terminal.lines[3][1:] == "render")
        terminal.press(BACKSPACE, lambda: terminal.lines[3][1:] == "main")


def test_search_goes_from_the_heaviest_match_to_the_next(known):
    with browse(known) as terminal:
        terminal.press("t/ALLOC" + ENTER, "Match 1 of 2")
        assert "render" in terminal.lines[2] and "20.0%" in selected(terminal)
        terminal.press("n", "Match 2 of 2")
        assert "parse" in terminal.lines[2] and "10.0%" in selected(terminal)
        terminal.press("/nowhere" + ENTER, "Nothing here has 'nowhere'")


def test_a_filter_keeps_the_place_and_a_bad_one_comes_back_to_be_mended(known):
    with browse(known) as terminal:
        terminal.press("whas(parse" + ENTER, "That did not work")
        terminal.press(ENTER + "q", "where: has(parse")
        shows(terminal, ")" + ENTER, "lex")
        assert "500 ms" in terminal.lines[0] and rows(terminal) == [("lex", "80.0")]
        terminal.press("w" + CLEAR + "nonsense > 1" + ENTER, "nonsense")
        terminal.until("That did not work")
        terminal.press("q", "where: nonsense")
        terminal.press(CLEAR + "time > 1h" + ENTER, "Nothing here has any weight")
        shows(terminal, "w" + CLEAR + ENTER, "lex", "render", "boot", "close")


def test_several_files_are_summed_or_taken_one_at_a_time(known):
    with browse(known, "profile.kymo", "other.kymo") as terminal:
        assert "1.50 s in 2 recordings" in terminal.lines[0]
        assert rows(terminal)[0] == ("lex", "60.0")
        terminal.press("F", "their sum")
        terminal.press(END + ENTER, "file other.kymo")
        assert "500 ms" in terminal.lines[0]


def test_a_mark_leads_back_from_another_panel(known):
    with browse(known) as terminal:
        terminal.press("'", "There are no marks")
        terminal.press(DOWN + "m", lambda: selected(terminal).startswith(">*"))
        terminal.press(BACKSPACE + "t'", "drill, under")
        terminal.press(ENTER, lambda: "[drill]" in terminal.text and "render" in selected(terminal))
        terminal.press("m", "Took the mark off render")


def test_an_export_has_report_s_rows_and_replaces_nothing_unasked(recorded):
    with browse(recorded) as terminal:
        terminal.press("e" + ENTER, "Wrote")
        with open(recorded.folder / "subtree.csv") as file:
            written = [(row["depth"], row["name"], row["self"]) for row in csv.DictReader(file)]
        expected = recorded.rows("drill", "--at", "cpu_split")
        assert written == [(str(row["depth"]), row["name"], str(row["self"])) for row in expected]
        terminal.press("te" + ENTER, "Replace it?")
        terminal.press("n", "Nothing was written")
        terminal.press("e" + CLEAR + "tree.JSON" + ENTER, "to tree.JSON")
        tree = json.loads((recorded.folder / "tree.JSON").read_text())["rows"]
        keys = ("depth", "total", "self")
        assert sorted([row[key] for key in keys] for row in tree) == sorted(
            [row[key] for key in keys] for row in recorded.rows("tree")
        )
        terminal.press("e" + CLEAR + "profile.kymo" + ENTER + "y", "is the recording itself")
        terminal.press("qe" + CLEAR + "no/folder.csv" + ENTER, "cannot write no/folder.csv")


@pytest.fixture(scope="module")
def busy(make_kymo):
    """Has a heap, I/O, events and marks."""
    kymo = make_kymo()
    kymo.write(
        "marked.c",
        "#include <kymo.h>\n#include <stdlib.h>\n"
        'int main(void) { void *volatile a = malloc(1000); kymo_mark("loaded");\n'
        'a = malloc(24); kymo_mark("done"); return !a; }\n',
    )
    build_linked(kymo, "marked.c")
    kymo.record("./marked", flags=["--all"])
    return kymo


def pick(terminal, key, title, name):
    terminal.press(key, lambda: terminal.lines[0] == title)
    while not selected(terminal).startswith(f"> {name} "):
        before = selected(terminal)
        terminal.press(DOWN, lambda: selected(terminal) not in (before, ""))
    terminal.press(ENTER, lambda: terminal.lines[0] != title)


def test_other_metrics_views_tables_and_the_program_s_marks(busy):
    with browse(busy, "--where", "has(main)") as terminal:
        pick(terminal, "M", "Metric", "alloc_bytes")
        terminal.until("Allocated bytes: 1.00 KiB")
        pick(terminal, "'", "Marks", "loaded")
        terminal.until("Allocated bytes: 24 B")
        pick(terminal, "'", "Marks", "the whole run")
        pick(terminal, "v", "Views, then tables", "heap")
        terminal.until(lambda: re.search(r"2 +1.00 KiB.*leaked", terminal.text))
        pick(terminal, "q", "Views, then tables", "kymo_marks")
        terminal.until(lambda: "loaded" in terminal.text and "done" in terminal.text)


def test_it_follows_a_resize_even_in_a_dialog(known):
    with browse(known) as terminal:
        terminal.resize(40, 132)
        terminal.until(
            lambda: HINT in terminal.lines[39] and len(terminal.screen.display[0]) == 132
        )
        terminal.press("?", "Export all")
        terminal.resize(10, 40)
        terminal.until(lambda: terminal.lines[9].startswith("Lines 1 to 8 "))
        terminal.press("q/le", "search: le")
        terminal.resize(24, 80)
        terminal.until(lambda: terminal.lines[23] == "search: le")


@pytest.mark.parametrize("env", [{"LANG": "C", "NO_COLOR": "1"}, {"LANG": "C", "TERM": "vt100"}])
def test_it_needs_neither_colour_nor_utf8(known, env):
    with browse(known, env=env) as terminal:
        assert "###" in selected(terminal)
        terminal.press("f", "|parse __")
        terminal.press("?", "This help, and quit")
        assert terminal.output.isascii()
        assert not re.search(rb"\x1b\[([\d;]*;)?[34][0-8][;m]", terminal.output)


@pytest.mark.parametrize("language", ["C.UTF-8", "C"])
def test_hostile_names_stay_text(kymo, language):
    names = ["\x1b]0;owned\x07", "\x1b[2J%n%s", "a\nb\x9b1m", "漢字" * 60, "x" * 5000]
    recording = Recording(image="\x1b[31mapp")
    recording.samples({"main;" + name.replace(";", ","): 10 for name in names}).save(kymo)
    with browse(kymo, env={"LANG": language}) as terminal:
        for key, panel in (("d", "drill"), ("t", "tree"), ("c", "callers")):
            terminal.press(key, lambda: f"[{panel}]" in terminal.text and HINT in terminal.text)
            assert r"\x1b[2J%n%s" in terminal.text and r"\x1b]0,owned" in terminal.text
        terminal.press("m'", "Enter picks")
        terminal.press("qfv" + ENTER, "Arrows scroll")
        assert terminal.screen.title == "" and b"\x1b[2J%n" not in terminal.output
        assert language != "C" or terminal.output.isascii()


def test_an_empty_or_cut_recording_says_so(known, kymo):
    kymo.write("profile.kymo", (known.folder / "profile.kymo").read_bytes()[:130])
    with browse(kymo) as terminal:
        assert "Nothing here has any weight" in terminal.text and "! 1 warning" in terminal.text
        terminal.press(ENTER + BACKSPACE + "tfcm" + ENTER + "!", "the recording is incomplete")


def test_without_a_usable_terminal_it_says_to_use_report(known):
    assert "kymo report" in known.refuses("browse", status=1)
    for name in ("dumb", "no-such-terminal"):
        with Terminal(known, "browse", env={"TERM": name}) as terminal:
            assert terminal.finish() == 1 and f"type '{name}'" in terminal.text
    for arguments, status in ((["missing.kymo"], 1), (["--where", "nonsense"], 2)):
        with Terminal(known, "browse", *arguments) as terminal:
            assert terminal.finish() == status and terminal.output.startswith(b"kymo: ")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_the_terminal_is_restored_after_a_signal(known, number):
    with browse(known, env={"TERM": "xterm"}) as terminal:
        assert not terminal.is_restored()
        os.kill(terminal.process.pid, number)
        assert terminal.finish() == -number and terminal.is_restored()
        assert terminal.output.rindex(b"\x1b[?1049l") > terminal.output.rindex(b"\x1b[?1049h")


def test_it_ends_when_the_terminal_is_gone_even_if_hang_ups_are_ignored(known):
    usual = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with browse(known) as terminal:
            terminal.press("w", "where:")
            terminal.hang_up()
            assert terminal.process.wait(20) in (0, 1)
    finally:
        signal.signal(signal.SIGHUP, usual)


@pytest.mark.parametrize("seed", range(3))
def test_random_keys_and_sizes_never_crash_it(busy, seed):
    chance = random.Random(seed)
    keys = [*"dtcf\t sbxganNMFm'!?v/jkhl", *[ENTER, DOWN, BACKSPACE] * 5, UP, END, "é", "\0"]
    with browse(busy, "--metric", "alloc_count") as terminal:
        for _ in range(12):
            terminal.resize(chance.choice([1, 3, 7, 24, 50]), chance.choice([1, 9, 45, 80, 200]))
            terminal.press("".join(chance.choices(keys, k=40)))
            terminal.read(0.02)
        terminal.resize(24, 80)
        while terminal.process.poll() is None:
            terminal.press(ESCAPE + "qq")
            terminal.read(0.1)
        assert terminal.finish() == 0
