"""PostgreSQL's protocol, message by message and through a real driver."""

import random
import socket
import struct
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import psycopg
import pytest

from lab import wire
from lab.wire import FLUSH, SYNC, bind, close, describe, execute, message, parse, query

ENDLESS = "SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 1000000) b"


@pytest.fixture
def dial():
    """Opens raw connections, which are past start-up unless `start` is false."""
    with ExitStack() as clients:

        def connect(database, start=True):
            client = clients.enter_context(closing(wire.WireClient(database)))
            if start:
                client.start()
            return client

        yield connect


def run(sql, *values):
    return parse(sql) + bind(values) + execute()


# What is sent, and the replies up to each ReadyForQuery. The table t holds 1, 2 and 3.
EXCHANGES = {
    "empty": [
        (query(" ; -- nothing"), "I, Z:I"),
        (parse("") + bind() + describe("P") + execute() + SYNC, "1, 2, n, I, Z:I"),
    ],
    "several statements are one transaction": [
        (query("DELETE FROM t; SELECT nothing"), "C:DELETE 3, E:42703, Z:I"),
        (query("SELECT count(*) FROM t"), "T, D:3, C:SELECT 1, Z:I"),
    ],
    "a syntax error stops all statements": [(query("DELETE FROM t; SELEC"), "E:42601, Z:I")],
    "an error skips to Sync and undoes what came before": [
        (
            run("DELETE FROM t") + run("SELECT nothing") + run("SELECT 1") + SYNC,
            "1, 2, C:DELETE 3, E:42703, Z:I",
        ),
        (query("SELECT count(*) FROM t"), "T, D:3, C:SELECT 1, Z:I"),
    ],
    "a failed block": [
        (query("BEGIN"), "C:BEGIN, Z:T"),
        (query("BEGIN"), "N:25001, C:BEGIN, Z:T"),
        (query("SELECT nothing"), "E:42703, Z:E"),
        (run("SELECT 1") + SYNC, "E:25P02, Z:E"),
        (run("COMMIT") + SYNC, "1, 2, C:ROLLBACK, Z:I"),
        (query("COMMIT"), "N:25P01, C:COMMIT, Z:I"),
    ],
    "a suspended portal keeps its rows, and ends with its transaction": [
        (query("BEGIN"), "C:BEGIN, Z:T"),
        (
            parse("SELECT id FROM t ORDER BY id") + bind(portal="p") + execute("p", 2) + SYNC,
            "1, 2, D:1, D:2, s, Z:T",
        ),
        (query("DELETE FROM t"), "C:DELETE 3, Z:T"),
        (execute("p", 2) + execute("p") + SYNC, "D:3, C:SELECT 1, C:SELECT 0, Z:T"),
        (query("COMMIT"), "C:COMMIT, Z:I"),
        (execute("p") + SYNC, "E:34000, Z:I"),
    ],
    "a write runs once": [
        (run("DELETE FROM t") + execute() + SYNC, "1, 2, C:DELETE 3, E:55000, Z:I"),
    ],
    "named statements": [
        (parse("SELECT id FROM t WHERE id = $1", "s") + describe("S", "s") + SYNC, "1, t, T, Z:I"),
        (bind([b"2"], "s") + execute() + SYNC, "2, D:2, C:SELECT 1, Z:I"),
        (bind([b"9"], "s") + execute() + SYNC, "2, C:SELECT 0, Z:I"),
        (bind([b"two"], "s") + execute() + SYNC, "E:22P02, Z:I"),
        (bind([b"\xff"], "s") + execute() + SYNC, "E:22021, Z:I"),
        (bind([], "s") + SYNC, "E:08P01, Z:I"),
        (parse("SELECT 1", "s") + SYNC, "E:42P05, Z:I"),
        (query("DEALLOCATE s"), "C:DEALLOCATE, Z:I"),
        (close("S", "s") + bind([b"2"], "s") + SYNC, "3, E:26000, Z:I"),
        (parse("SELECT 1; SELECT 2") + SYNC, "E:42601, Z:I"),
    ],
    "a cached plan follows the catalog": [
        (parse("SELECT * FROM t WHERE id = 7", "s") + SYNC, "1, Z:I"),
        (
            query("DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (7)"),
            "C:DROP TABLE, C:CREATE TABLE, C:INSERT 0 1, Z:I",
        ),
        (bind([], "s") + execute() + SYNC, "2, D:7, C:SELECT 1, Z:I"),
    ],
    "settings are reported, and roll back": [
        (query("BEGIN; SET application_name = 'a'"), "C:BEGIN, C:SET, S:application_name=a, Z:T"),
        (query("ROLLBACK"), "C:ROLLBACK, S:application_name, Z:I"),
        (query("SET my.flag = 'x'"), "C:SET, Z:I"),
        (query("SET LOCAL my.flag = 'y'; SHOW my.flag"), "C:SET, T, D:y, C:SHOW, Z:I"),
        (query("SHOW my.flag"), "T, D:x, C:SHOW, Z:I"),
        (query("SET LOCAL my.flag = 'y'"), "N:25P01, C:SET, Z:I"),
        (query("SHOW nothing"), "E:42704, Z:I"),
        (query("SET server_version = '1'"), "E:55P02, Z:I"),
        (query("SET client_min_messages = error; COMMIT"), "C:SET, C:COMMIT, Z:I"),
    ],
    "a bad body spoils only its own message": [
        (message("Q", b"SELECT '\xc3\x28'\0"), "E:22021, Z:I"),
        (message("Q", b"SELECT 1"), "E:08P01, Z:I"),
        (message("E", b"\0\0\0") + SYNC, "E:08P01, Z:I"),
        (describe("X") + SYNC, "E:08P01, Z:I"),
        (query("SELECT 1"), "T, D:1, C:SELECT 1, Z:I"),
    ],
    "statement_timeout": [
        (query("SET statement_timeout = '0.2s'"), "C:SET, Z:I"),
        (run(ENDLESS) + SYNC, "1, 2, E:57014, Z:I"),
        (query("SHOW statement_timeout"), "T, D:200ms, C:SHOW, Z:I"),
    ],
}


@pytest.mark.parametrize("name", EXCHANGES)
def test_exchange(either, dial, name):
    either.run("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2), (3)")
    client = dial(either)
    for sent, expected in EXCHANGES[name]:
        assert client.exchange(sent) == expected, sent


def test_a_portal_is_read_in_parts_without_sync(either, dial):
    client = dial(either)
    first = parse("SELECT * FROM generate_series(1, 3)") + bind() + execute(limit=2) + FLUSH
    assert client.exchange(first, until="s") == "1, 2, D:1, D:2, s"
    assert client.exchange(execute(limit=2), FLUSH, until="C") == "D:3, C:SELECT 1"


def test_parameters_take_their_types_from_their_places(either, dial):
    either.run("CREATE TABLE t (id int, at date, price numeric)")
    client = dial(either)
    client.send(
        parse("SELECT $1 FROM t WHERE at = $2 AND price > $3 LIMIT $4"), describe("S"), SYNC
    )
    assert struct.unpack("!h4i", client.replies()[1].body) == (4, 25, 1082, 1700, 20)


VALUES = {
    "boolean": True,
    "smallint": -7,
    "integer": 2**31 - 1,
    "bigint": -(2**63),
    "real": 0.5,
    "double precision": 1e-300,
    "numeric": Decimal("-123456789012345678901234567890123456789012.500"),
    "text": "żółć 🌊",
    "varchar(8)": "",
    "date": date(1969, 7, 20),
    "timestamp": datetime(2024, 2, 29, 1, 2, 3, 456789),
    "timestamptz": datetime(1999, 12, 31, 23, 59, 59, tzinfo=UTC),
    "interval": timedelta(days=-3, microseconds=5),
}


@pytest.mark.parametrize("placeholder", ["%t", "%b"])
def test_every_type_goes_both_ways(either, placeholder):
    either.run(f"CREATE TABLE t ({', '.join(f'c{i} {kind}' for i, kind in enumerate(VALUES))})")
    rows = [tuple(VALUES.values()), (None,) * len(VALUES)]
    for row in rows:
        either.connection.execute(f"INSERT INTO t VALUES ({','.join([placeholder] * 13)})", row)
    for binary in (False, True):
        cursor = either.connection.execute("SELECT * FROM t ORDER BY c0", binary=binary)
        assert cursor.fetchall() == rows


def test_a_position_counts_characters(either):
    assert either.error("SELECT 'żółć', nothing").statement_position == "16"


def test_a_result_type_that_changed_is_refused(either):
    either.run("CREATE TABLE t (id int)")
    with either.connect(prepare_threshold=0) as connection:
        connection.execute("SELECT * FROM t", prepare=True)
        either.run("DROP TABLE t", "CREATE TABLE t (id text)")
        with pytest.raises(psycopg.errors.FeatureNotSupported):
            connection.execute("SELECT * FROM t", prepare=True)


def test_encryption_is_declined_and_a_newer_protocol_negotiated(freshet, dial):
    client = dial(freshet, start=False)
    for request in (wire.GSS_REQUEST, wire.SSL_REQUEST):
        client.send(wire.packet(struct.pack("!i", request)))
        assert client.stream.read(1) == b"N"
    parameters = {"_pq_.new": "1", "client_encoding": "'utf-8'", "options": "-c TimeZone=etc/utc"}
    replies = client.exchange(wire.startup(client.identity | parameters, wire.VERSION_3_0 + 2))
    assert replies.startswith("v, R, ") and replies.endswith("K, Z:I")
    assert "S:client_encoding=UTF8" in replies and "S:TimeZone=Etc/UTC" in replies


def test_a_bad_startup_is_refused_with_its_cause(freshet, dial):
    identity = {"user": "freshet"}
    for sent, code in [
        (wire.startup({"user": "nobody"}), "28000"),
        (wire.startup(identity | {"database": "other"}), "3D000"),
        (wire.startup(identity | {"nothing": "1"}), "42704"),
        (wire.startup(identity | {"DateStyle": "German"}), "0A000"),
        (wire.startup(identity | {"application_name": "x" * 10_000}), "08P01"),
        (wire.startup(identity, version=2 << 16), "0A000"),
        (b"GET / HTTP/1.1\r\n\r\n", "08P01"),
    ]:
        assert dial(freshet, start=False).exchange(sent).endswith(f"E:{code}"), sent


def test_a_setting_that_cannot_be_honoured_is_refused(freshet):
    for setting in [
        "DateStyle = ISO, DMY",
        "client_encoding = LATIN1",
        "IntervalStyle = sql_standard",
        "session_replication_role = replica",
    ]:
        assert freshet.outcome(f"SET {setting}") == "0A000", setting


def test_broken_framing_ends_only_that_connection(freshet, dial):
    for sent in [message("?"), b"Q" + struct.pack("!i", 3), b"Q" + struct.pack("!i", 2**30)]:
        assert dial(freshet).exchange(sent) == "E:08P01"
    assert freshet.value("SELECT 1") == 1


def test_damaged_messages_never_stop_the_server(freshet):
    chance = random.Random(1)
    sound = parse("SELECT $1::int", "s") + bind([b"1"], "s") + describe("P") + execute() + SYNC
    for _ in range(300):
        damaged = bytearray(sound)
        damaged[chance.randrange(len(sound))] = chance.choice([0, 1, 255, chance.randrange(256)])
        with closing(wire.WireClient(freshet)) as client:
            client.start()
            client.send(bytes(damaged))
            client.socket.shutdown(socket.SHUT_WR)
            assert "E:XX000" not in map(str, client.replies())
    assert freshet.value("SELECT 1") == 1


def test_cancel_needs_the_right_key(either, dial):
    def cancel(key):
        request = wire.packet(struct.pack("!i", wire.CANCEL_REQUEST) + key)
        assert dial(either, start=False).exchange(request) == ""

    client = dial(either)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(client.exchange, run(ENDLESS), SYNC)
        for _ in range(3):
            cancel(client.key[:4] + bytes(byte ^ 1 for byte in client.key[4:]))
            assert not wait([running], timeout=0.1).done
        while not wait([running], timeout=0.1).done:
            cancel(client.key)
    assert running.result() == "1, 2, E:57014, Z:I"

    cancel(client.key)  # With nothing running, it must not hit the next statement.
    assert client.exchange(query("SELECT 1")) == "T, D:1, C:SELECT 1, Z:I"


@pytest.mark.parametrize("last", [ENDLESS, "SELECT * FROM generate_series(1, 10000000000)"])
def test_a_stuck_client_holds_up_no_one_and_leaves_nothing(freshet, dial, last):
    freshet.run("CREATE TABLE t (id int PRIMARY KEY, n int)", "INSERT INTO t VALUES (1, 0), (2, 0)")
    stuck = dial(freshet)
    stuck.exchange(query("BEGIN; UPDATE t SET n = 100 WHERE id = 1"))
    stuck.send(query(last))
    assert freshet.outcome("UPDATE t SET n = n + 1 WHERE id = 2") == "UPDATE 1"

    stuck.close()
    freshet.run("UPDATE t SET n = n + 1 WHERE id = 1")
    assert freshet.rows("SELECT n FROM t") == [(1,), (1,)]


def test_a_long_pipeline_of_key_reads_is_answered_in_order(freshet, dial):
    freshet.run("CREATE TABLE t (id int PRIMARY KEY)")
    freshet.run("INSERT INTO t SELECT * FROM generate_series(0, 19999)")
    client = dial(freshet)
    reads = [bind([b"%d" % key]) + execute() for key in range(20_000)]
    with ThreadPoolExecutor() as pool:
        pool.submit(client.send, parse("SELECT id FROM t WHERE id = $1"), *reads, SYNC)
        rows = [str(reply) for reply in client.replies() if reply.kind == "D"]
    assert rows == [f"D:{key}" for key in range(20_000)]


def test_shutdown_tells_idle_and_busy_clients(freshet, dial):
    idle, busy = dial(freshet), dial(freshet)
    busy.exchange(parse(ENDLESS), bind(), FLUSH, until="2")
    busy.send(execute(), SYNC)
    freshet.restart()
    assert [idle.exchange(), busy.exchange()] == ["E:57P01", "E:57P01"]


def test_sql_too_long_for_the_memory_budget_is_refused(start_freshet):
    freshet = start_freshet("--memory", "256M")
    freshet.run("CREATE TABLE t (a int, b text)")
    insert = "INSERT INTO t VALUES (0, 'first')"
    assert freshet.outcome(insert + ", (1, 'x')" * 400_000) == "53200"
    assert freshet.outcome(insert + ", (1, 'x')" * 50_000) == "INSERT 0 50001"
    assert freshet.outcome(f"INSERT INTO t VALUES (2, '{'a, ' * 2_000_000}')") == "INSERT 0 1"
