"""Serves a web page that shows a table or view, and follows it as it changes."""

import argparse
import json
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql

PAGE = Path(__file__).with_name("index.html")
DECLARE = sql.SQL("DECLARE c CURSOR FOR SUBSCRIBE {} WITH (PROGRESS)")


def versions(dsn: str, view: sql.Identifier) -> Iterator[dict[str, Any]]:
    """The names of the columns, then the snapshot, then each version's changes.

    A progress row closes a version. While nothing changes they still come, and give empty ones.
    """
    with closing(psycopg.connect(dsn)) as connection:
        connection.execute(DECLARE.format(view))
        description = connection.execute("FETCH 1 c").description or []  # The opening progress row.
        yield {"columns": [column.name for column in description[3:]]}
        changes: list[tuple[int, list[Any]]] = []
        while True:
            for _, progressed, diff, *row in connection.execute("FETCH 1000 c").fetchall():
                if progressed:
                    yield {"changes": changes}
                    changes = []
                else:
                    changes.append((diff, [None if cell is None else str(cell) for cell in row]))


class Handler(BaseHTTPRequestHandler):
    def __init__(self, dsn: str, view: sql.Identifier, *request: Any) -> None:
        self.dsn = dsn
        self.view = view
        super().__init__(*request)

    def do_GET(self) -> None:
        if self.path == "/":
            self.begin("text/html; charset=utf-8")
            self.wfile.write(PAGE.read_bytes())
        elif self.path == "/events":
            self.begin("text/event-stream")
            self.send_events()
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def begin(self, content_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        self.send_header("Cache-Control", "no-store")
        self.end_headers()

    def send_events(self) -> None:
        """Until either side fails. A browser then connects again, and gets a new snapshot."""
        try:
            for event in versions(self.dsn, self.view):
                self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
        except (ConnectionError, psycopg.Error) as error:
            self.log_message("the events have ended: %s", error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("view", help="its name, which may begin with a schema and a dot")
    parser.add_argument("--dsn", default="postgresql://freshet@127.0.0.1:5544/freshet")
    parser.add_argument("--port", type=int, default=8000)
    options = parser.parse_args()
    handler = partial(Handler, options.dsn, sql.Identifier(*options.view.split(".")))
    with ThreadingHTTPServer(("127.0.0.1", options.port), handler) as server:
        print(f"http://127.0.0.1:{server.server_port}/", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
