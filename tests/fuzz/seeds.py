"""seeds.py KYMO FOLDER: fills FOLDER/NAME with first inputs for each fuzzer, from real runs."""

import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import zstandard

ROOT = Path(__file__).resolve().parents[2]
READERS = 48


def shell(script):
    variables = f"KYMO={sys.argv[1]} PROGRAMS={ROOT}/tests/programs"
    done = subprocess.run(
        ["bash", "-ec", f"{variables}\n{script}"], cwd=SCRATCH, check=True, stdout=subprocess.PIPE
    )
    return done.stdout


def unpacked(content):
    parts, at = [content[:128]], 128
    while at < len(content):
        stored, plain = struct.unpack_from("<II", content, at + 16)
        payload = content[at + 48 : at + 48 + stored]
        parts += [content[at : at + 48], zstandard.decompress(payload, plain) if stored else b""]
        at += 48 + stored
    return b"".join(parts)


def recording():
    small = unpacked(shell("$KYMO record -q --all ./vandal >/dev/null; cat profile.kymo"))
    yield from (bytes([reader, reader]) + small for reader in range(READERS))
    for path in (ROOT / "tests" / "recordings").glob("*-tour.kymo"):
        yield from (bytes([n, 0]) + unpacked(path.read_bytes()) for n in range(READERS))


def channel():
    yield shell("$KYMO record -q --all --sampler timer ./vandal")


def cfi():
    shell("cc -O2 -g -fno-asynchronous-unwind-tables $PROGRAMS/cpu_split.c -o bare -pthread")
    for kind, program, section in ((0, "vandal", "eh_frame"), (0, "vandal", "eh_frame_hdr")) + (
        (1, "bare", "debug_frame"),
    ):
        yield bytes([kind]) + shell(f"objcopy --dump-section .{section}=part {program}; cat part")


def names():
    for build in (
        "gcc -O2 -g $PROGRAMS/split_dwarf.c",
        "gcc -O2 -gdwarf-4 -gz -flto $PROGRAMS/split_dwarf.c",
        "clang++ -w -O2 -gline-tables-only $PROGRAMS/inlined.cc",
        "g++ -O2 -g $PROGRAMS/inlined.cc",
    ):
        yield shell(f"{build} -Wl,-z,noseparate-code -o named; cat named")


def filter():
    manual = (ROOT / "docs" / "filters.md").read_text()
    yield from (text.encode() for text in re.findall(r"[`']([^`'\n]+)[`']", manual))
    yield b'has("burn_60") && weight / (cpu + 1) > 1ms || tid in {1, 2} ? leaf(/m/) : !second'


def perf_map():
    yield b"1000 20 first\r\n0x1010 0x100 LazyCompile:*second a.js:1\n\n8 8 third"


def jit_dump():
    shell("cc $PROGRAMS/jit_dumper.c -o dumper; ./dumper 0")
    yield shell("cat jit-*.dump")


def imported():
    shell("$KYMO record -q --all ./vandal >/dev/null")
    yield from (shell(f"$KYMO export --to {form} | gzip -dcf") for form in ("pprof", "folded"))
    record = "perf record -q --no-buildid --no-buildid-cache -e cpu-clock"
    for flags in ("-g", "-z --call-graph dwarf,512", "-e page-faults -s --sample-cpu"):
        yield shell(f"{record} {flags} -o perf.data ./dumper 1 >/dev/null && cat perf.data || true")


with tempfile.TemporaryDirectory() as SCRATCH:
    shell("cc -O2 -g $PROGRAMS/channel_vandal.c -o vandal -pthread")
    for make in (recording, channel, cfi, names, filter, perf_map, jit_dump, imported):
        folder = Path(sys.argv[2]) / make.__name__
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(make()):
            (folder / f"seed-{number}").write_bytes(seed)
