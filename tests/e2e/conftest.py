"""Real servers as fixtures. Their methods are in tools/lab.

def test_a_view_follows_a_topic(freshet, kafka):
    topic = kafka.create_topic(partitions=2)
    freshet.run(topic.create_source("ticks", "n integer"))
    freshet.run("CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM ticks")
    topic.send([{"n": 1}, {"n": 2}])
    freshet.crash()
    freshet.run("FLUSH")
    assert freshet.value("SELECT * FROM total") == 3
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from ksql_scripts import script_on
from watched import watched_freshet

from lab.client import Client
from lab.kafka import private_broker, running_kafka
from lab.ksql import EARLIEST, Ksql
from lab.postgres import running_postgres
from lab.registry import running_registry


@pytest.fixture(scope="session")
def kafka():
    """One broker for all tests, each of which makes its own topics."""
    with running_kafka() as cluster:
        yield cluster


@pytest.fixture
def private_kafka():
    """A broker that this test may stop() and start(). It takes some seconds to come up."""
    with private_broker() as broker:
        yield broker


@pytest.fixture
def registry():
    """An empty schema registry that this test may stop() and start()."""
    with running_registry() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    with running_postgres("fsync=off") as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """PostgreSQL with a new session, and no schema but an empty public one."""
    postgres_server.disconnect()
    schemas = "SELECT oid::regnamespace::text FROM pg_namespace WHERE nspname !~ '^(pg_|inform)'"
    for (schema,) in postgres_server.rows(schemas):
        postgres_server.run(f"DROP SCHEMA {schema} CASCADE")
    postgres_server.run("CREATE SCHEMA public")
    return postgres_server


@pytest.fixture
def start_freshet():
    """Starts Freshet on an empty data directory: start_freshet("--workers", "3")."""
    with ExitStack() as servers:
        yield lambda *flags: servers.enter_context(watched_freshet(*flags))


@pytest.fixture
def freshet(start_freshet):
    """Freshet with its default flags. A test that kills it must also start it again."""
    return start_freshet()


@pytest.fixture(scope="module")
def ksql_server(kafka):
    """Freshet with --kafka. A file's tests share it, so each needs names of its own."""
    with watched_freshet("--kafka", kafka.address) as server:
        yield server


@pytest.fixture
def ksql(ksql_server, kafka):
    """A session of that server in ksqlDB's dialect, with a schema and topics of its own."""
    with script_on(ksql_server, kafka) as script:
        yield script


@pytest.fixture
def rest(ksql_server):
    """A client of that server's REST API, whose queries read streams from their start."""
    return Ksql(ksql_server.http_port, EARLIEST)


@pytest.fixture(params=["freshet", "postgres"])
def either(request):
    """Each server in turn, so that what a test expects is known to be PostgreSQL's behaviour."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def clients():
    """Gives two clients of a server, whose table t holds (1, 0) and (2, 0)."""
    with ThreadPoolExecutor() as pool, ExitStack() as connections:

        def connect(database):
            database.run("CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL)")
            database.run("INSERT INTO t VALUES (1, 0), (2, 0)")
            return [Client(connections.enter_context(database.connect()), pool) for _ in range(2)]

        yield connect
