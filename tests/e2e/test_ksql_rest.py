"""ksqlDB's REST API. test_http.py has what all routes share."""

import json
import re
import socket
import subprocess
from contextlib import ExitStack, closing
from decimal import Decimal
from http.client import HTTPResponse
from pathlib import Path

import pytest

from lab.environments import environment_with
from lab.ksql import EARLIEST, Ksql, KsqlError, parse
from lab.process import LOOPBACK, free_port
from lab.waiting import eventually

LINES = "application/vnd.ksqlapi.delimited.v1"
MESSAGES = "application/vnd.ksql.v1+json"


@pytest.fixture
def declare(rest, kafka):
    """Creates a stream or a table over a new topic, which it gives."""

    def create(what):
        topic = kafka.create_topic()
        rest.run(f"CREATE {what} WITH (KAFKA_TOPIC='{topic.name}', FORMAT='JSON')")
        return topic

    return create


def refusal(rest, path, body, **headers):
    with pytest.raises(KsqlError) as raised:
        rest.call(path, body, headers)
    return raised.value


def text_of(rest, path, body, **headers):
    with rest.open(path, body, headers) as response:
        return response.headers["Content-Type"], response.read().decode()


def active_requests(server):
    return server.value(
        "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'HTTP' AND state = 'active'"
    )


def test_info_and_health(rest, kafka, start_freshet):
    info = rest.call("/info")["KsqlServerInfo"]
    assert info["kafkaClusterId"] == kafka.admin().list_topics(timeout=30).cluster_id
    assert (info["version"], info["serverStatus"]) == ("8.0.0", "RUNNING")
    assert rest.call("/healthcheck")["details"]["kafka"] == {"isHealthy": True}

    with socket.create_server((LOOPBACK, free_port())) as silent:
        alone = start_freshet("--kafka", f"{LOOPBACK}:{silent.getsockname()[1]}")
        with closing(Ksql(alone.http_port).connect()) as connection:
            connection.request("GET", "/healthcheck")
            response = connection.getresponse()
            assert (response.status, parse(response.read())["isHealthy"]) == (503, False)


def test_each_statement_has_its_entity(rest, kafka):
    topic = kafka.create_topic(partitions=2)
    create = (
        "CREATE STREAM sales (shop STRING KEY, price DECIMAL(4, 2), tags MAP<STRING, ARRAY<INT>>,"
        f" trace BYTES HEADER('t')) WITH (KAFKA_TOPIC='{topic.name}', VALUE_FORMAT='JSON');"
    )
    derive = (
        f"CREATE TABLE takings WITH (KAFKA_TOPIC='{topic.name}-sum') AS"
        " SELECT shop, COUNT(*) AS n FROM sales WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY shop;"
    )
    created, derived, described, tables, queries, topics = rest.run(
        create,
        "SET 'cache.max.bytes.buffering'='0'",
        derive,
        "INSERT INTO sales (shop) VALUES ('north')",
        "FLUSH",
        "DESCRIBE sales EXTENDED",
        "LIST TABLES",
        "SHOW QUERIES",
        "SHOW TOPICS",
    )
    assert (created["@type"], created["statementText"]) == ("currentStatus", create)
    assert created["commandId"] == "stream/`SALES`/create"
    assert derived["commandSequenceNumber"] > created["commandSequenceNumber"]
    query_id = derived["commandStatus"]["queryId"]

    source = described["sourceDescription"]
    shop, price, tags, trace = source["fields"]
    string = {"type": "STRING", "fields": None, "memberSchema": None}
    assert shop == {"name": "SHOP", "schema": string, "type": "KEY"}
    assert price["schema"]["parameters"] == {"precision": 4, "scale": 2}
    assert tags["schema"]["memberSchema"]["memberSchema"]["type"] == "INTEGER"
    assert (trace["type"], trace["headerKey"]) == ("HEADER", "t")
    assert (source["partitions"], source["extended"], source["statement"]) == (2, True, create)
    assert source["sourceConstraints"] == ["TAKINGS"]

    [running] = source["readQueries"]
    assert running in queries["queries"]
    assert (running["id"], running["statusCount"]) == (query_id, {"RUNNING": 1})
    assert any(table["name"] == "TAKINGS" and table["isWindowed"] for table in tables["tables"])
    assert {"name": topic.name, "replicaInfo": [1, 1]} in topics["topics"]

    rest.run(f"PAUSE {query_id}")
    explained = rest.entity(f"EXPLAIN {query_id}")["queryDescription"]
    assert (explained["state"], explained["windowType"]) == ("PAUSED", "TUMBLING")
    foreseen = rest.entity(f"EXPLAIN {derive}")["queryDescription"]
    for part in "sources", "sinks", "fields":
        assert foreseen[part] == explained[part]
    assert "sales" in foreseen["executionPlan"]
    rest.run("DROP TABLE takings DELETE TOPIC")


def test_a_warning_comes_with_its_entity(rest, kafka):
    name = f"{kafka.create_topic().name}-new"
    entity = rest.entity(f"CREATE STREAM anew (n INT) WITH (KAFKA_TOPIC='{name}', FORMAT='JSON')")
    assert "one partition" in entity["warnings"][0]["message"]
    rest.run("DROP STREAM anew DELETE TOPIC")


def test_an_error_says_where_it_is_and_what_was_done(rest):
    error = rest.error(
        "CREATE TYPE kept AS INT;\n/* é */ DESCRIBE nothing; CREATE TYPE lost AS INT"
    )
    assert (error.status, error.code, error.body["@type"]) == (400, 40001, "statement_error")
    assert error.message.startswith("line 2:18: ")
    assert error.body["statementText"] == "DESCRIBE nothing;"
    assert [entity["@type"] for entity in error.body["entities"]] == ["currentStatus"]

    assert rest.error("CREATE TYPE lost AS INT;\nSHOW STREAMS oops").message.startswith("line 2:14")
    assert rest.error("CREATE TYPE lost AS INT; SELECT * FROM t").code == 40002
    assert list(rest.entity("SHOW TYPES")["types"]) == ["KEPT"]
    for foreign in "BEGIN", "SET ROLE freshet", "SET sql_dialect = 'postgres'; DROP TABLE t":
        assert "cannot be sent over HTTP" in rest.error(foreign).message


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b'{"ksql": "\xff"}',
        b'{"ksql": "\\u0000"}',
        b"[" * 100_000,
        {"ksql": 1},
        {"ksql": "FLUSH;", "sql": "FLUSH;", "properties": []},
        {"ksql": "FLUSH;", "sql": "FLUSH;", "sessionVariables": {"v": {}}},
        {"ksql": "FLUSH;", "sql": "FLUSH;", "properties": {"auto.offset.reset": "soon"}},
    ],
    ids=range(10),
)
def test_a_bad_body_is_a_generic_error(rest, body):
    for path in "/ksql", "/query", "/query-stream", "/close-query", "/inserts-stream":
        error = refusal(rest, path, body)
        assert (error.code, error.body["@type"]) == (40000, "generic_error")


def test_properties_and_variables_last_for_one_request(rest):
    def ask(sql, **members):
        connection.request("POST", "/ksql", json.dumps({"ksql": sql, **members}))
        properties, variables = parse(connection.getresponse().read())
        listed = properties["properties"] + variables["variables"]
        return {entry["name"]: entry["value"] for entry in listed}

    limit, listings = "ksql.functions.collect_set.limit", "SHOW PROPERTIES; SHOW VARIABLES;"
    with closing(rest.connect()) as connection:
        before = ask(listings)
        changed = ask(
            "DEFINE b='${a}0'; SET 'auto.offset.reset'='latest';" + listings,
            streamsProperties={limit: 7, "processing.guarantee": "exactly_once_v2"},
            sessionVariables={"a": 4},
        )
        reset = "ksql.streams.auto.offset.reset"
        assert changed == before | {limit: "7", reset: "latest", "A": "4", "B": "40"}
        assert ask(listings) == before


def test_a_result_comes_in_the_form_that_is_accepted(rest, declare):
    declare("TABLE stock (item STRING PRIMARY KEY, n BIGINT)")
    rest.run("INSERT INTO stock VALUES ('bolt', 4)")
    sql = "SELECT * FROM stock;"
    header = {"queryId": "", "columnNames": ["ITEM", "N"], "columnTypes": ["STRING", "BIGINT"]}
    messages = [
        {"header": {"queryId": "", "schema": "`ITEM` STRING KEY, `N` BIGINT"}},
        {"row": {"columns": ["bolt", 4]}},
    ]

    def result(path, **headers):
        kind, text = text_of(rest, path, {"sql": sql, "ksql": sql}, **headers)
        text = re.sub(r"query_\d+", "", text)
        return kind, list(map(json.loads, text.splitlines())) if kind == LINES else json.loads(text)

    items = [header, ["bolt", 4]]
    assert result("/query") == ("application/json", messages)
    assert result("/query-stream") == result("/query", Accept=LINES) == (LINES, items)
    assert result("/query-stream", Accept="application/json") == ("application/json", items)
    assert result("/query-stream", Accept=MESSAGES) == (MESSAGES, messages)
    assert refusal(rest, "/query-stream", {"sql": sql}, Accept="text/csv").status == 406
    for other in "SHOW TABLES;", sql * 2:
        assert refusal(rest, "/query-stream", {"sql": other}).code == 40001
    assert rest.error("SELECT\n  nope FROM stock").message.startswith("line 2:3: ")


def test_every_type_goes_in_and_comes_out_as_json(rest, declare):
    values = {
        "BOOLEAN": True,
        "BIGINT": -(2**63),
        "DOUBLE": 1e-9,
        "DECIMAL(4, 2)": 2.25,
        "STRING": 'say "é"\n',
        "BYTES": "AP8=",
        "DATE": "2024-02-29",
        "TIME": "09:30:05",
        "TIMESTAMP": "2024-02-29T09:30:00.500",
        "ARRAY<ARRAY<INT>>": [[1, None], []],
        "MAP<STRING, DATE>": {"due": "2025-01-01"},
        "STRUCT<a INT, `b` STRING>": {"A": None, "b": "x"},
    }
    declare(f"STREAM kinds ({', '.join(f'c{i} {kind}' for i, kind in enumerate(values))})")
    row = {f"c{i}": value for i, value in enumerate(values.values())}
    text_of(rest, "/inserts-stream", f'{{"target":"kinds"}}\n{json.dumps(row)}\n{{}}'.encode())
    wanted = [parse(json.dumps(list(values.values())).encode()), [None] * len(values)]
    with rest.push("SELECT * FROM kinds") as query:
        assert (query.rest(), query.final_message) == (wanted, "Query Completed")
    assert str(rest.pull("SELECT CAST(2.5 AS DECIMAL(4, 2)) FROM kinds LIMIT 1")[0][0]) == "2.50"


def test_look_ups_on_one_connection_follow_their_keys_and_the_catalog(ksql_server, rest, declare):
    declare("TABLE seats (hall STRING PRIMARY KEY, seat INT PRIMARY KEY, guest STRING)")
    rows = [("'a'", 1, "ann"), ("'a'", 20, "bo"), ("'it''s'", 1, "cy"), ("''", 0, "di")]
    rest.run(*(f"INSERT INTO seats VALUES ({hall}, {n}, '{guest}')" for hall, n, guest in rows))
    ksql_server.run("CREATE USER usher", "GRANT SELECT ON seats TO usher")
    usher = Ksql(rest.port, login="usher:")

    def guests(hall, seat, rest_of_text=";"):
        sql = f"SELECT guest, seat + 1 FROM seats WHERE hall = {hall} AND seat = {seat}"
        body = {"sql": sql + rest_of_text, "sessionVariables": {"h": "a"}}
        connection.request("POST", "/query-stream", json.dumps(body), usher.headers)
        response = connection.getresponse()
        lines = response.read().splitlines()
        return [parse(line) for line in lines[1:]] if response.status == 200 else response.status

    with closing(usher.connect()) as connection:
        for hall, seat, guest in rows * 2:
            assert guests(hall, seat) == [[guest, seat + 1]]
        assert guests("'${h}'", 1) == guests("'a'", "1.0") == [["ann", 2]]
        for seat in 2, -1, 2**32 + 1, "1.5":
            assert guests("'a'", seat) == []
        assert guests("'a'", 1, " AND guest = 'bo';") == []
        assert guests("'a'", 20, " AND guest = 'bo';") == [["bo", 21]]
        rest.run("INSERT INTO seats VALUES ('a', 1, 'ed')")
        assert guests("'a'", 1) == [["ed", 2]]
        ksql_server.run("REVOKE SELECT ON seats FROM usher")
        assert guests("'a'", 1) == 403


def test_a_push_query_sends_changes_until_it_is_closed(ksql_server, rest, declare):
    declare("TABLE lamps (room STRING PRIMARY KEY, lux INT)")
    rest.run("INSERT INTO lamps VALUES ('hall', 1)")
    ksql_server.run("CREATE USER stranger")
    with rest.push("SELECT * FROM lamps EMIT CHANGES") as query:
        assert query.schema == "`ROOM` STRING, `LUX` INTEGER"
        assert query.take(1) == [["hall", 1]]
        rest.run("DELETE FROM lamps WHERE room = 'hall'")
        assert query.changes(1) == [(["hall", None], True)]

        closing_body = {"queryId": query.id}
        stranger = Ksql(rest.port, login="stranger:")
        assert refusal(stranger, "/close-query", closing_body).status == 400
        assert stranger.error("SELECT * FROM lamps EMIT CHANGES").status == 403
        assert rest.call("/close-query", closing_body) is None
        assert (query.rest(), query.final_message) == ([], "Query Completed")
    assert refusal(rest, "/close-query", closing_body).status == 400


def test_a_push_query_ends_at_its_limit_with_its_client_or_with_an_error(
    ksql_server, rest, declare
):
    declare("STREAM beeps (n INT)").send([{"n": 1}, {"n": 2}, {"n": 3}])
    with rest.push("SELECT n FROM beeps EMIT CHANGES LIMIT 2") as query:
        assert (query.rest(), query.final_message) == ([[1], [2]], "Limit Reached")

    with rest.push("SELECT n FROM beeps EMIT CHANGES") as query:
        assert active_requests(ksql_server) == 1
    eventually("the query ends", lambda: active_requests(ksql_server) == 0)
    assert refusal(rest, "/close-query", {"queryId": query.id}).status == 400

    ksql_server.run("CREATE USER hasty SUPERUSER", "ALTER USER hasty SET statement_timeout = 1500")
    hasty = Ksql(rest.port, login="hasty:")
    with pytest.raises(KsqlError, match="statement timeout"):
        hasty.pull("SELECT n FROM beeps EMIT CHANGES")
    rest.run("DROP STREAM beeps")


def test_open_push_queries_are_limited_and_do_not_hold_up_a_stop(start_freshet, kafka):
    server = start_freshet("--kafka", kafka.address)
    ksql, topic = Ksql(server.http_port), kafka.create_topic()
    ksql.run(f"CREATE STREAM s (n INT) WITH (KAFKA_TOPIC='{topic.name}', FORMAT='JSON')")
    with ExitStack() as queries:
        ids = [
            queries.enter_context(ksql.push("SELECT n FROM s EMIT CHANGES")).id for _ in range(100)
        ]
        assert ksql.error("SELECT n FROM s EMIT CHANGES").code == 42900
        ksql.call("/close-query", {"queryId": ids[0]})
        eventually("one ends", lambda: active_requests(server) == 99)
        queries.enter_context(ksql.push("SELECT n FROM s EMIT CHANGES"))
        server.restart()


def test_a_reader_that_pauses_holds_back_only_itself_and_loses_nothing(rest, declare):
    count, padding = 2000, "x" * 10_000
    declare("STREAM bulk (n INT, pad STRING)").send({"n": n, "pad": padding} for n in range(count))
    with rest.push("SELECT n, pad FROM bulk EMIT CHANGES") as paused:
        assert len(rest.pull(f"SELECT n, pad FROM bulk EMIT CHANGES LIMIT {count}")) == count
        rest.run("INSERT INTO bulk VALUES (-1, '')")
        assert [n for n, _ in paused.take(count + 1)] == [*range(count), -1]


def test_inserts_are_answered_while_the_request_is_open(rest, declare):
    declare("TABLE scores (player STRING PRIMARY KEY, `Points` DECIMAL(3, 1))")

    def send(text):
        client.sendall(b"%x\r\n%s\r\n" % (len(text), text))

    with socket.create_connection((LOOPBACK, rest.port), 30) as client:
        client.sendall(b"POST /inserts-stream HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n")
        send(b'{"target": "scores"}\n')
        with closing(HTTPResponse(client)) as response:
            response.begin()
            send(b'{"player": "ann", "`Points`"')
            send(b': 1.5, "rowtime": 77}\n')
            assert parse(response.readline()) == {"status": "ok", "seq": 0}
            assert rest.pull("SELECT *, ROWTIME FROM scores") == [["ann", Decimal("1.5"), 77]]

            bad = [{"`Points`": 1}, {"player": "x", "points": 1}, {"player": "x", "`Points`": 1.25}]
            bad += [[], {"player": "x" * 2**21}]
            send("\n".join(map(json.dumps, [*bad, {"player": "bo"}])).encode())
            send(b"")
            answers = [parse(line) for line in response]
    assert [answer["seq"] for answer in answers] == [1, 2, 3, 4, 5, 6]
    assert [answer["status"] for answer in answers] == ["error"] * 5 + ["ok"]
    assert sorted(rest.pull("SELECT player FROM scores")) == [["ann"], ["bo"]]
    assert "NOBODY" in refusal(rest, "/inserts-stream", {"target": "nobody"}).message


def test_print_sends_lines_as_records_come(ksql_server, rest, kafka):
    topic = kafka.create_topic()
    topic.send_keyed([(b"\0\0\0\7", {"n": 1}), ("k", None)], timestamp_ms=86_400_500)
    with rest.open("/query", {"ksql": f"PRINT '{topic.name}' FROM BEGINNING;"}) as response:
        time = "rowtime: 1970/01/02 00:00:00.500 Z"
        assert response.readline().decode() == f'{time}, key: 7, value: {{"n": 1}}, partition: 0\n'
        assert response.readline().decode() == f"{time}, key: k, value: <null>, partition: 0\n"
    eventually("it ends", lambda: active_requests(ksql_server) == 0)
    with rest.open("/query-stream", {"sql": f"PRINT '{topic.name}' LIMIT 1;"}) as response:
        topic.send([b"\0\xffz"])
        assert b"value: \\x00\\xffz," in response.read().lower()


def test_http2_streams_are_independent(ksql_server, rest, declare):
    declare("STREAM wide (pad STRING)").send([{"pad": "x" * 10_000}] * 200)
    request = {"sql": "SELECT pad FROM wide EMIT CHANGES;", "properties": EARLIEST}
    assert run_client("http2_streams.py", rest, json.dumps(request)) == {"info": 200, "rows": 200}
    eventually("the queries end", lambda: active_requests(ksql_server) == 0)


def run_client(name, rest, *arguments):
    python = environment_with("ksql-python-ng==0.29.0.1", "httpx[http2]==0.27.2") / "bin/python"
    command = [python, Path(__file__).parent / "clients" / name, f"http://{LOOPBACK}:{rest.port}"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, env={})
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_published_client_inserts_pulls_pushes_and_closes(rest, declare):
    declare("STREAM pings (host STRING KEY, ms INT)")
    assert run_client("ksqldb_client.py", rest) == {
        "version": "8.0.0",
        "acks": [{"status": "ok", "seq": 0}, {"status": "ok", "seq": 1}],
        "pulled": [{"HOST": "a", "MS": 1}, {"HOST": "b", "MS": 2}],
        "pushed": [[1], [2]],
        "closed": True,
        "after": "",
    }
