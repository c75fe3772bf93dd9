"""What SET sql_dialect does to a session, and what goes on working in Flink's dialect."""

import subprocess

import psycopg
import pytest

FLINK = "SET sql_dialect = 'flink'"


def names(cursor):
    """The first column's name in each result that has one."""
    found = []
    while True:
        if cursor.description:
            found.append(cursor.description[0].name)
        if not cursor.nextset():
            return found


@pytest.mark.parametrize(
    "back",
    [
        "SET sql_dialect TO Postgres",
        "SET 'sql_dialect' = 'postgres'",
        "SET sql_dialect = DEFAULT",
        "RESET ALL",
        "ROLLBACK",
    ],
)
def test_the_rest_of_a_message_follows_the_setting(freshet, back):
    script = f"SELECT 1 AS A; {FLINK}; SELECT 1 AS `it's`; SELECT 1 AS B; {back}; SELECT 1 AS C"
    assert names(freshet.execute(script)) == ["a", "it's", "B", "c"]


def test_a_prepared_statement_keeps_its_dialect(freshet):
    freshet.run(FLINK, "PREPARE wraps (INT) AS SELECT $1 + 1", "SET sql_dialect = 'postgres'")
    freshet.run("CREATE TABLE changes_the_catalog ()")
    assert freshet.value("EXECUTE wraps (2147483647)") == -2147483648

    freshet.connection.prepare_threshold = 5
    query = "SELECT 1 AS Id"
    assert names(freshet.connection.execute(query, prepare=True)) == ["id"]
    freshet.run(FLINK)
    assert names(freshet.connection.execute(query, prepare=True)) == ["id"]
    assert names(freshet.connection.execute(f"{query}, %s", [2])) == ["Id"]


def test_session_statements_work(freshet):
    freshet.run('CREATE TABLE "Ticks" ("N" int)', 'INSERT INTO "Ticks" VALUES (4)')
    with freshet.connect(options="-c sql_dialect=flink") as flink:
        flink.execute("SET extra_float_digits = 3; SET Application_Name = 'x'; FLUSH")
        assert flink.execute("SHOW SQL_DIALECT").fetchone() == ("flink",)
        assert flink.execute("select current_schema()").fetchone() == ("public",)
        assert flink.execute("select version()").fetchone()[0].startswith("PostgreSQL")
        assert psycopg.types.TypeInfo.fetch(flink, "int8").oid == 20
        flink.execute("CREATE MATERIALIZED VIEW Total AS SELECT SUM(N) FROM Ticks")
        with flink.transaction():
            flink.execute("DECLARE c CURSOR FOR SUBSCRIBE Total WITH (SNAPSHOT)")
            assert flink.execute("FETCH 1 FROM c").fetchone()[-1] == 4
        flink.execute("DROP MATERIALIZED VIEW Total")


def test_a_view_is_never_read_again_in_the_wrong_dialect(freshet):
    freshet.run("CREATE VIEW base AS SELECT 2147483647 AS n", FLINK)
    freshet.run("CREATE VIEW wraps AS SELECT n + 1 AS n FROM base", "RESET sql_dialect")
    freshet.run("CREATE OR REPLACE VIEW base AS SELECT 2147483647 AS n UNION ALL SELECT 7")
    assert freshet.rows("SELECT n FROM wraps ORDER BY n") == [(-2147483648,), (8,)]


def test_psql_describes_in_any_dialect(freshet):
    freshet.run(FLINK, "CREATE MATERIALIZED VIEW Totals AS SELECT 1 AS `Sum`")
    command = ["psql", "-X", freshet.dsn, "-c", FLINK, "-c", r'\d+ "Totals"', "-c", r"\dm"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert " Sum " in done.stdout


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE TABLE t (`it's` INT) WITH ('connector' = 'x', 'password' = 'hunter2')",
        "CREATE TABLE t (a INT) WITH ('password' 'hunter2')",
        "CREATE TABLE t (a INT) WITH ('password' = 'it'hunter2')",
        "SELECT * FROM t /*+ OPTIONS('properties.sasl.jaas.config' = 'hunter2') */",
        "SELECT * FROM t /*+ OPTIONS('password' = 'hunter2) */",
        "SET 's3.secret-key' 'hunter2'",
    ],
)
def test_secrets_are_hidden(freshet, statement):
    with freshet.connect(options="-c sql_dialect=flink") as flink:
        with pytest.raises(psycopg.Error) as failure:
            flink.execute(statement)
        assert "hunter2" not in failure.value.diag.message_primary
        shown = freshet.value(
            f"SELECT query FROM pg_stat_activity WHERE pid = {flink.info.backend_pid}"
        )
    assert shown.endswith("<hidden>")
    assert "hunter2" not in shown + freshet.process.log_tail()
