"""Materialize's connections, sources and sinks, against real upstreams."""

import json
import time
from datetime import datetime

import pytest

from lab.mysql import running_mysql
from lab.payloads import avro, protobuf
from lab.postgres import running_postgres
from lab.process import LOOPBACK
from lab.registry import framed
from lab.waiting import eventually

REGISTERED = "USING CONFLUENT SCHEMA REGISTRY CONNECTION csr"
ID = {"name": "id", "type": "long"}
NAME = {"name": "name", "type": "string"}
PROTO = 'syntax = "proto3"; package shop; message Item { int64 id = 1; string name = 2; }'


def record(name, *fields):
    return {"type": "record", "name": name, "fields": fields}


def source(topic, rest, options="", name="s"):
    return f"CREATE SOURCE {name} FROM KAFKA CONNECTION k (TOPIC '{topic.name}'{options}) {rest}"


def read(freshet, relation="s"):
    freshet.run("FLUSH")
    return sorted(freshet.rows(f"SELECT * FROM {relation}"), key=str)


def columns(freshet, relation="s"):
    return ", ".join(f"{c[0]} {c[2]}" for c in freshet.rows(f"SHOW COLUMNS FROM {relation}"))


def sources(freshet):
    return {name: kind for name, kind, _ in freshet.rows("SHOW SOURCES")}


def notices_of(freshet, statement):
    seen = []
    with freshet.connect() as connection:
        connection.add_notice_handler(lambda notice: seen.append(notice.message_primary))
        connection.execute(statement)
    return seen


@pytest.fixture
def topic(freshet, kafka, registry):
    """With the connections k and csr."""
    freshet.run(
        f"CREATE CONNECTION k TO KAFKA (BROKER '{kafka.address}', SECURITY PROTOCOL = PLAINTEXT)",
        f"CREATE CONNECTION csr TO CONFLUENT SCHEMA REGISTRY (URL '{registry.url}')",
    )
    return kafka.create_topic(retention_ms=-1)


@pytest.fixture(scope="module")
def logical_server():
    with running_postgres("wal_level=logical", "fsync=off", "wal_writer_delay=10ms") as server:
        server.run(
            "CREATE ROLE capture SUPERUSER LOGIN PASSWORD 'pw'",
            "CREATE TABLE items (id int PRIMARY KEY, price numeric, note text)",
            'CREATE SCHEMA "Old.Shop"',
            'CREATE TABLE "Old.Shop"."It\'s" (id int PRIMARY KEY)',
            'CREATE TABLE "Old.Shop".items (id int PRIMARY KEY)',
            "CREATE TABLE keyless (id int)",
            "INSERT INTO items VALUES (1, 2.50, 'a')",
            'INSERT INTO "Old.Shop"."It\'s" VALUES (7)',
            'CREATE PUBLICATION two FOR TABLE items, "Old.Shop"."It\'s"',
            "CREATE PUBLICATION everything FOR ALL TABLES",
        )
        yield server


@pytest.fixture
def upstream(freshet, logical_server):
    """With the connection pg."""
    logical_server.run(
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE NOT active"
    )
    freshet.run(
        "CREATE SECRET pgpass AS 'pw'",
        f"CREATE CONNECTION pg TO POSTGRES (HOST '{LOOPBACK}', PORT {logical_server.port},"
        " USER capture, PASSWORD SECRET pgpass, SSL MODE 'disable', DATABASE postgres)",
    )
    return logical_server


def captured(publication, rest, options=""):
    listed = f"PUBLICATION '{publication}'{options}"
    return f"CREATE SOURCE shop FROM POSTGRES CONNECTION pg ({listed}) {rest}"


def test_connections_are_our_own(freshet):
    freshet.run("CREATE SECRET p AS 'hunter2'")
    pairs = [
        (
            "KAFKA (BROKERS ('a:1', 'b:2'), SASL MECHANISMS = 'plain', SASL USERNAME 'u',"
            " SASL PASSWORD = SECRET p)",
            "type = 'kafka', properties.bootstrap.server = 'a:1,b:2',"
            " properties.security.protocol = 'SASL_SSL', properties.sasl.mechanism = 'PLAIN',"
            " properties.sasl.username = 'u', properties.sasl.password = SECRET p",
        ),
        (
            "KAFKA (BROKER 'a:1', SSL CERTIFICATE AUTHORITY 'x', SSL CERTIFICATE 'y',"
            " SSL KEY SECRET p)",
            "type = 'kafka', properties.bootstrap.server = 'a:1',"
            " properties.security.protocol = 'SSL', properties.ssl.ca.pem = 'x',"
            " properties.ssl.certificate.pem = 'y', properties.ssl.key.pem = SECRET p",
        ),
        (
            "POSTGRES (HOST h, SSL MODE 'verify_ca', SSL CERTIFICATE AUTHORITY SECRET p)",
            "type = 'postgres', hostname = 'h', ssl.mode = 'verify-ca', ssl.root.cert = SECRET p",
        ),
        (
            "MYSQL (HOST 'h', PASSWORD 'q', SSL MODE VERIFY_IDENTITY) WITH (VALIDATE = false)",
            "type = 'mysql', hostname = 'h', password = 'q', ssl.mode = 'verify-full'",
        ),
    ]
    for theirs, ours in pairs:
        shown = []
        for definition in (f"TO {theirs}", f"WITH ({ours})"):
            freshet.run(f"CREATE CONNECTION c {definition}")
            shown.append(freshet.rows("SHOW CREATE CONNECTION c"))
            freshet.run("DROP CONNECTION c")
        assert shown[0] == shown[1]


def test_formats_without_a_schema(freshet, topic):
    topic.send([b'{"A": 1.50}', b"[1,2]", b"no,json"])
    freshet.run(
        source(topic, "FORMAT JSON", name="j"),
        source(topic, "FORMAT TEXT ENVELOPE NONE", name="t"),
        source(topic, "FORMAT BYTES", name="b"),
        source(topic, "FORMAT CSV WITH 2 COLUMNS", ", START OFFSET (2)", name="c (first)"),
        "CREATE MATERIALIZED VIEW v AS SELECT data->>'A' AS a FROM j",
    )
    assert [columns(freshet, name) for name in "jtbc"] == [
        "data jsonb",
        "text text",
        "data bytea",
        "first text, column2 text",
    ]
    assert read(freshet, "v") == [("1.50",), (None,)]
    assert freshet.value("SELECT count(*) FROM freshet.errors WHERE relation = 'j'") == 1
    assert read(freshet, "t")[0] == ("[1,2]",)
    assert read(freshet, "b")[0] == (b"[1,2]",)
    assert read(freshet, "c") == [("no", "json")]


def test_include(freshet, topic):
    topic.send_keyed([({"k": 1}, "v")], timestamp_ms=1500, headers=[("h", b"x")])
    freshet.run(
        source(
            topic,
            "KEY FORMAT JSON VALUE FORMAT TEXT INCLUDE PARTITION, OFFSET, KEY AS k, TIMESTAMP,"
            " HEADER 'h' AS h, HEADER 'h' AS raw BYTES, HEADERS",
        )
    )
    names = [row[0] for row in freshet.rows("SHOW COLUMNS FROM s")]
    assert names == ["k", "text", "partition", "offset", "timestamp", "h", "raw", "headers"]
    query = 'SELECT k, text, partition, "offset", timestamp, h, raw, (headers[1]).key FROM s'
    expected = [({"k": 1}, "v", 0, 0, datetime(1970, 1, 1, 0, 0, 1, 500000), "x", b"x", "h")]
    assert freshet.rows(query) == expected

    [(_, definition)] = freshet.rows("SHOW CREATE SOURCE s")
    freshet.run("DROP SOURCE s", definition)
    assert freshet.rows(query) == expected


def test_starts(freshet, kafka, topic):
    topic = kafka.create_topic(partitions=2, retention_ms=-1)
    topic.send(["a", "b"], partition=0, timestamp_ms=1000)
    topic.send(["c"], partition=1, timestamp_ms=2000)
    topic.send(["d"], partition=1, timestamp_ms=int(time.time() * 1000))
    for start, expected in [
        ("OFFSET (1)", "bcd"),
        ("OFFSET = [2, 1]", "d"),
        ("TIMESTAMP 2000", "cd"),
        ("TIMESTAMP -3600000", "d"),
    ]:
        freshet.run(source(topic, "FORMAT TEXT", f", START {start}, GROUP ID PREFIX 'team-'"))
        assert "".join(text for (text,) in read(freshet)) == expected
        freshet.run("DROP SOURCE s")
    for start in ["OFFSET (3)", "OFFSET (0, 0, 0)", "OFFSET (-1)", "OFFSET 1, START TIMESTAMP 1"]:
        assert freshet.outcome(source(topic, "FORMAT TEXT", f", START {start}")) == "22023"


def test_an_upsert_source_is_a_source_to_every_statement(freshet, topic):
    topic.send_keyed([("a", {"n": 1}), ("b", {"n": 2}), ("a", {"n": 3}), ("b", None)])
    freshet.run(source(topic, "KEY FORMAT TEXT VALUE FORMAT JSON INCLUDE OFFSET ENVELOPE UPSERT"))
    assert columns(freshet) == "key text, data jsonb, offset bigint"
    assert read(freshet) == [("a", {"n": 3}, 2)]
    freshet.crash()
    assert sources(freshet) == {"s": "kafka"}
    assert "FORMAT UPSERT" in freshet.rows("SHOW CREATE SOURCE s")[0][1]
    freshet.run("ALTER SOURCE s RENAME TO r", "COMMENT ON SOURCE r IS 'x'", "CREATE TABLE t ()")
    assert freshet.outcome("DROP SOURCE t") == "42809"
    assert freshet.outcome("DROP SOURCE r") == "DROP SOURCE"
    assert sources(freshet) == {}


def test_avro_and_protobuf(freshet, kafka, topic, registry):
    key = registry.register(f"{topic.name}-key", record("Key", ID))
    item = record("Item", ID, NAME)
    value = registry.register(f"{topic.name}-value", item)
    topic.send_keyed((framed(key, avro(1)), framed(value, avro(1, name))) for name in "ab")
    named, bare, proto = (kafka.create_topic() for _ in range(3))
    registry.register(f"{named.name}-value", item)
    named.send_keyed([("x", framed(value, avro(2, "c")))])
    bare.send([avro(3, "d")])
    proto_id = registry.register(f"{proto.name}-value", PROTO, "PROTOBUF")
    proto.send([framed(proto_id, b"\0" + protobuf(4, "e"))])
    inline = f"USING SCHEMA '{json.dumps(item)}' (CONFLUENT WIRE FORMAT = false)"
    both = f"KEY FORMAT AVRO {REGISTERED} VALUE FORMAT AVRO {REGISTERED}"
    for origin, rest, expected in [
        (topic, f"FORMAT AVRO {REGISTERED}", [(1, "a"), (1, "b")]),
        (topic, f"FORMAT AVRO {REGISTERED} ENVELOPE UPSERT", [(1, "b")]),
        (topic, f"{both} INCLUDE KEY ENVELOPE UPSERT", [(1, "b")]),
        (named, f"KEY FORMAT TEXT VALUE FORMAT AVRO {REGISTERED} ENVELOPE UPSERT", [("x", 2, "c")]),
        (bare, f"FORMAT AVRO {inline}", [(3, "d")]),
        (proto, f"FORMAT PROTOBUF {REGISTERED}", [(4, "e")]),
    ]:
        freshet.run(source(origin, rest))
        assert read(freshet) == expected
        freshet.run("DROP SOURCE s")


def test_tables_from_a_kafka_source(freshet, topic):
    topic.send_keyed([("a", "0"), ("b", "1"), ("b", "2")])
    freshet.run(
        source(topic, "", ", START OFFSET (1)"),
        f'CREATE TABLE every FROM SOURCE s (REFERENCE "{topic.name}") FORMAT JSON',
        "CREATE TABLE kept (k, v) FROM SOURCE s KEY FORMAT TEXT VALUE FORMAT TEXT ENVELOPE UPSERT",
    )
    assert read(freshet, "every") == [(1,), (2,)]
    assert read(freshet, "kept") == [("b", "2")]
    assert freshet.outcome("CREATE TABLE t FROM SOURCE s (REFERENCE other) FORMAT TEXT") == "42704"
    assert freshet.outcome("DROP SOURCE s") == "2BP01"
    freshet.restart()
    freshet.run("DROP CONNECTION k CASCADE")
    assert sources(freshet) == {}


def test_a_publication_becomes_subsources(freshet, upstream):
    choices = ", TEXT COLUMNS (items.price), EXCLUDE COLUMNS (public.items.note)"
    freshet.run(captured("two", "FOR ALL TABLES", choices))
    assert sources(freshet) == {"shop": "postgres-cdc", "items": "subsource", "It's": "subsource"}
    assert read(freshet, "items") == [(1, "2.50")]
    upstream.run('UPDATE "Old.Shop"."It\'s" SET id = 8')
    freshet.crash()
    assert read(freshet, '"It\'s"') == [(8,)]
    freshet.run("DROP SOURCE items", "DROP SOURCE shop CASCADE")
    assert upstream.rows("SELECT FROM pg_replication_slots") == []


def test_chosen_tables(freshet, upstream):
    freshet.run("CREATE SCHEMA other")
    for rest, expected in [
        ('FOR SCHEMAS ("Old.Shop")', ["It's", "items"]),
        ('FOR TABLES ("It\'s", public.items AS other.goods)', ["It's", "goods"]),
    ]:
        freshet.run(captured("everything", rest))
        tables = freshet.rows("SHOW TABLES") + freshet.rows("SHOW TABLES FROM other")
        assert [name for name, _ in tables] == expected
        freshet.run("DROP SOURCE shop CASCADE")

    freshet.run(
        captured("two", ""),
        "CREATE TABLE t FROM SOURCE shop (REFERENCE public.items) WITH (EXCLUDE COLUMNS (price))",
    )
    assert read(freshet, "t") == [(1, "a")]


def test_a_source_that_fails_leaves_nothing(freshet, upstream):
    for rest, options, state in [
        ("FOR TABLES (items)", "", "42P09"),
        ("FOR TABLES (absent)", "", "42P01"),
        ("FOR SCHEMAS (absent)", "", "3F000"),
        ("FOR TABLES (public.items, keyless)", "", "55000"),
        ('FOR TABLES (public.items, "Old.Shop".items)', "", "42P07"),
        ("FOR TABLES (public.items)", ", TEXT COLUMNS (public.items.absent)", "42703"),
        ("FOR TABLES (public.items)", ", TEXT COLUMNS (keyless.id)", "42P10"),
    ]:
        assert freshet.outcome(captured("everything", rest, options)) == state
    assert freshet.outcome(captured("absent", "")) == "55000"
    assert sources(freshet) == {}
    eventually("the slots go", lambda: not upstream.rows("SELECT FROM pg_replication_slots"))


def test_a_subsource_needs_the_right_to_its_schema(freshet, upstream):
    freshet.run(
        "CREATE ROLE ann IN ROLE pg_use_connectors",
        "CREATE SCHEMA closed",
        "GRANT USAGE ON SCHEMA closed TO ann",
        "GRANT CREATE ON SCHEMA public TO ann",
        "GRANT USAGE ON CONNECTION pg TO ann",
        "SET ROLE ann",
    )
    assert freshet.outcome(captured("two", "FOR TABLES (items AS closed.items)")) == "42501"
    freshet.run(captured("two", "FOR TABLES (items)"))
    assert freshet.value("SELECT tableowner FROM pg_tables WHERE tablename = 'items'") == "ann"


def test_mysql(freshet):
    with running_mysql() as server, server.connect() as connection, connection.cursor() as cursor:
        cursor.execute("CREATE DATABASE shop")
        cursor.execute("CREATE TABLE shop.items (id int PRIMARY KEY, sold date)")
        cursor.execute("INSERT INTO shop.items VALUES (1, '2024-03-01')")
        freshet.run(
            f"CREATE CONNECTION my TO MYSQL (HOST '{LOOPBACK}', PORT {server.port}, USER root)",
            "CREATE SOURCE shop FROM MYSQL CONNECTION my (TEXT COLUMNS (shop.items.sold))"
            " FOR ALL TABLES",
            "CREATE TABLE t FROM SOURCE shop (REFERENCE shop.items) WITH (EXCLUDE COLUMNS (sold))",
        )
        assert read(freshet, "items") == [(1, "2024-03-01")]
        assert read(freshet, "t") == [(1,)]


def test_a_choice_of_cluster_has_no_effect(freshet):
    for statement in [
        "SET cluster = compute",
        "CREATE MATERIALIZED VIEW v (n) IN CLUSTER c WITH (RETAIN HISTORY FOR '1h') AS SELECT 1",
        "CREATE INDEX i IN CLUSTER default ON v (n)",
        "CREATE INDEX IN CLUSTER c ON v (n)",
    ]:
        assert ["has no effect" in notice for notice in notices_of(freshet, statement)] == [True]
    assert freshet.rows("SELECT n FROM v AS OF now()") == [(1,)]


def test_debezium_needs_no_key(freshet, topic):
    freshet.run(
        "CREATE TABLE t (n int)",
        "INSERT INTO t VALUES (1), (1)",
        f"CREATE SINK o FROM t INTO KAFKA CONNECTION k (TOPIC '{topic.name}')"
        " FORMAT JSON ENVELOPE DEBEZIUM",
    )
    freshet.run("UPDATE t SET n = 2", "FLUSH")
    messages = list(topic.committed())
    assert {message.key() for message in messages} == {None}
    events = [json.loads(message.value()) for message in messages]
    changes = sorted((event["op"], (event["before"] or event["after"])["n"]) for event in events)
    assert changes == [("c", 2), ("c", 2), ("d", 1), ("d", 1), ("r", 1), ("r", 1)]


def test_what_means_nothing_here_is_said(freshet, topic):
    placed = source(topic, "FORMAT TEXT WITH (SIZE = '25cc')", name="s IN CLUSTER ingest")
    assert [notice.split(" has no effect")[0] for notice in notices_of(freshet, placed)] == [
        "IN CLUSTER",
        "SIZE",
    ]
    sink = "CREATE SINK o FROM s INTO KAFKA CONNECTION k"
    for statement, named in [
        ("CREATE CLUSTER c (SIZE '25cc')", "cluster"),
        ("CREATE VIEW v IN CLUSTER c AS SELECT 1", "cluster"),
        ("CREATE CONNECTION c TO SSH TUNNEL (HOST 'h')", "kind of connection"),
        ("CREATE CONNECTION c TO KAFKA (BROKER 'a:1', SSH TUNNEL t)", "option SSH TUNNEL of"),
        ("CREATE CONNECTION c TO KAFKA (BROKER 'a:1' USING SSH TUNNEL t)", "SSH TUNNEL"),
        ("CREATE CONNECTION c TO KAFKA (BROKER 'a:1') WITH (VALIDATE)", "validating"),
        ("CREATE CONNECTION c TO POSTGRES (HOST h, SSL KEY hunter2)", "option SSL KEY of"),
        ("CREATE SOURCE x FROM LOAD GENERATOR AUCTION", "kind of source"),
        (source(topic, "FORMAT REGEX '.'"), "FORMAT REGEX"),
        (source(topic, "FORMAT CSV WITH HEADER"), "header"),
        (source(topic, "FORMAT JSON ENVELOPE DEBEZIUM"), "DEBEZIUM"),
        (source(topic, "FORMAT AVRO USING SCHEMA '\"long\"'"), "inline Avro"),
        (source(topic, f"FORMAT AVRO {REGISTERED} INCLUDE KEY"), "INCLUDE KEY"),
        (source(topic, f"FORMAT AVRO {REGISTERED} VALUE STRATEGY ID 1"), "STRATEGY"),
        (source(topic, "FORMAT TEXT ENVELOPE UPSERT (VALUE DECODING ERRORS = INLINE)"), "DECODING"),
        (source(topic, "FORMAT TEXT EXPOSE PROGRESS AS p"), "EXPOSE PROGRESS"),
        (source(topic, "FORMAT TEXT WITH (RETAIN HISTORY FOR '1h')"), "RETAIN HISTORY"),
        (f"{sink} (TOPIC 'a', TOPIC CONFIG MAP['a' => 'b'])", "option TOPIC CONFIG"),
        (f"{sink} (TOPIC 'a') FORMAT JSON ENVELOPE UPSERT", "without KEY"),
        (f"{sink} (TOPIC 'a') KEY (text) HEADERS h FORMAT JSON ENVELOPE UPSERT", "HEADERS"),
    ]:
        error = freshet.error(statement)
        assert (error.sqlstate, named in error.message_primary) == ("0A000", True), statement


@pytest.mark.parametrize(
    ("written", "read_as", "expected"),
    [
        (
            "FORMAT JSON ENVELOPE UPSERT",
            "FORMAT JSON ENVELOPE UPSERT",
            [({"Id": 1}, {"Id": 1, "n": 5})],
        ),
        (
            "KEY FORMAT TEXT VALUE FORMAT JSON ENVELOPE UPSERT WITH (SNAPSHOT = false)",
            "KEY FORMAT TEXT VALUE FORMAT JSON ENVELOPE UPSERT",
            [("1", {"Id": 1, "n": 5})],
        ),
        (f"FORMAT AVRO {REGISTERED} ENVELOPE UPSERT", None, [(1, 5)]),
        (f"FORMAT AVRO {REGISTERED} ENVELOPE DEBEZIUM", None, [(1, 5)]),
    ],
)
def test_a_source_reads_back_what_a_sink_wrote(freshet, topic, written, read_as, expected):
    freshet.run(
        'CREATE TABLE t ("Id" int PRIMARY KEY, n int)', "INSERT INTO t VALUES (1, 1), (2, 2)"
    )
    notices = notices_of(
        freshet,
        f"CREATE SINK o IN CLUSTER c FROM t INTO KAFKA CONNECTION k (TOPIC '{topic.name}',"
        f" COMPRESSION TYPE 'lz4') KEY (\"Id\") NOT ENFORCED {written}",
    )
    assert [notice.split(" has no")[0] for notice in notices] == ["IN CLUSTER", "NOT ENFORCED"]
    freshet.run("UPDATE t SET n = 5", 'DELETE FROM t WHERE "Id" = 2', "FLUSH")
    freshet.run(source(topic, read_as or written))
    assert read(freshet) == expected
    assert freshet.rows("SHOW SINKS") == [("o", "kafka", "")]


def test_a_sink_makes_its_topic_and_names_its_records(freshet, kafka, topic, registry):
    name = f"{topic.name}_new"
    freshet.run(
        "CREATE TABLE t (id int PRIMARY KEY)",
        f"CREATE SINK o FROM t INTO KAFKA CONNECTION k (TOPIC '{name}', TOPIC PARTITION COUNT 3,"
        " TOPIC REPLICATION FACTOR 1, TRANSACTIONAL ID PREFIX 'team') KEY (id)"
        f" FORMAT AVRO {REGISTERED} (AVRO KEY FULLNAME 'a.K', AVRO VALUE FULLNAME 'a.V')"
        " ENVELOPE UPSERT",
    )
    assert len(kafka.admin().list_topics(name, timeout=30).topics[name].partitions) == 3
    for part, expected in [("key", "K"), ("value", "V")]:
        _, latest = registry.answer(f"/subjects/{name}-{part}/versions/latest", "", b"")
        assert json.loads(latest["schema"])["name"].endswith(expected)
