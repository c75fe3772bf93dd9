"""Locks that clients ask for, and SERIALIZABLE."""

import itertools
from concurrent.futures import ThreadPoolExecutor

from lab.client import outcome

ROW_MODES = ["KEY SHARE", "SHARE", "NO KEY UPDATE", "UPDATE"]
TABLE_MODES = [
    "ACCESS SHARE",
    "ROW SHARE",
    "ROW EXCLUSIVE",
    "SHARE UPDATE EXCLUSIVE",
    "SHARE",
    "SHARE ROW EXCLUSIVE",
    "EXCLUSIVE",
    "ACCESS EXCLUSIVE",
]


def test_modes_conflict_as_in_postgres(freshet, postgres, clients):
    statements = [f"SELECT * FROM t FOR {mode} NOWAIT" for mode in ROW_MODES]
    statements += [f"LOCK t IN {mode} MODE NOWAIT" for mode in TABLE_MODES]
    held = [*statements, "UPDATE t SET n = 1", "UPDATE t SET id = -id", "DELETE FROM t"]

    def conflicts(database):
        ann, bob = clients(database)
        found = set()
        for first, second in itertools.product(held, statements):
            ann.run(f"BEGIN; {first}")
            if bob.run(f"BEGIN; SET LOCAL lock_timeout = 10; {second}") == "55P03":
                found.add((first, second))
            ann.run("ROLLBACK")
            bob.run("ROLLBACK")
        return found

    assert conflicts(freshet) == conflicts(postgres) != set()


def test_a_waiter_sees_the_newest_row(either, clients):
    ann, bob = clients(either)
    ann.run("BEGIN; UPDATE t SET n = 5 WHERE id = 1; UPDATE t SET n = 9 WHERE id = 2")
    waiting = bob.block_on("CREATE TABLE seen AS SELECT * FROM t WHERE n < 9 FOR UPDATE")
    ann.run("COMMIT")
    assert waiting.result() == "SELECT 1"
    assert bob.rows("SELECT * FROM seen") == [(1, 5)]


def test_repeatable_read_cannot_lock_a_newer_row(either, clients):
    ann, bob = clients(either)
    ann.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM t")
    bob.run("UPDATE t SET n = 1 WHERE id = 1")
    assert ann.run("SELECT * FROM t WHERE id = 2 FOR UPDATE") == "SELECT 1"
    assert ann.run("SELECT * FROM t WHERE id = 1 FOR SHARE") == "40001"


def test_only_the_named_tables_and_the_needed_rows_are_locked(either, clients):
    ann, bob = clients(either)
    ann.run("CREATE TABLE u (t_id int, s text); INSERT INTO u VALUES (1, 'a'), (2, 'b')")
    ann.run("BEGIN")
    query = "SELECT s FROM t JOIN u x ON t_id = id ORDER BY s DESC LIMIT 1 FOR UPDATE OF x"
    assert ann.rows(query) == [("b",)]
    assert bob.rows("SELECT s FROM u FOR UPDATE SKIP LOCKED") == [("a",)]
    assert bob.run("SELECT * FROM t FOR UPDATE NOWAIT") == "SELECT 2"
    assert bob.rows("SELECT count(*) FROM (SELECT FROM u FOR SHARE SKIP LOCKED) free") == [(1,)]


def test_what_cannot_be_locked_is_refused(either):
    either.run("CREATE TABLE t (id int PRIMARY KEY)", "CREATE MATERIALIZED VIEW v AS TABLE t")
    for statement, expected in [
        ("SELECT count(*) FROM t FOR UPDATE", "0A000"),
        ("SELECT DISTINCT id FROM t FOR UPDATE", "0A000"),
        ("TABLE t UNION TABLE t FOR SHARE", "0A000"),
        ("SELECT * FROM t LEFT JOIN t u USING (id) FOR UPDATE", "0A000"),
        ("SELECT * FROM t LEFT JOIN t u USING (id) FOR UPDATE OF t LIMIT 1", "SELECT 0"),
        ("SELECT * FROM t u FOR UPDATE OF t", "42P01"),
        ("SELECT * FROM v FOR UPDATE", "42809"),
        ("SELECT 1 FOR UPDATE", "SELECT 1"),
        ("LOCK t", "25P01"),
        ("BEGIN READ ONLY; SELECT * FROM t FOR UPDATE", "25006"),
    ]:
        assert either.outcome(statement) == expected, statement


def test_workers_take_each_job_once(either):
    either.run("CREATE TABLE jobs (id int PRIMARY KEY, done bool DEFAULT false)")
    either.run("INSERT INTO jobs SELECT generate_series(1, 200)")
    pick = "SELECT id FROM jobs WHERE NOT done ORDER BY id LIMIT {} FOR UPDATE SKIP LOCKED"
    claims = [
        f"UPDATE jobs SET done = true WHERE id = ({pick.format(1)}) RETURNING id",
        f"UPDATE jobs SET done = true WHERE id IN ({pick.format(3)}) RETURNING id",
        f"WITH p AS ({pick.format(2)}) UPDATE jobs SET done = true FROM p WHERE jobs.id = p.id "
        "RETURNING p.id",
        f"DELETE FROM jobs WHERE id = ANY (ARRAY({pick.format(2)})) RETURNING id",
    ]

    def work(claim):
        taken = []
        with either.connect() as connection:
            while rows := connection.execute(claim).fetchall():
                taken += [job for (job,) in rows]
        return taken

    with ThreadPoolExecutor(len(claims)) as pool:
        assert sorted(itertools.chain(*pool.map(work, claims))) == list(range(1, 201))


def test_read_then_write_under_a_lock_loses_no_update(either):
    either.run("CREATE TABLE t (id int PRIMARY KEY, n int)", "INSERT INTO t VALUES (1, 0)")

    def count(_):
        with either.connect() as connection:
            for _ in range(30):
                with connection.transaction():
                    query = "SELECT n FROM t WHERE id = %s FOR UPDATE"
                    (n,) = connection.execute(query, [1], prepare=True).fetchone()
                    connection.execute("UPDATE t SET n = %s", [n + 1])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(4)))
    assert either.value("SELECT n FROM t") == 120


def test_lock_table_comes_before_the_snapshot(either, clients):
    ann, bob = clients(either)
    ann.run("BEGIN; INSERT INTO t VALUES (3, 0)")
    bob.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
    waiting = bob.block_on("LOCK TABLE t IN SHARE MODE")
    ann.run("COMMIT")
    assert waiting.result() == "LOCK TABLE"
    assert bob.rows("SELECT count(*) FROM t") == [(3,)]
    assert ann.run("SET lock_timeout = 20; DELETE FROM t") == "55P03"


def test_advisory_locks_count_and_outlast_transactions(either, clients):
    ann, bob = clients(either)
    ann.run("BEGIN; SELECT pg_advisory_lock(1), pg_advisory_lock(1), pg_advisory_xact_lock(1, 2)")
    ann.run("SELECT pg_advisory_xact_lock(1), pg_advisory_lock_shared(3)")
    tries = (
        "SELECT pg_try_advisory_xact_lock(1), pg_try_advisory_xact_lock(0, 1), "
        "pg_try_advisory_xact_lock(1, 2), pg_try_advisory_xact_lock(3), "
        "pg_try_advisory_xact_lock_shared(3)"
    )
    assert bob.rows(tries) == [(False, True, False, False, True)]
    ann.run("ROLLBACK; SELECT pg_advisory_unlock(1)")
    assert bob.rows(tries) == [(False, True, True, False, True)]
    assert ann.rows("SELECT pg_advisory_unlock(1), pg_advisory_unlock(3)") == [(True, False)]
    assert ann.notices == ["you don't own a lock of type ExclusiveLock"]
    ann.run("DISCARD ALL")
    assert bob.rows(tries) == [(True,) * 5]

    ann.run("SELECT pg_advisory_lock(4)")
    waiting = bob.block_on("SELECT pg_advisory_lock(4)")
    ann.connection.close()
    assert waiting.result() == "SELECT 1"


def test_hashtext_gives_the_keys_that_postgres_does(freshet, postgres):
    query = "SELECT hashtext(left(repeat('schéma_', 6), n)) FROM generate_series(0, 40) n"
    assert freshet.rows(query) == postgres.rows(query)


def test_an_advisory_lock_takes_part_in_a_deadlock(either, clients):
    ann, bob = clients(either)
    ann.run("SELECT pg_advisory_lock(1)")
    bob.run("BEGIN; DELETE FROM t")
    waiting = bob.block_on("SELECT pg_advisory_lock(1)")
    result = ann.run("UPDATE t SET n = 1")
    ann.run("SELECT pg_advisory_unlock_all()")
    assert "40P01" in {result, waiting.result()}


def test_serializable_refuses_write_skew(either, clients):
    ann, bob = clients(either)
    for client, key in [(ann, 1), (bob, 2)]:
        client.run("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT sum(n) FROM t")
        assert client.run(f"UPDATE t SET n = 1 WHERE id = {key}") == "UPDATE 1"
    assert (ann.run("COMMIT"), bob.run("COMMIT")) == ("COMMIT", "40001")
    assert bob.rows("SELECT sum(n) FROM t") == [(1,)]


def test_serializable_lets_readers_and_blind_inserts_commit(either, clients):
    ann, bob = clients(either)
    for statement in ["SELECT * FROM t", "INSERT INTO t VALUES (0, 0)"]:
        ann.run(f"BEGIN ISOLATION LEVEL SERIALIZABLE; {statement}")
        bob.run("UPDATE t SET n = n + 1")
        assert ann.run("COMMIT") == "COMMIT"


def test_serializable_sees_through_materialized_views(freshet):
    freshet.run("CREATE TABLE t (n int)", "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t")

    def number_rows(_):
        with freshet.connect() as connection:
            connection.execute("SET default_transaction_isolation = serializable")
            insert = "INSERT INTO t SELECT count FROM v"
            return [outcome(connection, insert) for _ in range(40)].count("INSERT 0 1")

    with ThreadPoolExecutor(4) as pool:
        committed = sum(pool.map(number_rows, range(4)))
    assert committed > 0
    assert freshet.rows("SELECT n FROM t ORDER BY n") == [(n,) for n in range(committed)]


def test_pg_locks_lists_advisory_locks_and_their_waiters(either, clients):
    ann, bob = clients(either)
    holder, waiter = (client.connection.info.backend_pid for client in (ann, bob))
    listing = (
        "SELECT pid, classid, objid, objsubid, mode, granted, pg_blocking_pids(pid)"
        " FROM pg_locks WHERE locktype = 'advisory' ORDER BY objsubid, granted"
    )
    ann.run("SELECT pg_advisory_lock(-5), pg_advisory_lock_shared(1, 2)")
    waiting = bob.block_on("SELECT pg_advisory_xact_lock(-5)")
    listed = ann.rows(listing)
    ann.run("SELECT pg_advisory_unlock_all()")
    assert waiting.result() == "SELECT 1"
    assert listed == [
        (waiter, 2**32 - 1, 2**32 - 5, 1, "ExclusiveLock", False, [holder]),
        (holder, 2**32 - 1, 2**32 - 5, 1, "ExclusiveLock", True, []),
        (holder, 1, 2, 2, "ShareLock", True, []),
    ]
    assert ann.rows(listing) == []


def test_pg_locks_lists_tables_and_waits_for_rows(either, clients):
    ann, bob = clients(either)
    ann.run("BEGIN; UPDATE t SET n = 1")
    held = ann.rows("SELECT locktype, mode FROM pg_locks WHERE relation = 't'::regclass")
    waiting = bob.block_on("UPDATE t SET n = 2")
    awaited = ann.rows("SELECT locktype, mode FROM pg_locks WHERE NOT granted")
    ann.run("COMMIT")
    assert waiting.result() == "UPDATE 2"
    assert held == [("relation", "RowExclusiveLock")]
    assert awaited == [("transactionid", "ShareLock")]
