"""Writers, foreign keys and DDL that meet in the tables that a statement reaches indirectly."""

import pytest

SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1"
CHILD = "CREATE TABLE c (t_id int REFERENCES t ON DELETE CASCADE); INSERT INTO c VALUES (1), (2)"


@pytest.mark.parametrize(
    "locking", ["LOCK t IN ROW EXCLUSIVE MODE", "CREATE TABLE c (t_id int REFERENCES t)"]
)
def test_a_lock_taken_early_does_not_hide_a_newer_unique_index(freshet, clients, locking):
    ann, bob = clients(freshet)
    ann.run("UPDATE t SET n = id")
    ann.run(SNAPSHOT)
    assert bob.run("CREATE UNIQUE INDEX ON t (n)") == "CREATE INDEX"
    assert ann.run(f"{locking}; INSERT INTO t VALUES (3, 1); COMMIT") == "40001"
    assert bob.rows("SELECT id FROM t WHERE n = 1") == [(1,)]


@pytest.mark.parametrize(
    "change", ["ALTER TABLE c ADD note text DEFAULT 'x'", "ALTER TABLE c ALTER t_id TYPE bigint"]
)
def test_a_cascade_waits_for_its_child_to_be_altered(either, clients, change):
    ann, bob = clients(either)
    ann.run(CHILD)
    ann.run(f"BEGIN; {change}")
    waiting = bob.block_on("DELETE FROM t WHERE id = 1")
    ann.run("COMMIT")
    assert waiting.result() == "DELETE 1"
    assert bob.rows("SELECT t_id FROM c") == [(2,)]


@pytest.mark.parametrize("deferral", ["", "DEFERRABLE INITIALLY DEFERRED"])
def test_a_check_waits_for_its_parent_to_be_rewritten(either, clients, deferral):
    ann, bob = clients(either)
    ann.run(f"CREATE TABLE c (t_id int REFERENCES t {deferral})")
    ann.run("BEGIN; ALTER TABLE t ALTER n TYPE text")
    waiting = bob.block_on("INSERT INTO c VALUES (1)")
    ann.run("COMMIT")
    assert waiting.result() == "INSERT 0 1"
    assert bob.rows("SELECT t_id FROM c") == [(1,)]


def test_a_new_foreign_key_waits_for_its_parent_to_be_altered(either, clients):
    ann, bob = clients(either)
    ann.run("BEGIN; ALTER TABLE t ADD note text")
    waiting = bob.block_on("CREATE TABLE c (t_id int REFERENCES t)")
    ann.run("COMMIT")
    assert waiting.result() == "CREATE TABLE"
    assert bob.run("INSERT INTO c VALUES (3)") == "23503"


def test_an_index_is_not_dropped_from_under_a_newer_foreign_key(freshet, clients):
    ann, bob = clients(freshet)
    ann.run("UPDATE t SET n = id")
    ann.run("CREATE UNIQUE INDEX by_n ON t (n)")
    ann.run("BEGIN; DROP INDEX by_n")
    assert bob.run("CREATE TABLE c (n int REFERENCES t (n))") == "CREATE TABLE"
    assert ann.run("COMMIT") == "2BP01"
    assert bob.run("INSERT INTO t VALUES (3, 1)") == "23505"


def test_two_who_replace_a_view_take_turns(either, clients):
    ann, bob = clients(either)
    ann.run("CREATE VIEW v AS SELECT 0")
    ann.run("BEGIN; DROP VIEW IF EXISTS v; CREATE VIEW v AS SELECT 1")
    waiting = bob.block_on("DROP VIEW IF EXISTS v; CREATE VIEW v AS SELECT 2")
    ann.run("COMMIT")
    waiting.result()
    assert ann.rows("SELECT * FROM v") == [(2,)]


def test_a_new_reference_holds_up_only_what_takes_its_key(either, clients):
    ann, bob = clients(either)
    ann.run(CHILD)
    ann.run("BEGIN; INSERT INTO c VALUES (1)")
    bob.run("SET lock_timeout = 200")
    upsert = "INSERT INTO t VALUES (1, 0) ON CONFLICT (id) DO UPDATE SET"
    assert bob.run(f"{upsert} n = 5") == "INSERT 0 1"
    assert bob.run("INSERT INTO t VALUES (1, 0)") == "23505"
    assert bob.run(f"{upsert} id = 9") == "55P03"
