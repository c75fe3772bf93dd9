"""tools/bench pipeline: from Kafka through a filter to Kafka, exactly once, beside Flink."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from datetime import datetime
from typing import Any

from benchmarks.nexmark.command import ENGINES, MODES, TIMED_EVENTS, some_of
from benchmarks.nexmark.flink import TUNING, Flink, columns_in_use, running_flink
from benchmarks.nexmark.stream import COLUMNS, CORES, Query, Stream, empty_stream
from benchmarks.nexmark.timing import WARM_AFTER_CPU_SECONDS, WARM_UP_PERCENTS, Figures, measure
from lab.freshet import running_freshet
from lab.kafka import Kafka, Topic, running_kafka

LEAST_PRICE = 100_000  # About half of the bids have it.
NAMES = [column.split()[0] for column in COLUMNS["bid"].split(", ")]
FILTER = Query(
    "filter", ["bid"], f"SELECT {', '.join(NAMES)} FROM bid WHERE price >= {LEAST_PRICE}"
)

Digest = tuple[int, int]  # How many bids, and the sum of their hashes.


@contextmanager
def output_topic(kafka: Kafka) -> Iterator[Topic]:
    topic = kafka.create_topic(CORES, retention_ms="-1")
    try:
        yield topic
    finally:
        topic.delete()


def bids_of(topic: Topic) -> Iterator[dict[str, Any]]:
    return (json.loads(message.value()) for message in topic.committed())


def digest(bids: Iterator[dict[str, Any]]) -> Digest:
    count = total = 0
    for bid in bids:
        bid["date_time"] = datetime.fromisoformat(bid["date_time"])
        count += 1
        total += hash(tuple(bid[name] for name in NAMES))
    return count, total


def time_freshet(stream: Stream, output: Topic, is_live: bool) -> Figures:
    create_sink = output.declare(f"SINK answer AS {FILTER.sql}", "PLAIN ENCODE JSON")
    with running_freshet() as freshet:
        freshet.run(stream.topics["bid"].create_source("bid", COLUMNS["bid"]))
        statements = [create_sink, "FLUSH"]
        if is_live:
            freshet.run(statements.pop(0))
        return measure(freshet.process, stream, is_live, lambda: freshet.run(*statements))


def start_flink_job(flink: Flink, stream: Stream, output: Topic, percent: int) -> Iterator[str]:
    """Returns once the job runs. What it returns ends when the job does."""
    options = {
        "connector": "kafka",
        "format": "json",
        "topic": output.name,
        "sink.delivery-guarantee": "exactly-once",
        "sink.transactional-id-prefix": output.name,
        "properties.bootstrap.servers": stream.kafka.address,
        **{f"properties.{name}": value for name, value in TUNING["producer"].items()},
    }
    listed = ", ".join(f"'{name}' = '{value}'" for name, value in options.items())
    flink.declare(FILTER, stream, percent)
    columns = columns_in_use(FILTER, "bid")
    list(flink.ask("ddl", f"CREATE TABLE {output.name} ({columns}) WITH ({listed})"))
    job = flink.ask("insert", f"INSERT INTO {output.name} {FILTER.sql}")
    next(job)
    return job


def time_flink(stream: Stream, output: Topic, is_live: bool, backlog: Stream) -> Figures:
    """The job first runs untimed over part of `backlog`."""
    with running_flink("rocksdb") as flink:
        for percent in WARM_UP_PERCENTS:
            with output_topic(stream.kafka) as discarded:
                list(start_flink_job(flink, backlog, discarded, percent))
            if flink.cpu_seconds() > WARM_AFTER_CPU_SECONDS:
                break
        job = start_flink_job(flink, stream, output, 100)
        return measure(flink, stream, is_live, lambda: list(job))


def time_engine(engine: str, stream: Stream, backlog: Stream, expected: Digest) -> Figures:
    is_live = stream is not backlog
    with output_topic(stream.kafka) as output:
        os.sync()  # The broker's writes so far must not slow an engine's.
        if engine == "freshet":
            figures = time_freshet(stream, output, is_live)
        else:
            figures = time_flink(stream, output, is_live, backlog)
        written = digest(bids_of(output))
    if written != expected:
        sys.exit(f"FAILED: {engine}'s {written[0]:,} bids are not the {expected[0]:,} that pass")
    return figures


def run(options: argparse.Namespace) -> None:
    with running_kafka() as kafka:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])  # Engines inherit it.
        shape = (kafka, FILTER.reads, options.events, options.seed)
        with empty_stream(*shape) as backlog:
            backlog.produce()
            bids = bids_of(backlog.topics["bid"])
            expected = digest(bid for bid in bids if bid["price"] >= LEAST_PRICE)
            print(f"{expected[0]:,} of {backlog.records():,} bids pass. Each output is checked.")
            print(f"{'':26}{'per second':>13}{'per CPU-s':>13}{'peak MB':>9}")
            for mode in options.modes:
                rows = []
                for engine in options.engines:
                    with empty_stream(*shape) as live:
                        stream = live if mode == "live" else backlog
                        rows.append(astuple(time_engine(engine, stream, backlog, expected)))
                    print("{:10}{:16}{:13,.0f}{:13,.0f}{:9,.0f}".format(mode, engine, *rows[-1]))
                if len(rows) == len(ENGINES):
                    ratios = [ours / theirs for ours, theirs in zip(*rows, strict=True)]
                    print("{:10}Freshet / Flink {:13.2f}{:13.2f}{:9.2f}".format(mode, *ratios))


def declare(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--modes", type=some_of(MODES), default=MODES, help="default: backfill,live")
    add("--engines", type=some_of(ENGINES), default=ENGINES, help="default: freshet,flink")
    add("--events", type=int, default=TIMED_EVENTS, help=f"default: {TIMED_EVENTS:,}")
    add("--seed", type=int, default=1)
    parser.set_defaults(run=run)
