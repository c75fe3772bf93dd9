"""Cursors, PREPARE and DISCARD, and the names that they share with the protocol."""

import random
from contextlib import closing

import pytest

from lab import wire
from lab.wire import FLUSH, SYNC, bind, close, describe, execute, parse, query

DECLARE = "DECLARE c CURSOR FOR SELECT id FROM t ORDER BY id"
HOLD = "DECLARE c CURSOR WITH HOLD FOR SELECT id FROM t ORDER BY id"


def run(sql, *values, limit=0):
    return parse(sql) + bind(values) + describe("P") + execute(limit=limit)


# What is sent, and the replies up to each ReadyForQuery. The table t holds 1, 2 and 3.
EXCHANGES = {
    "a cursor keeps its snapshot, and ends with its transaction": [
        (query(DECLARE), "E:25P01, Z:I"),
        (query(f"BEGIN; {DECLARE}; DELETE FROM t"), "C:BEGIN, C:DECLARE CURSOR, C:DELETE 3, Z:T"),
        (query("FETCH c; MOVE 1 IN c"), "T, D:1, C:FETCH 1, C:MOVE 1, Z:T"),
        (query("FETCH ALL c; FETCH PRIOR c"), "T, D:3, C:FETCH 1, T, D:3, C:FETCH 1, Z:T"),
        (query("COMMIT; FETCH c"), "C:COMMIT, E:34000, Z:I"),
    ],
    "NO SCROLL": [
        (query("BEGIN; DECLARE c NO SCROLL CURSOR FOR TABLE t"), "C:BEGIN, C:DECLARE CURSOR, Z:T"),
        (query("MOVE ABSOLUTE 0 c; MOVE ABSOLUTE 2 c"), "C:MOVE 0, C:MOVE 1, Z:T"),
        (query("MOVE 0 c; MOVE -1 c"), "C:MOVE 1, E:55000, Z:E"),
        (query("FETCH c"), "E:25P02, Z:E"),
    ],
    "a held cursor outlives a commit and later rollbacks": [
        (query(f"BEGIN; {HOLD}; ROLLBACK"), "C:BEGIN, C:DECLARE CURSOR, C:ROLLBACK, Z:I"),
        (query(f"{HOLD}; MOVE c"), "C:DECLARE CURSOR, C:MOVE 1, Z:I"),
        (query(HOLD), "E:42P03, Z:I"),
        (query("DROP TABLE t"), "C:DROP TABLE, Z:I"),
        (run("FETCH 5 c", limit=1) + execute() + SYNC, "1, 2, T, D:2, s, D:3, C:FETCH 1, Z:I"),
        (query("SELECT name FROM pg_cursors WHERE is_holdable"), "T, D:c, C:SELECT 1, Z:I"),
        (query("CLOSE c; CLOSE c"), "C:CLOSE CURSOR, E:34000, Z:I"),
    ],
    "a held cursor that fails takes its commit with it": [
        (query("BEGIN; INSERT INTO t VALUES (0)"), "C:BEGIN, C:INSERT 0 1, Z:T"),
        (query("DECLARE c CURSOR WITH HOLD FOR SELECT 1 / id FROM t"), "C:DECLARE CURSOR, Z:T"),
        (query("COMMIT"), "E:22012, Z:I"),
        (query("SELECT count(*) FROM t; FETCH c"), "T, D:3, C:SELECT 1, E:34000, Z:I"),
    ],
    "a savepoint closes the cursors that came after it": [
        (query(f"BEGIN; {DECLARE}; SAVEPOINT s"), "C:BEGIN, C:DECLARE CURSOR, C:SAVEPOINT, Z:T"),
        (query("DECLARE d CURSOR FOR TABLE t; MOVE c"), "C:DECLARE CURSOR, C:MOVE 1, Z:T"),
        (run("ROLLBACK TO s") + SYNC, "1, 2, n, C:ROLLBACK, Z:T"),
        (query("FETCH c; FETCH d"), "T, D:2, C:FETCH 1, E:34000, Z:E"),
    ],
    "the protocol reads a declared cursor": [
        (query("BEGIN"), "C:BEGIN, Z:T"),
        (
            run("DECLARE c CURSOR FOR SELECT id FROM t WHERE id > $1 ORDER BY id", b"1") + SYNC,
            "1, 2, n, C:DECLARE CURSOR, Z:T",
        ),
        (describe("P", "c") + execute("c", 1) + SYNC, "T, D:2, s, Z:T"),
        (parse("FETCH c") + describe("S") + SYNC, "1, t, T, Z:T"),
        (close("P", "c") + parse("FETCH c") + describe("S") + SYNC, "3, 1, t, n, Z:T"),
    ],
    "SQL moves a bound portal": [
        (query("BEGIN"), "C:BEGIN, Z:T"),
        (parse("SELECT id FROM t ORDER BY id") + bind(portal="p") + SYNC, "1, 2, Z:T"),
        (query("MOVE FORWARD 2 p"), "C:MOVE 2, Z:T"),
        (execute("p") + SYNC, "D:3, C:SELECT 1, Z:T"),
        (run("CLOSE ALL") + execute("p") + SYNC, "1, 2, n, C:CLOSE CURSOR ALL, E:34000, Z:E"),
    ],
    "a binary cursor": [
        (query("DECLARE c BINARY CURSOR WITH HOLD FOR TABLE t"), "C:DECLARE CURSOR, Z:I"),
        (query("FETCH c"), "T, D:\0\0\0\1, C:FETCH 1, Z:I"),
        (run("FETCH c") + SYNC, "1, 2, T, D:2, C:FETCH 1, Z:I"),
    ],
    "PREPARE and EXECUTE": [
        (query("PREPARE s (int) AS SELECT id FROM t WHERE id = $1 + $2"), "C:PREPARE, Z:I"),
        (query("EXECUTE s (1.2, '1')"), "T, D:2, C:SELECT 1, Z:I"),
        (run("EXECUTE s (2, abs(-1))") + SYNC, "1, 2, T, D:3, C:SELECT 1, Z:I"),
        (bind([b"0", b"1"], "s") + execute() + SYNC, "2, D:1, C:SELECT 1, Z:I"),
        (query("EXECUTE s (1)"), "E:42601, Z:I"),
        (query("EXECUTE s (1, now())"), "E:42804, Z:I"),
        (query("EXECUTE s (1, (SELECT 1))"), "E:0A000, Z:I"),
        (query("PREPARE s AS SELECT 1"), "E:42P05, Z:I"),
        (
            query("SELECT parameter_types FROM pg_prepared_statements WHERE from_sql"),
            "T, D:{integer,integer}, C:SELECT 1, Z:I",
        ),
        (parse("INSERT INTO t VALUES ($1)", "w") + SYNC, "1, Z:I"),
        (query("EXECUTE w (4); DEALLOCATE ALL"), "C:INSERT 0 1, C:DEALLOCATE ALL, Z:I"),
        (query("EXECUTE s (1, 1)"), "E:26000, Z:I"),
    ],
    "DISCARD ALL": [
        (query(f"{HOLD}; PREPARE s AS TABLE t"), "C:DECLARE CURSOR, C:PREPARE, Z:I"),
        (query("SET statement_timeout = '1h'"), "C:SET, Z:I"),
        (query("CREATE TEMP TABLE scratch (id serial)"), "C:CREATE TABLE, Z:I"),
        (query("SELECT pg_try_advisory_lock(1)"), "T, D:t, C:SELECT 1, Z:I"),
        (query("UNLISTEN *; DISCARD ALL"), "C:UNLISTEN, E:25001, Z:I"),
        (run("DISCARD ALL") + SYNC, "1, 2, n, C:DISCARD ALL, Z:I"),
        (query("SHOW statement_timeout; FETCH c"), "T, D:0, C:SHOW, E:34000, Z:I"),
        (query("EXECUTE s"), "E:26000, Z:I"),
        (query("TABLE scratch"), "E:42P01, Z:I"),
        (query("SELECT pg_advisory_unlock(1)"), "T, N:01000, D:f, C:SELECT 1, Z:I"),
    ],
    "DISCARD SEQUENCES": [
        (
            query("CREATE SEQUENCE s; SELECT nextval('s')"),
            "C:CREATE SEQUENCE, T, D:1, C:SELECT 1, Z:I",
        ),
        (query("DISCARD PLANS; DISCARD SEQUENCES"), "C:DISCARD PLANS, C:DISCARD SEQUENCES, Z:I"),
        (query("SELECT currval('s')"), "T, E:55000, Z:I"),
    ],
}


@pytest.fixture
def client(either):
    either.run("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2), (3)")
    with closing(wire.WireClient(either)) as connection:
        connection.start()
        yield connection


@pytest.mark.parametrize("name", EXCHANGES)
def test_exchange(client, name):
    for sent, expected in EXCHANGES[name]:
        assert client.exchange(sent) == expected, sent


def test_portals_outside_a_block_last_until_sync(client):
    both = parse("SELECT id FROM t ORDER BY id") + bind(portal="p") + bind(portal="q")
    assert client.exchange(both, execute("p", 1), FLUSH, until="s") == "1, 2, 2, D:1, s"
    assert client.exchange(run("UNLISTEN *"), FLUSH, until="C") == "1, 2, n, C:UNLISTEN"
    assert client.exchange(execute("q", 1), execute("p", 1), SYNC) == "D:1, s, D:2, s, Z:I"
    assert client.exchange(execute("p"), SYNC) == "E:34000, Z:I"


@pytest.mark.parametrize("rows", [0, 3, 9000])
def test_random_moves_match_postgres(freshet, postgres, rows):
    chance = random.Random(rows)
    declare = f"DECLARE c SCROLL CURSOR WITH HOLD FOR SELECT * FROM generate_series(1, {rows})"
    for database in (freshet, postgres):
        database.run("BEGIN", declare)
    for step in range(300):
        count = chance.choice([0, 1, 2, 4, 4095, 4096, 5000, rows]) * chance.choice([1, -1])
        counted = [f"{word} {count}" for word in ("FORWARD", "BACKWARD", "ABSOLUTE", "RELATIVE")]
        direction = chance.choice([*counted * 3, "PRIOR", "FIRST", "LAST", "ALL", "BACKWARD ALL"])
        statement = f"{chance.choice(['FETCH', 'MOVE'])} {direction} FROM c" if step != 3 else "END"
        ours, theirs = freshet.execute(statement), postgres.execute(statement)
        assert ours.statusmessage == theirs.statusmessage, statement
        if theirs.description:
            assert ours.fetchall() == theirs.fetchall(), statement


def test_a_cursor_stops_scrolling_unasked_when_it_has_passed_too_much(freshet):
    rows = "SELECT repeat('x', 1000) || i FROM generate_series(1, 30000) i"
    freshet.run("BEGIN", f"DECLARE c CURSOR FOR {rows}", "MOVE 10 c", "MOVE -5 c", "MOVE ALL c")
    assert freshet.outcome("MOVE -5 c") == "55000"


def test_explain_execute_shows_the_prepared_plan(either):
    either.run("CREATE TABLE pets (id int)", "PREPARE one (int) AS TABLE pets LIMIT $1")
    assert any("pets" in line for (line,) in either.rows("EXPLAIN EXECUTE one (1)"))
    assert either.outcome("EXPLAIN EXECUTE one (1, 2)") == "42601"
    either.run("DEALLOCATE one")
