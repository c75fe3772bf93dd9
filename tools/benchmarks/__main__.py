"""Measures Freshet beside its peers. docs/performance.md has the method."""

import argparse
import signal
import subprocess

from benchmarks import (
    busy_reads,
    capture,
    catalogs,
    changes,
    connections,
    copying,
    formats,
    pipeline,
    pulling,
    serving,
    subscribing,
    windowed_state,
)
from benchmarks.ksql import command as ksql
from benchmarks.nexmark import command as nexmark
from benchmarks.tpch import command as tpch
from lab.paths import ROOT


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="BENCHMARK")
    nexmark.declare(commands.add_parser("nexmark", help="streaming queries beside Flink"))
    windowed_state.declare(commands.add_parser("state", help="memory and disk as a stream goes on"))
    pipeline.declare(commands.add_parser("pipeline", help="Kafka to Kafka beside Flink"))
    ksql.declare(commands.add_parser("ksql", help="a join and a sum beside Kafka Streams"))
    tpch.declare(commands.add_parser("tpch", help="complex views beside PostgreSQL"))
    changes.declare(commands.add_parser("changes", help="a small change as the data grows"))
    serving.declare_reads(commands.add_parser("reads", help="reads and inserts beside PostgreSQL"))
    pulling.declare(commands.add_parser("pull", help="pull queries over HTTP beside the SQL port"))
    busy_reads.declare(commands.add_parser("busy-reads", help="reads during full-speed ingest"))
    catalogs.declare(commands.add_parser("catalogs", help="clients' questions of a large catalog"))
    copying.declare(commands.add_parser("copy", help="COPY in and out beside PostgreSQL"))
    capture.declare(commands.add_parser("cdc", help="capture beside PostgreSQL's own subscriber"))
    formats.declare(commands.add_parser("formats", help="Avro and Protobuf beside JSON"))
    serving.declare_freshness(commands.add_parser("freshness", help="from Kafka to a view"))
    subscribing.declare(commands.add_parser("subscribe", help="from an INSERT to subscribers"))
    serving.declare_idle(commands.add_parser("idle", help="the cost of a server with no work"))
    connections.declare(commands.add_parser("connections", help="the cost of idle connections"))
    parser.add_argument("--no-build", action="store_true", help="use the programs as they are")
    options = parser.parse_args()

    if not options.no_build:
        targets = ["freshet", "tools/benchmarks/nexmark/generate"]
        subprocess.run([ROOT / "tools/build", *targets], check=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Stop the servers then too.
    options.run(options)


if __name__ == "__main__":
    main()
