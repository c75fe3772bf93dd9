"""What ksqlDB rejects and Freshet runs. Results are read from topics and through libpq."""

from datetime import date, datetime, time
from decimal import Decimal

import pytest

LOANS = "STREAM loans (isbn STRING KEY, reader STRING, shelf STRING)"
BOOKS = "TABLE books (isbn STRING PRIMARY KEY, title STRING, shelf STRING)"


@pytest.fixture
def library(ksql):
    """Three books on two shelves, and no loans yet."""
    ksql.declare(LOANS, "loans")
    ksql.declare(BOOKS, "books").send_keyed(
        [
            ("i1", {"title": "Emma", "shelf": "A"}),
            ("i2", {"title": "Kim", "shelf": "A"}),
            ("i3", {"title": "Nana", "shelf": "B"}),
        ],
        timestamp_ms=1,
    )
    ksql.run("FLUSH")
    return ksql


def lend(ksql, *loans):
    ksql.run(*(f"INSERT INTO loans VALUES {loan}" for loan in loans))


def test_a_primary_key_among_the_columns(ksql):
    seats = "TABLE seats (hall STRING, guest STRING, nr INT, PRIMARY KEY (hall, nr))"
    ksql.declare(seats, "seats", ", KEY_FORMAT='JSON'")
    ksql.run(*(f"INSERT INTO seats VALUES ('red', '{guest}', 7)" for guest in ["ann", "bo"]))
    assert ksql.records("seats")[-1] == ('{"HALL":"red","NR":7}', {"GUEST": "bo"})
    assert ksql.rows("SELECT * FROM seats") == [("red", "bo", 7)]


def test_decimal_alone_holds_any_number(ksql):
    large = "123456789012345678901234567890123456789012.000000000000000000001"
    fines = ksql.declare("STREAM fines (amount DECIMAL)", "fines")
    fines.send([f'{{"amount": {large}}}', '{"amount": 0.50}'])
    ksql.run("CREATE STREAM doubled AS SELECT amount + amount AS amount FROM fines")
    assert ksql.rows("SELECT amount FROM fines ORDER BY 1") == [
        (Decimal("0.50"),),
        (Decimal(large),),
    ]
    assert ksql.raw("DOUBLED")[1] == (None, b'{"AMOUNT":1.00}')


def test_a_missing_topic_is_created_with_a_warning(ksql):
    ksql.declare(LOANS, "loans")
    assert ksql.warnings == [
        f'Kafka topic "{ksql.prefix}loans" did not exist, and was created with one partition'
    ]
    assert ksql.topics() == {"loans": 1}
    assert ksql.rows("SELECT count(*) FROM loans") == [(0,)]


def test_alter_reads_another_topic_from_its_start(library):
    library.run("CREATE TABLE lent AS SELECT isbn, COUNT(*) AS n FROM loans GROUP BY isbn")
    lend(library, ("i1", "ann", "A"), ("i1", "bo", "A"))
    moved = library.kafka.create_topic(2, library.prefix + "moved")
    moved.send_keyed([("i1", {"reader": "cy"})])
    library.run("ALTER STREAM loans WITH (KAFKA_TOPIC='moved')")
    library.topic("loans").send_keyed([("i1", {"reader": "unseen"})])
    assert library.rows("SELECT * FROM lent") == [("i1", 3)]
    assert library.records("LENT")[-1] == ("i1", {"N": 3})

    library.run("ALTER TABLE books WITH (KAFKA_TOPIC='stock')")
    library.run("INSERT INTO books VALUES ('i1', 'Emma', 'C')")
    assert library.records("stock") == [("i1", {"TITLE": "Emma", "SHELF": "C"})]
    assert library.rows("SELECT shelf FROM books ORDER BY isbn") == [("C",), ("A",), ("B",)]


def test_alter_has_a_query_write_another_topic(library):
    library.run("CREATE TABLE lent AS SELECT isbn, COUNT(*) AS n FROM loans GROUP BY isbn")
    lend(library, ("i1", "ann", "A"), ("i2", "ann", "A"))
    library.run("ALTER TABLE lent WITH (KAFKA_TOPIC='tally')")
    lend(library, ("i1", "bo", "A"))
    assert library.records("LENT") == [("i1", {"N": 1}), ("i2", {"N": 1})]
    assert library.records("tally") == [("i1", {"N": 2})]
    assert library.settings("tally", "cleanup.policy") == ["compact"]
    assert library.rows("SELECT * FROM lent ORDER BY 1") == [("i1", 2), ("i2", 1)]


def test_delete_writes_a_tombstone_for_each_match(library):
    library.run("CREATE TABLE shelves AS SELECT shelf, COUNT(*) AS n FROM books GROUP BY shelf")
    assert library.run("DELETE FROM books WHERE shelf = 'A'").statusmessage == "DELETE 2"
    assert library.freshet.rows("SELECT isbn FROM books") == [("i3",)]
    assert sorted(library.records("books")[3:]) == [("i1", None), ("i2", None)]
    assert library.rows("SELECT * FROM shelves ORDER BY 1") == [("A", 0), ("B", 1)]
    assert library.run("DELETE FROM books WHERE isbn = 'i1'").statusmessage == "DELETE 0"
    assert "which a query made" in library.refusal("DELETE FROM shelves")


def test_a_table_may_stand_before_the_stream_that_it_joins(library):
    join = "AS SELECT l.isbn AS isbn, title, reader FROM books b {} loans l ON b.isbn = l.isbn"
    library.run("CREATE STREAM known " + join.format("JOIN"))
    library.run("CREATE STREAM asked " + join.format("RIGHT JOIN"))
    for kind in ["LEFT JOIN", "FULL JOIN"]:
        library.refusal("CREATE STREAM never " + join.format(kind))
    lend(library, ("i2", "ann", "A"), ("i9", "bo", "A"))
    assert library.records("KNOWN") == [("i2", {"TITLE": "Kim", "READER": "ann"})]
    assert library.rows("SELECT * FROM asked ORDER BY 1") == [
        ("i2", "Kim", "ann"),
        ("i9", None, "bo"),
    ]


def test_a_stream_joins_every_row_that_matches_a_column(library):
    library.run("""CREATE STREAM tips AS SELECT l.shelf AS shelf, reader, title
                   FROM loans l JOIN books b ON l.shelf = b.shelf""")
    lend(library, ("i1", "ann", "A"))
    library.run("INSERT INTO books VALUES ('i2', 'Kim', 'B')")
    lend(library, ("i1", "bo", "A"))
    tips = [("ann", "Emma"), ("ann", "Kim"), ("bo", "Emma")]
    assert library.rows("SELECT reader, title FROM tips ORDER BY 1, 2") == tips
    assert sorted((key, *value.values()) for key, value in library.records("TIPS")) == [
        ("A", *tip) for tip in tips
    ]


def test_a_stream_may_leave_out_its_key(library):
    library.run(
        "CREATE STREAM readers AS SELECT reader FROM loans",
        "CREATE STREAM titles AS SELECT title FROM loans l JOIN books b ON l.isbn = b.isbn",
    )
    lend(library, ("i3", "ann", "B"))
    assert library.records("READERS") == [(None, {"READER": "ann"})]
    assert library.records("TITLES") == [(None, {"TITLE": "Nana"})]
    assert library.rows("SELECT * FROM readers, titles") == [("ann", "Nana")]


def test_a_group_without_aggregates_has_its_latest_row(library):
    library.run("CREATE TABLE holders AS SELECT isbn, reader FROM loans GROUP BY isbn")
    lend(library, ("i1", "ann", "A"), ("i2", "bo", "A"), ("i1", "cy", "A"))
    assert library.records("HOLDERS")[-1] == ("i1", {"READER": "cy"})
    assert library.rows("SELECT * FROM holders ORDER BY 1") == [("i1", "cy"), ("i2", "bo")]


def test_a_key_that_its_format_cannot_hold_becomes_json(library):
    library.run(
        """CREATE TABLE habits AS SELECT reader, shelf, COUNT(*) AS n FROM loans
           GROUP BY reader, shelf""",
        """CREATE TABLE sides AS SELECT IS_JSON_STRING(shelf) AS is_json, COUNT(*) AS n FROM loans
           GROUP BY IS_JSON_STRING(shelf)""",
    )
    lend(library, ("i1", "ann", "A"))
    assert library.records("HABITS") == [('{"READER":"ann","SHELF":"A"}', {"N": 1})]
    assert library.records("SIDES") == [("false", {"N": 1})]
    assert library.rows("SELECT * FROM habits, sides") == [("ann", "A", 1, False, 1)]


def test_a_pull_query_reads_a_declared_table(library):
    library.topic("books").send_keyed([("i2", None), ("i3", {"title": "Nana", "shelf": "C"})])
    assert library.rows("SELECT isbn, shelf FROM books ORDER BY 1") == [("i1", "A"), ("i3", "C")]
    assert library.run("SELECT shelf FROM books WHERE isbn = 'i3'").fetchall() == [("C",)]
    assert sorted(library.run("SELECT title FROM books").fetchall()) == [("Emma",), ("Nana",)]


def test_an_id_with_another_number_means_the_query_of_its_object(library):
    library.run("CREATE STREAM copy_2 AS SELECT * FROM loans")
    [real] = library.queries()
    lend(library, ("i1", "ann", "A"))
    for wrong in ["CSAS_COPY_9999", "CTAS_COPY_2_9999", "CSAS_COPY_2_"]:
        assert library.refusal(f"TERMINATE {wrong}").startswith("42704")
    library.run("TERMINATE CSAS_COPY_2_9999")
    assert library.warnings == [
        f"there is no query CSAS_COPY_2_9999, so it is taken for {real}, which made COPY_2"
    ]
    lend(library, ("i1", "bo", "A"))
    assert library.rows("SELECT reader FROM copy_2") == [("ann",)]


@pytest.mark.parametrize(
    ("form", "record"),
    [
        ("JSON", '{"d": "1970-01-03", "t": "00:01:00", "ts": "1970-01-01T00:00:02.500Z"}'),
        ("DELIMITED", "1970-01-03,00:01:00,1970-01-01T00:00:02.500"),
    ],
)
def test_times_may_come_as_iso_text(ksql, form, record):
    ksql.run(
        f"""CREATE STREAM dues (d DATE, t TIME, ts TIMESTAMP)
            WITH (KAFKA_TOPIC='dues', VALUE_FORMAT='{form}')""",
        "CREATE STREAM plain WITH (VALUE_FORMAT='JSON') AS SELECT * FROM dues",
    )
    ksql.topic("dues").send([record])
    assert ksql.records("PLAIN") == [(None, {"D": 2, "T": 60_000, "TS": 2500})]
    assert ksql.rows("SELECT * FROM dues") == [
        (date(1970, 1, 3), time(0, 1), datetime(1970, 1, 1, 0, 0, 2, 500_000))
    ]


def test_common_words_name_columns_without_quotes(ksql):
    ksql.declare("STREAM pages (key STRING KEY, timestamp BIGINT, count INT, language STRING)", "p")
    ksql.run(
        """CREATE TABLE tongues AS SELECT language, SUM(count) AS count, MAX(timestamp) AS timestamp
           FROM pages WHERE key <> 'x' GROUP BY language""",
        "INSERT INTO pages (key, timestamp, count, language) VALUES ('a', 5, 2, 'fy')",
    )
    assert ksql.records("TONGUES") == [("fy", {"COUNT": 2, "TIMESTAMP": 5})]
    assert ksql.rows("SELECT language, count, timestamp FROM tongues") == [("fy", 2, 5)]
