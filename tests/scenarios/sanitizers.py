"""A pytest plugin for the pass in which kymo's programs run under ASan and UBSan.

KYMO_SANITIZED=1 turns it on. A report from any process then fails the test that was running."""

import os
import resource

import pytest
from harness import missed_times

IS_ON = os.environ.get("KYMO_SANITIZED") == "1"
SMALL_ADDRESS_SPACE = pytest.mark.unsanitized("ASan cannot start in a small address space")


def cap_data(most_bytes):
    """Limits this process's memory, unless ASan's shadow would count against the limit."""
    if not IS_ON:
        resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes))


def pytest_collection_modifyitems(items):
    for item in items:
        if IS_ON and (mark := item.get_closest_marker("unsanitized")):
            item.add_marker(pytest.mark.skip(reason=mark.args[0]))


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
    options.write_text(f"log_path={folder}/report print_stacktrace=1 detect_leaks=0\n")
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
