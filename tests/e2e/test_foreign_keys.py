"""Foreign keys, beside PostgreSQL."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

ACTIONS = ["NO ACTION", "RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT"]
PARENT_AND_CHILD = [
    "CREATE TABLE p (id integer PRIMARY KEY, code text UNIQUE, n integer)",
    "CREATE TABLE c (id integer PRIMARY KEY, p bigint REFERENCES p)",
    "INSERT INTO p VALUES (1, 'a'), (2, 'b')",
]


def assert_same_outcomes(freshet, postgres, statements):
    for statement in statements:
        assert freshet.outcome(statement) == postgres.outcome(statement), statement


def random_write(chance):
    a, b, c = (chance.randrange(6) for _ in range(3))
    return chance.choice(
        [
            f"INSERT INTO top VALUES ({a}, {b % 2})",
            f"INSERT INTO top VALUES ({a}, {b % 2})",
            f"INSERT INTO mid VALUES ('{a}{c}', {b}, nullif({c % 3}, 2))",
            f"INSERT INTO mid VALUES ('{a}{c}', {b}, {c % 2})"
            f" ON CONFLICT (id) DO UPDATE SET a = {b}",
            f"INSERT INTO low SELECT id FROM mid WHERE a = {a}",
            f"INSERT INTO low VALUES ('{a}{b}')",
            f"UPDATE top SET a = {b} WHERE a = {a} AND b = {c % 2}",
            f"UPDATE mid SET a = {b} WHERE a = {a}",
            f"UPDATE mid SET id = '{c}{b}' WHERE id = '{a}{b}'",
            f"DELETE FROM top WHERE a = {a}",
            f"DELETE FROM mid WHERE id = '{a}{b}'",
            f"DELETE FROM low WHERE mid LIKE '{a}%'",
        ]
    )


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("action", ACTIONS)
def test_random_writes_match(freshet, postgres, action, indexed):
    actions = f"ON DELETE {action} ON UPDATE {action}"
    schema = [
        "CREATE TABLE top (a integer, b integer, PRIMARY KEY (a, b))",
        "CREATE TABLE mid (id varchar(4) UNIQUE, a bigint DEFAULT 0, b smallint DEFAULT 0,"
        f" FOREIGN KEY (b, a) REFERENCES top (b, a) {actions})",
        f"CREATE TABLE low (mid text REFERENCES mid (id) {actions})",
    ]
    if indexed:
        schema += ["CREATE INDEX ON mid (a, b)", "CREATE INDEX ON low (mid DESC)"]
    chance = random.Random(1)
    assert_same_outcomes(freshet, postgres, schema + [random_write(chance) for _ in range(300)])
    for table in "top", "mid", "low":
        query = f"SELECT * FROM {table}"
        assert Counter(freshet.rows(query)) == Counter(postgres.rows(query))


DEFINITIONS = """
CREATE TABLE bad (p integer REFERENCES p (n));
CREATE TABLE bad (p text REFERENCES p);
CREATE TABLE bad (p integer REFERENCES c (id, p));
CREATE TABLE bad (p integer REFERENCES missing);
CREATE TEMP TABLE bad (p integer REFERENCES p);
CREATE TABLE loose (code text);
INSERT INTO loose VALUES ('a'), ('z'), (NULL);
ALTER TABLE loose ADD FOREIGN KEY (code) REFERENCES p (code);
ALTER TABLE loose ADD CONSTRAINT k FOREIGN KEY (code) REFERENCES p (code) NOT VALID;
INSERT INTO loose VALUES ('y');
ALTER TABLE loose VALIDATE CONSTRAINT k;
DELETE FROM loose WHERE code = 'z';
ALTER TABLE loose VALIDATE CONSTRAINT k;
ALTER TABLE loose RENAME CONSTRAINT k TO l;
ALTER TABLE p DROP CONSTRAINT p_code_key;
ALTER TABLE p DROP COLUMN code;
ALTER TABLE p DROP COLUMN code CASCADE;
INSERT INTO loose VALUES ('y');
ALTER TABLE loose ADD COLUMN p integer DEFAULT 9 REFERENCES p;
ALTER TABLE loose ADD COLUMN p integer DEFAULT 1 REFERENCES p;
TRUNCATE p;
TRUNCATE p, c;
TRUNCATE p CASCADE;
DELETE FROM loose;
ALTER TABLE loose DROP CONSTRAINT loose_p_fkey;
INSERT INTO loose VALUES ('y');
DROP TABLE p;
DROP TABLE p CASCADE;
INSERT INTO c VALUES (1, 7);
CREATE TABLE two (a integer, b integer, UNIQUE (a, b), x integer, y integer,
                  FOREIGN KEY (x, y) REFERENCES two (a, b) MATCH FULL ON DELETE SET NULL);
INSERT INTO two VALUES (1, 1, 1, NULL);
INSERT INTO two VALUES (1, 1, 2, 2), (2, 2, NULL, NULL);
DROP TABLE two
"""

DEFERRALS = """
ALTER TABLE c ALTER CONSTRAINT c_p_fkey DEFERRABLE INITIALLY DEFERRED;
INSERT INTO c VALUES (1, 7);
BEGIN; INSERT INTO c VALUES (1, 7); INSERT INTO p VALUES (7); COMMIT;
BEGIN; DELETE FROM p WHERE id = 7; COMMIT;
BEGIN; DELETE FROM p WHERE id = 7; INSERT INTO p VALUES (7); COMMIT;
BEGIN; INSERT INTO c VALUES (2, 8); DELETE FROM c WHERE id = 2; COMMIT;
BEGIN; SAVEPOINT s; INSERT INTO c VALUES (2, 8); ROLLBACK TO s; COMMIT;
BEGIN; INSERT INTO c VALUES (2, 8); SET CONSTRAINTS ALL IMMEDIATE; COMMIT;
BEGIN; SET CONSTRAINTS c_p_fkey IMMEDIATE; INSERT INTO c VALUES (2, 8); COMMIT;
BEGIN; INSERT INTO c VALUES (2, 8); SAVEPOINT s; INSERT INTO p VALUES (8);
SET CONSTRAINTS ALL IMMEDIATE; ROLLBACK TO s; COMMIT;
SET CONSTRAINTS nothing DEFERRED;
DELETE FROM c
"""


@pytest.mark.parametrize("script", [DEFINITIONS, DEFERRALS], ids=["definitions", "deferrals"])
def test_scripts_match(freshet, postgres, script):
    assert_same_outcomes(freshet, postgres, PARENT_AND_CHILD + script.split(";"))


def test_errors_name_the_key(either):
    either.run(*PARENT_AND_CHILD, "INSERT INTO c VALUES (1, 1)")
    missing = either.error("INSERT INTO c VALUES (2, 5)")
    assert (missing.table_name, missing.constraint_name) == ("c", "c_p_fkey")
    assert missing.message_detail == 'Key (p)=(5) is not present in table "p".'
    needed = either.error("DELETE FROM p")
    assert needed.message_detail == 'Key (id)=(1) is still referenced from table "c".'


def test_a_long_chain_cascades_and_keys_survive_a_crash(freshet):
    freshet.run(
        "CREATE TABLE t (id integer PRIMARY KEY, up integer REFERENCES t ON DELETE CASCADE)",
        "CREATE INDEX ON t (up)",
        "INSERT INTO t SELECT i, nullif(i - 1, 0) FROM generate_series(1, 5000) i",
        "CREATE MATERIALIZED VIEW size AS SELECT count(*) FROM t",
    )
    freshet.crash()
    freshet.run("DELETE FROM t WHERE id = 3")
    assert freshet.value("SELECT * FROM size") == 2


@pytest.mark.parametrize("order", [1, -1])
def test_of_a_racing_insert_and_delete_the_second_fails(either, order):
    either.run(*PARENT_AND_CHILD)
    first, second = ["INSERT INTO c VALUES (1, 1)", "DELETE FROM p WHERE id = 1"][::order]
    with either.connect() as winner, either.connect() as loser, ThreadPoolExecutor() as pool:
        winner.execute(f"BEGIN; {first}")
        waiting = pool.submit(loser.execute, second)
        while not either.rows("SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"):
            assert not waiting.done()
        winner.execute("COMMIT")
        with pytest.raises(psycopg.errors.ForeignKeyViolation):
            waiting.result()


def test_rollback_to_undoes_set_constraints_and_what_was_owed(either, clients):
    ann, _ = clients(either)
    ann.run("CREATE TABLE c (t_id int); INSERT INTO c VALUES (9)")
    ann.run("ALTER TABLE c ADD CONSTRAINT k FOREIGN KEY (t_id) REFERENCES t DEFERRABLE NOT VALID")
    for subject in ["ALL", "k"]:
        ann.run(f"BEGIN; SAVEPOINT s; SET CONSTRAINTS {subject} DEFERRED")
        assert ann.run("INSERT INTO c VALUES (9)") == "INSERT 0 1"
        ann.run("ROLLBACK TO s")
        assert ann.run("INSERT INTO c VALUES (8)") == "23503"
        ann.run("ROLLBACK TO s")
        assert ann.run("COMMIT") == "COMMIT"
    ann.run("SET CONSTRAINTS ALL DEFERRED")
    assert ann.notices == ["SET CONSTRAINTS can only be used in transaction blocks"]


def test_set_default_to_the_key_that_goes_fails_at_once(either, clients):
    ann, _ = clients(either)
    key = "REFERENCES t ON DELETE SET DEFAULT DEFERRABLE INITIALLY DEFERRED"
    ann.run(f"CREATE TABLE c (t_id int DEFAULT 1 {key}); INSERT INTO c VALUES (1)")
    assert ann.run("BEGIN; DELETE FROM t WHERE id = 1") == "23503"
