"""Compares an engine's answer with PostgreSQL's, row by row and as text."""

import json
from collections import Counter
from contextlib import closing

from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from benchmarks.nexmark.flink import running_flink
from benchmarks.nexmark.stream import COLUMNS, CORES, Failure, Query, Stream
from benchmarks.nexmark.timing import start_query
from lab.database import TextRow
from lab.freshet import running_freshet
from lab.kafka import REQUEST_SECONDS
from lab.postgres import Postgres


def copy_topic(stream: Stream, kind: str, postgres: Postgres) -> None:
    names = [column.split()[0] for column in COLUMNS[kind].split(", ")]
    postgres.run(f"CREATE TABLE {kind} ({COLUMNS[kind]})")
    with (
        closing(stream.kafka.consumer()) as consumer,
        postgres.connection.cursor().copy(f"COPY {kind} FROM STDIN") as copy,
    ):
        topic = stream.topics[kind].name
        consumer.assign([TopicPartition(topic, p, OFFSET_BEGINNING) for p in range(CORES)])
        for _ in range(stream.partition_end(kind) * CORES):
            message = consumer.poll(REQUEST_SECONDS)
            if message is None or message.error():
                raise Failure(f"could not read {kind} back from Kafka")
            record = json.loads(message.value())
            copy.write_row([record[name] for name in names])


def define_answer(postgres: Postgres, query: Query, stream: Stream) -> None:
    """Gives PostgreSQL the stream's records as they are in Kafka, and the view `answer`."""
    postgres.run("DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
    for kind in query.reads:
        copy_topic(stream, kind, postgres)
    postgres.run("ANALYZE", f"CREATE VIEW answer AS {query.postgres or query.sql}")


def compare(rows: Counter[TextRow], expected: Counter[TextRow]) -> str:
    if not expected:
        raise Failure("PostgreSQL's answer is empty, which proves nothing: use more --events")
    if rows != expected:
        missing, extra = expected - rows, rows - expected
        raise Failure(
            f"of {expected.total():,} rows, {missing.total():,} are missing and"
            f" {extra.total():,} are extra\n  missing: {next(iter(missing), None)}"
            f"\n  extra:   {next(iter(extra), None)}"
        )
    return f"{expected.total():,} rows, as PostgreSQL's"


def verify_freshet(query: Query, stream: Stream, is_live: bool, postgres: Postgres) -> str:
    with running_freshet() as freshet:
        start_query(freshet, query, stream, as_view=True)
        if is_live:
            stream.produce()
        freshet.run("FLUSH")
        answer = freshet.answer(query.compared)

    define_answer(postgres, query, stream)
    expected = postgres.answer("SELECT * FROM answer")
    if answer.columns != expected.columns:
        raise Failure(f"the columns are {answer.columns}, not {expected.columns}")
    return compare(Counter(answer.rows), Counter(expected.rows))


def verify_flink(query: Query, stream: Stream, state: str, postgres: Postgres) -> str:
    """Shows that Flink is asked the same question."""
    rows: Counter[TextRow] = Counter()
    with running_flink(state) as flink:
        flink.declare(query, stream)
        for change in flink.ask("show", query.sql):
            weight, *values = change.split("\t")
            rows[tuple(values)] += int(weight)

    define_answer(postgres, query, stream)
    return compare(rows, Counter(postgres.answer(query.flink_answer).rows))
