"""Flink's connectors that need no other server: datagen, print and filesystem."""

from datetime import datetime

import pytest

from lab.waiting import eventually

FLINK = "SET sql_dialect = 'flink'"


def table(name, columns, connector, partitions="", **options):
    listed = "".join(
        f", '{key.replace('__', '-').replace('_', '.')}' = '{options[key]}'" for key in options
    )
    return (
        f"CREATE TABLE {name} ({columns}) {partitions} WITH ('connector' = '{connector}'{listed})"
    )


def sequence(name, last, **options):
    numbers = {"fields_n_kind": "sequence", "fields_n_start": 1, "fields_n_end": last}
    return table(name, "n INT", "datagen", **numbers, **options)


def lines_in(folder):
    files = [path for path in folder.rglob("part-*") if path.is_file()]
    return sorted(
        (str(path.parent.relative_to(folder)), line)
        for path in files
        for line in path.read_text().splitlines()
    )


@pytest.fixture
def flink(start_freshet, tmp_path):
    server = start_freshet("--allow-files", str(tmp_path))
    server.run(FLINK)
    return server


def test_datagen_keeps_to_its_options(flink):
    columns = """a TINYINT, b DECIMAL(5, 2), c STRING, d VARCHAR(4), e TIMESTAMP(3), f BOOLEAN,
        g ARRAY<INT>, h MAP<INT, BYTES>, i ROW<x DOUBLE>, j DATE, k TIME, l TIMESTAMP_LTZ(3),
        m BIGINT, twice AS a * 2"""
    options = {"fields_a_min": 3, "fields_a_max": 5, "fields_c_length": 7, "fields_i_x_max": 1}
    options |= {"fields_f_null__rate": 1, "number__of__rows": 200}
    flink.run(table("t", columns, "datagen", **options))
    summary = """SELECT COUNT(*), MIN(a), MAX(twice), MAX(CHAR_LENGTH(c)), MIN(CHAR_LENGTH(d)),
        COUNT(f), MIN(CARDINALITY(g)), MAX(i.x) <= 1, COUNT(b) + COUNT(h) + COUNT(e) + COUNT(j)
        + COUNT(k) + COUNT(l), COUNT(DISTINCT m) FROM t"""
    assert flink.rows(summary) == [(200, 3, 10, 7, 4, 0, 3, True, 1200, 200)]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"fields_m_min": 1}, 'unknown option "fields.m.min"'),
        ({"fields_n_min": 5, "fields_n_max": 4}, "fields.n.max"),
        ({"fields_n_kind": "sequence", "fields_n_start": 1}, "fields.n.end"),
        ({"rows__per__second": 0}, "rows-per-second"),
    ],
)
def test_datagen_refuses_bad_options(flink, options, complaint):
    assert complaint in flink.error(table("t", "n INT", "datagen", **options)).message_primary


def test_generated_rows_reach_files_once_through_a_crash(flink, tmp_path):
    often = {"sink_rolling__policy_rollover__interval": "50 ms"}
    flink.run(
        sequence("t", 3000, rows__per__second=1000),
        table("o", "n INT", "filesystem", path=f"file://{tmp_path}/o", format="csv", **often),
        "INSERT INTO o SELECT n FROM t",
    )
    eventually("some files are written", lambda: lines_in(tmp_path / "o"))
    flink.crash()
    flink.run("FLUSH")
    assert sorted(int(line) for _, line in lines_in(tmp_path / "o")) == list(range(1, 3001))


def test_the_end_of_the_files_closes_every_window(flink, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text('"../x",2024-01-01 10:00:01\n,2024-01-01 10:07:00\n')
    (tmp_path / "in/b.csv").write_text("../x,2024-01-01 10:00:30\n")
    timed = "k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts"
    flink.run(
        table("t", timed, "filesystem", path=tmp_path / "in", format="csv"),
        table("o", "k STRING, n INT", "filesystem", "PARTITIONED BY (k)", path="o", format="json"),
        """INSERT INTO o SELECT k, SUM(1) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
           GROUP BY k, window_start, window_end""",
        "FLUSH",
    )
    assert lines_in(tmp_path / "o") == [
        ("k=..%2Fx", '{"n":2}'),
        ("k=__DEFAULT_PARTITION__", '{"n":1}'),
    ]
    assert flink.value("SELECT MAX(ts) FROM t") == datetime(2024, 1, 1, 10, 7)


@pytest.mark.parametrize("clock", ["LOCALTIMESTAMP", "CURRENT_TIMESTAMP"])
def test_a_computed_column_may_read_the_clock_and_have_a_watermark(flink, clock):
    columns = f"n INT, id AS UUID(), ts AS {clock}, WATERMARK FOR ts AS ts"
    flink.run(
        table("t", columns, "datagen", number__of__rows=50),
        """CREATE MATERIALIZED VIEW m AS SELECT COUNT(DISTINCT id) AS ids
           FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' HOUR)
           GROUP BY window_start, window_end""",
    )
    assert flink.value("SELECT SUM(ids) FROM m") == 50


def test_files_outside_the_allowed_directories_are_refused(flink, tmp_path):
    flink.run(table("o", "n INT", "filesystem", path=tmp_path.parent / "other", format="json"))
    assert flink.error("INSERT INTO o VALUES (1)").sqlstate == "42501"


def test_print_gives_each_change_a_line(flink):
    flink.run(
        sequence("t", 2),
        table("p", "n INT, s STRING, b BOOLEAN", "print", print__identifier="seen"),
        "INSERT INTO p SELECT n, 'a' || CHR(9 + n) || 'b', NULLIF(n = 1, FALSE) FROM t",
        "FLUSH",
    )
    assert "seen> +I[1, a b, true]\nseen> +I[2, a b, null]" in flink.process.log_tail()
