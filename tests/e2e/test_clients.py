"""Real clients, which must make the same of Freshet as of PostgreSQL."""

import subprocess
from decimal import Decimal
from pathlib import Path

import pytest
import sqlalchemy
from sqlalchemy import orm

from lab.postgres import JDBC_DRIVER, PROGRAMS
from lab.process import LOOPBACK

SCHEMA = [
    "CREATE TABLE shops (id integer PRIMARY KEY, name varchar(20) NOT NULL UNIQUE, tags text[])",
    "CREATE TABLE orders (id serial PRIMARY KEY,"
    " shop integer NOT NULL REFERENCES shops ON DELETE CASCADE,"
    " amount numeric(8, 2) CHECK (amount > 0), status text DEFAULT 'new',"
    " placed timestamptz DEFAULT now())",
    "CREATE INDEX by_shop ON orders (shop, placed DESC)",
    "COMMENT ON TABLE orders IS 'One row an order'",
    "INSERT INTO shops VALUES (1, 'north', '{a,b}'), (2, 'south', NULL)",
    "CREATE MATERIALIZED VIEW revenue AS SELECT shop, sum(amount) AS total FROM orders GROUP BY 1",
]


@pytest.fixture
def both(freshet, postgres):
    for server in freshet, postgres:
        server.run(*SCHEMA)
    return freshet, postgres


def output_of(command, given=None):
    done = subprocess.run(command, input=given, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def psql(server, script):
    command = [PROGRAMS / "psql", "-X", "-A", "-v", "ON_ERROR_STOP=1", server.dsn]
    return output_of(command, script).replace(server.name, "OWNER")


def test_psql_describes_and_copies(both, tmp_path):
    saved = tmp_path / "shops.csv"
    saved.write_text('id,name\n3,"east, far"\n')
    script = (
        "\\d\n\\d orders\n\\d shops\n\\d revenue\n\\d by_shop\n\\di\n\\dm\n\\ds\n"
        f"\\copy shops (id, name) FROM '{saved}' CSV HEADER\n"
        "\\copy (SELECT * FROM shops ORDER BY id) TO STDOUT CSV\n"
    )
    ours, theirs = (psql(server, script) for server in both)
    assert ours == theirs


def test_psycopg_uses_cursors_pipelines_and_savepoints(both):
    freshet, _ = both
    with freshet.connect(prepare_threshold=0) as connection:
        with connection.pipeline():
            for amount in range(1, 6):
                connection.execute("INSERT INTO orders (shop, amount) VALUES (1, %s)", [amount])
        with connection.transaction():
            with connection.transaction(force_rollback=True):
                connection.execute("DELETE FROM shops")
            with connection.cursor("amounts", binary=True) as cursor:
                cursor.execute("SELECT amount FROM orders WHERE shop = %s ORDER BY id", [1])
                assert cursor.fetchmany(2) == [(1,), (2,)]
        assert connection.execute("SELECT * FROM revenue").fetchall() == [(1, 15)]


def engine_of(server):
    return sqlalchemy.create_engine(server.dsn, future=True, poolclass=sqlalchemy.pool.NullPool)


def reflect(server):
    inspector = sqlalchemy.inspect(engine_of(server))
    questions = ["columns", "pk_constraint", "foreign_keys", "indexes", "check_constraints"]
    answers = [
        getattr(inspector, f"get_{question}")(table)
        for table in ("shops", "orders", "revenue")
        for question in questions
    ]
    return repr([sorted(inspector.get_table_names()), inspector.get_view_names(), answers])


def test_sqlalchemy_reflects_and_maps(both):
    freshet, postgres = both
    assert reflect(freshet) == reflect(postgres)

    engine = engine_of(freshet)

    class Order(orm.declarative_base()):
        __table__ = sqlalchemy.Table("orders", sqlalchemy.MetaData(), autoload_with=engine)

    with orm.Session(engine) as session, session.begin():
        session.add_all([Order(shop=2, amount=3), Order(shop=2, amount=4)])
        session.query(Order).filter_by(amount=4).with_for_update().one().amount = Decimal("4.5")
    assert freshet.rows("SELECT * FROM revenue") == [(2, Decimal("7.5"))]


def use_jdbc(server):
    url = f"jdbc:postgresql://{LOOPBACK}:{server.port}/{server.name}?user={server.name}"
    program = Path(__file__).parent / "clients/UseJdbc.java"
    return output_of(["java", "-Duser.timezone=Asia/Tokyo", "-cp", JDBC_DRIVER, program, url])


def test_pgjdbc_reads_metadata_and_writes_batches(both):
    ours, theirs = (use_jdbc(server) for server in both)
    assert ours == theirs
    assert "2024-07-02 08:30:00+09" in ours
