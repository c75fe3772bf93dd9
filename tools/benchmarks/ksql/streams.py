"""Kafka Streams in one JVM, driven through Streams.java."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.jvm import Jvm, running_java
from benchmarks.ksql.shop import Shop
from benchmarks.nexmark.flink import TUNING
from benchmarks.nexmark.stream import CORES
from lab import maven
from lab.kafka import REQUEST_SECONDS, Kafka, Topic
from lab.paths import scratch

ARTIFACTS = [
    "org.apache.kafka:kafka-streams:4.1.2",  # It brings Jackson.
    "org.slf4j:slf4j-simple:1.7.36",
]
# If you find a setting that makes it faster at equal guarantees, add it.
SETTINGS = {
    "processing.guarantee": "exactly_once_v2",
    "commit.interval.ms": 10_000,
    "num.stream.threads": CORES,
    "statestore.cache.max.bytes": 256 * 2**20,
    "topology.optimization": "all",  # A table's topic is its own change log.
    "buffered.records.per.partition": 50_000,
    **{f"consumer.{name}": value for name, value in TUNING["consumer"].items()},
    **{f"producer.{name}": value for name, value in TUNING["producer"].items()},
}


class KafkaStreams(Jvm):
    @contextmanager
    def query(self, name: str, shop: Shop, output: Topic, percent: int) -> Iterator[Iterator[str]]:
        """Enters once it runs. What it gives ends when so much of the orders is committed."""
        inputs = " ".join(shop.topics[each].name for each in ("customers", "orders"))
        orders = shop.counts["orders"] * percent // 100
        try:
            answer = self.ask(name, f"{inputs} {output.name} {orders}")
            next(answer)
            yield answer
        finally:
            delete_change_logs(output)


def delete_change_logs(output: Topic) -> None:
    """The application's id, with which their names begin, is its output's name."""
    admin = output.kafka.admin()
    for name in admin.list_topics(timeout=REQUEST_SECONDS).topics:
        if name.startswith(f"{output.name}-"):
            admin.delete_topics([name])[name].result(REQUEST_SECONDS)


@contextmanager
def running_streams(kafka: Kafka) -> Iterator[KafkaStreams]:
    with scratch() as home:
        jars = maven.class_path(ARTIFACTS)
        source = Path(__file__).parent / "Streams.java"
        subprocess.run(["javac", "-proc:none", "-cp", jars, "-d", home, source], check=True)
        settings = {**SETTINGS, "bootstrap.servers": kafka.address, "state.dir": home / "state"}
        flags = [*TUNING["java"], *TUNING["rocksdb"]["java"], f"-Djava.io.tmpdir={home}"]
        arguments = [f"{name}={value}" for name, value in settings.items()]
        command = ["java", *flags, "-cp", f"{home}:{jars}", "Streams", *arguments]
        with running_java(command, home / "streams.log") as jvm:
            yield KafkaStreams(jvm, home / "streams.log")
