"""Programs give the same output, status and environment under kymo as they do alone."""

import re
import signal

import pytest
from differential import ALL_WITHOUT_PERF, MALLOC_CHECKS, Comparison, Way
from harness import PROGRAMS
from real_commands import SCRIPTS


@pytest.fixture(scope="module")
def comparison(make_kymo):
    return Comparison(make_kymo())


@pytest.fixture(scope="module")
def built(comparison):
    """Builds a program once, and returns its path from the folder that it runs in."""
    paths = {}
    comparison.kymo.copy("habits.h")

    def build(source):
        if source not in paths:
            paths[source] = "." + comparison.kymo.build(source)
        return paths[source]

    return build


def habits(source):
    """The arguments that a program's table accepts."""
    return re.findall(r"HABIT\((\w+)\)", (PROGRAMS / source).read_text())


def check_nothing_is_missed(comparison):
    """The last recording has whole stacks for its allocations, and warns of no blind spot."""
    counts = comparison.kymo.stacks("--metric", "alloc_count", comparison.recording)
    assert counts.whole > 100 and counts.total("[truncated]") == 0
    warnings = comparison.kymo.info(comparison.recording)["warnings"]
    assert [warning for warning in warnings if "[unsampled]" not in warning] == []


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_real_program_does_the_same(comparison, name):
    alone = comparison.check("bash", "-c", SCRIPTS[name])
    assert "not found" not in alone.stderr
    if name in ("bash", "g++", "git", "make", "python", "sqlite3"):
        check_nothing_is_missed(comparison)


@pytest.mark.parametrize("name", ["bash", "python", "sqlite3"])
def test_a_real_program_does_the_same_for_root(root_kymo, name):
    comparison = Comparison(root_kymo)
    comparison.check("bash", "-c", SCRIPTS[name], ways=[ALL_WITHOUT_PERF])
    check_nothing_is_missed(comparison)


def test_a_jvm_does_the_same(comparison):
    comparison.kymo.copy("Surroundings.java")
    comparison.kymo.execute("javac", "Surroundings.java")
    comparison.check("java", "-cp", "..", "Surroundings")


@pytest.mark.parametrize("linking", ["-linkmode=internal", "-linkmode=external"])
def test_a_go_program_does_the_same(comparison, linking):
    command = f"go build -ldflags={linking} -o surroundings surroundings.go"
    comparison.kymo.build("surroundings.go", command)
    comparison.check("../surroundings", is_entered="external" in linking)


@pytest.mark.parametrize(
    "command",
    [
        "alloc_family.cc",
        "new_forms.cc",
        "own_allocator.c",
        "reused_blocks.c",
        "heap_habits.c jumping",
        "io_kinds.c",
        "omp_shapes.c results",
    ],
)
def test_a_program_with_a_known_answer_does_the_same(comparison, built, command):
    source, *arguments = command.split()
    comparison.check(built(source), *arguments)


@pytest.mark.parametrize("aspect", habits("own_view.c"))
def test_a_process_sees_the_same_of_itself(comparison, built, aspect):
    comparison.check(built("own_view.c"), aspect)


LAUNCHERS = {
    "signals": 'exec env --ignore-signal=INT,HUP,CHLD,PIPE --block-signal=TERM,ALRM,RTMIN "$@"',
    "descriptors": 'exec env "$@" 0<&- 2>&- 3</ 7>&1',
    "limits": 'umask 77; ulimit -Sn 100 -Ss 1000 -Sc 7 -Sl 64; exec nice setarch -R "$@"',
    "no variables": 'exec env -i "$@"',
    "preloads": 'exec env LD_PRELOAD=" libm.so.6 libz.so.1:" LAST=1 "$@"',
}


@pytest.mark.unsanitized("ASan lowers the recorder's limit on core files, which is inherited")
@pytest.mark.parametrize("name", LAUNCHERS)
def test_a_process_inherits_the_same(comparison, built, name):
    launcher = ["bash", "-c", LAUNCHERS[name], "bash"]
    aspects = ["environment", "descriptors", "signals", "limits", "attributes"]
    comparison.check(built("own_view.c"), *aspects, launcher=launcher)


@pytest.mark.parametrize("habit", habits("rare_calls.c"))
def test_a_rare_call_gives_the_same_result(comparison, built, habit):
    comparison.check(built("rare_calls.c"), habit)


@pytest.mark.parametrize("habit", habits("rare_starts.c"))
def test_a_rare_way_to_start_a_program_gives_the_same_result(comparison, built, habit):
    comparison.check(built("rare_starts.c"), habit)


@pytest.mark.parametrize(
    "ending, status",
    [
        ("exit 9", 9),
        ("exit 130", 130),
        ("kill -TERM $$", -signal.SIGTERM),
        ("kill -KILL $$", -signal.SIGKILL),
        ("ulimit -c 0; kill -SEGV $$", -signal.SIGSEGV),
    ],
)
def test_a_program_ends_in_the_same_way(comparison, ending, status):
    comparison.check("sh", "-c", f"echo out; echo error >&2; {ending}", status=status)


CHECKING_MALLOC = ["env", "LD_PRELOAD=libc_malloc_debug.so.0", "MALLOC_CHECK_=3"]


@pytest.mark.parametrize("name", ["git", "perl"])
def test_a_real_program_does_the_same_under_the_checking_malloc(comparison, name):
    comparison.check(*CHECKING_MALLOC, "bash", "-c", SCRIPTS[name])


def test_the_checking_malloc_still_catches_an_overrun(comparison):
    comparison.kymo.write(
        "overrun.c",
        "#include <stdlib.h>\nint main() { char *p = malloc(5); p[5] ^= 1; free(p); }\n",
    )
    comparison.kymo.shell("cc -w overrun.c -o overrun")
    script = 'ulimit -c 0; "$@"; echo $?'
    alone = comparison.check("sh", "-c", script, "sh", *CHECKING_MALLOC, "../overrun")
    assert "free(): invalid pointer" in alone.stderr


# kymo keeps its runtime out of valgrind. So this script, which has the runtime and with it the
# channel, gives both to valgrind's tool by hand.
ENTER_MEMCHECK = r"""
channel=$(awk '/SYSV/ { print $5; exit }' /proc/$$/maps)
runtime=$(awk '/libkymo-runtime/ { print $6; exit }' /proc/$$/maps)
exec env ${channel:+KYMO_CHANNEL=$channel LD_PRELOAD=$runtime} VALGRIND_LAUNCHER=/usr/bin/valgrind \
    /usr/libexec/valgrind/memcheck-a*64-linux "$@"
"""
MEMCHECK = [
    *("sh", "-c", ENTER_MEMCHECK, "sh"),
    "-q",
    "--error-exitcode=99",
    "--read-inline-info=no",
    # By default it replaces every malloc, and the runtime's hooks would never run.
    "--soname-synonyms=somalloc=nouserintercepts",
    # The runtime's stacks are neighbours. Without this, a switch between them looks like a return.
    "--max-stackframe=32768",
]
# In libc's own threads the timer leads to probes of the stack, which memcheck takes for reads.
HOOKS_ALONE = Way("under --all, with no timer", ("--all", "--no-cpu"), False)


@pytest.mark.parametrize(
    "command, way",
    [
        ("own_view.c errors stacks", ALL_WITHOUT_PERF),
        ("rare_calls.c misused_locks library_threads", HOOKS_ALONE),
    ],
    ids=["threads", "locks"],
)
def test_memcheck_finds_no_fault_in_the_runtime(comparison, built, command, way):
    source, *arguments = command.split()
    # With glibc's checks on, a fault could end valgrind's launcher before memcheck explains it.
    unchecked = dict.fromkeys(MALLOC_CHECKS, "")
    comparison.check(*MEMCHECK, built(source), *arguments, ways=[way], env=unchecked)
    stacks = comparison.kymo.stacks("--metric", "alloc_count", comparison.recording)
    assert stacks.total("main") > 0, stacks


def test_valgrind_says_of_a_program_what_it_does_alone(comparison, built):
    command = ["valgrind", "-q", "--error-exitcode=9", built("own_view.c"), "errors"]
    unchecked = dict.fromkeys(MALLOC_CHECKS, "")
    comparison.check(*command, ways=[ALL_WITHOUT_PERF], env=unchecked)
    assert "without valgrind" in str(comparison.kymo.info(comparison.recording)["warnings"])


def test_a_service_finds_that_its_sockets_and_watchdog_are_its_own(comparison):
    manager = ["sh", "-c", 'LISTEN_PID=$$ WATCHDOG_PID=$$ SYSTEMD_EXEC_PID=1 exec "$@"', "sh"]
    script = "echo $((LISTEN_PID - $$)) $((WATCHDOG_PID - $$)) $SYSTEMD_EXEC_PID"
    assert comparison.check("sh", "-c", script, launcher=manager).stdout == "0 0 1\n"
