"""A peer in one JVM, which takes a request a line and ends each answer with "done"."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.nexmark.stream import Failure
from lab import process


class Jvm:
    def __init__(self, jvm: "subprocess.Popen[str]", log: Path) -> None:
        self._jvm = jvm
        self._log = log
        self._proc = Path(f"/proc/{jvm.pid}")

    def ask(self, verb: str, request: str) -> Iterator[str]:
        """The lines of the answer. Nothing is sent until the first is asked for."""
        assert self._jvm.stdin and self._jvm.stdout
        print(verb, *request.split(), file=self._jvm.stdin, flush=True)
        for line in self._jvm.stdout:
            if line == "done\n":
                return
            yield line.rstrip("\n")
        causes = re.findall(r"(?m)^(?:Caused by|\S+(?:Exception|Error)):.*", self._log.read_text())
        raise Failure(f"{type(self).__name__} stopped: " + "\n".join(causes[-3:]))

    def cpu_seconds(self) -> float:
        """Without the JIT compiler's threads, which a job that runs for days does not pay for."""
        compiling = 0.0
        for thread in self._proc.glob("task/*"):
            with suppress(OSError):  # The thread has just ended; a compiler's never does.
                if "CompilerThre" in (thread / "comm").read_text():
                    compiling += process.cpu_seconds(thread)
        return process.cpu_seconds(self._proc) - compiling

    def peak_memory_bytes(self) -> int:
        return process.peak_memory_bytes(self._proc)


@contextmanager
def running_java(command: Sequence[str], log: Path) -> Iterator["subprocess.Popen[str]"]:
    pipe = subprocess.PIPE
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, text=True) as jvm,
    ):
        try:
            yield jvm
        finally:
            jvm.kill()
