"""What idle connections cost."""

import argparse
import time
from contextlib import ExitStack, closing

from lab import wire
from lab.freshet import running_freshet
from lab.process import allow_many_files

MEGABYTE = 2**20
SETTLING_SECONDS = 3


def measure(options: argparse.Namespace) -> None:
    allow_many_files()
    with running_freshet() as freshet, ExitStack() as clients:
        before = freshet.process.memory_bytes()
        started = time.monotonic()
        for _ in range(options.count):
            client = clients.enter_context(closing(wire.WireClient(freshet)))
            client.start()
            if (replies := client.exchange(wire.query("SELECT 1"))) != "T, D:1, C:SELECT 1, Z:I":
                raise RuntimeError(f"a connection answered {replies}")
        seconds = time.monotonic() - started

        time.sleep(SETTLING_SECONDS)
        cpu_before = freshet.process.exact_cpu_seconds()
        time.sleep(SETTLING_SECONDS)
        busy = (freshet.process.exact_cpu_seconds() - cpu_before) / SETTLING_SECONDS
        memory = freshet.process.memory_bytes()
    print(f"{options.count} connections, each opened and queried once, in {seconds:.1f} s")
    each = (memory - before) / options.count / 1024
    print(f"idle: {memory / MEGABYTE:.0f} MB in all, {each:.1f} kB each, {busy:.1%} of a core")


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=int, default=5000)
    parser.set_defaults(run=measure)
