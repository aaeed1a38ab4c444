"""Past each limit of docs/limits.md comes a refusal or a marked cut, in little time and memory."""

import os
import resource
import struct
import zlib
from pathlib import Path

import pytest
from harness import NOBODY, wait_for
from sanitizers import cap_data
from spec_writer import Recording, chunk, schema, varint

DEEP = """
#include <stdlib.h>
static __attribute__((noinline)) void descend(int left)
{
    if (left)
        descend(left - 1);
    for (volatile long i = 0; !left && i < 100000000; i++)
        continue;
    void *volatile kept = left ? NULL : malloc(77);
}
int main(void) { descend(100000); }
"""


def caps():
    cap_data(600 << 20)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def answer(kymo, *arguments):
    done = kymo.run(*arguments, preexec_fn=caps)
    return " ".join((done.stdout + done.stderr).split())


def with_chunks(kymo, *chunks):
    """A sound recording, with these before its end."""
    whole = (kymo.folder / Recording().samples({"main": 3}).save(kymo)).read_bytes()
    kymo.write("profile.kymo", whole[:-48] + b"".join(chunks) + whole[-48:])


@pytest.mark.parametrize("sampler", ["auto", "timer"])
def test_a_stack_past_the_limit_keeps_its_inner_frames(kymo, sampler):
    kymo.write("deep.c", DEEP)
    kymo.shell("cc -O1 deep.c -o deep")
    kymo.record("./deep", flags=["--heap", "--sampler", sampler], preexec_fn=caps)
    assert kymo.stacks("--metric", "leak_bytes").total("[truncated]", "descend") == 77
    assert "[truncated]" in answer(kymo, "report", "--view", "tree", "-n", "5")
    warnings = " ".join(kymo.info()["warnings"])
    assert "deeper than the runtime walks" in warnings and "unwind-tables" not in warnings


@pytest.mark.parametrize("size", ["4096", "4k", "4K", "4KiB", "4kib", "4.096kB"])
def test_options_and_filters_take_the_same_units(kymo, size):
    kymo.record("sh", "-c", "echo", flags=[f"--heap={size}", "--duration", "1min"])
    assert "every 4096 bytes" in " ".join(kymo.info()["warnings"])
    kymo.record("ls", flags=["--heap"])
    by_unit = ["--metric", "alloc_bytes", "--time", "0..1m", "--where"]
    assert (
        kymo.stacks(*by_unit, "size >= 4k").whole == kymo.stacks(*by_unit, "size > 4095").whole > 0
    )


@pytest.mark.costly
def test_more_threads_than_rings_are_a_warning(kymo):
    kymo.record(kymo.build("sleepers.c"), 4300, 600, flags=["--all", "--sampler", "timer"])
    assert "threads got no ring" in answer(kymo, "info")


def test_too_many_columns_cost_one_table(kymo):
    columns = [(f"c{i}", "u64") for i in range(65)]
    with_chunks(kymo, chunk(1, varint(99) + schema("wide", columns), count=1))
    text = answer(kymo, "report")
    assert "main" in text and "damaged" in text


def test_too_many_tables_are_told(kymo):
    tables = [varint(i) + schema(f"t{i}", [("c", "u64")]) for i in range(100, 70000)]
    halves = (tables[:35000], tables[35000:])
    with_chunks(kymo, *(chunk(1, b"".join(half), count=len(half)) for half in halves))
    text = answer(kymo, "report")
    assert "main" in text and "damaged" in text


@pytest.mark.parametrize("rows, plain_bytes", [(1, 2**32 - 1), (2**31, 10)])
def test_a_chunk_that_claims_too_much_is_skipped(kymo, rows, plain_bytes):
    head = bytearray(chunk(3, bytes(10), 1, rows))
    struct.pack_into("<I", head, 20, plain_bytes)
    struct.pack_into("<I", head, 44, zlib.crc32(head[:44]))
    with_chunks(kymo, head)
    text = answer(kymo, "report")
    assert "main" in text and "damaged" in text


def test_a_long_string_is_cut_and_marked(kymo):
    kymo.record("true", "x" * 100_000, preexec_fn=caps)
    command = kymo.info()["command"]
    assert command.endswith("[cut]") and len(command) <= 65536


def shared_segments():
    rows = Path("/proc/sysvipc/shm").read_text().splitlines()[1:]
    return [(int(row.split()[2], 8) & 0o777, int(row.split()[4])) for row in rows]


def test_the_channel_is_private_and_a_crash_leaves_nothing(kymo):
    kymo.shell("mkdir scratch")
    command = ("sh", "-c", "echo started; read line")
    options = {"env": {"TMPDIR": str(kymo.folder / "scratch")}, "stdin": -1}
    with kymo.start("record", "--all", *command, **options) as recorder:
        recorder.stdout.readline()

        def modes():
            return {mode for mode, creator in shared_segments() if creator == recorder.pid}

        assert modes() == {0o600}
        recorder.kill()
        recorder.stdin.close()
        wait_for(lambda: not modes())
    assert not os.listdir(kymo.folder / "scratch")
    assert set(os.listdir(kymo.folder)) <= {"scratch", "profile.kymo"}


def test_another_users_perf_map_is_ignored(root_kymo, kymo):
    program = kymo.build("jit_perf_map.c")
    script = f"echo $$; read line; exec {program}"
    with kymo.start("record", "sh", "-c", script, stdin=-1) as recorder:
        planted = Path(f"/tmp/perf-{int(recorder.stdout.readline())}.map")
        planted.write_text("0 7fffffffffff planted\n")
        os.chown(planted, NOBODY - 1, -1)
        planted.chmod(0o666)
        recorder.communicate("\n")
    planted.unlink()
    names = kymo.stacks().names()
    assert recorder.returncode == 0 and {"enter_jit", "native_spin"} <= names
    assert not {"planted", "jit loop [tier 1]"} & names
