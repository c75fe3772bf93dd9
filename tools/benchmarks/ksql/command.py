"""tools/bench ksql: a join and a sum from topic to topic, exactly once, beside Kafka Streams."""

import argparse
import os
import sys
import time
from collections.abc import Callable
from dataclasses import astuple

from benchmarks.ksql.shop import DECLARATIONS, QUERIES, READS, Shop, digest_of_output, passing_topic
from benchmarks.ksql.streams import running_streams
from benchmarks.nexmark.command import some_of
from benchmarks.nexmark.stream import CORES
from benchmarks.nexmark.timing import (
    MEGABYTE,
    WARM_AFTER_CPU_SECONDS,
    WARM_UP_PERCENTS,
    Figures,
    Meter,
)
from lab.freshet import running_freshet
from lab.kafka import Topic, running_kafka

ORDERS = 2_000_000


def charge(engine: Meter, events: int, work: Callable[[], object]) -> Figures:
    started, cpu_before = time.monotonic(), engine.cpu_seconds()
    work()
    cpu_seconds = max(engine.cpu_seconds() - cpu_before, 0.01)  # One tick of the kernel's count.
    wall_seconds = time.monotonic() - started
    return Figures(
        events / wall_seconds, events / cpu_seconds, engine.peak_memory_bytes() / MEGABYTE
    )


def time_freshet(query: str, shop: Shop, output: Topic, events: int) -> Figures:
    """It is charged for declaring its inputs too, since a table keeps its rows from then on."""
    statements = [
        f"CREATE {DECLARATIONS[name]}"
        f" WITH (KAFKA_TOPIC = '{shop.topics[name].name}', VALUE_FORMAT = 'JSON')"
        for name in READS[query]
    ]
    statements += [QUERIES[query].format(f"KAFKA_TOPIC = '{output.name}'"), "FLUSH"]
    with running_freshet("--kafka", output.kafka.address) as freshet:
        freshet.run("SET sql_dialect = 'ksql'", "SET 'auto.offset.reset' = 'earliest'")
        return charge(freshet.process, events, lambda: freshet.run(*statements))


def time_streams(query: str, shop: Shop, output: Topic, events: int) -> Figures:
    """The query first runs untimed over part of the orders."""
    with running_streams(output.kafka) as streams:
        for percent in WARM_UP_PERCENTS:
            with (
                passing_topic(output.kafka) as discarded,
                streams.query(query, shop, discarded, percent) as answer,
            ):
                list(answer)
            if streams.cpu_seconds() > WARM_AFTER_CPU_SECONDS:
                break
        with streams.query(query, shop, output, 100) as answer:
            return charge(streams, events, lambda: list(answer))


ENGINES = {"freshet": time_freshet, "streams": time_streams}


def time_engine(engine: str, query: str, shop: Shop) -> Figures:
    with passing_topic(shop.topics["orders"].kafka) as output:
        os.sync()  # The broker's writes so far must not slow an engine's.
        events = sum(shop.counts[name] for name in READS[query])
        figures = ENGINES[engine](query, shop, output, events)
        written, expected = digest_of_output(query, output), shop.expected[query]
    if written != expected:
        sys.exit(f"FAILED: {engine}'s {written[0]:,} rows are not the {query}'s {expected[0]:,}")
    return figures


def run(options: argparse.Namespace) -> None:
    with (
        running_kafka() as kafka,
        passing_topic(kafka) as customers,
        passing_topic(kafka) as orders,
    ):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])  # Engines inherit it.
        shop = Shop(customers, orders, options.events, options.seed)
        shop.produce()
        print("{orders:,} orders of {customers:,} customers.".format(**shop.counts), end=" ")
        print("Each output is checked.")
        print(f"{'':26}{'per second':>13}{'per CPU-s':>13}{'peak MB':>9}")
        for query in options.queries:
            rows = []
            for engine in options.engines:
                rows.append(astuple(time_engine(engine, query, shop)))
                print("{:6}{:20}{:13,.0f}{:13,.0f}{:9,.0f}".format(query, engine, *rows[-1]))
            if options.engines == list(ENGINES):
                ratios = [ours / theirs for ours, theirs in zip(*rows, strict=True)]
                print("{:6}Freshet / Streams   {:13.2f}{:13.2f}{:9.2f}".format(query, *ratios))


def declare(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    queries, engines = list(QUERIES), list(ENGINES)
    add("--queries", type=some_of(queries), default=queries, help="default: join,sum")
    add("--engines", type=some_of(engines), default=engines, help="default: freshet,streams")
    add("--events", type=int, default=ORDERS, help=f"orders; default: {ORDERS:,}")
    add("--seed", type=int, default=1)
    parser.set_defaults(run=run)
