"""What naming costs for a large library whose debug file is compressed: Debian's libjvm."""

import resource
import statistics
from pathlib import Path
from typing import Iterator

from bench.measure import KYMO, ROOT, Bench, Command, Row, duration, fraction, interleave, size

# It is unpacked apart, since installing the debug file would slow the naming of every other JVM.
JAVA_ROOT = ROOT / "build" / "java-with-debug-file"
VIEW_SECONDS = 1.9
RECORDER_BYTES = 200e6
ADDRESS_SPACE_KIB = 400000


def java_with_debug_file(bench: Bench) -> tuple[Path, Path]:
    """Returns the launcher and the library."""
    if not JAVA_ROOT.exists():
        bench.output(["apt-get", "download", "openjdk-17-jre-headless", "openjdk-17-dbg"])
        for package in bench.folder.glob("*.deb"):
            bench.output(["dpkg", "-x", package, JAVA_ROOT.with_suffix(".new")])
        JAVA_ROOT.with_suffix(".new").rename(JAVA_ROOT)
    (library,) = JAVA_ROOT.glob("usr/lib/jvm/java-17-*/lib/server/libjvm.so")
    debug_file = max(JAVA_ROOT.glob("usr/lib/debug/.build-id/*/*"), key=lambda f: f.stat().st_size)
    link = library.with_suffix(".debuginfo")
    if not link.exists():
        link.symlink_to(debug_file)
    return library.parents[2] / "bin" / "java", library


def cpu_seconds(bench: Bench, command: Command, stdin: Path | None = None) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    bench.output(command, stdin)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def query(bench: Bench, text: str) -> list[str]:
    return bench.output([KYMO, "sql", "--format", "csv", text]).split()[1:]


def addresses_with_lines(bench: Bench) -> list[str]:
    return query(
        bench,
        """SELECT DISTINCT offset FROM kymo_frames f JOIN kymo_symbols s ON s.frame = f.id
        JOIN kymo_images i ON i.id = f.image WHERE path LIKE '%/libjvm.so' AND line > 0""",
    )


def bench_large_debug_file(bench: Bench) -> Iterator[Row]:
    java, library = java_with_debug_file(bench)
    # Compiling every method takes the JVM through much of its own code.
    program: Command = [java, "-Xcomp", "--list-modules"]
    script = (
        f'ulimit -S -v {ADDRESS_SPACE_KIB}; exec "$0" record -q '
        """bash -c 'ulimit -S -v hard; exec "$@"' sh "$@" """
    )
    bench.output(["bash", "-c", script, KYMO, *program])
    limited_count = len(addresses_with_lines(bench))
    peak = bench.peak_bytes([KYMO, "record", "-q", *program])
    addresses = addresses_with_lines(bench)
    yield Row(
        "The recorder's memory", size(peak), "", "", size(RECORDER_BYTES), peak < RECORDER_BYTES
    )
    yield Row(
        f"Addresses with lines, under `ulimit -v {ADDRESS_SPACE_KIB}`",
        str(limited_count),
        f"{len(addresses)} with no limit",
        "",
        "as many",
        limited_count > len(addresses) / 2,
    )
    listed = bench.folder / "addresses"
    listed.write_text("".join(f"{int(address):#x}\n" for address in addresses))
    own, peer = interleave(
        3,
        lambda: cpu_seconds(bench, [KYMO, "view", "-o", "page.html"]),
        lambda: cpu_seconds(bench, ["llvm-symbolizer", "--obj", library], listed),
    )
    yield Row(
        "CPU time of `view`",
        duration(own),
        f"{duration(peer)} by llvm-symbolizer, for the sampled addresses alone",
        fraction(statistics.median(own) / statistics.median(peer)),
        duration([VIEW_SECONDS]),
        statistics.median(own) <= VIEW_SECONDS,
    )
