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


@pytest.mark.parametrize(
    "rest",
    [
        "WHERE id = 2",
        "JOIN shown USING (id)",
        "WHERE id IN (TABLE shown)",
        "WHERE NOT EXISTS (SELECT FROM shown WHERE shown.id = pay.id + 1)",
        ", unnest(tags)",
        "WHERE id = 2 AND 1 / id < 2",
        "GROUP BY id HAVING max(id) = 2",
    ],
)
def test_a_condition_does_not_run_on_rows_that_a_view_leaves_out(freshet, rest):
    freshet.run(
        "CREATE USER ann",
        "CREATE TABLE pay (id int PRIMARY KEY, amount text, tags int[])",
        "INSERT INTO pay VALUES (1, 'a secret', '{}'), (2, '7', '{1}')",
        "CREATE TABLE shown AS SELECT 2 AS id",
        f"CREATE VIEW part AS SELECT pay.* FROM pay {rest}",
        "GRANT SELECT ON part, shown TO ann; GRANT CREATE ON SCHEMA public TO ann",
    )
    query = "SELECT id FROM part WHERE amount::int = 7"
    with freshet.connect(user="ann") as ann:
        ann.execute(f"CREATE VIEW own AS {query}")
        ann.execute(f"CREATE MATERIALIZED VIEW kept AS {query}")
        for statement in [
            query,
            "TABLE own",
            "TABLE kept",
            "SELECT id FROM shown JOIN part USING (id) WHERE amount::int = 7",
            "SELECT shown.id FROM shown LEFT JOIN part ON amount::int = shown.id + 5",
            "SELECT id FROM shown WHERE EXISTS (SELECT FROM part WHERE amount::int > shown.id)",
        ]:
            assert rows(ann, statement) == [(2,)], statement
        assert rows(ann, "TABLE freshet.error_counts") == []
        ann.execute("DROP MATERIALIZED VIEW kept")
        freshet.run(f"CREATE OR REPLACE VIEW part AS SELECT pay.*, 1 AS one FROM pay {rest}")
        assert rows(ann, "TABLE own") == [(2,)]


def test_a_view_for_one_user_guards_its_rows_in_a_join(freshet):
    freshet.run(
        "CREATE USER ann",
        "CREATE TABLE pay AS SELECT 'a secret' AS amount",
        "CREATE VIEW part AS SELECT * FROM pay WHERE current_user = 'boss'",
        "GRANT SELECT ON part TO ann",
    )
    with freshet.connect(user="ann") as ann:
        assert rows(ann, "SELECT * FROM part, generate_series(1, 2) WHERE amount::int = 7") == []
        assert rows(ann, "SELECT * FROM generate_series(1, 2), part WHERE amount::int = 7") == []


def test_a_reader_of_a_view_with_a_join_still_looks_up_keys(freshet):
    freshet.run(
        "CREATE USER ann",
        "CREATE TABLE a (id int PRIMARY KEY, x text); CREATE TABLE b (id int PRIMARY KEY, y text)",
        "CREATE VIEW ab AS SELECT * FROM a JOIN b USING (id)",
        "GRANT SELECT ON ab TO ann",
    )
    explain = "EXPLAIN SELECT * FROM ab WHERE id = 2"
    with freshet.connect(user="ann") as ann:
        assert ann.execute(explain).fetchall() == freshet.rows(explain)


def test_a_warning_quotes_a_bad_record_only_to_readers_of_its_source(freshet, kafka):
    topic = kafka.create_topic()
    topic.send([{"id": 1}, {"id": "a secret"}])
    freshet.run("CREATE USER ann", topic.create_source("events", "id bigint"))
    freshet.run("CREATE VIEW ids AS TABLE events", "GRANT SELECT ON ids TO ann")
    warnings = []
    with freshet.connect(user="ann") as ann:
        ann.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
        ann.execute("TABLE ids")
        assert warnings == ['left out 1 bad record of source "events"']
        freshet.run("GRANT SELECT ON events TO ann")
        ann.execute("TABLE ids")
        assert "a secret" in warnings[1]


def test_every_part_of_a_write_is_checked(either):
    either.run(
        "CREATE USER ann; GRANT USAGE ON SCHEMA public TO ann",
        "CREATE TABLE own (id int PRIMARY KEY); ALTER TABLE own OWNER TO ann",
        "CREATE TABLE readable (id int PRIMARY KEY); GRANT SELECT ON readable TO ann",
        "CREATE TABLE inbox (id int REFERENCES own, code text DEFAULT 'hidden' UNIQUE)",
        "GRANT INSERT ON inbox TO ann",
        "INSERT INTO own VALUES (1); INSERT INTO inbox VALUES (1)",
    )
    locked = "(SELECT id FROM readable LIMIT 1 FOR UPDATE)"
    with either.connect(user="ann") as ann:
        for statement in [
            f"UPDATE own SET id = 1 RETURNING {locked}",
            f"INSERT INTO own VALUES (1) ON CONFLICT (id) DO UPDATE SET id = {locked}",
            "INSERT INTO inbox VALUES (1) ON CONFLICT ON CONSTRAINT inbox_code_key DO NOTHING",
        ]:
            assert refusal(ann, statement) == "42501", statement
        with (
            pytest.raises(psycopg.errors.UniqueViolation) as duplicate,
            ann.cursor().copy("COPY inbox (id) FROM STDIN") as copy,
        ):
            copy.write(b"1\n")
        assert duplicate.value.diag.message_detail is None
        with pytest.raises(psycopg.errors.ForeignKeyViolation, match=r"Key \(id\)=\(1\) is still"):
            ann.execute("DELETE FROM own")
    either.run("DROP TABLE inbox", "DROP OWNED BY ann", "DROP ROLE ann")


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE ROLE ann PASSWORD 'hunter2",
        "SELECT 1; ALTER ROLE ann PASSWORD 1hunter2",
        "DO $$ BEGIN CREATE ROLE freshet PASSWORD 'hunter2'; END $$",
        "CREATE USER ann IDENTIFIED BY 'hunter2'",
        'CREATE SOURCE s (id int) WITH (properties.sasl.password = "hunter2)',
        "CREATE SOURCE s (id int) WITH (properties.sasl.password = $$hunter2)",
        "CREATE TABLE t (id int) WITH ('properties.sasl.password' = 'hunter2')",
        "CREATE TABLE t (id int) WITH (properties.ssl.key.pem = 'hunter2')",
    ],
)
def test_a_failed_statement_shows_its_secret_nowhere(freshet, statement):
    with freshet.connect() as typist:
        with pytest.raises(psycopg.Error) as caught:
            typist.execute(statement)
        assert "hunter2" not in caught.value.diag.message_primary
        shown = f"SELECT query FROM pg_stat_activity WHERE pid = {typist.info.backend_pid}"
        assert "hunter2" not in freshet.value(shown) + freshet.process.log_tail()


def test_a_prepared_statement_is_listed_without_its_password(freshet):
    freshet.connection.pgconn.prepare(b"kept", b"CREATE ROLE ann PASSWORD 'hunter2'")
    listed = freshet.value("SELECT statement FROM pg_prepared_statements WHERE name = 'kept'")
    assert listed == "CREATE ROLE ann PASSWORD <hidden>"


@pytest.mark.parametrize(
    "protocol, option, cause",
    [
        ("ssl", "ssl.key.pem = 'hunter2'", "ssl.key.pem"),
        ("ssl", "ssl.ca.location = '{home}/absent.pem'", "ssl.ca.location"),
        ("sasl_plaintext", "sasl.mechanism = 'PLAIN'", "sasl.username"),
        ("sasl_plaintext", "sasl.mechanism = 'NONE'", "NONE"),
    ],
)
def test_credentials_that_will_not_do_fail_only_their_statement(
    freshet, kafka, tmp_path, protocol, option, cause
):
    options = f"properties.security.protocol = '{protocol}', properties.{option}"
    create = kafka.create_topic().create_source("s", "id int", options.format(home=tmp_path))
    for _ in range(3):
        error = freshet.error(create)
        assert error.sqlstate == "22023" and cause in error.message_primary
        assert "hunter2" not in error.message_primary + freshet.process.log_tail()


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
