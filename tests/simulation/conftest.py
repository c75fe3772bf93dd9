import pytest

from lab.postgres import running_postgres


@pytest.fixture(scope="session")
def postgres():
    with running_postgres("fsync=off", "jit=off") as server:
        yield server
