"""A webhook gets every change at least once, and can tell a repeat by its id."""

import json
import random
import ssl
import threading
import time
from dataclasses import dataclass
from email.message import Message
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lab.process import LOOPBACK, free_port
from lab.secured_kafka import Identity
from lab.waiting import eventually

TOKEN = "s3cr3tT0ken"
TABLE = "CREATE TABLE t (id int PRIMARY KEY, note text)"


@dataclass
class Request:
    path: str
    headers: Message
    body: bytes
    at: float
    status: int = 200

    @property
    def key(self):
        return self.headers["Idempotency-Key"]

    @property
    def changes(self):
        return json.loads(self.body)["changes"]


class Receiver:
    """`answer` gives each request's status and headers. Every answer quotes the request."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}/hook/{TOKEN}"
        self.answer = lambda request: (200, {})
        self.requests = []
        self.server = None

    def start(self, tls=None):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                length = int(self.headers["Content-Length"])
                request = Request(self.path, self.headers, self.rfile.read(length), time.time())
                if len(request.body) < length:
                    return
                request.status, headers = receiver.answer(request)
                receiver.requests.append(request)
                self.send_response(request.status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(f"{self.path} {self.headers}".encode())

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer((LOOPBACK, self.port), Handler)
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()

    def sink(self, options="", what="FROM t"):
        return f"CREATE SINK s {what} WITH (connector = 'webhook', url = '{self.url}'{options})"

    def taken(self):
        return [c for request in self.requests if request.status == 200 for c in request.changes]


@pytest.fixture
def receiver():
    server = Receiver()
    server.start()
    yield server
    server.stop()


def status(freshet):
    return str(freshet.rows("SELECT * FROM freshet.sinks"))


def test_changes_arrive_in_batches(freshet, receiver):
    note = 'a "b" \\ \r\n}], é'
    freshet.run(
        TABLE,
        f"INSERT INTO t SELECT i, '{note}' FROM generate_series(1, 5) i",
        f"CREATE SECRET login AS 'Bearer {TOKEN}'",
    )
    receiver.url = f"http://{LOOPBACK}:{receiver.port}/a@b/?q=1"
    freshet.run(
        receiver.sink(", batch.size = 2, header.authorization = SECRET login, 'header.X-A' = 'b'"),
        "UPDATE t SET note = NULL WHERE id = 1",
        "DELETE FROM t WHERE id = 2",
        "FLUSH",
    )

    changes = receiver.taken()
    assert sorted(change["after"]["id"] for change in changes[:5]) == [1, 2, 3, 4, 5]
    assert [(c["op"], c["before"], c["after"]) for c in changes[5:]] == [
        ("update", {"id": 1, "note": note}, {"id": 1, "note": None}),
        ("delete", {"id": 2, "note": note}, None),
    ]
    assert abs(changes[-1]["timestamp"] / 1000 - time.time()) < 60
    assert max(len(request.changes) for request in receiver.requests) == 2
    assert len({request.key for request in receiver.requests}) == len(receiver.requests)
    first = receiver.requests[0]
    assert first.path == "/a@b/?q=1"
    assert [first.headers[name] for name in ("Authorization", "X-A", "Content-Type")] == [
        f"Bearer {TOKEN}",
        "b",
        "application/json",
    ]


def test_an_alert_is_one_row(freshet, receiver):
    alert = "AS SELECT 'Only ' || n || ' left' AS text FROM stock WHERE n < 5"
    freshet.run(
        "CREATE TABLE stock (id int PRIMARY KEY, n int)",
        "INSERT INTO stock VALUES (1, 9), (2, 1)",
        receiver.sink(", body = 'row', force_append_only = 'true', snapshot = 'false'", alert),
        "UPDATE stock SET n = 3 WHERE id = 1",
        "UPDATE stock SET n = 20",
        "FLUSH",
    )
    assert [json.loads(request.body) for request in receiver.requests] == [{"text": "Only 3 left"}]


@pytest.mark.parametrize("appends", [False, True])
def test_kills_repeat_only_what_has_the_same_id(freshet, kafka, receiver, appends):
    chance = random.Random(7)
    topic = kafka.create_topic()
    table = topic.create_source("t", "n int") if appends else "CREATE TABLE t (n int)"
    written = []

    def write():
        numbers = [chance.randrange(4) for _ in range(30)]  # Equal rows need ids of their own.
        written.extend(numbers)
        if appends:
            topic.send({"n": n} for n in numbers)
        else:
            freshet.run(f"INSERT INTO t SELECT unnest(ARRAY{numbers})")

    def slowly(_):
        time.sleep(0.01)
        return 200, {}

    receiver.answer = slowly
    freshet.run(table)
    write()
    freshet.run(receiver.sink(", batch.size = 4"))
    for _ in range(5):
        wanted = len(receiver.requests) + chance.randrange(1, 6)
        write()
        eventually("more is sent", lambda wanted=wanted: len(receiver.requests) >= wanted)
        freshet.crash()
    freshet.run("FLUSH")

    by_id = {change["id"]: change for change in receiver.taken()}
    assert sorted(change["after"]["n"] for change in by_id.values()) == sorted(written)
    by_key = {request.key: request for request in receiver.requests}
    assert all(request.body == by_key[request.key].body for request in receiver.requests)
    assert sum(len(request.changes) for request in by_key.values()) == len(written)
    assert len(by_key) < len(receiver.requests)


@pytest.mark.parametrize("as_date", [False, True])
def test_a_busy_receiver_gets_the_same_request_later(freshet, receiver, as_date):
    def answer(_):
        later = formatdate(time.time() + 3, usegmt=True) if as_date else "1"
        answers = {1: (429, {"Retry-After": later}), 2: (503, {})}
        return answers.get(len(receiver.requests), (200, {}))

    receiver.answer = answer
    freshet.run(TABLE, "INSERT INTO t VALUES (1), (2)", receiver.sink(", batch.size = 1"), "FLUSH")
    first, limited, failed, taken = receiver.requests
    assert first.key != limited.key == failed.key == taken.key
    assert failed.at - limited.at >= 1


def test_rejected_rows_are_found_and_refused(freshet, receiver):
    def answer(request):
        if len(request.changes) > 10:
            return 413, {}
        return 422 if b'"bad"' in request.body else 200, {}

    receiver.answer = answer
    freshet.run(
        TABLE,
        "INSERT INTO t SELECT i, CASE WHEN i % 20 = 7 THEN 'bad' END FROM generate_series(1, 40) i",
        receiver.sink(),
        "FLUSH",
    )
    assert sorted(c["after"]["id"] for c in receiver.taken()) == [
        i for i in range(1, 41) if i % 20 != 7
    ]
    errors = freshet.rows("SELECT message, record FROM freshet.errors WHERE relation = 's'")
    assert [("422" in message, "bad" in record) for message, record in errors] == [(True, True)] * 2
    assert TOKEN not in str(errors)


def test_outages_are_shown_without_the_token_and_lose_nothing(freshet, receiver):
    receiver.stop()
    freshet.run(
        TABLE,
        "CREATE SECRET login AS 'old'",
        receiver.sink(f", header.authorization = SECRET login, header.extra = '{TOKEN}'"),
        "INSERT INTO t VALUES (1)",
    )
    eventually("the outage shows", lambda: "could not reach the webhook" in status(freshet))
    shown = status(freshet)

    receiver.answer = lambda _: (307, {"Location": "/elsewhere"})
    receiver.start()
    eventually("the redirect shows", lambda: "Redirects are not followed" in status(freshet))
    receiver.answer = lambda request: (
        200 if request.headers["Authorization"] == "new" else 401,
        {},
    )
    eventually("the refusal shows", lambda: "status 401" in status(freshet))
    shown += status(freshet) + str(freshet.rows("SHOW CREATE SINK s"))
    freshet.run("ALTER SECRET login AS 'new'", "FLUSH")

    assert [change["after"]["id"] for change in receiver.taken()] == [1]
    assert len({(request.path, request.key) for request in receiver.requests}) == 1
    shown += freshet.process.log_tail()
    assert TOKEN not in shown
    assert str(receiver.port) not in shown


def test_https_checks_the_certificate(freshet, receiver, tmp_path):
    identity = Identity.create(tmp_path, "receiver")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(identity.certificate, identity.key)
    receiver.stop()
    receiver.start(tls)
    receiver.url = f"https://ann:pw@{LOOPBACK}:{receiver.port}"
    freshet.run(TABLE, "INSERT INTO t VALUES (1)", receiver.sink())
    eventually("the certificate is refused", lambda: "certificate" in status(freshet))
    freshet.run(
        "DROP SINK s", receiver.sink(f", ssl.root.cert = '{identity.certificate}'"), "FLUSH"
    )
    [request] = receiver.requests
    assert (request.path, request.headers["Authorization"]) == ("/", "Basic YW5uOnB3")


def test_a_long_wait_does_not_hold_up_a_drop(freshet, receiver):
    receiver.answer = lambda _: (429, {"Retry-After": "9999999999999999"})
    freshet.run(TABLE, receiver.sink(), "INSERT INTO t VALUES (1)")
    eventually("the wait shows", lambda: "status 429" in status(freshet))
    freshet.run("DROP SINK s", "FLUSH")
    assert len(receiver.requests) == 1


def test_bad_options_are_refused_without_their_values(freshet, receiver):
    freshet.run(TABLE)
    good = receiver.url
    here = f"{LOOPBACK}:{receiver.port}"
    cases = [
        (f"ftp://{here}/{TOKEN}", "", '"url"'),
        (f"{here}/{TOKEN}", "", '"url"'),
        (f"{good} HTTP/1.1\r\nA: b", "", '"url"'),
        (f"{good}#part", "", '"url"'),
        (good, f", header.a = '{TOKEN}\r\nB: c'", '"header.a"'),
        (good, ", header.a = ''", '"header.a"'),
        (good, f", 'header.a: {TOKEN}' = 'b'", "name of a header"),
        (good, ", 'header.Content-Length' = '0'", "cannot set header"),
        (good, ", batch.size = 0", "batch.size"),
        (good, ", batch.sise = 1", "unknown option"),
        (good, ", body = 'row'", "append-only"),
    ]
    for receiver.url, options, complaint in cases:
        error = freshet.error(receiver.sink(options))
        assert complaint in error.message_primary
        assert TOKEN.lower() not in f"{error.message_primary} {error.message_hint}".lower()
    formatted = receiver.sink(", primary_key = 'id'") + " FORMAT UPSERT ENCODE JSON"
    assert freshet.outcome(formatted) == "0A000"
    assert receiver.requests == []
