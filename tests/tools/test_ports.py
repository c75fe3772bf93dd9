import socket
from pathlib import Path

from lab.process import LOOPBACK, PORTS, free_port


def test_ports_differ_and_no_outgoing_connection_can_take_one():
    ports = [free_port() for _ in range(1000)]
    first_outgoing = int(Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()[0])
    assert len(set(ports)) == len(ports)
    assert max(ports) < first_outgoing


def test_a_port_in_use_is_passed_over():
    with socket.socket() as taken:
        taken.bind((LOOPBACK, port := free_port()))
        assert port not in {free_port() for _ in PORTS}
