"""Savepoints and chained transactions."""

import random


def test_rollback_to_undoes_writes_and_settings(either):
    either.run("CREATE TABLE t (id int PRIMARY KEY, n int UNIQUE)", "BEGIN")
    either.run("INSERT INTO t VALUES (1, 1)", "SET application_name = 'kept'", "SAVEPOINT a")
    either.run("UPDATE t SET n = 2", "INSERT INTO t VALUES (2, 1)", "SET application_name = 'x'")
    assert either.outcome("ROLLBACK TO a") == "ROLLBACK"
    assert either.rows("SELECT * FROM t WHERE n = 1") == [(1, 1)]
    either.run("INSERT INTO t VALUES (2, 2)")
    assert either.outcome("RELEASE SAVEPOINT a") == "RELEASE"
    either.run("COMMIT")
    assert either.rows("SELECT * FROM t ORDER BY id") == [(1, 1), (2, 2)]
    assert either.value("SHOW application_name") == "kept"


def test_a_failed_block_goes_on_from_a_savepoint(either):
    either.run("CREATE TABLE t (id int PRIMARY KEY)")
    for statement, expected in [
        ("SAVEPOINT a", "25P01"),
        ("ROLLBACK TO a", "25P01"),
        ("BEGIN", "BEGIN"),
        ("INSERT INTO t VALUES (1)", "INSERT 0 1"),
        ("SAVEPOINT a", "SAVEPOINT"),
        ("INSERT INTO t VALUES (2)", "INSERT 0 1"),
        ("SAVEPOINT a", "SAVEPOINT"),
        ("INSERT INTO t VALUES (3), (1)", "23505"),
        ("RELEASE a", "25P02"),
        ("SAVEPOINT b", "25P02"),
        ("ROLLBACK TO b", "3B001"),
        ("ROLLBACK TO a", "ROLLBACK"),
        ("SELECT * FROM t", "SELECT 2"),
        ("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE", "25001"),
        ("ROLLBACK WORK TO SAVEPOINT a", "ROLLBACK"),
        ("RELEASE a", "RELEASE"),
        ("ROLLBACK TO a", "ROLLBACK"),
        ("COMMIT", "COMMIT"),
        ("BEGIN; INSERT INTO t VALUES (4); SAVEPOINT a; SELECT 1 / 0", "22012"),
        ("COMMIT", "ROLLBACK"),
    ]:
        assert either.outcome(statement) == expected, statement
    assert either.rows("SELECT * FROM t") == [(1,)]


def test_rollback_to_undoes_ddl(either):
    either.run("BEGIN", "CREATE TABLE t (id serial PRIMARY KEY, n int)", "CREATE INDEX i ON t (n)")
    either.run("INSERT INTO t (n) VALUES (1)", "SAVEPOINT a", "INSERT INTO t (n) VALUES (2)")
    either.run("ALTER TABLE t ADD m int DEFAULT 7", "INSERT INTO t (n) VALUES (3)")
    either.run("CREATE MATERIALIZED VIEW v AS SELECT sum(m) FROM t", "DROP TABLE t CASCADE")
    either.run("CREATE TABLE t (other text)", "INSERT INTO t VALUES ('x')", "ROLLBACK TO a")
    assert either.rows("SELECT * FROM t") == [(1, 1)]
    either.run("INSERT INTO t (n) VALUES (4)", "COMMIT")
    assert either.rows("SELECT * FROM t WHERE n = 4") == [(4, 4)]
    assert either.outcome("SELECT * FROM v") == "42P01"


def test_a_table_created_before_a_savepoint_can_be_dropped_after_it(either):
    either.run("BEGIN", "CREATE TABLE t (id int UNIQUE)", "INSERT INTO t VALUES (1)")
    either.run("SAVEPOINT a", "DROP TABLE t", "CREATE TABLE t (n int)", "COMMIT")
    assert either.rows("SELECT n FROM t") == []


def test_rollback_to_releases_locks(either, clients):
    ann, bob = clients(either)
    ann.run("BEGIN; UPDATE t SET n = 1 WHERE id = 1; SAVEPOINT a; UPDATE t SET n = 1 WHERE id = 2")
    waiting = bob.block_on("UPDATE t SET n = n + 10 WHERE id = 2")
    assert ann.run("SELECT 1 / 0") == "22012"
    assert waiting.result() == "UPDATE 1"
    assert bob.run("SELECT * FROM t WHERE id = 1 FOR UPDATE NOWAIT") == "55P03"
    ann.run("ROLLBACK TO a; COMMIT")
    assert bob.rows("SELECT * FROM t ORDER BY id") == [(1, 1), (2, 10)]


def test_rollback_to_closes_only_later_cursors(either):
    either.run("BEGIN", "DECLARE early CURSOR FOR SELECT generate_series(1, 3)", "SAVEPOINT a")
    either.run("DECLARE late CURSOR FOR SELECT 1", "FETCH early", "ROLLBACK TO a")
    assert either.outcome("FETCH late") == "34000"
    either.run("ROLLBACK TO a")
    assert either.value("FETCH early") == 2


def test_random_savepoints_leave_views_and_indexes_right(freshet):
    freshet.run("CREATE TABLE t (id int PRIMARY KEY, n int)", "CREATE INDEX ON t (n)")
    freshet.run("CREATE MATERIALIZED VIEW v AS SELECT id, n FROM t", "BEGIN")
    chance = random.Random(5)
    rows, saved = {}, []
    for step in range(600):
        low = chance.randrange(3000)
        high = low + chance.choice([0, 3, 1500])
        action = chance.choice(["write", "write", "delete", "save", "save", "back", "release"])
        if action == "write":
            freshet.run(
                f"INSERT INTO t SELECT generate_series({low}, {high}), {step} "
                "ON CONFLICT (id) DO UPDATE SET n = excluded.n"
            )
            rows.update(dict.fromkeys(range(low, high + 1), step))
        elif action == "delete":
            freshet.run(f"DELETE FROM t WHERE id BETWEEN {low} AND {high}")
            rows = {key: n for key, n in rows.items() if not low <= key <= high}
        elif action == "save" or not saved:
            freshet.run(f"SAVEPOINT s{len(saved)}")
            saved.append(dict(rows))
        else:
            depth = max(0, len(saved) - chance.choice([1, 1, 1, 3]))
            if action == "back":
                freshet.run(f"ROLLBACK TO s{depth}")
                rows = dict(saved[depth])
                assert dict(freshet.rows("SELECT id, n FROM t")) == rows
            else:
                freshet.run(f"RELEASE s{depth}")
            del saved[depth + (action == "back") :]
    freshet.run("COMMIT")
    freshet.crash()
    for query in ["t", "v", "t WHERE n BETWEEN 0 AND 600"]:
        assert sorted(freshet.rows(f"SELECT id, n FROM {query}")) == sorted(rows.items())


def test_read_only_lasts_as_long_as_its_savepoint(either):
    either.run("BEGIN", "SAVEPOINT a", "SET TRANSACTION READ ONLY", "SAVEPOINT b")
    assert either.outcome("SET TRANSACTION READ WRITE") == "25001"
    either.run("ROLLBACK TO b", "RELEASE a")
    assert either.value("SHOW transaction_read_only") == "off"


def test_a_chain_keeps_the_modes(either):
    assert either.outcome("COMMIT AND CHAIN") == "25P01"
    either.run("BEGIN ISOLATION LEVEL SERIALIZABLE, READ ONLY, DEFERRABLE")
    for end in ["COMMIT AND CHAIN", "ROLLBACK AND CHAIN"]:
        either.run(end)
        assert either.value("SHOW transaction_isolation") == "serializable"
        assert either.value("SHOW transaction_read_only") == "on"
        assert either.value("SHOW transaction_deferrable") == "on"
    either.run("COMMIT AND NO CHAIN")
    assert either.value("SHOW transaction_isolation") == "read committed"


def test_one_transaction_builds_and_swaps_a_view(either):
    either.run("CREATE MATERIALIZED VIEW report AS SELECT 0::bigint AS total")
    for end, total in [("ROLLBACK", 0), ("COMMIT", 6)]:
        either.run(
            "BEGIN",
            "CREATE TABLE t (n int)",
            "INSERT INTO t VALUES (1), (2), (3)",
            "CREATE MATERIALIZED VIEW next AS SELECT sum(n) AS total FROM t WITH DATA",
            "CREATE INDEX ON next (total)",
            "COMMENT ON MATERIALIZED VIEW next IS 'sums'",
            "ALTER MATERIALIZED VIEW report RENAME TO backup",
            "ALTER MATERIALIZED VIEW next RENAME TO report",
            "DROP MATERIALIZED VIEW backup CASCADE",
            "REFRESH MATERIALIZED VIEW report",
            "ANALYZE t (n)",
            end,
        )
        assert either.value("SELECT total FROM report") == total


def test_upkeep_checks_its_names(either):
    either.run("CREATE TABLE t (n int)")
    for statement, expected in [
        ("VACUUM (ANALYZE, FREEZE false) t", "VACUUM"),
        ("VACUUM ANALYZE t (n)", "VACUUM"),
        ("CHECKPOINT", "CHECKPOINT"),
        ("ANALYZE nothing", "42P01"),
        ("ANALYZE t (m)", "42703"),
        ("ANALYZE (FREEZE) t", "42601"),
        ("REFRESH MATERIALIZED VIEW t", "0A000"),
        ("BEGIN; VACUUM t", "25001"),
    ]:
        assert either.outcome(statement) == expected, statement
