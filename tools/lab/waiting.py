"""Waiting for a condition, and keeping up a load, without fixed sleeps."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event


def eventually(what: str, holds: Callable[[], object], seconds: float = 30) -> None:
    """Returns once `holds` gives a true value."""
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(f"not within {seconds} s: {what}")
        time.sleep(0.01)


@contextmanager
def meanwhile(step: Callable[[], object], pause_seconds: float = 0) -> Iterator[None]:
    """Repeats `step` on another thread until the block ends. Its failure fails the block."""
    stop = Event()

    def repeat() -> None:
        while not stop.wait(pause_seconds):
            step()

    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(repeat)
        try:
            yield
        finally:
            stop.set()
        worker.result()
