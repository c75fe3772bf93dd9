"""A test program that goes wrong must never be counted as green."""

import pytest

from checks.tally import read_report

PASSED = '<testcase classname="Join" name="Matches"/>'
FAILED = '<testcase classname="Join" name="Retracts"><failure/></testcase>'
BROKEN = '<testcase classname="Join" name="Starts"><error/></testcase>'
SKIPPED = '<testcase classname="Join" name="Spills"><skipped/></testcase>'


@pytest.mark.parametrize(
    ("report", "status", "counted"),
    [
        (f"<testsuite>{PASSED}{PASSED}</testsuite>", 0, "2 passed, 0 failed"),
        (f"<testsuite>{PASSED}{FAILED}{BROKEN}</testsuite>", 1, "1 passed, 2 failed"),
        (f"<testsuite>{PASSED}{SKIPPED}</testsuite>", 0, "1 passed, 0 failed, 1 skipped"),
        (f"<testsuite>{PASSED}</testsuite>", -11, "1 passed, 1 failed"),
        (f"<testsuite>{PASSED}", 0, "0 passed, 1 failed"),
        (None, 0, "0 passed, 1 failed"),
    ],
)
def test_counts(tmp_path, report, status, counted):
    path = tmp_path / "report.xml"
    if report is not None:
        path.write_text(report)
    assert str(read_report("program", status, path)) == counted
