"""SQL of a size that real programs write works. Past its limit it is refused, never a crash."""

import pytest

PROGRAM_LIMIT_EXCEEDED = "54"


def series(pattern, count, separator):
    return separator.join(pattern.format(i=i, previous=i - 1) for i in range(1, count + 1))


def nested(opening, core, closing):
    return lambda n: "SELECT " + opening * n + core + closing * n


# Each shape makes a query of size n whose first value is 1, and has a size that must work.
SHAPES = {
    "parentheses": (nested("(", "1", ")"), 200),
    "signs": (nested("- - ", "1", ""), 100),
    "casts": (nested("", "1", "::bigint::integer"), 100),
    "products": (nested("", "1", " * 1"), 500),
    "calls": (nested("coalesce(NULL, ", "1", ")"), 200),
    "cases": (nested("CASE WHEN false THEN 0 ELSE ", "1", " END"), 200),
    "subqueries": (nested("* FROM (SELECT ", "1", ") s"), 50),
    "columns": (nested("", "1", ", 1"), 1500),
    "unions": (nested("", "1", " UNION ALL SELECT 1"), 150),
    "alternatives": (lambda n: "SELECT a FROM t WHERE " + series("a = {i}", n, " OR "), 500),
    "list": (lambda n: f"SELECT a FROM t WHERE a IN ({series('{i}', n, ', ')})", 50_000),
    "joins": (
        lambda n: (
            "SELECT t0.a FROM t t0 " + series("JOIN t t{i} ON t{i}.a = t{previous}.a", n, " ")
        ),
        30,
    ),
}


@pytest.fixture
def freshet(start_freshet):
    server = start_freshet()
    server.run("CREATE TABLE t (a integer)", "INSERT INTO t VALUES (1)")
    return server


@pytest.mark.parametrize("shape", SHAPES)
def test_a_large_query_works(freshet, shape):
    make_query, size = SHAPES[shape]
    assert freshet.rows(make_query(size))[0][0] == 1


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape != "columns"])
def test_a_large_view_survives_a_restart(freshet, shape):
    make_query, size = SHAPES[shape]
    freshet.run(f"CREATE MATERIALIZED VIEW large AS {make_query(size)}")
    freshet.crash()
    assert freshet.rows("SELECT * FROM large")[0][0] == 1


@pytest.mark.parametrize(
    "shape",
    ["parentheses", "signs", "casts", "products", "calls", "subqueries", "columns", "joins"],
)
def test_an_absurd_query_is_refused(freshet, shape):
    make_query, _ = SHAPES[shape]
    assert freshet.error(make_query(100_000)).sqlstate.startswith(PROGRAM_LIMIT_EXCEEDED)
    assert freshet.value("SELECT a FROM t") == 1


@pytest.mark.parametrize("shape", ["unions", "alternatives"])
def test_a_very_long_chain_works_or_is_refused(freshet, shape):
    make_query, _ = SHAPES[shape]
    assert freshet.outcome(make_query(20_000)).startswith(("SELECT", PROGRAM_LIMIT_EXCEEDED))
    assert freshet.value("SELECT a FROM t") == 1


def test_views_nested_without_end_are_refused(freshet):
    freshet.run("CREATE VIEW v0 AS SELECT a FROM t", "BEGIN")
    for depth in range(1, 5000):
        outcome = freshet.outcome(f"CREATE VIEW v{depth} AS SELECT a FROM v{depth - 1} WHERE a > 0")
        if outcome != "CREATE VIEW":
            break
    assert outcome.startswith(PROGRAM_LIMIT_EXCEEDED)
    assert depth > 50
