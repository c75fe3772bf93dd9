"""Capturing PostgreSQL, beside its own logical subscriber."""

import argparse
import statistics
import time
from collections import defaultdict

from benchmarks.copying import COLUMNS, ROWS, TOTALS
from lab.database import Database
from lab.freshet import Freshet, running_freshet
from lab.postgres import Postgres, running_postgres
from lab.process import LOOPBACK
from lab.waiting import eventually

ORDERS = f"CREATE TABLE orders (id bigint PRIMARY KEY, {COLUMNS})"
TUNING = ["shared_buffers=1GB", "max_wal_size=4GB", "wal_retrieve_retry_interval=10ms"]
PATIENCE_SECONDS = 1800
WARM_UP_COMMITS = 20

# Each changes as many rows as the snapshot had.
BACKLOGS = {
    "catch-up, 10 rows a commit": (
        "DO $$ BEGIN FOR i IN 0..{rows} / 10 - 1 LOOP UPDATE orders SET amount = amount + 1"
        " WHERE id BETWEEN 10 * i + 1 AND 10 * i + 10; COMMIT; END LOOP; END $$"
    ),
    "catch-up, one commit": (
        "INSERT INTO orders SELECT -id, customer, amount, status, placed_at FROM orders"
    ),
}


def capture_orders(freshet: Freshet, upstream: Postgres) -> None:
    freshet.run(
        f"CREATE SOURCE shop WITH (connector = 'postgres-cdc', hostname = '{LOOPBACK}',"
        f" port = {upstream.port}, username = 'postgres', database.name = 'postgres')",
        "CREATE TABLE orders (*) FROM shop TABLE 'orders'",
        "FLUSH",
    )


def subscribe_to_orders(subscriber: Postgres, upstream: Postgres) -> None:
    subscriber.run(ORDERS, f"CREATE SUBSCRIPTION shop CONNECTION '{upstream.dsn}' PUBLICATION shop")
    copied = "SELECT bool_and(srsubstate IN ('s', 'r')) FROM pg_subscription_rel"
    eventually("the subscriber has its copy", lambda: subscriber.value(copied), PATIENCE_SECONDS)


def seconds_to_catch_up(follower: Freshet | Postgres, upstream: Postgres, change: str) -> float:
    """Changes the upstream while the follower is stopped. Its start-up is not timed."""
    follower.run("FLUSH" if isinstance(follower, Freshet) else "CHECKPOINT")
    follower.stop()
    upstream.run("SET synchronous_commit = off", change, "RESET synchronous_commit")
    mark = upstream.value(
        "UPDATE orders SET customer = customer + 1 WHERE id = 1 RETURNING customer"
    )
    upstream.run("CHECKPOINT")
    follower.start()
    started = time.monotonic()
    marked = "SELECT customer FROM orders WHERE id = 1"
    eventually("it catches up", lambda: follower.value(marked) == mark, PATIENCE_SECONDS)
    return time.monotonic() - started


def run_round(follower: Freshet | Postgres, upstream: Postgres, rows: int) -> dict[str, float]:
    """The seconds that each workload took."""
    upstream.run("TRUNCATE orders", f"INSERT INTO orders {ROWS.format(rows=rows)}")
    upstream.run("VACUUM ANALYZE orders", "CHECKPOINT")
    started = time.monotonic()
    if isinstance(follower, Freshet):
        capture_orders(follower, upstream)
    else:
        subscribe_to_orders(follower, upstream)
    seconds = {"snapshot": time.monotonic() - started}
    for workload, change in BACKLOGS.items():
        seconds[workload] = seconds_to_catch_up(follower, upstream, change.format(rows=rows))
    if follower.rows(TOTALS) != upstream.rows(TOTALS):
        raise SystemExit(f"the copy in {follower.name} differs from its upstream")
    if isinstance(follower, Freshet):
        follower.run("DROP SOURCE shop CASCADE")
    else:
        follower.run("DROP SUBSCRIPTION shop", "DROP TABLE orders")
    return seconds


def milliseconds_until_visible(freshet: Freshet, upstream: Database, tick: int) -> float:
    upstream.run(f"INSERT INTO orders (id) VALUES ({tick})")
    committed = time.monotonic()
    while freshet.value("SELECT * FROM newest") != tick:
        if time.monotonic() > committed + 30:
            raise SystemExit("a commit did not show within 30 s")
    return (time.monotonic() - committed) * 1000


def measure_delay(freshet: Freshet, upstream: Postgres, commits: int) -> None:
    upstream.run("TRUNCATE orders")
    capture_orders(freshet, upstream)
    freshet.run("CREATE MATERIALIZED VIEW newest AS SELECT max(id) FROM orders")
    delays = []
    for tick in range(WARM_UP_COMMITS + commits):
        delays.append(milliseconds_until_visible(freshet, upstream, tick))
        time.sleep(0.01)
    timed = delays[WARM_UP_COMMITS:]
    percentiles = statistics.quantiles(timed, n=100, method="inclusive")
    print(
        f"from the upstream's commit to a view: p50 {percentiles[49]:.1f} ms,"
        f" p99 {percentiles[98]:.1f} ms, at most {max(timed):.1f} ms"
    )


def measure(options: argparse.Namespace) -> None:
    with (
        running_postgres("wal_level=logical", *TUNING) as upstream,
        running_postgres(*TUNING) as subscriber,
        running_freshet() as freshet,
    ):
        upstream.run(ORDERS, "CREATE PUBLICATION shop FOR TABLE orders")
        rates: dict[str, dict[Database, list[float]]] = defaultdict(lambda: defaultdict(list))
        followers: list[Freshet | Postgres] = [freshet, subscriber]
        for follower in followers * options.rounds:
            for workload, seconds in run_round(follower, upstream, options.rows).items():
                rates[workload][follower].append(options.rows / seconds)

        print(f"{'rows per second':28}{'Freshet':>12}{'PostgreSQL':>12}{'ratio':>8}")
        for workload, rounds in rates.items():
            ours, theirs = statistics.median(rounds[freshet]), statistics.median(rounds[subscriber])
            print(f"{workload:28}{ours:12,.0f}{theirs:12,.0f}{ours / theirs:8.2f}")
        measure_delay(freshet, upstream, options.commits)


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--commits", type=int, default=1000, help="whose delay is measured")
    parser.set_defaults(run=measure)
