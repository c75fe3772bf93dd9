"""What follows the wall clock, which the simulated server lets a test move."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from simulator import TOPIC, Refused, described, simulated_server

HOUR = 3600
CONDITIONS = [
    "at > now() - interval '5 hours'",
    "now() - interval '1 day' <= at AND at < now() + interval '2 hours'",
    "at BETWEEN now() - interval '3 hours' AND now() OR v = 1",
    "NOT (at + v * interval '1 hour' >= current_timestamp) AND v < 5",
    "extract(epoch FROM at) * 1000 > (extract(epoch FROM now()) - 7200) * 1000",
    "extract(epoch FROM at)::int + 3600 > extract(epoch FROM now())::int",
    "date_bin('1 hour', at, 'X') = date_bin('1 hour', now(), 'X')",
    "date_bin('4 hours', at, 'X') <> date_bin('4 hours', localtimestamp, 'X')",
]
SHAPES = [
    "SELECT id FROM t WHERE {}",
    "SELECT v, count(*) FROM t WHERE {} GROUP BY v",
    "SELECT v FROM (SELECT v, max(at) AS at FROM t GROUP BY v) g GROUP BY v, at HAVING {}",
    "SELECT id, n FROM t LEFT JOIN generate_series(1, 3) n ON n = v AND ({})",
]


@pytest.fixture(params=[0, 1])
def server(request):
    with simulated_server(request.param) as started:
        started.ask("create", f"CREATE SOURCE s (k bigint, v bigint) {TOPIC}")
        yield started


def after(server, seconds, view):
    server.ask("skip", seconds)
    server.ask("flush")
    return server.ask("rows", f"SELECT * FROM {view}")


def send(server, *records):
    for k, v in records:
        server.ask("send", 0, k, v)
    server.ask("flush")


@pytest.mark.parametrize("seed", range(6))
def test_filters_on_now_equal_postgres(seed, postgres):
    chance = random.Random(seed)
    # The clock stays half an hour from every time that matters, however long the test takes.
    now = datetime.now(UTC)
    origin = now + timedelta(minutes=30)
    queries = [chance.choice(SHAPES).format(condition) for condition in CONDITIONS]
    queries = [query.replace("'X'", f"'{origin}'") for query in queries]
    table = "CREATE TABLE t (id integer PRIMARY KEY, v integer, at timestamptz)"
    postgres.run("DROP SCHEMA public CASCADE", "CREATE SCHEMA public", table)
    with simulated_server(seed) as server:
        server.ask("create", table)
        for number, query in enumerate(queries):
            server.ask("create", f"CREATE MATERIALIZED VIEW v{number} AS {query}")
        for step in range(30):
            key, at = chance.randrange(12), origin + timedelta(hours=step + chance.randint(-6, 6))
            row = f"VALUES ({key}, {chance.randrange(6)}, timestamptz '{at}')"
            server.ask("write", "t", f"SELECT * FROM t WHERE id = {key}", row)
            postgres.run(f"DELETE FROM t WHERE id = {key}", f"INSERT INTO t {row}")
            if chance.random() < 0.15:
                server.ask("crash", 2)
            hours = chance.randrange(3)
            now += timedelta(hours=hours)
            for number, query in enumerate(queries):
                for word in ["now()", "current_timestamp", "localtimestamp"]:
                    query = query.replace(word, f"timestamptz '{now}'")
                rows = after(server, hours * HOUR if number == 0 else 0, f"v{number}")
                assert rows == described(postgres.answer(query).rows), query
        server.ask("skip", 100 * HOUR)
        server.ask("create", f"CREATE MATERIALIZED VIEW last AS {SHAPES[0].format(CONDITIONS[0])}")
        assert server.ask("state", "last") == ["0"]


def test_an_idle_group_leaves_its_view_and_starts_again(server):
    query = "SELECT k, sum(v), array_agg(v ORDER BY v) FROM s GROUP BY k"
    server.ask("create", f"CREATE MATERIALIZED VIEW g WITH (state_ttl = '2 hours') AS {query}")
    send(server, (1, 10), (2, 20))
    assert after(server, HOUR, "g") == ["(1, 10, {10})", "(2, 20, {20})"]
    send(server, (2, 1))
    server.ask("crash", 2)
    assert after(server, 3 * HOUR // 2, "g") == ["(2, 21, {1,20})"]
    send(server, (1, 5))
    assert after(server, HOUR, "g") == ["(1, 5, {5})"]
    assert after(server, 2 * HOUR, "g") == []
    assert server.ask("state", "g") == ["0"]


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("SELECT DISTINCT k FROM s", ["(1)", "(1)"]),
        ("SELECT DISTINCT ON (k) k, v FROM s ORDER BY k, v", ["(1, 1)", "(1, 3)"]),
        ("SELECT DISTINCT ON (k) k, v FROM s ORDER BY k, v DESC", ["(1, 3)"]),
        ("SELECT a.v, b.v w FROM s a JOIN s b ON a.k = b.k AND a.v < b.v", ["(1, 2)"]),
        ("SELECT v FROM s a WHERE NOT EXISTS (SELECT FROM s WHERE k = a.k AND v = 2)", ["(3)"]),
    ],
)
def test_a_forgotten_key_is_new_when_it_returns(server, query, rows):
    server.ask("create", f"CREATE MATERIALIZED VIEW m WITH (state_ttl = '1 hour') AS {query}")
    send(server, (1, 1), (1, 2))
    after(server, 2 * HOUR, "m")
    assert server.ask("state", "m") == ["0"]
    send(server, (1, 3))
    assert after(server, 0, "m") == rows


def test_a_join_forgets_its_stream_and_keeps_its_table(server):
    server.ask("create", "CREATE TABLE names (k bigint PRIMARY KEY, name text)")
    server.ask("write", "names", "", "VALUES (1::bigint, 'old')")
    query = "SELECT v, name FROM s LEFT JOIN names USING (k)"
    server.ask("create", f"CREATE MATERIALIZED VIEW m WITH (state_ttl = '1 hour') AS {query}")
    send(server, (1, 1))
    after(server, 2 * HOUR, "m")
    send(server, (1, 2))
    server.ask("write", "names", "SELECT * FROM names", "VALUES (1::bigint, 'new')")
    assert after(server, 0, "m") == ["(1, old)", "(2, new)"]


def test_a_view_keeps_its_rows_for_its_retention(server):
    server.ask("create", "CREATE MATERIALIZED VIEW m WITH (retention = '2 hours') AS TABLE s")
    server.ask("create", "CREATE MATERIALIZED VIEW total AS SELECT sum(v) FROM m")
    send(server, (1, 1))
    assert after(server, HOUR, "m") == ["(1, 1)"]
    send(server, (2, 2))
    server.ask("crash", 1)
    assert after(server, 3 * HOUR // 2, "m") == ["(2, 2)"]
    assert after(server, HOUR, "m") == []
    assert server.ask("rows", "TABLE total") == ["(3)"]


def test_rows_that_change_have_no_retention(server):
    query = "SELECT count(*) FROM s"
    with pytest.raises(Refused, match="both a retention and rows that change"):
        server.ask("create", f"CREATE MATERIALIZED VIEW m WITH (retention = '1 day') AS {query}")
