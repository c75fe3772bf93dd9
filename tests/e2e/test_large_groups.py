"""Groups and partitions large enough for bookmarks and several pages, beside PostgreSQL."""

import random
from collections import Counter
from itertools import pairwise

import pytest

TABLE = "CREATE TABLE t (id integer PRIMARY KEY, k integer, v integer)"
MEDIAN = "percentile_cont(0.5) WITHIN GROUP (ORDER BY v)"
TO_END = "AND UNBOUNDED FOLLOWING"

PERCENTILES = [
    f"SELECT {MEDIAN}, percentile_disc(0) WITHIN GROUP (ORDER BY id) FROM t",
    "SELECT percentile_disc(ARRAY[[1, 0.1], [NULL, 0.9]]) WITHIN GROUP (ORDER BY v::text DESC),"
    " percentile_cont(ARRAY[0.25, 1]) WITHIN GROUP (ORDER BY id * interval '1 s')"
    " FROM t GROUP BY k",
    f"SELECT k, {MEDIAN} FILTER (WHERE id % 3 = 0) + 1, count(DISTINCT v) FROM t"
    f" GROUP BY ROLLUP (k) HAVING {MEDIAN} > 3",
    "SELECT k, percentile_disc(0.75) WITHIN GROUP (ORDER BY v % 3),"
    " array_agg(v % 3 ORDER BY v % 3) FROM t GROUP BY k",
    f"SELECT id, m FROM t JOIN (SELECT k, {MEDIAN} AS m FROM t GROUP BY k) g USING (k) WHERE v > m",
    f"SELECT k, {MEDIAN}, rank() OVER (ORDER BY {MEDIAN}) FROM t GROUP BY k ORDER BY 2, 1 LIMIT 2",
    f"SELECT a.id, (SELECT {MEDIAN} FROM t WHERE t.k = a.k AND t.v > a.v) FROM t a WHERE id < 9",
]
COPIES = [
    "SELECT k FROM t EXCEPT ALL SELECT v % 4 FROM t WHERE id % 2 = 0",
    "SELECT count(*), sum(k) FROM (SELECT k FROM t INTERSECT ALL SELECT v % 3 FROM t) s",
    "SELECT k, row_number() OVER (ORDER BY k) FROM (SELECT k FROM t EXCEPT ALL SELECT v FROM t) s",
    "SELECT k FROM t EXCEPT ALL SELECT v FROM t ORDER BY 1 LIMIT 150 OFFSET 70",
    "SELECT k, min(v % 3), max(v % 3), mode() WITHIN GROUP (ORDER BY v) FROM t GROUP BY k",
]
ORDERED = [
    "SELECT id, sum(v) OVER w, min(v) OVER w, first_value(v) OVER w, last_value(v) OVER w FROM t"
    f" WINDOW w AS (PARTITION BY k ORDER BY id ROWS BETWEEN 2 FOLLOWING {TO_END})",
    f"SELECT id, count(*) OVER (ORDER BY v RANGE BETWEEN 3 PRECEDING {TO_END}) FROM t",
    f"SELECT id, max(id) OVER (ORDER BY v DESC GROUPS BETWEEN CURRENT ROW {TO_END}) FROM t",
    "SELECT id, rank() OVER w, dense_rank() OVER w, max(id) OVER w FROM t WINDOW w AS (ORDER BY v)",
    "SELECT id, lag(v, 70) OVER w, lead(v) OVER w, ntile(7) OVER w FROM t"
    " WINDOW w AS (ORDER BY id)",
    "SELECT id, cume_dist() OVER (PARTITION BY k ORDER BY v), min(v) OVER (PARTITION BY k) FROM t",
    "SELECT id, sum(id) OVER (ORDER BY v GROUPS BETWEEN 2 PRECEDING AND 1 PRECEDING) FROM t",
    "SELECT v, count(*) OVER (ORDER BY v RANGE BETWEEN 1 FOLLOWING AND 4 FOLLOWING) FROM t",
    "SELECT k, v FROM t ORDER BY v FETCH FIRST 200 ROWS WITH TIES",
    "SELECT * FROM (SELECT id, dense_rank() OVER (PARTITION BY k ORDER BY v) r FROM t) s"
    " WHERE r < 9",
]


def random_change(chance):
    first = chance.randrange(-100, 1000)
    last = first + chance.choice([0, 3, 40, 400, 1100])
    rows = f"id BETWEEN {first} AND {last}"
    value = f"nullif(abs(id) * {chance.randrange(1, 99)} % {chance.choice([3, 20, 500])}, 1)"
    insert = (
        f"INSERT INTO t SELECT id, abs(id) % 3, {value} FROM generate_series({first}, {last}) id"
        " ON CONFLICT DO NOTHING"
    )
    update = f"UPDATE t SET v = {value} WHERE {rows}"
    return chance.choice([insert, insert, update, f"DELETE FROM t WHERE {rows}"])


@pytest.mark.parametrize("queries", [PERCENTILES, COPIES, ORDERED])
def test_views_follow_random_changes(freshet, postgres, queries):
    chance = random.Random(1)
    for server in freshet, postgres:
        server.run(TABLE)
    for number, query in enumerate(queries):
        names = ", ".join(f"c{i}" for i in range(len(postgres.answer(query).columns)))
        freshet.run(f"CREATE MATERIALIZED VIEW v{number} ({names}) AS {query}")

    for step in range(40):
        change = random_change(chance)
        for server in freshet, postgres:
            server.run(change)
        if step % 10 == 9:
            freshet.crash()
        for number, query in enumerate(queries):
            kept = freshet.answer(f"SELECT * FROM v{number}").rows
            assert Counter(kept) == Counter(postgres.answer(query).rows), f"{change}: {query}"


def test_a_recursion_follows_updates_of_its_own_columns_and_of_others(freshet):
    freshet.run(
        TABLE,
        "INSERT INTO t SELECT i, i - 1, 0 FROM generate_series(1, 9) i",
        "CREATE MATERIALIZED VIEW reached AS WITH RECURSIVE r (id) AS"
        " (SELECT 0 UNION SELECT t.id FROM r JOIN t ON t.k = r.id) SELECT max(id) FROM r",
        "UPDATE t SET v = 1",
    )
    assert freshet.value("SELECT * FROM reached") == 9
    freshet.run("UPDATE t SET v = 2, k = CASE id WHEN 5 THEN 7 ELSE k END")
    assert freshet.value("SELECT * FROM reached") == 4


def plan_of(freshet, query):
    freshet.run(TABLE)
    explain = f"EXPLAIN CREATE MATERIALIZED VIEW v AS {query}"
    return [line.strip() for (line,) in freshet.rows(explain)]


@pytest.mark.parametrize("query", PERCENTILES[2:3] + PERCENTILES[4:])
def test_percentiles_are_computed_directly_above_their_aggregate(freshet, query):
    pairs = [pair for pair in pairwise(plan_of(freshet, query)) if "percentile(" in pair[0]]
    assert pairs
    for node, beneath in pairs:
        assert node.startswith("Project") and beneath.startswith("Aggregate")


@pytest.mark.parametrize("query", COPIES[:2])
def test_copies_of_a_row_are_not_listed_one_by_one(freshet, query):
    assert "generate_series" not in "".join(plan_of(freshet, query))


def test_a_frame_to_the_end_is_run_backwards(freshet):
    assert "order=[id DESC]" in "".join(plan_of(freshet, ORDERED[0]))
