"""Sources on a real broker: what is read, where reading starts, and what goes wrong."""

import time
from contextlib import closing
from datetime import UTC, datetime

import pytest
from confluent_kafka import TopicPartition

from lab.process import LOOPBACK, free_port
from lab.waiting import eventually

KEPT = "CREATE MATERIALIZED VIEW kept AS SELECT * FROM events"


def numbered(ids):
    return [{"id": number} for number in ids]


def follow(freshet, topic, options=""):
    freshet.run(topic.create_source("events", "id bigint", options), KEPT)


def kept_ids(freshet):
    freshet.run("FLUSH")
    return sorted(number for (number,) in freshet.rows("SELECT id FROM kept"))


def complaint(freshet, statement):
    error = freshet.error(statement)
    return " ".join(filter(None, [error.message_primary, error.message_detail, error.message_hint]))


def warnings_of(freshet, query):
    warnings = []
    with closing(freshet.connect()) as connection:
        connection.add_notice_handler(
            lambda notice: warnings.append(f"{notice.message_primary} {notice.message_detail}")
        )
        connection.execute(query)
    return " ".join(warnings)


def test_every_spelling_gives_the_same_row(freshet, kafka):
    topic = kafka.create_topic()
    spellings = [
        '{"id":9007199254740993,"name":"Zoë","price":5.50,"at":"2024-03-01T10:00:00.25Z"}',
        '{"AT":"2024-03-01 11:00:00.25+01","Price":"5.50","NAME":"Zo\\u00eb",'
        '"Id":9007199254740993}',
        '\ufeff {"id":"9007199254740993", "name":"Zoë", "price":550e-2, "at":1709287200.25}\n',
        '{"x":[{"id":1}],"id":9007199254740993.0,"name":"Zoë","price":5.50,"at":"1709287200.25"}',
    ]
    topic.send([*spellings, None])
    columns = "id bigint, name text, price numeric, at timestamptz"
    freshet.run(topic.create_source("events", columns, "timestamp.unit = 'seconds'"), KEPT)

    row = (9007199254740993, "Zoë", "5.50", datetime(2024, 3, 1, 10, 0, 0, 250_000, UTC))
    assert freshet.rows("SELECT id, name, price::text, at FROM kept") == [row] * len(spellings)
    assert freshet.rows("SELECT * FROM freshet.errors") == []


def test_a_misfit_is_missing_only_where_its_column_is_read(freshet, kafka):
    topic = kafka.create_topic()
    freshet.run(topic.create_source("events", "id bigint, at timestamp"), KEPT)
    freshet.run("CREATE MATERIALIZED VIEW ids AS SELECT id FROM events")
    topic.send([{"id": 1, "at": 1709287200}, '{"x":tru,"id":2}', b"\xff", {"id": 4}])

    assert kept_ids(freshet) == [4]
    assert freshet.rows("SELECT id FROM ids ORDER BY id") == [(1,), (4,)]
    errors = freshet.rows("SELECT position, message, record FROM freshet.errors ORDER BY position")
    assert [error[0] for error in errors] == [f"{topic.name}:0:{offset}" for offset in range(3)]
    assert "timestamp.unit" in errors[0][1]
    assert errors[2][2] == "\\xff"

    assert freshet.rows("SELECT id FROM events ORDER BY id") == [(1,), (4,)]
    assert "3 bad records" in warnings_of(freshet, "SELECT * FROM events")


def test_only_committed_records_count(freshet, kafka):
    topic = kafka.create_topic(partitions=2)  # The second stays empty.
    topic.producer = producer = kafka.producer(transactional_id=topic.name)
    producer.init_transactions(60)
    follow(freshet, topic)
    for number, end in enumerate([producer.commit_transaction, producer.abort_transaction]):
        producer.begin_transaction()
        topic.send(numbered([number]), partition=0)
        end(60)
    eventually("both markers are written", lambda: topic.ends() == [4, 0])
    assert kept_ids(freshet) == [0]

    producer.begin_transaction()
    topic.send(numbered([2]), partition=0)
    assert kept_ids(freshet) == [0]
    assert freshet.rows("SELECT id FROM events") == [(0,)]
    producer.commit_transaction(60)
    eventually("the commit shows", lambda: kept_ids(freshet) == [0, 2])


def test_every_codec_is_read(freshet, kafka):
    topic = kafka.create_topic()
    for index, codec in enumerate(["none", "gzip", "snappy", "lz4", "zstd"]):
        topic.producer = kafka.producer(compression_type=codec, linger_ms=100)
        topic.send(numbered(range(index * 300, (index + 1) * 300)))
    follow(freshet, topic)
    assert kept_ids(freshet) == list(range(1500))


def test_a_record_larger_than_a_fetch_is_read(start_freshet, kafka):
    freshet = start_freshet("--memory", "128M")
    topic = kafka.create_topic(max_message_bytes=8_000_000)
    topic.producer = kafka.producer(message_max_bytes=8_000_000)
    topic.send([{"id": 1, "filling": "x" * 5_000_000}, {"id": 2}])
    follow(freshet, topic)
    assert kept_ids(freshet) == [1, 2]


def test_a_backlog_that_expands_a_thousandfold_is_read_within_memory(start_freshet, kafka):
    freshet = start_freshet("--memory", "128M")
    topic = kafka.create_topic()
    topic.producer = kafka.producer(compression_type="zstd", linger_ms=100)
    filling = "x" * 20_000
    topic.send(f'{{"id":{number},"filling":"{filling}"}}' for number in range(20_000))
    follow(freshet, topic)
    assert kept_ids(freshet) == list(range(20_000))
    assert freshet.process.peak_memory_bytes() < 128 << 20


def test_added_partitions_are_read_from_their_beginning(freshet, kafka):
    topic = kafka.create_topic()
    follow(freshet, topic, "scan.startup.mode = 'latest'")
    topic.grow(2)
    topic.send(numbered([1]), partition=1)
    eventually("it is noticed unasked", lambda: freshet.rows("SELECT * FROM kept") == [(1,)])

    freshet.kill()
    topic.grow(4)
    topic.send(numbered([2]), partition=3)
    freshet.start()
    assert kept_ids(freshet) == [1, 2]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("scan.startup.mode = 'earliest'", [1, 2, 3, 4]),
        ("scan.startup.mode = 'latest'", [4]),
        ("scan.startup.mode = 'timestamp', scan.startup.timestamp.millis = '2000'", [3, 4]),
    ],
)
def test_the_start_is_fixed_when_the_source_is_created(freshet, kafka, options, expected):
    topic = kafka.create_topic(partitions=2, retention_ms=-1)
    topic.send(numbered([1]), partition=0, timestamp_ms=1000)
    topic.send(numbered([2]), partition=1, timestamp_ms=1999)
    topic.send(numbered([3]), partition=0, timestamp_ms=2000)
    freshet.run(topic.create_source("events", "id bigint", options))
    topic.send(numbered([4]), partition=1)
    freshet.crash()

    freshet.run(KEPT)
    assert kept_ids(freshet) == expected
    assert freshet.rows("SELECT id FROM events ORDER BY id") == [(number,) for number in expected]


def test_records_lost_to_retention_halt_the_view(freshet, kafka):
    topic = kafka.create_topic(retention_ms=-1)
    topic.send(numbered([1]))
    follow(freshet, topic)
    freshet.kill()
    topic.send(numbered([2, 3]))
    topic.delete_records(before=2)
    freshet.start()

    assert "no longer retains offsets 1 to 1" in complaint(freshet, "FLUSH")
    assert freshet.rows("SELECT * FROM kept") == [(1,)]
    assert freshet.rows("SELECT * FROM events") == [(3,)]


def test_a_replaced_topic_halts_the_view(freshet, kafka):
    topic = kafka.create_topic()
    topic.send(numbered([1, 2, 3]))
    follow(freshet, topic)
    topic.delete()
    assert "does not exist" in complaint(freshet, "FLUSH")
    kafka.create_topic(name=topic.name).send(numbered([4]))

    eventually("it is reported", lambda: "replaced" in warnings_of(freshet, "SELECT * FROM kept"))
    assert freshet.value("SELECT count(*) FROM kept") == 3


def test_durable_offsets_reach_the_consumer_group(freshet, kafka):
    topic = kafka.create_topic()
    topic.send(numbered(range(5)))
    follow(freshet, topic, f"properties.group.id = '{topic.name}'")
    topic.send(numbered(range(2)))
    with closing(kafka.consumer(group_id=topic.name)) as monitor:
        partitions = [TopicPartition(topic.name, 0)]
        eventually("they are committed", lambda: monitor.committed(partitions, 60)[0].offset == 7)


def test_mistakes_fail_the_create_and_are_named(freshet, kafka):
    topic = kafka.create_topic()
    create = topic.create_source("events", "id bigint")
    missing = f"{topic.name}_missing"
    assert missing in complaint(freshet, create.replace(topic.name, missing))
    assert missing not in kafka.admin().list_topics(timeout=60).topics
    assert 'Did you mean "topic"?' in complaint(freshet, create.replace("topic =", "topik ="))

    nowhere = f"{LOOPBACK}:{free_port()}"
    with_password = topic.create_source(
        "events",
        "id bigint",
        "properties.security.protocol = 'sasl_plaintext', properties.sasl.mechanism = 'PLAIN',"
        " properties.sasl.username = 'me', properties.sasl.password = 'hunter2'",
    )
    started = time.monotonic()
    refusal = complaint(freshet, with_password.replace(kafka.address, nowhere))
    assert time.monotonic() - started < 15
    assert nowhere in refusal
    assert "hunter2" not in refusal + freshet.process.log_tail()
    freshet.run(create)


def test_reads_go_on_through_an_outage(freshet, private_kafka):
    topic = private_kafka.create_topic()
    topic.send(numbered([1]))
    follow(freshet, topic)
    private_kafka.stop()
    eventually(
        "the outage is shown",
        lambda: private_kafka.address in warnings_of(freshet, "SELECT * FROM kept"),
    )
    freshet.restart()
    assert freshet.rows("SELECT * FROM kept") == [(1,)]

    private_kafka.start()
    topic.send(numbered([2]))
    assert kept_ids(freshet) == [1, 2]
    eventually("the outage is over", lambda: not warnings_of(freshet, "SELECT * FROM kept"))


def test_a_limit_stops_the_reading_of_a_source(freshet, kafka):
    topic = kafka.create_topic(partitions=1)
    topic.send([*({"n": n} for n in range(50_000)), "broken"])
    freshet.run(topic.create_source("ticks", "n integer"))
    warnings = []
    freshet.connection.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
    assert freshet.rows("SELECT * FROM ticks LIMIT 2") == [(0,), (1,)]
    assert warnings == []
    assert freshet.value("SELECT count(*) FROM ticks") == 50_000
    assert "1 bad record" in warnings[0]


def test_a_list_of_topics_is_one_source(freshet, kafka):
    first, second = kafka.create_topic(), kafka.create_topic(2)
    listed = f"topic.list = '{first.name};{second.name}'"
    source = first.create_source("s", "n int").replace(f"topic = '{first.name}'", listed)
    freshet.run(source, "CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM s")
    first.send([{"n": 1}])
    second.send([{"n": 2}], partition=1)
    freshet.run("FLUSH")
    freshet.crash()
    second.send([{"n": 4}], partition=0)
    freshet.run("FLUSH")
    assert freshet.value("SELECT * FROM total") == 7
    both = freshet.error(first.create_source("both_ways", "n int", listed))
    assert "more than one of" in both.message_primary
