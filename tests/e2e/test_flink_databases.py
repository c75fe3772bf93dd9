"""Flink's connectors postgres-cdc, mysql-cdc and jdbc, against real databases."""

from datetime import datetime
from decimal import Decimal

import pytest

from lab.mysql import running_mysql
from lab.postgres import running_postgres
from lab.process import LOOPBACK
from lab.waiting import eventually

FLINK = "SET sql_dialect = 'flink'"
ORDERS = "id INT, store STRING, amount DECIMAL(10, 2), PRIMARY KEY (id) NOT ENFORCED"
REVENUE = "store STRING, total DECIMAL(38, 2), PRIMARY KEY (store) NOT ENFORCED"
SUMMED = "SELECT store, SUM(amount) FROM orders GROUP BY store"
SCHEMA = [
    "CREATE TABLE orders (id int PRIMARY KEY, store varchar(20), amount decimal(10, 2))",
    "CREATE TABLE revenue (store varchar(20) PRIMARY KEY, total decimal(38, 2))",
    "INSERT INTO orders VALUES (1, 'north', 20), (2, 'south', 5.5), (3, 'south', 1)",
]


def declare(name, columns, options):
    listed = ", ".join(f"'{option}' = '{value}'" for option, value in options.items())
    return f"CREATE TABLE {name} ({columns}) WITH ({listed})"


def captured(server, table="orders"):
    login = {"hostname": LOOPBACK, "port": server.port, "username": "postgres", "password": "x"}
    names = {"database-name": "postgres", "schema-name": "public", "table-name": table}
    own = {"connector": "postgres-cdc", "slot.name": table, "decoding.plugin.name": "pgoutput"}
    return own | login | names


def written(server, table):
    url = f"jdbc:postgresql://{LOOPBACK}:{server.port}/postgres?reWriteBatchedInserts=true"
    return {"connector": "jdbc", "url": url, "table-name": table, "username": "postgres"}


def slots(server):
    return [name for (name,) in server.rows("SELECT slot_name FROM pg_replication_slots")]


@pytest.fixture(scope="module")
def logical_server():
    with running_postgres("wal_level=logical", "fsync=off", "wal_writer_delay=10ms") as server:
        yield server


@pytest.fixture
def shop(logical_server):
    server = logical_server
    eventually(
        "no slot is in use",
        lambda: not server.rows("SELECT 1 FROM pg_replication_slots WHERE active"),
    )
    server.run(
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots",
        "DROP SCHEMA public CASCADE",
        "CREATE SCHEMA public",
        *SCHEMA,
    )
    return server


@pytest.fixture
def flink(freshet):
    freshet.run(FLINK)
    return freshet


def test_a_job_carries_changes_from_table_to_table(shop, flink):
    flink.run(
        declare("orders", ORDERS, captured(shop)),
        declare("revenue", REVENUE, written(shop, "public.revenue")),
    )
    assert slots(shop) == []
    flink.run(f"INSERT INTO revenue {SUMMED}")
    for change in [
        "UPDATE orders SET store = 'west' WHERE id = 1",
        "DELETE FROM orders WHERE id = 2",
    ]:
        shop.run(change)
        flink.crash()
        flink.run("FLUSH")
        assert sorted(shop.rows("TABLE revenue")) == sorted(shop.rows(SUMMED))


def test_readers_share_a_slot_until_the_last_goes(shop, flink):
    publications = shop.rows("TABLE pg_publication")
    flink.run(
        declare("orders", ORDERS, captured(shop)),
        "CREATE TABLE nowhere WITH ('connector' = 'blackhole') AS SELECT * FROM orders",
        f"CREATE MATERIALIZED VIEW sums AS {SUMMED}",
    )
    assert slots(shop) == ["orders"]
    flink.run(f"STOP JOB '{flink.rows('SHOW JOBS')[0][0]}'")
    shop.run("DELETE FROM orders WHERE id > 1")
    flink.run("FLUSH")
    assert flink.rows("SELECT * FROM sums") == flink.rows(SUMMED) == [("north", Decimal(20))]
    flink.run("DROP MATERIALIZED VIEW sums")
    assert slots(shop) == []
    assert shop.rows("TABLE pg_publication") == publications


def test_a_query_captures_a_table_for_itself(shop, flink):
    columns = """origin STRING METADATA FROM 'table_name' VIRTUAL, amount DECIMAL(10, 1),
                 twice AS amount * 2, seen AS PROCTIME()"""
    flink.run(declare("orders", columns, captured(shop)))
    rows = flink.answer(
        "SELECT origin, amount, twice FROM orders ORDER BY amount DESC LIMIT 1"
    ).rows
    assert [list(row) for row in rows] == [["orders", "20.0", "40.0"]]
    assert slots(shop) == []
    assert flink.error("SUBSCRIBE (SELECT amount FROM orders)").sqlstate == "0A000"


def test_a_captured_table_has_a_watermark(shop, flink):
    shop.run("CREATE TABLE ticks (id serial PRIMARY KEY, ts timestamp)")
    columns = "id INT PRIMARY KEY NOT ENFORCED, ts TIMESTAMP(3), WATERMARK FOR ts AS ts"
    flink.run(
        declare("ticks", columns, captured(shop, "ticks")),
        """CREATE MATERIALIZED VIEW v AS SELECT window_start, COUNT(*)
           FROM TUMBLE(TABLE ticks, DESCRIPTOR(ts), INTERVAL '1' DAY)
           GROUP BY window_start, window_end""",
        "FLUSH",
    )
    shop.run("INSERT INTO ticks (ts) VALUES ('2024-01-01'), ('2024-01-01'), ('2024-01-02')")
    flink.run("FLUSH")
    assert flink.rows("SELECT * FROM v") == [(datetime(2024, 1, 1), 2)]


def test_the_last_row_of_a_key_stands(shop, flink, kafka):
    topic = kafka.create_topic()
    topic.send([{"store": "west", "total": total} for total in (2, 3, 1)])
    reading = {"connector": "kafka", "topic": topic.name, "format": "json"}
    reading |= {"properties.bootstrap.servers": kafka.address}
    reading |= {"scan.startup.mode": "earliest-offset"}
    flink.run(
        declare("totals", "store STRING, total INT", reading),
        declare("revenue", REVENUE.replace("total", "Total"), written(shop, "revenue")),
        "INSERT INTO revenue SELECT * FROM totals",
        "INSERT INTO revenue VALUES ('east', 1), ('east', 3), ('east', 2)",
        "FLUSH",
    )
    assert sorted(shop.rows("TABLE revenue")) == [("east", 2), ("west", 1)]


def test_a_failed_job_leaves_no_slot(shop, flink):
    flink.run(
        declare("orders", ORDERS, captured(shop)),
        declare("revenue", REVENUE, written(shop, "absent")),
    )
    assert "absent" in flink.error(f"INSERT INTO revenue {SUMMED}").message_primary
    assert slots(shop) == []


def test_what_is_lacking_is_refused(shop, flink):
    for change in [{"table-name": "orders_.*"}, {"scan.startup.mode": "latest-offset"}]:
        assert flink.error(declare("t", ORDERS, captured(shop) | change)).sqlstate == "0A000"
    flink.run(
        declare("orders", ORDERS, captured(shop)),
        declare("revenue", REVENUE, written(shop, "revenue")),
    )
    assert flink.error("SELECT * FROM revenue").sqlstate == "0A000"
    assert flink.error("INSERT INTO orders VALUES (1, 'a', 1)").sqlstate == "0A000"


def test_mysql_from_table_to_table(flink):
    with running_mysql() as server, server.connect() as connection, connection.cursor() as cursor:
        for statement in ["CREATE DATABASE shop", "USE shop", *SCHEMA]:
            cursor.execute(statement)
        reading = {"connector": "mysql-cdc", "hostname": LOOPBACK, "port": server.port}
        reading |= {"database-name": "shop", "table-name": "orders", "server-id": "5400-5404"}
        url = f"jdbc:mysql://{LOOPBACK}:{server.port}/shop?serverTimezone=UTC"
        writing = {"connector": "jdbc", "url": url, "table-name": "revenue"}
        flink.run(
            declare("orders", ORDERS, reading | {"username": "root"}),
            declare("revenue", REVENUE, writing | {"username": "root"}),
            f"INSERT INTO revenue {SUMMED}",
            "FLUSH",
        )
        cursor.execute("UPDATE orders SET store = 'south'")
        flink.run("FLUSH")
        cursor.execute("SELECT * FROM revenue")
        assert list(cursor.fetchall()) == [("south", Decimal("26.5"))]
