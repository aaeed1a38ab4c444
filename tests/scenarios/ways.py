"""The two kinds of machine on which every default must work."""

import platform

import pytest
from machine import need_perf

BOTH_WAYS = pytest.mark.parametrize("way", ["perf", "no perf"])
needs_stops = pytest.mark.skipif(platform.machine() != "x86_64", reason="ptrace samples x86-64")


def recorder(kymo, way):
    """The words that start `kymo record` where perf is allowed, or where it is refused."""
    if way == "perf":
        need_perf(kymo)
        return [kymo.binary, "record"]
    if not (kymo.folder / "without_perf").exists():
        kymo.build("without_perf.c")
    return ["./without_perf", kymo.binary, "record"]


def by_sampler(kymo):
    query = "SELECT sampler, sum(weight) FROM kymo_samples GROUP BY 1"
    lines = kymo.run("sql", "--format", "csv", query).stdout.split()[1:]
    return {name: int(weight) for name, weight in (line.split(",") for line in lines)}


def kernel_total(kymo):
    query = "SELECT user + system AS total FROM kymo_outcome"
    return int(kymo.run("sql", "--format", "csv", query).stdout.split()[1])
