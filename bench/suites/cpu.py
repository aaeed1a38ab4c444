"""CPU profiles, beside perf at the same rate."""

import statistics
from functools import partial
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
    fraction_row,
    interleave,
    median_ratio,
    size,
    slowdown_row,
)

RECORD: Command = [KYMO, "record", "--sampler", "perf"]
REPORT: Command = [KYMO, "report"]
# Without -N, perf would fill a cache in the user's home folder.
PERF_RECORD: Command = "perf record -z --call-graph dwarf -F 999 -N -o perf.data".split()
PERF_REPORT: Command = ["perf", "report", "--stdio", "-i", "perf.data"]
SQLITE: Command = ["sqlite3", ":memory:"]
ORDERS = TEST_PROGRAMS / "orders.sql"


def bench_slowdown(bench: Bench) -> Iterator[Row]:
    program: Command = [bench.compile("cpu_split.c"), "1200"]
    alone = partial(bench.seconds, program)
    own, bare = back_to_back(40, partial(bench.seconds, [*RECORD, *program]), alone)
    peer = median_ratio(*back_to_back(10, partial(bench.seconds, [*PERF_RECORD, *program]), alone))
    measure = "Slowdown of cpu_split, start-up and summary included"
    yield slowdown_row(measure, own, bare, 3, f"alone, {peer - 1:+.0%} under perf")


def bench_start(bench: Bench) -> Iterator[Row]:
    own, peer = interleave(
        9, lambda: bench.seconds([*RECORD, "true"]), lambda: bench.seconds([*PERF_RECORD, "true"])
    )
    ratio = median_ratio(own, peer)
    yield fraction_row("Recording `true`", duration(own), f"perf {duration(peer)}", ratio, 20)


def bench_orders(bench: Bench) -> Iterator[Row]:
    bare, record, report, peer_record, peer_report = interleave(
        31,
        lambda: bench.seconds(SQLITE, ORDERS),
        lambda: bench.seconds([*RECORD, *SQLITE], ORDERS),
        lambda: bench.seconds(REPORT),
        lambda: bench.seconds([*PERF_RECORD, *SQLITE], ORDERS),
        lambda: bench.seconds(PERF_REPORT),
    )
    own = added([sum(pair) for pair in zip(record, report)], bare)
    peer = added([sum(pair) for pair in zip(peer_record, peer_report)], bare)
    yield fraction_row(
        "Time added to orders.sql by record and report",
        duration(own),
        f"perf {duration(peer)}",
        median_ratio(own, peer),
        5,
    )
    own_bytes, peer_bytes = bench.size("profile.kymo"), bench.size("perf.data")
    yield fraction_row(
        "File for orders.sql",
        size(own_bytes),
        f"perf {size(peer_bytes)}",
        own_bytes / peer_bytes,
        4,
    )
    ratio = median_ratio(report, peer_report)
    yield fraction_row("Report of it", duration(report), f"perf {duration(peer_report)}", ratio, 20)
    peak = bench.peak_bytes([*RECORD, *SQLITE], ORDERS)
    peer_peak = bench.peak_bytes([*PERF_RECORD, *SQLITE], ORDERS)
    yield Row(
        "Recorder's memory on it",
        size(peak),
        f"perf {size(peer_peak)}",
        size(peak),
        "100 MB",
        peak < 100e6,
    )


def bench_unwind(bench: Bench) -> Iterator[Row]:
    lines = bench.output([BENCH_PROGRAMS / "unwind_speed"]).splitlines()
    own, peer = ([float(line.split()[i]) / 1e9 for line in lines] for i in (0, 1))
    yield fraction_row(
        "Unwinding 12 warm frames in process",
        duration(own),
        f"libunwind {duration(peer)}",
        median_ratio(own, peer),
        3,
    )


def bench_length(bench: Bench) -> Iterator[Row]:
    peaks = []
    for times in (1, 10):
        script = bench.folder / "repeated.sql"
        script.write_text((ORDERS.read_text() + "DROP TABLE orders;\n") * times)
        peaks.append(bench.peak_bytes([*RECORD, "-o", f"{times}.kymo", *SQLITE], script))
    growth = peaks[1] / peaks[0]
    yield Row(
        "Recorder's memory on orders.sql ten times over",
        size(peaks[1]),
        f"{size(peaks[0])} for once",
        f"{growth:.2f}x",
        "flat (1.1x)",
        growth <= 1.1,
    )
    short, long = interleave(
        9, lambda: bench.seconds([*REPORT, "1.kymo"]), lambda: bench.seconds([*REPORT, "10.kymo"])
    )
    growth = statistics.median(long) / statistics.median(short)
    yield Row(
        "Report of that",
        duration(long),
        f"{duration(short)} for once",
        f"{growth:.1f}x",
        "10x",
        growth <= 10,
    )
