"""A stand-in for a Confluent-compatible Schema Registry. It checks no schema and no evolution."""

import base64
import json
import re
import ssl
import struct
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote, urlsplit

from lab.process import LOOPBACK, free_port

Answer = tuple[int, object]  # A status, and a body that is sent as JSON unless it is bytes.
Reference = tuple[str, str, int]  # The name that refers to it, its subject and its version.


def framed(schema_id: int, payload: bytes) -> bytes:
    """A message that names its schema."""
    return struct.pack(">bi", 0, schema_id) + payload


def refusal(code: int, message: str) -> Answer:
    return int(str(code)[:3]), {"error_code": code, "message": message}


class Registry:
    """It keeps its address and its schemas when stopped and started."""

    def __init__(self) -> None:
        self.port = free_port()
        self.login: tuple[str, str] | None = None  # The user and password that it demands.
        self.tls: ssl.SSLContext | None = None  # Read at each start.
        self.forced: Answer | None = None  # What every request gets instead, as from a proxy.
        self.requests: list[str] = []  # The paths that were asked for.
        self._schemas: list[dict[str, Any]] = []  # Ids count from 1.
        self._subjects: dict[str, list[int]] = {}
        self._server: ThreadingHTTPServer | None = None

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://{LOOPBACK}:{self.port}"

    def register(
        self, subject: str, schema: object, kind: str = "AVRO", references: Sequence[Reference] = ()
    ) -> int:
        """Returns the id. A schema that is not text is written as JSON."""
        entry: dict[str, Any] = {
            "schema": schema if isinstance(schema, str) else json.dumps(schema)
        }
        if kind != "AVRO":
            entry["schemaType"] = kind
        if references:
            entry["references"] = [
                {"name": name, "subject": other, "version": version}
                for name, other, version in references
            ]
        if entry not in self._schemas:
            self._schemas.append(entry)
        schema_id = self._schemas.index(entry) + 1
        versions = self._subjects.setdefault(subject, [])
        if schema_id not in versions:
            versions.append(schema_id)
        return schema_id

    def start(self) -> None:
        self._server = ThreadingHTTPServer((LOOPBACK, self.port), handler_for(self))
        if self.tls:
            self._server.socket = self.tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self) -> None:
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def answer(self, path: str, authorization: str, body: bytes) -> Answer:
        """A request with a body is a POST."""
        self.requests.append(path)
        if self.forced:
            return self.forced
        if self.login:
            expected = "Basic " + base64.b64encode(":".join(self.login).encode()).decode()
            if authorization != expected:
                return refusal(401, "Unauthorized")
        if match := re.fullmatch(r"/schemas/ids/(-?\d+)", path):
            if not 1 <= int(match[1]) <= len(self._schemas):
                return refusal(40403, "Schema not found")
            return 200, self._schemas[int(match[1]) - 1]
        if match := re.fullmatch(r"/subjects/([^/]+)/versions/(latest|\d+)", path):
            return self._version(unquote(match[1]), match[2])
        if body and (match := re.fullmatch(r"/subjects/([^/]+)/versions", path)):
            return self._add_version(unquote(match[1]), json.loads(body))
        return refusal(404, "HTTP 404 Not Found")

    def _version(self, subject: str, wanted: str) -> Answer:
        if subject not in self._subjects:
            return refusal(40401, "Subject not found")
        versions = self._subjects[subject]
        version = len(versions) if wanted == "latest" else int(wanted)
        if not 1 <= version <= len(versions):
            return refusal(40402, "Version not found")
        schema_id = versions[version - 1]
        place = {"subject": subject, "version": version, "id": schema_id}
        return 200, place | self._schemas[schema_id - 1]

    def _add_version(self, subject: str, entry: dict[str, Any]) -> Answer:
        references = [(r["name"], r["subject"], r["version"]) for r in entry.get("references", [])]
        kind = entry.get("schemaType", "AVRO")
        return 200, {"id": self.register(subject, entry["schema"], kind, references)}


def handler_for(registry: Registry) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            authorization = self.headers.get("Authorization", "")
            status, body = registry.answer(urlsplit(self.path).path, authorization, request)
            content = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = respond

        def log_message(self, *_: object) -> None:
            pass

    return Handler


@contextmanager
def running_registry() -> Iterator[Registry]:
    registry = Registry()
    registry.start()
    try:
        yield registry
    finally:
        registry.stop()
