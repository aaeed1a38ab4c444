"""What the default costs where perf is refused, and where it may not sample the kernel."""

from functools import partial
from typing import Iterator

from bench.measure import (
    KYMO,
    TEST_PROGRAMS,
    Bench,
    Command,
    Row,
    back_to_back,
    duration,
    slowdown_row,
)


def refused_rows(bench: Bench, name: str, program: Command, percent: int) -> Iterator[Row]:
    record: Command = [bench.compile("without_perf.c"), KYMO, "record", *program]
    outside = []

    def program_seconds() -> float:
        whole = bench.seconds(record)
        wall = bench.output([KYMO, "sql", "--format", "csv", "SELECT wall FROM kymo_outcome"])
        seconds = int(wall.split()[1]) / 1e9
        outside.append(whole - seconds)
        return seconds

    own, bare = back_to_back(16, program_seconds, partial(bench.seconds, program))
    measure = f"{name} with perf refused, from its start to its end"
    yield slowdown_row(measure, own, bare, percent)
    yield Row("kymo's own start and summary", duration(outside), "", "", "", True)


def bench_timer_and_probes(bench: Bench) -> Iterator[Row]:
    yield from refused_rows(bench, "cpu_split", [bench.compile("cpu_split.c"), "900"], 1)


def bench_stops(bench: Bench) -> Iterator[Row]:
    source = TEST_PROGRAMS / "go_split.go"
    bench.output(["env", "CGO_ENABLED=0", "go", "build", "-o", "go_split", source])
    yield from refused_rows(bench, "go_split", ["./go_split", "6"], 2)
