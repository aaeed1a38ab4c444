"""Each fault gets one clear line and the contract's exit status, and nothing is lost."""

import random

import pytest
from spec_reader import last_rows_offset

VERBS = ["record", "report", "info", "export", "doctor"]
READERS = [["report"], ["info"], ["export", "--to", "folded"]]


@pytest.fixture
def recording(recorded):
    return (recorded.folder / "profile.kymo").read_bytes()


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["./missing"], 127, "cannot run ./missing"),
        (["no-such-command"], 127, "command not found"),
        (["./no-interpreter"], 127, "interpreter"),
        (["./plain"], 126, "Permission denied"),
        (["/tmp"], 126, "cannot run /tmp"),
        ([], 125, "no command"),
        (["--rat", "5", "true"], 125, "did you mean '--rate'"),
        (["--with-heap-tracing", "true"], 125, "'--heap'"),
        (["--rate", "0", "true"], 125, "--rate takes a whole number from 1"),
        (["--rate", "9x", "true"], 125, "not '9x'"),
        (["--rate"], 125, "--rate needs a value"),
        (["--quiet=yes", "true"], 125, "takes no value"),
        (["--sampler", "pref", "true"], 125, "did you mean 'perf'"),
        (["-o", "/proc/x", "touch", "ran"], 125, "cannot write /proc/x"),
        (["-o", "no/folder", "touch", "ran"], 125, "No such file"),
        (["-o", ".", "touch", "ran"], 125, "Is a directory"),
        (["-o", "/dev/full", "touch", "ran"], 125, "No space left"),
    ],
)
def test_a_failed_start_says_why_and_overwrites_nothing(kymo, arguments, status, message):
    files = {
        "profile.kymo": "\x89KYMO\r\n\x1a last",
        "profile.kymo.old": "\x89KYMO\r\n\x1a before",
        "plain": "",
        "no-interpreter": "#!/nowhere\n",
    }
    for name, content in files.items():
        kymo.write(name, content.encode("latin-1"))
    (kymo.folder / "no-interpreter").chmod(0o755)
    assert message in kymo.refuses("record", *arguments, status=status)
    left = {path.name: path.read_bytes().decode("latin-1") for path in kymo.folder.iterdir()}
    assert left == files


def test_the_program_runs_on_when_the_file_can_grow_no_more(kymo):
    program = kymo.build("cpu_split.c")
    kymo.record("true")
    limit_kib = (kymo.folder / "profile.kymo").stat().st_size // 1024
    done = kymo.shell(f"ulimit -f {limit_kib}; $KYMO record {program} 400", status=125)
    assert done.stdout == "ok\n"
    assert done.stderr.count("\n") == 1 and "cannot write profile.kymo" in done.stderr
    assert kymo.info()["complete"] is False


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["reprot"], "did you mean 'report'"),
        (["report", "--veiw", "tree"], "did you mean '--view'"),
        (["report", "--form", "csv"], "did you mean '--format'"),
        (["report", "--view", "fucntions"], "did you mean 'functions'"),
        (["report", "--view", "Tree"], "did you mean 'tree'"),
        (["report", "--metric", "cpi"], "did you mean 'cpu'"),
        (["report", "--format", "xml"], "choose from text, csv, json"),
        (["report", "-Z"], "unknown option '-Z'"),
        (["export"], "--to folded"),
        (["export", "--to", "foldde"], "did you mean 'folded'"),
        (["export", "--to", "folded", "-o", "profile.kymo"], "is the recording itself"),
        (["info", "one", "two"], "one file"),
    ],
)
def test_misuse_exits_with_2_and_suggests_the_nearest_name(recorded, arguments, message):
    assert message in recorded.refuses(*arguments, status=2)


@pytest.mark.parametrize("verb", READERS, ids=lambda verb: verb[0])
def test_a_file_that_cannot_be_read_at_all_is_named_with_the_cause(kymo, recording, verb):
    files = {
        "empty": (b"", "empty"),
        "stub": (recording[:50], "cut short"),
        "text": (b"hello\n" * 100, "not a kymo recording"),
        "perf.data": (b"PERFILE2" + bytes(500), "perf"),
        "newer": (recording[:8] + b"\x63\x00" + recording[10:], "format 99"),
    }
    for name, (content, cause) in files.items():
        kymo.write(name, content)
        message = kymo.refuses(*verb, name, status=1)
        assert message.startswith(f"kymo: {name}: ") and cause in message
    assert "profile.kymo: No such file" in kymo.refuses(*verb, status=1)
    assert "directory" in kymo.refuses(*verb, ".", status=1)


def test_a_file_cut_short_gives_its_start_with_a_warning_in_every_format(kymo, recorded, recording):
    kymo.write("profile.kymo", recording[: last_rows_offset(recording, "kymo_samples") + 50])
    stacks = kymo.stacks()
    assert 0 < stacks.whole < recorded.stacks().whole
    assert stacks.is_always("main", "burn_60")
    assert "incomplete" in kymo.run("report").stdout
    assert "incomplete" in kymo.run("report", "--format", "csv").stderr
    assert "incomplete" in kymo.run("export", "--to", "folded").stderr
    assert "incomplete" in kymo.report()["warnings"][0]


def test_a_damaged_file_gives_the_rest_and_says_what_was_skipped(kymo, recorded, recording):
    chance = random.Random(1)
    whole = recorded.stacks().whole
    for _ in range(25):
        at = chance.randrange(128, len(recording) - 100)
        kymo.write("profile.kymo", recording[:at] + chance.randbytes(20) + recording[at + 20 :])
        report = kymo.report()
        assert whole / 3 < sum(row["self"] for row in report["rows"]) <= whole
        assert "damaged: skipped" in report["warnings"][0]


def test_a_full_output_is_an_error(recorded):
    assert "No space left" in recorded.shell("$KYMO report >/dev/full", status=1).stderr
    assert "No space left" in recorded.refuses(
        "export", "--to", "folded", "-o", "/dev/full", status=1
    )


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_has_help_with_examples(kymo, verb):
    assert f"Examples:\n  kymo {verb}" in kymo.run(verb, "--help").stdout
    assert f"\n  {verb} " in kymo.run("--help").stdout
