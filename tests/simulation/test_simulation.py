"""Random views, writes, backfills, evictions and power cuts, compared with PostgreSQL.

FRESHET_TEST_SEEDS=1000 runs more seeds.
"""

import random

import psycopg
import pytest
from random_queries import random_query
from simulator import SEEDS, TOPIC, Refused, described, simulated_server

STEPS = 40
MOST_VIEWS = 6
MOST_ROWS = 1500  # A query that gives more when it is drawn is passed over.
TABLES = ["t", "u"]


class Simulation:
    def __init__(self, seed, server, postgres):
        self.chance = random.Random(seed)
        self.server = server
        self.postgres = postgres
        self.views = {}
        postgres.run("DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
        for table in TABLES:
            create = f"CREATE TABLE {table} (id integer PRIMARY KEY, k integer, v integer)"
            server.ask("create", create)
            postgres.run(create)
        server.ask("create", f"CREATE SOURCE s (k bigint, v bigint) {TOPIC}")
        postgres.run("CREATE TABLE s (k bigint, v bigint)")

    def run(self):
        actions = [self.write, self.send, self.add_view, self.crash, self.lose_power, self.fold]
        for _ in range(3):
            self.write()
        for _ in range(STEPS):
            self.chance.choices(actions, [8, 2, 4, 1, 1, 1])[0]()
            self.compare_views()
        assert self.views

    def expected(self, query):
        return described(self.postgres.answer(query).rows)

    def compare_views(self):
        self.server.ask("flush")
        for name, query in self.views.items():
            expected = self.expected(f"SELECT * FROM {name}")
            assert self.server.ask("rows", f"SELECT * FROM {name}") == expected, query
            if self.chance.random() < 0.2:
                assert self.server.ask("rows", query) == expected, f"run once: {query}"
        assert self.server.ask("rows", "SELECT * FROM freshet.errors") == []

    def draw_change(self):
        """Replaces the rows of some ids: for Freshet, then for PostgreSQL."""
        table = self.chance.choice(TABLES)
        first = self.chance.randrange(20)
        ids = range(first, first + self.chance.choice([1, 2, 4, 12]))
        rows = [f"({i}, {self.value()}, {self.value()})" for i in ids if self.chance.random() < 0.7]
        old = f"FROM {table} WHERE id BETWEEN {ids[0]} AND {ids[-1]}"
        added = f"VALUES {', '.join(rows)}" if rows else ""
        statements = [f"DELETE {old}", *([f"INSERT INTO {table} {added}"] if rows else [])]
        return ("write", table, f"SELECT * {old}", added), statements

    def value(self):
        return "NULL::integer" if self.chance.random() < 0.1 else self.chance.randrange(7)

    def write(self):
        command, statements = self.draw_change()
        self.server.ask(*command)
        self.postgres.run(*statements)

    def send(self):
        for _ in range(self.chance.randrange(5)):
            k, v = self.chance.randrange(7), self.chance.randrange(7)
            self.server.ask("send", self.chance.randrange(2), k, v)
            self.postgres.run(f"INSERT INTO s VALUES ({k}, {v})")

    def add_view(self):
        """Writes go on during its backfill, and a crash may end that."""
        query = random_query(self.chance, self.chance.randint(1, 3), list(self.views))
        if len(self.views) == MOST_VIEWS or not self.is_small(query):
            return
        name = f"v{len(self.views)}"
        self.server.ask("start", f"CREATE MATERIALIZED VIEW {name} AS {query}")
        for _ in range(self.chance.randrange(3)):
            self.send()
            self.write()
        if self.chance.random() < 0.1:
            self.crash()
            return
        self.server.ask("finish")
        self.postgres.run(f"CREATE VIEW {name} AS {query}")
        self.views[name] = query

    def is_small(self, query):
        try:
            return self.postgres.value(f"SELECT count(*) FROM ({query}) q") <= MOST_ROWS
        except psycopg.errors.FeatureNotSupported:  # Some of its own FULL joins.
            return False

    def crash(self):
        self.server.ask("crash", self.chance.randint(1, 3))
        for table in TABLES:
            query = f"SELECT * FROM {table}"
            assert self.server.ask("rows", query) == self.expected(query), "a write was lost"

    def lose_power(self):
        """A write that was not acknowledged may be there or not, but only whole."""
        command, statements = self.draw_change()
        self.server.ask("cut_power_after", self.chance.randrange(3))
        try:
            self.server.ask(*command)
            is_there = True
        except Refused:
            self.server.ask("crash", 1)
            query = f"SELECT * FROM {command[1]}"
            is_there = self.server.ask("rows", query) != self.expected(query)
        if is_there:
            self.postgres.run(*statements)
        self.crash()

    def fold(self):
        self.server.ask("fold")


@pytest.mark.parametrize("seed", range(SEEDS))
def test_views_equal_postgres(seed, postgres):
    with simulated_server(seed) as server:
        Simulation(seed, server, postgres).run()
