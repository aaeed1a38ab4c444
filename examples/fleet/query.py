#!/usr/bin/env python3
"""Runs the fleet queries on a dataset from `kymo export --to parquet`, on DuckDB or on Spark.

It writes top_functions.csv, regression.csv and flame.folded to the current folder."""

import argparse
import csv
import importlib
import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, Iterator, Union

TABLES = ("kymo_samples", "kymo_folded", "kymo_recordings", "kymo_tags")
OUTPUTS = ("top_functions.csv", "regression.csv", "flame.folded")

Row = dict[str, Any]


class DuckDB:
    def __init__(self, dataset: str) -> None:
        if not shutil.which("duckdb"):
            sys.exit("query.py: duckdb is not on the PATH; conda-forge has it as duckdb-cli")
        self.dataset = dataset.replace("'", "''")
        self.preamble = "CREATE MACRO explode(items) AS unnest(items);\n"

    def open_table(self, name: str) -> bool:
        files = f"'{self.dataset}/{name}/*/*/*.parquet'"
        if not list(self.run(f"SELECT file FROM glob({files}) LIMIT 1")):
            return False
        source = f"read_parquet({files}, hive_partitioning = true)"
        self.preamble += f"CREATE VIEW {name} AS FROM {source};\n"
        return True

    def run(self, query: str) -> Iterator[Row]:
        copy = f"COPY ({query}\n) TO '/dev/stdout' (FORMAT json, USE_TMP_FILE false)"
        command = ["duckdb", "-bail", "-c", self.preamble + copy]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as engine:
            yield from (json.loads(line) for line in engine.stdout or () if line.strip())
        if engine.returncode:
            sys.exit("query.py: DuckDB failed")


class Spark:
    def __init__(self, dataset: str, master: str) -> None:
        try:
            builder = importlib.import_module("pyspark.sql").SparkSession.builder
        except ImportError:
            sys.exit("query.py: --master needs the package pyspark, which conda-forge has")
        self.dataset = dataset
        self.session = builder.master(master).appName("kymo fleet").getOrCreate()

    def open_table(self, name: str) -> bool:
        errors = importlib.import_module("pyspark.errors")
        try:
            self.session.read.parquet(f"{self.dataset}/{name}").createTempView(name)
        except errors.AnalysisException:
            return False
        return True

    def run(self, query: str) -> Iterator[Row]:
        return (row.asDict() for row in self.session.sql(query).toLocalIterator())


def harmless(value: Any) -> Any:
    """Names come from the profiled programs, and a spreadsheet would run some as formulas."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def write(rows: Iterator[Row], path: Path) -> int:
    partial = path.with_name(f".{path.name}")
    count = 0
    with open(partial, "w", encoding="utf-8", newline="") as out:
        sheet = csv.writer(out, lineterminator="\n")
        for count, row in enumerate(rows, 1):
            if path.suffix == ".folded":
                print(*row.values(), file=out)
                continue
            if count == 1:
                sheet.writerow(row)
            sheet.writerow(map(harmless, row.values()))
    partial.replace(path)
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", help="its folder, or an address that the engine can read")
    parser.add_argument("--master", help="run on Spark, at an address such as spark://HOST:7077")
    options = parser.parse_args()
    dataset = options.dataset if "://" in options.dataset else str(Path(options.dataset).resolve())
    engine: Union[DuckDB, Spark] = (
        Spark(dataset, options.master) if options.master else DuckDB(dataset)
    )
    missing = [table for table in TABLES if not engine.open_table(table)]
    if set(missing) - {"kymo_tags"}:
        sys.exit(f"query.py: {dataset} has no {missing[0]}; make it by 'kymo export --to parquet'")
    for output in map(Path, OUTPUTS):
        query = Path(__file__).with_name(f"{output.stem}.sql").read_text()
        if any(table in query for table in missing):
            print(f"{output}: left out, as nothing was recorded with --tag version=VERSION")
        else:
            print(f"{output}: {write(engine.run(query), output)} rows", flush=True)


if __name__ == "__main__":
    main()
