"""MariaDB, or MySQL if FRESHET_TEST_MYSQLD names its `mysqld`, with a row binlog."""

import getpass
import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pymysql

from lab.paths import scratch
from lab.process import LOOPBACK, Process, free_port

MARIADB = "/usr/sbin/mariadbd"
SETTINGS = [
    f"bind-address={LOOPBACK}",
    "default-time-zone=+00:00",
    "log-bin=binlog",
    "binlog-format=ROW",
    "server-id=1",
    "innodb-flush-log-at-trx-commit=2",
    "sync-binlog=0",
]


class Mysql:
    """A server whose user root has no password."""

    def __init__(self, home: Path, port: int = 0, settings: Sequence[str] = ()) -> None:
        """Creates its files in `home`. Each of `settings` is a flag without its dashes."""
        self.process = Process(home / "mysql.log")
        self.port = port or free_port()
        self.settings = list(settings)  # Read at each start.
        self.data = home / "data"
        self._home = home
        self._program = os.environ.get("FRESHET_TEST_MYSQLD", MARIADB)
        self.is_mariadb = self._program == MARIADB
        self._first_flags = [
            "--no-defaults",
            f"--datadir={self.data}",
            f"--user={getpass.getuser()}",
        ]
        if self.is_mariadb:
            program = "mariadb-install-db"
            flags = ["--auth-root-authentication-method=normal", "--skip-test-db"]
        else:
            program, flags = self._program, ["--initialize-insecure"]
        subprocess.run([program, *self._first_flags, *flags], check=True, capture_output=True)

    @property
    def dsn(self) -> str:
        return f"mysql://root@{LOOPBACK}:{self.port}"

    def connect(self, database: str | None = None) -> Any:
        """A new connection, which commits each statement."""
        return pymysql.connect(
            host=LOOPBACK,
            port=self.port,
            user="root",
            database=database,
            charset="utf8mb4",
            autocommit=True,
        )

    def start(self) -> None:
        settings = [*SETTINGS, f"port={self.port}", f"socket={self._home / 'socket'}"]
        if not self.is_mariadb:
            settings.append("mysqlx=OFF")  # Or else it opens a second port, to all.
        flags = [f"--{setting}" for setting in [*settings, *self.settings]]
        self.process.start([self._program, *self._first_flags, *flags], self._accepts_connections)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        self.process.stop(how)

    def _accepts_connections(self) -> bool:
        try:
            self.connect().close()
        except pymysql.OperationalError:
            return False
        return True


@contextmanager
def running_mysql(*settings: str) -> Iterator[Mysql]:
    with scratch() as home:
        server = Mysql(home, settings=settings)
        server.start()
        try:
            yield server
        finally:
            server.stop(signal.SIGKILL)
