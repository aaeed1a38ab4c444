"""Secrets in command lines reach no recording, page or export, and other arguments are kept."""

import base64
import random
import re
import shlex
import string
import struct
import zlib

import pytest
import spec_reader
from foreign_writers import PerfData
from harness import Started
from linked import build_linked, sql
from spec_writer import Recording

SECRET = "hunter2xyz"
STRINGS_CHUNK = 2

# @@ is the secret. These take one that has any characters at all.
WHOLE_FORMS = [
    "env API_TOKEN=@@ app",
    "env PGPASSWORD=@@",
    "env AWS_SECRET_ACCESS_KEY=@@",
    "env SECRET_KEY_BASE=@@",
    "env STRIPE_KEY=@@",
    "env MYSQL_PWD=@@",
    "env DB_PASSWORD_2=@@",
    "app --password=@@",
    "app --password @@ input",
    "app -passphrase @@",
    "app --api-key @@",
    "app --clientSecret=@@",
    "app --db-pass=@@",
    "java -Dx.secret=@@",
    "java -Djavax.net.ssl.keyStorePassword=@@",
    "docker run --env=GITHUB_TOKEN=@@",
    "docker login -p @@",
    "mysql -u root -p@@",
    "sshpass -p @@ ssh host",
    "redis-cli -a @@",
    "curl -su admin:@@",
    "curl --user admin:@@",
    "openssl rsa -passin pass:@@",
    "aws configure set aws_secret_access_key @@",
]
# These have a syntax of their own, in which a secret must be plain.
FIELD_FORMS = [
    "psql postgres://me:@@@db:5432/orders",
    "env DATABASE_URL=redis://:@@@cache",
    "app --dsn me:@@@tcp(db)/orders",
    "curl https://host/path?a=1&access_token=@@&b=2",
    "curl https://host/?key=@@",
    "curl https://host/?X-Amz-Signature=@@",
    "curl -H 'Authorization: Bearer @@'",
    "curl -H 'authorization:Basic @@'",
    "wget '--header=X-Api-Key: @@'",
    "curl -H 'Cookie: a=1; session=@@'",
    "git -c 'http.extraHeader=Authorization: Bearer @@' fetch",
    """curl -d '{"user":"me","password":"a @@"}'""",
    "app 'Server=db;User Id=me;Password=a @@;Timeout=5'",
    "app 'Driver=x;PWD={a;@@}'",
    "psql 'host=db password=@@ dbname=orders'",
    "app jdbc:mysql://db/orders?user=me&password=@@",
    "mount -o user=me,password=@@",
    """psql -c "ALTER USER me PASSWORD 'a @@'" """,
    """python3 -c 'connect(host, password = "a @@")'""",
    "git clone https://ghp_@@0123456789@github.com/a/b",
    "app ghp_@@0123456789",
]
ORDINARY = [
    "app --max-tokens=5 --keyboard=us --tokenizer bpe --token-limit 100 --passes=3",
    "sort --key=2 -k 3,3n -u a:b",
    "ffmpeg -pass 1 --auth=none",
    "app --password-file secrets.txt --no-password orders --password-stdin",
    "psql --password -h db",
    "mkdir -p src/token",
    "ssh -p 22 me@host",
    "docker run -u 1000:1000 -p 80:80 image:tag@sha256:0123",
    "curl http://host:8080/a@b?monkey=1 ssh://git@host/a",
    "gcc -O2 -c token.c secret.c -o password",
    "grep -r password src",
    "env PWD=/home/me AUTHOR=me app --sort-key=name --key=server.pem --bypass=cache",
    "gdb -ex 'break Token::parse'",
]


def as_recorded(kymo, commands):
    """Returns what a reader makes of the command lines of an older recording."""
    rows = [(i, i + 1, 100 + i, "app", command) for i, command in enumerate(commands)]
    columns = "time:time process:u32 pid:u32 name:string command:string"
    Recording().add("kymo_process_events", columns, rows).save(kymo)
    return [line for line, in sql(kymo, "SELECT command FROM kymo_process_events ORDER BY time")]


def stored_text(kymo, name="profile.kymo"):
    """Every string in the file, used or not, by a reader that masks nothing."""
    chunks = spec_reader.chunks((kymo.folder / name).read_bytes())
    strings = ((count, payload) for kind, _, count, payload in chunks if kind == STRINGS_CHUNK)
    return "\n".join(payload.text() for count, payload in strings for _ in range(count))


def page_text(page):
    data = zlib.decompress(base64.b64decode(re.search(r'id="data">([^<]*)', page)[1]))
    return page + data.decode(errors="replace")


def filled(form, secret):
    return [word.replace("@@", secret, 1) for word in shlex.split(form)]


def in_script(words, generator):
    script = generator.choice(["{}", "cd /; {} | wc", "(true&&{})>out", "exec {};:"])
    shell = generator.choice([["sh", "-c"], ["/bin/bash", "-ec"], ["sudo", "sh", "-c"]])
    return [*shell, script.format(shlex.join(words))]


def test_every_form_of_secret_is_masked_at_any_depth_and_no_other_word(kymo):
    generator = random.Random(15)
    cases = []
    for form in (WHOLE_FORMS + FIELD_FORMS) * 20:
        marks = ["".join(generator.choices(string.ascii_letters, k=9)) for _ in range(2)]
        odd = " \t'\"\\$;&|<>()@:/=%*#{}é" if form in WHOLE_FORMS else "_-."
        words = filled(form, "".join(generator.choices(odd, k=generator.randrange(4))).join(marks))
        words += ["--jobs=4", "last.txt"]
        for _ in range(generator.randrange(4)):
            words = in_script(words, generator)
        cases.append((shlex.join(words), marks))
    lines = as_recorded(kymo, [line for line, _ in cases])
    for (line, marks), masked in zip(cases, lines, strict=True):
        assert not any(mark in masked for mark in marks), line
        assert "***" in masked and "--jobs=4 last.txt" in masked, line
    assert as_recorded(kymo, lines) == lines


def test_ordinary_arguments_are_kept_as_they_are(kymo):
    generator = random.Random(15)
    scripts = [shlex.join(in_script(shlex.split(line), generator)) for line in ORDINARY]
    assert as_recorded(kymo, ORDINARY + scripts) == ORDINARY + scripts


def test_any_text_is_masked_without_harm(kymo):
    generator = random.Random(15)
    pieces = [*" '\"\\=:;&@{}/-", "://", "token", "sh -c ", "Bearer ", "curl -u", "2", "***"]
    lines = ["".join(generator.choices(pieces, k=generator.randrange(1, 30))) for _ in range(3000)]
    lines = [f"app --password={SECRET} {line}" for line in lines]
    assert all(line.startswith("app --password=*** ") for line in as_recorded(kymo, lines))


def test_the_program_gets_its_secret_and_the_file_does_not(kymo):
    child = f"API_TOKEN={SECRET} sh -c 'sleep 0.3; echo $API_TOKEN $1' child --password={SECRET}"
    done = kymo.record("sh", "-c", f"{child}; :", flags=["--comment", f"TOKEN={SECRET}"])
    assert done.stdout == f"{SECRET} --password={SECRET}\n"
    stored = stored_text(kymo)
    assert SECRET not in stored + done.stderr and "API_TOKEN=*** sh" in stored
    commands = [line for line, in sql(kymo, "SELECT command FROM kymo_processes")]
    assert "sh -c 'sleep 0.3; echo $API_TOKEN $1' child --password=***" in commands


@pytest.mark.parametrize("flags", [["--last", "5s"], ["--rotate", "100ms"], ["--sampler", "timer"]])
def test_every_way_of_recording_masks(kymo, flags):
    kymo.record("sh", "-c", "sleep 0.25; :", f"--token={SECRET}", flags=flags)
    stored = [stored_text(kymo, path.name) for path in kymo.folder.glob("*.kymo")]
    assert stored and all("--token=***" in text and SECRET not in text for text in stored)


@pytest.mark.parametrize(
    "title, shown",
    [
        (f"db --token={SECRET} idle", "db --token=*** idle"),
        (f"db --token=1 {'x' * 4060} db://me:{SECRET * 9}@host", "..."),
    ],
    ids=["title", "cut"],
)
def test_the_title_of_a_process_that_is_attached_to_is_masked(kymo, title, shown):
    script = "$0 = $ARGV[0]; $| = 1; print qq(ready\\n); <STDIN>"
    room = {"ROOM_FOR_THE_TITLE": "x" * len(title)}
    with Started(["perl", "-e", script, title], **kymo.options(env=room, stdin=-1)) as running:
        running.stdout.readline()
        kymo.run("record", "-p", running.pid, "--duration", "50ms")
    stored = stored_text(kymo)
    assert shown in stored and SECRET[:4] not in stored


def test_a_program_that_records_itself_masks(kymo):
    build_linked(kymo, "requests.c")
    kymo.execute("./requests", 10, f"--token={SECRET}", env={"KYMO_OUTPUT": "profile.kymo"})
    kymo.write("counted.c", "int main(void) { return 0; }")
    kymo.shell(f"$KYMO cc --count gcc counted.c -o counted && ./counted --token={SECRET}")
    (counts,) = kymo.folder.glob("counted.*.kymo")
    for stored in (stored_text(kymo), stored_text(kymo, counts.name)):
        assert "--token=***" in stored and SECRET not in stored


def test_an_imported_command_is_masked(kymo):
    words = [word.encode() + b"\0" for word in ("perf", "record", "app", "--token", f"a {SECRET}")]
    command = struct.pack("<I", len(words))
    command += b"".join(struct.pack("<I", len(word)) + word for word in words)
    perf = PerfData((1, 0))
    data = perf.name(1, 7, "app") + perf.sample(2, 7, [2**64 - 512, 0x1000], 1000)
    kymo.write("perf.data", perf.file(data, {11: command}))
    kymo.run("import", "perf.data")
    stored = stored_text(kymo)
    assert "app --token ***" in stored and SECRET not in stored


def test_nothing_that_is_made_of_an_older_recording_holds_its_secrets(kymo):
    line = f"app --password={SECRET}"
    older = Recording(threads=[f"pass={SECRET}"]).samples({"main;work": 5})
    older.add("kymo_settings", "name:string value:string", [("command", line)])
    older.add("kymo_warnings", "time:time message:string", [(0, f"{line} was still running")])
    columns = "time:time process:u32 pid:u32 name:string command:string"
    older.add("kymo_process_events", columns, [(0, 1, 100, "app", f"{line} child")])
    older.save(kymo)
    kymo.run("merge", "-o", "merged.kymo", "profile.kymo")
    assert SECRET in stored_text(kymo)
    for name in ("profile.kymo", "merged.kymo"):
        kinds = ("svg", "chrome", "firefox", "speedscope", "callgrind")
        for verb in ("info", "report --view processes", *(f"export --to {k}" for k in kinds)):
            done = kymo.run(*verb.split(), name)
            assert "--password=***" in done.stdout + done.stderr
            assert SECRET not in done.stdout + done.stderr
        page = page_text(kymo.run("view", name, "-o", "-").stdout)
        assert "--password=***" in page and SECRET not in page
        kymo.run("export", name, "--to", "sqlite", "-o", f"{name}.db")
        database = (kymo.folder / f"{name}.db").read_bytes()
        assert b"--password=***" in database and SECRET.encode() not in database
