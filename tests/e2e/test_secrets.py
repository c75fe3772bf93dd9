"""Secrets and connections in use, and the key that guards them."""

import os

import psycopg
import pytest

from lab.process import LOOPBACK, free_port
from lab.registry import framed
from lab.waiting import eventually

HIDDEN = "hunter2-is-the-word"
AVRO_ROW = {"type": "record", "name": "row", "fields": [{"name": "n", "type": "int"}]}


def key_flag(folder, name="key"):
    (folder / name).write_text(os.urandom(32).hex() + "\n")
    return f"--secret-key-file={folder / name}"


def refusal_to_start(server, *flags):
    """What a server that is not running says when it is started with these flags."""
    server.flags = list(flags)
    server.process.log.unlink()
    with pytest.raises(RuntimeError, match="did not start") as failure:
        server.start()
    return str(failure.value)


def brokers(address):
    return f"properties.bootstrap.server = '{address}'"


def over_connection(kind, name, topic, encoding="JSON"):
    options = f"connector = 'kafka', topic = '{topic.name}', connection = brokers"
    return f"CREATE {kind} {name} (n int) WITH ({options}) FORMAT PLAIN ENCODE {encoding}"


def with_password(topic, name, password):
    return topic.create_source(name, "n int", f"properties.ssl.key.password = {password}")


def test_no_secret_is_shown_or_stored_in_clear(freshet, kafka):
    topic = kafka.create_topic()
    source = with_password(topic, "s", f"'{HIDDEN}'")
    login = f"type = 'postgres', hostname = '{LOOPBACK}', password = '{HIDDEN}'"
    accepted = [
        f"CREATE SECRET pw AS '{HIDDEN}'",
        f"ALTER SECRET pw WITH (backend = 'meta') AS $${HIDDEN}$$",
        f"CREATE CONNECTION c WITH ({login})",
        f"ALTER CONNECTION c CONNECTOR WITH ('password' = '{HIDDEN}')",
        source,
        source.replace("SOURCE s", "TABLE t"),
        f"ALTER SOURCE s CONNECTOR WITH (properties.ssl.key.password = '{HIDDEN}')",
        f"ALTER TABLE t CONNECTOR WITH (properties.ssl.key.password = '{HIDDEN}')",
    ]
    refused = [
        f"CREATE SECRET '{HIDDEN}'",
        f"CREATE SECRET x '{HIDDEN}'",
        f"CREATE SECRET x AS '{HIDDEN}",
        f"CREATE SECRET x AS 'a' || '{HIDDEN}'",
        f"CREATE OR REPLACE SECRET x AS '{HIDDEN}'",
        f"ALTER SECRET pw SET '{HIDDEN}'",
        f"CREATE CONNECTION x WITH ({login.replace('password', 'pasword')})",
        f"CREATE CONNECTION x WITH (password '{HIDDEN}')",
        f"CREATE CONNECTION x WITH (password = SECRET '{HIDDEN}')",
        f"ALTER CONNECTION c SET password = '{HIDDEN}'",
        f"ALTER TABLE t CONNECTOR WITH (pasword = '{HIDDEN}')",
        f"DO $$ BEGIN ALTER SECRET pw AS '{HIDDEN}'; END $$",
        source.replace("SOURCE s", "TABLE x").replace("key.password", "key.pasword"),
    ]
    seen = []
    with freshet.connect() as client:
        activity = f"SELECT query FROM pg_stat_activity WHERE pid = {client.info.backend_pid}"
        for statement in accepted:
            client.execute(statement, prepare=True)
            seen.append(freshet.value(activity))
        for statement in refused:
            with pytest.raises(psycopg.DatabaseError) as failure:
                client.execute(statement)
            error = failure.value.diag
            seen += [error.message_primary, error.message_detail, error.message_hint]
            seen.append(freshet.value(activity))
        for number, statement in enumerate(accepted):
            client.pgconn.prepare(f"p{number}".encode(), statement.encode())
        prepared = client.execute("SELECT statement FROM pg_prepared_statements").fetchall()
        assert len(prepared) >= len(accepted)
    for shown in ["SECRET pw", "CONNECTION c", "SOURCE s", "TABLE t"]:
        seen.append(freshet.rows(f"SHOW CREATE {shown}")[0][1])
        assert "'<redacted>'" in seen[-1]
    assert [text for text in seen + prepared if HIDDEN in str(text)] == []

    freshet.kill()
    stored = b"".join(path.read_bytes() for path in freshet.data.rglob("*") if path.is_file())
    assert topic.name.encode() in stored  # So definitions can be found this way.
    assert HIDDEN.encode() not in stored + freshet.process.log.read_bytes()
    freshet.start()


def test_a_secret_has_a_limit(freshet):
    assert freshet.outcome(f"CREATE SECRET s AS '{'x' * 2**20}'") == "CREATE SECRET"
    assert freshet.outcome(f"ALTER SECRET s AS '{'x' * 2**20}x'") == "54000"


def test_the_key_can_move_out_of_the_data_directory(freshet, kafka, tmp_path):
    topic = kafka.create_topic()
    topic.send([{"n": 1}])
    freshet.run("CREATE SECRET pw AS 'x'", with_password(topic, "s", "SECRET pw"))
    freshet.stop()
    inside, outside = freshet.data / "SECRET_KEY", tmp_path / "key"
    assert inside.stat().st_mode & 0o777 == 0o600
    outside.write_bytes(inside.read_bytes().replace(b"\n", b"\r\n"))
    inside.unlink()

    said = refusal_to_start(freshet)
    assert 'secret "public.pw"' in said and str(inside) in said and "--secret-key-file" in said
    freshet.flags = [f"--secret-key-file={outside}"]
    freshet.start()
    freshet.run("CREATE SECRET newer AS 'y'")
    assert freshet.value("SELECT n FROM s") == 1
    assert not inside.exists()


def test_a_key_that_will_not_do_stops_the_start(start_freshet, tmp_path):
    right = key_flag(tmp_path)
    freshet = start_freshet(right)
    freshet.run("CREATE SECRET pw AS 'x'")
    freshet.stop()
    (tmp_path / "short").write_text("1234")
    for flag, cause in {
        key_flag(tmp_path, "wrong"): "could not decrypt",
        f"--secret-key-file={tmp_path / 'absent'}": "No such file",
        f"--secret-key-file={tmp_path / 'short'}": "must hold 32 to 4096 bytes",
    }.items():
        said = refusal_to_start(freshet, flag)
        assert cause in said and flag.partition("=")[2] in said
    freshet.flags = [right]
    freshet.start()


def test_lost_secrets_can_be_set_again(start_freshet, kafka, tmp_path):
    topic = kafka.create_topic()
    topic.send([{"n": 1}])
    freshet = start_freshet(key_flag(tmp_path))
    freshet.run(
        "CREATE SECRET pw AS 'x'",
        with_password(topic, "s", "SECRET pw"),
        with_password(topic, "t", "'x'").replace("SOURCE", "TABLE"),
        "CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM s",
        "FLUSH",
    )
    freshet.flags = [key_flag(tmp_path, "new"), "--allow-lost-secrets"]
    freshet.restart()
    topic.send([{"n": 2}])
    assert freshet.value("SELECT * FROM total") == 1
    assert "could not decrypt" in freshet.error("SELECT * FROM s").message_primary

    freshet.run(
        "ALTER SECRET pw AS 'x'",
        "ALTER TABLE t CONNECTOR WITH (properties.ssl.key.password = 'x')",
    )
    freshet.flags.pop()
    freshet.restart()
    freshet.run("FLUSH")
    assert freshet.rows("SELECT *, (SELECT sum(n) FROM t) FROM total") == [(3, 3)]


def test_altering_a_connection_reconnects_all_that_use_it(freshet, kafka):
    topic = kafka.create_topic()
    freshet.run(
        f"CREATE CONNECTION brokers WITH (type = 'kafka', {brokers(kafka.address)})",
        over_connection("SOURCE", "s", topic),
        over_connection("TABLE", "t", topic),
        "CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM s",
    )
    topic.send([{"n": 1}])
    nowhere = f"{LOOPBACK}:{free_port()}"
    freshet.run("FLUSH", f"ALTER CONNECTION brokers SET ({brokers(nowhere)})")
    troubled = f"SELECT count(DISTINCT name) FROM freshet.sources WHERE error LIKE '%{nowhere}%'"
    eventually("both try the new address", lambda: freshet.value(troubled) == 2)

    topic.send([{"n": 2}])
    freshet.run(f"ALTER CONNECTION brokers CONNECTOR WITH ({brokers(kafka.address)})", "FLUSH")
    assert freshet.rows("SELECT *, (SELECT sum(n) FROM t) FROM total") == [(3, 3)]

    assert freshet.outcome("DROP CONNECTION brokers") == "2BP01"
    freshet.run("DROP CONNECTION brokers CASCADE")
    assert freshet.rows("SHOW TABLES") == freshet.rows("SHOW SOURCES") == []


def test_altering_a_secret_reaches_through_a_connection(freshet, kafka, registry):
    topic = kafka.create_topic()
    registry.login = ("app", "old")
    registry.register(f"{topic.name}-value", AVRO_ROW)
    freshet.run(
        "CREATE SECRET pw AS 'old'",
        f"CREATE CONNECTION brokers WITH (type = 'kafka', {brokers(kafka.address)})",
        f"""CREATE CONNECTION schemas WITH (
              type = 'schema_registry', schema.registry = '{registry.url}',
              schema.registry.username = 'app', schema.registry.password = SECRET pw)""",
        over_connection("TABLE", "t", topic, "AVRO (connection = schemas)"),
    )
    registry.login = ("app", "new")
    newer = registry.register(f"{topic.name}-value", AVRO_ROW | {"doc": "not yet fetched"})
    topic.send([framed(newer, b"\x0e")])
    troubled = "SELECT 1 FROM freshet.sources WHERE error IS NOT NULL"
    eventually("the old password fails", lambda: freshet.rows(troubled))

    freshet.run("ALTER SECRET pw AS 'new'", "FLUSH")
    assert freshet.rows("SELECT * FROM t") == [(7,)]
    assert freshet.rows("SELECT * FROM freshet.errors") == []


def test_a_connection_needs_usage_but_its_secrets_do_not(freshet, kafka):
    topic = kafka.create_topic()
    login = f"{brokers(kafka.address)}, properties.ssl.key.password = SECRET pw"
    freshet.run(
        "CREATE SECRET pw AS 'x'",
        f"CREATE CONNECTION brokers WITH (type = 'kafka', {login})",
        "CREATE ROLE ann IN ROLE pg_use_connectors",
        "GRANT CREATE ON SCHEMA public TO ann",
        "SET ROLE ann",
    )
    assert freshet.outcome(over_connection("TABLE", "t", topic)) == "42501"
    assert freshet.outcome("SHOW CREATE CONNECTION brokers") == "42501"
    freshet.run("RESET ROLE", "GRANT USAGE ON CONNECTION brokers TO ann", "SET ROLE ann")
    freshet.run(over_connection("TABLE", "t", topic))
    assert freshet.outcome(with_password(topic, "s", "SECRET pw")) == "42501"
    for option, state in {brokers(f"{LOOPBACK}:1"): "22023", "topic = 'other'": "0A000"}.items():
        assert freshet.outcome(f"ALTER TABLE t CONNECTOR WITH ({option})") == state
