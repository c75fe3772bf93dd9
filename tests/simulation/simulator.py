"""Drives simulated_server.cc."""

import os
import subprocess
from contextlib import contextmanager

from lab.paths import BUILD

SEEDS = int(os.environ.get("FRESHET_TEST_SEEDS", "40"))
TOPIC = "WITH (connector = 'kafka', topic = 's') FORMAT PLAIN ENCODE JSON"


class Refused(Exception):
    pass


class SimulatedServer:
    def __init__(self, process):
        self._process = process

    def ask(self, *words):
        self._process.stdin.write("\t".join(map(str, words)) + "\n")
        self._process.stdin.flush()
        rows = []
        while (line := self._process.stdout.readline()).startswith("row "):
            rows.append(line[4:-1])
        if line != "ok\n":
            raise Refused(f"{line or 'the server has ended'} in {words}")
        return sorted(rows)


@contextmanager
def simulated_server(seed):
    # With 4 kB, every operator evicts after every step.
    memory_bytes = 2**28 if seed % 3 == 0 else 2**12
    command = [BUILD / "tests/simulation/simulated_server", str(memory_bytes)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        yield SimulatedServer(process)


def described(rows):
    """PostgreSQL's rows as the simulated server prints its own."""
    return sorted(f"({', '.join(value or 'null' for value in row)})" for row in rows)
