"""Counts the results of a test program from its JUnit report and its exit status."""

from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree


@dataclass
class Tally:
    passed: int = 0
    skipped: int = 0
    failed: list[str] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        self.passed += other.passed
        self.skipped += other.skipped
        self.failed += other.failed

    def ran_nothing(self) -> bool:
        return self.passed == 0 and not self.failed

    def __str__(self) -> str:
        skipped = f", {self.skipped} skipped" if self.skipped else ""
        return f"{self.passed} passed, {len(self.failed)} failed{skipped}"


def read_report(program: str, status: int, report: Path) -> Tally:
    """A program that left no report, or failed without naming a test, counts as one failure."""
    try:
        cases = ElementTree.parse(report).iter("testcase")
    except (OSError, ElementTree.ParseError):
        return Tally(failed=[f"{program} ended with status {status} and left no report"])

    tally = Tally()
    for case in cases:
        marks = {child.tag for child in case}
        if marks & {"failure", "error"}:
            tally.failed.append(f"{case.get('classname')}.{case.get('name')}")
        elif "skipped" in marks or case.get("status") == "notrun":
            tally.skipped += 1
        else:
            tally.passed += 1
    if status != 0 and not tally.failed:
        tally.failed.append(f"{program} ended with status {status}")
    return tally
