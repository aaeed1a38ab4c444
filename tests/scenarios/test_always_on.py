"""The flight recorder, rotation, names, tags and MPI."""

import json
import re
import shlex
import shutil
import socket
import time

import pytest
import spec_reader
from harness import MS, ROOT, measured_time, wait_for
from linked import build_linked, sql

TIME = r"\d{8}T\d{6}\.\d{3}Z"


def series(kymo, stem="profile"):
    return sorted(path.name for path in kymo.folder.glob(f"{stem}.*.kymo"))


def settings(kymo, path="profile.kymo"):
    return dict(sql(kymo, "SELECT name, value FROM kymo_settings", path))


def whole(kymo, metric, *files):
    return kymo.stacks("--metric", metric, *files).whole


def assert_stands_alone(path):
    """Every id that the file uses is defined in it, and nothing else is."""
    tables = spec_reader.read(path)
    stacks = {row["id"]: row for row in tables["kymo_stacks"]}
    used = set()
    for name in tables.keys() - {"kymo_stacks"}:
        for row in tables[name]:
            for stack in (row.get(column) for column in ("stack", "first_use", "holder_stack")):
                while stack and stack not in used:
                    used.add(stack)
                    stack = stacks[stack]["parent"]
    assert used == stacks.keys() == set(range(1, len(stacks) + 1))
    frames = {row["id"] for row in tables["kymo_frames"]}
    assert frames == {row["frame"] for row in stacks.values()}
    assert frames == {row["frame"] for row in tables["kymo_symbols"]}
    threads = {row["thread"] for row in tables["kymo_thread_events"]}
    assert {row["thread"] for row in tables["kymo_waits"]} <= threads


@pytest.mark.parametrize(
    "ending, status, sampler", [("exit", 0, "auto"), ("segv", -11, "timer"), ("kill", -9, "auto")]
)
def test_the_window_has_every_source_of_the_end_and_nothing_earlier(kymo, ending, status, sampler):
    flags = ["--last", "200ms", "--all", "--sampler", sampler]
    done = kymo.record(kymo.build("eras.c"), 300, ending, flags=flags, status=status)
    assert "of that was recorded" in done.stderr
    assert not series(kymo)
    info = kymo.info()
    assert (info["complete"], info["exit_status"]) == (True, 128 - status if status else 0)
    assert any("outlived it count as leaks" in warning for warning in info["warnings"])
    kept_ns = int(settings(kymo)["recorded_ns"])
    assert kept_ns >= 200 * MS
    cpu = kymo.stacks()
    assert cpu.total("main", "late_era") > 0
    with measured_time():
        assert cpu.whole < kept_ns + 20 * MS
    for metric in ("cpu", "alloc_count", "write_bytes"):
        assert "early_era" not in kymo.stacks("--metric", metric).names()
    blocks = kymo.stacks("--metric", "alloc_count").total("late_era")
    assert 0 < blocks < 300
    assert abs(kymo.stacks("--metric", "write_bytes").total("late_era") - 7 * blocks) <= 7
    dozing = kymo.stacks("--metric", "wait", "--thread", "dozer")
    with measured_time():
        assert dozing.total("doze") == pytest.approx(kept_ns, rel=0.15)
    assert_stands_alone(kymo.folder / "profile.kymo")


def test_a_signal_writes_the_window_and_does_not_reach_the_program(any_kymo):
    kymo = any_kymo
    done = kymo.record(kymo.build("eras.c"), 250, "signal", flags=["--last", "150ms"])
    assert done.stdout == "ok\n"
    (dump,) = series(kymo)
    assert f"wrote {dump}\n" in done.stderr
    with measured_time():
        assert kymo.stacks(dump).percent("early_era") > 60
    assert "early_era" not in kymo.stacks().names()
    info = kymo.info(dump)
    assert (info["complete"], info["exit_status"]) == (True, None)
    assert (kymo.folder / dump).stat().st_mode & 0o777 == 0o600


def test_a_run_shorter_than_the_window_is_whole_and_overlap_is_told(kymo):
    kymo.record(kymo.build("eras.c"), 150, "signal", flags=["--last", "1m", "--heap"])
    ((used_ns,),) = sql(kymo, "SELECT user + system FROM kymo_outcome")
    with measured_time():
        assert whole(kymo, "cpu") == pytest.approx(used_ns, rel=0.03)
    assert kymo.stacks("--metric", "alloc_bytes").total("early_era") == 15_000
    assert not any("longer run" in warning for warning in kymo.info()["warnings"])
    both = kymo.report("profile.kymo", *series(kymo))["warnings"]
    assert any("counted twice" in warning for warning in both)


def test_a_call_writes_the_events_up_to_it_with_their_text_and_labels(kymo):
    build_linked(kymo, "requests.c")
    kymo.record("./requests", 60_000, 40_000, flags=["--last", "100ms"])
    (dump,) = series(kymo)
    query = "SELECT min(number), max(number), sum(path = '/item/' || number) FROM request"
    for path, last in ((dump, 40_000), ("profile.kymo", 60_000)):
        ((least, most, matching),) = sql(kymo, query, path)
        assert 1 < least <= last <= most and matching == most - least + 1
        assert sql(kymo, "SELECT label FROM kymo_labels", path) == [("the pool",)]


def test_the_call_does_nothing_without_a_window(kymo):
    build_linked(kymo, "requests.c")
    assert kymo.execute("./requests", 200, 100).stdout == "ok\n"
    kymo.record("./requests", 200, 100)
    assert not series(kymo) and kymo.info()["tables"]["request"] == 200


def test_a_window_that_does_not_fit_is_shortened_and_says_so(kymo):
    flags = ["--last", "4s", "--last-size", "1M", "--heap", "-q"]
    kymo.record(kymo.build("alloc_storm.c"), 5_000_000, flags=flags)
    assert any("raise --last-size" in warning for warning in kymo.info()["warnings"])
    assert 0 < kymo.stacks("--metric", "alloc_count").total("make_node") < 5_000_000


def test_a_pause_holds_the_window(kymo):
    script = f"{kymo.build('eras.c')} 30 exit; kill -USR1 $PPID; sleep 0.7"
    kymo.record("sh", "-c", script, flags=["--last", "400ms", "--toggle-signal", "USR1"])
    assert kymo.stacks().total("late_era") > 0


@pytest.mark.parametrize("sampler", ["auto", "timer"])
def test_rotated_files_stand_alone_and_add_up_to_the_run(any_kymo, sampler):
    kymo = any_kymo
    flags = ["--rotate", "150ms", "--all", "--sampler", sampler]
    done = kymo.record(kymo.build("eras.c"), 300, "exit", flags=flags)
    files = series(kymo)
    assert len(files) >= 3 and all(re.fullmatch(rf"profile\.{TIME}\.kymo", name) for name in files)
    assert done.stderr.endswith("Next: kymo report profile.*.kymo\n")
    ((used_ns,),) = sql(kymo, "SELECT user + system FROM kymo_outcome", files[-1])
    with measured_time():
        assert whole(kymo, "cpu", *files) == pytest.approx(used_ns, rel=0.03)
    for metric, each in (("alloc_count", 1), ("write_bytes", 7)):
        stacks = kymo.stacks("--metric", metric, *files)
        assert stacks.total("early_era") == stacks.total("late_era") == 300 * each
    assert "late_era" not in kymo.stacks(files[0]).names()
    assert "dozer" in {row["thread"] for row in kymo.rows("threads", "--metric", "wait", files[1])}
    for name in files[:-1]:
        assert_stands_alone(kymo.folder / name)
    notes = [settings(kymo, name) for name in files]
    assert [int(note["part"]) for note in notes] == list(range(1, len(files) + 1))
    assert len({note["run_id"] for note in notes}) == 1
    assert len([text for text in kymo.report(*files)["warnings"] if "longer run" in text]) == 1


def test_the_files_of_a_run_have_one_clock_one_set_of_threads_and_one_peak(kymo):
    kymo.record(kymo.build("eras.c"), 300, "exit", flags=["--rotate", "100ms", "--heap"])
    files = series(kymo)
    late = kymo.run("export", *files, "--to", "folded", "--time", "250ms..").stdout
    exported_ns = sum(int(line.rsplit(" ", 1)[1]) for line in late.splitlines())
    reported = kymo.rows("processes", *files, "--time", "250ms..")
    assert exported_ns == sum(row["total"] for row in reported) > 0
    threads = [(row["tid"], row["thread"]) for row in kymo.rows("threads", *files)]
    assert len(threads) == len(set(threads))
    trace = json.loads(kymo.run("export", *files, "--to", "chrome").stdout)["traceEvents"]
    pids = {row["pid"] for row in kymo.rows("processes", *files)}
    assert {event["pid"] for event in trace if event["ph"] == "B"} == pids
    peaks = [whole(kymo, "peak_bytes", name) for name in files]
    assert whole(kymo, "peak_bytes", *files) == max(peaks) < sum(peaks)


def test_the_files_of_a_run_follow_each_other_with_no_event_lost(kymo):
    build_linked(kymo, "requests.c")
    kymo.record("sh", "-c", "sleep 0.25; ./requests 30000", flags=["--rotate", "100ms"])
    files = series(kymo)
    query = "SELECT number FROM request WHERE path = '/item/' || number ORDER BY time, number"
    numbers = kymo.run("sql", *files, query, "--format", "csv").stdout.split()[1:]
    assert numbers == [str(number) for number in range(1, 30_001)]
    rows = kymo.rows("groups", "--metric", "request", "--by", "time > 250ms", *files)
    assert [tuple(row.values())[:2] for row in rows] == [(True, 30_000)]


def test_keep_spans_restarts_and_removes_nothing_else(kymo):
    strangers = [
        kymo.write("app.20200101T000000.000Z.kymo", "notes, under a name of the series"),
        kymo.write("app.2020.kymo", b"\x89KYMO\r\n\x1a"),
        kymo.write("other.20200101T000000.000Z.kymo", b"\x89KYMO\r\n\x1a"),
    ]
    flags = ["--rotate", "100ms", "--keep", 2, "-o", "app.kymo"]
    kymo.record("sleep", 0.45, flags=flags)
    first = series(kymo, "app")[2:]
    assert len(first) == 2 and int(settings(kymo, first[0])["part"]) > 1
    kymo.record("true", flags=flags)
    assert series(kymo, "app")[2:-1] == first[1:]
    assert all(path.exists() for path in strangers)
    assert not list(kymo.folder.glob(".kymo-*"))


def test_the_newest_file_is_readable_after_the_recorder_is_killed(kymo):
    recorder = kymo.start("record", "--rotate", "200ms", "--", "cat", stdin=-1)
    wait_for(lambda: len(series(kymo)) > 1 and kymo.info(series(kymo)[0])["complete"])
    recorder.kill()
    recorder.communicate()
    assert not kymo.info(series(kymo)[-1])["complete"]


def test_rotation_goes_on_after_files_could_not_be_written(kymo):
    kymo.shell("mkdir out")
    recorder = kymo.start("record", "--rotate", "100ms", "-o", "out/a.kymo", "cat", stdin=-1)
    wait_for(lambda: series(kymo, "out/a"))
    kymo.shell("mv out gone")
    time.sleep(0.35)
    kymo.shell("mkdir out")
    wait_for(lambda: series(kymo, "out/a"))
    _, errors = recorder.communicate()
    assert recorder.returncode == 125
    assert re.search(r"files had trouble.*cannot write out/a\..*No such file", errors)
    assert kymo.info(f"out/{series(kymo, 'out/a')[-1]}")["exit_status"] == 0


def test_a_name_holds_host_pid_time_and_rank(kymo):
    flags = ["-o", "{host}-{pid}-{rank}-{time} 100%.kymo"]
    done = kymo.record("sh", "-c", "echo $$", flags=flags)
    (path,) = kymo.folder.glob("*.kymo")
    start = re.escape(f"{socket.gethostname()}-{done.stdout.strip()}-0-")
    assert re.fullmatch(rf"{start}{TIME} 100%\.kymo", path.name)
    assert done.stderr.endswith(f"Next: kymo report '{path.name}'\n")


def test_tags_are_shown_and_select_and_group(kymo):
    for version in ("1.0", "2.0=b ü"):
        flags = ["--tag", "service=api", "--tag", "version=0", "--tag", f"version={version}"]
        kymo.record("sleep", 0.02, flags=[*flags, "-o", f"{version[0]}.kymo"])
    assert settings(kymo, "2.kymo")["tag.version"] == "2.0=b ü"
    both = ["--metric", "wait", "1.kymo", "2.kymo"]
    rows = kymo.rows("groups", "--by", "tag(version),host", *both)
    host = socket.gethostname()
    assert {tuple(row.values())[:2] for row in rows} == {("1.0", host), ("2.0=b ü", host)}
    chosen = kymo.stacks("--where", 'tag("version") == "1.0"', *both)
    assert chosen.whole == whole(kymo, "wait", "1.kymo")
    assert "no tag 'typo'" in kymo.report("--by", "tag(typo)", *both)["warnings"][0]


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("--last 1s --rotate 1s", "either --rotate or --last"),
        ("--keep 3", "--keep needs"),
        ("--rotate 1s --keep 0", "--keep"),
        ("--rotate 1ms", "from 100ms"),
        ("--last soon", "takes a time"),
        ("--last 1s --last-size 10", "from 1M"),
        ("--last 1s --last-size nan", "from 1M"),
        ("--last 1s --paused", "both pause and dump"),
        ("--last 1s --dump-signal KILL", "no other job"),
        ("--dump-signal USR1", "needs --last"),
        ("--last 1s -o nowhere/a.kymo", "cannot write nowhere/a.kymo"),
        ("--rotate 1s -o /dev/null", "not the name of a file"),
        ("-o {hots}.kymo", "did you mean 'host'"),
        ("-o {time}/a.kymo", "not in that of a folder"),
        ("--tag service", "KEY=VALUE"),
        ("--tag a/b=c", "KEY=VALUE"),
        ("--tag a=b " * 65, "64 tags"),
    ],
    ids=lambda text: text[:30],
)
def test_misuse_is_refused_before_the_program_runs(kymo, flags, cause):
    assert cause in kymo.refuses("record", *flags.split(), "touch", "ran", status=125)
    assert not list(kymo.folder.iterdir())


def test_a_command_that_cannot_start_leaves_no_file(kymo):
    for option in ("--last", "--rotate"):
        assert "cannot run" in kymo.refuses("record", option, "1s", "./missing", status=127)
    assert not list(kymo.folder.iterdir())


def test_the_example_unit_s_command_runs_and_stops_cleanly(kymo):
    unit = (ROOT / "examples" / "kymo-profiled.service").read_text().replace("\\\n", "")
    words = shlex.split(re.search(r"^ExecStart=(.*)", unit, re.M)[1].replace("%S/kymo/", ""))
    recorder = kymo.start(*words[1 : words.index("--") + 1], "cat", stdin=-1)
    (path,) = wait_for(lambda: list(kymo.folder.glob("*.kymo")))
    recorder.terminate()
    recorder.wait()
    recorder.communicate()
    assert recorder.returncode == -15
    assert kymo.info(path)["complete"] and settings(kymo, path)["tag.service"]


@pytest.fixture(scope="module")
def job(make_kymo):
    if not shutil.which("mpirun.openmpi"):
        pytest.skip("Open MPI is not installed")
    kymo = make_kymo()
    # Shared memory alone, and no search for networks or for a remote shell.
    mpirun = "mpirun.openmpi --oversubscribe --mca pml ob1 --mca btl self,vader --mca plm isolated"
    program = kymo.build("mpi_imbalance.c")
    kymo.done = kymo.shell(f"{mpirun} --mca oob_tcp_if_include lo -n 2 $KYMO record {program}")
    return kymo


def test_two_ranks_show_a_planted_imbalance(job):
    assert sorted(job.done.stdout.splitlines()) == ["rank 0", "rank 1"]
    assert job.done.stderr.count("Next: kymo report profile.rank*.kymo") == 1
    files = series(job)
    assert files == ["profile.rank0.kymo", "profile.rank1.kymo"]
    rows = {row["function"]: row for row in job.report(*reversed(files))["rows"]}
    expected = {"prepare": (100, 100, 100), "solve": (100, 200, 300), "clean_up": (0, 30, 60)}
    for name, spread in expected.items():
        measured = [rows[name][f"total_{end}"] / MS for end in ("least", "mean", "most")]
        with measured_time():
            assert measured == pytest.approx(spread, rel=0.2), name
    own = [job.stacks(name).own("solve") for name in files]
    solve = rows["solve"]
    assert (solve["least"], solve["most"], solve["self"]) == (*own, sum(own))
    assert (solve["least_rank"], solve["most_rank"]) == (0, 1)
    assert "in 2 ranks" in job.run("report", *files).stdout


def test_ranks_can_be_selected_and_missing_ones_are_told(job):
    files = series(job)
    assert job.stacks("--where", "rank == 1", *files).whole == job.stacks(files[1]).whole
    assert "job of 2 ranks" in job.report("--view", "ranks", files[0])["warnings"][0]
    assert "wait_most" in job.rows("ranks", "--metric", "cpu,wait", *files)[0]
    job.record("true")
    assert "has no MPI rank" in job.refuses("report", "--view", "ranks", status=1)


@pytest.mark.parametrize(
    "env, flags, name",
    [
        ({"PMI_RANK": "3", "PMI_SIZE": "4"}, ["-o", "r{rank}.out"], r"r3\.out"),
        ({"SLURM_PROCID": "0"}, [], r"profile\.kymo"),
        ({"OMPI_COMM_WORLD_RANK": "../x", "OMPI_COMM_WORLD_SIZE": "2"}, [], r"profile\.kymo"),
        ({"PMI_RANK": "1", "PMI_SIZE": "2"}, ["--rotate", "1m"], rf"profile\.rank1\.{TIME}\.kymo"),
    ],
)
def test_the_rank_comes_from_the_launcher(kymo, env, flags, name):
    kymo.record("true", flags=flags, env=env)
    (path,) = kymo.folder.iterdir()
    assert re.fullmatch(name, path.name)


@pytest.mark.parametrize("flags", [["--last", "200ms"], ["--rotate", "200ms"]])
def test_stacks_stay_right_while_old_ones_are_forgotten(kymo, flags):
    build_linked(kymo, "new_paths.c")
    kymo.record("./new_paths", flags=["-q", "--all", *flags])
    checked, seen = 0, set()
    for path in kymo.folder.glob("*.kymo"):
        query = "SELECT path, folded(stack) FROM arrival"
        for turns, frames in sql(kymo, query, path.name):
            assert "".join(re.findall(r"turn_(\d)", frames)) == f"{turns:024b}"[::-1]
            checked += 1
        for metric in ("cpu", "wait", "alloc_count"):
            stacks = kymo.stacks(path.name, "--metric", metric)
            assert stacks.total("turn_0") == stacks.total("main", "turn_0")
            assert not stacks.total("arrive", "turn_0")
            if stacks.total("turn_0"):
                seen.add(metric)
    assert checked > 1000 and seen >= {"cpu", "alloc_count"}
