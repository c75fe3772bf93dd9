"""The queries, and the topics that they read."""

import subprocess
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from lab.kafka import Kafka, Topic
from lab.paths import BUILD

HERE = Path(__file__).parent
GENERATOR = BUILD / "tools/benchmarks/nexmark/generate"
CORES = 2  # Also Flink's parallelism, and the partitions of a topic.
EVENTS_PER_ROUND = 50
RECORDS_PER_ROUND = {"person": 1, "auction": 3, "bid": 46}
COLUMNS = {
    "person": "id bigint, name text, email_address text, credit_card text, city text, state text,"
    " date_time timestamp, extra text",
    "auction": "id bigint, item_name text, description text, initial_bid bigint, reserve bigint,"
    " date_time timestamp, expires timestamp, seller bigint, category bigint, extra text",
    "bid": "auction bigint, bidder bigint, price bigint, channel text, url text,"
    " date_time timestamp, extra text",
}


class Failure(Exception):
    """One query went wrong on one engine; the others still run."""


@dataclass(frozen=True)
class Query:
    name: str
    reads: list[str]
    sql: str
    flink: str = ""
    postgres: str = ""
    time: str = ""
    compared: str = "SELECT * FROM answer"
    flink_answer: str = "SELECT * FROM answer"

    @property
    def flink_sql(self) -> str:
        return self.flink or self.sql


def read_queries() -> dict[str, Query]:
    entries = tomllib.loads((HERE / "queries.toml").read_text())
    fragments = entries.pop("fragments")
    for entry in entries.values():
        for text in {"sql", "flink"} & entry.keys():
            entry[text] = entry[text].format(**fragments)
    return {name: Query(name, **entry) for name, entry in entries.items()}


class Stream:
    """A topic for each kind of event that a query reads. They are empty until `produce`."""

    def __init__(self, kafka: Kafka, topics: dict[str, Topic], events: int, seed: int) -> None:
        self.kafka = kafka
        self.topics = topics
        self.size_bytes = 0
        self.microseconds_apart = 100
        self._seed = seed
        # With whole rounds for each partition, every partition's end is known beforehand.
        self._rounds = max(events // (EVENTS_PER_ROUND * CORES), 1) * CORES

    def partition_end(self, kind: str) -> int:
        return self._rounds * RECORDS_PER_ROUND[kind] // CORES

    def records(self) -> int:
        return sum(self.partition_end(kind) * CORES for kind in self.topics)

    def produce(self) -> None:
        numbers = [CORES, self._seed, self._rounds * EVENTS_PER_ROUND, self.microseconds_apart]
        names = [self.topics[kind].name if kind in self.topics else "-" for kind in COLUMNS]
        command = [str(GENERATOR), self.kafka.address, *map(str, numbers), *names]
        self.size_bytes = int(subprocess.check_output(command))


@contextmanager
def empty_stream(kafka: Kafka, kinds: Sequence[str], events: int, seed: int) -> Iterator[Stream]:
    with ExitStack() as cleanup:
        topics = {}
        for kind in kinds:
            topics[kind] = kafka.create_topic(CORES, retention_ms="-1")
            cleanup.callback(topics[kind].delete)
        yield Stream(kafka, topics, events, seed)
