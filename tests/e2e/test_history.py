"""retain_history and SELECT ... AS OF."""

import random
import re

RETAIN = "WITH (retain_history = '1 hour')"


def now(db):
    return db.value("SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint")


def test_every_arrangement_reads_as_it_was(freshet):
    freshet.run(
        f"CREATE TABLE t (id int PRIMARY KEY, g int, s text) {RETAIN}",
        "CREATE INDEX ON t (g)",
        "CREATE TABLE bare (n int) WITH (RETAIN HISTORY FOR '1hr')",
        f"CREATE MATERIALIZED VIEW keyed {RETAIN} AS SELECT g, count(*) FROM t GROUP BY g",
        "CREATE MATERIALIZED VIEW hashed WITH (RETAIN HISTORY = FOR '1h') AS SELECT g FROM t",
    )
    queries = [
        "SELECT id, g, s FROM t ORDER BY id DESC",
        "SELECT s FROM t WHERE id = 3",
        "SELECT id FROM t WHERE g = 1 ORDER BY id",
        "SELECT * FROM bare ORDER BY n",
        "SELECT * FROM keyed JOIN hashed USING (g) ORDER BY g",
    ]
    rng = random.Random(1)
    past = []
    for step in range(40):
        key, group = rng.randrange(8), rng.randrange(3)
        change = rng.choice(
            [
                f"INSERT INTO t VALUES ({key}, {group}, '') ON CONFLICT (id) DO UPDATE SET s = 'b'",
                f"INSERT INTO t VALUES ({key}, {group}, 'c') ON CONFLICT DO NOTHING",
                f"UPDATE t SET g = {group} WHERE id >= {key}",
                f"DELETE FROM t WHERE id = {key}",
                f"INSERT INTO bare VALUES ({group}), ({group})",
            ]
        )
        freshet.run(change)
        past += [(query, now(freshet), freshet.rows(query)) for query in queries]
        if step == 15:
            freshet.run("ALTER TABLE t ADD COLUMN extra int DEFAULT 7")
        if step == 25:
            freshet.crash()
        if step == 35:
            freshet.run("TRUNCATE t, bare")
    for query, time, rows in past:
        assert freshet.rows(f"{query} AS OF {time}") == rows, query


def test_what_a_topic_fills_has_a_history(freshet, kafka):
    topic = kafka.create_topic()
    source = topic.create_source("ticks", "n integer")
    table = source.replace("SOURCE ticks", "TABLE stored")
    retaining = ("WITH (", "WITH (retain_history = '1 hour', ")
    freshet.run(source, table.replace(*retaining))
    freshet.run(f"CREATE MATERIALIZED VIEW appended {RETAIN} AS SELECT n FROM ticks")
    topic.send([{"n": 1}])
    freshet.run("FLUSH")
    then = now(freshet)
    topic.send([{"n": 2}])
    freshet.run("FLUSH")
    assert freshet.rows(f"SELECT * FROM appended AS OF {then}") == [(1,)]
    assert freshet.rows(f"SELECT * FROM stored AS OF {then}") == [(1,)]
    assert freshet.outcome(f"SELECT * FROM ticks AS OF {then}") == "0A000"
    assert freshet.outcome(source.replace("ticks", "other", 1).replace(*retaining)) == "22023"

    definition = freshet.rows("SHOW CREATE TABLE stored")[0][-1]
    freshet.run("DROP TABLE stored", definition, "SELECT * FROM stored AS OF now()")


def test_a_time_that_is_gone_names_the_oldest(freshet):
    freshet.run("CREATE TABLE t (n int)", "INSERT INTO t VALUES (1)")
    assert "keeps no history" in freshet.error("SELECT * FROM t AS OF now()").message_primary
    assert freshet.rows("SELECT * FROM t AS OF AT LEAST 0") == [(1,)]
    freshet.run("ALTER TABLE t SET (RETAIN HISTORY FOR '1 day')", "INSERT INTO t VALUES (2)")

    error = freshet.error("SELECT * FROM t AS OF now() - interval '1 hour'")
    assert error.sqlstate == "72000"
    oldest = int(re.search(r"oldest timestamp is (\d+)", error.message_primary)[1])
    assert freshet.rows(f"SELECT * FROM t AS OF {oldest}") == [(1,)]
    assert freshet.rows("SELECT * FROM t AS OF AT LEAST 0") == [(1,)]
    assert freshet.outcome(f"SELECT * FROM t AS OF {oldest - 1}") == "72000"


def test_the_setting_is_shown_and_reset(freshet):
    freshet.run(f"CREATE MATERIALIZED VIEW v {RETAIN} AS SELECT 1 AS n")
    options = "SELECT reloptions FROM pg_class WHERE relname = 'v'"
    assert freshet.value(options) == ["retain_history=1 hour"]
    assert "retain_history='1 hour'" in freshet.rows("SHOW CREATE MATERIALIZED VIEW v")[0][-1]
    freshet.run("ALTER MATERIALIZED VIEW v RESET (RETAIN HISTORY)")
    assert freshet.value(options) is None


def test_ways_to_give_a_time(freshet):
    freshet.run(f"CREATE TABLE t (n int) {RETAIN}", "INSERT INTO t VALUES (1)")
    moment, number = freshet.value("SELECT now()"), now(freshet)
    freshet.run("INSERT INTO t VALUES (2)")
    for time in [moment, number]:
        assert freshet.connection.execute("TABLE t AS OF %s", [time]).fetchall() == [(1,)]
        assert freshet.rows(f"SELECT n FROM t x AS OF '{time}'") == [(1,)]
    assert freshet.value(f"SELECT count(*) FROM t AS OF {now(freshet) + 50}") == 2
    with freshet.connection.transaction():
        freshet.run("DELETE FROM t", f"DECLARE c CURSOR FOR SELECT n FROM t AS OF ({number})")
        assert freshet.rows("FETCH ALL c") == [(1,)]


def test_of_is_still_an_alias(either):
    assert either.rows("SELECT 1 AS of") == [(1,)]
    assert either.rows("SELECT of.a AS of FROM (VALUES (1)) AS of (a)") == [(1,)]
    assert either.rows("SELECT of FROM generate_series(1, 1) AS of WHERE true") == [(1,)]


REFUSALS = {
    "SELECT * FROM t AS OF NULL": "22004",
    "SELECT * FROM t AS OF -1": "22023",
    "SELECT * FROM t AS OF 'NaN'::numeric": "22023",
    "SELECT * FROM t AS OF 1e30": "22023",
    "SELECT * FROM t AS OF now() + interval '1 hour'": "22023",
    "SELECT * FROM t AS OF 'soon'": "22007",
    "SELECT * FROM t AS OF true": "42804",
    "SELECT * FROM t AS OF n": "42703",
    "SELECT * FROM t AS OF (SELECT 1)": "0A000",
    "SELECT * FROM t FOR UPDATE AS OF now()": "0A000",
    "SELECT * FROM pg_class AS OF now()": "0A000",
    "CREATE VIEW v AS SELECT * FROM t AS OF 1": "42601",
    "ALTER TABLE t SET (retain_history = 'long')": "22023",
    "ALTER TABLE t SET (retain_history = '-1 hour')": "22023",
    "CREATE INDEX ON t (n) WITH (retain_history = '1 hour')": "22023",
}


def test_refusals(freshet):
    freshet.run(f"CREATE TABLE t (n int) {RETAIN}")
    assert {statement: freshet.outcome(statement) for statement in REFUSALS} == REFUSALS
