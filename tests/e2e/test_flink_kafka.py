"""Flink's tables on Kafka: their options, and the very bytes of their formats."""

import json
import struct
import uuid
from contextlib import closing

import pytest
from confluent_kafka import TopicPartition

from lab.payloads import avro
from lab.registry import framed
from lab.waiting import eventually

JSON = {"format": "json"}
LENIENT = JSON | {"json.ignore-parse-errors": "true"}
TERSE = JSON | {"json.encode.ignore-null-fields": "true"}
CSV = {"format": "csv"}
DEBEZIUM = {"format": "debezium-json"}
UPSERTS = {
    "connector": "upsert-kafka",
    "scan.startup.mode": None,
    "key.format": "json",
    "value.format": "json",
}
KEYED = "id INT, note STRING, PRIMARY KEY (id) NOT ENFORCED"


class Tables:
    """A session in Flink's dialect, which declares tables on new topics."""

    def __init__(self, freshet, kafka):
        self.freshet = freshet
        self.kafka = kafka
        self.run("SET sql_dialect = 'flink'")

    def run(self, *statements):
        self.freshet.run(*statements)

    def rows(self, query):
        return sorted(self.freshet.rows(query), key=repr)

    def definition(self, name, columns, options, topic):
        """An option of None is left out."""
        usual = {
            "connector": "kafka",
            "topic": topic.name,
            "properties.bootstrap.servers": topic.kafka.address,
            "scan.startup.mode": "earliest-offset",
        }
        listed = [f"'{k}' = '{v}'" for k, v in (usual | options).items() if v is not None]
        return f"CREATE TABLE {name} ({columns}) WITH ({', '.join(listed)})"

    def table(self, name, columns, options, topic=None):
        topic = topic or self.kafka.create_topic()
        self.run(self.definition(name, columns, options, topic))
        return topic

    def written(self, topic):
        self.run("FLUSH")
        return [(message.key(), message.value()) for message in topic.committed()]

    def copied(self, columns, messages, reading, writing):
        """The values that a job writes for these."""
        name = f"t{uuid.uuid4().hex[:8]}"
        self.table(name, columns, reading).send(messages)
        out = self.table(f"{name}_out", columns, writing)
        self.run(f"INSERT INTO {name}_out SELECT * FROM {name}")
        return [value.decode() for _, value in self.written(out)]

    def errors(self):
        """The messages of freshet.errors, by the place of their records."""
        with self.freshet.connect() as native:
            return dict(native.execute("SELECT position, message FROM freshet.errors").fetchall())

    def bad_offsets(self):
        return sorted(int(position.rsplit(":")[-1]) for position in self.errors())

    def crash(self):
        self.freshet.crash()
        self.run("SET sql_dialect = 'flink'")


@pytest.fixture
def tables(freshet, kafka):
    return Tables(freshet, kafka)


def event(op, before=None, after=None, **more):
    return {"before": before, "after": after, "op": op} | more


def test_json_is_spelled_as_java_spells_it(tables):
    columns = (
        "t TINYINT, i INT, f FLOAT, g DOUBLE, d DECIMAL(20, 10), s STRING, v VARCHAR(2), b BOOLEAN,"
        " dt DATE, tm TIME, ts TIMESTAMP(3), lz TIMESTAMP_LTZ(6), y BYTES,"
        " aa ARRAY<ARRAY<INT>>, m MAP<STRING, DOUBLE>, r ROW<x INT, w STRING>"
    )
    spellings = {
        '{"t":" -128 ","i":-7.9,"f":123456789,"g":1e7}': (
            '{"t":-128,"i":-7,"f":1.23456792E8,"g":1.0E7}'
        ),
        '{"f":1e50,"g":"NaN"}': '{"f":"Infinity","g":"NaN"}',
        '{"f":-0.0,"g":4.9e-324}': '{"f":-0.0,"g":4.9E-324}',
        '{"f":"0.001f","g":9999999}': '{"f":0.001,"g":9999999.0}',
        '{"d":0.00000001}': '{"d":1E-8}',
        '{"d":" 1200 "}': '{"d":1.2E+3}',
        '{"d":-0.00000000004}': '{"d":0}',
        '{"d":1e10,"i":1}': '{"i":1}',
        r'{"s":"\u001f😀é\/"}': r'{"s":"\u001F\uD83D\uDE00é/"}',
        '{"s":"a\tb"}': r'{"s":"a\tb"}',
        '{"s":{"a": [1.50, -0, "\\u00e9"]}}': r'{"s":"{\"a\":[1.5,0,\"é\"]}"}',
        '{"s":1.50,"v":"long","b":" True"}': '{"s":"1.50","v":"long","b":true}',
        '{"S":"other case","b":1}': '{"b":false}',
        '{"dt":"+12024-01-01","tm":"10:00:00.5"}': '{"dt":"+12024-01-01","tm":"10:00:00"}',
        '{"ts":"1969-12-31 23:59:59.9999"}': '{"ts":"1969-12-31 23:59:59.999"}',
        '{"lz":"2024-02-29 24:00:00Z","y":"AP8="}': '{"lz":"2024-03-01 00:00:00Z","y":"AP8="}',
        '{"aa":[[1],[2,3],null,[]]}': '{"aa":[[1],[2,3],null,[]]}',
        '{"m":{"a":1,"b":null},"r":{"X":1,"w":2}}': '{"m":{"a":1.0,"b":null},"r":{"w":"2"}}',
        "{}": "{}",
    }
    assert tables.copied(columns, spellings, JSON, TERSE) == list(spellings.values())
    assert tables.bad_offsets() == [7]


def test_a_bad_json_member_sets_its_row_aside_or_is_null(tables):
    columns = "id INT NOT NULL, t TINYINT, ts TIMESTAMP(3), a ARRAY<INT>"
    messages = [
        {"id": 0, "t": 128},
        {"id": 1, "ts": "2024-03-10T10:00:00"},
        {"id": 2, "a": [1, "x"]},
        {"id": "x"},
        "{broken",
        [{"id": 5}, 7, {"id": 6}],
        None,
        "[{}",
        [],
    ]
    assert tables.copied(columns, messages, JSON, TERSE) == ['{"id":5}', '{"id":6}']
    assert tables.copied(columns, messages, LENIENT, TERSE) == [
        *('{"id":0}', '{"id":1}', '{"id":2,"a":[1,null]}'),
        *('{"id":5}', '{"id":6}'),
    ]
    assert tables.bad_offsets() == sorted([0, 1, 2, 3, 4, 5, 7] * 2)
    assert any("2024-03-10 10:00:00.123" in message for message in tables.errors().values())


def test_json_may_have_to_be_complete(tables):
    messages = [{"a": 1, "b": None}, {"a": 2}, {"a": 3}, {"a": 4, "b": 5}]
    strict = JSON | {"json.fail-on-missing-field": "true"}
    assert tables.copied("a INT, b INT", messages, strict, JSON) == [
        '{"a":1,"b":null}',
        '{"a":4,"b":5}',
    ]
    assert set(tables.errors().values()) == {'the message has no member "b"'}


def test_csv(tables):
    columns = "s STRING, i INT, d DECIMAL(5, 2), dt DATE, a ARRAY<STRING>, r ROW<x INT, w STRING>"
    lines = [
        '"a ""b""", 5 ,100,2024-3-1,x;;y z,1;w',
        ",,,,,",
        "abcdefghijklmnopqrstuvwxy,1,1,2024-03-01,a|b,;\r\n",
        "short",
        "a,many,1,,,",
        '"open,1,1,,,',
    ]
    assert tables.copied(columns, lines, CSV, CSV) == [
        '"a ""b""",5,100.00,2024-03-01,"x;;y z",1;w',
        ",,,,,",
        '"abcdefghijklmnopqrstuvwxy",1,1.00,2024-03-01,a|b,;',
    ]
    assert tables.bad_offsets() == [3, 4, 5]

    piped = CSV | {"csv.field-delimiter": "|", "csv.null-literal": "n/a"}
    assert tables.copied(columns, lines, CSV | {"csv.ignore-parse-errors": "true"}, piped) == [
        '"a ""b"""|5|100.00|"2024-03-01"|"x;;y z"|"1;w"',
        "|n/a|n/a|n/a||n/a",
        '"abcdefghijklmnopqrstuvwxy"|1|1.00|"2024-03-01"|"a|b"|"n/a;"',
        '"short"|n/a|n/a|n/a|n/a|n/a',
        '"a"|n/a|1.00|n/a||n/a',
    ]

    escaped = CSV | {
        "csv.field-delimiter": "\\t",
        "csv.escape-character": "\\",
        "csv.allow-comments": "true",
        "csv.null-literal": "-",
    }
    assert tables.copied("a STRING, b STRING", ["#c\td", 'a\\\tb\t"-"'], escaped, JSON) == [
        r'{"a":"a\tb","b":null}'
    ]


def test_raw_keys_and_values(tables):
    raw = {
        "key.format": "raw",
        "key.fields": "k",
        "value.format": "raw",
        "value.fields-include": "EXCEPT_KEY",
    }
    records = [(struct.pack(">i", -2), "é".encode()), (None, b""), (struct.pack(">i", 3), None)]
    tables.table("t", "k INT, v STRING", raw).send_keyed([*records, (b"odd", "x"), (None, b"\xff")])
    assert tables.rows("SELECT * FROM t") == [(-2, "é"), (3, None), (None, "")]
    out = tables.table("o", "k INT, v STRING", raw)
    tables.run("INSERT INTO o SELECT * FROM t")
    assert tables.written(out) == records
    assert tables.bad_offsets() == [3, 4]


def test_a_column_in_both_the_key_and_the_value(tables):
    keyed = {"key.format": "json", "key.fields": "id", "value.format": "json"}
    tables.table("t", "id INT, n INT", keyed).send_keyed(
        [({"id": 1}, [{"id": 11, "n": 1}, {"n": 2}]), (None, {"id": 3}), ({"id": 4}, None)]
    )
    out = tables.table("o", "id INT, n INT", keyed | {"key.format": "csv"})
    tables.run("INSERT INTO o SELECT * FROM t")
    assert tables.written(out) == [(b"11", b'{"id":11,"n":1}'), (b"", b'{"id":null,"n":2}')]
    assert tables.bad_offsets() == [1]


def test_metadata_is_read_and_written(tables):
    tables.run("SET 'table.local-time-zone' = 'Asia/Kolkata'")
    source = tables.table(
        "t",
        "n INT, topic STRING METADATA VIRTUAL, part BIGINT METADATA FROM 'partition' VIRTUAL,"
        " pos BIGINT METADATA FROM 'offset' VIRTUAL, next_pos AS pos + 1,"
        " sent TIMESTAMP(3) METADATA FROM 'timestamp', headers MAP<STRING, BYTES> METADATA",
        JSON,
        tables.kafka.create_topic(2),
    )
    headers = [("a", b"first"), ("a", b"\x00"), ("b", None)]
    source.send_keyed([(None, {"n": 1})], partition=1, timestamp_ms=1500, headers=headers)
    assert tables.rows("SELECT topic, part, next_pos, CAST(sent AS STRING) FROM t") == [
        (source.name, 1, 1, "1970-01-01 05:30:01.500")
    ]
    out = tables.table(
        "o",
        "sent TIMESTAMP(3) METADATA FROM 'timestamp', n INT, headers MAP<STRING, BYTES> METADATA",
        JSON,
    )
    tables.run(
        "INSERT INTO o SELECT sent, n, headers FROM t",
        "INSERT INTO o SELECT sent - INTERVAL '1' DAY, n, headers FROM t",
        "FLUSH",
    )
    (message,) = out.committed()
    assert (message.value(), message.timestamp()[1]) == (b'{"n":1}', 1500)
    assert message.headers() == headers[1:]
    assert list(tables.errors().values()) == ["the time of a message cannot be before 1970"]


def test_upserts_survive_a_crash(tables):
    columns = "id INT, note STRING NOT NULL, loud AS UPPER(note), PRIMARY KEY (id) NOT ENFORCED"
    source = tables.table("t", columns, UPSERTS)
    out = tables.table("o", KEYED, UPSERTS | {"key.format": "raw"})
    tables.run("INSERT INTO o SELECT id, loud FROM t")
    source.send_keyed([({"id": n}, {"note": "old"}) for n in (1, 2, 3)])
    tables.run("FLUSH")
    tables.crash()
    source.send_keyed(
        [({"id": 1}, None), ({"id": 2}, {"note": "new"}), ({"id": 3}, "{"), (None, {"id": 4})]
    )
    assert {struct.unpack(">i", key)[0]: value for key, value in tables.written(out)} == {
        1: None,
        2: b'{"id":2,"note":"NEW"}',
        3: b'{"id":3,"note":"OLD"}',
    }
    assert tables.rows("SELECT id, note FROM t") == [(2, "new"), (3, "old")]
    assert tables.bad_offsets() == [5, 6]


def test_debezium_with_a_key_needs_no_old_rows(tables):
    columns = (
        "id INT, note STRING NOT NULL, tab STRING METADATA FROM 'value.source.table' VIRTUAL,"
        " made TIMESTAMP_LTZ(3) METADATA FROM 'value.source.timestamp' VIRTUAL,"
        " PRIMARY KEY (id) NOT ENFORCED"
    )
    origin = {"source": {"table": "notes", "ts_ms": 2500}}
    tables.table("t", columns, DEBEZIUM).send(
        [
            *(event("r", after={"id": n, "note": "old"}) for n in (1, 2, 3)),
            event("u", after={"id": 1, "note": "new"}, **origin),
            event("u", {"id": 2}, {"id": 20, "note": "moved"}),
            event("d", {"id": 3, "note": None}),
            None,
            event("t"),
            {"payload": event("d", {"id": 1})},
        ]
    )
    tables.run("CREATE MATERIALIZED VIEW v AS SELECT * FROM t", "FLUSH")
    for name in "tv":
        assert tables.rows(f"SELECT id, note, tab, CAST(made AS STRING) FROM {name}") == [
            (1, "new", "notes", "1970-01-01 00:00:02.500"),
            (20, "moved", None, None),
        ]
    assert tables.bad_offsets() == [7, 8]
    assert any("schema-include" in message for message in tables.errors().values())


def test_debezium_without_a_key_takes_back_the_old_row(tables):
    source = tables.table("t", "n INT", DEBEZIUM)
    out = tables.table("o", "n INT", DEBEZIUM)
    tables.run("INSERT INTO o SELECT * FROM t")
    source.send([event("c", after={"n": 1})] * 2)
    tables.run("FLUSH")
    source.send([event("u", {"n": 1}, {"n": 2}), event("u", after={"n": 3})])
    assert [value for _, value in tables.written(out)] == [
        *[b'{"before":null,"after":{"n":1},"op":"c"}'] * 2,
        b'{"before":{"n":1},"after":null,"op":"d"}',
        b'{"before":null,"after":{"n":2},"op":"c"}',
    ]
    assert tables.bad_offsets() == [3]


def test_avro_has_the_schema_that_flink_derives(tables, registry):
    columns = "id INT NOT NULL, note STRING, ts TIMESTAMP(3)"
    tables.table("t", columns, JSON).send([{"id": 1, "note": "a", "ts": "1970-01-01 00:00:02"}])
    registered = {"format": "avro-confluent", "avro-confluent.url": registry.url}
    bare = tables.table("bare", columns, {"format": "avro"})
    named = tables.table("named", columns, registered)
    tables.run("INSERT INTO bare SELECT * FROM t", "INSERT INTO named SELECT * FROM t")
    payload = avro(1, 1, "a", 1, 2000)
    assert tables.written(bare) == [(None, payload)]
    assert tables.written(named) == [(None, framed(1, payload))]
    for name in ("bare", "named"):
        assert tables.rows(f"SELECT * FROM {name}") == tables.rows("SELECT * FROM t")


def test_changes_in_avro_are_read_back(tables, registry):
    source = tables.table("t", KEYED, UPSERTS)
    changes = {"format": "debezium-avro-confluent", "debezium-avro-confluent.url": registry.url}
    out = tables.table("keyed", KEYED, changes)
    tables.table("keyless", "id INT, note STRING", changes, out)
    tables.run("INSERT INTO keyed SELECT * FROM t")
    for rows in ([(1, {"note": "a"}), (2, {"note": "b"})], [(1, None), (2, {"note": "c"})]):
        source.send_keyed(({"id": key}, value) for key, value in rows)
        tables.run("FLUSH")
    assert len(tables.written(out)) == 5
    for name in ("keyed", "keyless"):
        assert tables.rows(f"SELECT note FROM {name}") == [("c",)]


def test_each_place_to_start(tables):
    topic = tables.kafka.create_topic(2)
    for n in range(6):
        topic.send([{"n": n}], partition=n % 2, timestamp_ms=1000 + n)
    group = f"group_{topic.name}"
    with closing(tables.kafka.consumer(group_id=group)) as consumer:
        consumer.commit(offsets=[TopicPartition(topic.name, 0, 2)], asynchronous=False)

    mode, reset = "scan.startup.mode", "properties.auto.offset.reset"
    grouped = {mode: None, "properties.group.id": group}
    specific = {mode: "specific-offsets", "scan.startup.specific-offsets": "partition:1,offset:2"}
    starts = [
        ({mode: "latest-offset"}, []),
        ({mode: "timestamp", "scan.startup.timestamp-millis": "1003"}, [3, 4, 5]),
        (specific, [0, 2, 4, 5]),
        (grouped | specific, [4, 5]),
        (grouped | {reset: "earliest"}, [1, 3, 4, 5]),
        (grouped | {reset: "latest"}, [4]),
    ]
    for index, (options, expected) in enumerate(starts):
        tables.table(f"t{index}", "n INT", JSON | options, topic)
        assert [n for (n,) in tables.rows(f"SELECT n FROM t{index}")] == expected, options
    tables.table("lost", "n INT", JSON | grouped, topic)
    refusal = tables.freshet.error("SELECT * FROM lost")
    assert "no offset that partition 1" in refusal.message_primary


def test_several_topics_and_those_that_match_later(tables):
    stem = f"shop_{uuid.uuid4().hex[:8]}"
    first, second = (tables.kafka.create_topic(2, f"{stem}_{name}") for name in "mn")
    columns = "n INT, topic STRING METADATA VIRTUAL, `partition` INT METADATA VIRTUAL"
    tables.table("listed", columns, JSON | {"topic": f"{second.name};{first.name}"}, first)
    tables.table("matched", columns, JSON | {"topic": None, "topic-pattern": f"{stem}_."}, first)
    first.send([{"n": 1}], partition=1)
    second.send([{"n": 2}, "bad"], partition=1)
    expected = [(1, first.name, 1), (2, second.name, 1)]
    out = tables.table("o", "n INT", JSON)
    tables.run("INSERT INTO o SELECT n FROM matched", "FLUSH")
    assert list(tables.errors()) == [f"{second.name}:1:1"]

    later = tables.kafka.create_topic(1, f"{stem}_a")
    later.send([{"n": 3}])
    tables.kafka.create_topic(1, f"{stem}_other").send([{"n": 0}])
    eventually("the new topic is read", lambda: len(list(out.committed())) == 3)
    tables.crash()
    later.send([{"n": 4}])
    assert sorted(json.loads(value)["n"] for _, value in tables.written(out)) == [1, 2, 3, 4]
    assert tables.rows("SELECT * FROM listed") == expected
    assert tables.rows("SELECT * FROM matched WHERE n < 4") == [*expected, (3, later.name, 0)]


def test_an_idle_partition_does_not_hold_a_window_open(tables):
    idling = JSON | {"scan.watermark.idle-timeout": "100ms"}
    source = tables.kafka.create_topic(2)
    tables.table("t", "ts TIMESTAMP(3), WATERMARK FOR ts AS ts", idling, source)
    source.send([{"ts": "2024-01-01 00:00:00"}, {"ts": "2024-01-01 01:00:00"}], partition=0)
    out = tables.table("o", "n BIGINT", JSON | {"sink.partitioner": "fixed"})
    tables.run(
        "INSERT INTO o SELECT COUNT(*) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE)"
        " GROUP BY window_start, window_end"
    )
    eventually("the window closes", lambda: tables.written(out) == [(None, b'{"n":1}')])


def test_refusals_name_their_cause(tables):
    jaas = "properties.sasl.jaas.config"
    key = {"key.format": "json", "key.fields": "id"}
    plain = "id INT, note STRING"
    refused = [
        (plain, {}, '"format" is required'),
        (plain, {"format": "canal-json"}, 'format "canal-json" is not supported'),
        (plain, JSON | {"scan.startup.mood": "x"}, 'unknown option "scan.startup.mood"'),
        (plain, JSON | {"json.ignore-errors": "true"}, 'unknown option "json.ignore-errors"'),
        (plain, JSON | {"value.json.ignore-parse-errors": "true"}, "unknown option"),
        (plain, JSON | {"properties.no.such": "1"}, 'unknown option "properties.no.such"'),
        (plain, JSON | {"scan.startup.mode": None}, '"properties.group.id" is required'),
        (plain, JSON | {"scan.startup.mode": "timestamp"}, "timestamp-millis"),
        (plain, JSON | {"scan.bounded.mode": "latest-offset"}, "is not supported"),
        (plain, JSON | {"topic": None, "topic-pattern": "no such"}, "no Kafka topic matches"),
        (plain, JSON | {"topic": None, "topic-pattern": "("}, "invalid pattern"),
        (plain, JSON | {jaas: 'a.PlainLoginModule required password="s3cret'}, "invalid value"),
        (plain, JSON | {jaas: "a.Krb5LoginModule required;"}, "login module"),
        (plain, JSON | {"properties.ssl.truststore.location": "a.jks"}, "of type JKS"),
        (plain, JSON | key | {"key.fields": "ID"}, 'no physical column "ID"'),
        (plain, JSON | key | {"key.fields-prefix": "i"}, "EXCEPT_KEY"),
        (plain, LENIENT | {"json.fail-on-missing-field": "true"}, "cannot set both"),
        (plain, CSV | {"csv.field-delimiter": "||"}, 'invalid value for option "csv.field-'),
        (plain, {"format": "raw"}, "exactly one column"),
        (plain, UPSERTS, "needs a primary key"),
        (KEYED, JSON, "cannot have a primary key"),
        ("m MAP<STRING, INT>", CSV, "CSV cannot hold"),
        ("id INT, headers STRING METADATA", JSON, "cannot hold its metadata"),
        ("id INT, m STRING METADATA FROM 'value.source.table'", JSON, "needs format debezium"),
    ]
    topic = tables.kafka.create_topic()
    for index, (columns, options, cause) in enumerate(refused):
        definition = tables.definition(f"t{index}", columns, options, topic)
        error = tables.freshet.error(f"{definition}; SELECT * FROM t{index}")
        assert cause in error.message_primary, options
        assert "s3cret" not in error.message_primary
