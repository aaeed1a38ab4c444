"""The drill-down, the listings, and the views that reshape stacks."""

import csv
import json
import os
import platform
import random
import re
import shutil

import pytest
from harness import MS, PROGRAMS
from spec_writer import Recording

SOURCE = (PROGRAMS / "cpu_split.c").read_text()
MIX_LINE = next(i for i, line in enumerate(SOURCE.splitlines(), 1) if "0xbf58476d" in line)


def children_by_parent(rows):
    families, path = [({"self": None}, [])], []
    for row in rows:
        del path[row["depth"] :]
        (path[-1] if path else families[0][1]).append(row)
        path.append([])
        families.append((row, path[-1]))
    return [(parent, children) for parent, children in families if children]


def source_line(kymo, *arguments):
    report = kymo.report("--view", "source", *arguments)
    (row,) = (r for r in report["rows"] if r["line"] == MIX_LINE and "cpu_split" in r["file"])
    return row["text"], " ".join(report["warnings"])


def instructions(kymo, *arguments):
    report = kymo.report("--view", "disasm", "--function", "burn_60", *arguments)
    return [row["text"] for row in report["rows"]], " ".join(report["warnings"])


@pytest.mark.parametrize("options", [[], ["--gather=20"], ["--no-inline"], ["--sort=name"]])
def test_every_level_adds_up_to_its_parent(recorded, options):
    (_, top), *families = children_by_parent(recorded.rows("drill", *options))
    assert sum(row["self"] for row in top) == recorded.stacks().whole
    assert families
    for parent, children in families:
        assert sum(row["self"] for row in children) == parent["self"]
        assert not parent["self"] or sum(row["of_parent"] for row in children) == pytest.approx(1)
        assert len(children) > 1 or children[0]["level"] == "instruction"


def test_the_drill_down_reaches_the_multiply_in_mix(recorded):
    (mix,) = (row for row in recorded.rows("drill") if row["name"] == "mix")
    assert mix["path"] == "cpu_split/cpu_split.c/cpu_split.c/mix"
    for path in (mix["path"], "mix", f"{recorded.folder}/cpu_split.c/mix/{MIX_LINE}"):
        text = recorded.run("report", "--at", path, "--format=csv").stdout
        rows = list(csv.DictReader(text.splitlines()))
        assert sum(int(row["self"]) for row in rows) == recorded.stacks().own("mix")
        assert any("mul" in row["name"] for row in rows) and "0xbf58476d" in rows[0]["source"]
    assert "did you mean 'mix'" in recorded.refuses("report", "--at", "cpu_split/mxi", status=2)


@pytest.mark.parametrize("view", ["images", "lines", "instructions", "source", "disasm"])
def test_a_view_of_places_adds_up_to_the_whole(recorded, view):
    assert sum(row["self"] for row in recorded.rows(view)) == recorded.stacks().whole > 0


def test_listings_mark_the_hot_rows(recorded):
    hot = {row["line"] for row in recorded.rows("source") if row["hot"]}
    assert MIX_LINE in hot and 1 not in hot
    rows = recorded.rows("disasm", "--function", "burn_60")
    multiply = next(i for i, row in enumerate(rows) if "mul" in row["text"].split()[0])
    assert "0xbf58476d" in [row for row in rows[:multiply] if row["kind"] == "source"][-1]["text"]
    assert any(row["hot"] for row in rows)


def test_lines_and_inlining_can_be_filtered_and_switched(recorded):
    whole = recorded.stacks()
    on_line = recorded.stacks("--where", f'has_line("cpu_split.c", {MIX_LINE})')
    assert on_line.whole == on_line.total("mix") > 0.9 * whole.total("mix")
    flat = recorded.stacks("--no-inline")
    assert "mix" not in flat.names() and flat.total("burn_60") == whole.total("burn_60")


def test_all_functions_lists_those_never_hit(recorded):
    for view, column in (("functions", "function"), ("drill", "name")):
        assert "frame_dummy" not in {row[column] for row in recorded.rows(view)}
        rows = recorded.rows(view, "--all-functions")
        assert {row["self"] for row in rows if row[column] == "frame_dummy"} == {0}


def test_mangled_names_can_be_shown(kymo):
    plain = kymo.profile("mangled_names.cc")
    assert not any(name.startswith("_ZN") for name in plain.names())
    assert any(name.startswith("_ZN") for name in kymo.stacks("--mangled").names())


def test_moved_files_are_found_and_changed_ones_are_never_shown(kymo):
    kymo.profile("cpu_split.c", 80)
    expected = source_line(kymo)[0], instructions(kymo)[0]
    assert "0xbf58476d" in expected[0]
    kymo.shell("mkdir moved && mv cpu_split cpu_split.c moved")
    assert "found no source" in source_line(kymo)[1] and "not found" in instructions(kymo)[1]
    saved = "\ufeff" + SOURCE.rstrip("\n").replace("\n", "\r\n")
    kymo.write("moved/cpu_split.c", saved)
    for options in (
        ["--source-map", f"{kymo.folder}=moved"],
        ["--source-path", "moved", "--binary-path", "moved"],
    ):
        assert (source_line(kymo, *options)[0], instructions(kymo, *options)[0]) == expected
    kymo.write("cpu_split.c", "\n" + SOURCE.replace("171703", "7"))
    kymo.shell("cc -O2 -g cpu_split.c -o cpu_split")
    text, warnings = source_line(kymo)
    assert text == "" and "cpu_split.c has changed" in warnings
    listing, warnings = instructions(kymo)
    assert listing == ["[unknown]"] and "cpu_split has changed" in warnings


def test_a_source_edited_after_its_build_is_not_shown(kymo):
    program = kymo.build("cpu_split.c")
    built = (kymo.folder / program).stat().st_mtime
    os.utime(kymo.write("cpu_split.c", "\n" + SOURCE), (built + 1, built + 1))
    kymo.record(program, 80)
    text, warnings = source_line(kymo)
    assert text == "" and "after the program was built" in warnings


def test_an_archive_needs_neither_source_nor_binary(kymo):
    kymo.profile("cpu_split.c", 80, flags=["--archive"])
    views = ("source", "disasm", "instructions", "drill")
    expected = [kymo.rows(view) for view in views]
    kymo.shell("rm cpu_split cpu_split.c")
    assert [kymo.rows(view) for view in views] == expected
    assert "0xbf58476d" in source_line(kymo)[0]
    assert any("mul" in text for text in instructions(kymo)[0])


def test_without_archive_the_file_holds_no_source(recorded):
    assert not {"kymo_source_lines", "kymo_code"} & set(recorded.info()["tables"])


def test_a_stripped_function_is_disassembled_from_its_start(kymo):
    kymo.profile("cpu_split.c", 80, build="cc -O2 -s cpu_split.c")
    rows = [row for row in kymo.rows("disasm") if row["image"] == "cpu_split"]
    assert int(rows[0]["function"].split("+")[1], 16) == rows[0]["address"]
    assert any("mul" in row["text"] for row in rows)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program has x86-64 code")
def test_instructions_begin_where_objdump_says_even_if_capstone_lacks_them(kymo):
    kymo.profile("vector_code.c")
    dump = kymo.execute("objdump", "--disassemble=busy", "--no-show-raw-insn", "vector_code").stdout
    rows = kymo.rows("disasm", "--function", "busy")
    found = [f"{row['address']:x}" for row in rows if row["kind"] == "instruction"]
    assert found == re.findall(r"^ +(\w+):\t", dump, re.MULTILINE) != []


def test_every_rows_path_leads_back_to_its_weight(recorded):
    rows = [row for row in recorded.rows("drill") if row["level"] != "instruction"]
    assert len(rows) > 3
    for row in rows:
        below = recorded.rows("drill", "--at", row["path"], "--depth=1")
        assert sum(child["self"] for child in below) == row["self"], row


@pytest.mark.unsanitized("it profiles the release build's own code")
def test_lines_and_inline_chains_agree_with_llvm_symbolizer(kymo, perf_allowed):
    """The real program is kymo itself, which is built with -O2 -g."""
    if not shutil.which("llvm-symbolizer"):
        pytest.skip("needs llvm-symbolizer")
    dice = random.Random(1)
    stacks = (";".join(f"f{dice.randrange(300)}" for _ in range(6)) for _ in range(4000))
    Recording().samples(dict.fromkeys(stacks, 3)).save(kymo, "input.kymo")
    kymo.profile("cpu_split.c", 10)
    script = """
        for view in functions tree callers lines timeline drill; do
            for format in text csv json; do
                $0 report input.kymo --view $view --format $format --where 'time % 7 < 5 || has(f1)'
            done
        done
        $0 diff input.kymo input.kymo --format markdown; $0 report profile.kymo --view disasm
        $0 report input.kymo --by stack,thread; $0 sql input.kymo 'SELECT * FROM kymo_samples'
    """
    flags = ["--rate", "20000", "-o", "self.kymo"]
    # One pass is so brief that its samples find only about 1,000 addresses.
    kymo.record("sh", "-c", "exec >/dev/null" + script * 10, kymo.binary, flags=flags)
    query = f"""
        SELECT offset, function, file, line FROM kymo_symbols s
        JOIN kymo_frames f ON f.id = s.frame JOIN kymo_images i ON i.id = f.image
        WHERE i.path = '{kymo.binary}' ORDER BY offset, depth DESC"""
    chains = {}
    for row in json.loads(kymo.run("sql", "self.kymo", query, "--format=json").stdout)["rows"]:
        if row["line"]:
            name = row["function"].split(".")[0]
            chains.setdefault(row["offset"], []).append((name, row["file"], row["line"]))
    assert len(chains) >= 1000 and sum(len(chain) > 1 for chain in chains.values()) > 100
    peer = kymo.shell(
        f"ulimit -v 4000000; llvm-symbolizer --output-style=JSON --obj {kymo.binary}",
        input="\n".join(map(hex, chains)) + "\n",
    )
    for chain, line in zip(chains.values(), peer.stdout.splitlines(), strict=True):
        assert chain == [
            (s["FunctionName"].split(".")[0], os.path.normpath(s["FileName"]), s["Line"])
            for s in json.loads(line)["Symbol"]
        ]


@pytest.fixture(scope="module")
def library(make_kymo):
    kymo = make_kymo()
    stacks = {
        "main;load;read@libz.so.1;inflate@libz.so.1": 8,
        "main;load;read@libz.so.1;inflate@libz.so.1;callback;read@libz.so.1": 4,
        "main;save;write@libz.so.1;deflate@libz.so.1": 2,
        "main;save;read@libz.so.1": 1,
    }
    calls = [(1, ["main", "save"]), (2, ["main", "quit"]), (3, ["main", "quit"])]
    Recording().samples(stacks).add("call", "time:time stack:stack", calls).save(kymo)
    return kymo


def folded(kymo, *arguments):
    return {";".join(frames): weight // MS for frames, weight in kymo.stacks(*arguments).stacks}


def test_an_image_folds_into_one_row_or_into_its_entry_points(library):
    assert folded(library, "--hide-image", "libz") == {
        "main;load;[libz.so.1]": 8,
        "main;load;[libz.so.1];callback;[libz.so.1]": 4,
        "main;save;[libz.so.1]": 3,
    }
    rows = library.rows("drill", "--api-image", "libz.so.1")
    assert {row["name"]: row["self"] // MS for row in rows} == {"read": 13, "write": 2}
    assert "no image is named 'libq'" in library.report("--hide-image", "libq")["warnings"][0]


def test_a_butterfly_adds_up_on_both_sides_despite_recursion(library):
    def wings(*chain):
        rows = library.rows("butterfly", *(f"--function={name}" for name in chain))
        return [(row["role"], row["function"], row["total"] // MS) for row in rows]

    assert wings("read") == [
        ("caller", "load", 12),
        ("caller", "save", 1),
        ("focus", "read", 13),
        ("callee", "inflate", 12),
        ("callee", "[self]", 1),
    ]
    assert wings("save", "read") == [
        ("caller", "main", 1),
        ("focus", "save > read", 1),
        ("callee", "[self]", 1),
    ]
    for more in ([], ["--by=thread"], ["--metric=call,cpu"]):
        assert "mean 'read'" in library.refuses("report", "--function=raed", *more, status=2)


def test_metrics_stand_side_by_side(library):
    rows = library.rows("tree", "--metric", "cpu,call")
    top = [(r["function"], r["cpu_total"] // MS, r["call_total"]) for r in rows if r["depth"] < 2]
    assert top == [("main", 15, 3), ("load", 12, 0), ("save", 3, 1), ("quit", 0, 2)]


def test_a_leaf_test_follows_the_folding(library):
    assert sum(folded(library, "--api-image=libz", "--where=leaf(read)").values()) == 13


def test_processes_sum_their_threads(library):
    assert [(row["pid"], row["total"]) for row in library.rows("processes")] == [(100, 15 * MS)]


def test_small_shares_are_visible_and_bars_stretch(kymo):
    Recording().samples({"tiny": 1, "a": 1500, "b": 1500, "c": 1500, "small": 2}).save(kymo)
    plain = kymo.run("report", "--view=drill").stdout
    assert all(line.count("<0.1%") == 2 for line in plain.splitlines() if "tiny" in line)
    assert "tiny" in plain and "█" * 10 not in plain
    assert "█" * 10 in kymo.run("report", "--view=drill", "--stretch").stdout
    rows = kymo.rows("drill", "--gather=1", "--depth=1", "--sort=name")
    assert [(row["name"], row["self"] // MS) for row in rows][2:] == [
        ("c", 1500),
        ("[2 others]", 3),
    ]


@pytest.mark.parametrize(
    "view, option", [("tree", "--at=main"), ("tree", "--sort=name"), ("heap", "--metric=wait")]
)
def test_an_option_that_the_view_would_ignore_is_refused(library, view, option):
    assert "does not apply" in library.refuses("report", "--view", view, option, status=2)
