"""Temporary tables and views."""

from lab.waiting import eventually

COUNT_TEMPORARY = "SELECT count(*) FROM pg_class WHERE relpersistence = 't'"


def test_a_temporary_table_hides_a_permanent_one_from_its_session_only(either, clients):
    ann, bob = clients(either)
    assert ann.rows("SELECT pg_my_temp_schema()") == [(0,)]
    ann.run("CREATE TEMP TABLE t (id serial PRIMARY KEY, s text UNIQUE)")
    ann.run("INSERT INTO t (s) VALUES ('a')")
    assert ann.rows("TABLE t") == ann.rows("TABLE pg_temp.t") == [(1, "a")]
    assert ann.rows("TABLE public.t") == bob.rows("TABLE t") == [(1, 0), (2, 0)]
    assert ann.rows("SELECT 't'::regclass::text, pg_table_is_visible('t'::regclass)") == [
        ("t", True)
    ]

    [(schema, oid)] = ann.rows(
        "SELECT nspname, oid FROM pg_namespace WHERE oid = pg_my_temp_schema()"
    )
    assert bob.run(f"TABLE {schema}.t") == "0A000"
    assert bob.run(f"CREATE TABLE {schema}.u ()") == "42P16"
    assert bob.rows(f"SELECT pg_is_other_temp_schema({oid})") == [(True,)]
    assert ann.rows(f"SELECT pg_is_other_temp_schema({oid})") == [(False,)]

    ann.run("SET search_path = public, pg_temp")
    assert ann.rows("TABLE t") == [(1, 0), (2, 0)]
    assert ann.run("DISCARD TEMP") == "DISCARD TEMP"
    assert ann.run("TABLE pg_temp.t") == "42P01"


def test_on_commit(either):
    either.run("CREATE TEMP TABLE emptied (n int UNIQUE) ON COMMIT DELETE ROWS", "BEGIN")
    either.run("CREATE TEMP TABLE gone ON COMMIT DROP AS SELECT 1 AS n")
    either.run("CREATE VIEW over_gone AS TABLE gone", "INSERT INTO emptied TABLE over_gone")
    assert either.rows("TABLE emptied") == [(1,)]
    either.run("COMMIT", "INSERT INTO emptied VALUES (1)")
    assert either.rows("TABLE emptied") == []
    assert either.outcome("TABLE gone") == either.outcome("TABLE over_gone") == "42P01"


def test_nothing_permanent_depends_on_something_temporary(either):
    either.run("CREATE TEMP TABLE t (n int PRIMARY KEY)")
    for statement, expected in [
        ("CREATE MATERIALIZED VIEW v AS TABLE t", "0A000"),
        ("CREATE VIEW public.v AS TABLE t", "42P16"),
        ("CREATE TABLE u (n int REFERENCES t)", "42P16"),
        ("CREATE TEMP TABLE public.u ()", "42P16"),
        ("CREATE TABLE u () ON COMMIT DROP", "42P16"),
        ("ALTER TABLE t SET SCHEMA public", "0A000"),
        ("CREATE TABLE copy AS TABLE t", "SELECT 0"),
        ("BEGIN READ ONLY", "BEGIN"),
        ("INSERT INTO t VALUES (1)", "INSERT 0 1"),
    ]:
        assert either.outcome(statement) == expected, statement


def test_they_go_with_their_session_and_after_a_crash(freshet):
    create = (
        "CREATE TEMP TABLE t (id serial PRIMARY KEY, n int UNIQUE); INSERT INTO t (n) VALUES (1);"
        "CREATE TEMP TABLE u (id int REFERENCES t); CREATE TEMP VIEW v AS TABLE t"
    )
    with freshet.connect() as connection:
        connection.execute(create)
        assert freshet.value(COUNT_TEMPORARY) > 0
    eventually("the tables are gone", lambda: freshet.value(COUNT_TEMPORARY) == 0)

    freshet.run(create)
    for _ in range(2):
        freshet.crash()
        assert freshet.value(COUNT_TEMPORARY) == 0
        assert freshet.rows("TABLE freshet.jobs") == []
    freshet.run(create)
    assert freshet.rows("TABLE v") == [(1, 1)]
