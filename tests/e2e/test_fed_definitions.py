"""Fed tables as definitions: what they refuse, and what a transaction leaves upstream."""

import subprocess
from pathlib import Path

import pytest

from lab.postgres import running_postgres
from lab.process import LOOPBACK


def on_topic(topic):
    brokers = f"properties.bootstrap.server = '{topic.kafka.address}'"
    return f"WITH (connector = 'kafka', topic = '{topic.name}', {brokers})"


def create_shop(upstream):
    return f"""CREATE SOURCE shop WITH (
        connector = 'postgres-cdc', hostname = '{LOOPBACK}', port = {upstream.port},
        username = 'postgres', password = 'unused', database.name = 'postgres')"""


def copy_of_orders(name):
    return f"CREATE TABLE {name} (*) FROM shop TABLE 'public.orders'"


def claims(upstream):
    """How many slots, publications and published tables there are."""
    catalogs = ["pg_replication_slots", "pg_publication", "pg_publication_tables"]
    return [upstream.value(f"SELECT count(*) FROM {catalog}") for catalog in catalogs]


def notices_of(server):
    notices = []
    server.connection.add_notice_handler(
        lambda n: notices.append(f"{n.message_primary} {n.message_detail} {n.message_hint}")
    )
    return notices


@pytest.fixture
def upstream():
    with running_postgres("fsync=off", "wal_level=logical") as server:
        server.run("CREATE TABLE orders (id int PRIMARY KEY)", "INSERT INTO orders VALUES (1)")
        yield server


def test_only_its_connector_writes_a_fed_table(freshet, kafka):
    topic = kafka.create_topic()
    topic.send([{"id": 1, "n": 2}])
    freshet.run(
        f"CREATE TABLE t (id int PRIMARY KEY, n int) {on_topic(topic)} FORMAT PLAIN ENCODE JSON"
    )
    for statement in [
        "INSERT INTO t VALUES (2, 2)",
        "UPDATE t SET n = 0",
        "DELETE FROM t",
        "TRUNCATE t",
        "COPY t FROM STDIN",
        "SELECT * FROM t FOR UPDATE",
        "ALTER TABLE t ADD m int",
        "ALTER TABLE t DROP n",
        "ALTER TABLE t RENAME n TO m",
        "ALTER TABLE t CONNECTOR WITH (port = 1), DROP n",
        "CREATE UNIQUE INDEX ON t (n)",
        "CREATE TABLE child (id int REFERENCES t)",
    ]:
        assert freshet.outcome(statement) == "42809", statement

    freshet.run("CREATE SCHEMA far", "ALTER TABLE t RENAME TO u", "ALTER TABLE u SET SCHEMA far")
    freshet.run("CREATE INDEX ON far.u (n)")
    freshet.run("CREATE TABLE own (LIKE far.u INCLUDING ALL)", "INSERT INTO own VALUES (1, 1)")
    topic.send([{"id": 1, "n": 3}])
    freshet.run("FLUSH")
    assert freshet.rows("SELECT * FROM far.u WHERE n = 3") == [(1, 3)]


def test_show_create_gives_what_was_inferred(freshet, kafka):
    topic = kafka.create_topic()
    topic.send([{"id": 1, "Price": 2.5}])
    notices = notices_of(freshet)
    objects = {
        "SOURCE s": f"""(id int, *, twice AS id * 2, next bigint AS at + 1)
            INCLUDE offset AS at INCLUDE timestamp INCLUDE header 'a''b' varchar INCLUDE header
            {on_topic(topic)} FORMAT PLAIN ENCODE JSON""",
        "SOURCE c": f"(a text) {on_topic(topic)} FORMAT PLAIN ENCODE CSV (delimiter = ';')",
        "TABLE t": f"""(*, PRIMARY KEY (k)) INCLUDE key AS k
            {on_topic(topic)} FORMAT UPSERT ENCODE JSON KEY ENCODE TEXT""",
        "TABLE log": f"INCLUDE partition {on_topic(topic)} FORMAT PLAIN ENCODE JSON",
    }
    freshet.run(*(f"CREATE {name} {rest}" for name, rest in objects.items()))
    assert 'source "s" has the columns (id integer, ' in notices[0]
    assert freshet.rows("SELECT id, twice, at, next FROM s") == [(1, 2, 0, 1)]

    shown = [freshet.rows(f"SHOW CREATE {name}")[0][1] for name in objects]
    freshet.run(*(f"DROP {name}" for name in objects))
    topic.send([{"id": 2, "later": True}])
    freshet.run(*shown)
    freshet.crash()
    assert [freshet.rows(f"SHOW CREATE {name}")[0][1] for name in objects] == shown


def test_pg_dump_takes_what_has_rows_for_a_table(freshet, upstream, kafka):
    freshet.run(kafka.create_topic().create_source("ticks", "n int"))
    freshet.run("CREATE SECRET pw AS 'x'", create_shop(upstream).replace("'unused'", "SECRET pw"))
    freshet.run(copy_of_orders("orders"), "FLUSH")
    command = ["pg_dump", "--exclude-schema=freshet", "--exclude-table-data=ticks", freshet.dsn]
    dump = subprocess.check_output(command, text=True)
    assert "CREATE TABLE public.orders" in dump and "CREATE TABLE public.ticks" in dump
    assert "shop" not in dump
    assert freshet.outcome("SELECT * FROM shop") == "42809"


def test_a_create_that_does_not_commit_leaves_nothing_upstream(freshet, upstream):
    freshet.run("BEGIN", create_shop(upstream), copy_of_orders("orders"))
    assert claims(upstream) == [1, 1, 1]
    freshet.run("ROLLBACK")
    assert claims(upstream) == [0, 0, 0]

    assert freshet.outcome(f"{create_shop(upstream)}; SELECT 1 / 0") == "22012"
    freshet.run(f"{create_shop(upstream)}; DROP SOURCE shop")
    assert claims(upstream) == [0, 0, 0]

    freshet.run("BEGIN", create_shop(upstream), "SAVEPOINT a", copy_of_orders("orders"))
    freshet.run("ROLLBACK TO a", "COMMIT")
    assert claims(upstream) == [1, 1, 0]


def test_a_drop_releases_once_it_commits(freshet, upstream):
    freshet.run(create_shop(upstream), copy_of_orders("one"), copy_of_orders("two"))
    assert freshet.outcome("DROP SOURCE shop") == "2BP01"
    freshet.run("BEGIN", "DROP SOURCE shop CASCADE", "ROLLBACK")
    freshet.run("ALTER SOURCE shop RENAME TO store", "DROP TABLE one")
    upstream.run("INSERT INTO orders VALUES (2)")
    freshet.run("FLUSH")
    assert freshet.value("SELECT count(*) FROM two") == 2

    freshet.run("DROP TABLE two")
    assert claims(upstream) == [1, 1, 0]
    freshet.run("DROP SOURCE store")
    assert claims(upstream) == [0, 0, 0]


def test_resnapshot_keeps_one_slot_whatever_its_outcome(freshet, upstream):
    freshet.run(create_shop(upstream), copy_of_orders("orders"), "FLUSH")
    for number, ending in enumerate(["ROLLBACK", "COMMIT"], start=2):
        freshet.run("BEGIN", "ALTER SOURCE shop RESNAPSHOT", ending)
        upstream.run(f"INSERT INTO orders VALUES ({number})")
        freshet.run("FLUSH")
        assert freshet.value("SELECT count(*) FROM orders") == number
        assert claims(upstream) == [1, 1, 1]


def test_a_new_password_reaches_a_captured_database(freshet, upstream):
    freshet.run("CREATE SECRET pw AS 'old'", "CREATE SECRET other AS 'newer'")
    freshet.run(create_shop(upstream).replace("'unused'", "SECRET pw"), copy_of_orders("orders"))
    rules = Path(upstream.value("SHOW hba_file"))
    rules.write_text(rules.read_text().replace("trust", "scram-sha-256"))
    changes = {
        "new": "ALTER SECRET pw AS 'new'",
        "newer": "ALTER SOURCE shop CONNECTOR WITH (password = SECRET other)",
        "newest": "ALTER SOURCE shop CONNECTOR WITH (password = 'newest')",
    }
    for number, (password, change) in enumerate(changes.items(), start=2):
        upstream.run(f"ALTER ROLE postgres PASSWORD '{password}'", "SELECT pg_reload_conf()")
        upstream.run("SELECT pg_terminate_backend(pid) FROM pg_stat_replication")
        upstream.run(f"INSERT INTO orders VALUES ({number})")
        freshet.run(change, "FLUSH")
        assert freshet.value("SELECT count(*) FROM orders") == number
    freshet.run("DROP SECRET pw, other", "DROP SOURCE shop CASCADE")
    assert claims(upstream) == [0, 0, 0]


@pytest.mark.parametrize(
    ("before", "after"), [("", "DROP SOURCE shop"), ("BEGIN; ", "ROLLBACK")], ids=["drop", "undo"]
)
def test_an_unreachable_upstream_is_named(freshet, upstream, before, after):
    freshet.run(before + create_shop(upstream))
    slot = upstream.value("SELECT slot_name FROM pg_replication_slots")
    upstream.stop()
    notices = notices_of(freshet)
    freshet.run(after)
    assert slot in notices[-1]
    assert freshet.rows("SHOW SOURCES") == []
