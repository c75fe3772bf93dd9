"""CREATE SINK ... INTO a table."""

import random
import time

import psycopg

from lab.client import outcome
from lab.waiting import eventually

ERRORS = "SELECT record, message FROM freshet.errors ORDER BY record"


def flushed(freshet, query):
    freshet.run("FLUSH")
    return freshet.rows(query)


def test_several_queries_keep_one_table_by_its_key(freshet):
    freshet.run(
        "CREATE TABLE sales (id int PRIMARY KEY, store text, amount numeric)",
        "CREATE TABLE returns (id int PRIMARY KEY, amount int)",
        """CREATE TABLE board (note text DEFAULT 'new', name varchar(20) PRIMARY KEY, total int,
                               twice int GENERATED ALWAYS AS (2 * total) STORED)""",
        "CREATE INDEX ON board (total)",
        "CREATE MATERIALIZED VIEW overall AS SELECT sum(total) FROM board",
        "INSERT INTO sales VALUES (1, 'a', 1.6), (2, 'a', 2), (3, 'b', 5)",
        "CREATE SINK s INTO board (name, total) AS SELECT store, sum(amount) FROM sales GROUP BY 1",
        "CREATE SINK r INTO board (total, name) AS SELECT -sum(amount), 'returns' FROM returns",
    )
    board = "SELECT * FROM board ORDER BY name"
    assert flushed(freshet, board) == [
        ("new", "a", 4, 8),
        ("new", "b", 5, 10),
        ("new", "returns", None, None),
    ]
    freshet.run(
        "UPDATE board SET note = 'seen' WHERE name = 'a'",
        "DELETE FROM sales WHERE id > 1",
        "INSERT INTO returns VALUES (1, 7)",
    )
    assert flushed(freshet, board) == [("seen", "a", 2, 4), ("new", "returns", -7, -14)]
    assert freshet.rows("SELECT name FROM board WHERE total = -7") == [("returns",)]
    assert freshet.value("SELECT * FROM overall") == -5


def test_every_row_arrives_once_through_crashes(freshet):
    freshet.run(
        "CREATE TABLE events (n int PRIMARY KEY)",
        "CREATE TABLE log (id serial PRIMARY KEY, n int)",
        "CREATE TABLE counts (digit int PRIMARY KEY, count bigint)",
        "CREATE SINK up INTO log (n) FROM events WITH (force_append_only = 'true')",
        "CREATE SINK down INTO log (n) AS SELECT -n FROM events WITH (force_append_only = 'true')",
        "CREATE SINK tally INTO counts AS SELECT n % 10, count(*) FROM log GROUP BY 1",
    )
    chance = random.Random(7)
    sent = 0
    for _ in range(8):
        for _ in range(chance.randint(1, 6)):
            count = chance.choice([1, 30, 1500])
            freshet.run(f"INSERT INTO events SELECT generate_series({sent + 1}, {sent + count})")
            sent += count
        time.sleep(chance.uniform(0, 0.05))
        freshet.crash()
    assert flushed(freshet, "SELECT count(*), count(DISTINCT n) FROM log") == [(2 * sent, 2 * sent)]
    assert freshet.rows("SELECT * FROM counts ORDER BY 1") == freshet.rows(
        "SELECT n % 10, count(*) FROM log GROUP BY 1 ORDER BY 1"
    )
    assert freshet.value("SELECT rows FROM freshet.sinks WHERE name = 'up'") == sent


def test_the_last_record_of_a_key_counts(freshet, kafka):
    topic = kafka.create_topic(partitions=1)
    topic.send([{"id": n % 3, "n": n} for n in range(3000)])
    freshet.run(
        topic.create_source("ticks", "id integer, n integer"),
        "CREATE TABLE latest (id int PRIMARY KEY, n int)",
        "CREATE TABLE every (id int, n int)",
        "CREATE SINK a INTO latest FROM ticks",
        "CREATE SINK b INTO every FROM ticks",
    )
    topic.send([{"id": 1, "n": -1}, {"id": 1, "n": -2}])
    assert flushed(freshet, "SELECT * FROM latest ORDER BY 1") == [(0, 2997), (1, -2), (2, 2999)]
    assert freshet.value("SELECT count(*) FROM every") == 3002


def test_refused_rows_are_listed_and_the_rest_go_on(freshet):
    freshet.run(
        "CREATE TABLE parents AS SELECT 1 AS id",
        "ALTER TABLE parents ADD PRIMARY KEY (id)",
        "CREATE TABLE given (id bigint PRIMARY KEY, n int, code text, parent int)",
        """CREATE TABLE strict (id int PRIMARY KEY, n int NOT NULL CHECK (n > 0), code text UNIQUE,
                                parent int REFERENCES parents DEFERRABLE INITIALLY DEFERRED)""",
        "INSERT INTO strict VALUES (0, 1, 'taken', 1)",
        "CREATE SINK s INTO strict AS SELECT id, n, code, 1 / parent FROM given",
        """INSERT INTO given VALUES (1, NULL, 'a', 1), (2, -1, 'b', 1), (3, 1, 'taken', 1),
               (4, 1, 'c', -1), (5000000000, 1, 'd', 1), (6, 1, 'e', 1), (7, 1, 'f', 0)""",
    )
    assert flushed(freshet, "SELECT id FROM strict ORDER BY 1") == [(0,), (6,)]
    freshet.crash()
    messages = " ".join(message for _, message in flushed(freshet, ERRORS))
    for cause in ["not-null", "check c", "unique", "foreign key", "out of range", "by zero"]:
        assert messages.count(cause) == 1
    assert freshet.rows("SELECT * FROM freshet.error_counts") == [("s", 6)]
    assert freshet.rows("SELECT status, rows, refused FROM freshet.sinks") == [("live", 1, 5)]

    freshet.run("INSERT INTO parents VALUES (2)", "CREATE TABLE child (id int REFERENCES strict)")
    freshet.run("INSERT INTO child VALUES (6)", "DELETE FROM given")
    assert flushed(freshet, "SELECT id FROM strict ORDER BY 1") == [(0,), (6,)]
    assert freshet.rows("SELECT * FROM freshet.error_counts") == [("s", 6)]
    freshet.run("DROP SINK s")
    assert freshet.rows(ERRORS) == []


def test_a_sink_waits_for_a_locked_row(freshet):
    freshet.run(
        "CREATE TABLE given (id int PRIMARY KEY, n int)",
        "CREATE TABLE copy (id int PRIMARY KEY, n int, mine int)",
        "CREATE SINK s INTO copy FROM given",
        "INSERT INTO given VALUES (1, 1), (2, 1)",
        "FLUSH",
    )
    with freshet.connect() as other, other.transaction():
        other.execute("UPDATE copy SET mine = 9")
        freshet.run("BEGIN", "UPDATE given SET n = 2", "DELETE FROM given WHERE id = 2", "COMMIT")
        waits = "SELECT lag > '100 ms' AND backlog_bytes > 0 FROM freshet.sinks"
        eventually("the sink lags", lambda: freshet.value(waits))
        assert freshet.value("SELECT sum(n) FROM copy") == 2
    assert flushed(freshet, "SELECT * FROM copy") == [(1, 2, 9)]
    assert freshet.value("SELECT lag = '0' AND backlog_bytes = 0 FROM freshet.sinks")


def test_the_table_can_be_altered_around_the_sink(freshet):
    freshet.run(
        "CREATE TABLE given (id int PRIMARY KEY, n int)",
        "CREATE TABLE copy (spare int, id int PRIMARY KEY, n int)",
        "CREATE SINK s INTO copy (id, n) FROM given",
        "INSERT INTO given VALUES (1, 1)",
        "FLUSH",
        "ALTER TABLE copy DROP COLUMN spare",
        "ALTER TABLE copy ADD COLUMN added int DEFAULT 5",
        "ALTER TABLE copy RENAME n TO m",
        "ALTER TABLE copy RENAME TO kept",
        "INSERT INTO given VALUES (2, 2)",
    )
    assert flushed(freshet, "SELECT * FROM kept ORDER BY 1") == [(1, 1, 5), (2, 2, 5)]
    for statement, state in {
        "ALTER TABLE kept DROP COLUMN m": "2BP01",
        "ALTER TABLE kept ALTER m TYPE bigint": "0A000",
        "ALTER TABLE kept DROP CONSTRAINT copy_pkey": "0A000",
        "DROP TABLE kept": "2BP01",
    }.items():
        assert freshet.outcome(statement) == state, statement

    [(_, shown)] = freshet.rows("SHOW CREATE SINK s")
    assert "INTO public.kept (id, m)" in shown
    freshet.run("ALTER TABLE kept DROP COLUMN m CASCADE", "ALTER TABLE kept ADD m int", shown)
    assert flushed(freshet, "SELECT sum(m) FROM kept") == [(3,)]
    freshet.run("DROP TABLE kept CASCADE")
    assert freshet.rows("SHOW SINKS") == []


def test_the_owner_needs_the_right_to_write(freshet):
    freshet.run(
        "CREATE TABLE given AS SELECT 1 AS id",
        "CREATE TABLE copy (id int PRIMARY KEY)",
        "CREATE ROLE ann LOGIN",
        "GRANT CREATE ON SCHEMA public TO ann",
        "GRANT SELECT ON given TO ann",
    )
    create = "CREATE SINK s INTO copy AS SELECT DISTINCT id FROM given"
    with freshet.connect(user="ann") as ann:
        for privilege in ["INSERT", "UPDATE", "DELETE"]:
            assert outcome(ann, create) == "42501"
            freshet.run(f"GRANT {privilege} ON copy TO ann")
        ann.execute(create)
    freshet.run("FLUSH", "REVOKE INSERT ON copy FROM ann", "INSERT INTO given VALUES (2)")
    denied = [("retrying", "permission denied for table copy")]
    health = "SELECT status, error FROM freshet.sinks"
    eventually("it is denied", lambda: freshet.rows(health) == denied)
    freshet.run("ALTER SINK s OWNER TO freshet")
    assert flushed(freshet, "SELECT count(*) FROM copy") == [(2,)]


def test_two_transactions_cannot_each_make_half_a_cycle(freshet):
    freshet.run("CREATE TABLE a (id int PRIMARY KEY)", "CREATE TABLE b (id int PRIMARY KEY)")
    with freshet.connect() as other:
        other.execute("BEGIN")
        other.execute("CREATE SINK there INTO b FROM a")
        freshet.run("CREATE SINK back INTO a FROM b")
        assert outcome(other, "COMMIT") == psycopg.errors.InvalidObjectDefinition.sqlstate
    assert freshet.rows("SHOW SINKS") == [("back", "table", "")]


def test_a_row_may_take_the_unique_value_that_a_later_row_frees(freshet):
    freshet.run(
        "CREATE TABLE given (id int PRIMARY KEY, place int)",
        "CREATE TABLE ranked (id int PRIMARY KEY, place int UNIQUE)",
        "INSERT INTO given SELECT id, id FROM generate_series(1, 200) id",
        "CREATE SINK out INTO ranked FROM given",
        "UPDATE given SET place = place + 1",
    )
    assert flushed(freshet, "SELECT count(*) FROM ranked WHERE place = id + 1") == [(200,)]
    assert freshet.rows(ERRORS) == []
