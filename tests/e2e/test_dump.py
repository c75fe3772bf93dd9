"""What pg_dump writes of a Freshet database restores to the same."""

import subprocess

SCHEMA = """
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE t (a int PRIMARY KEY, b text UNIQUE CHECK (b <> ''), m mood DEFAULT 'glad');
CREATE TABLE u (a int REFERENCES t ON DELETE CASCADE);
CREATE INDEX ON u (a);
CREATE VIEW v AS SELECT b, m FROM t JOIN u USING (a);
COMMENT ON TABLE t IS 'kept';
INSERT INTO t VALUES (1, 'x');
INSERT INTO u VALUES (1);
ALTER TABLE u ADD CHECK (a > 1) NOT VALID
"""


def dump(server):
    command = ["pg_dump", "--exclude-schema=freshet", server.dsn]
    lines = subprocess.check_output(command, text=True).splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith(("\\restrict", "\\unrestrict")))


def test_a_dump_restores(start_freshet):
    original, copy = start_freshet(), start_freshet()
    original.run(*SCHEMA.split(";"))
    script = dump(original)
    restore = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", copy.dsn]
    subprocess.run(restore, input=script, text=True, check=True)
    assert copy.rows("SELECT b, m::text FROM v") == [("x", "glad")]
    assert dump(copy) == script
