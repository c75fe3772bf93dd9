"""COPY into a table and out of it, beside PostgreSQL."""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from lab.database import Database
from lab.freshet import running_freshet
from lab.postgres import PROGRAMS, running_postgres

FORMATS = ["text", "csv", "binary"]
COLUMNS = "customer integer, amount numeric(10, 2), status text, placed_at timestamp"
ROWS = (
    "SELECT i::bigint, i % 50000, (i % 100000 / 100.0)::numeric(10, 2), 'status ' || i % 7,"
    " timestamp '2024-01-01' + i * interval '1 second' FROM generate_series(1, {rows}) i"
)
TOTALS = "SELECT count(*), sum(id), sum(amount), max(status), max(placed_at) FROM orders"


def seconds_of_copy(database: Database, arguments: str) -> float:
    """Runs psql's \\copy, whose start-up is timed too."""
    command = [str(PROGRAMS / "psql"), "-Xq", database.dsn, "-c", f"\\copy {arguments}"]
    started = time.monotonic()
    subprocess.run(command, check=True)
    return time.monotonic() - started


def run_round(database: Database, data: Path, copy_format: str) -> dict[str, float]:
    """The seconds that each workload took."""
    options = f"(FORMAT {copy_format})"
    seconds = {}
    for workload, key in [("in", ""), ("in, with a key", "PRIMARY KEY")]:
        database.run(
            "DROP TABLE IF EXISTS orders", f"CREATE TABLE orders (id bigint {key}, {COLUMNS})"
        )
        seconds[workload] = seconds_of_copy(database, f"orders FROM '{data}' {options}")

    written = data.with_suffix(".out")
    database.rows(TOTALS)  # PostgreSQL's first scan of new rows is slower than the later ones.
    seconds["out"] = seconds_of_copy(database, f"orders TO '{written}' {options}")
    if written.stat().st_size != data.stat().st_size:
        raise SystemExit(f"{database.name} did not write what it had read")
    return seconds


def measure(options: argparse.Namespace) -> None:
    with (
        running_freshet() as freshet,
        running_postgres("shared_buffers=1GB", "max_wal_size=4GB") as postgres,
        tempfile.TemporaryDirectory() as folder,
    ):
        print(f"{'rows per second':24}{'Freshet':>12}{'PostgreSQL':>12}{'ratio':>8}")
        for copy_format in FORMATS:
            data = Path(folder) / f"orders.{copy_format}"
            query = ROWS.format(rows=options.rows)
            seconds_of_copy(postgres, f"({query}) TO '{data}' (FORMAT {copy_format})")

            rates: dict[str, dict[Database, list[float]]] = defaultdict(lambda: defaultdict(list))
            for database in [freshet, postgres] * options.rounds:
                for workload, seconds in run_round(database, data, copy_format).items():
                    rates[workload][database].append(options.rows / seconds)
            if freshet.rows(TOTALS) != postgres.rows(TOTALS):
                raise SystemExit(f"the two tables differ after reading {copy_format}")

            for workload, rounds in rates.items():
                ours = statistics.median(rounds[freshet])
                theirs = statistics.median(rounds[postgres])
                print(
                    f"{copy_format:8}{workload:16}{ours:12,.0f}{theirs:12,.0f}{ours / theirs:8.2f}"
                )


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.set_defaults(run=measure)
