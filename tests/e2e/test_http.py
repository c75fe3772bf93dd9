"""The HTTP port, whatever the route: its protocols, its limits and whom it lets in."""

import json
import socket
import subprocess
from contextlib import closing
from http.client import HTTPConnection

import pytest
from test_login import make_certificate, own_address
from watched import watched_freshet

from lab.freshet import binary
from lab.ksql import Ksql, KsqlError
from lab.process import LOOPBACK, free_port
from lab.waiting import eventually

LISTING = {"ksql": "SHOW STREAMS;"}


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"), "server")


@pytest.fixture(scope="module")
def server(certificate):
    with watched_freshet(f"--tls-cert={certificate[0]}", f"--tls-key={certificate[1]}") as running:
        running.run("CREATE USER ann PASSWORD 'right:horse'")
        yield running


def status_of(server, login=None, **headers):
    try:
        Ksql(server.http_port, login=login).call("/ksql", LISTING, headers)
    except KsqlError as error:
        assert error.code == 100 * error.status
        return error.status
    return 200


def curl(url, *flags, body=LISTING):
    """The version of HTTP, the status and the answer."""
    command = ["curl", "-sS", "--noproxy", "*", "-w", "%{http_version} %{http_code}", *flags]
    done = subprocess.run(
        [*command, "--data-binary", "@-", url],
        input=json.dumps(body),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    answer, _, outcome = done.stdout.rpartition("\n")
    version, status = outcome.split()
    return version, int(status), json.loads(answer)


def exchange(server, request):
    """All that the server sends before it closes the connection."""
    with socket.create_connection((LOOPBACK, server.http_port), 10) as client:
        client.sendall(request)
        return client.makefile("rb").read()


def test_one_connection_serves_several_requests(server):
    exchanges = [
        ("GET", "/healthz?verbose", 200, b"ok\n"),
        ("HEAD", "/healthz", 200, b""),
        ("POST", "/healthz", 405, b'"error_code":40500'),
        ("POST", "/", 404, b'"error_code":40400'),
        ("GET", "/healthcheck", 200, b'{"isHealthy":true,'),
    ]
    with closing(HTTPConnection(LOOPBACK, server.http_port, timeout=30)) as client:
        for method, path, status, body in exchanges:
            client.request(method, path, b"x" * 200_000 if method == "POST" else None)
            response = client.getresponse()
            assert response.status == status and body in response.read()


def test_requests_may_be_pipelined_and_chunked(server):
    chunked = b"POST /ksql HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
    chunked += b'8\r\n{"ksql":\r\nf\r\n"SHOW TABLES;"}\r\n0\r\n\r\n'
    answers = exchange(server, chunked * 3 + b"GET /healthz HTTP/1.0\r\n\r\n")
    assert answers.count(b'"tables":[]') == 3 and answers.endswith(b"ok\n")


def test_a_bad_request_is_refused_at_once(server):
    too_long = b"%x\r\n%s\r\n" % (2**20, b" " * 2**20) * 9
    refusals = [
        (b"\x00\x01 not HTTP\r\n\r\n", b"400"),
        (b"POST /ksql HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n", b"400"),
        (b"POST /healthz HTTP/1.1\r\nContent-Length: 1000000000\r\n\r\n", b"413"),
        (b"POST /ksql HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n" + too_long, b"413"),
        (b"GET /healthz HTTP/1.1\r\nFilling: " + b"x" * 20_000, b"431"),
        (b"GET /healthz HTTP/1.1\r\n" + b"Filling: x\r\n" * 2000, b"431"),
    ]
    for request, status in refusals:
        assert exchange(server, request).split()[1] == status


@pytest.mark.parametrize(
    ("scheme", "flag", "version"),
    [
        ("http", "--http1.1", "1.1"),
        ("http", "--http2", "1.1"),
        ("http", "--http2-prior-knowledge", "2"),
        ("https", "--http1.1", "1.1"),
        ("https", "--http2", "2"),
    ],
)
def test_one_port_takes_both_versions_with_or_without_tls(
    server, certificate, scheme, flag, version
):
    url = f"{scheme}://{LOOPBACK}:{server.http_port}/ksql"
    flags = [flag, "--cacert", certificate[0], "-u", "ann:right:horse"]
    value = "x" * 60_000  # Both ways, several times the window of HTTP/2.
    body = {"ksql": f"DEFINE v='{value}'; SHOW VARIABLES;" * 20}
    used, status, entities = curl(url, *flags, body=body)
    assert (used, status) == (version, 200)
    assert [entity["variables"][0]["value"] for entity in entities] == [value] * 20
    assert curl(url, *flags, "-H", f"Filling: {'x' * 20_000}")[1] == 431


def test_basic_authentication_has_the_rules_of_the_sql_port(server):
    server.run("CREATE USER trusted", "CREATE ROLE absent PASSWORD 'p'")
    server.run("CREATE USER expired PASSWORD 'p' VALID UNTIL '2001-01-01'")
    logins = ["trusted:", "ann:right:horse", "ann:right", "nobody:p", "expired:p", "absent:p"]
    assert [status_of(server, login) for login in logins] == [200, 200, 401, 401, 401, 403]
    assert status_of(server, Authorization="Bearer abc") == 401
    assert "horse" not in server.process.log_tail()


def test_a_connection_keeps_no_login_that_has_ended(server):
    server.run("CREATE USER bo PASSWORD 'first'")
    with closing(Ksql(server.http_port).connect()) as connection:

        def ask(login):
            connection.request("GET", "/info", headers=Ksql(0, login=login).headers)
            response = connection.getresponse()
            response.read()
            assert (response.status == 401) == ("WWW-Authenticate" in response.headers)
            return response.status

        assert [ask("bo:first"), ask("bo:wrong"), ask("bo:first")] == [200, 401, 200]
        sessions = "SELECT application_name FROM pg_stat_activity WHERE usename = 'bo'"
        assert server.rows(sessions) == [("HTTP",)]
        server.run("ALTER USER bo PASSWORD 'second'")
        assert [ask("bo:first"), ask("bo:second")] == [401, 200]
        server.run("REVOKE CONNECT ON DATABASE freshet FROM PUBLIC")
        refused = ask("bo:second")
        server.run("GRANT CONNECT ON DATABASE freshet TO PUBLIC")
        assert [refused, ask("bo:second")] == [403, 200]
        server.run("ALTER USER bo NOLOGIN")
        assert ask("bo:second") == 403
    eventually("the sessions end", lambda: not server.rows(sessions))


def test_a_page_of_another_origin_is_refused(server):
    own = f"{LOOPBACK}:{server.http_port}"
    assert status_of(server, Origin=f"http://{own}") == 200
    for origin in "https://example.test", "null", f"http://{LOOPBACK}:1", f"http://{own}.test":
        assert status_of(server, Origin=origin) == 403
        assert status_of(server, "ann:right:horse", Origin=origin) == 403


def test_a_name_that_others_may_own_needs_a_password(server):
    for host in "localhost:8088", "LOCALHOST", "[::1]:8088", LOOPBACK:
        assert status_of(server, Host=host) == 200
    for host in "rebound.test:8088", "localhost.test", f"{LOOPBACK}.test":
        assert status_of(server, Host=host, Origin=f"http://{host}") == 403
        assert status_of(server, "freshet:anything", Host=host) == 403
        assert status_of(server, "ann:right:horse", Host=host) == 200


def test_any_other_address_needs_a_password_and_can_be_made_to_encrypt(freshet, certificate):
    address = f"{own_address()}:{free_port()}"
    freshet.run("CREATE USER ann PASSWORD 'right'")
    freshet.stop()
    flags = [f"--tls-cert={certificate[0]}", f"--tls-key={certificate[1]}", "--require-tls=remote"]
    flags += [f"--listen={LOOPBACK}:{freshet.port}", f"--http={address}"]
    freshet.process.start(
        [binary(), "serve", "--data", freshet.data, *flags],
        lambda: f"HTTP on {address}" in freshet.process.log_tail(),
    )
    assert curl(f"https://{address}/ksql", "-k")[1] == 401
    assert curl(f"https://{address}/ksql", "-k", "-u", "freshet:")[1] == 401
    assert curl(f"https://{address}/ksql", "-k", "-u", "ann:right")[1] == 200
    assert curl(f"http://{address}/ksql", "-u", "ann:right")[1] == 403
    with closing(HTTPConnection(address, timeout=10)) as probe:
        probe.request("GET", "/healthz", headers={"Host": "freshet.test"})
        assert probe.getresponse().status == 200
