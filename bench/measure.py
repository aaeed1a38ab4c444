"""Times commands in interleaved rounds, and formats the figures."""

import resource
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional, Sequence, Union

ROOT = Path(__file__).resolve().parent.parent
KYMO = ROOT / "build" / "bin" / "kymo"
BENCH_PROGRAMS = ROOT / "build" / "bench"
TEST_PROGRAMS = ROOT / "tests" / "programs"
MEMORY_CAP_BYTES = 8 << 30

Command = Sequence[Union[str, Path]]


@dataclass
class Row:
    measure: str
    own: str
    beside: str
    result: str
    target: str
    is_met: bool

    def __str__(self) -> str:
        cells = (self.measure, self.own, self.beside, self.result, self.target)
        return f"| {' | '.join(cells)} | {'yes' if self.is_met else '**no**'} |"


class Bench:
    """Runs commands in a scratch folder, each under a cap on memory."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        hard_limit = resource.getrlimit(resource.RLIMIT_AS)[1]
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP_BYTES, hard_limit))

    def output(self, command: Command, stdin: Optional[Path] = None) -> str:
        with open(stdin or "/dev/null") as source:
            done = subprocess.run(
                command, cwd=self.folder, stdin=source, capture_output=True, errors="replace"
            )
        if done.returncode:
            raise RuntimeError(f"{command} ended with {done.returncode}: {done.stderr}")
        return done.stdout

    def seconds(self, command: Command, stdin: Optional[Path] = None) -> float:
        start = time.perf_counter()
        self.output(command, stdin)
        return time.perf_counter() - start

    def peak_bytes(self, command: Command, stdin: Optional[Path] = None) -> int:
        """The peak resident memory of the command's own process, without its children."""
        self.output([BENCH_PROGRAMS / "peak_memory", "peak", *command], stdin)
        return int((self.folder / "peak").read_text()) * 1024

    def size(self, name: str) -> int:
        return (self.folder / name).stat().st_size

    def compile(self, source: str, *flags: str) -> Path:
        """Builds a program of tests/programs."""
        program = self.folder / Path(source).stem
        self.output(["cc", "-O2", "-g", "-pthread", TEST_PROGRAMS / source, "-o", program, *flags])
        return program


def interleave(rounds: int, *measures: Callable[[], float]) -> list[list[float]]:
    """Takes each measure once a round, since a machine's speed drifts. Gives each one's values."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [list(values) for values in zip(*results)]


def back_to_back(
    rounds: int, own: Callable[[], float], other: Callable[[], float]
) -> tuple[list[float], list[float]]:
    """For a small difference: many rounds of only two measures, each first in every other."""
    first, second, third, fourth = interleave(rounds // 2, own, other, other, own)
    return first + fourth, second + third


def median_ratio(values: Sequence[float], others: Sequence[float]) -> float:
    return statistics.median(value / other for value, other in zip(values, others))


def added(values: Sequence[float], bare: Sequence[float]) -> list[float]:
    return [value - base for value, base in zip(values, bare)]


def duration(values: Sequence[float]) -> str:
    """The median of some times in seconds."""
    seconds = float(f"{statistics.median(values):.3g}")
    for unit, scale in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if abs(seconds) >= scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def size(count: float) -> str:
    return f"{count / 1e6:.3g} MB" if count >= 1e6 else f"{count / 1e3:.3g} kB"


def fraction(ratio: float) -> str:
    return f"1/{1 / ratio:.1f}" if 0 < ratio < 1 else f"{ratio:.2f}x"


def fraction_row(measure: str, own: str, peer: str, ratio: float, divisor: int) -> Row:
    """A row whose target is to take at most 1/divisor of what the peer takes."""
    return Row(measure, own, peer, fraction(ratio), f"1/{divisor}", ratio <= 1 / divisor)


def slowdown_row(
    measure: str, own: list[float], other: list[float], percent: int, beside: str = "alone"
) -> Row:
    """A row whose target is to take at most `percent` more time than `other`."""
    excess = median_ratio(own, other) - 1
    cells = duration(own), f"{duration(other)} {beside}", f"{excess:+.1%}", f"+{percent}%"
    return Row(measure, *cells, excess <= percent / 100)
