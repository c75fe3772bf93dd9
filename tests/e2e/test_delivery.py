"""What all sinks share: their backlog, their life in transactions, and freshet.sinks.

The targets are tables, and one is down while its sink's owner may not write to it.
"""

import pytest

from lab.waiting import eventually

STATUS = "SELECT status FROM freshet.sinks WHERE name = 'stuck'"


def noise(first, last):
    """Rows of a kilobyte that no encoding shrinks by more than half."""
    return f"""SELECT id, string_agg(md5((id * 32 + part)::text), '')
               FROM generate_series({first}, {last}) id, generate_series(1, 32) part GROUP BY id"""


def create_tables(freshet, *names):
    for name in names:
        freshet.run(f"CREATE TABLE {name} (id int PRIMARY KEY, body text)")


def count(freshet, relation):
    return freshet.value(f"SELECT count(*) FROM {relation}")


def create_stuck_sink(freshet):
    create_tables(freshet, "given", "closed", "open")
    freshet.run(
        "CREATE ROLE ann LOGIN",
        "CREATE SINK stuck INTO closed FROM given",
        "ALTER SINK stuck OWNER TO ann",
        "CREATE SINK free INTO open FROM given",
        "CREATE MATERIALIZED VIEW ids AS SELECT id FROM given",
        "INSERT INTO given VALUES (0, '')",
    )
    eventually("the sink fails", lambda: freshet.value(STATUS) == "retrying")


def test_a_dead_target_delays_only_its_own_sink(freshet):
    create_stuck_sink(freshet)
    freshet.run(f"INSERT INTO given {noise(1, 99)}")
    assert count(freshet, "ids") == 100
    eventually("the other sink delivers", lambda: count(freshet, "open") == 100)
    assert freshet.rows(
        "SELECT rows, failures > 0, lag > '0', backlog_bytes > 50000 FROM freshet.sinks"
        " WHERE name = 'stuck'"
    ) == [(0, True, True, True)]

    freshet.crash()
    eventually("the sink fails again", lambda: freshet.value(STATUS) == "retrying")
    freshet.run("GRANT ALL ON closed TO ann", "FLUSH")
    assert count(freshet, "closed") == 100
    assert freshet.rows(
        "SELECT connector, status, error, rows, bytes > 100000, failures > 0, backlog_bytes"
        " FROM freshet.sinks WHERE name = 'stuck'"
    ) == [("table", "live", "permission denied for table closed", 100, True, True, 0)]


def test_a_role_sees_only_its_sinks_and_no_error_about_rows_it_cannot_read(freshet):
    create_stuck_sink(freshet)
    listed = "SELECT name, error IS NOT NULL FROM freshet.sinks"
    with freshet.connect(user="ann") as ann:
        assert ann.execute(listed).fetchall() == [("stuck", False)]
        freshet.run("GRANT SELECT ON given TO ann")
        assert ann.execute(listed).fetchall() == [("stuck", True)]


def test_a_sink_halts_for_good_past_its_backlog(start_freshet):
    freshet = start_freshet("--max-backlog", "1M")
    create_stuck_sink(freshet)
    for first in range(1, 2400, 200):
        freshet.run(f"INSERT INTO given {noise(first, first + 199)}")
        eventually("the other sink keeps up", lambda n=first + 200: count(freshet, "open") == n)
    freshet.run("GRANT ALL ON closed TO ann")
    for _ in range(2):
        [(status, error, backlog)] = freshet.rows(
            "SELECT status, error, backlog_bytes FROM freshet.sinks WHERE name = 'stuck'"
        )
        assert (status, backlog) == ("halted", 0) and "--max-backlog" in error
        refusal = freshet.error("FLUSH")
        assert '"stuck" is halted' in refusal.message_primary
        assert "create it again" in refusal.message_hint
        freshet.run("DELETE FROM given WHERE id = (SELECT max(id) FROM given)")
        freshet.crash()
    assert count(freshet, "closed") == 0

    # A snapshot does not count against the limit.
    freshet.run("DROP SINK stuck", "CREATE SINK stuck INTO closed FROM given", "FLUSH")
    assert count(freshet, "closed") == count(freshet, "open") == 2399


def test_a_snapshot_is_no_backlog_while_changes_follow_it(start_freshet):
    freshet = start_freshet("--max-backlog", "1M")
    create_tables(freshet, "given", "copy")
    freshet.run(f"INSERT INTO given {noise(1, 2400)}", "CREATE SINK s INTO copy FROM given")
    for key in range(300):
        freshet.run(f"INSERT INTO given VALUES ({-key}, '')")
    freshet.run("FLUSH")
    assert count(freshet, "copy") == 2700


def test_what_the_creating_transaction_writes_is_no_backlog(start_freshet):
    freshet = start_freshet("--max-backlog", "1M")
    create_tables(freshet, "given", "copy")
    freshet.run("BEGIN", "CREATE SINK s INTO copy FROM given")
    freshet.run(f"INSERT INTO given {noise(1, 2400)}", "COMMIT", "FLUSH")
    assert count(freshet, "copy") == 2400


def test_flush_names_a_sink_that_halts_while_it_waits(start_freshet):
    freshet = start_freshet("--max-backlog", "1M")
    create_tables(freshet, "wide", "copy")
    freshet.run(f"INSERT INTO wide {noise(1, 2400)}")
    create_stuck_sink(freshet)
    freshet.run(
        "CREATE SINK late INTO copy AS SELECT wide.* FROM wide, closed WHERE closed.id = 0",
        "GRANT ALL ON closed TO ann",
    )
    assert '"late" is halted' in freshet.error("FLUSH").message_primary


@pytest.mark.parametrize("ending", ["ROLLBACK", "crash", "DROP SINK s; COMMIT"])
def test_a_sink_that_is_never_committed_sends_nothing(freshet, ending):
    create_tables(freshet, "given", "copy")
    freshet.run(f"INSERT INTO given {noise(1, 10)}", "BEGIN", "CREATE SINK s INTO copy FROM given")
    if ending == "crash":
        freshet.crash()
    else:
        freshet.run(ending)
    freshet.run("INSERT INTO given VALUES (0, '')", "FLUSH")
    assert count(freshet, "copy") == count(freshet, "freshet.sinks") == 0
    freshet.run("CREATE SINK s INTO copy FROM given", "FLUSH")
    assert count(freshet, "copy") == 11


def test_a_sink_begins_with_its_transaction(freshet):
    freshet.run("BEGIN")
    create_tables(freshet, "given", "whole", "later")
    freshet.run(
        "INSERT INTO given VALUES (1, ''), (2, '')",
        "CREATE SINK a INTO whole FROM given",
        "CREATE SINK b INTO later FROM given WITH (snapshot = 'false')",
        "DELETE FROM given WHERE id = 2",
        "COMMIT",
        "INSERT INTO given VALUES (3, '')",
        "FLUSH",
        "DROP SINK a",
        "INSERT INTO given VALUES (4, '')",
    )
    freshet.crash()
    freshet.run("FLUSH")
    assert freshet.rows("SELECT id FROM whole ORDER BY 1") == [(1,), (3,)]
    assert freshet.rows("SELECT id FROM later ORDER BY 1") == [(3,), (4,)]


def test_one_version_may_be_larger_than_memory(start_freshet):
    freshet = start_freshet("--memory", "128M")
    create_tables(freshet, "copy")
    freshet.run(
        "CREATE TABLE ids AS SELECT DISTINCT generate_series(1, 40000) AS id",
        "ALTER TABLE ids ADD PRIMARY KEY (id)",
        "CREATE TABLE bodies (id int PRIMARY KEY, body text)",
        "CREATE SINK s INTO copy AS SELECT ids.id, body FROM ids, bodies WHERE bodies.id = 1",
        "INSERT INTO bodies VALUES (1, repeat('x', 4000))",
        "FLUSH",
    )
    assert freshet.rows("SELECT count(*), sum(length(body)) FROM copy") == [(40000, 160_000_000)]
    assert freshet.value("SELECT failures FROM freshet.sinks") == 0
    assert freshet.process.peak_memory_bytes() <= 128 << 20
