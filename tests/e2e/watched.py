"""A server whose end is checked."""

from contextlib import contextmanager

from lab.freshet import running_freshet


@contextmanager
def watched_freshet(*flags):
    """Fails the test if the server has died, or cannot stop cleanly."""
    with running_freshet(*flags) as server:
        yield server
        status = server.stop()
        print(f"Freshet's log ends:\n{server.process.log_tail()}")  # Shown if the test fails.
        assert status == 0, f"Freshet ended with status {status}"
