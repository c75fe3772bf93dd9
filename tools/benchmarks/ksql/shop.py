"""The benchmark's customers and orders, its queries, and what they must give."""

import json
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.nexmark.stream import CORES
from lab.kafka import Kafka, Topic

ORDERS_PER_CUSTOMER = 20
REGIONS = ["north", "east", "south", "west"]
CUSTOMERS_TIME_MS = 1_600_000_000_000  # Before every order, so that each finds its customer.
ORDERS_PER_MILLISECOND = 10
ORDERS_PER_ROUND = 10_000

DECLARATIONS = {
    "customers": "TABLE customers (customer STRING PRIMARY KEY, name STRING, region STRING)",
    "orders": "STREAM orders (customer STRING KEY, id BIGINT, item STRING, amount BIGINT)",
}
READS = {"join": ["customers", "orders"], "sum": ["orders"]}
QUERIES = {
    "join": "CREATE STREAM answer WITH ({}) AS"
    " SELECT o.customer AS customer, id, item, amount, name, region"
    " FROM orders o JOIN customers c ON o.customer = c.customer",
    "sum": "CREATE TABLE answer WITH ({}) AS"
    " SELECT customer, SUM(amount) AS total FROM orders GROUP BY customer",
}
JOINED_FIELDS = ["ID", "ITEM", "AMOUNT", "NAME", "REGION"]

Digest = tuple[int, int]  # How many rows, and the sum of their hashes.


def digest_of_totals(totals: dict[str, int]) -> Digest:
    return len(totals), sum(hash(entry) for entry in totals.items())


def digest_of_output(query: str, topic: Topic) -> Digest:
    """Every record of the join counts, and of the sum, each key's last."""
    records = ((each.key().decode(), json.loads(each.value())) for each in topic.committed())
    if query == "sum":
        return digest_of_totals({key: value["TOTAL"] for key, value in records})
    count = total = 0
    for key, value in records:
        count += 1
        total += hash((key, *(value[name] for name in JOINED_FIELDS)))
    return count, total


@contextmanager
def passing_topic(kafka: Kafka) -> Iterator[Topic]:
    topic = kafka.create_topic(CORES, retention_ms="-1")
    try:
        yield topic
    finally:
        topic.delete()


class Shop:
    """Both topics are keyed by customer and partitioned as Java does, so no engine repartitions."""

    def __init__(self, customers: Topic, orders: Topic, order_count: int, seed: int) -> None:
        self.topics = {"customers": customers, "orders": orders}
        self.counts = {
            "customers": max(order_count // ORDERS_PER_CUSTOMER, 1),
            "orders": order_count,
        }
        self.expected: dict[str, Digest] = {}
        self._random = random.Random(seed)
        for topic in self.topics.values():
            topic.producer = topic.kafka.producer(partitioner="murmur2", linger_ms=100)

    def produce(self) -> None:
        customers = [
            (f"c{number}", f"Customer {number}", self._random.choice(REGIONS))
            for number in range(self.counts["customers"])
        ]
        values = [(key, f'{{"NAME":"{name}","REGION":"{area}"}}') for key, name, area in customers]
        self.topics["customers"].send_keyed(values, timestamp_ms=CUSTOMERS_TIME_MS)

        totals = Counter[str]()
        joined = 0
        for first in range(0, self.counts["orders"], ORDERS_PER_ROUND):
            values = []
            for number in range(first, min(first + ORDERS_PER_ROUND, self.counts["orders"])):
                key, name, region = self._random.choice(customers)
                item, amount = f"item-{self._random.getrandbits(16)}", self._random.getrandbits(14)
                values.append((key, f'{{"ID":{number},"ITEM":"{item}","AMOUNT":{amount}}}'))
                totals[key] += amount
                joined += hash((key, number, item, amount, name, region))
            time_ms = CUSTOMERS_TIME_MS + 1 + first // ORDERS_PER_MILLISECOND
            self.topics["orders"].send_keyed(values, timestamp_ms=time_ms)
        self.expected = {"join": (self.counts["orders"], joined), "sum": digest_of_totals(totals)}
