"""Other tools' own readers. Each `functions_by_*` gives {function: (self, total)}."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter

import pytest
from harness import ROOT, wait_for

WEB = ROOT / "web"
PROFILER_CLI = WEB / "node_modules" / ".bin" / "profiler-cli"
DUCKDB = ROOT / "build" / "duckdb" / "bin" / "duckdb"


def output(*command, env=None, **options):
    done = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        errors="replace",
        timeout=120,
        env=os.environ | (env or {}),
        **options,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


def functions_of(stacks):
    own, total = Counter(), Counter()
    for frames, weight in stacks.stacks:
        own[frames[-1]] += weight
        total.update(dict.fromkeys(frames, weight))
    return {name: (own[name], total[name]) for name in total}


def added_up(rows):
    own, total = Counter(), Counter()
    for name, own_weight, total_weight in rows:
        own[name] += own_weight
        total[name] += total_weight
    return {name: (own[name], total[name]) for name in total if total[name]}


def pprof(path, *options):
    scratch = {"PPROF_TMPDIR": str(path.parent), "HOME": str(path.parent)}
    return output("go", "tool", "pprof", "-symbolize=none", *options, path, env=scratch)


def functions_by_pprof(path, metric, *options):
    """pprof takes the unit "B" to mean "as it is" for what is not bytes."""
    unit = "ns" if metric in ("cpu", "wait", "wall", "io_time") else "B"
    whole = ["-top", "-nodefraction=0", "-nodecount=0", f"-unit={unit}"]
    text = pprof(path, *whole, f"-sample_index={metric}", *options)
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", text, re.M)
    return added_up(
        (re.sub(r" \((partial-)?inline\)$", "", name), int(own), int(total))
        for own, total, name in rows
    )


def functions_by_callgrind(path, metric):
    def column(*options):
        shown = [f"--show={metric}", f"--sort={metric}", "--threshold=100", "--auto=no"]
        text = output("callgrind_annotate", *shown, "--show-percs=no", *options, path)
        rows = re.findall(r"^ *([\d,]+) +[^:\n]*:(.*) \[.*\]$", text, re.M)
        return [(name, int(weight.replace(",", ""))) for weight, name in rows if name != "[root]"]

    own = [(name, weight, 0) for name, weight in column()]
    return added_up(own + [(name, 0, weight) for name, weight in column("--inclusive=yes")])


def by_viewer(kind, path):
    output(ROOT / "scripts" / "web_tools.sh")
    return json.loads(output("node", WEB / "tests" / "read_export.js", kind, path))


def functions_by_speedscope(path):
    return added_up(row for each in by_viewer("speedscope", path) for row in each["functions"])


class Firefox:
    """The Firefox Profiler's own command line, which keeps a profile in a daemon of its own."""

    def __init__(self, path):
        output(ROOT / "scripts" / "web_tools.sh")
        self.path = path
        self.env = {
            "PROFILER_CLI_SESSION_DIR": str(path.parent / "pq"),
            "PROFILER_CLI_NO_SYMBOLICATE": "1",
        }

    def run(self, *arguments):
        return output(PROFILER_CLI, *arguments, "--session", "only", env=self.env)

    def ask(self, what, thread=0, *options):
        return json.loads(self.run("thread", what, "--thread", f"t-{thread}", "--json", *options))

    def functions(self, thread=0, scale=1):
        return added_up(
            (row["name"], round(row["selfSamples"] * scale), round(row["totalSamples"] * scale))
            for row in self.ask("functions", thread, "--limit", 100000)["functions"]
        )

    def is_loaded(self):
        assert self.daemon.poll() is None
        # `status` is for a session whose daemon has written its description.
        if not any((self.path.parent / "pq").glob("*.json")):
            return False
        command = [PROFILER_CLI, "status", "--session", "only"]
        return not subprocess.run(
            command, env=os.environ | self.env, capture_output=True
        ).returncode

    def __enter__(self):
        # Its own `load` gives the daemon half a second to start, which a busy machine overruns.
        command = [PROFILER_CLI, "--daemon", self.path, "--session", "only"]
        self.daemon = subprocess.Popen(command, env=os.environ | self.env)
        try:
            wait_for(self.is_loaded, 60)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.daemon.terminate()
        self.daemon.wait()


def sqlite(path, query):
    rows = json.loads(output("sqlite3", "-json", path, query) or "[]")
    return [tuple(row.values()) for row in rows]


def find_duckdb():
    found = shutil.which("duckdb") or (DUCKDB.exists() and DUCKDB)
    if not found and not shutil.which("micromamba"):
        pytest.skip("needs duckdb, or micromamba to install it")
    if not found:
        channel = ["-c", "conda-forge", "--override-channels"]
        output("micromamba", "create", "-y", "-q", "-p", DUCKDB.parents[1], *channel, "duckdb-cli")
    return found or DUCKDB


def duckdb(folder, query):
    """In the query, {NAME} is that table of the dataset in `folder`."""
    query = re.sub(r"\{([^}]+)\}", r"read_parquet('\1/*/*/*.parquet', union_by_name = 1)", query)
    copy = f"COPY ({query}) TO '/dev/stdout' (FORMAT json, USE_TMP_FILE false)"
    lines = output(find_duckdb(), "-bail", "-c", copy, cwd=folder).split("\n")
    return [tuple(json.loads(line).values()) for line in lines if line.strip()]
