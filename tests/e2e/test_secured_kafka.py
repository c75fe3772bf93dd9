"""Kafka behind TLS, passwords and client certificates. One broker serves all of these tests."""

from concurrent.futures import ThreadPoolExecutor

import confluent_kafka
import psycopg
import pytest
from ksql_scripts import Script

from lab.secured_kafka import PASSWORDS, SCRAM_MECHANISMS, secured_broker
from lab.waiting import eventually

# Python's client loads the same library as the server.
HAS_SOUND_SCRAM = confluent_kafka.libversion()[1] >= 0x02060100
JSON = "FORMAT PLAIN ENCODE JSON"


@pytest.fixture(scope="module")
def broker():
    with secured_broker() as running:
        yield running


@pytest.fixture
def topic(broker):
    made = broker.create_topic()
    made.send([{"n": 1}, {"n": 2}])
    return made


def login(broker, mechanism="PLAIN", **changes):
    return {
        "bootstrap.server": broker.sasl_address,
        "security.protocol": "SASL_SSL",
        "ssl.ca.location": broker.identity.certificate,
        "sasl.mechanism": mechanism,
        "sasl.username": "ann",
        "sasl.password": PASSWORDS["ann"],
    } | {name.replace("_", "."): value for name, value in changes.items()}


def by_certificate(broker):
    return {
        "bootstrap.server": broker.certificate_address,
        "security.protocol": "SSL",
        "ssl.ca.location": broker.identity.certificate,
        "ssl.certificate.location": broker.client.certificate,
        "ssl.key.location": broker.client.key,
        "ssl.key.password": broker.client_key_password,
    }


def listed(properties):
    return ", ".join(f"properties.{name} = '{value}'" for name, value in properties.items())


def create_source(name, topic, properties):
    options = f"connector = 'kafka', topic = '{topic.name}', {listed(properties)}"
    return f"CREATE SOURCE {name} (n int) WITH ({options}) {JSON}"


def assert_shows_no_secret(freshet, *texts):
    for text in (freshet.process.log.read_text(), *texts):
        assert "s3cret" not in text


def test_a_sink_logs_in(freshet, broker):
    target = broker.create_topic()
    freshet.run("CREATE TABLE t (n int PRIMARY KEY)", "INSERT INTO t VALUES (7)")

    def create_sink(name, properties):
        options = f"connector = 'kafka', topic = '{target.name}', {listed(properties)}"
        return f"CREATE SINK {name} FROM t WITH ({options}) {JSON} (force_append_only = 'true')"

    freshet.run(create_sink("a", login(broker)), create_sink("b", by_certificate(broker)), "FLUSH")
    assert [message.value() for message in target.committed()] == [b'{"n":7}'] * 2
    assert_shows_no_secret(freshet)


def test_each_way_to_log_in(freshet, broker, topic):
    ways = [login(broker), by_certificate(broker)]
    if HAS_SOUND_SCRAM:
        ways += [login(broker, mechanism) for mechanism in SCRAM_MECHANISMS]
    for index, properties in enumerate(ways):
        freshet.run(
            create_source(f"s{index}", topic, properties),
            f"CREATE MATERIALIZED VIEW v{index} AS SELECT sum(n) FROM s{index}",
        )
    freshet.crash()
    topic.send([{"n": 4}])
    freshet.run("FLUSH")
    assert [freshet.value(f"SELECT * FROM v{i}") for i in range(len(ways))] == [7] * len(ways)
    assert_shows_no_secret(freshet)


def test_a_client_key_can_be_a_secret(freshet, broker, topic):
    properties = by_certificate(broker)
    key = properties.pop("ssl.key.location").read_text()
    options = f"connector = 'kafka', topic = '{topic.name}', {listed(properties)}"
    freshet.run(
        f"CREATE SECRET client_key AS '{key}'",
        f"CREATE SOURCE s (n int) WITH ({options}, properties.ssl.key.pem = SECRET client_key)"
        f" {JSON}",
    )
    assert freshet.value("SELECT sum(n) FROM s") == 3


def test_a_refusal_names_its_cause(freshet, broker, topic):
    cases = [
        (login(broker, sasl_password="wrong-s3cret"), "Invalid username or password"),
        (login(broker, ssl_ca_location=broker.client.certificate), "certificate verify failed"),
        (login(broker, "SCRAM-SHA-512", sasl_password="wrong-s3cret"), "invalid credentials"),
        (by_certificate(broker) | {"ssl.key.password": "wrong-s3cret"}, "ssl.key.location failed"),
    ]
    if not HAS_SOUND_SCRAM:
        cases.append((login(broker, "SCRAM-SHA-256"), "librdkafka 2.6.1 or later"))

    def refusal(index):
        with freshet.connect() as connection, pytest.raises(psycopg.Error) as caught:
            connection.execute(create_source(f"s{index}", topic, cases[index][0]))
        return str(caught.value)

    with ThreadPoolExecutor(len(cases)) as pool:  # Each keeps trying for ten seconds.
        errors = list(pool.map(refusal, range(len(cases))))
    for (_, cause), error in zip(cases, errors, strict=True):
        assert cause in error
    assert "librdkafka 2.6.1" not in errors[0]
    assert_shows_no_secret(freshet, *errors)


def test_altering_a_secret_or_a_connection_reconnects(freshet, broker, topic):
    properties = login(broker)
    del properties["sasl.password"]
    options = f"connector = 'kafka', topic = '{topic.name}', connection = cluster"
    freshet.run(
        f"CREATE SECRET word WITH (backend = 'meta') AS '{PASSWORDS['ann']}'",
        f"CREATE CONNECTION cluster WITH (type = 'kafka', {listed(properties)},"
        " properties.sasl.password = SECRET word)",
        f"CREATE SOURCE s (n int) WITH ({options}) {JSON}",
        f"CREATE TABLE t (n int) WITH ({options}) {JSON}",
        "CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM s",
        "FLUSH",
    )

    def statuses():
        return [str(row) for row in freshet.rows("SELECT * FROM freshet.sources")]

    def both_say(cause):
        eventually(cause, lambda: sum(cause in status for status in statuses()) == 2, 30)

    def sums():
        freshet.run("FLUSH")
        return freshet.value("SELECT * FROM v"), freshet.value("SELECT sum(n) FROM t")

    freshet.run(f"ALTER SECRET word AS '{PASSWORDS['bob']}'")
    both_say("Invalid username or password")
    refused = statuses()
    topic.send([{"n": 4}])
    freshet.run("ALTER CONNECTION cluster CONNECTOR WITH (properties.sasl.username = 'bob')")
    assert sums() == (7, 7)

    scram = "properties.sasl.mechanism = 'SCRAM-SHA-256'"
    freshet.run(f"ALTER CONNECTION cluster CONNECTOR WITH ({scram})")
    topic.send([{"n": 8}])
    if HAS_SOUND_SCRAM:
        assert sums() == (15, 15)
    else:
        both_say("librdkafka 2.6.1 or later")
    assert_shows_no_secret(freshet, *refused, *statuses())


def test_a_flink_table_logs_in_by_javas_properties(freshet, broker, topic):
    module = "org.apache.kafka.common.security.plain.PlainLoginModule"
    properties = {
        "bootstrap.servers": broker.sasl_address,
        "security.protocol": "SASL_SSL",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": broker.identity.certificate,
        "sasl.mechanism": "PLAIN",
        "sasl.jaas.config": f'{module} required username="ann"\n password = "{PASSWORDS["ann"]}";',
        "max.poll.records": "100",
    }
    options = "".join(f", 'properties.{name}' = '{value}'" for name, value in properties.items())
    freshet.run(
        "SET sql_dialect = 'flink'",
        f"CREATE TABLE t (n INT) WITH ('connector' = 'kafka', 'topic' = '{topic.name}',"
        f" 'format' = 'json', 'scan.startup.mode' = 'earliest-offset'{options})",
        "CREATE MATERIALIZED VIEW v AS SELECT SUM(n) AS total FROM t",
    )
    freshet.crash()
    topic.send([{"n": 4}])
    freshet.run("FLUSH")
    assert freshet.value("SELECT total FROM v") == 7
    assert_shows_no_secret(freshet)


def test_ksqldbs_statements_log_in_with_the_servers_properties(start_freshet, broker, tmp_path):
    module = "org.apache.kafka.common.security.plain.PlainLoginModule"

    def write_properties(user):
        (tmp_path / "client").write_text(f"""
            bootstrap.servers={broker.sasl_address}
            security.protocol=SASL_SSL
            sasl.mechanism=PLAIN
            ssl.ca.location={broker.identity.certificate}
            sasl.jaas.config={module} required \\
              username="{user}" password="{PASSWORDS[user]}";""")

    write_properties("ann")
    ksql = Script(start_freshet("--kafka-properties", str(tmp_path / "client")), broker)
    ksql.declare("STREAM taps (k STRING KEY, n INT)", "taps")
    ksql.run("CREATE TABLE sums AS SELECT k, SUM(n) AS n FROM taps GROUP BY k")
    ksql.run("INSERT INTO taps VALUES ('a', 1)")
    write_properties("bob")
    ksql.crash()
    ksql.run("INSERT INTO taps VALUES ('a', 2)")
    assert ksql.rows("SELECT * FROM sums") == [("a", 3)]
    files = [path for path in ksql.freshet.data.rglob("*") if path.is_file()]
    assert not any(b"s3cret" in path.read_bytes() for path in files)
