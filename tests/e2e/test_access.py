"""Roles and databases across connections and restarts, and what a reader must not see."""

import psycopg
import pytest


def refusal(connection, statement):
    with pytest.raises(psycopg.Error) as caught:
        connection.execute(statement)
    return caught.value.sqlstate


def rows(connection, query):
    return sorted(connection.execute(query).fetchall())


def test_each_database_has_its_own_schemas_and_relations(either):
    either.run("CREATE DATABASE second ENCODING 'UTF8' TEMPLATE template0")
    either.run("CREATE TABLE t (first int)", "CREATE SCHEMA only_first")
    assert either.outcome("CREATE DATABASE second") == "42P04"
    with either.connect(dbname="second") as second:
        assert refusal(second, "SELECT * FROM t") == "42P01"
        assert refusal(second, "CREATE TABLE only_first.t ()") == "3F000"
        second.execute("CREATE TYPE mood AS ENUM ('calm')")
        second.execute("CREATE TABLE t (id serial PRIMARY KEY, name text UNIQUE, mood mood)")
        second.execute("CREATE INDEX ON t (mood)")
        second.execute("CREATE TEMPORARY TABLE scratch (id int)")
        second.execute("INSERT INTO t (name) VALUES ('a')")
        second.execute("ALTER TABLE t ADD COLUMN code int UNIQUE")
        second.execute("CREATE MATERIALIZED VIEW counted AS SELECT count(*) FROM t")
        assert rows(second, "SELECT current_database(), * FROM counted") == [("second", 1)]
        listed = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
        assert rows(second, listed) == [("t",)]
        assert either.rows(listed) == [("t",)]
        assert either.value("SELECT count(*) FROM pg_class WHERE relname LIKE 't\\_%'") == 0
        assert refusal(second, "DROP DATABASE second") == "55006"
        either.run("DROP DATABASE second WITH (FORCE)")
        with pytest.raises(psycopg.OperationalError):
            second.execute("SELECT 1")
    either.run("DROP SCHEMA only_first", "BEGIN")
    assert either.outcome("CREATE DATABASE second") == "25001"
    either.run("ROLLBACK")
    assert either.outcome("DROP DATABASE second") == "3D000"


def test_a_test_runner_makes_its_own_database(either):
    either.run("CREATE USER runner CREATEDB")
    with either.connect(user="runner", dbname="postgres") as runner:
        runner.execute('CREATE DATABASE "test_app"')
        runner.execute("ALTER DATABASE test_app SET timezone = 'Asia/Tokyo'")
        runner.execute("ALTER DATABASE test_app RENAME TO test_site")
        with either.connect(user="runner", dbname="test_site") as site:
            site.execute("CREATE TABLE t (id int)")
            assert rows(site, "SHOW timezone") == [("Asia/Tokyo",)]
        detail = either.error("DROP ROLE runner").message_detail
        assert detail == "owner of database test_site\n1 object in database test_site"
        runner.execute("DROP DATABASE test_site")
    either.run("DROP ROLE runner")


def test_a_role_has_a_schema_of_its_own(either):
    either.run("CREATE USER ann", "CREATE SCHEMA AUTHORIZATION ann")
    with either.connect(user="ann") as ann:
        ann.execute("CREATE TABLE t ()")
        assert rows(ann, "SELECT current_schema()") == [("ann",)]
        assert refusal(ann, f"SET SESSION AUTHORIZATION {either.name}") == "42501"
    either.run("DROP OWNED BY ann", "DROP ROLE ann")


def test_an_error_quotes_a_row_only_to_its_readers(either):
    either.run("CREATE USER ann", "CREATE TABLE t (n int CHECK (n > 0), secret text)")
    either.run("GRANT USAGE ON SCHEMA public TO ann", "GRANT UPDATE ON t TO ann")
    either.run("INSERT INTO t VALUES (1, 'hidden')", "SET ROLE ann")
    assert "hidden" not in (either.error("UPDATE t SET n = 0").message_detail or "")
    either.run("RESET ROLE")
    assert "hidden" in either.error("UPDATE t SET n = 0").message_detail
    either.run("DROP OWNED BY ann", "DROP ROLE ann")


def test_the_first_objects_can_be_altered_and_dropped(freshet):
    freshet.run(
        "ALTER ROLE freshet SET application_name = 'kept'",
        "COMMENT ON DATABASE freshet IS 'first'",
        "DROP DATABASE postgres",
        "CREATE USER ann",
        "CREATE TABLE gone ()",
        "DROP SCHEMA public CASCADE",
    )
    freshet.crash()
    assert freshet.value("SHOW application_name") == "kept"
    assert freshet.rows("SELECT datname FROM pg_database") == [("freshet",)]
    assert freshet.outcome("CREATE TABLE t ()") == "3F000"
    freshet.run(
        "CREATE SCHEMA public", "GRANT ALL ON SCHEMA public TO ann", "CREATE TABLE t (id int)"
    )
    freshet.run("GRANT SELECT ON t TO ann")
    freshet.crash()
    with freshet.connect(user="ann") as ann:
        ann.execute("CREATE TABLE u AS SELECT * FROM t")
        assert refusal(ann, "DELETE FROM t") == "42501"
    assert freshet.outcome("ALTER ROLE freshet NOSUPERUSER") == "0A000"


def test_a_cached_look_up_by_key_follows_a_revoke(freshet):
    freshet.run("CREATE USER ann", "CREATE TABLE t (id int PRIMARY KEY)")
    freshet.run("INSERT INTO t VALUES (1)", "GRANT SELECT ON t TO ann")
    query = "SELECT * FROM t WHERE id = %s"
    with freshet.connect(user="ann", prepare_threshold=0) as ann:
        for _ in range(3):
            assert ann.execute(query, [1]).fetchall() == [(1,)]
        freshet.run("REVOKE SELECT ON t FROM ann")
        for _ in range(3):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                ann.execute(query, [1])


def test_the_reader_of_a_view_sees_nothing_of_its_inputs(freshet):
    freshet.run(
        "CREATE USER ann",
        "CREATE TABLE pay (name text, amount text)",
        "CREATE VIEW amounts AS SELECT amount::int FROM pay",
        "CREATE MATERIALIZED VIEW total AS SELECT sum(amount) FROM amounts",
        "CREATE MATERIALIZED VIEW names AS SELECT name::int FROM pay",
        "INSERT INTO pay VALUES ('bob', '5'), ('eve', 'a secret')",
        "GRANT SELECT ON total, amounts TO ann",
    )
    errors = "SELECT DISTINCT relation FROM freshet.errors"
    assert rows(freshet.connection, errors) == [("names",), ("total",)]
    with freshet.connect(user="ann") as ann:
        assert rows(ann, "SELECT * FROM total") == [(5,)]
        for statement in ["TABLE pay", "TABLE names", "EXPLAIN MATERIALIZED VIEW names"]:
            assert refusal(ann, statement) == "42501"
        assert rows(ann, errors) == []
        assert rows(ann, "SELECT relation FROM freshet.error_counts") == [("total",)]
        assert rows(ann, "SELECT name FROM freshet.jobs") == [("total",)]
        assert rows(ann, "SELECT name FROM freshet.views") == [("total",)]
        freshet.run("GRANT SELECT ON pay TO ann")
        assert rows(ann, errors) == [("total",)]


def test_a_source_takes_a_privilege_of_its_own(freshet, kafka):
    topic = kafka.create_topic()
    topic.send([{"id": 1}])
    create = topic.create_source("events", "id bigint")
    freshet.run("CREATE USER ann CREATEROLE", "GRANT CREATE ON SCHEMA public TO ann")
    freshet.run("CREATE ROLE loader IN ROLE pg_use_connectors")
    with freshet.connect(user="ann") as ann:
        assert refusal(ann, create) == "42501"
        assert refusal(ann, "GRANT pg_use_connectors TO ann") == "42501"
        assert refusal(ann, "GRANT loader TO ann") == "42501"
        assert refusal(ann, "ALTER ROLE loader LOGIN") == "42501"
        freshet.run("GRANT loader TO ann")
        ann.execute(create)
        ann.execute("CREATE MATERIALIZED VIEW kept AS SELECT * FROM events")
        ann.execute("FLUSH")
        assert rows(ann, "TABLE kept") == [(1,)]


@pytest.mark.parametrize(
    "options",
    ["PASSWORD hunter2", "PASSWORD 'a' 'hunter2'", "PASSWORD 'a'hunter2", 'PASSWORD "hunter2"'],
)
def test_an_error_does_not_quote_a_password(freshet, options):
    error = freshet.error(f"CREATE ROLE ann {options}")
    assert error.sqlstate == "42601"
    assert "hunter2" not in error.message_primary + freshet.process.log_tail()


def test_a_password_is_kept_as_a_verifier(freshet):
    verifier = freshet.connection.pgconn.encrypt_password(b"hunter2", b"ann", b"scram-sha-256")
    freshet.run(f"CREATE USER ann PASSWORD '{verifier.decode()}'")
    assert freshet.value("SELECT passwd FROM pg_shadow WHERE usename = 'ann'") == verifier.decode()
    assert freshet.outcome(f"ALTER ROLE ann PASSWORD 'md5{'0' * 32}'") == "0A000"
    freshet.run("GRANT pg_read_all_data TO ann")
    with freshet.connect(user="ann", password="hunter2") as ann:
        assert refusal(ann, "TABLE pg_authid") == "42501"


@pytest.mark.parametrize("first_to_commit", [0, 1])
def test_a_role_is_not_dropped_while_another_transaction_uses_it(freshet, first_to_commit):
    freshet.run("CREATE ROLE ann", "CREATE TABLE t ()")
    with freshet.connect() as granting, freshet.connect() as dropping:
        granting.execute("BEGIN; GRANT SELECT ON t TO ann")
        dropping.execute("BEGIN; DROP ROLE ann")
        both = [granting, dropping]
        both.pop(first_to_commit).execute("COMMIT")
        assert refusal(both[0], "COMMIT") == ["2BP01", "42704"][first_to_commit]
