"""Ops that ask for a shape, or make a tensor from one."""

import math
from itertools import accumulate

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array, ge_type
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, axis_of, broadcast, require
from xdsl_ge.dialects.limits import MAX_RANK
from xdsl_ge.interpreters.kernels.checks import as_indices, reserve, scalar
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import ANY, FLOATS, INDICES
from xdsl_ge.interpreters.kernels.parameters import Anything, Ints

# Shapes as values


@kernel(ge.Shape, ANY)
def shape_of(x: Array, *, dtype: ge.DataType) -> Array:
    return as_indices(x.shape, dtype)


@kernel(ge.ShapeN, ANY)
def shape_n(x: list[Anything], *, dtype: ge.DataType) -> list[Array]:
    return [shape_of(each, dtype=dtype) for each in x]


@kernel(ge.Size, ANY)
def size(x: Array, *, dtype: ge.DataType) -> Array:
    return as_indices(x.size, dtype)


@kernel(ge.Rank, ANY)
def rank(x: Array) -> Array:
    return np.array(x.ndim, np.int32)


def _dimensions(x: Array) -> list[int]:
    require(x.size <= MAX_RANK, f"a shape cannot be {list(x.shape)}")
    require((x >= 0).all(), f"the shape {x.tolist()} has a negative dimension")
    return x.tolist()


@kernel(ge.BroadcastArgs, INDICES)
def broadcast_args(x1: Array, x2: Array) -> Array:
    return np.array(broadcast(_dimensions(x1), _dimensions(x2)), x1.dtype)


@kernel(ge.BroadcastGradientArgs, INDICES)
def broadcast_gradient_args(x1: Array, x2: Array) -> list[Array]:
    """For each shape, the axes over which a gradient is summed to get back to it."""
    shapes = _dimensions(x1), _dimensions(x2)
    rank = len(broadcast(*shapes))
    if shapes[0] == shapes[1]:
        return [np.empty(0, x1.dtype)] * 2
    padded = [np.array([1] * (rank - len(shape)) + shape) for shape in shapes]
    return [np.flatnonzero(shape == 1).astype(x1.dtype) for shape in padded]


@kernel(ge.ConcatOffset, INDICES)
def concat_offset(concat_dim: int, x: list[Array]) -> list[Array]:
    shapes = [_dimensions(shape) for shape in x]
    axis = axis_of(concat_dim, len(shapes[0]))
    others = {(*shape[:axis], *shape[axis + 1 :]) for shape in shapes}
    require(len(others) == 1, f"the shapes differ in more than axis {axis}")
    offsets = np.zeros((len(x), len(shapes[0])), np.int64)
    offsets[1:, axis] = list(accumulate(shape[axis] for shape in shapes[:-1]))
    return list(as_indices(offsets, ge_type(x[0].dtype)))


# Tensors from shapes


@kernel(ge.Fill, ANY)
def fill(dims: Ints, value: Array) -> Array:
    return np.broadcast_to(scalar(value, "value"), dims)


@kernel(ge.Range, INDICES | FLOATS)
def range_of(start: Array, limit: Array, delta: Array, *, result_shape: Dims) -> Array:
    start, limit = scalar(start, "start"), scalar(limit, "limit")
    delta, (count,) = scalar(delta, "delta"), result_shape
    if count == DYNAMIC:
        # The shape rule cannot round as 16-bit floats do.
        steps = float(np.abs((limit - start) / delta))
        require(math.isfinite(steps), "the range has no end")
        count = math.ceil(steps)
    reserve([count], start.dtype)
    result = np.arange(count, dtype=start.dtype if start.itemsize > 2 else np.int32)
    result = result.astype(start.dtype, copy=False)
    result *= delta
    result += start
    return result


@kernel((ge.BroadcastTo, ge.Expand), ANY)
def expand(x: Array, shape: Ints, *, result_shape: Dims) -> Array:
    return np.broadcast_to(x, result_shape)


@kernel(ge.EnsureShape, ANY, ignores="shape")
def ensure_shape(x: Array) -> Array:
    return x


@kernel(ge.LinSpace, FLOATS)
def evenly_spaced(start: Array, stop: Array, num: int) -> Array:
    ends = float(scalar(start, "start")), float(scalar(stop, "stop"))
    return np.linspace(*ends, num, dtype=start.dtype)
