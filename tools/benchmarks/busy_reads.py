"""How long a read by key takes while Freshet ingests a backlog as fast as it can."""

import argparse
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.nexmark.stream import empty_stream, read_queries
from benchmarks.nexmark.timing import start_query
from benchmarks.serving import load
from lab.freshet import running_freshet
from lab.kafka import running_kafka

KEYS = 1_000_000
READ = "SELECT orders, spent FROM spend WHERE customer = %s"


def measure(options: argparse.Namespace) -> None:
    query = read_queries()[options.query]
    with (
        running_kafka() as kafka,
        empty_stream(kafka, query.reads, options.events, seed=1) as stream,
        running_freshet() as freshet,
        freshet.connect(prepare_threshold=0) as reader,
        ThreadPoolExecutor() as pool,
    ):
        stream.produce()
        load(freshet, KEYS)
        delays = []
        began = time.monotonic()
        ingest = pool.submit(start_query, freshet, query, stream, as_view=True)
        while not ingest.done():
            started = time.monotonic()
            reader.execute(READ, [random.randint(1, KEYS)]).fetchall()
            delays.append((time.monotonic() - started) * 1000)
            time.sleep(0.001)
        ingest.result()
        rate = stream.records() / (time.monotonic() - began)

    percentiles = statistics.quantiles(delays, n=100, method="inclusive")
    print(
        f"{len(delays):,} reads while {options.query} took {rate:,.0f} events a second:"
        f" p50 {percentiles[49]:.2f} ms, p99 {percentiles[98]:.2f} ms, at most {max(delays):.1f} ms"
    )


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--query", default="q4", choices=read_queries())
    parser.add_argument("--events", type=int, default=5_000_000)
    parser.set_defaults(run=measure)
