"""Runs the linters on the files named, or on every file that git does not ignore."""

import argparse
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from checks import tidy, type_names
from checks.includes import IncludeRules
from lab.environments import environment_with
from lab.paths import ROOT

RUFF_VERSION = "0.17.8"


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT).returncode == 0


def is_cpp(file: str) -> bool:
    return file.endswith((".cc", ".h"))


def is_python(file: str) -> bool:
    return file.endswith(".py")


def is_typed_python(file: str) -> bool:
    return is_python(file) and not file.startswith("tests/")


def is_shell(file: str) -> bool:
    with (ROOT / file).open("rb") as text:
        return file.endswith(".sh") or text.readline() == b"#!/bin/bash\n"


def check_includes(files: Sequence[str]) -> bool:
    rules = IncludeRules(ROOT)
    violations = [violation for file in files for violation in rules.violations(file)]
    for violation in violations:
        print(violation)
    return not violations


def check_type_names(_: Sequence[str]) -> bool:
    """A clash has two sides, so this reads every file."""
    texts = {file: (ROOT / file).read_text() for file in project_files() if is_cpp(file)}
    clashes = type_names.clashes(texts)
    for clash in clashes:
        print(clash)
    return not clashes


def check_format(files: Sequence[str]) -> bool:
    return succeeds("clang-format-16", "--dry-run", "--Werror", *files)


def check_ruff(files: Sequence[str]) -> bool:
    ruff = environment_with(f"ruff=={RUFF_VERSION}") / "bin/ruff"
    is_clean = succeeds(ruff, "check", "--quiet", *files)
    is_formatted = succeeds(ruff, "format", "--quiet", "--diff", *files)
    return is_clean and is_formatted


def check_types(files: Sequence[str]) -> bool:
    return succeeds(sys.executable, "-m", "mypy", "--no-error-summary", *files)


def check_shell(files: Sequence[str]) -> bool:
    return succeeds("shellcheck", *files)


@dataclass(frozen=True)
class Linter:
    takes: Callable[[str], bool]
    check: Callable[[Sequence[str]], bool]


LINTERS = {
    "includes": Linter(is_cpp, check_includes),
    "type-names": Linter(is_cpp, check_type_names),
    "clang-format": Linter(is_cpp, check_format),
    "ruff": Linter(is_python, check_ruff),
    "mypy": Linter(is_typed_python, check_types),
    "shellcheck": Linter(is_shell, check_shell),
    "clang-tidy": Linter(is_cpp, tidy.check),
}


def project_files(paths: Sequence[Path] = ()) -> list[str]:
    """The files at or under `paths`, or all, relative to the root."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
    absolute = [str(path.resolve()) for path in paths]
    output = subprocess.check_output([*listing, *absolute], cwd=ROOT, text=True)
    return sorted(file for file in output.split("\0") if (ROOT / file).is_file())


def run(names: Sequence[str], files: Sequence[str]) -> dict[str, bool]:
    """Whether each linter passed. One that has none of these files to read is left out."""
    outcomes = {}
    for name in names:
        linter = LINTERS[name]
        if taken := [file for file in files if linter.takes(file)]:
            outcomes[name] = linter.check(taken)
            print(f"{name}: {'ok' if outcomes[name] else 'FAILED'}")
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/lint", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="FILE", help="a file or a folder")
    parser.add_argument("--only", action="append", choices=list(LINTERS), help="may be repeated")
    options = parser.parse_args()
    for path in options.paths:
        if not path.exists():
            parser.error(f"{path} does not exist")

    outcomes = run(options.only or list(LINTERS), project_files(options.paths))
    if not outcomes:
        sys.exit("no linter reads these files")
    sys.exit(0 if all(outcomes.values()) else 1)


if __name__ == "__main__":
    main()
