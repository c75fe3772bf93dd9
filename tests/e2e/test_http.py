"""The HTTP port, with good requests and bad."""

import socket
from contextlib import closing
from http.client import HTTPConnection

from lab.process import LOOPBACK


def test_one_connection_serves_several_requests(freshet):
    exchanges = [
        ("GET", "/healthz?verbose", 200, b"ok\n"),
        ("HEAD", "/healthz", 200, b""),
        ("POST", "/healthz", 405, b"method not allowed\n"),
        ("GET", "/", 404, b"not found\n"),
    ]
    with closing(HTTPConnection(LOOPBACK, freshet.http_port, timeout=30)) as client:
        for method, path, status, body in exchanges:
            client.request(method, path)
            response = client.getresponse()
            assert (response.status, response.read()) == (status, body)


def test_a_bad_request_is_refused_at_once(freshet):
    refusals = [
        (b"\x00\x01 not HTTP\r\n\r\n", b"400"),
        (b"POST /healthz HTTP/1.1\r\nContent-Length: 1000000000\r\n\r\n", b"413"),
        (b"GET /healthz HTTP/1.1\r\nFilling: " + b"x" * 20_000, b"431"),
    ]
    for request, status in refusals:
        with socket.create_connection((LOOPBACK, freshet.http_port), 10) as client:
            client.sendall(request)
            assert client.recv(100).split()[1] == status
