"""Freshet, run as a user runs it."""

import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lab.database import Database
from lab.paths import BUILD, scratch
from lab.process import LOOPBACK, Process, free_port, is_listening


def binary() -> Path:
    """The program that FRESHET names, build/freshet by default."""
    return Path(os.environ.get("FRESHET", BUILD / "freshet")).resolve()


class Freshet(Database):
    """`freshet serve`. It keeps its ports and its data directory through restarts."""

    def __init__(self, home: Path, flags: Sequence[str] = ()) -> None:
        super().__init__(Process(home / "freshet.log"), free_port(), "freshet")
        self.http_port = free_port()
        self.data = home / "data"
        self.flags = list(flags)  # Read at each start.
        self.launcher: list[str] = []  # A command that runs the program in its own place.

    def start(self) -> None:
        addresses = [f"--listen={LOOPBACK}:{self.port}", f"--http={LOOPBACK}:{self.http_port}"]
        self.process.start(
            [*self.launcher, binary(), "serve", "--data", self.data, *addresses, *self.flags],
            lambda: is_listening(self.http_port) and self._accepts_connections(),
        )

    def stop(self) -> int:
        """Sends SIGTERM, and returns the exit status."""
        status = self.process.stop()
        self.disconnect()
        return status

    def kill(self) -> None:
        """Sends SIGKILL to a server that must still be running."""
        status = self.process.stop(signal.SIGKILL)
        self.disconnect()
        if status != -signal.SIGKILL:
            raise RuntimeError(f"Freshet had ended with status {status}\n{self.process.log_tail()}")

    def crash(self) -> None:
        """Kills the server and starts it again."""
        self.kill()
        self.start()

    def restart(self) -> None:
        """Stops the server cleanly and starts it again."""
        if status := self.stop():
            raise RuntimeError(f"Freshet ended with status {status}\n{self.process.log_tail()}")
        self.start()


@contextmanager
def running_freshet(*flags: str) -> Iterator[Freshet]:
    """Freshet on an empty data directory."""
    with scratch() as home:
        server = Freshet(home, flags)
        server.start()
        try:
            yield server
        finally:
            server.stop()
