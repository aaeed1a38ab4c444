"""The interpreters that the tests of Python record."""

import fcntl
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

NEWEST = "3.15"
MATRIX_BIN = os.environ.get("KYMO_MATRIX_BIN")
# `./dev matrix` puts its one version first on the PATH.
VERSIONS = ["first on the PATH"] + ([] if MATRIX_BIN else ["newest"])


def install_newest():
    """Every user must be able to reach it, so it is not in the checkout."""
    folder = Path(tempfile.gettempdir()) / f"kymo-python-{NEWEST}-{os.geteuid()}"
    folder.mkdir(mode=0o755, exist_ok=True)
    assert folder.stat().st_uid == os.geteuid(), f"{folder} is another user's"
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            if not shutil.which("micromamba"):
                pytest.skip(f"needs micromamba, to install Python {NEWEST}")
            command = ["micromamba", "create", "-y", "-q", "-p", folder / "python"]
            channel = ["-c", "conda-forge", "--override-channels"]
            subprocess.run([*command, *channel, f"python={NEWEST}"], check=True, umask=0o022)
            (folder / "done").touch()
    return str(folder / "python/bin/python3")


def interpreter(version):
    return install_newest() if version == "newest" else "python3"
