"""Drives the stream PINGS through ksql-python-ng, and prints what that client saw.

It takes each HTTP chunk or frame for one row.
"""

import json
import sys

from ksql import KSQLAPI

client = KSQLAPI(sys.argv[1])
earliest = {"auto.offset.reset": "earliest"}
seen = {"version": client.get_ksql_version()}
seen["acks"] = client.inserts_stream("pings", [{"host": "a", "ms": 1}, {"host": "b", "ms": 2}])
seen["pulled"] = list(client.query("SELECT * FROM pings", use_http2=True, parse=True))

push = client.query("SELECT ms FROM pings EMIT CHANGES", stream_properties=earliest, use_http2=True)
query_id = json.loads(next(push))["queryId"]
seen["pushed"] = [json.loads(next(push)) for _ in range(2)]
seen["closed"] = client.close_query(query_id)
seen["after"] = "".join(push)
print(json.dumps(seen))
