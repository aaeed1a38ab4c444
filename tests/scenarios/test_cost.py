"""The recorder rests while a program only computes, and keeps what it has unpacked."""

import functools
import json
import os
import stat
import subprocess
from pathlib import Path

import pytest
from harness import MS, measured_time
from runtime_support import refuse_perf


def test_the_recorder_rests_and_still_sees_waits_that_come_late(kymo, perf_allowed):
    flags = ["--sampler", "perf", "--rate", "99"]
    wake_ups = int(kymo.record(kymo.build("late_naps.c"), flags=flags).stdout)
    waits = kymo.stacks("--metric", "wait")
    assert kymo.info()["warnings"] == []
    with measured_time():
        assert wake_ups < 40
        assert waits.total("main", "long_nap") > 100 * MS
        assert waits.total("main", "short_nap") == pytest.approx(300 * MS, rel=0.2)


ONE_NAP = """#include <time.h>
#include <unistd.h>
int main(void) {
    while (clock() < CLOCKS_PER_SEC * 3 / 2) {}
    return usleep(30000);
}
"""


@pytest.mark.parametrize("way", ["with perf", "without perf"])
def test_by_default_one_wait_after_a_long_computation_has_its_stack(kymo, way):
    if way == "without perf":
        refuse_perf(kymo)
    kymo.write("nap.c", ONE_NAP)
    kymo.shell("cc nap.c -o nap")
    kymo.record("./nap")
    with measured_time():
        assert kymo.stacks("--metric", "wait").total("usleep") == pytest.approx(30 * MS, rel=0.4)


@pytest.mark.parametrize("way", ["with perf", "without perf"])
def test_a_storm_of_processes_loses_none_of_them(kymo, way):
    if way == "without perf":
        refuse_perf(kymo)
    storm = "for ((i = 0; i < 200; i++)); do /bin/true; done"
    kymo.record("bash", "-c", f"{storm} & {storm}; sleep 0.25 & {storm}; wait")
    query = "SELECT name, count(*) FROM kymo_processes GROUP BY 1"
    assert "true,600" in kymo.run("sql", "--format", "csv", query).stdout.split()
    assert "sleep 0.25" in kymo.run("sql", "SELECT command FROM kymo_processes").stdout


def test_a_sample_in_the_timers_handler_is_kymos_own(kymo, perf_allowed):
    kymo.record(kymo.build("kernel_callers.c"), flags=["--rate", "20000"])
    for line in kymo.run("export", "--to", "folded").stdout.splitlines():
        assert not (line.startswith("[truncated]") and "[kymo]" in line)
    assert kymo.stacks().total("main") > 0


@functools.cache
def libcs_build_id():
    notes = subprocess.getoutput("readelf -n $(cc -print-file-name=libc.so.6)")
    return notes.partition("Build ID: ")[2].split()[0]


@pytest.fixture
def cache(kymo):
    """The folder of a user's own cache, which one recording has filled."""
    build_id = libcs_build_id()
    if not Path(f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug").exists():
        pytest.skip("libc's debug file is not installed")
    del kymo.env["XDG_CACHE_HOME"]
    kymo.build("cpu_split.c")
    assert has_libcs_lines(kymo)
    return kymo.folder / ".cache" / "kymo" / "sections"


def has_libcs_lines(kymo, name="profile.kymo"):
    if name == "profile.kymo":
        kymo.record("./cpu_split", 100)
    query = "SELECT line FROM kymo_symbols WHERE function = '__libc_start_call_main'"
    rows = json.loads(kymo.run("sql", "--format", "json", name, query).stdout)["rows"]
    return rows and all(row["line"] for row in rows) and kymo.info(name)["warnings"] == []


def libcs_files(cache):
    """Whether the loader's file is read too depends on where the samples fall."""
    return {path: path.read_bytes() for path in cache.glob(f"{libcs_build_id()}-*")}


def test_the_cache_is_private_and_is_used_again(kymo, cache):
    inodes = {path: path.stat().st_ino for path in cache.iterdir()}
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (cache, *cache.iterdir())}
    assert modes == {0o700, 0o600}
    assert has_libcs_lines(kymo) and inodes == {path: path.stat().st_ino for path in inodes}


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: data[:99] + bytes(len(data) - 200) + data[-101:],
    ],
    ids=["emptied", "cut", "zeroed"],
)
def test_a_damaged_file_in_the_cache_is_replaced(kymo, cache, damage):
    whole = libcs_files(cache)
    for path, data in whole.items():
        path.write_bytes(damage(data))
    assert has_libcs_lines(kymo)
    assert whole and whole.items() <= libcs_files(cache).items()


def test_several_recorders_can_fill_the_cache_at_once(kymo, cache):
    whole = libcs_files(cache)
    kymo.shell(
        "rm -r .cache; for i in 1 2 3; do $KYMO record -o $i.kymo ./cpu_split 100 & done; wait"
    )
    assert all(has_libcs_lines(kymo, f"{i}.kymo") for i in (1, 2, 3))
    assert whole and whole.items() <= libcs_files(cache).items()


def test_the_cache_drops_what_has_gone_unused_for_longest(kymo, cache):
    kymo.shell(
        f"cd {cache}; rm *; truncate -s 130M older newer; touch -d 2001-01-01 older;"
        "touch -d 2002-01-01 newer"
    )
    assert has_libcs_lines(kymo)
    assert "newer" in os.listdir(cache) and "older" not in os.listdir(cache)


def test_a_cache_that_others_can_reach_is_not_used(kymo, cache):
    kymo.shell(f"rm {cache}/*; chmod 777 {cache}")
    assert has_libcs_lines(kymo) and not os.listdir(cache)


def test_a_relative_folder_for_the_cache_is_not_used(kymo):
    kymo.record(kymo.build("cpu_split.c"), 100, env={"XDG_CACHE_HOME": "near"})
    assert not (kymo.folder / "near").exists()


def test_root_leaves_nothing_in_another_users_home(kymo, root_kymo):
    program = root_kymo.build("cpu_split.c")
    root_kymo.record(program, 100, env={"HOME": str(kymo.folder), "XDG_CACHE_HOME": ""})
    assert os.listdir(kymo.folder) == []
