"""A debuginfod server that is slow or dead costs a few seconds once, and the user is told."""

import contextlib
import http.server
import re
import socket
import threading

import pytest
from harness import wait_for

# Left to itself, libdebuginfod waits for minutes. This leaves room for a loaded machine.
MOST_SECONDS = 20
WARNING = "kymo gave up on debuginfod"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        content = server.files.get(self.path)
        with contextlib.suppress(ConnectionError):
            if server.manner == "silent":
                server.has_ended.wait()
            elif server.manner == "trickling":
                self.begin(1 << 30)
                while not server.has_ended.wait(0.05):
                    self.wfile.write(bytes(1000))
            elif server.has_ended.wait(server.delay) or not content:
                self.send_error(404)
            else:
                self.begin(len(content))
                self.wfile.write(content)

    def begin(self, size):
        self.send_response(200)
        self.send_header("Content-Length", str(size))
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.manner, server.delay, server.requests, server.files = "sound", 0, [], {}
        server.has_ended = threading.Event()
        server.env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}"}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.has_ended.set()
        server.shutdown()


def build_stripped(kymo, server, name, flags=""):
    """Builds cpu_split, and leaves its symbols with the server alone."""
    kymo.build("cpu_split.c", f"gcc -O2 -g {flags} cpu_split.c -o {name}")
    program = f"./{name}"
    build_id = re.search(r"Build ID: (\w+)", kymo.execute("readelf", "-n", program).stdout)[1]
    server.files[f"/buildid/{build_id}/debuginfo"] = (kymo.folder / program).read_bytes()
    kymo.execute("strip", program)
    return program


def promptly(kymo, *arguments, **options):
    with kymo.start(*arguments, **options) as running:
        output, errors = running.communicate(timeout=MOST_SECONDS)
    assert running.returncode == 0, errors
    return " ".join((output + errors).split())


@pytest.mark.parametrize("manner", ["silent", "trickling"])
def test_a_server_that_never_finishes_is_asked_once(kymo, server, manner):
    first = build_stripped(kymo, server, "first")
    second = build_stripped(kymo, server, "second", "-fno-plt")
    local = kymo.build("cpu_split.c")
    server.manner = manner
    script = f"{first} 50; {second} 50; {local} 50"
    told = promptly(kymo, "record", "--archive", "sh", "-c", script, env=server.env)
    assert told.count(WARNING) == 1 and "DEBUGINFOD_MAXTIME" in told
    assert len(server.requests) == 1
    assert kymo.stacks().total("main", "burn_60") > 0
    assert any(WARNING in warning for warning in kymo.info()["warnings"])


def test_slow_answers_share_one_wait(kymo, server):
    programs = [
        build_stripped(kymo, server, f"copy{i}", f"-Wl,--build-id=0x{i:040}") for i in range(12)
    ]
    server.files.clear()
    server.delay = 2
    script = "; ".join(f"{program} 20" for program in programs)
    assert WARNING in promptly(kymo, "record", "sh", "-c", script, env=server.env)
    assert len(server.requests) <= 2


def test_local_code_is_named_while_a_download_hangs(kymo, server):
    stripped = build_stripped(kymo, server, "stripped")
    local = kymo.build("cpu_split.c")
    server.manner = "silent"
    env = server.env | {"DEBUGINFOD_MAXTIME": "600"}
    script = f"{stripped} 50; {local} 50; echo done; read line"
    with kymo.start("record", "sh", "-c", script, env=env, stdin=-1) as recorder:
        while recorder.stdout.readline() not in ("done\n", ""):
            continue
        wait_for(lambda: "burn_60" in kymo.run("report", status=None).stdout, MOST_SECONDS)
        assert server.requests and WARNING not in kymo.run("info").stdout
        server.has_ended.set()
        recorder.communicate("\n")


def test_giving_up_does_not_spoil_the_next_run(kymo, server):
    program = build_stripped(kymo, server, "stripped")
    server.manner = "silent"
    env = server.env | {"DEBUGINFOD_MAXTIME": "1"}
    assert "more than 1 s" in promptly(kymo, "record", program, 50, env=env)
    server.manner = "sound"
    assert WARNING not in promptly(kymo, "record", program, 50, env=server.env)
    assert kymo.stacks().is_always("main", "burn_60")


def test_a_refused_connection_is_told_and_earlier_downloads_still_serve(kymo, server):
    fetched = build_stripped(kymo, server, "fetched")
    other = build_stripped(kymo, server, "other", "-fno-plt")
    kymo.record(fetched, 50, env=server.env)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        told = promptly(kymo, "record", "sh", "-c", f"{other} 50; {fetched} 50", env=env)
    assert f"{WARNING} (Connection refused)" in told
    assert kymo.stacks().total("main", "burn_60") > 0


@pytest.mark.parametrize("line", ["view", "report --all-functions"])
def test_a_reader_gives_up_too(kymo, server, line):
    kymo.record(build_stripped(kymo, server, "stripped"), 100)
    server.manner = "silent"
    assert WARNING in promptly(kymo, *line.split(), env=server.env)
    assert len(server.requests) == 1


def test_the_file_that_dwz_shares_is_fetched_too(kymo, server):
    program = kymo.build("split_dwarf.c", "gcc -O2 -g split_dwarf.c")
    kymo.shell("cp split_dwarf twin; dwz -m shared -M /absent/shared.debug split_dwarf twin")
    for name in ("split_dwarf", "shared"):
        build_id = re.search(r"Build ID: (\w+)", kymo.execute("readelf", "-n", name).stdout)[1]
        server.files[f"/buildid/{build_id}/debuginfo"] = (kymo.folder / name).read_bytes()
    kymo.shell("strip split_dwarf; rm shared")
    kymo.record(program, 40, env=server.env)
    assert kymo.stacks().is_always("main", "outer", "inner_a") and not kymo.info()["warnings"]
