"""Heap tracing beside heaptrack, and the cost of the runtime where it is left on."""

import statistics
import time
from typing import Iterator

from bench.measure import (
    BENCH_PROGRAMS,
    KYMO,
    TEST_PROGRAMS,
    Bench,
    Command,
    Row,
    added,
    back_to_back,
    duration,
    fraction,
    fraction_row,
    interleave,
    median_ratio,
    size,
    slowdown_row,
)

RECORD_HEAP: Command = [KYMO, "record", "--heap", "--no-cpu"]
# Without --raw, heaptrack analyses as it goes, and takes all of the machine's memory.
HEAPTRACK: Command = ["heaptrack", "--raw", "-o", "peer"]
SQLITE: Command = ["sqlite3", ":memory:"]
ORDERS = TEST_PROGRAMS / "orders.sql"
ALLOCATIONS = 3_000_000


def exact_rows(bench: Bench, threads: int) -> Iterator[Row]:
    program: Command = [bench.compile("alloc_storm.c"), str(ALLOCATIONS), str(threads)]
    bare, own, peer = interleave(
        5,
        lambda: bench.seconds(program),
        lambda: bench.seconds([*RECORD_HEAP, *program]),
        lambda: bench.seconds([*HEAPTRACK, *program]),
    )
    own, peer = added(own, bare), added(peer, bare)
    subject = f"alloc_storm on {threads} thread{'s' * (threads > 1)}"
    yield fraction_row(
        f"Time added by exact tracing of {subject}",
        duration(own),
        f"heaptrack {duration(peer)}",
        median_ratio(own, peer),
        10,
    )
    own_bytes = bench.size("profile.kymo")
    (peer_bytes,) = (path.stat().st_size for path in bench.folder.glob("peer.raw.*"))
    yield Row(
        f"File for {subject}",
        size(own_bytes),
        f"heaptrack {size(peer_bytes)}",
        fraction(own_bytes / peer_bytes),
        "no larger",
        own_bytes <= peer_bytes,
    )


def bench_heap_exact(bench: Bench) -> Iterator[Row]:
    yield from exact_rows(bench, 1)
    yield from exact_rows(bench, 2)


def bench_heap_sampled(bench: Bench) -> Iterator[Row]:
    record: Command = [KYMO, "record", "--heap=524288", "--no-cpu"]
    own, bare = back_to_back(
        60, lambda: bench.seconds([*record, *SQLITE], ORDERS), lambda: bench.seconds(SQLITE, ORDERS)
    )
    yield slowdown_row("Slowdown of orders.sql under --heap=524288 --no-cpu", own, bare, 3)


def bench_timer(bench: Bench) -> Iterator[Row]:
    program: Command = [bench.compile("cpu_split.c"), "1200"]
    bare, own = interleave(
        9,
        lambda: bench.seconds(program),
        lambda: bench.seconds([KYMO, "record", "--sampler", "timer", *program]),
    )
    yield slowdown_row("Slowdown of cpu_split under the timer sampler", own, bare, 3)


def bench_heap_memory(bench: Bench) -> Iterator[Row]:
    """The shorter run is long enough to touch every page of the channel's pool."""
    program = bench.compile("alloc_storm.c")

    def peaks(count: int) -> tuple[float, float]:
        recorder = statistics.median(
            bench.peak_bytes([*RECORD_HEAP, program, str(count)]) for _ in range(3)
        )
        return recorder, bench.peak_bytes([KYMO, "report", "--view", "heap"])

    for name, few, many in zip(
        ("recorder", "heap view"), peaks(ALLOCATIONS), peaks(10 * ALLOCATIONS)
    ):
        yield Row(
            f"Memory of the {name} at 30,000,000 allocations",
            size(many),
            f"{size(few)} at 3,000,000",
            f"{many / few:.2f}x",
            "1.2x",
            many <= 1.2 * few,
        )


def bench_live_blocks(bench: Bench) -> Iterator[Row]:
    commands: dict[str, Command] = {
        "record": [*RECORD_HEAP, BENCH_PROGRAMS / "many_blocks", "20000000"],
        "report --view heap": [KYMO, "report", "--view", "heap"],
        "view": [KYMO, "view", "-o", "page.html"],
        "export --to pprof": [KYMO, "export", "--to", "pprof", "-o", "heap.pb.gz"],
    }
    for name, command in commands.items():
        start = time.perf_counter()
        peak = bench.peak_bytes(command)
        took = duration([time.perf_counter() - start])
        measure = f"Memory of `{name}` for 20 million live blocks"
        yield Row(measure, f"in {took}", "", size(peak), "600 MB", peak <= 600e6)
