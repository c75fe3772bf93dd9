"""Under random writes, views and one-shot queries give PostgreSQL's names, types and text."""

import random
import re
from collections import Counter
from pathlib import Path

import pytest

VIEWS = {
    name: query
    for file in sorted(Path(__file__).with_name("views").glob("*.sql"))
    for name, query in re.findall(r"-- name: (\w+)\n(.+?);$", file.read_text(), re.S | re.M)
}
ROUNDS = 4
TRANSACTIONS_PER_ROUND = 25


def up_to(limit):
    return [str(number) for number in range(limit)]


# Each column's type, and the values to draw from. They are few, so that changes collide.
PLANS = ["day", "year", "Day"]
TABLES = {
    "docks": {
        "id": ("integer", up_to(8)),
        "city": ("text", ["Oslo", "oslo", "Ålesund", "Bergen", ""]),
        "racks": ("smallint", up_to(4)),
        "staffed": ("boolean", ["true", "false"]),
        "opened": ("date", ["1999-12-31", "2020-02-29", "2024-01-31"]),
    },
    "trips": {
        "id": ("bigint", up_to(24)),
        "origin": ("integer", up_to(8)),
        "destination": ("integer", up_to(8)),
        "plan": ("varchar(6)", PLANS),
        "fare": ("numeric(8,2)", ["0", "2.5", "2.995", "-4.10", "19.99", "99999.99"]),
        "tip": ("numeric", ["0", "1", "1.0", "0.125", "2.50", "-3"]),
        "km": ("double precision", ["0", "0.5", "2.5", "-1.25", "1048576.125"]),
        "grade": ("real", ["0.25", "-3", "12.5"]),
        "began": ("timestamp", ["2024-01-31 23:59:59.5", "2024-02-29", "2024-12-31 12:00"]),
        "paid": ("timestamptz", ["2024-03-01 00:30+01", "2023-12-31 20:00:00.000001-08"]),
        "lasted": ("interval", ["90 seconds", "1 month", "2 days 03:00", "-45 minutes"]),
    },
    "rates": {
        "dock": ("integer", up_to(5)),
        "plan": ("text", PLANS),
        "price": ("numeric", ["1", "1.00", "2.5", "0"]),
    },
    "scans": {
        "trip": ("bigint", up_to(10)),
        "bike": ("integer", up_to(4)),
        "battery": ("smallint", up_to(5)),
    },
}
KEYS = {"docks": ["id"], "trips": ["id"], "rates": ["dock", "plan"], "scans": []}


def create_table(table):
    parts = [f"{name} {kind}" for name, (kind, _) in TABLES[table].items()]
    if KEYS[table]:
        parts.append(f"PRIMARY KEY ({', '.join(KEYS[table])})")
    return f"CREATE TABLE {table} ({', '.join(parts)})"


class Writes:
    """Seeded statements, some of which break a primary key."""

    def __init__(self, seed):
        self._chance = random.Random(seed)

    def transaction(self):
        statements = [self._statement() for _ in range(self._chance.randint(1, 4))]
        if len(statements) == 1:
            return statements
        return ["BEGIN", *statements, self._chance.choices(["COMMIT", "ROLLBACK"], [9, 1])[0]]

    def _statement(self):
        table = self._chance.choice([*TABLES, "trips"])
        [write] = self._chance.choices([self._insert, self._update, self._delete], [8, 4, 1])
        return write(table)

    def _insert(self, table):
        rows = []
        for _ in range(1 if KEYS[table] else 3):
            rows.append(f"({', '.join(self._value(table, column) for column in TABLES[table])})")
        return f"INSERT INTO {table} VALUES {', '.join(rows)}"

    def _update(self, table):
        column = self._column(table)
        value = self._value(table, column)
        return f"UPDATE {table} SET {column} = {value} WHERE {self._condition(table)}"

    def _delete(self, table):
        return f"DELETE FROM {table} WHERE {self._condition(table)}"

    def _condition(self, table):
        by_key = KEYS[table] and self._chance.random() < 0.5
        columns = KEYS[table] if by_key else [self._column(table)]
        return " AND ".join(f"{column} = {self._value(table, column)}" for column in columns)

    def _column(self, table):
        return self._chance.choice(list(TABLES[table]))

    def _value(self, table, column):
        if column not in KEYS[table] and self._chance.random() < 0.12:
            return "NULL"
        _, values = TABLES[table][column]
        return f"'{self._chance.choice(values)}'"


def write_to_both(freshet, postgres, writes):
    for _ in range(TRANSACTIONS_PER_ROUND):
        for statement in writes.transaction():
            assert freshet.outcome(statement) == postgres.outcome(statement), statement


def assert_same(name, answer, expected):
    assert answer.columns == expected.columns, name
    assert Counter(answer.rows) == Counter(expected.rows), name


def compare_views(freshet, postgres):
    for name in VIEWS:
        query = f"SELECT * FROM {name}"
        assert_same(name, freshet.answer(query), postgres.answer(query))


def create_views(database, kind):
    database.run(*(f"CREATE {kind} {name} AS {query}" for name, query in VIEWS.items()))


@pytest.fixture(params=[1, 2, 3], ids="seed{}".format)
def writes(request, freshet, postgres):
    for database in (freshet, postgres):
        database.run(*map(create_table, TABLES))
    create_views(postgres, "VIEW")
    return Writes(seed=request.param)


def test_views_created_empty(freshet, postgres, writes):
    create_views(freshet, "MATERIALIZED VIEW")
    compare_views(freshet, postgres)
    for _ in range(ROUNDS):
        write_to_both(freshet, postgres, writes)
        compare_views(freshet, postgres)

    for table in TABLES:
        freshet.run(f"DELETE FROM {table}")
        postgres.run(f"DELETE FROM {table}")
        compare_views(freshet, postgres)
    assert freshet.rows("SELECT * FROM freshet.errors") == []


def test_views_created_over_rows(freshet, postgres, writes):
    for _ in range(ROUNDS):
        write_to_both(freshet, postgres, writes)
    create_views(freshet, "MATERIALIZED VIEW")
    for _ in range(ROUNDS):
        compare_views(freshet, postgres)
        write_to_both(freshet, postgres, writes)


def test_views_through_crashes(freshet, postgres, writes):
    create_views(freshet, "MATERIALIZED VIEW")
    for _ in range(ROUNDS):
        write_to_both(freshet, postgres, writes)
        freshet.crash()
        compare_views(freshet, postgres)


def test_one_shot_queries(freshet, postgres, writes):
    create_views(freshet, "VIEW")
    for _ in range(ROUNDS):
        write_to_both(freshet, postgres, writes)
        for name, query in VIEWS.items():
            assert_same(name, freshet.answer(query), postgres.answer(query))


def test_every_view_meets_rows(postgres):
    """A view that stayed empty would agree with anything."""
    postgres.run(*map(create_table, TABLES))
    create_views(postgres, "VIEW")
    unseen, writes = set(VIEWS), Writes(seed=1)
    for _ in range(ROUNDS):
        for _ in range(TRANSACTIONS_PER_ROUND):
            for statement in writes.transaction():
                postgres.outcome(statement)
        unseen -= {name for name in unseen if postgres.answer(f"SELECT * FROM {name}").rows}
    assert not unseen
