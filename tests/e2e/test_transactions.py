"""Isolation, row locks, constraints and transactional DDL, with clients that run side by side."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.client import outcome


def test_writes_are_private_until_commit(either, clients):
    ann, bob = clients(either)
    ann.run(
        "BEGIN; INSERT INTO t VALUES (3, 3); DELETE FROM t WHERE id = 1; UPDATE t SET n = n + 1"
    )
    bob.run("BEGIN")
    assert ann.rows("SELECT * FROM t ORDER BY id") == [(2, 1), (3, 4)]
    assert bob.rows("SELECT * FROM t ORDER BY id") == [(1, 0), (2, 0)]
    ann.run("COMMIT")
    assert bob.rows("SELECT * FROM t ORDER BY id") == [(2, 1), (3, 4)]


def test_a_statement_does_not_see_its_own_writes(either):
    either.run("BEGIN", "CREATE TABLE t (n int)", "INSERT INTO t VALUES (1)")
    for _ in range(15):
        either.run("INSERT INTO t SELECT * FROM t")
    either.run("UPDATE t SET n = n + 1", "COMMIT")
    assert either.rows("SELECT n, count(*) FROM t GROUP BY n") == [(2, 2**15)]


def test_many_small_statements_in_one_transaction(freshet, clients):
    ann, _ = clients(freshet)
    ann.run("CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(n) FROM t")
    with ann.connection.transaction(), ann.connection.cursor() as cursor:
        cursor.executemany("INSERT INTO t VALUES (%s, 1)", [(i,) for i in range(3, 5003)])
        cursor.executemany("UPDATE t SET n = n + 1 WHERE id = %s", [(3,)] * 1000)
        cursor.executemany("DELETE FROM t WHERE id = %s", [(i,) for i in range(4, 504)])
    assert ann.rows("SELECT * FROM total") == [(4502, 5500)]
    assert ann.rows("SELECT count(*), sum(n) FROM t") == [(4502, 5500)]


@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
def test_concurrent_increments_lose_nothing(freshet, key):
    freshet.run(f"CREATE TABLE t (id int {key}, n int)", "INSERT INTO t VALUES (1, 0)")
    freshet.run("CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM t")

    def increment(_):
        with freshet.connect() as connection:
            return {outcome(connection, "UPDATE t SET n = n + 1 WHERE id = 1") for _ in range(50)}

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(increment, range(8))) == [{"UPDATE 1"}] * 8
    assert freshet.rows("SELECT * FROM t, total") == [(1, 400, 400)]


# What the first transaction does and how it ends; what the second waits with, and its outcome.
CONFLICTS = [
    ("UPDATE t SET n = 5 WHERE id = 1", "COMMIT", "DELETE FROM t WHERE n = 0", "DELETE 1"),
    ("UPDATE t SET n = 5 WHERE id = 1", "ROLLBACK", "DELETE FROM t WHERE n = 0", "DELETE 2"),
    ("DELETE FROM t WHERE id = 1", "COMMIT", "UPDATE t SET n = 7", "UPDATE 1"),
    ("DELETE FROM t WHERE id = 1", "COMMIT", "INSERT INTO t VALUES (1, 1)", "INSERT 0 1"),
    ("DELETE FROM t WHERE id = 1", "ROLLBACK", "INSERT INTO t VALUES (1, 1)", "23505"),
    ("INSERT INTO t VALUES (3, 0)", "COMMIT", "INSERT INTO t VALUES (3, 1)", "23505"),
    ("INSERT INTO t VALUES (3, 0)", "ROLLBACK", "INSERT INTO t VALUES (3, 1)", "INSERT 0 1"),
    ("INSERT INTO t VALUES (3, 0)", "COMMIT", "UPDATE t SET id = 3 WHERE id = 1", "23505"),
]


@pytest.mark.parametrize(("first", "end", "second", "expected"), CONFLICTS)
def test_a_writer_waits_and_then_looks_again(either, clients, first, end, second, expected):
    ann, bob = clients(either)
    ann.run(f"BEGIN; {first}")
    waiting = bob.block_on(second)
    ann.run(end)
    assert waiting.result() == expected


def test_a_deadlock_fails_one_side(either, clients):
    ann, bob = clients(either)
    ann.run("BEGIN; UPDATE t SET n = 1 WHERE id = 1")
    bob.run("BEGIN; UPDATE t SET n = 2 WHERE id = 2")
    waiting = ann.block_on("UPDATE t SET n = 1 WHERE id = 2")
    outcomes = {bob.run("UPDATE t SET n = 2 WHERE id = 1"), waiting.result()}
    assert outcomes == {"40P01", "UPDATE 1"}


def test_a_lock_wait_can_be_cancelled(either, clients):
    ann, bob = clients(either)
    ann.run("BEGIN; DELETE FROM t")
    waiting = bob.block_on("DELETE FROM t")
    bob.connection.cancel()
    assert waiting.result() == "57014"


def test_repeatable_read_keeps_its_snapshot_and_refuses_a_lost_update(either, clients):
    ann, bob = clients(either)
    ann.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    bob.run("UPDATE t SET n = 9 WHERE id = 1")
    assert ann.rows("SELECT sum(n) FROM t") == [(0,)]
    assert ann.run("UPDATE t SET n = n + 1 WHERE id = 2") == "UPDATE 1"
    assert ann.run("UPDATE t SET n = n + 1 WHERE id = 1") == "40001"


def test_a_key_is_checked_against_the_newest_version(either, clients):
    ann, bob = clients(either)
    ann.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    bob.run("INSERT INTO t VALUES (3, 0)")
    assert ann.run("INSERT INTO t VALUES (3, 1)") == "23505"


def test_transaction_modes(either, clients):
    ann, _ = clients(either)
    assert ann.run("BEGIN READ ONLY; DELETE FROM t") == "25006"
    assert ann.run("ROLLBACK; BEGIN READ ONLY; DROP TABLE t") == "25006"
    late = "SELECT 1; SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
    assert ann.run(f"ROLLBACK; BEGIN; {late}") == "25001"
    ann.run("ROLLBACK; SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    assert ann.rows("SHOW transaction_isolation") == [("repeatable read",)]


def test_constraint_errors_name_the_row(either):
    either.run("CREATE TABLE t (a int, b text, c int NOT NULL, PRIMARY KEY (b, a))")
    error = either.error("INSERT INTO t VALUES (1, 'x', 0), (1, 'x', 1)")
    assert error.message_primary == 'duplicate key value violates unique constraint "t_pkey"'
    assert error.message_detail == "Key (b, a)=(x, 1) already exists."
    error = either.error("INSERT INTO t VALUES (1, 'x', NULL)")
    assert (error.sqlstate, error.message_detail) == ("23502", "Failing row contains (1, x, null).")
    assert either.outcome("INSERT INTO t VALUES (NULL, 'x', 0)") == "23502"


def test_keys_need_only_be_unique_when_the_statement_ends(freshet):
    freshet.run("CREATE TABLE t (id int PRIMARY KEY, was int)")
    freshet.run("INSERT INTO t SELECT i, i FROM generate_series(1, 10000) i")
    assert freshet.outcome("UPDATE t SET id = 10001 - id") == "UPDATE 10000"
    assert freshet.value("SELECT was FROM t WHERE id = 1") == 10000
    assert freshet.outcome("UPDATE t SET id = id + 1 WHERE id < 10000") == "23505"


def test_ddl_is_private_and_rolls_back(either, clients):
    ann, bob = clients(either)
    ann.run("BEGIN; CREATE TABLE u (n int); INSERT INTO u VALUES (1)")
    ann.run("CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM t")
    ann.run("CREATE MATERIALIZED VIEW w AS SELECT n + 1 FROM v")
    assert ann.rows("SELECT * FROM u, v, w") == [(1, 2, 3)]
    assert bob.run("SELECT * FROM v") == "42P01"
    ann.run("DROP TABLE t CASCADE; ROLLBACK")
    assert [ann.run(f"SELECT * FROM {name}") for name in "tuv"] == ["SELECT 2", "42P01", "42P01"]


def test_a_view_takes_its_own_transactions_writes_at_commit(freshet):
    freshet.run("BEGIN", "CREATE TABLE t (n int)", "INSERT INTO t VALUES (1)")
    freshet.run("CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM t")
    freshet.run("INSERT INTO t VALUES (2)", "COMMIT")
    assert freshet.value("SELECT * FROM total") == 3
    freshet.crash()
    assert freshet.value("SELECT * FROM total") == 3


def test_a_commit_fails_whole_if_the_catalog_has_moved(freshet, clients):
    ann, bob = clients(freshet)
    ann.run("BEGIN; CREATE TABLE u (n int); DELETE FROM t")
    bob.run("CREATE TABLE u (other text)")
    assert ann.run("COMMIT") == "42P07"
    assert ann.run("SELECT * FROM t") == "SELECT 2"

    ann.run("BEGIN; INSERT INTO u VALUES ('x'); DELETE FROM t")
    bob.run("DROP TABLE u")
    assert ann.run("COMMIT") == "42P01"
    assert ann.run("SELECT * FROM t") == "SELECT 2"


def test_drop_names_what_depends_on_it(either, clients):
    ann, _ = clients(either)
    ann.run("CREATE VIEW v AS SELECT * FROM t; CREATE MATERIALIZED VIEW w AS SELECT * FROM v")
    error = either.error("DROP TABLE t")
    assert error.message_primary == "cannot drop table t because other objects depend on it"
    assert (
        error.message_detail == "view v depends on table t\nmaterialized view w depends on view v"
    )
    ann.run("CREATE TABLE IF NOT EXISTS t (n int); DROP TABLE IF EXISTS nothing, t CASCADE")
    assert ann.notices == [
        'relation "t" already exists, skipping',
        'table "nothing" does not exist, skipping',
        "drop cascades to 2 other objects",
    ]


def test_reading_a_view_warns_of_rows_set_aside(freshet, clients):
    ann, _ = clients(freshet)
    ann.run("CREATE MATERIALIZED VIEW v AS SELECT id, 1 / n FROM t")
    assert ann.rows("SELECT * FROM v") == []
    ann.run("UPDATE t SET n = 1")
    assert ann.run("SELECT * FROM v") == "SELECT 2"
    assert ann.notices == ['materialized view "v" has set aside 2 rows with errors']


def test_a_transaction_past_the_memory_budget_is_refused(start_freshet):
    freshet = start_freshet("--memory", "256M")
    freshet.run("CREATE TABLE t (id bigint PRIMARY KEY)")
    assert freshet.outcome("INSERT INTO t SELECT * FROM generate_series(1, 100000000)") == "53200"
    assert freshet.outcome("INSERT INTO t VALUES (1)") == "INSERT 0 1"


UPSERT = "INSERT INTO t VALUES (3, 1) ON CONFLICT (id) DO UPDATE SET n = t.n + excluded.n"


@pytest.mark.parametrize(("ending", "total"), [("COMMIT", 6), ("ROLLBACK", 1)])
def test_upsert_waits_for_the_insert_of_its_key(either, clients, ending, total):
    ann, bob = clients(either)
    ann.run("BEGIN; INSERT INTO t VALUES (3, 5)")
    waiting = bob.block_on(UPSERT)
    ann.run(ending)
    assert waiting.result() == "INSERT 0 1"
    assert bob.rows("SELECT n FROM t WHERE id = 3") == [(total,)]


def test_upsert_inserts_when_its_row_is_deleted_meanwhile(either, clients):
    ann, bob = clients(either)
    ann.run("INSERT INTO t VALUES (3, 5)")
    ann.run("BEGIN; DELETE FROM t WHERE id = 3")
    waiting = bob.block_on(UPSERT)
    ann.run("COMMIT")
    assert waiting.result() == "INSERT 0 1"
    assert bob.rows("SELECT n FROM t WHERE id = 3") == [(1,)]


@pytest.mark.parametrize("insert", [UPSERT, "INSERT INTO t VALUES (3, 1) ON CONFLICT DO NOTHING"])
def test_repeatable_read_cannot_conflict_with_a_newer_row(either, clients, insert):
    ann, bob = clients(either)
    bob.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM t")
    ann.run("INSERT INTO t VALUES (3, 5)")
    assert bob.run(insert) == "40001"


@pytest.mark.parametrize(("ending", "expected"), [("COMMIT", "INSERT 0 1"), ("ROLLBACK", "23505")])
def test_a_unique_value_is_free_once_its_deletion_commits(either, clients, ending, expected):
    ann, bob = clients(either)
    ann.run("UPDATE t SET n = id; CREATE UNIQUE INDEX ON t (n)")
    ann.run("BEGIN; DELETE FROM t WHERE id = 1")
    waiting = bob.block_on("INSERT INTO t VALUES (3, 1)")
    ann.run(ending)
    assert waiting.result() == expected


def test_unique_index_counts_the_rows_of_an_open_transaction(either, clients):
    ann, bob = clients(either)
    ann.run("UPDATE t SET n = id")
    ann.run("BEGIN; INSERT INTO t VALUES (3, 1)")
    waiting = bob.block_on("CREATE UNIQUE INDEX ON t (n)")
    ann.run("COMMIT")
    assert waiting.result() == "23505"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("CREATE UNIQUE INDEX ON t (n)", "23505"),
        ("ALTER TABLE t ADD CHECK (id < 3)", "23514"),
        ("ALTER TABLE t ADD m int DEFAULT 7", "INSERT 0 1"),
        ("TRUNCATE t", "INSERT 0 1"),
    ],
)
def test_a_writer_waits_for_a_new_definition_and_obeys_it(either, clients, change, expected):
    ann, bob = clients(either)
    ann.run("UPDATE t SET n = id")
    ann.run(f"BEGIN; {change}")
    waiting = bob.block_on("INSERT INTO t VALUES (3, 1)")
    ann.run("COMMIT")
    assert waiting.result() == expected


def test_a_writer_waits_for_the_table_that_replaces_a_dropped_one(either, clients):
    ann, bob = clients(either)
    ann.run("BEGIN; CREATE TABLE u AS TABLE t; DROP TABLE t; ALTER TABLE u RENAME TO t")
    waiting = bob.block_on("INSERT INTO t VALUES (3, 1)")
    ann.run("COMMIT")
    assert waiting.result() == "INSERT 0 1"
    assert bob.rows("SELECT n FROM t WHERE id = 3") == [(1,)]


DROP_COLUMN = "ALTER TABLE t DROP n"
READERS_OF_COLUMN = [
    "CREATE VIEW v AS SELECT n FROM t",
    "CREATE MATERIALIZED VIEW v AS SELECT n FROM t",
    "CREATE INDEX v ON t (n)",
]


@pytest.mark.parametrize("create", READERS_OF_COLUMN)
def test_nothing_is_defined_over_a_column_that_is_being_dropped(either, clients, create):
    ann, bob = clients(either)
    ann.run(f"BEGIN; {DROP_COLUMN}")
    waiting = bob.block_on(create)
    ann.run("COMMIT")
    assert waiting.result() == "42703"


def test_dropping_a_column_waits_for_a_view_that_is_being_defined(either, clients):
    ann, bob = clients(either)
    ann.run("BEGIN; CREATE MATERIALIZED VIEW v AS SELECT n FROM t")
    waiting = bob.block_on(DROP_COLUMN)
    ann.run("COMMIT")
    assert waiting.result() == "2BP01"


@pytest.mark.parametrize("create", READERS_OF_COLUMN)
def test_repeatable_read_drops_no_column_from_under_a_newer_reader(freshet, clients, create):
    ann, bob = clients(freshet)
    ann.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    bob.run(create)
    assert ann.run(DROP_COLUMN) == "40001"


def test_a_renamed_schema_takes_along_a_table_that_is_being_created(freshet, clients):
    ann, bob = clients(freshet)
    ann.run("CREATE SCHEMA old")
    ann.run("BEGIN; CREATE TABLE old.u AS TABLE t")
    waiting = bob.block_on("ALTER SCHEMA old RENAME TO new")
    ann.run("COMMIT")
    assert waiting.result() == "ALTER SCHEMA"
    assert ann.run("SELECT * FROM new.u") == "SELECT 2"


def test_two_writers_that_both_alter_deadlock(either, clients):
    ann, bob = clients(either)
    ann.run("BEGIN; INSERT INTO t VALUES (3, 0)")
    bob.run("BEGIN; INSERT INTO t VALUES (4, 0)")
    waiting = ann.block_on("ALTER TABLE t ADD a int")
    assert {bob.run("ALTER TABLE t ADD b int"), waiting.result()} == {"ALTER TABLE", "40P01"}


def test_an_index_is_built_while_a_transaction_writes(freshet, clients):
    ann, bob = clients(freshet)
    ann.run("BEGIN; INSERT INTO t VALUES (3, 9)")
    assert bob.run("CREATE INDEX ON t (n)") == "CREATE INDEX"
    assert ann.rows("SELECT id FROM t WHERE n = 9") == [(3,)]
    ann.run("COMMIT")
    assert bob.rows("SELECT id FROM t WHERE n = 9") == [(3,)]


def test_contended_upserts_lose_no_count(freshet):
    freshet.run("CREATE TABLE hits (id serial PRIMARY KEY, page int UNIQUE, n int)")
    upsert = (
        "INSERT INTO hits (page, n) VALUES (%s, 1) ON CONFLICT (page) DO UPDATE SET n = hits.n + 1"
    )

    def work(seed):
        draw = random.Random(seed)
        removed = 0
        with freshet.connect() as connection:
            for _ in range(150):
                connection.execute(upsert, [draw.randrange(3)])
                if draw.random() < 0.3:
                    delete = "DELETE FROM hits WHERE page = %s RETURNING n"
                    removed += sum(n for (n,) in connection.execute(delete, [draw.randrange(3)]))
        return removed

    with ThreadPoolExecutor(6) as pool:
        removed = sum(pool.map(work, range(6)))
    assert removed + freshet.value("SELECT coalesce(sum(n), 0) FROM hits") == 900
