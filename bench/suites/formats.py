"""Imports beside perf report, the memory of exports, and a fleet on DuckDB and Spark."""

import csv
import json
import os
import re
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path
from typing import Iterator

from bench.measure import (
    BENCH_PROGRAMS,
    KYMO,
    ROOT,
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

ORDERS = TEST_PROGRAMS / "orders.sql"
FORMATS = ("pprof", "chrome", "firefox", "speedscope", "callgrind", "csv", "sqlite", "parquet")
FLEET_QUERIES = ROOT / "examples" / "fleet"
FLEET_FILES = 1000
FLEET_TABLES = ("kymo_samples", "kymo_folded", "kymo_recordings", "kymo_tags")


def one_name(function: str) -> str:
    """glibc's memcpy and memmove are one function, which perf and kymo call by different names."""
    return function.replace("__memmove_", "__memcpy_")


def worst_difference(bench: Bench, perf: Command) -> float:
    """Between perf's and kymo's shares of the ten hottest functions that have a name, in points."""
    shown = ["--no-children", "--no-inline", "-g", "none", "--sort", "sym"]
    theirs = re.findall(r"^ +([\d.]+)% +\[.\] (?!0x)(\w+)", bench.output([*perf, *shown]), re.M)
    report = bench.output([KYMO, "report", "--no-inline", "--format", "json"])
    own: Counter[str] = Counter()
    for row in json.loads(report)["rows"]:
        own[one_name(row["function"])] += row["self"]
    return max(
        abs(100 * own[one_name(name)] / own.total() - float(share)) for share, name in theirs[:10]
    )


def bench_import(bench: Bench) -> Iterator[Row]:
    perf: Command = ["env", f"HOME={bench.folder}", "perf"]
    record: Command = [*perf, *"record -F 999 --call-graph dwarf -o perf.data".split()]
    report: Command = [*perf, "report", "--stdio"]
    own: Command = ["env", f"HOME={bench.folder}", KYMO, "import", "perf.data"]
    programs: dict[str, Command] = {
        "sqlite3": ["sqlite3", ":memory:"],
        "cpu_split": [bench.compile("cpu_split.c")],
    }
    for name, program in programs.items():
        bench.output([*record, *program], ORDERS)
        ours, theirs = interleave(
            5,
            lambda: bench.seconds(own) + bench.seconds([KYMO, "report"]),
            lambda: bench.seconds(report),
        )
        yield fraction_row(
            f"Import and report of {size(bench.size('perf.data'))} of DWARF perf.data, {name}",
            duration(ours),
            f"perf report {duration(theirs)}",
            median_ratio(ours, theirs),
            5,
        )
        worst = worst_difference(bench, report)
        yield Row("Its top functions", "", "perf report", f"{worst:.2f} points", "1", worst <= 1)


def bench_export_memory(bench: Bench) -> Iterator[Row]:
    for count in (1, 4):
        command: Command = [BENCH_PROGRAMS / "many_samples", f"{count}000000", f"{count}.kymo"]
        subprocess.run(command, cwd=bench.folder, stdout=subprocess.DEVNULL, check=True)
    for kind in FORMATS:
        peaks = []
        for count in (1, 4):
            out = f"{count}.{kind}" if kind in ("sqlite", "parquet") else "/dev/null"
            start = time.perf_counter()
            peaks.append(
                bench.peak_bytes([KYMO, "export", f"{count}.kymo", "--to", kind, "-o", out])
            )
            seconds = time.perf_counter() - start
        growth = peaks[1] / peaks[0]
        yield Row(
            f"Memory of `--to {kind}` on 4 million samples",
            f"{size(peaks[1])} in {duration([seconds])}",
            f"{size(peaks[0])} for 1 million",
            f"{growth:.2f}x",
            "1.1x",
            growth <= 1.1,
        )


def bytes_under(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*.*") if path.is_file())


def install_engines() -> str:
    """Returns a PATH that has DuckDB and Spark."""
    folder = ROOT / "build" / "fleet"
    if not (folder / "bin" / "duckdb").exists():
        if not shutil.which("micromamba"):
            raise SystemExit("bench: fleet needs micromamba, to install DuckDB and Spark")
        packages = ["duckdb-cli", "pyspark", *([] if shutil.which("java") else ["openjdk=17"])]
        create: Command = ["micromamba", "create", "-y", "-q", "-p", folder, "-c", "conda-forge"]
        subprocess.run([*create, "--override-channels", *packages], check=True, capture_output=True)
    return f"{folder / 'bin'}:{os.environ['PATH']}"


def disagreements(bench: Bench, files: list[str]) -> list[str]:
    """Names those of the queries' results that are not what kymo finds in the recordings."""

    def functions(names: list[str]) -> dict[str, tuple[int, int]]:
        rows = json.loads(bench.output([KYMO, "report", *names, "--format", "json"]))["rows"]
        return {row["function"]: (row["self"], row["total"]) for row in rows}

    def sheet(name: str) -> list[dict[str, str]]:
        return list(csv.DictReader((bench.folder / name).read_text().splitlines()))

    whole, old, new = map(functions, (files, files[: len(files) // 2], files[len(files) // 2 :]))
    seconds = 60 * len(files) / 2
    top, changes = sheet("top_functions.csv"), sheet("regression.csv")
    folded = bench.output([KYMO, "export", *files, "--to", "folded"]).splitlines()
    checks = {
        "top functions": len(top) == 100
        and all(whole[row["function"]] == (int(row["self"]), int(row["total"])) for row in top),
        "regression": changes[0]["function"] == "function_7"
        and all(
            abs(side[row["function"]][0] / seconds - int(row[column])) <= 0.5
            for row in changes
            for side, column in ((old, "old_rate"), (new, "new_rate"))
        ),
        "flame graph": sorted(folded)
        == sorted((bench.folder / "flame.folded").read_text().splitlines()),
    }
    return [name for name, holds in checks.items() if not holds]


def bench_fleet(bench: Bench) -> Iterator[Row]:
    with_engines = ["env", f"PATH={install_engines()}"]
    bench.output([BENCH_PROGRAMS / "fleet_recordings", ".", str(FLEET_FILES)])
    files = [f"{index}.kymo" for index in range(FLEET_FILES)]
    seconds = bench.seconds([KYMO, "export", *files, "--to", "parquet", "-o", "fleet"])
    recorded = f"recordings of {size(sum(map(bench.size, files)))}"
    exported = size(bytes_under(bench.folder / "fleet"))
    yield Row("Export of 1,000 recordings", duration([seconds]), recorded, exported, "", True)
    report = f"kymo report {duration([bench.seconds([KYMO, 'report', *files])])}"
    for engine, script in (("DuckDB", "query.py"), ("Spark", "local_spark.sh")):
        start = time.perf_counter()
        said = bench.output([*with_engines, FLEET_QUERIES / script, "fleet"])
        seconds = time.perf_counter() - start
        tasks = re.findall(r"ran (\d+) tasks", said)
        wrong = disagreements(bench, files) + ["use of both workers"] * ("0" in tasks)
        yield Row(
            f"Three fleet queries on {engine}",
            duration([seconds]) + (f", {' and '.join(tasks)} tasks a worker" if tasks else ""),
            report,
            f"differs in {', '.join(wrong)}" if wrong else "equal",
            "equal",
            not wrong,
        )
        for name in ("top_functions.csv", "regression.csv", "flame.folded"):
            (bench.folder / name).unlink()


def bench_fleet_size(bench: Bench) -> Iterator[Row]:
    """A minute of a real program that keeps one processor busy, recorded as a service would be."""
    job = ORDERS.read_text() + "DROP TABLE orders;\n"
    (bench.folder / "job.sql").write_text(job * 500)
    busy = "timeout 60 sqlite3 :memory: <job.sql; true"
    bench.output([KYMO, "record", "-q", "--rate", "99", "--", "sh", "-c", busy])
    beside = f"recording of {size(bench.size('profile.kymo'))}"
    choices: dict[str, list[str]] = {"all tables": [], "`--table samples`": ["--table", "samples"]}
    for name, options in choices.items():
        dataset = bench.folder / f"dataset{len(options)}"
        bench.output([KYMO, "export", "--to", "parquet", "-o", dataset, *options])
        queried = sum(bytes_under(dataset / table) for table in FLEET_TABLES)
        own = f"{size(bytes_under(dataset))} in {len(list(dataset.rglob('*.parquet')))} files"
        yield Row(
            f"Parquet of a minute at 99 Hz, {name}",
            own,
            beside,
            f"{size(queried)} queried",
            "",
            True,
        )
