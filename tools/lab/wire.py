"""A client that sends PostgreSQL's protocol one message at a time, well-formed or not."""

import socket
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from lab.database import Database
from lab.process import LOOPBACK

VERSION_3_0 = 3 << 16
CANCEL_REQUEST = 80877102
SSL_REQUEST = 80877103
GSS_REQUEST = 80877104


def string(text: str) -> bytes:
    return text.encode() + b"\0"


def packet(body: bytes) -> bytes:
    return struct.pack("!i", len(body) + 4) + body


def message(kind: str, body: bytes = b"") -> bytes:
    return kind.encode() + packet(body)


def startup(parameters: dict[str, str], version: int = VERSION_3_0) -> bytes:
    pairs = b"".join(string(name) + string(value) for name, value in parameters.items())
    return packet(struct.pack("!i", version) + pairs + b"\0")


def query(sql: str) -> bytes:
    return message("Q", string(sql))


def parse(sql: str, name: str = "") -> bytes:
    return message("P", string(name) + string(sql) + b"\0\0")


def bind(values: Sequence[bytes] = (), statement: str = "", portal: str = "") -> bytes:
    """Parameters and results are text."""
    sized = b"".join(struct.pack("!i", len(value)) + value for value in values)
    parameters = struct.pack("!hh", 0, len(values)) + sized
    return message("B", string(portal) + string(statement) + parameters + b"\0\0")


def describe(kind: str, name: str = "") -> bytes:
    return message("D", kind.encode() + string(name))


def execute(portal: str = "", limit: int = 0) -> bytes:
    return message("E", string(portal) + struct.pack("!i", limit))


def close(kind: str, name: str = "") -> bytes:
    return message("C", kind.encode() + string(name))


SYNC = message("S")
FLUSH = message("H")


@dataclass
class Reply:
    kind: str
    body: bytes

    def fields(self) -> dict[str, str]:
        """Of an error or a notice."""
        return {field[0]: field[1:] for field in self.body.decode().split("\0") if field}

    def __str__(self) -> str:
        """The kind, and what tells this reply from others of its kind: "C:SELECT 1", "E:42601"."""
        match self.kind:
            case "E" | "N":
                return f"{self.kind}:{self.fields()['C']}"
            case "C" | "S" | "Z":
                return f"{self.kind}:" + self.body.rstrip(b"\0").replace(b"\0", b"=").decode()
            case "D":  # Meant for rows of one column.
                return f"D:{self.body[6:].decode()}"
        return self.kind


class WireClient:
    def __init__(self, database: Database) -> None:
        self.identity = {"user": database.name, "database": database.name}
        self.socket = socket.create_connection((LOOPBACK, database.port), timeout=30)
        self.stream = self.socket.makefile("rb")
        self.key = b""

    def start(self) -> None:
        self.send(startup(self.identity))
        [self.key] = [reply.body for reply in self.replies() if reply.kind == "K"]

    def send(self, *messages: bytes) -> None:
        self.socket.sendall(b"".join(messages))

    def replies(self, until: str = "Z") -> list[Reply]:
        """Up to one of the kinds in `until`, or the end of the connection."""
        replies: list[Reply] = []
        while not replies or replies[-1].kind not in until:
            try:
                header = self.stream.read(5)
            except ConnectionResetError:
                break
            if not header:
                break
            kind, length = struct.unpack("!ci", header)
            replies.append(Reply(kind.decode(), self.stream.read(length - 4)))
        return replies

    def exchange(self, *messages: bytes, until: str = "Z") -> str:
        """Sends the messages, and gives their replies in one line."""
        if messages:  # Even an empty send fails once the server has closed with input unread.
            self.send(*messages)
        return ", ".join(map(str, self.replies(until)))

    def close(self) -> None:
        self.stream.close()
        self.socket.close()
