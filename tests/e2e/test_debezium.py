"""Tables with FORMAT DEBEZIUM, in both encodings."""

import random
import ssl
from datetime import datetime
from decimal import Decimal
from itertools import groupby

import pytest

from lab.payloads import avro
from lab.registry import framed
from lab.secured_kafka import Identity
from lab.waiting import eventually

UNAVAILABLE = "__debezium_unavailable_value"
COLUMNS = "id bigint PRIMARY KEY, n bigint, body text"
ID = {"name": "id", "type": "long"}


def record(name, *fields):
    return {"type": "record", "name": name, "fields": list(fields)}


def optional(name, kind):
    return {"name": name, "type": ["null", kind], "default": None}


def envelope(*columns):
    source = record("io.debezium.connector.postgresql.Source", optional("lsn", "long"))
    return record(
        "shop.t.Envelope",
        optional("before", record("Value", ID, *columns)),
        optional("after", "Value"),
        {"name": "source", "type": source},
        {"name": "op", "type": "string"},
    )


def avro_event(schema_id, op, before, after, lsn=1):
    def row(values):
        if values is None:
            return avro(0)
        others = (avro(0) if value is None else avro(1, value) for value in values[1:])
        return avro(1, values[0]) + b"".join(others)

    return framed(schema_id, row(before) + row(after) + avro(1, lsn, op))


class JsonEvents:
    """Writes events for a table of COLUMNS."""

    form = "DEBEZIUM ENCODE JSON"

    def key(self, number):
        return {"id": number}

    def value(self, op, before, after, lsn):
        def row(values):
            return values and dict(zip(["id", "n", "body"], values, strict=True))

        return {"before": row(before), "after": row(after), "source": {"lsn": lsn}, "op": op}

    def event(self, op, key=None, before=None, after=None, lsn=1):
        return None if key is None else self.key(key), self.value(op, before, after, lsn)


class AvroEvents(JsonEvents):
    def __init__(self, registry, topic):
        self.form = f"DEBEZIUM ENCODE AVRO (schema.registry = '{registry.url}')"
        self.key_id = registry.register(f"{topic.name}-key", record("shop.t.Key", ID))
        schema = envelope(optional("n", "long"), optional("body", "string"))
        self.value_id = registry.register(f"{topic.name}-value", schema)

    def key(self, number):
        return framed(self.key_id, avro(number))

    def value(self, op, before, after, lsn):
        return avro_event(self.value_id, op, before, after, lsn)


@pytest.fixture
def topic(kafka):
    return kafka.create_topic()


@pytest.fixture(params=["json", "avro"])
def events(request, registry, topic):
    return JsonEvents() if request.param == "json" else AvroEvents(registry, topic)


def stored(freshet):
    freshet.run("FLUSH")
    return sorted(freshet.rows("SELECT * FROM t"))


def errors(freshet):
    return [row[0] for row in freshet.rows("SELECT message FROM freshet.errors ORDER BY position")]


def random_history(events, seed, length):
    """Messages, and the rows that they leave."""
    chance = random.Random(seed)
    rows, messages = {}, []
    for lsn in range(length):
        key, other = chance.sample(range(8), 2)
        removal = [events.event("d", key, (0, None, None), lsn=lsn), (events.key(key), None)]
        if key not in rows:
            rows[key] = (key, lsn, f"body {lsn}")
            messages.append(events.event("c", key, after=rows[key], lsn=lsn))
        elif chance.random() < 0.5:
            rows[key] = (key, lsn, rows[key][2])
            messages.append(events.event("u", key, after=(key, lsn, UNAVAILABLE), lsn=lsn))
        elif other in rows:
            del rows[key]
            messages += removal
        else:
            rows[other] = (other, lsn, rows.pop(key)[2])
            moved = events.event("c", other, after=(other, lsn, UNAVAILABLE), lsn=lsn)
            messages += [*removal, moved]
    return messages, sorted(rows.values())


def test_a_history_that_comes_twice_ends_the_same(freshet, topic, events):
    messages, rows = random_history(events, seed=1, length=300)
    topic.send_keyed(messages)
    freshet.run(
        topic.declare(f"TABLE t ({COLUMNS})", events.form),
        "CREATE MATERIALIZED VIEW v AS SELECT count(*), sum(n) FROM t",
    )
    assert stored(freshet) == rows
    freshet.kill()
    topic.send_keyed(messages)
    freshet.start()

    assert stored(freshet) == rows
    assert freshet.rows("SELECT * FROM v") == [(len(rows), sum(row[1] for row in rows))]
    assert errors(freshet) == []


@pytest.mark.parametrize("reuses_key", [False, True])
def test_a_change_of_key_that_comes_again_keeps_its_values(freshet, topic, reuses_key):
    events = JsonEvents()
    again = [events.event("d", 1), events.event("c", 2, after=(2, 0, UNAVAILABLE))]
    rows = [(2, 0, "moved")]
    if reuses_key:
        rows.insert(0, (1, 0, "newcomer"))
        again.append(events.event("c", 1, after=rows[0], lsn=2))
    topic.send_keyed([events.event("r", 1, after=(1, 0, "moved")), *again])
    freshet.run(topic.declare(f"TABLE t ({COLUMNS})", events.form), "FLUSH")
    freshet.kill()
    topic.send_keyed(again)
    freshet.start()

    assert stored(freshet) == rows
    assert errors(freshet) == []


def test_a_change_of_key_survives_a_crash_between_its_halves(freshet, topic, events):
    topic.send_keyed([events.event("r", 1, after=(1, 0, "moved")), events.event("d", 1, lsn=2)])
    freshet.run(topic.declare(f"TABLE t ({COLUMNS})", events.form))
    assert stored(freshet) == []
    freshet.kill()
    topic.send_keyed([events.event("c", 2, after=(2, 5, UNAVAILABLE), lsn=2)])
    freshet.start()

    assert stored(freshet) == [(2, 5, "moved")]
    assert errors(freshet) == []


def test_a_change_of_key_that_comes_again_takes_no_other_rows_values(freshet, topic):
    events = JsonEvents()
    again = [
        events.event("d", 2, lsn=2),
        events.event("d", 1, lsn=3),
        events.event("c", 2, after=(2, 0, UNAVAILABLE), lsn=3),
        events.event("c", 1, after=(1, 0, "newcomer"), lsn=4),
    ]
    first = [events.event("r", 1, after=(1, 0, "moved")), events.event("r", 2, after=(2, 0, "old"))]
    topic.send_keyed(first + again)
    freshet.run(topic.declare(f"TABLE t ({COLUMNS})", events.form), "FLUSH")
    freshet.kill()
    topic.send_keyed(again)
    freshet.start()

    assert stored(freshet) == [(1, 0, "newcomer"), (2, 0, "moved")]
    assert errors(freshet) == []


@pytest.mark.parametrize("seed", [1, 2])
def test_changes_of_key_cross_partitions_in_any_order(freshet, kafka, seed):
    topic = kafka.create_topic(partitions=3)
    events, chance = JsonEvents(), random.Random(seed)
    messages, rows = random_history(events, seed, length=120)
    moves = {value["source"]["lsn"] for _, value in messages if value and value["op"] == "c"}
    freshet.run(topic.declare(f"TABLE t ({COLUMNS})", events.form))

    def announces(message):
        value = message[1]
        return bool(value) and value["op"] == "d" and value["source"]["lsn"] in moves

    for delivered in (messages, messages[len(messages) // 2 :]):
        unsent = {p: [each for each in delivered if each[0]["id"] % 3 == p] for p in range(3)}
        while unsent:
            partition = chance.choice(list(unsent))
            for is_announcing, run in groupby(unsent[partition][:20], announces):
                headers = [("__debezium.newkey", b"{}")] if is_announcing else []
                topic.send_keyed(list(run), partition=partition, headers=headers)
            del unsent[partition][:20]
            if not unsent[partition]:
                del unsent[partition]
            freshet.run("FLUSH")
            if delivered is messages and len(unsent) == 2:
                freshet.crash()
        assert stored(freshet) == rows
        if delivered is messages:
            assert errors(freshet) == []


def test_a_create_whose_delete_never_comes_is_listed_when_too_much_waits(freshet, kafka):
    topic, events = kafka.create_topic(partitions=2), JsonEvents()
    freshet.run(topic.declare(f"TABLE t ({COLUMNS})", events.form))
    behind = [events.event("u", 1, after=(1, n, "x" * 900_000)) for n in range(19)]
    topic.send_keyed([events.event("c", 1, after=(1, 0, UNAVAILABLE)), *behind], partition=0)
    freshet.run("FLUSH")

    assert freshet.rows("SELECT id, n FROM t") == [(1, 18)]
    [error] = errors(freshet)
    assert "no row with its key" in error


@pytest.mark.parametrize("encoding", ["json", "avro"])
def test_infinities_of_snapshots_and_of_every_version(freshet, topic, registry, encoding):
    cases = [
        (-622191234, 9223372036825200, "infinity"),
        (-622191233, 9223372036825200000, "infinity"),
        (2146033979, 2**63 - 1, "infinity"),
        (-625821272, -9223372036832400, "-infinity"),
        (-2147472691, -9223372036832400000, "-infinity"),
    ]
    events = JsonEvents()
    if encoding == "avro":
        events = AvroEvents(registry, topic)
        day = optional("n", {"type": "int", "connect.name": "io.debezium.time.Date"})
        at = optional("body", {"type": "long", "connect.name": "io.debezium.time.Timestamp"})
        events.value_id = registry.register(f"{topic.name}-value", envelope(day, at))
    topic.send_keyed([events.event("r", n, after=(n, *case[:2])) for n, case in enumerate(cases)])
    table = "TABLE t (id bigint PRIMARY KEY, n date, body timestamp(3))"
    freshet.run(topic.declare(table, events.form), "FLUSH")

    shown = freshet.rows("SELECT n::text, body::text FROM t ORDER BY id")
    assert shown == [(case[2], case[2]) for case in cases]


def test_events_without_keys_and_broken_ones(freshet, topic, events):
    topic.send_keyed(
        [
            events.event("r", after=(9, 0, "truncated")),
            events.event("t"),
            events.event("c", after=(1, 1, "moved")),
            events.event("u", before=(1, 1, None), after=(2, None, UNAVAILABLE)),
            events.event("c", after=(3, 3, "deleted")),
            ("Struct{id=3}", events.value("d", (3, None, None), None, 1)),
            events.event("x"),
            events.event("d"),
            events.event("c"),
            events.event("u", 4, after=(4, 4, UNAVAILABLE)),
        ]
    )
    freshet.run(topic.declare(f"TABLE t ({COLUMNS})", events.form))

    assert stored(freshet) == [(2, None, "moved")]
    causes = ['op "x" is unknown', "neither a readable key", 'no row in "after"', "no row with"]
    for cause, error in zip(causes, errors(freshet), strict=True):
        assert cause in error


def test_avro_infers_its_columns_and_follows_a_new_schema(freshet, topic, registry):
    def price(scale):
        kind = {"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": scale}
        return optional("price", kind)

    def at(name):
        return optional("at", {"type": "long", "connect.name": f"io.debezium.time.{name}"})

    form = AvroEvents(registry, topic).form
    first = registry.register(f"{topic.name}-value", envelope(price(2), at("Timestamp")))
    freshet.run(topic.declare("TABLE t (*)", form))
    wider = envelope(optional("added", "string"), at("MicroTimestamp"), price(3))
    second = registry.register(f"{topic.name}-value", wider)
    heartbeat = record("io.debezium.connector.common.Heartbeat", {"name": "ts_ms", "type": "long"})
    topic.send(
        [
            avro_event(first, "c", None, (1, b"\x04\xd2", 31536000000)),
            avro_event(first, "c", None, (2, None, None)),
            framed(registry.register("beats", heartbeat), avro(5)),
            avro_event(second, "u", None, (2, "new", 31536000000, b"\x04\xd2")),
            framed(registry.register("flat", record("Flat", ID)), avro(3)),
        ]
    )

    assert stored(freshet) == [
        (1, Decimal("12.34"), datetime(1971, 1, 1)),
        (2, Decimal("1.234"), datetime(1970, 1, 1, 8, 45, 36)),
    ]
    [error] = errors(freshet)
    assert "FORMAT UPSERT" in error


def test_a_registry_that_is_down_breaks_no_event(freshet, topic, registry):
    events = AvroEvents(registry, topic)
    topic.send_keyed([events.event("c", key, after=(key, 0, "")) for key in (1, 2)])
    freshet.run(topic.declare(f"TABLE t ({COLUMNS})", events.form), "FLUSH")
    registry.stop()
    topic.send_keyed([events.event("d", 1)])  # The first to need the key's schema.

    status = "SELECT coalesce(error, '') FROM freshet.sources"
    eventually("the outage shows", lambda: "schema registry" in freshet.value(status))
    registry.start()
    assert stored(freshet) == [(2, 0, "")]
    assert errors(freshet) == []


def test_a_registry_behind_tls(freshet, topic, registry, tmp_path):
    identity = Identity.create(tmp_path, "registry")
    registry.stop()
    registry.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    registry.tls.load_cert_chain(identity.certificate, identity.key)
    registry.start()
    events = AvroEvents(registry, topic)
    topic.send_keyed([events.event("c", 1, after=(1, 2, "three"))])

    refusal = freshet.error(topic.declare("TABLE t (*)", events.form))
    assert "certificate" in refusal.message_primary
    authority = f"schema.registry.ca_pem_path = '{identity.certificate}'"
    freshet.run(topic.declare("TABLE t (*)", events.form.replace(")", f", {authority})")))
    assert stored(freshet) == [(1, 2, "three")]
