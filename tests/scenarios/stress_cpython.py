"""CPython's own tests give the same results under kymo, one by one. `./dev stress` runs this."""

import re

import pytest
from differential import Comparison, Outcome

# Each worker begins with two neighbours, so the slowest come first, each beside a quick one.
MODULES = """signal resource subprocess popen io openpty faulthandler fcntl selectors epoll eintr
file threading poll queue threadsignals fork1 wait3 wait4 os posix tempfile shutil ctypes file_eintr
select thread threading_local threadedtempfile fileio bufio mmap pty""".split()

# Writes each test's verdict to a file, since the tests redirect and close the standard streams.
# Tests that need a resource that is not listed, such as the network, skip themselves.
RUNNER = """
import importlib, sys, unittest
from test import support

if __name__ == "__main__":
    support.use_resources = ["subprocess"]
    support.verbose = 0
    loader = unittest.TestLoader()
    suite = loader.loadTestsFromModule(importlib.import_module(sys.argv[1]))
    with open(sys.argv[2], "w", buffering=1) as log:
        unittest.TextTestRunner(log, descriptions=False, verbosity=2).run(suite)
"""


@pytest.mark.parametrize("module", MODULES)
def test_cpython_gives_the_same_verdicts(kymo, module):
    comparison = Comparison(kymo)
    runner = kymo.write("runner.py", RUNNER)
    log = kymo.write("verdicts", "")
    # test_eintr only starts this module, and gives one verdict for all of its tests.
    name = "_test_eintr" if module == "eintr" else f"test_{module}"

    def verdicts(outcome):
        """Tracebacks hold addresses and times, so they are only printed, for a failure to show."""
        lines, _, details = log.read_text().partition("\n\n")
        log.write_text("")
        print(details, outcome.stderr)
        # A reason to skip may name the scratch file, whose name has the process id.
        return Outcome(outcome.status, re.sub(r"@test_\d+", "@test", lines), "")

    alone = comparison.check(
        "/usr/bin/python3", runner, f"test.{name}", log, digest=verdicts, seconds=400
    )
    assert re.search(r"\bok$", alone.stdout, re.MULTILINE), alone.stdout
