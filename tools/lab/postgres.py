"""PostgreSQL 15 with C collation and UTC: the reference for answers and for speed."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lab.database import Database
from lab.paths import scratch
from lab.process import LOOPBACK, Process, free_port

PROGRAMS = Path("/usr/lib/postgresql/15/bin")
JDBC_DRIVER = "/usr/share/java/postgresql.jar"
SETTINGS = [f"listen_addresses={LOOPBACK}", "unix_socket_directories=", "timezone=UTC"]


class Postgres(Database):
    def __init__(self, home: Path, port: int = 0, settings: Sequence[str] = ()) -> None:
        """Creates a cluster in `home`. Each of `settings` reads name=value."""
        user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        super().__init__(Process(home / "postgres.log", user), port or free_port(), "postgres")
        self._data = home / "data"
        self._settings = [*SETTINGS, f"port={self.port}", *settings]
        if user:
            shutil.chown(home, user)
        options = ["--no-sync", "--auth=trust", "--encoding=UTF8", "--locale=C", "-U", self.name]
        initdb: list[str | Path] = [PROGRAMS / "initdb", *options, self._data]
        subprocess.run(initdb, check=True, capture_output=True, user=user, cwd=home)

    def start(self) -> None:
        flags = [f"--{setting}" for setting in self._settings]
        command: list[str | Path] = [PROGRAMS / "postgres", "-D", self._data, *flags]
        self.process.start(command, self._accepts_connections)

    def stop(self) -> None:
        self.disconnect()
        self.process.stop(signal.SIGQUIT)


@contextmanager
def running_postgres(*settings: str) -> Iterator[Postgres]:
    with scratch() as home:
        server = Postgres(home, settings=settings)
        server.start()
        try:
            yield server
        finally:
            server.stop()
