"""Flat messages in Avro and Protobuf, written byte by byte."""

import struct

Scalar = int | float | str | bytes


def varint(number: int) -> bytes:
    number &= 2**64 - 1
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def avro(*values: Scalar) -> bytes:
    """Longs, doubles, strings and bytes, one after another. A union's branch is a long too."""
    out = b""
    for value in values:
        if isinstance(value, int):
            out += varint(value << 1 ^ value >> 63)
        elif isinstance(value, float):
            out += struct.pack("<d", value)
        else:
            content = value.encode() if isinstance(value, str) else value
            out += avro(len(content)) + content
    return out


def protobuf(*values: Scalar | None) -> bytes:
    """Fields numbered from 1, of the types int64, double, string and bytes. None skips a number."""
    out = b""
    for number, value in enumerate(values, 1):
        if isinstance(value, int):
            out += varint(number << 3) + varint(value)
        elif isinstance(value, float):
            out += varint(number << 3 | 1) + struct.pack("<d", value)
        elif value is not None:
            content = value.encode() if isinstance(value, str) else value
            out += varint(number << 3 | 2) + varint(len(content)) + content
    return out
