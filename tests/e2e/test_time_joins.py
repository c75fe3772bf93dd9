"""Interval, temporal and ASOF joins against naive models, however the changes fall into epochs."""

import operator
import random
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

import pytest

START = datetime(2024, 1, 1)
DELAY = 12  # Of every watermark, in seconds.
FAR = 10**6  # A second that closes everything.
COLUMNS = "id int, k int, v int, at timestamp"
WATERMARK = f"WATERMARK FOR at AS at - interval '{DELAY} seconds'"


def stamp(second):
    return START + timedelta(seconds=second)


@dataclass(frozen=True)
class Row:
    id: int
    k: int | None
    v: int
    at: int

    def insert(self, table):
        key = "NULL" if self.k is None else self.k
        return f"INSERT INTO {table} VALUES ({self.id}, {key}, {self.v}, '{stamp(self.at)}')"


class History:
    """Random statements on the tables a and b, none of which is late."""

    def __init__(self, seed, *, deletes, steps=150):
        self.rows = {"a": [], "b": []}
        self.statements = []
        chance = random.Random(seed)
        for step in range(steps):
            table = chance.choice("ab")
            clock = step // 2
            recent = [row for row in self.rows[table] if row.at >= clock - DELAY]
            if deletes and recent and chance.random() < 0.25:
                gone = chance.choice(recent)
                self.rows[table] = [row for row in self.rows[table] if row != gone]
                self.statements.append(f"DELETE FROM {table} WHERE id = {gone.id}")
                continue
            key = chance.choice([None, 1, 1, 2, 3])
            row = Row(step, key, chance.randrange(4), clock - chance.randrange(DELAY))
            self.add(table, chance.choice(recent) if recent and chance.random() < 0.1 else row)

    def add(self, table, row):
        self.rows[table].append(row)
        self.statements.append(row.insert(table))


@pytest.fixture(params=["one by one", "all at once", "with crashes"])
def play(request, start_freshet):
    """Gives a server, and a function that runs statements on it at that pace."""
    freshet = start_freshet("--workers", "1" if request.param == "one by one" else "3")

    def run(statements):
        if request.param == "all at once":
            freshet.run("BEGIN", *statements, "COMMIT")
            return
        for number, statement in enumerate(statements):
            freshet.run(statement)
            if request.param == "with crashes" and number % 50 == 35:
                freshet.crash()

    return freshet, run


def bag(freshet, query):
    return Counter(freshet.rows(query))


BOUNDS = [
    "a.k = b.k AND b.at BETWEEN a.at - interval '2 s' AND a.at + interval '3 s'",
    "a.k = b.k AND b.at > a.at + interval '4 s' AND b.at < a.at + interval '9 s' AND a.v < b.v",
    "a.k IS NOT DISTINCT FROM b.k AND a.at = b.at",
    "a.at - b.at BETWEEN interval '0 s' AND interval '1 s'",
    "a.k = b.k AND a.v = b.v AND b.at >= a.at - interval '1 s'",
    "a.k = b.k AND a.v = b.v AND b.at < a.at",
]
SHAPES = [
    "SELECT a.id, b.id AS other FROM a JOIN b ON {}",
    "SELECT a.id, b.id AS other FROM a LEFT JOIN b ON {}",
    "SELECT a.id, b.id AS other FROM a FULL JOIN b ON {}",
    "SELECT a.id FROM a WHERE EXISTS (SELECT FROM b WHERE {})",
    "SELECT a.id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE {})",
    "SELECT a.id, EXISTS (SELECT FROM b WHERE {}) FROM a",
]


def create_views(freshet, queries, emit=""):
    for number, query in enumerate(queries):
        freshet.run(f"CREATE MATERIALIZED VIEW v{number} AS {query} {emit}")


def test_an_interval_join_gives_the_ordinary_joins_answer(play):
    freshet, run = play
    freshet.run(*(f"CREATE TABLE {table} ({COLUMNS}, {WATERMARK})" for table in "ab"))
    queries = [shape.format(bounds) for shape in SHAPES for bounds in BOUNDS]
    create_views(freshet, queries)
    run(History(1, deletes=True).statements)
    for number, query in enumerate(queries):
        plan = freshet.rows(f"EXPLAIN CREATE MATERIALIZED VIEW v AS {query}")
        assert "Interval" in str(plan), query
        assert bag(freshet, f"TABLE v{number}") == bag(freshet, query), query


def test_an_interval_join_that_waits_ends_with_the_same_answer(play):
    freshet, run = play
    freshet.run(*(f"CREATE TABLE {table} ({COLUMNS}, {WATERMARK}) APPEND ONLY" for table in "ab"))
    queries = [shape.format(bounds) for shape in SHAPES for bounds in BOUNDS[:4]]
    create_views(freshet, queries, "EMIT ON WINDOW CLOSE")
    run(History(2, deletes=False).statements)
    expected = [bag(freshet, query) for query in queries]
    for number, query in enumerate(queries):
        assert bag(freshet, f"TABLE v{number}") <= expected[number], query
    run([Row(-1, 7, 0, FAR).insert("a"), Row(-1, 8, 0, 2 * FAR).insert("b")])
    for number, query in enumerate(queries):
        shown = Counter(row for row in freshet.rows(f"TABLE v{number}") if -1 not in row)
        assert shown == expected[number], query


def test_an_interval_join_has_a_hot_key(freshet):
    freshet.run(
        *(f"CREATE TABLE {table} (id int, pad text, at timestamp, {WATERMARK})" for table in "ab"),
        """CREATE MATERIALIZED VIEW v AS SELECT b.id, count(a.pad) FROM a JOIN b
           ON a.at BETWEEN b.at - interval '1 hour' AND b.at GROUP BY b.id""",
    )
    for hour in range(3):
        freshet.run(
            f"""INSERT INTO a SELECT n, repeat('x', 200), '{START}'::timestamp + n * interval '1 s'
                FROM generate_series({hour * 3600}, {hour * 3600 + 3599}) n""",
            f"INSERT INTO b VALUES ({hour}, '', '{stamp(hour * 3600 + 1800)}')",
        )
        freshet.restart()
    assert sorted(freshet.rows("TABLE v")) == [(0, 1801), (1, 3601), (2, 3601)]


COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


def nearest(left, rights, symbol):
    holds = COMPARISONS[symbol]
    found = [r for r in rights if r.k is not None and r.k == left.k and holds(left.at, r.at)]
    return min(found, key=lambda r: (abs(left.at - r.at), r.id)).id if found else None


def test_an_asof_join_meets_the_nearest_row(play):
    freshet, run = play
    freshet.run(*(f"CREATE TABLE {table} ({COLUMNS})" for table in "ab"))
    cases = [(kind, symbol) for kind in ("", "LEFT") for symbol in COMPARISONS]
    queries = [
        f"SELECT a.id, b.id AS other FROM a ASOF {kind} JOIN b ON a.k = b.k AND a.at {symbol} b.at"
        for kind, symbol in cases
    ]
    create_views(freshet, queries)
    history = History(3, deletes=True)
    run(history.statements)
    for number, (kind, symbol) in enumerate(cases):
        pairs = [(row.id, nearest(row, history.rows["b"], symbol)) for row in history.rows["a"]]
        expected = Counter(pair for pair in pairs if kind or pair[1] is not None)
        assert bag(freshet, f"TABLE v{number}") == expected, queries[number]
        assert bag(freshet, queries[number]) == expected, queries[number]


def test_an_asof_join_follows_large_changes_of_one_key(freshet):
    query = "SELECT count(*), count(b.n), sum(a.n - b.n) FROM a ASOF LEFT JOIN b ON a.n >= b.n"
    freshet.run("CREATE TABLE a (n int)", "CREATE TABLE b (n int)")
    create_views(freshet, [query.replace("count(*)", "count(*) AS rows")])
    for statement in (
        "INSERT INTO a SELECT generate_series(1, 20000)",
        "INSERT INTO b VALUES (100)",
        "INSERT INTO b SELECT generate_series(7, 20000, 2)",
        "DELETE FROM b WHERE n BETWEEN 50 AND 19000",
        "UPDATE b SET n = n + 1",
        "DELETE FROM a WHERE n % 3 = 0",
        "DELETE FROM b",
    ):
        freshet.run(statement)
        assert freshet.rows("TABLE v0") == freshet.rows(query), statement


class Versions:
    """Each version of a keyed table, with the time from which it serves."""

    def __init__(self):
        self.watermark = -FAR
        self.seen = []  # (key, time, start, value)

    def add(self, key, time, value):
        self.seen.append((key, time, max(time, self.watermark), value))
        self.watermark = max(self.watermark, time - DELAY)

    def at(self, key, time):
        serving = [
            (t, n, v) for n, (k, t, start, v) in enumerate(self.seen) if k == key and start <= time
        ]
        return max(serving)[2] if serving else None


def test_a_temporal_join_meets_the_version_of_its_time(play):
    freshet, run = play
    last = """(SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY at DESC, v DESC)
               FROM ticks) t WHERE row_number = 1)"""
    join = "SELECT a.id, r.v FROM a LEFT JOIN {} FOR SYSTEM_TIME AS OF a.at r ON a.k = r.k"
    freshet.run(
        f"CREATE TABLE a ({COLUMNS}, {WATERMARK})",
        f"CREATE TABLE rates (k int PRIMARY KEY, v int, at timestamp, {WATERMARK})",
        f"CREATE TABLE ticks (k int, v int, at timestamp, {WATERMARK}) APPEND ONLY",
    )
    odd = "(SELECT k, v FROM rates WHERE v % 2 = 1)"
    create_views(freshet, [join.format(side) for side in ("rates", last, odd)])

    chance = random.Random(4)
    history = History(4, deletes=True)
    versions = Versions()
    statements = []
    for step, statement in enumerate([*history.statements, "the end"]):
        if " a " in statement:
            statements.append(statement)
            continue
        time = FAR if statement == "the end" else step // 2 - chance.randrange(2 * DELAY)
        key = chance.randrange(1, 4)
        versions.add(key, time, step)
        values = f"VALUES ({key}, {step}, '{stamp(time)}')"
        statements += [
            f"INSERT INTO ticks {values}",
            f"""INSERT INTO rates {values}
                ON CONFLICT (k) DO UPDATE SET v = excluded.v, at = excluded.at""",
        ]
    run([*statements, Row(-1, 1, 0, FAR).insert("a")])

    met = [(row.id, versions.at(row.k, row.at)) for row in history.rows["a"]]
    assert bag(freshet, "TABLE v0") == Counter(met)
    assert bag(freshet, "TABLE v1") == Counter(met)
    assert bag(freshet, "TABLE v2") == Counter((n, v if v and v % 2 else None) for n, v in met)


def test_a_join_by_arrival_takes_back_what_it_gave(start_freshet):
    freshet = start_freshet("--workers", "3")
    freshet.run(*(f"CREATE TABLE {table} ({COLUMNS})" for table in "ab"))
    query = """SELECT a.id, b.id AS other FROM a LEFT JOIN b FOR SYSTEM_TIME AS OF proctime()
               ON a.k = b.k AND a.v <= b.v"""
    create_views(freshet, [query])
    expected = Counter()
    for number, statement in enumerate(History(5, deletes=True).statements):
        before = bag(freshet, query)
        freshet.run(statement)
        if statement.startswith("INSERT INTO a"):
            expected += bag(freshet, query) - before
        elif statement.startswith("DELETE FROM a"):
            gone = int(statement.split()[-1])
            expected = Counter({pair: n for pair, n in expected.items() if pair[0] != gone})
        if number % 50 == 35:
            freshet.crash()
        assert bag(freshet, "TABLE v0") == expected, statement


def test_a_join_by_arrival_waits_for_its_table_to_be_backfilled(freshet, kafka):
    topic = kafka.create_topic()
    topic.send({"k": k} for k in range(0, 100_000, 100))
    freshet.run(
        topic.create_source("events", "k int"),
        "CREATE TABLE names (k int PRIMARY KEY, v int)",
        "INSERT INTO names SELECT n, n FROM generate_series(0, 99999) n",
        """CREATE MATERIALIZED VIEW v AS SELECT count(*) FILTER (WHERE e.k = n.v)
           FROM events e LEFT JOIN names FOR SYSTEM_TIME AS OF proctime() n ON e.k = n.k""",
        """CREATE MATERIALIZED VIEW w AS SELECT count(*)
           FROM names n JOIN events FOR SYSTEM_TIME AS OF proctime() e ON e.k = n.k""",
    )
    assert freshet.rows("SELECT * FROM v, w") == [(1000, 1000)]
    topic.delete()


@contextmanager
def flink(freshet):
    freshet.run("SET sql_dialect = 'flink'")
    yield
    freshet.disconnect()


def declare(topic, name, columns, options):
    return f"""CREATE TABLE {name} ({columns}) WITH ('topic' = '{topic.name}', {options},
               'properties.bootstrap.servers' = '{topic.kafka.address}')"""


UPSERTS = "'connector' = 'upsert-kafka', 'key.format' = 'json', 'value.format' = 'json'"
APPENDS = "'connector' = 'kafka', 'scan.startup.mode' = 'earliest-offset'"


def test_upserts_replace_and_delete_their_keys(freshet, kafka):
    topic = kafka.create_topic()
    query = "SELECT v, count(*) AS n FROM t WHERE k <> 3 AND v <> 2 GROUP BY v"
    with flink(freshet):
        freshet.run(declare(topic, "t", "k INT, v INT, PRIMARY KEY (k) NOT ENFORCED", UPSERTS))
        create_views(freshet, [query])
    chance = random.Random(6)
    rows = {}
    for _ in range(3):
        changes = [(chance.randrange(20), chance.choice([None, 0, 1, 2])) for _ in range(50)]
        topic.send_keyed(({"k": k}, None if v is None else {"k": k, "v": v}) for k, v in changes)
        rows.update(changes)
        freshet.run("FLUSH")
        expected = Counter(v for k, v in rows.items() if k != 3 and v in (0, 1))
        assert dict(freshet.rows("TABLE v0")) == dict(freshet.rows(query)) == expected
        freshet.crash()
    topic.delete()


def test_changes_without_a_key_take_back_only_rows_that_are_there(freshet, kafka):
    topic = kafka.create_topic()
    columns = "v INT, o BIGINT METADATA FROM 'offset' VIRTUAL"
    with flink(freshet):
        freshet.run(declare(topic, "t", columns, APPENDS + ", 'format' = 'debezium-json'"))
        create_views(freshet, ["SELECT * FROM t"])
    topic.send(
        [
            {"op": "c", "after": {"v": 1}},
            {"op": "c", "after": {"v": 1}},
            {"op": "u", "before": {"v": 1}, "after": {"v": 2}},
            {"op": "d", "before": {"v": 9}},
        ]
    )
    freshet.run("FLUSH")
    assert sorted(freshet.rows("TABLE v0")) == sorted(freshet.rows("TABLE t")) == [(1, 0), (2, 2)]
    assert "a row that is not there" in freshet.value("SELECT message FROM freshet.errors")
    topic.delete()


def test_a_tombstone_ends_a_version_at_its_arrival_watermark(freshet, kafka):
    rates, orders = kafka.create_topic(), kafka.create_topic()
    time = "ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND"
    query = "SELECT o.id, r.v FROM o LEFT JOIN r FOR SYSTEM_TIME AS OF o.ts ON o.k = r.k"

    def rate(key, second):
        return {"k": key}, {"k": key, "v": second, "ts": str(stamp(second))}

    rates.send_keyed([rate(1, 10), rate(2, 35), ({"k": 1}, None), rate(1, 50), rate(2, FAR)])
    orders.send({"id": s, "k": 1, "ts": str(stamp(s))} for s in (5, 20, 40, 60, FAR))
    with flink(freshet):
        freshet.run(
            declare(rates, "r", f"k INT, v INT, {time}, PRIMARY KEY (k) NOT ENFORCED", UPSERTS),
            declare(orders, "o", f"id INT, k INT, {time}", APPENDS + ", 'format' = 'json'"),
        )
        create_views(freshet, [query])
        assert dict(freshet.rows("SELECT * FROM v0")) == {5: None, 20: 10, 40: None, 60: 50}
        # A query that runs once has no watermarks, so the version that was deleted serves no row.
        assert dict(freshet.rows(query)) == {5: None, 20: None, 40: None, 60: 50, FAR: 50}
    rates.delete()
    orders.delete()


TIMED_TABLE = "(k int{}, at timestamp, WATERMARK FOR at AS at)"


def test_an_interval_join_comes_before_a_look_up(freshet):
    freshet.run(
        *(f"CREATE TABLE {name} {TIMED_TABLE.format('')} APPEND ONLY" for name in "ab"),
        "CREATE TABLE names (k int PRIMARY KEY, name text)",
    )
    plan = freshet.rows("""EXPLAIN CREATE MATERIALIZED VIEW m AS SELECT name FROM a, names, b
        WHERE names.k = a.k AND a.k = b.k AND b.at BETWEEN a.at AND a.at + interval '1 min'""")
    assert sum("IntervalJoin" in line for (line,) in plan) == 1


def test_a_committed_delete_ends_a_version_though_its_key_returns(freshet):
    joined = "SELECT a.k FROM a JOIN r FOR SYSTEM_TIME AS OF a.at ON a.k = r.k"
    freshet.run(
        f"CREATE TABLE a {TIMED_TABLE.format('')} APPEND ONLY",
        f"CREATE TABLE r {TIMED_TABLE.format(' PRIMARY KEY')}",
        f"CREATE MATERIALIZED VIEW m AS {joined}",
        f"""CREATE MATERIALIZED VIEW recursion AS WITH RECURSIVE c AS (
            {joined} UNION SELECT k + 1 FROM c WHERE k < 3) TABLE c""",
        "INSERT INTO r VALUES (1, '2024-01-01 01:00'), (2, '2024-01-01 01:00')",
        "DELETE FROM r WHERE k = 1",
        "INSERT INTO r VALUES (1, '2024-01-01 02:00')",
        "INSERT INTO a VALUES (1, '2024-01-01 01:30'), (2, '2024-01-01 01:30'), (9, '2024-01-02')",
    )
    assert freshet.rows("TABLE m") == [(2,)]
    assert sorted(freshet.rows("TABLE recursion")) == [(2,), (3,)]
