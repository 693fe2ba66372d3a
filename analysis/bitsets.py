"""Sets of small numbers, held as the bits of an integer."""

from collections.abc import Iterator


def set_bits(bits: int) -> Iterator[int]:
    """The positions of the bits that are set, from the lowest."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
