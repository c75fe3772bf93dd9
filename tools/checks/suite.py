"""Runs the linters and every test, or one part of them, and counts the results."""

import argparse
import subprocess
import sys
from collections.abc import Callable

from checks import lint
from checks.includes import ROOMS
from checks.tally import Tally, read_report
from lab.paths import BUILD, ROOT, scratch

UNIT_SECONDS = 900


def builds(*targets: str) -> bool:
    return subprocess.run([ROOT / "tools/build", *targets]).returncode == 0


def run_linters(pattern: str) -> Tally:
    outcomes = lint.run([name for name in lint.LINTERS if pattern in name], lint.project_files())
    failed = [name for name, passed in outcomes.items() if not passed]
    return Tally(passed=len(outcomes) - len(failed), failed=failed)


def run_googletest(target: str, pattern: str) -> Tally:
    if not builds(target):
        return Tally(failed=[f"{target} does not build"])
    with scratch() as folder:
        report = folder / "report.xml"
        flags = ["--gtest_brief=1", f"--gtest_filter=*{pattern}*", f"--gtest_output=xml:{report}"]
        command = ["timeout", str(UNIT_SECONDS), str(BUILD / target), *flags]
        tally = read_report(target, subprocess.run(command, cwd=ROOT).returncode, report)
    if tally.ran_nothing() and not pattern:
        tally.failed.append(f"{target} ran nothing")
    return tally


def run_units(pattern: str) -> Tally:
    tally = Tally()
    for room in ROOMS:
        tally.add(run_googletest(f"tests/{room}_test", pattern))
    return tally


def run_pytest(tests: str, pattern: str, *targets: str) -> Tally:
    if targets and not builds(*targets):
        return Tally(failed=[f"what {tests} needs does not build"])
    with scratch() as folder:
        report = folder / "report.xml"
        command = [sys.executable, "-m", "pytest", tests, "-k", pattern, f"--junitxml={report}"]
        return read_report(tests, subprocess.run(command, cwd=ROOT).returncode, report)


PARTS: dict[str, Callable[[str], Tally]] = {
    "lint": run_linters,
    "tools": lambda pattern: run_pytest("tests/tools", pattern),
    "unit": run_units,
    "scripts": lambda pattern: run_pytest(
        "tests/scripts", pattern, "freshet", "tests/scripts/runner/run_script"
    ),
    "simulation": lambda pattern: run_pytest(
        "tests/simulation", pattern, "tests/simulation/simulated_server"
    ),
    "e2e": lambda pattern: run_pytest("tests/e2e", pattern, "freshet"),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/test", description=__doc__)
    parser.add_argument("part", nargs="?", choices=list(PARTS), help="default: all")
    parser.add_argument("filter", nargs="?", default="", help="a piece of the tests' names")
    options = parser.parse_args()

    total = Tally()
    for part in [options.part] if options.part else PARTS:
        print(f"\n== {part}")
        tally = PARTS[part](options.filter)
        if tally.ran_nothing():
            tally.failed.append(f"{part} ran nothing")
        total.add(tally)

    print()
    for failure in total.failed:
        print(f"FAILED {failure}")
    print(total)
    sys.exit(1 if total.failed else 0)


if __name__ == "__main__":
    main()
