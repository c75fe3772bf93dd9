"""Passwords and TLS, through libpq and message by message."""

import base64
import fcntl
import hashlib
import hmac
import signal
import socket
import ssl
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psycopg
import pytest

from lab import wire
from lab.freshet import binary
from lab.process import LOOPBACK, free_port
from lab.waiting import eventually

SSL_REQUEST = wire.packet(struct.pack("!i", wire.SSL_REQUEST))
END_POINT = b"p=tls-server-end-point,,"


def make_certificate(home, name, *how):
    """The files of a new certificate for 127.0.0.1, and of its key."""
    files = home / f"{name}.crt", home / f"{name}.key"
    command = ["openssl", "req", "-x509", "-subj", f"/CN={name}", "-out", files[0]]
    command += ["-keyout", files[1], "-addext", f"subjectAltName=IP:{LOOPBACK}"]
    command += how or ["-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    subprocess.run(command, check=True, capture_output=True)
    return files


@pytest.fixture
def secure(start_freshet, tmp_path):
    """Freshet with server.crt and server.key, and a user ann whose password is "right"."""
    certificate, key = make_certificate(tmp_path, "server")
    freshet = start_freshet(f"--tls-cert={certificate}", f"--tls-key={key}")
    freshet.run("CREATE USER ann PASSWORD 'right'")
    return freshet


def refusal(freshet, **settings):
    with pytest.raises(psycopg.OperationalError) as caught:
        freshet.connect(**settings)
    return str(caught.value)


def ask(freshet, query, **settings):
    with freshet.connect(**settings) as connection:
        return connection.execute(query).fetchone()


def dial(freshet, encrypted=False):
    client = wire.WireClient(freshet)
    if encrypted:
        client.send(SSL_REQUEST)
        assert client.socket.recv(1) == b"S"
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        client.stream.close()
        client.socket = context.wrap_socket(client.socket)
        client.stream = client.socket.makefile("rb")
    return closing(client)


def challenge(client, user, header=b"n,,", mechanism="SCRAM-SHA-256"):
    """The server's answer to the first message of SCRAM."""
    assert client.exchange(wire.startup(client.identity | {"user": user}), until="RE") == "R"
    first = header + b"n=,r=nonce"
    client.send(wire.message("p", wire.string(mechanism) + struct.pack("!i", len(first)) + first))
    return client.replies("RE")[0]


def prove(client, offer, password, binding=b"n,,"):
    server_first = offer.body[4:]
    nonce, salt, count = (field[2:] for field in server_first.split(b","))
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), base64.b64decode(salt), int(count))
    key = hmac.digest(salted, b"Client Key", "sha256")
    final = b"c=" + base64.b64encode(binding) + b",r=" + nonce
    transcript = b",".join([b"n=,r=nonce", server_first, final])
    signature = hmac.digest(hashlib.sha256(key).digest(), transcript, "sha256")
    proof = bytes(left ^ right for left, right in zip(key, signature, strict=True))
    client.send(wire.message("p", final + b",p=" + base64.b64encode(proof)))
    return client.replies()[-1]


def salt_of(freshet, user):
    with dial(freshet) as client:
        return challenge(client, user).body.split(b",", 1)[1]


def own_address():
    """An address of this machine that is not loopback."""
    get_address = 0x8915  # SIOCGIFADDR
    for _, name in socket.if_nameindex():
        with socket.socket() as probe, suppress(OSError):
            reply = fcntl.ioctl(probe, get_address, struct.pack("256s", name.encode()))
            if reply[20] != 127:
                return socket.inet_ntoa(reply[20:24])
    pytest.skip("this machine has only loopback")


def restart_off_loopback(freshet, *flags):
    """Gives the host and port at which it then listens."""
    address, port = own_address(), free_port()
    freshet.stop()
    command = [binary(), "serve", "--data", freshet.data, f"--listen={address}:{port}", *flags]
    freshet.process.start(
        [*command, f"--http={LOOPBACK}:{freshet.http_port}"],
        lambda: f"SQL on {address}" in freshet.process.log_tail(),
    )
    return {"host": address, "port": port}


def test_loopback_needs_a_password_once_the_role_has_one(freshet):
    freshet.run("CREATE USER ann")
    assert ask(freshet, "SELECT current_user", user="ann") == ("ann",)
    freshet.run("ALTER USER ann PASSWORD 'right'")
    assert "no password supplied" in refusal(freshet, user="ann")
    assert "authentication failed" in refusal(freshet, user="ann", password="wrong")
    assert ask(freshet, "SHOW is_superuser", user="ann", password="right") == ("off",)


def test_any_other_address_always_needs_one(freshet):
    freshet.run("CREATE USER ann PASSWORD 'right'")
    there = restart_off_loopback(freshet)
    assert "no password supplied" in refusal(freshet, **there)
    assert "authentication failed" in refusal(freshet, password="any", **there)
    query = "SELECT host(inet_client_addr())"
    assert ask(freshet, query, user="ann", password="right", **there) == (there["host"],)


@pytest.mark.parametrize(
    ("stored", "typed"),
    [("I\u00adX", "\u2168"), ("a\u00a0b", "a b"), ("e\u0301", "\u00e9"), ("bell\a\u00aa",) * 2],
)
def test_passwords_go_through_saslprep(freshet, stored, typed):
    freshet.run(f"CREATE USER ann PASSWORD '{stored}'")
    assert ask(freshet, "SELECT 1", user="ann", password=typed) == (1,)


def test_an_unknown_user_looks_like_a_wrong_password(freshet):
    freshet.run("CREATE USER ann PASSWORD 'right'")
    freshet.run("CREATE USER old PASSWORD 'guess' VALID UNTIL '2001-01-01'")
    for user in ("ann", "bob", "old"):
        with dial(freshet) as client:
            fields = prove(client, challenge(client, user), "guess").fields()
        message = f'password authentication failed for user "{user}"'
        assert fields == {"S": "FATAL", "V": "FATAL", "C": "28P01", "M": message}

    salts = [salt_of(freshet, user) for user in ("ann", "bob", "eve")]
    assert len(set(salts)) == 3 and len(set(map(len, salts))) == 1
    freshet.crash()
    assert [salt_of(freshet, user) for user in ("ann", "bob", "eve")] == salts


def test_a_password_changed_during_the_exchange_is_void(freshet):
    freshet.run("CREATE USER ann PASSWORD 'right'")
    with dial(freshet) as client:
        offer = challenge(client, "ann")
        freshet.run("ALTER USER ann PASSWORD 'other'")
        assert str(prove(client, offer, "right")) == "E:28P01"


def test_the_environment_gives_only_the_first_password(start_freshet, monkeypatch):
    monkeypatch.setenv("FRESHET_PASSWORD", "it's first")
    monkeypatch.setenv("PGPASSWORD", "it's first")
    freshet = start_freshet()
    assert "authentication failed" in refusal(freshet, password="other")
    monkeypatch.setenv("FRESHET_PASSWORD", "other")
    freshet.restart()
    assert "authentication failed" in refusal(freshet, password="other")
    assert "it's first" not in freshet.process.log_tail()


def test_login_checks_the_role_and_the_database(freshet):
    freshet.run("CREATE ROLE team", "CREATE USER ann CONNECTION LIMIT 1", "CREATE USER bob")
    freshet.run("CREATE DATABASE shop", "REVOKE CONNECT ON DATABASE shop FROM PUBLIC")
    assert "not permitted to log in" in refusal(freshet, user="team")
    assert "permission denied for database" in refusal(freshet, user="bob", dbname="shop")
    with freshet.connect(user="ann"):
        assert "too many connections for role" in refusal(freshet, user="ann")
    freshet.run("GRANT CONNECT ON DATABASE shop TO bob")
    assert ask(freshet, "SELECT current_database()", user="bob", dbname="shop") == ("shop",)
    freshet.run("ALTER DATABASE shop CONNECTION LIMIT 0")
    assert "too many connections for database" in refusal(freshet, user="bob", dbname="shop")


def test_stored_settings_apply_from_the_weakest(freshet):
    query = "SHOW work_mem"
    freshet.run("CREATE USER ann")
    for size, target in enumerate(["DATABASE freshet", "ROLE ann", "ROLE ann IN DATABASE freshet"]):
        freshet.run(f"ALTER {target} SET work_mem = '{size + 1}MB'")
        assert ask(freshet, query, user="ann") == (f"{size + 1}MB",)
    assert ask(freshet, query, user="ann", options="-c work_mem=9MB") == ("9MB",)


def test_no_setting_gives_another_roles_rights(freshet):
    freshet.run("CREATE ROLE team", "CREATE USER ann IN ROLE team")
    assert ask(freshet, "SELECT current_user", user="ann", options="-c role=team") == ("team",)
    assert "permission denied" in refusal(freshet, user="ann", options="-c ROLE=freshet")
    assert "start-up" in refusal(freshet, user="ann", options="-c session_authorization=freshet")
    for name in ("Role", "session_authorization"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            ask(freshet, f"SELECT set_config('{name}', 'freshet', false)", user="ann")


def test_before_login_only_small_password_messages_are_taken(secure):
    for sent in [wire.query("SELECT 1"), b"p" + struct.pack("!i", 2000), wire.message("p", b"x")]:
        with dial(secure) as client:
            client.exchange(wire.startup({"user": "ann"}), until="R")
            assert client.exchange(sent) == "E:08P01"


def test_tls_with_channel_binding(secure, tmp_path):
    checked = {"sslmode": "verify-full", "sslrootcert": tmp_path / "server.crt"}
    ann = {"user": "ann", "password": "right"}
    query = "SELECT ssl, version FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
    assert ask(secure, query, channel_binding="require", **checked, **ann) == (True, "TLSv1.3")
    assert ask(secure, query, ssl_max_protocol_version="TLSv1.2", **ann) == (True, "TLSv1.2")
    assert ask(secure, query, channel_binding="disable", **ann) == (True, "TLSv1.3")
    assert ask(secure, query, sslmode="disable", **ann) == (False, None)


def test_large_messages_pass_through_tls(secure):
    text = "0123456789" * 500_000
    with secure.connect(sslmode="require") as connection:
        rows = connection.execute("SELECT %s::text FROM generate_series(1, 3)", [text]).fetchall()
    assert rows == [(text,)] * 3


def test_a_binding_to_another_channel_or_a_downgrade_is_refused(secure):
    with dial(secure, encrypted=True) as client:
        offer = challenge(client, "ann", END_POINT, "SCRAM-SHA-256-PLUS")
        assert str(prove(client, offer, "right", END_POINT + bytes(32))) == "E:28000"
    with dial(secure, encrypted=True) as client:
        assert str(challenge(client, "ann", b"y,,")) == "E:28000"
    with dial(secure) as client:
        assert str(challenge(client, "ann", END_POINT, "SCRAM-SHA-256-PLUS")) == "E:08P01"
    with dial(secure) as client:
        assert str(prove(client, challenge(client, "ann", b"y,,"), "right", b"y,,")) == "Z:I"


def test_plaintext_behind_the_request_for_tls_is_refused(secure):
    with dial(secure) as client:
        assert client.exchange(SSL_REQUEST, wire.startup(client.identity)) == "E:08P01"
    with dial(secure) as client:
        client.send(SSL_REQUEST)
        assert client.stream.read(1) == b"S"
        client.send(wire.startup(client.identity))
        assert b"server_version" not in client.stream.read()
    with dial(secure, encrypted=True) as client:
        assert client.exchange(SSL_REQUEST) == "E:08P01"


def test_a_cancel_request_and_a_farewell_pass_through_tls(secure):
    with dial(secure, encrypted=True) as client, ThreadPoolExecutor() as pool:
        client.start()
        running = pool.submit(client.exchange, wire.query("SELECT pg_sleep(60)"))
        sleeper = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        eventually("it sleeps", lambda: secure.rows(sleeper))
        pid = secure.value(sleeper)
        with dial(secure, encrypted=True) as other:
            other.exchange(wire.packet(struct.pack("!i", wire.CANCEL_REQUEST) + client.key))
        assert running.result().endswith("E:57014, Z:I")
        secure.run(f"SELECT pg_terminate_backend({pid})")
        assert client.exchange() == "E:57P01"


def test_sighup_reloads_the_certificate_unless_it_is_bad(secure, tmp_path):
    def hang_up(outcome):
        secure.process.send(signal.SIGHUP)
        eventually(outcome, lambda: outcome in secure.process.log_tail())

    before = secure.connect(sslmode="require")
    certificate, key = make_certificate(tmp_path, "second")
    checked = {"sslmode": "verify-full", "sslrootcert": certificate, "channel_binding": "require"}
    ann = checked | {"user": "ann", "password": "right"}
    assert "certificate verify failed" in refusal(secure, **ann)

    (tmp_path / "server.crt").write_bytes(certificate.read_bytes())
    (tmp_path / "server.key").write_bytes(key.read_bytes())
    hang_up("reloaded")
    assert ask(secure, "SELECT 1", **ann) == (1,)

    (tmp_path / "server.key").write_text("torn")
    hang_up("keeping the old certificate")
    assert ask(secure, "SELECT 1", **ann) == (1,)
    with before:
        assert before.execute("SELECT 1").fetchone() == (1,)


def test_files_that_will_not_do_stop_the_start(tmp_path):
    certificate, key = make_certificate(tmp_path, "one")
    _, other_key = make_certificate(tmp_path, "other")
    locked = make_certificate(tmp_path, "locked", "-newkey", "rsa:2048", "-passout", "pass:word")
    (tmp_path / "letter").write_text("Dear reader")
    for files, cause in [
        ((certificate, ""), "give both"),
        ((tmp_path / "absent", key), "No such file"),
        ((certificate, tmp_path / "absent"), "No such file"),
        ((tmp_path / "letter", key), "PEM"),
        ((certificate, tmp_path / "letter"), "PEM"),
        ((certificate, other_key), "does not belong"),
        (locked, "passphrase"),
    ]:
        result = subprocess.run(
            [binary(), "serve", f"--listen={LOOPBACK}:0", f"--http={LOOPBACK}:0"],
            env={
                "FRESHET_DATA": tmp_path / "data",
                "FRESHET_TLS_CERT": files[0],
                "FRESHET_TLS_KEY": files[1],
            },
            capture_output=True,
            text=True,
            timeout=30,
        )
        assert result.returncode == 1 and cause in result.stderr, result


def test_tls_can_be_required_of_all(start_freshet, tmp_path, monkeypatch):
    certificate, key = make_certificate(tmp_path, "server")
    monkeypatch.setenv("FRESHET_REQUIRE_TLS", "all")
    freshet = start_freshet(f"--tls-cert={certificate}", f"--tls-key={key}")
    for user in ("freshet", "nobody"):
        with dial(freshet) as client:
            assert client.exchange(wire.startup({"user": user})) == "E:28000"
    assert "must use TLS" in refusal(freshet, sslmode="disable")
    assert ask(freshet, "SELECT bool_and(ssl) FROM pg_stat_ssl", sslmode="allow") == (True,)

    with dial(freshet, encrypted=True) as sleeper, dial(freshet) as canceller:
        sleeper.start()
        sleeper.send(wire.query("SELECT pg_sleep(60)"))
        sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        eventually("it sleeps", lambda: freshet.value(sleeping))
        canceller.send(wire.packet(struct.pack("!i", wire.CANCEL_REQUEST) + sleeper.key))
        assert "E:57014" in sleeper.exchange()


def test_tls_can_be_required_of_all_but_loopback(start_freshet, tmp_path):
    certificate, key = make_certificate(tmp_path, "server")
    flags = [f"--tls-cert={certificate}", f"--tls-key={key}", "--require-tls=remote"]
    freshet = start_freshet(*flags)
    freshet.run("CREATE USER ann PASSWORD 'right'")
    ann = {"user": "ann", "password": "right"}
    assert ask(freshet, "SELECT 1", sslmode="disable", **ann) == (1,)
    there = restart_off_loopback(freshet, *flags)
    assert "must use TLS" in refusal(freshet, sslmode="disable", **ann, **there)
    assert ask(freshet, "SELECT 1", sslmode="require", **ann, **there) == (1,)


@pytest.mark.parametrize("who, cause", [("all", "needs --tls-cert"), ("yes", "remote or all")])
def test_a_requirement_that_cannot_be_met_stops_the_start(tmp_path, who, cause):
    result = subprocess.run(
        [binary(), "serve", f"--listen={LOOPBACK}:0", f"--http={LOOPBACK}:0"],
        env={"FRESHET_DATA": tmp_path / "data", "FRESHET_REQUIRE_TLS": who},
        capture_output=True,
        text=True,
        timeout=30,
    )
    assert result.returncode == 1 and cause in result.stderr, result


@pytest.mark.parametrize("encrypted", [False, True])
@pytest.mark.parametrize("by_timeout", [False, True])
def test_a_statement_can_be_ended_while_its_client_does_not_read(secure, encrypted, by_timeout):
    secure.run("CREATE TABLE t AS SELECT generate_series(1, 2000) AS id, 0 AS n")
    with dial(secure, encrypted) as stuck:
        stuck.start()
        if by_timeout:
            stuck.exchange(wire.query("SET statement_timeout = '3s'"))
        stuck.send(wire.query("UPDATE t SET n = 1 RETURNING repeat('x', 20000)"))
        blocked = "FROM pg_stat_activity WHERE wait_event = 'ClientWrite'"
        eventually("it waits", lambda: secure.value(f"SELECT count(*) {blocked}"))
        if not by_timeout:
            secure.run(f"SELECT pg_cancel_backend(pid) {blocked}")
        secure.run("SET lock_timeout = '20s'", "UPDATE t SET n = n + 2")

        _, *rows, error, ready = map(str, stuck.replies())
        assert set(rows) == {"D:" + "x" * 20000}
        assert (error, ready) == ("E:57014", "Z:I")
        assert stuck.exchange(wire.query("SELECT max(n) FROM t")) == "T, D:2, C:SELECT 1, Z:I"
