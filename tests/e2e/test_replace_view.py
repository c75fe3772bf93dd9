"""CREATE OR REPLACE VIEW beside jobs and other sessions."""


def test_a_materialized_view_keeps_its_query(freshet):
    freshet.run("CREATE TABLE t (a int)", "CREATE VIEW v AS SELECT a FROM t")
    freshet.run("CREATE VIEW w AS TABLE v", "CREATE MATERIALIZED VIEW m AS TABLE w")
    assert freshet.outcome("CREATE OR REPLACE VIEW v AS SELECT a + 1 AS a FROM t") == "0A000"
    freshet.run("CREATE OR REPLACE VIEW v AS SELECT t.a FROM t", "INSERT INTO t VALUES (1)")
    assert freshet.rows("TABLE m") == [(1,)]

    freshet.run("BEGIN", "DROP MATERIALIZED VIEW m", "CREATE TABLE u AS SELECT 5 AS a")
    freshet.run("CREATE OR REPLACE VIEW v AS TABLE u", "CREATE MATERIALIZED VIEW m AS TABLE w")
    freshet.run("COMMIT")
    freshet.crash()
    freshet.run("INSERT INTO u VALUES (6)")
    assert sorted(freshet.rows("TABLE m")) == [(5,), (6,)]


def test_a_view_cannot_come_to_read_itself(freshet):
    freshet.run("CREATE VIEW v AS SELECT 1 AS a", "CREATE VIEW w AS TABLE v")
    assert freshet.outcome("CREATE OR REPLACE VIEW v AS TABLE v") == "42P17"
    assert freshet.outcome("CREATE OR REPLACE VIEW v AS TABLE w") == "42P17"


def test_a_reader_is_not_read_again_in_another_zone(freshet):
    freshet.run("CREATE VIEW v AS SELECT 1 AS a")
    freshet.run("CREATE VIEW w AS SELECT a, timestamptz '2024-01-01' FROM v")
    freshet.run("SET TimeZone = 'Asia/Tokyo'")
    assert freshet.outcome("CREATE OR REPLACE VIEW v AS SELECT 2 AS a") == "0A000"
    freshet.run("RESET TimeZone", "CREATE OR REPLACE VIEW v AS SELECT 2 AS a")
    assert freshet.value("SELECT a FROM w") == 2


def test_a_new_reader_and_a_replacement_wait_for_each_other(either, clients):
    ann, bob = clients(either)
    ann.run("CREATE VIEW v AS SELECT 1 AS a")
    ann.run("BEGIN; CREATE OR REPLACE VIEW v AS SELECT 2 AS a")
    waiting = bob.block_on("CREATE VIEW w AS TABLE v")
    ann.run("COMMIT")
    assert waiting.result() == "CREATE VIEW"
    assert bob.rows("TABLE w") == [(2,)]

    bob.run("BEGIN; CREATE VIEW x AS TABLE v")
    waiting = ann.block_on("CREATE OR REPLACE VIEW v AS SELECT 3 AS a")
    bob.run("COMMIT")
    assert waiting.result() == "CREATE VIEW"
    assert bob.rows("TABLE x") == [(3,)]
