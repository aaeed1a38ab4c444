"""Running services are recorded whole, with perf and without it."""

import json
import os
import re
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import MS, Started, measured_time, wait_for
from linked import sql
from ways import BOTH_WAYS, needs_stops, recorder

pytestmark = needs_stops


@pytest.fixture(autouse=True)
def may_trace_strangers():
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if scope.exists() and int(scope.read_text()):
        pytest.skip("Yama lets no ordinary user trace a process that is not their child")


@contextmanager
def server(kymo, count):
    """Gives the parent, with the pids of its workers as `workers`."""
    if not (kymo.folder / "workers").exists():
        kymo.build("workers.c")
    options = kymo.options(stdin=subprocess.PIPE)
    with Started(["./workers", f"{count:020}"], **options) as parent:
        parent.workers = [int(parent.stdout.readline()) for _ in range(count)]
        yield parent
        parent.kill()


def add_worker(parent):
    print(file=parent.stdin, flush=True)
    return int(parent.stdout.readline())


def serving(kymo):
    return {row["pid"]: row for row in kymo.rows("threads", "--where", "stack ~ /;serve/")}


@contextmanager
def recording(kymo, way, *arguments):
    """Records until the block ends."""
    with Started([*recorder(kymo, way), *map(str, arguments)], **kymo.options()) as started:
        wait_for((kymo.folder / "profile.kymo").exists)
        yield started
        started.send_signal(signal.SIGINT)
        started.summary = started.communicate(timeout=60)[1]
        assert started.returncode == 0, started.summary


@BOTH_WAYS
def test_old_and_new_workers_are_recorded_with_their_titles(kymo, way):
    with server(kymo, 2) as parent, recording(kymo, way, "-p", parent.pid):
        late = add_worker(parent)
        wait_for(lambda: late in serving(kymo) and "ready" in serving(kymo)[late]["command"])
    titles = {pid: row["command"] for pid, row in serving(kymo).items()}
    assert titles == {pid: f"worker {n} ready" for n, pid in enumerate([*parent.workers, late], 1)}
    stacks = kymo.stacks()
    used = sum(row["cpu"] for row in kymo.rows("resources"))
    with measured_time():
        assert stacks.percent("main", "serve") > 85, stacks
        assert stacks.whole == pytest.approx(used, rel=0.1)


@BOTH_WAYS
def test_a_list_is_recorded_but_for_those_that_are_gone(kymo, way):
    gone = int(kymo.shell("echo $$").stdout)
    with server(kymo, 4) as parent:
        first, second, third, _ = parent.workers
        targets = ["-p", f"{first},{gone}", "-p", f"{second} {third}\n", "-p", parent.pid]
        done = kymo.execute(*recorder(kymo, way), *targets, "--no-children", "--duration", "400ms")
    assert set(serving(kymo)) == {first, second, third}
    assert f"recorded processes {first},{second},{third},{parent.pid} for" in " ".join(
        done.stderr.split()
    )
    assert kymo.info()["warnings"] == [f"cannot attach to process {gone}: there is no such process"]


@BOTH_WAYS
def test_a_process_that_may_not_be_read_is_named_and_the_rest_are_recorded(kymo, way):
    kymo.shell("cp /usr/bin/yes closed; chmod 111 closed")
    options = kymo.options(stdout=subprocess.DEVNULL)
    with server(kymo, 1) as parent, Started(["./closed"], **options) as closed:
        record = [*recorder(kymo, way), "--duration", "400ms", "-p", closed.pid]
        assert "not dumpable" in kymo.execute(*record, status=125).stderr
        kymo.execute(*record, "-p", parent.pid)
        closed.kill()
    assert set(serving(kymo)) == set(parent.workers)
    assert any("not dumpable" in warning for warning in kymo.info()["warnings"])


@pytest.fixture
def cgroup(kymo):
    """A cgroup of the test's own, with one more below it."""
    for root in ("/sys/fs/cgroup/unified", "/sys/fs/cgroup"):
        folder = Path(root, f"kymo-test-{kymo.folder.name}")
        if Path(root, "cgroup.procs").exists() and os.access(root, os.W_OK):
            (folder / "inner").mkdir(parents=True)
            yield folder
            wait_for(lambda: "populated 0" in (folder / "cgroup.events").read_text())
            (folder / "inner").rmdir()
            folder.rmdir()
            return
    pytest.skip("needs a cgroup to make one in")


@BOTH_WAYS
def test_a_cgroup_is_recorded_with_those_that_join_it(kymo, way, cgroup):
    assert "is empty" in kymo.refuses("record", "--cgroup", cgroup, status=125)
    assert "is no cgroup" in kymo.refuses("record", "--cgroup", "/tmp", status=125)
    with server(kymo, 3) as parent:
        first, joiner, _ = parent.workers
        (cgroup / "inner" / "cgroup.procs").write_text(str(first))
        words = [*recorder(kymo, way), "--cgroup", str(cgroup)]
        with Started(words, **kymo.options()) as started:
            wait_for(lambda: (kymo.folder / "profile.kymo").exists() and first in serving(kymo))
            (cgroup / "cgroup.procs").write_text(str(joiner))
            wait_for(lambda: joiner in serving(kymo))
            parent.kill()
            assert "recorded the cgroup" in started.communicate(timeout=60)[1]
    rows = serving(kymo)
    assert set(rows) == {first, joiner} and rows[joiner]["total"] < rows[first]["total"]


def test_watch_takes_the_same_targets(kymo):
    with server(kymo, 1) as parent:
        options = ["--format", "json", "--interval", "200ms", "--record", "--duration 700ms"]
        done = kymo.run("watch", *options, "-p", parent.pid)
    assert '"serve"' in json.dumps(json.loads(done.stdout))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def postgres(make_kymo):
    """A user whose PostgreSQL listens on loopback, and has pgbench's tables."""
    kymo = make_kymo()
    kymo.env["PATH"] += f":{max(Path('/usr/lib/postgresql').glob('*/bin'))}"
    kymo.env |= {"PGHOST": "127.0.0.1", "PGPORT": str(free_port()), "PGDATABASE": "postgres"}
    kymo.execute("initdb", "-N", "-D", "data")
    words = ["postgres", "-D", "data", "-F", "-k", "", "-h", "127.0.0.1"]
    with Started(words, **kymo.options(stderr=subprocess.DEVNULL)) as kymo.server:
        wait_for(lambda: kymo.execute("pg_isready", status=None).returncode == 0)
        kymo.execute("pgbench", "-i")
        yield kymo
        kymo.server.send_signal(signal.SIGQUIT)


@pytest.mark.costly
@BOTH_WAYS
def test_postgresql_under_load_has_every_backend_and_its_callers(postgres, way):
    kymo = postgres
    query = "SELECT pid FROM pg_stat_activity WHERE application_name = 'pgbench'"
    with Started("pgbench -n -c 4 -T 5".split(), **kymo.options()) as load:
        backends = wait_for(
            lambda: len(pids := kymo.execute("psql", "-Atc", query).stdout.split()) == 4 and pids
        )
        kymo.execute(*recorder(kymo, way), "-p", kymo.server.pid, "--duration", "3s")
        results = load.communicate(timeout=60)[0]
    assert load.returncode == 0 and re.search(r"failed transactions: 0 ", results)
    titles = {str(row["pid"]): row["command"] for row in kymo.rows("threads")}
    assert all(titles[pid].startswith("postgres: ") for pid in backends), titles
    stacks = kymo.stacks()
    with measured_time():
        assert stacks.percent("PostmasterMain") >= 90 and stacks.whole > 500 * MS, stacks


def test_a_title_that_is_half_rewritten_is_still_a_title(kymo):
    kymo.write(
        "title.c",
        r"""#include <string.h>
        #include <unistd.h>
        int main(int count, char **words) { memset(words[1], 0, strlen(words[1]));
            strcpy(words[0], "db: idle in transaction"), strcpy(words[0], "db: idle");
            write(1, "\n", 1), pause(); }""",
    )
    kymo.shell("cc title.c -o title")
    with Started(["./title", "x" * 60], **kymo.options()) as program:
        program.stdout.readline()
        kymo.run("record", "-p", program.pid, "--duration", "50ms")
        program.kill()
    assert sql(kymo, "SELECT command FROM kymo_processes WHERE pid") == [("db: idle",)]


def test_a_title_that_grows_while_it_is_read_is_still_a_title(kymo):
    kymo.write(
        "title.c",
        r"""#include <string.h>
        #include <unistd.h>
        int main(int count, char **words) {
            strcpy(words[0], "db: UPDATE waiting"), write(1, "\n", 1);
            for (volatile char *gap = words[0] + 10;;) *gap = *gap ? 0 : ' '; }""",
    )
    kymo.shell("cc title.c -o title")
    with Started(["./title"], **kymo.options()) as program:
        program.stdout.readline()
        titles = set()
        for _ in range(8):
            kymo.run("record", "-q", "-p", program.pid, "--duration", "10ms")
            titles.update(sql(kymo, "SELECT command FROM kymo_processes WHERE pid")[0])
        program.kill()
    assert titles <= {"db: UPDATE", "db: UPDATE waiting"}


@BOTH_WAYS
def test_a_wait_that_a_stop_has_restarted_keeps_its_cause(kymo, way):
    with Started([kymo.build("restarted_waits.c")], **kymo.options()) as program:

        def states():
            files = Path(f"/proc/{program.pid}/task").glob("*/stat")
            return "".join(file.read_text().split()[2] for file in files)

        wait_for(lambda: states() == 9 * "S")
        for number, state in (signal.SIGSTOP, "T"), (signal.SIGCONT, "S"):
            program.send_signal(number)
            wait_for(lambda state=state: states() == 9 * state)
        with recording(kymo, way, "-p", program.pid):
            wait_for(lambda: len(causes_by_function(kymo)) == 8)
        program.kill()
    causes = causes_by_function(kymo)
    assert causes == {function: function.split("_")[0] for function in causes}


def causes_by_function(kymo):
    rows = kymo.rows("waits", "--where", "stack ~ /;start_thread;/")
    return {row["function"]: row["cause"].split()[0] for row in rows if "runnable" != row["cause"]}


@BOTH_WAYS
def test_brief_children_of_a_running_process_are_in_the_total(kymo, way):
    program = kymo.build("cpu_split.c")
    script = f"read; for i in $(seq 40); do {program} 3; done >/dev/null; times; read"
    with Started(["bash", "-c", script], **kymo.options(stdin=subprocess.PIPE)) as shell:
        with recording(kymo, way, "-p", shell.pid):
            time.sleep(0.2)
            print(file=shell.stdin, flush=True)
            times = shell.stdout.readline() + shell.stdout.readline()
        shell.kill()
    used_ms = 1000 * sum(map(float, re.findall(r"m([\d.]+)s", times)))
    assert kymo.stacks("--metric", "wait").total("read") > 100 * MS
    whole = kymo.stacks().whole
    with measured_time():
        assert whole == pytest.approx(used_ms * MS, rel=0.2)


def test_a_process_whose_main_thread_has_left_is_sampled(kymo):
    with Started([kymo.build("main_leaves.c"), "9000"], **kymo.options()) as program:
        wait_for(lambda: ") Z" in Path(f"/proc/{program.pid}/stat").read_text())
        kymo.execute(*recorder(kymo, "no perf"), "-p", program.pid, "--duration", "400ms")
        program.kill()
    assert kymo.stacks().total("start_thread", "work") and kymo.info()["command"] == "main_leaves"


@BOTH_WAYS
def test_a_library_that_was_installed_again_keeps_its_private_names(kymo, way):
    private = 'static void hidden(void) { for (;;) __asm__ volatile(""); }'
    kymo.write("lib.c", f"{private}\nvoid enter(void) {{ hidden(); }}\n")
    kymo.write(
        "use.c", 'int puts(), fflush(); void enter(); int main() { puts(""); fflush(0); enter(); }'
    )
    kymo.shell(
        "cc -shared -fPIC -Wl,--build-id lib.c -o lib.so; cc -w -std=c17 use.c ./lib.so -o use"
    )
    with Started(["./use"], **kymo.options()) as program:
        program.stdout.readline()
        kymo.shell("cp lib.so new.so; mv new.so lib.so")
        kymo.execute(*recorder(kymo, way), "-p", program.pid, "--duration", "0.3s")
        program.kill()
    assert kymo.stacks().total("main", "enter", "hidden")
