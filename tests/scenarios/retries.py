"""A pytest plugin that tries a test again when nothing failed in it but a measured time.

It also marks such tests as `timed`, and lists every further try in the summary."""

import inspect
import os
import traceback

import pytest
from _pytest.runner import runtestprotocol
from harness import measured_time, missed_times

MOST_TRIES = 3
MISSED_ONLY_A_TIME = pytest.StashKey[bool]()


def names_in(code):
    inner = (names_in(constant) for constant in code.co_consts if inspect.iscode(constant))
    return set(code.co_names).union(*inner)


def measures_time(function, seen):
    """Whether the function uses `measured_time`, itself or through functions that it names."""
    if function is measured_time:
        return True
    if not inspect.isfunction(function) or function in seen:
        return False
    seen.add(function)
    named = (function.__globals__.get(name) for name in names_in(function.__code__))
    return any(measures_time(other, seen) for other in named)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if measures_time(item.function, set()):
            item.add_marker("timed")


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item):
    """pytest gets here only if the test's body has run to its end."""
    if missed_times:
        item.stash[MISSED_ONLY_A_TIME] = True
        raise missed_times[0]


def describe(miss):
    place = traceback.extract_tb(miss.__traceback__)[-1]
    lines = str(miss).splitlines()
    comparison = next((line for line in lines if line.startswith("assert ")), "")
    return f"{os.path.basename(place.filename)}:{place.lineno}: {comparison[:150]}"


def pytest_runtest_protocol(item, nextitem):
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for tries_left in reversed(range(MOST_TRIES)):
        missed_times.clear()
        item.stash[MISSED_ONLY_A_TIME] = False
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        if not (tries_left and item.stash[MISSED_ONLY_A_TIME] and reports[-1].passed):
            break
        item.user_properties.append(("tried again", describe(missed_times[0])))
        # A fixture of any scope may hold the recording that was spoiled.
        item.session._setupstate.teardown_exact(None)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_terminal_summary(terminalreporter):
    lines = [
        f"{report.nodeid} after {miss}"
        for reports in terminalreporter.stats.values()
        for report in reports
        if getattr(report, "when", None) == "teardown"
        for name, miss in report.user_properties
        if name == "tried again"
    ]
    if lines:
        terminalreporter.section("tried again for a measured time")
        terminalreporter.line("\n".join(lines))
