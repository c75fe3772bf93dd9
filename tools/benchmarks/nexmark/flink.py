"""Flink in one JVM, driven through Flink.java."""

import re
import subprocess
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.jvm import Jvm, running_java
from benchmarks.nexmark.stream import COLUMNS, CORES, HERE, Query, Stream
from lab import maven
from lab.paths import scratch

VERSION = "2.2.1"
ARTIFACTS = [
    f"org.apache.flink:flink-clients:{VERSION}",
    f"org.apache.flink:flink-statebackend-rocksdb:{VERSION}",
    f"org.apache.flink:flink-connector-base:{VERSION}",
    f"org.apache.flink:flink-json:{VERSION}",
    f"org.apache.flink:flink-table-api-java-bridge:{VERSION}",
    f"org.apache.flink:flink-table-runtime:{VERSION}",
    f"org.apache.flink:flink-table-planner-loader:{VERSION}",
    "org.apache.flink:flink-connector-kafka:5.0.0-2.2",
    "org.slf4j:slf4j-simple:1.7.36",
]
TUNING = tomllib.loads((HERE / "flink.toml").read_text())
TYPES = {"bigint": "BIGINT", "text": "STRING", "timestamp": "TIMESTAMP(3)"}
TIME = {
    "": "",
    "event": ", WATERMARK FOR date_time AS date_time - INTERVAL '4' SECOND",
    "processing": ", seen AS PROCTIME()",
}


def columns_in_use(query: Query, kind: str) -> str:
    """Flink's connector decodes every column that it is told of, so it is told of no others."""
    words = set(re.findall(r"\w+", query.flink_sql))
    declared = [column.split() for column in COLUMNS[kind].split(", ")]
    return ", ".join(f"{name} {TYPES[type_name]}" for name, type_name in declared if name in words)


def connector_options(stream: Stream, kind: str, percent: int) -> str:
    end = stream.partition_end(kind) * percent // 100
    ends = ";".join(f"partition:{partition},offset:{end}" for partition in range(CORES))
    options = {
        "connector": "kafka",
        "format": "json",
        "topic": stream.topics[kind].name,
        "scan.startup.mode": "earliest-offset",
        "scan.bounded.mode": "specific-offsets",
        "scan.bounded.specific-offsets": ends,
        "properties.bootstrap.servers": stream.kafka.address,
        **{f"properties.{name}": value for name, value in TUNING["consumer"].items()},
    }
    return ", ".join(f"'{name}' = '{value}'" for name, value in options.items())


class Flink(Jvm):
    def declare(self, query: Query, stream: Stream, percent: int = 100) -> None:
        """Declares tables that end after this much of the stream, whether or not it exists yet."""
        for kind in query.reads:
            columns, options = columns_in_use(query, kind), connector_options(stream, kind, percent)
            list(self.ask("ddl", f"DROP TABLE IF EXISTS {kind}"))
            columns += TIME[query.time]
            list(self.ask("ddl", f"CREATE TABLE {kind} ({columns}) WITH ({options})"))


def java_command(home: Path, state: str) -> list[str]:
    jars = maven.class_path(ARTIFACTS)
    javac = ["javac", "-proc:none", "-cp", jars, "-d", str(home), str(HERE / "Flink.java")]
    subprocess.run(javac, check=True)

    java_flags = [*TUNING["java"], *TUNING[state]["java"], f"-Djava.io.tmpdir={home}"]
    settings = {
        **TUNING["settings"],
        **TUNING[state]["settings"],
        "parallelism.default": CORES,
        "execution.checkpointing.dir": (home / "checkpoints").as_uri(),
    }
    arguments = [f"{name}={value}" for name, value in settings.items()]
    return ["java", *java_flags, "-cp", f"{home}:{jars}", "Flink", *arguments]


@contextmanager
def running_flink(state: str) -> Iterator[Flink]:
    """`state` names a section of flink.toml."""
    with scratch() as home, running_java(java_command(home, state), home / "flink.log") as jvm:
        yield Flink(jvm, home / "flink.log")
