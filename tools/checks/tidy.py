"""Runs clang-tidy on the files that have changed since they last passed.

A pass is remembered under a hash of the configuration, the compiler's flags, the file and the
project headers it reaches. No absolute path enters the hash, so checkouts share their passes.
"""

import hashlib
import json
import os
import shlex
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from checks.includes import IncludeGraph
from lab.paths import BUILD, CACHE, ROOT

PASSES = CACHE / "tidy"
MEANINGFUL_FLAGS = ("-D", "-I", "-U", "-W", "-isystem", "-pthread", "-std=")
CLANG_FLAGS = ["-Wno-unknown-warning-option", "-fno-caret-diagnostics"]


@dataclass
class Unit:
    """A .cc file and what its result depends on."""

    path: str
    flags: list[str]
    files: list[str]

    def pass_marker(self) -> Path:
        digest = hashlib.sha256(json.dumps([self.flags, self.files]).encode())
        for file in [".clang-tidy", *self.files]:
            digest.update((ROOT / file).read_bytes())
        return PASSES / digest.hexdigest()


def compiled_units() -> list[Unit]:
    """Every file that the build compiles, with those of g++'s flags that bear on its meaning."""
    subprocess.run([ROOT / "tools/build", "build.ninja"], check=True, stdout=subprocess.DEVNULL)
    graph = IncludeGraph(ROOT)
    units = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        path = str((BUILD / entry["file"]).resolve().relative_to(ROOT))
        flags = [
            word for word in shlex.split(entry["command"]) if word.startswith(MEANINGFUL_FLAGS)
        ]
        units[path] = Unit(path, [*flags, *CLANG_FLAGS], graph.reach(path))
    return list(units.values())


def faults_of(unit: Unit) -> str | None:
    marker = unit.pass_marker()  # Taken first, in case the file is edited meanwhile.
    command = ["clang-tidy-16", "--quiet", f"../{unit.path}", "--", *unit.flags]
    result = subprocess.run(command, cwd=BUILD, capture_output=True, text=True)
    if result.returncode != 0:
        return f"{result.stdout}{result.stderr}{unit.path}: clang-tidy failed"
    PASSES.mkdir(parents=True, exist_ok=True)
    marker.touch()
    return None


def check(files: Sequence[str]) -> bool:
    """A header is checked through a .cc file that includes it: its own, if it has one."""
    units = compiled_units()
    chosen = {unit.path: unit for unit in units if unit.path in files}
    passed = True
    for file in files:
        if any(file in unit.files for unit in chosen.values()):
            continue
        users = [unit for unit in units if file in unit.files]
        own = [unit for unit in users if unit.path == file.removesuffix(".h") + ".cc"]
        if users:
            user = (own or users)[0]
            chosen[user.path] = user
        else:
            print(f"{file}: nothing in the build compiles this file")
            passed = False

    changed = [unit for unit in chosen.values() if not unit.pass_marker().exists()]
    print(f"clang-tidy: {len(changed)} of {len(chosen)} files have changed since they passed")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for run in as_completed(pool.submit(faults_of, unit) for unit in changed):
            if faults := run.result():
                print(faults)
                passed = False
    return passed
