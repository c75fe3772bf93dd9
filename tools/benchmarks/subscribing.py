"""How soon subscribers of a view get a change, and what many of them cost."""

import argparse
import statistics
import time
from contextlib import ExitStack, closing

from lab import wire
from lab.freshet import Freshet, running_freshet
from lab.process import allow_many_files

MEGABYTE = 2**20
PAUSE_SECONDS = 0.01
VIEW = "CREATE MATERIALIZED VIEW totals AS SELECT store, sum(amount) FROM sales GROUP BY store"


def subscribe(client: wire.WireClient) -> None:
    client.start()
    client.send(wire.query("COPY (SUBSCRIBE totals WITH (SNAPSHOT = false)) TO STDOUT"))
    if (started := client.replies(until="HZ")[-1]).kind != "H":
        raise RuntimeError(f"a subscriber got {started}")


def deliver(freshet: Freshet, clients: list[wire.WireClient], store: int) -> float:
    """Milliseconds from the acknowledgement of an INSERT until the last client has its change."""
    freshet.run(f"INSERT INTO sales VALUES ({store}, 7)")
    acknowledged = time.perf_counter()
    received = [client.socket.recv(4096) for client in clients]
    delay = (time.perf_counter() - acknowledged) * 1000
    if not all(data.endswith(f"\t1\t{store}\t7\n".encode()) for data in received):
        raise RuntimeError(f"a subscriber did not get the change of store {store}")
    return delay


def measure_with(count: int, inserts: int) -> None:
    with running_freshet() as freshet, ExitStack() as stack:
        freshet.run("CREATE TABLE sales (store int, amount int)", VIEW)
        clients = []
        for _ in range(count):
            clients.append(stack.enter_context(closing(wire.WireClient(freshet))))
            subscribe(clients[-1])
        cpu_before = freshet.process.exact_cpu_seconds()
        delays = []
        for store in range(inserts):
            delays.append(deliver(freshet, clients, store))
            time.sleep(PAUSE_SECONDS)
        cpu = (freshet.process.exact_cpu_seconds() - cpu_before) / inserts * 1000
        memory = freshet.process.peak_memory_bytes() / MEGABYTE
    percentiles = statistics.quantiles(delays, n=100, method="inclusive")
    print(
        f"{count} subscribed, until the last has a change: p50 {percentiles[49]:.2f} ms,"
        f" p99 {percentiles[98]:.2f} ms; {cpu:.2f} ms of CPU a change, {memory:.0f} MB at most"
    )


def measure(options: argparse.Namespace) -> None:
    allow_many_files()
    for count in (1, options.subscribers):
        measure_with(count, options.inserts)


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--subscribers", type=int, default=1000)
    parser.add_argument("--inserts", type=int, default=500)
    parser.set_defaults(run=measure)
