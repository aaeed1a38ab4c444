"""I/O calls: bytes are exact, and counted once whichever layer moved them."""

import collections
import re

import pytest

TRACED = "read,write,pread64,pwrite64,readv,writev,copy_file_range,sendfile"


def bytes_by_file(kymo):
    """Maps each name in the user's folder to the bytes written to it and read from it."""
    folder = f"{kymo.folder}/"
    return {
        row["file"].removeprefix(folder): (row["write_bytes"], row["read_bytes"])
        for row in kymo.rows("io")
        if row["file"].startswith(folder) and row["write_bytes"] + row["read_bytes"]
    }


def bytes_by_strace(kymo, script):
    kymo.execute(
        "strace", "-ffy", "-s0", "-e", f"trace={TRACED}", "-o", "trace", "sh", "-c", script
    )
    moved = collections.defaultdict(lambda: [0, 0])
    for trace in kymo.folder.glob("trace.*"):
        for call, rest, count in re.findall(
            r"(?m)^(\w+)\((.*)\) += ([1-9]\d*)$", trace.read_text()
        ):
            files = re.findall(r"\d<([^>]*)>", rest)
            sides = {"copy_file_range": [1, 0], "sendfile": [0, 1]}.get(call, ["read" in call])
            for file, side in zip(files, sides):
                moved[file][side] += int(count)
    folder = f"{kymo.folder}/"
    return {
        name.removeprefix(folder): tuple(moved[name]) for name in moved if name.startswith(folder)
    }


@pytest.mark.parametrize("sampler", ["auto", "timer"])
@pytest.mark.parametrize("optimisation", ["-O2 -fomit-frame-pointer", "-O0"])
def test_the_io_answers_of_waits(kymo, optimisation, sampler):
    build = f"gcc {optimisation} -g -pthread waits.c"
    kymo.profile("waits.c", "data", build=build, flags=["--io", "--sampler", sampler])
    assert bytes_by_file(kymo) == {"data": (4_096_000, 4_096_000)}
    assert kymo.stacks("--metric", "write_bytes").total("main", "write_raw") == 4_096_000
    assert kymo.stacks("--metric", "read_bytes").total("main", "read_stdio") == 4_096_000
    assert kymo.stacks("--metric", "io_calls").total("write_raw") == 1 + 1000 + 1
    assert {row["up_to"]: row["calls"] for row in kymo.rows("io", "--by", "size")}[4096] == 2000
    openings = [row for row in kymo.rows("io", "--by", "opening") if row["file"].endswith("/data")]
    assert sorted(row["site"].split()[0] for row in openings) == ["read_stdio", "write_raw"]


def test_every_form_of_call(any_kymo):
    any_kymo.profile("io_kinds.c", flags=["--io"])
    assert bytes_by_file(any_kymo) == {
        "raw": (1500, 2100),
        "copy": (600, 0),
        "direct": (20, 0),
        "text": (10011, 10011),
        "wide": (300, 0),
        "child": (70, 0),
    }
    rows = any_kymo.rows("io")
    tcp = [row for row in rows if row["file"].startswith("tcp 127.0.0.1:")]
    assert sorted((row["write_bytes"], row["read_bytes"]) for row in tcp) == [(0, 400), (400, 0)]
    assert [row["file_system"] for row in rows if row["read_bytes"] == 5] == ["pipe"]
    failures = {
        (row["call"], row["error"], row["calls"]) for row in any_kymo.rows("io", "--by", "error")
    }
    assert {("open", "ENOENT", 1), ("open", "EFAULT", 1), ("read", "EBADF", 1)} <= failures
    assert any_kymo.stacks("--metric", "io_errors").total("use_the_rest") == 3
    times = [row["time"] for row in any_kymo.rows("io", "--by", "slowest")]
    assert times == sorted(times, reverse=True) and times[-1] > 0
    assert any_kymo.info()["warnings"] == []


@pytest.mark.parametrize(
    "script",
    [
        "cp --reflink=never numbers out; cp numbers out2",
        "tar cf out numbers; tar xOf out > out2",
        "sort -r numbers -o out; sort -n < out > out2",
        "sqlite3 out 'create table t(n)' '.import numbers t' 'create index i on t(n)'",
    ],
    ids=["cp", "tar", "sort", "sqlite3"],
)
def test_bytes_by_file_are_straces(kymo, script):
    kymo.shell("seq 200000 > numbers")
    if kymo.execute("strace", "-o", "/dev/null", "true", status=None).returncode:
        pytest.skip("this machine does not let strace trace")
    expected = bytes_by_strace(kymo, script)
    kymo.shell("rm out*")
    kymo.record("sh", "-c", script, flags=["--io"])
    assert bytes_by_file(kymo) == expected and len(expected) >= 2


def test_a_recording_without_io_says_how_to_get_it(recorded):
    assert "--io" in recorded.refuses("report", "--view", "io", status=1)
    assert "--io" in recorded.refuses("export", "--to", "folded", "--metric", "io_time", status=1)


def test_bytes_moved_by_direct_system_calls_are_a_warning(kymo):
    loop = "for (int i = 0; i < 50; i++) syscall(SYS_write, 1, data, sizeof data);"
    includes = "#include <sys/syscall.h>\n#include <unistd.h>\n"
    kymo.write("raw.c", f"{includes}char data[99999];\nint main(void) {{ {loop} }}\n")
    kymo.shell("gcc raw.c && $KYMO record --io ./a.out > out")
    assert "the kernel counted" in kymo.report("--view", "io")["warnings"][0]


def test_all_traces_heap_locks_and_io_together(kymo):
    kymo.profile("waits.c", "data", flags=["--all"])
    assert bytes_by_file(kymo) == {"data": (4_096_000, 4_096_000)}
    assert kymo.stacks("--metric", "lock_count").total("want_lock") == 5
    assert kymo.stacks("--metric", "alloc_count").total("read_stdio") == 2


OWN_DPRINTF = """#include <stdarg.h>
#include <stdio.h>
void vdprintf(const char *format, va_list values) { vprintf(format, values); }
void dprintf(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vdprintf(format, values);
    va_end(values);
}
"""


def test_a_librarys_own_dprintf_gets_its_arguments(kymo):
    kymo.write("debug.c", OWN_DPRINTF)
    call = f'dprintf("%s %.1f{" %d" * 12}", "a", 2.5, {", ".join(map(str, range(12)))})'
    kymo.write("main.c", f"void dprintf(const char *, ...);\nint main(void) {{ {call}; }}\n")
    kymo.shell(
        "cc -std=c99 -shared -fPIC debug.c -o libdebug.so && "
        "cc -std=c99 main.c -L. -ldebug -Wl,-rpath,'$ORIGIN'"
    )
    assert kymo.record("./a.out", flags=["--io"]).stdout == "a 2.5 0 1 2 3 4 5 6 7 8 9 10 11"
