"""What it costs to record waiting: many threads, and many switches."""

import subprocess
import time
from typing import Iterator

from bench.measure import (
    KYMO,
    Bench,
    Command,
    Row,
    duration,
    fraction_row,
    interleave,
    median_ratio,
    size,
)

PERF_SWITCHES: Command = "perf record --switch-events -N -o perf.data".split()
SLEEP_SECONDS = 10


def cpu_seconds_of(pid: int) -> float:
    """The time of all of a live process's threads, by its CPU clock."""
    return time.clock_gettime((~pid << 3) | 2)


def recorder_share(bench: Bench, sampler: str, program: Command) -> float:
    """The recorder's share of a core from its start to the last second of the program."""
    command: Command = [KYMO, "record", "-q", "--sampler", sampler, *program]
    with subprocess.Popen(command, cwd=bench.folder, stdout=subprocess.DEVNULL) as recorder:
        start = time.perf_counter()
        time.sleep(SLEEP_SECONDS - 0.5)
        share = cpu_seconds_of(recorder.pid) / (time.perf_counter() - start)
    if recorder.returncode:
        raise RuntimeError(f"{command} ended with {recorder.returncode}")
    return share


def bench_sleepers(bench: Bench) -> Iterator[Row]:
    program = bench.compile("sleepers.c")
    for sampler in ("perf", "timer"):
        for nap_ms, manner in (
            (0, "sleeping threads"),
            (250, "threads that wake 4 times a second"),
        ):
            command: Command = [program, "1000", str(SLEEP_SECONDS * 1000), str(nap_ms)]
            share = recorder_share(bench, sampler, command)
            yield Row(
                f"Recorder's CPU for 1,000 {manner}, {sampler} sampler, start-up included",
                f"{duration([share * SLEEP_SECONDS])} in {SLEEP_SECONDS} s",
                "one core",
                f"{share:.1%}",
                "5%",
                share < 0.05,
            )


def ping_pong_rows(bench: Bench, manner: str, rounds: int, *arguments: str) -> Iterator[Row]:
    program: Command = [bench.compile("ping_pong.c"), str(rounds), *arguments]

    def round_trip(recorder: Command) -> float:
        return float(bench.output([*recorder, *program])) / rounds

    bare, own, peer = interleave(
        11,
        lambda: round_trip([]),
        lambda: round_trip([KYMO, "record", "-q", "--sampler", "perf"]),
        lambda: round_trip(PERF_SWITCHES),
    )
    ratio = median_ratio(own, peer)
    yield Row(
        f"A pipe round trip {manner}, as the program times it",
        duration(own),
        f"perf {duration(peer)}, {duration(bare)} alone",
        f"{ratio:.2f}x",
        "1x",
        ratio <= 1,
    )
    own_bytes, peer_bytes = bench.size("profile.kymo"), bench.size("perf.data")
    yield fraction_row(
        "File for it", size(own_bytes), f"perf {size(peer_bytes)}", own_bytes / peer_bytes, 20
    )


def bench_ping_pong(bench: Bench) -> Iterator[Row]:
    yield from ping_pong_rows(bench, "on one processor", 60_000)
    yield from ping_pong_rows(bench, "on any", 15_000, "apart")
