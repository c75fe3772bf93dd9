"""oid, name, "char", the reg types and qualified syntax, beside PostgreSQL."""

import ipaddress

import psycopg
import pytest

SCHEMA = """
DROP SCHEMA IF EXISTS shop CASCADE;
CREATE SCHEMA shop;
CREATE TABLE shop.orders (id integer PRIMARY KEY, code varchar(8), placed date, total numeric);
CREATE TABLE "Odd Name" (id oid PRIMARY KEY, label name, kind "char", address inet);
CREATE TYPE shop.mood AS ENUM ('sad', 'glad');
INSERT INTO "Odd Name" VALUES (4294967295, 'last', 'r', '10.1.2.3/8'), (0, '', '', '::1'),
  (7, 'seven', '\\377', '10.0.0.0/16'), (8, NULL, NULL, NULL);
"""

QUERIES = [
    "SELECT '-1'::oid, (-1)::oid::int, ' 12 '::oid::bigint, 3::smallint::oid, 5::oid::text",
    "SELECT 1::oid = '1', 1::oid < 2, 4294967295::oid > 1, 1::oid IN (1, 2), 'a'::name || 1::oid",
    "SELECT coalesce(NULL::oid, 0), greatest(1::oid, 2), 1::oid = ANY (ARRAY[1, 2]), '5'::xid",
    "SELECT repeat('é', 40)::name, 12::name, 'a '::char(3)::name, 'a'::name = 'a'::varchar",
    "SELECT 'ab'::name LIKE 'a%', upper('a'::name), coalesce('a'::name, 'b'::text)",
    """SELECT 'abc'::"char", ''::"char" = '', 65::"char", 'a'::"char"::int, '\\200'::"char"::int""",
    """SELECT 'r'::"char" IN ('r', ''), 'r'::"char" = ANY (ARRAY['r'::varchar]), 'r'::char""",
    'SELECT * FROM "Odd Name" ORDER BY id',
    'SELECT kind, count(*) FROM "Odd Name" GROUP BY kind ORDER BY kind',
    'SELECT address, address::text, host(address), masklen(address) FROM "Odd Name" ORDER BY 1',
    """SELECT id FROM "Odd Name" WHERE address <<= '10.0.0.0/8' ORDER BY label DESC""",
    'SELECT min(id), max(label), max(address), array_agg(kind ORDER BY id) FROM "Odd Name"',
    'SELECT to_json(o), json_build_object(label, id) FROM "Odd Name" o WHERE id = 7',
    "SELECT v, v[0], v[1:1], v::int2[], v::varchar, 5 = ANY (v), v = '2 5', array_lower(v, 1)"
    " FROM (SELECT '2 5'::int2vector) s (v)",
    "SELECT unnest(v), generate_subscripts(v, 1) FROM (SELECT '9 8 7'::oidvector) s (v)",
    "SELECT (information_schema._pg_expandarray(v)).n, information_schema._pg_expandarray(v)"
    " FROM (SELECT '2 5'::int2vector) s (v)",
    "SELECT * FROM information_schema._pg_expandarray(ARRAY['a', NULL])",
    "SELECT information_schema._pg_char_max_length(1043, 12),"
    " information_schema._pg_numeric_precision(1700, 655366),"
    " information_schema._pg_datetime_precision(1114, -1)",
    """SELECT 'shop.orders'::regclass, '"Odd Name"'::regclass::text, 'PG_CLASS'::regclass::oid""",
    "SELECT 1259::regclass, '1259'::regclass, 0::regclass, 9999::regclass, '-'::regtype::oid",
    "SELECT 'int'::regtype, 'varchar(3)[]'::text::regtype::oid, 'shop.mood'::regtype, 18::regtype",
    "SELECT '{int4,25,NULL}'::regtype[], ARRAY[23, 25]::regtype[], '{int4}'::regtype[]::oid[]",
    "SELECT 'shop'::regnamespace, 'pg_catalog'::regnamespace::oid, 'array_in'::regproc",
    "SELECT to_regclass('nothing'), to_regclass('no.thing'), to_regtype('hstore'),"
    " to_regtype('int8')",
    "SELECT t::regtype, count(*) FROM (VALUES (25), (23), (25)) v (t) GROUP BY 1 ORDER BY 1",
    "SELECT pg_typeof(1), pg_typeof('a'), pg_typeof(NULL::varchar(3)),"
    " pg_typeof('{sad}'::shop.mood[]), pg_typeof(1) = 'integer'::regtype",
    """SELECT parse_ident(' A . "b""C" '), parse_ident('f(int)', false)""",
    "SELECT 1 OPERATOR(pg_catalog.=) ANY ('{1}'::pg_catalog.int2[]) AS default,"
    " 'a' COLLATE pg_catalog.default AS collation, 'b'::name COLLATE \"C\"",
    "SELECT 'a'::information_schema.sql_identifier, 1::information_schema.cardinal_number",
    "SELECT 'now'::timestamptz = now(), 'Today'::date = current_date,"
    " 'tomorrow'::timestamp - 'yesterday'::timestamp",
]

FAILURES = [
    ("SELECT 'x'::oid", "22P02"),
    ("SELECT '4294967296'::oid", "22003"),
    ("SELECT 4294967296::oid", "22003"),
    ("SELECT 1::oid + 1", "42883"),
    ("SELECT 1.5::oid", "42846"),
    ('SELECT 128::"char"', "22003"),
    ("SELECT '1 x'::int2vector", "22P02"),
    ("SELECT '1.2.3.4/33'::inet", "22P02"),
    ("SELECT 'nothing'::regclass", "42P01"),
    ("SELECT 'nothing'::regtype", "42704"),
    ("SELECT parse_ident('a.')", "22023"),
    ("SELECT _pg_expandarray(ARRAY[1])", "42883"),
    ("SELECT * FROM other.shop.orders", "0A000"),
    ("SELECT other.shop.orders.id FROM shop.orders", "0A000"),
    ("SELECT * FROM a.b.c.d", "42601"),
]

INFERRED = [
    "SELECT * FROM shop.orders WHERE id = ANY ($1) AND code = $2 LIMIT $3 OFFSET $4",
    "SELECT -1 * $1, $2, $3::regclass, $4::text::regtype::oid",
    "INSERT INTO shop.orders VALUES ($1, $2, $3, $4), ($5, $6, $7, $8)",
    "SELECT * FROM (VALUES ($1, 1), ($2, $3)) v",
    'SELECT 1 FROM "Odd Name" WHERE id = $1 AND label = $2 AND kind = $3 AND label ~ $4',
    'SELECT 1 FROM "Odd Name" WHERE id = ANY ($1) AND label IN ($2, $3) AND address = $4',
    "SELECT code ILIKE $1 ESCAPE '' FROM shop.orders OFFSET $2 ROWS FETCH FIRST $3 ROWS ONLY",
    "SELECT coalesce($1, total), CASE WHEN $2 THEN $3 ELSE placed END FROM shop.orders",
    "SELECT $2::integer",
    "SELECT $1 IS NULL",
]


def described(connection, query):
    """The columns' names and types, and the rows as the server spells them."""
    result = connection.pgconn.exec_(query.encode())
    assert result.error_message == b"", query
    columns = range(result.nfields)
    rows = [[result.get_value(row, column) for column in columns] for row in range(result.ntuples)]
    return [(result.fname(column), result.ftype(column)) for column in columns], rows


def parameter_types(connection, query):
    result = connection.pgconn.prepare(b"", query.encode())
    if result.error_message:
        return result.error_field(psycopg.pq.DiagnosticField.SQLSTATE)
    result = connection.pgconn.describe_prepared(b"")
    return [result.param_type(index) for index in range(result.nparams)]


@pytest.mark.parametrize(("ask", "queries"), [(described, QUERIES), (parameter_types, INFERRED)])
def test_answers_match(freshet, postgres, ask, queries):
    with freshet.connect() as ours, postgres.connect() as theirs:
        for connection in ours, theirs:
            connection.execute(SCHEMA)
        answers = [(query, ask(ours, query), ask(theirs, query)) for query in queries]
    assert [answer for answer in answers if answer[1] != answer[2]] == []


def test_bad_input_is_refused(either):
    with either.connect() as connection:
        connection.execute(SCHEMA)
        for query, state in FAILURES:
            with pytest.raises(psycopg.Error) as failure:
                connection.execute(query)
            assert failure.value.sqlstate == state, query


def test_a_name_may_start_with_the_database(either):
    with either.connect() as connection:
        connection.execute(SCHEMA)
        database = f'"{connection.info.dbname}"'
        orders = f"{database}.shop.orders"
        connection.execute(f"INSERT INTO {orders} (id) VALUES ({database}.pg_catalog.abs(-3))")
        query = f"SELECT {orders}.id, 'sad'::{database}.shop.mood FROM {orders}"
        assert connection.execute(query).fetchall() == [(3, "sad")]


def test_binary_forms(either):
    values = [
        (26, b"\xff\xff\xff\xfe", b"4294967294"),
        (19, b"orders", b"orders"),
        (18, b"\x00", b""),
        (18, b"\xff", b"\\377"),
        (28, b"\x00\x00\x00\x05", b"5"),
        (2205, (1259).to_bytes(4, "big"), b"pg_class"),
        (869, b"\x03\x40\x00\x10" + ipaddress.ip_address("fe80::1").packed, b"fe80::1/64"),
        (22, bytes.fromhex("00000001 00000000 00000015 00000001 00000000 00000002 0007"), b"7"),
        (1028, bytes.fromhex("00000000 00000000 0000001a"), b"{}"),
    ]
    with either.connect() as connection:
        for oid, binary, text in values:
            run = connection.pgconn.exec_params
            assert run(b"SELECT $1", [binary], [oid], [1], 0).get_value(0, 0) == text
            assert run(b"SELECT $1", [text], [oid], [0], 1).get_value(0, 0) == binary


def test_a_reg_value_is_not_stored(freshet):
    with freshet.connect() as connection, pytest.raises(psycopg.errors.FeatureNotSupported):
        connection.execute("CREATE TABLE t (relation regclass)")
