"""ksqlDB's statements that define streams, tables, types and queries, or write records."""

import json
import socket
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from ksql_scripts import Script, script_on

from lab.freshet import binary
from lab.waiting import eventually

TRIPS = "STREAM trips (rider STRING KEY, km INT)"
BIKES = "TABLE bikes (id STRING PRIMARY KEY, dock STRING)"
TOTALS = "TABLE totals AS SELECT rider, SUM(km) AS km FROM trips {} GROUP BY rider"
NEW = "KAFKA_TOPIC='new', VALUE_FORMAT='JSON'"


def ride(ksql, *trips):
    ksql.run(*(f"INSERT INTO trips VALUES ('{rider}', {km})" for rider, km in trips))


def test_without_a_cluster_the_error_names_the_flag(freshet, kafka):
    assert "--kafka" in Script(freshet, kafka).refusal(f"CREATE {TRIPS} WITH ({NEW})")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("sasl.password hunter2", "line 1"),
        ("# Ours\ngroup.id = mine", "group.id"),
        ("security.protocl=SSL", "security.protocl"),
        ("sasl.jaas.config=a.PlainLoginModule required \\\n password='hunter2';", "jaas"),
    ],
)
def test_bad_client_properties_stop_the_start_and_are_not_quoted(tmp_path, kafka, text, complaint):
    (tmp_path / "client").write_text(text)
    flags = ["--kafka", kafka.address, "--kafka-properties", tmp_path / "client"]
    ended = subprocess.run(
        [binary(), "serve", "--data", tmp_path / "data", *flags],
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert ended.returncode != 0
    assert complaint in ended.stderr and "hunter2" not in ended.stderr


def test_topics_are_made_as_stated_and_inherited(ksql):
    ksql.declare(TRIPS, "trips", ", PARTITIONS=3, REPLICAS=1, RETENTION_MS=7200000")
    windows = "WINDOW TUMBLING (SIZE 1 HOUR, RETENTION 3 DAYS, GRACE PERIOD 1 HOUR)"
    ksql.run(
        "CREATE STREAM far AS SELECT * FROM trips WHERE km > 9",
        "CREATE " + TOTALS.replace(" AS", " WITH (PARTITIONS=2) AS", 1).format(""),
        "CREATE " + TOTALS.replace("totals", "hourly").format(windows),
    )
    assert ksql.topics() == {"trips": 3, "FAR": 3, "TOTALS": 2, "HOURLY": 3}
    assert ksql.settings("FAR", "cleanup.policy", "retention.ms") == ["delete", "7200000"]
    assert ksql.settings("TOTALS", "cleanup.policy") == ["compact"]
    assert ksql.settings("HOURLY", "cleanup.policy", "retention.ms") == [
        "compact,delete",
        str(3 * 86_400_000),
    ]
    again = "CREATE STREAM again (n INT) WITH (KAFKA_TOPIC='trips', FORMAT='JSON', {})"
    for option in ["PARTITIONS=2", "REPLICAS=2", "RETENTION_MS=5"]:
        assert "already exists with" in ksql.refusal(again.format(option))
    ksql.run(again.format("PARTITIONS=3, RETENTION_MS=7200000"))


def test_formats_are_inherited_but_bare_values_are_not(ksql):
    ksql.run(
        """CREATE STREAM docks (city STRING KEY, nr INT KEY, free INT, note STRING) WITH (
           KAFKA_TOPIC='docks', FORMAT='DELIMITED', KEY_DELIMITER='/', VALUE_DELIMITER='TAB')""",
        "CREATE STREAM same AS SELECT * FROM docks",
        """CREATE STREAM bare WITH (VALUE_FORMAT='JSON', WRAP_SINGLE_VALUE=false)
           AS SELECT city, nr, free FROM docks""",
        "CREATE STREAM wrapped WITH (KEY_FORMAT='JSON') AS SELECT * FROM bare",
        "INSERT INTO docks VALUES ('Gent', 4, 11, 'shady')",
    )
    assert ksql.raw("docks") == ksql.raw("SAME") == [(b"Gent/4", b"11\tshady")]
    assert ksql.raw("BARE") == [(b"Gent/4", b"11")]
    assert ksql.raw("WRAPPED") == [(b'{"CITY":"Gent","NR":4}', b'{"FREE":11}')]


def test_what_cannot_be_created_is_refused_and_leaves_nothing(ksql):
    ksql.declare(TRIPS, "trips")
    ksql.declare(BIKES, "bikes")
    options = {
        "PARTITION=2": 'no option "PARTITION"',
        "PARTITIONS=0": "invalid value for option PARTITIONS",
        "PARTITIONS=1, partitions=1": "more than once",
        "FORMAT='JSON'": "both FORMAT and VALUE_FORMAT",
        "KEY_FORMAT='XML'": "invalid value for option KEY_FORMAT",
        "KEY_FORMAT='AVRO'": "--schema-registry",
        "VALUE_DELIMITER=';'": "JSON has no option",
        "VALUE_SCHEMA_ID=3": "JSON has no option",
        "WRAP_SINGLE_VALUE=false": "exactly one value column",
        "TIMESTAMP='c'": 'column "C" of option TIMESTAMP',
        "TIMESTAMP_FORMAT='yyyy'": "needs option TIMESTAMP",
        "WINDOW_TYPE='HOPPING'": "need option WINDOW_SIZE",
        "WINDOW_TYPE='SESSION', WINDOW_SIZE='1 hour'": "TUMBLING or HOPPING",
        "CUTOVER_GROUP='old'": "no option",
    }
    statements = {
        f"STREAM x (k STRING KEY, a INT, b INT) WITH ({NEW}, {option})": complaint
        for option, complaint in options.items()
    } | {
        "STREAM x (a INT) WITH (VALUE_FORMAT='JSON')": "KAFKA_TOPIC is required",
        "STREAM x (a INT) WITH (KAFKA_TOPIC='new')": "VALUE_FORMAT is required",
        "STREAM x (a INT) WITH (KAFKA_TOPIC='a b', FORMAT='JSON')": "topic",
        f"STREAM x WITH ({NEW})": "has no columns",
        f"STREAM x (a INT, A INT) WITH ({NEW})": 'already has a column "A"',
        f"STREAM x (rowtime BIGINT) WITH ({NEW})": "pseudo-column",
        f"STREAM x (a INT PRIMARY KEY) WITH ({NEW})": "KEY in a stream",
        f"STREAM x (a STRING HEADER('h')) WITH ({NEW})": "must have type BYTES",
        f"STREAM x (a BYTES HEADER('h'), b BYTES HEADER('h')) WITH ({NEW})": "the same header",
        f"TABLE x (a INT) WITH ({NEW})": "needs a PRIMARY KEY",
        f"TABLE x (k INT PRIMARY KEY, a INT) WITH ({NEW}, RETENTION_MS=9)": "without windows",
        f"TABLE trips (k INT PRIMARY KEY) WITH ({NEW})": 'stream "TRIPS" already exists',
        "STREAM x AS SELECT * FROM bikes": "a stream from a query that gives a table",
        "TABLE x AS SELECT * FROM trips": "a table from a query that gives a stream",
    }
    for statement, complaint in statements.items():
        assert complaint in ksql.refusal("CREATE " + statement), statement
    assert set(ksql.topics()) == {"trips", "bikes"}
    assert ksql.queries() == []


def test_columns_come_from_the_registry_and_a_failure_deletes_its_topic(
    start_freshet, kafka, registry
):
    registry.login = ("ann", "hunter2")
    url = registry.url.replace("//", "//ann:hunter2@")
    ksql = Script(start_freshet("--kafka", kafka.address, "--schema-registry", url), kafka)
    create = "CREATE STREAM trips (rider STRING KEY) WITH (KAFKA_TOPIC='t', VALUE_FORMAT='AVRO')"
    assert "no schema for the values" in ksql.refusal(create)
    fields = [{"name": "km", "type": ["null", "int"]}]
    registry.register(f"{ksql.prefix}t-value", {"type": "record", "name": "T", "fields": fields})
    ksql.run(create, "CREATE " + TOTALS.format(""))
    ride(ksql, ("ida", 4), ("ida", 5))
    assert ksql.rows("SELECT * FROM totals") == [("ida", 9)]

    registry.forced = (500, {"error_code": 50001, "message": "The store is down"})
    assert "hunter2" not in ksql.refusal("CREATE STREAM doomed AS SELECT * FROM trips")
    eventually("the topic is gone", lambda: set(ksql.topics()) == {"t", "TOTALS"})
    files = [path for path in ksql.freshet.data.rglob("*") if path.is_file()]
    assert not any(b"hunter2" in path.read_bytes() for path in files)


def test_a_name_that_is_taken(ksql):
    ksql.freshet.run("CREATE TABLE trips (n int)")
    ksql.declare(TRIPS, "trips", ", PARTITIONS=1")
    assert ksql.warnings == [
        'stream "TRIPS" is called "TRIPS" in PostgreSQL\'s dialect, where "trips" is taken'
    ]
    ksql.run(f"CREATE STREAM IF NOT EXISTS trips (other INT) WITH ({NEW})")
    assert ksql.warnings == ['stream "TRIPS" already exists, skipping']
    ride(ksql, ("ida", 4))
    assert ksql.rows('SELECT rider, km FROM "TRIPS"') == [("ida", 4)]
    assert ksql.refusal(f"CREATE STREAM `trips` (n INT) WITH ({NEW})").startswith("42P07")
    assert ksql.freshet.error('ALTER TABLE "TRIPS" RENAME TO rides').sqlstate == "0A000"


def test_insert_values_is_in_every_view_when_it_returns(ksql):
    trips = ksql.declare(TRIPS, "trips")
    ksql.run("CREATE " + TOTALS.format(""))
    for count in range(1, 4):
        ksql.run(f"INSERT INTO trips (km, ROWTIME, rider) VALUES (2 + 3, {count}000, 'ida')")
        assert ksql.freshet.rows("SELECT * FROM totals") == [("ida", 5 * count)]
    ksql.run("INSERT INTO trips (km) VALUES (1)")
    assert ksql.records("trips") == [("ida", {"KM": 5})] * 3 + [(None, {"KM": 1})]
    assert [record.timestamp()[1] for record in trips.committed()][:3] == [1000, 2000, 3000]


def test_writes_that_are_refused(ksql):
    ksql.declare(TRIPS, "trips")
    ksql.declare(BIKES, "bikes")
    ksql.declare("SOURCE TABLE fleet (id STRING PRIMARY KEY, dock STRING)", "fleet")
    ksql.declare("STREAM traced (n INT, trace BYTES HEADER('trace'))", "traced")
    ksql.declare("STREAM visits (k STRING KEY, n INT)", "visits", ", WINDOW_TYPE='SESSION'")
    for statement, complaint in {
        "INSERT INTO trips VALUES ('ida')": "1 values for 2 columns",
        "INSERT INTO trips (km, km) VALUES (1, 2)": "more than once",
        "INSERT INTO trips (ROWOFFSET) VALUES (1)": 'no column "ROWOFFSET"',
        "INSERT INTO trips (ROWTIME) VALUES (-5)": "negative",
        "INSERT INTO bikes (dock) VALUES ('north')": "23502",
        "INSERT INTO traced VALUES (1, NULL)": "header column",
        "INSERT INTO visits VALUES ('ida', 1)": "windowed",
        "INSERT INTO fleet VALUES ('b1', 'north')": "read-only",
        "DELETE FROM fleet": "read-only",
        "ALTER TABLE fleet ADD age INT": "read-only",
        "DROP TABLE fleet DELETE TOPIC": "read-only",
        "INSERT INTO bikes SELECT * FROM fleet": "needs a stream",
        "INSERT INTO trips SELECT rider, km AS miles FROM trips": "42804",
        "INSERT INTO trips SELECT rider, CAST(km AS BIGINT) AS km FROM trips": "42804",
        "INSERT INTO trips SELECT rider, SUM(km) AS km FROM trips GROUP BY rider": "gives a table",
        "UPDATE trips SET km = 0": "only grows",
        "DELETE FROM trips WHERE km = 0": "only grows",
        "UPDATE bikes SET dock = 'north'": "cannot update table",
    }.items():
        assert complaint in ksql.refusal(statement), statement
    assert ksql.raw("trips") == ksql.raw("bikes") == []


def test_several_queries_write_one_stream(ksql):
    ksql.declare(TRIPS, "trips")
    ksql.declare("STREAM walks (km INT, rider STRING KEY)", "walks")
    ksql.declare("STREAM moves (km INT, rider STRING KEY)", "moves")
    ksql.run("INSERT INTO moves WITH (QUERY_ID='by_bike') SELECT * FROM trips")
    on_foot = "INSERT INTO moves WITH (QUERY_ID='{}') SELECT rider, km FROM walks"
    assert ksql.refusal(on_foot.format("BY_BIKE")).startswith("42710")
    assert "cannot start with" in ksql.refusal(on_foot.format("csas_mine_0"))
    ksql.run(on_foot.format("on_foot"), "INSERT INTO walks VALUES (2, 'ola')")
    ride(ksql, ("ida", 8))
    assert "query BY_BIKE" in ksql.refusal("DROP STREAM moves")
    ksql.run("TERMINATE by_bike")
    ride(ksql, ("ida", 9))
    assert ksql.records("moves") == [("ola", {"KM": 2}), ("ida", {"KM": 8})]
    assert ksql.queries() == ["ON_FOOT"]


def test_a_literal_takes_the_type_of_its_decimal_column(ksql):
    ksql.declare(TRIPS, "trips")
    ksql.declare("STREAM fares (base DECIMAL(4, 2), tip DECIMAL(4, 2))", "fares")
    insert = "INSERT INTO fares SELECT {} AS base, -0.5 AS tip FROM trips"
    for changed in ["100", "0.125"]:
        ksql.refusal(insert.format(changed))
    ksql.run(insert.format(3))
    ride(ksql, ("ida", 1))
    assert ksql.raw("fares") == [(None, b'{"BASE":3.00,"TIP":-0.50}')]


def test_sessions_that_run_one_script_at_once_make_each_thing_once(ksql):
    def run_script(_):
        with ksql.freshet.connect(options=f"-c search_path={ksql.schema}") as connection:
            connection.execute("SET sql_dialect = 'ksql'")
            connection.execute(f"""
                CREATE {TRIPS.replace(" ", " IF NOT EXISTS ", 1)}
                  WITH (KAFKA_TOPIC='{ksql.prefix}trips', VALUE_FORMAT='JSON');
                CREATE STREAM IF NOT EXISTS log WITH (KAFKA_TOPIC='{ksql.prefix}log')
                  AS SELECT * FROM trips;
                INSERT INTO log SELECT * FROM trips""")

    with ThreadPoolExecutor() as pool:
        list(pool.map(run_script, range(4)))
    ride(ksql, ("ida", 1))
    assert ksql.records("log") == [("ida", {"KM": 1})] * 5
    assert len({name.rpartition("_")[2] for name in ksql.queries()}) == 5


def test_a_query_starts_at_the_end_of_a_stream_unless_told(ksql):
    ksql.declare(TRIPS, "trips")
    ride(ksql, ("ida", 1))
    ksql.run("UNSET 'auto.offset.reset'", "CREATE STREAM later AS SELECT * FROM trips")
    ride(ksql, ("ida", 2))
    assert ksql.records("LATER") == [("ida", {"KM": 2})]


def test_ids_and_pauses_outlast_a_crash(ksql_alone):
    ksql = ksql_alone
    ksql.declare(TRIPS, "trips")
    ksql.run("CREATE STREAM far AS SELECT * FROM trips WHERE km > 9", "CREATE " + TOTALS.format(""))
    ksql.refusal("CREATE STREAM broken AS SELECT miles FROM trips")
    ksql.run("INSERT INTO far SELECT * FROM trips WHERE km = 0")
    assert ksql.queries() == ["CSAS_FAR_0", "CTAS_TOTALS_1", "INSERTQUERY_2"]
    ride(ksql, ("ida", 3))
    ksql.run("TERMINATE INSERTQUERY_2", "PAUSE CTAS_TOTALS_1")
    ksql.crash()
    ride(ksql, ("ida", 10))
    assert ksql.rows("SELECT * FROM totals") == [("ida", 3)]
    ksql.run("RESUME ALL", "CREATE STREAM near AS SELECT * FROM trips WHERE km < 9")
    assert ksql.rows("SELECT * FROM totals") == [("ida", 13)]
    assert ksql.queries() == ["CSAS_FAR_0", "CSAS_NEAR_3", "CTAS_TOTALS_1"]
    ksql.freshet.run("SET sql_dialect = 'flink'")
    assert ksql.freshet.rows("SHOW JOBS") == []
    ksql.freshet.run("RESET sql_dialect")
    ksql.run("TERMINATE ALL")
    assert ksql.queries() == []
    assert ksql.rows("SELECT * FROM totals") == [("ida", 13)]


@pytest.fixture
def ksql_alone(start_freshet, kafka):
    with script_on(start_freshet("--kafka", kafka.address), kafka) as script:
        yield script


def test_queries_write_each_record_once_through_crashes(ksql_alone):
    ksql = ksql_alone
    ksql.declare(TRIPS, "trips", ", PARTITIONS=3")
    ksql.run(
        "CREATE STREAM odd AS SELECT * FROM trips WHERE km % 2 = 1",
        "CREATE TABLE counts AS SELECT rider, COUNT(*) AS n FROM odd GROUP BY rider",
    )
    trips = ksql.topic("trips", 3)
    for start in range(0, 8000, 2000):
        written = sum(ksql.topic("ODD", 3).ends())
        trips.send_keyed((f"r{km % 5}", {"km": km}) for km in range(start, start + 2000))
        if start % 4000:
            eventually("the query writes", lambda at=written: sum(ksql.topic("ODD", 3).ends()) > at)
        ksql.crash()
    assert sorted(value["KM"] for _, value in ksql.records("ODD", 3)) == list(range(1, 8000, 2))
    assert ksql.rows("SELECT * FROM counts ORDER BY 1") == [(f"r{n}", 800) for n in range(5)]
    counts = [value["N"] for key, value in ksql.records("COUNTS", 3) if key == "r0"]
    assert counts == sorted(set(counts))


def test_or_replace_keeps_the_id_the_offsets_and_the_state(ksql):
    ksql.declare(TRIPS, "trips")
    ksql.run("CREATE OR REPLACE " + TOTALS.format(""), "CREATE STREAM log AS SELECT * FROM trips")
    ids = ksql.queries()
    ride(ksql, ("ida", 3))
    ksql.run(
        "CREATE OR REPLACE " + TOTALS.format("WHERE km > 5"),
        "CREATE OR REPLACE STREAM log AS SELECT rider, km, km * 1000 AS m FROM trips",
    )
    ride(ksql, ("ida", 4), ("ida", 10))
    assert ksql.rows("SELECT * FROM totals") == [("ida", 13)]
    assert ksql.rows("SELECT km, m FROM log ORDER BY 1") == [(3, None), (4, 4000), (10, 10000)]
    assert ksql.queries() == ids
    for statement, complaint in {
        TOTALS.format("").replace("SUM", "MAX"): "cannot go on from the state",
        "STREAM log AS SELECT * FROM trips": "cannot change the columns",
        TOTALS.format("").replace(" AS", " WITH (FORMAT='DELIMITED') AS", 1): "the format",
        f"{TRIPS} WITH ({NEW})": "cannot change the topic",
        f"STREAM log (n INT) WITH ({NEW})": "without a query",
        f"STREAM totals (n INT) WITH ({NEW})": "is a table, not a stream",
    }.items():
        assert complaint in ksql.refusal("CREATE OR REPLACE " + statement), statement


def test_columns_are_added_while_queries_run(ksql_alone):
    ksql = ksql_alone
    ksql.declare(BIKES, "bikes")
    ksql.run("CREATE TABLE docked AS SELECT * FROM bikes", "INSERT INTO bikes VALUES ('b1', 'zoo')")
    ksql.freshet.run("COMMENT ON COLUMN bikes.dock IS 'where'")
    ksql.run("ALTER TABLE bikes ADD COLUMN gears INT, ADD lit BOOLEAN")
    assert ksql.freshet.value("SELECT col_description('bikes'::regclass, 2)") == "where"
    assert "ADD COLUMN gears" in ksql.freshet.value("SELECT pg_get_viewdef('bikes')")
    ksql.run("INSERT INTO bikes VALUES ('b2', 'pier', 7, true)")
    ksql.declare("OR REPLACE " + BIKES.replace(")", ", gears INT, lit BOOLEAN, age INT)"), "bikes")
    ksql.crash()
    assert ksql.rows("SELECT * FROM bikes ORDER BY 1") == [
        ("b1", "zoo", None, None, None),
        ("b2", "pier", 7, True, None),
    ]
    ksql.run("INSERT INTO bikes (id, dock, age) VALUES ('b1', 'mill', 2)")
    assert ksql.rows("SELECT id, age FROM bikes ORDER BY 1") == [("b1", 2), ("b2", None)]
    assert ksql.rows("SELECT * FROM docked ORDER BY 1") == [("b1", "mill"), ("b2", "pier")]
    assert ksql.refusal("ALTER TABLE bikes ADD gears INT").startswith("42701")
    assert "which a query made" in ksql.refusal("ALTER TABLE docked ADD gears INT")


def test_errors_are_listed_by_the_querys_id_and_the_tables_name(ksql):
    ksql.declare(TRIPS, "trips")
    ksql.declare(BIKES, "bikes").send_keyed([("b1", "{torn")])
    ksql.run("CREATE STREAM pace AS SELECT rider, 60 / km AS pace FROM trips")
    ride(ksql, ("ida", 0))
    listed = ksql.rows("SELECT relation FROM freshet.errors ORDER BY 1")
    assert listed == [(*ksql.queries(),), ("bikes",)]
    assert ksql.records("PACE") == [("ida", {"PACE": None})]


def test_drop_ends_the_query_and_may_delete_the_topic(ksql):
    ksql.declare(TRIPS, "trips")
    ksql.declare("STREAM twin (km INT)", "trips")
    ksql.run("CREATE " + TOTALS.format(""))
    ksql.freshet.run("CREATE VIEW best AS SELECT max(km) FROM totals")
    assert "used by query CTAS_TOTALS_" in ksql.refusal("DROP STREAM trips")
    assert "used by view" in ksql.refusal("DROP TABLE totals")
    assert "is a table, not a stream" in ksql.refusal("DROP STREAM totals")
    assert 'stream "TRIPS" uses too' in ksql.refusal("DROP STREAM twin DELETE TOPIC")
    ksql.freshet.run("DROP VIEW best")
    ksql.run("DROP TABLE totals DELETE TOPIC", "DROP STREAM trips", "DROP STREAM IF EXISTS trips")
    assert ksql.refusal("DROP STREAM trips").startswith("42P01")
    assert ksql.queries() == []
    eventually("the topic is gone", lambda: set(ksql.topics()) == {"trips"})


def test_a_type_is_another_spelling_that_catalogs_leave_out(ksql):
    ksql.run(
        "CREATE TYPE metres AS INT",
        "CREATE TYPE spot AS STRUCT<x metres, tags ARRAY<STRING>>",
        "CREATE TYPE IF NOT EXISTS metres AS STRING",
    )
    assert ksql.refusal("CREATE TYPE spot AS INT").startswith("42710")
    ksql.declare("STREAM spot (place spot, height metres)", "spots")
    ksql.declare("STREAM route (n INT)", "spots")
    ksql.run("CREATE TYPE route AS ARRAY<spot>")
    ksql.declare("STREAM tours (stops route)", "tours")
    assert ksql.freshet.rows("SELECT typname FROM pg_type WHERE typname ~ 'metres'") == []
    assert ksql.freshet.value("SELECT to_regtype('metres')") is None
    for catalog in ["pg_class", "pg_attribute", "pg_depend", "information_schema.columns"]:
        assert ksql.freshet.rows(f"SELECT * FROM {catalog}")
    ksql.run("DROP TYPE spot", "DROP TYPE metres", "DROP TYPE IF EXISTS metres")
    assert ksql.refusal("DROP TYPE metres").startswith("42704")
    ksql.run("INSERT INTO spot VALUES (STRUCT(x := 3, tags := ARRAY['flat']), 12)")
    [(_, value)] = ksql.raw("spots")
    assert json.loads(value) == {"PLACE": {"X": 3, "TAGS": ["flat"]}, "HEIGHT": 12}


def test_statements_commit_at_once_and_say_so_in_a_block(ksql):
    ksql.run("BEGIN")
    ksql.declare(BIKES, "bikes", ", PARTITIONS=1")
    assert ksql.warnings == ["ksqlDB's statements take effect at once, and no ROLLBACK undoes them"]
    ksql.run("INSERT INTO bikes VALUES ('b1', 'zoo')", "ROLLBACK")
    assert ksql.rows("SELECT * FROM bikes") == [("b1", "zoo")]
    ksql.run("BEGIN READ ONLY")
    assert ksql.refusal("DROP TABLE bikes").startswith("25006")
    ksql.run("ROLLBACK")


def test_each_statement_needs_its_privileges(ksql):
    role = f"r_{ksql.schema}"
    ksql.declare(TRIPS, "trips")
    ksql.declare(BIKES, "bikes")
    ksql.run("CREATE " + TOTALS.format(""))
    ksql.freshet.run(f"CREATE ROLE {role}", f"GRANT USAGE ON SCHEMA {ksql.schema} TO {role}")
    [theirs] = ksql.queries()
    ksql.run(f"SET ROLE {role}")
    for statement, grants in {
        "CREATE TYPE metres AS INT": [f"CREATE ON SCHEMA {ksql.schema}"],
        "CREATE STREAM mine AS SELECT * FROM trips": ["pg_use_connectors", "SELECT ON trips"],
        "INSERT INTO bikes VALUES ('b1', 'zoo')": ["INSERT ON bikes"],
        "DELETE FROM bikes WHERE dock = 'zoo'": ["DELETE ON bikes", "SELECT ON bikes"],
        "INSERT INTO trips SELECT * FROM mine WHERE km < 0": ["INSERT ON trips"],
    }.items():
        for grant in grants:
            assert ksql.refusal(statement).startswith("42501"), (statement, grant)
            ksql.freshet.run(f"GRANT {grant} TO {role}")
        ksql.run(statement)
    for statement in ["DROP TABLE totals", "ALTER TABLE bikes ADD n INT"]:
        assert ksql.refusal(statement).startswith("42501"), statement
    assert ksql.refusal(f"PAUSE {theirs}").startswith("42704")
    ksql.run("TERMINATE ALL", "DROP STREAM mine")
    assert ksql.queries() == [theirs]


def test_a_row_that_an_old_filter_let_into_a_group_still_leaves_it(ksql):
    docks = "TABLE docks AS SELECT dock, COUNT(*) AS n FROM bikes WHERE id {} 'b1' GROUP BY dock"
    ksql.declare(BIKES, "bikes")
    ksql.run("CREATE " + docks.format("="))
    ksql.run("INSERT INTO bikes VALUES ('b1', 'zoo')", "INSERT INTO bikes VALUES ('b2', 'pier')")
    ksql.run("CREATE OR REPLACE " + docks.format("<>"))
    assert ksql.rows("SELECT * FROM docks") == [("zoo", 1)]
    ksql.run("DELETE FROM bikes")
    assert ksql.rows("SELECT * FROM docks") == [("zoo", 0)]


def test_a_new_owner_gets_what_came_with_the_object(ksql):
    old, new = f"old_{ksql.schema}", f"new_{ksql.schema}"
    for role in old, new:
        ksql.freshet.run(
            f"CREATE ROLE {role} IN ROLE pg_use_connectors",
            f"GRANT ALL ON SCHEMA {ksql.schema} TO {role}",
        )
    ksql.run(f"SET ROLE {old}")
    ksql.declare(TRIPS, "trips")
    ksql.run("CREATE " + TOTALS.format(""), "CREATE STREAM log AS SELECT * FROM trips")
    ksql.run("ALTER STREAM log WITH (KAFKA_TOPIC='moved')", "INSERT INTO log SELECT * FROM trips")
    ride(ksql, ("ida", 3))
    ksql.freshet.run(*(f"ALTER TABLE {name} OWNER TO {new}" for name in ("trips", "totals", "log")))

    ksql.run(f"SET ROLE {new}", "CREATE OR REPLACE " + TOTALS.format("WHERE km > 5"))
    ride(ksql, ("ida", 4), ("ida", 10))
    assert ksql.rows("SELECT * FROM totals") == [("ida", 13)]
    ksql.run("TERMINATE ALL")
    [left] = ksql.queries()
    assert left.startswith("INSERTQUERY_")
    ksql.run(f"SET ROLE {old}", f"TERMINATE {left}")
    ksql.freshet.run(f"REVOKE ALL ON SCHEMA {ksql.schema} FROM {old}", f"DROP ROLE {old}")


def first_producer_id(topic):
    """That of partition 0's first batch, by a Fetch of version 4. No client library tells it."""
    name = topic.name.encode()
    request = struct.pack(">hhih", 1, 4, 0, -1) + struct.pack(">iiiib", -1, 0, 0, 1 << 20, 0)
    request += struct.pack(f">ih{len(name)}siiqi", 1, len(name), name, 1, 0, 0, 1 << 20)
    host, port = topic.kafka.address.split(":")
    with socket.create_connection((host, port), 10) as broker, broker.makefile("rb") as answers:
        broker.sendall(struct.pack(">i", len(request)) + request)
        answer = answers.read(int.from_bytes(answers.read(4), "big"))
    batch = answer[48 + len(name) :]
    assert batch[16] == 2  # The version of its format.
    return int.from_bytes(batch[43:51], "big", signed=True)


def test_the_broker_can_tell_a_retry_of_an_insert(ksql):
    trips = ksql.declare(TRIPS, "trips")
    ride(ksql, ("ida", 3))
    assert first_producer_id(trips) >= 0
