"""Joins, windows and aggregates beside row-by-row models, however records fall into epochs."""

import json
import random
import statistics
import struct
from collections import Counter, defaultdict
from decimal import Decimal
from typing import NamedTuple

import pytest
from ksql_scripts import script_on

from benchmarks.windowed_state import disk_bytes
from lab.kafka import REQUEST_SECONDS, payload
from lab.waiting import eventually


class Record(NamedTuple):
    time: int
    key: str | None
    value: dict | None
    partition: int = 0


def send(topic, records):
    for time, key, value, partition in records:
        topic.producer.produce(topic.name, payload(value), key, partition=partition, timestamp=time)
        if len(topic.producer) >= 50_000:
            topic.producer.flush(REQUEST_SECONDS)
    assert topic.producer.flush(REQUEST_SECONDS) == 0


def written(ksql, name, partitions=1):
    """Its keys are bytes."""
    ksql.run("FLUSH")
    return [
        Record(each.timestamp()[1], each.key(), each.value() and json.loads(each.value()))
        for each in ksql.topic(name, partitions).committed()
    ]


def last_of_each_key(records):
    rows = {}
    for record in records:
        if record.value is None:
            assert rows.pop(record.key), "a tombstone follows a value"
        else:
            rows[record.key] = (record.time, record.value)
    return rows


def in_runs(pick, items, longest):
    while items:
        size = pick.randint(1, longest)
        yield items[:size]
        items = items[size:]


def disordered(pick, count, keys="abc", spread=25):
    return [
        Record(100 + 3 * n + pick.randrange(spread), pick.choice(keys), {"n": n})
        for n in range(count)
    ]


def test_a_backlog_meets_the_table_of_its_own_time(ksql):
    sales = ksql.declare("STREAM sales (item STRING KEY, n INT)", "sales", ", PARTITIONS=2")
    prices = ksql.declare("TABLE prices (item STRING PRIMARY KEY, since INT)", "prices")
    times = range(1, 150_001)  # Several epochs.
    send(sales, [Record(n, f"i{n % 7}", {"n": n}, int(n % 5 == 0)) for n in times])
    changes = [Record(n, f"i{n % 7}", {"since": n} if n % 11 else None) for n in times[::3]]
    send(prices, changes)
    ksql.run(
        "CREATE STREAM priced WITH (PARTITIONS=1) AS"
        " SELECT s.item, n, since FROM sales s LEFT JOIN prices p ON s.item = p.item"
    )
    ksql.crash()

    table, expected, change_at = {}, [], {change.time: change for change in changes}
    for n in times:
        if change := change_at.get(n):
            table[change.key] = change.value and n
        expected.append({"N": n, "SINCE": table.get(f"i{n % 7}")})
    assert [record.value for record in written(ksql, "PRICED")] == expected


def joined_streams(arrivals, kept_sides, before, after, grace):
    """`grace` is None without a GRACE PERIOD. Gives (time, left number, right number)."""
    kept_for = before + after + (10**8 if grace is None else grace)
    seen, greatest, lone, results = ([], []), [0, 0], {}, []

    def give(side, own, other, time):
        results.append((time, own, other) if side == 0 else (time, other, own))

    for side, (time, key, value, _) in arrivals:
        greatest[side] = max(greatest[side], time)
        for due, waiting_side, at, n in sorted(lone.values(), key=lambda row: (row[0], row[3])):
            if due < max(greatest):
                give(waiting_side, n, None, at)
                del lone[n]
        back, ahead = (before, after) if side == 0 else (after, before)
        first = max(time - back, greatest[1 - side] - kept_for)
        matches = sorted(
            (at, n) for at, k, n in seen[1 - side] if k == key and first <= at <= time + ahead
        )
        for at, n in matches:
            give(side, value["n"], n, max(at, time))
            lone.pop(n, None)
        if not matches and side in kept_sides:
            if grace is None or time + ahead + grace < max(greatest):
                give(side, value["n"], None, time)
            else:
                lone[value["n"]] = (time + ahead + grace, side, time, value["n"])
        seen[side].append((time, key, value["n"]))
    return results


@pytest.mark.parametrize(
    ("kind", "kept_sides", "grace"),
    [("INNER", (), 0), ("LEFT", (0,), None), ("RIGHT", (1,), 4), ("FULL", (0, 1), 9)],
)
def test_two_streams(ksql, kind, kept_sides, grace):
    topics = [ksql.declare(f"STREAM {name} (k STRING KEY, n INT)", name) for name in "lr"]
    waits = "" if grace is None else f"GRACE PERIOD {grace} MILLISECONDS"
    ksql.run(
        f"CREATE STREAM pairs AS SELECT l.n, r.n FROM l {kind} JOIN r"
        f" WITHIN (5 MILLISECONDS, 12 MILLISECONDS) {waits} ON l.k = r.k"
    )
    pick, arrivals = random.Random(kind), []
    for turn, run in enumerate(in_runs(pick, disordered(pick, 120), 12)):
        send(topics[turn % 2], run)
        ksql.run("FLUSH")
        arrivals += [(turn % 2, record) for record in run]
        if turn == 9:
            ksql.crash()
    results = [(r.time, r.value["L_N"], r.value["R_N"]) for r in written(ksql, "PAIRS")]
    assert len(results) > 10
    assert results == joined_streams(arrivals, kept_sides, 5, 12, grace)


def test_tables_by_their_keys_and_by_a_foreign_key(ksql):
    people = ksql.declare("TABLE people (id STRING PRIMARY KEY, n INT, town STRING)", "people")
    towns = ksql.declare("TABLE towns (id STRING PRIMARY KEY, n INT)", "towns")
    queries = {
        "both": "p.id id, p.n, t.n FROM people p JOIN towns t ON p.id = t.id",
        "either": "ROWKEY id, p.n, t.n FROM people p FULL JOIN towns t ON p.id = t.id",
        "homes": "p.id id, p.n, t.n FROM people p JOIN towns t ON p.town = t.id WHERE p.n % 5 > 0",
        "everyone": "p.id id, p.n, t.n FROM people p LEFT JOIN towns t ON p.town = t.id",
    }
    ksql.run(*(f"CREATE TABLE `{name}` AS SELECT {query}" for name, query in queries.items()))
    pick = random.Random(5)
    changes = [
        Record(n, pick.choice("abcdef"), pick.choice([None, *[{"n": n, "town": town}] * 3]))
        for n, town in enumerate(pick.choices([*"abcd", None], k=150), start=1)
    ]
    for turn, run in enumerate(in_runs(pick, changes, 20)):
        send(towns if turn % 2 else people, run)
        if turn == 6:
            ksql.crash()
        if turn % 3:
            continue
        for name, query in queries.items():
            in_sql = query.replace("ROWKEY", "coalesce(p.id, t.id)").replace(" id,", " AS id,")
            expected = sorted(ksql.rows(f"SELECT {in_sql}"))
            assert sorted(ksql.freshet.rows(f'TABLE "{name}"')) == expected, name
    for name in queries:
        assert len(last_of_each_key(written(ksql, name))) == len(ksql.rows(f'TABLE "{name}"'))


def fixed_windows(records, size, advance, grace):
    """The rows of each (key, start, end), the late rows, and a test for a closed window."""
    windows, late, now = defaultdict(list), [], 0
    for record in records:
        now = max(now, record.time)
        starts = range(record.time // advance * advance, record.time - size, -advance)
        still_open = [start for start in starts if start + size + grace > now]
        for start in still_open:
            windows[record.key, start, start + size].append(record)
        late += [] if still_open else [record]
    return windows, late, lambda end: end + grace <= now


def session_windows(records, gap, grace):
    windows, late, now = {}, [], 0
    for record in records:
        now = max(now, record.time)
        met = [
            (key, start, end)
            for key, start, end in windows
            if key == record.key and start - gap <= record.time <= end + gap
            if end + gap + grace >= now
        ]
        rows = [row for window in met for row in windows[window]] + [record]
        times = [row.time for row in rows]
        if max(times) + gap + grace < now:
            late.append(record)
            continue
        windows = {window: rows for window, rows in windows.items() if window not in met}
        windows[record.key, min(times), max(times)] = rows
    return windows, late, lambda end: end + gap + grace < now


WINDOWS = {
    "TUMBLING (SIZE 10 MILLISECONDS": lambda records: fixed_windows(records, 10, 10, 4),
    "HOPPING (SIZE 17 MILLISECONDS, ADVANCE BY 5 MILLISECONDS": (
        lambda records: fixed_windows(records, 17, 5, 4)
    ),
    "SESSION (6 MILLISECONDS": lambda records: session_windows(records, 6, 4),
}


@pytest.mark.parametrize("window", WINDOWS)
def test_windows(ksql, window):
    topic = ksql.declare("STREAM s (k STRING KEY, n INT)", "s")
    for emit in "CHANGES", "FINAL":
        ksql.run(
            f"CREATE TABLE by_{emit} AS SELECT k, COUNT(*) c, SUM(n) s, LATEST_BY_OFFSET(n) l"
            f" FROM s WINDOW {window}, GRACE PERIOD 4 MILLISECONDS) GROUP BY k EMIT {emit}"
        )
    pick = random.Random(window)
    records = disordered(pick, 200, spread=35)
    for turn, run in enumerate(in_runs(pick, records, 40)):
        send(topic, run)
        ksql.run("FLUSH")
        if turn == 3:
            ksql.crash()

    windows, late, is_closed = WINDOWS[window](records)
    expected, closed = {}, {}
    for (key, start, end), rows in windows.items():
        bounds = struct.pack(">qq", end, start)[0 if window.startswith("SESSION") else 8 :]
        numbers = [row.value["n"] for row in rows]
        row = max(row.time for row in rows), {"C": len(rows), "S": sum(numbers), "L": max(numbers)}
        expected[key.encode() + bounds] = row
        closed |= {key.encode() + bounds: row} if is_closed(end) else {}
    assert late and len(closed) < len(expected)
    assert last_of_each_key(written(ksql, "BY_CHANGES")) == expected
    finals = written(ksql, "BY_FINAL")
    assert (last_of_each_key(finals), len(finals)) == (closed, len(closed))
    assert ksql.rows("SELECT count(*) FROM freshet.late_rows") == [(2 * len(late),)]


def test_a_partition_closes_its_own_windows(ksql):
    topic = ksql.declare("STREAM s (k STRING KEY, n INT)", "s", ", PARTITIONS=3")
    ksql.run(
        "CREATE TABLE totals WITH (PARTITIONS=1) AS SELECT k, SUM(n) n FROM s"
        " WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY k EMIT FINAL"
    )
    steps = [(10, "a", 0), (20, "b", 1), (5000, "a", 0), (30, "b", 1), (1000, "b", 1)]
    seen = []
    for time, key, partition in steps:
        send(topic, [Record(time, key, {"n": time}, partition)])
        seen.append([record.value["N"] for record in written(ksql, "TOTALS")])
    assert seen == [[], [], [10], [10], [10, 50]]


def test_retention_ends_what_a_query_sees(ksql):
    topic = ksql.declare("STREAM s (k STRING KEY, n INT)", "s")
    ksql.run(
        "CREATE TABLE counts AS SELECT k, COUNT(*) c FROM s WINDOW TUMBLING"
        " (SIZE 1 SECOND, RETENTION 3 SECONDS, GRACE PERIOD 0 SECONDS) GROUP BY k"
    )
    for time in 500, 1500, 3999:
        send(topic, [Record(time, "a", {"n": 1})])
        ksql.run("FLUSH")
    assert ksql.rows("SELECT windowstart FROM counts ORDER BY 1") == [(1000,), (3000,)]
    assert all(record.value for record in written(ksql, "COUNTS"))


def test_a_slow_partition_changes_windows_past_their_retention(ksql):
    topic = ksql.declare("STREAM s (k STRING KEY, n INT)", "s", ", PARTITIONS=2")
    counts = "SELECT k, COUNT(*) c FROM s WINDOW TUMBLING (SIZE 1 SECOND, GRACE PERIOD 0 SECONDS)"
    ksql.run(
        f"CREATE TABLE lone WITH (PARTITIONS=1) AS {counts} GROUP BY k HAVING COUNT(*) = 1",
        f"CREATE TABLE counts AS {counts} GROUP BY k",
        "CREATE TABLE totals AS SELECT k, SUM(c) total FROM counts GROUP BY k",
    )
    for time, key, partition in (10, "slow", 0), (90_000, "fast", 1):
        send(topic, [Record(time, key, {"n": 1}, partition)])
        ksql.run("FLUSH")
    ksql.crash()
    send(topic, [Record(20, "slow", {"n": 1}, 0)])
    slow = [record.value for record in written(ksql, "LONE") if record.key.startswith(b"slow")]
    assert slow == [{"C": 1}, None]
    assert ksql.rows("TABLE totals ORDER BY k") == [("fast", 1), ("slow", 2)]


def test_the_greatest_time_closes_windows(ksql):
    topic = ksql.declare("STREAM s (k STRING KEY, due BIGINT)", "s", ", TIMESTAMP='due'")
    ksql.run(
        "CREATE TABLE counts AS SELECT k, COUNT(*) c FROM s WINDOW TUMBLING (SIZE 1 SECOND)"
        " GROUP BY k EMIT FINAL"
    )
    send(topic, [Record(1, "a", {"due": due}) for due in (700, 2**63 - 1)])
    assert ksql.rows("TABLE counts") == [("a", 0, 1000, 1)]


def test_names_that_a_query_makes_up(ksql):
    ksql.declare("STREAM a (k INT KEY, rowkey_1 INT, at STRUCT<k INT, town STRING>)", "a")
    ksql.declare("STREAM b (id INT KEY, n INT)", "b")
    ksql.declare("STREAM c (rowkey INT KEY, rowkey_3 INT)", "c")
    full = "FROM a FULL JOIN {} WITHIN 1 HOUR ON k = {} EMIT CHANGES LIMIT 0"
    queries = {
        "at->*, at->k FROM a": ["K", "TOWN", "K_1"],
        "ROWKEY, n " + full.format("b", "id"): ["ROWKEY", "N"],
        "ROWKEY_2, k " + full.format("c", "c.rowkey"): ["ROWKEY_2", "K"],
    }
    for query, names in queries.items():
        assert [column.name.upper() for column in ksql.run(f"SELECT {query}").description] == names


def test_window_hides_the_bounds_of_a_windowed_source(ksql):
    ksql.declare("STREAM s (k STRING KEY, n INT)", "s", ", WINDOW_TYPE='SESSION'")
    latest = "CREATE TABLE latest AS SELECT k, MAX(WINDOWEND) latest FROM s {} GROUP BY k"
    refusal = ksql.refusal(latest.format("WINDOW TUMBLING (SIZE 1 DAY)"))
    assert refusal == '42703 column "WINDOWEND" does not exist'
    ksql.run(latest.format(""))


def test_a_null_value_gets_a_new_key_only_from_its_old_one(ksql):
    topic = ksql.declare("STREAM s (k STRING KEY, note STRING)", "s")
    ksql.run(
        "CREATE STREAM by_note AS SELECT * FROM s PARTITION BY IFNULL(note, 'none')",
        "CREATE STREAM by_key AS SELECT * FROM s PARTITION BY UCASE(k)",
    )
    send(topic, [Record(1, "a", None), Record(2, "b", {})])
    value = {"NOTE": None, "K": "b"}
    assert ksql.records("BY_NOTE") == [(None, None), ("none", value)]
    assert ksql.records("BY_KEY") == [("A", None), ("B", value)]


def test_partition_by_null_leaves_no_key_and_no_format_for_one(ksql):
    topic = ksql.declare("STREAM s (k STRING KEY, n INT)", "s")
    query = "AS SELECT * FROM s PARTITION BY NULL"
    assert "must be NONE" in ksql.refusal(f"CREATE STREAM bare WITH (KEY_FORMAT='JSON') {query}")
    ksql.run(f"CREATE STREAM bare {query}")
    send(topic, [Record(1, "a", {"n": 1})])
    assert ksql.records("BARE") == [(None, {"N": 1, "K": "a"})]


def test_a_busy_stream_is_forgotten_while_the_other_is_silent(ksql):
    busy = ksql.declare("STREAM busy (k STRING KEY, note STRING)", "busy")
    ksql.declare("STREAM quiet (k STRING KEY, n INT)", "quiet")
    ksql.run(
        "CREATE STREAM met AS SELECT busy.k, note, n FROM busy JOIN quiet"
        " WITHIN 1 SECOND GRACE PERIOD 1 SECOND ON busy.k = quiet.k"
    )
    send(busy, [Record(n * 1000, "a", {"note": "x" * 10_000}) for n in range(1, 8000)])
    ksql.run("FLUSH")

    eventually(
        "the 80 MB that were read are not kept", lambda: disk_bytes(ksql.freshet.data) < 60 << 20
    )


def test_a_table_s_updates_come_as_one_but_a_tombstone_follows_a_value(ksql):
    topic = ksql.declare("TABLE t (k STRING PRIMARY KEY, n INT)", "t")
    changes = [("a", 1), ("b", 2), ("a", 3), ("a", None), ("b", 4), ("a", 5), ("a", 6)]
    send(topic, [Record(1, key, n and {"n": n}) for key, n in changes])
    ksql.run("CREATE TABLE copy AS SELECT * FROM t")
    left = [(key, value and value["N"]) for key, value in ksql.records("COPY")]
    assert left == [("a", 3), ("a", None), ("b", 4), ("a", 6)]


def test_aggregates_of_a_stream(ksql):
    topic = ksql.declare("STREAM s (k STRING KEY, n INT, word STRING, cost DECIMAL(6, 2))", "s")
    pick = random.Random(8)
    numbers = [pick.choice([None, *range(-9, 30)]) for _ in range(60)]
    present = [n for n in numbers if n is not None]
    words = [f"w{n}" for n in range(60)]
    expected = {
        "COUNT(n)": len(present),
        "COUNT_DISTINCT(n)": len(set(present)),
        "SUM(2147483647)": (60 * 2147483647 + 2**31) % 2**32 - 2**31,
        "SUM(cost)": 15.0,
        "SUM_LIST(ARRAY[n, n])": 2 * sum(present),
        "AVG(n)": pytest.approx(statistics.mean(present)),
        "STDDEV_SAMP(n)": pytest.approx(statistics.variance(present)),
        "STDDEV_SAMPLE(n)": pytest.approx(statistics.stdev(present)),
        "CORRELATION(n, 3 - 2 * n)": pytest.approx(-1),
        "MIN(n)": min(present),
        "MAX(word)": "w9",
        "TOPK(n, 4)": sorted(present, reverse=True)[:4],
        "TOPKDISTINCT(n, 4)": sorted(set(present), reverse=True)[:4],
        "TOPK(n, word, 1)": [
            {"sort_col": max(present), "col0": words[numbers.index(max(present))]}
        ],
        "EARLIEST_BY_OFFSET(n, 3)": present[:3],
        "LATEST_BY_OFFSET(n, 9, false)": numbers[-9:],
        "COLLECT_LIST(n)": numbers,
        "COLLECT_SET(n)": list(dict.fromkeys(numbers)),
        "HISTOGRAM(CAST(n AS STRING))": Counter(map(str, present)),
        "ATTR(cost)": 0.25,
        "ATTR(word)": None,
    }
    ksql.run(f"CREATE TABLE everything AS SELECT k, {', '.join(expected)} FROM s GROUP BY k")
    rows = [{"n": n, "word": word, "cost": 0.25} for n, word in zip(numbers, words, strict=True)]
    send(topic, [Record(1, "a", row) for row in rows[:25]])
    ksql.run("FLUSH")
    ksql.crash()
    send(topic, [Record(1, "a", row) for row in rows[25:]])
    results = written(ksql, "EVERYTHING")[-1].value.values()
    assert dict(zip(expected, results, strict=True)) == expected


def test_many_distinct_values_are_estimated(ksql):
    topic = ksql.declare("STREAM s (k STRING KEY, n INT)", "s")
    ksql.run("CREATE TABLE counts AS SELECT k, COUNT_DISTINCT(n) c FROM s GROUP BY k")
    sizes = {"few": 2047, "more": 5000, "many": 80_000}
    send(topic, [Record(1, key, {"n": n}) for key, size in sizes.items() for n in range(size)])
    counts = dict(ksql.rows("TABLE counts"))
    assert counts["few"] == 2047
    assert counts == pytest.approx(sizes, rel=0.03)


def test_a_group_of_a_table_follows_its_rows_and_stays_when_emptied(ksql):
    topic = ksql.declare("TABLE stock (item STRING PRIMARY KEY, price DECIMAL(4, 2), n INT)", "t")
    ksql.run(
        "CREATE TABLE by_price WITH (KEY_FORMAT='JSON') AS"
        " SELECT price, COUNT(*) c, SUM(n) s, COLLECT_LIST(item) items FROM stock"
        " WHERE n > 0 GROUP BY price"
    )
    changes = [("a", 1.5, 1), ("b", 1.5, 2), ("c", 2, 4), ("a", 2, 8), ("b", 1.5, 0)]
    send(topic, [Record(9, item, {"price": price, "n": n}) for item, price, n in changes])
    assert ksql.rows("TABLE by_price ORDER BY 1") == [
        (Decimal("1.50"), 0, 0, []),
        (Decimal("2.00"), 2, 12, ["c", "a"]),
    ]
    assert {record.key for record in written(ksql, "BY_PRICE")} == {b"1.50", b"2.00"}


def test_state_larger_than_memory(start_freshet, kafka):
    server = start_freshet("--kafka", kafka.address, "--memory", "128M")
    with script_on(server, kafka) as ksql:
        topic = ksql.declare("STREAM s (k STRING KEY, n INT, note STRING)", "s")
        keys = range(100_000)
        for turn in 1, 2:
            send(topic, [Record(1, f"k{n}", {"n": turn, "note": "x" * 200}) for n in keys])
        ksql.run("CREATE TABLE t AS SELECT k, SUM(n) n, MAX(note) note FROM s GROUP BY k")
        assert ksql.rows("SELECT n, count(*) FROM t GROUP BY n") == [(3, len(keys))]
        assert server.process.peak_memory_bytes() < 160 << 20


@pytest.mark.parametrize(
    ("query", "refusal"),
    [
        ("k, MAX(n) FROM t GROUP BY k", "0A000 MAX of a table"),
        ("k, n, COUNT(*) FROM s GROUP BY k", '42803 column "N" must appear'),
        ("COUNT(*) FROM s GROUP BY k", 'must select GROUP BY column "K"'),
        ("k, COUNT(*) FROM s GROUP BY k EMIT FINAL", "EMIT FINAL needs a WINDOW"),
        ("k, TOPK(n, n) FROM s GROUP BY k", "must be a constant"),
        ("k, COUNT(*) FROM s WINDOW TUMBLING (SIZE 0 DAYS) GROUP BY k", "must be positive"),
        (
            "k, COUNT(*) FROM s WINDOW HOPPING (SIZE 9 DAYS, ADVANCE BY 1 SECOND) GROUP BY k",
            "54000 a record can be in at most 100000 windows",
        ),
        ("a.k, b.n FROM s a JOIN s b ON a.k = b.k", "needs WITHIN"),
        ("s.k, t.n FROM s JOIN t ON s.n = t.k", "42804 cannot join INTEGER to STRING"),
        ("s.k, t.n FROM s JOIN t ON s.k = t.k AND s.n > 1", "0A000 a join's condition"),
        ("k, k AS again, n FROM t", "select the same column of the key"),
    ],
)
def test_refusals(ksql, query, refusal):
    ksql.declare("STREAM s (k STRING KEY, n INT)", "s")
    ksql.declare("TABLE t (k STRING PRIMARY KEY, n INT)", "t")
    assert refusal in ksql.refusal(f"CREATE TABLE refused AS SELECT {query}")
