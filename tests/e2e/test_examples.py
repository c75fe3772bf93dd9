"""The programs under examples/ do what they say."""

import http.client
import json
import sys
from contextlib import closing

from lab.paths import ROOT
from lab.process import LOOPBACK, Process, free_port, is_listening


def test_the_live_page_gets_a_snapshot_and_then_a_change(freshet, tmp_path):
    freshet.run(
        "CREATE TABLE sales (store text, amount numeric)",
        "CREATE MATERIALIZED VIEW revenue AS SELECT store, sum(amount) FROM sales GROUP BY store",
        "INSERT INTO sales VALUES ('Oslo', 1.50)",
    )
    port, server = free_port(), Process(tmp_path / "serve.log")
    command = [sys.executable, ROOT / "examples/live_view/serve.py", "public.revenue"]
    server.start([*command, f"--dsn={freshet.dsn}", f"--port={port}"], lambda: is_listening(port))
    try:
        with closing(http.client.HTTPConnection(LOOPBACK, port, timeout=30)) as browser:
            browser.request("GET", "/")
            assert b"EventSource" in browser.getresponse().read()
            browser.request("GET", "/events")
            lines = (line for line in browser.getresponse() if line.startswith(b"data: "))
            events = (json.loads(line.removeprefix(b"data: ")) for line in lines)
            assert next(events) == {"columns": ["store", "sum"]}
            assert next(events) == {"changes": [[1, ["Oslo", "1.50"]]]}
            freshet.run("INSERT INTO sales VALUES ('Oslo', 2)")
            changes = next(event["changes"] for event in events if event["changes"])
            assert changes == [[-1, ["Oslo", "1.50"]], [1, ["Oslo", "3.50"]]]
    finally:
        server.stop()
