"""Starts and stops Kafka, PostgreSQL and MariaDB on loopback. Stopping one deletes its data."""

import argparse
import json
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from lab.kafka import Broker
from lab.mysql import Mysql
from lab.paths import CACHE
from lab.postgres import Postgres
from lab.process import STOP_SECONDS, is_listening, stat_fields
from lab.waiting import eventually

# Clear of the usual ports, where a system's own servers may listen.
DEFAULT_PORTS = {"kafka": 9192, "postgres": 5532, "mariadb": 3406}
STOP_SIGNALS = {"kafka": signal.SIGKILL, "postgres": signal.SIGQUIT, "mariadb": signal.SIGKILL}
SERVERS: dict[str, Callable[[Path, int], Broker | Postgres | Mysql]] = {
    "kafka": Broker,
    "postgres": Postgres,
    "mariadb": Mysql,
}


def start_ticks(pid: int) -> str | None:
    """When a running process began, which tells it from a later one with the same id."""
    try:
        fields = stat_fields(Path(f"/proc/{pid}"))
    except OSError:
        return None
    return None if fields[0] == "Z" else fields[19]


@dataclass
class Service:
    """What is remembered of a server between commands."""

    pid: int
    start_ticks: str | None
    home: str
    address: str

    def is_running(self) -> bool:
        return start_ticks(self.pid) == self.start_ticks


def record_path(name: str) -> Path:
    return CACHE / "services" / f"{name}.json"


def find(name: str) -> Service | None:
    record = record_path(name)
    return Service(**json.loads(record.read_text())) if record.exists() else None


def start(name: str, port: int) -> None:
    known = find(name)
    if known and known.is_running():
        return
    stop(name)  # One that died has left its files.
    if is_listening(port):
        sys.exit(f"port {port} is in use; choose another for {name} with --port")

    home = Path(tempfile.mkdtemp(prefix=f"freshet-{name}-"))
    server = SERVERS[name](home, port)
    server.process.detached = True
    server.start()

    address = server.address if isinstance(server, Broker) else server.dsn
    service = Service(server.process.pid, start_ticks(server.process.pid), str(home), address)
    record_path(name).parent.mkdir(parents=True, exist_ok=True)
    record_path(name).write_text(json.dumps(asdict(service)))


def stop(name: str) -> None:
    service = find(name)
    if service is None:
        return
    if service.is_running():
        is_running = service.is_running
        os.kill(service.pid, STOP_SIGNALS[name])
        eventually(f"{name} ends", lambda: not is_running(), STOP_SECONDS)
    shutil.rmtree(service.home, ignore_errors=True)
    record_path(name).unlink()


def describe(name: str) -> str:
    service = find(name)
    if service and service.is_running():
        return f"{name}: running at {service.address}, with its log and data in {service.home}"
    return f"{name}: stopped"


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/services", description=__doc__)
    parser.add_argument("action", choices=["start", "stop", "status"])
    parser.add_argument("service", nargs="?", choices=list(DEFAULT_PORTS), help="default: all")
    parser.add_argument("--port", type=int, help=f"default: {DEFAULT_PORTS}")
    options = parser.parse_args()
    if options.port and (options.action != "start" or not options.service):
        parser.error("--port goes with start and one service")

    for name in [options.service] if options.service else DEFAULT_PORTS:
        if options.action == "start":
            start(name, options.port or DEFAULT_PORTS[name])
        elif options.action == "stop":
            stop(name)
        print(describe(name))


if __name__ == "__main__":
    main()
