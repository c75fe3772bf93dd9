"""Prepared INSERTs of a few rows, which a network thread runs and commits by itself."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

INSERT = "INSERT INTO t VALUES (%s, %s)"


@pytest.fixture
def writer(freshet):
    freshet.run(
        "CREATE TABLE t (id integer PRIMARY KEY, n integer NOT NULL, at timestamptz DEFAULT now())",
        "CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(n) FROM t",
    )
    with freshet.connect(prepare_threshold=0) as connection:
        connection.execute(INSERT, [0, 0])
        yield connection


def test_acknowledged_rows_are_in_the_view_and_survive_a_crash(freshet, writer):
    for number in range(1, 50):
        writer.execute(INSERT, [number, 2])
        assert freshet.rows("SELECT * FROM total") == [(number + 1, 2 * number)]
    freshet.crash()
    assert freshet.rows("SELECT * FROM total") == [(50, 98)]


@pytest.mark.parametrize("count", [3, 40])
def test_an_error_undoes_the_inserts_before_it_in_a_pipeline(freshet, writer, count):
    with pytest.raises(psycopg.errors.UniqueViolation), writer.pipeline():
        for number in [*range(1, count), 0]:
            writer.execute(INSERT, [number, 1])
    assert freshet.value("SELECT count(*) FROM t") == 1


def test_a_locked_key_is_awaited_without_holding_up_others(freshet, writer):
    with freshet.connect() as holder, ThreadPoolExecutor() as pool:
        holder.execute("BEGIN; INSERT INTO t VALUES (1, 1)")
        waiting = pool.submit(writer.execute, INSERT, [1, 5])
        while not freshet.rows("SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"):
            assert not waiting.done()
        holder.execute("ROLLBACK")
        waiting.result()
    assert freshet.rows("SELECT * FROM total") == [(2, 5)]
