"""Whether a view's cost follows the change: one small change at a size, and at ten times that."""

import argparse
import statistics
from collections import Counter
from dataclasses import dataclass

from lab.freshet import Freshet, running_freshet

GROWTH = 10
WARM_UP_ROUNDS = 2

TABLE = "CREATE TABLE t (id integer PRIMARY KEY, v integer)"
# `v` takes each value about ten times, in no order.
ROWS = (
    TABLE,
    "INSERT INTO t SELECT i, i::bigint * 7919 % ({n} / 10) FROM generate_series(1, {n}) i",
)
# Node 1 is the root, and the last half are leaves.
TREE = (
    TABLE,
    "INSERT INTO t SELECT i, i / 2 FROM generate_series(2, {n}) i",
    "CREATE TABLE back (id integer, v integer)",
    "CREATE VIEW edges AS SELECT v AS source, id AS target FROM t UNION ALL SELECT * FROM back",
)
CYCLES = (*TREE, "INSERT INTO back SELECT i, i / 4 FROM generate_series(4, {n} / 2) i")
LABELLED = (*TREE, "ALTER TABLE t ADD COLUMN label integer")
REACHABLE = (
    "WITH RECURSIVE r (node) AS"
    " (SELECT 1 UNION SELECT target FROM r JOIN edges ON source = node) SELECT * FROM r"
)

FIRST = "1"
MIDDLE = "{n} / 2 + {round}"
LEAF = "{n} - {round}"
LAST = "{n}"


@dataclass(frozen=True)
class Case:
    name: str
    query: str
    row: str = MIDDLE  # The id of the row of `t` that is deleted and inserted again.
    setup: tuple[str, ...] = ROWS
    update: str = ""  # If set, what is assigned to the row instead.


def window(name: str, call: str, frame: str = "", row: str = MIDDLE) -> Case:
    return Case(name, f"SELECT id, {call} OVER (ORDER BY id {frame}) FROM t", row)


CASES = [
    Case("tree", REACHABLE, LEAF, TREE),
    Case("cycles", REACHABLE, LEAF, CYCLES),
    Case("inner-edge-update", REACHABLE, "2", LABELLED, update="label = {round}"),
    Case("top-n", "SELECT * FROM t ORDER BY id LIMIT 10", FIRST),
    Case("distinct-on", "SELECT DISTINCT ON (id % 2) * FROM t ORDER BY id % 2, id", FIRST),
    window("lag", "lag(v)"),
    window("lead", "lead(v, 3)"),
    window("rows-frame", "sum(v)", "ROWS BETWEEN 5 PRECEDING AND 5 FOLLOWING"),
    window("running-sum", "sum(v)", row=LAST),
    window("rank", "rank()", row=LAST),
    window("remaining-sum", "sum(v)", "ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", FIRST),
    window("nth-value", "nth_value(v, 2)", row=LAST),
    Case("min-max", "SELECT min(id), max(id) FROM t", FIRST),
    Case("min-of-few", "SELECT min(id % 2) FROM t", "2"),
    Case("count-distinct", "SELECT count(DISTINCT v) FROM t"),
    Case("percentile-cont", "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY id) FROM t"),
    Case("percentile-disc", "SELECT percentile_disc(0.9) WITHIN GROUP (ORDER BY v) FROM t"),
    Case("median-of-few", "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY v % 5) + 1 FROM t"),
    Case("mode", "SELECT mode() WITHIN GROUP (ORDER BY v) FROM t"),
    Case("not-in", "SELECT id FROM t WHERE id NOT IN (SELECT v FROM t)"),
    Case("except-all", "SELECT id % 2 FROM t EXCEPT ALL SELECT v FROM t WHERE id < 100"),
]


def change(freshet: Freshet, case: Case, size: int, number: int) -> int:
    """Runs one round, and returns how many changes it made."""
    row = case.row.format(n=size, round=number)
    if case.update:
        freshet.run(f"UPDATE t SET {case.update.format(round=number)} WHERE id = {row}")
        return 1
    [deleted] = freshet.rows(f"DELETE FROM t WHERE id = {row} RETURNING *")
    freshet.run(f"INSERT INTO t VALUES {deleted}")
    return 2


def milliseconds_per_change(freshet: Freshet, case: Case, size: int, rounds: int) -> float:
    """The server's CPU time, as the median of the rounds."""
    freshet.run(*(statement.format(n=size) for statement in case.setup))
    freshet.run(f"CREATE MATERIALIZED VIEW result AS {case.query}")
    costs = []
    for number in range(WARM_UP_ROUNDS + rounds):
        before = freshet.process.exact_cpu_seconds()
        changes = change(freshet, case, size, number)
        costs.append((freshet.process.exact_cpu_seconds() - before) * 1000 / changes)
    if Counter(freshet.rows("SELECT * FROM result")) != Counter(freshet.rows(case.query)):
        raise SystemExit(f"the view of {case.name} differs from its query")
    return statistics.median(costs[WARM_UP_ROUNDS:])


def measure(options: argparse.Namespace) -> None:
    sizes = (options.rows, GROWTH * options.rows)
    print(f"{'CPU ms a change':18}{sizes[0]:12,}{sizes[1]:12,}{'ratio':>8}")
    for case in CASES:
        if options.views and case.name not in options.views:
            continue
        costs = []
        for size in sizes:
            with running_freshet() as freshet:
                costs.append(milliseconds_per_change(freshet, case, size, options.rounds))
        print(f"{case.name:18}{costs[0]:12.2f}{costs[1]:12.2f}{costs[1] / costs[0]:8.1f}")


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, default=10_000, help="the smaller size")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--views", nargs="+", choices=[case.name for case in CASES])
    parser.set_defaults(run=measure)
