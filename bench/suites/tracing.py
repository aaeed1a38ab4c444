"""The cost of a traced call."""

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

CALLS = 5_000_000
OWN: Command = [KYMO, "record", "--trace", "step"]
PEER: Command = ["uftrace", "record", "--no-libcall", "-P", "step"]


def bench_traced_calls(bench: Bench) -> Iterator[Row]:
    program = BENCH_PROGRAMS / "brief_calls"

    def call(*tool: object) -> float:
        return float(bench.output([*map(str, tool), program, str(CALLS)])) / 1e9

    bare, summed, own, peer = interleave(
        7,
        call,
        lambda: call(*OWN, "--trace-threshold", "1ms"),
        lambda: call(*OWN),
        lambda: call(*PEER),
    )
    peer = added(peer, bare)
    for how, times in ("", own), (", under a threshold", summed):
        times = added(times, bare)
        cells = f"Time added to a traced call{how}", duration(times), f"uftrace {duration(peer)}"
        yield fraction_row(*cells, median_ratio(times, peer), 3)
    own_bytes = bench.size("profile.kymo") / CALLS
    peer_bytes = sum(path.stat().st_size for path in bench.folder.glob("uftrace.data/*")) / CALLS
    cells = "Bytes for a traced call", f"{own_bytes:.2f}", f"uftrace {peer_bytes:.1f}"
    yield fraction_row(*cells, own_bytes / peer_bytes, 10)
    alone, own, peer = interleave(
        9,
        lambda: bench.seconds([program]),
        lambda: bench.seconds([*OWN, program]),
        lambda: bench.seconds([*PEER, program]),
    )
    own, peer = added(own, alone), added(peer, alone)
    cells = "Starting and finishing", duration(own), f"uftrace {duration(peer)}"
    yield Row(*cells, f"{median_ratio(own, peer):.2f}x", "none", True)
