"""Persistent queries as jobs: where they start, FLUSH, pausing, replacing and new topics."""

import pytest
from ksql_jobs import running_ksql_jobs


@pytest.fixture(scope="module")
def ksql(kafka):
    with running_ksql_jobs(kafka) as jobs:
        yield jobs


def numbered(key, numbers):
    return [(key, {"n": n}) for n in numbers]


def test_a_query_starts_at_the_end_of_a_stream_but_reads_a_table_whole(ksql):
    calls = ksql.declare("STREAM calls (line STRING KEY, n INT)")
    lines = ksql.declare("TABLE lines (line STRING PRIMARY KEY, town STRING)")
    lines.send_keyed([("a", {"town": "Oslo"})])
    calls.send_keyed(numbered("a", [1]))
    with ksql.connect() as session:
        session.execute("UNSET 'auto.offset.reset'")
        placed = ksql.kafka.create_topic()
        session.execute(f"""CREATE STREAM placed WITH (KAFKA_TOPIC = '{placed.name}') AS
            SELECT c.line, n, town FROM calls c JOIN lines l ON c.line = l.line""")
    calls.send_keyed(numbered("a", [2]))
    assert ksql.written(placed) == [("a", 2, "Oslo")]


def test_a_backlog_of_a_stream_meets_the_table_of_its_time(ksql):
    sales = ksql.declare("STREAM sales (item STRING KEY, n INT)")
    prices = ksql.declare("TABLE prices (item STRING PRIMARY KEY, price INT)", partitions=2)
    for price in (1, 2, 3):
        others = [(f"other {n}", {"price": 0}) for n in range(4500)]
        prices.send_keyed([*others, ("tea", {"price": price})], 0, timestamp_ms=1000 * price)
        sales.send_keyed(numbered("tea", [price]), timestamp_ms=1000 * price + 500)
    query = "SELECT s.item, n, price FROM sales s LEFT JOIN prices p ON s.item = p.item"
    priced = ksql.derive("STREAM priced", query)
    assert ksql.written(priced) == [("tea", 1, 1), ("tea", 2, 2), ("tea", 3, 3)]


def test_flush_and_insert_follow_a_chain_of_queries(ksql):
    first = ksql.declare("STREAM hop0 (k STRING KEY, n INT)")
    for hop in range(1, 4):
        ksql.derive(f"STREAM hop{hop}", f"SELECT k, n + 1 AS n FROM hop{hop - 1}")
    ksql.derive("TABLE hops", "SELECT k, SUM(n) AS total FROM hop3 GROUP BY k")
    for round in range(1, 4):
        first.send_keyed(numbered("a", [0]))
        ksql.run("FLUSH")
        assert ksql.native("SELECT total FROM hops") == [(6 * round - 3,)]
        ksql.run("INSERT INTO hop0 VALUES ('a', 0)")
        assert ksql.native("SELECT total FROM hops") == [(6 * round,)]


def test_a_paused_query_catches_up_exactly_once(ksql):
    drips = ksql.declare("STREAM drips (k STRING KEY, n INT)")
    held = ksql.derive("TABLE held", "SELECT k, SUM(n) AS total FROM drips GROUP BY k")
    copied = ksql.derive("STREAM copied", "SELECT * FROM drips")
    drips.send_keyed(numbered("a", [1]))
    assert ksql.written(held) == [("a", 1)]

    query = ksql.query_of("HELD")
    ksql.run(f"PAUSE {query}")
    drips.send_keyed(numbered("a", [10]))
    assert ksql.written(held) == [("a", 1)]
    ksql.crash()
    drips.send_keyed(numbered("a", [100]))
    assert ksql.written(held) == [("a", 1)]
    assert ksql.written(copied) == [("a", 1), ("a", 10), ("a", 100)]

    ksql.run(f"RESUME {query}")
    ksql.crash()
    assert ksql.written(held)[-1] == ("a", 111)


def test_a_replaced_query_keeps_its_offsets_and_its_state(ksql):
    votes = ksql.declare("STREAM votes (k STRING KEY, n INT)")
    tally = "SELECT k, SUM(n) AS total FROM votes {} GROUP BY k"
    totals = ksql.derive("TABLE tally", tally.format(""))
    votes.send_keyed(numbered("a", [1, 200]))
    assert ksql.written(totals)[-1] == ("a", 201)

    ksql.derive("OR REPLACE TABLE tally", tally.format("WHERE n < 100"), topic=totals)
    votes.send_keyed(numbered("a", [300, 4]))
    assert ksql.written(totals)[-1] == ("a", 205)
    ksql.crash()
    votes.send_keyed(numbered("a", [300, 5]))
    assert ksql.written(totals)[-1] == ("a", 210)

    for total in ("COUNT(n)", "SUM(n + 1)"):
        other = f"SELECT k, CAST({total} AS INT) AS total FROM votes GROUP BY k"
        refusal = ksql.freshet.error(
            f"CREATE OR REPLACE TABLE tally WITH (KAFKA_TOPIC = '{totals.name}') AS {other}"
        )
        assert "cannot go on from the state" in refusal.message_primary


def test_a_stream_and_its_query_gain_columns_while_records_flow(ksql):
    notes = ksql.declare("STREAM notes (k STRING KEY, n INT)")
    kept = ksql.derive("STREAM kept", "SELECT k, n FROM notes")
    notes.send_keyed([("a", {"n": n, "tag": "t"}) for n in range(1000)])
    ksql.run("ALTER STREAM notes ADD COLUMN tag STRING")
    ksql.derive("OR REPLACE STREAM kept", "SELECT k, n, tag FROM notes", topic=kept)
    notes.send_keyed([("a", {"n": 1000, "tag": "t"})])
    ksql.crash()
    records = ksql.written(kept)
    assert [record[1] for record in records] == list(range(1001))
    assert records[-1] == ("a", 1000, "t")


def test_a_table_gains_columns_and_keeps_its_rows(ksql):
    pets = ksql.declare("TABLE pets (k STRING PRIMARY KEY, n INT)")
    pets.send_keyed([(key, {"n": 1}) for key in "abc"])
    with ksql.freshet.connect() as native:
        native.execute("CREATE MATERIALIZED VIEW pet_total AS SELECT sum(n) FROM pets")
    added = ", ".join(f"ADD COLUMN c{number} STRING" for number in range(9))
    ksql.run("FLUSH", f"ALTER TABLE pets {added}")
    pets.send_keyed([("a", {"n": 2, "c8": "x"})])
    ksql.run("FLUSH")
    ksql.crash()
    pets.send_keyed([("b", None), ("d", {"n": 4, "c8": "y"})])
    ksql.run("FLUSH")
    assert ksql.native("SELECT k, n, c8 FROM pets") == [
        ("a", 2, "x"),
        ("c", 1, None),
        ("d", 4, "y"),
    ]
    assert ksql.native("SELECT * FROM pet_total") == [(7,)]


def test_the_readers_of_a_stream_go_on_in_its_new_topic(ksql):
    old = ksql.declare("STREAM moved (k STRING KEY, n INT)", partitions=2)
    sums = ksql.derive("TABLE moved_sums", "SELECT k, SUM(n) AS total FROM moved GROUP BY k")
    old.send_keyed(numbered("a", [1, 2, 3]))
    new = ksql.kafka.create_topic()
    new.send_keyed(numbered("a", [10]))
    ksql.run("FLUSH", f"ALTER STREAM moved WITH (KAFKA_TOPIC = '{new.name}')")
    old.send_keyed(numbered("a", [1000]))
    ksql.crash()
    new.send_keyed(numbered("a", [100]))
    assert ksql.written(sums)[-1] == ("a", 116)


def test_a_query_writes_another_topic_and_then_its_first_again(ksql):
    words = ksql.declare("STREAM words (k STRING KEY, n INT)")
    first, second = ksql.derive("STREAM echo", "SELECT * FROM words"), ksql.kafka.create_topic()
    for number, following in enumerate([second, first, second]):
        words.send_keyed(numbered("a", [number]))
        ksql.run("FLUSH", f"ALTER STREAM echo WITH (KAFKA_TOPIC = '{following.name}')")
    assert (ksql.written(first), ksql.written(second)) == ([("a", 0), ("a", 2)], [("a", 1)])
