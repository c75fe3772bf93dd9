"""COPY in its three formats, its errors, and the files that spreadsheets save."""

import struct
import time
from contextlib import closing

import psycopg
import pytest

from lab import wire
from lab.wire import SYNC, bind, describe, execute, message, parse, query

TABLE = "CREATE TABLE t (id int PRIMARY KEY, name text, price numeric CHECK (price > 0))"
DONE = message("c")
SIGNATURE = b"PGCOPY\n\xff\r\n\0" + bytes(8)


def data(payload):
    return message("d", payload)


def load(database, options, payload, piece=None, target="t"):
    size = piece or max(len(payload), 1)
    cursor = database.connection.cursor()
    with cursor.copy(f"COPY {target} FROM STDIN {options}") as copy:
        for start in range(0, len(payload), size):
            copy.write(payload[start : start + size])
    return cursor.rowcount


def save(database, source, options=""):
    with database.connection.cursor().copy(f"COPY {source} TO STDOUT {options}") as copy:
        return b"".join(bytes(piece) for piece in copy)


def refusal(database, options, payload, piece=None):
    with pytest.raises(psycopg.Error) as raised:
        load(database, options, payload, piece)
    assert database.value("SELECT count(*) FROM t") == 0
    return raised.value.diag


def names(database):
    return [name for (name,) in database.rows("SELECT name FROM t ORDER BY id")]


READ = [
    ("", b"1\ta\\tb\\\\\t1\n2\t\\N\t\\N\n3\t\t1", ["a\tb\\", None, ""]),
    ("", b"1\t\\101\\x42\\q\\\nz\t1\n2\t\\\\N\t1\n\\.\n", ["ABq\nz", "\\N"]),
    ("", b"1\ta\t1\r\n2\tb\t1\r\n", ["a", "b"]),
    ("(DELIMITER '|', NULL 'x', HEADER)", b"skipped\n1|a\\|b|1\n2|x|x\n", ["a|b", None]),
    ("(FORMAT csv)", b'1,"a,""b""\r\nc",1\r\n2,,\r\n3,"",1\r\n', ['a,"b"\r\nc', None, ""]),
    ("(FORMAT csv)", b'1,a"b,c"d,1\r2,\\N,1\r', ["ab,cd", "\\N"]),
    ("(FORMAT csv, HEADER MATCH)", b'id,"name",price\n1,a,1\n\\.\n', ["a"]),
    ("CSV QUOTE '''' ESCAPE AS '\\'", b"1,'a\\'\\\\\\b',1\n", ["a'\\\\b"]),
    ("WITH CSV FORCE NOT NULL name", b"1,,1\n", [""]),
    ("(FORMAT 'csv', FORCE_NULL (name))", b'1,"",1\n', [None]),
    ("(FORMAT csv, ENCODING 'windows-1252')", b"1,\x80 caf\xe9,1\n", ["€ café"]),
    ("(ENCODING 'SJIS')", "1\t表\t1\n".encode("shift_jis"), ["表"]),
    ("CSV WHERE id <> 2", b"1,a,1\n2,b,1\n3,c,1\n", ["a", "c"]),
    ("CSV HEADER", b"", []),
    ("BINARY", SIGNATURE + struct.pack("!hiii1si", 3, 4, 7, 1, b"a", -1), ["a"]),
]


def test_data_is_read_wherever_it_is_cut(either):
    either.run(TABLE)
    for options, payload, expected in READ:
        for piece in (None, 1, 2, 5):
            assert load(either, options, payload, piece) == len(expected)
            assert names(either) == expected, (options, payload, piece)
            either.run("DELETE FROM t")


WRITTEN = [
    ("t", "", b'1\ta,"b"\\n\\\\\t1.50\n2\t\t\\N\n'),
    ("t (name, id)", "(HEADER, DELIMITER ',')", b'name,id\na\\,"b"\\n\\\\,1\n,2\n'),
    ("t", "CSV HEADER", b'id,name,price\n1,"a,""b""\n\\",1.50\n2,"",\n'),
    ("t (id, price)", "(FORMAT csv, FORCE_QUOTE *, NULL '-')", b'"1","1.50"\n"2",-\n'),
    ("t (name)", "CSV ESCAPE '\\'", b'"a,\\"b\\"\n\\\\"\n""\n'),
    ("(SELECT '\\.')", "CSV", b'"\\."\n'),
    ("(VALUES ('é'))", "(ENCODING 'latin1')", b"\xe9\n"),
    ("(SELECT 1 WHERE false)", "BINARY", SIGNATURE + b"\xff\xff"),
    ("(DELETE FROM t WHERE id = 2 RETURNING id)", "", b"2\n"),
]


def test_rows_are_written(either):
    either.run(TABLE, """INSERT INTO t VALUES (1, E'a,"b"\\n\\\\', 1.50), (2, '', NULL)""")
    for source, options, expected in WRITTEN:
        assert save(either, source, options) == expected


@pytest.mark.parametrize("options", ["", "CSV", "BINARY"])
def test_many_rows_go_to_postgres_and_back(freshet, postgres, options):
    rows = """SELECT i, i % 2 = 0, i / 8.0::float8, i * 1.25, E'"\\t,\\n' || i, ARRAY[i, NULL],
        date '2024-01-01' + i, jsonb_build_object('i', i), nullif(i % 3, 0)
        FROM generate_series(1, 12000) i"""
    columns = "a int, b bool, c float8, d numeric, e text, f int[], g date, h jsonb, i int"
    payload = save(postgres, f"({rows})", options)
    freshet.run(f"CREATE TABLE t ({columns})")
    assert load(freshet, options, payload, piece=9973) == 12000
    assert save(freshet, "(SELECT * FROM t ORDER BY a)", options) == payload


def test_defaults_and_generated_columns_are_filled_in(either):
    either.run(
        "CREATE TABLE t (id serial, gone int, a int, b int DEFAULT 7,"
        " c int GENERATED ALWAYS AS (a + b) STORED)",
        "ALTER TABLE t DROP COLUMN gone",
    )
    load(either, "", b"1\n2\n", target="t (a)")
    load(either, "", b"9\t3\t4\n")
    assert either.rows("SELECT * FROM t ORDER BY id") == [(1, 1, 7, 8), (2, 2, 7, 9), (9, 3, 4, 7)]
    assert save(either, "t").splitlines()[0] == b"1\t1\t7"


MANY = b"".join(b"%d,a,1\n" % number for number in range(1, 5001))
REFUSED = [
    ("CSV", b"1,a,1\nx,b,1\n", "22P02", 'line 2, column id: "x"'),
    ("CSV", b"1,a\n", "22P04", 'line 1: "1,a"'),
    ("CSV", b"1,a,1,1\n", "22P04", 'line 1: "1,a,1,1"'),
    ("CSV", b'1,a,1\n2,"b\nc",x\n', "22P02", 'line 3, column price: "x"'),
    ("CSV", b'1,"a,1', "22P04", 'line 1: "1,"a,1"'),
    ("CSV", b"1,a,1\n2,b\r,1\n", "22P04", "line 2"),
    ("CSV", b"1,a,1\n2,\xe9,1\n", "22021", "line 2"),
    ("CSV", MANY + b",b,1\nx\n", "23502", 'line 5001: ",b,1"'),
    ("CSV", MANY + b"0,b,0\n", "23514", 'line 5001: "0,b,0"'),
    ("CSV", MANY + b"7,b,1\n", "23505", "line 5001"),
    ("(FORMAT csv, HEADER MATCH)", b"id,price,name\n", "22P04", 'line 1: "id,price,name"'),
    ("", b"1\ta\t1\n2\t\\.b\t1\n", "22P04", "line 2"),
    ("", b"1\ta\t1\r\n2\tb\t1\n", "22P04", "line 2"),
    ("BINARY", SIGNATURE + struct.pack("!h", 2), "22P04", "line 1"),
    ("BINARY", SIGNATURE + struct.pack("!hiq", 3, 8, 1), "22P03", "line 1, column id"),
    ("BINARY", SIGNATURE + struct.pack("!hih", 3, 4, 1), "22P04", "line 1, column id"),
]


def test_an_error_names_its_line_and_loads_nothing(either):
    either.run(TABLE)
    for options, payload, state, place in REFUSED:
        error = refusal(either, options, payload)
        assert (error.sqlstate, error.context) == (state, f"COPY t, {place}"), payload[-40:]


BAD_STATEMENTS = {
    "t FROM STDIN (FORMAT xml)": "22023",
    "t FROM STDIN (nothing)": "42601",
    "t FROM STDIN CSV CSV": "42601",
    "t FROM STDIN (QUOTE 'x')": "0A000",
    "t FROM STDIN (DELIMITER 'ab')": "0A000",
    "t FROM STDIN (DELIMITER 'a')": "22023",
    "t FROM STDIN (FORMAT binary, NULL '')": "42601",
    "t FROM STDIN CSV FORCE QUOTE id": "0A000",
    "t FROM STDIN CSV FORCE NULL nothing": "42703",
    "t (id) FROM STDIN CSV FORCE NULL name": "42P10",
    "t FROM STDIN (ENCODING 'nothing')": "22023",
    "t (id, id) FROM STDIN": "42701",
    "t (nothing) TO STDOUT": "42703",
    "t TO STDOUT (HEADER MATCH)": "0A000",
    "t TO STDOUT WHERE true": "42601",
    "v TO STDOUT": "42809",
    "(DELETE FROM t) TO STDOUT": "0A000",
}


def test_bad_statements(either):
    either.run(TABLE, "CREATE VIEW v AS SELECT 1")
    for statement, state in BAD_STATEMENTS.items():
        assert either.outcome(f"COPY {statement}") == state, statement
    either.run("BEGIN READ ONLY")
    assert either.outcome("COPY t FROM STDIN") == "25006"


def test_the_server_opens_no_file(freshet):
    freshet.run(TABLE)
    for rest in ("FROM 'rows.csv'", "TO 'rows.csv'", "FROM PROGRAM 'true'"):
        error = freshet.error(f"COPY t {rest}")
        assert error.sqlstate == "0A000"
        assert "\\copy" in error.message_hint


def test_what_spreadsheets_save_is_read(freshet):
    freshet.run(TABLE)
    for options, payload in [
        ("CSV", b'\xef\xbb\xbf1,a,1\r\n2,"b\nc",1\r\n\r\n\r\n'),
        ("(FORMAT csv, HEADER MATCH)", b'\xef\xbb\xbf"id",name,price\r\n1,a,1\n2,"b\nc",1'),
        ("CSV", b'1,a,1\r2,"b\nc",1\r\r'),
    ]:
        for piece in (None, 1):
            load(freshet, options, payload, piece)
            assert names(freshet) == ["a", "b\nc"]
            freshet.run("DELETE FROM t")


HINTS = [
    ("CSV", b"1;a;1,50\n", "line 1", "DELIMITER ';'"),
    ("CSV HEADER", b"id\tname\tprice\n1\ta\t1\n", "line 2", "tabs"),
    ("", b"1,a,1\n", "line 1", "FORMAT csv"),
    ("CSV", b"ID,Name,Price\n1,a,1\n", "line 1", "Add HEADER"),
    ("CSV", b"Prices in May,,\n", "line 1", "title"),
    ("CSV HEADER", b"Prices in May\nid,name,price\n", "line 2", "title"),
    ("CSV", b"1,a,1\n\n2,b,1\n", "line 2", "empty"),
    ("CSV", b"1,a,1\n,,\n", "line 2", "empty row"),
    ("CSV", b"1.0,a,1\n", "column id", "whole numbers"),
    ("CSV", b"1,a,b,1\n", "line 1", "in quotes"),
    ("CSV", b'1,a,"1,50"\n', "column price", "decimal point"),
    ("CSV", b"1,a,#DIV/0!\n", "column price", "formula"),
    ("CSV", "1,a,\uff11\uff12\n".encode(), "column price", "Write numbers"),
    ("CSV", b"1,a,1\nTotal,,1\n", "line 2", "totals"),
    ("CSV", b"1,a,N/A\n", "column price", "NULL 'N/A'"),
    ("CSV HEADER", "id,name,price\r\n1,a,1\r\n".encode("utf-16"), "line 1", "UTF-16"),
    ("CSV", "1,café,1\n".encode("latin-1"), "line 1", "ENCODING"),
]


def test_a_hint_names_the_likely_cause(freshet):
    freshet.run(TABLE)
    for options, payload, place, cause in HINTS:
        error = refusal(freshet, options, payload)
        assert place in error.context, payload
        assert cause in error.message_hint, payload


def test_what_loads_but_looks_wrong_brings_a_warning(freshet):
    freshet.run("CREATE TABLE t (a text, b text)")
    warnings = []
    freshet.connection.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
    for options, payload, expected in [
        ("CSV HEADER", b"A,B\n1,2\n", []),
        ("CSV HEADER", b"b,a\n1,2\n", ["another order"]),
        ("CSV", b"a,b\n", ["read as a row"]),
        ("CSV", b",\n", ["nothing but separators"]),
        ("CSV", b'1,5" disk\n2,3" nail\n', ["joined several lines"]),
        ("CSV", b'5" disk","two\nlines"\n', []),
        ("CSV", b"1,2\n\\.\n3,4\n", ["is ignored"]),
    ]:
        warnings.clear()
        assert load(freshet, options, payload) == 1
        assert all(part in text for part, text in zip(expected, warnings, strict=True))
    warnings.clear()
    assert load(freshet, "CSV HEADER", b"Prices,\n,\n,\na,b\n1,2\n") == 4
    assert len(warnings) == 2 and "names the columns" in warnings[1]


def test_decimal_commas_do_not_pass_for_separators(freshet):
    freshet.run("CREATE TABLE t (name text, price text)")
    error = refusal(freshet, "CSV HEADER", b"name;price\ntea;1,50\n")
    assert "line 2" in error.context and "DELIMITER ';'" in error.message_hint
    assert load(freshet, "CSV HEADER", b"name,price\ntea;green,1\n") == 1
    assert freshet.rows("TABLE t") == [("tea;green", "1")]


def test_copy_needs_the_privileges_of_insert_and_select(either):
    either.run(TABLE, "BEGIN", "CREATE ROLE loader", "GRANT USAGE ON SCHEMA public TO loader")
    either.run("SET ROLE loader", "SAVEPOINT s")
    for statement in ("t FROM STDIN", "t TO STDOUT", "(TABLE t) TO STDOUT"):
        assert either.outcome(f"COPY {statement}") == "42501"
        either.run("ROLLBACK TO s")
    either.run("RESET ROLE", "GRANT INSERT ON t TO loader", "SET ROLE loader")
    assert load(either, "CSV", b"1,a,1\n") == 1


EXCHANGES = {
    "a simple query goes on after each COPY": [
        (query("SELECT 1; COPY t FROM STDIN CSV; COPY t (id) FROM STDIN; COPY t TO STDOUT"), "G"),
        (data(b"1,a,1\n") + SYNC + DONE, "C:COPY 1, G"),
        (data(b"2\n") + DONE, "C:COPY 1, H, d, d, c, C:COPY 2, Z:I"),
    ],
    "a later statement undoes it": [
        (query("COPY t (id) FROM STDIN; SELECT nothing"), "G"),
        (data(b"1\n") + DONE, "C:COPY 1, E:42703, Z:I"),
        (query("TABLE t"), "T, C:SELECT 0, Z:I"),
    ],
    "extended": [
        (parse("COPY t (id) FROM STDIN") + bind() + describe("P") + execute() + SYNC, "1, 2, n, G"),
        (data(b"1\n") + DONE + SYNC, "C:COPY 1, Z:I"),
        (
            parse("COPY t TO STDOUT") + bind() + describe("P") + execute() + SYNC,
            "1, 2, n, H, d, c, C:COPY 1, Z:I",
        ),
    ],
    "data after an error is dropped": [
        (parse("COPY t (id) FROM STDIN") + bind() + execute(), "1, 2, G"),
        (data(b"x\n") + data(b"2\n") + DONE + SYNC, "E:22P02, Z:I"),
        (query("COPY t (id) FROM STDIN"), "G"),
        (data(b"x\n"), "E:22P02, Z:I"),
        (data(b"2\n") + DONE + query("TABLE t"), "T, C:SELECT 0, Z:I"),
    ],
    "CopyFail": [
        (query("BEGIN; COPY t (id) FROM STDIN"), "G"),
        (data(b"1\n") + message("f", b"no more\0"), "E:57014, Z:E"),
        (query("ROLLBACK; TABLE t"), "C:ROLLBACK, T, C:SELECT 0, Z:I"),
    ],
}


@pytest.mark.parametrize("name", EXCHANGES)
def test_exchange(either, name):
    either.run(TABLE)
    with closing(wire.WireClient(either)) as client:
        client.start()
        for sent, ending in EXCHANGES[name]:
            assert client.exchange(sent, until="ZG").endswith(ending), sent


def test_a_client_that_vanishes_leaves_no_rows_and_no_locks(freshet):
    freshet.run(TABLE)
    with closing(wire.WireClient(freshet)) as client:
        client.start()
        client.exchange(query("COPY t FROM STDIN CSV"), until="G")
        client.send(data(MANY))
    assert freshet.outcome("INSERT INTO t VALUES (1)") == "INSERT 0 1"
    assert freshet.value("SELECT count(*) FROM t") == 1


def test_statement_timeout_spans_the_messages(either):
    either.run(TABLE)
    with closing(wire.WireClient(either)) as client:
        client.start()
        client.exchange(query("SET statement_timeout = 200; COPY t (id) FROM STDIN"), until="G")
        time.sleep(0.4)
        assert client.exchange(data(b"1\n") + DONE) == "E:57014, Z:I"
