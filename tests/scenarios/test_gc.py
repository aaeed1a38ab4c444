"""--gc on Boehm's collector, and a program's own spans. HotSpot is in test_java.py."""

import pytest
from harness import MS, measured_time
from linked import build_linked, run_linked, sql


@pytest.fixture(scope="module")
def boehm(make_kymo):
    kymo = make_kymo()
    kymo.build("boehm_churn.c")
    return kymo


def record_counts(kymo, *command, flags=("--gc",)):
    return [int(word) for word in kymo.record(*command, flags=flags).stdout.split()]


@pytest.mark.parametrize("arguments", [[], ["incremental"]])
@pytest.mark.parametrize("sampler", ["auto", "timer"])
def test_collections_match_boehms_own_count(boehm, arguments, sampler):
    flags = ["--gc", "--sampler", sampler]
    count, seen = record_counts(boehm, "./boehm_churn", *arguments, flags=flags)
    stacks = boehm.stacks("--metric", "gc_count")
    assert stacks.whole == count == seen > 10
    assert stacks.total("churn") >= count - 5
    assert not boehm.info()["warnings"]


OWN_ROOTS = """
#include <gc.h>
#include <stdio.h>
static int asked;
static int has_roots(const char *name, void *start, size_t size) { return ++asked; }
int main(int count, char **words)
{
    if (count > 1)
        GC_register_has_static_roots_callback(has_roots);
    GC_INIT();
    for (int i = 0; i < 300000; i++)
        GC_MALLOC(100);
    printf("%lu %d", GC_get_gc_no(), asked > 0);
}
"""


@pytest.mark.parametrize("flag, arguments", [("--gc", []), ("--gc", ["filter"]), ("--io", [])])
def test_boehm_collects_as_often_as_it_does_alone(kymo, flag, arguments):
    kymo.write("roots.c", OWN_ROOTS)
    kymo.shell("gcc -O2 roots.c -lgc -o roots")
    alone = int(kymo.execute("./roots", *arguments).stdout.split()[0])
    count, was_asked = record_counts(kymo, "./roots", *arguments, flags=[flag])
    assert (count, was_asked) == (pytest.approx(alone, rel=0.1), len(arguments))


def test_the_view_agrees_with_the_tables(any_kymo):
    count, _ = record_counts(any_kymo, any_kymo.build("boehm_churn.c"))
    durations = [row[0] for row in sql(any_kymo, "SELECT duration FROM kymo_gc ORDER BY 1")]
    rows = any_kymo.rows("gc")
    whole = rows[0]
    assert (whole["count"], whole["total"]) == (count, sum(durations))
    assert (whole["p50"], whole["longest"]) == (durations[(count - 1) // 2], durations[-1])
    assert [row["total"] for row in rows if row["kind"] == "pause"] == durations[:-6:-1]
    assert 0 < whole["share"] < 1
    assert 0.5 < whole["reclaimed"] / (2 * 200_000 * 208) < 1.1
    phases = {row["name"]: row for row in rows if row["kind"] == "phase"}
    assert set(phases) == {"stop world", "mark", "start world", "reclaim"}
    assert phases["mark"]["count"] == count
    assert sum(row["total"] for row in phases.values()) <= whole["total"]


def test_a_collector_that_a_private_module_loads_is_followed(boehm):
    boehm.shell("gcc -O2 -g -shared -fPIC boehm_churn.c -lgc -o churn.so")
    script = "import ctypes; ctypes.CDLL('./churn.so').main(1, None)"
    count, seen = record_counts(boehm, "/usr/bin/python3", "-c", script)
    own = ["--metric", "gc_count", "--where", 'collector != "CPython"']
    assert boehm.stacks(*own).whole == count == seen
    count, seen = record_counts(boehm, "/usr/bin/python3", "-c", script, flags=["--io"])
    assert count == seen and "kymo_gc" not in boehm.info()["tables"]


def test_a_statically_linked_collector_is_a_warning(kymo):
    program = kymo.build("boehm_churn.c", "gcc -s boehm_churn.c -l:libgc.a")
    count, seen = record_counts(kymo, program)
    assert count == seen
    assert "link it to libgc.so" in kymo.info()["warnings"][0]


OWN_COLLECTOR = """
#include <kymo.h>
#include <stdlib.h>
#include <unistd.h>
int main(void)
{
    for (int i = 1; i <= 3; i++) {
        void *volatile between = malloc(i);
        kymo_gc_begin("mine", i < 3 ? "nursery full" : "asked", i / 3, 1000 * i);
        kymo_gc_phase("trace");
        between = malloc(100 * i);
        usleep(20000);
        kymo_gc_phase("sweep");
        kymo_gc_end(i < 3 ? 400 : -1);
    }
    kymo_gc_end(0);
    kymo_gc_begin(NULL, NULL, -1, -1);
}
"""


@pytest.mark.parametrize("way", ["output", "record", "record --gc"])
def test_a_program_reports_its_own_collections(kymo, way):
    kymo.write("mine.c", OWN_COLLECTOR)
    build_linked(kymo, "mine.c")
    run_linked(kymo, way, "./mine")
    columns = "collector, cause, generation, before, after, reclaimed, finished"
    assert sql(kymo, f"SELECT {columns} FROM kymo_gc ORDER BY collection") == [
        ("mine", "nursery full", 0, 1000, 400, 600, 1),
        ("mine", "nursery full", 0, 2000, 400, 1600, 1),
        ("mine", "asked", 1, 3000, -1, 0, 1),
        ("", "", -1, -1, -1, 0, 0),
    ]
    phases = {row["name"]: row["total"] for row in kymo.rows("gc") if row["kind"] == "phase"}
    assert phases["trace"] >= 60 * MS
    with measured_time():
        assert phases["sweep"] < 60 * MS
    assert kymo.stacks("--metric", "gc_count").total("main") == 3


def test_any_metric_is_grouped_and_filtered_by_collection(kymo):
    kymo.write("mine.c", OWN_COLLECTOR)
    build_linked(kymo, "mine.c")
    run_linked(kymo, "record --heap", "./mine")

    def allocated(by, where):
        where = f'leaf("main") && {where}'
        rows = kymo.rows("groups", "--metric", "alloc_bytes", "--by", by, "--where", where)
        return {row[by]: row["total"] for row in rows}

    assert allocated("collection", "true") == {0: 6, 1: 100, 2: 200, 3: 300}
    assert allocated("collections_before", "collection == 0") == {0: 1, 1: 2, 2: 3}
    assert allocated("collection", 'during(gc, cause == "asked")') == {3: 300}
