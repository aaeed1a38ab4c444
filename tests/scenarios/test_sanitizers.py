"""In the sanitized pass, a fault in kymo reaches the folder whose reports fail a test."""

import os
import signal

import pytest
import sanitizers
from spec_writer import Recording


@pytest.mark.skipif(not sanitizers.IS_ON, reason="is for the sanitized pass")
def test_a_fault_leaves_a_report(kymo, sanitizer_reports):
    Recording().samples({"main": 1}).save(kymo)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    with kymo.start("sql", endless, "--format=csv") as reader:
        reader.stdout.readline()
        os.kill(reader.pid, signal.SIGSEGV)
        assert reader.wait() == 1
    (report,) = sanitizer_reports.iterdir()
    assert "AddressSanitizer: SEGV" in report.read_text()
    report.unlink()
