"""The bytes that ksqlDB's streams and queries read from their topics, and write to them."""

import json
import struct
import uuid

import psycopg
import pytest

from lab.freshet import running_freshet
from lab.kafka import Topic
from lab.payloads import avro, protobuf
from lab.registry import framed, running_registry


class Shop:
    """A server that all the tests share, so each gives its streams names of its own."""

    def __init__(self, freshet, kafka, registry):
        self.freshet, self.kafka, self.registry = freshet, kafka, registry
        self.session = freshet.connect()
        self.run("SET sql_dialect = 'ksql'", "SET 'auto.offset.reset' = 'earliest'")

    def run(self, *statements):
        for statement in statements:
            self.session.execute(statement)

    def declare(self, what, options, topic=None):
        topic = topic or self.kafka.create_topic()
        self.run(f"CREATE {what} WITH (KAFKA_TOPIC='{topic.name}', {options})")
        return topic

    def derive(self, what, options, query, partitions=1):
        name = f"derived_{uuid.uuid4().hex[:12]}"
        settings = f"KAFKA_TOPIC='{name}', PARTITIONS={partitions}, {options}"
        self.run(f"CREATE {what} WITH ({settings}) AS {query}")
        return Topic(self.kafka, name, partitions)

    def records(self, topic):
        self.run("FLUSH")
        return [(message.key(), message.value()) for message in topic.committed()]

    def latest(self, subject):
        status, entry = self.registry.answer(f"/subjects/{subject}/versions/latest", "", b"")
        assert status == 200
        return entry


@pytest.fixture(scope="module")
def shop(kafka):
    with (
        running_registry() as registry,
        running_freshet("--kafka", kafka.address, "--schema-registry", registry.url) as freshet,
    ):
        shop = Shop(freshet, kafka, registry)
        yield shop
        shop.session.close()


def test_a_query_changes_formats_and_keeps_times_headers_and_nulls(shop):
    source = shop.declare(
        "STREAM sales (id BIGINT KEY, item STRING, price DECIMAL(5, 2), sold DATE)",
        "VALUE_FORMAT='JSON'",
    )
    result = shop.derive("STREAM sales_csv", "FORMAT='DELIMITED'", "SELECT * FROM sales")
    headers = [("trace", b"\xff"), ("trace", None)]
    pairs = [
        (struct.pack(">q", -4), {"item": "nut, large", "price": "1.5", "sold": "1970-01-03"}),
        (None, {}),
        (struct.pack(">q", 5), None),
    ]
    source.send_keyed(pairs, timestamp_ms=1234, headers=headers)

    assert shop.records(result) == [(b'"-4"', b'"nut, large",1.50,2'), (None, b",,"), (b"5", None)]
    for message in result.committed():
        assert (message.timestamp()[1], message.headers()) == (1234, headers)
    rows = [(-4, "nut, large"), (None, None), (5, None)]
    assert shop.freshet.rows("SELECT id, item FROM sales") == rows


def test_a_bad_column_skips_the_record_even_where_it_is_unused(shop):
    source = shop.declare("STREAM meters (id INT KEY, site STRING, kw INT)", "VALUE_FORMAT='JSON'")
    result = shop.derive("STREAM sites", "WRAP_SINGLE_VALUE=false", "SELECT id, site FROM meters")
    one = struct.pack(">i", 1)
    source.send_keyed(
        [(one, {"site": "a", "kw": "much"}), (b"1", {"site": "b"}), (one, {"site": "c", "kw": 2})]
    )

    assert shop.records(result) == [(one, b'"c"')]
    errors = "SELECT message FROM freshet.errors WHERE relation = 'meters' ORDER BY position"
    [(of_value,), (of_key,)] = shop.freshet.rows(errors)
    assert 'field "KW"' in of_value
    assert of_key.startswith("in the key")
    assert shop.freshet.rows("SELECT site FROM meters") == [("c",)]


def test_only_a_new_key_of_nulls_is_a_record(shop):
    source = shop.declare("STREAM seats (a INT KEY, b INT KEY, n INT, m INT)", "FORMAT='JSON'")
    copy = shop.derive("STREAM seats_copy", "FORMAT='JSON'", "SELECT * FROM seats")
    moved = shop.derive(
        "STREAM seats_moved", "FORMAT='JSON'", "SELECT * FROM seats PARTITION BY n, m"
    )
    source.send([{}])

    assert shop.records(copy) == [(None, b'{"N":null,"M":null}')]
    assert shop.records(moved) == [(b'{"N":null,"M":null}', b'{"A":null,"B":null}')]


def test_the_windows_of_a_key_share_the_partition_that_java_chooses(shop, kafka):
    source = shop.declare(
        "STREAM visits (who STRING KEY, n INT)", "VALUE_FORMAT='KAFKA', WINDOW_TYPE='SESSION'"
    )
    result = shop.derive("STREAM visits_copy", "VALUE_FORMAT='KAFKA'", "SELECT * FROM visits", 5)
    keys = [b"ann" + struct.pack(">qq", start + 7, start) for start in range(8)]
    source.send_keyed((key, struct.pack(">i", 1)) for key in keys)
    plain = kafka.create_topic(partitions=5)
    plain.producer = kafka.producer(partitioner="murmur2")
    plain.send_keyed([("ann", "")])

    assert [key for key, _ in shop.records(result)] == keys
    assert {m.partition() for m in result.committed()} == {m.partition() for m in plain.committed()}
    assert shop.freshet.rows("SELECT who, windowstart, windowend FROM visits")[2] == ("ann", 2, 9)


def test_postgres_sees_nested_values_as_jsonb(shop):
    columns = (
        "home STRUCT<city STRING>, tags ARRAY<STRING>, grid ARRAY<ARRAY<INT>>, m MAP<STRING, INT>"
    )
    source = shop.declare(f"TABLE people (id STRING PRIMARY KEY, {columns})", "VALUE_FORMAT='JSON'")
    shop.declare(f"STREAM moves (id STRING KEY, {columns})", "VALUE_FORMAT='JSON'", source)
    value = {"home": {"city": "Oslo"}, "tags": ["a"], "grid": [[1], [2, 3]], "m": {"k": 1}}
    source.send_keyed([("p", value)])
    shop.run("FLUSH")

    for name in ("people", "moves"):
        assert shop.freshet.rows(f"SELECT * FROM {name}") == [
            ("p", {"CITY": "Oslo"}, ["a"], [[1], [2, 3]], {"k": 1})
        ]
        assert shop.freshet.value(f"SELECT home->>'CITY' FROM {name}") == "Oslo"
    types = "SELECT udt_name FROM information_schema.columns WHERE table_name = 'people'"
    assert shop.freshet.rows(types + " ORDER BY ordinal_position") == [
        (name,) for name in ("text", "jsonb", "_text", "jsonb", "jsonb")
    ]
    shop.freshet.run("CREATE TABLE copied (LIKE people)")
    shop.freshet.run("INSERT INTO copied TABLE people")
    assert shop.freshet.rows("TABLE copied") == shop.freshet.rows("TABLE people")
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="only shown as jsonb"):
        shop.freshet.run("CREATE INDEX ON people ((home->>'CITY'))")


def test_avro_columns_are_inferred_and_results_registered(shop, kafka):
    source = kafka.create_topic()
    record = {"type": "record", "name": "Key", "fields": [{"name": "shop", "type": "string"}]}
    key_id = shop.registry.register(f"{source.name}-key", record)
    record = {"type": "record", "name": "Stock", "fields": [{"name": "units", "type": "long"}]}
    value_id = shop.registry.register(f"{source.name}-value", record)
    shop.declare("STREAM stock", "FORMAT='AVRO'", source)
    result = shop.derive("STREAM stock_copy", "FORMAT='AVRO'", "SELECT * FROM stock")
    source.send_keyed([(framed(key_id, avro("north")), framed(value_id, avro(12)))])

    key, value = shop.latest(f"{result.name}-key"), shop.latest(f"{result.name}-value")
    assert shop.records(result) == [
        (framed(key["id"], avro(1, "north")), framed(value["id"], avro(1, 12)))
    ]
    assert json.loads(key["schema"])["name"] == "io.confluent.ksql.avro_schemas.StockCopyKey"
    assert json.loads(value["schema"])["fields"] == [
        {"name": "UNITS", "type": ["null", "long"], "default": None}
    ]
    assert shop.freshet.rows("SELECT rowkey, units FROM stock_copy") == [({"SHOP": "north"}, 12)]

    shop.run("INSERT INTO stock VALUES (STRUCT(shop := 'south'), 3)")
    assert shop.records(source)[1] == (framed(key_id, avro("south")), framed(value_id, avro(3)))


def test_a_schema_id_keeps_the_case_of_names(shop, kafka):
    source = kafka.create_topic()
    text = 'syntax = "proto3"; message Ping { string hostName = 1; int64 ms = 2; }'
    schema_id = shop.registry.register("pings", text, "PROTOBUF")
    shop.declare("STREAM pings", f"VALUE_FORMAT='PROTOBUF', VALUE_SCHEMA_ID={schema_id}", source)
    result = shop.derive("STREAM pings_json", "VALUE_FORMAT='JSON'", "SELECT * FROM pings")
    source.send([framed(schema_id, b"\0" + protobuf("a"))])

    assert shop.records(result) == [(None, b'{"hostName":"a","ms":0}')]


@pytest.mark.parametrize("name", ["AVRO", "PROTOBUF", "PROTOBUF_NOSR", "JSON_SR"])
def test_what_a_query_writes_is_read_back(shop, name):
    columns = "id INT KEY, price DECIMAL(4, 1), seen TIMESTAMP, m MAP<STRING, STRUCT<n INT>>"
    source = shop.declare(f"STREAM in_{name} ({columns})", "FORMAT='JSON'")
    shop.derive(f"STREAM via_{name}", f"FORMAT='{name}'", f"SELECT * FROM in_{name}")
    result = shop.derive(f"STREAM out_{name}", "FORMAT='JSON'", f"SELECT * FROM via_{name}")
    records = [(b"1", b'{"PRICE":2.5,"SEEN":1700000000123,"M":{"k":{"N":4}}}'), (b"2", None)]
    source.send_keyed(records)

    assert shop.records(result) == records


@pytest.mark.parametrize(
    ("columns", "name", "message"),
    [
        ("a INT, b INT", "KAFKA", "more than one column"),
        ("a DATE", "KAFKA", 'cannot hold column "A"'),
        ("a ARRAY<INT>", "DELIMITED", 'cannot hold column "A"'),
        ("a ARRAY<MAP<INT, INT>>", "JSON", 'cannot hold column "A"'),
        ("k ARRAY<MAP<STRING, INT>> KEY, a INT", "JSON", "cannot contain a map"),
        ("a ARRAY<ARRAY<INT>>", "PROTOBUF", "an array of arrays"),
    ],
)
def test_a_format_refuses_what_it_cannot_hold(shop, columns, name, message):
    with pytest.raises(psycopg.Error, match=message):
        shop.declare(f"STREAM refused ({columns})", f"FORMAT='{name}'")
