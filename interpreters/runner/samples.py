"""Seeded tensors, for inputs that nobody gave and for ops that have no kernel."""

import hashlib
import math
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array

OPAQUE = np.dtype("S32")
"""The type of a fingerprint that stands for a whole tensor which cannot be made."""

_POOL_SIZE = 2**16


def fingerprint(*parts: object) -> bytes:
    """A hash of plain Python values, which is the same in every process."""
    return hashlib.sha256(ascii(parts).encode()).digest()


@cache
def _pool(dtype: np.dtype[Any]) -> Array:
    """Picking from a pool is several times faster than converting to float16."""
    rng = np.random.default_rng(0)
    if dtype.kind in "iu" and dtype.itemsize <= 2:
        return rng.integers(_POOL_SIZE, size=_POOL_SIZE).astype(dtype)
    if dtype.kind == "b":
        return rng.integers(2, size=_POOL_SIZE).astype(dtype)
    if "int" in dtype.name:
        # These tend to be indexes, axes and trip counts.
        return rng.integers(4, size=_POOL_SIZE).astype(dtype)
    real, imaginary = rng.standard_normal((2, _POOL_SIZE))
    with np.errstate(all="ignore"):
        return (real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)


def sample(seed: bytes, dtype: np.dtype[Any], shape: Sequence[int]) -> Array:
    rng = np.random.default_rng(int.from_bytes(seed))
    picks = rng.integers(_POOL_SIZE, size=math.prod(shape), dtype=np.uint16)
    return _pool(dtype)[picks].reshape(shape)


def bytes_needed(shape: Sequence[int], dtype: np.dtype[Any]) -> int:
    """An empty tensor takes none, unless its other dimensions are beyond numpy."""
    span = math.prod(size or 1 for size in shape) * dtype.itemsize
    return 0 if 0 in shape and span <= sys.maxsize else span


def guess_shape(desc: ge.Descriptor, wanted: Sequence[int] = ()) -> tuple[int, ...]:
    """
    The `wanted` shape or else the declared one, with each unknown dimension that has a
    `shape_range` moved into it. One that is left unknown goes to its least.
    """
    shape = tuple(wanted or desc.shape)
    found = desc.details.data.get("shape_range")
    ranges = None if found is None else ge.to_python(found)
    if not isinstance(ranges, tuple) or -2 in desc.shape or len(ranges) != len(shape):
        return shape
    return tuple(map(_within, desc.shape, shape, ranges))


def _within(declared: int, wanted: int, bounds: object) -> int:
    match bounds:
        case (int(low), int(high)) if declared < 0:
            size = max(wanted, 1)
            return max(low, size if high < 0 else min(size, high))
        case _:
            return wanted
