"""Runs clang-tidy on the files that have changed since they last passed.

Files that the build compiles together are checked together, joined into one text, since most of
the time goes to their headers. A pass is remembered under a hash of the configuration, the
compiler's flags, the files and the project headers they reach. No absolute path enters the hash,
so checkouts share their passes.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from checks.includes import IncludeGraph
from lab.paths import BUILD, CACHE, ROOT

PASSES = CACHE / "tidy"
MEANINGFUL_FLAGS = ("-D", "-I", "-U", "-W", "-isystem", "-pthread", "-std=")
CLANG_FLAGS = ["-Wno-unknown-warning-option", "-fno-caret-diagnostics"]
UNITY_INCLUDE = re.compile(r"^#include<(.*)>$", re.MULTILINE)


@dataclass
class Unit:
    """The .cc files of one compiler run, and what their result depends on."""

    sources: list[str]
    flags: list[str]
    files: list[str]

    def pass_marker(self) -> Path:
        digest = hashlib.sha256(json.dumps([self.flags, self.files]).encode())
        for file in [".clang-tidy", *self.files]:
            digest.update((ROOT / file).read_bytes())
        return PASSES / digest.hexdigest()


def sources_of(compiled: Path) -> list[str]:
    is_unity = compiled.is_relative_to(BUILD.resolve())
    paths = map(Path, UNITY_INCLUDE.findall(compiled.read_text())) if is_unity else [compiled]
    return [str(path.resolve().relative_to(ROOT)) for path in paths]


def compiled_units() -> list[Unit]:
    """Every run of the compiler, with those of g++'s flags that bear on its meaning."""
    subprocess.run([ROOT / "tools/build", "build.ninja"], check=True, stdout=subprocess.DEVNULL)
    graph = IncludeGraph(ROOT)
    units = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        sources = sources_of((BUILD / entry["file"]).resolve())
        flags = [
            word for word in shlex.split(entry["command"]) if word.startswith(MEANINGFUL_FLAGS)
        ]
        files = dict.fromkeys(file for source in sources for file in graph.reach(source))
        units[tuple(sources)] = Unit(sources, [*flags, *CLANG_FLAGS], list(files))
    return list(units.values())


def faults_of(unit: Unit) -> str | None:
    marker = unit.pass_marker()  # Taken first, in case a file is edited meanwhile.
    lines = {
        f"{source}:{number}": line
        for source in unit.sources
        for number, line in enumerate((ROOT / source).read_bytes().splitlines(), 1)
    }
    with tempfile.NamedTemporaryFile(dir=BUILD, suffix=".cc") as joined:
        joined.write(b"\n".join([*lines.values(), b""]))
        joined.flush()
        config = f"--config-file={ROOT / '.clang-tidy'}"
        command = ["clang-tidy-16", "--quiet", config, joined.name, "--", *unit.flags]
        result = subprocess.run(command, cwd=BUILD, capture_output=True, text=True)
    if result.returncode != 0:
        places = list(lines)
        place_in_joined = rf"\S*{re.escape(Path(joined.name).name)}:(\d+)"
        report = re.sub(
            place_in_joined, lambda found: places[int(found[1]) - 1], result.stdout + result.stderr
        )
        return f"{report}{' '.join(unit.sources)}: clang-tidy failed"
    PASSES.mkdir(parents=True, exist_ok=True)
    marker.touch()
    return None


def check(files: Sequence[str]) -> bool:
    """A header is checked through a .cc file that includes it: its own, if it has one."""
    units = compiled_units()
    chosen = [unit for unit in units if any(source in files for source in unit.sources)]
    passed = True
    for file in files:
        if any(file in unit.files for unit in chosen):
            continue
        users = [unit for unit in units if file in unit.files]
        own = [unit for unit in users if file.removesuffix(".h") + ".cc" in unit.sources]
        if users:
            chosen.append((own or users)[0])
        else:
            print(f"{file}: nothing in the build compiles this file")
            passed = False

    changed = [unit for unit in chosen if not unit.pass_marker().exists()]
    print(f"clang-tidy: {len(changed)} of {len(chosen)} units have changed since they passed")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for run in as_completed(pool.submit(faults_of, unit) for unit in changed):
            if faults := run.result():
                print(faults)
                passed = False
    return passed
