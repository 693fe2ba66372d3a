"""Weights as numpy arrays and back."""

from __future__ import annotations

from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from xdsl_ge.dialects import ge

Array: TypeAlias = NDArray[Any]

_BY_NUMPY_NAME = {dtype.numpy_name: dtype for dtype in ge.DataType if dtype.numpy_name}


@cache
def numpy_type(dtype: ge.DataType) -> np.dtype[Any]:
    if dtype.numpy_name is None:
        raise ValueError(f"numpy cannot hold elements of type {dtype}")
    if hasattr(np, dtype.numpy_name):
        return np.dtype(dtype.numpy_name)
    import ml_dtypes

    return np.dtype(getattr(ml_dtypes, dtype.numpy_name))


@cache
def ge_type(dtype: np.dtype[Any]) -> ge.DataType:
    if dtype.name not in _BY_NUMPY_NAME:
        raise ValueError(f"GE has no element type for numpy's {dtype}")
    return _BY_NUMPY_NAME[dtype.name]


def to_array(weights: ge.Weights) -> Array:
    """A read-only view of the weights. A splat takes no memory, whatever its shape."""
    desc = weights.desc
    elements = np.frombuffer(weights.data.content, numpy_type(desc.dtype))
    if weights.is_splat:
        return np.broadcast_to(elements.reshape(()), desc.shape)
    return elements.reshape(desc.shape)


def to_weights(array: Array, desc: ge.Descriptor | None = None) -> ge.Weights:
    """Weights with the array's bytes, described as plain ND unless `desc` is given."""
    desc = desc or ge.Descriptor.plain(ge_type(array.dtype), array.shape)
    native = array.astype(numpy_type(desc.dtype), casting="equiv", copy=False)
    return ge.Weights.from_bytes(desc, native.tobytes())
