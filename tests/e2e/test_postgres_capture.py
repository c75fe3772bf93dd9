"""Tables captured from a real PostgreSQL equal their upstream, or say why they cannot."""

import itertools
import random
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from lab.database import Database
from lab.paths import ROOT, scratch
from lab.postgres import Postgres, running_postgres
from lab.process import LOOPBACK
from lab.waiting import eventually, meanwhile

LOGICAL = ["wal_level=logical", "fsync=off", "wal_writer_delay=10ms"]
NUMBERS = itertools.count()
TOASTED = "(SELECT string_agg(md5(j::text), '') FROM generate_series(1, 500) j)"
PARTITIONED = [
    "CREATE TABLE t (id int PRIMARY KEY, n int, body text) PARTITION BY RANGE (id)",
    "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (100)",
    "CREATE TABLE high (body text, n int, id int NOT NULL)",
    "ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (100) TO (200)",
    f"INSERT INTO t SELECT i, 0, i || {TOASTED} FROM generate_series(97, 103) i",
]


class Upstream(Database):
    """One database of a server."""

    def __init__(self, server, database="postgres"):
        super().__init__(server.process, server.port, server.name)
        self.database = database

    def connect(self, **settings):
        return super().connect(**({"dbname": self.database} | settings))

    def source(self, **changes):
        options = {"connector": "postgres-cdc", "hostname": LOOPBACK, "port": self.port}
        options |= {"username": "postgres", "database_name": self.database} | changes
        listed = (f"{name.replace('_', '.')} = '{value}'" for name, value in options.items())
        return f"CREATE SOURCE shop WITH ({', '.join(listed)})"

    def capture(self, *tables, **changes):
        return [self.source(**changes), *(captured(table) for table in tables), "FLUSH"]

    def slots(self, what="slot_name"):
        return self.rows(
            f"SELECT {what} FROM pg_replication_slots WHERE database = current_catalog"
        )


def captured(table, columns="*"):
    return f"CREATE TABLE {table} ({columns}) FROM shop TABLE 'public.{table}'"


def assert_same(freshet, upstream, query="SELECT * FROM t ORDER BY id"):
    freshet.run("FLUSH")
    assert freshet.answer(query).rows == upstream.answer(query).rows


def status(freshet, name):
    [row] = freshet.rows(f"SELECT status, error FROM freshet.sources WHERE name = '{name}'")
    return row


def warnings_of(database, statement):
    seen = []
    with database.connect() as connection:
        connection.add_notice_handler(lambda notice: seen.append(notice.message_primary))
        connection.execute(statement)
    return seen


@pytest.fixture(scope="module")
def logical_server():
    with running_postgres(*LOGICAL) as server:
        yield server


@pytest.fixture
def upstream(logical_server):
    database = Upstream(logical_server, f"shop{next(NUMBERS)}")
    logical_server.run(
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE NOT active",
        f"CREATE DATABASE {database.database}",
    )
    yield database
    database.disconnect()


@pytest.fixture
def stock_server():
    """One that the test configures and starts."""
    with scratch() as home:
        server = Postgres(home, settings=["fsync=off"])
        server.folder = home / "data"
        yield server
        server.stop()


def configure(server, *settings):
    with (server.folder / "postgresql.conf").open("a") as file:
        file.writelines(f"{setting}\n" for setting in settings)


def test_the_guide_leads_from_a_stock_server_to_a_live_view(freshet, stock_server):
    stock_server.start()
    stock_server.run("CREATE DATABASE shop")
    shop = Upstream(stock_server, "shop")
    assert "ALTER SYSTEM SET wal_level = logical" in freshet.error(shop.source()).message_hint

    answers = []
    guide = (ROOT / "docs/sources.md").read_text()
    for place, block in re.findall(r"```sql\n-- On (.*?)\n(.*?)```", guide, re.DOTALL):
        block = block.replace("'db', port = 5432", f"'{LOOPBACK}', port = {shop.port}")
        for statement in re.findall(r"^\S.*?;", block, re.DOTALL | re.MULTILINE):
            cursor = (freshet if place == "Freshet" else shop).execute(statement)
            if cursor.description:
                answers.append([tuple(map(str, row[:2])) for row in cursor])
        if "superuser" in place:
            shop.run("CHECKPOINT")
            shop.disconnect()
            stock_server.stop()
            stock_server.start()
    assert answers[0] == [("north", "20.00"), ("south", "10.00")]
    assert {name for name, _ in answers[1]} == {"shop", "orders"}
    assert shop.slots() == []
    assert shop.rows("SELECT pubname FROM pg_publication") == [("for_freshet",)]


def test_values_survive_the_snapshot_and_the_log(freshet, upstream):
    columns = {
        "numeric(8, 3)": ["1.5", "NaN"],
        "float8": ["0.30000000000000004", "5e-324"],
        "text": ["\ufeffa\tb\r\n\\ \b\f\v Zoë\\", "\\N"],
        "varchar(4)": ["", "\\."],
        "timestamptz": ["0044-03-15 12:00:00.5+02 BC", "infinity"],
        "interval": ["-1 year 2 days -00:00:00.5", "48 hours"],
        "jsonb": ['{"a": [1.10, null]}', None],
        "bytea": ["\\x005c", ""],
        "int[]": ["[0:1][1:1]={{1},{NULL}}", "{}"],
        "mood": ["calm", None],
        "mood[]": ["{calm,cross}", None],
        "price": ["1.5", None],
        "price[]": ["{2,NULL}", None],
        "pair": ['(1,"a b")', None],
        "box[]": ["{(1,1),(0,0);(2,2),(1,1)}", None],
        "int4range": ["[1,5)", "empty"],
    }
    upstream.run(
        "CREATE TYPE mood AS ENUM ('calm', 'cross')",
        "CREATE DOMAIN price AS numeric(6, 2)",
        "CREATE TYPE pair AS (a int, b text)",
        "CREATE TABLE t (id serial PRIMARY KEY, {})".format(
            ", ".join(f'"C {i}" {kind}' for i, kind in enumerate(columns))
        ),
    )
    for setting in [
        "DateStyle = German",
        "IntervalStyle = sql_standard",
        "extra_float_digits = -5",
    ]:
        upstream.run(f"ALTER DATABASE {upstream.database} SET {setting}")

    def insert():
        for row in zip(*columns.values(), strict=True):
            upstream.connection.execute(f"INSERT INTO t VALUES (DEFAULT{', %s' * len(row)})", row)

    insert()
    freshet.run(*upstream.capture("t"))
    insert()
    assert_same(freshet, upstream)
    types = 'SELECT pg_typeof("C 10")::text, pg_typeof("C 12")::text FROM t LIMIT 1'
    assert freshet.rows(types) == [("text[]", "numeric[]")]


@pytest.mark.parametrize("identity", ["DEFAULT", "FULL"])
def test_toast_keys_partitions_and_truncation(freshet, upstream, identity):
    upstream.run(*PARTITIONED)
    upstream.run(*(f"ALTER TABLE {t} REPLICA IDENTITY {identity}" for t in ["t", "low", "high"]))
    freshet.run(*upstream.capture("t"), "CREATE MATERIALIZED VIEW v AS SELECT * FROM t")
    for change in [
        "UPDATE t SET n = 1",
        "UPDATE t SET id = id - 50 WHERE id < 99; UPDATE t SET id = 1, n = 2 WHERE id = 47",
        "UPDATE t SET id = 150 WHERE id = 99",
        "DELETE FROM t WHERE id = 101; INSERT INTO t VALUES (101, NULL, NULL)",
        "SET synchronous_commit = off; UPDATE t SET n = 3",
        "ALTER TABLE t ADD COLUMN extra int; INSERT INTO t VALUES (6, 6, 'wider', 6)",
        "TRUNCATE t; INSERT INTO t VALUES (7, 7, 'after', 7)",
    ]:
        upstream.run(change)
        assert_same(freshet, upstream, "SELECT id, n, body FROM t ORDER BY id")
        assert freshet.rows("TABLE v ORDER BY id") == freshet.rows("TABLE t ORDER BY id")


def test_a_toasted_key_and_a_replica_identity_index(freshet, upstream):
    upstream.run(
        "CREATE TABLE t (id text NOT NULL, n int, twice int GENERATED ALWAYS AS (2 * n) STORED)",
        "ALTER TABLE t ALTER id SET STORAGE EXTERNAL",
        "CREATE UNIQUE INDEX by_id ON t (id) INCLUDE (n)",
        "ALTER TABLE t REPLICA IDENTITY USING INDEX by_id",
        "INSERT INTO t VALUES (repeat('k', 2500), 1)",
    )
    freshet.run(*upstream.capture("t"))
    upstream.run("UPDATE t SET n = 2")
    assert_same(freshet, upstream, "SELECT id, n FROM t")


def test_changes_that_the_log_leaves_out_are_copied(freshet, upstream):
    upstream.run(*PARTITIONED, "CREATE TYPE mood AS ENUM ('calm')")
    upstream.run("CREATE TABLE u (id int PRIMARY KEY, n int, m mood)")
    upstream.run("INSERT INTO u VALUES (1, 1, 'calm')")
    freshet.run(*upstream.capture("t", "u"))
    upstream.run("CREATE TYPE spare AS ENUM ('x')", "ALTER TABLE t ADD s spare")
    freshet.run("FLUSH")
    upstream.run("ALTER TABLE t DROP s")
    freshet.run("CREATE MATERIALIZED VIEW v AS SELECT id, n FROM t")
    [(slot,)] = upstream.slots()

    upstream.run("CREATE TABLE later PARTITION OF t FOR VALUES FROM (200) TO (300)")
    upstream.run("TRUNCATE u", "ALTER TYPE mood ADD VALUE 'cross'")
    freshet.run("FLUSH")
    upstream.run("INSERT INTO t VALUES (200)", "INSERT INTO u VALUES (1, 1, 'cross')")
    freshet.restart()
    assert_same(freshet, upstream)
    assert "copied again" not in freshet.process.log_tail()

    for change in [
        "TRUNCATE later",
        "ALTER TABLE t DETACH PARTITION low",
        "ALTER TABLE t ATTACH PARTITION low FOR VALUES FROM (0) TO (100)",
        "ALTER TABLE u ALTER n TYPE int USING n + 1",
        "ALTER TYPE mood RENAME VALUE 'cross' TO 'angry'",
        f"ALTER PUBLICATION {slot} DROP TABLE u; UPDATE u SET n = 9;"
        f"ALTER PUBLICATION {slot} ADD TABLE u",
    ]:
        upstream.run(change)
        assert_same(freshet, upstream)
        assert_same(freshet, upstream, "TABLE u")

    freshet.kill()
    upstream.run("CREATE TABLE brief PARTITION OF t FOR VALUES FROM (300) TO (400)")
    upstream.run("INSERT INTO t VALUES (300)", "DROP TABLE brief")
    freshet.start()
    assert_same(freshet, upstream)
    assert freshet.rows("TABLE v ORDER BY id") == upstream.rows("SELECT id, n FROM t ORDER BY id")


def test_a_change_that_cannot_be_followed_halts_one_table(freshet, upstream):
    changes = [
        ("ALTER TABLE {0} DROP n", 'dropped or renamed column "n"'),
        ("ALTER TABLE {0} DROP n, ADD n int", 'dropped or renamed column "n"'),
        ("INSERT INTO {0} VALUES (2, 2); ALTER TABLE {0} DROP n; DELETE FROM {0}", 'column "n"'),
        ("ALTER TABLE {0} ALTER n TYPE text", 'type of column "n"'),
        ("DROP TABLE {0}", "was dropped"),
        ("ALTER TABLE {0} RENAME TO other", 'renamed to "public.other"'),
        ("ALTER PUBLICATION {1} DROP TABLE {0}", "ALTER PUBLICATION"),
        ("ALTER TABLE {0} DROP CONSTRAINT {0}_pkey, ADD PRIMARY KEY (id, n)", "changed its key"),
        ("INSERT INTO {0} VALUES (2, 2), (3, NULL)", "NOT NULL"),
    ]
    names = [f"t{i}" for i in range(len(changes))]
    freshet.run(upstream.source())
    for name in [*names, "t"]:
        upstream.run(f"CREATE TABLE {name} (id int PRIMARY KEY, n int)")
        upstream.run(f"INSERT INTO {name} VALUES (1, 1)")
        freshet.run(captured(name, "id int, n int NOT NULL"))
    freshet.run("FLUSH")
    [(slot,)] = upstream.slots()
    for name, (change, _) in zip(names, changes, strict=True):
        upstream.run(change.format(name, slot) + "; UPDATE t SET n = n + 1")
    assert "halted" in freshet.error("FLUSH").message_primary
    freshet.crash()
    for name, (_, cause) in zip(names, changes, strict=True):
        state, error = status(freshet, name)
        assert state == "halted" and cause in error, name
        assert freshet.rows(f"TABLE {name}") == [(1, 1)], name
        freshet.run(f"DROP TABLE {name}")
    assert_same(freshet, upstream)


def test_transfers_stay_whole_through_kills_and_added_tables(freshet, upstream):
    chance = random.Random(1)
    for table in "ab":
        upstream.run(
            f"CREATE TABLE {table} AS SELECT id, 0 AS n FROM generate_series(1, 5000) id",
            f"ALTER TABLE {table} ADD PRIMARY KEY (id)",
        )

    def transfer():
        upstream.run(
            f"UPDATE a SET n = n - 1 WHERE id = {chance.randint(1, 5000)};"
            f"UPDATE b SET n = n + 1 WHERE id = {chance.randint(1, 5000)}"
        )

    with meanwhile(transfer, 0.001):
        freshet.run(*upstream.capture("a"), captured("b"))
        freshet.run(
            "CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM (TABLE a UNION ALL TABLE b) t"
        )
        for step in [freshet.crash, lambda: freshet.run("ALTER SOURCE shop RESNAPSHOT")] * 2:
            step()
            assert [freshet.value("TABLE v") for _ in range(100)] == [0] * 100
    for table in "ab":
        assert_same(freshet, upstream, f"TABLE {table} ORDER BY id")


def test_an_open_transaction_delays_only_what_needs_a_snapshot(freshet, upstream):
    upstream.run("CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE u (id int PRIMARY KEY)")
    with upstream.connect() as writer:
        with writer.transaction():
            writer.execute("INSERT INTO t VALUES (1)")
            freshet.run("SET statement_timeout = 500")
            assert freshet.outcome(upstream.source()) == "57014"
            freshet.run("RESET statement_timeout")
            assert upstream.slots() == upstream.rows("TABLE pg_publication") == []
        freshet.run(*upstream.capture("u"))
        with writer.transaction():
            writer.execute("INSERT INTO t VALUES (2)")
            freshet.run(captured("t"))
            writer.execute("INSERT INTO t VALUES (3)")
            upstream.run("INSERT INTO t VALUES (4); INSERT INTO u VALUES (1)")
            eventually("the other table goes on", lambda: freshet.rows("TABLE u"))
            assert status(freshet, "t")[0] == "snapshotting"
    upstream.run("INSERT INTO t VALUES (5)")
    assert_same(freshet, upstream)


def test_a_rewrite_as_a_snapshot_begins_loses_no_rows(freshet, upstream):
    """PostgreSQL shows a rewritten table as empty to a snapshot that is older than the rewrite."""
    upstream.run("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)")
    freshet.run(upstream.source())
    waits = "SELECT FROM pg_stat_activity WHERE backend_type = 'walsender' AND wait_event = '{}'"
    with upstream.connect() as first, upstream.connect() as second, upstream.connect() as third:
        # A new slot waits for the writers that it finds, then for those that began meanwhile, and
        # no longer.
        first.execute("BEGIN; SELECT pg_current_xact_id()")
        freshet.run(captured("t"))
        eventually("the slot waits", lambda: upstream.rows(waits.format("transactionid")))
        second.execute("BEGIN")
        [(xid,)] = second.execute("SELECT pg_current_xact_id()::text").fetchall()
        first.execute("COMMIT")
        awaited = f"SELECT FROM pg_locks WHERE NOT granted AND transactionid::text = '{xid}'"
        eventually("the slot waits again", lambda: upstream.rows(awaited))
        third.execute("BEGIN; ALTER TABLE t ADD noise float8 DEFAULT random()")
        second.execute("COMMIT")
        eventually("the snapshot waits", lambda: upstream.rows(waits.format("relation")))
        third.execute("COMMIT")
    assert_same(freshet, upstream, "SELECT id FROM t ORDER BY id")


def test_a_kill_during_a_snapshot(freshet, upstream):
    upstream.run(
        "CREATE TABLE t AS SELECT id, repeat(md5(id::text), 30) FROM generate_series(1, 40000) id",
        "ALTER TABLE t ADD PRIMARY KEY (id)",
    )
    freshet.run(upstream.source(), captured("t"))
    progress = "SELECT pid FROM pg_stat_progress_copy WHERE tuples_processed > 10000"
    eventually("the copy is under way", lambda: upstream.rows(progress))
    freshet.kill()
    upstream.run("DELETE FROM t WHERE id % 100 = 1")
    freshet.start()
    assert freshet.value("SELECT count(*) FROM t") in (0, 39600)
    assert_same(freshet, upstream, "SELECT count(*), sum(id), max(repeat) FROM t")


def test_a_transaction_larger_than_memory(start_freshet, upstream):
    freshet = start_freshet("--memory", "256M")
    upstream.run("CREATE TABLE t (id int PRIMARY KEY, body text)")
    freshet.run(*upstream.capture("t"))
    freshet.run("CREATE MATERIALIZED VIEW v AS SELECT count(*), sum(octet_length(body)) FROM t")
    upstream.run(
        "INSERT INTO t SELECT i, repeat(md5(i::text), 320) FROM generate_series(1, 30000) i"
    )
    eventually("some of it shows", lambda: freshet.rows("TABLE v") != [(0, None)], 240)
    assert freshet.rows("TABLE v") == [(30000, 30000 * 32 * 320)]
    assert freshet.process.peak_memory_bytes() <= 256 << 20


@pytest.mark.parametrize(
    "loss",
    ["pg_drop_replication_slot(slot_name)", "pg_replication_slot_advance(slot_name, 'FF/0')"],
)
def test_a_lost_slot_halts_until_resnapshot(freshet, upstream, loss):
    upstream.run("CREATE TABLE t (id int PRIMARY KEY, n int)")
    upstream.run("INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)")
    freshet.run(*upstream.capture("t"), "CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM t")
    freshet.kill()
    eventually("the slot is free", lambda: upstream.slots("active") == [(False,)])
    upstream.run("DELETE FROM t WHERE id = 1", "UPDATE t SET n = 20 WHERE id = 2")
    upstream.slots(loss)
    freshet.start()
    assert "RESNAPSHOT" in freshet.error("FLUSH").message_primary
    assert status(freshet, "shop")[0] == "halted"
    assert freshet.value("TABLE v") == 6

    freshet.run("ALTER SOURCE shop RESNAPSHOT")
    upstream.run("INSERT INTO t VALUES (4, 400)")
    assert_same(freshet, upstream)
    assert freshet.value("TABLE v") == 423
    assert len(upstream.slots()) == upstream.value("SELECT count(*) FROM pg_publication") == 1


def test_a_dropped_publication_and_an_invalidated_slot_halt(freshet, stock_server):
    configure(stock_server, *LOGICAL, "max_slot_wal_keep_size=0")
    stock_server.start()
    stock_server.run("CREATE TABLE t (id int PRIMARY KEY)")
    freshet.run(*Upstream(stock_server).capture("t"))
    stock_server.run(f"DROP PUBLICATION {stock_server.value('SELECT pubname FROM pg_publication')}")
    stock_server.run("INSERT INTO t VALUES (1)")
    assert re.search("publication.*RESNAPSHOT", freshet.error("FLUSH").message_primary)
    freshet.run("ALTER SOURCE shop RESNAPSHOT")
    assert_same(freshet, stock_server)

    freshet.kill()
    for key in (2, 3):
        stock_server.run(f"INSERT INTO t VALUES ({key})", "SELECT pg_switch_wal()", "CHECKPOINT")
    freshet.start()
    assert "has removed log" in freshet.error("FLUSH").message_primary
    freshet.run("ALTER SOURCE shop RESNAPSHOT")
    assert_same(freshet, stock_server)


def test_the_upstream_is_left_tidy(freshet, upstream):
    upstream.run("CREATE TABLE t (id int PRIMARY KEY, n int)", "CREATE TABLE other (id int)")
    freshet.run("BEGIN", upstream.source(), captured("t"), "ROLLBACK")
    assert upstream.slots() == []

    freshet.run(*upstream.capture("t"), "CREATE TABLE narrow (id bigint) FROM shop TABLE 't'")
    upstream.run("INSERT INTO other SELECT generate_series(1, 1000)")
    passed = f"confirmed_flush_lsn >= '{upstream.value('SELECT pg_current_wal_lsn()')}'"
    eventually("the slot advances", lambda: upstream.slots(passed) == [(True,)])
    assert freshet.value("SELECT retained_bytes FROM freshet.sources WHERE name = 'shop'") > 0

    freshet.run("DROP TABLE t")
    upstream.run("INSERT INTO t VALUES (1, 1)")
    freshet.run("FLUSH")
    assert freshet.rows("TABLE narrow") == [(1,)]
    freshet.run("DROP TABLE narrow")
    assert upstream.rows("TABLE pg_publication_tables") == []
    freshet.run("DROP SOURCE shop")
    assert upstream.slots() == upstream.rows("TABLE pg_publication") == []


def test_a_clean_stop_confirms_all_that_was_flushed(freshet, upstream):
    upstream.run("CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE other (id int)")
    freshet.run(*upstream.capture("t"))
    upstream.run("INSERT INTO t VALUES (1)")
    freshet.run("FLUSH")
    upstream.run("INSERT INTO other VALUES (1)")
    passed = f"confirmed_flush_lsn >= '{upstream.value('SELECT pg_current_wal_lsn()')}'"
    freshet.run("FLUSH")
    freshet.stop()
    eventually("the slot has advanced", lambda: upstream.slots(passed) == [(True,)])


@pytest.mark.parametrize("is_resnapshot", [False, True])
def test_the_next_start_drops_a_slot_that_was_not_committed(freshet, upstream, is_resnapshot):
    upstream.run("CREATE TABLE t (id int PRIMARY KEY)")
    if is_resnapshot:
        freshet.run(*upstream.capture("t"))
    before = upstream.slots(), upstream.rows("TABLE pg_publication")
    freshet.run("BEGIN", "ALTER SOURCE shop RESNAPSHOT" if is_resnapshot else upstream.source())
    assert len(upstream.slots()) == len(before[0]) + 1
    freshet.crash()
    assert (upstream.slots(), upstream.rows("TABLE pg_publication")) == before


def test_the_next_start_finishes_a_drop_that_a_crash_cut_short(freshet, upstream):
    freshet.run(upstream.source())
    [(name,)] = upstream.slots()
    with ThreadPoolExecutor() as pool, upstream.connect() as blocker, blocker.transaction():
        blocker.execute(f"COMMENT ON PUBLICATION {name} IS 'locked'")
        pool.submit(freshet.connect().execute, "DROP SOURCE shop")
        waiting = "FROM pg_locks WHERE NOT granted"
        eventually("the drop waits", lambda: upstream.rows(f"SELECT {waiting}"))
        freshet.kill()
        upstream.run(f"SELECT pg_terminate_backend(pid, 10000) {waiting}")
    assert upstream.rows("TABLE pg_publication") != []
    freshet.start()
    assert upstream.slots() == upstream.rows("TABLE pg_publication") == []


def test_a_named_slot_and_publication_are_made(freshet, upstream):
    upstream.run("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    named = {"slot_name": "1st_slot", "publication_name": "My feed", "transactional": "true"}
    freshet.run(*upstream.capture("t", **named))
    assert upstream.slots() == [("1st_slot",)]
    taken = freshet.error(upstream.source(**named).replace("SOURCE shop", "SOURCE other"))
    assert "pg_drop_replication_slot('1st_slot')" in taken.message_hint

    upstream.run("CREATE TABLE u (id int PRIMARY KEY)")
    freshet.run("ALTER SOURCE shop RESNAPSHOT", captured("u"), "FLUSH")
    upstream.run("INSERT INTO t VALUES (2)")
    assert_same(freshet, upstream)
    assert upstream.slots() == [("1st_slot_1",)]
    freshet.run("DROP SOURCE shop CASCADE")
    assert upstream.slots() == []
    assert upstream.rows("SELECT pubname FROM pg_publication") == [("My feed",)]


def test_anothers_publication_gets_tables_only_when_that_is_asked_for(freshet, upstream):
    upstream.run("CREATE TABLE t (id int PRIMARY KEY)", "CREATE PUBLICATION theirs")
    freshet.run(upstream.source(publication_name="theirs"))
    assert "ADD TABLE public.t" in freshet.error(captured("t")).message_hint
    freshet.run("DROP SOURCE shop")
    freshet.run(*upstream.capture("t", publication_name="theirs", publication_create_enable="true"))
    freshet.run("DROP SOURCE shop CASCADE")

    for options, cause in [
        ({"publication_name": "absent", "publication_create_enable": "false"}, "does not exist"),
        ({"publication_create_enable": "false"}, "publication.name"),
        ({"slot_name": "No such"}, "slot.name"),
        ({"auto_schema_change": "true"}, "not supported"),
        ({"snapshot": "false"}, "not supported"),
    ]:
        assert cause in freshet.error(upstream.source(**options)).message_primary
    assert upstream.slots() == []


def test_one_statement_makes_a_table_and_its_source(freshet, upstream):
    upstream.run(
        "CREATE SCHEMA sales",
        "CREATE TABLE sales.t (id int PRIMARY KEY, n int)",
        "INSERT INTO sales.t VALUES (1, 1)",
        "SET search_path = sales",
    )
    source = upstream.source(schema_name="sales", table_name="t")
    options = source.replace("CREATE SOURCE shop", "").replace(")", ", password = SECRET s,)")
    freshet.run("CREATE SECRET s AS 'unused'")
    assert freshet.error(f"CREATE TABLE t (absent int PRIMARY KEY) {options}").sqlstate == "42703"
    assert upstream.slots() == freshet.rows("TABLE freshet.sources") == []

    create = f"CREATE TABLE IF NOT EXISTS t (id int, n int, PRIMARY KEY (id)) {options}"
    freshet.run(create, create, "CREATE MATERIALIZED VIEW v AS TABLE t")
    freshet.crash()
    freshet.run("ALTER SOURCE t_source RESNAPSHOT")
    upstream.run("INSERT INTO t VALUES (2, 2)")
    assert_same(freshet, upstream)
    assert freshet.error("DROP SECRET s").sqlstate == "2BP01"
    freshet.run("DROP TABLE t CASCADE", "DROP SECRET s")
    assert upstream.slots() == upstream.rows("TABLE pg_publication") == []
    assert freshet.rows("TABLE freshet.sources") == []


def test_names_with_capitals_and_listed_types(freshet, upstream):
    mood = "CREATE TYPE mood AS ENUM ('low', 'high')"
    upstream.run(
        mood,
        'CREATE TABLE "Order-lines" (id int PRIMARY KEY, m mood, j json, s varchar(2))',
        """INSERT INTO "Order-lines" VALUES (1, 'high', '{"a":1}', 'ab'), (2, 'low', NULL, '')""",
    )
    freshet.run(
        mood,
        upstream.source(),
        "CREATE TABLE t (*, m mood, j jsonb, s varchar(3)) WITH (snapshot = 'true') "
        "FROM shop TABLE 'public.Order-lines'",
        "FLUSH",
    )
    assert freshet.rows("SELECT j::text, s FROM t ORDER BY m") == [(None, ""), ('{"a": 1}', "ab")]
    narrow = "CREATE TABLE u (*, s varchar(1)) FROM shop TABLE 'Order-lines'"
    assert freshet.error(narrow).sqlstate == "42804"


def test_tables_that_cannot_be_captured_are_refused_and_stay_writable(freshet, upstream):
    freshet.run(upstream.source())
    keyed = "CREATE TABLE t (id int PRIMARY KEY, n numeric)"
    for definition, columns, advice in [
        ("CREATE TABLE t (id int)", "*", "ALTER TABLE public.t ADD PRIMARY KEY"),
        ("CREATE TABLE t (id int)", "id int PRIMARY KEY", "ALTER TABLE public.t ADD PRIMARY KEY"),
        ("CREATE TABLE t (id int PRIMARY KEY DEFERRABLE)", "*", "ADD PRIMARY KEY"),
        ("CREATE UNLOGGED TABLE t (id int PRIMARY KEY)", "*", "ALTER TABLE public.t SET LOGGED"),
        (f"{keyed}; ALTER TABLE t REPLICA IDENTITY NOTHING", "*", "REPLICA IDENTITY DEFAULT"),
        (
            "; ".join([*PARTITIONED, "ALTER TABLE low REPLICA IDENTITY NOTHING"]),
            "*",
            "ALTER TABLE public.low REPLICA IDENTITY",
        ),
        (keyed, "id int, n int", "Declare it as numeric"),
        (keyed, "id int, n numeric PRIMARY KEY", "PRIMARY KEY (id)"),
    ]:
        upstream.run(definition)
        assert advice in freshet.error(captured("t", columns)).message_hint, definition
        upstream.run("UPDATE t SET id = id", "DROP TABLE t")
    assert freshet.error(captured("t")).sqlstate == "42P01"
    hostile = "CREATE TABLE t (*) FROM shop TABLE '\"x''); DROP TABLE t; --\"'"
    assert freshet.error(hostile).sqlstate == "42P01"


def test_each_missing_privilege_comes_with_its_fix(freshet, upstream):
    upstream.run(
        "CREATE ROLE newcomer LOGIN",
        "CREATE ROLE keeper",
        'CREATE SCHEMA "Shop"',
        'CREATE TABLE "Shop".t (id int PRIMARY KEY)',
        'ALTER TABLE "Shop".t OWNER TO keeper, ENABLE ROW LEVEL SECURITY',
        'INSERT INTO "Shop".t VALUES (1)',
    )
    fixes = []
    table = "CREATE TABLE t (*) FROM shop TABLE '\"Shop\".t'"
    for statement in [upstream.source(username="newcomer"), table]:
        while len(fixes) < 10:
            try:
                freshet.run(statement)
                break
            except psycopg.Error as error:
                fixes.append(re.fullmatch("Run there: (.*;).*", error.diag.message_hint)[1])
                upstream.run(fixes[-1])
    assert len(fixes) == 4, fixes
    freshet.run("FLUSH")
    assert freshet.rows("TABLE t") == [(1,)]


def test_an_outage_is_retried_and_drop_names_the_slot(freshet, stock_server):
    configure(stock_server, *LOGICAL)
    stock_server.start()
    stock_server.run("CREATE TABLE t (id int PRIMARY KEY)")
    freshet.run(*Upstream(stock_server).capture("t"))
    stock_server.stop()
    eventually("it shows the outage", lambda: status(freshet, "shop")[0] == "unreachable")
    stock_server.start()
    stock_server.run("INSERT INTO t VALUES (1)")
    assert_same(freshet, stock_server)

    slot = stock_server.value("SELECT slot_name FROM pg_replication_slots")
    stock_server.stop()
    assert any(slot in warning for warning in warnings_of(freshet, "DROP SOURCE shop CASCADE"))
    assert freshet.rows("TABLE freshet.sources") == []


def test_tls_and_scram(freshet, stock_server):
    certificate, key = stock_server.folder / "server.crt", stock_server.folder / "server.key"
    command = ["openssl", "req", "-x509", "-nodes", "-subj", "/CN=test", "-newkey", "rsa:2048"]
    command += ["-addext", f"subjectAltName=IP:{LOOPBACK}", "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    shutil.chown(key, stock_server.folder.owner())
    (stock_server.folder / "pg_hba.conf").write_text(
        "host all postgres all trust\nhostssl all ann all scram-sha-256\nhost all old all md5\n"
    )
    configure(stock_server, *LOGICAL, "ssl=on")
    stock_server.start()
    stock_server.run(
        "CREATE ROLE ann SUPERUSER LOGIN PASSWORD 'sésame'",
        "SET password_encryption = md5",
        "CREATE ROLE old SUPERUSER LOGIN PASSWORD 'sésame'",
        "CREATE TABLE t AS SELECT id, md5(id::text) FROM generate_series(1, 10000) id",
        "ALTER TABLE t ADD PRIMARY KEY (id)",
    )
    upstream = Upstream(stock_server)
    good = {"username": "ann", "password": "sésame", "ssl_mode": "verify-full"}
    good["ssl_root_cert"] = certificate.read_text()
    for change, cause in [
        ({"password": "sesame"}, "password authentication failed"),
        ({"ssl_root_cert": ""}, "certificate was refused"),
        ({"hostname": "localhost"}, "hostname mismatch"),
        ({"ssl_mode": "disable", "ssl_root_cert": ""}, "no encryption"),
        ({"ssl_mode": "prefer"}, "ssl.mode"),
        ({"sslmode": "require"}, "unknown option"),
    ]:
        assert cause in freshet.error(upstream.source(**good | change)).message_primary

    freshet.run(upstream.source(username="old", password="sésame"), "DROP SOURCE shop")
    freshet.run(*upstream.capture("t", **good))
    stock_server.run("UPDATE t SET md5 = md5(md5)")
    assert_same(freshet, stock_server)
    assert "sésame" not in str(freshet.rows("SHOW CREATE SOURCE shop")) + freshet.process.log_tail()


def test_a_watermark_follows_the_snapshot_and_then_the_commits(freshet, upstream):
    upstream.run(
        "CREATE TABLE t (id int PRIMARY KEY, at timestamp)",
        "INSERT INTO t VALUES (1, '2020-01-09'), (2, '2020-01-02')",
    )
    freshet.run(
        upstream.source(),
        captured("t", "*, WATERMARK FOR at AS at"),
        "CREATE MATERIALIZED VIEW v AS SELECT id, at FROM t EMIT ON WINDOW CLOSE",
    )
    assert freshet.rows("SELECT id FROM v") == [(2,)]

    freshet.crash()
    upstream.run("INSERT INTO t VALUES (3, '2020-01-03'), (4, '2020-01-20')")
    freshet.run("FLUSH", "ALTER SOURCE shop RESNAPSHOT")
    assert_same(freshet, upstream)
    assert freshet.rows("SELECT id FROM v ORDER BY id") == [(1,), (2,)]
    assert freshet.rows("""SELECT "row"->'id' FROM freshet.late_rows""") == [(3,)]
