"""The walk-throughs of docs/adding.md are true: a new kind of data and a new frame provider need
their own folders, and one line in each list."""

import json
import os
import re
import shutil
import subprocess

import pytest
from harness import MS, ROOT
from test_timeline import on_the_page

pytestmark = pytest.mark.costly

GUIDE = (ROOT / "docs" / "adding.md").read_text()
NEW_FILES = re.findall(r"^Write `(\S+)`:\n\n```c\n(.*?)^```", GUIDE, re.M | re.S)
NEW_LINES = re.findall(r"^In `(\S+)`, after `(\S+)`, add:\n\n```c\n(.*\n)```", GUIDE, re.M)


def follow_guide(source):
    for name, text in NEW_FILES:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(text)
    for name, anchor, line in NEW_LINES:
        lines = (source / name).read_text().splitlines(True)
        (index,) = [i for i, each in enumerate(lines) if each.lstrip().startswith(anchor)]
        lines.insert(index + 1, line)
        (source / name).write_text("".join(lines))


@pytest.fixture(scope="module")
def extended(playground, make_kymo):
    """A user of the kymo that the guide makes, who has recorded toy_script with it."""
    source, build = playground / "extended", playground / "extended-build"
    for part in ("bench", "cmake", "include", "src", "tests", "web/src"):
        shutil.copytree(ROOT / part, source / part)
    for part in ("CMakeLists.txt", "LICENSE", "README.md"):
        shutil.copy(ROOT / part, source)
    follow_guide(source)
    options = ["-DCMAKE_BUILD_TYPE=None", "-DKYMO_WERROR=ON", "-DKYMO_LLVM=OFF"]
    subprocess.run(["cmake", "-S", source, "-B", build, "-G", "Ninja", *options], check=True)
    subprocess.run(["ninja", "-j", str(os.cpu_count()), "-C", build, "kymo", "arrows"], check=True)
    kymo = make_kymo()
    kymo.binary = str(build / "bin" / "kymo")
    kymo.build("toy_interpreter.c")
    flags = ["--lookups", "--heap", "--sampler", "timer"]
    assert kymo.record(kymo.build("toy_script.c"), flags=flags).stdout == "ok\n"
    return kymo


def test_the_guide_writes_only_in_the_new_folders_and_the_lists():
    assert len(NEW_FILES) + len(NEW_LINES) == GUIDE.count("```c")
    assert all(re.search("/lookups[./]|/toy/", name) for name, _ in NEW_FILES)


@pytest.mark.timeout(600)
def test_a_new_kind_of_data_is_in_reports_and_sql(extended):
    assert "--lookups" in re.search(r"--all .*", extended.run("record", "--help").stdout)[0]
    functions = {row["function"] for row in extended.rows("functions", "--metric", "lookup_time")}
    assert {"work", "ping", "pong"} <= functions
    query = "SELECT host FROM kymo_lookups WHERE duration > 0 ORDER BY time"
    hosts = extended.run("sql", "--format", "csv", query).stdout.split()
    assert hosts == ["host", "127.0.0.1", "127.0.0.2"]


@pytest.mark.timeout(600)
def test_a_new_kind_of_data_is_on_the_timelines(extended):
    trace = json.loads(extended.run("export", "--to", "chrome").stdout)
    names = [event["name"] for event in trace["traceEvents"] if event.get("cat") == "lookups"]
    assert names == ["127.0.0.1", "127.0.0.2"]
    drawn = on_the_page(extended, "profile.kymo")
    assert sorted(name for table, _, name, _, _ in drawn if table == "lookups") == names


@pytest.mark.timeout(600)
def test_a_new_provider_tells_equal_native_stacks_apart_in_a_hook(extended):
    stacks = extended.stacks("--metric", "alloc_count")
    assert stacks.total("script", "ping", "work", "allocate") == 3
    assert stacks.total("script", "pong", "work", "allocate") == 5


@pytest.mark.timeout(600)
@pytest.mark.parametrize("metric, least_ms", [("cpu", 20), ("wait", 50)])
def test_a_new_provider_serves_the_timer_and_a_blocked_thread(extended, metric, least_ms):
    stacks = extended.stacks("--metric", metric)
    assert stacks.total("ping", "work") > least_ms * MS < stacks.total("pong", "work")
