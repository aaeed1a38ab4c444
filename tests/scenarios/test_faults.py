"""Sweeps of faults at seeded moments. `./dev stress` sets KYMO_ROUNDS, and makes them long."""

import os
import random
import re
import signal
import subprocess
import time

import pytest
from harness import wait_for
from sanitizers import SMALL_ADDRESS_SPACE

ROUNDS = int(os.environ.get("KYMO_ROUNDS", "2"))
IS_THOROUGH = ROUNDS > 2
SAMPLERS = pytest.mark.parametrize("sampler", ["auto", "timer"])


@pytest.fixture(scope="module")
def user(make_kymo):
    kymo = make_kymo()
    for source in ("steady_work.c", "channel_vandal.c"):
        kymo.build(source)
    return kymo


def moments(request):
    dice = random.Random(request.node.name)
    return [dice.uniform(0, 0.25) for _ in range(ROUNDS)]


def start(user, sampler):
    """Returns the recorder and the program's pid. The program runs until its input is closed."""
    (user.folder / "profile.kymo").unlink(missing_ok=True)
    flags = ["-q", "--all", "--sampler", sampler]
    recorder = user.start("record", *flags, "./steady_work", stdin=subprocess.PIPE)
    pid = int(recorder.stdout.readline())
    wait_for((user.folder / "profile.kymo").exists)
    return recorder, pid


def rounds_of(output):
    word, rounds = output.split()
    assert word == "ok"
    return int(rounds)


def assert_exact(user, rounds):
    assert user.stacks("--metric", "leak_count").total("leak_one") == rounds
    assert user.stacks("--metric", "write_bytes").total("write_one") == rounds
    assert user.info()["complete"]


def creators_of_shared_memory():
    with open("/proc/sysvipc/shm") as segments:
        return [line.split()[4] for line in segments]


def assert_nothing_is_left(user, recorder):
    assert not list(user.folder.glob(".kymo*"))
    wait_for(lambda: str(recorder.pid) not in creators_of_shared_memory())


@SAMPLERS
def test_a_killed_recorder_leaves_a_sound_program_and_a_file(user, sampler, request):
    for moment in moments(request):
        recorder, _ = start(user, sampler)
        time.sleep(moment * 3)
        recorder.kill()
        rounds = rounds_of(recorder.communicate(timeout=60)[0])
        assert "incomplete" in user.report()["warnings"][0]
        assert user.stacks("--metric", "leak_count").total("leak_one") <= rounds
        assert_nothing_is_left(user, recorder)


@SAMPLERS
def test_a_killed_program_loses_nothing(user, sampler, request):
    for moment in moments(request):
        recorder, pid = start(user, sampler)
        time.sleep(moment)
        os.kill(pid, signal.SIGKILL)
        recorder.communicate(timeout=60)
        assert (recorder.returncode, user.info()["complete"]) == (-signal.SIGKILL, True)
        written = (user.folder / "tally").stat().st_size
        assert user.stacks("--metric", "leak_count").total("leak_one") - written in (0, 1)
        assert written - user.stacks("--metric", "write_bytes").total("write_one") in (0, 1)
        assert_nothing_is_left(user, recorder)


@SAMPLERS
@pytest.mark.parametrize("victim", ["recorder", "program"])
def test_a_stop_loses_nothing(user, sampler, victim, request):
    for moment in moments(request)[: max(ROUNDS // 5, 1)]:
        recorder, pid = start(user, sampler)
        for number in (signal.SIGSTOP, signal.SIGCONT):
            time.sleep(moment)
            os.kill(recorder.pid if victim == "recorder" else pid, number)
        assert_exact(user, rounds_of(recorder.communicate(timeout=60)[0]))


def record_under(user, limit, sampler):
    """Either it refuses to start, or the program is sound and every gap is told."""
    (user.folder / "profile.kymo").unlink(missing_ok=True)
    command = f"$KYMO record -q --all --sampler {sampler} ./steady_work 3000"
    done = user.shell(f"ulimit {limit}; exec {command}", status=None)
    assert done.returncode in (0, 125), (limit, done.stderr)
    assert done.returncode == 0 or re.search("^kymo: ", done.stderr, re.M), limit
    if done.stdout or done.returncode == 0:
        assert rounds_of(done.stdout.partition("\n")[2]) == 3000
        if not user.info()["warnings"]:
            assert_exact(user, 3000)


@SAMPLERS
@pytest.mark.parametrize(
    "flag, limits",
    [
        ("-f", range(3, 60)),
        ("-n", range(5, 40)),
        ("-l", range(0, 2048, 64)),
        pytest.param("-v", range(20_000, 220_000, 2_000), marks=SMALL_ADDRESS_SPACE),
    ],
    ids=["disk", "descriptors", "locked", "address space"],
)
def test_a_shortage_is_never_silent(user, sampler, flag, limits, request):
    for limit in random.Random(request.node.name).sample(limits, min(ROUNDS, len(limits))):
        record_under(user, f"{flag} {limit}", sampler)


@pytest.mark.parametrize("cause", [0, signal.SIGABRT, signal.SIGSEGV, signal.SIGTRAP, "stack"])
def test_a_library_that_ends_the_recorder_is_not_blamed_on_the_program(user, cause):
    """With signal 0 the library calls exit(1), as some do when memory runs out."""
    settings = f"LD_PRELOAD={user.build('failing_library.c')} DIES_BY={cause}"
    done = user.shell(f"{settings} $KYMO record -q --all ./steady_work 3000", status=125)
    assert "kymo: the recorder has crashed" in done.stderr
    assert rounds_of(done.stdout.partition("\n")[2]) == 3000
    assert not user.info()["complete"]


def test_without_shared_memory_what_needs_it_is_refused(user, perf_allowed):
    bare = user.build("without_perf.c", "cc -DREFUSED=SYS_shmget without_perf.c")
    done = user.execute(bare, user.binary, "record", "--heap", "./steady_work", 10, status=125)
    assert not done.stdout and "shared memory" in done.stderr
    user.execute(bare, user.binary, "record", user.build("cpu_split.c"), 50)
    assert user.stacks().total("main", "burn_60")


@SAMPLERS
def test_a_program_that_writes_over_the_channel_harms_no_one(user, sampler):
    for seed in range(1, ROUNDS + 1):
        done = user.record("./channel_vandal", seed, flags=["--all", "--sampler", sampler])
        assert done.stdout == "ok\n" and user.info()["complete"]
        for view in ("functions", "heap", "locks", "io"):
            user.rows(view)


@pytest.fixture(scope="module")
def whole(user):
    user.record("./steady_work", 50, flags=["--all", "-o", "whole.kymo"])
    return (user.folder / "whole.kymo").read_bytes()


def assert_damage_is_told(user, content):
    user.write("hurt.kymo", content)
    done = user.run("export", "hurt.kymo", "--to=folded", "--metric=alloc_count", status=None)
    assert done.returncode in (0, 1) and ("warning: " in done.stderr or "kymo: " in done.stderr)


def test_a_cut_at_any_length_is_told(user, whole):
    lengths = range(len(whole))
    for length in lengths if IS_THOROUGH else random.Random(1).sample(lengths, 50):
        assert_damage_is_told(user, whole[:length])


def test_any_flipped_bit_is_told(user, whole):
    for bit in random.Random(2).sample(range(8 * len(whole)), 25 * ROUNDS):
        flipped = bytearray(whole)
        flipped[bit // 8] ^= 1 << bit % 8
        assert_damage_is_told(user, bytes(flipped))
