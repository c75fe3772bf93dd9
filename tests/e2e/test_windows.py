"""Windows in time, beside a naive model.

The model says which rows are in which windows. PostgreSQL then runs each query over those pairs.
"""

import random
from collections import Counter, namedtuple
from datetime import datetime, timedelta

import pytest

Row = namedtuple("Row", "id k at v")

BASE = datetime(1969, 12, 31, 23, 55)  # Times are seconds after this, so some are before 1970.
EPOCH = 300
DELAY = 10
GAP = 12
NO_WATERMARK = float("-inf")
COLUMNS = "id int, k text, at timestamp, v int"
WATERMARK = f"WATERMARK FOR at AS at - interval '{DELAY} seconds'"

BOUNDS = "window_start, window_end"
CALLS = """count(*) n, count(v) c, sum(v) s, sum(v * 0.5) h, avg(v) a, min(v) lo, max(id) hi,
    bit_xor(v) x, bool_and(v > 2) b, count(*) FILTER (WHERE v > 5) f"""
QUERIES = {
    "grouped": f"SELECT k, {BOUNDS}, {CALLS} FROM {{w}} GROUP BY k, {BOUNDS}",
    "overall": f"SELECT {BOUNDS}, sum(v::float8) s FROM {{w}} GROUP BY {BOUNDS}",
    "ends": "SELECT window_end, count(DISTINCT v) d FROM {w} GROUP BY window_end",
    "kinds": f"""SELECT k, {BOUNDS}, count(DISTINCT v) d, array_agg(id ORDER BY id)::text ids
        FROM {{w}} GROUP BY k, {BOUNDS}""",
    "top": f"""SELECT k, n, {BOUNDS} FROM (
            SELECT *, row_number() OVER (PARTITION BY {BOUNDS} ORDER BY n DESC, k) place
            FROM (SELECT k, {BOUNDS}, count(*) n FROM {{w}} GROUP BY k, {BOUNDS}) counted) ranked
        WHERE place <= 2""",
    "latest": f"""SELECT id, k, {BOUNDS} FROM (
            SELECT *, row_number() OVER (PARTITION BY {BOUNDS}, k ORDER BY at DESC, id) place
            FROM {{w}}) ranked
        WHERE place = 1""",
    "joined": f"""SELECT a.id, b.id other, a.window_end
        FROM (SELECT * FROM {{w}} WHERE v < 3) a LEFT JOIN (SELECT * FROM {{w}} WHERE v > 7) b
        USING (k, {BOUNDS})""",
}
ROWS = f"SELECT id, k, v, {BOUNDS} FROM {{w}}"


def moment(seconds):
    return None if seconds is None else BASE + timedelta(seconds=seconds)


def values(rows):
    def literal(value):
        return "NULL" if value is None else f"'{value}'"

    return ", ".join(f"({', '.join(map(literal, row))})" for row in rows)


def insert(rows, table="t"):
    return f"INSERT INTO {table} VALUES {values(row._replace(at=moment(row.at)) for row in rows)}"


def random_rows(seed, count):
    """Times that drift forwards, some by far behind the watermark."""
    pick = random.Random(seed)
    rows = []
    for number in range(count):
        at = 6 * number - pick.choice([0, 0, 3, 9, 18, 24, 30, 45, 90])
        v = pick.choice([None, *range(10)])
        rows.append(Row(number, pick.choice(["a", "a", "b", None]), at, v))
    rows[count // 2] = rows[count // 2]._replace(at=None)
    return rows


class Model:
    def __init__(self, has_watermark=True):
        self.has_watermark = has_watermark
        self.watermark = NO_WATERMARK
        self.late = set()

    def insert(self, row):
        if row.at is not None:
            self.add(row)
            if self.has_watermark:
                self.watermark = max(self.watermark, row.at - DELAY)
        elif self.has_watermark:
            self.late.add(row.id)


class Fixed(Model):
    def __init__(self, windows_of):
        super().__init__()
        self.windows_of = windows_of
        self.kept = []

    def add(self, row):
        for start, end in self.windows_of(row.at):
            if end > self.watermark:
                self.kept.append((row, start, end))
            else:
                self.late.add(row.id)

    def pairs(self, closed=False):
        return [pair for pair in self.kept if not closed or pair[2] <= self.watermark]


def hops(slide, size, offset=0):
    def windows_of(at):
        starts = range(at - size + 1, at + 1)
        return [(s, s + size) for s in starts if (s - EPOCH - offset) % slide == 0]

    return windows_of


def steps(step, size):
    def windows_of(at):
        start = at - (at - EPOCH) % size
        return [(start, end) for end in range(start + step, start + size + 1, step) if end > at]

    return windows_of


def span(rows):
    return min(row.at for row in rows), max(row.at for row in rows) + GAP


class Sessions(Model):
    def __init__(self, has_watermark=True):
        super().__init__(has_watermark)
        self.sessions = []  # Lists of rows.

    def add(self, row):
        def is_met(rows):
            start, end = span(rows)
            is_open = end >= self.watermark
            return is_open and rows[0].k == row.k and start - GAP <= row.at <= end

        merged = [other for rows in self.sessions if is_met(rows) for other in rows] + [row]
        if span(merged)[1] < self.watermark:
            self.late.add(row.id)
        else:
            self.sessions = [rows for rows in self.sessions if not is_met(rows)] + [merged]

    def delete(self, row):
        holder = next((rows for rows in self.sessions if row in rows), None)
        if holder is None or span(holder)[1] < self.watermark:
            return
        parts = []
        for other in sorted((other for other in holder if other != row), key=lambda r: r.at):
            if not parts or other.at > parts[-1][-1].at + GAP:
                parts.append([])
            parts[-1].append(other)
        if all(span(part)[1] >= self.watermark for part in parts):
            self.sessions.remove(holder)
            self.sessions += parts

    def pairs(self, closed=False):
        kept = [rows for rows in self.sessions if not closed or span(rows)[1] < self.watermark]
        return [(row, *span(rows)) for rows in kept for row in rows]


SESSION = f"session(t PARTITION BY k, at, '{GAP} seconds')"
WINDOWS = {
    "tumble": ("tumble(t, at, '20 seconds', '-7 seconds')", lambda: Fixed(hops(20, 20, -7))),
    "hop": ("hop(t, at, '14 seconds', '35 seconds', '3 seconds')", lambda: Fixed(hops(14, 35, 3))),
    "gaps": ("hop(t, at, '25 seconds', '15 seconds')", lambda: Fixed(hops(25, 15))),
    "cumulate": ("cumulate(t, at, '15 seconds', '1 minute')", lambda: Fixed(steps(15, 60))),
    "session": (SESSION, Sessions),
}


def create_views(freshet, windows, queries, on_close=True):
    for name, query in queries.items():
        text = query.format(w=windows)
        freshet.run(f"CREATE MATERIALIZED VIEW {name} AS {text}")
        if on_close:
            freshet.run(f"CREATE MATERIALIZED VIEW {name}_closed AS {text} EMIT ON WINDOW CLOSE")


def load_pairs(postgres, pairs):
    postgres.run("DROP TABLE IF EXISTS w")
    postgres.run(f"CREATE TABLE w ({COLUMNS}, window_start timestamp, window_end timestamp)")
    rows = [(r.id, r.k, moment(r.at), r.v, moment(start), moment(end)) for r, start, end in pairs]
    if rows:
        postgres.run(f"INSERT INTO w VALUES {values(rows)}")


def as_text(rows):
    """Tells 2.5 from 2.50."""
    return Counter(tuple(map(str, row)) for row in rows)


def check_views(freshet, postgres, model, queries, on_close=True):
    freshet.run("FLUSH")
    for suffix in ["", "_closed"] if on_close else [""]:
        load_pairs(postgres, model.pairs(closed=bool(suffix)))
        for name, query in queries.items():
            expected = as_text(postgres.rows(query.format(w="w")))
            assert as_text(freshet.rows(f"SELECT * FROM {name}{suffix}")) == expected, name + suffix


def queries_for(kind):
    """Fixed windows take late rows too, until something is keyed by them."""
    return QUERIES | {"plain": ROWS} if kind == "session" else QUERIES


@pytest.mark.parametrize("rows_an_epoch", [1, 1000])
@pytest.mark.parametrize("kind", WINDOWS)
def test_views_hold_the_rows_that_were_not_late(freshet, postgres, kind, rows_an_epoch):
    windows, new_model = WINDOWS[kind]
    model = new_model()
    queries = queries_for(kind)
    freshet.run(f"CREATE TABLE t ({COLUMNS}, {WATERMARK}) APPEND ONLY")
    create_views(freshet, windows, queries)
    rows = random_rows(seed=1, count=100)
    for half in rows[:60], rows[60:]:
        for first in range(0, len(half), rows_an_epoch):
            freshet.run(insert(half[first : first + rows_an_epoch]))
        for row in half:
            model.insert(row)
        freshet.crash()
        check_views(freshet, postgres, model, queries)

    late = """SELECT ("row"->>'id')::int FROM freshet.late_rows WHERE view = '{}'"""
    for view in "grouped", "kinds_closed":
        assert {number for (number,) in freshet.rows(late.format(view))} == model.late


@pytest.mark.parametrize("kind", WINDOWS)
def test_nothing_is_late_in_a_query_or_a_backfill(freshet, postgres, kind):
    windows, new_model = WINDOWS[kind]
    model = new_model()
    rows = [row for row in random_rows(seed=2, count=150) if row.at is not None]
    for row in rows:
        model.add(row)
    freshet.run(f"CREATE TABLE t ({COLUMNS}, {WATERMARK}) APPEND ONLY")
    freshet.run(insert(rows))
    create_views(freshet, windows, QUERIES, on_close=False)
    check_views(freshet, postgres, model, QUERIES, on_close=False)
    for name, query in (QUERIES | {"plain": ROWS}).items():
        expected = as_text(postgres.rows(query.format(w="w")))
        assert as_text(freshet.rows(query.format(w=windows))) == expected, name


@pytest.mark.parametrize("has_watermark", [False, True])
def test_deletes_split_sessions(freshet, postgres, has_watermark):
    watermark = f", {WATERMARK}" if has_watermark else ""
    freshet.run(f"CREATE TABLE t ({COLUMNS}, PRIMARY KEY (id){watermark})")
    queries = {"grouped": QUERIES["grouped"], "plain": ROWS}
    create_views(freshet, SESSION, queries, on_close=has_watermark)
    model = Sessions(has_watermark)
    pick = random.Random(3)
    rows = [row._replace(at=row.at // 2) for row in random_rows(3, 200) if row.at is not None]
    present = []
    for row in rows:
        if present and pick.random() < 0.4:
            deleted = present.pop(-pick.randint(1, min(6, len(present))))
            freshet.run(f"DELETE FROM t WHERE id = {deleted.id}")
            model.delete(deleted)
        freshet.run(insert([row]))
        model.insert(row)
        present.append(row)
        if row.id % 70 == 69:
            freshet.crash()
            check_views(freshet, postgres, model, queries, on_close=has_watermark)
    check_views(freshet, postgres, model, queries, on_close=has_watermark)


def test_a_delete_that_would_split_off_a_closed_session_is_late(freshet):
    freshet.run(
        "CREATE TABLE t (id int PRIMARY KEY, k text, at timestamp, WATERMARK FOR at AS at)",
        "CREATE MATERIALIZED VIEW ends AS SELECT window_end, count(*)"
        " FROM session(t PARTITION BY k, at, '10 seconds') GROUP BY window_end",
    )
    for row in (1, "a", 0), (2, "b", 0), (3, "b", 10), (4, "b", 20):
        freshet.run(f"INSERT INTO t VALUES ({row[0]}, '{row[1]}', '{moment(row[2])}')")
    freshet.run("DELETE FROM t WHERE id = 3")
    assert freshet.rows("SELECT * FROM ends ORDER BY 1") == [(moment(10), 1), (moment(30), 3)]
    assert freshet.rows("SELECT event_time FROM freshet.late_rows") == [(moment(10),)]


@pytest.mark.parametrize("is_append_only", [False, True])
def test_sessions_of_inputs_with_different_watermarks(freshet, postgres, is_append_only):
    pick = random.Random(4)
    clocks = {"one": 0, "two": 0}
    watermarks = dict.fromkeys(clocks, NO_WATERMARK)
    for table in clocks:
        kind = "APPEND ONLY" if is_append_only else ""
        freshet.run(f"CREATE TABLE {table} ({COLUMNS}, {WATERMARK}) {kind}")
    freshet.run("CREATE VIEW t AS SELECT * FROM one UNION ALL SELECT * FROM two")
    queries = {"grouped": QUERIES["grouped"], "plain": ROWS}
    create_views(freshet, SESSION, queries)
    model = Sessions()
    present = []
    for number in range(200):
        table = pick.choice(list(clocks))
        clocks[table] += pick.choice([0, 0, 0, 3, 7, 40])
        row = Row(number, "a", clocks[table] - pick.randrange(35), 1)
        freshet.run(insert([row], table))
        model.watermark = watermarks[table]
        model.insert(row)
        watermarks[table] = model.watermark
        present.append((table, row))
        if not is_append_only and pick.random() < 0.3:
            table, row = present.pop(-pick.randint(1, min(8, len(present))))
            freshet.run(f"DELETE FROM {table} WHERE id = {row.id}")
            model.watermark = watermarks[table]
            model.delete(row)
    model.watermark = min(watermarks.values())
    check_views(freshet, postgres, model, queries)


def test_long_sessions_and_many_of_them_under_little_memory(start_freshet):
    freshet = start_freshet("--memory", "128M")
    freshet.run("CREATE TABLE t (id int PRIMARY KEY, at timestamp)")
    freshet.run("CREATE TABLE log (at timestamp) APPEND ONLY")
    count = f"SELECT {BOUNDS}, count(*) FROM session({{}}, at, '1 second') GROUP BY {BOUNDS}"
    for table in "t", "log":
        freshet.run(f"CREATE MATERIALIZED VIEW of_{table} AS {count.format(table)}")

    def check(table, sessions):
        freshet.run("FLUSH")
        kept = freshet.rows(f"SELECT * FROM of_{table} ORDER BY 1")
        assert len(kept) == sessions
        assert kept == freshet.rows(f"{count.format(table)} ORDER BY 1")

    at = "timestamp '2024-01-01' + n * interval '1 second'"
    for first, sessions in (0, 10_000), (1, 1):
        numbers = f"FROM generate_series({first}, 19999, 2) n"
        freshet.run(f"INSERT INTO t SELECT n, {at} {numbers}")
        freshet.run(f"INSERT INTO log SELECT {at} {numbers}")
        check("t", sessions)
        check("log", sessions)
    freshet.crash()
    freshet.run("DELETE FROM t WHERE id % 4 = 3")
    check("t", 5000)
    freshet.run("UPDATE t SET at = at + interval '1 second' WHERE id % 4 = 2")
    check("t", 5001)
    freshet.run("DELETE FROM t")
    check("t", 0)


def test_a_slow_partition_joins_a_session_that_a_fast_one_has_passed(freshet, kafka):
    topic = kafka.create_topic(partitions=2)
    freshet.run(topic.create_source("t", f"{COLUMNS}, {WATERMARK}"))
    ids = f"SELECT {BOUNDS}, sum(id) ids FROM {{w}} GROUP BY k, {BOUNDS}"
    create_views(freshet, SESSION, {"grouped": ids, "plain": ROWS})

    def send(partition, number, key, at):
        topic.send([{"id": number, "k": key, "at": str(moment(at))}], partition)
        freshet.run("FLUSH")

    def check(expected):
        wanted = sorted((moment(start), moment(end), total) for start, end, total in expected)
        regrouped = f"SELECT {BOUNDS}, sum(id) FROM plain WHERE k = 'a' GROUP BY 1, 2"
        assert sorted(freshet.rows("SELECT * FROM grouped WHERE ids > 0")) == wanted
        assert sorted(freshet.rows(regrouped)) == wanted

    send(0, 1, "a", 20)
    send(0, 0, "b", 45)
    send(0, 2, "a", 30)  # Behind, and the first session is closed for it.
    send(0, 4, "a", 19)  # It reaches the second.
    check([(20, 32, 1), (19, 42, 6)])
    send(1, 8, "a", 7)  # This meets only the second,
    check([(20, 32, 1), (7, 42, 14)])
    send(1, 16, "a", 25)  # and this both.
    check([(7, 42, 31)])
    assert freshet.rows("SELECT * FROM grouped_closed") == []
    for partition in 0, 1:
        send(partition, 0, "b", 1000)
    closed = freshet.rows("SELECT * FROM grouped_closed WHERE ids > 0")
    assert closed == [(moment(7), moment(42), 31)]
    assert freshet.value("SELECT sum(id) FROM plain_closed") == 31


@pytest.mark.parametrize("emit", ["", "EMIT ON WINDOW CLOSE"])
def test_windows_cascade(freshet, emit):
    freshet.run(f"CREATE TABLE t ({COLUMNS}, {WATERMARK}) APPEND ONLY")
    short = f"SELECT {BOUNDS}, count(*) n FROM tumble(t, at, '20 seconds') GROUP BY {BOUNDS}"
    long = f"SELECT {BOUNDS}, sum(n) FROM tumble({{}}, window_start, '1 minute') GROUP BY {BOUNDS}"
    spark = """SELECT window.start, window.end, sum(n)
        FROM (SELECT window, count(*) n FROM t GROUP BY window(at, '20 seconds')) short
        GROUP BY window(window, '1 minute')"""
    freshet.run(f"CREATE MATERIALIZED VIEW short AS {short} {emit}")
    freshet.run(f"CREATE MATERIALIZED VIEW stacked AS {long.format('short')} {emit}")
    freshet.run(f"CREATE MATERIALIZED VIEW nested AS WITH s AS ({short}) {long.format('s')} {emit}")
    freshet.run(f"CREATE MATERIALIZED VIEW spark AS {spark} {emit}")

    def check(*counts):
        freshet.run("FLUSH")
        expected = [(moment(60 * i), moment(60 * i + 60), n) for i, n in enumerate(counts)]
        for view in "stacked", "nested", "spark":
            assert freshet.rows(f"SELECT * FROM {view} ORDER BY 1") == expected, view

    # The row at 19 is late for its short window, though its long one is open.
    freshet.run(insert(Row(0, "a", at, 0) for at in (5, 35, 19, 59, 69)))
    check(*(() if emit else (3, 1)))
    freshet.run(insert([Row(0, "a", 70, 0)]))
    check(*((3,) if emit else (3, 2)))


def test_a_hop_by_its_start_alone_closes_by_its_end(freshet):
    freshet.run(f"CREATE TABLE t ({COLUMNS}, {WATERMARK}) APPEND ONLY")
    freshet.run(
        """CREATE MATERIALIZED VIEW starts AS SELECT window_start, count(*)
        FROM hop(t, at, '10 seconds', '20 seconds') GROUP BY window_start EMIT ON WINDOW CLOSE"""
    )
    freshet.run(insert(Row(0, "a", at, 0) for at in (5, 20, 6, 30)))
    freshet.run("FLUSH")
    assert freshet.rows("SELECT * FROM starts ORDER BY 1") == [(moment(-10), 1), (moment(0), 2)]


def test_a_day_closes_at_its_zones_midnight(freshet):
    freshet.run("CREATE TABLE t (at timestamptz, WATERMARK FOR at AS at) APPEND ONLY")
    freshet.run(
        f"""CREATE MATERIALIZED VIEW days AS SELECT (window_end - window_start)::text, count(*)
        FROM cumulate(t, at, '12 hours', '1 day', time_zone => 'Europe/Berlin') GROUP BY {BOUNDS}
        EMIT ON WINDOW CLOSE"""
    )
    freshet.run("INSERT INTO t VALUES ('2024-03-30 23:00Z'), ('2024-03-31 21:59:59Z')")
    freshet.run("FLUSH")
    assert freshet.rows("SELECT * FROM days") == [("11:00:00", 1)]
    freshet.run("INSERT INTO t VALUES ('2024-03-31 22:00Z'), ('2024-03-31 12:00Z')")
    freshet.run("FLUSH")
    assert freshet.rows("SELECT * FROM days ORDER BY 1") == [("11:00:00", 1), ("23:00:00", 2)]
    assert freshet.value("SELECT count(*) FROM freshet.late_rows") == 1
