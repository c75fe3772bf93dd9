"""Times one query on one engine, over a backlog or while its events are being produced."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from benchmarks.nexmark.flink import running_flink
from benchmarks.nexmark.stream import COLUMNS, Failure, Query, Stream
from lab.freshet import Freshet, running_freshet

MEGABYTE = 2**20
# A cheap query needs more events than a costly one before the JVM has compiled it.
WARM_UP_PERCENTS = [10, 30, 90]
WARM_AFTER_CPU_SECONDS = 45
# For an engine to open its consumers, before a live run's clock starts.
SETTLE_SECONDS = 3
TIME = {
    "": "",
    "event": ", WATERMARK FOR date_time AS date_time - interval '4 seconds'",
    "processing": ", seen timestamptz AS proctime()",
}


class Meter(Protocol):
    def cpu_seconds(self) -> float: ...

    def peak_memory_bytes(self) -> int: ...


@dataclass(frozen=True)
class Figures:
    events_per_second: float
    events_per_cpu_second: float
    peak_megabytes: float


def loopback_bytes() -> int:
    return int(Path("/proc/net/dev").read_text().split(" lo:")[1].split()[0])


def measure(engine: Meter, stream: Stream, is_live: bool, finish: Callable[[], object]) -> Figures:
    """Charges the engine from now until `finish` returns. A live stream is produced meanwhile."""
    if is_live:
        time.sleep(SETTLE_SECONDS)
    started, cpu_before, carried_before = time.monotonic(), engine.cpu_seconds(), loopback_bytes()
    if is_live:
        stream.produce()
    finish()
    wall_seconds = time.monotonic() - started
    cpu_seconds = max(engine.cpu_seconds() - cpu_before, 0.01)  # One tick of the kernel's count.

    # A blackhole shows nothing, so see at least that the input left the broker in time.
    fetched = loopback_bytes() - carried_before - (stream.size_bytes if is_live else 0)
    if fetched < stream.size_bytes:
        raise Failure(f"it finished after at most {fetched:,} of {stream.size_bytes:,} bytes")
    return Figures(
        events_per_second=stream.records() / wall_seconds,
        events_per_cpu_second=stream.records() / cpu_seconds,
        peak_megabytes=engine.peak_memory_bytes() / MEGABYTE,
    )


def start_query(freshet: Freshet, query: Query, stream: Stream, as_view: bool) -> None:
    for kind in query.reads:
        freshet.run(stream.topics[kind].create_source(kind, COLUMNS[kind] + TIME[query.time]))
    if as_view:
        freshet.run(f"CREATE MATERIALIZED VIEW answer AS {query.sql}")
    else:
        freshet.run(f"CREATE SINK answer AS {query.sql} WITH (connector = 'blackhole')")


def time_freshet(query: Query, stream: Stream, is_live: bool, as_view: bool) -> Figures:
    with running_freshet() as freshet:

        def finish() -> None:
            if not is_live:
                start_query(freshet, query, stream, as_view)
            freshet.run("FLUSH")

        if is_live:
            start_query(freshet, query, stream, as_view)
        return measure(freshet.process, stream, is_live, finish)


def time_flink(query: Query, stream: Stream, is_live: bool, backlog: Stream, state: str) -> Figures:
    """The query first runs untimed over part of `backlog`."""
    with running_flink(state) as flink:
        for percent in WARM_UP_PERCENTS:
            flink.declare(query, backlog, percent)
            list(flink.ask("run", query.flink_sql))
            if flink.cpu_seconds() > WARM_AFTER_CPU_SECONDS:
                break
        flink.declare(query, stream)
        job = flink.ask("run", query.flink_sql)
        next(job)  # It is running.
        return measure(flink, stream, is_live, lambda: list(job))
