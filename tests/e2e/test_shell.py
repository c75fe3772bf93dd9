"""`freshet sql` at a terminal."""

import fcntl
import os
import pty
import select
import signal
import stat
import struct
import subprocess
import termios
from contextlib import contextmanager

import pytest
from test_sql_command import CLEAN, command, sql

from lab.freshet import running_freshet

INTERRUPT, END, UP = "\x03", "\x04", "\x1b[A"


class Terminal:
    def __init__(self, child, descriptor):
        self.child, self.descriptor = child, descriptor
        self.unread = b""

    def type(self, keys):
        os.write(self.descriptor, keys.encode())

    def expect(self, text):
        """All that is shown up to the next `text`."""
        while text.encode() not in self.unread:
            assert select.select([self.descriptor], [], [], 30)[0], (text, self.unread)
            self.unread += os.read(self.descriptor, 65536)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def enter(self, line, prompt="freshet> "):
        """What is shown between the line and the next prompt."""
        self.type(line + "\r")
        self.expect("\n")
        return self.expect(prompt)


@pytest.fixture(scope="module")
def server(kafka):
    with running_freshet("--kafka", kafka.address) as freshet:
        yield freshet


@contextmanager
def shell(server, home, *flags):
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 50, 300, 0, 0))
    child = subprocess.Popen(
        ["setsid", "--ctty", *command(server, *flags)],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=CLEAN | {"HOME": str(home), "TERM": "xterm", "LC_ALL": "C"},
    )
    try:
        terminal = Terminal(child, ours)
        terminal.expect("> ")
        yield terminal
    finally:
        child.kill()
        child.wait()
        os.close(ours)
        os.close(theirs)


def test_statements_span_lines_survive_errors_and_change_dialect(server, tmp_path):
    with shell(server, tmp_path) as terminal:
        terminal.enter("SELECT\t'é;", prompt=".......> ")
        assert r"é;\nb" in terminal.enter("b' AS word;")
        assert 'input:1:8: ERROR: column "nope" does not exist' in terminal.enter("SELECT nope;")
        terminal.enter("BEGIN;", prompt="freshet*> ")
        terminal.enter("COMMIT; SET sql_dialect = 'flink';", prompt="flink> ")
        terminal.enter("EXECUTE STATEMENT SET BEGIN INSERT INTO a VALUES (1);", prompt=".....> ")
        assert '"a"' in terminal.enter("END;", prompt="flink> ")
        terminal.enter("SET sql_dialect = 'ksql';", prompt="ksql> ")
        terminal.enter("SET sql_dialect = 'postgres';")
        terminal.type("exit\r")
        assert terminal.child.wait(30) == 0


def test_ctrl_c_drops_a_line_or_ends_a_subscription_but_not_the_session(server, tmp_path):
    server.run("CREATE TABLE followed (word text)", "INSERT INTO followed VALUES ('first')")
    with shell(server, tmp_path) as terminal:
        terminal.enter("SET application_name = 'still here';")
        terminal.enter("SELECT 'unfinished", prompt=".......> ")
        terminal.type(INTERRUPT)
        terminal.expect("freshet> ")
        terminal.enter("SUBSCRIBE followed;", prompt="first")
        server.run("INSERT INTO followed VALUES ('second')")
        terminal.expect("second")
        terminal.type(INTERRUPT)
        assert "canceling statement" in terminal.expect("freshet> ")
        assert "still here" in terminal.enter("SHOW application_name;")
        terminal.type(END)
        assert terminal.child.wait(30) == 0


def test_a_push_query_prints_row_by_row(server, kafka, tmp_path):
    topic = kafka.create_topic()
    script = f"""DEFINE name = 'chat'; SET 'auto.offset.reset' = 'earliest';
        CREATE STREAM ${{name}} (`a;b` STRING) WITH (KAFKA_TOPIC='{topic.name}', FORMAT='JSON');
        INSERT INTO ${{name}} VALUES ('hello'); SELECT * FROM chat EMIT CHANGES LIMIT 1;"""
    status, output, messages = sql(server, "--dialect", "ksql", "-q", stdin=script.encode())
    assert (status, messages) == (0, "") and "hello" in output
    with shell(server, tmp_path, "--dialect", "ksql") as terminal:
        terminal.enter("SET 'auto.offset.reset' = 'earliest';", prompt="ksql> ")
        terminal.enter("SELECT * FROM chat EMIT CHANGES;", prompt="hello")
        topic.send([{"a;b": "again"}])
        terminal.expect("again")
        terminal.type(INTERRUPT)
        terminal.expect("ksql> ")


def test_the_history_outlasts_the_shell_without_its_secrets(server, tmp_path):
    with shell(server, tmp_path) as terminal:
        terminal.enter("SELECT 6 * 7;")
        terminal.enter("CREATE ROLE ann PASSWORD 'hunter2';")
        assert "already exists" in terminal.enter(UP)
        terminal.child.send_signal(signal.SIGTERM)
        assert terminal.child.wait(30) == -signal.SIGTERM
    history = tmp_path / ".freshet_history"
    assert "hunter2" not in history.read_text()
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
    with shell(server, tmp_path) as terminal:
        assert "42" in terminal.enter(UP)


def test_the_shell_ends_with_its_connection(freshet, tmp_path):
    with shell(freshet, tmp_path) as terminal:
        freshet.crash()
        terminal.enter("SELECT 1;", prompt="ERROR")
        assert terminal.child.wait(30) == 1
