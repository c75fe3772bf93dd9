"""Freshet as a server: reads and inserts beside PostgreSQL, freshness, and the cost of idling."""

import argparse
import re
import statistics
import subprocess
import time
from dataclasses import dataclass

from lab.database import Database
from lab.freshet import Freshet, running_freshet
from lab.kafka import Topic, running_kafka
from lab.postgres import PROGRAMS, running_postgres

MEGABYTE = 2**20
WARM_UP_RECORDS = 100
VISIBLE_WITHIN_SECONDS = 10


@dataclass(frozen=True)
class Workload:
    name: str
    clients: int
    statement: str  # May use :id, a random key.


# The inserts come last, because Freshet's view follows them and PostgreSQL's does not.
WORKLOADS = [
    Workload("reads by key", 8, "SELECT orders, spent FROM spend WHERE customer = :id"),
    Workload("scans", 1, "SELECT customer % 100, sum(spent) FROM spend GROUP BY 1"),
    Workload("inserts", 16, "INSERT INTO orders VALUES (:id, 5)"),
]


def load(database: Database, keys: int) -> None:
    database.run(
        "CREATE TABLE orders (customer integer, amount integer)",
        f"INSERT INTO orders SELECT i, i % 100 FROM generate_series(1, {keys}) i",
        "CREATE MATERIALIZED VIEW spend AS"
        " SELECT customer, count(*) AS orders, sum(amount) AS spent FROM orders GROUP BY customer",
    )
    last = database.rows(f"SELECT orders, spent FROM spend WHERE customer = {keys}")
    if last != [(1, keys % 100)]:
        raise SystemExit(f"{database.name} gave a wrong answer: {last}")


def statements_per_second(
    database: Database, workload: Workload, options: argparse.Namespace
) -> float:
    script = f"\\set id random(1, {options.keys})\n{workload.statement};"
    flags = f"-n -M prepared -f - -c {workload.clients} -T {options.seconds}".split()
    command = [str(PROGRAMS / "pgbench"), *flags, database.dsn]
    report = subprocess.run(command, input=script, text=True, capture_output=True)
    rate = re.search(r"tps = ([\d.]+)", report.stdout)
    if report.returncode != 0 or not rate:
        raise SystemExit(f"pgbench failed on {database.name}: {report.stderr}")
    return float(rate[1])


def measure_reads(options: argparse.Namespace) -> None:
    with running_freshet() as freshet, running_postgres("shared_buffers=1GB") as postgres:
        load(freshet, options.keys)
        load(postgres, options.keys)
        postgres.run("CREATE UNIQUE INDEX ON spend (customer)", "VACUUM ANALYZE")

        print(f"{'per second':14}{'clients':>8}{'Freshet':>12}{'PostgreSQL':>12}{'ratio':>8}")
        for workload in WORKLOADS:
            our_rates, their_rates = [], []
            for _ in range(options.rounds):
                our_rates.append(statements_per_second(freshet, workload, options))
                their_rates.append(statements_per_second(postgres, workload, options))
            ours, theirs = statistics.median(our_rates), statistics.median(their_rates)
            figures = f"{ours:12,.1f}{theirs:12,.1f}{ours / theirs:8.2f}"
            print(f"{workload.name:14}{workload.clients:8}{figures}")


def milliseconds_until_visible(freshet: Freshet, topic: Topic, tick: int) -> float:
    topic.send([{"n": tick}], partition=tick % topic.partitions)
    acknowledged = time.monotonic()
    while freshet.value("SELECT * FROM newest") != tick:
        if time.monotonic() > acknowledged + VISIBLE_WITHIN_SECONDS:
            raise SystemExit(f"a record did not show within {VISIBLE_WITHIN_SECONDS} s")
    return (time.monotonic() - acknowledged) * 1000


def measure_freshness(options: argparse.Namespace) -> None:
    delays = []
    with running_kafka() as kafka, running_freshet() as freshet:
        topic = kafka.create_topic(partitions=2)
        topic.producer = kafka.producer(linger_ms=0)
        freshet.run(
            topic.create_source("ticks", "n integer"),
            "CREATE MATERIALIZED VIEW newest AS SELECT max(n) FROM ticks",
        )
        for tick in range(WARM_UP_RECORDS + options.records):
            delays.append(milliseconds_until_visible(freshet, topic, tick))
            time.sleep(0.01)
        topic.delete()

    timed = delays[WARM_UP_RECORDS:]
    percentiles = statistics.quantiles(timed, n=100, method="inclusive")
    print(
        f"from Kafka's acknowledgement to a view: p50 {percentiles[49]:.1f} ms,"
        f" p99 {percentiles[98]:.1f} ms, at most {max(timed):.1f} ms"
    )


def measure_idle(options: argparse.Namespace) -> None:
    started = time.monotonic()
    with running_freshet() as freshet:
        ready_seconds = time.monotonic() - started
        time.sleep(1)  # What start-up leaves to do is not idle work.
        before = freshet.process.cpu_seconds()
        time.sleep(options.seconds)
        busy = (freshet.process.cpu_seconds() - before) / options.seconds
        megabytes = freshet.process.peak_memory_bytes() / MEGABYTE
    print(f"idle: {megabytes:.0f} MB, {busy:.2%} of a core, ready in {ready_seconds:.2f} s")


def declare_reads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--keys", type=int, default=1_000_000, help="rows in the view")
    parser.add_argument("--seconds", type=int, default=5, help="the length of a round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.set_defaults(run=measure_reads)


def declare_freshness(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--records", type=int, default=1000)
    parser.set_defaults(run=measure_freshness)


def declare_idle(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seconds", type=int, default=10)
    parser.set_defaults(run=measure_idle)
