"""Sinks into a real PostgreSQL, and a real MariaDB or the MySQL that FRESHET_TEST_MYSQLD names."""

import itertools
import json
import random
from contextlib import closing
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

from lab.mysql import running_mysql
from lab.postgres import running_postgres
from lab.waiting import eventually, meanwhile

NUMBERS = itertools.count()
APPENDS = {"type": "append-only", "force_append_only": "true", "primary_key": None}


def literal(text):
    return "'" + str(text).replace("'", "''") + "'"


class Target:
    """A new schema of PostgreSQL or database of MySQL, and a sink `out` from t here to t there."""

    def __init__(self, kind, server, freshet):
        self.is_postgres = kind == "postgres"
        self.server, self.freshet = server, freshet
        self.name = f"shop{next(NUMBERS)}"
        self.options = {"connector": kind, "host": "127.0.0.1", "port": server.port, "table": "t"}
        if self.is_postgres:
            self.options |= {"user": "postgres", "database": "postgres", "schema": self.name}
        else:
            self.options |= {"user": "root", "database": self.name}
        with closing(server.connect()) as connection:
            connection.cursor().execute(f"CREATE SCHEMA {self.name}")
        self.connection = self.connect()

    def connect(self):
        if self.is_postgres:
            return self.server.connect(options=f"-c search_path={self.name}")
        return self.server.connect(self.name)

    def rows(self, query="SELECT * FROM t ORDER BY 1"):
        with self.connection.cursor() as cursor:
            cursor.execute(query)
            return list(cursor.fetchall()) if cursor.description else None

    def run(self, *statements):
        for statement in statements:
            self.rows(statement)

    def sink(self, name="out", source="t", **changes):
        options = self.options | {"type": "upsert", "primary_key": "id"} | changes
        listed = [
            f"{key} = {literal(value)}" for key, value in options.items() if value is not None
        ]
        return f"CREATE SINK {name} FROM {source} WITH ({', '.join(listed)})"

    def follow(self, here, there=None, **changes):
        """Makes both tables, from their columns, and the sink."""
        self.run(f"CREATE TABLE t ({there or here})")
        self.freshet.run(f"CREATE TABLE t ({here})", self.sink(**changes))

    def after(self, *statements):
        """What the target holds once these have run here."""
        self.freshet.run(*statements, "FLUSH")
        return self.rows()

    def refused(self):
        query = "SELECT record, message FROM freshet.errors WHERE relation = 'out'"
        return dict(self.freshet.rows(query))

    def await_problem(self, text):
        query = "SELECT error FROM freshet.sinks WHERE name = 'out'"
        eventually(f"the sink says {text}", lambda: text in (self.freshet.value(query) or ""))

    def refuse_and_fix(self, statement, state):
        error = self.freshet.error(statement)
        assert error.sqlstate == state, error.message_primary
        self.run(*error.message_hint.split("un there: ")[1].rstrip(";").split("; "))


@pytest.fixture(scope="module")
def postgres_target():
    with running_postgres("fsync=off") as server:
        yield server


@pytest.fixture(scope="module")
def mysql_target():
    with running_mysql("character-set-server=utf8mb4", "max-allowed-packet=1M") as server:
        yield server


@pytest.fixture(params=["postgres", "mysql"])
def target(request, freshet):
    made = Target(request.param, request.getfixturevalue(f"{request.param}_target"), freshet)
    yield made
    made.connection.close()


only_postgres = pytest.mark.parametrize("target", ["postgres"], indirect=True)
only_mysql = pytest.mark.parametrize("target", ["mysql"], indirect=True)


def test_kills_lose_and_repeat_nothing_and_show_whole_versions(target, freshet):
    target.follow("id int PRIMARY KEY, n int")
    target.run("CREATE TABLE log (n int)")
    freshet.run(
        "CREATE TABLE log (n int)",
        target.sink("appends", "log", table="log", **APPENDS),
        "INSERT INTO t SELECT i, 0 FROM generate_series(1, 5000) i",
    )
    draw, numbers = random.Random(7), itertools.count()

    def is_balanced():
        assert target.rows("SELECT coalesce(sum(n), 0) FROM t") == [(0,)]

    with meanwhile(is_balanced, pause_seconds=0.02):
        for _ in range(6):
            for _ in range(draw.randrange(1, 12)):
                one, other = draw.sample(range(1, 5001), 2)
                freshet.run(
                    f"UPDATE t SET n = n + CASE id WHEN {one} THEN 5 ELSE -5 END"
                    f" WHERE id IN ({one}, {other})",
                    "UPDATE t SET id = -id WHERE id > 5000 OR id < 0",
                    f"INSERT INTO t VALUES ({5001 + next(numbers)}, 0)",
                    f"INSERT INTO log SELECT i FROM generate_series(1, {draw.randrange(500)}) i",
                )
            freshet.crash()
    assert target.after() == freshet.rows("SELECT * FROM t ORDER BY 1")
    counts = "SELECT n, count(*) FROM log GROUP BY n ORDER BY n"
    assert target.rows(counts) == freshet.rows(counts)
    freshet.run("DROP SINK out")
    positions = "SELECT sink FROM freshet_sink_positions"
    eventually("the position goes", lambda: target.rows(positions) == [("appends",)])


def test_an_outage_is_waited_out(target, freshet):
    target.follow("id int PRIMARY KEY, n int")
    assert target.after("INSERT INTO t VALUES (1, 1), (2, 2)") == [(1, 1), (2, 2)]
    target.server.stop()
    freshet.run("DELETE FROM t WHERE id = 1", "INSERT INTO t VALUES (3, 3)")
    target.await_problem("could not connect")
    target.server.start()
    target.connection = target.connect()
    eventually("it catches up", lambda: target.rows() == [(2, 2), (3, 3)])
    assert not target.refused()


def test_a_fenced_connection_cannot_commit(target, freshet):
    target.follow("id int PRIMARY KEY", "id int", **APPENDS)
    target.after("INSERT INTO t VALUES (1)")
    target.run("UPDATE freshet_sink_positions SET writer = 'another'")
    freshet.run("INSERT INTO t VALUES (2)")
    target.await_problem("taken over")
    eventually("a new connection delivers", lambda: target.rows() == [(1,), (2,)])


def test_a_session_that_is_left_waiting_is_ended(target, freshet):
    target.follow("id int PRIMARY KEY, n int")
    target.after("INSERT INTO t VALUES (1, 0), (2, 0)")
    waiting = "SELECT id FROM information_schema.processlist WHERE info LIKE 'INSERT INTO%'"
    if target.is_postgres:
        waiting = "SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
    with closing(target.connect()) as other, other.cursor() as locker:
        locker.execute("BEGIN")
        locker.execute("UPDATE t SET n = 9 WHERE id = 2")
        freshet.run("UPDATE t SET n = 1")
        eventually("the sink waits", lambda: target.rows(waiting))
        [first] = target.rows(waiting)
        freshet.crash()
        eventually("only a new session waits", lambda: target.rows(waiting) not in ([], [first]))
        eventually("the first has gone", lambda: first not in target.rows(waiting), seconds=5)
        locker.execute("ROLLBACK")
    assert target.after() == [(1, 1), (2, 1)]


def test_a_target_that_went_back_halts_the_sink(target, freshet):
    target.follow("id int PRIMARY KEY")
    target.after("INSERT INTO t VALUES (1)")
    target.run("UPDATE freshet_sink_positions SET epoch = 1")
    freshet.restart()
    target.await_problem("no longer holds")


def test_refused_rows_are_set_aside_and_the_rest_go_on(target):
    there = "id smallint PRIMARY KEY, n smallint NOT NULL CHECK (n <> 13), s varchar(3)"
    target.follow("id int PRIMARY KEY, n int, s text", there)
    bad = "(601, 13, ''), (602, NULL, ''), (603, 40000, ''), (604, 0, 'long'), (70000, 0, '')"
    good = "INSERT INTO t SELECT i, 0, 'ok' FROM generate_series(1, 600) i"
    assert len(target.after(f"{good} UNION ALL VALUES {bad}")) == 600
    assert len(target.refused()) == 5

    rows = target.after("UPDATE t SET n = id + 12 WHERE id < 3", "DELETE FROM t WHERE id > 2")
    assert rows == [(2, 14, "ok")]
    assert len(target.refused()) == 6
    assert "no row of this key" in target.refused()["(1, 13, ok)"]
    assert target.after("UPDATE t SET n = 1") == [(1, 1, "ok"), (2, 1, "ok")]


def test_a_row_that_cannot_be_deleted_is_reported(target):
    target.follow("id int PRIMARY KEY, n int", "id int PRIMARY KEY, n smallint")
    target.after("INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)")
    deferred = "DEFERRABLE INITIALLY DEFERRED" if target.is_postgres else ""
    target.run(f"CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES t (id) {deferred})")
    target.run("INSERT INTO child VALUES (1), (2)")
    rows = target.after("DELETE FROM t WHERE id <> 2", "UPDATE t SET n = 40000")
    assert rows == [(1, 0), (2, 0)]
    assert "could not delete" in target.refused()["(1, 0)"]
    assert "earlier row stays" in target.refused()["(2, 40000)"]


def test_rows_that_depend_on_each_other_arrive_in_any_order(target):
    there = "id int PRIMARY KEY, place int UNIQUE, boss int, FOREIGN KEY (boss) REFERENCES t (id)"
    target.follow("id int PRIMARY KEY, place int, boss int", there, max_batch_rows=3)
    target.after("INSERT INTO t SELECT i, i, nullif(i + 1, 9) FROM generate_series(1, 8) i")
    target.after("UPDATE t SET place = place + 1, boss = NULL")
    assert target.after("UPDATE t SET place = 11 - place") == [
        (i, 10 - i, None) for i in range(1, 9)
    ]
    assert not target.refused()
    assert target.after("INSERT INTO t VALUES (9, 9, NULL)")[0] == (1, 9, None)
    assert list(target.refused()) == ["(9, 9, null)"]


def test_keys_that_the_target_would_merge_are_refused(target):
    collation = "utf8mb4_general_ci"
    if target.is_postgres:
        collation = "any_case"
        how = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
        target.run(f"CREATE COLLATION any_case ({how})")
    there = f"id varchar(3) COLLATE {collation}, k decimal(4, 1), n int, PRIMARY KEY (id, k)"
    target.follow("id text, k numeric, n int, PRIMARY KEY (id, k)", there, primary_key="id, k")
    kept = [("abc", 1, 0)]
    assert target.after("INSERT INTO t VALUES ('abc', 1.00, 0)") == kept
    assert (
        target.after("INSERT INTO t VALUES ('ABC', 1, 1), ('abc ', 1, 1), ('abc', 1.04, 1)") == kept
    )
    assert sorted("collation" in cause for cause in target.refused().values()) == [
        False,
        False,
        True,
    ]
    assert target.after("UPDATE t SET n = 2 WHERE n = 1") == kept
    assert target.after("DELETE FROM t WHERE n = 2") == kept
    assert target.after("DELETE FROM t") == []


def test_an_integer_column_takes_whole_decimals_however_written(target):
    target.follow("id numeric PRIMARY KEY, n numeric", "id int PRIMARY KEY, n int")
    assert target.after("INSERT INTO t VALUES (20, 0), (3, 0.5)") == [(20, 0)]
    assert target.after("UPDATE t SET id = 20.00, n = 100.0 WHERE id = 20") == [(20, 100)]
    assert target.after("DELETE FROM t") == []
    assert list(target.refused()) == ["(3, 0.5)"]


def test_a_null_key_is_refused(target, freshet):
    target.run("CREATE TABLE t (id int UNIQUE, n bigint)")
    freshet.run(
        "CREATE TABLE t (id int)",
        "CREATE MATERIALIZED VIEW v AS SELECT id, count(*) n FROM t GROUP BY id",
        target.sink(source="v"),
    )
    assert target.after("INSERT INTO t VALUES (1), (NULL)") == [(1, 1)]
    assert "NULL" in target.refused()["(null, 1)"]


def test_a_column_that_is_widened_meanwhile_refuses_nothing(target, freshet):
    target.follow("id int PRIMARY KEY, n numeric", "id int PRIMARY KEY, n smallint")
    target.after("INSERT INTO t VALUES (1, 1)")
    target.run(
        f"ALTER TABLE t {'ALTER n TYPE' if target.is_postgres else 'MODIFY n'} decimal(9, 1)"
    )
    freshet.run("INSERT INTO t VALUES (2, 40000.5)")
    eventually("it arrives", lambda: target.rows() == [(1, 1), (2, Decimal("40000.5"))])
    assert not target.refused()


def test_names_and_values_stay_data(target, freshet):
    name = "a\"b`c'; -- \\{}%$1"
    here = '"' + name.replace('"', '""') + '"'
    there = here if target.is_postgres else "`" + name.replace("`", "``") + "`"
    target.run(f"CREATE TABLE {there} (id varchar(50) PRIMARY KEY, {there} text)")
    freshet.run(f"CREATE TABLE t (id text PRIMARY KEY, {here} text)", target.sink(here, table=name))
    texts = ["'); DROP TABLE t; --", "\\", "\\'", "NULL", "", '{"a",b}', "\n\t\x1a", "縗'😀", "?%_"]
    for text in texts:
        freshet.connection.execute("INSERT INTO t VALUES (%s, %s)", (text, text))
    freshet.run("FLUSH")
    assert sorted(target.rows(f"SELECT * FROM {there}")) == [(text, text) for text in sorted(texts)]
    freshet.run("DELETE FROM t WHERE id <> 'NULL'", "FLUSH")
    assert target.rows(f"SELECT id FROM {there}") == [("NULL",)]


def test_create_says_what_to_run(target, freshet):
    freshet.run("CREATE TABLE t (id int PRIMARY KEY, at timestamp, s text)")
    freshet.run("INSERT INTO t VALUES (1, '2024-01-02 03:04', 'x')")
    target.refuse_and_fix(target.sink(table="made"), "42P01")
    freshet.run(target.sink("made", table="made"))

    if target.is_postgres:
        target.run("CREATE UNLOGGED TABLE t (id int, at date, other int NOT NULL)")
        target.run(f"CREATE USER {target.name} PASSWORD 'secret'")
    else:
        target.run("CREATE TABLE t (id int, at date, other int NOT NULL) ENGINE = MyISAM")
        target.run(f"CREATE USER {target.name}@'127.0.0.1' IDENTIFIED BY 'secret'")
    sink = target.sink(user=target.name, password="secret")
    for state in ["42501", "55000", "42804", "42703"]:
        target.refuse_and_fix(sink, state)
    assert '"other"' in freshet.error(sink).message_primary
    target.run("ALTER TABLE t ALTER other SET DEFAULT 7")
    for state in ["42P10", "42501", "42501"] if target.is_postgres else ["42P10", "42501"]:
        target.refuse_and_fix(sink, state)
    assert target.after(sink) == [(1, datetime(2024, 1, 2, 3, 4), 7, "x")]
    assert len(target.rows("SELECT * FROM made")) == 1


def test_create_refuses_what_cannot_work(target, freshet):
    target.run("CREATE TABLE t (id int PRIMARY KEY)", "CREATE VIEW v AS SELECT * FROM t")
    freshet.run("CREATE TABLE t (id int PRIMARY KEY)")
    for changes, state in [
        ({"table": "v"}, "42809"),
        ({"type": "changelog"}, "0A000"),
        ({"hots": "x"}, "22023"),
        ({"host": None}, "22023"),
        ({"hostname": "other"}, "22023"),
        ({"ssl_mode": "sometimes"}, "22023"),
        ({"ssl_mode": "verify-full"}, "08006"),
    ]:
        assert freshet.outcome(target.sink(**changes)) == state, changes
    assert freshet.outcome(target.sink(type=None) + " FORMAT UPSERT ENCODE JSON") == "0A000"


def test_a_jdbc_url_is_read_and_kept_secret(target, freshet):
    target.run("CREATE TABLE t (id int PRIMARY KEY)")
    freshet.run("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    address = f"127.0.0.1:{target.server.port}"
    url = f"jdbc:mysql://{address}/{target.name}?user=r%6Fot&useSSL=false"
    if target.is_postgres:
        url = f"jdbc:postgresql://{address}/postgres?user=postgres&currentSchema={target.name}"

    def sink(url):
        options = f"connector = 'jdbc', jdbc.url = '{url}', table.name = 't'"
        return f"CREATE SINK out FROM t WITH ({options}, type = 'upsert', primary_key = 'id')"

    for bad in [f"{url}&password=hunter2&hunter2", f"{url}&password=hunter2%", "jdbc:db2:hunter2"]:
        error = freshet.error(sink(bad))
        assert "jdbc.url" in error.message_primary and "hunter2" not in error.message_primary
    assert target.after(sink(url)) == [(1,)]
    assert address not in str(freshet.rows("SHOW CREATE SINK out"))


def test_a_connection_serves_a_sink(target, freshet):
    options = target.options
    freshet.run(
        f"CREATE CONNECTION there WITH (type = '{options['connector']}', hostname = '127.0.0.1',"
        f" port = {options['port']}, username = '{options['user']}')",
        "CREATE TABLE t (id int PRIMARY KEY)",
    )
    target.run("CREATE TABLE t (id int PRIMARY KEY)")
    sink = target.sink(host=None, port=None, user=None).replace("(", "(connection = there, ")
    assert target.after(sink, "INSERT INTO t VALUES (1)") == [(1,)]


POSTGRES_VALUES = {
    "boolean": ["true", "false"],
    "bigint": ["-9223372036854775808", "0"],
    "real": ["0.1", "NaN", "1e-45"],
    "double precision": ["0.30000000000000004", "-Infinity", "1e308"],
    "numeric": ["2.50", "NaN", "1" * 80],
    "numeric(5, 2)": ["1.5"],
    "char(3)": ["a", ""],
    "date": ["0044-03-15 BC", "infinity", "2024-02-29"],
    "time": ["24:00:00", "01:02:03.000004"],
    "timestamp": ["12345-01-01 00:00:00.000001"],
    "timestamptz": ["2024-01-01 12:00+05:30"],
    "interval": ["-1 year +2 days -00:00:01.5"],
    "bytea": ["\\x005c27ff", ""],
    "uuid": ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
    "inet": ["10.0.0.1/8", "::1"],
    "jsonb": ['{"a": [1.10, null, "\\""]}'],
    "text[]": ['{"a,b",NULL,"NULL","\\\\"}', "{}"],
    "mood": ["sad"],
    "pair": ['(1,"a b")', "(,)"],
    "pair[]": ['{"(1,x)"}'],
}


@only_postgres
def test_every_type_reaches_postgres_as_a_key_and_a_value(target, freshet):
    for run in (target.run, freshet.run):
        run("CREATE TYPE mood AS ENUM ('sad')", "CREATE TYPE pair AS (n int, s text)")
    tables = [f"t{i}" for i in range(len(POSTGRES_VALUES))]
    for table, (kind, values) in zip(tables, POSTGRES_VALUES.items(), strict=True):
        for run in (target.run, freshet.run):
            run(f"CREATE TABLE {table} (id {kind} PRIMARY KEY, v {kind})")
        listed = ", ".join(f"({literal(value)}, {literal(value)})" for value in values)
        freshet.run(f"INSERT INTO {table} VALUES {listed}")
        freshet.run(target.sink(f"to_{table}", table, table=table))
    for change in ["SELECT FROM {}", "UPDATE {} SET v = NULL", "DELETE FROM {}"]:
        freshet.run(*map(change.format, tables), "FLUSH")
        for table in tables:
            query = f"SELECT id::text, v::text FROM {table} ORDER BY 1"
            assert target.rows(query) == freshet.rows(query)


@only_postgres
def test_postgres_reads_text_as_its_own_types_and_cuts_none(target):
    target.run("CREATE DOMAIN code AS varchar(2)")
    target.follow(
        "id text PRIMARY KEY, p text, c text, a int[], b boolean",
        'id uuid PRIMARY KEY, "P" point, c code, a jsonb, b text, n serial',
    )
    key = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1"
    rows = target.after(
        f"INSERT INTO t VALUES ('{key}1', '(1,2)', 'ab', '{{1,NULL}}', true)",
        f"INSERT INTO t (id, c) VALUES ('{key}2', 'abc'), ('{key.upper()}1', ''), ('no', '')",
    )
    assert [row[1:5] for row in rows] == [("(1,2)", "ab", [1, None], "true")]
    assert len(target.refused()) == 3


@only_postgres
def test_deferred_constraints_see_the_whole_transaction(target):
    there = "id int PRIMARY KEY, mate int REFERENCES t DEFERRABLE INITIALLY DEFERRED, pad text"
    target.follow("id int PRIMARY KEY, mate int, pad text", there)
    ring = "SELECT i, i % 30 + 1, repeat('x', 100000) FROM generate_series(1, 30) i"  # 3 batches.
    assert len(target.after(f"INSERT INTO t {ring}")) == 30
    assert len(target.after("INSERT INTO t VALUES (0, 1), (-1, -9)")) == 31
    assert list(target.refused()) == ["(-1, -9, null)"]


@only_postgres
def test_a_deadlock_is_tried_again(target, freshet):
    target.run(
        "CREATE SEQUENCE tries",
        "CREATE TABLE t (id int PRIMARY KEY)",
        f"CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        f" IF nextval('{target.name}.tries') < 3 THEN RAISE deadlock_detected; END IF;"
        " RETURN NEW; END $$",
        "CREATE TRIGGER fail BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION fail()",
    )
    freshet.run("CREATE TABLE t (id int PRIMARY KEY)", target.sink(), "INSERT INTO t VALUES (1)")
    eventually("it arrives", lambda: target.rows() == [(1,)])
    assert not target.refused()


UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
REFUSED = object()
MYSQL_VALUES = [
    ("boolean", "boolean", {"true": 1, "false": 0}),
    ("boolean", "bit", {"true": b"\1"}),
    ("bigint", "int unsigned", {"4294967295": 2**32 - 1, "-1": REFUSED}),
    ("numeric", "bigint", {"9007199254740993.0": 2**53 + 1, "1.5": REFUSED, "NaN": REFUSED}),
    ("numeric", "decimal(40, 2)", {"1" * 38 + ".5": Decimal("1" * 38 + ".5"), "1e99": REFUSED}),
    ("float8", "double", {"0.30000000000000004": 0.1 + 0.2, "1e308": 1e308, "inf": REFUSED}),
    ("date", "date", {"0001-01-01": date.min, "0044-03-15 BC": REFUSED, "infinity": REFUSED}),
    (
        "timestamp",
        "datetime(6)",
        {"9999-12-31 23:59:59.999999": datetime.max, "10000-1-1": REFUSED},
    ),
    (
        "timestamptz",
        "timestamp",
        {"2024-1-1 5:30+05:30": datetime(2024, 1, 1), "1960-1-1": REFUSED},
    ),
    ("time", "time(6)", {"24:00": timedelta(days=1), "0:0:0.5": timedelta(seconds=0.5)}),
    ("text", "enum('a', 'b')", {"b": "b", "2": REFUSED, "A": REFUSED}),
    ("text", "varchar(5) CHARSET latin1", {"é": "é", "?": "?", "😀": REFUSED}),
    ("char(4)", "varchar(4)", {"a": "a"}),
    ("bytea", "varbinary(4)", {"\\x005c27ff": b"\0\\'\xff", "": b"", "12345": REFUSED}),
    ("bytea", "binary(2)", {"ab": b"ab", "a": REFUSED}),
    ("uuid", "char(36)", {UUID: UUID}),
    ("uuid", "binary(16)", {UUID: bytes.fromhex(UUID.replace("-", ""))}),
]


@only_mysql
def test_every_type_reaches_mysql_as_a_key_and_a_value_or_is_refused(target, freshet):
    for i, (here, there, values) in enumerate(MYSQL_VALUES):
        target.run(f"CREATE TABLE t{i} (id {there} PRIMARY KEY, v {there} NULL)")
        listed = ", ".join(f"({literal(value)}, {literal(value)})" for value in values)
        freshet.run(f"CREATE TABLE t{i} (id {here} PRIMARY KEY, v {here})")
        freshet.run(
            f"INSERT INTO t{i} VALUES {listed}", target.sink(f"s{i}", f"t{i}", table=f"t{i}")
        )
    freshet.run("FLUSH")
    for i, (_, there, values) in enumerate(MYSQL_VALUES):
        expected = {(value, value) for value in values.values() if value is not REFUSED}
        assert set(target.rows(f"SELECT * FROM t{i}")) == expected, there
        freshet.run(f"DELETE FROM t{i}", "FLUSH")
        assert target.rows(f"SELECT * FROM t{i}") == [], there
        refused = freshet.value(f"SELECT count(*) FROM freshet.errors WHERE relation = 's{i}'")
        assert refused == len(values) - len(expected), there


@only_mysql
def test_mysql_takes_json_and_refuses_only_a_row_past_its_packet_size(target):
    target.follow(
        "id int PRIMARY KEY, j jsonb, a text[], i interval, s text",
        "id int PRIMARY KEY AUTO_INCREMENT, j json, a json, i text, s longtext",
    )
    rows = target.after(
        """INSERT INTO t VALUES (0, '{"a": "\\\\"}', '{x,NULL}', '1 day', '')""",
        "INSERT INTO t (id, s) SELECT i, repeat('x', i * 300000) FROM generate_series(1, 4) i",
    )
    assert (*map(json.loads, rows[0][1:3]), rows[0][3]) == ({"a": "\\"}, ["x", None], "1 day")
    assert [row[0] for row in rows] == [0, 1, 2, 3]
    assert ["max_allowed_packet" in cause for cause in target.refused().values()] == [True]
