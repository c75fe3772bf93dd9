"""Random queries by event time over the source e, each with its meaning in PostgreSQL.

There, e also has each row's arrival watermark `wm`, and `reached` has the source's watermark.
"""

from dataclasses import dataclass

ON_CLOSE = " EMIT ON WINDOW CLOSE"
REACHED = "(SELECT wm FROM reached)"
CALLS = ["count(*)", "sum(v)", "avg(v)", "min(v)", "max(at)", "count(DISTINCT v)", "bit_or(v)"]
CALLS += ["sum(v) FILTER (WHERE v > 2)", "array_agg(v ORDER BY v)"]


@dataclass
class Timed:
    freshet: str
    postgres: str | None  # Without it, the view is only compared with one that is made later.
    ends: bool = True  # All but the state of the newest rows goes.


def seconds(count):
    return f"interval '{count} s'"


def windows(chance, rows="e", time="at", late=True):
    """A FROM item for each engine."""
    step, offset = chance.choice([2, 3, 5]), chance.choice([0, 0, 1])
    kind = chance.choice(["tumble", "hop", "cumulate"])
    size = {"tumble": step, "hop": chance.randint(1, 12), "cumulate": step * 3}[kind]
    lengths = [size] if kind == "tumble" else [step, size]
    ours = f"{kind}({rows}, {time}, {', '.join(map(seconds, [*lengths, offset]))})"
    origin = f"timestamp 'epoch' + {seconds(offset)}"
    if kind == "cumulate":
        start = f"date_bin({seconds(size)}, r.{time}, {origin})"
        bounds = f"{start} AS opens, {start} + (n + 1) * {seconds(step)} AS closes"
    else:
        start = f"date_bin({seconds(step)}, r.{time}, {origin}) - n * {seconds(step)}"
        bounds = f"{start} AS opens, {start} + {seconds(size)} AS closes"
    theirs = f"""(SELECT opens AS window_start, closes AS window_end, r.*
        FROM {rows} r, generate_series(0, 6) n, LATERAL (SELECT {bounds}) w
        WHERE r.{time} < closes AND closes <= opens + {seconds(size)}
        {"AND closes > r.wm" if late else ""})"""
    return ours, theirs


def by_window(chance, template):
    """`template` gives window_end, and reads {w}."""
    ours, theirs = windows(chance)
    if chance.random() < 0.5:
        return Timed(template.format(w=ours), template.format(w=theirs))
    closed = f"SELECT * FROM ({template.format(w=theirs)}) q WHERE window_end <= {REACHED}"
    return Timed(template.format(w=ours) + ON_CLOSE, closed)


def grouping(chance):
    keys = ["window_start", "window_end", *chance.choice([[], ["k"]])]
    chance.shuffle(keys)
    calls = [f"{call} AS c{i}" for i, call in enumerate(chance.sample(CALLS, chance.randint(0, 3)))]
    where = chance.choice(["", "WHERE v <> 3"])
    columns, keys = ", ".join(keys + calls), ", ".join(keys)
    return by_window(chance, f"SELECT {columns} FROM {{w}} w {where} GROUP BY {keys}")


def ranking(chance):
    counted = "(SELECT window_start, window_end, k, sum(v) AS v FROM {w} w GROUP BY 1, 2, 3)"
    over = "OVER (PARTITION BY window_start, window_end ORDER BY v DESC, k)"
    rows = chance.choice(["{w}", counted])
    ranked = f"SELECT window_end, k, v, row_number() {over} AS n FROM {rows} c"
    return by_window(chance, f"SELECT * FROM ({ranked}) r WHERE n <= {chance.randint(1, 3)}")


def window_join(chance):
    kind, more = chance.choice(["", "LEFT", "FULL"]), chance.choice(["", "AND a.v < b.v"])
    return by_window(
        chance,
        f"""SELECT coalesce(a.window_end, b.window_end) AS window_end, a.v AS x, b.v AS y
        FROM (SELECT * FROM {{w}} w WHERE v < 4) a {kind} JOIN (SELECT * FROM {{w}} w WHERE v > 2) b
        ON a.k = b.k AND a.window_start = b.window_start AND a.window_end = b.window_end {more}""",
    )


def cascade(chance):
    bound = chance.choice(["window_start", "window_end"])
    template = f"""WITH small AS (SELECT {bound} AS t, k, sum(v) AS v FROM {{0}} w
        GROUP BY window_start, window_end, k)
        SELECT window_start, window_end, max(v), count(*) FROM {{1}} w GROUP BY 1, 2"""
    both = zip(windows(chance), windows(chance, "small", "t", late=False), strict=True)
    ours, theirs = (template.format(*items) for items in both)
    return Timed(ours, theirs) if chance.random() < 0.6 else Timed(ours + ON_CLOSE, None)


def interval_join(chance):
    kind = chance.choice(["", "LEFT", "RIGHT", "FULL"])
    lower = f"b.at >= a.at - {seconds(chance.randint(0, 4))}"
    upper = f"b.at < a.at + {seconds(chance.randint(1, 6))}"
    bounds = chance.choice([[lower, upper]] * 4 + [[lower], [upper], ["a.at = b.at"]])
    template = f"""SELECT a.at AS t, a.v AS x, b.v AS y FROM (SELECT * FROM e WHERE v < 3 {{0}}) a
        {kind} JOIN (SELECT * FROM e WHERE v > 3 {{0}}) b ON a.k = b.k AND {" AND ".join(bounds)}"""
    if len(bounds) == 2 and chance.random() < 0.3:
        return Timed(template.format("") + ON_CLOSE, None)
    return Timed(template.format(""), template.format("AND at >= wm"), ends=len(bounds) == 2)


def ordered_over(chance):
    frame = chance.choice(["", f"RANGE {seconds(4)} PRECEDING"])
    call = chance.choice(["count(*)", "sum(v)", "max(v)"])
    query = f"SELECT at, k, {call} OVER (PARTITION BY k ORDER BY at {frame}) FROM e"
    return Timed(query + ON_CLOSE, f"{query} WHERE at >= wm AND at < {REACHED}", ends=bool(frame))


def plain_rows(_chance):
    query = "SELECT at, v FROM e WHERE k < 3"
    return Timed(query + ON_CLOSE, f"{query} AND at >= wm AND at < {REACHED}")


def sessions(chance):
    rows = f"session(e PARTITION BY k, at, {seconds(chance.randint(1, 5))})"
    grouped = (
        f"SELECT k, window_start, window_end, {chance.choice(CALLS)} FROM {rows} GROUP BY 1, 2, 3"
    )
    query = chance.choice([grouped, grouped, f"SELECT * FROM {rows}"])
    return Timed(query + chance.choice(["", ON_CLOSE]), None)


def pattern(chance):
    shape = chance.choice(["a b+ c", "a b*? c", "a (b | c) a"])
    skip = chance.choice(["PAST LAST ROW", "TO NEXT ROW"])
    return Timed(
        f"""SELECT * FROM e MATCH_RECOGNIZE ({chance.choice(["", "PARTITION BY k"])} ORDER BY at
        MEASURES first(a.at) AS t, sum(b.v) AS total AFTER MATCH SKIP {skip}
        PATTERN ({shape}) WITHIN {seconds(20)} DEFINE b AS b.v >= a.v, c AS c.v < 3)""",
        None,
    )


def timed_query(chance):
    kinds = [grouping, ranking, window_join, cascade, interval_join, ordered_over, plain_rows]
    timed = chance.choice([*kinds, grouping, sessions, pattern])(chance)
    timed.freshet = " ".join(timed.freshet.split())
    return timed
