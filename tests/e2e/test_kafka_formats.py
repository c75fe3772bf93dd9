"""Each encoding from Kafka to a view, with INCLUDE, generated columns, inference and a registry."""

import json
import struct
import time
from datetime import UTC, datetime
from decimal import Decimal

from lab.payloads import avro, protobuf
from lab.process import LOOPBACK, free_port
from lab.registry import framed
from lab.waiting import eventually

JSON = "PLAIN ENCODE JSON"
KEPT = "CREATE MATERIALIZED VIEW kept AS SELECT * FROM s"
ID = {"name": "id", "type": "long"}
NAME = {"name": "name", "type": "string"}
FIRST_MESSAGE = b"\0"
PROTO = 'syntax = "proto3"; package shop; message Item { int64 id = 1; string name = 2; }'


def record(*fields):
    return {"type": "record", "name": "Item", "fields": fields}


def registered(encoding, registry, more=""):
    return f"ENCODE {encoding} (schema.registry = '{registry.url}'{more})"


def flushed(freshet, query="SELECT * FROM kept"):
    freshet.run("FLUSH")
    return sorted(freshet.rows(query), key=str)


def errors(freshet):
    """By offset."""
    rows = freshet.rows("SELECT position, message FROM freshet.errors")
    return {int(position.rsplit(":")[-1]): message for position, message in rows}


def columns(freshet):
    return freshet.value(
        "SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', '"
        " ORDER BY attnum) FROM pg_attribute WHERE attrelid = 's'::regclass AND attnum > 0"
    )


def complaint(freshet, statement):
    error = freshet.error(statement)
    return " ".join(filter(None, [error.message_primary, error.message_detail, error.message_hint]))


def test_include(freshet, kafka):
    topic = kafka.create_topic(partitions=2, retention_ms=-1)
    headers = [("trace", b"old"), ("void", None), ("trace", b"new")]
    topic.send_keyed([(b"\xff", {"n": 1})], partition=1, timestamp_ms=1500, headers=headers)
    topic.send([None, {"n": 2, "o": 9}], partition=1, timestamp_ms=2000)
    included = (
        "INCLUDE key AS k INCLUDE timestamp AS t INCLUDE partition AS p INCLUDE offset AS o"
        " INCLUDE header 'trace' varchar AS trace INCLUDE header AS h"
    )
    freshet.run(topic.declare(f"SOURCE s (n int) {included}", JSON), KEPT)

    assert flushed(freshet, "SELECT n, k, t, p, o, trace FROM kept") == [
        (1, b"\xff", datetime.fromtimestamp(1.5, UTC), 1, 0, "new"),
        (2, None, datetime.fromtimestamp(2, UTC), 1, 2, None),
    ]
    assert flushed(freshet, "SELECT cardinality(h), (h[2]).key, (h[1]).value FROM s") == [
        (0, None, None),
        (3, "void", b"old"),
    ]


def test_a_generated_column_fails_only_those_who_read_it(freshet, kafka):
    topic = kafka.create_topic()
    freshet.run(
        topic.declare(
            "SOURCE s (id int, n int, share AS 100 / n, next AS o + 1) INCLUDE offset AS o", JSON
        ),
        "CREATE MATERIALIZED VIEW shares AS SELECT share FROM s",
        "CREATE MATERIALIZED VIEW ids AS SELECT id, next FROM s",
    )
    topic.send([{"id": 1, "n": 4, "share": 9}, {"id": 2, "n": 0}, {"id": 3, "n": "x"}, {"id": 4}])

    assert flushed(freshet, "SELECT * FROM shares") == [(25,), (None,)]
    assert flushed(freshet, "SELECT * FROM ids") == [(1, 1), (2, 2), (3, 3), (4, 4)]
    found = errors(freshet)
    assert sorted(found) == [1, 2]
    assert 'column "share": division by zero' in found[1]
    assert 'field "n"' in found[2]
    assert freshet.value("""SELECT count(*) FROM freshet.errors WHERE record ~ '"id": 2'""") == 1


def test_json_is_inferred_from_both_ends_of_every_partition(freshet, kafka):
    topic = kafka.create_topic(partitions=2)
    assert "is empty" in complaint(freshet, topic.declare("SOURCE s (*)", JSON))
    topic.send([{"id": 1, "old": True}, None, "{", *[{"id": 2}] * 3000, {"new": "a"}], partition=0)
    topic.send([{"id": 3, "price": 1.5}], partition=1)
    freshet.run(topic.declare("SOURCE s (*)", JSON))
    topic.send([{"later": 1}])
    freshet.crash()

    assert columns(freshet) == "id bigint, old boolean, price numeric, new text"
    assert freshet.value("SELECT sum(id) FROM s") == 6004


def test_the_key_of_upserts_is_inferred(freshet, kafka):
    topic = kafka.create_topic()
    topic.send_keyed([({"id": 1}, {"n": 1}), ({"id": 1}, {"n": 2})])
    freshet.run(topic.declare("TABLE s (*)", "UPSERT ENCODE JSON"))

    assert flushed(freshet, "SELECT * FROM s") == [(1, 2)]


def test_timestamptz_handling_mode(freshet, kafka):
    topic = kafka.create_topic()
    topic.send([{"at": 31536000000}, {"at": "1971-01-01 00:00:00"}])
    year, morning = datetime(1971, 1, 1, tzinfo=UTC), datetime(1970, 1, 1, 8, 45, 36, tzinfo=UTC)
    modes = {"milli": [year, year], "micro": [morning, year], "utc_without_suffix": [year]}
    for mode, times in modes.items():
        form = f"{JSON} (timestamptz.handling.mode = '{mode}')"
        freshet.run(topic.declare(f"SOURCE {mode} (at timestamptz)", form))
        assert freshet.rows(f"TABLE {mode}") == [(each,) for each in times]
    form = "DEBEZIUM ENCODE JSON (timestamptz.handling.mode = 'milli')"
    assert "as text" in complaint(freshet, topic.declare("TABLE t (id int PRIMARY KEY)", form))


def test_csv_text_and_bytes(freshet, kafka):
    topic = kafka.create_topic()
    topic.send(["1;'a;b';5.50\r\n", "2;-;-", "3;short", b"\xff"])
    csv = "PLAIN ENCODE CSV (delimiter = ';', quote = '''', null = '-', without_header = 'true')"
    freshet.run(
        topic.declare("SOURCE s (id int, name text, price numeric)", csv),
        topic.declare("SOURCE lines (line text)", "PLAIN ENCODE TEXT"),
        topic.declare("SOURCE raw (body bytea) INCLUDE offset AS o", "PLAIN ENCODE BYTES"),
        KEPT,
    )

    assert flushed(freshet) == [(1, "a;b", Decimal("5.50")), (2, None, None)]
    assert sorted(errors(freshet)) == [2, 3]
    assert freshet.value("SELECT count(line) FROM lines") == 3
    assert freshet.value("SELECT body FROM raw WHERE o = 3") == b"\xff"


def test_inline_schemas(freshet, kafka):
    for encoding, schema, message in [
        ("AVRO", f"schema = '{json.dumps(record(ID, NAME))}'", avro(7, "nut")),
        ("PROTOBUF", f"schema = '{PROTO}', message = 'shop.Item'", protobuf(7, "nut")),
    ]:
        topic = kafka.create_topic()
        topic.send([message, message[:-1]])
        freshet.run(topic.declare("SOURCE s (*)", f"PLAIN ENCODE {encoding} ({schema})"), KEPT)

        assert columns(freshet) == "id bigint, name text"
        assert flushed(freshet) == [(7, "nut")]
        assert list(errors(freshet)) == [1]
        freshet.run("DROP SOURCE s CASCADE")


def test_avro_evolves(freshet, kafka, registry):
    topic = kafka.create_topic()
    subject = f"{topic.name}-value"
    first = registry.register(subject, record({"name": "id", "type": "int"}))
    second = registry.register(subject, record(ID, NAME | {"default": "none"}))
    topic.send([framed(first, avro(1)), framed(second, avro(2, "bolt"))])
    freshet.run(topic.declare("SOURCE s", f"PLAIN {registered('AVRO', registry)}"))
    freshet.crash()
    freshet.run(KEPT)
    third = registry.register(subject, record({"name": "size", "type": "double"}, NAME, ID))
    topic.send([framed(third, avro(0.5, "nut", 3)), framed(99, avro(4)), "{}"])

    assert flushed(freshet) == [(1, "none"), (2, "bolt"), (3, "nut")]
    found = errors(freshet)
    assert sorted(found) == [3, 4]
    assert "99" in found[3]


def test_protobuf_evolves(freshet, kafka, registry):
    topic = kafka.create_topic()
    first = registry.register("shop.Item", PROTO, "PROTOBUF")
    naming = ", schema.registry.name.strategy = 'record_name_strategy', message = 'shop.Item'"
    form = f"PLAIN {registered('PROTOBUF', registry, naming)}"
    freshet.run(topic.declare("SOURCE s (*)", form), KEPT)
    second = registry.register("shop.Item", PROTO.replace("}", "double size = 3; }"), "PROTOBUF")
    topic.send(
        [
            framed(first, FIRST_MESSAGE + protobuf(1, "bolt")),
            framed(second, FIRST_MESSAGE + protobuf(2, "nut", 0.5)),
        ]
    )

    assert flushed(freshet) == [(1, "bolt"), (2, "nut")]


def test_references_and_logical_types(freshet, kafka, registry):
    cents = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    money = {"type": "record", "name": "Money", "fields": [{"name": "amount", "type": cents}]}
    at = {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}}
    money_file = 'syntax = "proto3"; message Money { string amount = 1; }'
    sale_file = (
        'syntax = "proto3"; import "money.proto"; import "google/protobuf/timestamp.proto";'
        " message Sale { Money price = 1; google.protobuf.Timestamp at = 2; }"
    )
    for encoding, name, referred, schema, message in [
        (
            "AVRO",
            "Money",
            money,
            record({"name": "price", "type": "Money"}, at),
            avro(struct.pack(">h", 550), 1500),
        ),
        (
            "PROTOBUF",
            "money.proto",
            money_file,
            sale_file,
            FIRST_MESSAGE + protobuf(protobuf("5.50"), protobuf(1, 500_000_000)),
        ),
    ]:
        topic = kafka.create_topic()
        registry.register(name, referred, encoding)
        schema_id = registry.register(f"{topic.name}-value", schema, encoding, [(name, name, 1)])
        topic.send([framed(schema_id, message)])
        freshet.run(topic.declare("SOURCE s (*)", f"PLAIN {registered(encoding, registry)}"))
        freshet.crash()

        assert freshet.rows("SELECT (price).amount::text, at FROM s") == [
            ("5.50", datetime.fromtimestamp(1.5, UTC))
        ]
        freshet.run("DROP SOURCE s")


def test_json_with_a_registry(freshet, kafka, registry):
    topic = kafka.create_topic()
    properties = {
        "id": {"type": "integer"},
        "at": {"oneOf": [{"type": "null"}, {"type": "string", "format": "date-time"}]},
        "name": {"type": ["string", "null"]},
        "tags": {"type": "array"},
    }
    schema = registry.register(f"{topic.name}-value", {"properties": properties}, "JSON")
    freshet.run(topic.declare("SOURCE s (*)", f"PLAIN {registered('JSON', registry)}"), KEPT)
    topic.send([framed(schema, b'{"id":1}'), {"id": 2}])

    assert columns(freshet) == "id bigint, at timestamp with time zone, name text, tags jsonb"
    assert flushed(freshet, "SELECT id FROM kept") == [(1,), (2,)]


def test_avro_upserts_with_keys_of_each_kind(freshet, kafka, registry):
    topic = kafka.create_topic()
    value = registry.register(f"{topic.name}-value", record(NAME))
    as_record = registry.register(f"{topic.name}-key", record(ID))
    as_long = registry.register("other-key", '"long"')
    freshet.run(topic.declare("TABLE s (*)", f"UPSERT {registered('AVRO', registry)}"))
    keys = [framed(as_record, avro(1)), framed(as_long, avro(2)), "3", struct.pack(">i", 4)]
    topic.send_keyed((key, framed(value, avro("old"))) for key in keys)
    topic.send_keyed([("1", None), (framed(as_record, avro(3)), framed(value, avro("new")))])

    assert flushed(freshet, "SELECT * FROM s") == [(2, "old"), (3, "new"), (4, "old")]
    assert errors(freshet) == {}


def test_a_registry_that_is_down_is_waited_for(freshet, kafka, registry):
    topic = kafka.create_topic()
    first = registry.register(f"{topic.name}-value", record(ID, NAME))
    form = f"UPSERT {registered('AVRO', registry)}"
    freshet.run(topic.declare("TABLE s (id bigint PRIMARY KEY, name text)", form), KEPT)
    topic.send_keyed([("1", framed(first, avro(1, "a")))])
    assert flushed(freshet) == [(1, "a")]

    second = registry.register(f"{topic.name}-value", record(NAME, ID))
    registry.stop()
    topic.send_keyed(
        [
            ("2", framed(first, avro(2, "b"))),
            ("3", framed(second, avro("c", 3))),
            ("4", framed(first, avro(4, "d"))),
        ]
    )
    status = "SELECT status FROM freshet.sources"
    eventually("it shows", lambda: freshet.value(status) == "unreachable")
    assert "registry" in freshet.value("SELECT error FROM freshet.sources")
    eventually("the row before arrives", lambda: freshet.value("SELECT count(*) FROM kept") == 2)
    refusal = freshet.error("FLUSH")
    assert refusal.sqlstate == "08006"
    assert '"s" is unreachable: could not reach the schema registry' in refusal.message_primary
    started = time.monotonic()
    freshet.restart()
    assert time.monotonic() - started < 10
    registry.start()

    assert flushed(freshet) == [(1, "a"), (2, "b"), (3, "c"), (4, "d")]
    assert errors(freshet) == {}
    eventually("it is over", lambda: freshet.value(status) == "live")


def test_a_registry_with_a_login_and_a_dead_address(freshet, kafka, registry):
    topic = kafka.create_topic()
    registry.login = ("ann", "hunter2")
    topic.send([framed(registry.register(f"{topic.name}-value", record(ID)), avro(1))])
    freshet.run("CREATE SECRET word WITH (backend = 'meta') AS 'letmein'")
    create = topic.declare(
        "SOURCE s (id bigint)",
        f"PLAIN ENCODE AVRO (schema.registry = 'http://{LOOPBACK}:{free_port()},{registry.url}',"
        " schema.registry.username = 'ann', schema.registry.password = SECRET word)",
    )
    refusal = complaint(freshet, create)
    assert "registry" in refusal
    assert "letmein" not in refusal
    freshet.run("ALTER SECRET word AS 'hunter2'", create)

    assert freshet.rows("SELECT * FROM s") == [(1,)]


def test_a_reader_takes_up_a_registrys_new_password(freshet, kafka, registry):
    topic = kafka.create_topic()
    registry.login = ("ann", "first")
    freshet.run(
        "CREATE SECRET word AS 'first'",
        f"CREATE CONNECTION schemas WITH (type = 'schema_registry',"
        f" schema.registry = '{registry.url}', schema.registry.username = 'ann',"
        " schema.registry.password = SECRET word)",
        topic.declare("SOURCE s (id bigint)", "PLAIN ENCODE AVRO (connection = schemas)"),
        KEPT,
    )
    registry.login = ("ann", "second")
    topic.send([framed(registry.register(f"{topic.name}-value", record(ID)), avro(1))])
    cause = "SELECT coalesce(error, '') FROM freshet.sources"
    eventually("the refusal shows", lambda: "password is wrong" in freshet.value(cause))
    freshet.run("ALTER SECRET word AS 'second'")

    assert flushed(freshet) == [(1,)]
    assert errors(freshet) == {}


def test_each_mistake_is_named_at_create(freshet, kafka, registry):
    topic = kafka.create_topic()
    registry.register(f"{topic.name}-value", PROTO, "PROTOBUF")
    naming = ", schema.registry.name.strategy = 'record_name_strategy'"
    for form, words in [
        ("ENCODE AVRO", "needs a schema"),
        ("ENCODE AVRO (schema = '{')", "schema"),
        ("ENCODE AVRO (schema.registy = 'x')", 'Did you mean "schema.registry"'),
        ("ENCODE AVRO (schema.location = 'x')", "not supported"),
        ("ENCODE AVRO (schema.registry.username = 'x')", 'needs "schema.registry"'),
        ("ENCODE AVRO (schema.registry = 'http://ann:pw@127.0.0.1:1')", "cannot hold a user name"),
        (registered("AVRO", registry, ", schema = 'x'"), "cannot set both"),
        (registered("AVRO", registry), "is for PROTOBUF, not for AVRO"),
        (registered("AVRO", registry, naming), '"message" is required'),
        (registered("PROTOBUF", registry, ", message = 'Nothing'"), "shop.Item"),
        (f"ENCODE PROTOBUF (schema = '{PROTO}', message = 'Nothing')", "shop.Item"),
        ("ENCODE JSON (delimiter = ',')", 'unknown option "delimiter"'),
        ("ENCODE JSON (timestamp.unit = 'ms')", "'seconds', 'millis', 'micros'"),
        ("ENCODE JSON (timestamptz.handling.mode = 'guess_number_unit')", "cannot guess"),
        ("ENCODE JSON (timestamptz.handling.mode = 'milli', timestamp.unit = 'micros')", "both"),
        ("ENCODE CSV (delimiter = '::')", "one ASCII character"),
        ("ENCODE CSV (delimiter = '\"')", "must differ"),
        ("ENCODE CSV (without_header = 'false')", "there is no header"),
        ("ENCODE TEXT", "one"),
    ]:
        statement = topic.declare("SOURCE s (id bigint, name text)", f"PLAIN {form}")
        assert words in complaint(freshet, statement), form
    assert "has no header" in complaint(freshet, topic.declare("SOURCE s (*)", "PLAIN ENCODE CSV"))
    gone = ", message = 'Gone'"
    missing = f"PLAIN {registered('AVRO', registry, naming + gone)}"
    assert "has no subject" in complaint(freshet, topic.declare("SOURCE s (*)", missing))
