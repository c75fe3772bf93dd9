"""Watermarks of sources and tables, as views that emit on close see them."""

import random
from datetime import datetime, timedelta

import pytest

from lab.waiting import eventually, meanwhile

START = datetime(2020, 1, 1)
COLUMNS = "n int, at timestamp, WATERMARK FOR at AS at - interval '5 seconds'"
IDLE = "watermark.idle_timeout = '200 ms'"


def at(second):
    return START + timedelta(seconds=second)


def records(*seconds):
    """Each is numbered by its time."""
    return [{"n": second, "at": str(at(second))} for second in seconds]


def insert(table, *seconds):
    return f"INSERT INTO {table} VALUES " + ", ".join(f"({n}, '{at(n)}')" for n in seconds)


def closing(name, relation):
    return f"CREATE MATERIALIZED VIEW {name} AS SELECT n, at FROM {relation} EMIT ON WINDOW CLOSE"


def numbers(freshet, view):
    freshet.run("FLUSH")
    return [n for (n,) in freshet.rows(f"SELECT n FROM {view} ORDER BY n")]


def late(freshet, view):
    query = f"""SELECT ("row"->>'n')::int FROM freshet.late_rows WHERE view = '{view}' ORDER BY 1"""
    return [n for (n,) in freshet.rows(query)]


def watermarks(freshet, view):
    return freshet.rows(
        "SELECT partition, watermark, idle, holds_back FROM freshet.watermarks"
        f" WHERE view = '{view}' ORDER BY source, partition"
    )


def declare(topic, kind, options=""):
    return topic.declare(f"{kind} s ({COLUMNS})", "PLAIN ENCODE JSON", options)


@pytest.mark.parametrize("kind", ["SOURCE", "TABLE"])
def test_each_partition_judges_its_own_rows(freshet, kafka, kind):
    topic = kafka.create_topic(partitions=2)
    freshet.run(declare(topic, kind), closing("v", "s"))
    topic.send(records(10, 100, 94, 95), partition=0)
    assert numbers(freshet, "v") == []
    assert watermarks(freshet, "v") == [(0, at(95), False, False), (1, None, False, True)]

    freshet.crash()
    topic.send(records(93), partition=0)
    topic.send(records(1, 20), partition=1)
    assert numbers(freshet, "v") == [1, 10]
    assert freshet.rows(
        'SELECT source, partition, "offset", event_time, watermark, change FROM freshet.late_rows'
    ) == [("s", 0, 2, at(94), at(95), "insert"), ("s", 0, 4, at(93), at(95), "insert")]


def test_views_agree_with_a_model_however_records_arrive(freshet, kafka):
    topic = kafka.create_topic(partitions=3)
    freshet.run(
        topic.create_source("s", COLUMNS),
        closing("live", "s"),
        "CREATE MATERIALIZED VIEW copy AS SELECT * FROM s WHERE n % 2 = 0",
        closing("second", "copy"),
    )
    chance = random.Random(1)
    reached, kept, dropped = [-100] * 3, [], []
    for step in range(60):
        partition, second = chance.randrange(3), step + chance.randrange(20)
        (dropped if second < reached[partition] else kept).append(second)
        reached[partition] = max(reached[partition], second - 5)
        topic.send(records(second), partition=partition)
        freshet.run("FLUSH")
        if step == 30:
            freshet.crash()
    freshet.run(closing("backfilled", "s"))

    closed = sorted(n for n in kept if n < min(reached))
    assert closed and dropped
    for view in ("live", "backfilled"):
        assert (numbers(freshet, view), late(freshet, view)) == (closed, sorted(dropped))
    assert numbers(freshet, "second") == [n for n in closed if n % 2 == 0]
    assert late(freshet, "second") == sorted(n for n in dropped if n % 2 == 0)


def test_a_watermark_reads_columns_that_the_view_does_not(freshet, kafka):
    topic = kafka.create_topic()
    columns = "n int, at timestamp, sure timestamp, WATERMARK FOR at AS sure"
    freshet.run(topic.create_source("s", columns), closing("v", "s"))
    first, second, third = records(1, 2, 3)
    topic.send([first, second | {"sure": "never"}, third | {"sure": str(at(3))}])
    assert numbers(freshet, "v") == [1, 2]


def test_stored_rows_are_never_late_and_closed_rows_never_change(freshet):
    freshet.run(f"CREATE TABLE t ({COLUMNS})", insert("t", 50, 1))
    freshet.crash()
    freshet.run(closing("v", "t"))
    assert numbers(freshet, "v") == [1]

    freshet.run("UPDATE t SET n = n + 1", insert("t", 70))
    assert numbers(freshet, "v") == [1, 51]
    changes = freshet.rows("""SELECT change, "row"->'n', "offset" FROM freshet.late_rows""")
    assert changes == [("delete", 1, None), ("insert", 2, None)]


def test_other_readers_of_a_log_do_not_see_its_stamps(freshet):
    freshet.run(
        f"CREATE TABLE t ({COLUMNS}) WITH (retain_history = '1 hour')",
        "CREATE TABLE target (n int, at timestamp)",
        "CREATE MATERIALIZED VIEW copy WITH (retain_history = '1 hour') AS SELECT * FROM t",
        "CREATE INDEX ON t (n)",
        "CREATE INDEX ON copy (n)",
        "CREATE SINK k INTO target AS SELECT n, at FROM copy EMIT ON WINDOW CLOSE",
        insert("t", 1),
    )
    then = freshet.value("SELECT clock_timestamp()")
    freshet.run(insert("t", 2), "ALTER TABLE t ADD COLUMN more text DEFAULT 'x'", insert("t", 30))
    freshet.run("DELETE FROM t WHERE n = 1")
    assert freshet.rows(f"SELECT * FROM t AS OF '{then}'") == [(1, at(1), "x")]
    assert freshet.rows(f"SELECT * FROM copy AS OF '{then}'") == [(1, at(1))]
    assert freshet.rows("SELECT * FROM t WHERE n = 30") == [(30, at(30), "x")]
    assert freshet.rows("SELECT * FROM copy WHERE n = 2") == [(2, at(2))]
    assert numbers(freshet, "target") == [1, 2]
    assert freshet.value("SELECT late_rows FROM freshet.sinks") == 1

    for second, what in enumerate(["copy", "(SELECT n, at FROM t WHERE n > 0)"], 40):
        with freshet.connect() as connection, connection.transaction():
            connection.execute(f"DECLARE c CURSOR FOR SUBSCRIBE {what}")
            before = connection.execute("FETCH ALL c").fetchall()
            freshet.run(insert("t", second))
            [change] = connection.execute("FETCH 1 c").fetchall()
        assert (2, at(2)) in [row[-2:] for row in before]
        assert change[1:] == (1, second, at(second))


def test_every_version_of_a_key_is_judged(freshet, kafka):
    topic = kafka.create_topic()
    what = f"TABLE s (id int PRIMARY KEY, {COLUMNS})"
    freshet.run(topic.declare(what, "PLAIN ENCODE JSON"), closing("v", "s"))
    topic.send([record | {"id": 1} for record in records(10, 12, 30, 60)])
    assert (numbers(freshet, "v"), late(freshet, "v")) == ([], [])
    topic.send([record | {"id": 1} for record in records(20, 70)])
    assert (numbers(freshet, "v"), late(freshet, "v")) == ([], [20, 20])
    assert freshet.rows("SELECT id, n FROM s") == [(1, 70)]


@pytest.mark.parametrize("kind", ["SOURCE", "TABLE"])
def test_an_idle_partition_is_left_out_and_wakes_at_the_watermark(freshet, kafka, kind):
    topic = kafka.create_topic(partitions=2)
    freshet.run(declare(topic, kind, IDLE), closing("v", "s"))
    topic.send(records(1, 50), partition=0)
    eventually("the empty partition is idle", lambda: numbers(freshet, "v") == [1])
    topic.send(records(2, 46), partition=1)
    freshet.run("FLUSH")
    assert late(freshet, "v") == [2]

    freshet.crash()
    idle = [(0, at(45), True, False), (1, at(45), True, False)]
    eventually("both are idle", lambda: watermarks(freshet, "v") == idle)


def test_an_added_partition_holds_the_watermark_where_it_is(freshet, kafka):
    topic = kafka.create_topic()
    freshet.run(topic.create_source("s", COLUMNS), closing("v", "s"))
    topic.send(records(1, 20))
    freshet.run("FLUSH")
    topic.grow(2)
    topic.send(records(2), partition=1)
    freshet.run("FLUSH")
    topic.send(records(90), partition=0)
    assert (numbers(freshet, "v"), late(freshet, "v")) == ([1], [2])


def test_a_quiet_topic_follows_the_clock(freshet, kafka):
    topic = kafka.create_topic()
    columns = "n int, at timestamp, WATERMARK FOR at AS at"
    freshet.run(topic.create_source("s", columns, f"{IDLE}, watermark.follow_clock = true"))
    freshet.run(closing("v", "s"))
    topic.send(records(1))
    eventually("its last row closes", lambda: freshet.rows("SELECT n FROM v") == [(1,)])


def test_an_idle_input_follows_the_others(freshet):
    freshet.run(
        f"CREATE TABLE busy ({COLUMNS})",
        f"CREATE TABLE quiet ({COLUMNS}) WITH ({IDLE})",
        closing("v", "(SELECT * FROM busy UNION ALL SELECT * FROM quiet) AS u"),
        insert("busy", 1, 50),
    )
    eventually("the quiet table is idle", lambda: numbers(freshet, "v") == [1])
    freshet.run(insert("quiet", 2))
    assert (numbers(freshet, "v"), late(freshet, "v")) == ([1], [2])


@pytest.mark.parametrize("kind", ["SOURCE", "TABLE"])
def test_a_record_too_far_ahead_is_set_aside(freshet, kafka, kind):
    topic = kafka.create_topic()
    freshet.run(declare(topic, kind, "watermark.max_ahead = '1 hour'"), closing("v", "s"))
    topic.send([*records(1), {"n": 0, "at": "2999-01-01"}, *records(2, 30)])
    assert (numbers(freshet, "v"), late(freshet, "v")) == ([1, 2], [])
    [(position, message, record)] = freshet.rows(
        "SELECT position, message, record FROM freshet.errors"
    )
    assert position == f"{topic.name}:0:1" and "max_ahead" in message and "2999" in record


def test_a_leap_counts_and_is_reported(freshet, kafka):
    topic = kafka.create_topic()
    freshet.run(topic.create_source("s", COLUMNS), closing("v", "s"))
    topic.send([*records(1), {"n": 0, "at": "2999-01-01"}, *records(2)])
    assert (numbers(freshet, "v"), late(freshet, "v")) == ([1], [2])
    cause = 'offset 1 of partition 0 of source "s" is dated 2999-01-01'
    assert cause in freshet.process.log_tail()

    freshet.crash()
    freshet.run("FLUSH")
    assert cause in freshet.value("SELECT warning FROM freshet.watermarks")
    details = []
    with freshet.connect() as connection:
        connection.add_notice_handler(lambda notice: details.append(notice.message_detail))
        connection.execute("TABLE v")
    assert len(details) == 1 and cause in details[0]


def test_a_file_that_has_ended_does_not_hold_the_watermark(start_freshet, tmp_path):
    for name, seconds in {"a": (40, 50), "b": (1, 60), "c": ()}.items():
        (tmp_path / f"{name}.json").write_text(
            "".join(f'{{"n": {n}, "at": "{at(n)}"}}\n' for n in seconds)
        )
    freshet = start_freshet("--allow-files", str(tmp_path))
    freshet.run(
        f"CREATE SOURCE s ({COLUMNS}) WITH (connector = 'file', path = '{tmp_path}/*.json')"
        " FORMAT PLAIN ENCODE JSON",
        closing("v", "s"),
    )
    assert (numbers(freshet, "v"), late(freshet, "v")) == ([1, 40, 50], [])


def test_processing_time_closes_by_the_clock(freshet, kafka):
    topic = kafka.create_topic()
    freshet.run(topic.create_source("s", "n int, at AS proctime()"), closing("v", "s"))
    before = freshet.value("SELECT now() - interval '1 ms'")
    topic.send([{"n": 1, "at": "not read"}])
    eventually("the clock passes it", lambda: freshet.rows("SELECT n FROM v") == [(1,)])
    assert before <= freshet.value("SELECT at FROM v") <= freshet.value("SELECT at FROM s")
    assert freshet.rows("TABLE freshet.errors") == []


def test_late_rows_stay_until_their_owner_deletes_them(freshet):
    freshet.run(f"CREATE TABLE t ({COLUMNS})", closing("v", "t"), insert("t", 50, 1, 2, 3))
    freshet.run("CREATE ROLE reader", "GRANT SELECT ON v TO reader", "SET ROLE reader")
    assert late(freshet, "v") == []
    freshet.run("RESET ROLE", "GRANT SELECT ON t TO reader", "SET ROLE reader")
    assert late(freshet, "v") == [1, 2, 3]
    assert freshet.outcome("DELETE FROM freshet.late_rows") == "42501"

    freshet.run("RESET ROLE", "BEGIN")
    deletion = f"DELETE FROM freshet.late_rows WHERE event_time = '{at(2)}' RETURNING change"
    assert freshet.rows(deletion) == [("insert",)]
    freshet.run("SAVEPOINT p", "DELETE FROM freshet.late_rows")
    assert late(freshet, "v") == []
    freshet.run("ROLLBACK TO p", "COMMIT")
    freshet.crash()
    assert late(freshet, "v") == [1, 3]
    assert freshet.value("SELECT late_rows FROM freshet.views") == 3
    assert freshet.outcome("UPDATE freshet.late_rows SET count = 0") == "42809"


def test_definitions_are_shown_as_they_can_be_run(freshet, kafka):
    options = f"{IDLE}, watermark.follow_clock = true, watermark.max_ahead = '1 day'"
    freshet.run(
        kafka.create_topic().create_source("s", f"p AS proctime(), {COLUMNS}", options),
        f"CREATE TABLE t ({COLUMNS}) APPEND ONLY WITH (fillfactor = 50, {options})",
        closing("v", "t"),
        "CREATE SINK k AS SELECT * FROM s EMIT ON WINDOW CLOSE WITH (connector = 'blackhole')",
    )
    objects = ["SOURCE s", "TABLE t", "MATERIALIZED VIEW v", "SINK k"]

    def shown():
        return [freshet.rows(f"SHOW CREATE {each}")[0][1] for each in objects]

    source, table, view, sink = shown()
    assert all("WATERMARK FOR" in text and "follow_clock" in text for text in (source, table))
    assert "APPEND ONLY" in table and "EMIT ON WINDOW CLOSE" in view and "EMIT ON" in sink
    freshet.run("DROP SOURCE s CASCADE", "DROP TABLE t CASCADE", source, table, view, sink)
    assert "EMIT ON WINDOW CLOSE" in freshet.value("SELECT pg_get_viewdef('v'::regclass)")
    assert shown() == [source, table, view, sink]
    assert [row[0] for row in freshet.rows("DESCRIBE t")][2:] == ["watermark for at", "append only"]


def positions_while(freshet, statement):
    """Runs it, and gives each state of freshet.sources that was seen meanwhile."""
    seen = []
    query = "SELECT position FROM freshet.sources ORDER BY name, partition"
    with (
        freshet.connect() as watcher,
        meanwhile(lambda: seen.append([n for (n,) in watcher.execute(query)]), 0.005),
    ):
        freshet.run(statement)
    return seen


@pytest.mark.parametrize("apart", ["topics", "partitions"])
def test_a_backfill_reads_first_what_is_earlier(start_freshet, kafka, apart):
    freshet = start_freshet("--memory", "128M")  # Keeps epochs and queues small.
    count = 600_000 if apart == "partitions" else 200_000
    topics = [kafka.create_topic(n) for n in ([2] if apart == "partitions" else [1, 1])]
    topics[0].send(['{"n":2}'] * count, partition=0)
    topics[-1].send(['{"n":1}'] * count, partition=2 - len(topics))
    columns = "n int, at AS to_timestamp(n), WATERMARK FOR at AS at"
    freshet.run(*(topic.create_source(f"s{i}", columns) for i, topic in enumerate(topics)))
    rows = " UNION ALL ".join(f"SELECT * FROM s{i}" for i in range(len(topics)))
    seen = positions_while(
        freshet,
        f"CREATE MATERIALIZED VIEW v AS WITH u AS ({rows}) SELECT count(*)"
        " FROM tumble(u, at, interval '1 second') GROUP BY window_start, window_end",
    )
    assert freshet.rows("TABLE v") == [(count,), (count,)]
    later_while_earlier_is_unread = [later for later, earlier in seen if earlier < count * 0.9]
    assert max(later_while_earlier_is_unread, default=0) < count * 0.8


def test_a_partition_that_has_stalled_does_not_stop_the_others(freshet, kafka):
    stalled, moving = kafka.create_topic(), kafka.create_topic()
    stalled.send(records(1))
    producer = kafka.producer(transactional_id=stalled.name)
    producer.init_transactions()
    producer.begin_transaction()
    for _ in range(2000):
        producer.produce(stalled.name, "{}")
    producer.flush()
    freshet.run(stalled.create_source("a", COLUMNS), moving.create_source("b", COLUMNS))
    freshet.run(closing("v", "(SELECT * FROM a UNION ALL SELECT * FROM b) AS u"))
    for second in (50, 60):
        moving.send(records(second))
        freshet.run("FLUSH")
    assert [row[1] for row in watermarks(freshet, "v")] == [at(-4), at(55)]
    producer.abort_transaction()


def test_an_idle_input_does_not_follow_the_end_of_a_window(freshet):
    timed = "(at timestamp, WATERMARK FOR at AS at) APPEND ONLY"
    ends = "SELECT window_end FROM tumble({}, at, interval '1 {}') GROUP BY window_end"
    freshet.run(
        f"CREATE TABLE busy {timed}",
        f"CREATE TABLE quiet {timed} WITH (watermark.idle_timeout = '10 ms')",
        f"CREATE MATERIALIZED VIEW days AS {ends.format('busy', 'day')}",
        f"CREATE MATERIALIZED VIEW m AS {ends.format('quiet', 'minute')} UNION ALL TABLE days",
        *(f"INSERT INTO {name} VALUES ('2024-01-01 00:10')" for name in ["busy", "quiet"]),
    )
    idle = "SELECT bool_or(idle) FROM freshet.watermarks WHERE source = 'quiet'"
    eventually("the table is idle", lambda: freshet.value(idle))
    freshet.run("INSERT INTO quiet VALUES ('2024-01-01 00:20')")
    assert freshet.value("SELECT count(*) FROM m") == 3
