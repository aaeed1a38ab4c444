"""The recorder rests while a program only computes, and keeps what it has unpacked."""

import json
import os
import stat
from pathlib import Path

import pytest
from harness import MS, measured_time
from runtime_support import refuse_perf


@pytest.mark.parametrize("way", ["with perf", "without perf"])
def test_the_recorder_rests_and_still_sees_waits_that_come_late(kymo, way):
    if way == "without perf":
        refuse_perf(kymo)
    wake_ups = int(kymo.record(kymo.build("late_naps.c"), flags=["--rate", "99"]).stdout)
    waits = kymo.stacks("--metric", "wait")
    assert kymo.info()["warnings"] == []
    with measured_time():
        assert wake_ups < 80
        assert waits.total("main", "long_nap") > 100 * MS
        assert waits.total("main", "short_nap") == pytest.approx(300 * MS, rel=0.2)


@pytest.fixture
def cache(kymo):
    """The folder of a user's own cache, which one recording has filled."""
    libc = kymo.shell("readelf -n $(cc -print-file-name=libc.so.6)").stdout
    build_id = libc.partition("Build ID: ")[2].split()[0]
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


def inodes(cache):
    return {path.name: path.stat().st_ino for path in cache.iterdir()}


def test_the_cache_is_private_and_is_used_again(kymo, cache):
    first = inodes(cache)
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (cache, *cache.iterdir())}
    assert modes == {0o700, 0o600}
    assert has_libcs_lines(kymo) and inodes(cache) == first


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
    whole = {path: path.read_bytes() for path in cache.iterdir()}
    for path, data in whole.items():
        path.write_bytes(damage(data))
    assert has_libcs_lines(kymo)
    assert {path: path.read_bytes() for path in cache.iterdir()} == whole


def test_several_recorders_can_fill_the_cache_at_once(kymo, cache):
    whole = {path: path.read_bytes() for path in cache.iterdir()}
    kymo.shell(
        "rm -r .cache; for i in 1 2 3; do $KYMO record -o $i.kymo ./cpu_split 100 & done; wait"
    )
    assert all(has_libcs_lines(kymo, f"{i}.kymo") for i in (1, 2, 3))
    assert {path: path.read_bytes() for path in cache.iterdir()} == whole


def test_the_cache_drops_what_has_gone_unused_for_longest(kymo, cache):
    kymo.shell(
        f"cd {cache}; rm *; truncate -s 130M older newer; touch -d 2001-01-01 older;"
        "touch -d 2002-01-01 newer"
    )
    assert has_libcs_lines(kymo)
    assert "newer" in inodes(cache) and "older" not in inodes(cache)


def test_a_cache_that_others_can_reach_is_not_used(kymo, cache):
    kymo.shell(f"rm {cache}/*; chmod 777 {cache}")
    assert has_libcs_lines(kymo) and not inodes(cache)


def test_root_leaves_nothing_in_another_users_home(kymo, root_kymo):
    program = root_kymo.build("cpu_split.c")
    root_kymo.record(program, 100, env={"HOME": str(kymo.folder), "XDG_CACHE_HOME": ""})
    assert os.listdir(kymo.folder) == []
