"""`freshet sql`: splitting, printing, errors and their places, and connecting."""

import os
import signal
import subprocess

import pytest
from test_login import make_certificate

from lab.freshet import binary
from lab.process import free_port
from lab.waiting import eventually

CLEAN = {name: value for name, value in os.environ.items() if not name.startswith("PG")}


def command(server, *flags):
    return [binary(), "sql", "-p", str(server.port), *flags]


def sql(server, *flags, stdin=b"", **environment):
    """The exit status, the output and the messages."""
    done = subprocess.run(
        command(server, *flags),
        input=stdin,
        capture_output=True,
        env=CLEAN | environment,
        timeout=60,
        check=False,
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_results_and_notices_are_printed(freshet):
    script = rb"""CREATE TABLE t (n int, "a;b" text); ;
        INSERT INTO t VALUES (7, $$x;y$$), (1200, E'a\nb\033'), (NULL, '') /* ; /* ; */ */;
        DROP TABLE IF EXISTS gone; -- ;
        SELECT * FROM t ORDER BY n;
        COPY (SELECT 1, 'c') TO STDOUT (FORMAT csv) -- no semicolon"""
    status, output, messages = sql(freshet, "-f", "-", stdin=script)
    assert status == 0
    assert output.splitlines() == [
        "CREATE TABLE",
        "INSERT 0 3",
        "DROP TABLE",
        " n    | a;b",
        "------+----------",
        "    7 | x;y",
        r" 1200 | a\nb\x1B",
        " NULL | ",
        "(3 rows)",
        "",
        "1,c",
    ]
    assert messages == 'stdin:3:9: NOTICE: table "gone" does not exist, skipping\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_first_error_stops_the_script(freshet, tmp_path, encoding, newline):
    path = tmp_path / "job.sql"
    lines = ["CREATE TABLE t (price int);", "SELECT 'é',", " 'ü', prise FROM t;", "DROP TABLE t;"]
    path.write_bytes(newline.join(lines).encode(encoding))
    status, _, messages = sql(freshet, "-f", path, "-c", "DROP TABLE t")
    assert status == 3
    assert messages.startswith(f'{path}:3:7: ERROR: column "prise" does not exist\nHINT: ')
    assert freshet.rows("SELECT * FROM t") == []


def test_inputs_run_in_order_in_one_session(freshet):
    flags = ["-q", "-c", "CREATE TEMP TABLE t (n int)", "-f", "-", "-c", "SELECT n FROM t"]
    result = sql(freshet, *flags, stdin=b"INSERT INTO t VALUES (1)")
    assert result == (0, " n\n---\n 1\n(1 row)\n\n", "")


@pytest.mark.parametrize(
    ("script", "dialect", "message"),
    [
        ("SELECT 1;\n SELECT 1 / 0", "postgres", "2:2: ERROR: division by zero"),
        ("SELECT 1;\nSELECT 'x", "postgres", "2:8: ERROR: unterminated quoted string"),
        ("SELECT 1; BEGIN; SELECT 2", "postgres", "1:11: ERROR: the transaction has no COMMIT"),
        ("CREATE TABLE t (n int);\nCOPY t FROM STDIN", "postgres", "2:1: ERROR: COPY from stdin"),
        ("SELECT 1;\nSELECT `x", "flink", "2:8: ERROR: unterminated quoted identifier"),
        ("SELECT 1;\nCREATE TABLE t (a INT) WITH ('k' = 'hunter2);", "flink", "2:36: ERROR: unt"),
        (
            "EXECUTE STATEMENT SET BEGIN\nINSERT INTO a VALUES (CASE WHEN TRUE THEN 1 END);\n"
            "INSERT INTO b SELEC 1;\nEND;",
            "flink",
            '3:15: ERROR: syntax error at or near "SELEC"',
        ),
    ],
)
def test_errors_name_their_place(freshet, script, dialect, message):
    status, _, messages = sql(freshet, "--dialect", dialect, "-c", script)
    assert status == 3
    assert messages.startswith(f"command:{message}")
    assert "hunter2" not in messages


def test_a_statement_set_needs_its_end(freshet):
    script = "SELECT 1;\nBEGIN STATEMENT SET;"
    status, _, messages = sql(freshet, "--dialect", "flink", "-c", script)
    assert (status, messages[:49]) == (3, "command:2:1: ERROR: the statement set has no END,")


def test_splitting_follows_the_dialect(freshet):
    script = """SELECT 1 AS `it's;`; SET sql_dialect = postgres; /* /* ; */ ` */ SELECT 2 AS Two;
        RESET sql_dialect; SELECT 3 AS `;` // it's;"""
    status, output, _ = sql(freshet, "--dialect", "flink", "-q", "-c", script)
    assert status == 0
    assert output.splitlines()[::5] == [" it's;", " two", " ;"]


def test_a_long_result_is_whole(freshet):
    status, output, _ = sql(freshet, "-c", "SELECT generate_series(1, 40000) AS n")
    assert status == 0
    assert [int(line) for line in output.splitlines()[2:-2]] == list(range(1, 40001))


def test_a_subscription_prints_as_it_goes_until_it_is_interrupted(freshet):
    freshet.run("CREATE TABLE t (word text)", "INSERT INTO t VALUES ('first')")
    arguments = command(freshet, "-c", "SUBSCRIBE t")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, env=CLEAN) as process:
        try:
            assert any("first" in line for line in process.stdout)
            freshet.run("INSERT INTO t VALUES ('second')")
            assert "second" in process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
    sessions = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'freshet sql'"
    eventually("the session ends", lambda: freshet.value(sessions) == 0)


def test_what_cannot_be_read_runs_nothing(freshet, tmp_path):
    cases = {
        b"\xff\xfeS\0": "it is in UTF-16",
        b"SELECT 1;\nSELECT '\xe9'": "line 2 is not UTF-8 text",
        b"DELETE FROM t\0 WHERE false": "line 1 is not UTF-8 text",
    }
    for script, cause in cases.items():
        status, output, messages = sql(freshet, "-c", "SELECT 1", "-f", "-", stdin=script)
        assert (status, output) == (1, "")
        assert f'could not read "stdin": {cause}' in messages
    assert "No such file" in sql(freshet, "-f", tmp_path / "gone")[2]
    assert "Is a directory" in sql(freshet, "-f", tmp_path)[2]
    assert "give postgres, flink or ksql" in sql(freshet, "--dialect", "x", "-c", "")[2]


def test_passwords_and_tls(start_freshet, tmp_path):
    certificate, key = make_certificate(tmp_path, "server")
    other, _ = make_certificate(tmp_path, "other")
    freshet = start_freshet(f"--tls-cert={certificate}", f"--tls-key={key}")
    freshet.run("CREATE USER ann PASSWORD 'right'")
    flags = ["-h", "127.0.0.1", "-U", "ann", "--sslmode=verify-full", "-c", "SELECT current_user"]

    status, output, _ = sql(freshet, *flags, PGPASSWORD="right", PGSSLROOTCERT=str(certificate))
    assert (status, output.splitlines()[2]) == (0, " ann")
    status, _, messages = sql(freshet, *flags, "--sslrootcert", certificate, PGPASSWORD="wrong")
    assert status == 1
    assert "password authentication failed" in messages
    status, _, messages = sql(freshet, *flags, "--sslrootcert", other, PGPASSWORD="right")
    assert status == 1
    assert "certificate" in messages


def test_no_server():
    port = free_port()
    arguments = [binary(), "sql", "-c", "SELECT 1"]
    environment = CLEAN | {"PGPORT": str(port)}
    done = subprocess.run(arguments, capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 1
    assert f"could not connect to Freshet at 127.0.0.1:{port}" in done.stderr
