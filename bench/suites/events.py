"""The cost of a program's own events, beside a clock read and a real LTTng-UST session."""

import contextlib
import os
import statistics
import subprocess
import time
from typing import Iterator

from bench.measure import KYMO, ROOT, Bench, Command, Row, fraction_row, median_ratio

TICKS = 5_000_000
PEER_TICKS = 1_000_000
ROUNDS = 7


@contextlib.contextmanager
def lttng_session(bench: Bench) -> Iterator[Command]:
    """Runs a daemon of its own, and gives the prefix of a command that is to use it."""
    prefix = ["env", f"LTTNG_HOME={bench.folder}"]
    if os.geteuid() == 0:
        # Root's daemon would be the whole system's, whatever LTTNG_HOME says.
        prefix += ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        bench.folder.chmod(0o777)
    lttng = [*prefix, "lttng", "--no-sessiond"]
    quiet = subprocess.DEVNULL
    daemon = subprocess.Popen([*prefix, "lttng-sessiond", "--no-kernel", "-q"], cwd=bench.folder)
    try:
        deadline = time.monotonic() + 10
        while subprocess.run([*lttng, "list"], stdout=quiet, stderr=quiet).returncode:
            if daemon.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("lttng-sessiond did not start")
            time.sleep(0.05)
        bench.output([*lttng, "create", "bench", f"--output={bench.folder}/trace"])
        bench.output([*lttng, "enable-channel", "-u", "--subbuf-size=4M", "--num-subbuf=4", "big"])
        bench.output([*lttng, "enable-event", "-u", "-c", "big", "peer:tick"])
        bench.output([*lttng, "start"])
        yield prefix
        bench.output([*lttng, "destroy"])
    finally:
        daemon.terminate()
        daemon.wait()


def nanoseconds(values: list[float]) -> str:
    return f"{statistics.median(values):.3g} ns"


def clock_row(measure: str, pairs: list[list[float]], limit: float) -> Row:
    own, clock = ([pair[side] for pair in pairs] for side in (0, 1))
    ratio = median_ratio(own, clock)
    beside = f"rdtsc {nanoseconds(clock)}"
    return Row(measure, nanoseconds(own), beside, f"{ratio:.2f}x", f"{limit}x", ratio <= limit)


def bench_events(bench: Bench) -> Iterator[Row]:
    package = ROOT / "build" / "lib" / "pkgconfig" / "kymo.pc"
    flags = bench.output(["pkg-config", "--cflags", "--libs", package]).split()
    program: Command = [bench.compile("events.c", *flags), str(TICKS)]
    sources = ROOT / "bench" / "programs"
    includes = [f"-I{sources}", f"-I{ROOT}/src"]
    bench.output(["cc", "-O2", *includes, sources / "lttng_tick.c", "-o", "peer", "-llttng-ust"])

    def figures(command: Command) -> list[float]:
        return [float(word) for word in bench.output(command).split()]

    recorded, peer, switched_off, alone = [], [], [], []
    with lttng_session(bench) as prefix:
        for _ in range(ROUNDS):
            alone.append(figures(program))
            switched_off.append(figures([KYMO, "record", "--events", "none", *program]))
            recorded.append(figures([KYMO, "record", *program]))
            peer += figures([*prefix, "./peer", str(PEER_TICKS)])
    subject = "An event with two integers"
    own = [pair[0] for pair in recorded]
    yield clock_row(subject, recorded, 2.5)
    beside = f"LTTng-UST {nanoseconds(peer)}"
    yield fraction_row(subject, nanoseconds(own), beside, median_ratio(own, peer), 6)
    trace = [path for path in (bench.folder / "trace").rglob("*") if path.is_file()]
    peer_bytes = sum(path.stat().st_size for path in trace) / (ROUNDS * PEER_TICKS)
    own_bytes = bench.size("profile.kymo") / TICKS
    shown = f"{own_bytes:.2f} bytes"
    beside = f"LTTng-UST {peer_bytes:.1f} bytes"
    yield Row("That event on disk", shown, beside, shown, "6 bytes", own_bytes <= 6)
    yield clock_row("That event with no recorder", alone, 0.1)
    yield clock_row("That event with its kind switched off", switched_off, 0.1)
