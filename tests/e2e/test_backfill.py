"""Views created over tables that are large enough to be read in parts and worked off in pieces."""

import threading
from collections import Counter

import pytest

ROWS = 200_000
QUERIES = [
    "SELECT o.id, count(l.id), min(l.amount) FROM orders o"
    " LEFT JOIN lines l ON l.order_id = o.id GROUP BY o.id",
    "SELECT id FROM orders o WHERE NOT EXISTS (SELECT FROM lines WHERE order_id = o.id)",
    "SELECT order_id, sum(amount) AS total FROM lines GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 50",
]


def load(freshet):
    freshet.run(
        "CREATE TABLE shops (id integer PRIMARY KEY, town text)",
        "CREATE TABLE orders (id integer PRIMARY KEY, shop integer)",
        "CREATE TABLE lines (id text PRIMARY KEY, order_id integer, amount integer)",
        "INSERT INTO shops SELECT i, 'town ' || i FROM generate_series(0, 9) i",
        f"INSERT INTO orders SELECT i, i % 10 FROM generate_series(1, {ROWS}) i",
        f"INSERT INTO lines SELECT 'line ' || i, i * 7919 % {ROWS} / 2 * 2, i % 997"
        f" FROM generate_series(1, {ROWS}) i",
    )


def keep_writing(freshet, stop):
    with freshet.connect() as connection:
        turn = 0
        while not stop.is_set():
            turn += 1
            connection.execute(
                f"UPDATE lines SET order_id = order_id + 1 WHERE id = 'line {turn * 131 % ROWS}';"
                f" DELETE FROM orders WHERE id = {turn * 17}"
            )


@pytest.mark.parametrize("memory", ["4G", "256M"])
def test_a_backfill_beside_a_writer_stores_all_of_its_state(start_freshet, memory):
    freshet = start_freshet("--memory", memory)
    load(freshet)
    stop = threading.Event()
    writer = threading.Thread(target=keep_writing, args=(freshet, stop))
    writer.start()
    try:
        for number, query in enumerate(QUERIES):
            freshet.run(f"CREATE MATERIALIZED VIEW v{number} AS {query}")
    finally:
        stop.set()
        writer.join()

    freshet.crash()
    freshet.run("DELETE FROM lines WHERE amount % 5 = 0")
    for number, query in enumerate(QUERIES):
        assert Counter(freshet.rows(f"SELECT * FROM v{number}")) == Counter(freshet.rows(query))


def test_the_smallest_join_comes_first(freshet):
    load(freshet)
    plan = freshet.rows(
        "EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT sum(amount)"
        " FROM lines JOIN orders o ON o.id = order_id JOIN shops s ON s.id = shop"
        " WHERE town = 'town 3'"
    )
    joins = [line for (line,) in plan if "Join" in line]
    assert "lines.order_id" in joins[0] and "orders.shop" in joins[1]
