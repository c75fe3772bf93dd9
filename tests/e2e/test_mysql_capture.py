"""Captures from a real MariaDB, or from the MySQL that FRESHET_TEST_MYSQLD names."""

import itertools
import random
import re
import signal
import subprocess

import pytest

from lab.mysql import running_mysql
from lab.paths import ROOT
from lab.waiting import eventually, meanwhile

NUMBERS = itertools.count()


class Upstream:
    """A new database on the server."""

    def __init__(self, server, freshet):
        self.server, self.freshet = server, freshet
        self.is_mariadb = server.is_mariadb
        self.name = f"shop{next(NUMBERS)}"
        self.connection = server.connect()
        self.run(f"CREATE DATABASE {self.name} CHARACTER SET utf8mb4", f"USE {self.name}")

    def run(self, *statements):
        for statement in statements:
            self.rows(statement)

    def rows(self, query):
        with self.connection.cursor() as cursor:
            cursor.execute(query)
            return list(cursor.fetchall())

    def reconnect(self):
        self.connection = self.server.connect(self.name)

    def source(self, **changes):
        options = {"connector": "mysql-cdc", "hostname": "127.0.0.1", "port": self.server.port}
        options |= {"username": "root", "database.name": self.name} | changes
        listed = ", ".join(f"{name} = '{value}'" for name, value in options.items())
        return f"CREATE SOURCE shop WITH ({listed})"

    def table(self, name, columns="*"):
        return f"CREATE TABLE {name} ({columns}) FROM shop TABLE '{self.name}.{name}'"

    def capture(self, *tables):
        self.freshet.run(self.source(), *map(self.table, tables), "FLUSH")

    def compare(self, query="SELECT * FROM t ORDER BY id"):
        self.freshet.run("FLUSH")
        assert self.freshet.rows(query) == self.rows(query)

    def problem(self, table):
        """Why the table is halted, once all that is logged has been read."""
        self.freshet.outcome("FLUSH")
        halted = f"SELECT error FROM freshet.sources WHERE name = '{table}' AND status = 'halted'"
        eventually(f"{table} halts", lambda: self.freshet.rows(halted))
        return self.freshet.value(halted)

    def source_problem(self):
        halted = "SELECT error FROM freshet.sources WHERE name = 'shop' AND status = 'halted'"
        eventually("the source halts", lambda: self.freshet.rows(halted))
        return self.freshet.value(halted)


def series(count):
    """A table of `i` from 0, for a count of at most a million."""
    digit = "(" + " UNION ALL ".join(f"SELECT {n} d" for n in range(10)) + ")"
    places = range(len(str(count - 1)))
    number = " + ".join(f"t{p}.d * {10**p}" for p in places)
    tables = ", ".join(f"{digit} t{p}" for p in places)
    return f"(SELECT * FROM (SELECT {number} i FROM {tables}) every WHERE i < {count}) series"


@pytest.fixture(scope="module")
def server():
    with running_mysql() as running:
        yield running


@pytest.fixture
def up(server, freshet):
    upstream = Upstream(server, freshet)
    yield upstream
    upstream.connection.close()


@pytest.fixture
def simple(up):
    """With t captured."""
    up.run("CREATE TABLE t (id int PRIMARY KEY, n int, note varchar(20))")
    up.run("INSERT INTO t VALUES (1, 10, 'one'), (2, 20, 'two')")
    up.capture("t")
    return up


def test_transfers_are_whole_through_snapshots_rotations_and_kills(up, freshet):
    chance = random.Random(1)
    for table in ("a", "b"):
        up.run(f"CREATE TABLE {table} (id int PRIMARY KEY, balance decimal(12, 2))")
        up.run(f"INSERT INTO {table} SELECT i, 100 FROM {series(10_000)}")

    def transfer():
        amount = chance.randint(-50, 50)
        up.run("BEGIN")
        for table, sign in ("a", "-"), ("b", "+"):
            account = chance.randrange(10_000)
            up.run(f"UPDATE {table} SET balance = balance {sign} {amount} WHERE id = {account}")
        up.run("COMMIT")
        if chance.random() < 0.005:
            up.run("FLUSH BINARY LOGS")

    with meanwhile(transfer, pause_seconds=0.001):
        freshet.run(up.source(), up.table("a"), up.table("b"), "FLUSH")
        freshet.run(
            "CREATE MATERIALIZED VIEW money AS SELECT sum(balance) "
            "FROM (SELECT balance FROM a UNION ALL SELECT balance FROM b) every"
        )
        for kill in range(4):
            for _ in range(50):
                assert freshet.value("SELECT * FROM money") == 2_000_000
            if kill == 2:
                freshet.run("ALTER SOURCE shop RESNAPSHOT")
            freshet.crash()
    up.compare("SELECT * FROM a ORDER BY id")
    up.compare("SELECT * FROM b ORDER BY id")
    assert freshet.value("SELECT * FROM money") == 2_000_000


def test_a_large_transaction_appears_at_once_and_one_rolled_back_never(simple, freshet):
    freshet.run("CREATE MATERIALIZED VIEW counted AS SELECT count(*) FROM t")
    fill = "INSERT INTO t SELECT i + 10, i, 'filled' FROM {}"
    simple.run("BEGIN", fill.format(series(1000)), "ROLLBACK", fill.format(series(100_000)))

    def arrived():
        count = freshet.value("SELECT * FROM counted")
        assert count in (2, 100_002)
        return count > 2

    eventually("the transaction arrives", arrived, 120)


DOCUMENT = '{"b": [1, 2.5, null, true], "aa": {"é": -70000}}'

# A type upstream, ours, and values as written there and as shown here.
TYPES = [
    ("tinyint", "smallint", {"-128": "-128", "127": "127"}),
    ("tinyint unsigned", "smallint", {"255": "255"}),
    ("smallint unsigned", "integer", {"65535": "65535"}),
    ("mediumint", "integer", {"-8388608": "-8388608"}),
    ("mediumint unsigned", "integer", {"16777215": "16777215"}),
    ("int(8) zerofill", "bigint", {"4294967295": "4294967295", "7": "7"}),
    ("bigint", "bigint", {"-9223372036854775808": "-9223372036854775808"}),
    ("bigint unsigned", "numeric(20,0)", {"18446744073709551615": "18446744073709551615"}),
    ("bit(1)", "boolean", {"1": "t", "0": "f"}),
    ("bit(10)", "smallint", {"b'1000000001'": "513"}),
    ("bit(64)", "numeric(20,0)", {"0xffffffffffffffff": "18446744073709551615"}),
    ("year", "smallint", {"2155": "2155", "0": "0"}),
    ("float", "real", {"1.2345678": "1.2345678", "-3e38": "-3e+38"}),
    ("float(7, 2)", "real", {"12345.67": "12345.67"}),
    (
        "double",
        "double precision",
        {"0.1": "0.1", "1.7976931348623157e308": "1.7976931348623157e+308"},
    ),
    ("decimal(5, 2)", "numeric(5,2)", {"5.5": "5.50", "-0.01": "-0.01", "0": "0.00"}),
    ("decimal(65, 30)", "numeric(65,30)", {f"-{'9' * 35}.{'1' * 30}": f"-{'9' * 35}.{'1' * 30}"}),
    ("date", "date", {"'9999-12-31'": "9999-12-31", "'0000-00-00'": None, "'2024-02-00'": None}),
    (
        "datetime(6)",
        "timestamp without time zone",
        {"'1000-01-01 23:59:59.000001'": "1000-01-01 23:59:59.000001", "'0000-00-00'": None},
    ),
    (
        "datetime(1)",
        "timestamp without time zone",
        {"'2024-02-29 01:02:03.4'": "2024-02-29 01:02:03.4"},
    ),
    (
        "timestamp(3) NULL",
        "timestamp with time zone",
        {"'2038-01-19 05:14:07.999'": "2038-01-19 03:14:07.999+00", "0": None},
    ),
    ("time", "interval", {"'-838:59:59'": "-838:59:59", "'24:00:01'": "24:00:01"}),
    ("time(2)", "interval", {"'-00:00:00.01'": "-00:00:00.01", "'-01:02:03.5'": "-01:02:03.5"}),
    ("time(6)", "interval", {"'-00:00:01.000001'": "-00:00:01.000001"}),
    ("char(100)", "character varying", {"'a  '": "a", "'😀'": "😀", "''": ""}),
    ("varchar(300)", "character varying", {"'a\\tb\\\\ '": "a\tb\\ ", "'a\\0b'": "a\ufffdb"}),
    ("varchar(9) CHARACTER SET latin1", "character varying", {"'Zoë €'": "Zoë €", "0x81": "\x81"}),
    ("char(9) CHARACTER SET utf16", "character varying", {"'Zoë 😀 '": "Zoë 😀"}),
    ("text CHARACTER SET sjis", "text", {"'表示'": "表示"}),
    ("tinytext CHARACTER SET koi8r", "text", {"'мир'": "мир"}),
    ("longtext", "text", {"repeat('é', 70000)": "é" * 70000}),
    ("binary(3)", "bytea", {"0x20": "\\x200000", "0x002020": "\\x002020"}),
    ("blob", "bytea", {"0x00ff": "\\x00ff", "''": "\\x"}),
    ("enum('a''b', 'c\\\\d', 'é, ü')", "text", {"1": "a'b", "2": "c\\d", "3": "é, ü", "'no'": ""}),
    ("set('x', 'y', 'z')", "text", {"'z,x'": "x,z", "''": ""}),
    (
        "json",
        "jsonb",
        {
            f"'{DOCUMENT}'": DOCUMENT,
            "'18446744073709551615'": "18446744073709551615",
            "'null'": "null",
            "'[2.0]'": "[2.0]",
            "json_array(5.50, repeat('x', 70000))": f'[5.50, "{"x" * 70000}"]',
        },
    ),
    ("point", "bytea", {"point(0, 0)": "\\x000000000101000000" + "00" * 16}),
]
UUID = "a0eebc99-9c0b-1ef8-bb6d-6bb9bd380000"
MARIADB_TYPES = [
    ("uuid", "uuid", {f"'{UUID}'": UUID}),
    ("inet6", "inet", {"'2001:db8::'": "2001:db8::"}),
    ("inet4", "inet", {"'10.0.0.0'": "10.0.0.0"}),
]
MYSQL_TYPES = [
    (
        "json",
        "jsonb",
        {
            "json_array(date '2024-02-29', time '-01:02:03')": '["2024-02-29", "-01:02:03.000000"]',
            "json_array(timestamp '2024-02-29 01:02:03.5')": '["2024-02-29 01:02:03.500000"]',
            "json_array(x'00')": '["base64:type15:AA=="]',
        },
    ),
]


def test_values_are_the_same_from_the_snapshot_and_from_the_log(up, freshet):
    types = TYPES + (MARIADB_TYPES if up.is_mariadb else MYSQL_TYPES)
    columns = ", ".join(f"c{i} {theirs}" for i, (theirs, _, _) in enumerate(types))
    up.run("SET sql_mode = '', time_zone = '+02:00'")
    up.run(f"CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, {columns})")
    height = max(len(values) for _, _, values in types) + 1

    def insert():
        for row in range(height):
            cells = [[*values, *["DEFAULT"] * height][row] for _, _, values in types]
            up.run(f"INSERT INTO t VALUES (NULL, {', '.join(cells)})")

    insert()
    up.capture("t")
    insert()
    freshet.run("FLUSH")
    described = freshet.rows(
        "SELECT format_type(atttypid, atttypmod) FROM pg_attribute "
        "WHERE attrelid = 't'::regclass AND attnum > 1 ORDER BY attnum"
    )
    assert described == [(ours,) for _, ours, _ in types]
    for i, (theirs, _, values) in enumerate(types):
        expected = [*values.values(), *[None] * (height - len(values))] * 2
        shown = [value for (value,) in freshet.answer(f"SELECT c{i} FROM t ORDER BY id").rows]
        assert shown == expected, theirs


def test_listed_columns_choose_their_types(up, freshet):
    up.run("CREATE TABLE t (skipped blob, Id int PRIMARY KEY, yes boolean, day date, at time)")
    up.run("SET sql_mode = ''", "INSERT INTO t VALUES ('', 1, true, '0000-00-00', '01:02:03')")
    freshet.run(up.source(), up.table("t", "id bigint, day text, yes boolean, at time"), "FLUSH")
    up.run("INSERT INTO t VALUES ('', 2, false, '2024-00-00', '24:00:00')")
    freshet.run("FLUSH")
    rows = [("1", "0000-00-00", "t", "01:02:03"), ("2", "2024-00-00", "f", "24:00:00")]
    assert freshet.answer("SELECT * FROM t ORDER BY id").rows == rows
    up.run("INSERT INTO t (id, at) VALUES (3, '01:00:00'), (4, '25:00:00')")
    assert "25:00:00 is not a time of day" in up.problem("t")
    assert freshet.answer("SELECT * FROM t ORDER BY id").rows == rows


def test_generated_columns(up, freshet):
    up.run("CREATE TABLE t (id int PRIMARY KEY, v int AS (n + 1), s int AS (n + 2) STORED, n int)")
    freshet.run(up.source())
    columns = ["id", "v", "s"]
    if up.is_mariadb:  # It can log a virtual value that no query gives.
        assert "virtual" in freshet.error(up.table("t")).message_primary
        columns.remove("v")
    freshet.run(up.table("t", ", ".join(f"{name} int" for name in columns)), "FLUSH")
    up.run("INSERT INTO t (id, n) VALUES (1, 1), (2, 2), (3, 3)")
    up.run("UPDATE t SET n = 7 WHERE id = 1", "UPDATE t SET id = 4 WHERE id = 2")
    up.compare(f"SELECT {', '.join(columns)} FROM t ORDER BY id")


def test_awkward_changes(up):
    up.run(
        "CREATE TABLE t (id int, tag varchar(5), n int, PRIMARY KEY (tag, id)) "
        "PARTITION BY HASH (id) PARTITIONS 3",
        "CREATE TABLE other (id int) ENGINE = MyISAM",
        f"INSERT INTO t SELECT i, 'a', 0 FROM {series(6)}",
    )
    up.capture("t")
    for changes in (
        ["UPDATE t SET id = id + 1 ORDER BY id DESC"],
        ["UPDATE t SET tag = 'A' WHERE id = 2"],
        ["BEGIN", "DELETE FROM t WHERE id = 4", "INSERT INTO t VALUES (4, 'a', 3)", "COMMIT"],
        ["REPLACE INTO t VALUES (3, 'A', 4)", "INSERT INTO other VALUES (1)"],
        ["BEGIN", "UPDATE t SET n = 5", "SAVEPOINT s", "DELETE FROM t", "ROLLBACK TO s", "COMMIT"],
        ["CREATE TABLE copied AS SELECT * FROM t", "TRUNCATE copied", "DROP TABLE copied"],
        ["CREATE TEMPORARY TABLE t (id int)", "TRUNCATE t", "DROP TABLE t"],
        ["ANALYZE TABLE t", "OPTIMIZE TABLE t", "FLUSH BINARY LOGS"],
        [f"/* all */ truncate table `{up.name}` . t", "INSERT INTO t VALUES (7, 'b', 7)"],
    ):
        up.run(*changes)
        up.compare()


def test_columns_are_followed_through_alterations_and_restarts(up, freshet):
    up.run("CREATE TABLE t (id int PRIMARY KEY, n int, mood enum('calm', 'cross'), note char(9))")
    up.capture("t")
    either = [
        "ADD last int",
        "ADD COLUMN `first, (` int DEFAULT 7 COMMENT 'after n' FIRST, ADD between_ int AFTER id",
        "MODIFY n int AFTER last, DROP `first, (`",
        "MODIFY mood enum('glad', 'cross', 'calm') -- FIRST",
        "CHANGE between_ last int, CHANGE last between_ bigint unsigned FIRST",
        "ADD (x decimal(9, 2), y text, INDEX (n)), ALGORITHM = COPY",
        "MODIFY note varchar(300) /*!50000 FIRST */, RENAME COLUMN x TO z, ALTER n SET DEFAULT 1",
        "COMMENT 'drop n', ENGINE = InnoDB, CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
    ]
    mariadb = ["ADD UNIQUE (y)", "NOWAIT ADD IF NOT EXISTS n int FIRST, DROP IF EXISTS absent"]
    mysql = ["ADD INDEX ((n + 1))", "ADD hidden int INVISIBLE AFTER id"]
    for step, change in enumerate(either + (mariadb if up.is_mariadb else mysql)):
        if step % 3 == 1:
            freshet.kill()
        insert = "INSERT INTO t (id, n, mood, note) VALUES ({0}, -{0}, 'calm', 'é{0}')"
        up.run(insert.format(step * 2), f"ALTER TABLE t {change}", insert.format(step * 2 + 1))
        if step % 3 == 1:
            freshet.start()
        up.compare("SELECT id, n, mood, note FROM t ORDER BY id")
    freshet.run("DROP TABLE t", up.table("t", "id int, n int"), "FLUSH")
    up.run("UPDATE t SET n = 0")
    up.compare("SELECT id, n FROM t ORDER BY id")


def test_random_alterations_never_mix_up_columns(up):
    """All are integers, so nothing but the statements tells which is which."""
    chance = random.Random(2)
    up.run("CREATE TABLE t (id int PRIMARY KEY, a int, b int)")
    up.capture("t")
    others = []
    for step in range(40):
        clauses, names = [], ["id", "a", "b", *others]
        anchor, *touched = chance.sample(names, 3)
        for name in [*touched, None]:
            place = chance.choice(["", "FIRST", f"AFTER {anchor}"])
            new = f"c{step}_{len(clauses)}"
            if name is None:
                clauses.append(f"ADD {new} int DEFAULT 7 {place}")
                others.append(new)
            elif name not in others:
                clauses.append(f"MODIFY {name} int {place}")
            elif chance.random() < 0.6:
                clauses.append(f"DROP {name}")
                others.remove(name)
            else:
                clauses.append(f"CHANGE {name} {new} int DEFAULT 7 {place}")
                others[others.index(name)] = new
        chance.shuffle(clauses)
        up.run(f"ALTER TABLE t {', '.join(clauses)}")
        up.run(f"INSERT INTO t (id, a, b) VALUES ({step}, {step + 100}, {step + 200})")
    up.compare("SELECT id, a, b FROM t ORDER BY id")


# Statements on a table like `simple`'s, and a part of the cause for which they halt it.
UNFOLLOWABLE = [
    (["ALTER TABLE {} DROP n"], 'no column "n"'),
    (["ALTER TABLE {} DROP n, ADD n int"], 'may change column "n"'),
    (["ALTER TABLE {} MODIFY n bigint"], "type integer cannot hold"),
    (["ALTER TABLE {} MODIFY note varchar(5)"], 'may change column "note"'),
    (["ALTER TABLE {} DROP PRIMARY KEY, ADD PRIMARY KEY (n)"], "drops the primary key"),
    (["ALTER TABLE {} ENGINE = MyISAM"], "not in InnoDB"),
    (["ALTER TABLE {} ADD FOREIGN KEY (n) REFERENCES t (id) ON DELETE CASCADE"], "CASCADE"),
    (["ALTER TABLE {} PARTITION BY HASH (id)", "ALTER TABLE {} TRUNCATE PARTITION ALL"], "rows"),
    (["RENAME TABLE {} TO renamed"], "was renamed"),
    (["DROP TABLE IF EXISTS absent, {}"], "was dropped"),
    (["SET binlog_row_image = MINIMAL", "UPDATE {} SET n = 2"], "binlog_row_image"),
    (
        [
            "SET sql_log_bin = 0",
            "ALTER TABLE {} ADD x int FIRST",
            "SET sql_log_bin = 1",
            "UPDATE {} SET n = 2",
        ],
        "the binlog does not say how",
    ),
]


def test_a_change_that_cannot_be_followed_halts_only_its_table(simple, freshet):
    names = [f"h{i}" for i in range(len(UNFOLLOWABLE))]
    for name in names:
        simple.run(f"CREATE TABLE {name} LIKE t", f"INSERT INTO {name} VALUES (1, 1, 'one')")
    freshet.run(*map(simple.table, names), "FLUSH")
    for name, (statements, cause) in zip(names, UNFOLLOWABLE, strict=True):
        simple.reconnect()
        simple.run(*(statement.format(name) for statement in statements))
        assert cause in simple.problem(name)
        assert freshet.rows(f"SELECT * FROM {name}") == [(1, 1, "one")]
    simple.run("UPDATE t SET n = 0")
    eventually("t goes on", lambda: freshet.value("SELECT sum(n) FROM t") == 0)


@pytest.mark.parametrize("ending", [["ROLLBACK"], ["ROLLBACK TO s", "COMMIT"]])
def test_rows_that_are_logged_and_then_rolled_back_never_count(simple, freshet, ending):
    simple.run("BEGIN", "UPDATE t SET n = 0", "SAVEPOINT s", "DELETE FROM t")
    simple.run("CREATE TEMPORARY TABLE x (n int)", *ending)
    if simple.is_mariadb:
        assert "rolled back" in simple.problem("t")
        assert freshet.value("SELECT sum(n) FROM t") == 30
        freshet.run("ALTER SOURCE shop RESNAPSHOT")
    simple.compare()


def test_statements_are_read_as_their_session_wrote_them(simple):
    simple.run("SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'")
    simple.run(r"""ALTER TABLE "t" ADD "a b" int COMMENT '\' FIRST""", "SET sql_mode = DEFAULT")
    simple.run("SET NAMES sjis")  # In which this character ends with a backslash's byte.
    simple.run("ALTER TABLE t ADD b int COMMENT '表' AFTER id".encode("sjis"), "SET NAMES utf8mb4")
    if simple.is_mariadb:
        simple.run("SET STATEMENT lock_wait_timeout = 9 FOR ALTER TABLE t ADD c int FIRST")
        simple.run("SET binlog_alter_two_phase = ON", "ALTER TABLE t ADD d int FIRST, FORCE")
        with pytest.raises(Exception, match="Duplicate"):
            simple.run("ALTER TABLE t DROP n, ADD e int DEFAULT 1 UNIQUE, ALGORITHM = COPY")
    simple.run("UPDATE t SET n = n + 1")
    simple.compare("SELECT id, n, note FROM t ORDER BY id")


def test_a_write_logged_as_a_statement_halts_until_a_new_snapshot(simple, freshet):
    freshet.run("CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM t")
    simple.run("CREATE DATABASE elsewhere", "CREATE TABLE elsewhere.t (n int)")
    simple.run("SET binlog_format = STATEMENT", "INSERT INTO elsewhere.t SELECT n FROM t")
    simple.compare()
    simple.run("UPDATE t SET n = n + 1", "SET binlog_format = ROW")
    assert "binlog_format" in simple.problem("t")
    freshet.run("ALTER SOURCE shop RESNAPSHOT")
    simple.compare()
    assert freshet.value("SELECT * FROM total") == 32


def test_an_xa_transaction_counts_when_it_commits(simple, freshet):
    def prepare(name, statement):
        connection = simple.server.connect(simple.name)
        for step in f"XA START {name}", statement, f"XA END {name}", f"XA PREPARE {name}":
            connection.query(step)
        return connection

    with (
        prepare("'kept'", "UPDATE t SET n = 11 WHERE id = 1") as kept,
        prepare("'undone', 'b', 7", "DELETE FROM t WHERE id = 2") as undone,
        prepare("'late'", "INSERT INTO t VALUES (3, 30, 'late')") as late,
    ):
        simple.compare()
        kept.query("XA COMMIT 'kept'")
        undone.query("XA ROLLBACK 'undone', 'b', 7")
        simple.run("FLUSH BINARY LOGS", "XA START 'x'", "INSERT INTO t VALUES (4, 40, 'one phase')")
        simple.run("XA END 'x'", "XA COMMIT 'x' ONE PHASE")
        simple.compare()
        freshet.crash()
        late.query("XA COMMIT 'late'")
    simple.compare()
    assert freshet.value("SELECT sum(n) FROM t") == 101


def test_an_xa_transaction_past_the_limit_halts_only_its_tables(simple, freshet):
    simple.run("CREATE TABLE big (id int PRIMARY KEY, body longtext)")
    freshet.run(simple.table("big"), "FLUSH")
    fill = f"INSERT INTO big SELECT i, repeat('x', 1 << 20) FROM {series(33)}"
    simple.run("XA START 'x'", fill, "XA END 'x'", "XA PREPARE 'x'", "XA COMMIT 'x'")
    assert "32 MB" in simple.problem("big")
    simple.run("UPDATE t SET n = 0")
    eventually("t goes on", lambda: freshet.value("SELECT sum(n) FROM t") == 0)


def test_compressed_logs_with_and_without_checksums_and_names(simple):
    compress = "GLOBAL log_bin_compress" if simple.is_mariadb else "binlog_transaction_compression"
    metadata = "NO_LOG" if simple.is_mariadb else "MINIMAL"
    simple.run(f"SET {compress} = ON", "SET GLOBAL binlog_row_metadata = FULL")
    try:
        for step, checksum in enumerate(["NONE", "CRC32"], 1):
            simple.run(f"SET GLOBAL binlog_checksum = {checksum}", "BEGIN")
            simple.run(f"INSERT INTO t (id, n) SELECT i + {step}000, i FROM {series(900)}")
            simple.run("UPDATE t SET note = 'again'", "DELETE FROM t WHERE n % 2 = 1", "COMMIT")
            simple.run(f"ALTER TABLE t ADD c{step} int COMMENT '{'long ' * 100}' FIRST")
            simple.compare("SELECT id, n, note FROM t ORDER BY id")
    finally:
        simple.run(f"SET {compress} = OFF", f"SET GLOBAL binlog_row_metadata = {metadata}")


def test_one_statement_makes_a_table_and_its_source(up, freshet):
    up.run("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    source = up.source(**{"table.name": "t", "server.id": 5454, "transactional": "true"})
    freshet.run(source.replace("SOURCE shop", "TABLE t (id int, PRIMARY KEY (id))"))
    up.run("INSERT INTO t VALUES (2)")
    up.compare()
    freshet.run("DROP TABLE t")
    assert freshet.rows("TABLE freshet.sources") == []


def test_a_dropped_source_leaves_no_reader_upstream(up, freshet):
    """Not even the one that read only the start of a binlog file too large for its socket."""
    up.run("CREATE TABLE t (id int PRIMARY KEY, body longtext)")
    up.run(f"INSERT INTO t SELECT i, repeat('x', 1 << 20) FROM {series(12)}")
    freshet.run(up.source(), up.table("t", "id int"), "FLUSH", "DROP SOURCE shop CASCADE")
    readers = "SELECT id FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'"
    eventually("the server's readers end", lambda: not up.rows(readers), 20)


def test_a_purged_binlog_halts_the_source_until_a_new_snapshot(simple, freshet):
    freshet.kill()
    simple.run("DELETE FROM t WHERE id = 1", "FLUSH BINARY LOGS", "UPDATE t SET n = 0")

    def is_purged():
        simple.run(f"PURGE BINARY LOGS TO '{simple.rows('SHOW BINARY LOGS')[-1][0]}'")
        return len(simple.rows("SHOW BINARY LOGS")) == 1

    eventually("the old files go", is_purged)
    freshet.start()
    assert re.search("purged.*RESNAPSHOT", simple.source_problem())
    assert freshet.value("SELECT sum(n) FROM t") == 30
    freshet.run("ALTER SOURCE shop RESNAPSHOT")
    simple.compare()


@pytest.mark.parametrize("is_running", [False, True])
def test_a_binlog_that_was_reset_halts_the_source(up, freshet, is_running):
    reset = "RESET MASTER" if up.is_mariadb else "RESET BINARY LOGS AND GTIDS"
    # The new log gets the old one's name and passes its size, but was begun at another time.
    up.run("SET timestamp = 1000000000", reset, "CREATE TABLE t (id int PRIMARY KEY)")
    up.capture("t")
    if not is_running:
        freshet.kill()
    up.run("SET timestamp = DEFAULT", "INSERT INTO t VALUES (-1)", reset)
    up.run(*(f"INSERT INTO t VALUES ({n})" for n in range(20)))
    if not is_running:
        freshet.start()
    assert "RESNAPSHOT" in up.source_problem()


def test_an_outage_is_shown_and_outlasted(simple, freshet):
    for how in signal.SIGTERM, signal.SIGKILL:
        simple.server.stop(how)
        try:
            error = "SELECT error FROM freshet.sources WHERE name = 'shop'"
            eventually("the outage shows", lambda e=error: "server at" in (freshet.value(e) or ""))
        finally:
            simple.server.start()
        simple.reconnect()
        simple.run("UPDATE t SET n = n + 1")
        simple.compare()


def test_what_cannot_be_captured_is_refused_with_its_remedy(up, freshet):
    settings = [("binlog_format", "MIXED", "ROW"), ("binlog_row_image", "NOBLOB", "FULL")]
    for name, value, good in settings:
        up.run(f"SET GLOBAL {name} = {value}")
        try:
            assert f"{name} = '{good}'" in freshet.error(up.source()).message_hint
        finally:
            up.run(f"SET GLOBAL {name} = {good}")
    assert "hostname" in freshet.error(up.source(hostnam="x")).message_hint
    denied = freshet.error(up.source(password="sesame"))
    assert denied.sqlstate == "28P01" and "sesame" not in denied.message_primary

    up.run(
        "CREATE TABLE t (id int unsigned PRIMARY KEY, n int, e enum('😀'))",
        "CREATE TABLE keyless (n int)",
        "CREATE TABLE plain (id int PRIMARY KEY) ENGINE = MyISAM",
        "CREATE VIEW seen AS SELECT id FROM t",
        "CREATE TABLE child (id int unsigned PRIMARY KEY, "
        "FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)",
    )
    freshet.run(up.source())
    for statement, state, words in [
        (up.table("keyless"), "55000", "ADD PRIMARY KEY"),
        (up.table("plain"), "55000", "ENGINE = InnoDB"),
        (up.table("seen"), "55000", "is a view"),
        (up.table("child"), "55000", "foreign.key.actions"),
        (up.table("absent"), "42P01", "does not exist"),
        (f"CREATE TABLE x (*) FROM shop TABLE '{up.name}.t` WHERE `id'", "42P01", "not exist"),
        (up.table("t"), "0A000", "label"),
        (up.table("t", "id int"), "42804", "bigint"),
        (up.table("t", "id bigint, m int"), "42703", '"m"'),
        (up.table("t", "id bigint, n int PRIMARY KEY"), "42P16", '"id"'),
    ]:
        error = freshet.error(statement)
        assert error.sqlstate == state, statement
        assert words in f"{error.message_primary} {error.message_hint}"
    freshet.run("DROP SOURCE shop", up.source(**{"foreign.key.actions": "ignore"}))
    freshet.run(up.table("child"))


def test_each_missing_privilege_is_named_with_its_grant(up, freshet):
    up.run("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    up.run("CREATE USER reader@'127.0.0.1' IDENTIFIED BY 'it''s'")
    source = up.source(username="reader", password="it''s")

    def grant(statement):
        error = freshet.error(statement)
        assert error.sqlstate == "42501"
        return error.message_hint.removeprefix("Run there: ")

    assert "REPLICATION CLIENT" in grant(source)
    up.run("GRANT REPLICATION CLIENT ON *.* TO reader@'127.0.0.1'")
    up.run(grant(source))
    freshet.run(source)
    up.run(grant(up.table("t")))
    if not up.is_mariadb:
        assert "RELOAD" in grant(up.table("t"))
        up.run(f"GRANT LOCK TABLES ON {up.name}.* TO reader@'127.0.0.1'")
    freshet.run(up.table("t"))
    up.run("INSERT INTO t VALUES (2)")
    up.compare()


def test_tls_a_missing_or_filtered_binlog_and_another_server(freshet, tmp_path):
    def certify(name):
        command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
        flags = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", name, "-keyout", f"{name}.key"]
        subprocess.run([*command.split(), *flags], cwd=tmp_path, check=True, capture_output=True)
        return tmp_path / name

    ours, other = certify("ours"), certify("other")
    with running_mysql(f"ssl-cert={ours}", f"ssl-key={ours}.key", "skip-log-bin") as server:
        up = Upstream(server, freshet)
        assert "--log-bin" in freshet.error(up.source()).message_hint
        server.stop()
        server.settings[-1] = "binlog-ignore-db=mysql"
        server.start()
        up.reconnect()
        up.run("CREATE USER safe@'127.0.0.1' IDENTIFIED BY 'x' REQUIRE SSL")
        up.run("GRANT ALL ON *.* TO safe@'127.0.0.1'", "CREATE TABLE t (id int PRIMARY KEY)")

        def source(mode, **more):
            return up.source(username="safe", password="x", **{"ssl.mode": mode}, **more)

        assert freshet.outcome(source("disabled")) == "28P01"
        assert freshet.outcome(source("verify-full", **{"ssl.root.cert": other})) == "08006"
        freshet.run(source("verify-full", **{"ssl.root.cert": ours}), up.table("t"), "FLUSH")
        up.run(f"INSERT INTO t SELECT i FROM {series(10_000)}")
        up.compare()

        up.run("CREATE TABLE mysql.t (id int PRIMARY KEY)")
        unlogged = freshet.error("CREATE TABLE unlogged_t (*) FROM shop TABLE 'mysql.t'")
        assert "--binlog-ignore-db" in unlogged.message_hint

        server.stop()
        server.settings.append("server-id=2")
        (server.data / "auto.cnf").unlink(missing_ok=True)  # It holds MySQL's server_uuid.
        server.start()
        assert "the binlog that was read is that of server_" in up.source_problem()


def test_the_manual_leads_to_a_live_view(up, freshet):
    blocks = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/mysql.md").read_text(), re.DOTALL)
    theirs, ours = (re.findall(r"(.+?);", block, re.DOTALL) for block in blocks[:2])
    up.run("CREATE DATABASE shop", "USE shop")
    up.run("CREATE TABLE orders (id serial PRIMARY KEY, store text, amount decimal(9, 2))", *theirs)
    for statement in ours:
        freshet.run(statement.replace("'db'", "'127.0.0.1'").replace("3306", str(up.server.port)))
    up.run("INSERT INTO orders (store, amount) VALUES ('north', 2.5), ('north', 3)")
    freshet.run("FLUSH")
    assert freshet.answer("SELECT * FROM revenue").rows == [("north", "5.50")]
