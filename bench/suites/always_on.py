"""Long runs: the recorder's memory over time, and the sum of rotated files."""

import json
import re
import subprocess
import time
from pathlib import Path
from typing import Iterator

from bench.measure import BENCH_PROGRAMS, KYMO, Bench, Command, Row, size

RUN_SECONDS = 40


def own_bytes(pid: int) -> int:
    """Resident memory, less the mapped files and the shared rings, whose size is fixed."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) * 1024


def memory_by_quarter(bench: Bench, flags: Command) -> list[int]:
    """The most that the recorder holds in each quarter of a run."""
    program: Command = [BENCH_PROGRAMS / "endless_work", str(RUN_SECONDS + 1)]
    peaks = [0] * 4
    with subprocess.Popen([KYMO, "record", "-q", *flags, *program], cwd=bench.folder) as recorder:
        start = time.monotonic()
        while (elapsed := time.monotonic() - start) < RUN_SECONDS:
            quarter = int(4 * elapsed / RUN_SECONDS)
            peaks[quarter] = max(peaks[quarter], own_bytes(recorder.pid))
            time.sleep(0.1)
    if recorder.returncode:
        raise RuntimeError(f"kymo record {flags} ended with {recorder.returncode}")
    return peaks


def flatness(bench: Bench, *flags: str) -> Row:
    """The first quarter is left out, since the window fills and debug files are read in it."""
    _, early, _, late = memory_by_quarter(bench, flags)
    return Row(
        f"Recorder's memory under `{' '.join(flags)}`, last quarter of {RUN_SECONDS} s",
        size(late),
        f"second quarter {size(early)}",
        f"{late / early:.2f}x",
        "1.05x",
        late <= 1.05 * early,
    )


def bench_flight(bench: Bench) -> Iterator[Row]:
    yield flatness(bench, "--all", "--last", "2s")


def bench_rotation_memory(bench: Bench) -> Iterator[Row]:
    yield flatness(bench, "--all", "--rotate", "2s", "--keep", "3")


def bench_rotation_sum(bench: Bench) -> Iterator[Row]:
    bench.output([KYMO, "record", "--rotate", "5s", BENCH_PROGRAMS / "endless_work", "60"])
    files = sorted(bench.folder.glob("profile.*.kymo"))

    def total(query: str) -> int:
        rows = json.loads(bench.output([KYMO, "sql", *files, query, "--format", "json"]))["rows"]
        return int(rows[0]["ns"])

    # The rows that close the books at the very end would hide any gap, and so are left out.
    own = total(
        "SELECT sum(weight) AS ns FROM kymo_samples WHERE time < (SELECT time FROM kymo_outcome)"
    )
    kernel = total("SELECT user + system AS ns FROM kymo_outcome")
    yield Row(
        f"CPU time in the {len(files)} rotated files of a one-minute run",
        f"{own / 1e9:.2f} s",
        f"rusage {kernel / 1e9:.2f} s",
        f"{100 * (own / kernel - 1):+.2f}%",
        "within 3%",
        abs(own / kernel - 1) <= 0.03,
    )
