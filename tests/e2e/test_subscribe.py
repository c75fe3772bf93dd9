"""SUBSCRIBE: its rows, the ways to read them, resuming, and how it ends."""

import random
import re
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg
import pytest

from lab import wire
from lab.waiting import eventually
from lab.wire import FLUSH, SYNC, bind, execute, parse, query

TABLE = "CREATE TABLE t (id int PRIMARY KEY, g text, n int)"
SUMS = "SELECT g, sum(n) FROM t GROUP BY g"


class Subscriber:
    def __init__(self, connection, subscription, parameters=None):
        self.connection = connection
        connection.execute("BEGIN")
        connection.execute(f"DECLARE c CURSOR FOR SUBSCRIBE {subscription}", parameters)

    def fetch(self, how="ALL c WITH (timeout = '0s')"):
        """By default all that has been committed."""
        return self.connection.execute(f"FETCH {how}").fetchall()

    def changes(self):
        """Without their timestamps."""
        return sorted((row[1:] for row in self.fetch()), key=repr)

    def error(self):
        with pytest.raises(psycopg.Error) as caught:
            while True:
                self.fetch("ALL c")
        return caught.value.diag


@pytest.fixture
def db(freshet):
    freshet.run(TABLE, "INSERT INTO t VALUES (1, 'a', 10), (2, 'a', 20)")
    return freshet


@pytest.fixture
def subscribe():
    with ExitStack() as stack:

        def start(server, subscription, parameters=None, **settings):
            connection = stack.enter_context(closing(server.connect(**settings)))
            return Subscriber(connection, subscription, parameters)

        yield start


def add_up(copy, rows):
    for _, diff, *row in rows:
        copy[tuple(row)] += diff
    return {row: count for row, count in copy.items() if count}


def test_a_snapshot_and_then_the_net_change_of_each_version(db, subscribe):
    table, groups = subscribe(db, "t"), subscribe(db, "TO (SELECT g FROM t)")
    [(first, *_), (same, *_)] = table.fetch()
    assert groups.changes() == [(2, "a")]
    db.run("UPDATE t SET n = n + 1 WHERE id = 1; UPDATE t SET n = n + 1 WHERE id = 1")
    db.run("BEGIN", "DELETE FROM t", "ROLLBACK", "DELETE FROM t WHERE id = 2")
    times, rows = zip(*((row[0], row[1:]) for row in table.fetch()), strict=True)
    assert rows == ((-1, 1, "a", 10), (1, 1, "a", 12), (-1, 2, "a", 20))
    assert first == same < times[0] == times[1] < times[2]
    assert groups.changes() == [(-1, "a")]


def test_queries_views_and_parameters(db, subscribe):
    db.run(f"CREATE VIEW sums AS {SUMS}")
    view = subscribe(db, "sums WITH (SNAPSHOT = false)")
    chosen = subscribe(db, "(SELECT n, n FROM t WHERE id > %s ORDER BY g)", [1])
    assert (view.changes(), chosen.changes()) == ([], [(1, 20, 20)])
    db.run("INSERT INTO t VALUES (3, 'a', 5)")
    assert view.changes() == [(-1, "a", 30), (1, "a", 35)]
    assert chosen.changes() == [(1, 5, 5)]
    assert [row[1:] for row in db.rows("SUBSCRIBE (SELECT 1)")] == [(1, 1)]


def test_a_prepared_fetch_in_binary(db, subscribe):
    cursor = subscribe(db, "(SELECT id FROM t) WITH (SNAPSHOT = false)").connection.cursor()
    for key in (3, 4):
        db.run(f"INSERT INTO t VALUES ({key})")
        [(timestamp, *row)] = cursor.execute("FETCH ALL c", prepare=True, binary=True).fetchall()
        assert row == [1, key]
        assert db.value(f"SELECT max(id) FROM t AS OF {timestamp - 1}") == key - 1


def test_a_source(freshet, kafka, subscribe):
    topic = kafka.create_topic()
    freshet.run(topic.create_source("ticks", "n integer"))
    topic.send([{"n": 1}])
    ticks = subscribe(freshet, "ticks")
    assert ticks.changes() == [(1, 1)]
    topic.send([{"n": 2}])
    assert ticks.fetch("ALL c")[0][1:] == (1, 2)


def test_envelopes(db, subscribe):
    upsert = subscribe(db, "(SELECT n, id FROM t) ENVELOPE UPSERT (KEY (id))")
    debezium = subscribe(db, "(SELECT id, n FROM t) ENVELOPE DEBEZIUM (KEY (id))")
    wrong = subscribe(db, "t ENVELOPE UPSERT (KEY (g))")
    assert upsert.changes() == [("upsert", 1, 10), ("upsert", 2, 20)]
    assert debezium.changes() == [("insert", 1, None, 10), ("insert", 2, None, 20)]
    assert wrong.changes() == [("key_violation", "a", None, None)]
    db.run("UPDATE t SET n = 11 WHERE id = 1; DELETE FROM t WHERE id = 2")
    assert upsert.changes() == [("delete", 2, None), ("upsert", 1, 11)]
    assert debezium.changes() == [("delete", 2, 20, None), ("upsert", 1, 10, 11)]
    fetched = debezium.connection.execute("FETCH c WITH (timeout 0)")
    names = [column.name for column in fetched.description]
    assert names == ["mz_timestamp", "mz_state", "id", "before_n", "after_n"]


def test_progress_follows_each_version_and_goes_on_while_idle(db, subscribe):
    subscriber = subscribe(db, "(SELECT id FROM t) WITH (PROGRESS)")
    rows = subscriber.fetch("4 c")
    start = rows[0][0]
    assert rows == [
        (start, True, None, None),
        (start, False, 1, 1),
        (start, False, 1, 2),
        (start + 1, True, None, None),
    ]
    [(later, progressed, *_)] = subscriber.fetch("c")
    assert progressed and later > start + 1
    db.run("DELETE FROM t WHERE id = 1")
    assert [row[0] >= later for row in subscriber.fetch() if not row[1]] == [True]


def test_as_of_and_up_to(db):
    db.run("ALTER TABLE t SET (retain_history = '1 hour')")
    db.run(*(f"UPDATE t SET n = {n} WHERE id = 1" for n in (11, 12, 13)))
    ones = "(SELECT n FROM t)"
    rows = db.rows(f"SUBSCRIBE {ones} AS OF AT LEAST 0 UP TO now() + interval '10 ms'")
    start, first, second, third = sorted({row[0] for row in rows})
    bounds = f"AS OF {first} UP TO {third}"
    assert sorted(db.rows(f"SUBSCRIBE {ones} {bounds}")) == [
        (first, 1, 11),
        (first, 1, 20),
        (second, -1, 11),
        (second, 1, 12),
    ]
    assert db.rows(f"SUBSCRIBE ({SUMS}) {bounds}") == [
        (first, 1, "a", 31),
        (third - 1, -1, "a", 31),
        (third - 1, 1, "a", 32),
    ]
    assert db.rows(f"SUBSCRIBE t WITH (PROGRESS) AS OF {first} UP TO {first}") == []
    assert db.outcome(f"SUBSCRIBE t AS OF {second} UP TO {first}") == "22023"
    assert str(start) in db.error(f"SUBSCRIBE t AS OF {start - 1}").message_primary


@pytest.mark.parametrize("followed", ["t", "sums", f"({SUMS})"])
def test_resuming_after_kills_misses_and_repeats_nothing(db, subscribe, followed):
    db.run(f"CREATE MATERIALIZED VIEW sums AS {SUMS}")
    rng = random.Random(7)

    def churn():
        for _ in range(rng.randrange(1, 8)):
            row = f"({rng.randrange(9)}, '{rng.choice('abc')}', {rng.randrange(99)})"
            db.run(f"INSERT INTO t VALUES {row} ON CONFLICT (id) DO UPDATE SET n = t.n + 1")
            db.run(f"DELETE FROM t WHERE id = {rng.randrange(18)}")

    copy, clause, last = Counter(), "", 0
    for _ in range(5):
        subscriber = subscribe(db, f"{followed} {clause}")
        churn()
        rows = subscriber.fetch()
        assert add_up(copy, rows) == Counter(db.rows(f"SELECT * FROM {followed} AS x"))
        assert rows[0][0] > last
        last = rows[-1][0]
        clause = f"WITH (SNAPSHOT = false) AS OF {last}"
        churn()
        db.crash()
        churn()


def test_a_version_too_large_to_share(db, subscribe):
    subscriber = subscribe(db, "t")
    db.run("INSERT INTO t SELECT i, repeat(md5(i::text), 9), 0 FROM generate_series(3, 12000) i")
    db.run("DELETE FROM t WHERE id % 100 = 0")
    rows = subscriber.fetch("5000 c WITH (timeout = '1 min')")
    assert len(rows) == 5000
    assert add_up(Counter(), rows + subscriber.fetch()) == Counter(db.rows("TABLE t"))


def test_one_that_falls_behind_is_told_where_to_resume(start_freshet, subscribe):
    db = start_freshet("--max-backlog", "1M")
    db.run(TABLE)
    slow = subscribe(db, "t")
    db.run("INSERT INTO t SELECT i, repeat(md5(i::text), 9), 0 FROM generate_series(1, 12000) i")
    db.run("DELETE FROM t WHERE id > 1")
    error = slow.error()
    assert error.sqlstate == "72000"
    again = subscribe(db, "t " + re.search(r"AS OF AT LEAST \d+", error.message_primary)[0])
    assert add_up(Counter(), again.fetch()) == Counter(db.rows("TABLE t"))


@pytest.mark.parametrize(
    ("followed", "change", "state"),
    [
        ("t", "DROP TABLE t CASCADE", "42P01"),
        (f"({SUMS})", "DROP TABLE t CASCADE", "42P01"),
        ("v", "DROP VIEW v", "42P01"),
        ("v", "CREATE OR REPLACE VIEW v AS SELECT id FROM t WHERE n > 10", "55000"),
        ("t", "ALTER TABLE t DROP COLUMN n", "42703"),
        ("t", "REVOKE SELECT ON t FROM reader", "42501"),
        ("(SELECT 1 / n FROM t)", "UPDATE t SET n = 0", "22000"),
    ],
)
def test_what_ends_a_subscription(db, subscribe, followed, change, state):
    db.run("CREATE VIEW v AS SELECT id FROM t", "CREATE USER reader")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        subscribe(db, followed, user="reader")
    db.run("GRANT SELECT ON t, v TO reader")
    subscriber = subscribe(db, followed, user="reader")
    assert subscriber.fetch()
    db.run(change)
    assert subscriber.error().sqlstate == state


def test_it_outlasts_a_rename_and_an_added_column(db, subscribe):
    subscriber = subscribe(db, "t WITH (SNAPSHOT false)")
    db.run("ALTER TABLE t RENAME TO u", "ALTER TABLE u ADD COLUMN more int DEFAULT 1")
    db.run("UPDATE u SET more = 2", "DELETE FROM u WHERE id = 1")
    assert subscriber.changes() == [(-1, 1, "a", 10)]


def kinds(client, *messages, until):
    client.send(*messages)
    return "".join(reply.kind for reply in client.replies(until))


@pytest.fixture
def client(db):
    with closing(wire.WireClient(db)) as client:
        client.start()
        yield client


def test_copy_streams_until_it_is_cancelled(db):
    with db.connect() as connection:
        statement = "COPY (SUBSCRIBE t WITH (SNAPSHOT = false)) TO STDOUT (FORMAT csv, HEADER)"
        with (
            pytest.raises(psycopg.errors.QueryCanceled),
            connection.cursor().copy(statement) as copy,
        ):
            assert copy.read() == b"mz_timestamp,mz_diff,id,g,n\n"
            db.run("INSERT INTO t VALUES (3, 'b,c', NULL)")
            assert bytes(copy.read()).endswith(b',1,3,"b,c",\n')
            connection.cancel()
            copy.read()
        assert connection.execute("SELECT 1").fetchone() == (1,)


def test_a_script_and_a_pipeline_go_on_after_it(client):
    ending = "SUBSCRIBE t UP TO now() + interval '300 ms'"
    script = query(f"COPY ({ending}) TO STDOUT; SUBSCRIBE (SELECT 1); SELECT 1")
    assert kinds(client, script, until="Z") == "HddcCTDCTDCZ"
    pipeline = parse(ending) + bind() + execute() + SYNC + query("SELECT 1")
    assert kinds(client, pipeline, until="Z") == "12DDCZ"
    assert kinds(client, until="Z") == "TDCZ"


def test_a_portal_is_suspended_at_its_row_limit(db, client):
    assert kinds(client, parse("SUBSCRIBE t"), bind(), execute(limit=1), FLUSH, until="s") == "12Ds"
    assert kinds(client, execute(limit=2), FLUSH, until="D") == "D"
    db.run("DELETE FROM t")
    assert kinds(client, SYNC, until="Z") == "DsZ"


def test_statement_timeout_ends_the_wait_and_the_subscription(db, subscribe):
    subscriber = subscribe(db, "t")
    assert len(subscriber.fetch("ALL c WITH (timeout = '20ms')")) == 2
    subscriber.connection.execute("SAVEPOINT s; SET statement_timeout = 50")
    assert "statement timeout" in subscriber.error().message_primary
    subscriber.connection.execute("ROLLBACK TO s")
    assert subscriber.error().sqlstate == "55000"


def test_waiting_subscribers_hold_no_thread_and_go_with_their_clients(db):
    with ExitStack() as stack:
        clients = [stack.enter_context(closing(wire.WireClient(db))) for _ in range(100)]
        for client in clients:
            client.start()
            assert kinds(client, query("SUBSCRIBE t WITH (SNAPSHOT = false)"), until="T") == "T"
        assert len(list(Path(f"/proc/{db.process.pid}/task").iterdir())) < 50
        db.run("DELETE FROM t WHERE id = 1")
        assert len({client.replies("D")[0].body for client in clients}) == 1
    eventually("the sessions end", lambda: db.value("SELECT count(*) FROM pg_stat_activity") == 1)


def test_the_server_stops_under_a_subscriber(db, client):
    assert kinds(client, query(f"SUBSCRIBE ({SUMS})"), until="D") == "TD"
    db.restart()
    assert client.exchange() == "E:57P01"


DECLARE = "BEGIN; DECLARE c CURSOR FOR SUBSCRIBE t;"
REFUSALS = {
    "SUBSCRIBE missing": "42P01",
    "SUBSCRIBE pg_class": "0A000",
    "SUBSCRIBE (SELECT now() FROM t)": "0A000",
    "SUBSCRIBE (SELECT * FROM t FOR UPDATE)": "0A000",
    "SUBSCRIBE t WITH (SPEED = 1)": "42601",
    "SUBSCRIBE t WITH (PROGRESS, PROGRESS)": "42601",
    "SUBSCRIBE t WITH (SNAPSHOT = maybe)": "22P02",
    "SUBSCRIBE t ENVELOPE UPSERT": "42601",
    "SUBSCRIBE t ENVELOPE UPSERT (KEY (missing))": "42703",
    "SUBSCRIBE t ENVELOPE UPSERT (KEY (id, id))": "42701",
    "SUBSCRIBE t WITHIN TIMESTAMP ORDER BY id": "0A000",
    "SUBSCRIBE t AS OF 1": "72000",
    "SUBSCRIBE t UP TO NULL": "22004",
    "EXPLAIN SUBSCRIBE t": "0A000",
    "DELETE FROM t; SUBSCRIBE t": "25001",
    "DECLARE c CURSOR WITH HOLD FOR SUBSCRIBE t": "0A000",
    f"{DECLARE} FETCH PRIOR c": "55000",
    f"{DECLARE} MOVE c": "0A000",
    f"{DECLARE} FETCH c WITH (timeout = '-1s')": "22023",
    f"{DECLARE} FETCH c WITH (patience = '1s')": "42601",
}


def test_refusals(db):
    outcomes = {}
    for statement in REFUSALS:
        outcomes[statement] = db.outcome(statement)
        db.run("ROLLBACK")
    assert outcomes == REFUSALS
