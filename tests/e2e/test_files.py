"""Files as a source: where they may lie, how they may be written, and how they may change."""

import gzip
import json
import os
import random
from decimal import Decimal

import pytest

from lab.paths import ROOT
from lab.waiting import eventually

COLUMNS = "id int, name text, price numeric"
ROWS = [(1, "Zoë", Decimal("5.50")), (2, 'a "b", c', None), (3, "€ two", Decimal(7))]
CSV = 'id,name,price\n1,Zoë,5.50\n2,"a ""b"", c",\n3,€ two,7\n'
OBJECTS = [
    '{"id": 1, "name": "Zoë", "price": 5.50}',
    '{"id": 2, "name": "a \\"b\\", c", "price": null}',
    '{"id": 3, "name": "€ two", "price": 7}',
]
JSON = "\n".join(OBJECTS) + "\n"
SEMICOLONS = 'id;name;price\n1;Zoë;5.50\n2;"a ""b"", c";\n3;€ two;7\n'


@pytest.fixture
def root(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def freshet(start_freshet, root):
    return start_freshet("--allow-files", str(root))


def declare(relation, path, encode="CSV", options=""):
    return (
        f"CREATE {relation} WITH (connector = 'file', path = '{path}'{options})"
        f" FORMAT PLAIN ENCODE {encode}"
    )


def write(path, content, mode="wb"):
    with path.open(mode) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def append(path, content):
    write(path, content, "ab")


def flushed(freshet, query):
    freshet.run("FLUSH")
    return sorted(freshet.rows(query))


def errors(freshet):
    return dict(freshet.rows("SELECT position, message FROM freshet.errors"))


def refusal(freshet, statement):
    error = freshet.error(statement)
    return f"{error.sqlstate} {error.message_primary} {error.message_detail} {error.message_hint}"


def halted(freshet, name):
    """Waits for that, and gives the cause."""
    query = f"SELECT error FROM freshet.sources WHERE name = '{name}' AND status = 'halted'"
    eventually(f"{name} halts", lambda: freshet.rows(query))
    return freshet.value(query)


def test_a_view_follows_a_file(freshet, root):
    write(root / "a.csv", CSV)
    freshet.run(
        declare(f"SOURCE s ({COLUMNS})", "a.csv"),
        "CREATE MATERIALIZED VIEW total AS SELECT sum(price) FROM s",
    )
    assert freshet.rows("SELECT * FROM s") == ROWS
    assert freshet.value("SELECT * FROM total") == Decimal("12.50")

    append(root / "a.csv", "4,d,1\n5,e,1")
    eventually("the row arrives", lambda: freshet.value("TABLE total") == Decimal("13.50"))
    freshet.crash()
    append(root / "a.csv", "00\n")
    assert flushed(freshet, "SELECT * FROM total") == [(Decimal("113.50"),)]


def test_a_table_with_a_key_keeps_the_last_row_of_its_files(freshet, root):
    write(root / "1.json", '{"id": 1, "n": 1}\n{"id": 2, "n": 2}\n')
    write(root / "2.json", '{"id": 1, "n": 3}')
    write(root / "_SUCCESS", "yes")
    write(root / ".hidden.json", '{"id": 9}\n')
    freshet.run(declare("TABLE t (id int PRIMARY KEY, n int, m int AS (n * 2))", root, "JSON"))
    assert flushed(freshet, "SELECT * FROM t") == [(1, 3, 6), (2, 2, 4)]


def test_each_file_of_a_pattern_has_its_own_header_and_delimiter(freshet, root):
    for name, text in {"x/a.csv": "a,b\n1,2\n", "y/a.csv": "b;c;A\n4;0;3\n", "y/a.txt": ""}.items():
        (root / name).parent.mkdir(exist_ok=True)
        write(root / name, text)
    freshet.run(declare("SOURCE s (a int, b int) INCLUDE partition INCLUDE offset", "*/*.csv"))
    assert freshet.rows("SELECT * FROM s") == [(1, 2, 0, 7), (3, 4, 1, 11)]


def test_text_and_csv_without_a_header(freshet, root):
    write(root / "a", '1,"x\r\n\r\n"\r\n')
    freshet.run(
        declare("SOURCE lines (*)", "a", "TEXT"),
        declare("SOURCE pairs (n int, s text)", "a", "CSV (without_header = 'true')"),
    )
    assert freshet.rows("SELECT value FROM lines") == [('1,"x',), ("",), ('"',)]
    assert freshet.rows("SELECT * FROM pairs") == [(1, "x\r\n\r\n")]


def test_inferred_columns_are_stored(freshet, root):
    for encode, text in {"CSV": SEMICOLONS, "JSON": JSON}.items():
        write(root / encode, text)
        freshet.run(declare(f"TABLE from_{encode} (*)", encode, encode))
    freshet.crash()
    append(root / "JSON", '{"id": 4, "new": 1}\n')
    assert flushed(freshet, "SELECT * FROM from_csv") == ROWS
    assert flushed(freshet, "SELECT * FROM from_json") == [*ROWS, (4, None, None)]
    types = [("id", 20), ("name", 25), ("price", 1700)]
    assert freshet.answer("TABLE from_csv").columns == types
    assert freshet.answer("TABLE from_json").columns == types

    write(root / "numbers", "1,2\n3,4\n")
    write(root / "empty", "")
    assert "rather than a header" in refusal(freshet, declare("SOURCE s (*)", "numbers"))
    assert "no records" in refusal(freshet, declare("SOURCE s (*)", "empty", "JSON"))


def saved_forms(text):
    return {
        "crlf": text.replace("\n", "\r\n"),
        "cr": text.replace("\n", "\r"),
        "unended": text.rstrip(),
        "blank lines": "\n" + text.replace("\n", "\n\n"),
        "dos end": text + "\x1a",
        "utf-8 mark": text.encode("utf-8-sig"),
        "utf-16": text.replace("\n", "\r\n").encode("utf-16"),
        "utf-16 big-endian": ("\ufeff" + text).encode("utf-16-be"),
    }


FORMS = {
    "CSV": saved_forms(CSV)
    | {
        "semicolons": SEMICOLONS,
        "tabs": SEMICOLONS.replace(";", "\t"),
        "declared separator": "sep=;\r\n" + SEMICOLONS,
        "title": "Prices in March,,\n,,\n" + CSV,
        "empty rows": CSV + ",,\n,,\n",
        "capitals": CSV.replace("id,name,price", "ID, Name ,PRICE"),
        "spaced": 'id, name, price\n1, Zoë, 5.50\n2, "a ""b"", c", \n3, € two, 7\n',
        "empty column": CSV.replace("\n", ",\n"),
        "joined": CSV.replace("3,", "\ufeffid,name,price\n3,"),
    },
    "JSON": saved_forms(JSON)
    | {
        "array": "[" + ",".join(OBJECTS) + "]",
        "indented array": "[\r\n" + ",\r\n".join(OBJECTS).replace(', "', ',\r\n "') + "\r\n]",
        "indented objects": JSON.replace("{", "{\n  "),
    },
}


@pytest.mark.parametrize("encode", FORMS)
def test_a_file_reads_the_same_however_it_was_saved(freshet, root, encode):
    for form, content in FORMS[encode].items():
        write(root / form, content)
        for columns in (COLUMNS, "*"):
            freshet.run(declare(f"TABLE t ({columns})", form, encode))
            assert [row[:3] for row in flushed(freshet, "TABLE t")] == ROWS, form
            assert errors(freshet) == {}, form
            freshet.run("DROP TABLE t")


def test_a_code_page_is_named_rather_than_guessed(freshet, root):
    write(root / "a", CSV.encode("cp1252"))
    write(root / "b", CSV)
    source, named = f"SOURCE s ({COLUMNS})", ", encoding = 'windows-1252'"
    assert "encoding = 'WIN1252'" in refusal(freshet, declare(source, "a"))
    assert "it is in UTF-8" in refusal(freshet, declare(source, "b", options=named))
    freshet.run(declare(source, "a", options=named))
    append(root / "a", "4,é,\n".encode("cp1252"))
    assert freshet.rows("SELECT * FROM s") == [*ROWS, (4, "é", None)]


def test_a_file_that_would_be_misread_is_refused_with_the_cause(freshet, root):
    cases = [
        (b"PK\3\4\x14\0", "CSV", ".xlsx workbook"),
        (gzip.compress(JSON.encode()), "JSON", "gzip"),
        (CSV.encode("utf-16-le"), "CSV", "UTF-16 without a byte order mark"),
        (JSON, "CSV", "seems to be JSON"),
        (CSV, "JSON", "at line 1"),
        ('{"items": [{"id": 1}]}', "JSON", "no field has the name of a column"),
        ("id;name;price\n1;a;1.234\n2;b;5,50\n", "CSV", "decimal comma"),
        ("id;name;price\n1;a;1.234\n2;b;550\n", "CSV", "may have a thousands separator"),
        ("1,a,2\nid,name,price\n2,b,3\n", "CSV", "above the header in line 2"),
        ("id,name,price\n1,a,$1\n2,b,$2\n", "CSV", 'fits column "price"'),
        ("id,name\n1,a\n", "CSV", 'does not name column "price"'),
        ("id,name,price,id\n1,a,2,3\n", "CSV", 'names column "id" twice'),
        ("1,a,2\n2,b,3\n", "CSV", "without_header"),
        (CSV, "CSV (without_header = 'true')", "the line is a header"),
        (SEMICOLONS, "CSV (delimiter = ',')", "semicolons"),
        ('id,name,price\n1,"a,2\n2,b,3\n', "CSV", "at line 2: a quote"),
    ]
    for content, encode, cause in cases:
        write(root / "a", content)
        text = refusal(freshet, declare(f"SOURCE s ({COLUMNS})", "a", encode))
        assert text.startswith('22P04 cannot read file "a"') and cause in text, text


def test_a_row_of_totals_or_units_is_not_taken_for_data(freshet, root):
    header, rows = "store,weight,price\n", "a,1,5.50\nb,2,7\n"
    long = header + rows * 100_000 + "Grand Total,300000,\r\n,,\r\n"
    cases = [
        (header + rows + "Total,3,12.50\n", "a row of totals"),
        (header + rows * 2 + ",6,\n", "a row of totals"),
        (header + rows * 2 + "合計,6,25\n", "a row of totals"),
        (long, "a row of totals"),
        (long.encode("utf-16"), "a row of totals"),
        (header + ",kg,$\n" + rows, "at line 2: the line seems to hold units"),
    ]
    for content, cause in cases:
        write(root / "a", content)
        for columns in ("*", "store text, weight int"):
            text = refusal(freshet, declare(f"SOURCE s ({columns})", "a"))
            assert text.startswith("22P04") and cause in text and "all_rows" in text, text

    write(root / "oil", header + rows + "Total,9,1\n")
    write(root / "labels", header + "Total,9,1\n" + rows + "Total,9,1\n")
    write(root / "chance", "name,n\na,N/A\nb,1\nc,2\n,3\n")
    freshet.run(
        declare("SOURCE chance (*)", "chance"),
        declare("SOURCE oil (*)", "oil", options=", all_rows = 'true'"),
        declare("SOURCE labels (*)", "labels"),
    )
    assert freshet.value("SELECT sum(weight) FROM oil") == 12


def test_what_files_cannot_do_is_refused(freshet, root):
    write(root / "a", JSON)
    table = "TABLE t (id int PRIMARY KEY)"
    assert freshet.outcome(declare(table, "a", "JSON").replace("PLAIN", "UPSERT")) == "0A000"
    assert freshet.outcome(declare("SOURCE s (b bytea)", "a", "BYTES")) == "0A000"
    assert freshet.outcome(declare(table + " INCLUDE timestamp", "a", "JSON")) == "0A000"
    assert '"topic"' in refusal(freshet, declare(table, "a", "JSON", ", topic = 'a'"))
    assert "ENCODE CSV (" in refusal(freshet, declare(table, "a", "CSV", ", delimiter = ';'"))
    assert freshet.outcome(declare(table, "missing")) == "58P01"
    assert freshet.outcome(declare(table, "*.csv")) == "58P01"
    os.mkfifo(root / "pipe")
    assert "not a regular file" in refusal(freshet, declare(table, "pipe"))
    for number in range(1001):
        write(root / f"{number}.csv", "")
    assert freshet.outcome(declare(table, "*.csv")) == "54000"


def test_only_the_space_that_the_header_has_too_is_dropped(freshet, root):
    write(root / "1", 'a, b\n x, " y"\nx,  y\nx, \n')
    write(root / "2", "a,b\nx, y\n")
    freshet.run(declare("SOURCE s (a text, b text)", "*"))
    assert freshet.rows("SELECT * FROM s") == [(" x", " y"), ("x", " y"), ("x", None), ("x", " y")]


def test_a_broken_first_object_does_not_hide_the_rest_of_an_array(freshet, root):
    write(root / "a", '[{"n": NaN}, {"n": 1}]')
    freshet.run(declare("TABLE t (n int)", "a", "JSON"))
    assert flushed(freshet, "TABLE t") == [(1,)]
    assert list(errors(freshet)) == ["a:1"]


def test_the_example_in_the_manual_runs(freshet, root):
    write(root / "orders.csv", "store,amount\na,1\na,2\n")
    manual = (ROOT / "docs/files.md").read_text()
    freshet.run(*manual.split("```sql\n")[1].split("```")[0].splitlines())
    assert freshet.rows("TABLE revenue") == [("a", 3)]


def test_bad_records_are_listed_once_by_line(freshet, root):
    write(root / "a.csv", 'n,s\r\n1,"x\r\ny"\r\nten,z\r\n2\r\n3,z\r\n')
    write(root / "a.json", '{"n": 1}\n\n{"n": \n{"n": 2}\n{"n": 3')
    freshet.run(
        declare("TABLE c (n int, s text)", "a.csv"),
        declare("TABLE j (n int)", "a.json", "JSON"),
        "FLUSH",
    )
    freshet.crash()
    append(root / "a.json", "0}\n")
    assert flushed(freshet, "SELECT n FROM c") == [(1,), (3,)]
    assert flushed(freshet, "SELECT n FROM j") == [(1,), (2,), (30,)]
    positions = flushed(freshet, "SELECT position FROM freshet.errors")
    assert positions == [("a.csv:4",), ("a.csv:5",), ("a.json:3",), ("a.json:5",)]


@pytest.mark.parametrize(
    ("encode", "charset"), [("CSV", "utf-8-sig"), ("CSV", "utf-16"), ("JSON", "utf-8")]
)
def test_each_record_counts_once_wherever_a_crash_or_a_write_cuts(freshet, root, encode, charset):
    draw = random.Random(6)
    rows = [(n, draw.choice(["é€", 'a"\r\n', "},{", "😀"])) for n in range(20_000)]
    if encode == "CSV":
        lines = ["n,s", *('{},"{}"'.format(n, s.replace('"', '""')) for n, s in rows)]
    else:
        lines = [json.dumps({"n": n, "s": s}, ensure_ascii=False) for n, s in rows]
    content = "\r\n".join([*lines, ""]).encode(charset)
    written = len("\r\n".join([*lines[:2], ""]).encode(charset))
    write(root / "a", content[:written])
    freshet.run(
        declare("SOURCE s (n int, s text)", "a", encode),
        declare("TABLE t (n int, s text)", "a", encode),
    )
    for step in range(24):
        size = draw.randrange(1, 12) if step % 3 else draw.randrange(len(content) // 8)
        append(root / "a", content[written : written + size])
        written += size
        if step % 8 == 0:
            freshet.run(f"CREATE MATERIALIZED VIEW v{step} AS SELECT * FROM s")
        elif step % 6 == 3:
            freshet.crash()
        else:
            freshet.run("FLUSH")
    append(root / "a", content[written:])

    for relation in ("s", "t", "v0", "v8", "v16"):
        assert flushed(freshet, f"SELECT * FROM {relation}") == rows, relation
    assert errors(freshet) == {}


def replace(path):
    write(path.with_name("new"), "n\n1\n2\n3\n")
    path.with_name("new").replace(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda path: path.unlink(), "no longer exists"),
        (lambda path: write(path, "n\n"), "has shrunk"),
        (lambda path: write(path, "n\n7\n8\n9\n", "r+b"), "rewritten"),
        (replace, "replaced"),
        (lambda path: append(path, "0\n"), "had no line ending"),
    ],
)
def test_a_file_that_changes_otherwise_halts_its_reader(freshet, root, change, cause):
    write(root / "a", "n\n1\n2")
    write(root / "b", "n\n")
    freshet.run(declare("TABLE t (n int)", "a"), declare("TABLE other (n int)", "b"), "FLUSH")
    change(root / "a")
    assert cause in halted(freshet, "t")
    freshet.restart()
    assert cause in halted(freshet, "t")
    assert sorted(freshet.rows("TABLE t")) == [(1,), (2,)]
    append(root / "b", "5\n")
    eventually("the row arrives", lambda: freshet.rows("TABLE other") == [(5,)])
    freshet.run("DROP TABLE t", "FLUSH")


def test_only_allowed_directories_are_read(freshet, root):
    outside = root.with_name("inner")
    outside.mkdir()
    (root / "sub").mkdir()
    write(outside / "a.csv", "n\n666\n")
    write(root / "a.csv", "n\n1\n")
    (root / "sub/leaves.csv").symlink_to(outside / "a.csv")
    (root / "away").symlink_to(outside)
    (root / "stays").symlink_to("a.csv")
    for path in [
        *(outside / name for name in ("a.csv", "missing", "*", "../in/a.csv")),
        *("..", "../inner/a.csv", "sub/../../inner/a.csv", "missing/../../inner/a.csv"),
        *("sub/leaves.csv", "sub", "away", "away/a.csv", "aw*/a.csv", "../*/a.csv"),
    ]:
        for columns in ("n int", "*"):
            text = refusal(freshet, declare(f"SOURCE s ({columns})", path))
            assert text.startswith("42501") and "--allow-files" in text, (path, text)

    for path in ("sub/../a.csv", "../in/./a.csv", root / "a.csv", "stays"):
        freshet.run("DROP SOURCE IF EXISTS s", declare("SOURCE s (n int)", path))
        assert freshet.rows("SELECT * FROM s") == [(1,)]
    (root / "stays").unlink()
    (root / "stays").symlink_to(outside / "a.csv")
    assert freshet.outcome("SELECT * FROM s") == "42501"


def test_the_flag_is_checked_at_each_start(freshet, root, monkeypatch):
    write(root / "a", "n\n1\n")
    freshet.run(declare("TABLE t (n int)", root / "a"), "FLUSH")
    freshet.flags = []
    freshet.restart()
    append(root / "a", "2\n")
    assert "without --allow-files" in halted(freshet, "t")
    assert freshet.outcome(declare("SOURCE s (n int)", root / "a")) == "42501"
    assert freshet.rows("TABLE t") == [(1,)]

    monkeypatch.setenv("FRESHET_ALLOW_FILES", f"{freshet.data.parent}:{root}")
    freshet.restart()
    assert flushed(freshet, "TABLE t") == [(1,), (2,)]
    assert "server's own" in refusal(freshet, declare("SOURCE s (*)", "data/*", "TEXT"))
