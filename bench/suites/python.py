"""Python beside py-spy, memray and tracemalloc, all on conda-forge's interpreter."""

import json
import re
from collections import Counter
from typing import Any, Iterator

from bench.measure import (
    BENCH_PROGRAMS,
    KYMO,
    ROOT,
    Bench,
    Command,
    Row,
    added,
    back_to_back,
    duration,
    fraction_row,
    interleave,
    median_ratio,
    slowdown_row,
)

PEERS = BENCH_PROGRAMS / "python" / "bin"
RATE_HZ = "250"
RECORD: Command = [KYMO, "record", "-q"]
PY_SPY: Command = [PEERS / "py-spy", "record", "-r", RATE_HZ, "-f", "raw", "-o", "peer"]


def program(bench: Bench, files: int, *mode: str) -> Command:
    if not (PEERS / "memray").exists():
        create: Command = ["micromamba", "create", "-y", "-q", "-p", PEERS.parent]
        channel = ["-c", "conda-forge", "--override-channels"]
        bench.output([*create, *channel, "python=3.12", "py-spy", "memray"])
    return [PEERS / "python3", ROOT / "bench/programs/source_tools.py", str(files), *mode]


def spy(bench: Bench, *arguments: Any) -> float:
    """py-spy can fail as it waits for a program that has ended, after it has written its file."""
    return bench.seconds(["sh", "-c", '"$@"; test -s peer', "sh", *PY_SPY, *arguments])


def bench_python_cpu(bench: Bench) -> Iterator[Row]:
    work = program(bench, 40)
    own, bare = back_to_back(
        40, lambda: float(bench.output([*RECORD, *work])), lambda: float(bench.output(work))
    )
    yield slowdown_row("Python by default, by its own clock", own, bare, 2)
    long = program(bench, 150)
    own, bare = back_to_back(
        10, lambda: float(bench.output([*RECORD, *long])), lambda: float(bench.output(long))
    )
    yield slowdown_row("The same in a longer run", own, bare, 2)
    bare, own, peer = interleave(
        5,
        lambda: bench.seconds(work),
        lambda: bench.seconds([*RECORD, *work]),
        lambda: spy(bench, "--native", "--", *work),
    )
    own, peer = added(own, bare), added(peer, bare)
    cells = duration(own), f"py-spy --native {duration(peer)}", median_ratio(own, peer)
    yield fraction_row(f"Time added to Python at {RATE_HZ} Hz", *cells, 10)
    idle: Command = [PEERS / "python3", "-c", ""]
    own, bare = back_to_back(
        40, lambda: bench.seconds([*RECORD, *idle]), lambda: bench.seconds(idle)
    )
    yield Row(
        "Starting and finishing a recording of Python", duration(added(own, bare)), "", "", "", True
    )


def bench_python_heap(bench: Bench) -> Iterator[Row]:
    work = program(bench, 20)
    memray: Command = [work[0], "-m", "memray", "run", "-q", "-f", "-o", "peer"]
    bare, own, peer = interleave(
        5,
        lambda: bench.seconds(work),
        lambda: bench.seconds([*RECORD, "--heap", *work]),
        lambda: bench.seconds([*memray, "--trace-python-allocators", *work[1:]]),
    )
    own, peer = added(own, bare), added(peer, bare)
    cells = duration(own), f"memray {duration(peer)}", median_ratio(own, peer)
    yield fraction_row(f"Time added by --heap to {duration(bare)} of Python", *cells, 5)


def rows_of(bench: Bench, *options: str) -> Any:
    report: Command = [KYMO, "report", "--format", "json", "--limit", "0", *options]
    return json.loads(bench.output(report))["rows"]


def percents(weights: Counter[str]) -> dict[str, float]:
    return {name: 100 * weight / weights.total() for name, weight in weights.items()}


def bench_python_answers(bench: Bench) -> Iterator[Row]:
    """py-spy gives bare names, and charges native code to the Python function that called it."""
    work = program(bench, 150)
    spy(bench, "--", *work)
    theirs: Counter[str] = Counter()
    for line in (bench.folder / "peer").read_text().splitlines():
        stack, count = line.rsplit(" ", 1)
        theirs[stack.split(";")[-1].split(" (")[0]] += int(count)
    bench.output([*RECORD, *work])
    names = {row["function"] for row in rows_of(bench) if row["image"].endswith((".py", ">"))}
    ours: Counter[str] = Counter()
    for line in bench.output([KYMO, "export", "--to", "folded"]).splitlines():
        stack, weight = line.rsplit(" ", 1)
        functions = [name for name in stack.split(";") if name in names] or [""]
        ours[re.sub(r".*\.", "", functions[-1])] += int(weight)
    top = {name for weights in (ours, theirs) for name, _ in weights.most_common(10)}
    gap = max(abs(percents(ours).get(name, 0) - percents(theirs).get(name, 0)) for name in top)
    measure = "Largest difference among the top ten functions"
    yield Row(measure, "", "py-spy", f"{gap:.1f} points", "3 points", gap <= 3)

    traced = [line.split() for line in bench.output(program(bench, 20, "trace")).splitlines()]
    bench.output([*RECORD, "--heap", *program(bench, 20, "keep")])
    held: Counter[tuple[str, int]] = Counter()
    for row in rows_of(bench, "--view", "lines", "--metric", "leak_bytes"):
        held[row["file"], row["line"]] += row["self"]
    gap = max(abs(held[file, int(line)] / int(size) - 1) for file, line, size in traced)
    measure = "Largest difference among the five lines that hold most memory"
    yield Row(measure, "", "tracemalloc", f"{gap:.1%}", "5%", gap <= 0.05)
