"""No verb loses a file of the user's, and each writes by the rules of docs/files.md."""

import contextlib
import os
import re
import resource
import signal
import stat
import struct
from pathlib import Path

import pytest
from harness import NOBODY, wait_for
from linked import build_linked
from sanitizers import SMALL_ADDRESS_SPACE
from spec_writer import Recording

MAGIC = b"\x89KYMO\r\n\x1a"

# A command line with a place for its output, and the status with which it refuses one.
RECORDERS = {
    "record": ("$KYMO record -q -o {} true", 125),
    "last": ("$KYMO record -q --last 1s -o {} true", 125),
    "watch": ("$KYMO watch -o {} -- true", 125),
    "merge": ("$KYMO merge -o {} a.kymo b.kymo", 2),
    "import": ("$KYMO import stacks.folded -o {}", 2),
}
PRODUCERS = {
    "export": "$KYMO export a.kymo --to folded -o {}",
    "sqlite": "$KYMO export a.kymo --to sqlite -o {}",
    "view": "$KYMO view a.kymo -o {}",
    "diff": "$KYMO diff a.kymo b.kymo -o {}",
}
WRITERS = {name: line for name, (line, _) in RECORDERS.items()} | PRODUCERS
STREAMERS = ["record", "merge", "import", "export", "view", "diff"]


@pytest.fixture
def kymo(kymo):
    for name in ("a.kymo", "b.kymo", "c.kymo"):
        Recording().samples({f"main;work_{name[0]}": 5}).save(kymo, name)
    kymo.write("stacks.folded", "main;parse 5\n")
    return kymo


def contents(kymo):
    files = (path for path in kymo.folder.rglob("*") if path.is_file())
    return {str(path.relative_to(kymo.folder)): path.read_bytes() for path in files}


def refusal(kymo, script, status):
    """Returns the one line of a script that must fail and change no file."""
    before = contents(kymo)
    done = kymo.shell(script, status=status)
    assert re.fullmatch(r"kymo: [^\n]+; [^\n]+\n", done.stderr), done.stderr
    assert contents(kymo) == before
    return done.stderr


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/7", "/proc/self/fd/7", "link"])
@pytest.mark.parametrize("verb", STREAMERS)
def test_a_descriptor_is_written_through_and_still_appends(kymo, verb, name):
    log = kymo.write("log", "earlier\n")
    inode = log.stat().st_ino
    kymo.shell("ln -s /dev/fd/7 link")
    kymo.shell(f"{{ {WRITERS[verb].format(name)} && echo later; }} >>log 7>&1")
    content = log.read_bytes()
    assert content.startswith(b"earlier\n") and content.endswith(b"later\n")
    assert (MAGIC if verb in RECORDERS else b"work_a") in content or b"<html" in content
    assert log.stat().st_ino == inode and not list(kymo.folder.glob("*.old"))


def test_a_recording_through_a_descriptor_is_whole_and_has_its_summary(kymo):
    done = kymo.shell("$KYMO record -o /dev/fd/3 echo hello 3>out.kymo")
    assert done.stdout == "hello\n" and "the program exited" in done.stderr
    assert kymo.info("out.kymo")["complete"]
    assert not (kymo.folder / "out.kymo.old").exists()


def test_root_renames_no_device(root_kymo):
    private_dev = """mkdir dev && mount -t tmpfs none dev && mknod -m 666 dev/null c 1 3 &&
        ln -s /proc/self/fd dev/fd && ln -s /proc/self/fd/1 dev/stdout && mount --bind dev /dev"""
    script = f"""{private_dev} || exit 77
        {root_kymo.binary} record -q -o /dev/stdout true >first.kymo &&
        {root_kymo.binary} record -q -o /dev/fd/3 true 3>second.kymo &&
        test -c /dev/null && ls /dev"""
    if root_kymo.execute("unshare", "--mount", "true", status=None).returncode:
        pytest.skip("needs a mount namespace")
    done = root_kymo.execute("unshare", "--mount", "--propagation", "private", "sh", "-c", script)
    assert done.stdout.split() == ["fd", "null", "stdout"]
    assert root_kymo.info("first.kymo")["complete"] and root_kymo.info("second.kymo")["complete"]


@pytest.mark.parametrize("verb", STREAMERS)
def test_a_named_pipe_stays_one(kymo, verb):
    kymo.shell(f"mkfifo pipe; cat pipe >copy & {WRITERS[verb].format('pipe')} && wait $!")
    assert (kymo.folder / "pipe").is_fifo() and (kymo.folder / "copy").stat().st_size


@pytest.mark.parametrize("number", range(3, 7))
def test_a_descriptor_that_was_not_passed_is_not_one_of_kymos_own(kymo, number):
    script = f"$KYMO merge -o /dev/fd/{number} a.kymo b.kymo"
    assert "Bad file descriptor" in refusal(kymo, script, 1)


@pytest.mark.parametrize("verb", RECORDERS)
def test_a_recording_replaces_no_other_file_that_has_content(kymo, verb):
    line, status = RECORDERS[verb]
    kymo.write("data", "a thesis")
    assert "data: it is not a recording" in refusal(kymo, line.format("data"), status)
    kymo.write("c.kymo.old", "a thesis")
    assert "c.kymo.old, which is not a recording" in refusal(kymo, line.format("c.kymo"), status)


@pytest.mark.parametrize("verb", RECORDERS)
def test_a_recording_keeps_the_one_that_it_replaces(kymo, verb):
    earlier = (kymo.folder / "c.kymo").read_bytes()
    kymo.shell(WRITERS[verb].format("c.kymo"))
    assert (kymo.folder / "c.kymo.old").read_bytes() == earlier
    kymo.shell(": >c.kymo; " + WRITERS[verb].format("c.kymo"))
    assert (kymo.folder / "c.kymo.old").read_bytes() == earlier
    assert (kymo.folder / "c.kymo").read_bytes().startswith(MAGIC)
    assert mode_of(kymo.folder / "c.kymo") == 0o600


@pytest.mark.parametrize("damage", [b"", b"XXXX"])
@pytest.mark.parametrize("verb", PRODUCERS)
def test_only_a_recording_replaces_a_recording(kymo, verb, damage):
    kymo.write("c.kymo", damage + (kymo.folder / "c.kymo").read_bytes()[len(damage) :])
    assert "c.kymo: it is a recording" in refusal(kymo, WRITERS[verb].format("c.kymo"), 2)


@pytest.mark.parametrize(
    "prepare, script, status",
    [
        ("ln a.kymo x", "$KYMO merge -o x a.kymo b.kymo", 2),
        ("cp a.kymo x", "$KYMO merge -o x a.kymo x", 2),
        ("cp b.kymo a.kymo.old", "$KYMO merge -o a.kymo a.kymo.old c.kymo", 2),
        ("cp stacks.folded a.kymo.old", "$KYMO import a.kymo.old -o a.kymo", 2),
        ("", "$KYMO import - -o stacks.folded <stacks.folded", 2),
        ("", "$KYMO export a.kymo --to folded >>a.kymo", 2),
        ("cp /bin/true x", "$KYMO record -o x ./x", 125),
        ("", "$KYMO record -o a.kymo cat a.kymo", 125),
        ("ln -s a.kymo x", "$KYMO record -o a.kymo dd if=x", 125),
        ("cp b.kymo a.kymo.old", "$KYMO record -o a.kymo sh -c 'wc <a.kymo.old;:'", 125),
        ("", "$KYMO record -o a.kymo cat <a.kymo", 125),
        (": >x", "$KYMO record -o x echo hello >x", 125),
        ("", "exec 5<a.kymo; $KYMO record -o a.kymo --duration 1ms -p $$ 5<&-; exit $?", 125),
        ("cp /bin/dd x; $KYMO record -q ./x if=/dev/zero count=300000", "$KYMO view -o x", 2),
        ("echo 'int x;' >x.c", "$KYMO cc --count gcc -c x.c -o a.kymo", 2),
    ],
)
def test_no_input_is_replaced(kymo, prepare, script, status):
    kymo.shell(f"{{ {prepare or ':'}; }} >/dev/null")
    assert "will not write" in refusal(kymo, script, status)


@pytest.mark.parametrize("mode", [0o600, 0o640])
@pytest.mark.parametrize("verb", WRITERS)
def test_a_replaced_file_keeps_its_mode(kymo, verb, mode):
    kymo.shell("umask 022; " + WRITERS[verb].format("out"))
    assert mode_of(kymo.folder / "out") == (0o600 if verb in RECORDERS else 0o644)
    (kymo.folder / "out").chmod(mode)
    kymo.shell("umask 022; " + WRITERS[verb].format("out"))
    assert mode_of(kymo.folder / "out") == mode


@pytest.mark.parametrize("line", ["record -o out true", "export --to csv -o out"])
def test_root_leaves_a_file_with_its_owner(root_kymo, line):
    root_kymo.record("true")
    root_kymo.run(*line.split())
    os.chown(root_kymo.folder / "out", NOBODY, NOBODY)
    root_kymo.run(*line.split())
    status = (root_kymo.folder / "out").stat()
    assert (status.st_uid, status.st_gid) == (NOBODY, NOBODY)


@pytest.mark.parametrize("has_tmpfile", [True, False])
def test_an_access_list_is_kept_and_opens_nothing_to_the_group(kymo, has_tmpfile):
    owner, named_user, group, mask, others, anyone = 0x01, 0x02, 0x04, 0x10, 0x20, 2**32 - 1
    entries = [(owner, 6, anyone), (named_user, 4, NOBODY - 1), (group, 0, anyone)]
    entries += [(mask, 4, anyone), (others, 0, anyone)]
    rights = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    kymo.shell("cp c.kymo own; mv own c.kymo")
    os.setxattr(kymo.folder / "c.kymo", "system.posix_acl_access", rights)
    wrapper = "" if has_tmpfile else kymo.build("without_tmpfile.c")
    kymo.shell(f"{wrapper} $KYMO merge -o c.kymo a.kymo")
    assert os.getxattr(kymo.folder / "c.kymo", "system.posix_acl_access") == rights


def test_a_group_that_cannot_be_kept_hands_its_rights_to_no_other(kymo, root_kymo):
    page = kymo.write("page.html", "for one group")
    os.chown(page, kymo.uid, NOBODY - 1)
    page.chmod(0o640)
    kymo.run("view", "a.kymo", "-o", "page.html")
    assert mode_of(page) == 0o600


@pytest.mark.parametrize("verb", [*WRITERS, "parquet"])
def test_a_dangling_link_is_followed(kymo, verb):
    kymo.shell("mkdir far; ln -s target far/hop; ln -s far/hop link")
    kymo.shell(WRITERS.get(verb, "$KYMO export a.kymo --to parquet -o {}").format("link"))
    assert (kymo.folder / "link").is_symlink() and (kymo.folder / "far/hop").is_symlink()
    assert (kymo.folder / "far/target").stat().st_size


def begin(kymo, stack, number, *options):
    """Starts a recorder whose program exits with `number`, once its input ends."""
    script = f"echo started; read line; exit {number}"
    recorder = stack.enter_context(kymo.start(*options, "--", "sh", "-c", script, stdin=-1))
    assert recorder.stdout.readline() == "started\n"
    return recorder


@pytest.mark.parametrize("options", [[], ["--last", "10s"]])
def test_three_recorders_in_one_folder_keep_and_tell_of_their_own(kymo, options):
    with contextlib.ExitStack() as stack:
        recorders = {
            number: begin(kymo, stack, number, "record", *options) for number in (11, 12, 13)
        }
        summaries = {number: recorder.communicate()[1] for number, recorder in recorders.items()}
    names = set()
    for number, summary in summaries.items():
        assert re.search(rf"exited with( status)? {number}\b", summary)
        name = re.search(r"wrote (\S+)", summary)[1]
        assert kymo.info(name)["exit_status"] == number
        assert name == "profile.kymo" or f"this recording is {name}, and not profile" in summary
        names.add(name)
    assert names == {"profile.kymo", "profile.2.kymo", "profile.3.kymo"}


def test_a_recording_in_progress_is_neither_replaced_nor_pruned(kymo):
    with contextlib.ExitStack() as stack:
        begin(kymo, stack, 0, "record", "-o", "live.kymo")
        begin(kymo, stack, 0, "record", "--rotate", "1000s", "-o", "app.kymo")
        (part,) = wait_for(lambda: list(kymo.folder.glob("app.*")))
        wait_for((kymo.folder / "live.kymo").exists)
        line = kymo.refuses("merge", "-o", "live.kymo", "a.kymo", status=1)
        assert "another kymo is writing it" in line
        kymo.record("true", flags=["--rotate", "1000s", "--keep", 1, "-o", "app.kymo"])
        assert part.exists()


def test_watch_follows_its_own_recorder(kymo):
    with contextlib.ExitStack() as stack:
        begin(kymo, stack, 0, "record")
        wait_for((kymo.folder / "profile.kymo").exists)
        live = kymo.run("watch", "--format=json", "--interval=50ms", "--", "sleep", 0.2).stdout
        assert (
            live == kymo.run("watch", "--format=json", "--interval=50ms", "profile.2.kymo").stdout
        )
    assert kymo.info("profile.2.kymo")["command"] == "sleep 0.2"


def test_a_linked_program_writes_by_the_same_rules(kymo):
    build_linked(kymo, "requests.c")
    kymo.write("data", "a thesis")
    assert "not a recording" in refusal(kymo, "KYMO_OUTPUT=data ./requests 10", 0)
    assert not kymo.shell("KYMO_OUTPUT=/dev/fd/5 ./requests 10 5>five.kymo").stderr
    assert kymo.info("five.kymo")["complete"]
    kymo.shell("KYMO_OUTPUT=/dev/stdout ./requests 10 >>data")
    assert (kymo.folder / "data").read_bytes().startswith(b"a thesis" + MAGIC)


def has_output_open(process, folder):
    with contextlib.suppress(FileNotFoundError):
        links = Path(f"/proc/{process.pid}/fd").iterdir()
        return any(os.readlink(link).startswith(f"{folder}/") for link in links)


@pytest.fixture(scope="module")
def large(make_kymo):
    """A user whose profile.kymo takes a good part of a second to export."""
    kymo = make_kymo()
    build_linked(kymo, "requests.c")
    kymo.record("./requests", 400_000)
    return kymo


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("kind", ["chrome", "sqlite", "parquet"])
def test_an_export_that_is_killed_leaves_no_draft(large, kind, number):
    large.shell(f"rm -rf {kind}; mkdir {kind}")
    folder = large.folder / kind
    with large.start("export", "--to", kind, "-o", f"{kind}/out") as running:
        table = "out/kymo_process_events" if kind == "parquet" else ""
        wait_for(lambda: has_output_open(running, folder / table))
        running.send_signal(number)
        assert running.wait() == -number
    assert not [path for path in folder.rglob("*") if not path.is_dir()]


def test_an_import_that_is_killed_leaves_no_draft(kymo):
    kymo.shell("mkdir out")
    with kymo.start("import", "-", "-o", "out/new.kymo", stdin=-1) as running:
        wait_for(lambda: has_output_open(running, kymo.folder / "out"))
        running.kill()
    assert not os.listdir(kymo.folder / "out")


@SMALL_ADDRESS_SPACE
@pytest.mark.parametrize("line", ["view", "export --to pprof", "export --to speedscope"])
def test_a_reader_that_runs_out_of_memory_says_so_and_leaves_nothing(kymo, line):
    weights = {f"main;f{i % 300};{'g' * 200}{i}": 1 for i in range(30_000)}
    Recording().samples(weights).save(kymo)
    before = set(os.listdir(kymo.folder))
    failures = 0
    for mebibytes in range(4, 400, 3):

        def limit():
            resource.setrlimit(resource.RLIMIT_DATA, (mebibytes << 20, mebibytes << 20))

        done = kymo.run(*line.split(), "-o", "out", preexec_fn=limit, status=None)
        if done.returncode == 0:
            break
        assert done.returncode == 1 and "kymo: out of memory" in done.stderr
        assert set(os.listdir(kymo.folder)) == before
        failures += 1
    assert failures and (kymo.folder / "out").stat().st_size


@pytest.mark.parametrize("verb", WRITERS)
def test_a_file_system_without_nameless_files_keeps_the_rules(kymo, verb):
    wrapper = kymo.build("without_tmpfile.c")
    line = f"{wrapper} {WRITERS[verb].format('out/new')}"
    kymo.shell(f"mkdir out && {line} && chmod 640 out/new && {line}")
    kept = {"new.old"} if verb in RECORDERS else set()
    assert set(os.listdir(kymo.folder / "out")) == {"new"} | kept
    assert mode_of(kymo.folder / "out/new") == 0o640
    if verb in RECORDERS:
        assert "incomplete" not in kymo.run("info", "out/new").stdout
    else:
        kymo.shell(WRITERS[verb].format("usual"))
        assert (kymo.folder / "out/new").read_bytes()[:16] == contents(kymo)["usual"][:16]


@pytest.mark.parametrize("flags", [[], ["--last", "9s"]], ids=["whole", "last"])
def test_a_file_that_the_program_makes_is_not_shared_with_the_recording(kymo, flags):
    done = kymo.run("record", "-q", *flags, "-o", "out", "sh", "-c", "sleep 0.1; seq 3 > out")
    assert (kymo.folder / "out").read_text() == "1\n2\n3\n"
    assert kymo.info(re.search(r"out\S*\.2", done.stderr)[0])["complete"]


def test_a_name_that_the_program_only_mentions_is_the_recording_s_in_the_end(kymo):
    before = set(os.listdir(kymo.folder))
    done = kymo.run("record", "-q", "-o", "build", "sh", "-c", "sleep 0.1; ! test -e build")
    assert done.stderr == "" and set(os.listdir(kymo.folder)) - before == {"build"}
    assert kymo.info("build")["complete"]


@pytest.mark.parametrize("script", ["rm out/*", "rm -r out", "rm -r out; mkdir out"])
def test_a_recording_that_the_program_removes_is_put_back(kymo, script):
    kymo.execute("mkdir", "out")
    wait = "until [ -e out/* ]; do sleep 0.01; done"
    kymo.run("record", "-o", "out/run.kymo", "sh", "-c", f"{wait}; {script}")
    assert os.listdir(kymo.folder / "out") == ["run.kymo"]
    assert kymo.info("out/run.kymo")["complete"]
    assert stat.S_IMODE((kymo.folder / "out/run.kymo").stat().st_mode) == 0o600
