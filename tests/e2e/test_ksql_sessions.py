"""ksqlDB's dialect on the PostgreSQL port: queries, listings, properties and variables."""

import json
from contextlib import closing
from datetime import datetime

import psycopg
import pytest

from lab.ksql import Ksql

RESET = "ksql.streams.auto.offset.reset"


@pytest.fixture
def session(ksql_server):
    with ksql_server.connect(options="-c sql_dialect=ksql") as connection:
        yield connection


def over(topic):
    return f"WITH (KAFKA_TOPIC='{topic.name}', VALUE_FORMAT='JSON')"


def rows(session, sql, **how):
    return session.execute(sql, **how).fetchall()


def refusal(session, sql):
    with pytest.raises(psycopg.Error) as raised:
        session.execute(sql)
    return raised.value.diag


def test_a_pull_query_can_be_prepared_and_described(session, kafka):
    columns = "id STRING PRIMARY KEY, `Size` INT, place STRUCT<x INT>, tags ARRAY<STRING>"
    session.execute(f"CREATE TABLE crates ({columns}) {over(kafka.create_topic())}", prepare=True)
    for size in 1, 2:
        insert = f"INSERT INTO crates VALUES ('a', {size}, STRUCT(x := 7), ARRAY['t'])"
        assert session.execute(insert, prepare=True).statusmessage == "INSERT 0 1"
        for how in {}, {"prepare": True}, {"binary": True}:
            cursor = session.execute("SELECT * FROM crates WHERE id = 'a'", **how)
            assert [column.name for column in cursor.description] == ["id", "Size", "place", "tags"]
            assert cursor.fetchall() == [("a", size, {"X": 7}, ["t"])]
    pushed = rows(session, "SELECT place FROM crates EMIT CHANGES LIMIT 1")
    assert pushed == [({"X": 7},)]


def test_a_push_query_streams_until_it_is_cancelled(session, rest, kafka):
    topic = kafka.create_topic()
    topic.send([{"n": 1}])
    session.execute(f"CREATE STREAM drips (n INT) {over(topic)}")
    session.execute("SET 'auto.offset.reset'='earliest'")
    assert rows(session, "SELECT n FROM drips EMIT CHANGES LIMIT 1") == [(1,)]
    with closing(session.cursor().stream("SELECT n * 10 FROM drips EMIT CHANGES")) as pushed:
        assert next(pushed) == (10,)
        rest.run("INSERT INTO drips VALUES (2)")
        assert next(pushed) == (20,)
        session.cancel()
        with pytest.raises(psycopg.errors.QueryCanceled):
            next(pushed)
    session.execute("DROP STREAM drips")


def test_each_statement_of_a_message_commits_by_itself(ksql_server):
    with ksql_server.connect() as session:
        script = "SET sql_dialect = 'ksql'; CREATE TYPE pair AS ARRAY<INT>; DROP STREAM missing"
        assert refusal(session, script).sqlstate == "42P01"
        assert rows(session, "SHOW TYPES") == [("PAIR", "ARRAY<INTEGER>")]


def test_listings_are_rows(session, kafka):
    topic = kafka.create_topic(partitions=3)
    session.execute(f"CREATE STREAM taps (card STRING KEY, gate INT) {over(topic)}")
    derive = f"CREATE STREAM exits WITH (KAFKA_TOPIC='{topic.name}-out') AS SELECT * FROM taps;"
    session.execute(derive)
    for how in {}, {"prepare": True}:
        assert ("TAPS", topic.name, "KAFKA", "JSON", "false") in rows(
            session, "LIST STREAMS", **how
        )
        assert rows(session, "DESCRIBE taps", **how) == [
            ("CARD", "STRING KEY"),
            ("GATE", "INTEGER"),
        ]
    [(query_id, *rest)] = rows(session, "SHOW QUERIES")
    assert rest == ["RUNNING", "EXITS", f"{topic.name}-out", derive]
    assert ("read by", query_id) in rows(session, "DESCRIBE taps EXTENDED")
    assert derive in [row[-1] for row in rows(session, "SHOW STREAMS EXTENDED")]
    assert (topic.name, "3", "1") in rows(session, "SHOW TOPICS")
    kinds = dict(rows(session, "SHOW FUNCTIONS"))
    assert [kinds[name] for name in ("LEN", "SUM", "EXPLODE")] == ["SCALAR", "AGGREGATE", "TABLE"]
    for subject in query_id, "SELECT gate FROM taps", "SELECT gate FROM taps EMIT CHANGES":
        assert "taps" in rows(session, f"EXPLAIN {subject}")[-1][0]
    assert refusal(session, "EXPLAIN INSERT INTO taps VALUES ('a', 1)").sqlstate == "0A000"
    session.execute("DROP STREAM exits DELETE TOPIC")


def test_print_gives_a_row_for_each_record(session, kafka):
    topic = kafka.create_topic()
    topic.send_keyed([(f"k{n}", f"v{n}") for n in range(5)], timestamp_ms=1000)
    time = datetime(1970, 1, 1, 0, 0, 1)
    printed = rows(session, f"PRINT '{topic.name}' FROM BEGINNING INTERVAL 2 LIMIT 2")
    assert printed == [(time, "k0", "v0", 0, 0), (time, "k2", "v2", 0, 2)]
    with closing(session.cursor().stream(f"PRINT '{topic.name}' FROM BEGINNING")) as endless:
        assert [next(endless)[1] for _ in range(5)] == ["k0", "k1", "k2", "k3", "k4"]
        session.cancel()
        with pytest.raises(psycopg.errors.QueryCanceled):
            next(endless)
    assert refusal(session, f"PRINT '{topic.name}-missing'").sqlstate == "42704"


def test_print_decodes_what_registered_schemas_wrote(start_freshet, kafka, registry):
    server = start_freshet("--kafka", kafka.address, "--schema-registry", registry.url)
    with server.connect(options="-c sql_dialect=ksql") as session:
        for form in "AVRO", "PROTOBUF", "JSON_SR":
            name = kafka.create_topic().name
            session.execute(
                f"CREATE STREAM s_{form} (id BIGINT KEY, word STRING, n INT)"
                f" WITH (KAFKA_TOPIC='{name}', VALUE_FORMAT='{form}');"
                f" INSERT INTO s_{form} VALUES (1700000000000, 'é', -2)"
            )
            [(_, key, value, _, _)] = rows(session, f"PRINT '{name}' FROM BEGINNING LIMIT 1")
            assert (key, json.loads(value)) == ("1700000000000", {"WORD": "é", "N": -2})


def test_a_role_can_have_defaults_for_properties(ksql_server):
    ksql_server.run("CREATE USER early", f"ALTER USER early SET {RESET} = 'earliest'")
    early = Ksql(ksql_server.http_port, login="early:")
    listed = early.entity("SHOW PROPERTIES")["properties"]
    assert {"name": RESET, "scope": "KSQL", "value": "earliest"} in listed


def test_properties_are_checked_kept_and_unset(session):
    def properties():
        return dict(rows(session, "SHOW PROPERTIES"))

    before = properties()
    session.execute("SET 'auto.offset.reset'='earliest'; SET 'ksql.streams.num.stream.threads'='4'")
    assert properties() == before | {RESET: "earliest"}
    session.execute(f"UNSET '{RESET}'")
    assert properties() == before
    refusals = {
        "'auto.offset.reset'='first'": "22023",
        "'ksql.functions.collect_list.limit'='0'": "22023",
        "'ksql.persistence.default.format.value'='XML'": "22023",
        "'ksql.fail.on.deserialization.error'='true'": "0A000",
        "'auto.offset.rest'='earliest'": "0A000",
    }
    assert {text: refusal(session, f"SET {text}").sqlstate for text in refusals} == refusals


def test_variables_are_replaced_as_text(session, kafka):
    topic = kafka.create_topic()
    session.execute(
        f"DEFINE name='memo'; DEFINE Topic='{topic.name}'; DEFINE note='it''s; `${{name}}`';"
        " CREATE STREAM ${name}s (`${note}` STRING) WITH (KAFKA_TOPIC='${TOPIC}', FORMAT='JSON');"
        " /* ${nothing} */ INSERT INTO ${name}s VALUES ('${note} ${nothing} $${name}')"
    )
    cursor = session.execute("SELECT * FROM ${name}s", prepare=True)
    assert cursor.description[0].name == "it's; `memo`"
    assert cursor.fetchall() == [("it's; `memo` ${nothing} ${name}",)]

    assert refusal(session, "UNDEFINE name; DESCRIBE ${name}").sqlstate == "42P02"
    for value in "memos; DROP STREAM memos", "memos --", "`memos":
        error = refusal(session, f"DEFINE v='{value}'; DESCRIBE ${{v}}")
        assert "outside quotes" in error.message_primary
    doubling = "DEFINE v='ab';" + "DEFINE v='${v}${v}';" * 40
    assert refusal(session, doubling).sqlstate == "54000"

    session.execute("UNDEFINE note; UNDEFINE topic")
    assert rows(session, "SHOW VARIABLES") == [("NAME", "memo")]
    cursor = session.execute("SET sql_dialect = 'postgres'; SELECT '${name}'")
    assert cursor.nextset() and cursor.fetchall() == [("${name}",)]


def test_a_role_sees_and_reads_only_what_it_may(ksql_server, session, kafka):
    topic = kafka.create_topic()
    session.execute(f"CREATE TABLE wages (id STRING PRIMARY KEY, pay INT) {over(topic)}")
    session.execute("INSERT INTO wages VALUES ('ann', 9)")
    ksql_server.run("CREATE USER clerk")
    reads = ["SELECT pay FROM wages", "SELECT pay FROM wages EMIT CHANGES LIMIT 1"]
    others = ["DESCRIBE wages", "EXPLAIN SELECT pay FROM wages"]
    with ksql_server.connect(user="clerk", options="-c sql_dialect=ksql") as clerk:
        for sql in *reads, *others, "SHOW TOPICS", f"PRINT '{topic.name}'":
            assert refusal(clerk, sql).sqlstate == "42501", sql
        assert rows(clerk, "SHOW TABLES") == []
        ksql_server.run("GRANT SELECT ON wages TO clerk")
        assert [rows(clerk, sql) for sql in reads] == [[(9,)], [(9,)]]
        assert [name for name, *_ in rows(clerk, "SHOW TABLES")] == ["WAGES"]


def test_a_read_only_session_changes_nothing(session):
    session.execute("SET default_transaction_read_only = on")
    session.execute("DEFINE v='1'; SHOW STREAMS")
    for sql in "CREATE TYPE t AS INT", "INSERT INTO s VALUES (1)", "TERMINATE ALL":
        assert refusal(session, sql).sqlstate == "25006"


def test_others_see_no_secret_of_a_statement(ksql_server, session):
    shown = f"SELECT query FROM pg_stat_activity WHERE pid = {session.info.backend_pid}"
    assert "hunter2" not in refusal(session, "SET 'sasl.jaas.config'='hunter2'").message_primary
    assert ksql_server.value(shown) == "SET <hidden>"
    session.execute("DEFINE password='hunter2'")
    assert "hunter2" not in ksql_server.value(shown)
