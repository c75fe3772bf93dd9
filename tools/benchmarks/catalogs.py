"""How long psql and pgJDBC wait for descriptions when there are many relations."""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

from lab.database import Database
from lab.freshet import running_freshet
from lab.postgres import JDBC_DRIVER, PROGRAMS, running_postgres
from lab.process import LOOPBACK

ROUNDS = 9
COLUMNS = (
    "id bigint PRIMARY KEY, name varchar(40) NOT NULL, status text DEFAULT 'new', n integer,"
    " amount numeric(12, 2), born date, at timestamptz DEFAULT now(), tags text[], more jsonb"
)


def psql_milliseconds(database: Database, command: str) -> float:
    """Of a whole run of psql, which connects anew."""
    times = []
    for _ in range(ROUNDS):
        started = time.monotonic()
        arguments = [str(PROGRAMS / "psql"), "-XA", "-c", command, database.dsn]
        subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
        times.append((time.monotonic() - started) * 1000)
    return statistics.median(times)


def jdbc_milliseconds(database: Database, table: str) -> float:
    url = f"jdbc:postgresql://{LOOPBACK}:{database.port}/{database.name}?user={database.name}"
    program = str(Path(__file__).with_name("GetColumns.java"))
    report = subprocess.check_output(["java", "-cp", JDBC_DRIVER, program, url, table, str(ROUNDS)])
    return statistics.median(float(line) for line in report.split())


def measure(options: argparse.Namespace) -> None:
    questions = [
        ("\\d", psql_milliseconds, "\\d"),
        ("\\d of one table", psql_milliseconds, "\\d t0"),
        ("getColumns of one table", jdbc_milliseconds, "t0"),
        ("getColumns of all", jdbc_milliseconds, "%"),
    ]
    with running_freshet() as freshet, running_postgres() as postgres:
        for server in freshet, postgres:
            server.run(*(f"CREATE TABLE t{n} ({COLUMNS})" for n in range(options.tables)))
        postgres.run("VACUUM ANALYZE")
        print(f"{'ms':24}{'Freshet':>10}{'PostgreSQL':>12}{'ratio':>8}")
        for name, timer, argument in questions:
            ours, theirs = timer(freshet, argument), timer(postgres, argument)
            print(f"{name:24}{ours:10.1f}{theirs:12.1f}{ours / theirs:8.2f}")


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tables", type=int, default=1000)
    parser.set_defaults(run=measure)
