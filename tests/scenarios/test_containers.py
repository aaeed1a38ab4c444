"""Namespaces, and what else sets a container or a big host apart."""

import os

import pytest
from harness import MS, measured_time
from ways import BOTH_WAYS, needs_stops, recorder

pytestmark = needs_stops


def need(kymo, *command):
    done = kymo.execute(*command, "true", status=None)
    if done.returncode:
        pytest.skip(done.stderr)
    return list(command)


def check_split(kymo):
    stacks = kymo.stacks()
    assert stacks.total("main", "round_of_work", "burn_60") and not kymo.info()["warnings"]
    (row,) = [row for row in kymo.rows("states") if row["thread"] == "cpu_split"]
    with measured_time():
        assert stacks.percent("round_of_work") > 85, stacks
        assert row["running"] > 200 * MS


@BOTH_WAYS
@pytest.mark.parametrize("options", ["--pid --mount-proc", "--time --monotonic 5000"])
def test_a_program_in_another_namespace_is_sampled(kymo, way, options):
    unshare = need(kymo, "unshare", "-r", "--fork", *options.split())
    kymo.execute(*recorder(kymo, way), *unshare, kymo.build("cpu_split.c"), 150)
    check_split(kymo)


@BOTH_WAYS
@pytest.mark.parametrize("options", ["--pid", "--time --monotonic 5000", "--time --monotonic=-9"])
def test_kymo_works_in_a_namespace_and_with_the_proc_of_another(kymo, way, options):
    unshare = need(kymo, "unshare", "-r", "--fork", *options.split())
    script = f"sleep 0.1; {kymo.build('cpu_split.c')} 150; true"
    kymo.execute(*unshare, *recorder(kymo, way), "sh", "-c", script)
    check_split(kymo)
    assert kymo.stacks("--metric", "wait").total("clock_nanosleep") > 50 * MS


def test_a_renumbered_list_of_processors_loses_no_sample(kymo, perf_allowed):
    cpu = max(os.sched_getaffinity(0))
    if not cpu:
        pytest.skip("needs two processors")
    online = kymo.write("online", "0\n")
    lxcfs = need(
        kymo, "bwrap", "--dev-bind", "/", "/", "--bind", online, "/sys/devices/system/cpu/online"
    )
    kymo.execute(
        *lxcfs, "taskset", "-c", cpu, kymo.binary, "record", kymo.build("cpu_split.c"), 150
    )
    check_split(kymo)


@BOTH_WAYS
def test_a_perf_map_is_found_under_the_inner_pid_in_a_private_tmp(kymo, way):
    own_tmp = ["--tmpfs", "/tmp", "--bind", kymo.folder, kymo.folder]
    container = need(kymo, "bwrap", "--dev-bind", "/", "/", *own_tmp, "--unshare-pid")
    kymo.execute(*recorder(kymo, way), *container, kymo.build("jit_in_container.c"))
    stacks = kymo.stacks()
    assert stacks.total("jitted_loop") and "[generated]" not in stacks.names()
    with measured_time():
        assert stacks.total("main", "jitted_loop") == pytest.approx(700 * MS, rel=0.15)


@BOTH_WAYS
def test_the_polling_thread_of_io_uring_has_its_own_time(kymo, way):
    program = kymo.build("uring_poller.c")
    if kymo.execute(program, status=None).returncode:
        pytest.skip("needs io_uring")
    polled_ms = int(kymo.execute(*recorder(kymo, way), program).stdout.split()[2])
    totals = {row["thread"].split("-")[0]: row["total"] for row in kymo.rows("threads")}
    assert not kymo.info()["warnings"]
    with measured_time():
        assert totals["iou"] == pytest.approx(polled_ms * MS, rel=0.1)
        assert totals["uring_poller"] == pytest.approx(200 * MS, rel=0.1)


def test_memory_is_read_past_hundreds_of_groups(root_kymo):
    groups = ",".join(str(1000000000 + number) for number in range(400))
    root_kymo.record("setpriv", "--groups", groups, "sh", "-c", "sleep 0.5; true")
    query = "SELECT max(resident) FROM kymo_resources"
    assert int(root_kymo.run("sql", "--format", "csv", query).stdout.split()[1]) > 0


LACKING_CORE = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
long syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number == SYS_perf_event_open && (int)c == CPU &&
        ((struct perf_event_attr *)a)->config == PERF_COUNT_SW_PAGE_FAULTS)
        return errno = ENOENT, -1;
    return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
}"""


@pytest.mark.unsanitized("ASan must be the first library")
def test_a_counter_that_one_kind_of_core_lacks_is_a_warning(kymo, perf_allowed):
    cpu = max(os.sched_getaffinity(0))
    kymo.shell(f"cc -shared -fPIC -DCPU={cpu} -xc - -o hybrid.so", input=LACKING_CORE)
    command = ["taskset", "-c", cpu, kymo.build("cpu_split.c"), 20]
    kymo.record(*command, flags=["--counters", "page-faults"], env={"LD_PRELOAD": "./hybrid.so"})
    assert kymo.stacks().total("burn_60")
    assert any("on cores that lack it" in warning for warning in kymo.info()["warnings"])


PIDFD_SPAWN = """#include <spawn.h>
#include <dlfcn.h>
#include <sys/wait.h>
extern char **environ;
int pidfd_spawn(int *, const char *, void *, void *, char **, char **);
#ifdef LIBRARY
int pidfd_spawn(int *fd, const char *path, void *a, void *b, char **words, char **variables) {
    __typeof__(&posix_spawn) spawn = dlsym(dlopen("libc.so.6", RTLD_NOW), "posix_spawn");
    return spawn(fd, path, a, b, words, variables);
}
#else
int main(int count, char **words) {
    return pidfd_spawn(&count, words[1], 0, 0, words + 1, environ) || wait(0) < 0;
}
#endif"""


def test_a_child_of_pidfd_spawn_is_entered(kymo):
    """The library stands in for glibc 2.39, which also spawns past every hook."""
    kymo.write("spawn.c", PIDFD_SPAWN)
    kymo.shell("cc -shared -fPIC -DLIBRARY spawn.c -o libspawn.so")
    kymo.shell("cc spawn.c -L. -lspawn -Wl,-rpath,$PWD -o spawn")
    kymo.record("./spawn", kymo.build("thread_churn.c"), flags=["--heap"])
    assert kymo.stacks("--metric", "alloc_count").total("brief_worker") == 1000
