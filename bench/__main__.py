"""Runs the benchmarks named on the command line, or all, and prints a Markdown table.

Each module in bench/suites is a suite, and each of its `bench_NAME` functions is a benchmark."""

import importlib
import sys
import tempfile
from pathlib import Path

from bench.measure import Bench


def main(wanted: list[str]) -> int:
    benchmarks = [
        (path.stem, name.removeprefix("bench_"), function)
        for path in sorted((Path(__file__).parent / "suites").glob("[a-z]*.py"))
        for name, function in vars(importlib.import_module(f"bench.suites.{path.stem}")).items()
        if name.startswith("bench_")
    ]
    known = sorted({word for suite, name, _ in benchmarks for word in (suite, name)})
    if unknown := set(wanted) - set(known):
        print(
            f"bench: unknown {', '.join(unknown)}; choose from {', '.join(known)}", file=sys.stderr
        )
        return 2
    print("| Measure | kymo | Beside | Result | Target | Met |\n|---|---|---|---|---|---|")
    for suite, name, function in benchmarks:
        if not wanted or suite in wanted or name in wanted:
            with tempfile.TemporaryDirectory(prefix="kymo-bench-") as folder:
                for row in function(Bench(Path(folder))):
                    print(row, flush=True)
    return 0


sys.exit(main(sys.argv[1:]))
