"""Sinks into Delta Lake tables, in a directory and on S3, as other people's readers see them."""

import json
import random
import shutil
import threading
import uuid
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import lake_tools as lake
import pytest
from lake_tools import Place

from lab.s3 import BUCKET, Request, running_gateway, running_s3
from lab.waiting import eventually

APPEND = ", type = 'append-only', force_append_only = 'true'"
READERS = [lake.read, lake.read_with_pyarrow, lake.read_with_duckdb]


@pytest.fixture(scope="module")
def tools():
    with lake.running_tools() as call:
        yield call


@pytest.fixture(scope="module")
def s3():
    with running_s3() as server:
        yield server


@pytest.fixture
def gateway(s3):
    with running_gateway(s3) as server:
        yield server


@pytest.fixture
def root(tmp_path):
    (tmp_path / "lake").mkdir()
    return tmp_path / "lake"


@pytest.fixture
def freshet(start_freshet, root):
    return start_freshet("--allow-files", str(root), "--memory", "256M")


@pytest.fixture
def on_disk(root):
    return Place(str(root / "new" / "table"))


@pytest.fixture
def on_s3(s3, gateway):
    storage = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{s3.port}",
        "AWS_ALLOW_HTTP": "true",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": s3.access_key,
        "AWS_SECRET_ACCESS_KEY": s3.secret_key,
    }
    options = (
        f", s3.endpoint = '{gateway.url}', s3.access.key = '{s3.access_key}'"
        f", s3.secret.key = '{s3.secret_key}'"
    )
    return Place(f"s3://{BUCKET}/{uuid.uuid4()}/table", storage, options)


@pytest.fixture(params=["on_disk", "on_s3"])
def place(request):
    return request.getfixturevalue(request.param)


def sink(place, options=APPEND, what="FROM t", name="s"):
    return (
        f"CREATE SINK {name} {what} WITH (connector = 'deltalake', location = '{place.location}'"
        f"{place.options}{options})"
    )


def start_numbers(freshet, place, options=APPEND):
    freshet.run("CREATE TABLE t (n bigint)", "INSERT INTO t VALUES (1)")
    freshet.run(sink(place, options), "FLUSH")


def numbers(tools, place):
    return sorted(n for (n,) in tools(lake.read, place, "SELECT n FROM t"))


def await_error(freshet, text):
    query = "SELECT coalesce(error, '') FROM freshet.sinks"
    eventually(f"the sink says: {text}", lambda: text in freshet.value(query))


def refusals(freshet):
    return sorted(message for (message,) in freshet.rows("SELECT message FROM freshet.errors"))


def log_of(place):
    return Path(place.location) / "_delta_log"


def added_files(place):
    lines = [
        line for file in log_of(place).glob("*.json") for line in file.read_text().splitlines()
    ]
    return [action["add"] for action in map(json.loads, lines) if "add" in action]


def is_commit(request):
    return request.method == "PUT" and "/_delta_log/" in request.path


# The SQL type, a value, the Delta type (None if nested) and what is read.
TYPES = [
    ("boolean", "true", "boolean", True),
    ("smallint", "-32768", "short", -32768),
    ("integer", "2147483647", "integer", 2147483647),
    ("bigint", "-9223372036854775808", "long", -(2**63)),
    ("real", "1.5", "float", 1.5),
    ("double precision", "-Infinity", "double", float("-inf")),
    ("numeric(9,2)", "-5.50", "decimal(9,2)", Decimal("-5.5")),
    ("numeric(18,0)", "9" * 18, "decimal(18,0)", Decimal("9" * 18)),
    ("numeric(38,3)", f"-{'9' * 35}.125", "decimal(38,3)", Decimal(f"-{'9' * 35}.125")),
    ("numeric(3,-2)", "12300", "decimal(5,0)", Decimal(12300)),
    ("numeric", "2.5" + "0" * 50, "decimal(38,20)", Decimal("2.5")),
    ("numeric(50,1)", "1e45", "string", f"1{'0' * 45}.0"),
    ("text", 'Zoë "\\\n', "string", 'Zoë "\\\n'),
    ("char(3)", "a", "string", "a  "),
    ("bytea", "\\x00ff", "binary", b"\0\xff"),
    ("date", "1969-12-31", "date", date(1969, 12, 31)),
    ("timestamp", "1960-01-02 03:04:05.5", "timestamp_ntz", datetime(1960, 1, 2, 3, 4, 5, 500000)),
    ("timestamptz", "2024-01-02 03:04+01", "timestamp", datetime(2024, 1, 2, 2, 4, tzinfo=UTC)),
    ("time", "24:00", "string", "24:00:00"),
    ("interval", "1 month 2 seconds", "string", "1 mon 00:00:02"),
    ("uuid", str(uuid.UUID(int=7)), "string", str(uuid.UUID(int=7))),
    ("jsonb", '{"b":1,"a":[]}', "string", '{"a": [], "b": 1}'),
    ("inet", "10.0.0.0/8", "string", "10.0.0.0/8"),
    ("mood", "glad", "string", "glad"),
    ("oid", "4294967295", "long", 4294967295),
    ("integer[]", "{1,NULL,3}", None, [1, None, 3]),
    ("text[]", "{}", None, []),
    ("pair", "(,{a})", None, {"n": None, "tags": ["a"]}),
    (
        "pair[]",
        '{"(1,\\"{a,NULL}\\")",NULL,"(2,{})","(3,)"}',
        None,
        [{"n": 1, "tags": ["a", None]}, None, {"n": 2, "tags": []}, {"n": 3, "tags": None}],
    ),
]


def test_every_type_reads_back(freshet, tools, on_disk):
    freshet.run("CREATE TYPE mood AS ENUM ('sad', 'glad')")
    freshet.run("CREATE TYPE pair AS (n int, tags text[])")
    columns = ", ".join(f"c{i} {kind}" for i, (kind, *_) in enumerate(TYPES))
    values = ", ".join(f"'{value}'" for _, value, *_ in TYPES)
    freshet.run(f"CREATE TABLE t ({columns})", "INSERT INTO t DEFAULT VALUES")
    freshet.run(*[f"INSERT INTO t VALUES ({values})"] * 3, sink(on_disk), "FLUSH")

    kinds = [
        kind if isinstance(kind, str) else None
        for kind in tools(lake.column_types, on_disk).values()
    ]
    assert kinds == [kind for _, _, kind, _ in TYPES]
    expected = [tuple(value for *_, value in TYPES)] * 3 + [(None,) * len(TYPES)]
    for reader in READERS:
        assert sorted(tools(reader, on_disk), key=lambda row: row[0] is None) == expected


def test_maps_read_back(freshet, tools, on_disk):
    freshet.run("CREATE TABLE t (n int, m map(text, int[]))")
    freshet.run('INSERT INTO t VALUES (1, \'{a=>"{1,2}",b=>NULL,c=>"{}"}\')')
    freshet.run("INSERT INTO t VALUES (2, '{}'), (3, NULL)", sink(on_disk), "FLUSH")
    for reader in READERS:
        entries = [("a", [1, 2]), ("b", None), ("c", [])]
        assert sorted(tools(reader, on_disk)) == [(1, entries), (2, []), (3, None)]


def test_a_large_version_makes_bounded_files_of_many_pages(freshet, tools, on_disk):
    rows = 120_000
    query = (
        "SELECT n, n % 3 = 0 AS b, nullif(n / 11 % 700, 5) AS runs,"
        " CASE WHEN n < 30000 THEN 'few' || n % 9 ELSE md5(n::text) END AS mixed,"
        " CASE WHEN n % 5 > 0 THEN ARRAY[n % 2, NULL, n] END AS list,"
        " sha512(n::text::bytea) AS noise FROM t"
    )
    freshet.run("CREATE TABLE t (n int PRIMARY KEY)")
    freshet.run(f"INSERT INTO t SELECT generate_series(1, {rows})")
    freshet.run(sink(on_disk, what=f"AS {query}"), "FLUSH")

    sizes = [file["size"] for file in added_files(on_disk)]
    assert len(sizes) > 1 and 4 << 20 < max(sizes) < 9 << 20
    expected = freshet.rows(f"{query} ORDER BY n")
    for reader in READERS:
        assert sorted(tools(reader, on_disk)) == expected
    schema = f"parquet_metadata('{on_disk.location}/*.parquet')"
    query = f"SELECT DISTINCT path_in_schema FROM {schema} WHERE encodings LIKE '%DICTIONARY%'"
    with_dictionary = {name for (name,) in tools(lake.read_with_duckdb, on_disk, query)}
    assert "runs" in with_dictionary and "noise" not in with_dictionary


def test_statistics_hide_no_row(freshet, tools, on_disk):
    columns = "n int, s text, f real, d numeric(6,2), w numeric, at timestamptz, day date"
    freshet.run(f"CREATE TABLE t ({columns})", sink(on_disk))
    rows = [
        (
            1,
            "z" * 99,
            0.1,
            "-0.05",
            "1.00000000000000000001",
            "1969-12-31 23:59:59.9999",
            "0001-01-01",
        ),
        (2, "é" * 99, "NaN", "9999.99", "-7", "2024-05-06 07:08:09.000001", "9999-12-31"),
        (3, "", "-0", "0", "0", "9999-12-31 23:59:59.9999", "1970-01-01"),
    ]
    for row in rows:
        freshet.run(f"INSERT INTO t VALUES {row}", "FLUSH")

    for row in tools(lake.read_with_pyarrow, on_disk):
        for name, value in zip(["n", "s", "f", "d", "w", "at", "day"], row, strict=True):
            if value == value:
                found = tools(lake.read_with_pyarrow, on_disk, [(name, "=", value)])
                assert [n for n, *_ in found] == [row[0]], name
    for n, text, _, exact, _, at, _ in rows:
        query = f"SELECT n FROM t WHERE s = '{text}' AND d = {exact} AND \"at\" = '{at}Z'"
        assert tools(lake.read_with_duckdb, on_disk, query) == [(n,)]
        if n < 3:  # This engine compares timestamps as nanoseconds, which end in 2262.
            assert tools(lake.read, on_disk, query) == [(n,)]
    statistics = [json.loads(file["stats"]) for file in added_files(on_disk)]
    [first] = [each for each in statistics if each["minValues"]["n"] == 1]
    assert first["maxValues"]["s"] == "z" * 63 + "{"
    assert first["minValues"]["at"] == "1969-12-31T23:59:59.999Z"
    assert first["maxValues"]["at"] == "1970-01-01T00:00:00.000Z"


def test_a_changing_query_becomes_a_change_log(freshet, tools, on_disk):
    freshet.run("CREATE TABLE t (id int PRIMARY KEY, day date)", sink(on_disk, ""))
    freshet.run("INSERT INTO t VALUES (1, NULL)", "UPDATE t SET day = '2024-01-01'")
    freshet.run(
        "UPDATE t SET day = 'infinity'", "UPDATE t SET day = NULL", "DELETE FROM t", "FLUSH"
    )
    day = date(2024, 1, 1)
    assert tools(lake.read, on_disk, "SELECT _op, day FROM t ORDER BY _version, _op DESC") == [
        ("insert", None),
        ("update_before", None),
        ("update_after", day),
        ("delete", day),
        ("insert", None),
        ("delete", None),
    ]
    assert len(refusals(freshet)) == 2


def test_a_source_is_appended_at_its_interval(freshet, tools, root, on_disk):
    (root / "in.json").write_text('{"n": 1}\n')
    freshet.run(
        "CREATE SOURCE t (n bigint) WITH (connector = 'file', path = 'in.json')"
        " FORMAT PLAIN ENCODE JSON",
        sink(Place("file://new/table"), ", commit_interval = '50 ms'"),
    )
    eventually("the first row", lambda: numbers(tools, on_disk) == [1])
    with (root / "in.json").open("a") as file:
        file.write('{"n": 2}\n')
    eventually("the second row", lambda: numbers(tools, on_disk) == [1, 2])
    assert tools(lake.column_types, on_disk) == {"n": "long"}


def test_versions_within_the_interval_share_a_file(freshet, on_disk):
    start_numbers(freshet, on_disk, APPEND + ", commit_checkpoint_interval = 600")
    freshet.run(*[f"INSERT INTO t VALUES ({n})" for n in range(20)], "FLUSH")
    assert sorted(json.loads(file["stats"])["numRecords"] for file in added_files(on_disk)) == [
        1,
        20,
    ]


def test_rows_that_do_not_fit_are_refused(freshet, tools, on_disk):
    ints = {"type": "array", "elementType": "integer", "containsNull": False}
    columns = {"extra": "string", "At": "timestamp", "n": "byte", "x": "decimal(4,1)", "a": ints}
    tools(lake.create, on_disk, columns, required=["n"])
    freshet.run("CREATE TABLE t (n int, x numeric, a int[], at timestamp)", sink(on_disk))
    freshet.run(
        "INSERT INTO t VALUES (-128, 999.900, '{1}', '2024-01-01'), (128, 0, NULL, NULL),"
        " (NULL, 0, NULL, NULL), (1, 1000, NULL, NULL), (1, 'NaN', NULL, NULL),"
        " (1, 0.25, NULL, NULL), (1, 0, '{{1}}', NULL), (1, 0, '{NULL}', NULL),"
        " (1, 0, NULL, '-infinity'), (1, 0, NULL, '294276-01-01')",
        "FLUSH",
    )
    assert refusals(freshet) == [
        *['column "At" has a value that is out of range for the table'] * 2,
        'column "a" has a NULL where the table allows none',
        'column "a" has an array of several dimensions',
        'column "n" has a NULL where the table allows none',
        'column "n" has a value that is out of range for the table',
        *['column "x" has a value that is out of range for decimal(4,1)'] * 2,
        'column "x" has a value with too many decimals for decimal(4,1)',
    ]
    freshet.run("INSERT INTO t VALUES (999)", "FLUSH")  # A commit without a file.
    freshet.crash()
    freshet.run("FLUSH")
    row = (None, datetime(2024, 1, 1, tzinfo=UTC), -128, Decimal("999.9"), [1])
    assert tools(lake.read, on_disk) == tools(lake.read_with_pyarrow, on_disk) == [row]


def test_names_stay_names(freshet, tools, place):
    place.location += "/é&b+c"
    freshet.run('CREATE TABLE t ("a""b\\" int, "é.x" text)', "INSERT INTO t VALUES (1, '\"}\n{')")
    freshet.run(sink(place), "FLUSH")
    assert list(tools(lake.column_types, place)) == ['a"b\\', "é.x"]
    assert tools(lake.read_with_pyarrow, place) == [(1, '"}\n{')]


def test_bad_definitions_are_refused(freshet, root, on_disk):
    freshet.run("CREATE TABLE t (n bigint PRIMARY KEY)")
    (root / "out").symlink_to(root.parent)
    (root / "used").mkdir()
    (root / "used/notes.txt").touch()
    nearby = ", s3.endpoint = 'http://127.0.0.1:1'"
    for statement, state, text in [
        (sink(on_disk, ", type = 'upsert', primary_key = 'n'"), "0A000", "upserts"),
        (
            sink(on_disk, ", force_append_only = true") + " FORMAT PLAIN ENCODE JSON",
            "0A000",
            "FORMAT",
        ),
        (sink(on_disk, ", comit_interval = '1s'"), "22023", "comit_interval"),
        (sink(on_disk, ", commit_interval = '2 days'"), "22023", "commit_interval"),
        (sink(on_disk, ", s3.region = 'x'"), "22023", "needs a location in s3://"),
        (sink(on_disk, what='AS SELECT n AS "a b" FROM t'), "42602", "a b"),
        (sink(on_disk, what='AS SELECT n, n AS "N" FROM t'), "42602", "case"),
        (sink(on_disk, "", "AS SELECT n AS _op FROM t"), "42602", "_op"),
        (sink(Place("gs://bucket/table")), "0A000", "gs://"),
        (sink(Place("s3://bucket/table"), nearby), "22023", "s3.access.key"),
        (sink(Place("s3://bucket/../table"), nearby), "22023", "location"),
        (sink(Place("s3://bucket/table"), nearby + ", s3.region = 'a:b'"), "22023", "s3.region"),
        (sink(Place("../table")), "42501", "outside"),
        (sink(Place("out/table")), "42501", "outside"),
        (sink(Place("used")), "55000", "not empty"),
    ]:
        error = freshet.error(statement)
        assert error.sqlstate == state and text in error.message_primary, statement
    assert not (root / "new").exists() and not (root.parent / "table").exists()


def test_tables_that_do_not_suit_are_refused(freshet, tools, root):
    freshet.run("CREATE TABLE t (n bigint)")
    usual = {"n": "long", "p": "string"}
    cases = [
        ({"m": "long"}, {}, 'has no column "n"'),
        ({"n": "date"}, {}, "in the Delta table it is date"),
        (usual, {"required": ["p"]}, 'lacks column "p"'),
        (usual, {"partition_by": ["p"]}, "partitions"),
        (usual, {"constraint": "n > 0"}, "CHECK constraint"),
    ]
    for index, (columns, settings, text) in enumerate(cases):
        place = Place(str(root / str(index)))
        tools(lake.create, place, columns, **settings)
        assert text in freshet.error(sink(place)).message_primary

    place = Place(str(root / "later"))
    tools(lake.create, place, usual)
    protocol = {"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": ["rowTracking"]}
    for name, content, text in [
        ("1.json", json.dumps({"protocol": protocol}), '"rowTracking"'),
        ("1.json", '{"add": ', '1.json" of the Delta table'),
        ("1.checkpoint.parquet", "PAR1 and then nothing", "not a valid Parquet file"),
        ("3.json", '{"commitInfo": {}}', "it is missing"),
    ]:
        (log_of(place) / ("0" * 19 + name)).write_text(content)
        assert text in freshet.error(sink(place)).message_primary


def test_the_position_is_found_after_other_writers(freshet, tools, place):
    start_numbers(freshet, place)
    freshet.run("CREATE TABLE u (n bigint)", sink(place, what="FROM u", name="second"))
    tools(lake.append, place, {"n": [2], "added": ["x"]}, schema_mode="merge")
    freshet.run("INSERT INTO t VALUES (3); INSERT INTO u VALUES (4)", "FLUSH")
    assert tools(lake.compact_and_trim, place) <= 1
    freshet.run("INSERT INTO t VALUES (5)", "FLUSH")
    freshet.crash()
    freshet.run("INSERT INTO t VALUES (6); INSERT INTO u VALUES (7)", "FLUSH")
    assert numbers(tools, place) == [1, 2, 3, 4, 5, 6, 7]
    assert freshet.rows("SELECT failures FROM freshet.sinks") == [(0,), (0,)]


def test_checkpoints_of_other_shapes_are_read(freshet, tools, on_disk):
    start_numbers(freshet, on_disk)
    shapes = [
        (1, {"compression": "snappy"}),
        (1, {"compression": "zstd", "data_page_version": "2.0", "use_dictionary": False}),
        (3, {"compression": "snappy", "data_page_version": "2.0"}),
        (1, {"compression": "gzip"}),
    ]
    for n, (parts, settings) in enumerate(shapes, start=2):
        tools(lake.compact_and_trim, on_disk)
        whole = max(log_of(on_disk).glob("*.checkpoint.parquet"))
        targets = [
            whole.with_suffix(f".{part + 1:010}.{parts:010}.parquet") for part in range(parts)
        ]
        tools(lake.rewrite_parquet, whole, targets if parts > 1 else [whole], **settings)
        (log_of(on_disk) / "_last_checkpoint").unlink()
        freshet.run(f"INSERT INTO t VALUES ({n})")
        if settings["compression"] == "gzip":
            freshet.restart()
            await_error(freshet, "compression number 2 is not supported")
        else:
            freshet.run("FLUSH")
    assert numbers(tools, on_disk) == [1, 2, 3, 4]


def test_a_table_that_vanishes_is_not_made_again(freshet, tools, root, on_disk):
    start_numbers(freshet, on_disk, APPEND + ", commit_interval = '1 ms'")
    shutil.move(on_disk.location, root / "away")
    freshet.run("INSERT INTO t VALUES (2)")
    await_error(freshet, "no longer a Delta table")
    tools(lake.create, on_disk, {"n": "long"})
    await_error(freshet, "no longer holds all that it was sent")
    assert freshet.error("FLUSH").sqlstate == "55000"
    assert not list(Path(on_disk.location).glob("*.parquet"))


def test_an_outage_of_s3_is_waited_out(freshet, tools, gateway, on_s3):
    start_numbers(freshet, on_s3, APPEND + ", commit_interval = '1 ms'")
    gateway.handle = lambda _: (503, b"<Error><Code>SlowDown</Code></Error>")
    freshet.run("INSERT INTO t VALUES (2)")
    await_error(freshet, "503 (SlowDown)")
    gateway.handle = Request.send
    freshet.run("FLUSH")
    assert numbers(tools, on_s3) == [1, 2]


@pytest.mark.parametrize("lands", ["at once", "just before the next try"])
def test_a_commit_whose_answer_is_lost_counts_once(freshet, tools, gateway, on_s3, lands):
    start_numbers(freshet, on_s3)
    commits = []

    def handle(request):
        if not is_commit(request):
            return request.send()
        commits.append(request)
        if len(commits) == (1 if lands == "at once" else 2):
            assert commits[0].send()[0] == 200
        return (504, b"") if len(commits) == 1 else request.send()

    gateway.handle = handle
    freshet.run("INSERT INTO t VALUES (2)", "FLUSH", "INSERT INTO t VALUES (3)", "FLUSH")
    assert numbers(tools, on_s3) == [1, 2, 3]
    assert len(commits) == (2 if lands == "at once" else 3)


def test_a_version_that_another_writer_takes_is_passed_over(freshet, tools, gateway, on_s3):
    start_numbers(freshet, on_s3)

    def handle(request):
        if is_commit(request):
            gateway.handle = Request.send
            tools(lake.append, on_s3, {"n": [2]})
        return request.send()

    gateway.handle = handle
    freshet.run("INSERT INTO t VALUES (3)", "FLUSH")
    assert numbers(tools, on_s3) == [1, 2, 3]
    assert freshet.value("SELECT failures FROM freshet.sinks") == 0


def test_s3_is_checked_at_create_and_its_secret_stays_hidden(freshet, s3, gateway, on_s3):
    freshet.run("CREATE TABLE t (n bigint)")
    wrong = freshet.error(sink(on_s3).replace(s3.secret_key, "wrong"))
    assert "403 (SignatureDoesNotMatch)" in wrong.message_primary
    missing = freshet.error(sink(on_s3).replace(f"//{BUCKET}/", "//other/"))
    assert "NoSuchBucket" in missing.message_primary
    gateway.handle = lambda request: (200, b"") if request.method == "PUT" else request.send()
    assert "conditional writes" in freshet.error(sink(on_s3)).message_primary

    gateway.handle = Request.send
    freshet.run(sink(on_s3), f"CREATE SECRET key AS '{s3.secret_key}'")
    freshet.run(sink(on_s3, name="second").replace(f"'{s3.secret_key}'", "SECRET key"))
    shown = str(freshet.rows("SHOW CREATE SINK s"))
    assert "<redacted>" in shown and s3.secret_key not in shown + freshet.process.log.read_text()


def test_a_long_log_on_s3_is_listed_in_pages(freshet, tools, gateway, on_s3):
    start_numbers(freshet, on_s3)
    freshet.run("INSERT INTO t VALUES (2)", "FLUSH")
    paged = threading.Event()

    def handle(request):
        if "continuation-token=a%2Bb&" in request.path:
            paged.set()
            return pages.pop()
        status, body = request.send()
        if "list-type" not in request.path:
            return status, body
        pages.append((status, body))
        more = "<IsTruncated>true</IsTruncated><NextContinuationToken>a+b</NextContinuationToken>"
        return status, f"<ListBucketResult>{more}</ListBucketResult>".encode()

    pages = []
    gateway.handle = handle
    freshet.run("INSERT INTO t VALUES (3)", "FLUSH")
    assert paged.is_set() and numbers(tools, on_s3) == [1, 2, 3]


def test_every_change_is_there_once_through_kills(freshet, tools, place):
    chance = random.Random(7)
    freshet.run("CREATE TABLE t (id int PRIMARY KEY, n int)")
    freshet.run(sink(place, ", commit_interval = '1 ms'"))
    for round_ in range(8):
        for step in range(chance.randint(3, 30)):
            first = round_ * 1000 + step * 10
            freshet.run(f"INSERT INTO t SELECT generate_series({first}, {first + 9}), 0")
            freshet.run(f"UPDATE t SET n = n + 1 WHERE id % 17 = {chance.randrange(17)}")
        freshet.crash()
    freshet.run("FLUSH")

    expected = Counter()
    for key, last in freshet.rows("SELECT * FROM t"):
        expected[key, 0, "insert"] += 1
        expected.update((key, n, "update_before") for n in range(last))
        expected.update((key, n + 1, "update_after") for n in range(last))
    assert Counter(tools(lake.read, place, "SELECT id, n, _op FROM t")) == expected
