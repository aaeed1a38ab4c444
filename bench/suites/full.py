"""What the default costs an ordinary user when every processor is busy."""

import os
import shutil
import statistics
from dataclasses import dataclass
from functools import partial
from typing import Iterator

from bench.measure import (
    BENCH_PROGRAMS,
    KYMO,
    ROOT,
    Bench,
    Command,
    Row,
    added,
    duration,
    interleave,
    median_ratio,
)

NOBODY = 65534
RECORD: Command = ["bin/kymo", "record"]
# The timer's interrupt alone: no sampler at this rate can cost less.
FLOOR: Command = "perf record -e cpu-clock:u -F 999 -N --no-bpf-event -o floor.data".split()
PERF_STACKS: Command = [*FLOOR, "-z", "--user-callchains", "--call-graph", "dwarf"]


@dataclass
class Gaps:
    """What bench/programs/clock_gaps.c prints."""

    lost: float
    recorder_share: float
    preemptions: float
    start_seconds: float


def as_user(bench: Bench) -> Command:
    """Gives the start of a command that runs as an ordinary user, who owns the folder."""
    for part in ("bin", "lib"):
        shutil.copytree(KYMO.parent.parent / part, bench.folder / part, symlinks=True)
    shutil.copy(BENCH_PROGRAMS / "clock_gaps", bench.folder)
    bench.compile("without_perf.c")
    user = ["env", f"HOME={bench.folder}", "XDG_CACHE_HOME="]
    if os.geteuid() == 0:
        os.chown(bench.folder, NOBODY, NOBODY)
        user += ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    # The first recording fills the cache of debug sections.
    bench.output([*user, *RECORD, "./clock_gaps", "0.3"])
    return user


def spin(bench: Bench, rounds: int, seconds: int, *starts: Command) -> list[list[Gaps]]:
    def once(start: Command) -> Gaps:
        return Gaps(*map(float, bench.output([*start, "./clock_gaps", str(seconds)]).split()))

    results = [[once(start) for start in starts] for _ in range(rounds)]
    return [list(runs) for runs in zip(*results)]


def points_over(runs: list[Gaps], others: list[Gaps]) -> float:
    return 100 * statistics.median(run.lost - other.lost for run, other in zip(runs, others))


def recorder_row(measure: str, runs: list[Gaps], most_percent: float = 0) -> Row:
    percent = 100 * statistics.median(run.recorder_share for run in runs)
    start = duration([run.start_seconds for run in runs])
    return Row(
        f"The recorder's steady CPU {measure}",
        f"{statistics.median(run.preemptions for run in runs):.0f} preemptions a second",
        f"{start} more at the start",
        f"{percent:.2f}% of a core",
        f"{most_percent}%" if most_percent else "",
        not most_percent or percent <= most_percent,
    )


def bench_gaps_at_999(bench: Bench) -> Iterator[Row]:
    user = as_user(bench)
    starts: list[Command] = [[], FLOOR, RECORD, PERF_STACKS, ["./without_perf", *RECORD]]
    bare, floor, own, peer, refused = spin(bench, 7, 4, *([*user, *start] for start in starts))
    excess = points_over(own, floor)
    yield Row(
        "Time lost at 999 Hz, over the floor",
        f"{points_over(own, bare):.2f} points",
        f"the floor {points_over(floor, bare):.2f}, perf with stacks {points_over(peer, bare):.2f}",
        f"{excess:.2f} points",
        "0.5",
        excess <= 0.5,
    )
    yield recorder_row("at 999 Hz", own, 0.5)
    yield recorder_row("of perf with stacks", peer)
    yield Row(
        "Time lost with perf refused", f"{points_over(refused, bare):.2f} points", "", "", "", True
    )
    yield recorder_row("with perf refused", refused)


def bench_gaps_at_99(bench: Bench) -> Iterator[Row]:
    user = as_user(bench)
    bare, own = spin(bench, 3, 20, user, [*user, *RECORD, "--rate", "99"])
    lost = points_over(own, bare)
    yield Row("Time lost at 99 Hz, in 20 s", "", "alone", f"{lost:.2f} points", "0.5", lost <= 0.5)
    yield recorder_row("at 99 Hz", own, 0.15)


def inner_seconds(bench: Bench, start: Command, script: str) -> float:
    """The time of a script from its start to its end, without a recorder's own."""
    timed = f"start=$EPOCHREALTIME; {script}; echo $start $EPOCHREALTIME"
    first, last = bench.output([*start, "env", "LC_ALL=C", "bash", "-c", timed]).split()[-2:]
    return float(last) - float(first)


def bench_regions(bench: Bench) -> Iterator[Row]:
    user = as_user(bench)
    for compiler in ("gcc", "clang"):
        flags = ["-O2", "-g", "-fopenmp", f"-I{ROOT}/src", "-o", "regions"]
        bench.output([compiler, *flags, ROOT / "bench" / "programs" / "short_regions.c"])
        script = f"./regions {bench.output(['./regions']).strip()}"
        bare, floor, own = interleave(
            11,
            *(
                partial(inner_seconds, bench, [*user, *start], script)
                for start in ([], FLOOR, RECORD)
            ),
        )
        excess = 100 * statistics.median(more / base for more, base in zip(added(own, floor), bare))
        yield Row(
            f"OpenMP regions of 100 µs, {compiler}, over the floor",
            f"{median_ratio(own, bare) - 1:+.1%}",
            f"the floor {median_ratio(floor, bare) - 1:+.1%}",
            f"{excess:.1f} points",
            "2",
            excess <= 2,
        )


def bench_brief_processes(bench: Bench) -> Iterator[Row]:
    user = as_user(bench)
    processors = len(os.sched_getaffinity(0))
    loop = f"for ((i = 0; i < {500 // processors}; i++)); do /bin/true; done &"
    starts: dict[str, Command] = {
        "the floor": FLOOR,
        "by default": RECORD,
        "with perf refused": ["./without_perf", *RECORD],
        **{
            f"--sampler {name}": [*RECORD, "--sampler", name]
            for name in ("perf", "timer", "ptrace")
        },
    }
    bare, *others = interleave(
        15,
        *(
            partial(inner_seconds, bench, [*user, *start], f"{loop * processors} wait")
            for start in ([], *starts.values())
        ),
    )
    for name, own in zip(starts, others):
        ratio = median_ratio(own, bare)
        cells = duration(own), f"{duration(bare)} alone", f"{ratio:.2f}x"
        yield Row(f"500 brief processes, {name}", *cells, "1.25x", ratio <= 1.25)


def bench_replay(bench: Bench) -> Iterator[Row]:
    runs = [bench.output([BENCH_PROGRAMS / "replay_rings"]).split() for _ in range(3)]
    share = statistics.median(float(run[0]) for run in runs)
    whole = min(float(run[1]) for run in runs)
    yield Row(
        "Replaying the rings of 256 busy processors",
        f"{whole:.2%} of the samples, with whole stacks",
        "",
        f"{share:.2f} of a core",
        "0.75, and no loss",
        share <= 0.75 and whole >= 0.99,
    )
