"""OpenMP with short regions, and Java beside its Flight Recorder."""

from typing import Iterator

from bench.measure import KYMO, ROOT, Bench, Command, Row, interleave, median_ratio, slowdown_row

SOURCES = ROOT / "bench" / "programs"
OPENMP_ROUNDS = 21
JAVA_ROUNDS = 11


def bench_openmp(bench: Bench) -> Iterator[Row]:
    for compiler in ("gcc", "clang"):
        flags = ["-O2", "-g", "-fopenmp", f"-I{ROOT}/src", "-o", "regions"]
        bench.output([compiler, *flags, SOURCES / "short_regions.c"])
        program: Command = ["./regions", bench.output(["./regions"]).strip()]
        bare, sampled, own = interleave(
            OPENMP_ROUNDS,
            lambda: bench.seconds(program),
            lambda: bench.seconds([KYMO, "record", *program]),
            lambda: bench.seconds([KYMO, "record", "--openmp", *program]),
        )
        measure = f"`--openmp` on regions of 100 µs, {compiler}"
        yield slowdown_row(measure, own, sampled, 5, "recorded without it")
        yield slowdown_row(measure, own, bare, 5)


def bench_java(bench: Bench) -> Iterator[Row]:
    bench.output(["javac", "-J-Xmx256m", "-d", ".", SOURCES / "Indexer.java"])
    java: Command = ["java", "-Xmx256m"]
    flight = "-XX:StartFlightRecording=settings=profile,filename=flight.jfr"
    bare, own, peer = interleave(
        JAVA_ROUNDS,
        lambda: bench.seconds([*java, "Indexer"]),
        lambda: bench.seconds([KYMO, "record", "--gc", *java, "Indexer"]),
        lambda: bench.seconds([*java, flight, "Indexer"]),
    )
    beside = f"alone, {median_ratio(peer, bare) - 1:+.1%} under Flight Recorder"
    yield slowdown_row("Recording Java, with `--gc`", own, bare, 5, beside)
