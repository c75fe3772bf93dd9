"""What a Kafka sink writes in each encoding: the very bytes, and that a source reads them back."""

import json

from lab.payloads import avro, protobuf
from lab.registry import framed
from lab.waiting import eventually

BY_ID = "primary_key = 'id'"
COLUMNS = (
    "id int PRIMARY KEY, note text, big bigint, price numeric, ratio float8, ok boolean, day date,"
    " at timestamp, instant timestamptz, span interval, raw bytea, doc jsonb, tags text[]"
)
ROWS = r"""
    (1, E'o''brien; "--" \\ \n\t\x01 é 😀, and a long tail', -9223372036854775808, 5.50, 0.1, true,
     '2024-02-29', '2024-01-02 03:04:05.678901', '2024-01-02 03:04:05+02', '03:04:05.5', '\x00ff',
     '{"A": [1, null]}', '{a,"b,c"}'),
    (2, '', 0, 123456789012345678901234567890.5, 'NaN', false, '1969-12-31', '1969-12-31 23:59:59',
     '1970-01-01 00:00:00+00', '-00:00:01', '', '"text"', '{}'),
    (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{x}'),
    (4, 'leaves', 1, 1, 1, true, NULL, NULL, NULL, NULL, NULL, NULL, '{}')"""
ITEM = {
    "type": "record",
    "name": "Item",
    "fields": [{"name": "id", "type": "long"}, {"name": "note", "type": "string"}],
}
PROTO = 'syntax = "proto3"; message Item { int64 id = 1; string note = 2; repeated int64 ns = 3; }'


def written(freshet, topic):
    freshet.run("FLUSH")
    return [(message.key(), message.value()) for message in topic.committed()]


def refusals(freshet):
    return [message for (message,) in freshet.rows("SELECT message FROM freshet.errors")]


def test_a_table_reads_back_each_format(freshet, kafka, registry):
    registered = f"(schema.registry = '{registry.url}')"
    forms = [
        "UPSERT ENCODE JSON",
        "UPSERT ENCODE JSON KEY ENCODE TEXT",
        "UPSERT ENCODE CSV (delimiter = ';')",
        f"UPSERT ENCODE JSON {registered}",
        f"UPSERT ENCODE AVRO {registered}",
        f"UPSERT ENCODE PROTOBUF {registered}",
        "DEBEZIUM ENCODE JSON",
        f"DEBEZIUM ENCODE AVRO {registered}",
    ]
    freshet.run(f"CREATE TABLE t ({COLUMNS})", f"INSERT INTO t VALUES {ROWS}")
    for index, form in enumerate(forms):
        topic = kafka.create_topic(2)
        freshet.run(topic.declare(f"SINK out{index} FROM t", form, BY_ID))
        freshet.run(topic.declare(f"TABLE back{index} ({COLUMNS})", form))
    freshet.run("DELETE FROM t WHERE id = 4", "UPDATE t SET big = 7 WHERE id = 2", "FLUSH")

    assert refusals(freshet) == []
    expected = freshet.answer("SELECT * FROM t ORDER BY id").rows
    for index, form in enumerate(forms):
        changed = f"SELECT count(*) = 3 AND max(big) = 7 FROM back{index}"
        eventually(f"{form} is read back", lambda query=changed: freshet.value(query))
        assert freshet.answer(f"SELECT * FROM back{index} ORDER BY id").rows == expected, form
    assert refusals(freshet) == []


def test_json_as_other_readers_see_it(freshet, kafka):
    row = {'we"ird\n': "".join(map(chr, range(1, 300))), "doc": {"a": 1}}
    freshet.run('CREATE TABLE t ("we""ird\n" text, doc jsonb, at timestamptz)')
    freshet.connection.execute(
        "INSERT INTO t VALUES (%s, %s, '1969-12-31 23:59:58.0005+00')",
        [row['we"ird\n'], json.dumps(row["doc"])],
    )
    mode = "timestamptz.handling.mode"
    styles = {
        "schemas.enable = 'false'": {"at": "1969-12-31T23:59:58.0005Z"},
        f"{mode} = 'utc_without_suffix'": {"at": "1969-12-31 23:59:58.0005"},
        f"{mode} = 'micro'": {"at": -1999500},
        f"{mode} = 'milli', jsonb.handling.mode = 'string'": {"at": -2000, "doc": '{"a": 1}'},
    }
    for index, (style, differences) in enumerate(styles.items()):
        topic = kafka.create_topic()
        form = f"PLAIN ENCODE JSON (force_append_only = 'true', {style})"
        freshet.run(topic.declare(f"SINK out{index} FROM t", form))
        [(key, value)] = written(freshet, topic)
        assert (key, json.loads(value)) == (None, row | differences)


def test_a_single_value_leaves_the_key_to_the_key(freshet, kafka):
    texts, raw = kafka.create_topic(), kafka.create_topic()
    freshet.run(
        "CREATE TABLE t (id text PRIMARY KEY, note text)",
        texts.declare("SINK texts FROM t", "UPSERT ENCODE TEXT KEY ENCODE TEXT", BY_ID),
        raw.declare(
            "SINK raw AS SELECT id, convert_to(note, 'UTF8') AS note FROM t",
            "UPSERT ENCODE BYTES KEY ENCODE TEXT",
            BY_ID,
        ),
    )
    for row in ["'', ''", "'a', NULL", "'b', 'é'"]:
        freshet.run(f"INSERT INTO t VALUES ({row})")
    freshet.run("DELETE FROM t WHERE id < 'b'")
    for topic in [texts, raw]:
        assert written(freshet, topic) == [(b"", b""), (b"b", "é".encode()), (b"", None)]
    assert ["cannot write NULL" in message for message in refusals(freshet)] == [True, True]


def test_inline_schemas_refuse_only_the_rows_that_misfit(freshet, kafka):
    as_avro, as_protobuf = kafka.create_topic(), kafka.create_topic()
    freshet.run(
        "CREATE TABLE t (id int PRIMARY KEY, note text, ns bigint[])",
        as_avro.declare(
            "SINK a AS SELECT id, note FROM t",
            f"UPSERT ENCODE AVRO (schema = '{json.dumps(ITEM)}')",
            BY_ID,
        ),
        as_protobuf.declare("SINK p FROM t", f"UPSERT ENCODE PROTOBUF (schema = '{PROTO}')", BY_ID),
        "INSERT INTO t VALUES (1, NULL, '{}'), (2, 'b', NULL)",
    )
    assert written(freshet, as_avro) == [(b'{"id":2}', avro(2, "b"))]
    assert written(freshet, as_protobuf) == [(b'{"id":2}', protobuf(2, "b"))]
    assert ['"note"' in message for message in refusals(freshet)] == [True, True]


def test_a_subjects_schema_is_used_if_it_holds_the_columns(freshet, kafka, registry):
    topic = kafka.create_topic()
    value_id = registry.register(f"{topic.name}-value", ITEM)
    form = f"UPSERT ENCODE AVRO (schema.registry = '{registry.url}')"
    freshet.run("CREATE TABLE t (note text, id int PRIMARY KEY)")
    freshet.run(topic.declare("SINK fits FROM t", form, BY_ID))
    freshet.run(topic.declare("SINK wider AS SELECT *, true AS ok FROM t", form, BY_ID))
    _, newest = registry.answer(f"/subjects/{topic.name}-value/versions/latest", "", b"")
    assert [field["name"] for field in json.loads(newest["schema"])["fields"]] == [
        "note",
        "id",
        "ok",
    ]

    registry.stop()
    freshet.restart()
    freshet.run("INSERT INTO t VALUES ('a', 5)")
    key = framed(value_id + 1, avro(1, 5))
    assert sorted(written(freshet, topic)) == [
        (key, framed(value_id, avro(5, "a"))),
        (key, framed(newest["id"], avro(1, "a", 1, 5, 1) + b"\1")),
    ]
