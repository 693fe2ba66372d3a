"""Ops that ask for a shape, give data another one, or make a tensor from one."""

import math
from itertools import accumulate

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import (
    axes_of,
    axis_of,
    broadcast,
    require,
    same_shape,
)
from xdsl_ge.dialects.limits import MAX_RANK
from xdsl_ge.interpreters.arrays import Array, ge_type
from xdsl_ge.interpreters.kernels.checks import (
    as_indices,
    reserve,
    scalar,
)
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import (
    ANY,
    FLOATS,
    INDICES,
    is_integer,
)
from xdsl_ge.interpreters.kernels.parameters import Anything, Ints

# Shapes as values


@kernel(ge.Shape, ANY)
def shape_of(x: Array, *, dtype: ge.DataType) -> Array:
    return as_indices(x.shape, dtype)


@kernel(ge.ShapeN, ANY)
def shape_n(x: list[Anything], *, node: ge.Node, dtype: ge.DataType) -> list[Array]:
    require(node.output_count == len(x), "it needs an output for each input")
    return [shape_of(each, dtype=dtype) for each in x]


@kernel(ge.Size, ANY)
def size(x: Array, *, dtype: ge.DataType) -> Array:
    return as_indices(x.size, dtype)


@kernel(ge.Rank, ANY)
def rank(x: Array) -> Array:
    return np.array(x.ndim, np.int32)


def _dimensions(x: Array) -> list[int]:
    require(x.ndim == 1 and x.size <= MAX_RANK, f"a shape cannot be {list(x.shape)}")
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
    same_shape(*[each.shape for each in x])
    shapes = [_dimensions(shape) for shape in x]
    axis = axis_of(concat_dim, len(shapes[0]))
    others = {(*shape[:axis], *shape[axis + 1 :]) for shape in shapes}
    require(len(others) == 1, f"the shapes differ in more than axis {axis}")
    offsets = np.zeros((len(x), len(shapes[0])), np.int64)
    offsets[1:, axis] = list(accumulate(shape[axis] for shape in shapes[:-1]))
    return list(as_indices(offsets, ge_type(x[0].dtype)))


# The same elements in another shape


@kernel(ge.Reshape, ANY, has_axes=False)
def reshape(
    x: Array,
    dims: Ints | None,
    *,
    node: ge.Node,
    axis: int,
    num_axes: int,
) -> Array:
    """The new dimensions are an input, or else an attribute, or else the output's."""
    dims = node.get("shape") if dims is None else dims
    if dims is None:
        dims, axis, num_axes = node.output_desc(0).shape, 0, -1
    start = axis_of(axis, x.ndim + 1)
    end = x.ndim if num_axes == -1 else start + num_axes
    require(start <= end <= x.ndim, f"num_axes = {num_axes} is out of range")
    require(len(dims) <= MAX_RANK, f"rank {len(dims)} is over the limit of {MAX_RANK}")
    dims = (*x.shape[:start], *dims, *x.shape[end:])
    problem = f"the shape {list(x.shape)} cannot become {list(dims)}"
    require(dims.count(-1) <= 1 and min(dims, default=0) >= -1, problem)
    # Where a 0 is asked for, the zeros on both sides stay out of the sum for -1.
    have = math.prod(d for d in x.shape if d or 0 not in dims)
    missing = have // math.prod(d for d in dims if d > 0)
    dims = tuple(missing if d == -1 else d for d in dims)
    require(math.prod(dims) == x.size, problem)
    return x.reshape(dims)


@kernel(ge.ExpandDims, ANY)
def expand_dims(x: Array, axis: int) -> Array:
    return unsqueeze(x, axes=(axis,))


@kernel(ge.Unsqueeze, ANY)
def unsqueeze(x: Array, *, axes: Ints) -> Array:
    return np.expand_dims(x, axes_of(axes, x.ndim + len(axes)))


@kernel(ge.Squeeze, ANY)
def squeeze(x: Array, *, axis: Ints) -> Array:
    axes = {axis_of(each, x.ndim) for each in axis}
    for each in axes:
        require(x.shape[each] == 1, f"axis {each} has size {x.shape[each]}, not 1")
    return x.squeeze(tuple(axes) or None)


# Tensors from shapes


@kernel(ge.Fill, ANY)
def fill(dims: Ints, value: Array) -> Array:
    return broadcast_to(scalar(value, "value"), dims)


@kernel(ge.BroadcastTo, ANY)
def broadcast_to(x: Array, shape: Ints) -> Array:
    reserve(shape, x.dtype)
    require(
        broadcast(x.shape, shape) == shape,
        f"the shape {list(x.shape)} does not broadcast to {list(shape)}",
    )
    return np.broadcast_to(x, shape)


@kernel(ge.Range, INDICES | FLOATS)
def range_of(start: Array, limit: Array, delta: Array, *, is_closed: bool) -> Array:
    require(not is_closed, "is_closed = true is not implemented")
    start, limit = scalar(start, "start"), scalar(limit, "limit")
    delta = scalar(delta, "delta")
    require(delta != 0, "delta is 0")
    require(
        start <= limit if delta > 0 else start >= limit,
        f"steps of {delta} do not lead from {start} to {limit}",
    )
    if is_integer(start):
        count = -((int(start) - int(limit)) // int(delta))
    else:
        steps = float(np.abs((limit - start) / delta))
        require(math.isfinite(steps), "the range has no end")
        count = math.ceil(steps)
    reserve([count], start.dtype)
    result = np.arange(count, dtype=start.dtype if start.itemsize > 2 else np.int32)
    result = result.astype(start.dtype, copy=False)
    result *= delta
    result += start
    return result
