"""Runs each SQL script against a new server. FRESHET_TEST_REWRITE=1 records its results instead."""

import os
import subprocess
from pathlib import Path

import pytest

from lab.freshet import running_freshet
from lab.paths import BUILD
from lab.postgres import running_postgres

HERE = Path(__file__).parent
RUNNER = BUILD / "tests/scripts/runner/run_script"
SHARED_WITH_POSTGRES = sorted(HERE.glob("standard/*.slt"))
REWRITE = ["--rewrite"] if os.environ.get("FRESHET_TEST_REWRITE") else []


def script_name(script):
    return str(script.relative_to(HERE))


def play(server, script, *flags, restart):
    """The runner's exit status. What it has to say goes to standard error."""
    command = [RUNNER, server.dsn, script, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as runner:
        try:
            for _ in runner.stdout:
                restart()
                runner.stdin.write(b"done\n")
                runner.stdin.flush()
            return runner.wait()
        finally:
            runner.kill()


@pytest.fixture(scope="module")
def postgres():
    with running_postgres("fsync=off") as server:
        yield server


def play_on_postgres(postgres, script, *flags):
    postgres.run("DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
    return play(postgres, script, "--plain-views", *flags, restart=lambda: None)


@pytest.mark.parametrize("script", SHARED_WITH_POSTGRES, ids=script_name)
def test_postgres(postgres, script):
    """Keeps the expected results honest: they are PostgreSQL's."""
    assert play_on_postgres(postgres, script, *REWRITE) == 0


@pytest.mark.parametrize("script", sorted(HERE.rglob("*.slt")), ids=script_name)
def test_freshet(script):
    flags = [] if script in SHARED_WITH_POSTGRES else REWRITE
    with running_freshet() as server:
        status = play(server, script, *flags, restart=server.crash)
        assert server.stop() == 0, server.process.log_tail()
    assert status == 0


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("query I\nSELECT 1\n----\n2\n", "but got"),
        ("query T\nSELECT 1\n----\n1\n", "but got"),
        ("query I\nVALUES (2), (1)\n----\n1\n2\n", "but got"),
        ("statement ok\nSELECT 1 / 0\n", "statement error 22012"),
        ("statement ok DELETE 1\nCREATE TABLE t ()\n", "statement ok CREATE TABLE"),
        ("statement error 22003 division\nSELECT 1 / 0\n", "statement error 22012"),
        ("statement error 22012 overflow\nSELECT 1 / 0\n", "division by zero"),
        ("statement error 22012\nCREATE TABLE t ()\n", "statement ok"),
        ("statement ok\nCOMMIT\n\nnotice none\n", "no transaction in progress"),
        ("statement ok\nBEGIN\n\nnotice WARNING\n", "notice none"),
        ("statment ok\nBEGIN\n", "line 1: unknown record"),
        ("# Nothing but a comment.\n", "has no records"),
    ],
)
def test_the_runner_fails_a_wrong_script(postgres, tmp_path, capfd, text, complaint):
    script = tmp_path / "wrong.slt"
    script.write_text(text)
    assert play_on_postgres(postgres, script) != 0
    assert complaint in capfd.readouterr().err
