"""MATCH_RECOGNIZE beside a model that tries every way to label the rows, one after another."""

import random
from collections import namedtuple
from datetime import datetime, timedelta

import pytest

START = datetime(2024, 3, 10)
TABLE = """CREATE TABLE ticks (id int, k int, p int, at timestamp,
           WATERMARK FOR at AS at - interval '5 seconds') APPEND ONLY"""
LAST_ROW = "INSERT INTO ticks VALUES (-1, -1, NULL, '2025-01-01')"
Tick = namedtuple("Tick", "id k p second")


def prices(match, variable):
    return [tick.p for name, tick in match if name == variable]


# The SQL, and the same of a match that ends in the row being tried, and of the row before that.
CONDITIONS = [
    ("{v}.p < 6", lambda v, match, before: match[-1][1].p < 6),
    ("p > 3", lambda v, match, before: match[-1][1].p > 3),
    ("{v}.p % 2 = 0", lambda v, match, before: match[-1][1].p % 2 == 0),
    ("{v}.p >= prev({v}.p)", lambda v, match, before: before and match[-1][1].p >= before.p),
    ("sum({v}.p) < 12", lambda v, match, before: sum(prices(match, v)) < 12),
    ("count(*) < 5 AND p > 0", lambda v, match, before: len(match) < 5 and match[-1][1].p > 0),
    ("{v}.p >= first(p) - 2", lambda v, match, before: match[-1][1].p >= match[0][1].p - 2),
    (
        "coalesce(last({v}.p, 1), 0) <= {v}.p",
        lambda v, match, before: [0, *prices(match, v)][-2] <= match[-1][1].p,
    ),
]

# A variable, ("seq" | "alt", part, ...) or ("rep", part, least, most, is_reluctant).
MANY = 1000
PATTERNS = {
    "a b c": ("seq", "a", "b", "c"),
    "a b+ c": ("seq", "a", ("rep", "b", 1, MANY, False), "c"),
    "a+ b c*": ("seq", ("rep", "a", 1, MANY, False), "b", ("rep", "c", 0, MANY, False)),
    "a b*? c": ("seq", "a", ("rep", "b", 0, MANY, True), "c"),
    "a? b{2,3} c": ("seq", ("rep", "a", 0, 1, False), ("rep", "b", 2, 3, False), "c"),
    "a{1,3}? b c+": ("seq", ("rep", "a", 1, 3, True), "b", ("rep", "c", 1, MANY, False)),
    "(a b)+ c": ("seq", ("rep", ("seq", "a", "b"), 1, MANY, False), "c"),
    "a (b c|c|b+)": ("seq", "a", ("alt", ("seq", "b", "c"), "c", ("rep", "b", 1, MANY, False))),
    "(a|b){2,4} c??": ("seq", ("rep", ("alt", "a", "b"), 2, 4, False), ("rep", "c", 0, 1, True)),
}


class Query:
    def __init__(self, rng, text):
        self.pattern = PATTERNS[text]
        self.conditions = {variable: rng.choice(CONDITIONS) for variable in "abc"}
        self.past_last = rng.random() < 0.5
        self.within = rng.choice([None, None, 6, 15])
        define = [f"{v} AS {sql.format(v=v)}" for v, (sql, _) in self.conditions.items()]
        self.sql = f"""SELECT * FROM ticks MATCH_RECOGNIZE (PARTITION BY k ORDER BY at, id DESC
            MEASURES first(id) AS began, string_agg(classifier(), '') AS labels, max(b.p) AS top,
                     last(c.p, 1) AS earlier, match_rowtime() AS ended
            AFTER MATCH SKIP {"PAST LAST ROW" if self.past_last else "TO NEXT ROW"}
            PATTERN ({text}) {f"WITHIN interval '{self.within} s'" if self.within else ""}
            DEFINE {", ".join(define)})"""

    def ways(self, part, ticks, match, unless):
        """Each longer match, by preference, with the greedy variables that it has just left."""
        if isinstance(part, str):
            if self.takes(part, ticks, match) and not any(
                self.takes(v, ticks, match) for v in unless
            ):
                yield [*match, (part, ticks[self.first + len(match)])], ""
        elif part[0] == "alt":
            for choice in part[1:]:
                yield from self.ways(choice, ticks, match, unless)
        elif part == ("seq",) or (part[0] == "rep" and part[3] == 0):
            yield match, unless
        elif part[0] == "seq":
            for way in self.ways(part[1], ticks, match, unless):
                yield from self.ways(("seq", *part[2:]), ticks, *way)
        else:
            _, body, least, most, is_reluctant = part
            if least <= 0 and is_reluctant:
                yield match, unless
            again = ("seq", body, ("rep", body, least - 1, most - 1, is_reluctant))
            yield from self.ways(again, ticks, match, unless)
            if least <= 0 and not is_reluctant:
                yield match, unless + (body if isinstance(body, str) else "")

    def takes(self, variable, ticks, match):
        place = self.first + len(match)
        if place == len(ticks):
            return False
        if self.within and ticks[place].second - ticks[self.first].second >= self.within:
            return False
        before = ticks[place - 1] if place > 0 else None
        return self.conditions[variable][1](variable, [*match, (variable, ticks[place])], before)

    def matches(self, ticks):
        self.first = 0
        while self.first < len(ticks):
            match, _ = next(self.ways(self.pattern, ticks, [], ""), (None, None))
            self.first += len(match) if match and self.past_last else 1
            if match:
                yield (
                    ticks[0].k,
                    match[0][1].id,
                    "".join(name for name, _ in match),
                    max(prices(match, "b"), default=None),
                    [None, None, *prices(match, "c")][-2],
                    START + timedelta(seconds=match[-1][1].second),
                )

    def expected(self, ticks):
        ordered = sorted(ticks, key=lambda tick: (tick.second, -tick.id))
        keys = sorted({tick.k for tick in ticks})
        return [row for k in keys for row in self.matches([t for t in ordered if t.k == k])]


def insert(ticks):
    rows = [f"({t.id}, {t.k}, {t.p}, '{START + timedelta(seconds=t.second)}')" for t in ticks]
    return f"INSERT INTO ticks VALUES {', '.join(rows)}"


def by_start(rows):
    return sorted(rows, key=lambda row: row[:2])


@pytest.mark.parametrize(("seed", "rows_at_once", "workers"), [(1, 1, 1), (2, 17, 3), (3, 999, 2)])
def test_matches_are_the_models(start_freshet, seed, rows_at_once, workers):
    freshet = start_freshet("--workers", str(workers))
    rng = random.Random(seed)
    count = 90 if rows_at_once == 1 else 400
    ticks = [
        Tick(i, rng.randrange(3), rng.randrange(10), i // 2 + rng.randrange(4))
        for i in range(count)
    ]
    queries = [Query(rng, text) for text in PATTERNS for _ in range(3)]
    freshet.run(TABLE)
    for i, query in enumerate(queries):
        freshet.run(f"CREATE MATERIALIZED VIEW v{i} AS {query.sql}")
    for first in range(0, count, rows_at_once):
        freshet.run(insert(ticks[first : first + rows_at_once]))
        if first <= count // 2 < first + rows_at_once:
            freshet.crash()
    for query in queries:
        assert by_start(freshet.rows(query.sql)) == by_start(query.expected(ticks)), query.sql

    # Only WITHIN, or a row that fits nothing, settles what a partition has open.
    ending = [Tick(-1, k, "NULL", 9999) for k in range(3)]
    freshet.run(insert(ending), LAST_ROW, "FLUSH")
    for i, query in enumerate(queries):
        kept = freshet.rows(f"SELECT * FROM v{i} WHERE ended < '2024-03-10 01:00'")
        settled = freshet.rows(f"SELECT * FROM ({query.sql}) m WHERE ended < '2024-03-10 01:00'")
        certain = query.within or not any("sum" in sql for sql, _ in query.conditions.values())
        assert by_start(kept) == by_start(settled) if certain else set(kept) <= set(settled), (
            query.sql
        )
    assert sum(len(query.expected(ticks)) for query in queries) > count


def test_within_ends_the_match_of_a_quiet_partition(freshet):
    freshet.run(
        TABLE,
        """CREATE MATERIALIZED VIEW runs AS SELECT * FROM ticks MATCH_RECOGNIZE (
           PARTITION BY k ORDER BY at MEASURES count(*) AS n AFTER MATCH SKIP PAST LAST ROW
           PATTERN (a{2,}) WITHIN interval '10 s' DEFINE a AS p > 0)""",
        insert([Tick(i, 1, 1, i) for i in range(3)] + [Tick(3, 2, 0, 14)]),
    )
    assert freshet.rows("SELECT * FROM runs") == []
    freshet.crash()
    freshet.run(insert([Tick(4, 2, 0, 15)]))
    assert freshet.rows("SELECT * FROM runs") == [(1, 3)]


def test_a_row_whose_condition_fails_is_set_aside(freshet):
    query = """SELECT * FROM ticks MATCH_RECOGNIZE (ORDER BY at MEASURES a.id AS a, b.id AS b
               PATTERN (a b) DEFINE a AS p = 7, b AS 10 / b.p > 0 AND a.p / (b.p - 1) > 0)"""
    freshet.run(TABLE, f"CREATE MATERIALIZED VIEW pairs AS {query}")
    # No match tries the first row as b.
    freshet.run(insert([Tick(i, 0, p, i) for i, p in enumerate([0, 7, 0, 1, 2])]), LAST_ROW)
    assert freshet.rows("SELECT * FROM pairs") == [(1, 4)]
    assert freshet.rows("SELECT message FROM freshet.errors") == [("division by zero",)] * 2
    assert freshet.outcome(query) == "22012"


def test_the_oldest_of_too_many_partial_matches_is_given_up(freshet):
    query = """SELECT * FROM ticks MATCH_RECOGNIZE (ORDER BY at MEASURES first(id) AS began
               AFTER MATCH SKIP PAST LAST ROW PATTERN ((a | b)+ c)
               DEFINE a AS p > 0, b AS p > 0, c AS p = 0 AND sum(a.p) > 0)"""
    freshet.run(TABLE, f"CREATE MATERIALIZED VIEW found AS {query}")
    ticks = [Tick(i, 0, 2**i, i) for i in range(13)] + [Tick(13, 0, 0, 13)]
    freshet.run(insert(ticks), LAST_ROW)
    assert freshet.rows("SELECT * FROM found") == [(1,)]
    assert "the limit is 10000" in freshet.value("SELECT message FROM freshet.errors")
    assert freshet.outcome(query) == "54000"


def test_a_long_run_keeps_one_partial_match(freshet):
    assert freshet.rows(
        """SELECT * FROM (SELECT i, timestamp '2024-01-01' + i * interval '1 s' AS at
                          FROM generate_series(1, 12000) i)
           MATCH_RECOGNIZE (ORDER BY at MEASURES count(*) AS n AFTER MATCH SKIP PAST LAST ROW
                            PATTERN (a+ b) DEFINE a AS i < 12000)"""
    ) == [(12000,)]


def test_equal_rows_each_have_a_place(freshet):
    freshet.run(
        TABLE,
        insert([Tick(1, 1, 1, 1)] * 5),
        """CREATE MATERIALIZED VIEW pairs AS SELECT * FROM ticks MATCH_RECOGNIZE (
           ORDER BY at MEASURES sum(p) AS p PATTERN (a b) DEFINE b AS p = 1)""",
        LAST_ROW,
    )
    assert freshet.rows("SELECT * FROM pairs") == [(2,)] * 4


def test_flink_settles_overlapping_conditions_in_its_own_way(freshet):
    """These answers of Flink's dialect are those of Flink 2.2."""
    freshet.run(TABLE, insert([Tick(i, 0, 1, i) for i in range(4)]))

    def lengths(pattern):
        return freshet.rows(
            f"""SELECT * FROM ticks MATCH_RECOGNIZE (ORDER BY at MEASURES count(*) AS n
                AFTER MATCH SKIP PAST LAST ROW PATTERN ({pattern}) DEFINE b AS p = 1)"""
        )

    assert [lengths("a b? c"), lengths("a b{1,2} c")] == [[(3,)], [(4,)]]
    freshet.run("SET sql_dialect = 'flink'")
    assert [lengths("a b? c"), lengths("a b{1,2} c")] == [[(2,), (2,)], []]


def test_processing_time_is_the_order_of_arrival(freshet):
    freshet.run(
        TABLE,
        """CREATE MATERIALIZED VIEW pairs AS SELECT * FROM (SELECT id, proctime() AS t FROM ticks)
           MATCH_RECOGNIZE (ORDER BY t MEASURES a.id AS a, b.id AS b, match_proctime() AS found
                            PATTERN (a b))""",
        insert([Tick(i, 0, 0, 99 - i) for i in range(3)]),
        insert([Tick(3, 0, 0, 0)]),
    )
    pairs = freshet.rows("SELECT a, b FROM pairs WHERE found IS NOT NULL ORDER BY a")
    assert pairs == [(0, 1), (1, 2), (2, 3)]
