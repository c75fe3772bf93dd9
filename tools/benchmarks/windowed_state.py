"""tools/bench state: whether windows and interval joins take more room as their stream goes on."""

import argparse
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from benchmarks.nexmark.command import some_of
from benchmarks.nexmark.stream import Query, empty_stream, read_queries
from benchmarks.nexmark.timing import MEGABYTE, start_query
from lab.freshet import running_freshet
from lab.kafka import Kafka, running_kafka

QUERIES = ["q5", "q7", "q8", "q11"]
TIMES_AS_LONG = 10
SAMPLE_SECONDS = 0.1


def disk_bytes(directory: Path) -> int:
    total = 0
    for path in directory.rglob("*"):
        with suppress(FileNotFoundError):
            total += path.stat().st_blocks * 512
    return total


def peaks(kafka: Kafka, query: Query, events: int, memory: str) -> list[float]:
    """The most memory and disk that a backfill takes, in megabytes."""
    with (
        empty_stream(kafka, query.reads, events, seed=1) as stream,
        running_freshet(f"--memory={memory}") as freshet,
        ThreadPoolExecutor() as pool,
    ):
        stream.produce()
        backfill = pool.submit(start_query, freshet, query, stream, as_view=False)
        disk = 0
        while wait([backfill], SAMPLE_SECONDS).not_done:
            disk = max(disk, disk_bytes(freshet.data))
        backfill.result()
        return [freshet.process.peak_memory_bytes() / MEGABYTE, disk / MEGABYTE]


def run(options: argparse.Namespace) -> None:
    print(f"{'':6}{'events':>12}{'memory MB':>11}{'disk MB':>9}")
    with running_kafka() as kafka:
        for name in options.queries:
            for events in [options.events, options.events * TIMES_AS_LONG]:
                memory, disk = peaks(kafka, read_queries()[name], events, options.memory)
                print(f"{name:6}{events:12,}{memory:11,.0f}{disk:9,.0f}")


def declare(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--queries", type=some_of(QUERIES), default=QUERIES, help="default: all four")
    add("--events", type=int, default=1_000_000, help="of the shorter stream")
    add("--memory", default="4G", help="Freshet's --memory")
    parser.set_defaults(run=run)
