"""Tables that store what a topic holds: plain rows, upserts and their keys."""

import random
import struct

import pytest

from lab.process import LOOPBACK, free_port
from lab.waiting import eventually

UPSERTS = "UPSERT ENCODE JSON"
STOCK = "TABLE stock (id bigint PRIMARY KEY, n int)"


def flushed(freshet, query):
    freshet.run("FLUSH")
    return sorted(freshet.rows(query))


def errors(freshet):
    """By offset."""
    rows = freshet.rows("SELECT position, message FROM freshet.errors")
    return {int(position.rsplit(":")[-1]): message for position, message in rows}


def test_a_plain_table_keeps_every_row_once(freshet, kafka):
    topic = kafka.create_topic(partitions=2)
    topic.send([{"n": 1}, {"n": 1}, None, {"n": "x"}, "{"], partition=0)
    freshet.run(topic.declare("TABLE log (n int)", "PLAIN ENCODE JSON"))
    assert flushed(freshet, "SELECT * FROM log") == [(1,), (1,)]
    freshet.crash()
    topic.send([{"n": 2}], partition=1)

    assert flushed(freshet, "SELECT * FROM log") == [(1,), (1,), (2,)]
    assert sorted(errors(freshet)) == [3, 4]


def test_a_plain_table_with_a_key_keeps_the_last_row(freshet, kafka):
    topic = kafka.create_topic()
    topic.send([{"id": 1, "n": 1}, {"id": 1, "n": 2}, {"n": 3}])
    topic.send_keyed([({"id": 1}, None)])
    freshet.run(topic.declare(STOCK, "PLAIN ENCODE JSON"))

    assert flushed(freshet, "SELECT * FROM stock") == [(1, 2)]
    assert "NOT NULL" in errors(freshet)[2]


def test_upserts_survive_crashes_under_a_view(freshet, kafka):
    topic = kafka.create_topic(partitions=3)
    freshet.run(
        topic.declare("TABLE stock (id int PRIMARY KEY, shelf text, n int)", UPSERTS),
        "CREATE MATERIALIZED VIEW shelves AS SELECT shelf, sum(n) FROM stock GROUP BY shelf",
    )
    draw = random.Random(6)
    stock = {}
    for _ in range(4):
        changes = []
        for _ in range(6000):
            number = draw.randrange(500)
            row = {"shelf": draw.choice("abc"), "n": draw.randrange(100)}
            stock[number] = None if draw.random() < 0.3 else row
            changes.append(({"id": number}, stock[number]))
        topic.send_keyed(changes)
        freshet.crash()

    rows = sorted((number, row["shelf"], row["n"]) for number, row in stock.items() if row)
    totals = [(shelf, sum(n for _, on, n in rows if on == shelf)) for shelf in "abc"]
    assert flushed(freshet, "SELECT * FROM stock") == rows
    assert flushed(freshet, "SELECT * FROM shelves") == totals
    assert errors(freshet) == {}


def test_the_key_decides_which_row_changes(freshet, kafka):
    topic = kafka.create_topic()
    freshet.run(topic.declare(STOCK, UPSERTS))
    topic.send_keyed(
        [
            ({"id": 1}, {"id": 99, "n": 1}),
            ({"id": 2}, {"n": 2}),
            ({"id": 2}, b""),
            ({"id": 7}, None),
            (None, {"id": 3, "n": 3}),
            ({"other": 1}, {"id": 4, "n": 4}),
            ("{", {"n": 5}),
            ({"id": 1}, "{"),
            ("x", {"n": "y"}),
            ({"id": 6}, {"n": 6}),
        ]
    )

    assert flushed(freshet, "SELECT * FROM stock") == [(1, 1), (6, 6)]
    found = errors(freshet)
    assert sorted(found) == [4, 5, 6, 7, 8]
    assert "has no key" in found[4]
    assert "in the key" in found[5]
    assert '"id"' in found[8]
    assert '"n"' in found[8]


def test_every_spelling_of_a_bare_key_names_the_same_row(freshet, kafka):
    topic = kafka.create_topic()
    freshet.run(topic.declare(STOCK, UPSERTS))
    for n, key in enumerate(
        ["-7", '"-7"', {"ID": -7}, struct.pack(">i", -7), struct.pack(">q", -7)]
    ):
        topic.send_keyed([(key, {"n": n})])
        assert flushed(freshet, "SELECT * FROM stock") == [(-7, n)]
    topic.send_keyed([("1234", {"n": 1}), ({"id": 5}, {"n": 2}), ("-7", None), ("abcd", {"n": 3})])

    assert flushed(freshet, "SELECT * FROM stock") == [(5, 2), (1234, 1)]
    assert list(errors(freshet)) == [8]


@pytest.mark.parametrize(
    ("table", "key_encoding", "key", "stored"),
    [
        ("(k text PRIMARY KEY, n int)", "", "ann", "ann"),
        ("(k text PRIMARY KEY, n int)", "", '"Zo\\u00eb"', "Zoë"),
        ("(k text PRIMARY KEY, n int)", "KEY ENCODE TEXT", '{"k":1}', '{"k":1}'),
        ("(k int PRIMARY KEY, n int)", "KEY ENCODE BYTES", b"1234", 0x31323334),
        ("(n int, PRIMARY KEY (k)) INCLUDE key AS k", "", b"\xff\0", b"\xff\0"),
        ("(n int, PRIMARY KEY (k)) INCLUDE key AS k", "KEY ENCODE TEXT", "ann", "ann"),
        ("(j int, k text, n int, PRIMARY KEY (k, j))", "", {"k": "a", "j": 1}, "a"),
        ("(j int, k text, n int, PRIMARY KEY (k, j))", "KEY ENCODE CSV", "1,a", "a"),
    ],
)
def test_keys_of_each_kind(freshet, kafka, table, key_encoding, key, stored):
    topic = kafka.create_topic()
    freshet.run(topic.declare(f"TABLE t {table}", f"{UPSERTS} {key_encoding}"))
    topic.send_keyed([(key, {"n": 1}), (key, {"n": 2})])
    assert flushed(freshet, "SELECT k, n FROM t") == [(stored, 2)]
    topic.send_keyed([(key, None)])
    assert flushed(freshet, "SELECT k, n FROM t") == []


def test_a_delete_needs_nothing_but_its_key(freshet, kafka):
    topic = kafka.create_topic()
    columns = "id int PRIMARY KEY, n int NOT NULL, share int AS (100 / coalesce(n, 0))"
    freshet.run(topic.declare(f"TABLE t ({columns}) INCLUDE offset AS at", UPSERTS))
    topic.send_keyed([("1", {"n": 4}), ("2", {"n": 5}), ("1", None), ("2", {"n": 0}), ("3", {})])

    assert flushed(freshet, "SELECT * FROM t") == [(2, 5, 20, 1)]
    found = errors(freshet)
    assert sorted(found) == [3, 4]
    assert "division by zero" in found[3]


def test_debezium_with_included_and_generated_columns(freshet, kafka):
    def change(op, number=None, body=None):
        after = {"id": number, "body": body} if body else None
        return (number and {"id": number}, {"op": op, "before": None, "after": after})

    topic = kafka.create_topic()
    columns = "id int PRIMARY KEY, body text, size int AS (length(body))"
    freshet.run(topic.declare(f"TABLE t ({columns}) INCLUDE offset AS at", "DEBEZIUM ENCODE JSON"))
    topic.send_keyed([change("c", 1, "gone")])
    assert flushed(freshet, "SELECT * FROM t") == [(1, "gone", 4, 0)]
    topic.send_keyed(
        [
            change("c", 2, "gone too"),
            change("t"),
            change("c", 3, "long"),
            change("u", 3, "__debezium_unavailable_value"),
            change("c", 4, "brief"),
            change("d", 4),
        ]
    )

    assert flushed(freshet, "SELECT * FROM t") == [(3, "long", 4, 4)]
    assert errors(freshet) == {}


def test_retention_that_passes_a_table_halts_it(freshet, kafka):
    topic = kafka.create_topic(retention_ms=-1)
    topic.send_keyed([("1", {"n": 1})])
    freshet.run(topic.declare(STOCK, UPSERTS), "FLUSH")
    freshet.kill()
    topic.send_keyed([("2", {"n": 2}), ("3", {"n": 3})])
    topic.delete_records(before=2)
    freshet.start()

    status = "SELECT status FROM freshet.sources WHERE name = 'stock'"
    eventually("it halts", lambda: freshet.value(status) == "halted")
    assert "retains offsets 1 to 1" in freshet.value("SELECT error FROM freshet.sources")
    assert "retains offsets 1 to 1" in freshet.error("FLUSH").message_primary
    assert freshet.rows("SELECT * FROM stock") == [(1, 1)]
    freshet.run("DROP TABLE stock", "FLUSH")


def test_tables_and_sources_follow_their_connection(freshet, kafka):
    topic = kafka.create_topic()
    server = "properties.bootstrap.server"
    options = f"WITH (connector = 'kafka', topic = '{topic.name}', connection = cluster)"
    freshet.run(
        f"CREATE CONNECTION cluster WITH (type = 'kafka', {server} = '{kafka.address}')",
        f"CREATE {STOCK} {options} FORMAT {UPSERTS}",
        f"CREATE SOURCE changes (n int) {options} FORMAT PLAIN ENCODE JSON",
        "CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM changes",
    )
    topic.send_keyed([("1", {"n": 1})])
    freshet.run("FLUSH", f"ALTER CONNECTION cluster SET ({server} = '{LOOPBACK}:{free_port()}')")
    statuses = "SELECT DISTINCT status FROM freshet.sources"
    eventually("the new broker is missed", lambda: freshet.rows(statuses) == [("unreachable",)])
    topic.send_keyed([("2", {"n": 2})])
    freshet.run(f"ALTER CONNECTION cluster SET ({server} = '{kafka.address}')")

    assert flushed(freshet, "SELECT * FROM stock") == [(1, 1), (2, 2)]
    assert freshet.value("SELECT * FROM total") == 3

    for name, mistake in [("security.protocol", "sll"), ("sasl.mechanism", "none")]:
        settings = {"security.protocol": "sasl_plaintext", name: mistake}
        listed = ", ".join(f"properties.{key} = '{value}'" for key, value in settings.items())
        freshet.run(f"ALTER CONNECTION cluster SET ({listed})")
        eventually("the mistake shows", lambda: freshet.rows(statuses) == [("unreachable",)])
        assert mistake in freshet.error("FLUSH").message_primary
        freshet.run(f"ALTER CONNECTION cluster RESET (properties.{', properties.'.join(settings)})")
        assert flushed(freshet, "SELECT * FROM total") == [(3,)]
