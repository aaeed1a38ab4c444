"""kymo view and export --to svg. The tests in web/tests drive these pages in Chromium."""

import base64
import html
import json
import os
import random
import re
import subprocess
import zlib
from xml.etree import ElementTree

import pytest
from harness import MS, ROOT, wait_for
from made_spans import OWNED, ZONE_COLUMNS, every_kind, stuck
from spec_writer import SAMPLE_COLUMNS, Recording

MARKUP = "</script><img src=x onerror=alert(1)><!--"


def random_recording():
    """Stacks with recursion, inlining and two images, on three threads."""
    generator = random.Random(1)
    frames = [f"f{i}" for i in range(12)] + ["f1>f2", "f3>f3>f4", "f0@lib.so", "g@lib.so"]
    rows = [
        (
            generator.randrange(400 * MS),
            1,
            generator.randint(1, 3),
            0,
            generator.choices(frames, k=generator.randint(0, 6)),
            generator.randint(1, MS),
        )
        for _ in range(1500)
    ]
    return Recording(threads=("main", "one", "two")).add("kymo_samples", SAMPLE_COLUMNS, rows)


def hostile_recording():
    markup = MARKUP.replace(">", r"\>")
    recording = Recording(threads=(MARKUP,), image=f"{MARKUP}.so")
    recording.samples({f"main;{markup}": 3, "main;\x1b[31m\n\udcff\u202e": 1, "]]\\>&\uffff": 1})
    recording.add("kymo_settings", "name:string value:string", [("command", MARKUP)])
    recording.add("kymo_warnings", "time:time message:string", [(0, MARKUP)])
    recording.add("kymo_zones", ZONE_COLUMNS, [(0, 1, 1, MARKUP, MS, MS, 0, 0)])
    return recording.add(MARKUP, OWNED, [(MS, 1, 1)])


def events_recording():
    """100 ms long. Frames of 18 ms start every 25 ms, each with 9 ms of painting."""
    zones = []
    for start in range(0, 100 * MS, 25 * MS):
        zones.append((start, 1, 1, "frame", 18 * MS, 9 * MS, 0, 0))
        zones.append((start + 5 * MS, 1, 1, "paint", 9 * MS, 9 * MS, 1, 0))
    recording = Recording().samples({"main": 101}).add("kymo_zones", ZONE_COLUMNS, zones)
    recording.add("kymo_marks", f"{OWNED} name:string", [(50 * MS, 1, 1, "warm")])
    levels = [(10 * MS, 1, 1, "queue", 2.5), (60 * MS, 1, 1, "queue", 7)]
    recording.add("kymo_counters", f"{OWNED} name:string value:f64", levels)
    return recording.add("step", f"{OWNED} turn:u32", [(i * MS, 1, 1, i) for i in range(0, 99, 7)])


def busy_recording():
    """More events than a view's table has rows, and a warning."""
    steps = [(i * 10_000, 1, 1, i) for i in range(12_000)]
    recording = Recording().samples({"main": 120}).add("step", f"{OWNED} turn:u32", steps)
    recording.add("kymo_warnings", "time:time message:string", [(0, "these are estimates")])
    return recording.add("kymo_marks", f"{OWNED} name:string", [])


def programs_recording():
    """Process 100 runs sh and then cc. Each program has a main, and cc has two long namesakes."""
    long = "ns::table<" + "std::allocator<char\\>, " * 9 + "{}\\>::find(std::string const&)"
    recording = Recording()
    owners = [(0, 1, 100, "sh"), (10 * MS, 2, 100, "cc"), (0, 3, 300, "ld")]
    recording.add("kymo_process_events", "time:time process:u32 pid:u32 name:string", owners)
    threads = [(time, id, id, pid, name) for time, id, pid, name in owners]
    recording.add(
        "kymo_thread_events", "time:time thread:u32 process:u32 tid:u32 name:string", threads
    )
    stacks = [
        (1, ["main@sh"], 10),
        (2, ["main@cc", long.format("apple") + "@cc"], 35),
        (2, ["main@cc", long.format("pear") + "@cc"], 25),
        (3, ["main@ld", *(f"step_{i}@ld" for i in range(60))], 30),
        (3, ["main@ld", "tiny@ld"], 0.001),
    ]
    rows = [(50 * MS, id, id, 0, stack, int(ms * MS)) for id, stack, ms in stacks]
    return recording.add("kymo_samples", SAMPLE_COLUMNS, rows)


def view(kymo, *arguments):
    return kymo.run("view", *arguments, "-o", "-").stdout


def text_of(page):
    summary = re.search(r"<main>(.*)</main>", page, re.DOTALL)[1]
    return html.unescape(re.sub(r"<[^>]*>", " ", summary))


def data_of(page):
    return zlib.decompress(base64.b64decode(re.search(r'id="data">([^<]*)', page)[1]))


@pytest.fixture(scope="module")
def pages(make_kymo):
    """A user who has written the pages that web/tests opens."""
    kymo = make_kymo()
    for name, source, arguments, flags in (
        ("split", "cpu_split.c", [300], []),
        ("waits", "waits.c", ["data"], ["--all"]),
        ("storm", "alloc_storm.c", [1_500_000], ["--heap"]),
        ("template", "template_lines.cc", [], []),
        ("openmp", "omp_imbalance.c", [], ["--openmp"]),
    ):
        compiler = "g++" if source.endswith(".cc") else "cc"
        program = kymo.build(
            source, f"{compiler} -O2 -g -pthread {source} -Wl,--as-needed -fopenmp"
        )
        kymo.record(program, *arguments, flags=["-q", "-o", f"{name}.kymo", *flags])
    kymo.record("sh", "-c", "sleep 0.4; :", flags=["-q", "-o", "build.kymo"])
    kymo.run("view", "build.kymo")
    random_recording().save(kymo, "made.kymo")
    hostile_recording().save(kymo, "hostile.kymo")
    events_recording().save(kymo, "events.kymo")
    Recording().samples({"ping;pong;" * 10_000 + "bottom": 2}).save(kymo, "deep.kymo")
    Recording(image="v1").samples({"main;parse": 20, "main;gone": 20}).save(kymo, "old.kymo")
    Recording(image="v2").samples({"main;parse": 60}).save(kymo, "new.kymo")
    whole = (kymo.folder / "made.kymo").read_bytes()
    kymo.write("cut.kymo", whole[:-10])
    kymo.write("empty.kymo", whole[:150])
    kymo.write("tour.kymo", (ROOT / "tests" / "recordings" / "format-1-tour.kymo").read_bytes())
    made = dict(spans=every_kind(), stuck=stuck(), busy=busy_recording(), many=programs_recording())
    for name, recording in made.items():
        recording.save(kymo, f"{name}.kymo")
    for side, weight in (("before", 100), ("after", 127)):
        runs = [
            Recording().samples({"main;work": weight + i - 1}).save(kymo, f"{side}{i}.kymo")
            for i in range(3)
        ]
        kymo.run("merge", "-o", f"{side}.kymo", *runs)
    kymo.run("view", "before.kymo", "after.kymo", "-o", "merged.html")
    every_kind(2).save(kymo, "spans2.kymo")
    kymo.run("view", "spans.kymo", "spans2.kymo", "--time", "0.1..0.3", "-o", "bounded.html")
    for (
        name
    ) in "split waits storm template openmp made hostile events deep cut empty tour".split() + [
        *made
    ]:
        kymo.run("view", f"{name}.kymo")
    kymo.run("view", "old.kymo", "new.kymo", "-o", "change.html")
    style = ["--hide-image", "lib.so", "--no-inline", "--where", '!has("f7")', "--time", "..0.2"]
    kymo.run("view", "made.kymo", *style, "-o", "styled.html")
    kymo.run("export", "hostile.kymo", "--to", "svg", "-o", "hostile.svg")
    return kymo


@pytest.mark.costly
@pytest.mark.timeout(400)
@pytest.mark.parametrize("script", sorted(path.name for path in ROOT.glob("web/tests/*.test.js")))
def test_in_the_browser(pages, script):
    subprocess.run([ROOT / "scripts" / "web_tools.sh"], check=True)
    done = subprocess.run(
        ["node", "--test", "--test-reporter=spec", ROOT / "web" / "tests" / script],
        env=os.environ | {"KYMO": pages.binary, "FOLDER": str(pages.folder)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_summary_is_text_that_needs_no_script(pages):
    text = text_of(view(pages, "waits.kymo"))
    for words in ("./waits data", "exited with status 0", "ledger_lock", "take_nap", "Wall time"):
        assert words in text


def test_the_page_carries_source_unless_told_not_to(pages):
    line = b"uint64_t mix(uint64_t x)"
    assert line in (pages.folder / "cpu_split.c").read_bytes()
    assert line in data_of(view(pages, "split.kymo"))
    assert line not in data_of(view(pages, "split.kymo", "--no-code"))


@pytest.mark.parametrize("seed", range(3))
def test_nothing_that_a_filter_excludes_is_in_the_page(kymo, seed):
    names = ["kept", "secret", "private"]
    random.Random(seed).shuffle(names)
    every_kind(seed, names).save(kymo)
    tid = 100 + names.index("kept")
    page = view(
        kymo, *[["--thread", "kept_thread"], ["--thread", tid], ["--where", f"tid == {tid}"]][seed]
    )
    everything = page.encode() + data_of(page)
    for kind in ("thread", "0", "label_0", "label_0_level", "gc", "frame"):
        assert f"kept_{kind}".encode() in everything
    assert b"secret_" not in everything and b"private_" not in everything


def test_nothing_outside_of_the_range_is_in_the_page(kymo):
    recording = Recording().samples({"early_code": 10, "late_code": 10})
    levels = [(MS, 1, 1, "early_level", 3), (15 * MS, 1, 1, "late_level", 4)]
    recording.add("kymo_counters", f"{OWNED} name:string value:f64", levels).save(kymo)
    page = view(kymo, "--time", "10ms..")
    everything = page.encode() + data_of(page)
    assert (
        b"late_code" in everything and b"late_level" in everything and b"early_" not in everything
    )


def test_the_heaps_chart_is_of_the_blocks_that_pass(pages):
    def top(*arguments):
        document = json.loads(data_of(view(pages, "waits.kymo", *arguments)).partition(b"\0")[0])
        return max(max(one["values"]) for one in document["gauges"] if one["title"] == "Heap")

    small = ["--where", "size < 300"]
    [peak] = [row for row in pages.rows("heap", "waits.kymo", *small) if row["section"] == "peak"]
    assert top(*small) == peak["bytes"] < top()


def test_a_functions_source_has_only_its_own_time(pages):
    name = "filter<unsigned long>"
    lines = pages.rows("source", "template.kymo", "--function", name)
    [own] = [row for row in pages.rows("functions", "template.kymo") if name in row["function"]]
    assert sum(row["self"] for row in lines) == own["self"]
    # Where in a loop the samples fall is up to the processor, so each has its head and its body.
    reads, writes = (
        sum(row["self"] for row in lines[at : at + 2])
        for at, head in enumerate(lines)
        if "for (" in head["text"]
    )
    assert reads > 3 * writes


def test_long_names_are_cut_where_they_are_alike(pages):
    for width in (60, 100):
        text = pages.run("report", "many.kymo", env={"COLUMNS": str(width)}).stdout
        first, second = (line for line in text.splitlines() if "find" in line)
        assert "apple" in first and "pear" in second and len(first) <= width


def test_the_picture_of_several_programs_has_them_at_its_root(pages):
    boxes = boxes_of(pages, "many.kymo")
    roots = [title.split()[0] for title, *_, top in boxes if top == boxes[0][3] - 17]
    assert roots == ["cc", "ld", "sh"]


def test_a_filter_leaves_out_the_metrics_that_it_does_not_fit(pages):
    text = text_of(view(pages, "waits.kymo", "--where", "size > 100"))
    assert re.search(r"left out: cpu, wait|left out: cpu, .*io_time", text)
    assert "Bytes live at the peak" in text or "Bytes never freed" in text


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["--metric", "cpus"], 2, "did you mean 'cpu'"),
        (["--metric", "lock_wait"], 1, "record it with --locks"),
        (["--where", "colour > 1"], 2, "colour"),
        (["-o", "made.kymo"], 2, "the recording itself"),
        (["-o", "nowhere/page.html"], 1, "cannot write"),
    ],
)
def test_a_mistake_is_named_and_keeps_the_old_page(pages, arguments, status, words):
    before = (pages.folder / "made.html").read_bytes()
    assert words in pages.run("view", "made.kymo", *arguments, status=status).stderr
    assert [path.read_bytes() for path in pages.folder.glob("made.html*")] == [before]


def test_the_page_is_opened_only_on_a_desktop(any_kymo):
    kymo = any_kymo
    Recording().samples({"main": 1}).save(kymo)
    kymo.write("xdg-open", '#!/bin/sh\necho "$1" >> opened\n').chmod(0o755)
    path = {"PATH": f"{kymo.folder}:/usr/bin:/bin"}
    assert "open it in a browser" in kymo.run("view", "-o", "a.html", env=path).stderr
    desktop = path | {"DISPLAY": ":9"}
    kymo.run("view", "--no-open", "-o", "b.html", env=desktop)
    kymo.run("view", env=desktop)
    opened = kymo.folder / "opened"
    assert (
        wait_for(lambda: opened.exists() and opened.read_text()) == f"{kymo.folder}/profile.html\n"
    )


def boxes_of(kymo, *arguments):
    """The title, left edge, width and top of each box of the picture."""
    picture = ElementTree.fromstring(kymo.run("export", "--to", "svg", *arguments).stdout)
    return [
        (box[0].text, *(float(box[1].get(name)) for name in ("x", "width", "y")))
        for box in picture.findall("{*}g")
    ]


def test_the_picture_has_a_box_as_wide_as_each_call(kymo):
    Recording().samples({"main;a;c": 50, "main;a": 25, "main;b": 25}).save(kymo)
    assert boxes_of(kymo) == [
        (title, 10 + 1180 * left, pytest.approx(1180 * width, abs=1), 40 + 17 * row)
        for title, left, width, row in (
            ("all (100 ms, 100.0%)", 0, 1, 3),
            ("main (100 ms, 100.0%)", 0, 1, 2),
            ("a (75.0 ms, 75.0%)", 0, 0.75, 1),
            ("b (25.0 ms, 25.0%)", 0.75, 0.25, 1),
            ("c (50.0 ms, 50.0%)", 0, 0.5, 0),
        )
    ]
    assert boxes_of(kymo, "--where", 'has("b")')[0][0] == "all (25.0 ms, 100.0%)"


def test_the_picture_of_an_empty_or_deep_recording_says_what_it_lacks(pages):
    assert "no events" in pages.run("export", "empty.kymo", "--to", "svg").stdout
    assert "the first 1000 levels" in pages.run("export", "deep.kymo", "--to", "svg").stdout
    assert len(boxes_of(pages, "deep.kymo")) == 1001
