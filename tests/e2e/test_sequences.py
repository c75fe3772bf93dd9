"""Sequences among several sessions, and through restarts."""

from concurrent.futures import ThreadPoolExecutor


def test_no_value_that_a_client_saw_is_given_again(freshet):
    freshet.run("CREATE SEQUENCE s", "CREATE SEQUENCE moved", "CREATE TABLE t (id serial)")
    freshet.run("BEGIN")
    [(drawn,)] = freshet.rows("SELECT max(nextval('s')) FROM generate_series(1, 100)")
    [(returned,)] = freshet.rows("INSERT INTO t DEFAULT VALUES RETURNING id")
    freshet.rows("SELECT nextval('moved'), setval('moved', 500, false)")
    freshet.crash()
    assert drawn < freshet.rows("SELECT nextval('s')")[0][0] <= drawn + 33
    assert freshet.rows("INSERT INTO t DEFAULT VALUES RETURNING id")[0][0] > returned
    assert freshet.rows("SELECT nextval('moved')") == [(500,)]


def test_an_orderly_stop_leaves_no_gap(freshet):
    freshet.run("CREATE SEQUENCE s")
    assert freshet.rows("SELECT nextval('s')") == [(1,)]
    freshet.restart()
    assert freshet.rows("SELECT nextval('s')") == [(2,)]


def test_prepared_inserts_of_two_sessions_get_distinct_values(freshet):
    freshet.run("CREATE TABLE numbered (id serial PRIMARY KEY, n int)")

    def insert(n):
        with freshet.connect() as connection:
            for _ in range(50):
                connection.execute("INSERT INTO numbered (n) VALUES (%s)", [n], prepare=True)
            return connection.execute("SELECT lastval()").fetchone()[0]

    with ThreadPoolExecutor() as pool:
        assert max(pool.map(insert, [1, 2])) == 100
    freshet.crash()
    assert freshet.rows("SELECT count(*), max(id) FROM numbered") == [(100, 100)]
    assert freshet.rows("SELECT nextval('numbered_id_seq') > 100") == [(True,)]


def test_an_old_snapshot_draws_from_the_restarted_sequence(either, clients):
    ann, bob = clients(either)
    ann.run("CREATE SEQUENCE s")
    bob.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
    bob.rows("SELECT 1")
    ann.run("ALTER SEQUENCE s RESTART 70")
    assert bob.rows("SELECT nextval('s')") == [(70,)]
    ann.run("SET lock_timeout = 50")
    assert ann.run("ALTER SEQUENCE s RESTART") == "55P03"
    bob.run("ROLLBACK")
    assert ann.rows("SELECT nextval('s')") == [(71,)]


def test_privileges(freshet):
    freshet.run(
        "CREATE ROLE writer",
        "CREATE TABLE notes (id serial, n int GENERATED ALWAYS AS IDENTITY)",
        "GRANT INSERT ON notes TO writer",
        "SET ROLE writer",
        "INSERT INTO notes (id) VALUES (7)",
    )
    for refused in "INSERT INTO notes DEFAULT VALUES", "SELECT nextval('notes_id_seq')":
        assert freshet.outcome(refused) == "42501"
    assert freshet.rows("SELECT count(last_value) FROM pg_sequences") == [(0,)]
    freshet.run("RESET ROLE", "GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO writer")
    freshet.run("SET ROLE writer", "INSERT INTO notes DEFAULT VALUES")
    assert freshet.rows("SELECT currval('notes_id_seq'), currval('notes_n_seq')") == [(1, 2)]
    for refused in (
        "SELECT setval('notes_id_seq', 50)",
        "TABLE notes_id_seq",
        "ALTER SEQUENCE notes_id_seq RESTART",
    ):
        assert freshet.outcome(refused) == "42501"
    freshet.run("RESET ROLE", "ALTER TABLE notes OWNER TO writer")
    assert freshet.outcome("ALTER SEQUENCE notes_id_seq OWNER TO freshet") == "0A000"
    assert freshet.rows("SELECT DISTINCT sequenceowner FROM pg_sequences") == [("writer",)]
    freshet.run("DROP OWNED BY writer")
    assert freshet.rows("TABLE pg_sequences") == []
