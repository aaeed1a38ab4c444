"""What the default costs where perf is refused, and where it may not sample the kernel."""

from functools import partial
from typing import Iterator

from bench.measure import KYMO, TEST_PROGRAMS, Bench, Command, Row, back_to_back, slowdown_row


def refused_row(bench: Bench, name: str, program: Command, percent: int) -> Row:
    record: Command = [bench.compile("without_perf.c"), KYMO, "record", *program]
    own, bare = back_to_back(16, partial(bench.seconds, record), partial(bench.seconds, program))
    return slowdown_row(f"{name}, with perf refused", own, bare, percent)


def bench_timer_and_probes(bench: Bench) -> Iterator[Row]:
    yield refused_row(bench, "cpu_split", [bench.compile("cpu_split.c"), "900"], 1)


def bench_stops(bench: Bench) -> Iterator[Row]:
    source = TEST_PROGRAMS / "go_split.go"
    bench.output(["env", "CGO_ENABLED=0", "go", "build", "-o", "go_split", source])
    yield refused_row(bench, "go_split", ["./go_split", "6"], 2)
