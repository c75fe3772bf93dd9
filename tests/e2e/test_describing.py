"""COMMENT ON, the catalog functions, and SHOW and DESCRIBE."""

import pytest

COLUMNS = (
    "a int, b bigint, n numeric(10, 2), f float8, t text, v varchar(9), d date, ok bool,"
    ' "Up" int[], at timestamptz, j jsonb'
)
DEFAULTS = [
    *("text DEFAULT 'it''s'", "varchar(5) DEFAULT 'x'", "char(3) DEFAULT 'x'", "int DEFAULT -1"),
    *("bigint DEFAULT 5", "bigint DEFAULT 5000000000", "numeric(6, 2) DEFAULT 0", "serial"),
    *("numeric DEFAULT 1.50", "float8 DEFAULT -0.5", "bool DEFAULT false", "int DEFAULT 1 + 2 * 3"),
    *("timestamptz DEFAULT now()", "timestamp(3) DEFAULT CURRENT_TIMESTAMP", "jsonb DEFAULT '{}'"),
    *("date DEFAULT now()::date", "date DEFAULT '2024-01-02'", "uuid DEFAULT gen_random_uuid()"),
    *("text[] DEFAULT '{}'", "int[] DEFAULT ARRAY[1, 2]"),
    *("timestamp DEFAULT (now() AT TIME ZONE 'utc')", "interval DEFAULT '1 day'"),
    *("timestamptz DEFAULT now() + interval '1 hour'", "text DEFAULT gen_random_uuid()::text"),
    *("mood DEFAULT 'calm'", "int GENERATED ALWAYS AS IDENTITY", "date DEFAULT CURRENT_DATE"),
    "numeric GENERATED ALWAYS AS (base * 2.5) STORED",
]
CHECKS = [
    *("a > 0", "b >= 0", "n > 0", "f < 1.5", "a BETWEEN 1 AND 5", "a < b", "a::bigint * 2 > 0"),
    *("(a + 1) * (a - 2) - (a - 3) <> a % 2", "-a < 0", "t <> ''", "v <> ''", "length(v) > 2"),
    *("t IN ('x', 'y')", "v IN ('x', 'y') AND ok", "a NOT IN (1, 2)", "b IN (1, 2)", "NOT ok"),
    *("t IS NOT NULL OR a IS NULL", "(a > 0 OR ok) AND NOT (b > 1 AND ok)", "ok IS NOT TRUE"),
    *("a IS DISTINCT FROM b", "t LIKE 'a%'", "t ~ '^a'", "coalesce(a, 0) < greatest(a, 1, 2)"),
    *("CASE WHEN ok THEN a > 0 ELSE true END", "d < at", "extract(year FROM d) > 2000"),
    *('"Up"[1] > 0', 'a = ANY ("Up")', 'cardinality("Up"[2:]) > 0', "j ->> 'k' = lower(t)"),
    *("left(t, 1) = trim(t)", "t::int > 0", "nullif(t, '') IS NOT NULL", "d > '2020-01-01'"),
]
INDEXES = [
    *("(a)", "(a DESC, b NULLS FIRST, t DESC NULLS LAST)", "(lower(v), (a + 1))", "((j ->> 'k'))"),
    *("(a) INCLUDE (t, d)", "(t) WHERE n > 0 AND b > 1", "(a) WHERE v IN ('x', 'y')", "((t::int))"),
]


def assert_same(freshet, postgres, statements, queries):
    for server in freshet, postgres:
        server.run(*statements)
    for query in queries:
        assert freshet.rows(query) == postgres.rows(query), query


def test_defaults_and_types_are_spelt_as_in_postgres(freshet, postgres):
    columns = ", ".join(f"c{i} {column}" for i, column in enumerate(DEFAULTS))
    assert_same(
        freshet,
        postgres,
        ["CREATE TYPE mood AS ENUM ('calm')", f"CREATE TABLE t (base int, {columns})"],
        [
            "SELECT attname, format_type(atttypid, atttypmod), format_type(atttypid, NULL),"
            " pg_get_expr(adbin, adrelid), pg_get_expr(adbin, adrelid, true),"
            " pg_get_serial_sequence('t', attname) FROM pg_attribute"
            " LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum"
            " WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum"
        ],
    )


def test_checks_and_indexes_are_spelt_as_in_postgres(freshet, postgres):
    checks = ", ".join(f"CONSTRAINT c{i} CHECK ({check})" for i, check in enumerate(CHECKS))
    assert_same(
        freshet,
        postgres,
        [
            f"CREATE TABLE t ({COLUMNS}, PRIMARY KEY (b, a),"
            f" UNIQUE NULLS NOT DISTINCT (t), {checks})",
            *(f"CREATE INDEX i{i} ON t {index}" for i, index in enumerate(INDEXES)),
            'ALTER TABLE t RENAME a TO "select"',
        ],
        [
            "SELECT conname, pg_get_constraintdef(oid), pg_get_constraintdef(oid, true)"
            " FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY 1",
            "SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid),"
            " pg_get_indexdef(indexrelid, 0, true), pg_get_indexdef(indexrelid, 2, true),"
            " pg_get_expr(indpred, indrelid), pg_get_expr(indexprs, indrelid)"
            " FROM pg_index WHERE indrelid = 't'::regclass ORDER BY 1",
        ],
    )


def test_foreign_keys_are_spelt_as_in_postgres(freshet, postgres):
    assert_same(
        freshet,
        postgres,
        [
            "CREATE TABLE p (id int PRIMARY KEY, x int, UNIQUE (x, id))",
            "CREATE TABLE c (id int REFERENCES p DEFERRABLE INITIALLY DEFERRED, x int, FOREIGN KEY"
            " (x, id) REFERENCES p (x, id) MATCH FULL ON DELETE SET NULL ON UPDATE CASCADE)",
        ],
        ["SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE contype = 'f' ORDER BY 1"],
    )


def test_names_follow_the_search_path(freshet, postgres):
    names = (
        "SELECT 'public.t'::regclass::text, '\"Far\".t'::regclass::text, 't'::regclass::text,"
        " 'public.t_pkey'::regclass::text, '\"Far\".mood[]'::regtype::text, to_regclass('no.t'),"
        " pg_table_is_visible('public.t'::regclass), pg_type_is_visible('\"Far\".mood'::regtype),"
        " current_schema(), current_schemas(true)::text, current_schemas(false)::text"
    )
    setup = [
        "CREATE TABLE t (id int PRIMARY KEY)",
        'CREATE SCHEMA "Far"',
        'CREATE TABLE "Far".t ()',
        "CREATE TYPE \"Far\".mood AS ENUM ('calm')",
    ]
    assert_same(freshet, postgres, setup, [names])
    assert_same(freshet, postgres, ['SET search_path = absent, "Far", public'], [names])
    postgres.run('DROP SCHEMA "Far" CASCADE')


def test_functions_of_no_object(freshet, postgres):
    sizes = "0, 10239, 10240, -10752, 10485247, 10485248, 9223372036854775807"
    queries = [
        f"SELECT pg_size_pretty(n), pg_size_pretty(n * 1.5) FROM unnest(ARRAY[{sizes}]) n",
        "SELECT pg_size_bytes('1.5 kb'), pg_size_bytes(' -2GB '), pg_size_bytes('1e3')",
        "SELECT * FROM pg_get_keywords() ORDER BY word",
        "SELECT pg_encoding_to_char(n), pg_char_to_encoding('utf-8')"
        " FROM generate_series(-1, 42) n",
        "SELECT format_type(t, -1), format_type(t, NULL)"
        " FROM unnest('{0, 1, 16, 18, 19, 22, 705, 1014, 1042, 2249, 2276, 2278}'::oid[]) t",
        "SELECT 'double precision'::regtype::text, '_int4'::regtype::text, to_regtype('hstore'),"
        " 'abs(int)'::regprocedure::text, pg_get_function_result('abs(int)'::regprocedure)",
        "SELECT pg_get_indexdef(9), pg_get_constraintdef(9), pg_get_viewdef(9), pg_table_size(9),"
        " pg_table_is_visible(9), obj_description(9), pg_get_userbyid(9)",
    ]
    assert_same(freshet, postgres, [], queries)


def test_comments_follow_their_objects(either):
    either.run(
        "CREATE TABLE t (id int PRIMARY KEY, n int UNIQUE CHECK (n > 0))",
        "CREATE MATERIALIZED VIEW m AS SELECT id FROM t",
        "CREATE TYPE mood AS ENUM ('calm')",
    )
    for target in [
        *("TABLE t", "COLUMN public.t.n", "MATERIALIZED VIEW m", "COLUMN m.id", "TYPE mood"),
        *("INDEX t_pkey", "INDEX t_n_key", "CONSTRAINT t_pkey ON t", "CONSTRAINT t_n_key ON t"),
        "CONSTRAINT t_n_check ON t",
    ]:
        either.run(f"COMMENT ON {target} IS '{target}'")
    either.run("ALTER TABLE t RENAME CONSTRAINT t_n_check TO positive")
    either.run("ALTER TABLE t RENAME CONSTRAINT t_n_key TO once")
    either.run("BEGIN", "COMMENT ON TABLE t IS 'undone'", "ROLLBACK")
    either.run("COMMENT ON COLUMN m.id IS NULL")
    assert either.rows(
        "SELECT obj_description('t'::regclass), col_description('t'::regclass, 2),"
        " col_description('m'::regclass, 1), obj_description('mood'::regtype, 'pg_type'),"
        " obj_description('t_pkey'::regclass, 'pg_class'),"
        " obj_description('t'::regclass, 'pg_type')"
    ) == [("TABLE t", "COLUMN public.t.n", None, "TYPE mood", "INDEX t_pkey", None)]
    comments = (
        "SELECT obj_description(oid, 'pg_constraint') FROM pg_constraint"
        " WHERE conrelid = 't'::regclass ORDER BY conname"
    )
    kept = [
        ("CONSTRAINT t_n_key ON t",),
        ("CONSTRAINT t_n_check ON t",),
        ("CONSTRAINT t_pkey ON t",),
    ]
    assert either.rows(comments) == kept
    either.run("ALTER TABLE t DROP CONSTRAINT positive, ADD CONSTRAINT positive CHECK (n > 1)")
    assert either.rows(comments) == [kept[0], (None,), kept[2]]

    assert either.outcome("COMMENT ON VIEW t IS ''") == "42809"
    assert either.outcome("COMMENT ON TABLE absent IS ''") == "42P01"
    assert either.outcome("COMMENT ON COLUMN t.absent IS ''") == "42703"
    assert either.outcome("COMMENT ON CONSTRAINT absent ON t IS ''") == "42704"


def test_a_comment_disturbs_no_writer(either):
    either.run("CREATE TABLE t (id int PRIMARY KEY)")
    with either.connect() as writer, either.connect() as reader:
        writer.execute("BEGIN; INSERT INTO t VALUES (1)")
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM t")
        either.run("COMMENT ON TABLE t IS 'meanwhile'")
        reader.execute("INSERT INTO t VALUES (2); COMMIT")
        writer.execute("COMMIT")
    assert either.value("SELECT count(*) FROM t") == 2


def test_comments_and_jobs_outlast_a_crash(freshet):
    freshet.run(
        "CREATE TABLE t (n int)",
        "CREATE MATERIALIZED VIEW m AS SELECT sum(n) FROM t",
        "INSERT INTO t VALUES (1)",
        "COMMENT ON MATERIALIZED VIEW m IS 'total'",
        "INSERT INTO t VALUES (2)",
    )
    freshet.crash()
    assert freshet.rows("SHOW MATERIALIZED VIEWS") == [("m", "total")]
    assert freshet.value("SELECT * FROM m") == 3
    assert freshet.value("SELECT pg_total_relation_size('t') > 0")


def test_only_the_owner_comments(freshet):
    freshet.run("CREATE TABLE t (n int)", "CREATE ROLE guest", "COMMENT ON ROLE guest IS 'visits'")
    assert freshet.value("SELECT shobj_description('guest'::regrole, 'pg_authid')") == "visits"
    freshet.run("SET ROLE guest")
    for target in "TABLE t", "COLUMN t.n", "ROLE guest", "DATABASE freshet", "SCHEMA public":
        assert freshet.outcome(f"COMMENT ON {target} IS 'mine'") == "42501"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT t.a, b FROM t",
        "SELECT * FROM public.t x WHERE a IN (SELECT a FROM t)",
        "WITH u AS (TABLE t) SELECT * FROM u",
    ],
)
def test_the_text_of_a_view_follows_renames(freshet, query):
    freshet.run("CREATE TABLE t (a int, b int)", "INSERT INTO t VALUES (1, 2)")
    freshet.run(f"CREATE VIEW v AS {query}")
    assert freshet.value("SELECT pg_get_viewdef('v')") == f" {query};"
    for change in "t RENAME TO u", "u RENAME a TO c", "u ADD a int":
        freshet.run(f"ALTER TABLE {change}")
        assert freshet.rows(freshet.value("SELECT pg_get_viewdef('v'::regclass, true)")) == [(1, 2)]


def test_show_create_gives_the_same_objects_again(freshet, kafka):
    columns = ", ".join(f"c{i} {column}" for i, column in enumerate(DEFAULTS))
    # A list of varchar comes back in other words, as it does in PostgreSQL.
    checks = ", ".join(f"CHECK ({check})" for check in CHECKS if not check.startswith("v IN"))
    objects = {
        "TYPE mood": "CREATE TYPE mood AS ENUM ('calm')",
        "TYPE pair": "CREATE TYPE pair AS (x mood, y int[])",
        "TABLE t": f"CREATE TABLE t (base int UNIQUE, {COLUMNS}, {columns}, {checks})",
        "INDEX i": "CREATE UNIQUE INDEX i ON t (lower(t) DESC) INCLUDE (a) WHERE ok",
        "SOURCE s": kafka.create_topic().create_source("s", "r struct<x int>, m map(text, int)"),
        "VIEW v": 'CREATE VIEW v ("One") AS SELECT a FROM t',
        "MATERIALIZED VIEW m": "CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM s",
        "SINK k": "CREATE SINK k FROM m WITH (connector = 'blackhole')",
    }
    freshet.run(*objects.values())
    shown = [freshet.rows(f"SHOW CREATE {name}")[0][1] for name in objects]
    freshet.run(*(f"DROP {name}" for name in reversed(objects)))
    freshet.run(*shown)
    assert [freshet.rows(f"SHOW CREATE {name}")[0][1] for name in objects] == shown


def test_show_create_hides_secrets(freshet, kafka):
    source = kafka.create_topic().create_source("s", "n int")
    freshet.run(source.replace("WITH (", "WITH (properties.ssl.key.password = 'hunter2', "))
    shown = freshet.rows("SHOW CREATE SOURCE s")[0][1]
    assert "properties.ssl.key.password = '<redacted>'" in shown and "hunter2" not in shown
    assert freshet.rows("SHOW SOURCES") == [("s", "kafka", "")]


def test_listings(freshet):
    freshet.run(
        "CREATE TABLE orders (id int PRIMARY KEY, note varchar(9))",
        "CREATE INDEX by_note ON orders (lower(note))",
        "COMMENT ON COLUMN orders.note IS 'free text'",
        "CREATE TABLE items (n int)",
        "CREATE SCHEMA far",
        "CREATE VIEW far.v AS SELECT 1",
    )
    indexes = [("by_note", "orders", "lower(note::text)", ""), ("orders_pkey", "orders", "id", "")]
    for statement, rows in {
        "SHOW TABLES": [("items", ""), ("orders", "")],
        "SHOW TABLES LIKE 'o%'": [("orders", "")],
        "SHOW VIEWS": [],
        "SHOW VIEWS FROM far": [("v", "")],
        "SHOW SCHEMAS LIKE 'fa_'": [("far", "")],
        "SHOW INDEXES": indexes,
        "SHOW INDEXES FROM orders": indexes,
        "SHOW COLUMNS FROM items": [("n", "true", "integer", "")],
        "DESCRIBE orders": [
            ("id", "integer", ""),
            ("note", "character varying(9)", "free text"),
            ("primary key", "id", ""),
            ("by_note", "index(lower(note::text))", ""),
        ],
    }.items():
        assert freshet.rows(statement) == rows, statement
    assert freshet.rows("SHOW DATABASES LIKE 'fresh%'")[0][0] == "freshet"
    assert freshet.outcome("SHOW TABLES FROM absent") == "3F000"
    assert freshet.outcome("SHOW CREATE VIEW orders") == "42809"
