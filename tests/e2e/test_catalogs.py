"""pg_catalog and information_schema, beside PostgreSQL."""

import pytest

SCHEMA = [
    "CREATE TYPE mood AS ENUM ('low', 'high')",
    "CREATE TYPE spot AS (x int, label varchar(5))",
    """CREATE TABLE shops (
         id int PRIMARY KEY, gone int, code char(3) NOT NULL UNIQUE, name varchar(40) DEFAULT 'x',
         rate numeric(6, 2) CHECK (rate > 0), opened timestamptz(3), tags text[], feel mood,
         place spot, wait interval, score real, born date, doc jsonb)""",
    "ALTER TABLE shops DROP COLUMN gone",
    """CREATE TABLE sales (
         n bigint, shop int,
         price int NOT NULL, twice int GENERATED ALWAYS AS (price * 2) STORED,
         PRIMARY KEY (shop, n))""",
    "CREATE TABLE notes (body text)",
    "ALTER TABLE notes ADD COLUMN later smallint",
    "CREATE INDEX by_price ON sales (price DESC, shop) INCLUDE (twice)",
    "CREATE UNIQUE INDEX by_body ON notes (lower(body)) WHERE later > 1",
    "CREATE VIEW dear AS SELECT shop, price FROM sales WHERE price > 100",
    "COMMENT ON TABLE shops IS 'All shops'",
    "COMMENT ON COLUMN shops.name IS 'Over the door'",
    "COMMENT ON CONSTRAINT shops_rate_check ON shops IS 'Never free'",
]
SEQUENCES_AND_FOREIGN_KEYS = [
    "CREATE SEQUENCE tickets AS integer START 5 INCREMENT 2 CYCLE",
    """CREATE TABLE visits (
         id serial, n bigint GENERATED ALWAYS AS IDENTITY,
         shop int REFERENCES shops ON DELETE CASCADE)""",
]
OWN = "(SELECT oid FROM pg_class WHERE relnamespace = 'public'::regnamespace)"
QUERIES = [
    f"""SELECT relname, relkind, relam, relhasindex, relnatts, relchecks, relhasrules,
               relhastriggers, relpersistence, relreplident, reltype::regtype
        FROM pg_class WHERE oid IN {OWN}""",
    f"""SELECT attrelid::regclass, attname, attnum, atttypid::regtype, atttypmod, attlen, attbyval,
               attalign, attstorage, attnotnull, atthasdef, attidentity, attgenerated,
               attisdropped, attcollation
        FROM pg_attribute WHERE attrelid IN {OWN} AND attnum > 0""",
    "SELECT adrelid::regclass, adnum, pg_get_expr(adbin, adrelid) FROM pg_attrdef",
    f"""SELECT indexrelid::regclass, indrelid::regclass, indnatts, indnkeyatts, indisunique,
               indisprimary, indkey, indcollation, indclass, indoption,
               pg_get_expr(indexprs, indrelid), pg_get_expr(indpred, indrelid)
        FROM pg_index WHERE indrelid IN {OWN}""",
    f"""SELECT conname, contype, conrelid::regclass, conindid::regclass, confrelid::regclass,
               confupdtype, confdeltype, confmatchtype, conkey, confkey, connoinherit
        FROM pg_constraint WHERE conrelid IN {OWN}""",
    """SELECT typname, typlen, typtype, typcategory, typrelid::regclass, typelem::regtype,
              typarray::regtype, typinput, typinput::oid, typsubscript
       FROM pg_type WHERE typnamespace = 'public'::regnamespace OR oid IN (19, 22, 23, 1009)""",
    "SELECT enumtypid::regtype, enumsortorder, enumlabel FROM pg_enum",
    "SELECT classoid::regclass, objsubid, description FROM pg_description WHERE objoid >= 16384",
    """SELECT c.tableoid, e.tableoid, description FROM pg_class c LEFT JOIN pg_enum e ON false
       JOIN pg_description ON (classoid, objoid) = (c.tableoid, c.oid) WHERE c.oid >= 16384""",
    """SELECT seqrelid::regclass, seqtypid, seqstart, seqincrement, seqmax, seqmin, seqcycle
       FROM pg_sequence""",
    """SELECT sequencename, data_type, start_value, increment_by, cycle
       FROM pg_sequences""",
    """SELECT objid::regclass, refobjid::regclass, refobjsubid, deptype
       FROM pg_depend JOIN pg_sequence ON seqrelid = objid
       WHERE refclassid = 'pg_class'::regclass""",
    f"""SELECT DISTINCT ev_class::regclass, refobjid::regclass, deptype
        FROM pg_depend JOIN pg_rewrite r ON r.oid = objid
        WHERE ev_class IN {OWN} AND (refobjid <> ev_class OR deptype = 'i')""",
    "SELECT * FROM pg_indexes WHERE schemaname = 'public'",
    "SELECT tablename, hasindexes, hastriggers FROM pg_tables WHERE schemaname = 'public'",
    "SELECT relname FROM pg_stat_user_tables",
    """SELECT oid, proname, prokind, prorettype, proargtypes FROM pg_proc
       WHERE proname IN ('array_in', 'bool_and', 'lag')""",
    "SELECT * FROM pg_timezone_names WHERE name IN ('Asia/Kolkata', 'UTC')",
    "SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = 'public'",
    """SELECT table_name, column_name, ordinal_position, column_default, is_nullable, data_type,
              character_maximum_length, character_octet_length, numeric_precision,
              numeric_precision_radix, numeric_scale, datetime_precision, udt_schema, udt_name,
              is_identity, identity_generation, identity_maximum, is_generated,
              generation_expression
       FROM information_schema.columns WHERE table_schema = 'public'""",
    """SELECT regexp_replace(constraint_name, '^[0-9]+_[0-9]+_', ''), table_name, constraint_type,
              is_deferrable, nulls_distinct
       FROM information_schema.table_constraints WHERE table_schema = 'public'""",
    """SELECT constraint_name, column_name, ordinal_position, position_in_unique_constraint
       FROM information_schema.key_column_usage WHERE table_schema = 'public'""",
    """SELECT constraint_name, table_name, column_name
       FROM information_schema.constraint_column_usage WHERE table_schema = 'public'""",
    """SELECT constraint_name, unique_constraint_name, match_option, update_rule, delete_rule
       FROM information_schema.referential_constraints""",
    """SELECT check_clause FROM information_schema.check_constraints
       WHERE constraint_schema = 'public'""",
    """SELECT sequence_name, data_type, numeric_precision, start_value, increment, cycle_option
       FROM information_schema.sequences""",
    """SELECT attribute_name, data_type, character_maximum_length, attribute_udt_name
       FROM information_schema.attributes WHERE udt_schema = 'public'""",
    """SELECT privilege_type, is_grantable, with_hierarchy FROM information_schema.table_privileges
       WHERE table_name = 'notes'""",
]
SYSTEM_RELATIONS = """SELECT oid::regclass FROM pg_class WHERE relnamespace IN
                      ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)"""
EVERY_OID = """
    SELECT oid FROM pg_class UNION ALL SELECT oid FROM pg_type UNION ALL SELECT oid FROM pg_enum
    UNION ALL SELECT oid FROM pg_constraint UNION ALL SELECT oid FROM pg_attrdef
    UNION ALL SELECT oid FROM pg_rewrite UNION ALL SELECT oid FROM pg_namespace ORDER BY 1"""


def result_of(server, query):
    """As libpq has it, so that values are text."""
    return server.execute(query).pgresult


def texts(server, query):
    result = result_of(server, query)
    columns = range(result.nfields)
    rows = [[result.get_value(row, column) for column in columns] for row in range(result.ntuples)]
    return sorted(rows, key=repr)


@pytest.mark.parametrize("more", [[], SEQUENCES_AND_FOREIGN_KEYS], ids=["plain", "linked"])
def test_rows_are_those_of_postgres(freshet, postgres, more):
    for server in freshet, postgres:
        server.run(*SCHEMA, *more)
    for query in QUERIES:
        expected = texts(postgres, query)
        assert expected or not more, query
        assert texts(freshet, query) == expected, query


def test_every_relation_reads_and_has_the_columns_of_postgres(freshet, postgres):
    text_instead = {3220: 25, 2277: 25}  # pg_lsn and anyarray
    freshet.run(*SCHEMA)
    names = [name.decode() for (name,) in texts(freshet, SYSTEM_RELATIONS)]
    assert len(names) > 100
    for name in names:
        ours = result_of(freshet, f"SELECT * FROM {name}")
        theirs = result_of(postgres, f"SELECT * FROM {name} LIMIT 0")
        assert [(ours.fname(i), ours.ftype(i)) for i in range(ours.nfields)] == [
            (theirs.fname(i), text_instead.get(theirs.ftype(i), theirs.ftype(i)))
            for i in range(theirs.nfields)
        ], name


def test_oids_are_unique_and_last(freshet):
    freshet.run(*SCHEMA)
    before = texts(freshet, EVERY_OID)
    assert len({oid for (oid,) in before}) == len(before)
    freshet.run("ALTER TABLE shops RENAME TO stores", "ALTER TABLE sales RENAME price TO cost")
    freshet.crash()
    assert texts(freshet, EVERY_OID) == before


@pytest.mark.parametrize(
    ("query", "origins"),
    [
        ("SELECT name, id + 1, s.code AS c FROM shops s", [("shops", 4), None, ("shops", 3)]),
        ("SELECT * FROM notes", [("notes", 1), ("notes", 2)]),
        ("SELECT DISTINCT price FROM dear ORDER BY 1 LIMIT 1", [("dear", 2)]),
        ("SELECT p, sum(p) FROM (SELECT price FROM sales) s (p) GROUP BY p", [("sales", 3), None]),
        ("WITH w AS (SELECT later FROM notes) SELECT * FROM w", [("notes", 2)]),
        ("SELECT later FROM notes UNION SELECT later FROM notes", [None]),
        ("DELETE FROM notes RETURNING later, 1", [("notes", 2), None]),
        ("SELECT nspname FROM pg_namespace", [("pg_namespace", 2)]),
    ],
)
def test_results_name_their_origins(either, query, origins):
    either.run(*SCHEMA)
    names = {
        int(oid): name.decode() for oid, name in texts(either, "SELECT oid, relname FROM pg_class")
    }
    result = result_of(either, query)
    assert [
        (names[result.ftable(i)], result.ftablecol(i)) if result.ftable(i) else None
        for i in range(result.nfields)
    ] == origins


def test_pseudo_types_have_names(either):
    assert either.value("SELECT 'trigger'::regtype::oid") == 2279
    assert either.value("SELECT 'array_in(cstring,oid,integer)'::regprocedure::oid") == 750
