"""OVER by a time column, in a view that emits on close, beside PostgreSQL."""

import random
from datetime import datetime, timedelta

import pytest

START = datetime(2024, 3, 10)
COLUMNS = "id int, k int, n int, s text, at timestamp"
TABLE = f"""CREATE TABLE events ({COLUMNS},
            WATERMARK FOR at AS at - interval '5 seconds') APPEND ONLY"""
AGGREGATES = """count(*) OVER w, sum(n) OVER w, avg(n) FILTER (WHERE s > 'b') OVER w, min(n) OVER w,
                max(s) OVER w, var_pop(n) OVER w"""
IN_ORDER = """first_value(s) OVER w, last_value(n) OVER w,
              array_agg(n) FILTER (WHERE n > 2) OVER w, string_agg(s, '-') OVER w"""
BY_ID = "PARTITION BY k ORDER BY at, id DESC"
BY_TIME = "PARTITION BY k ORDER BY at"

# The calls, and the window w.
WINDOWS = [
    (f"{AGGREGATES}, {IN_ORDER}", f"{BY_ID} ROWS 3 PRECEDING"),
    (f"{AGGREGATES}, {IN_ORDER}", f"{BY_ID} ROWS UNBOUNDED PRECEDING"),
    (f"{AGGREGATES}, {IN_ORDER}", f"{BY_ID} ROWS BETWEEN 5 PRECEDING AND 2 PRECEDING"),
    (f"{AGGREGATES}, {IN_ORDER}", f"{BY_ID} ROWS BETWEEN 1 FOLLOWING AND 3 FOLLOWING"),
    (AGGREGATES, BY_TIME),
    (AGGREGATES, "ORDER BY at RANGE CURRENT ROW"),
    (AGGREGATES, f"{BY_TIME} RANGE '4 s' PRECEDING"),
    (AGGREGATES, f"{BY_TIME} RANGE BETWEEN '9 s' PRECEDING AND '2 s' PRECEDING"),
    (AGGREGATES, f"{BY_TIME} RANGE BETWEEN '2 s' PRECEDING AND '3 s' FOLLOWING"),
    (AGGREGATES, f"{BY_TIME} RANGE BETWEEN UNBOUNDED PRECEDING AND '3 s' FOLLOWING"),
    (AGGREGATES, f"{BY_TIME} GROUPS BETWEEN 2 PRECEDING AND 1 FOLLOWING"),
    ("rank() OVER w, dense_rank() OVER w, sum(n) OVER w", BY_TIME),
    ("rank() OVER w", f"{BY_TIME}, n DESC NULLS LAST"),
    ("row_number() OVER w, lag(s) OVER w, lag(n, 2, id) OVER w, lag(n, NULL) OVER w", BY_ID),
    ("rank() OVER w, lead(s) OVER w, lead(n, 3, 0) OVER w, lag(n, -1) OVER w", BY_ID),
    ("lead(n) OVER w, sum(n) OVER (PARTITION BY s ORDER BY at RANGE '3 s' PRECEDING)", BY_ID),
]


def named(calls):
    """Gives each call a name of its own."""
    pieces = calls.replace("OVER w,", "OVER w;").split(";")
    return ", ".join(f"{piece} AS c{i}" for i, piece in enumerate(pieces))


def random_events(rng, count):
    second = 0
    for i in range(count):
        second += rng.choice([0, 0, 1, 1, 1, 20 * (i % 7 == 0)])
        n = rng.choice(["NULL", *range(6)])
        s = rng.choice(["NULL", "'a'", "'b'", "'c'", "'long enough to be kept elsewhere'"])
        at = START + timedelta(seconds=second + rng.randrange(4))
        yield f"({i}, {rng.randrange(3)}, {n}, {s}, '{at}')"


# Enough later rows in each partition that no earlier one still waits.
ENDING = [f"(-1, {k}, 0, 'a', '2025-01-0{day}')" for day in range(1, 6) for k in range(3)]


def insert(rows):
    return f"INSERT INTO events VALUES {', '.join(rows)}"


@pytest.mark.parametrize(("seed", "rows_at_once", "workers"), [(1, 1, 1), (2, 17, 3), (3, 999, 2)])
def test_results_are_postgres(start_freshet, postgres, seed, rows_at_once, workers):
    freshet = start_freshet("--workers", str(workers))
    rows = list(random_events(random.Random(seed), 70 if rows_at_once == 1 else 300))
    queries = [f"SELECT id, {named(calls)} FROM events WINDOW w AS ({w})" for calls, w in WINDOWS]
    freshet.run(TABLE)
    for i, query in enumerate(queries):
        freshet.run(f"CREATE MATERIALIZED VIEW v{i} AS {query} EMIT ON WINDOW CLOSE")
    postgres.run(f"CREATE TABLE events ({COLUMNS})", insert(rows + ENDING))
    expected = [postgres.rows(f"SELECT * FROM ({q}) q WHERE id >= 0 ORDER BY id") for q in queries]

    for first in range(0, len(rows), rows_at_once):
        freshet.run(insert(rows[first : first + rows_at_once]))
        if first <= len(rows) // 2 < first + rows_at_once:
            freshet.crash()
            for i, query in enumerate(queries):
                so_far = freshet.rows(f"SELECT * FROM v{i}")
                assert so_far, query
                assert all(row == expected[i][row[0]] for row in so_far), query
    freshet.run(insert(ENDING))
    for i, query in enumerate(queries):
        assert freshet.rows(f"SELECT * FROM v{i} WHERE id >= 0 ORDER BY id") == expected[i], query


@pytest.mark.parametrize("emit", ["", "EMIT ON WINDOW CLOSE"])
@pytest.mark.parametrize("start", ["'6 s'", "UNBOUNDED"])
def test_distinct(freshet, postgres, emit, start):
    calls = """count(DISTINCT s) {0} AS a, sum(DISTINCT n) FILTER (WHERE id % 3 > 0) {0} AS b,
               var_pop(DISTINCT n - 2) {0} AS c, cardinality(array_agg(DISTINCT n) {0}) AS d"""
    query = f"""SELECT id, {calls.format("OVER w")} FROM events
                WINDOW w AS ({BY_TIME} RANGE {start} PRECEDING)"""
    reach = "'1 year'" if start == "UNBOUNDED" else start
    rows = list(random_events(random.Random(4), 200))
    postgres.run(f"CREATE TABLE events ({COLUMNS})", insert(rows))
    expected = postgres.rows(
        f"""SELECT e.id, f.* FROM events e, LATERAL (SELECT {calls.format("")} FROM events
            WHERE k = e.k AND at BETWEEN e.at - interval {reach} AND e.at) f ORDER BY e.id"""
    )
    freshet.run(TABLE, f"CREATE MATERIALIZED VIEW v AS {query} {emit}")
    for first in range(0, len(rows), 20):
        freshet.run(insert(rows[first : first + 20]))
        if first == 100:
            freshet.crash()
    assert freshet.rows(f"{query} ORDER BY id") == expected
    freshet.run(insert(ENDING))
    assert freshet.rows("SELECT * FROM v WHERE id >= 0 ORDER BY id") == expected


def test_long_frames_are_kept_in_pages(freshet, postgres):
    """The minimum of rising values keeps every row, until a low one takes them all back."""
    calls = named("sum(n) OVER w, min(n) OVER w, max(n) OVER w, first_value(n) OVER w")
    frames = ["ROWS 1500 PRECEDING", "RANGE BETWEEN '900 s' PRECEDING AND '700 s' FOLLOWING"]
    queries = [f"SELECT id, {calls} FROM events WINDOW w AS (ORDER BY at {f})" for f in frames]
    freshet.run(TABLE)
    postgres.run(f"CREATE TABLE events ({COLUMNS})")
    for i, query in enumerate(queries):
        freshet.run(f"CREATE MATERIALIZED VIEW v{i} AS {query} EMIT ON WINDOW CLOSE")
    for first in range(0, 5000, 250):
        for database in (freshet, postgres):
            database.run(
                f"""INSERT INTO events SELECT i, 0, i % 2100 - i / 2100, '',
                    timestamp '{START}' + (i + i / 4000 * 9000) * interval '1 s'
                    FROM generate_series({first}, {first + 249}) i"""
            )
        if first == 2000:
            freshet.crash()
    freshet.run(insert(ENDING))
    for i, query in enumerate(queries):
        expected = postgres.rows(f"{query} ORDER BY id")
        assert freshet.rows(f"SELECT * FROM v{i} WHERE id >= 0 ORDER BY id") == expected


def test_every_window_sees_rows_of_one_time_as_they_came(freshet):
    freshet.run(
        TABLE,
        """CREATE MATERIALIZED VIEW v AS SELECT id, lag(id) OVER (PARTITION BY k ORDER BY at) AS a,
           lag(id) OVER (ORDER BY at) AS b, row_number() OVER (PARTITION BY s ORDER BY at) AS c
           FROM events EMIT ON WINDOW CLOSE""",
        insert([f"({i}, 0, 0, '', '{START}')" for i in range(30)] + ENDING),
    )
    assert freshet.rows("SELECT * FROM v WHERE id > 0 ORDER BY id") == [
        (i, i - 1, i - 1, i + 1) for i in range(1, 30)
    ]


@pytest.mark.parametrize(
    "call",
    [
        "ntile(2) OVER (ORDER BY at)",
        "nth_value(n, 2) OVER (ORDER BY at)",
        "lag(n, k) OVER (ORDER BY at)",
        "sum(n) OVER (ORDER BY at RANGE '1 month' PRECEDING)",
        "sum(n) OVER (ORDER BY at ROWS 2 PRECEDING EXCLUDE CURRENT ROW)",
        "lag(n) OVER (ORDER BY at), rank() OVER (ORDER BY n)",
    ],
)
def test_what_cannot_be_given_once_is_refused(freshet, call):
    freshet.run(TABLE)
    view = f"CREATE MATERIALIZED VIEW v AS SELECT at, {call} FROM events EMIT ON WINDOW CLOSE"
    assert "cannot emit on window close" in freshet.error(view).message_primary


def test_an_aggregate_that_sorts_its_values_is_refused(freshet):
    freshet.run(TABLE, "SET sql_dialect = 'flink'")
    assert freshet.outcome("SELECT PERCENTILE(n, 0.5) OVER (ORDER BY at) FROM events") == "0A000"


def test_processing_time_is_the_order_of_arrival(freshet):
    freshet.run(
        TABLE,
        """CREATE MATERIALIZED VIEW v AS SELECT id, lag(id) OVER (PARTITION BY k ORDER BY t) AS a,
           sum(id) OVER (ORDER BY t ROWS 1 PRECEDING) AS b, count(*) OVER (ORDER BY t) AS c
           FROM (SELECT *, proctime() AS t FROM events) e EMIT ON WINDOW CLOSE""",
        insert([f"({i}, 0, 0, '', '{START}')" for i in range(9)]),
        insert([f"(9, 0, 0, '', '{START}')"]),
    )
    expected = [(i, i - 1, 2 * i - 1, i + 1) for i in range(1, 10)]
    assert freshet.rows("SELECT * FROM v WHERE id > 0 ORDER BY id") == expected
