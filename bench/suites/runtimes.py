"""OpenMP with short regions, and Java beside its Flight Recorder."""

from typing import Iterator

from bench.measure import KYMO, ROOT, Bench, Command, Row, duration, interleave, median_ratio

SOURCES = ROOT / "bench" / "programs"
ROUNDS = 9


def slowdown_row(measure: str, own: list[float], bare: list[float], peer: str = "") -> Row:
    ratio = median_ratio(own, bare)
    beside = f"{duration(bare)} alone{peer}"
    return Row(measure, duration(own), beside, f"{ratio - 1:+.1%}", "+5%", ratio <= 1.05)


def bench_openmp(bench: Bench) -> Iterator[Row]:
    for compiler in ("gcc", "clang"):
        flags = ["-O2", "-g", "-fopenmp", f"-I{ROOT}/src", "-o", "regions"]
        bench.output([compiler, *flags, SOURCES / "short_regions.c"])
        program: Command = ["./regions", bench.output(["./regions"]).strip()]
        bare, own = interleave(
            ROUNDS,
            lambda: bench.seconds(program),
            lambda: bench.seconds([KYMO, "record", "--openmp", *program]),
        )
        yield slowdown_row(f"`--openmp` on regions of 100 µs, {compiler}", own, bare)


def bench_java(bench: Bench) -> Iterator[Row]:
    bench.output(["javac", "-J-Xmx256m", "-d", ".", SOURCES / "Indexer.java"])
    java: Command = ["java", "-Xmx256m"]
    flight = "-XX:StartFlightRecording=settings=profile,filename=flight.jfr"
    bare, own, peer = interleave(
        ROUNDS,
        lambda: bench.seconds([*java, "Indexer"]),
        lambda: bench.seconds([KYMO, "record", "--gc", *java, "Indexer"]),
        lambda: bench.seconds([*java, flight, "Indexer"]),
    )
    cost = f", {median_ratio(peer, bare) - 1:+.1%} under Flight Recorder"
    yield slowdown_row("Recording Java, with `--gc`", own, bare, cost)
