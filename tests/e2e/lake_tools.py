"""Other people's readers and writers of Delta tables.

They come from PyPI, so these functions run in a process that sees their environment.
"""

import json
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from lab.environments import environment_with

PACKAGES = ("deltalake==1.7.0", "duckdb==2.0.1", "pyarrow==27.0.0")


@dataclass
class Place:
    location: str
    storage: dict | None = None  # deltalake's options for S3.
    options: str = ""  # Ours.


def enter(packages):
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    sys.path.insert(0, str(packages))


@contextmanager
def running_tools():
    """Gives a function that calls one of those below, as in tools(read, place)."""
    [packages] = environment_with(*PACKAGES).glob("lib/*/site-packages")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), enter, [packages]) as pool:
        yield lambda function, *args, **named: pool.submit(function, *args, **named).result()


def opened(place):
    from deltalake import DeltaTable

    return DeltaTable(place.location, storage_options=place.storage)


def tuples(table):
    return [tuple(row.values()) for row in table.to_pylist()]


def read(place, query="SELECT * FROM t"):
    """Through deltalake's own engine, which skips files and row groups by their statistics."""
    import pyarrow
    from deltalake import QueryBuilder

    return tuples(pyarrow.table(QueryBuilder().register("t", opened(place)).execute(query)))


def read_with_pyarrow(place, filters=None):
    return tuples(opened(place).to_pyarrow_table(filters=filters))


def read_with_duckdb(place, query="SELECT * FROM t"):
    import duckdb

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.read_parquet(opened(place).file_uris()).create_view("t")
        return tuples(database.execute(query).to_arrow_table())


def column_types(place):
    fields = json.loads(opened(place).schema().to_json())["fields"]
    return {field["name"]: field["type"] for field in fields}


def create(place, columns, required=(), constraint=None, **settings):
    from deltalake import DeltaTable, Schema

    fields = [
        {"name": name, "type": kind, "nullable": name not in required, "metadata": {}}
        for name, kind in columns.items()
    ]
    schema = Schema.from_json(json.dumps({"type": "struct", "fields": fields}))
    DeltaTable.create(place.location, schema, storage_options=place.storage, **settings)
    if constraint:
        opened(place).alter.add_constraint({"rule": constraint})


def append(place, columns, **settings):
    import pyarrow
    from deltalake import write_deltalake

    write_deltalake(opened(place), pyarrow.table(columns), mode="append", **settings)


def compact_and_trim(place):
    """Leaves a log whose history is only in a checkpoint."""
    opened(place).alter.set_table_properties({"delta.logRetentionDuration": "interval 0 seconds"})
    opened(place).optimize.compact()
    opened(place).create_checkpoint()
    opened(place).cleanup_metadata()
    return len(list(opened(place).history()))


def rewrite_parquet(source, targets, **settings):
    """Deals a file's rows out to `targets`, as another writer would have written them."""
    from pyarrow import parquet

    table = parquet.read_table(source)
    os.remove(source)
    for index, target in enumerate(targets):
        parquet.write_table(table[index :: len(targets)], target, row_group_size=2, **settings)
