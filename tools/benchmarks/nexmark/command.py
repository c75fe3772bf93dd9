"""tools/bench nexmark: runs each query on each engine, and prints the table."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from statistics import geometric_mean

import psycopg

from benchmarks.nexmark.answers import verify_flink, verify_freshet
from benchmarks.nexmark.stream import CORES, Failure, Query, Stream, empty_stream, read_queries
from benchmarks.nexmark.timing import Figures, time_flink, time_freshet
from lab.kafka import Kafka, running_kafka
from lab.postgres import Postgres, running_postgres

ENGINES = ["freshet", "flink"]
MODES = ["backfill", "live"]
TIMED_EVENTS = 5_000_000
VERIFIED_EVENTS = 200_000
VERIFIED_MICROSECONDS_APART = 1000  # No two events then have one time, so no ranking has a tie.
# People and auctions are 8% of a stream: too few to time, unless it is longer.
LENGTH_WITHOUT_BIDS = 6


class Report:
    """Prints a line as each result comes in, and the means at the end."""

    def __init__(self) -> None:
        self.failed: list[str] = []
        self._figures: dict[tuple[str, str], dict[str, Figures]] = {}

    @contextmanager
    def line(self, query: Query, mode: str, engine: str) -> Iterator[None]:
        print(f"{query.name:6}{mode:10}{engine:9}", end="")
        try:
            yield
        except (Failure, psycopg.Error) as error:
            self.failed.append(f"{query.name} ({mode}, {engine})")
            print(f"FAILED: {error}")

    @staticmethod
    def print_heading() -> None:
        print(f"{'':25}{'events':>11}{'per second':>13}{'per CPU-s':>13}{'peak MB':>9}")

    def add(self, query: Query, mode: str, engine: str, events: int, figures: Figures) -> None:
        print("{:11,}{:13,.0f}{:13,.0f}{:9,.0f}".format(events, *astuple(figures)))
        self._figures.setdefault((mode, engine), {})[query.name] = figures

    def print_ratios(self, mode: str) -> None:
        ours, theirs = self._figures[mode, "freshet"], self._figures[mode, "flink"]
        print(f"\n{'Freshet / Flink, ' + mode:36}{'per second':>13}{'per CPU-s':>13}{'memory':>9}")
        ratios = {}
        for name in ours:
            pairs = zip(astuple(ours[name]), astuple(theirs[name]), strict=True)
            ratios[name] = [our / their for our, their in pairs]
        columns = list(zip(*ratios.values(), strict=True))
        ratios["geometric mean"] = [geometric_mean(column) for column in columns]
        for name, row in ratios.items():
            print("{:36}{:13.2f}{:13.2f}{:9.2f}".format(name, *row))


class Nexmark:
    def __init__(self, kafka: Kafka, options: argparse.Namespace) -> None:
        self.report = Report()
        self._kafka = kafka
        self._options = options

    def time(self, query: Query) -> None:
        options = self._options
        for mode, engine, stream, backlog in self._runs(query, options.events or TIMED_EVENTS):
            os.sync()  # The broker's writes so far must not slow an engine's.
            with self.report.line(query, mode, engine):
                is_live = mode == "live"
                if engine == "freshet":
                    figures = time_freshet(query, stream, is_live, options.views)
                else:
                    figures = time_flink(query, stream, is_live, backlog, options.flink_state)
                self.report.add(query, mode, engine, stream.records(), figures)

    def verify(self, query: Query, postgres: Postgres) -> None:
        options = self._options
        for mode, engine, stream, _ in self._runs(query, options.events or VERIFIED_EVENTS):
            if engine == "freshet":
                with self.report.line(query, mode, engine):
                    print(verify_freshet(query, stream, mode == "live", postgres))
            elif mode == "backfill" and not query.flink:
                with self.report.line(query, mode, engine):
                    print(verify_flink(query, stream, options.flink_state, postgres))

    def _runs(self, query: Query, events: int) -> Iterator[tuple[str, str, Stream, Stream]]:
        """Each mode and engine, with the stream to read and a full one. A live run's is empty."""
        events *= 1 if "bid" in query.reads else LENGTH_WITHOUT_BIDS
        shape = (self._kafka, query.reads, events, self._options.seed)
        with empty_stream(*shape) as backlog:
            if self._options.verify:
                backlog.microseconds_apart = VERIFIED_MICROSECONDS_APART
            backlog.produce()
            for mode in self._options.modes:
                for engine in self._options.engines:
                    if mode == "backfill":
                        yield mode, engine, backlog, backlog
                    else:
                        with empty_stream(*shape) as stream:
                            stream.microseconds_apart = backlog.microseconds_apart
                            yield mode, engine, stream, backlog


def run(options: argparse.Namespace) -> None:
    queries = [read_queries()[name] for name in options.queries]
    options.engines = options.engines or (["freshet"] if options.verify else ENGINES)
    with running_kafka() as kafka:
        nexmark = Nexmark(kafka, options)
        if options.verify:
            with running_postgres("fsync=off") as postgres:
                for query in queries:
                    nexmark.verify(query, postgres)
        else:
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])  # Engines inherit it.
            nexmark.report.print_heading()
            for query in queries:
                nexmark.time(query)

    if nexmark.report.failed:
        sys.exit(f"FAILED: {', '.join(nexmark.report.failed)}")
    if not options.verify and len(options.engines) == len(ENGINES):
        for mode in options.modes:
            nexmark.report.print_ratios(mode)


def some_of(choices: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        chosen = text.split(",")
        if not set(chosen) <= set(choices):
            raise argparse.ArgumentTypeError(f"choose from {','.join(choices)}")
        return [choice for choice in choices if choice in chosen]

    return parse


def declare(parser: argparse.ArgumentParser) -> None:
    queries = list(read_queries())
    add = parser.add_argument
    add("--verify", action="store_true", help="compare every row with PostgreSQL's; time nothing")
    add("--queries", type=some_of(queries), default=queries, help="such as q0,q4; default: all")
    add("--modes", type=some_of(MODES), default=MODES, help="default: backfill,live")
    add("--engines", type=some_of(ENGINES), help="default: freshet,flink; to verify, freshet")
    add("--events", type=int, help=f"default: {TIMED_EVENTS:,}; to verify, {VERIFIED_EVENTS:,}")
    add("--views", action="store_true", help="Freshet stores each result in a materialized view")
    add("--flink-state", choices=["rocksdb", "heap"], default="rocksdb")
    add("--seed", type=int, default=1)
    parser.set_defaults(run=run)
