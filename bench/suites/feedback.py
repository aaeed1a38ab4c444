"""`kymo cc` beside the compilers' own profile-guided optimization, on Lua and SQLite.

Each is trained on one input and timed on another. The first run builds SQLite seven times."""

import json
import os
import re
import shlex
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from bench.measure import KYMO, Bench, Command, Row, back_to_back, duration, median_ratio
from bench.subjects import LUA, SQLITE, Subject

ROUNDS = 30
CLOSE_ROUNDS = 200  # for a target that is within a tenth of the other build
CC = f"{shlex.quote(str(KYMO))} cc"

Timer = Callable[[], float]


def record_training(bench: Bench, subject: Subject, program: Path, *flags: str) -> str:
    """Returns the recording, as a word for the shell."""
    path = bench.folder / f"{program.parent.name}.kymo"
    bench.output([KYMO, "record", "-o", path, *flags, "--", *subject.command(program, "training")])
    return shlex.quote(str(path))


def train_clang(bench: Bench, subject: Subject, program: Path) -> Path:
    raw, merged = bench.folder / "own.profraw", bench.folder / "own.profdata"
    bench.output(["env", f"LLVM_PROFILE_FILE={raw}", *subject.command(program, "training")])
    bench.output(["llvm-profdata", "merge", raw, "-o", merged])
    return merged


def check_alike(bench: Bench, subject: Subject, programs: dict[str, Path]) -> dict[str, Timer]:
    commands = {name: subject.command(program, "timing") for name, program in programs.items()}
    if len({bench.output(command) for command in commands.values()}) != 1:
        raise RuntimeError(f"the builds of {subject.name} give different results")
    return {name: partial(bench.seconds, command) for name, command in commands.items()}


def compare(timers: dict[str, Timer], measure: str, own: str, other: str, most: float = 0) -> Row:
    """With no `most`, the row has no target."""
    rounds = CLOSE_ROUNDS if abs(most - 1) < 0.1 else ROUNDS
    ours, theirs = back_to_back(rounds, timers[own], timers[other])
    ratio = median_ratio(ours, theirs)
    beside = f"{other} {duration(theirs)}"
    target = f"{most:.2f}x" if most else "none"
    return Row(measure, duration(ours), beside, f"{ratio:.3f}x", target, not most or ratio <= most)


def with_clang(bench: Bench, subject: Subject) -> Iterator[Row]:
    plain = subject.build("plain", "clang")
    instrumented = subject.build("instrumented", "clang -fprofile-generate")
    counted = subject.build("counted", f"{CC} --count clang")
    own_profile = shlex.quote(str(train_clang(bench, subject, instrumented)))
    counts = record_training(bench, subject, counted)
    samples = record_training(bench, subject, plain, "--rate", "10000")
    programs = {
        "`-O2`": plain,
        "`-fprofile-generate`": instrumented,
        "`-fprofile-use`": subject.build("optimized", f"clang -fprofile-use={own_profile}"),
        "counted": counted,
        "rebuilt": subject.build("rebuilt", f"{CC} --use {counts} clang"),
        "sampled": subject.build("sampled", f"{CC} --use {samples} clang"),
    }
    timers = check_alike(bench, subject, programs)
    name = f"{subject.name}, clang"
    yield compare(timers, f"{name}: the counted build", "counted", "`-fprofile-generate`", 1.35)
    yield compare(timers, f"{name}: rebuilt from counts", "rebuilt", "`-fprofile-use`", 1.02)
    yield compare(timers, f"{name}: rebuilt from counts", "rebuilt", "`-O2`", 0.95)
    yield compare(timers, f"{name}: rebuilt from samples alone", "sampled", "`-O2`")


def bench_lua(bench: Bench) -> Iterator[Row]:
    yield from with_clang(bench, LUA)


def bench_sqlite(bench: Bench) -> Iterator[Row]:
    yield from with_clang(bench, SQLITE)


def bench_gcc(bench: Bench) -> Iterator[Row]:
    counted = LUA.build("gcc-counted", f"{CC} --count gcc")
    instrumented = LUA.build("gcc-instrumented", "gcc -fprofile-generate")
    for data in instrumented.parent.glob("*.gcda"):
        os.remove(data)
    bench.output(LUA.command(instrumented, "training"))
    # gcc looks for a unit's counts by the path of its object file, less the prefix.
    own = (
        f"gcc -fprofile-use={shlex.quote(str(instrumented.parent))} -fprofile-prefix-path=$(CURDIR)"
    )
    programs = {
        "`-O2`": LUA.build("gcc-plain", "gcc"),
        "`-fprofile-generate`": instrumented,
        "`-fprofile-use`": LUA.build("gcc-optimized", own),
        "counted": counted,
        "rebuilt": LUA.build(
            "gcc-rebuilt", f"{CC} --use {record_training(bench, LUA, counted)} gcc"
        ),
    }
    timers = check_alike(bench, LUA, programs)
    yield compare(timers, "Lua, gcc: the counted build", "counted", "`-fprofile-generate`", 1.35)
    yield compare(timers, "Lua, gcc: rebuilt from counts", "rebuilt", "`-fprofile-use`")
    yield compare(timers, "Lua, gcc: rebuilt from counts", "rebuilt", "`-O2`")


def bench_entries(bench: Bench) -> Iterator[Row]:
    """One program has both sets of counters, since Lua's work depends on its own addresses."""
    for subject in (LUA, SQLITE):
        program = subject.build("both", f"{CC} --count=all clang -fprofile-instr-generate", "-O1")
        for old in bench.folder.glob("*.kymo"):
            os.remove(old)
        profile = train_clang(bench, subject, program)
        listing = bench.output(["llvm-profdata", "show", "--all-functions", profile])
        theirs: Counter[str] = Counter()
        for name, count in re.findall(r"(\w+):\n.*\n.*\n +Function count: (\d+)", listing):
            theirs[name] += int(count)
        files = bench.folder.glob("*.kymo")
        report: Command = [KYMO, "report", *files, "--view=feedback", "--format=json"]
        ours: Counter[str] = Counter()
        for row in json.loads(bench.output([*report, '--where=kind == "invoke"']))["rows"]:
            ours[row["function"]] += row["total"]
        names = set(ours) | set(theirs)
        different = sum(ours[name] != theirs[name] for name in names)
        yield Row(
            f"{subject.name}: entries of {len(names):,} functions",
            f"{sum(ours.values()):,}",
            f"`-fprofile-instr-generate` {sum(theirs.values()):,}",
            f"{different} differ",
            "0 differ",
            not different,
        )
