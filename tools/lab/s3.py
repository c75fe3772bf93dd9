"""Moto as an S3 server that checks signatures, behind a gateway where a test can cause faults."""

import http.client
import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

from lab.environments import environment_with
from lab.paths import scratch
from lab.process import LOOPBACK, Process, free_port, is_listening

PACKAGES = ("moto[s3]==5.2.7", "flask==3.1.2", "flask-cors==6.0.1")
BUCKET = "lake"

Answer = tuple[int, bytes]


@dataclass
class Request:
    port: int
    method: str
    path: str
    headers: dict[str, str]
    body: bytes

    def send(self) -> Answer:
        with closing(http.client.HTTPConnection(LOOPBACK, self.port)) as connection:
            connection.request(self.method, self.path, self.body, self.headers)
            response = connection.getresponse()
            return response.status, response.read()


class S3:
    """One bucket, and one user who may do anything."""

    def __init__(self, port: int) -> None:
        self.port = port
        self._ask_iam(Action="CreateUser")
        policy = {"Effect": "Allow", "Action": "s3:*", "Resource": "*"}
        document = json.dumps({"Version": "2012-10-17", "Statement": [policy]})
        self._ask_iam(Action="PutUserPolicy", PolicyName="all", PolicyDocument=document)
        keys = dict(re.findall(r"<(\w+)>([^<]*)</", self._ask_iam(Action="CreateAccessKey")))
        self.access_key: str = keys["AccessKeyId"]
        self.secret_key: str = keys["SecretAccessKey"]
        self._ask("s3", "PUT", f"/{BUCKET}", "")
        self._ask("s3", "POST", "/moto-api/reset-auth", "0")  # From now on it checks signatures.

    def _ask(self, service: str, method: str, path: str, body: str) -> str:
        scope = f"Credential=setup/20240101/us-east-1/{service}/aws4_request"
        kind = "application/x-www-form-urlencoded" if service == "iam" else "text/plain"
        headers = {"Authorization": f"AWS4-HMAC-SHA256 {scope}, Signature=0", "Content-Type": kind}
        status, answer = Request(self.port, method, path, headers, body.encode()).send()
        if status != 200:
            raise RuntimeError(f"{method} {path} answered {status}: {answer!r}")
        return answer.decode()

    def _ask_iam(self, **parameters: str) -> str:
        form = urlencode({"Version": "2010-05-08", "UserName": "writer", **parameters})
        return self._ask("iam", "POST", "/", form)


@contextmanager
def running_s3() -> Iterator[S3]:
    program = environment_with(*PACKAGES) / "bin/moto_server"
    with scratch() as home:
        port, process = free_port(), Process(home / "s3.log")
        command = ["env", "AWS_EC2_METADATA_DISABLED=true", str(program), "-H", LOOPBACK]
        process.start([*command, "-p", str(port)], lambda: is_listening(port))
        try:
            yield S3(port)
        finally:
            process.stop()


class Gateway(ThreadingHTTPServer):
    """Passes each request on through `handle`, which a test may replace."""

    def __init__(self, s3: S3) -> None:
        super().__init__((LOOPBACK, 0), GatewayHandler)
        self.s3 = s3
        self.url = f"http://{LOOPBACK}:{self.server_port}"
        self.handle: Callable[[Request], Answer] = Request.send


class GatewayHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Gateway

    def relay(self) -> None:
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        if len(body) < size:
            return
        request = Request(self.server.s3.port, self.command, self.path, dict(self.headers), body)
        status, answer = self.server.handle(request)
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_PUT = do_DELETE = relay

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def running_gateway(s3: S3) -> Iterator[Gateway]:
    with Gateway(s3) as gateway:
        threading.Thread(target=gateway.serve_forever, args=[0.02]).start()
        try:
            yield gateway
        finally:
            gateway.shutdown()
