"""A pytest plugin for the pass in which kymo's programs run under ASan and UBSan.

A report from any process fails the test that was running. KYMO_SANITIZED=all turns the pass on.
KYMO_SANITIZED=part runs only one case of each test, and none of those marked `costly`."""

import inspect
import os
import resource
import zlib
from collections import defaultdict

import pytest
from harness import missed_times

EXTENT = os.environ.get("KYMO_SANITIZED")
IS_ON = EXTENT in ("all", "part")
SMALL_ADDRESS_SPACE = pytest.mark.unsanitized("ASan cannot start in a small address space")


def cap_data(most_bytes):
    """Limits this process's memory, unless ASan's shadow would count against the limit."""
    if not IS_ON:
        resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes))


def one_case_of_each(items):
    """The test's name picks its case, so that the choice is steady and covers every sampler."""
    cases = defaultdict(list)
    for item in items:
        if not item.get_closest_marker("costly") and not item.get_closest_marker("unsanitized"):
            cases[item.path, item.originalname].append(item)
    return {each[zlib.crc32(name.encode()) % len(each)] for (_, name), each in cases.items()}


def pytest_collection_modifyitems(items):
    if not IS_ON:
        return
    for item in items:
        if "ulimit -v" in inspect.getsource(item.function):
            item.add_marker(SMALL_ADDRESS_SPACE)
        if mark := item.get_closest_marker("unsanitized"):
            item.add_marker(pytest.mark.skip(reason=mark.args[0]))
    if EXTENT == "part":
        chosen = one_case_of_each(items)
        items[:] = [item for item in items if item in chosen]


@pytest.hookimpl(hookwrapper=True)
def pytest_pyfunc_call():
    """A sanitized recorder is slow and shares the processors, so no measured time applies."""
    yield
    if IS_ON:
        missed_times.clear()


@pytest.fixture(scope="session", autouse=IS_ON)
def sanitizer_reports(playground):
    """The folder that the programs write their reports to. See sanitizer_options.c."""
    folder = playground / "reports"
    folder.mkdir()
    folder.chmod(0o1777)
    options = playground / "sanitizer.options"
    # By default ASan lowers the limit on cores, which the recorded program would inherit.
    settings = "print_stacktrace=1 detect_leaks=0 disable_coredump=0"
    options.write_text(f"log_path={folder}/report {settings}\n")
    options.chmod(0o644)
    return folder


@pytest.fixture(autouse=IS_ON)
def no_sanitizer_report(sanitizer_reports):
    yield
    texts = []
    for path in sanitizer_reports.iterdir():
        texts.append(path.read_text(errors="replace"))
        path.unlink()
    if texts:
        pytest.fail("a sanitizer reported:\n" + "\n".join(texts), pytrace=False)
