"""A program that confines itself, or runs near a limit, is not harmed by the runtime."""

import os
import platform
import re
from pathlib import Path

import pytest
from runtime_support import WAYS, same_as_alone

ON_X86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 has PR_SET_TSC")


def warnings_of(kymo):
    return "\n".join(kymo.info()["warnings"])


@pytest.mark.parametrize("way", WAYS)
def test_a_seccomp_filter_keeps_what_is_safe_and_is_a_warning(kymo, way):
    assert same_as_alone(kymo, way, kymo.build("confined_daemon.c"), "seccomp").stdout == "ok\n"
    assert "confined_daemon installed a seccomp filter" in warnings_of(kymo)
    assert kymo.stacks().total("main", "serve") > 0
    if way == "all":
        assert kymo.stacks("--metric", "leak_bytes").own("leak_here") == 200000


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "confinement, warning, goes_on",
    [
        ("strict", "seccomp", False),
        ("no_signals", "seccomp", False),
        ("no_timers", "seccomp", True),
        ("by_argument", "seccomp", True),
        ("harmless", None, True),
        pytest.param("no_counter", "cycle counter", False, marks=ON_X86),
        ("mlockall", None, True),
    ],
)
def test_a_program_that_confines_itself_runs_on(any_kymo, way, confinement, warning, goes_on):
    if confinement == "strict" and "Seccomp:\t2" in Path("/proc/self/status").read_text():
        pytest.skip("no process can enter the strict mode under a filter")
    done = same_as_alone(any_kymo, way, any_kymo.build("self_confined.c"), confinement)
    assert done.stdout == "ok\n"
    stacks = any_kymo.stacks()
    assert stacks.total("before") > 0 and (stacks.total("after") > 0) == goes_on
    told = re.findall(r"self_confined (?:installed|turned).*", warnings_of(any_kymo))
    assert len(told) == 1 and warning in told[0] if warning else told == []


def test_a_filter_that_a_program_inherits_keeps_the_runtime_out_only_if_it_must(kymo):
    program = kymo.build("self_confined.c")
    script = "env; grep -c SYSV /proc/self/maps"
    same_as_alone(kymo, "all", program, "no_timers", "sh", "-c", script)
    assert "ran a program under its own seccomp filter" in warnings_of(kymo)
    done = kymo.record(program, "harmless", "sh", "-c", script, flags=WAYS["all"])
    assert done.stdout.endswith("\n1\n")


@pytest.mark.timed  # its threads would use up the process ids of the tests beside it
@pytest.mark.costly
@pytest.mark.parametrize("way", WAYS)
def test_every_thread_starts_that_would_alone(kymo, way):
    program = kymo.build("many_threads.c")
    if kymo.execute(program, status=None).returncode:
        pytest.skip("this machine does not allow 20,000 threads")
    assert kymo.record(program, flags=WAYS[way]).stdout == "ok\n"
    assert "threads got no ring" in warnings_of(kymo)


def test_threads_add_few_mappings(kymo):
    script = """
import threading
gate = threading.Barrier(1001)
for _ in range(1000): threading.Thread(target=lambda: (gate.wait(), gate.wait())).start()
gate.wait(); print(len(open('/proc/self/maps').readlines())); gate.wait()
"""
    env = {"MALLOC_ARENA_MAX": "1"}
    alone = int(kymo.execute("python3", "-c", script, env=env).stdout)
    done = kymo.record("python3", "-c", script, flags=WAYS["all"], env=env)
    assert int(done.stdout) < alone + 100


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("limit", ["-v 400000", "-d 400000"])
def test_threads_fit_under_the_same_limit_on_memory(kymo, way, limit):
    script = f"ulimit {limit}; MALLOC_ARENA_MAX=1 {kymo.build('many_threads.c')} 5000"
    assert same_as_alone(kymo, way, "sh", "-c", script).stdout == "ok\n"


@pytest.mark.parametrize("script", ["ulimit -v 204800; {} 184", "{} 184 200"])
def test_a_low_limit_on_address_space_is_left_to_the_program(kymo, script):
    command = ["sh", "-c", script.format(kymo.build("near_limit.c"))]
    assert kymo.record(*command, flags=[*WAYS["timer"], "--heap"]).stdout == "ok\n"
    assert kymo.stacks().total("take_it_all") > 0
    assert kymo.stacks("--metric", "leak_bytes").own("take_it_all") == 184 << 20


def test_timers_leave_a_low_limit_on_queued_signals_to_the_program(kymo):
    script = "import ctypes as c; print(c.CDLL(None).timer_create(1, None, c.byref(c.c_long())))"
    # The limit is on all of a user's processes, unless they are in a namespace of their own.
    command = ["unshare", "-U", "prlimit", "--sigpending=1", "python3", "-c", script]
    if kymo.execute(*command, status=None).stdout != "0\n":
        pytest.skip("needs a user namespace with its own count of signals")
    same_as_alone(kymo, "timer", *command)
    assert "raise its 'ulimit -i'" in warnings_of(kymo)


def test_perf_leaves_the_program_most_of_its_locked_memory(root_kymo, perf_allowed):
    """The charge is on all of a user's processes, so the test has a user of its own."""
    program = root_kymo.build("uring_buffer.c")
    root_kymo.folder.chmod(0o777)
    user = ["setpriv", "--reuid", 60000 + os.getpid() % 5000, "--inh-caps=-all"]
    limited = ["prlimit", f"--memlock={1536 << 10}", *user]
    if root_kymo.execute(*limited, program, 16, status=None).returncode:
        pytest.skip("io_uring is refused")
    record = [root_kymo.binary, "record", "--sampler", "perf", "--"]
    assert root_kymo.execute(*limited, *record, program, 900).stdout == "ok\n"
