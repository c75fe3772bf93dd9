"""Times each query's view: creating it, and keeping it beside PostgreSQL's REFRESH."""

import argparse
import re
import statistics
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.tpch.data import Shop
from lab.database import Database
from lab.freshet import running_freshet
from lab.postgres import running_postgres

QUERIES = dict(
    re.findall(r"-- name: (\w+)\n([^;]+);", Path(__file__).with_name("queries.sql").read_text())
)
CHANGED_ORDERS = 100
ROUNDS = 5
POSTGRES_SETTINGS = ["shared_buffers=2GB", "work_mem=256MB", "max_wal_size=8GB"]
# Without it, PostgreSQL scans all of lineitem for each part in q17 and q20.
POSTGRES_INDEX = "CREATE INDEX ON lineitem (l_partkey, l_suppkey)"


@dataclass
class Seconds:
    create: float
    change: float


def timed(database: Database, *statements: str) -> float:
    started = time.monotonic()
    database.run(*statements)
    return time.monotonic() - started


class Changes:
    """Transactions that each remove the oldest orders and add as many new ones."""

    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self._removed = 0

    def next(self) -> str:
        first, last = self._removed + 1, self._removed + CHANGED_ORDERS // 2
        self._removed = last
        added = self._shop.add_orders(self._shop.orders + first, self._shop.orders + last)
        return "; ".join([*self._shop.remove_orders(first, last), *added])


def measure_query(
    name: str, freshet: Database, postgres: Database, changes: Changes
) -> tuple[Seconds, Seconds]:
    create = f"CREATE MATERIALIZED VIEW answer AS {QUERIES[name]}"
    our_create, their_create = timed(freshet, create), timed(postgres, create)
    our_changes = []
    for _ in range(ROUNDS):
        change = changes.next()
        our_changes.append(timed(freshet, change))
        postgres.run(change)
    refresh = timed(postgres, "REFRESH MATERIALIZED VIEW answer")

    ours, theirs = (server.answer("SELECT * FROM answer") for server in (freshet, postgres))
    if ours.columns != theirs.columns or Counter(ours.rows) != Counter(theirs.rows):
        raise SystemExit(f"{name}: the view differs from PostgreSQL's")
    for server in (freshet, postgres):
        server.run("DROP MATERIALIZED VIEW answer")
    return Seconds(our_create, statistics.median(our_changes)), Seconds(their_create, refresh)


def measure_scale(scale: float, names: Sequence[str]) -> list[float]:
    """Prints a table, and returns Freshet's seconds for a change of each view."""
    shop = Shop(scale)
    creates, changes, our_changes = [], [], []
    with running_freshet() as freshet, running_postgres(*POSTGRES_SETTINGS) as postgres:
        for server in (freshet, postgres):
            server.run(*shop.load())
        postgres.run(POSTGRES_INDEX, "VACUUM ANALYZE", "CHECKPOINT")
        print(f"\nscale {scale:g}{'create, ms':>19}{'':18}{'change / refresh, ms':>21}")
        print(f"{'':6}" + f"{'Freshet':>10}{'PostgreSQL':>12}{'ratio':>8}" * 2)
        writes = Changes(shop)
        for name in names:
            ours, theirs = measure_query(name, freshet, postgres, writes)
            creates.append(ours.create / theirs.create)
            changes.append(ours.change / theirs.change)
            our_changes.append(ours.change)
            print(
                f"{name:6}{ours.create * 1000:10,.0f}{theirs.create * 1000:12,.0f}"
                f"{creates[-1]:8.2f}{ours.change * 1000:10,.1f}{theirs.change * 1000:12,.0f}"
                f"{changes[-1]:8.4f}",
                flush=True,
            )
    print(
        f"geometric mean: creating takes {statistics.geometric_mean(creates):.2f} times"
        f" PostgreSQL's time, a change {statistics.geometric_mean(changes):.4f} of its refresh"
    )
    return our_changes


def measure(options: argparse.Namespace) -> None:
    names = options.queries.split(",") if options.queries else list(QUERIES)
    if unknown := [name for name in names if name not in QUERIES]:
        raise SystemExit(f"there is no query {unknown[0]}")
    scales = [float(scale) for scale in options.scales.split(",")]
    seconds = [measure_scale(scale, names) for scale in scales]
    if len(scales) > 1:
        growths = [large / small for small, large in zip(seconds[0], seconds[-1], strict=True)]
        print(
            f"\nfrom scale {scales[0]:g} to {scales[-1]:g}, a change takes"
            f" {statistics.geometric_mean(growths):.2f} times as long (geometric mean);"
            f" at most {max(growths):.2f}, for {names[growths.index(max(growths))]}"
        )


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scales", default="0.1,1", help="default: 0.1,1")
    parser.add_argument("--queries", help="such as q3,q17; default: all")
    parser.set_defaults(run=measure)
