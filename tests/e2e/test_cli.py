"""The program as a user starts and stops it."""

import os
import subprocess
from contextlib import closing
from http.client import HTTPConnection

import pytest

from lab.database import Database
from lab.freshet import binary
from lab.process import LOOPBACK, Process, free_port, is_listening


def get_status(port, path):
    with closing(HTTPConnection(LOOPBACK, port, timeout=30)) as client:
        client.request("GET", path)
        return client.getresponse().status


def run_to_end(command, home, **flags):
    """Runs a command that ends by itself. Flags not given get a value that works."""
    working = {
        "data": home / "data",
        "listen": f"{LOOPBACK}:{free_port()}",
        "http": f"{LOOPBACK}:{free_port()}",
    }
    arguments = [f"--{name}={value}" for name, value in (working | flags).items()]
    return subprocess.run(
        [binary(), command, *arguments], cwd=home, capture_output=True, text=True, timeout=60
    )


def refusal(home, **flags):
    """What `serve` says when it refuses to start."""
    result = run_to_end("serve", home, **flags)
    assert result.returncode > 0, result
    return result.stderr


def test_healthz(freshet):
    assert get_status(freshet.http_port, "/healthz") == 200
    assert get_status(freshet.http_port, "/no-such-page") == 404


def test_a_second_server_on_the_same_data_is_refused(freshet, tmp_path):
    freshet.run("CREATE TABLE notes (id integer)")
    assert str(freshet.data) in refusal(tmp_path, data=freshet.data)

    freshet.run("INSERT INTO notes VALUES (1)")
    freshet.crash()
    assert freshet.rows("SELECT * FROM notes") == [(1,)]


@pytest.mark.parametrize("flag", ["listen", "http"])
def test_a_port_in_use_is_named(freshet, tmp_path, flag):
    address = f"{LOOPBACK}:{freshet.port}"
    assert address in refusal(tmp_path, **{flag: address})


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        ("memory", "plenty"),
        ("memory", "1K"),
        ("workers", "0"),
        ("workers", "-2"),
        ("listen", f"{LOOPBACK}:99999"),
        ("memroy", "1G"),
    ],
)
def test_a_bad_flag_is_named(tmp_path, flag, value):
    complaint = refusal(tmp_path, **{flag: value})
    assert flag in complaint or value in complaint


def test_a_file_in_place_of_the_data_directory_is_left_alone(tmp_path):
    (tmp_path / "data").write_text("a letter")
    assert str(tmp_path / "data") in refusal(tmp_path)
    assert (tmp_path / "data").read_text() == "a letter"


def test_flags_come_from_the_environment_unless_given(tmp_path, monkeypatch):
    port, http_port, overruled_port = free_port(), free_port(), free_port()
    monkeypatch.setenv("FRESHET_DATA", str(tmp_path / "from-environment"))
    monkeypatch.setenv("FRESHET_LISTEN", f"{LOOPBACK}:{port}")
    monkeypatch.setenv("FRESHET_HTTP", f"{LOOPBACK}:{overruled_port}")
    server = Process(tmp_path / "freshet.log")
    server.start(
        [binary(), "serve", f"--http={LOOPBACK}:{http_port}"],
        lambda: is_listening(port) and is_listening(http_port),
    )
    try:
        assert Database(server, port, "freshet").value("SELECT 1") == 1
        assert os.listdir(tmp_path / "from-environment")
        assert not is_listening(overruled_port)
    finally:
        assert server.stop() == 0


def test_a_bad_value_in_the_environment_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("FRESHET_MEMORY", "plenty")
    assert "plenty" in refusal(tmp_path)


def test_sigterm_ends_it_cleanly_with_clients_connected(freshet):
    freshet.run("CREATE TABLE notes (id integer)", "INSERT INTO notes VALUES (1)")
    with closing(freshet.connect(autocommit=False)) as writer, closing(freshet.connect()) as reader:
        writer.execute("INSERT INTO notes VALUES (2)")
        reader.pgconn.send_query(b"SELECT count(*) FROM generate_series(1, 1000000000000)")
        assert freshet.stop() == 0

    freshet.start()
    assert freshet.rows("SELECT * FROM notes") == [(1,)]


def test_the_demo_says_what_to_try_and_ends(tmp_path):
    port = free_port()
    for _ in range(2):  # The second run finds what the first has left.
        demo = run_to_end("demo", tmp_path, seconds=2, listen=f"{LOOPBACK}:{port}")
        assert demo.returncode == 0, demo.stderr
        assert any("psql" in line and str(port) in line for line in demo.stdout.splitlines())
        assert "kcat" in demo.stdout
