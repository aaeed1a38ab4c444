"""The cost of --wakeups, how the analysis grows, and whether the savings of what-if come true."""

import json
import shlex
import statistics
from functools import partial
from typing import Iterator

from bench.measure import (
    KYMO,
    ROOT,
    Bench,
    Command,
    Row,
    back_to_back,
    duration,
    interleave,
    median_ratio,
    size,
    slowdown_row,
)

MAKEFILE = "all: {objects}\n%.o: %.c\n\t@cc -O1 -w -c $< -o $@\n"


def write_build(bench: Bench, sizes: dict[str, int], more: str = "") -> None:
    for name, count in sizes.items():
        functions = (f"int {name}{i}(int n) {{ return n % {i + 3}; }}\n" for i in range(count))
        (bench.folder / f"{name}.c").write_text("".join(functions))
    objects = " ".join(f"{name}.o" for name in sizes)
    (bench.folder / "Makefile").write_text(MAKEFILE.format(objects=objects) + more)


def bench_wakeups_cost(bench: Bench) -> Iterator[Row]:
    write_build(bench, {f"part{i}_": 30 for i in range(16)})
    build: Command = ["make", "-B", "-j2"]
    own, plain = back_to_back(
        10,
        lambda: bench.seconds([KYMO, "record", "-q", "--wakeups", *build]),
        lambda: bench.seconds([KYMO, "record", "-q", *build]),
    )
    yield slowdown_row("`make -j2` under `--wakeups`", own, plain, 5, "without it")


def bench_wakeups_server(bench: Bench) -> Iterator[Row]:
    serve = "redis-server --port 0 --unixsocket redis --save '' >/dev/null & "
    serve += "until [ -S redis ]; do sleep 0.01; done; "
    serve += "redis-benchmark -s redis -c 8 -n 60000 -t set --csv; kill $!; wait"

    def request(records_client: bool, *flags: str) -> float:
        recorder = f"{shlex.quote(str(KYMO))} record -q {' '.join(flags)} "
        table = bench.output(
            ["sh", "-c", recorder + (f"sh -c {shlex.quote(serve)}" if records_client else serve)]
        )
        return 1 / float(table.splitlines()[-1].split('"')[3])

    for both, title in (False, "A request to Redis"), (
        True,
        "The same, with its client recorded too",
    ):
        own, plain = back_to_back(16, partial(request, both, "--wakeups"), partial(request, both))
        yield slowdown_row(title, own, plain, 5, "without it")


def bench_wakeups_scale(bench: Bench) -> Iterator[Row]:
    program = bench.compile("handovers.c")
    for name, turns in ("few", "20000"), ("many", "200000"):
        bench.output([KYMO, "record", "--wakeups", "-o", name, program, "futex", "0", "0", turns])
    for view in "critical", "what-if":
        few: Command = [KYMO, "report", "few", "--view", view]
        many: Command = [KYMO, "report", "many", "--view", view]
        small, large = interleave(3, lambda: bench.seconds(few), lambda: bench.seconds(many))
        ratio = median_ratio(large, small)
        cells = [
            f"{duration(times)}, {size(bench.peak_bytes(command))}"
            for times, command in ((large, many), (small, few))
        ]
        measure = f"`--view {view}`, ten times the edges"
        yield Row(measure, cells[0], cells[1], f"{ratio:.1f}x", "12x", ratio <= 12)


def check_saving(bench: Bench, title: str, name: str, before: Command, after: Command) -> Row:
    """`after` is `before` with half of the work of the function or program."""

    def wall(command: Command) -> float:
        bench.output([KYMO, "record", "-q", "--wakeups", *command])
        table = bench.output([KYMO, "sql", "--format", "csv", "SELECT wall FROM kymo_outcome"])
        return int(table.split()[1]) / 1e9

    predictions = []

    def predict() -> float:
        seconds = wall(before)
        report = bench.output([KYMO, "report", "--view", "what-if", "--format", "json"])
        rows = json.loads(report)["rows"]
        predictions.append(max(row["saving"] for row in rows if row["function"] == name) / 1e9)
        return seconds

    old, new = interleave(5, predict, lambda: wall(after))
    saved = statistics.median(old) - statistics.median(new)
    predicted = statistics.median(predictions)
    is_met = abs(saved - predicted) <= max(0.2 * predicted, 0.02 * statistics.median(old))
    cells = duration(predictions), f"measured {duration([saved])}", f"of {duration(old)}"
    return Row(f"Saving of {title}", *cells, "20%", is_met)


def bench_what_if(bench: Bench) -> Iterator[Row]:
    source = (ROOT / "tests" / "programs" / "critical_path.c").read_text()
    whole = bench.compile("critical_path.c")
    for name, ms in ("finish", 300), ("background", 500):
        (bench.folder / "half.c").write_text(source.replace(f"MS({ms})", f"MS({ms // 2})"))
        bench.output("cc -O2 -g -pthread half.c -o half".split())
        yield check_saving(bench, f"`{name}` in `critical_path.c`", name, [whole], ["./half"])
    source = (ROOT / "tests" / "programs" / "waits.c").read_text()
    (bench.folder / "half.c").write_text(source.replace("sleep_ms(100)", "sleep_ms(50)"))
    bench.output("cc -O2 -g -pthread half.c -o half".split())
    title = "`hold_lock` in `waits.c`"
    yield check_saving(
        bench, title, "hold_lock", [bench.compile("waits.c"), "data"], ["./half", "data"]
    )
    turns: Command = [bench.compile("handovers.c"), "socketpair"]
    title = "one of two threads that take turns of 300 µs"
    yield check_saving(
        bench, title, "first", [*turns, "300", "100", "1500"], [*turns, "150", "100", "1500"]
    )
    shared: Command = [bench.compile("shared_lock.c"), "150", "50"]
    title = "the time outside a lock that two threads share"
    yield check_saving(bench, title, "outside", [*shared, "4000", "1730"], [*shared, "2000", "865"])
    # For these two, half of the work is half of the input.
    bench.output(["sh", "-c", "seq 2000000 >all; head -c 7444448 all >half"])
    two = "gzip <{} >/dev/null & xz -0 <{} >/dev/null; wait"
    bench.output(["sh", "-c", "head -c 10000000 all >most"])
    title = "gzip, beside an xz that then takes longer"
    yield check_saving(
        bench,
        title,
        "gzip",
        ["sh", "-c", two.format("all", "most")],
        ["sh", "-c", two.format("half", "most")],
    )
    commands = []
    for name, count in ("whole", 1600), ("halved", 800):
        write_build(bench, {f"{name}_a": count, f"{name}_b": count // 4}, "\t@sleep 0.1\n")
        (bench.folder / "Makefile").rename(bench.folder / name)
        commands.append(["make", "-B", "-j2", "-f", name])
    yield check_saving(bench, "cc1 in `make -j2`", "cc1", commands[0], commands[1])
