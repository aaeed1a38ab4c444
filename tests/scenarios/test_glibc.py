"""The runtime's main jobs on the glibc that `cc` builds for, which `./dev matrix` varies."""

import pytest
from harness import MS, measured_time
from ways import BOTH_WAYS, by_sampler, recorder

VERSION = """#include <gnu/libc-version.h>
#include <stdio.h>
int main(void) { printf("%d.%d %s", __GLIBC__, __GLIBC_MINOR__, gnu_get_libc_version()); }
"""
LEAST_FOR_RUNTIME = (2, 35)


@pytest.fixture(scope="module")
def glibc(make_kymo):
    kymo = make_kymo()
    kymo.write("version.c", VERSION)
    built_for, runs_on = kymo.shell("cc version.c && ./a.out").stdout.split()
    assert runs_on.startswith(built_for)
    return tuple(map(int, built_for.split(".")))


@pytest.fixture
def entered(kymo, glibc):
    """A user whose programs the runtime can enter."""
    if glibc < LEAST_FOR_RUNTIME:
        pytest.skip("the runtime needs glibc 2.35")
    return kymo


def totals(kymo, metric, *functions):
    stacks = kymo.stacks("--metric", metric)
    return [stacks.total("main", function) for function in functions]


@BOTH_WAYS
def test_cpu_stacks_are_whole(kymo, glibc, way):
    kymo.execute(*recorder(kymo, way), kymo.build("cpu_split.c"), 300)
    stacks = kymo.stacks()
    assert stacks.total("_start", "main", "descend", "round_of_work", "burn_60")
    with measured_time():
        assert stacks.percent("_start", "main", "round_of_work") > 90
    if way == "no perf":
        assert ("timer" in by_sampler(kymo)) == (glibc >= LEAST_FOR_RUNTIME)


@BOTH_WAYS
def test_the_heap_locks_and_io_are_traced_or_else_the_glibc_is_named(kymo, glibc, way):
    done = kymo.execute(*recorder(kymo, way), "--all", kymo.build("waits.c"), "data")
    assert done.stdout == "ok\n"
    [wait_ns] = totals(kymo, "wait", "want_lock")
    with measured_time():
        assert wait_ns > 400 * MS
    warnings = [text for text in kymo.info()["warnings"] if "[unsampled]" not in text]
    if glibc < LEAST_FOR_RUNTIME:
        assert warnings and all("glibc of its own that is older than 2.35" in w for w in warnings)
        return
    assert not warnings
    assert totals(kymo, "lock_count", "want_lock") == [5]
    assert totals(kymo, "write_bytes", "write_raw") == [4_096_000]
    assert totals(kymo, "read_bytes", "read_stdio") == [4_096_000]
    assert totals(kymo, "alloc_count", "read_stdio") == [2]


@pytest.mark.parametrize("fortify", [0, 2])
def test_each_form_of_dprintf_is_counted_once(entered, glibc, fortify):
    build = f"cc -O2 -g -D_FORTIFY_SOURCE={fortify} formatted_writes.c"
    entered.profile("formatted_writes.c", build=build, flags=["--io"])
    assert totals(entered, "write_bytes", "print_directly", "print_listed") == [10, 5000]
    [printed] = [row for row in entered.rows("io") if row["file"].endswith("/printed")]
    assert printed["write_bytes"] == 5010
    assert totals(entered, "io_errors", "print_directly", "print_listed") == [1, 0]
    assert totals(entered, "io_calls", "open_strictly") == [int(glibc >= (2, 43))]


def test_every_form_of_io_call_is_seen(entered):
    entered.profile("io_kinds.c", flags=["--io"])
    assert totals(entered, "write_bytes", "use_descriptors", "use_stdio") == [2120, 10311]
    assert totals(entered, "read_bytes", "use_descriptors", "use_stdio") == [2100, 10011]
    assert entered.info()["warnings"] == []


def test_children_are_followed_however_they_start(entered):
    entered.profile("children.c", flags=["--heap"])
    names = [f"{name}_spin" for name in ("parent", "forked", "vforked", "spawned")]
    assert totals(entered, "leak_bytes", *names) == [100000] * 4
