"""Ops that read or write at positions that another tensor gives."""

import math

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import (
    axis_of,
    require,
)
from xdsl_ge.interpreters.arrays import Array
from xdsl_ge.interpreters.kernels.checks import (
    in_range,
    reserve,
    scalar,
    zeros,
)
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import ANY, BOOL, INDICES, NUMBERS
from xdsl_ge.interpreters.kernels.parameters import Indices, Ints


def _slice_shape(x: Array, indices: Array) -> tuple[int, ...]:
    """The shape of what `x` holds for each index."""
    require(
        x.shape[: indices.ndim] == indices.shape,
        f"the shape {list(x.shape)} does not start with {list(indices.shape)}",
    )
    return x.shape[indices.ndim :]


@kernel(ge.GatherV2, ANY)
def gather(x: Array, indices: Indices, axis: int, *, batch_dims: int) -> Array:
    axis = axis_of(axis, x.ndim)
    batch = batch_dims + indices.ndim if batch_dims < 0 else batch_dims
    require(
        0 <= batch <= min(axis, indices.ndim)
        and x.shape[:batch] == indices.shape[:batch],
        f"batch_dims = {batch_dims} does not fit the shapes",
    )
    before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    shape = (*before, *indices.shape[batch:], *after)
    reserve(shape, x.dtype)
    if 0 in shape:
        return np.zeros(shape, x.dtype)
    in_range(indices, size)
    batches = math.prod(before[:batch])
    rows = x.reshape(batches, -1, size, math.prod(after))
    picked = rows[np.arange(batches)[:, None], :, indices.reshape(batches, -1)]
    return picked.swapaxes(1, 2).reshape(shape)


def _positions(indices: Array, shape: tuple[int, ...]) -> tuple[Array, tuple[int, ...]]:
    """Rows of coordinates as numbers of slices, and the shape of such a slice."""
    require(
        indices.ndim > 0 and indices.shape[-1] <= len(shape),
        f"indices of shape {list(indices.shape)} cannot index rank {len(shape)}",
    )
    depth = indices.shape[-1]
    if not depth:
        return np.broadcast_to(np.int8(0), indices.shape[:-1]), shape
    positions = np.zeros(indices.shape[:-1], np.int64)
    for axis, size in enumerate(shape[:depth]):
        in_range(indices[..., axis], size)
        positions = positions * size + indices[..., axis].astype(np.int64)
    return positions, shape[depth:]


@kernel(ge.GatherNd, ANY)
def gather_nd(x: Array, indices: Indices) -> Array:
    require(x.ndim > 0, "x is a scalar")
    positions, rest = _positions(indices, x.shape)
    require(x.size or not positions.size, "there is nothing to gather from")
    reserve((*positions.shape, *rest), x.dtype)
    return x.reshape(math.prod(x.shape[: x.ndim - len(rest)]), *rest)[positions]


def _add_slices(result: Array, positions: Array, slices: Array) -> None:
    if slices.size:
        # As matrices, since `np.add.at` crashes above rank 32.
        rows = slices.reshape(positions.size, -1)
        np.add.at(result.reshape(-1, rows.shape[1]), positions.reshape(-1), rows)


@kernel(ge.ScatterNd, NUMBERS | BOOL)
def scatter_nd(indices: Indices, x: Array, shape: Ints) -> Array:
    """Updates of one position add up."""
    result = zeros(shape, x.dtype)
    require(shape, "the result is a scalar")
    positions, rest = _positions(
        indices[:, None] if indices.ndim == 1 else indices, shape
    )
    require(
        _slice_shape(x, positions) == rest,
        f"updates of shape {list(x.shape)} do not fit slices of {list(rest)}",
    )
    is_idle = not indices.size and not x.size
    require(is_idle or (result.size and indices.size), "there is nowhere to scatter to")
    _add_slices(result, positions, x)
    return result


@kernel(ge.UnsortedSegmentSum, NUMBERS)
def unsorted_segment_sum(x: Array, segment_ids: Indices, num_segments: int) -> Array:
    """A negative id drops its data."""
    result = zeros((num_segments, *_slice_shape(x, segment_ids)), x.dtype)
    is_kept = segment_ids >= 0
    in_range(segment_ids[is_kept], num_segments)
    _add_slices(result, segment_ids[is_kept], x[is_kept])
    return result


@kernel(ge.OneHot, ANY)
def one_hot(
    x: Indices, depth: int, on_value: Array, off_value: Array, *, axis: int
) -> Array:
    """An index out of range turns nothing on."""
    require(axis >= -1, f"axis {axis} is out of range")
    axis = axis_of(axis, x.ndim + 1)
    result = zeros((*x.shape[:axis], depth, *x.shape[axis:]), on_value.dtype)
    result[...] = scalar(off_value, "off_value")
    rows, indices = np.moveaxis(result, axis, -1)[None], x[None]
    places = np.nonzero((indices >= 0) & (indices < depth))
    rows[(*places, indices[places])] = scalar(on_value, "on_value")
    return result


@kernel(ge.InvertPermutation, INDICES)
def invert_permutation(x: Array) -> Array:
    require(x.ndim == 1, f"x is no vector: {list(x.shape)}")
    in_range(x, x.size)
    inverse = np.full_like(x, -1)
    inverse[x] = np.arange(x.size)
    require((inverse >= 0).all(), "x is no permutation: it repeats an index")
    return inverse


@kernel(ge.DynamicPartition, ANY)
def dynamic_partition(x: Array, partitions: Indices, *, node: ge.Node) -> list[Array]:
    rows = x.reshape(partitions.size, *_slice_shape(x, partitions))
    in_range(partitions, node.output_count)
    order = np.argsort(partitions, axis=None, kind="stable")
    starts = np.searchsorted(partitions.reshape(-1)[order], range(1, node.output_count))
    return np.split(rows[order], starts)


@kernel(ge.DynamicStitch, ANY)
def dynamic_stitch(indices: list[Indices], x: list[Array]) -> Array:
    """The last slice for an index wins, and one that no index names is zero."""
    shapes = set(map(_slice_shape, x, indices))
    require(len(shapes) == 1, "the slices differ in shape")
    (rest,) = shapes
    flat = np.concatenate([each.reshape(-1).astype(np.int64) for each in indices])
    result = zeros((int(flat.max(initial=-1)) + 1, *rest), x[0].dtype)
    in_range(flat, len(result))
    sizes = (each.size for each in indices)
    rows = np.concatenate([y.reshape(n, *rest) for y, n in zip(x, sizes, strict=True)])
    # numpy does not promise which of two assignments to one place comes last.
    places, last = np.unique(flat[::-1], return_index=True)
    result[places] = rows[::-1][last]
    return result
