"""Ops that look for values. Most give a shape that depends on the data."""

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.tensor_info import axis_of, require
from xdsl_ge.interpreters.kernels import element_types as dtypes
from xdsl_ge.interpreters.kernels.checks import as_indices, reserve
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import is_integer, widened


@kernel(ge.Where, dtypes.NUMBERS | dtypes.BOOL)
def where(x: Array) -> Array:
    is_set = x != 0
    reserve([int(np.count_nonzero(is_set)), x.ndim], np.dtype(np.int64))
    return np.argwhere(is_set).astype(np.int64, copy=False)


@kernel((ge.Unique, ge.UniqueWithCounts), dtypes.REAL | dtypes.BOOL)
def unique(x: Array, *, node: ge.Node, out_idx: ge.DataType) -> list[Array]:
    """In the order of first appearance. No NaN equals another."""
    _, first, inverse, count = np.unique(widened(x), True, True, True, equal_nan=False)
    order = np.argsort(first)
    numbers = (np.argsort(order)[inverse], count[order])[: node.output_count - 1]
    return [x[first[order]], *(as_indices(each, out_idx) for each in numbers)]


@kernel(ge.ListDiff, dtypes.REAL)
def list_diff(x: Array, y: Array, *, out_idx: ge.DataType) -> tuple[Array, Array]:
    idx = np.flatnonzero(~np.isin(widened(x), widened(y)))
    return x[idx], as_indices(idx, out_idx)


@kernel(ge.TopKV2, dtypes.REAL, ignores="sorted")
def top_k(
    x: Array, k: int, *, indices_dtype: ge.DataType, dim: int, largest: bool
) -> tuple[Array, Array]:
    """Of equal values the first comes first. `sorted = false` allows this order too."""
    axis = axis_of(dim, x.ndim)
    keys = widened(x)
    require(is_integer(x) or not np.isnan(keys).any(), "NaN has no place in the order")
    if largest:
        keys = ~keys if is_integer(x) else -keys
    order = np.argsort(keys, axis, kind="stable")[(slice(None),) * axis + (slice(k),)]
    values = np.take_along_axis(x, order, axis) if x.size else order.astype(x.dtype)
    return values, as_indices(order, indices_dtype)


@kernel((ge.ArgMaxV2, ge.ArgMaxD, ge.ArgMin), dtypes.REAL | dtypes.BOOL)
def position_of_extreme(
    x: Array, dimension: int, *, node: ge.Node, dtype: ge.DataType
) -> Array:
    keys, is_min = widened(x), isinstance(node, ge.ArgMin)
    if keys.dtype.kind == "f":
        # A NaN never wins a comparison, where numpy lets it win all.
        limits = np.finfo(keys.dtype)
        keys = np.fmin(keys, limits.max) if is_min else np.fmax(keys, limits.min)
    return as_indices((keys.argmin if is_min else keys.argmax)(dimension), dtype)


@kernel(ge.MapIndex, frozenset([ge.DataType.INT32]))
def map_index(x: Array, data_seq: Array) -> Array:
    rows = np.flatnonzero((data_seq.reshape(-1, x.size) == x).all(axis=1))
    return np.array(rows[0] if rows.size else -1, np.int32)
