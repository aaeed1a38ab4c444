"""Runs a command alone and under kymo in each way, and compares what comes of it."""

import difflib
import os
import shutil
import signal
import subprocess
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import pytest

# glibc then reuses a freed block at once, and fills new and freed blocks with noise.
MALLOC_CHECKS = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0", "MALLOC_PERTURB_": "165"}
MOST_DIFF_LINES = 40
STATUS_UNSUPPORTED = 77  # with it, a program says that this machine cannot run it


class Way(NamedTuple):
    name: str
    flags: tuple
    refuses_perf: bool


DEFAULT_WITHOUT_PERF = Way("by default, with perf refused", (), True)
ALL = Way("under --all", ("--all",), False)
ALL_WITHOUT_PERF = Way("under --all, with perf refused", ("--all",), True)
PTRACE = Way("under ptrace", ("--sampler", "ptrace"), False)
WAYS = (PTRACE, DEFAULT_WITHOUT_PERF, ALL, ALL_WITHOUT_PERF)


class Outcome(NamedTuple):
    """`status` is negative for a signal, as in `subprocess`, and None for a run that hung."""

    status: int | None
    stdout: str
    stderr: str


class Comparison:
    """Runs commands as the user of `kymo`, each in an empty folder that always has the same path.

    What `kymo.build` and `kymo.write` make is in the folder above that, as in `../program`."""

    def __init__(self, kymo):
        self.kymo = kymo
        self.without_perf = kymo.folder / kymo.build("without_perf.c")
        self.folder = kymo.folder / "run"
        self.recording = kymo.folder / "compared.kymo"

    def run(self, command, way=None, env=None, launcher=(), seconds=60):
        """Runs it alone if `way` is None. `launcher` is a command that starts kymo, or else the
        program, and so sets what they inherit."""
        words = [*launcher, *command]
        if way:
            self.recording.unlink(missing_ok=True)
            refusal = [self.without_perf] if way.refuses_perf else []
            record = [self.kymo.binary, "record", "-q", "-o", self.recording, *way.flags]
            words = [*refusal, *launcher, *record, "--", *command]
        if self.folder.exists():
            shutil.rmtree(self.folder)
        self.folder.mkdir()
        os.chown(self.folder, self.kymo.uid, -1)
        # In a session of its own, a program that signals its group reaches no test runner.
        options = self.kymo.options(
            MALLOC_CHECKS | (env or {}),
            cwd=self.folder,
            errors="backslashreplace",
            start_new_session=True,
        )
        with subprocess.Popen([str(word) for word in words], **options) as process:
            try:
                output = process.communicate(timeout=seconds)
                return Outcome(process.returncode, *output)
            except subprocess.TimeoutExpired as hang:
                output = (hang.stdout or b"", hang.stderr or b"")
                return Outcome(None, *(text.decode(errors="backslashreplace") for text in output))
            finally:
                if process.returncode is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)

    def recording_faults(self, way, is_entered=True):
        """Lists the reasons to doubt that the last run put the program under the runtime."""
        if not self.recording.exists():
            return ["there is no recording"]
        info = self.kymo.info(self.recording)
        faults = [] if info["complete"] else ["the recording is not complete"]
        if not is_entered:
            return faults
        rows = Counter(info["tables"])
        if way.refuses_perf and not (info["sampler"] == "timer" and rows["kymo_thread_events"]):
            faults.append(f"the timer did not run: {info['warnings']}")
        if "--all" in way.flags and not rows["kymo_io_calls"] + rows["kymo_heap_events"]:
            faults.append(f"the runtime saw no call: {info['warnings']}")
        return faults

    def check(self, *command, status=0, ways=WAYS, is_entered=True, digest=None, **options):
        """Asserts that the command ends with `status` alone, and does the same in each way.

        Returns the outcome alone. `is_entered` is False for a program that the runtime cannot
        enter. `digest` turns an outcome into the one to compare, for output that holds times."""
        digest = digest or (lambda outcome: outcome)
        alone = digest(self.run(command, **options))
        if alone.status == STATUS_UNSUPPORTED:
            pytest.skip(alone.stderr)
        assert alone.status == status and (alone.stdout or status), f"alone: {alone}"
        faults = []
        for way in ways:
            found = differences(alone, digest(self.run(command, way, **options)))
            found += self.recording_faults(way, is_entered)
            faults += [f"{way.name}: {fault}" for fault in found]
        if faults:
            pytest.fail("\n".join(faults), pytrace=False)
        return alone


def differences(alone, recorded):
    found = []
    if recorded.status != alone.status:
        found.append(f"the status was {recorded.status}, and {alone.status} alone")
    for stream in ("stdout", "stderr"):
        expected, seen = (getattr(run, stream).splitlines(True) for run in (alone, recorded))
        lines = list(difflib.unified_diff(expected, seen, n=0))[2:]
        changes = [line.rstrip("\n")[:300] for line in lines if not line.startswith("@@")]
        if changes:
            found.append("\n".join([f"{stream} differs", *changes[:MOST_DIFF_LINES]]))
    return found
