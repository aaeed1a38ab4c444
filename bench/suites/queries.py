"""Reports on ten million samples, beside SQLite; and the regression gate on real runs."""

import json
import subprocess
from typing import Iterator

from bench.measure import (
    BENCH_PROGRAMS,
    KYMO,
    TEST_PROGRAMS,
    Bench,
    Command,
    Row,
    duration,
    fraction_row,
    interleave,
    median_ratio,
    size,
)

SAMPLES = 10_000_000
REPORTS = {
    "`functions`": ["--view", "functions"],
    "Filtered `tree`": ["--view", "tree", "--where", 'has("function_1") && cpu < 12 && time > 1s'],
}
TABLE = "CREATE TABLE samples(time INT, process INT, thread INT, cpu INT, stack INT, weight INT)"
GROUPING: Command = ["sqlite3", "plain.db", "SELECT stack, sum(weight) FROM samples GROUP BY stack"]
RUNS_A_SIDE = 5


def bench_large(bench: Bench) -> Iterator[Row]:
    maker = BENCH_PROGRAMS / "many_samples"
    bench.output([maker, str(SAMPLES // 10), "small.kymo"])
    load = f".import --csv '|{maker} {SAMPLES} large.kymo' samples"
    bench.output(["sqlite3", "plain.db", "PRAGMA journal_mode = OFF", TABLE, load])
    for name, options in REPORTS.items():
        large: Command = [KYMO, "report", "large.kymo", *options]
        small: Command = [KYMO, "report", "small.kymo", *options]
        own, tenth, peer = interleave(
            3,
            lambda: bench.seconds(large),
            lambda: bench.seconds(small),
            lambda: bench.seconds(GROUPING),
        )
        yield fraction_row(
            f"{name} on 10 million samples",
            duration(own),
            f"sqlite3 {duration(peer)}",
            median_ratio(own, peer),
            10,
        )
        peak = bench.peak_bytes(large)
        file_size = f"file of {size(bench.size('large.kymo'))}"
        yield Row("Its memory", size(peak), file_size, size(peak), "300 MB", peak < 300e6)
        growth = median_ratio(own, tenth)
        beside = f"{duration(tenth)} for 1 million"
        yield Row("Its growth", duration(own), beside, f"{growth:.1f}x", "10x", growth <= 10)


def compare(bench: Bench, old: str, new: str, rounds: int) -> tuple[bool, set[str]]:
    """Records interleaved runs. Returns whether the gate at 10% fails, and what is flagged."""
    for run in range(RUNS_A_SIDE):
        for side, program in (("old", old), ("new", new)):
            (bench.folder / side).mkdir(exist_ok=True)
            bench.output([KYMO, "record", "-q", "-o", f"{side}/{run}.kymo", program, str(rounds)])
    command: Command = [KYMO, "diff", "old", "new", "--fail-above", "10", "--format", "json"]
    done = subprocess.run(command, cwd=bench.folder, capture_output=True)
    rows = json.loads(done.stdout)["rows"]
    return done.returncode == 1, {row["function"] for row in rows if row["significant"]}


def bench_regression(bench: Bench) -> Iterator[Row]:
    source = (TEST_PROGRAMS / "cpu_split.c").read_text()
    (bench.folder / "slow.c").write_text(source.replace("burn_30, 3 *", "burn_30, 9 *"))
    bench.output(["cc", "-O2", "-g", "slow.c", "-o", "slow"])
    has_failed, flagged = compare(bench, str(bench.compile("cpu_split.c")), "./slow", 300)
    needed = {"burn_30", "mix", "round_of_work", "descend", "main"}
    others = {name for name in flagged - needed if "_start" not in name}
    yield Row(
        "Gate when burn_30 is three times as slow, five runs a side",
        "fails" if has_failed else "passes",
        "",
        f"flags {len(flagged & needed)} of {len(needed)}, and {', '.join(others) or 'no others'}",
        "burn_30, its callers and mix",
        has_failed and needed <= flagged and not others,
    )


def bench_false_alarms(bench: Bench) -> Iterator[Row]:
    program = str(bench.compile("cpu_split.c"))
    failures = sum(compare(bench, program, program, 80)[0] for _ in range(20))
    yield Row(
        "Gate at 10% on an unchanged program, five runs a side",
        f"fails {failures} times",
        "20 comparisons",
        str(failures),
        "at most 1",
        failures <= 1,
    )
