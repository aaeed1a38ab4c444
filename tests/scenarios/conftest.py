"""Fixtures: `kymo` is an ordinary user, `root_kymo` is root, and `any_kymo` is each in turn."""

import os
import resource
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
import retries
import sanitizers
from harness import NOBODY, ROOT, Kymo
from machine import need_perf

MEMORY_CAP_BYTES = 10 << 30


def pytest_configure(config):
    config.pluginmanager.register(retries)
    config.pluginmanager.register(sanitizers)
    if not sanitizers.IS_ON:
        cap_memory()
    restore_signals()


def restore_signals():
    """nohup and a shell's `&` ignore signals that tests send, and children would inherit that."""
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ}:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def cap_memory():
    """A program that runs away fails its test, and leaves the machine alone."""
    _, most = resource.getrlimit(resource.RLIMIT_DATA)
    if most == resource.RLIM_INFINITY or most > MEMORY_CAP_BYTES:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, most))


@pytest.fixture(scope="session")
def playground():
    """A folder that every user can reach, with a copy of the build. The checkout may be private."""
    build = ROOT / ("build/sanitize" if sanitizers.IS_ON else "build")
    with tempfile.TemporaryDirectory(prefix="kymo-test-") as name:
        folder = Path(name)
        for part in ("bin", "lib"):
            shutil.copytree(build / part, folder / part, symlinks=True)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755)
        yield folder


def cache_of(playground, uid):
    """One user's tests share it, so that each does not unpack libc's debug file."""
    folder = playground / f"cache-{uid}"
    folder.mkdir(exist_ok=True)
    os.chown(folder, uid, -1)
    return folder


@pytest.fixture(scope="session")
def make_kymo(playground):
    def make(as_root=False):
        if as_root and os.geteuid() != 0:
            pytest.skip("needs root")
        uid = 0 if as_root else os.geteuid() or NOBODY
        folder = Path(tempfile.mkdtemp(dir=playground))
        folder.chmod(0o755)
        os.chown(folder, uid, -1)
        user = Kymo(playground / "bin" / "kymo", folder, uid)
        user.env["XDG_CACHE_HOME"] = str(cache_of(playground, uid))
        return user

    return make


@pytest.fixture
def kymo(make_kymo):
    return make_kymo()


@pytest.fixture
def root_kymo(make_kymo):
    return make_kymo(as_root=True)


@pytest.fixture(params=["user", "root"])
def any_kymo(request, make_kymo):
    return make_kymo(as_root=request.param == "root")


@pytest.fixture(scope="session")
def perf_allowed(make_kymo):
    """Skips a test of the perf sampler where the machine refuses it."""
    need_perf(make_kymo())


@pytest.fixture(scope="session")
def recorded(make_kymo):
    """A user whose profile.kymo is of cpu_split, for tests that only read it."""
    kymo = make_kymo()
    kymo.profile("cpu_split.c", 900)
    return kymo
