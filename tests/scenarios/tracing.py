"""What the tests of --trace share."""

import platform

import pytest
from linked import sql
from ways import recorder

needs_patches = pytest.mark.skipif(platform.machine() != "x86_64", reason="kymo patches x86-64")


def trace(kymo, patterns, *command, way="no perf", flags=(), **options):
    words = [f"--trace={pattern}" for pattern in patterns.split()]
    return kymo.execute(*recorder(kymo, way), "-q", *words, *flags, "--", *command, **options)


def call_counts(kymo):
    return dict(sql(kymo, "SELECT name, count(*) FROM kymo_zones GROUP BY 1"))


def warnings(kymo):
    return "\n".join(kymo.info()["warnings"])
