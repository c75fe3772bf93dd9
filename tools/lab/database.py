"""What Freshet and PostgreSQL have in common: a process, a port and SQL."""

from dataclasses import dataclass
from typing import Any

import psycopg

from lab.process import LOOPBACK, Process

Row = tuple[Any, ...]
TextRow = tuple[str | None, ...]
Connection = psycopg.Connection[Row]


@dataclass
class Answer:
    """A result as the server spelled it, so that 2.5 differs from 2.50."""

    columns: list[tuple[str, int]]  # Names and type ids.
    rows: list[TextRow]


class Database:
    """A server that speaks PostgreSQL's protocol.

    The methods that run SQL share one connection, which a restart replaces. Other threads need
    their own, from `connect`.
    """

    def __init__(self, process: Process, port: int, name: str) -> None:
        self.process = process
        self.port = port
        self.name = name  # Of both the superuser and the database.
        self._connection: Connection | None = None

    @property
    def dsn(self) -> str:
        return f"postgresql://{self.name}@{LOOPBACK}:{self.port}/{self.name}"

    def connect(self, **settings: Any) -> Connection:
        """A new connection, which by default commits each statement and prepares none."""
        defaults: dict[str, Any] = {"autocommit": True, "prepare_threshold": None}
        return psycopg.connect(self.dsn, **(defaults | settings))

    @property
    def connection(self) -> Connection:
        if self._connection is None:
            self._connection = self.connect()
        return self._connection

    def execute(self, statement: str) -> psycopg.Cursor[Row]:
        try:
            return self.connection.execute(statement)
        except psycopg.Error as error:
            error.add_note(f"{self.name} was running: {statement[:500]}")
            raise

    def run(self, *statements: str) -> None:
        for statement in statements:
            self.execute(statement)

    def rows(self, query: str) -> list[Row]:
        return self.execute(query).fetchall()

    def value(self, query: str) -> Any:
        """The only value of the only row."""
        [(value,)] = self.rows(query)
        return value

    def answer(self, query: str) -> Answer:
        cursor = self.execute(query)
        result = cursor.pgresult
        assert result is not None and cursor.description is not None, f"no result from: {query}"
        rows = []
        for row in range(result.ntuples):
            values = (result.get_value(row, column) for column in range(result.nfields))
            rows.append(tuple(None if value is None else value.decode() for value in values))
        return Answer([(column.name, column.type_code) for column in cursor.description], rows)

    def outcome(self, statement: str) -> str | None:
        """The command tag, or the SQLSTATE of the error."""
        try:
            return self.execute(statement).statusmessage
        except psycopg.Error as error:
            if error.sqlstate is None:
                raise
            return error.sqlstate

    def error(self, statement: str) -> psycopg.errors.Diagnostic:
        """The error (`sqlstate`, `message_primary`...) of a statement that must be refused."""
        try:
            self.execute(statement)
        except psycopg.Error as error:
            if error.sqlstate is None:  # The connection broke, which is no refusal.
                raise
            return error.diag
        raise AssertionError(f"{self.name} accepted: {statement[:500]}")

    def disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _accepts_connections(self) -> bool:
        try:
            self.connect().close()
        except psycopg.OperationalError:
            return False
        return True
