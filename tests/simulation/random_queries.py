"""Seeded queries that have exactly one right answer and raise no error.

Every relation has the integer columns a, b and c, with few values and some NULLs. A new operator
joins the simulation by adding a form here.
"""

import random
import re

BASES = [
    "SELECT k AS a, v AS b, id AS c FROM t",
    "SELECT v AS a, k AS b, id % 5 AS c FROM t",
    "SELECT k AS a, v AS b, id % 3 AS c FROM u",
    "SELECT k AS a, v AS b, k + v AS c FROM s",
]

# In a form, <name> stands for one of that list's choices, and <rows> for any smaller query.
CHOICES = {
    "x": ["x.a", "x.b", "x.c % 7", "coalesce(x.a, 0)"],
    "y": ["y.a", "y.b", "y.c % 7", "y.a + 1"],
    "compare": ["<", "<=", "<>", ">", "IS DISTINCT FROM"],
    "link": [
        "<x> = <y>",
        "<x> = <y>",
        "<x> = <y> AND <x> <compare> <y>",
        "<x> = <y> AND <y> > 1",
        "<x> = <y> AND <x> > 1",
        "<x> IS NOT DISTINCT FROM <y>",
        "(<x> = <y> OR x.c = y.c + 1)",
    ],
    "join": ["JOIN", "LEFT JOIN", "RIGHT JOIN"],
    "aggregate": [
        "count(*)",
        "sum(<y>)",
        "min(<y>)",
        "max(<y>)",
        "count(DISTINCT <y>)",
        "bit_xor(<y>)",
        "sum(<y>) FILTER (WHERE <y> > 2)",
        "percentile_disc(0.5) WITHIN GROUP (ORDER BY <y>)",
        "percentile_cont(0.25) WITHIN GROUP (ORDER BY <y> DESC)",
        "(array_agg(y.c ORDER BY y.b DESC, y.c))[2]",
    ],
    "order": ["x.a, x.b, x.c", "x.c DESC, x.b, x.a", "x.b NULLS FIRST, x.a DESC, x.c"],
    "partition": ["", "PARTITION BY <x>"],
    "frame": [
        "",
        "ROWS 2 PRECEDING",
        "ROWS BETWEEN 1 FOLLOWING AND 3 FOLLOWING",
        "ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING",
        "GROUPS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE GROUP",
    ],
    "window": [
        "row_number() OVER (<partition> ORDER BY <order>)",
        "rank() OVER (<partition> ORDER BY <x>)",
        "dense_rank() OVER (<partition> ORDER BY <x> DESC)",
        "ntile(3) OVER (<partition> ORDER BY <order>)",
        "lag(<x>) OVER (<partition> ORDER BY <order>)",
        "lead(<x>, 2) OVER (<partition> ORDER BY <order>)",
        "sum(<x>) OVER (<partition> ORDER BY <order> <frame>)",
        "max(<x>) OVER (<partition> ORDER BY <order> <frame>)",
        "count(*) OVER (<partition> ORDER BY <x> RANGE 2 PRECEDING)",
    ],
    "test": [
        "EXISTS (SELECT FROM <rows> y WHERE <link>)",
        "NOT EXISTS (SELECT FROM <rows> y WHERE <link>)",
        "<x> IN (SELECT <y> FROM <rows> y)",
        "<x> NOT IN (SELECT <y> FROM <rows> y WHERE <link>)",
        "<x> >= ALL (SELECT <y> FROM <rows> y WHERE <link>)",
    ],
    "set": ["UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"],
}

FORMS = [
    "SELECT <x>, <x>, x.c FROM <rows> x WHERE <x> <compare> <x>",
    "SELECT DISTINCT <x>, <x>, 1 FROM <rows> x",
    "SELECT x.a, <y>, <x> FROM <rows> x <join> <rows> y ON <link>",
    "SELECT x.a, <y>, <x> FROM <rows> x FULL JOIN <rows> y ON <x> = <y>",
    "SELECT x.b, y.b, y.c FROM <rows> x FULL JOIN <rows> y ON x.a = y.a AND <x> <compare> <y>",
    "SELECT y.a, <aggregate>, <aggregate> FROM <rows> y GROUP BY y.a",
    "SELECT y.a, y.b, <aggregate> FROM <rows> y GROUP BY ROLLUP (y.a, y.b)",
    "SELECT <aggregate>, <aggregate>, count(*) FROM <rows> y",
    "SELECT * FROM <rows> x WHERE <test>",
    "SELECT x.a, x.b, (<test>)::integer FROM <rows> x",
    "SELECT x.a, x.c, (SELECT <aggregate> FROM <rows> y WHERE <link>) FROM <rows> x",
    "SELECT x.a, z.b, z.c FROM <rows> x LEFT JOIN LATERAL"
    " (SELECT * FROM <rows> y WHERE <link> ORDER BY y.b, y.c, y.a LIMIT 2) z ON true",
    "SELECT <x>, <x>, 0 FROM <rows> x <set> SELECT <y>, <y>, 0 FROM <rows> y",
    "SELECT * FROM <rows> x ORDER BY <order> LIMIT 6 OFFSET 1",
    "SELECT * FROM <rows> x ORDER BY <x> FETCH FIRST 4 ROWS WITH TIES",
    "SELECT DISTINCT ON (x.a) * FROM <rows> x ORDER BY x.a, x.c DESC, x.b",
    "SELECT x.a, x.c, <window> FROM <rows> x",
    "SELECT * FROM (SELECT x.a, x.b, <window> AS c FROM <rows> x) x WHERE x.c <= 2",
    "SELECT x.a, n, x.c FROM <rows> x, unnest(ARRAY[x.a, x.b]) n",
    "WITH w AS <rows> SELECT x.a, y.b, y.c FROM w x JOIN w y ON <link>",
    "WITH RECURSIVE r (a, b) AS (SELECT x.a, x.b FROM <rows> x"
    " UNION SELECT r.a, y.b FROM r JOIN <rows> y ON y.a = r.b) SELECT a, b, 0 FROM r",
    "WITH RECURSIVE r (a, b, c) AS (SELECT x.a, x.b, 1 FROM <rows> x WHERE x.a < 2 UNION ALL"
    " SELECT r.a, y.b, r.c + 1 FROM r JOIN <rows> y ON y.a = r.b AND y.b < 3 WHERE r.c < 3)"
    " SELECT * FROM r",
]


def random_query(chance: random.Random, depth: int, views: list[str]) -> str:
    """It may read any of `views`."""
    if depth == 0:
        inner = chance.choice(BASES + [f"SELECT * FROM {view}" for view in views[-2:]])
    else:
        inner = _expand(chance.choice(FORMS), chance, depth, views)
    columns = ", ".join(f"{name}::bigint AS {name}" for name in "abc")
    return f"SELECT {columns} FROM ({inner}) q (a, b, c)"


def _expand(form: str, chance: random.Random, depth: int, views: list[str]) -> str:
    def fill(hole: re.Match[str]) -> str:
        if hole[1] == "rows":
            return f"({random_query(chance, chance.randrange(depth), views)})"
        return _expand(chance.choice(CHOICES[hole[1]]), chance, depth, views)

    return re.sub(r"<(\w+)>", fill, form)
