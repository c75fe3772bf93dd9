"""Sinks to Kafka: each change once, through crashes and outages, and what is refused."""

import json
import random
import shutil
import time
from contextlib import closing

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import ConfigResource

from lab.kafka import Topic
from lab.process import LOOPBACK, free_port
from lab.waiting import eventually, meanwhile

PLAIN = "PLAIN ENCODE JSON"
UPSERT = "UPSERT ENCODE JSON"
BY_ID = "primary_key = 'id'"
TABLE = "CREATE TABLE t (id int PRIMARY KEY, note text)"


def parsed(payload):
    return None if payload is None else json.loads(payload)


def records(topic):
    return [(parsed(message.key()), parsed(message.value())) for message in topic.committed()]


def refusals(freshet):
    return [message for (message,) in freshet.rows("SELECT message FROM freshet.errors")]


def sink_error(freshet):
    return freshet.value("SELECT error FROM freshet.sinks") or ""


def test_each_row_arrives_once_through_crashes(freshet, kafka):
    source, target = kafka.create_topic(2), kafka.create_topic(3)
    chance, sent = random.Random(7), []

    def produce():
        numbers = range(len(sent), len(sent) + 100)
        source.send({"n": n} for n in numbers)
        sent.extend(numbers)

    freshet.run(
        source.create_source("s", "n bigint"),
        target.declare("SINK even AS SELECT n FROM s WHERE n % 2 = 0", PLAIN),
    )
    with meanwhile(produce, 0.02):
        for _ in range(6):
            time.sleep(chance.uniform(0.1, 1.5))  # The moment of the crash.
            freshet.crash()
    freshet.run("FLUSH")
    assert sorted(value["n"] for _, value in records(target)) == sent[::2]


def test_a_commit_that_only_kafka_remembers_is_not_repeated(freshet, kafka, tmp_path):
    topic = kafka.create_topic()
    freshet.run(
        TABLE, topic.declare("SINK out FROM t", UPSERT, f"{BY_ID}, commit.interval.ms = 60000")
    )
    freshet.run("INSERT INTO t VALUES (1, 'a')", "FLUSH", "INSERT INTO t VALUES (2, 'b')")
    freshet.kill()
    shutil.copytree(freshet.data, tmp_path / "undelivered")
    assert len(records(topic)) == 1
    freshet.start()
    freshet.run("FLUSH")
    freshet.kill()

    shutil.rmtree(freshet.data)
    shutil.copytree(tmp_path / "undelivered", freshet.data)
    freshet.start()
    freshet.run("INSERT INTO t VALUES (3, 'c')", "FLUSH")
    assert [key["id"] for key, _ in records(topic)] == [1, 2, 3]


def test_a_large_snapshot_is_partitioned_as_by_java(freshet, kafka):
    topic, reference = kafka.create_topic(5), kafka.create_topic(5)
    freshet.run(TABLE, "INSERT INTO t SELECT n, repeat('x', 200) FROM generate_series(1, 20000) n")
    freshet.run(topic.declare("SINK out FROM t", UPSERT, BY_ID), "FLUSH")
    placed = sorted((message.key(), message.partition()) for message in topic.committed())
    reference.producer = kafka.producer(partitioner="murmur2_random")
    reference.send_keyed((f'{{"id":{n}}}', b"") for n in range(1, 20001))
    assert placed == sorted(
        (message.key(), message.partition()) for message in reference.committed()
    )


def test_only_written_keys_are_deleted_and_under_their_own_bytes(freshet, kafka):
    topic = kafka.create_topic(max_message_bytes=2000)
    freshet.run(
        "CREATE TABLE t (id numeric PRIMARY KEY, note text)",
        topic.declare("SINK out FROM t", "UPSERT ENCODE CSV", BY_ID),
    )
    large = "repeat('x', 2000)"
    for change in [
        f"INSERT INTO t VALUES (1, {large})",
        "DELETE FROM t",
        "INSERT INTO t VALUES (2.5, 'a')",
        "UPDATE t SET id = 2.50",
        "UPDATE t SET note = 'b'",
        f"UPDATE t SET note = {large}",
        "UPDATE t SET id = 2.500, note = 'c'",
        "DELETE FROM t",
    ]:
        freshet.run(change)
    freshet.run("FLUSH")
    assert [(message.key(), message.value()) for message in topic.committed()] == [
        (b"2.5", b"2.5,a"),
        (b"2.5", None),
        (b"2.50", b"2.50,a"),
        (b"2.50", b"2.50,b"),
        (b"2.50", None),
        (b"2.500", b"2.500,c"),
        (b"2.500", None),
    ]
    assert ["too large" in message for message in refusals(freshet)] == [True, True]


def test_rows_up_to_the_topics_limit_are_taken(freshet, kafka):
    topic = kafka.create_topic(max_message_bytes=5000)
    freshet.run(TABLE, "INSERT INTO t SELECT n, repeat('x', n) FROM generate_series(1, 5100, 7) n")
    plain = "PLAIN ENCODE TEXT (force_append_only = 'true')"
    freshet.run(topic.declare("SINK out AS SELECT note FROM t", plain), "FLUSH")
    assert sorted(len(m.value()) for m in topic.committed()) == [*range(1, 5000 - 128 + 1, 7)]


def test_debezium_events(freshet, kafka):
    topic = kafka.create_topic(max_message_bytes=2000)
    freshet.run(TABLE, "INSERT INTO t VALUES (1, 'a')")
    freshet.run(topic.declare("SINK out FROM t", "DEBEZIUM ENCODE JSON", BY_ID))
    for note in ["b", "c" * 1000, "d" * 1000]:
        freshet.run(f"UPDATE t SET note = '{note}'")
    freshet.run("DELETE FROM t", "FLUSH")

    def brief(event):
        notes = [event[side] and event[side]["note"][0] for side in ["before", "after"]]
        assert abs(event["ts_ms"] / 1000 - time.time()) < 600
        assert event["source"] == {"connector": "freshet", "table": "out", "ts_ms": event["ts_ms"]}
        return event["op"], *notes

    assert [(key["id"], event and brief(event)) for key, event in records(topic)] == [
        (1, ("r", None, "a")),
        (1, ("u", "a", "b")),
        (1, ("u", "b", "c")),
        (1, ("d", "c", None)),  # Both rows would not fit one message.
        (1, ("c", None, "d")),
        (1, ("d", "d", None)),
        (1, None),
    ]


def test_an_outage_only_delays(freshet, private_kafka):
    topic = private_kafka.create_topic()
    impatient = f"{BY_ID}, properties.message.timeout.ms = 1000"
    freshet.run(TABLE, topic.declare("SINK out FROM t", UPSERT, impatient))
    freshet.run("INSERT INTO t VALUES (1, 'a')", "FLUSH")
    private_kafka.stop()
    freshet.run("INSERT INTO t VALUES (2, 'b')")
    eventually("the sink reports the outage", lambda: topic.name in sink_error(freshet))
    freshet.restart()
    freshet.run("INSERT INTO t VALUES (3, 'c')")
    private_kafka.start()
    eventually("the sink goes on", lambda: freshet.value("SELECT rows FROM freshet.sinks") == 3, 90)
    assert [key["id"] for key, _ in records(topic)] == [1, 2, 3]


def test_a_deleted_topic_is_awaited_and_not_made_anew(freshet, kafka):
    topic = kafka.create_topic()
    impatient = f"{BY_ID}, properties.message.timeout.ms = 1000"
    freshet.run(TABLE, topic.declare("SINK out FROM t", UPSERT, impatient))
    freshet.run("INSERT INTO t VALUES (1, 'a')", "FLUSH")
    topic.delete()
    freshet.run("INSERT INTO t VALUES (2, 'b')")
    eventually("the sink misses its topic", lambda: "does not exist" in sink_error(freshet))
    topic = kafka.create_topic(name=topic.name)
    freshet.run("FLUSH")
    assert [key["id"] for key, _ in records(topic)] == [2]


def test_a_lowered_limit_leaves_no_stale_key(freshet, kafka):
    topic = kafka.create_topic()
    freshet.run(TABLE, topic.declare("SINK out FROM t", UPSERT, BY_ID))
    freshet.run("INSERT INTO t VALUES (1, repeat('x', 3000))", "FLUSH")
    admin = kafka.admin()

    def resource(**settings):
        return ConfigResource("topic", topic.name, **settings)

    def limit():
        [answer] = admin.describe_configs([resource()]).values()
        return answer.result(30)["max.message.bytes"].value

    admin.alter_configs([resource(set_config={"max.message.bytes": "2000"})])
    eventually("the limit is lowered", lambda: limit() == "2000")
    freshet.run("INSERT INTO t VALUES (2, repeat('x', 3000))", "DELETE FROM t WHERE id = 1")
    eventually("the large row is refused", lambda: refusals(freshet))
    freshet.run("FLUSH")
    assert [(key["id"], bool(row)) for key, row in records(topic)] == [(1, True), (1, False)]


@pytest.mark.parametrize("ending", ["stop", "drop"])
def test_no_transaction_is_left_open(freshet, kafka, ending):
    topic = kafka.create_topic()
    slowly = f"{BY_ID}, properties.queue.buffering.max.messages = 1"
    freshet.run(TABLE, "INSERT INTO t SELECT n, '' FROM generate_series(1, 100000) n")
    freshet.run(topic.declare("SINK out FROM t", UPSERT, slowly))
    eventually("the snapshot is under way", lambda: topic.ends() != [0])
    if ending == "stop":
        assert freshet.stop() == 0
    else:
        freshet.run("DROP SINK out")
    assert records(topic) == []
    assert topic.ends()[0] < 4096  # It did not even finish its first batch of rows.
    if ending == "stop":
        freshet.start()


def test_a_topic_is_created_and_a_group_removed(freshet, kafka):
    topic = Topic(kafka, kafka.create_topic().name + "_new", 4)
    options = (
        f"{BY_ID}, properties.allow.auto.create.topics = 'true', topic.partitions = 4,"
        f" transactional.id.prefix = '{topic.name}', properties.compression.type = 'zstd'"
    )
    freshet.run(TABLE, "INSERT INTO t VALUES (1, 'a')")
    freshet.run(topic.declare("SINK out FROM t", UPSERT, options), "FLUSH")
    assert records(topic) == [({"id": 1}, {"id": 1, "note": "a"})]
    keyless = topic.declare("SINK keyless FROM t", f"{PLAIN} (force_append_only = 'true')")
    assert "is compacted" in freshet.error(keyless).message_primary

    def groups():
        admin = kafka.admin()
        return [group.id for group in admin.list_groups(timeout=30) if topic.name in group.id]

    [group] = groups()
    with closing(kafka.consumer(group_id=group)) as consumer:
        assert consumer.committed([TopicPartition(topic.name, 0)], 30)[0].offset > 0
    freshet.run("DROP SINK out")
    eventually("the group is gone", lambda: not groups())
    assert "ignored" not in freshet.process.log.read_text()


def test_what_create_refuses(freshet, kafka):
    topic = kafka.create_topic()
    freshet.run(TABLE)
    for form, options, cause in [
        (UPSERT, "scan.startup.mode = 'latest'", "unknown option"),
        (UPSERT, "commit.interval.ms = 'soon'", "commit.interval.ms"),
        (UPSERT, "topic.partitions = 2", "allow.auto.create.topics"),
        (UPSERT, "properties.transactional.id = 'mine'", "cannot set"),
        (UPSERT, "properties.partitioner = 'random'", "cannot set"),
        (UPSERT, "properties.plugin.library.paths = 'x'", "cannot set"),
        (UPSERT, "properties.enable.idempotence = 'false'", "enable.idempotence"),
        (UPSERT, "properties.acks = '1'", "acks"),
        (UPSERT, "properties.transaction.timeout.ms = 99000000", "timeout"),
        (f"{UPSERT} (schemas.enable = 'true')", "", "cannot set"),
        (f"{UPSERT} (timestamp.unit = 'millis')", "", "cannot set"),
        (f"{UPSERT} (colour = 'red')", "", "unknown option"),
        (f"{UPSERT} KEY ENCODE BYTES", "", "bytea"),
        ("UPSERT ENCODE AVRO", "", "needs a schema"),
        ("UPSERT ENCODE AVRO (schema = '\"long\"')", "", "only one column"),
        ("UPSERT ENCODE BYTES", "", "bytea"),
        ("DEBEZIUM ENCODE CSV", "", "two rows"),
        (
            f"UPSERT ENCODE AVRO (schema.registry = 'http://{LOOPBACK}:{free_port()}')",
            "",
            "registry",
        ),
    ]:
        statement = topic.declare(
            "SINK out FROM t", form, ", ".join(filter(None, [BY_ID, options]))
        )
        assert cause in freshet.error(statement).message_primary, statement

    missing = Topic(kafka, topic.name + "_missing", 1).declare("SINK out FROM t", UPSERT, BY_ID)
    assert "does not exist" in freshet.error(missing).message_primary
    bare = topic.declare("SINK out FROM t", UPSERT, BY_ID).partition(" FORMAT")[0]
    assert "needs FORMAT" in freshet.error(bare).message_primary
    assert freshet.rows("SELECT name FROM freshet.sinks") == []
