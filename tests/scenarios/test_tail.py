"""The slowest spans of a zone are explained, compared and charted."""

import json
import random
import re
from pathlib import Path

import pytest
from harness import MS, ROOT, measured_time
from linked import sql
from made_spans import ZONE_COLUMNS
from spec_writer import SAMPLE_COLUMNS, Recording
from tracing import call_counts, needs_patches, trace

US = 1000


def tail(kymo, zone, *arguments):
    return kymo.rows("tail", "--zone", zone, *arguments)


@needs_patches
@pytest.mark.parametrize(
    "build, way, flags",
    [
        ("gcc -O2", "perf", []),
        ("gcc -O0", "no perf", []),
        ("clang -O2", "no perf", ["--trace-threshold=1ms"]),
        ("clang -O0", "perf", ["--trace-threshold=1ms"]),
    ],
)
def test_both_causes_of_slow_requests_come_first(kymo, build, way, flags):
    program = kymo.build("slow_requests.c", f"{build} -g -w slow_requests.c")
    assert trace(kymo, "serve parse", program, way=way, flags=flags).stdout == "ok\n"
    zones = {row["zone"]: row for row in kymo.rows("zones")}
    assert zones["serve"]["count"] == zones["parse"]["count"] == 4000
    causes = {row["function"]: row for row in tail(kymo, "serve")[:2]}
    slowest = tail(kymo, "serve", "--by", "span", "-n", "0")
    assert len(slowest) == 40
    with measured_time():
        assert zones["serve"]["p50"] == pytest.approx(205 * US, rel=0.1)
        assert slowest[20]["duration"] == pytest.approx(10.3 * MS, rel=0.1)
        doings = {name: row["doing"] for name, row in causes.items()}
        assert doings == {"rehash": "computing", "await_disk": "blocked: sleep"}
        assert all(row["excess"] == pytest.approx(5 * MS, rel=0.25) for row in causes.values())


@needs_patches
def test_a_slow_span_names_its_lock(kymo):
    kymo.write(
        "held.c",
        """#include <pthread.h>
        #include <unistd.h>
        pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
        pthread_barrier_t both;
        void *hold(void *none) {
            pthread_mutex_lock(&ledger); pthread_barrier_wait(&both); usleep(200000);
            pthread_mutex_unlock(&ledger); return none; }
        void post(void) { pthread_mutex_lock(&ledger); pthread_mutex_unlock(&ledger); }
        void serve(void) { post(); }
        int main(void) {
            pthread_barrier_init(&both, 0, 2); pthread_create(&(pthread_t){0}, 0, hold, 0);
            pthread_barrier_wait(&both); for (int i = 0; i < 150; i++) serve(); }""",
    )
    kymo.shell("cc -g -pthread held.c -o held")
    trace(kymo, "serve", "./held", flags=["--locks"])
    first = tail(kymo, "serve")[0]
    with measured_time():
        assert (first["function"], first["object"]) == ("post", "ledger")


@needs_patches
@pytest.mark.costly
def test_the_manuals_recipe_explains_a_slow_query_of_postgresql(kymo):
    recipe = re.search(r"```bash\n(.*?)```", (ROOT / "docs" / "tracing.md").read_text(), re.S)[1]
    folder = max(Path("/usr/lib/postgresql").glob("*/bin"))
    path = f"{folder}:{Path(kymo.binary).parent}:{kymo.env['PATH']}"
    kymo.shell(f"set -e\n{recipe}", env={"PATH": path})
    assert call_counts(kymo)["query"] >= 1000
    texts = sql(kymo, "SELECT DISTINCT arg0 FROM postgresql_query__start")
    assert any("pg_sleep" in text for text, in texts)
    first = tail(kymo, "query")[0]
    with measured_time():
        assert first["doing"].startswith("blocked")


def spans(lengths, name="serve"):
    """One after another, each with a sample in `quick`, or in `rare` if it is over 5 ms."""
    zones, samples, time = [], [], 0
    for length in lengths:
        zones.append((time, 1, 1, name, length, length, 0, 0))
        stack = ["main", "rare" if length > 5 * MS else "quick"]
        samples.append((time + length // 2, 1, 1, 0, stack, length))
        time += length + US
    recording = Recording().add("kymo_zones", ZONE_COLUMNS, zones)
    return recording.add("kymo_samples", SAMPLE_COLUMNS, samples)


@pytest.mark.parametrize("seed", range(3))
def test_the_causes_add_up_to_the_slow_spans_mean(kymo, seed):
    generator = random.Random(seed)
    lengths = [generator.randint(MS // 2, MS) for _ in range(generator.randint(300, 900))]
    lengths += [generator.choice([6, 9, 9]) * MS for _ in range(20)]
    generator.shuffle(lengths)
    spans(lengths).save(kymo, "profile.kymo")
    slow = sorted(lengths, reverse=True)[: len(lengths) // 100]
    assert [row["duration"] for row in tail(kymo, "serve", "--by", "span")] == slow
    rare, quick = tail(kymo, "serve")
    assert (rare["function"], quick["function"]) == ("rare", "quick")
    assert rare["slow"] == pytest.approx(sum(slow) / len(slow), abs=1) and not quick["slow"]
    assert quick["typical"] == pytest.approx(0.75 * MS, rel=0.1)


def test_too_few_spans_and_a_wrong_name_are_said(kymo):
    spans([MS, 9 * MS, MS]).save(kymo, "profile.kymo")
    assert "3 is too few spans" in kymo.run("report", "--view", "tail").stderr + (
        kymo.run("report", "--zone", "serve").stdout
    )
    assert "serve" in kymo.refuses("report", "--zone", "sevre", status=2)


def test_diff_gates_on_a_zones_count_or_percentile(kymo):
    sides = {"old": [MS] * 1000, "tail": [MS] * 950 + [9 * MS] * 50, "more": [MS] * 1500}
    for name, lengths in sides.items():
        spans(lengths).save(kymo, f"{name}.kymo")

    def gate(side, *arguments):
        words = ["old.kymo", f"{side}.kymo", "--zone", "serve", "--fail-above", "20", *arguments]
        return kymo.run("diff", *words, status=None).returncode

    assert [gate("tail"), gate("tail", "--figure", "p50"), gate("old")] == [1, 0, 0]
    assert [gate("more"), gate("more", "--figure", "count")] == [0, 1]
    assert gate("tail", "--figure", "p101") == gate("tail", "--zone", "other") == 2
    done = kymo.run("diff", "old.kymo", "tail.kymo", "--zone", "s*", "--format", "json")
    figures = {row["figure"]: (row["old"], row["new"]) for row in json.loads(done.stdout)["rows"]}
    assert figures == dict(count=(1000, 1000), p50=(MS, MS), p90=(MS, MS), p99=(MS, 9 * MS))


def test_watch_charts_a_percentile(kymo):
    spans([MS - US] * 100 + [2 * MS - US] * 50).save(kymo, "profile.kymo")
    options = ["--interval=100ms", '--series=p=percentile(zones, 90, "serve")', "--format=json"]
    rows = json.loads(kymo.run("watch", "profile.kymo", *options).stdout)["rows"]
    assert [row["series"]["p"] for row in rows[:2]] == [MS - US, 2 * MS - US]
