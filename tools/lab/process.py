"""Starts, measures and ends a server's process."""

import contextlib
import itertools
import os
import random
import resource
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from lab.waiting import eventually

LOOPBACK = "127.0.0.1"
START_SECONDS = 120
STOP_SECONDS = 60

# Below the range from which Linux numbers outgoing connections: one of those could take a port
# between its choice and its server's start, or during a restart. Each process starts elsewhere.
PORTS = range(20000, 32768)
_port_turns = itertools.count(random.SystemRandom().randrange(len(PORTS)))


def free_port() -> int:
    """A port that is not in use, and that recent calls have not given out."""
    for turn in itertools.islice(_port_turns, len(PORTS)):
        port = PORTS[turn % len(PORTS)]
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((LOOPBACK, port))
            return port
    raise RuntimeError(f"no port is free from {PORTS[0]} to {PORTS[-1]}")


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def allow_many_files() -> None:
    """Raises this process's limit on open files as far as it may."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def stat_fields(folder: Path) -> list[str]:
    """The `stat` file of a process or thread under /proc, from its third field (the state) on."""
    return (folder / "stat").read_text().rpartition(")")[2].split()


def cpu_seconds(folder: Path) -> float:
    """The user and system time of the process or thread that has this folder under /proc."""
    user_ticks, system_ticks = stat_fields(folder)[11:13]
    return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")


def peak_memory_bytes(folder: Path) -> int:
    """The largest resident set so far of the process that has this folder under /proc."""
    kilobytes = (folder / "status").read_text().split("VmHWM:")[1].split()[0]
    return int(kilobytes) * 1024


class Process:
    """A server whose output goes to a log. It can be started again after it has ended."""

    def __init__(self, log: Path, user: str | None = None) -> None:
        self.log = log
        self.detached = False  # Whether it outlives the terminal that started it.
        self._user = user
        self._child: subprocess.Popen[bytes] | None = None

    def start(self, command: Sequence[str | Path], is_ready: Callable[[], bool]) -> None:
        with self.log.open("ab") as output:
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self.log.parent,
                user=self._user,
                start_new_session=self.detached,
            )
        try:
            eventually(
                f"{command[0]} starts", lambda: not self.is_running() or is_ready(), START_SECONDS
            )
        except BaseException:
            self.stop(signal.SIGKILL)
            raise
        if not self.is_running():
            raise RuntimeError(f"{command[0]} did not start. Its log ends:\n{self.log_tail()}")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Ends the process unless it has ended, and returns its exit status."""
        child = self._started()
        child.send_signal(how)
        try:
            return child.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
            return child.wait()

    def send(self, what: signal.Signals) -> None:
        self._started().send_signal(what)

    def is_running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    @property
    def pid(self) -> int:
        return self._started().pid

    def cpu_seconds(self) -> float:
        return cpu_seconds(Path(f"/proc/{self.pid}"))

    def exact_cpu_seconds(self) -> float:
        """In nanoseconds rather than clock ticks. Threads that have ended count too."""
        return time.clock_gettime(~self.pid << 3 | 2)  # What Linux's clock_getcpuclockid gives.

    def memory_bytes(self) -> int:
        """The resident set."""
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * resource.getpagesize()

    def peak_memory_bytes(self) -> int:
        """Since the latest start."""
        return peak_memory_bytes(Path(f"/proc/{self.pid}"))

    def log_tail(self) -> str:
        return self.log.read_text(errors="replace")[-3000:]

    def _started(self) -> "subprocess.Popen[bytes]":
        if self._child is None:
            raise RuntimeError("the process has not been started")
        return self._child
