"""The setting TimeZone, beside PostgreSQL."""

import pytest

MOMENTS = (
    "(VALUES (timestamptz '2024-03-31 00:30+00'), ('2024-03-30 02:30'), ('2024-10-27 02:30'),"
    " ('2024-10-27 00:30Z'), ('1890-01-01'), ('2024-01-31 23:59:59.5'), ('epoch'),"
    " ('2024-11-03 01:30'), ('2024-03-10 02:30 America/New_York')) m (at)"
)
EXPRESSIONS = [
    "at, ARRAY[at], to_json(at), at::text, at::date, at::time, at::timestamp",
    "at::date::timestamptz, at::timestamp::timestamptz, at::date = at, at::timestamp < at",
    "at + interval '1 day', at - interval '1 mon 1 day 1 hour', interval '24 hours' + at",
    "date_trunc('day', at), date_trunc('hour', at), date_trunc('month', at, 'Asia/Tokyo')",
    "extract(hour FROM at), extract(dow FROM at), extract(epoch FROM at), date_part('day', at)",
    "extract(timezone FROM at), extract(timezone_hour FROM at), date_part('timezone_minute', at)",
    "to_char(at, 'YYYY-MM-DD HH24:MI TZ tz OF TZH:TZM'), age(at, timestamptz '2020-07-01')",
    "to_timestamp(to_char(at, 'YYYY-MM-DD HH24'), 'YYYY-MM-DD HH24'), to_timestamp(0)",
    "to_timestamp('2024-05-01 +03', 'YYYY-MM-DD TZH'), make_timestamptz(2024, 7, 1, 0, 0, 0)",
    "generate_series(at, at + interval '2 days', interval '1 day')",
]
ZONES = ["'europe/oslo'", "'America/New_York'", "'Asia/Kolkata'", "'CET'", "-7", "5.5", "'GMT+3'"]


@pytest.mark.parametrize("zone", [*ZONES, "INTERVAL '-08:00' HOUR TO MINUTE"])
def test_answers_follow_the_zone(freshet, postgres, zone):
    for server in freshet, postgres:
        server.run(f"SET TIME ZONE {zone}")
    queries = [f"SELECT {expressions} FROM {MOMENTS}" for expressions in EXPRESSIONS]
    for query in ["SHOW TimeZone", *queries]:
        assert freshet.answer(query) == postgres.answer(query), query


def test_a_prepared_statement_follows_a_change_of_zone(either):
    query = "SELECT extract(epoch FROM timestamptz '1970-01-01')::integer"
    with either.connect(prepare_threshold=0) as connection:
        assert connection.execute(query).fetchone() == (0,)
        with connection.transaction():
            connection.execute("SET LOCAL TIME ZONE 'Asia/Tokyo'")
            hour = "SELECT extract(hour FROM to_timestamp(0))"
            assert connection.execute(hour).fetchone() == (9,)
        assert connection.execute(hour).fetchone() == (0,)
    assert either.error("SET TIME ZONE 'Mars/Olympus'").sqlstate == "22023"


def test_views_and_indexes_compute_in_utc(freshet):
    notices = []
    freshet.connection.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    freshet.run(
        "SET TIME ZONE 'Asia/Tokyo'",
        "CREATE TABLE events (at timestamptz)",
        "CREATE INDEX ON events ((at::date))",
        "CREATE MATERIALIZED VIEW days AS SELECT at::date::text AS day FROM events",
        "INSERT INTO events VALUES ('2024-05-02 03:00')",
    )
    assert freshet.value("SELECT day FROM days") == "2024-05-01"
    assert "computes in UTC" in notices[0]
    assert freshet.value("SELECT count(*) FROM events WHERE at::date = '2024-05-02'") == 1
