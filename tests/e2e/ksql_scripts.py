"""Runs ksqlDB's statements over the PostgreSQL port, and reads what they made from both sides."""

import json
import re
import uuid
from contextlib import contextmanager

import psycopg
import pytest
from confluent_kafka.admin import ConfigResource

from lab.kafka import REQUEST_SECONDS, Topic


class Script:
    """A session with a schema of its own. Its topics' names get a prefix, which tests leave out."""

    def __init__(self, freshet, kafka):
        self.freshet = freshet
        self.kafka = kafka
        self.schema = f"s{uuid.uuid4().hex[:12]}"
        self.prefix = f"{self.schema}-"
        self.warnings = []  # Of the last statement.
        freshet.run(f"CREATE SCHEMA {self.schema}")
        self.connect()

    def connect(self):
        self.freshet.run(f"SET search_path = {self.schema}")
        self.connection = self.freshet.connect()
        self.connection.add_notice_handler(lambda note: self.warnings.append(note.message_primary))
        self.run(
            f"SET search_path = {self.schema}",
            "SET sql_dialect = 'ksql'",
            "SET 'auto.offset.reset' = 'earliest'",
            f"SET 'ksql.output.topic.name.prefix' = '{self.prefix}'",
        )

    def crash(self):
        self.freshet.crash()
        self.connection.close()
        self.connect()

    def run(self, *statements):
        for statement in statements:
            self.warnings.clear()
            cursor = self.connection.execute(
                re.sub("KAFKA_TOPIC *= *'", lambda option: option[0] + self.prefix, statement)
            )
        return cursor

    def declare(self, what, topic, options=""):
        """CREATE `what` over a topic of JSON, which it returns."""
        self.run(f"CREATE {what} WITH (KAFKA_TOPIC='{topic}', VALUE_FORMAT='JSON'{options})")
        return self.topic(topic)

    def refusal(self, statement):
        """The SQLSTATE and the message."""
        with pytest.raises(psycopg.Error) as raised:
            self.run(statement)
        return f"{raised.value.sqlstate} {raised.value.diag.message_primary}"

    def rows(self, query):
        """What a query of PostgreSQL's dialect gives after a FLUSH."""
        self.run("FLUSH")
        return self.freshet.rows(query)

    def queries(self):
        return [name for (name,) in self.freshet.rows("SELECT name FROM freshet.sinks ORDER BY 1")]

    def topics(self):
        """The partition count of each."""
        listed = self.kafka.admin().list_topics(timeout=REQUEST_SECONDS).topics
        return {
            name.removeprefix(self.prefix): len(topic.partitions)
            for name, topic in listed.items()
            if name.startswith(self.prefix)
        }

    def topic(self, name, partitions=1):
        return Topic(self.kafka, self.prefix + name, partitions)

    def settings(self, topic, *names):
        admin = self.kafka.admin()
        [answer] = admin.describe_configs([ConfigResource("topic", self.prefix + topic)]).values()
        return [answer.result(REQUEST_SECONDS)[name].value for name in names]

    def raw(self, topic, partitions=1):
        """Its keys and values after a FLUSH."""
        self.run("FLUSH")
        return [(each.key(), each.value()) for each in self.topic(topic, partitions).committed()]

    def records(self, topic, partitions=1):
        """Likewise, with keys as text and values parsed."""
        return [
            (key and key.decode(), value and json.loads(value))
            for key, value in self.raw(topic, partitions)
        ]


@contextmanager
def script_on(freshet, kafka):
    """Leaves the server and the cluster as it found them."""
    script = Script(freshet, kafka)
    yield script
    script.connection.close()
    freshet.run(f"DROP SCHEMA {script.schema} CASCADE")
    assert freshet.rows("SELECT name FROM freshet.jobs") == []
    admin = kafka.admin()
    for name in script.topics():
        admin.delete_topics([script.prefix + name])[script.prefix + name].result(REQUEST_SECONDS)
