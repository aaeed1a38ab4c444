"""Runs the real kymo binary on real programs, as a chosen user, and reads what it reports."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
NOBODY = 65534
MS = 1_000_000
# `./dev matrix` puts one toolchain in front of the machine's own.
PATH = ":".join(filter(None, [os.environ.get("KYMO_MATRIX_BIN"), "/usr/bin", "/bin"]))

# The assertions on a measured time that have failed in the current test.
missed_times = []


class measured_time:
    """Marks assertions on a measured time, which a machine that stalls can spoil.

    When one fails, the test goes on after the block. If nothing else fails, retries.py runs the
    test again. Only an `assert` written in the block itself is treated so: a failure in a function
    that it calls, such as a crash of kymo, is final. Keep counts and statuses out of the block."""

    def __enter__(self):
        pass

    def __exit__(self, kind, failure, trace):
        is_missed = kind is AssertionError and trace.tb_next is None
        if is_missed:
            missed_times.append(failure)
        return is_missed


class Stacks:
    """Folded stacks: a list of (frames from the root down, weight)."""

    def __init__(self, folded):
        lines = (line.rsplit(" ", 1) for line in folded.splitlines())
        self.stacks = [(frames.split(";"), int(weight)) for frames, weight in lines]
        self.whole = sum(weight for _, weight in self.stacks)

    def weight(self, accepts):
        return sum(weight for frames, weight in self.stacks if accepts(frames))

    def own(self, name):
        return self.weight(lambda frames: frames[-1] == name)

    def total(self, *chain):
        """The weight of the stacks that have these functions in this order, with any between."""

        def has_chain(frames):
            rest = iter(frames)
            return all(name in rest for name in chain)

        return self.weight(has_chain)

    def self_percent(self, name):
        return 100 * self.own(name) / self.whole

    def percent(self, *chain):
        return 100 * self.total(*chain) / self.whole

    def is_always(self, *chain):
        """Whether the last function ran, and only ever under the others."""
        return 0 < self.total(*chain) == self.total(chain[-1])

    def names(self):
        return {name for frames, _ in self.stacks for name in frames}

    def __repr__(self):
        heaviest = sorted(self.stacks, key=lambda stack: -stack[1])[:12]
        return "\n".join(f"{';'.join(frames[-8:])[-300:]} {weight}" for frames, weight in heaviest)


class Started(subprocess.Popen):
    def __exit__(self, failure, *details):
        """A test that has failed must not wait for a process that it would have ended."""
        if failure:
            self.kill()
        super().__exit__(failure, *details)


class Kymo:
    """One user, working in a folder of their own."""

    def __init__(self, binary, folder, uid):
        self.binary = str(binary)
        self.folder = folder
        self.uid = uid
        self.env = {"PATH": PATH, "HOME": str(folder), "LANG": "C.UTF-8"}

    def options(self, env=None, **more):
        """Keyword arguments with which `subprocess` runs something as this user."""
        options = {"cwd": self.folder, "env": self.env | (env or {})}
        if self.uid != os.geteuid():
            options |= {"user": self.uid, "group": self.uid, "extra_groups": []}
        if "input" not in more:
            options["stdin"] = subprocess.DEVNULL
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "errors": "replace"}
        return options | streams | more

    def execute(self, *command, status=0, **options):
        """Runs any command. A `status` of None accepts any."""
        done = subprocess.run(
            [str(word) for word in command], timeout=120, **self.options(**options)
        )
        assert status in (None, done.returncode), f"status {done.returncode}: {done.stderr}"
        return done

    def shell(self, script, **options):
        """Runs a bash script, in which $KYMO is the binary."""
        return self.execute("bash", "-c", f"KYMO={self.binary}\n{script}", **options)

    def run(self, *arguments, **options):
        return self.execute(self.binary, *arguments, **options)

    def start(self, *arguments, **options):
        return Started([self.binary, *map(str, arguments)], **self.options(**options))

    def refuses(self, *arguments, status, **options):
        """Runs a command that must fail with one line, and returns that line."""
        done = self.run(*arguments, status=status, **options)
        assert not done.stdout
        assert re.fullmatch(r"kymo: [^\n]+\n", done.stderr), done.stderr
        return done.stderr

    def copy(self, *names):
        for name in names:
            os.chown(shutil.copy(PROGRAMS / name, self.folder), self.uid, -1)

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        os.chown(path, self.uid, -1)
        return path

    def build(self, source, command=None):
        """Builds a program of tests/programs, by default as its "Build:" line says."""
        self.copy(source, "case.h")
        if not command:
            command = re.search(r"Build: (.*?)\s+Run:", (PROGRAMS / source).read_text())[1]
        name = Path(source).stem
        self.shell(command if " -o " in command else f"{command} -o {name}")
        return f"./{name}"

    def record(self, *command, flags=(), **options):
        return self.run("record", *flags, "--", *command, **options)

    def stacks(self, *arguments):
        return Stacks(self.run("export", "--to", "folded", *arguments).stdout)

    def report(self, *arguments):
        return json.loads(self.run("report", "--format", "json", *arguments).stdout)

    def rows(self, view, *arguments):
        return self.report("--view", view, *arguments)["rows"]

    def info(self, *arguments):
        """Warnings of stripped files go under "stripped", since they depend on the machine."""
        info = json.loads(self.run("info", "--format", "json", *arguments).stdout)
        warnings = info["warnings"]
        info["stripped"] = [text for text in warnings if re.search("(is|are) stripped", text)]
        info["warnings"] = [text for text in warnings if text not in info["stripped"]]
        return info

    def profile(self, source, *arguments, build=None, flags=(), status=0):
        """Builds and records a program that prints "ok", and returns its stacks."""
        done = self.record(self.build(source, build), *arguments, flags=flags, status=status)
        assert status or done.stdout == "ok\n"
        return self.stacks()


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value
