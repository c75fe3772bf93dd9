"""A small client of ksqlDB's REST API.

ksql = Ksql(freshet.http_port)
ksql.run("CREATE STREAM clicks (page STRING) WITH (KAFKA_TOPIC='clicks', VALUE_FORMAT='JSON')")
with ksql.push("SELECT page FROM clicks EMIT CHANGES") as query:
    ksql.run("INSERT INTO clicks VALUES ('home')")
    assert query.take(1) == [["home"]]
"""

import base64
import json
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from decimal import Decimal
from http.client import HTTPConnection, HTTPResponse
from typing import Any

from lab.process import LOOPBACK

PATIENCE_SECONDS = 60
EARLIEST = {"auto.offset.reset": "earliest"}

Entity = dict[str, Any]
Row = list[Any]
Properties = Mapping[str, object]


def parse(text: bytes) -> Any:
    """JSON, with fractions as decimals, so that 2.5 and 2.50 can be told apart."""
    return json.loads(text, parse_float=Decimal)


def statement(sql: str) -> str:
    return sql if sql.rstrip().endswith(";") else f"{sql};"


class KsqlError(Exception):
    def __init__(self, status: int, body: Entity) -> None:
        super().__init__(f"HTTP {status}: {body}")
        self.status = status
        self.body = body
        self.code: int = body["error_code"]
        self.message: str = body["message"]


class Query:
    """A result of /query, as it arrives."""

    def __init__(self, response: HTTPResponse) -> None:
        self._response = response
        header = self._read("header")
        self.id: str = header["queryId"]
        self.schema: str = header["schema"]
        self.final_message: str | None = None

    def changes(self, count: int) -> list[tuple[Row, bool]]:
        """The next rows, each with whether it is a tombstone."""
        rows = [self._read("row") for _ in range(count)]
        return [(row["columns"], row.get("tombstone", False)) for row in rows]

    def take(self, count: int) -> list[Row]:
        return [row for row, _ in self.changes(count)]

    def rest(self) -> list[Row]:
        """The rows up to the result's end."""
        rows = []
        while message := self._next():
            if "row" in message:
                rows.append(message["row"]["columns"])
            self.final_message = message.get("finalMessage")
        return rows

    def _next(self) -> Entity | None:
        line = self._response.readline().strip().removeprefix(b"[").rstrip(b",]")
        message: Entity | None = parse(line) if line else None
        if message and "errorMessage" in message:
            raise KsqlError(self._response.status, message["errorMessage"])
        return message

    def _read(self, kind: str) -> Entity:
        message = self._next()
        assert message and kind in message, f"wanted a {kind}, and got {message}"
        entity: Entity = message[kind]
        return entity


class Ksql:
    """Each call has a connection of its own, so restarts and threads do not matter."""

    def __init__(
        self, port: int, properties: Properties | None = None, login: str | None = None
    ) -> None:
        self.port = port
        self.properties = dict(properties or {})  # Sent with every request.
        self.headers: dict[str, str] = {}
        if login is not None:  # user:password
            self.headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"

    def connect(self) -> HTTPConnection:
        return HTTPConnection(LOOPBACK, self.port, timeout=PATIENCE_SECONDS)

    @contextmanager
    def open(
        self, path: str, body: object = None, headers: Mapping[str, str] | None = None
    ) -> Iterator[HTTPResponse]:
        """A GET, or a POST of bytes or JSON. Raises KsqlError for any status but 200."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        method = "GET" if body is None else "POST"
        with closing(self.connect()) as connection:
            connection.request(method, path, data, self.headers | dict(headers or {}))
            with connection.getresponse() as response:
                if response.status != 200:
                    raise KsqlError(response.status, parse(response.read()))
                yield response

    def call(self, path: str, body: object = None, headers: Mapping[str, str] | None = None) -> Any:
        """Likewise, and gives the answer's JSON."""
        with self.open(path, body, headers) as response:
            return parse(response.read() or b"null")

    def run(self, *statements: str, properties: Properties | None = None) -> list[Entity]:
        """Sends them to /ksql in one request."""
        sql = "\n".join(map(statement, statements))
        entities: list[Entity] = self.call("/ksql", self._request(sql, properties))
        return entities

    def entity(self, sql: str) -> Entity:
        """The only entity of one statement."""
        [entity] = self.run(sql)
        return entity

    def error(self, sql: str, properties: Properties | None = None) -> KsqlError:
        """The error of a statement or a query that must be refused."""
        try:
            if sql.lstrip().upper().startswith(("SELECT", "PRINT")):
                with self.open("/query", self._request(statement(sql), properties)):
                    pass
            else:
                self.run(sql, properties=properties)
        except KsqlError as error:
            return error
        raise AssertionError(f"accepted: {sql[:500]}")

    def pull(self, sql: str, properties: Properties | None = None) -> list[Row]:
        """All the rows of a pull query, or of a push query with a LIMIT."""
        with self.push(sql, properties) as query:
            return query.rest()

    @contextmanager
    def push(self, sql: str, properties: Properties | None = None) -> Iterator[Query]:
        """A query that has started. It ends with the block."""
        with self.open("/query", self._request(statement(sql), properties)) as response:
            yield Query(response)

    def _request(self, sql: str, properties: Properties | None) -> Entity:
        return {"ksql": sql, "streamsProperties": self.properties | dict(properties or {})}
