"""A pull query by key over HTTP, beside the same query over the PostgreSQL protocol."""

import argparse
import os
import re
import statistics
import subprocess
from collections.abc import Callable

from lab.freshet import Freshet, running_freshet
from lab.kafka import Kafka, running_kafka
from lab.ksql import Ksql
from lab.paths import scratch
from lab.postgres import PROGRAMS
from lab.process import LOOPBACK

QUERY = "SELECT orders, spent FROM spend WHERE customer = {};"

# The requests are made beforehand, so that wrk spends its time on the socket alone.
WRK_SCRIPT = """
local requests, last = {{}}, 0
function init()
  for i = 1, 100000 do
    local body = string.format('{{"sql":"{query}"}}', math.random(1, {keys}))
    requests[i] = wrk.format("POST", nil, nil, body)
  end
end
function request()
  last = last % #requests + 1
  return requests[last]
end
"""


def load(freshet: Freshet, kafka: Kafka, keys: int) -> Callable[[], None]:
    """Gives a function that deletes the topic."""
    topic = kafka.create_topic()
    topic.send_keyed((key, {"orders": 1, "spent": key % 100}) for key in range(1, keys + 1))
    ksql = Ksql(freshet.http_port)
    ksql.run(
        "CREATE TABLE spend (customer INT PRIMARY KEY, orders BIGINT, spent BIGINT)"
        f" WITH (KAFKA_TOPIC='{topic.name}', FORMAT='JSON')",
        "FLUSH",
    )
    if (last := ksql.pull(QUERY.format(keys))) != [[1, keys % 100]]:
        raise SystemExit(f"Freshet gave a wrong answer: {last}")
    return topic.delete


def rate_in(report: subprocess.CompletedProcess[str], pattern: str) -> float:
    rate = re.search(pattern, report.stdout)
    if report.returncode != 0 or not rate or re.search("Non-2xx|Socket errors", report.stdout):
        raise SystemExit(f"{report.args[0]} failed: {report.stdout}{report.stderr}")
    return float(rate[1])


def over_postgres(freshet: Freshet, dialect: str, mode: str, options: argparse.Namespace) -> float:
    script = f"\\set id random(1, {options.keys})\n{QUERY.format(':id')}"
    flags = f"-n -M {mode} -f - -c {options.clients} -T {options.seconds}".split()
    report = subprocess.run(
        [str(PROGRAMS / "pgbench"), *flags, freshet.dsn],
        input=script,
        text=True,
        capture_output=True,
        env=os.environ | {"PGOPTIONS": f"-c sql_dialect={dialect}"},
    )
    return rate_in(report, r"tps = ([\d.]+)")


def over_http(freshet: Freshet, options: argparse.Namespace) -> float:
    with scratch() as home:
        script = home / "pull.lua"
        script.write_text(WRK_SCRIPT.format(query=QUERY.format("%d"), keys=options.keys))
        flags = f"-t 1 -c {options.clients} -d {options.seconds}s -s".split()
        url = f"http://{LOOPBACK}:{freshet.http_port}/query-stream"
        report = subprocess.run(["wrk", *flags, str(script), url], text=True, capture_output=True)
    return rate_in(report, r"Requests/sec: +([\d.]+)")


def measure(options: argparse.Namespace) -> None:
    with running_kafka() as kafka, running_freshet("--kafka", kafka.address) as freshet:
        delete_topic = load(freshet, kafka, options.keys)
        ways: dict[str, Callable[[], float]] = {
            "HTTP/1.1": lambda: over_http(freshet, options),
            "SQL port, as text": lambda: over_postgres(freshet, "ksql", "simple", options),
            "SQL port, prepared": lambda: over_postgres(freshet, "postgres", "prepared", options),
        }
        rounds = [[way() for way in ways.values()] for _ in range(options.rounds)]
        delete_topic()

    rates = [statistics.median(of_way) for of_way in zip(*rounds, strict=True)]
    print(f"{f'{options.clients} clients':20}{'per second':>12}{'HTTP / this':>14}")
    for name, rate in zip(ways, rates, strict=True):
        print(f"{name:20}{rate:12,.0f}{rates[0] / rate:14.2f}")


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--keys", type=int, default=1_000_000, help="rows in the table")
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seconds", type=int, default=5, help="the length of a round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.set_defaults(run=measure)
