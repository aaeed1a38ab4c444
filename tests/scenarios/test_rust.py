"""Rust's functions and heap, with each kind of debug information."""

import platform
import re
import shutil

import pytest
from harness import measured_time

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="the program has x86-64 code"
)


def build(kymo, flags, edit=lambda source: source):
    if not shutil.which("rustc", path=kymo.env["PATH"]):
        pytest.skip("needs rustc")
    kymo.copy("rust_async.rs")
    kymo.write("rust_async.rs", edit((kymo.folder / "rust_async.rs").read_text()))
    done = kymo.shell(f"rustc --edition 2021 -O {flags} rust_async.rs", status=None)
    if re.search("incorrect value|debug info level|is unstable", done.stderr):
        pytest.skip(f"this rustc has no {flags}")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "flags", ["-g", "-C debuginfo=line-tables-only", "-g -C split-debuginfo=packed"]
)
def test_each_async_function_is_a_row_that_names_it(kymo, flags):
    build(kymo, flags)
    kymo.record("./rust_async")
    rows = sorted(kymo.rows("functions"), key=lambda row: -row["self"])
    assert "parse" in rows[0]["function"] and "render" in rows[1]["function"], rows[:3]
    with measured_time():
        assert rows[0]["self"] / rows[1]["self"] == pytest.approx(3, rel=0.35)
    assert not kymo.info()["warnings"]


def test_async_functions_stay_apart_without_their_source(kymo):
    build(kymo, "-C debuginfo=line-tables-only")
    (kymo.folder / "rust_async.rs").unlink()
    kymo.record("./rust_async")
    first, second = sorted(kymo.rows("functions"), key=lambda row: -row["self"])[:2]
    assert "{async_fn#0}" in first["function"] != second["function"]
    assert "{async_fn#0}" in second["function"]


@pytest.mark.parametrize("flags", ["", "-C strip=symbols"])
def test_an_allocator_of_the_programs_own_is_a_warning(kymo, flags):
    build(kymo, flags)
    kymo.record("./rust_async", flags=["--heap"])
    assert "rust_async has a global allocator of its own" in "".join(kymo.info()["warnings"])


@pytest.mark.parametrize("flags", ["", "-C strip=symbols"])
def test_the_default_allocator_is_seen(kymo, flags):
    build(kymo, flags, lambda source: source.replace("#[global_allocator]", "#[used]"))
    kymo.record("./rust_async", flags=["--heap"])
    assert "allocator" not in "".join(kymo.info()["warnings"])
    assert 100000 in (weight for _, weight in kymo.stacks("--metric", "leak_bytes").stacks)


def test_locks_that_are_not_traced_are_a_warning(kymo):
    build(kymo, "")
    kymo.record("./rust_async", flags=["--locks"])
    assert "standard locks kymo cannot trace" in "".join(kymo.info()["warnings"])
