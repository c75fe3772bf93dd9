"""On one HTTP/2 connection: a query that is not read, one that is reset, and a request after both.

It then reads the first, and prints the status of the last and the number of rows.
"""

import json
import socket
import sys
from collections import Counter
from urllib.parse import urlsplit

from h2.connection import H2Connection
from h2.events import DataReceived, ResponseReceived

UNREAD, RESET, INFO = 1, 3, 5
url = urlsplit(sys.argv[1])
client = socket.create_connection((url.hostname, url.port), 30)
connection = H2Connection()
connection.initiate_connection()
connection.increment_flow_control_window(2**30)
statuses, lines = {}, Counter()


def request(stream, method, path, body=b""):
    head = {":method": method, ":path": path, ":scheme": "http", ":authority": url.netloc}
    connection.send_headers(stream, list(head.items()))
    connection.send_data(stream, body, end_stream=True)


def read_until(holds):
    while not holds():
        client.sendall(connection.data_to_send())
        received = client.recv(2**16)
        assert received, "the server closed the connection"
        for event in connection.receive_data(received):
            if isinstance(event, ResponseReceived):
                statuses[event.stream_id] = int(dict(event.headers)[b":status"])
            if isinstance(event, DataReceived):
                lines[event.stream_id] += event.data.count(b"\n")


for query in UNREAD, RESET:
    request(query, "POST", "/query-stream", sys.argv[2].encode())
read_until(lambda: lines[UNREAD] > 1 and lines[RESET] > 1)
connection.reset_stream(RESET)
request(INFO, "GET", "/info")
read_until(lambda: INFO in statuses)
connection.increment_flow_control_window(2**30, UNREAD)
read_until(lambda: lines[UNREAD] > 200)
print(json.dumps({"info": statuses[INFO], "rows": lines[UNREAD] - 1}))
