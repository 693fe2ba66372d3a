"""
Conversions between float16 and float32, with numpy's results at a fraction of its time.

numpy converts one element at a time and branches on each, which would take most of the
time of a network in float16.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from xdsl_ge.interpreters.arrays import Array

_CHUNK = 2**15
_SMALL = 2**12

# Bit patterns of float32.
_EXPONENT, _LEAST_NORMAL_HALF = 0x7F800000, 113 << 23
_EXTRA_BITS = 13


def converted(x: Array, dtype: np.dtype[Any]) -> Array:
    """As `x.astype(dtype)`."""
    if x.size > _SMALL and x.flags.c_contiguous:
        if (x.dtype, dtype) == (np.float16, np.float32):
            return _by_chunks(_widen, x, dtype)
        if (x.dtype, dtype) == (np.float32, np.float16):
            return _by_chunks(_narrow, x, dtype)
    return x.astype(dtype)


def _by_chunks(
    convert: Callable[[Array, Array], None], x: Array, dtype: np.dtype[Any]
) -> Array:
    result = np.empty(x.shape, dtype)
    source, target = x.reshape(-1), result.reshape(-1)
    for start in range(0, x.size, _CHUNK):
        convert(source[start : start + _CHUNK], target[start : start + _CHUNK])
    return result


@cache
def _all_halves() -> Array:
    return np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)


def _widen(x: Array, result: Array) -> None:
    # No index is out of range, and "wrap" spares numpy a copy of the result.
    _all_halves().take(x.view(np.uint16), out=result, mode="wrap")


def _narrow(x: Array, result: Array) -> None:
    """
    Adding a power of two that is 13 bits larger makes the processor round those bits
    away. The sum's low bits then count float16's steps from the start of the exponent.
    """
    size = np.abs(x)
    if not size.max() < 2**16:
        result[...] = x
        return
    exponent = np.maximum(size.view(np.int32) & _EXPONENT, _LEAST_NORMAL_HALF)
    larger = exponent + (_EXTRA_BITS << 23)
    size += larger.view(np.float32)
    bits = size.view(np.int32) - larger
    bits += (exponent - _LEAST_NORMAL_HALF) >> _EXTRA_BITS
    bits |= x.view(np.int32) >> 16 & 0x8000
    result.view(np.uint16)[...] = bits
