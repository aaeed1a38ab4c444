"""Reports, exports and the page agree on which frames are in the same function."""

import base64
import itertools
import json
import re
import zlib
from collections import Counter, defaultdict

import pytest
from harness import MS
from spec_writer import SAMPLE_COLUMNS, Recording

# Frames of functions named "work": the path and build id of the image, then the symbol's linker
# name, declaration, file and unit. Those of one list are in one function.
FUNCTIONS = [
    [
        ("/bin/app", "01", "", "a.c", "a.c", "a.c"),
        ("/bin/app", "01", "work.part.0", "a.c", "a.c", "a.c"),
        ("/bin/app", "01", "", "a.c", "macros.h", "a.c"),
        ("/copy/app", "01", "", "a.c", "a.c", "a.c"),
    ],
    [("/bin/app", "01", "", "b.c", "b.c", "b.c")],
    [("/lib/other.so", "02", "", "a.c", "a.c", "a.c")],
    # With line tables alone, nothing has a declaration.
    [("/bin/lines", "03", "", "", "a.c", "a.c")],
    [("/bin/lines", "03", "", "", "b.c", "b.c")],
    # Without its split DWARF, a function has the lines of those inlined into it.
    [("/bin/split", "04", "", "", "a.c", ""), ("/bin/split", "04", "", "", "inlined.h", "")],
    # Two programs of one file name.
    [("/one/tool", "05", "", "", "", "")],
    [("/two/tool", "06", "", "", "", "")],
]
FRAMES = list(itertools.chain(*FUNCTIONS))


def weight_of(frames):
    """Each frame has a bit of its own, so a sum tells which frames are in it."""
    return sum(1 << FRAMES.index(frame) for frame in frames)


class Namesakes(Recording):
    """Frame N of FRAMES is called by "from_N", has 2**N ms and allocates 2**N bytes."""

    def __init__(self):
        super().__init__()
        stacks = [[f"from_{n}", f"work_{n}"] for n in range(len(FRAMES))]
        samples = [(n, 1, 1, 0, stack, MS << n) for n, stack in enumerate(stacks)]
        self.add("kymo_samples", SAMPLE_COLUMNS, samples)
        columns = (
            "time:time id:u64 process:u32 thread:u32 stack:stack change:allocate|free size:u64"
        )
        blocks = [(n, n + 1, 1, 1, stack, "allocate", 1 << n) for n, stack in enumerate(stacks)]
        self.add("kymo_heap_events", columns, blocks)

    def add_dictionaries(self):
        super().add_dictionaries()
        images, frames, symbols = {}, [], []
        for name, frame in self.ids["frames"].items():
            role, number = name.split("_")
            path, build, *source = FRAMES[int(number)]
            frames.append((frame, images.setdefault((path, build), len(images) + 1), 16 * frame))
            symbols.append(
                (frame, 0, *(["work", *source] if role == "work" else [name] + [""] * 4))
            )
        self.add("kymo_frames", "id:u32 image:u32 offset:address", frames)
        texts = "function:string mangled:string declared_in:string file:string unit:string"
        self.add("kymo_symbols", f"frame:u32 depth:u32 {texts}", symbols)
        rows = [(image, *key) for key, image in images.items()]
        self.add("kymo_images", "id:u32 path:string build_id:string", rows)


def by_functions_view(kymo):
    return [row["self"] // MS for row in kymo.rows("functions") if row["function"] == "work"]


def by_callers_view(kymo):
    return [row["total"] // MS for row in kymo.rows("callers") if row["function"] == "work"]


def by_heap_view(kymo):
    return [row["bytes"] for row in kymo.rows("heap") if row["name"] == "work"][: len(FUNCTIONS)]


def by_speedscope(kymo):
    weights = Counter()
    for profile in json.loads(kymo.run("export", "--to", "speedscope").stdout)["profiles"]:
        for stack, weight in zip(profile["samples"], profile["weights"]):
            weights[stack[-1]] += weight // MS
    return weights.values()


def by_page(kymo):
    page = kymo.run("view", "-o", "-").stdout
    data = zlib.decompress(base64.b64decode(re.search(r'id="data">([^<]*)', page)[1]))
    text, _, planes = data.partition(b"\0")
    document = json.loads(text)

    def column(table, name):
        packed = document[table][name]
        start, count = packed["offset"], packed["count"]
        values = [
            int.from_bytes(planes[start + row : start + count * packed["width"] : count], "little")
            for row in range(count)
        ]
        values = itertools.accumulate(values) if packed["rises"] else values
        return [value + packed["least"] for value in values]

    functions = [column("places", "fn")[place] for place in column("stacks", "place")]
    names = [document["texts"][name] for name in column("functions", "name")]
    weights = defaultdict(int)
    for stack, back in enumerate(column("stacks", "back")):
        if stack and names[functions[stack]] == "work":
            caller = names[functions[stack - back]]
            weights[functions[stack]] += 1 << int(caller.removeprefix("from_"))
    return weights.values()


@pytest.mark.parametrize(
    "read", [by_functions_view, by_callers_view, by_heap_view, by_speedscope, by_page]
)
def test_each_function_is_one_row_and_no_row_has_two(kymo, read):
    Namesakes().save(kymo)
    assert sorted(read(kymo)) == sorted(map(weight_of, FUNCTIONS))


def test_a_function_that_never_ran_is_listed_beside_its_namesake(kymo):
    loop = "static void work(void) { for (volatile long i = 0; i < 200000000; i++); }"
    kymo.write("a.c", f"{loop}\nint main(void) {{ work(); }}\n")
    kymo.write("b.c", f"{loop}\nvoid unused(void) {{ work(); }}\n")
    kymo.shell("cc -g a.c b.c -o app")
    kymo.record("./app")
    rows = [row for row in kymo.rows("functions", "--all-functions") if row["function"] == "work"]
    assert [(row["file"][-3:], row["total"] > 0) for row in rows] == [("a.c", True), ("b.c", False)]
