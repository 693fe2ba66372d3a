"""
Nests encoded protobuf messages without copying them.

The library encodes every value. But it can only nest by copying, which for a model's
weights would cost several times the file in memory.
"""

from functools import lru_cache

Encoded = tuple[bytes, ...]
"""Pieces that give whole fields of a message when joined."""


@lru_cache(maxsize=4096)
def header(field_number: int, length: int) -> bytes:
    """What precedes `length` bytes of a nested message or a bytes field."""
    encoded = bytearray()
    for number in (field_number << 3 | 2, length):
        while number > 0x7F:
            encoded.append(number & 0x7F | 0x80)
            number >>= 7
        encoded.append(number)
    return bytes(encoded)


def nested(field_number: int, *pieces: bytes) -> Encoded:
    return (header(field_number, sum(map(len, pieces))), *pieces)
