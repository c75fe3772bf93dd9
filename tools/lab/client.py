"""One of several clients that contend for rows and locks."""

from concurrent.futures import Future, ThreadPoolExecutor, wait

import psycopg

from lab.database import Connection, Row


def outcome(connection: Connection, statement: str) -> str | None:
    """The command tag, or the SQLSTATE of the error."""
    try:
        return connection.execute(statement).statusmessage
    except psycopg.Error as error:
        return error.sqlstate


class Client:
    """A connection whose statements may be left waiting."""

    def __init__(self, connection: Connection, pool: ThreadPoolExecutor) -> None:
        self.connection = connection
        self.pool = pool
        self.notices: list[str | None] = []
        connection.add_notice_handler(lambda notice: self.notices.append(notice.message_primary))

    def run(self, statement: str) -> str | None:
        return outcome(self.connection, statement)

    def rows(self, query: str) -> list[Row]:
        return self.connection.execute(query).fetchall()

    def block_on(self, statement: str) -> Future[str | None]:
        waiting = self.pool.submit(self.run, statement)
        assert not wait([waiting], timeout=0.2).done, f"did not wait: {waiting.result()}"
        return waiting
