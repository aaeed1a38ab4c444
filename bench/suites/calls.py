"""The cost of tracing locks and I/O."""

from typing import Iterator

from bench.measure import (
    BENCH_PROGRAMS,
    KYMO,
    Bench,
    Command,
    Row,
    added,
    duration,
    fraction_row,
    interleave,
    median_ratio,
)


def bench_locks(bench: Bench) -> Iterator[Row]:
    for threads in ("1", "2"):
        program: Command = [BENCH_PROGRAMS / "lock_speed", threads]
        bare, own = interleave(
            7,
            lambda: float(bench.output(program)) / 1e9,
            lambda: float(bench.output([KYMO, "record", "--locks", *program])) / 1e9,
        )
        ratio = median_ratio(own, bare)
        measure = f"Uncontended lock and unlock under `--locks`, {threads}-thread process"
        yield Row(
            measure, duration(own), f"{duration(bare)} alone", f"{ratio:.2f}x", "2x", ratio <= 2
        )


def bench_io(bench: Bench) -> Iterator[Row]:
    program: Command = "dd if=/dev/zero of=/dev/null bs=512 count=15000".split()
    bare, own, peer = interleave(
        5,
        lambda: bench.seconds(program),
        lambda: bench.seconds([KYMO, "record", "--io", *program]),
        lambda: bench.seconds(["strace", "-f", "-o", "trace", *program]),
    )
    own, peer = added(own, bare), added(peer, bare)
    yield fraction_row(
        "Time added by `--io` to 30,000 calls",
        duration(own),
        f"`strace -f` {duration(peer)}",
        median_ratio(own, peer),
        20,
    )
