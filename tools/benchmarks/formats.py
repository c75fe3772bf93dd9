"""The same rows as JSON, Avro and Protobuf, from Kafka into a view that reads every column."""

import argparse
import itertools
import json
import random
import statistics
import time

from lab.freshet import Freshet, running_freshet
from lab.kafka import Kafka, Topic, running_kafka
from lab.payloads import avro, protobuf
from lab.registry import Registry, framed, running_registry

Order = tuple[int, int, float, str, str, int]

DISTINCT_ROWS = 50_000
NAMES = ["id", "customer", "amount", "status", "url", "placed_at"]
SQL_TYPES = ["bigint", "bigint", "double precision", "text", "text", "bigint"]
AVRO_TYPES = ["long", "long", "double", "string", "string", "long"]
PROTOBUF_TYPES = ["int64", "int64", "double", "string", "string", "int64"]
FIRST_MESSAGE = b"\0"  # How a frame names the first message type of a Protobuf schema.
TOTALS = (
    "SELECT count(*) AS orders, sum(id) AS ids, sum(customer) AS customers,"
    " count(*) FILTER (WHERE amount > 500) AS large, sum(length(status) + length(url)) AS letters,"
    " max(placed_at) AS latest FROM {source}"
)


def orders() -> list[Order]:
    draw = random.Random(1)
    return [
        (
            number,
            draw.randrange(100_000),
            draw.randrange(100_000) / 100,
            draw.choice(["placed", "paid", "shipped", "returned"]),
            f"https://shop.example/items/{draw.getrandbits(64):x}",
            1_700_000_000_000 + number * 7,
        )
        for number in range(DISTINCT_ROWS)
    ]


def encoded(encoding: str, topic: Topic, registry: Registry) -> list[bytes]:
    subject = f"{topic.name}-value"
    if encoding == "AVRO":
        fields = [{"name": n, "type": t} for n, t in zip(NAMES, AVRO_TYPES, strict=True)]
        schema = registry.register(subject, {"type": "record", "name": "Order", "fields": fields})
        return [framed(schema, avro(*order)) for order in orders()]
    if encoding == "PROTOBUF":
        lines = [f"{PROTOBUF_TYPES[i]} {name} = {i + 1};" for i, name in enumerate(NAMES)]
        text = f'syntax = "proto3"; message Order {{ {" ".join(lines)} }}'
        schema = registry.register(subject, text, "PROTOBUF")
        return [framed(schema, FIRST_MESSAGE + protobuf(*order)) for order in orders()]
    objects = (dict(zip(NAMES, order, strict=True)) for order in orders())
    return [json.dumps(each, separators=(",", ":")).encode() for each in objects]


def load(freshet: Freshet, kafka: Kafka, registry: Registry, encoding: str, rows: int) -> Topic:
    """Fills a topic, and declares it as a source that is named after the encoding."""
    topic = kafka.create_topic()
    topic.send(itertools.islice(itertools.cycle(encoded(encoding, topic, registry)), rows))
    columns = ", ".join(f"{name} {kind}" for name, kind in zip(NAMES, SQL_TYPES, strict=True))
    options = "" if encoding == "JSON" else f"(schema.registry = '{registry.url}')"
    freshet.run(
        topic.declare(f"SOURCE as_{encoding} ({columns})", f"PLAIN ENCODE {encoding} {options}")
    )
    return topic


def run_round(freshet: Freshet, encoding: str) -> tuple[float, float, object]:
    """The seconds, the server's CPU seconds, and the view's row."""
    query = TOTALS.format(source=f"as_{encoding}")
    started, cpu_before = time.monotonic(), freshet.process.exact_cpu_seconds()
    freshet.run(f"CREATE MATERIALIZED VIEW totals AS {query}", "FLUSH")
    seconds, cpu = time.monotonic() - started, freshet.process.exact_cpu_seconds() - cpu_before
    (totals,) = freshet.rows("SELECT * FROM totals")
    freshet.run("DROP MATERIALIZED VIEW totals")
    return seconds, cpu, totals


def measure(options: argparse.Namespace) -> None:
    encodings = ["JSON", "AVRO", "PROTOBUF"]
    with running_kafka() as kafka, running_registry() as registry, running_freshet() as freshet:
        topics = [load(freshet, kafka, registry, name, options.rows) for name in encodings]
        rounds: dict[str, list[tuple[float, float, object]]] = {name: [] for name in encodings}
        for name in encodings * options.rounds:
            rounds[name].append(run_round(freshet, name))
        for topic in topics:
            topic.delete()
    if len({totals for results in rounds.values() for _, _, totals in results}) != 1:
        raise SystemExit("the views differ")

    def rate(name: str, clock: int) -> float:
        return float(options.rows / statistics.median(r[:2][clock] for r in rounds[name]))

    print(f"{'':10}{'rows/s':>12}{'to JSON':>9}{'rows/CPU s':>13}{'to JSON':>9}")
    for name in encodings:
        wall, cpu = rate(name, 0), rate(name, 1)
        print(
            f"{name:10}{wall:12,.0f}{wall / rate('JSON', 0):9.2f}"
            f"{cpu:13,.0f}{cpu / rate('JSON', 1):9.2f}"
        )


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, default=3_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.set_defaults(run=measure)
