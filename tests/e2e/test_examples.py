"""The programs under examples/ do what they say."""

import http.client
import json
import re
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

from lab.freshet import binary
from lab.paths import ROOT
from lab.postgres import running_postgres
from lab.process import LOOPBACK, Process, free_port, is_listening
from lab.waiting import eventually


def run_example(freshet, name, kafka=None, postgres=None):
    """Runs it against these servers. Returns the new topic that stands for each of its own."""
    script = (ROOT / "examples" / name).read_text()
    topics = {topic: kafka.create_topic() for topic in re.findall(r"topic'? = '(\w+)'", script)}
    script = re.sub(r"(topic'? = ')(\w+)", lambda found: found[1] + topics[found[2]].name, script)
    script = script.replace("localhost:9092", kafka.address if kafka else "")
    script = script.replace("port = 5432", f"port = {postgres.port if postgres else 0}")
    dialect = "flink" if ".flink." in name else "postgres"
    command = [binary(), "sql", f"--port={freshet.port}", f"--dialect={dialect}", "-f", "-"]
    subprocess.run(command, input=script.replace("localhost", LOOPBACK), text=True, check=True)
    return topics


def test_revenue_per_store(freshet, kafka):
    orders = run_example(freshet, "revenue_per_store.sql", kafka)["orders"]
    sales = [("Oslo", 5, "10:01:00"), ("Oslo", 2.5, "10:04:59"), ("Rome", 1, "10:05:10")]
    orders.send({"store": s, "amount": a, "at": f"2024-03-01 {at}"} for s, a, at in sales)
    freshet.run("FLUSH")
    assert freshet.answer("SELECT * FROM revenue ORDER BY 1").rows == [
        ("Oslo", "2024-03-01 10:00:00", "2", "7.50"),
        ("Rome", "2024-03-01 10:05:00", "1", "1.00"),
    ]
    assert freshet.answer("TABLE closed_revenue").rows == [("Oslo", "2024-03-01 10:00:00", "7.50")]


def test_card_fraud(freshet, kafka):
    topics = run_example(freshet, "card_fraud.flink.sql", kafka)
    paid = [("fast", 20, f"10:00:{second}") for second in [10, 20, 30, 40]]
    paid += [("tested", 1, "10:01:00"), ("tested", 1, "10:03:00"), ("tested", 900, "10:05:00")]
    paid += [("honest", 900, "10:06:00")]
    topics["payments"].send({"card": c, "amount": a, "paid": f"2024-03-01 {t}"} for c, a, t in paid)
    freshet.run("FLUSH")
    assert sorted(tuple(json.loads(m.value()).values()) for m in topics["alerts"].committed()) == [
        ("fast", "velocity", "2024-03-01 10:00:40"),
        ("tested", "card testing", "2024-03-01 10:05:00"),
    ]


def test_live_stock(freshet, kafka):
    topics = run_example(freshet, "live_stock.sql", kafka)
    for quantity in [10, -7, 20]:
        topics["movements"].send([{"sku": "tea", "quantity": quantity}])
        freshet.run("FLUSH", "INSERT INTO items VALUES ('tea', 5) ON CONFLICT DO NOTHING", "FLUSH")
    assert freshet.rows("TABLE stock") == [("tea", 23)]
    alerts = [message.value() for message in topics["low_stock"].committed()]
    assert [alert and json.loads(alert) for alert in alerts] == [{"sku": "tea", "on_hand": 3}, None]


def test_masked_copy(freshet):
    with running_postgres("wal_level=logical", "fsync=off") as postgres:
        postgres.run("CREATE DATABASE shop", "CREATE DATABASE analytics")
        with postgres.connect(dbname="shop") as shop, postgres.connect(dbname="analytics") as copy:
            table = "CREATE TABLE customers (id bigint PRIMARY KEY, {} text, card text, city text)"
            shop.execute(table.format("email"))
            copy.execute(table.format("domain"))
            shop.execute("INSERT INTO customers VALUES (1, 'a@b.org', '4111222233334444', 'Oslo')")
            run_example(freshet, "masked_copy.sql", postgres=postgres)
            shop.execute("UPDATE customers SET city = 'Rome'")
            freshet.run("FLUSH")
            assert copy.execute("TABLE customers").fetchall() == [(1, "b.org", "**** 4444", "Rome")]
        freshet.run("DROP SOURCE shop CASCADE")


def test_spend_last_hour(freshet, kafka):
    purchases = run_example(freshet, "spend_last_hour.sql", kafka)["purchases"]
    ages = {1: 7200, 10: 3598, 100: 60}
    times = {amount: datetime.now(UTC) - timedelta(seconds=age) for amount, age in ages.items()}
    purchases.send({"customer": "ann", "amount": a, "at": str(at)} for a, at in times.items())
    freshet.run("FLUSH")
    spent = "SELECT spent FROM recent_spend"
    assert freshet.value(spent) == 110 or datetime.now(UTC) - times[10] >= timedelta(hours=1)
    eventually("the older purchase leaves", lambda: freshet.value(spent) == 100)


def test_the_live_page_gets_a_snapshot_and_then_a_change(freshet, tmp_path):
    freshet.run(
        "CREATE TABLE sales (store text, amount numeric)",
        "CREATE MATERIALIZED VIEW revenue AS SELECT store, sum(amount) FROM sales GROUP BY store",
        "INSERT INTO sales VALUES ('Oslo', 1.50)",
    )
    port, server = free_port(), Process(tmp_path / "serve.log")
    command = [sys.executable, ROOT / "examples/live_view/serve.py", "public.revenue"]
    server.start([*command, f"--dsn={freshet.dsn}", f"--port={port}"], lambda: is_listening(port))
    try:
        with closing(http.client.HTTPConnection(LOOPBACK, port, timeout=30)) as browser:
            browser.request("GET", "/")
            assert b"EventSource" in browser.getresponse().read()
            browser.request("GET", "/events")
            lines = (line for line in browser.getresponse() if line.startswith(b"data: "))
            events = (json.loads(line.removeprefix(b"data: ")) for line in lines)
            assert next(events) == {"columns": ["store", "sum"]}
            assert next(events) == {"changes": [[1, ["Oslo", "1.50"]]]}
            freshet.run("INSERT INTO sales VALUES ('Oslo', 2)")
            changes = next(event["changes"] for event in events if event["changes"])
            assert changes == [[-1, ["Oslo", "1.50"]], [1, ["Oslo", "3.50"]]]
    finally:
        server.stop()
