"""kymo view and export --to svg. The tests in web/tests drive these pages in Chromium."""

import base64
import html
import os
import random
import re
import subprocess
import zlib
from xml.etree import ElementTree

import pytest
from harness import MS, ROOT, wait_for
from spec_writer import SAMPLE_COLUMNS, Recording

MARKUP = "</script><img src=x onerror=alert(1)><!--"
OWNED = "time:time process:u32 thread:u32"
ZONE_COLUMNS = f"{OWNED} name:string duration:duration self:duration depth:u32 unfinished:bool"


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
        ("openmp", "omp_imbalance.c", [], ["--openmp"]),
    ):
        program = kymo.build(source, f"cc -O2 -g -pthread {source} -Wl,--as-needed -fopenmp")
        kymo.record(program, *arguments, flags=["-q", "-o", f"{name}.kymo", *flags])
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
    for name in "split waits storm openmp made hostile events deep cut empty tour".split():
        kymo.run("view", f"{name}.kymo")
    kymo.run("view", "old.kymo", "new.kymo", "-o", "change.html")
    style = ["--hide-image", "lib.so", "--no-inline", "--where", '!has("f7")', "--time", "..0.2"]
    kymo.run("view", "made.kymo", *style, "-o", "styled.html")
    kymo.run("export", "hostile.kymo", "--to", "svg", "-o", "hostile.svg")
    return kymo


@pytest.mark.costly
@pytest.mark.timeout(400)
@pytest.mark.parametrize("script", sorted(path.name for path in ROOT.glob("web/tests/*.test.js")))
def test_in_chromium(pages, script):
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
