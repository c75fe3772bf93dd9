"""The rows of push queries, and what their jobs keep."""

from contextlib import contextmanager
from itertools import islice

import psycopg
import pytest
from ksql_jobs import running_ksql_jobs

from lab.waiting import eventually


@pytest.fixture(scope="module")
def ksql(kafka):
    with running_ksql_jobs(kafka) as jobs:
        yield jobs


@contextmanager
def pushed(ksql, query, **settings):
    connection = ksql.connect(**settings)
    rows = connection.cursor().stream(query)
    try:
        yield rows
    finally:
        connection.cancel()
        rows.close()
        connection.close()


def test_a_stream_comes_in_order_with_its_repeats_until_the_limit(ksql):
    ticks = ksql.declare("STREAM ticks (n INT)")
    numbers = [n * 7 % 10 for n in range(10_000)]
    ticks.send([{"n": n} for n in numbers])
    with pushed(ksql, "SELECT n FROM ticks EMIT CHANGES LIMIT 10002") as rows:
        assert [n for (n,) in islice(rows, 10_000)] == numbers
        ticks.send([{"n": n} for n in (5, 5, 6)])
        assert list(rows) == [(5,), (5,)]
    assert ksql.freshet.rows("SELECT n FROM ticks EMIT CHANGES LIMIT 0") == []


def test_a_table_gives_its_present_rows_and_then_upserts_and_tombstones(ksql):
    stock = ksql.declare("TABLE stock (item STRING PRIMARY KEY, n INT)")
    stock.send_keyed([("tea", {"n": n}) for n in range(9000)])
    stock.send_keyed([("jam", {"n": 1}), ("gone", {"n": 1}), ("gone", None)])
    with pushed(ksql, "SELECT item, n FROM stock EMIT CHANGES") as rows:
        assert sorted(islice(rows, 2)) == [("jam", 1), ("tea", 8999)]
        stock.send_keyed([("jam", {"n": 2})])
        assert next(rows) == ("jam", 2)
        stock.send_keyed([("never", None), ("tea", None)])
        assert next(rows) == ("tea", None)


def test_a_job_waits_for_a_slow_client_and_leaves_with_it(ksql):
    pages = ksql.declare("STREAM pages (n INT, text STRING)")
    count = 1200
    pages.send([{"n": n, "text": "x" * 100_000} for n in range(count)])
    status = "SELECT status FROM freshet.sources WHERE name = 'pages'"
    with pushed(ksql, "SELECT n, text FROM pages EMIT CHANGES") as rows:
        assert next(rows)[0] == 0
        eventually("its job stands still", lambda: ksql.native(status) == [("idle",)])
        assert [row[0] for row in islice(rows, count - 1)] == list(range(1, count))
        eventually("its job goes on", lambda: ksql.native(status) == [("live",)])
    eventually("its job is gone", lambda: ksql.native(status) == [("idle",)])
    pages.delete()
    ksql.run("DROP STREAM pages")


def test_a_push_query_ends_when_its_stream_is_dropped_or_its_privilege_revoked(ksql):
    ksql.declare("STREAM brief (n INT)").send([{"n": 1}])
    query = "SELECT n FROM brief EMIT CHANGES"
    with ksql.freshet.connect() as native:
        native.execute("CREATE ROLE guest LOGIN; GRANT SELECT ON brief TO guest")
        with pushed(ksql, query, user="guest") as rows:
            assert next(rows) == (1,)
            native.execute("REVOKE SELECT ON brief FROM guest")
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                next(rows)
    with pushed(ksql, query) as rows:
        assert next(rows) == (1,)
        ksql.run("DROP STREAM brief")
        with pytest.raises(psycopg.errors.UndefinedTable):
            next(rows)
