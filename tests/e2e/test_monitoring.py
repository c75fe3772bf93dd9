"""freshet.sources and freshet.views."""

import threading
from datetime import timedelta

PARTITIONS = "SELECT status, partition, position, lag, rows, bytes FROM freshet.sources ORDER BY 2"


def test_a_source_counts_by_partition_across_a_crash(freshet, kafka):
    topic = kafka.create_topic(partitions=2)
    freshet.run(topic.create_source("ticks", "n integer"))
    assert set(freshet.rows("SELECT name, status FROM freshet.sources")) == {("ticks", "idle")}

    freshet.run("CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM ticks")
    topic.send(['{"n":1}', '{"n":22}', "broken"], partition=1)
    freshet.run("FLUSH")
    assert freshet.rows(PARTITIONS) == [("live", 0, 0, 0, 0, 0), ("live", 1, 3, 0, 2, 21)]

    freshet.crash()
    topic.send(['{"n":3}'], partition=1)
    freshet.run("FLUSH")
    assert freshet.rows(PARTITIONS)[1] == ("live", 1, 4, 0, 3, 28)


def test_a_view_reports_its_rows_state_and_time(freshet):
    freshet.run(
        "CREATE TABLE t (id integer PRIMARY KEY)",
        "INSERT INTO t SELECT generate_series(1, 5000)",
        "CREATE MATERIALIZED VIEW tens AS SELECT id / 10 AS ten, count(*) FROM t GROUP BY 1",
        "DELETE FROM t WHERE id < 100",
    )
    [(status, error, rows, state_bytes, cpu_time, freshness, progress)] = freshet.rows(
        "SELECT status, error, rows, state_bytes, cpu_time, freshness, backfill_progress"
        " FROM freshet.views WHERE name = 'tens'"
    )
    assert (status, error, rows, freshness, progress) == ("live", None, 491, timedelta(0), 1)
    assert state_bytes > 491 and cpu_time > timedelta(0)

    freshet.crash()
    freshet.run("INSERT INTO t VALUES (1)")
    assert freshet.value("SELECT rows FROM freshet.views") == 492


def test_other_sessions_see_a_backfill(freshet):
    freshet.run("CREATE TABLE t AS SELECT generate_series(1, 300000) AS n")
    create = "CREATE MATERIALIZED VIEW slow AS SELECT max(md5(repeat(n::text, 100))) FROM t"
    with freshet.connect() as other:
        creator = threading.Thread(target=other.execute, args=(create,))
        creator.start()
        shares = set()
        while creator.is_alive():
            query = "SELECT backfill_progress FROM freshet.views WHERE status = 'backfilling'"
            shares.update(share for (share,) in freshet.rows(query))
    assert any(0 < share < 1 for share in shares)
