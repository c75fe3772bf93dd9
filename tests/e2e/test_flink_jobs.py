"""The statements of Flink's dialect: tables, jobs, statement sets, settings and their readers."""

import json
import os
import re
import subprocess

import psycopg
import pytest
from test_flink_kafka import DEBEZIUM, JSON, KEYED, UPSERTS, Tables

from lab.waiting import eventually

FLINK = "SET sql_dialect = 'flink'"
NOWHERE = "WITH ('connector' = 'blackhole')"
TIMED = "ts TIMESTAMP(3), WATERMARK FOR ts AS ts"
BY_MINUTE = """SELECT COUNT(*) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
               GROUP BY window_start, window_end"""


class Jobs(Tables):
    def numbers(self, name="t", values=(1, 2, 3)):
        topic = self.table(name, "n INT", JSON)
        topic.send([{"n": n} for n in values])
        return topic

    def values(self, topic):
        return [tuple(json.loads(value).values()) for _, value in self.written(topic)]

    def latest(self, topic):
        rows = {json.loads(key)["id"]: value for key, value in self.written(topic)}
        return {key: json.loads(value)["note"] for key, value in rows.items() if value}

    def jobs(self):
        return self.freshet.rows("SHOW JOBS")

    def state(self, statement):
        return self.freshet.error(statement).sqlstate

    def native(self, query, **settings):
        with self.freshet.connect(**settings) as connection:
            return sorted(connection.execute(query).fetchall())

    def notices(self, statement):
        seen = []
        with self.freshet.connect() as connection:
            connection.execute(FLINK)
            connection.add_notice_handler(lambda notice: seen.append(notice.message_primary))
            connection.execute(statement)
        return seen


@pytest.fixture
def flink(freshet, kafka):
    return Jobs(freshet, kafka)


def test_a_table_is_declared_without_a_broker_and_keeps_its_secrets(flink):
    login = 'org.apache.kafka.common.security.plain.PlainLoginModule required username="u" '
    flink.run(f"""
        CREATE TABLE Orders (
          id BIGINT NOT NULL COMMENT 'the key', twice AS id * 2, pos BIGINT METADATA FROM 'offset'
          VIRTUAL, {TIMED}, PRIMARY KEY (id) NOT ENFORCED
        ) WITH ('connector' = 'kafka', 'topic' = 'x', 'format' = 'debezium-json',
          'properties.bootstrap.servers' = '127.0.0.1:21600',
          'properties.security.protocol' = 'SASL_PLAINTEXT', 'properties.sasl.mechanism' = 'PLAIN',
          'properties.sasl.jaas.config' = '{login} password="hunter2hunter2";')""")
    flink.run("CREATE VIEW v AS SELECT id FROM Orders")
    flink.crash()
    assert flink.rows("SHOW TABLES") == [("Orders",), ("v",)]
    assert flink.rows("SHOW VIEWS") == [("v",)]
    described = flink.freshet.rows("DESCRIBE Orders")
    assert described[0] == ("id", "BIGINT", False, "PRI(id)", None, None, "the key")
    assert described[2][4] == "METADATA FROM 'offset' VIRTUAL"
    assert described[3][:2] + described[3][5:6] == ("ts", "TIMESTAMP(3) *ROWTIME*", "ts")
    [(_, text)] = flink.native('SHOW CREATE SOURCE "Orders"')
    assert "hunter2" not in text
    files = [path for path in flink.freshet.data.rglob("*") if path.is_file()]
    assert not [path for path in files if b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize(
    ("statement", "state"),
    [
        (f"CREATE TABLE t (n INT) {NOWHERE}", "42P07"),
        (f"CREATE TABLE u (n INT, n INT) {NOWHERE}", "42701"),
        (f"CREATE TABLE u (n INT, m AS n, PRIMARY KEY (m) NOT ENFORCED) {NOWHERE}", "42P16"),
        (f"CREATE TABLE u (n INT, WATERMARK FOR n AS n) {NOWHERE}", "42804"),
        ("CREATE TABLE u (n INT) WITH ('connector' = 'hbase')", "0A000"),
        ("CREATE TABLE u (n INT) WITH ('connector' = 'blackhole', 'x' = 'y')", "22023"),
        (f"CREATE TABLE u {NOWHERE} LIKE t (INCLUDING OPTIONS)", "42P16"),
        ("SELECT * FROM t", "0A000"),
        ("INSERT INTO t VALUES (1)", "42804"),
        ("INSERT INTO t VALUES (1, 2)", "42804"),
        ("INSERT INTO t VALUES (CAST(1 AS BIGINT), 'a')", "42804"),
        ("INSERT INTO t (s) VALUES ('a')", "23502"),
        ("INSERT INTO t (n, c) VALUES (1, 2)", "428C9"),
        ("DROP VIEW t", "42809"),
        ("DROP TEMPORARY TABLE t", "42P01"),
        ("STOP JOB 'none'", "42704"),
        ("END", "55000"),
        ("SET 'execution.runtime-mode' = 'batch'", "0A000"),
        ("SET 'table.exec.emit.allow-lateness' = '1 h'", "0A000"),
        ("SET 'table.exec.state.ttl' = 'soon'", "22023"),
    ],
)
def test_mistakes_are_refused(flink, statement, state):
    flink.run(f"CREATE TABLE t (n TINYINT NOT NULL, s STRING, c AS n + 1) {NOWHERE}")
    assert flink.state(statement) == state
    assert flink.jobs() == []


def test_like_merges_two_definitions(flink):
    flink.table("base", f"a AS n + 1, n INT, b AS n + 2, {TIMED}", JSON).send([{"n": 1}])
    flink.run(
        "CREATE TABLE more (b AS n * 10, c AS -n) LIKE base (OVERWRITING GENERATED)",
        "CREATE TABLE less LIKE base (EXCLUDING GENERATED)",
    )
    assert flink.rows("SELECT * FROM more") == [(2, 1, 10, None, -1)]
    assert flink.rows("SELECT * FROM less") == [(1, None)]
    assert flink.freshet.rows("DESCRIBE less")[1][5] == "ts"
    assert flink.state("CREATE TABLE twice (b AS n) LIKE base") == "42701"


def test_show_create_table_can_be_run_again(flink):
    columns = f"""`a``b` ROW<x INT> NOT NULL COMMENT 'it''s', c AS `a``b`.x + 1, {TIMED},
                  `offset` BIGINT METADATA VIRTUAL, id INT, PRIMARY KEY (id) NOT ENFORCED"""
    flink.table("base", columns, UPSERTS)
    flink.run("CREATE TABLE t LIKE base")
    [(_, text)] = flink.rows("SHOW CREATE TABLE t")
    flink.run("DROP TABLE t", text)
    assert flink.rows("SHOW CREATE TABLE t")[0][1] == text
    assert flink.rows("DESCRIBE t") == flink.rows("DESCRIBE base")


def test_a_computed_column_follows_the_zone_of_its_reader(flink):
    flink.table("t", "n BIGINT, shown AS FROM_UNIXTIME(n)", JSON).send([{"n": 0}])
    flink.run("SET 'table.local-time-zone' = 'Asia/Tokyo'")
    assert flink.rows("SELECT shown FROM t") == [("1970-01-01 09:00:00",)]


def test_an_update_is_a_delete_and_then_a_create(flink):
    source = flink.numbers(values=[])
    for name, grouping in {"total": "", "each": "GROUP BY MOD(n, 1)"}.items():
        sink = flink.table(f"`{name}`", "n BIGINT", DEBEZIUM)
        flink.run(f"INSERT INTO `{name}` SELECT SUM(n) FROM t {grouping}")
        for n in [5, -9, 7, -2]:
            source.send([{"n": n}])
            flink.run("FLUSH")
        operations = "".join(event[2] for event in flink.values(sink))
        assert re.fullmatch("c(dc){3,}", operations)


def test_a_job_waits_for_its_target(start_freshet, kafka, postgres):
    flink = Jobs(start_freshet("--max-backlog", "1M"), kafka)
    postgres.run("CREATE TABLE sink (note text)")
    source = flink.table("t", "note STRING", JSON)
    flink.run(
        f"""CREATE TABLE sink (note STRING) WITH ('connector' = 'jdbc', 'table-name' = 'sink',
            'url' = 'jdbc:postgresql://127.0.0.1:{postgres.port}/postgres?user=postgres')""",
        "INSERT INTO sink SELECT * FROM t",
    )
    postgres.run("ALTER TABLE sink RENAME TO away")
    notes = [{"note": os.urandom(500).hex()} for _ in range(700)]
    source.send(notes)
    waits = "SELECT 1 FROM freshet.jobs WHERE status = 'behind' AND error LIKE 'its target%'"
    eventually("it pauses", lambda: flink.native(waits) and flink.jobs()[0][2] == "RESTARTING")
    source.send(notes)
    assert "could not deliver" in flink.freshet.error("FLUSH").message_primary
    postgres.run("ALTER TABLE away RENAME TO sink")
    eventually("it goes on", lambda: flink.freshet.outcome("FLUSH") == "FLUSH")
    assert postgres.value("SELECT count(*) FROM sink") == 1400


def test_a_job_outlives_its_tables_and_a_crash(flink):
    source, sink = flink.kafka.create_topic(), flink.kafka.create_topic()
    for name, topic in {"t": source, "out": sink}.items():
        definition = flink.definition(f"`{name}`", "n INT", JSON, topic)
        flink.run(definition.replace("TABLE", "TEMPORARY TABLE"))
    source.send([{"n": n} for n in range(20_000)])
    flink.run(
        "CREATE TEMPORARY VIEW v AS SELECT n + 1 FROM t",
        "SET 'pipeline.name' = 'plus one'",
        "INSERT INTO `out` SELECT * FROM v",
    )
    flink.crash()
    source.send([{"n": 20_000}])
    assert flink.values(sink) == [(n + 1,) for n in range(20_001)]
    assert flink.rows("SHOW TABLES") == []
    assert flink.native("SELECT relname FROM pg_class WHERE relname IN ('t', 'out')") == []
    [(job, name, status, _)] = flink.jobs()
    assert (len(job), name, status) == (32, "plus one", "RUNNING")

    flink.run(f"STOP JOB '{job}'")
    source.send([{"n": -1}])
    flink.crash()
    assert len(flink.values(sink)) == 20_001
    assert flink.jobs() == flink.native("SELECT name FROM freshet.sources") == []


def test_each_job_has_its_own_start_and_options(flink):
    source, other = flink.numbers(), flink.numbers("u", [7])
    sink = flink.table("sink", "n BIGINT, via STRING", JSON)
    hints = {"new": "'scan.startup.mode' = 'latest-offset'", "other": f"'topic' = '{other.name}'"}
    flink.run("INSERT INTO sink SELECT n, 'all' FROM t")
    for via, hint in hints.items():
        flink.run(f"INSERT INTO sink (via, n) SELECT '{via}', n FROM t /*+ OPTIONS({hint}) */")
    flink.run("DROP TABLE t", "DROP TABLE sink")
    source.send([{"n": 4}])
    expected = [(1, "all"), (2, "all"), (3, "all"), (4, "all"), (4, "new"), (7, "other")]
    assert sorted(flink.values(sink)) == expected


def test_flush_follows_a_chain_of_jobs(flink):
    *_, last = (flink.table(name, "n INT", JSON) for name in "abc")
    flink.run(
        "INSERT INTO c SELECT n * 10 FROM b",
        "INSERT INTO b SELECT n + 1 FROM a",
        "INSERT INTO a VALUES (1), (NULL)",
    )
    assert flink.values(last) == [(20,), (None,)]
    assert [job[2] for job in flink.jobs()] == ["RUNNING", "RUNNING", "FINISHED"]


def test_only_the_last_finished_jobs_are_kept(flink):
    flink.run(f"CREATE TABLE t (n INT, at_time TIMESTAMP_LTZ(3)) {NOWHERE}")
    for n in range(25):
        flink.run(f"SET 'pipeline.name' = '{n}'", "INSERT INTO t VALUES (1, CURRENT_TIMESTAMP)")
    assert [int(job[1]) for job in flink.jobs()] == list(range(5, 25))


def test_a_null_for_a_required_column_is_set_aside(flink):
    flink.numbers(values=[1, None, 3])
    sink = flink.table("sink", "n INT NOT NULL", JSON)
    flink.run("INSERT INTO sink SELECT n FROM t")
    assert flink.values(sink) == [(1,), (3,)]
    [(relation, message)] = flink.native("SELECT relation, message FROM freshet.errors")
    assert relation == "sink"
    assert 'column "n"' in message


def test_an_appending_table_refuses_changes(flink):
    flink.numbers()
    flink.table("sink", "n BIGINT", JSON)
    assert flink.state("INSERT INTO sink SELECT COUNT(*) FROM t") == "42P17"
    assert flink.jobs() == []


def test_a_key_that_is_not_unique_holds_its_last_row(flink):
    flink.numbers(values=[5, 4, 3, 2])
    last = flink.table("latest", KEYED, UPSERTS)
    flink.run("INSERT INTO latest SELECT MOD(n, 2), CAST(n AS STRING) FROM t")
    assert flink.latest(last) == {0: "2", 1: "3"}

    users = flink.table("users", "name STRING, desk INT, PRIMARY KEY (name) NOT ENFORCED", UPSERTS)
    desks = flink.table("desks", KEYED, UPSERTS)
    flink.run("INSERT INTO desks SELECT desk, name FROM users")
    for name, desk, expected in [
        ("ann", 1, {1: {"ann"}}),
        ("bob", 1, {1: {"ann", "bob"}}),
        ("ann", 2, {1: {"bob"}, 2: {"ann"}}),
        ("bob", 3, {2: {"ann"}, 3: {"bob"}}),
    ]:
        users.send_keyed([({"name": name}, {"name": name, "desk": desk})])
        held = flink.latest(desks)
        assert held.keys() == expected.keys()
        assert all(held[key] in expected[key] for key in held)


def psql(freshet, script):
    command = ["psql", "-X", freshet.dsn]
    text = f"{FLINK};\n{script}"
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stderr


@pytest.mark.parametrize("opening", ["EXECUTE STATEMENT SET BEGIN", "BEGIN STATEMENT SET;"])
def test_a_set_in_pieces_makes_one_job_or_none(flink, opening):
    flink.numbers()
    sink = flink.table("sink", "n INT", JSON)
    good = "INSERT INTO sink SELECT n FROM t WHERE n = 1;"
    absent = "INSERT INTO sink SELECT n FROM t /*+ OPTIONS('topic' = 'absent topic') */;"
    for bad in ["INSERT INTO sink SELECT m FROM t;", "INSERT INTO sink SELEC 1;", absent]:
        for body in [bad + good, good + bad + good]:
            assert "ERROR" in psql(flink.freshet, f"{opening} {body} END;")
            assert flink.jobs() == []
    assert "ERROR" not in psql(flink.freshet, f"{opening} {good} {good} END;")
    assert flink.values(sink) == [(1,), (1,)]
    assert len(flink.jobs()) == 1
    assert flink.native("SELECT name FROM freshet.sources") == [("t",)]


def test_a_rollback_leaves_no_job(flink):
    flink.numbers()
    sink = flink.table("sink", "n INT", JSON)
    flink.run("BEGIN", "INSERT INTO sink SELECT n FROM t", "ROLLBACK")
    assert flink.values(sink) == flink.jobs() == []
    flink.run("BEGIN READ ONLY")
    assert flink.state("INSERT INTO sink VALUES (1)") == "25006"


def test_create_table_as_is_all_or_nothing(flink):
    flink.numbers()
    topic = flink.kafka.create_topic()
    definition = flink.definition("sink", "extra STRING", JSON, topic)
    assert flink.state(f"{definition} AS SELECT COUNT(*) FROM t") == "42P17"
    flink.run(f"{definition} AS SELECT n FROM t WHERE n > 2")
    assert flink.values(topic) == [(None, 3)]


def test_explain_starts_nothing(flink):
    flink.numbers()
    flink.run(f"CREATE TABLE sink (n BIGINT) {NOWHERE}")
    lines = [
        line for (line,) in flink.freshet.rows("EXPLAIN INSERT INTO sink SELECT SUM(n) FROM t")
    ]
    assert lines[0] == "Insert into sink"
    assert "Scan t" in lines[-1]
    assert flink.jobs() == []


def test_a_temporary_table_hides_a_permanent_one(flink):
    flink.numbers(values=[1])
    other = flink.numbers("u", [2])
    flink.run(flink.definition("t", "n INT", JSON, other).replace("TABLE", "TEMPORARY TABLE"))
    assert flink.rows("SELECT * FROM t") == [(2,)]
    assert flink.native("SELECT * FROM t") == [(1,)]
    assert flink.state("DROP TABLE t") == "42809"
    flink.run("DROP TEMPORARY TABLE t", "DROP TABLE t", "DROP TABLE IF EXISTS t")
    assert flink.rows("SHOW TABLES") == [("u",)]


def test_stored_tables_take_values_at_once_and_queries_as_jobs(flink):
    source = flink.numbers(values=[1, 2, 2])
    with flink.freshet.connect() as native:
        native.execute("CREATE TABLE counts (n int PRIMARY KEY, seen bigint)")
        native.execute("CREATE TABLE copied AS SELECT * FROM t")
        native.execute("INSERT INTO copied SELECT n * 10 FROM t WHERE n = 1")
    assert flink.rows("SELECT * FROM copied") == [(1,), (10,), (2,), (2,)]
    assert flink.freshet.outcome("INSERT INTO counts VALUES (9, 0)") == "INSERT 0 1"
    flink.run("INSERT INTO counts SELECT n, COUNT(*) FROM t GROUP BY n")
    source.send([{"n": 1}])
    flink.run("FLUSH")
    assert flink.rows("SELECT * FROM counts") == [(1, 2), (2, 2), (9, 0)]


def test_views_of_either_dialect_follow_a_table(flink):
    topic = flink.table("t", TIMED, JSON)
    topic.send([{"ts": "2024-01-01 00:00:10"}, {"ts": "2024-01-01 00:00:59.998"}])
    assert flink.rows(BY_MINUTE) == [(2,)]
    flink.run(f"CREATE MATERIALIZED VIEW closed AS {BY_MINUTE}")
    with flink.freshet.connect() as native:
        native.execute("CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM t")
    assert flink.native("SELECT * FROM closed") == []

    # A watermark promises no more rows at its own time, and this is the window's last.
    topic.send([{"ts": "2024-01-01 00:00:59.999"}])
    flink.crash()
    flink.run("FLUSH")
    assert flink.native("SELECT * FROM closed") == flink.native("SELECT * FROM total") == [(3,)]
    assert flink.state("DROP TABLE t") == "2BP01"
    with flink.freshet.connect() as native:
        native.execute("DROP TABLE t CASCADE")
    assert flink.native("SELECT name FROM freshet.sources") == []


def test_a_subscription_follows_a_table(flink):
    topic = flink.numbers(values=[1])
    with flink.freshet.connect() as connection:
        connection.execute(FLINK)
        connection.execute("BEGIN")
        connection.execute("DECLARE c CURSOR FOR SUBSCRIBE (SELECT n * 2 FROM t)")
        assert connection.execute("FETCH 1 c").fetchone()[1:] == (1, 2)
        topic.send([{"n": 5}])
        assert connection.execute("FETCH 1 c").fetchone()[1:] == (1, 10)


def test_a_view_is_bound_again_in_its_own_dialect(flink):
    with flink.freshet.connect() as native:
        native.execute('CREATE VIEW "Base" AS SELECT 1 AS n')
        flink.run("CREATE VIEW v AS SELECT IF(`n` > 1, 'many', 'lone') FROM Base")
        native.execute('ALTER VIEW "Base" RENAME TO "Other"')
        native.execute('CREATE OR REPLACE VIEW "Other" AS SELECT 2 AS n')
    assert flink.rows("SELECT * FROM v") == [("many",)]


def test_settings(flink):
    assert "no effect" in flink.notices("SET 'parallelism.default' = '4'")[0]
    local = "SELECT CAST(TO_TIMESTAMP_LTZ(0, 3) AS STRING)"
    for zone, time in {"Asia/Tokyo": "09:00", "GMT+05:30": "05:30"}.items():
        flink.run(f"SET 'table.local-time-zone' = '{zone}'")
        assert flink.freshet.value(local) == f"1970-01-01 {time}:00.000"
    flink.run("SET 'table.exec.state.ttl' = '1 h'")
    assert ("table.exec.state.ttl", "1 h") in flink.rows("SET")
    flink.run("RESET")
    assert flink.rows("SET") == [("table.local-time-zone", "UTC")]


def test_an_idle_partition_is_left_out_after_the_timeout(flink):
    topic = flink.table("t", TIMED, JSON, flink.kafka.create_topic(partitions=2))
    sink = flink.table("sink", "n BIGINT", JSON)
    flink.run("SET 'table.exec.source.idle-timeout' = '300 ms'", f"INSERT INTO sink {BY_MINUTE}")
    topic.send([{"ts": "2024-01-01 00:00:10"}], partition=0)

    def closes():
        topic.send([{"ts": "2024-01-01 00:05:00"}], partition=0)
        return flink.values(sink) == [(1,)]

    eventually("the window closes", closes)


def test_privileges(flink):
    flink.numbers()
    sink = flink.table("sink", "n INT", JSON)
    flink.run("INSERT INTO sink SELECT n FROM t WHERE n = 1")
    [(foreign, *_)] = flink.jobs()
    with flink.freshet.connect() as admin:
        admin.execute("CREATE ROLE guest LOGIN; GRANT CREATE ON SCHEMA public TO guest")
        with flink.freshet.connect(user="guest") as guest:
            guest.execute(FLINK)

            def refused(statement):
                with pytest.raises(psycopg.errors.InsufficientPrivilege):
                    guest.execute(statement)

            insert = "INSERT INTO sink SELECT n FROM t WHERE n = 2"
            for grant in ["INSERT ON sink", "SELECT ON t"]:
                refused(insert)
                admin.execute(f"GRANT {grant} TO guest")
            guest.execute(insert)
            refused(f"CREATE TABLE u (n INT) {NOWHERE}")
            refused("SELECT * FROM t /*+ OPTIONS('topic' = 'other') */")
            refused("DROP TABLE t")
            refused(f"STOP JOB '{foreign}'")
            assert sorted(flink.values(sink)) == [(1,), (2,)]
            [(own, *_)] = guest.execute("SHOW JOBS").fetchall()
            guest.execute(f"STOP JOB '{own}'")


def test_first_arrivals_keep_their_event_time(flink):
    topic = flink.table("e", f"id INT, pt AS PROCTIME(), {TIMED}", JSON)
    sent = [(1, "00:10"), (1, "00:20"), (2, "00:30"), (3, "01:00"), (4, "00:40")]
    topic.send([{"id": id_, "ts": f"2024-01-01 10:{at}"} for id_, at in sent])
    out = flink.table("o", "n BIGINT", JSON)
    flink.run(
        """CREATE VIEW t AS SELECT id, ts FROM
           (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY pt) AS n FROM e) WHERE n = 1""",
        f"INSERT INTO o {BY_MINUTE}",
        "FLUSH",
    )
    assert flink.values(out) == [(2,)]
    assert flink.native("SELECT row ->> 'id' FROM freshet.late_rows") == [("4",)]
