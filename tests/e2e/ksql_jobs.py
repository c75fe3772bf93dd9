"""ksqlDB's dialect over PostgreSQL's protocol, for tests of the jobs behind its queries."""

import json
from contextlib import contextmanager

from lab.freshet import running_freshet

OPENING = ["SET sql_dialect = 'ksql'", "SET 'auto.offset.reset' = 'earliest'"]


class KsqlJobs:
    """Keys are strings and values JSON. Tests share one, so each has names of its own."""

    def __init__(self, freshet, kafka):
        self.freshet, self.kafka = freshet, kafka
        self.run(*OPENING)

    def run(self, *statements):
        self.freshet.run(*statements)

    def connect(self, **settings):
        connection = self.freshet.connect(**settings)
        for statement in OPENING:
            connection.execute(statement)
        return connection

    def crash(self):
        self.freshet.crash()
        self.run(*OPENING)

    def declare(self, what, partitions=1):
        topic = self.kafka.create_topic(partitions)
        self.run(f"CREATE {what} WITH (KAFKA_TOPIC = '{topic.name}', VALUE_FORMAT = 'JSON')")
        return topic

    def derive(self, what, query, options="", topic=None):
        topic = topic or self.kafka.create_topic()
        settings = f"KAFKA_TOPIC = '{topic.name}', PARTITIONS = {topic.partitions}{options}"
        self.run(f"CREATE {what} WITH ({settings}) AS {query}")
        return topic

    def query_of(self, name):
        [query] = [row[0] for row in self.freshet.rows("SHOW QUERIES") if f"_{name}_" in row[0]]
        return query

    def written(self, topic):
        """Each record as its key and then its values."""
        self.run("FLUSH")
        return [
            (message.key().decode(), *json.loads(message.value() or "{}").values())
            for message in topic.committed()
        ]

    def native(self, query):
        with self.freshet.connect() as connection:
            return sorted(connection.execute(query).fetchall())


@contextmanager
def running_ksql_jobs(kafka):
    with running_freshet("--kafka", kafka.address) as freshet:
        yield KsqlJobs(freshet, kafka)
        assert freshet.stop() == 0, freshet.process.log_tail()
