"""A result by event time does not depend on epochs, workers, evictions or crashes."""

import random
import re

import pytest
from simulator import SEEDS, TOPIC, described, simulated_server
from timed_queries import timed_query

DELAY = 3
VIEWS = 5
STEPS = 25


class Stream:
    """Sends records to both engines. Each key keeps to one partition."""

    def __init__(self, chance, server, postgres):
        self.chance = chance
        self.server = server
        self.postgres = postgres
        self.clocks = [0, 0]
        self.greatest = [None, None]
        watermark = f"WATERMARK FOR at AS at - interval '{DELAY} s'"
        server.ask(
            "create", f"CREATE SOURCE e (k bigint, v bigint, at timestamp, {watermark}) {TOPIC}"
        )
        postgres.run(
            "DROP SCHEMA public CASCADE",
            "CREATE SCHEMA public",
            "CREATE TABLE e (k bigint, v bigint, at timestamp, wm timestamp)",
            "CREATE TABLE reached AS SELECT timestamp '-infinity' AS wm",
        )

    @staticmethod
    def moment(second, delay=0):
        if second is None:
            return "'-infinity'"
        return f"timestamp '2000-01-01' + interval '{second - delay} s'"

    def send(self, k, second):
        v, seen = self.chance.randrange(7), self.greatest[k % 2]
        self.server.ask("send", k % 2, k, v, second)
        self.greatest[k % 2] = second if seen is None else max(second, seen)
        least = None if None in self.greatest else min(self.greatest)
        self.postgres.run(
            f"INSERT INTO e VALUES ({k}, {v}, {self.moment(second)}, {self.moment(seen, DELAY)})",
            f"UPDATE reached SET wm = {self.moment(least, DELAY)}",
        )

    def send_some(self):
        for _ in range(self.chance.choice([1, 1, 3, 10])):
            k = self.chance.randrange(4)
            self.clocks[k % 2] += self.chance.choice([0, 1, 1, 2, 4])
            self.send(k, self.clocks[k % 2] - self.chance.choice([0, 0, 0, 2, 4, 9]))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_views_by_time(seed, postgres):
    chance = random.Random(seed)
    with simulated_server(seed) as server:
        stream = Stream(chance, server, postgres)
        server.ask("create", "CREATE MATERIALIZED VIEW relay AS SELECT * FROM e WHERE k < 9")
        queries = [timed_query(chance) for _ in range(VIEWS)]
        for number, query in enumerate(queries):
            through_view = re.sub(r"(?<=[ (])e\b", "relay", query.freshet)
            text = chance.choice([query.freshet, query.freshet, through_view])
            server.ask("create", f"CREATE MATERIALIZED VIEW v{number} AS {text}")

        for _ in range(STEPS):
            stream.send_some()
            if chance.random() < 0.1:
                server.ask("fold")
            if chance.random() < 0.1:
                server.ask("crash", chance.randint(1, 3))
            server.ask("flush")
            for number, query in enumerate(queries):
                if query.postgres:
                    expected = described(postgres.answer(query.postgres).rows)
                    assert server.ask("rows", f"SELECT * FROM v{number}") == expected, query.freshet

        for number, query in enumerate(queries):
            server.ask("create", f"CREATE MATERIALIZED VIEW again{number} AS {query.freshet}")
            for read in [
                "SELECT * FROM {}",
                "SELECT partition, \"offset\", watermark FROM freshet.late_rows WHERE view = '{}'",
            ]:
                first, second = (read.format(f"{name}{number}") for name in ["v", "again"])
                assert server.ask("rows", first) == server.ask("rows", second), query.freshet

        for k in [0, 1]:
            stream.send(k, 100_000)
        server.ask("flush")
        for number, query in enumerate(queries):
            if query.ends:
                assert int(server.ask("state", f"v{number}")[0]) < 80, query.freshet
        assert server.ask("rows", "SELECT * FROM freshet.errors") == []
