"""Ops that read or write at positions that another tensor gives."""

import math

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.tensor_info import Dims, implemented, require
from xdsl_ge.interpreters.kernels.checks import in_range, scalar, zeros
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import ANY, BOOL, INDICES, NUMBERS
from xdsl_ge.interpreters.kernels.parameters import Indices, Ints


def _checked(indices: Array, size: int, counts_from_end: bool) -> Array:
    """In the type that numpy indexes with."""
    in_range(indices, size, -size if counts_from_end else 0)
    return indices.astype(np.int64, copy=False)


@kernel((ge.Gather, ge.GatherV2), ANY, ignores="validate_indices")
def gather(
    x: Array,
    indices: Indices,
    axis: int | None = None,
    *,
    batch_dims: int,
    negative_index_support: bool,
    result_shape: Dims,
) -> Array:
    if 0 in result_shape:
        return np.zeros(result_shape, x.dtype)
    axis = len(indices.shape[:batch_dims]) if axis is None else axis % x.ndim
    indices = _checked(indices, x.shape[axis], negative_index_support)
    if not batch_dims:
        return x.take(indices, axis)
    batches = math.prod(indices.shape[:batch_dims])
    rows = x.reshape(batches, -1, x.shape[axis], math.prod(x.shape[axis + 1 :]))
    picked = rows[np.arange(batches)[:, None], :, indices.reshape(batches, -1)]
    return picked.swapaxes(1, 2).reshape(result_shape)


@kernel(ge.MatrixBandPart, ANY)
def band_part(x: Array, num_lower: int, num_upper: int) -> Array:
    x = x if num_lower < 0 else np.triu(x, -num_lower)
    return x if num_upper < 0 else np.tril(x, num_upper)


def _positions(indices: Array, shape: Dims, counts_from_end: bool = False) -> Array:
    """Rows of coordinates as numbers of slices."""
    positions = np.broadcast_to(np.int64(0), indices.shape[:-1])
    for axis, size in enumerate(shape[: indices.shape[-1]]):
        coordinates = _checked(indices[..., axis], size, counts_from_end)
        positions = positions * size + coordinates % size
    return positions


@kernel(ge.GatherNd, ANY)
def gather_nd(x: Array, indices: Indices, *, negative_index_support: bool) -> Array:
    positions = _positions(indices, x.shape, negative_index_support)
    require(x.size or not positions.size, "there is nothing to gather from")
    depth = indices.shape[-1]
    return x.reshape(math.prod(x.shape[:depth]), *x.shape[depth:])[positions]


def _add_slices(result: Array, positions: Array, slices: Array) -> None:
    if slices.size:
        # As matrices, since `np.add.at` crashes above rank 32.
        rows = slices.reshape(positions.size, -1)
        np.add.at(result.reshape(-1, rows.shape[1]), positions.reshape(-1), rows)


@kernel(ge.ScatterNd, NUMBERS | BOOL, widens=True)
def scatter_nd(indices: Indices, x: Array, shape: Ints) -> Array:
    result = np.zeros(shape, x.dtype)
    positions = _positions(indices[:, None] if indices.ndim == 1 else indices, shape)
    is_idle = not indices.size and not x.size
    require(is_idle or (result.size and indices.size), "there is nowhere to scatter to")
    _add_slices(result, positions, x)
    return result


@kernel(ge.UnsortedSegmentSum, NUMBERS, widens=True)
def unsorted_segment_sum(
    x: Array, segment_ids: Indices, num_segments: int, *, result_shape: Dims
) -> Array:
    result = np.zeros(result_shape, x.dtype)
    is_kept = segment_ids >= 0
    in_range(segment_ids[is_kept], num_segments)
    _add_slices(result, segment_ids[is_kept], x[is_kept])
    return result


@kernel(ge.OneHot, ANY)
def one_hot(
    x: Indices,
    depth: int,
    on_value: Array,
    off_value: Array,
    *,
    axis: int,
    result_shape: Dims,
) -> Array:
    """An index out of range turns nothing on."""
    result = np.full(result_shape, scalar(off_value, "off_value"))
    rows, indices = np.moveaxis(result, axis, -1)[None], x[None]
    places = np.nonzero((indices >= 0) & (indices < depth))
    rows[(*places, indices[places])] = scalar(on_value, "on_value")
    return result


@kernel(ge.InvertPermutation, INDICES)
def invert_permutation(x: Array) -> Array:
    in_range(x, x.size)
    inverse = np.full_like(x, -1)
    inverse[x] = np.arange(x.size)
    require((inverse >= 0).all(), "x is no permutation: it repeats an index")
    return inverse


@kernel(ge.DynamicPartition, ANY)
def dynamic_partition(x: Array, partitions: Indices, *, node: ge.Node) -> list[Array]:
    rows = x.reshape(partitions.size, *x.shape[partitions.ndim :])
    in_range(partitions, node.output_count)
    order = np.argsort(partitions, axis=None, kind="stable")
    starts = np.searchsorted(partitions.reshape(-1)[order], range(1, node.output_count))
    return np.split(rows[order], starts)


@kernel(ge.DynamicStitch, ANY)
def dynamic_stitch(indices: list[Indices], x: list[Array]) -> Array:
    """The last slice for an index wins, and one that no index names is zero."""
    rest = x[0].shape[indices[0].ndim :]
    flat = np.concatenate([each.reshape(-1).astype(np.int64) for each in indices])
    result = zeros((int(flat.max(initial=-1)) + 1, *rest), x[0].dtype)
    in_range(flat, len(result))
    sizes = (each.size for each in indices)
    rows = np.concatenate([y.reshape(n, *rest) for y, n in zip(x, sizes, strict=True)])
    # numpy does not promise which of two assignments to one place comes last.
    places, last = np.unique(flat[::-1], return_index=True)
    result[places] = rows[::-1][last]
    return result


_REDUCTIONS = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


def _element_places(x: Array, indices: Array, axis: int) -> tuple[Array, ...]:
    """The coordinates in `x` that each of the indices stands for."""
    size = x.shape[axis]
    in_range(np.where(indices < 0, indices + np.int64(size), indices), size)
    places: list[Array] = list(np.indices(indices.shape, sparse=True))
    places[axis] = indices
    return tuple(places)


@kernel(ge.GatherElements, ANY)
def gather_elements(x: Array, index: Indices, *, dim: int) -> Array:
    return x[_element_places(x, index, dim)]


@kernel(ge.ScatterElements, ANY, widens=True)
def scatter_elements(
    data: Array, indices: Indices, updates: Array, *, axis: int, reduction: str
) -> Array:
    result, places = data.copy(), _element_places(data, indices, axis)
    if reduction == "none":
        result[places] = updates
    else:
        implemented(reduction in _REDUCTIONS, f"reduction {reduction!r}")
        _REDUCTIONS[reduction].at(result, places, updates)
    return result


@kernel(ge.TensorScatterUpdate, ANY)
def scatter_update(x: Array, indices: Indices, updates: Array) -> Array:
    places = tuple(np.moveaxis(indices, -1, 0))
    require(places, "an index needs at least one coordinate")
    for coordinates, size in zip(places, x.shape, strict=False):
        in_range(coordinates, size)
    result = x.copy()
    result[places] = updates
    return result
