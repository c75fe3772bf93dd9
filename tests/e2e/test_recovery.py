"""Nothing acknowledged is lost and nothing counts twice, wherever the server is killed."""

import itertools
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psycopg
import pytest

from lab.waiting import eventually, meanwhile

KILLS = 10
ACCOUNTS = 20
STORES = 7


class Shop:
    """Writes numbered orders to a topic, and knows what they add up to."""

    def __init__(self, kafka):
        self.topic = kafka.create_topic(partitions=3)
        self.sent = 0

    def create_views(self, freshet):
        freshet.run(
            self.topic.create_source("orders", "id bigint, store integer, amount numeric"),
            "CREATE TABLE stores (store integer PRIMARY KEY, region integer)",
            f"INSERT INTO stores SELECT i, i % 3 FROM generate_series(0, {STORES - 1}) i",
            "CREATE MATERIALIZED VIEW totals AS"
            " SELECT count(*) AS orders, sum(amount) AS amount FROM orders",
            "CREATE MATERIALIZED VIEW by_region AS SELECT region, sum(amount) AS amount"
            " FROM orders o JOIN stores s ON s.store = o.store GROUP BY region",
        )

    def sell(self, orders=300):
        ids = range(self.sent, self.sent + orders)
        self.topic.send({"id": i, "store": i % STORES, "amount": i % 100} for i in ids)
        self.sent += orders

    def by_region(self, region_of=lambda store: store % 3):
        amounts = Counter()
        for i in range(self.sent):
            amounts[region_of(i % STORES)] += i % 100
        return sorted(amounts.items())


class Teller:
    """Moves money between two accounts of its own, and connects again after each crash."""

    def __init__(self, freshet, number):
        self.acknowledged = set()
        self.attempted = set()
        self._freshet = freshet
        self._connection = None
        self._accounts = (2 * number, 2 * number + 1)
        self._ids = itertools.count(number * 1_000_000)

    def transfer(self):
        try:
            self._connection = self._connection or self._freshet.connect()
            self._commit(next(self._ids))
        except psycopg.OperationalError as error:
            assert error.sqlstate is None, error  # Only a lost connection is to be expected.
            self._connection = None

    def _commit(self, transfer):
        self.attempted.add(transfer)
        payer, payee = self._accounts
        self._connection.execute("BEGIN")
        self._connection.execute(f"UPDATE accounts SET balance = balance - 1 WHERE id = {payer}")
        self._connection.execute(f"INSERT INTO transfers VALUES ({transfer})")
        self._connection.execute(f"UPDATE accounts SET balance = balance + 1 WHERE id = {payee}")
        self._connection.execute("COMMIT")
        self.acknowledged.add(transfer)


def read_between_kills(freshet, read):
    chance = random.Random(1)
    for _ in range(KILLS):
        until = time.monotonic() + chance.uniform(0.05, 0.6)
        read()
        while time.monotonic() < until:
            read()
        freshet.crash()
    read()


def test_each_kafka_record_counts_once(freshet, kafka):
    shop = Shop(kafka)
    shop.create_views(freshet)
    counts = [0]

    def read():
        [(orders, amount, regional)] = freshet.rows(
            "SELECT orders, t.amount, r.amount"
            " FROM totals t, (SELECT sum(amount) AS amount FROM by_region) r"
        )
        assert amount == regional, "two views disagree within one statement"
        assert orders >= counts[-1], "a read went back in time"
        counts.append(orders)

    with meanwhile(shop.sell, pause_seconds=0.01):
        eventually("orders arrive", lambda: freshet.value("SELECT orders FROM totals"))
        read_between_kills(freshet, read)

    freshet.run("FLUSH")
    assert freshet.value("SELECT orders FROM totals") == shop.sent
    assert freshet.rows("SELECT * FROM by_region ORDER BY region") == shop.by_region()


def test_transactions_are_whole_and_acknowledged_ones_are_kept(freshet):
    freshet.run(
        "CREATE TABLE accounts (id integer PRIMARY KEY, balance bigint NOT NULL)",
        "CREATE TABLE transfers (id integer PRIMARY KEY)",
        f"INSERT INTO accounts SELECT i, 0 FROM generate_series(0, {ACCOUNTS - 1}) i",
        "CREATE MATERIALIZED VIEW books AS SELECT sum(balance) AS net,"
        " sum(CASE WHEN balance > 0 THEN balance ELSE 0 END) AS received FROM accounts",
        "CREATE MATERIALIZED VIEW activity AS SELECT count(*) AS transfers FROM transfers",
    )
    tellers = [Teller(freshet, number) for number in range(2)]
    counts = [0]

    def read():
        [(net, received, transfers)] = freshet.rows("SELECT * FROM books, activity")
        assert (net, received) == (0, transfers), "part of a transaction shows"
        assert transfers >= counts[-1], "a read went back in time"
        counts.append(transfers)

    with meanwhile(tellers[0].transfer, 0.001), meanwhile(tellers[1].transfer, 0.001):
        read_between_kills(freshet, read)

    stored = {transfer for (transfer,) in freshet.rows("SELECT id FROM transfers")}
    assert all(teller.acknowledged for teller in tellers)
    assert tellers[0].acknowledged | tellers[1].acknowledged <= stored
    assert stored <= tellers[0].attempted | tellers[1].attempted
    assert freshet.value("SELECT transfers FROM activity") == len(stored)


def test_an_open_transaction_dies_with_the_server(freshet):
    freshet.run("CREATE TABLE notes (id integer PRIMARY KEY)", "INSERT INTO notes VALUES (1)")
    freshet.run("BEGIN", "INSERT INTO notes VALUES (2)", "DELETE FROM notes WHERE id = 1")
    freshet.crash()
    assert freshet.rows("SELECT * FROM notes") == [(1,)]


@pytest.mark.parametrize(("before", "after"), [(1, 4), (3, 2)])
def test_the_number_of_workers_can_change(start_freshet, kafka, before, after):
    freshet = start_freshet("--workers", str(before))
    shop = Shop(kafka)
    shop.create_views(freshet)
    shop.sell(20_000)
    freshet.run("FLUSH")

    freshet.flags = ["--workers", str(after)]
    freshet.crash()
    shop.sell(20_000)
    freshet.run("UPDATE stores SET region = store % 2", "FLUSH")
    expected = shop.by_region(lambda store: store % 2)
    assert freshet.rows("SELECT * FROM by_region ORDER BY region") == expected


def create_slow_view(group_size):
    """Its backfill makes `group_size` pairs for each row of `numbers`."""
    return (
        "CREATE MATERIALIZED VIEW pairs AS SELECT count(*) FROM numbers a"
        f" JOIN numbers b ON a.n / {group_size} = b.n / {group_size} AND a.n <= b.n"
    )


def pairs_in(rows, group_size):
    """What that view holds over the numbers from 0 to `rows` - 1."""
    groups, rest = divmod(rows, group_size)
    return groups * group_size * (group_size + 1) // 2 + rest * (rest + 1) // 2


def create_numbers(freshet, rows):
    freshet.run(
        "CREATE TABLE numbers (n integer PRIMARY KEY)",
        "CREATE MATERIALIZED VIEW tally AS SELECT count(*) FROM numbers",
        f"INSERT INTO numbers SELECT i FROM generate_series(0, {rows - 1}) i",
    )


@contextmanager
def under_way(freshet, statement):
    """Gives the statement's connection and its future, once the server is at work on it."""
    with freshet.connect() as connection, ThreadPoolExecutor(1) as pool:
        busy_from = freshet.process.cpu_seconds() + 0.3
        future = pool.submit(connection.execute, statement)
        try:
            eventually("work begins", lambda: freshet.process.cpu_seconds() > busy_from)
            yield connection, future
        finally:
            with suppress(psycopg.Error):
                connection.cancel()


def assert_no_trace_of_the_view(freshet, rows):
    assert freshet.error("SELECT * FROM pairs").sqlstate == "42P01"
    assert freshet.value("SELECT * FROM tally") == rows
    freshet.run(create_slow_view(group_size=2))  # Any state left behind would add to its count.
    assert freshet.value("SELECT * FROM pairs") == pairs_in(rows, 2)
    freshet.run("DROP MATERIALIZED VIEW pairs, tally", "DROP TABLE numbers")


def test_a_kill_during_create_leaves_nothing(freshet):
    create_numbers(freshet, 1_000_000)
    with under_way(freshet, create_slow_view(1000)) as (_, creation):
        freshet.crash()
        assert isinstance(creation.exception(), psycopg.OperationalError)
    assert_no_trace_of_the_view(freshet, 1_000_000)


@pytest.mark.parametrize("then_crash", [False, True])
def test_a_cancelled_create_leaves_nothing(freshet, then_crash):
    create_numbers(freshet, 1_000_000)
    with under_way(freshet, create_slow_view(1000)) as (connection, creation):
        connection.cancel()
        assert isinstance(creation.exception(), psycopg.errors.QueryCanceled)
    if then_crash:
        freshet.crash()
    assert_no_trace_of_the_view(freshet, 1_000_000)


def test_a_view_stays_fresh_while_another_backfills(freshet):
    first_rows = rows = 1_000_000
    create_numbers(freshet, rows)
    with under_way(freshet, create_slow_view(200)) as (_, creation):
        while not creation.done():
            freshet.run(f"INSERT INTO numbers VALUES ({rows})")
            rows += 1
            assert freshet.value("SELECT * FROM tally") == rows
        creation.result()

    assert rows - first_rows >= 5, "writes waited for the backfill"
    freshet.run("FLUSH")
    assert freshet.value("SELECT * FROM pairs") == pairs_in(rows, 200)


def test_a_view_backfills_from_a_topic_that_is_being_written(freshet, kafka):
    shop = Shop(kafka)
    shop.create_views(freshet)
    shop.sell(200_000)
    with meanwhile(shop.sell):
        at_start = shop.sent
        freshet.run("CREATE MATERIALIZED VIEW ids AS SELECT count(*) AS n, sum(id) FROM orders")
        assert freshet.value("SELECT n FROM ids") >= at_start
        freshet.crash()

    freshet.run("FLUSH")
    assert freshet.rows("SELECT * FROM ids") == [(shop.sent, sum(range(shop.sent)))]
    assert freshet.value("SELECT orders FROM totals") == shop.sent
