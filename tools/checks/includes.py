"""Checks that includes point one way, and that heavy libraries stay out of shared headers.

The order of the folders is that of their subdir() lines in the top meson.build.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOMS = ["storage", "sql", "wire", "server"]
OPEN_TO_WIRE = ["sql/types", "storage/runtime"]
HEAVY_LIBRARIES = ("boost/", "CLI/", "librdkafka/", "openssl/", "rocksdb/", "simdjson")
TEST_LIBRARIES = ("gmock/", "gtest/", "libpq", "postgresql/")

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')
SUBDIR = re.compile(r"^subdir\('([^']+)'\)", re.MULTILINE)


@dataclass(frozen=True)
class Include:
    line: int
    target: str
    is_ours: bool


def room_of(path: str) -> str:
    return path.split("/")[0]


def folder_of(path: str) -> str:
    return "/".join(path.split("/")[:2])


class IncludeGraph:
    """The includes of a checkout. Paths are relative to its root."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._includes: dict[str, list[Include]] = {}

    def includes(self, path: str) -> list[Include]:
        if path not in self._includes:
            self._includes[path] = list(self._read(path))
        return self._includes[path]

    def exists(self, path: str) -> bool:
        return ".." not in Path(path).parts and (self._root / path).is_file()

    def reach(self, path: str) -> list[str]:
        """The file and every project header that it includes, however indirectly."""
        reached = [path]
        for file in reached:
            for include in self.includes(file):
                if include.target not in reached and self.exists(include.target):
                    reached.append(include.target)
        return reached

    def _read(self, path: str) -> Iterator[Include]:
        for number, line in enumerate((self._root / path).read_text().splitlines(), start=1):
            if found := INCLUDE.match(line):
                bracket, target = found.groups()
                yield Include(number, target, is_ours=bracket == '"' or self.exists(target))


class IncludeRules:
    def __init__(self, root: Path) -> None:
        self._graph = IncludeGraph(root)
        listed = SUBDIR.findall((root / "meson.build").read_text())
        folders = [folder for folder in listed if room_of(folder) in ROOMS]
        self._order = sorted(folders, key=lambda folder: ROOMS.index(room_of(folder)))

    def violations(self, path: str) -> Iterator[str]:
        """What is wrong with this file. Tests and tools may include anything."""
        if room_of(path) not in ROOMS:
            return
        folder = folder_of(path)
        if folder not in self._order:
            yield f"{path}: {folder} is not listed in meson.build"
            return
        for include in self._graph.includes(path):
            if fault := self._fault(folder, include):
                yield f"{path}:{include.line}: {fault}"

    def _fault(self, folder: str, include: Include) -> str | None:
        target = include.target
        if not include.is_ours:
            return f"<{target}> is for tests only" if target.startswith(TEST_LIBRARIES) else None
        if not self._graph.exists(target):
            return f'"{target}" is not a path from the root of the project'
        if folder_of(target) == folder:
            return None
        if folder_of(target) not in self._open_to(folder):
            return f"{folder} may not include {target}"
        if library := self._heavy_library_behind(target):
            return f"{target} brings in <{library}>, so only its own folder may include it"
        return None

    def _open_to(self, folder: str) -> list[str]:
        earlier = self._order[: self._order.index(folder)]
        if room_of(folder) == "wire":
            return [other for other in earlier if room_of(other) == "wire" or other in OPEN_TO_WIRE]
        return earlier

    def _heavy_library_behind(self, header: str) -> str | None:
        for file in self._graph.reach(header):
            for include in self._graph.includes(file):
                if include.target.startswith(HEAVY_LIBRARIES):
                    return include.target
        return None
