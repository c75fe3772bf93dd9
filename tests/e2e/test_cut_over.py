"""Queries and jobs that take over from a stopped consumer group."""

import json
import uuid
from contextlib import closing

import pytest
from confluent_kafka import TopicPartition
from ksql_jobs import running_ksql_jobs
from test_flink_kafka import JSON, Tables

from lab.waiting import eventually


@pytest.fixture(scope="module")
def ksql(kafka):
    with running_ksql_jobs(kafka) as jobs:
        yield jobs


def stopped_group(*positions):
    """Each position is a topic and then the offset of each of its partitions."""
    group = f"group_{uuid.uuid4().hex[:12]}"
    offsets = [
        TopicPartition(topic.name, partition, offset)
        for topic, *own in positions
        for partition, offset in enumerate(own)
    ]
    with closing(positions[0][0].kafka.consumer(group_id=group)) as consumer:
        consumer.commit(offsets=offsets, asynchronous=False)
    return group


def cut_at(*positions):
    return f", CUTOVER_GROUP = '{stopped_group(*positions)}'"


def ones(key, count):
    return [(key, {"n": 1})] * count


def test_a_sum_is_rebuilt_in_silence_across_crashes(ksql):
    coins = ksql.declare("STREAM coins (k STRING KEY, n INT)", partitions=2)
    coins.send_keyed(ones("old", 60_000) + ones("both", 10), partition=0)
    coins.send_keyed(ones("other", 7), partition=1)
    query = "SELECT k, SUM(n) AS total FROM coins GROUP BY k"
    totals = ksql.derive("TABLE purse", query, cut_at((coins, 60_004, 7)))
    ksql.crash()
    ksql.crash()
    written = ksql.written(totals)
    assert {key for key, _ in written} == {"both"} and written[-1] == ("both", 10)
    ksql.crash()
    coins.send_keyed(ones("old", 1), partition=0)
    assert ksql.written(totals) == [*written, ("old", 60_001)]


def test_a_join_writes_exactly_the_records_after_the_cut(ksql):
    visits = ksql.declare("STREAM visits (k STRING KEY, n INT)")
    people = ksql.declare("TABLE people (k STRING PRIMARY KEY, town STRING)")
    people.send_keyed([("a", {"town": "Oslo"})], timestamp_ms=1000)
    visits.send_keyed([("a", {"n": n}) for n in range(4)], timestamp_ms=2000)
    people.send_keyed([("a", {"town": "Lima"})], timestamp_ms=3000)
    visits.send_keyed([("a", {"n": 4})], timestamp_ms=4000)
    ksql.derive("STREAM all_visits", "SELECT * FROM visits")  # So its reader is past the cut.
    query = "SELECT v.k, n, town FROM visits v JOIN people p ON v.k = p.k"
    placed = ksql.derive("STREAM placed", query, cut_at((visits, 2), (people, 1)))
    assert ksql.written(placed) == [("a", 2, "Oslo"), ("a", 3, "Oslo"), ("a", 4, "Lima")]


def test_only_a_query_with_state_needs_its_topics_history(ksql):
    beats = ksql.declare("STREAM beats (k STRING KEY, n INT)")
    beats.send_keyed([("a", {"n": n}) for n in range(5)])
    beats.delete_records(before=2)
    warnings = []
    ksql.freshet.connection.add_notice_handler(lambda each: warnings.append(each.message_primary))
    copied = ksql.derive("STREAM beats_copy", "SELECT * FROM beats", cut_at((beats, 3)))
    assert (ksql.written(copied), warnings) == ([("a", 3), ("a", 4)], [])
    counted = "SELECT k, COUNT(*) AS beats FROM beats GROUP BY k"
    counts = ksql.derive("TABLE beat_counts", counted, cut_at((beats, 3)))
    assert ksql.written(counts)[-1] == ("a", 3)
    assert warnings == [f'Kafka topic "{beats.name}" no longer holds all its history']


def test_a_group_that_cannot_be_followed_is_refused(ksql):
    left = ksql.declare("STREAM lefts (k STRING KEY, n INT)")
    right = ksql.declare("TABLE rights (k STRING PRIMARY KEY, m INT)")
    left.send_keyed(ones("a", 3))
    right.send_keyed(ones("a", 1))
    left.delete_records(before=2)

    def refusal(group):
        return ksql.freshet.error(f"""CREATE STREAM refused WITH (CUTOVER_GROUP = '{group}') AS
            SELECT l.k, n, m FROM lefts l JOIN rights r ON l.k = r.k""").message_primary

    assert "does not exist" in refusal("no such group")
    assert f'no offsets for Kafka topic "{right.name}"' in refusal(stopped_group((left, 2)))
    assert "offset 1 of partition 0" in refusal(stopped_group((left, 1), (right, 1)))
    assert "offset 9 of partition 0" in refusal(stopped_group((left, 9), (right, 1)))
    group = stopped_group((left, 2), (right, 1))
    with closing(ksql.kafka.consumer(group_id=group)) as member:
        member.subscribe([left.name])
        eventually("it has joined", lambda: (member.poll(0.05), member.assignment())[1])
        assert "is active" in refusal(group)
    assert "REFUSED" not in [row[0] for row in ksql.freshet.rows("SHOW STREAMS")]


def test_a_flink_job_writes_only_the_windows_that_were_still_open(freshet, kafka):
    flink = Tables(freshet, kafka)
    clicks = flink.table("clicks", "ts TIMESTAMP(3), WATERMARK FOR ts AS ts", JSON)
    counts = flink.table("counts", "n BIGINT", JSON)
    minutes = ["00:10", "01:10", "01:20", "01:30", "02:10", "02:20", "03:00"]
    clicks.send([{"ts": f"2024-05-01 00:{time}"} for time in minutes])
    flink.run(f"SET 'execution.cutover.group' = '{stopped_group((clicks, 3))}'")
    flink.run("""INSERT INTO counts SELECT COUNT(*)
        FROM TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
        GROUP BY window_start, window_end""")
    flink.crash()
    assert sorted(json.loads(value)["n"] for _, value in flink.written(counts)) == [2, 3]

    flink.run("SET 'execution.cutover.group' = 'any'")
    assert freshet.error("INSERT INTO counts VALUES (1)").sqlstate == "0A000"
