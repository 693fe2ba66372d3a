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

_MANTISSA_BITS, _HALF_MANTISSA_BITS = 23, 10
_LEAST_HALF_EXPONENT = 113
"""float32's exponent field in the least normal float16."""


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


@cache
def _least_exponents() -> Array:
    """numpy's `maximum` is several times as quick with an array as with a scalar."""
    return np.full(_CHUNK, _LEAST_HALF_EXPONENT, np.int32)


def _narrow(x: Array, result: Array) -> None:
    """
    Adding a number whose exponent is 13 larger makes the processor round the 13 bits
    away that float16 lacks. That number has float16's exponent field in its own low
    bits, so the low bits of the sum are the result, but for its sign.
    """
    size = np.abs(x)
    if not size.max() < 2**16:
        result[...] = x
        return
    addend = size.view(np.int32) >> _MANTISSA_BITS
    np.maximum(addend, _least_exponents()[: x.size], out=addend)
    addend *= (1 << _MANTISSA_BITS) + (1 << _HALF_MANTISSA_BITS)
    addend += (13 << _MANTISSA_BITS) - (_LEAST_HALF_EXPONENT << _HALF_MANTISSA_BITS)
    size += addend.view(np.float32)
    bits = result.view(np.uint16)
    bits[...] = size.view(np.uint32)
    bits |= np.signbit(x) * np.uint16(0x8000)
