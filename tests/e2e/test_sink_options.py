"""The options of sinks that leave the server: who may set them, and how they show and change."""

from lab.client import outcome
from lab.postgres import running_postgres
from lab.process import LOOPBACK
from lab.waiting import eventually

UPSERT = "UPSERT ENCODE JSON"
TABLE = "CREATE TABLE t (id int PRIMARY KEY, note text)"


def shown(freshet):
    [(_, statement)] = freshet.rows("SHOW CREATE SINK out")
    return statement


def test_show_create_gives_the_same_sink_again(freshet, kafka):
    topic = kafka.create_topic()
    freshet.run(TABLE)
    query = 'SINK out AS SELECT id AS "The, id", note FROM t'
    for form, options, expected in [
        (f"{UPSERT} KEY ENCODE TEXT", "primary_key = '\"The, id\"'", "KEY ENCODE TEXT"),
        ("PLAIN ENCODE JSON (force_append_only = 'true')", "", "force_append_only = 'true'"),
        (UPSERT, "primary_key = 'NOTE, \"The, id\"', snapshot = 'false'", "snapshot = 'false'"),
    ]:
        freshet.run(topic.declare(query, form, options))
        first = shown(freshet)
        assert expected in first
        freshet.run("DROP SINK out", first)
        assert shown(freshet) == first
        freshet.run("DROP SINK out")


def test_it_takes_the_right_to_connect_and_to_use_each_reference(freshet, kafka):
    topic = kafka.create_topic()
    freshet.run(
        TABLE,
        "CREATE ROLE ann LOGIN",
        "GRANT CREATE ON SCHEMA public TO ann",
        "GRANT SELECT ON t TO ann",
        "CREATE SECRET word AS 'hunter2'",
        f"""CREATE CONNECTION cluster
            WITH (type = 'kafka', properties.bootstrap.server = '{kafka.address}')""",
    )
    create = f"""CREATE SINK out FROM t
                 WITH (connector = 'kafka', connection = cluster, topic = '{topic.name}',
                       primary_key = 'id', properties.ssl.key.password = SECRET word)
                 FORMAT {UPSERT}"""
    with freshet.connect(user="ann") as ann:
        ann.execute("CREATE SINK nowhere FROM t WITH (connector = 'blackhole')")
        for grant in ["pg_use_connectors", "USAGE ON SECRET word", "USAGE ON CONNECTION cluster"]:
            assert outcome(ann, create) == "42501"
            freshet.run(f"GRANT {grant} TO ann")
        ann.execute(create)
    assert freshet.outcome("DROP SECRET word") == "2BP01"
    assert freshet.outcome("DROP CONNECTION cluster") == "2BP01"
    assert "SECRET public.word" in shown(freshet)

    freshet.run("ALTER SINK out CONNECTOR WITH (properties.ssl.key.password = 'hunter3')")
    assert freshet.outcome("ALTER SINK out CONNECTOR WITH (topic = 'other')") == "0A000"
    freshet.run("DROP SECRET word", "INSERT INTO t VALUES (1, 'a')", "FLUSH")
    assert len(list(topic.committed())) == 1
    assert "hunter" not in shown(freshet) + freshet.process.log.read_text()


def test_a_sink_waits_out_an_alter_to_the_wrong_target(freshet, postgres):
    def create(name, server):
        server.run(TABLE)
        freshet.run(
            f"""CREATE SINK {name} FROM t
                WITH (connector = 'postgres', host = '{LOOPBACK}', port = {server.port},
                      user = 'postgres', database = 'postgres', table = 't', primary_key = 'id')"""
        )

    move = "ALTER SINK out CONNECTOR WITH (port = {})"
    status = "SELECT status FROM freshet.sinks"
    freshet.run(TABLE)
    with running_postgres("fsync=off") as stranger:
        create("earlier", stranger)  # It leaves a table of positions there.
        freshet.run("DROP SINK earlier")
        create("out", postgres)
        freshet.run("INSERT INTO t VALUES (1, 'a')", "FLUSH")
        freshet.run(move.format(stranger.port), "INSERT INTO t VALUES (2, 'b')")
        eventually("it halts", lambda: freshet.value(status) == "halted")
        assert "no longer holds" in freshet.error("FLUSH").message_primary
        assert stranger.rows("TABLE t") == []

    freshet.run(move.format(postgres.port), "FLUSH")
    assert postgres.rows("SELECT id FROM t ORDER BY 1") == [(1,), (2,)]
    assert freshet.value(status) == "live"
