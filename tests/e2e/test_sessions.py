"""Sessions as others see them: activity, signals, time limits, and great numbers of them."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg
import pytest

from lab import wire
from lab.process import allow_many_files
from lab.waiting import eventually
from lab.wire import query


@pytest.fixture
def dial():
    """Opens raw connections, which are past start-up unless `start` is false."""
    allow_many_files()
    with ExitStack() as clients:

        def connect(database, start=True):
            client = clients.enter_context(closing(wire.WireClient(database)))
            if start:
                client.start()
            return client

        yield connect


def pid_of(client):
    return int.from_bytes(client.key[:4])


def activity(database, pid, columns):
    return database.rows(f"SELECT {columns} FROM pg_stat_activity WHERE pid = {pid}")


def await_sleep(database, pid):
    eventually("it sleeps", lambda: activity(database, pid, "wait_event") == [("PgSleep",)], 10)


def test_activity_follows_a_session(either, dial):
    client = dial(either)
    pid = pid_of(client)
    assert f"D:{pid}" in client.exchange(query("SELECT pg_backend_pid()"))
    for sql, state, in_transaction in [
        ("SET application_name = ledger", "idle", False),
        ("BEGIN", "idle in transaction", True),
        ("SELECT 1 / 0", "idle in transaction (aborted)", False),
    ]:
        client.exchange(query(sql))
        columns = "application_name, query, state, xact_start IS NOT NULL, host(client_addr)"
        assert activity(either, pid, columns) == [
            ("ledger", sql, state, in_transaction, "127.0.0.1")
        ]
    client.close()
    eventually("it is gone", lambda: not activity(either, pid, "pid"))


@pytest.mark.parametrize("sql", ["SELECT pg_sleep(60)", "SELECT 1 FROM pg_sleep_for('1 min')"])
def test_a_sleep_is_cancelled_and_its_session_ended(either, dial, sql):
    client = dial(either)
    pid = pid_of(client)
    client.send(query(sql))
    await_sleep(either, pid)
    assert either.value(f"SELECT pg_cancel_backend({pid})")
    assert client.exchange().endswith("E:57014, Z:I")

    client.send(query(sql))
    await_sleep(either, pid)
    assert either.value(f"SELECT pg_terminate_backend({pid}, 10000)")
    assert client.exchange().endswith("E:57P01")
    assert not either.value(f"SELECT pg_cancel_backend({pid})")


def test_a_wait_for_a_lock_shows(either, dial):
    either.run("CREATE TABLE t (id int PRIMARY KEY)")
    holder, waiter = dial(either), dial(either)
    holder.exchange(query("BEGIN; INSERT INTO t VALUES (1); SAVEPOINT s"))
    waiter.send(query("INSERT INTO t VALUES (1)"))
    waiting = [("active", "Lock")]
    pid = pid_of(waiter)
    eventually("it waits", lambda: activity(either, pid, "state, wait_event_type") == waiting)
    holder.close()
    assert waiter.exchange() == "C:INSERT 0 1, Z:I"


def test_a_session_signals_itself(either, dial):
    client = dial(either)
    assert "E:57014" in client.exchange(query("SELECT pg_cancel_backend(pg_backend_pid())"))
    assert "E:57P01" in client.exchange(query("SELECT pg_terminate_backend(pg_backend_pid())"))


def test_others_are_neither_read_nor_signalled(freshet):
    freshet.run("CREATE USER ann", "CREATE USER bob")
    with freshet.connect(user="ann") as ann, freshet.connect(user="bob") as bob:
        own = freshet.connection.info.backend_pid
        seen = (
            f"SELECT usename, state, query FROM pg_stat_activity WHERE pid = {bob.info.backend_pid}"
        )
        assert ann.execute(seen).fetchall() == [("bob", None, "<insufficient privilege>")]
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            ann.execute(f"SELECT pg_cancel_backend({bob.info.backend_pid})")

        freshet.run("GRANT pg_signal_backend, pg_read_all_stats TO ann")
        assert ann.execute(seen).fetchall() == [("bob", "idle", "")]
        ann.execute(f"SELECT pg_cancel_backend({bob.info.backend_pid})")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            ann.execute(f"SELECT pg_terminate_backend({own})")


def test_activity_shows_no_secret(freshet, dial):
    client = dial(freshet)
    for sql in [
        "CREATE USER ann PASSWORD 'hunter2'",
        "SELECT 1; alter role ann /* new */ encrypted password $$hunter2$$",
        "CREAT USER ann PASSWORD 'hunter2'",
        "ALTER USER ann PASSWORD hunter2",
        "ALTER USER ann PASSWORD 'hunter2",
        "ALTER USER ann PASSWORD 'hunter2" + "!" * 2000 + "'",
        "CREATE SOURCE s (n int) WITH (properties.ssl.key.pem = 'hunter2')",
        "CREATE SINK k FROM v WITH (url = 'https://ann:hunter2@localhost')",
    ]:
        client.exchange(query(sql))
        [(shown,)] = activity(freshet, pid_of(client), "query")
        assert "hunter" not in shown and shown.startswith(sql[:12]), shown


def test_idle_timeouts_end_a_session_and_free_its_locks(either, dial):
    either.run("CREATE TABLE t (id int PRIMARY KEY)")
    client = dial(either)
    client.exchange(query("SET idle_in_transaction_session_timeout = 200"))
    time.sleep(0.4)
    assert (
        client.exchange(query("BEGIN; INSERT INTO t VALUES (1); SELECT pg_sleep(0.4)"))[-1] == "T"
    )
    assert client.exchange() == "E:25P03"
    assert either.outcome("INSERT INTO t VALUES (1)") == "INSERT 0 1"

    client = dial(either)
    client.exchange(query("SET idle_session_timeout = '1.5s'"))
    assert client.exchange() == "E:57P05"


def test_a_newer_protocol_is_negotiated_down(either, dial):
    for minor in (2, 9999):
        client = dial(either, start=False)
        client.send(wire.startup(client.identity | {"_pq_.x": ""}, wire.VERSION_3_0 + minor))
        replies = client.replies()
        assert replies[0] == wire.Reply("v", b"\0\3\0\0\0\0\0\1_pq_.x\0")
        assert str(replies[-1]) == "Z:I"


def test_idle_sessions_give_their_buffers_back_and_wake_up(freshet, dial):
    large = query("SELECT repeat('x', 200000)")
    clients = [dial(freshet) for _ in range(1000)]
    before = freshet.process.memory_bytes()
    for start in range(0, len(clients), 200):
        for client in clients[start : start + 200]:
            client.exchange(large)
        time.sleep(1.2)
    assert freshet.process.memory_bytes() - before < 120 << 20
    assert all(client.exchange(query("SELECT 1")).endswith("Z:I") for client in clients)


def test_silent_connections_keep_no_one_out(freshet, dial):
    silent = [dial(freshet, start=False) for _ in range(1500)]
    assert dial(freshet).exchange(query("SELECT 1")).endswith("Z:I")
    assert silent[0].exchange() == "E:53300"


def test_many_that_stop_reading_or_vanish_leave_nothing(freshet, dial):
    def open_files():
        return len(list(Path(f"/proc/{freshet.process.pid}/fd").iterdir()))

    freshet.run("CREATE TABLE t (id int PRIMARY KEY)")
    before = open_files()
    clients = [dial(freshet) for _ in range(60)]
    for key, client in enumerate(clients):
        endless = "SELECT repeat('x', 1000) FROM generate_series(1, 10000000000)"
        last = "SELECT pg_sleep(600)" if key % 2 else endless
        client.exchange(query(f"BEGIN; INSERT INTO t VALUES ({key})"))
        client.send(query(last))
    assert freshet.outcome("INSERT INTO t VALUES (-1)") == "INSERT 0 1"
    assert freshet.value(f"SELECT pg_terminate_backend({pid_of(clients[0])}, 20000)")

    with ThreadPoolExecutor() as pool:
        pool.map(wire.WireClient.close, clients)
    assert freshet.outcome("INSERT INTO t SELECT generate_series(0, 59)") == "INSERT 0 60"
    eventually("they are gone", lambda: len(freshet.rows("SELECT pid FROM pg_stat_activity")) == 1)
    eventually("their sockets are closed", lambda: open_files() <= before)


def test_sessions_are_limited_by_descriptors_with_room_for_superusers(freshet, dial):
    freshet.run("CREATE USER ann")
    freshet.launcher = ["prlimit", "--nofile=200"]
    freshet.restart()
    limit = int(freshet.value("SHOW max_connections"))
    assert limit < 100

    def log_in(user):
        client = dial(freshet, start=False)
        return client.exchange(wire.startup(client.identity | {"user": user}))[-5:]

    assert {log_in("ann") for _ in range(limit - 4)} == {", Z:I"}
    assert log_in("ann") == "53300"
    assert [log_in("freshet") for _ in range(4)] == [", Z:I"] * 3 + ["53300"]
