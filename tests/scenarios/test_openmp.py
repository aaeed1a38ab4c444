"""--openmp, on GCC's runtime and on LLVM's."""

import os

import pytest
from harness import MS, measured_time
from linked import sql

COMPILERS = ["gcc", "clang"]


@pytest.fixture(scope="module", params=COMPILERS)
def team(request, make_kymo):
    """A user who has built the OpenMP programs with one compiler."""
    kymo = make_kymo()
    kymo.compiler = request.param
    for source in ("omp_imbalance.c", "omp_shapes.c"):
        kymo.build(source, f"{request.param} -O2 -g -fopenmp {source}")
    return kymo


def record(kymo, *command, flags=("--openmp",), policy="passive", **env):
    done = kymo.record(*command, flags=flags, env={"OMP_WAIT_POLICY": policy} | env)
    assert done.stdout == "ok\n"
    return done


def sites(kymo, kind="region"):
    rows = kymo.rows("openmp")
    return {row["name"].split(" (")[0]: row for row in rows if row["kind"] == kind}


def near(actual_ns, expected_ms):
    return actual_ns == pytest.approx(expected_ms * MS, rel=0.2)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two processors")
@pytest.mark.parametrize("policy, sampler", [("active", "auto"), ("passive", "timer")])
def test_imbalance_is_a_wait_under_the_function_that_opened_the_region(team, policy, sampler):
    record(team, "./omp_imbalance", flags=["--openmp", "--sampler", sampler], policy=policy)
    wait, work = team.stacks("--metric", "omp_wait"), team.stacks("--metric", "omp_work")
    with measured_time():
        assert near(wait.total("main", "lopsided", "[omp barrier]"), 300)
        assert wait.total("even_split") < 60 * MS
        assert near(work.total("main", "lopsided"), 500)
        assert near(work.total("main", "even_split"), 400)
        assert work.total("work_ms") > 0.8 * team.stacks().total("work_ms")
    lopsided = sites(team)["lopsided"]
    with measured_time():
        assert near(lopsided["wall"], 400) and near(lopsided["saving"], 150)
        assert lopsided["imbalance"] == pytest.approx(15 / 40, rel=0.2)
    regions = sites(team)
    assert [(row["calls"], row["threads"]) for row in regions.values()] == [(10, 2), (10, 2)]
    assert regions["lopsided"]["name"] in [f"lopsided (omp_imbalance.c:{n})" for n in (21, 22)]
    cpu = team.stacks()
    assert cpu.is_always("main", "work_ms")
    assert not [name for name in cpu.names() if name.lower().startswith(("gomp", "__kmp"))]
    assert not team.info()["warnings"]


def test_nested_regions_know_their_parents(team):
    record(team, "./omp_shapes", "nested")
    inner = sites(team)["inner"]
    with measured_time():
        assert near(inner["work"], 160) and near(inner["wait"], 200)
    assert sql(
        team, "SELECT region, parent, level, team_size FROM kymo_omp_regions ORDER BY 1"
    ) == [
        (1, 0, 1, 2),
        (2, 1, 2, 3),
        (3, 1, 2, 3),
    ]
    assert sql(team, "SELECT count(*), count(DISTINCT thread) FROM kymo_omp_threads") == [(8, 6)]
    assert team.stacks("--metric", "omp_wait").is_always("main", "nested", "inner")
    waits = team.stacks("--metric", "wait")
    with measured_time():
        assert waits.total("main", "nested", "inner") > 0.9 * waits.total("inner") > 0


def test_tasks_know_their_parents_and_run_under_their_creators(team):
    record(team, "./omp_shapes", "tasks")
    with measured_time():
        assert near(sites(team, "task")["spawn_leaves"]["work"], 120)
    calls = {name: row["calls"] for name, row in sites(team, "task").items()}
    assert calls == {"tasks": 4, "spawn_leaves": 12}
    children = """SELECT count(*) FROM kymo_omp_tasks child JOIN kymo_omp_tasks parent
        ON child.parent = parent.task AND child.creator_thread = parent.thread
        GROUP BY parent.task"""
    assert sql(team, children) == [(3,)] * 4
    waits = team.stacks("--metric", "wait")
    with measured_time():
        assert (
            waits.total("main", "tasks", "spawn_leaves", "work_ms")
            > 0.9 * waits.total("work_ms")
            > 0
        )


def test_a_dynamic_schedule_removes_the_imbalance(team):
    record(team, "./omp_shapes", "loops")
    halves, dealt = sites(team)["halves"], sites(team)["dealt"]
    with measured_time():
        assert near(halves["work"], 200) and near(dealt["work"], 200)
        assert near(halves["saving"], 80) and dealt["saving"] < 10 * MS


def test_imbalance_is_judged_between_barriers(team):
    record(team, "./omp_shapes", "turns")
    with measured_time():
        assert near(sites(team)["turns"]["saving"], 60)


def test_critical_sections_and_locks_are_waits(team):
    record(team, "./omp_shapes", "locks", policy="active")
    wait = team.stacks("--metric", "omp_wait")
    with measured_time():
        assert near(wait.total("main", "[omp critical]"), 80)
        assert near(wait.total("main", "[omp lock]"), 50)
        assert near(team.stacks("--metric", "omp_work").whole, 260)


def assert_skipping_ordered_waits(kymo, **env):
    record(kymo, "./omp_shapes", "skips", OMP_SCHEDULE="dynamic", **env)
    wait, work = kymo.stacks("--metric", "omp_wait"), kymo.stacks("--metric", "omp_work")
    assert wait.is_always("main", "skips", "[omp ordered]")
    with measured_time():
        assert near(wait.total("[omp ordered]"), 117) and near(work.whole, 123)


def test_a_round_that_skips_ordered_still_waits_for_its_turn(team):
    assert_skipping_ordered_waits(team)
    if team.compiler == "gcc":
        assert_skipping_ordered_waits(team, LD_PRELOAD="libomp.so.5")


@pytest.mark.parametrize("shape, regions, tasks", [("recursion", 1, 1972), ("results", 3, 14)])
def test_results_stay_right_and_all_time_is_accounted_for(team, shape, regions, tasks):
    record(team, "./omp_shapes", shape, flags=["--all"])
    counts = team.info()["tables"]
    assert (counts["kymo_omp_regions"], counts["kymo_omp_tasks"]) == (regions, tasks)
    [(stays,)] = sql(team, "SELECT sum(duration) FROM kymo_omp_threads")
    assert stays == sum(team.stacks("--metric", name).whole for name in ("omp_work", "omp_wait"))


def test_a_region_that_the_process_dies_in_is_kept(team):
    team.record("./omp_shapes", "dies", flags=["--openmp"], status=-6)
    assert team.stacks("--metric", "omp_wait").total("dies", "[omp barrier]") > 50 * MS


def test_the_runtimes_frames_can_be_kept(team):
    record(team, "./omp_shapes", "turns", flags=["--openmp-frames"])
    assert team.stacks("--metric", "wait").is_always("main", "turns", "work_ms")
    images = [row["image"] for row in team.rows("images", "--metric", "wait")]
    assert [image for image in images if "omp.so" in image]


@pytest.mark.parametrize("flags", [["--openmp"], ["--sampler", "timer"]])
def test_a_runtime_that_only_a_private_module_loads_is_found(team, flags):
    team.shell(f"{team.compiler} -O2 -g -fopenmp -shared -fPIC omp_shapes.c -o shapes.so")
    script = (
        "import ctypes; words = (ctypes.c_char_p * 2)(b'', b'results');"
        "ctypes.CDLL('./shapes.so').main(2, words)"
    )
    record(team, "/usr/bin/python3", "-c", script, flags=flags)
    assert team.info()["tables"].get("kymo_omp_regions") == (3 if "--openmp" in flags else None)


def test_fortran(any_kymo):
    program = any_kymo.build("omp_fortran.f90")

    record(any_kymo, program)
    sweep = sites(any_kymo)["sweep_"]
    assert sweep["calls"] == 3
    with measured_time():
        assert near(sweep["work"], 180) and near(sweep["wait"], 120)


def test_gcc_code_on_llvms_runtime_is_counted_once(kymo):
    library = kymo.shell("clang -print-file-name=libomp.so.5").stdout.strip()
    kymo.build("omp_shapes.c", "gcc -O2 -g -fopenmp omp_shapes.c")
    record(kymo, "./omp_shapes", "loops", LD_PRELOAD=library)
    assert kymo.info()["tables"]["kymo_omp_regions"] == 2


TOOL = """
#include <stdio.h>
static int start(void) { return fputs("tool ran\\n", stderr); }
static void end(void) {}
void *ompt_start_tool(void) { static void *tool[3] = {start, end}; return tool; }
"""


def test_another_tool_keeps_its_place_with_a_warning(kymo):
    kymo.write("tool.c", TOOL)
    kymo.copy("omp_shapes.c")
    kymo.shell(
        """set -e; cc -shared -fPIC tool.c -o tool.so; clang -fopenmp -c omp_shapes.c
        clang -fopenmp omp_shapes.o -o plain; clang -fopenmp omp_shapes.o tool.c -o linked"""
    )
    tool = str(kymo.folder / "tool.so")
    for program, env in [
        ("./linked", {}),
        ("./plain", {"LD_PRELOAD": tool}),
        ("./plain", {"OMP_TOOL_LIBRARIES": tool}),
    ]:
        assert "tool ran" in record(kymo, program, "results", **env).stderr
        [warning] = kymo.info()["warnings"]
        assert "another OMPT tool" in warning
    record(kymo, "./plain", "results", OMP_TOOL="disabled")
    assert "unset OMP_TOOL" in kymo.info()["warnings"][0]


def test_a_statically_linked_runtime_is_a_warning(kymo):
    command = "gcc -s -fopenmp omp_shapes.c $(gcc -print-file-name=libgomp.a) -Wl,--as-needed"
    record(kymo, kymo.build("omp_shapes.c", command), "results")
    assert "link it to libgomp.so" in kymo.info()["warnings"][0]


@pytest.mark.unsanitized("it records kymo, and ASan would be the allocator")
def test_a_program_without_these_runtimes_gets_no_warning(kymo):
    done = kymo.record("sh", "-c", f"ls; {kymo.binary} --version", flags=["--all"])
    assert "OpenMP" not in done.stderr and not kymo.info()["warnings"]
    assert kymo.rows("openmp") == []
