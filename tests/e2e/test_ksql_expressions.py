"""ksqlDB's types, operators and scalar functions, over REST.

A table of cases has one a line: an expression over `sample`, `-->`, and its value as JSON.
"""

from pathlib import Path

import pytest

from lab.ksql import EARLIEST, Ksql, parse

SAMPLE = """
CREATE TABLE sample (
  id INT PRIMARY KEY, i INT, big BIGINT, x DOUBLE, price DECIMAL(5, 2), s STRING, b BYTES,
  yes BOOLEAN, d DATE, t TIME, ts TIMESTAMP, no_int INT, no_text STRING, no_flag BOOLEAN,
  ns ARRAY<INT>, no_ns ARRAY<INT>, grid ARRAY<ARRAY<INT>>, m MAP<STRING, INT>,
  pet STRUCT<name STRING, age INT, tags ARRAY<STRING>>
) WITH (KAFKA_TOPIC='{topic}', VALUE_FORMAT='JSON');
INSERT INTO sample (id, i, big, x, price, s, b, yes, d, t, ts, ns, grid, m, pet) VALUES (
  1, 7, 5000000000, 2.5E0, 12.5, 'Fjord på 9', TO_BYTES('00ff10', 'hex'), TRUE,
  '2024-02-29', '23:59:30', '2024-03-10T08:15:00.250', ARRAY[3, NULL, 1, 3],
  ARRAY[ARRAY[1, 2], ARRAY[], ARRAY[3]], MAP('oak' := 4, 'elm' := 9),
  STRUCT(name := 'Rex', age := NULL, tags := ARRAY['old']))
"""

ARITHMETIC = r"""
i + 2 * 3 - -1                          --> 14
2147483647 + i                          --> -2147483642
-i / 2                                  --> -3
-i % 4                                  --> -3
i / 0                                   --> null
i + big                                 --> 5000000007
x * 2                                   --> 5.0
CAST(x / 0 AS STRING)                   --> "Infinity"
x % 2                                   --> 0.5
price + 0.125                           --> 12.625
price * 1.5                             --> 18.750
price / 4.0                             --> 3.125000
price / 3                               --> null
price % 5                               --> 2.50
-price                                  --> -12.50
price + x                               --> 15.0
s + no_text                             --> "Fjord på 9null"
'a' || no_text || 'b'                   --> "ab"
"""

NULLS = r"""
no_int = 1                              --> false
no_int <> 1                             --> false
NOT (no_int = 1)                        --> true
no_int NOT BETWEEN 1 AND 2              --> true
no_int NOT IN (1, NULL)                 --> true
no_int IS DISTINCT FROM i               --> true
no_int + 1 > 0                          --> null
no_int + 1 IS NULL                      --> null
no_text NOT LIKE 'a%'                   --> null
yes OR no_flag                          --> true
no_flag OR yes                          --> null
IFNULL(no_int + 1, 0)                   --> null
IFNULL(CAST(s AS INT), 0)               --> 0
IFNULL(ABS(no_int + 1), 0)              --> 0
IFNULL(PARSE_DATE(s, 'yyyy'), '2000')   --> "2000-01-01"
ARRAY[1, i / 0]                         --> [1, null]
STRUCT(a := i / 0, b := i)              --> {"A": null, "B": 7}
COALESCE(no_int, NULL, big)             --> 5000000000
NULLIF(i, 7)                            --> null
CASE WHEN i > 9 THEN i / 0 ELSE 1 END   --> 1
CASE WHEN no_int > 0 THEN 'p' END       --> null
"""

COMPARISONS = r"""
price = 12.5 AND price > i AND x < price        --> true
SQRT(-x) > 1 OR SQRT(-x) = SQRT(-x)             --> false
ts > '2024-03' AND ts < '2024-03-10T10+01:00'   --> true
ts > d AND t >= '23:59' AND d = '2024-02-29'    --> true
ROWTIME > '2001-09'                             --> true
i IN (1.5, '7')                                 --> true
yes IN ('no', 'Ye')                             --> true
'2.50' IN (2.50)                                --> true
d IN ('2024-02-29')                             --> true
ns = ARRAY[3, NULL, 1, 3]                       --> true
m IN (MAP('elm' := '9', 'oak' := '4'))          --> true
pet IN (STRUCT(tags := ARRAY['old'], name := 'Rex'))  --> true
grid <> ARRAY[ARRAY[1, 2, 3]]                   --> true
s LIKE 'F%p_ 9'                                 --> true
'a\b' LIKE 'a\b'                                --> true
'5x' LIKE '5#%' ESCAPE '#'                      --> false
"""

CASTS = r"""
CAST(-x AS INT)                         --> -2
CAST(big AS INT)                        --> 705032704
CAST(1E30 AS BIGINT)                    --> 9223372036854775807
CAST(price AS DECIMAL(3, 0))            --> 13
CAST(price AS DECIMAL(3, 2))            --> null
CAST(1.005E0 AS DECIMAL(4, 2))          --> 1.01
CAST(' -8 ' AS INT)                     --> -8
CAST('8.5' AS INT)                      --> null
CAST('NaN' AS DOUBLE)                   --> null
CAST('1.25e1' AS DECIMAL)               --> 12.5
CAST('maybe' AS BOOLEAN)                --> false
CAST(x * 1E7 AS STRING)                 --> "2.5E7"
CAST(ts AS STRING)                      --> "2024-03-10T08:15:00.250"
CAST(CAST(ts AS TIME) AS STRING)        --> "08:15"
CAST(d AS TIMESTAMP)                    --> "2024-02-29T00:00:00.000"
CAST(grid AS STRING)                    --> "[[1, 2], [], [3]]"
CAST(m AS STRING)                       --> "{elm=9, oak=4}"
CAST(pet AS STRING)                     --> "Struct{NAME=Rex,TAGS=[old]}"
CAST(ns AS ARRAY<STRING>)               --> ["3", null, "1", "3"]
CAST(m AS MAP<STRING, DOUBLE>)          --> {"elm": 9.0, "oak": 4.0}
CAST(pet AS STRUCT<legs INT, name STRING>)  --> {"LEGS": null, "NAME": "Rex"}
CAST(pet AS STRUCT<name INT>)           --> null
CAST(ARRAY[pet] AS ARRAY<STRUCT<>>)     --> [{}]
"""

NUMBERS = r"""
ARRAY[ROUND(x), ROUND(-x), ROUND(i), TRUNC(-x)]  --> [3, -2, 7, -2]
ROUND(-price)                           --> -12
ROUND(1.255, 2)                         --> 1.260
ROUND(-1.255E0, 2)                      --> -1.25
ROUND(1250, -2)                         --> 1300
TRUNC(price, -1)                        --> 10.00
ARRAY[CEIL(price), FLOOR(-price), ABS(-price)]   --> [13.00, -13.00, 12.50]
SIGN(-price)                            --> -1
LOG(2, 1024)                            --> 10.0
POWER(i, 2)                             --> 49.0
GREATEST(i, no_int, 3, NULL)            --> 7
LEAST(i, x, price)                      --> 2.5
GREATEST(price, 1.125)                  --> 12.50
LEAST(d, '2023')                        --> "2023-01-01"
RANDOM() BETWEEN 0 AND 1                --> true
ROUND(GEO_DISTANCE(0, 0, 0, 180, 'miles'))  --> 12438
GEO_DISTANCE(91, 0, 0, 0)               --> null
"""

STRINGS = r"""
ARRAY[LEN(s), LEN(b)]                   --> [10, 3]
UCASE(s)                                --> "FJORD PÅ 9"
INITCAP('ÅL  og-SILD')                  --> "Ål  Og-sild"
ARRAY[SUBSTRING(s, -4, 2), SUBSTRING(s, 0, 1), SUBSTRING(s, 40)]  --> ["på", "F", ""]
FROM_BYTES(SUBSTRING(b, 2), 'hex')      --> "FF10"
ARRAY[LPAD('å', 4, 'øy'), RPAD(s, 2, '.'), LPAD(s, 12, '')]  --> ["øyøå", "Fj", null]
CONCAT_WS('/', 'a', no_text, 'b')       --> "a/b"
SPLIT(',a,,', ',')                      --> ["", "a", "", ""]
SPLIT('på', '')                         --> ["p", "å"]
SPLIT_TO_MAP('b=1;x;a=2=3;b=', ';', '=')  --> {"a": "2", "b": ""}
ARRAY[INSTR('åbab', 'b', 1, 2), INSTR('åbab', 'b', -2), INSTR(no_text, 'b')]  --> [4, 2, 0]
ELT(FIELD('q', 'p', 'q'), 'one', 'two') --> "two"
CHR(229) + CHR('\ud83d\ude00')          --> "å😀"
MASK(s)                                 --> "Xxxxx-xx-n"
MASK_KEEP_RIGHT(s, 3, '*', NULL, '#', '_')  --> "*jord_på 9"
ARRAY[MASK_LEFT('Ab1', 2), MASK_RIGHT('Ab1', 9)]  --> ["Xx1", "Xxn"]
MASK_KEEP_LEFT('Ab1', 1)                --> "Axn"
REGEXP_EXTRACT('(\w)(\d)', 'a1 b2', 1)  --> "a"
REGEXP_EXTRACT_ALL('\d', 'a1 b2')       --> ["1", "2"]
REGEXP_REPLACE('a1 b2', '(\w)(\d)', '$2\$$10')  --> "1$a0 2$b0"
REGEXP_REPLACE(s, '(', '')              --> null
REGEXP_SPLIT_TO_ARRAY('1a2', '\d')      --> ["", "a", ""]
REGEXP_SPLIT_TO_ARRAY('ab', '')         --> ["a", "b"]
ENCODE('0x6f6B', 'hex', 'base64')       --> "b2s="
ENCODE('å', 'utf8', 'hex')              --> "c3a5"
ENCODE('w6U', 'base64', 'ascii')        --> "\ufffd\ufffd"
INT_FROM_BYTES(TO_BYTES('00000102', 'hex'))  --> 258
INT_FROM_BYTES(b)                       --> null
UUID() <> UUID() AND LEN(UUID()) = 36   --> true
"""

COLLECTIONS = r"""
ARRAY[ns[1], ns[-2], ns[0], ns[5], grid[3][1]]  --> [3, 1, null, null, 3]
ARRAY[m['oak'], m[no_text], pet->age]   --> [4, null, null]
pet->tags[1]                            --> "old"
ARRAY[1, '2.5']                         --> [1.0, 2.5]
ARRAY[ARRAY_CONTAINS(ns, NULL), ARRAY_CONTAINS(no_ns, 1)]  --> [true, false]
ARRAY_REMOVE(ns, 3)                     --> [null, 1]
ARRAY_CONCAT(no_ns, ARRAY[5])           --> [5]
ARRAY_UNION(ns, ARRAY[big])             --> [3, null, 1, 5000000000]
ARRAY_EXCEPT(ns, ARRAY[1])              --> [3, null]
ARRAY_INTERSECT(grid, ARRAY[ARRAY[3]])  --> [[3]]
ARRAY_SORT(ns, 'desc')                  --> [3, 3, 1, null]
ARRAY_MAX(ARRAY[price, 1.5])            --> 12.50
ARRAY_JOIN(ns, '-')                     --> "3-null-1-3"
ARRAY[SLICE(ns, 3, NULL), SLICE(ns, 1, 9)]  --> [[1, 3], null]
GENERATE_SERIES(i, 0, -3)               --> [7, 4, 1]
GENERATE_SERIES(0, big)                 --> null
MAP_UNION(m, AS_MAP(ARRAY['oak', 'ash'], ARRAY[0]))  --> {"elm": 9, "oak": 0}
ENTRIES(m, TRUE)[1]                     --> {"K": "elm", "V": 9}
MAP_VALUES(m)                           --> [9, 4]
"""

LAMBDAS = r"""
FILTER(ns, n => n > 1)                  --> [3, 3]
TRANSFORM(ns, n => n * i)               --> null
TRANSFORM(ns, i => IFNULL(i, 0) * id)   --> [3, 0, 1, 3]
TRANSFORM(no_ns, n => 1)                --> null
TRANSFORM(grid, r => TRANSFORM(r, n => n + ARRAY_LENGTH(r) * i))  --> [[15, 16], [], [10]]
TRANSFORM(grid, r => REDUCE(r, 0, (sum, n) => sum * 10 + n))      --> [12, 0, 3]
REDUCE(no_ns, i, (sum, n) => sum + n)   --> 7
REDUCE(ns, no_int, (sum, n) => 1)       --> null
REDUCE(m, '', (all, k, v) => all + k + CAST(v AS STRING))  --> "elm9oak4"
FILTER(m, (k, v) => v > i)              --> {"elm": 9}
TRANSFORM(m, (k, v) => UCASE(k), (k, v) => ARRAY[v])  --> {"ELM": [9], "OAK": [4]}
TRANSFORM(m, (k, v) => 'same', (k, v) => v)  --> null
REDUCE(FILTER(GENERATE_SERIES(1, 10000 + i), n => n % 2 = 0), 0, (a, n) => a + n)  --> 25035012
"""

JSON_AND_URLS = r"""
EXTRACTJSONFIELD('{"a": [0, {"b c": "\u00e5"}]}', '$.a[1]["b c"]')  --> "å"
EXTRACTJSONFIELD('{"a": { "b" : [1.50, null] }} x', '$.a')  --> "{\"b\":[1.50,null]}"
EXTRACTJSONFIELD('{"a": ', '$.a')       --> null
ARRAY[IS_JSON_STRING('null'), IS_JSON_STRING('{')]  --> [true, false]
IS_JSON_STRING(no_text)                 --> false
ARRAY[JSON_ARRAY_CONTAINS('[7, "x"]', i), JSON_ARRAY_CONTAINS('[7]', '7')]  --> [true, false]
JSON_ARRAY_LENGTH('[[1, 2], {}]')       --> 2
JSON_KEYS('{"z": 1, "a": 2, "z": 3}')   --> ["z", "a"]
JSON_ITEMS('["a", { }]')                --> ["\"a\"", "{}"]
JSON_RECORDS('{"p": "q", "r": [ 1 ]}')  --> {"p": "q", "r": "[1]"}
JSON_CONCAT('{"z": 1, "a": 2}', '{"z": 3}')  --> "{\"z\":3,\"a\":2}"
JSON_CONCAT('[1]', '{}', '"x"')         --> "[1,{},\"x\"]"
TO_JSON_STRING(STRUCT(z := d, a := ARRAY[x]))  --> "{\"A\":[2.5],\"Z\":\"2024-02-29\"}"
TO_JSON_STRING(MAP(10 := b, 9 := NULL)) --> "{\"10\":\"AP8Q\",\"9\":null}"
URL_ENCODE_PARAM(s)                     --> "Fjord+p%C3%A5+9"
URL_EXTRACT_HOST('ws://me@shop.example:81/a')  --> "shop.example"
URL_EXTRACT_PORT('ws://[::1]:81/a')     --> 81
URL_EXTRACT_PATH('/a%20b?c#d')          --> "/a b"
URL_EXTRACT_PARAMETER('x://h?a&b=1=2#f', 'b')  --> "1=2"
URL_EXTRACT_PROTOCOL('not a url')       --> null
"""

TIMES = r"""
UNIX_TIMESTAMP(ts)                      --> 1710058500250
FROM_UNIXTIME(-1)                       --> "1969-12-31T23:59:59.999"
FROM_DAYS(UNIX_DATE(d) + 1)             --> "2024-03-01"
UNIX_TIMESTAMP() >= ROWTIME             --> true
CONVERT_TZ(ts, 'Europe/Oslo', '-03:30') --> "2024-03-10T03:45:00.250"
CONVERT_TZ(ts, 'UTC', 'Mars/Base')      --> null
FORMAT_TIMESTAMP(ts, 'EEE h:mm a XXX', 'UTC+2')  --> "Sun 10:15 AM +02:00"
ARRAY[FORMAT_DATE(d, 'd MMMM yy'), FORMAT_DATE(d, 'HH')]  --> ["29 February 24", null]
FORMAT_TIME(t, 'HHmm')                  --> "2359"
PARSE_TIMESTAMP('4 JUL 2023 09', 'd MMM yyyy HH', 'Asia/Tokyo')  --> "2023-07-04T00:00:00.000"
PARSE_TIMESTAMP('2023-07-04 EST', 'yyyy-MM-dd z')  --> "2023-07-04T04:00:00.000"
PARSE_TIME('1:05:09 pm', 'h:mm:ss a') = '13:05:09'  --> true
STRINGTOTIMESTAMP('1970 +0100', 'yyyy Z')  --> -3600000
DATETOSTRING(STRINGTODATE('2001-060', 'yyyy-DDD'), 'MM/dd')  --> "03/01"
DATEADD(DAYS, 365, d)                   --> "2025-02-28"
TIMEADD(MINUTE, 1, t) = '00:00:30'      --> true
TIMESTAMPSUB(hours, i, ts)              --> "2024-03-10T01:15:00.250"
"""

REFUSALS = r"""
NULL                                    --> NULL
i = NULL                                --> cannot compare with NULL
i = '7'                                 --> operator does not exist: INTEGER = STRING
yes > FALSE                             --> operator does not exist
ns < ns                                 --> operator does not exist
s + 1                                   --> operator does not exist
i AND yes                               --> must be BOOLEAN
ts > 'soon'                             --> could not read "soon"
i IN (s)                                --> cannot be matched
ARRAY[1, 'one']                         --> could not read "one"
ARRAY[]                                 --> cannot determine the type
MAP('a' := NULL)                        --> cannot determine the type
STRUCT(a := 1, A := 2)                  --> named twice
pet->nme                                --> has no field "NME"
m[1]                                    --> cannot subscript
CAST(yes AS INT)                        --> cannot cast BOOLEAN to INTEGER
CAST(i AS DECIMAL(2, 3))                --> not valid
CAST(i AS MONEY)                        --> does not exist
CASE i WHEN 7 THEN 1 END                --> not supported
CASE WHEN yes THEN 1 ELSE 'x' END       --> cannot be matched
99999999999999999999                    --> out of range
LENGTH(s)                               --> function LENGTH does not exist
UCASE(i)                                --> does not accept parameters (INTEGER)
GREATEST(i, big)                        --> does not accept
DATEADD(WEEKS, 1, d)                    --> takes a unit
FILTER(ns, n => n)                      --> must be BOOLEAN
FILTER(m, k => TRUE)                    --> does not accept
REDUCE(ns, 0, (a, n) => a + x)          --> gives DOUBLE
TRANSFORM(grid, r => FILTER(r, r => TRUE))  --> already in use
ABS(n => n)                             --> cannot use a lambda
"""


def cases(table):
    return [[part.strip() for part in line.split("-->")] for line in table.strip().splitlines()]


@pytest.fixture(scope="module")
def ksql(ksql_server, kafka):
    client = Ksql(ksql_server.http_port, EARLIEST)
    client.run(SAMPLE.format(topic=kafka.create_topic().name))
    return client


VALUES = {
    "arithmetic": ARITHMETIC,
    "nulls": NULLS,
    "comparisons": COMPARISONS,
    "casts": CASTS,
    "numbers": NUMBERS,
    "strings": STRINGS,
    "collections": COLLECTIONS,
    "lambdas": LAMBDAS,
    "json_and_urls": JSON_AND_URLS,
    "times": TIMES,
}


@pytest.mark.parametrize("group", VALUES)
def test_values(ksql, group):
    wanted = {expr: repr(parse(value.encode())) for expr, value in cases(VALUES[group])}
    got = {expr: repr(ksql.pull(f"SELECT {expr} AS v FROM sample")[0][0]) for expr in wanted}
    assert got == wanted


def test_refusals(ksql):
    for expr, words in cases(REFUSALS):
        assert words in ksql.error(f"SELECT {expr} AS v FROM sample").message, expr


def test_result_types(ksql):
    items = "price + i, price * price, price / 0.5, price % i, ROUND(price), .5, 1e0, STRUCT()"
    with ksql.push(f"SELECT {items} FROM sample") as query:
        types = [column.split("` ")[1] for column in query.schema.split(", `")]
    assert types == [
        "DECIMAL(13, 2)",
        "DECIMAL(11, 4)",
        "DECIMAL(10, 6)",
        "DECIMAL(5, 2)",
        "DECIMAL(3, 0)",
        "DECIMAL(2, 1)",
        "DOUBLE",
        "STRUCT<>",
    ]


@pytest.mark.parametrize(
    ("condition", "passes"),
    [
        ("id = 1 AND NOT (no_int = 1)", True),
        ("no_int > 0 OR i IN (7, 8)", True),
        ("(no_int > 0 AND i / no_int > 1) OR yes", True),
        ("no_int + 1 > 0 OR yes", False),
        ("NOT (i / 0 = 1)", False),
        ("no_text NOT LIKE 'a%'", False),
    ],
)
def test_a_failing_condition_drops_its_row(ksql, condition, passes):
    assert ksql.pull(f"SELECT id FROM sample WHERE {condition}") == ([[1]] if passes else [])


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("price", "1.234", "without rounding"),
        ("i", "5000000000", "expected a value of type INTEGER"),
        ("i", "CAST('x' AS INT)", "could not read"),
        ("pet", "STRUCT(legs := 4)", "expected a value of type STRUCT"),
        ("s", "name", "cannot use column"),
    ],
)
def test_values_must_fit(ksql, column, value, words):
    assert words in ksql.error(f"INSERT INTO sample (id, {column}) VALUES (2, {value})").message


def test_size_limits(ksql):
    ranges = "i"
    for _ in range(40):
        ranges = f"CASE WHEN {ranges} BETWEEN 1 AND 2 THEN 1 END"
    wide = "ns"
    for depth in range(20):
        wide = f"TRANSFORM({wide}, v{depth} => STRUCT(a := v{depth}, b := v{depth}))"
    for expr in (ranges, wide, "- " * 2000 + "i", "1" + " + 1" * 2000, "ARRAY[" * 2000):
        assert "too complex" in ksql.error(f"SELECT {expr} AS v FROM sample").message
    for opening in ("yes OR yes AND s || s + i * ABS(", "yes OR yes AND STRUCT(a := ", "i = CAST("):
        assert "too complex" in ksql.error(f"SELECT {opening * 900} FROM sample").message
    for opening, depth in (("ABS(", 490), ("IFNULL(no_int, ", 490), ("0 + 1 * (", 240)):
        assert ksql.pull(f"SELECT {opening * depth}i{')' * depth} AS v FROM sample") == [[7]]


def test_a_stored_query_keeps_its_lambdas_and_lists_failures(start_freshet, kafka):
    server = start_freshet("--kafka", kafka.address)
    ksql = Ksql(server.http_port, EARLIEST)
    topic = kafka.create_topic()
    ksql.run(
        "CREATE STREAM carts (sizes ARRAY<INT>, by_size INT)"
        f" WITH (KAFKA_TOPIC='{topic.name}', VALUE_FORMAT='JSON')",
        f"CREATE STREAM shares WITH (KAFKA_TOPIC='{topic.name}-shares') AS SELECT"
        " TRANSFORM(sizes, n => 60 / n + by_size) AS parts,"
        " REDUCE(sizes, by_size, (sum, n) => sum + n) AS total,"
        " MAP('k' := ARRAY[ARRAY[1], ARRAY[2, 3]])['k'][by_size] AS picked FROM carts",
    )
    server.crash()
    sizes = [[], [2, 3], [5, 0], None, list(range(1, 5001)), [4, None]]
    topic.send([{"sizes": each, "by_size": 2} for each in sizes])
    ksql.run("FLUSH")
    assert ksql.pull("SELECT * FROM shares") == [
        [[], 2, [2, 3]],
        [[32, 22], 7, [2, 3]],
        [None, 7, [2, 3]],
        [None, 2, [2, 3]],
        [[60 // n + 2 for n in range(1, 5001)], 12502502, [2, 3]],
        [None, None, [2, 3]],
    ]
    assert server.rows("SELECT message FROM freshet.errors") == [("division by zero",)]


def test_nested_values_are_keys_and_reach_psql(ksql, ksql_server, kafka):
    ksql.run(
        "CREATE TABLE tiles (at STRUCT<path ARRAY<ARRAY<INT>>> PRIMARY KEY, m MAP<STRING, INT>)"
        f" WITH (KAFKA_TOPIC='{kafka.create_topic().name}', FORMAT='JSON')",
        "INSERT INTO tiles VALUES (STRUCT(path := ARRAY[ARRAY[1], ARRAY[2]]), MAP('a' := 1))",
        "INSERT INTO tiles VALUES (STRUCT(path := ARRAY[ARRAY[1, 2]]), MAP('b' := 2))",
        "INSERT INTO tiles VALUES (STRUCT(path := ARRAY[ARRAY[1], ARRAY[2]]), MAP('c' := 3))",
    )
    key = "STRUCT(path := ARRAY[ARRAY[1], ARRAY[2]])"
    assert ksql.pull(f"SELECT m FROM tiles WHERE at = {key}") == [[{"c": 3}]]
    assert ksql_server.rows("SELECT at, m FROM tiles ORDER BY m") == [
        ({"PATH": [[1, 2]]}, {"b": 2}),
        ({"PATH": [[1], [2]]}, {"c": 3}),
    ]


def test_every_function_is_documented(ksql):
    page = (Path(__file__).parents[2] / "docs/ksqldb-functions.md").read_text()
    functions = ksql.entity("SHOW FUNCTIONS")["functions"]
    names = [each["name"] for each in functions if each["type"] == "SCALAR"]
    assert len(names) > 100
    assert [name for name in names if f"`{name}`" not in page and f"`{name}(" not in page] == []
