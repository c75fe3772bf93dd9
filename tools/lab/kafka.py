"""Apache Kafka: a broker of one's own, and topics to write to."""

import json
import os
import signal
import socket
import struct
import subprocess
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from lab import maven
from lab.paths import scratch
from lab.process import LOOPBACK, Process, free_port, is_listening
from lab.waiting import eventually

ARTIFACTS = ["org.apache.kafka:kafka_2.13:4.1.2", "org.slf4j:slf4j-simple:1.7.36"]
CLUSTER_ID = "ZnJlc2hldC1sYWItMDAwMQ"
REQUEST_SECONDS = 60
ANY_PARTITION = -1
BROKER_SETTINGS = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@{controller}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{address},CONTROLLER://{controller}
log.dirs={data}
log.retention.ms=-1
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
"""


def dotted(settings: dict[str, object]) -> dict[str, object]:
    """Keyword arguments under Kafka's names: `linger_ms` is linger.ms."""
    return {name.replace("_", "."): value for name, value in settings.items()}


def payload(message: object) -> bytes | str | None:
    return message if message is None or isinstance(message, bytes | str) else json.dumps(message)


class Kafka:
    """A client's view of a cluster."""

    def __init__(self, address: str) -> None:
        self.address = address

    def create_topic(self, partitions: int = 1, name: str = "", **settings: object) -> "Topic":
        """A topic that is ready for use, under a new name unless one is given."""
        topic = Topic(self, name or f"topic_{uuid.uuid4().hex[:12]}", partitions)
        request = NewTopic(topic.name, partitions, 1, config=dotted(settings))
        admin = self.admin()
        admin.create_topics([request])[topic.name].result(REQUEST_SECONDS)
        topic.ends()  # For a moment after creating a topic, the broker still calls it unknown.
        return topic

    def admin(self) -> AdminClient:
        return AdminClient({"bootstrap.servers": self.address, "log_level": 3})

    def producer(self, **settings: object) -> Producer:
        base = {"bootstrap.servers": self.address, "enable.idempotence": True}
        return Producer(base | dotted(settings))

    def consumer(self, **settings: object) -> Consumer:
        base = {"bootstrap.servers": self.address, "group.id": "lab", "enable.auto.commit": False}
        return Consumer(base | dotted(settings))


class Topic:
    def __init__(self, kafka: Kafka, name: str, partitions: int) -> None:
        self.kafka = kafka
        self.name = name
        self.partitions = partitions
        self.producer = kafka.producer()  # Replace it to compress, or to write in transactions.

    def send(
        self, messages: Iterable[object], partition: int = ANY_PARTITION, timestamp_ms: int = 0
    ) -> None:
        """Waits for acknowledgement. Bytes, text and None go as they are, all else as JSON."""
        self.send_keyed(((None, message) for message in messages), partition, timestamp_ms)

    def send_keyed(
        self,
        pairs: Iterable[tuple[object, object]],
        partition: int = ANY_PARTITION,
        timestamp_ms: int = 0,
        headers: Sequence[tuple[str, bytes | None]] = (),
    ) -> None:
        """Likewise for keys and values."""
        failures: list[KafkaError] = []

        def delivered(error: KafkaError | None, _: object) -> None:
            if error:
                failures.append(error)

        for key, value in pairs:
            self.producer.produce(
                self.name,
                payload(value),
                payload(key),
                headers=list(headers),
                partition=partition,
                timestamp=timestamp_ms,
                on_delivery=delivered,
            )
            if len(self.producer) >= 10_000:  # Stay well within the producer's queue.
                self.producer.flush(REQUEST_SECONDS)
        if self.producer.flush(REQUEST_SECONDS) or failures:
            raise RuntimeError(f"could not write to {self.name}: {failures[:1] or 'timed out'}")

    def create_source(self, name: str, columns: str, options: str = "") -> str:
        """The statement that declares this topic to Freshet. `options` reads "a = 'x', b = 'y'"."""
        return self.declare(f"SOURCE {name} ({columns})", "PLAIN ENCODE JSON", options)

    def declare(self, what: str, form: str, options: str = "") -> str:
        """CREATE `what` WITH (...) FORMAT `form`."""
        settings = [
            "connector = 'kafka'",
            f"topic = '{self.name}'",
            f"properties.bootstrap.server = '{self.kafka.address}'",
            *([options] if options else []),
        ]
        return f"CREATE {what} WITH ({', '.join(settings)}) FORMAT {form}"

    def ends(self) -> list[int]:
        """Each partition's end, open transactions included, once the broker serves them all."""
        ends: list[int] = []
        with closing(self.kafka.consumer(isolation_level="read_uncommitted")) as consumer:

            def fetch_next() -> bool:
                with suppress(KafkaException):
                    partition = TopicPartition(self.name, len(ends))
                    ends.append(consumer.get_watermark_offsets(partition, 5)[1])
                return len(ends) == self.partitions

            eventually(f"Kafka serves {self.name}", fetch_next, REQUEST_SECONDS)
        return ends

    def committed(self) -> Iterator[Message]:
        """All that a read_committed consumer sees, once the transactions now open have ended."""
        ends = dict(enumerate(self.ends()))
        settings = {"isolation_level": "read_committed", "enable_partition_eof": True}
        with closing(self.kafka.consumer(fetch_wait_max_ms=10, **settings)) as consumer:
            consumer.assign([TopicPartition(self.name, partition, 0) for partition in ends])
            while ends:
                message = consumer.poll(REQUEST_SECONDS)
                if message is None:
                    raise TimeoutError(f"a transaction on {self.name} is still open")
                if not message.error():
                    yield message
                elif message.error().code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(message.error())
                elif message.offset() >= ends.get(message.partition(), 0):
                    ends.pop(message.partition(), None)

    def grow(self, partitions: int) -> None:
        """Raises the number of partitions to this."""
        admin = self.kafka.admin()
        request = NewPartitions(self.name, partitions)
        admin.create_partitions([request])[self.name].result(REQUEST_SECONDS)
        self.partitions = partitions
        self.ends()
        self.producer = self.kafka.producer()  # The old one would not notice for minutes.

    def delete_records(self, before: int) -> None:
        """Does what retention would to partition 0. Debian's client lacks this request."""
        name = self.name.encode()
        header = struct.pack(">hhih", 21, 0, 1, -1)  # API key, version, correlation, no client.
        body = struct.pack(f">ih{len(name)}siiqi", 1, len(name), name, 1, 0, before, 30_000)
        host, port = self.kafka.address.split(":")
        broker = socket.create_connection((host, int(port)), REQUEST_SECONDS)
        with broker, broker.makefile("rb") as answers:
            broker.sendall(struct.pack(">i", len(header + body)) + header + body)
            answer = answers.read(*struct.unpack(">i", answers.read(4)))
        assert struct.unpack(">qh", answer[-10:]) == (before, 0)  # The new start, and no error.

    def delete(self) -> None:
        admin = self.kafka.admin()
        admin.delete_topics([self.name])[self.name].result(REQUEST_SECONDS)


class Broker(Kafka):
    """A cluster of one node. It keeps its address and its records when stopped and started."""

    def __init__(
        self, home: Path, port: int = 0, settings: str = "", format_flags: Sequence[str] = ()
    ) -> None:
        """`settings` override BROKER_SETTINGS, and may use the same placeholders."""
        self.port = port or free_port()
        super().__init__(f"{LOOPBACK}:{self.port}")
        self.process = Process(home / "kafka.log")
        self._java = ["java", "-Xmx1g", "-XX:+UseSerialGC", "-cp", maven.class_path(ARTIFACTS)]
        self._settings = home / "server.properties"
        controller = f"{LOOPBACK}:{free_port()}"
        self._settings.write_text(
            (BROKER_SETTINGS + settings).format(
                address=self.address, controller=controller, data=home / "data"
            )
        )
        format_storage = ["kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, *format_flags]
        subprocess.run(
            [*self._java, *format_storage, "-c", self._settings], check=True, capture_output=True
        )

    def start(self) -> None:
        self.process.start([*self._java, "kafka.Kafka", self._settings], self._is_ready)

    def stop(self) -> None:
        self.process.stop(signal.SIGKILL)

    def _is_ready(self) -> bool:
        if not is_listening(self.port):
            return False
        return bool(self.admin().list_topics(timeout=REQUEST_SECONDS).brokers)


@contextmanager
def private_broker() -> Iterator[Broker]:
    with scratch() as home:
        broker = Broker(home)
        broker.start()
        try:
            yield broker
        finally:
            broker.stop()


@contextmanager
def running_kafka() -> Iterator[Kafka]:
    """The broker that FRESHET_TEST_KAFKA names, which saves its start-up time, or a new one."""
    if address := os.environ.get("FRESHET_TEST_KAFKA"):
        yield Kafka(address)
    else:
        with private_broker() as broker:
            yield broker
