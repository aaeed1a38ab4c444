"""What this machine allows, found out without kymo, so that no fault of kymo's skips a test."""

import shutil
import tempfile
from pathlib import Path

import pytest
from harness import Kymo

answers = {}


def allows_perf(kymo, event="clock"):
    """Whether this user may open that event of perf_probe.c."""
    if (kymo.uid, event) not in answers:
        with tempfile.TemporaryDirectory() as folder:
            shutil.chown(folder, kymo.uid)
            user = Kymo(kymo.binary, Path(folder), kymo.uid)
            answer = user.execute(user.build("perf_probe.c"), event).stdout
        answers[kymo.uid, event] = {"allowed\n": True, "refused\n": False}[answer]
    return answers[kymo.uid, event]


def need_perf(kymo):
    if not allows_perf(kymo):
        pytest.skip("needs perf events, which are refused here")
