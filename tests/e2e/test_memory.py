"""State may outgrow memory: the answers stay right and the process keeps within --memory."""

import base64
import random

import pytest

from lab.waiting import eventually

MEGABYTE = 2**20
BUDGET_BYTES = 256 * MEGABYTE
ENTROPY_BYTES = 3072  # Of each payload. No encoding can store it in less.
BOUND = "V"  # About half of the payloads sort below it.

pytestmark = pytest.mark.timeout(900)


def payload(document):
    return base64.b64encode(random.Random(document).randbytes(ENTROPY_BYTES)).decode()


class Archive:
    """A source of large documents. A source stores nothing, so only a join's state holds them."""

    def __init__(self, freshet, topic):
        self.topic = topic
        self.sent = 0
        self.low = []  # The documents whose payload sorts below BOUND.
        freshet.run(topic.create_source("documents", "id integer, shelf integer, payload text"))

    def add(self, documents):
        self.topic.send(self._next_message() for _ in range(documents))

    def _next_message(self):
        document, text = self.sent, payload(self.sent)
        self.sent += 1
        if text < BOUND:
            self.low.append(document)
        return f'{{"id": {document}, "shelf": 1, "payload": "{text}"}}'


@pytest.fixture
def freshet(start_freshet):
    return start_freshet("--memory", "256M")


@pytest.fixture
def archive(freshet, kafka):
    topic = kafka.create_topic(partitions=2)
    yield Archive(freshet, topic)
    topic.delete()


def assert_within_budget(freshet):
    peak_bytes = freshet.process.peak_memory_bytes()
    print(f"peak so far: {peak_bytes // MEGABYTE} MB")
    assert peak_bytes <= BUDGET_BYTES


def request(freshet, documents):
    values = ", ".join(f"({document}, true, '{BOUND}')" for document in documents)
    freshet.run(f"INSERT INTO requests VALUES {values}")


def assert_shown(freshet, documents):
    shown = freshet.rows("SELECT id, payload FROM answers WHERE payload IS NOT NULL ORDER BY id")
    assert [document for document, _ in shown] == sorted(documents)
    assert all(text == payload(document) for document, text in shown)


def test_a_join_five_times_the_budget_survives_a_kill(freshet, archive):
    documents = 5 * BUDGET_BYTES // ENTROPY_BYTES + 1
    spread = random.Random(1).sample(range(documents), 1000)
    early, late = spread[:500], spread[500:]
    freshet.run(
        "CREATE TABLE requests (id integer PRIMARY KEY, shows boolean, bound text)",
        "CREATE MATERIALIZED VIEW answers AS"
        " SELECT d.id, CASE WHEN r.shows THEN d.payload END AS payload, d.payload < r.bound AS low"
        " FROM documents d JOIN requests r ON r.id = d.id",
    )
    request(freshet, early)
    archive.add(documents)
    freshet.run("FLUSH")
    assert_shown(freshet, early)
    assert_within_budget(freshet)

    # The kill comes while records are still arriving.
    request(freshet, [documents + 5000])
    archive.add(20_000)
    eventually(
        "more is read", lambda: freshet.rows(f"SELECT 1 FROM answers WHERE id > {documents}")
    )
    assert_within_budget(freshet)
    freshet.kill()
    stored_bytes = sum(file.stat().st_size for file in freshet.data.rglob("*"))
    assert stored_bytes >= 5 * BUDGET_BYTES
    archive.add(5000)
    freshet.start()

    request(freshet, late)
    freshet.run("DELETE FROM requests WHERE id % 2 = 0", "FLUSH")
    assert_shown(freshet, [d for d in [*spread, documents + 5000] if d % 2 == 1])

    # One transaction probes every payload that the join has kept.
    freshet.run(
        "DELETE FROM requests",
        f"INSERT INTO requests SELECT i, false, '{BOUND}'"
        f" FROM generate_series(0, {archive.sent}) i",
    )
    assert freshet.value("SELECT count(*) FROM answers") == archive.sent
    low = freshet.rows("SELECT count(*), sum(id) FROM answers WHERE low")
    assert low == [(len(archive.low), sum(archive.low))]
    assert_within_budget(freshet)


def test_one_row_matches_more_than_fits_in_memory(freshet, archive):
    freshet.run(
        "CREATE TABLE shelves (shelf integer PRIMARY KEY, bound text)",
        "CREATE MATERIALIZED VIEW low AS SELECT count(*), sum(d.id)"
        " FROM documents d JOIN shelves s ON s.shelf = d.shelf AND d.payload < s.bound",
    )
    archive.add(100_000)  # 400 MB under one key.
    expected = [(len(archive.low), sum(archive.low))]

    freshet.run("FLUSH", f"INSERT INTO shelves VALUES (1, '{BOUND}')")
    assert freshet.rows("SELECT * FROM low") == expected
    assert_within_budget(freshet)

    freshet.crash()
    assert freshet.rows("SELECT * FROM low") == expected
    freshet.run("DELETE FROM shelves")
    assert freshet.rows("SELECT * FROM low") == [(0, None)]
    assert_within_budget(freshet)


def test_one_transaction_makes_more_rows_than_fit_in_memory(freshet):
    side = 2000  # Four million pairs of over 100 bytes.
    freshet.run(
        "CREATE TABLE guests (id integer PRIMARY KEY, party integer, motto text)",
        "CREATE MATERIALIZED VIEW meetings AS SELECT a.id AS host, b.id AS visitor, a.motto"
        " FROM guests a JOIN guests b ON b.party = a.party",
    )
    values = ", ".join(f"({guest}, 1, '{payload(guest)[:100]}')" for guest in range(side))
    freshet.run(f"INSERT INTO guests VALUES {values}")
    summary = "SELECT count(*), sum(host), sum(visitor) FROM meetings"
    assert freshet.rows(summary) == [(side**2, side * sum(range(side)), side * sum(range(side)))]
    assert_within_budget(freshet)

    freshet.crash()
    assert freshet.value("SELECT count(*) FROM meetings") == side**2
    freshet.run("DELETE FROM guests WHERE id >= 2")
    assert freshet.rows(summary) == [(4, 2, 2)]
    assert_within_budget(freshet)
