"""Ops that cut, join, pad and rearrange tensors."""

from itertools import accumulate, pairwise
from types import EllipsisType

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import (
    axes_of,
    axis_of,
    require,
    same_shape,
)
from xdsl_ge.interpreters.arrays import Array
from xdsl_ge.interpreters.kernels.checks import (
    reserve,
    scalar,
    zeros,
)
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import ANY
from xdsl_ge.interpreters.kernels.parameters import Indices, Ints


def _one_per_axis(name: str, values: Ints, x: Array) -> None:
    require(len(values) == x.ndim, f"{name} has length {len(values)}, not {x.ndim}")


# Rearranging


@kernel(ge.Transpose, ANY)
def transpose(x: Array, perm: Ints) -> Array:
    _one_per_axis("perm", perm, x)
    return x.transpose(axes_of(perm, x.ndim))


@kernel(ge.TransposeD, ANY)
def transpose_d(x: Array, *, perm: Ints) -> Array:
    return transpose(x, perm)


@kernel(ge.ReverseV2, ANY)
def reverse(x: Array, axis: Ints) -> Array:
    return np.flip(x, axes_of(axis, x.ndim))


@kernel(ge.Tile, ANY)
def tile(x: Array, multiples: Ints) -> Array:
    _one_per_axis("multiples", multiples, x)
    require(min(multiples, default=0) >= 0, "a multiple is negative")
    shape = [size * times for size, times in zip(x.shape, multiples, strict=True)]
    reserve(shape, x.dtype)
    return np.zeros(shape, x.dtype) if 0 in shape else np.tile(x, multiples)


# Cutting


@kernel(ge.Slice, ANY)
def slice_of(x: Array, offsets: Ints, size: Ints) -> Array:
    _one_per_axis("offsets", offsets, x)
    _one_per_axis("size", size, x)
    index: list[slice] = []
    for start, length, limit in zip(offsets, size, x.shape, strict=True):
        end = limit if length == -1 else start + length
        require(
            0 <= start <= end <= limit,
            f"the slice [{start}, {end}) is out of range [0, {limit})",
        )
        index.append(slice(start, end))
    return x[tuple(index)]


@kernel(ge.SliceD, ANY)
def slice_d(x: Array, *, offsets: Ints, size: Ints) -> Array:
    return slice_of(x, offsets, size)


@kernel(ge.StridedSlice, ANY)
def strided_slice(
    x: Array,
    begin: Ints,
    end: Ints,
    strides: Ints,
    *,
    begin_mask: int,
    end_mask: int,
    ellipsis_mask: int,
    new_axis_mask: int,
    shrink_axis_mask: int,
) -> Array:
    require(
        len(begin) == len(end) == len(strides) < 32,
        "begin, end and strides need the same length, under 32",
    )
    require(ellipsis_mask.bit_count() <= 1, "there is more than one ellipsis")
    index: list[slice | int | EllipsisType | None] = []
    for i, (first, last, step) in enumerate(zip(begin, end, strides, strict=True)):
        bit = 1 << i
        if ellipsis_mask & bit:
            index.append(...)
        elif new_axis_mask & bit:
            index.append(None)
        elif shrink_axis_mask & bit:
            require(step > 0, "an axis that is dropped needs a positive stride")
            index.append(first)
        else:
            require(step != 0, "a stride is 0")
            start = None if begin_mask & bit else first
            index.append(slice(start, None if end_mask & bit else last, step))
    return x[tuple(index)]


def _cut(x: Array, sizes: list[int], axis: int) -> list[Array]:
    bounds = pairwise(accumulate(sizes, initial=0))
    return [x[(slice(None),) * axis + (slice(*pair),)] for pair in bounds]


@kernel(ge.Split, ANY)
def split(split_dim: int, x: Array, *, node: ge.Node) -> list[Array]:
    axis, count = axis_of(split_dim, x.ndim), node.output_count
    size = x.shape[axis]
    require(count and not size % count, f"{size} does not split into {count} parts")
    return _cut(x, [size // count] * count, axis)


@kernel(ge.SplitV, ANY)
def split_v(
    x: Array,
    size_splits: Ints,
    split_dim: int,
    *,
    node: ge.Node,
) -> list[Array]:
    require(
        len(size_splits) == node.output_count,
        f"the length of size_splits must be {node.output_count}",
    )
    axis = axis_of(split_dim, x.ndim)
    require(size_splits.count(-1) <= 1, "more than one size is -1")
    rest = x.shape[axis] - sum(size for size in size_splits if size != -1)
    sizes = [rest if size == -1 else size for size in size_splits]
    require(
        min(sizes, default=0) >= 0 and sum(sizes) == x.shape[axis],
        f"the sizes do not add up to {x.shape[axis]}",
    )
    return _cut(x, sizes, axis)


@kernel(ge.Unpack, ANY)
def unpack(x: Array, *, node: ge.Node, axis: int) -> list[Array]:
    rows = np.moveaxis(x, axis_of(axis, x.ndim), 0)
    require(
        node.output_count == len(rows), f"the number of outputs must be {len(rows)}"
    )
    return list(rows)


# Joining


@kernel(ge.ConcatV2, ANY)
def concat(x: list[Array], concat_dim: int) -> Array:
    axis = axis_of(concat_dim, x[0].ndim)
    others = {(each.ndim, *each.shape[:axis], *each.shape[axis + 1 :]) for each in x}
    require(len(others) == 1, f"the shapes differ in more than axis {axis}")
    reserve([sum(each.size for each in x)], x[0].dtype)
    return np.concatenate(x, axis)


@kernel(ge.ConcatD, ANY)
def concat_d(x: list[Array], *, concat_dim: int) -> Array:
    return concat(x, concat_dim)


@kernel(ge.Pack, ANY)
def pack(x: list[Array], *, axis: int) -> Array:
    same_shape(*[each.shape for each in x])
    axis = axis_of(axis, x[0].ndim + 1)
    return concat([np.expand_dims(each, axis) for each in x], axis)


# Padding


def _padded(x: Array, paddings: Array) -> Array:
    """Zeros in the padded shape."""
    require(
        paddings.shape == (x.ndim, 2),
        f"paddings has the shape {list(paddings.shape)}, not [{x.ndim}, 2]",
    )
    require((paddings >= 0).all(), "a padding is negative")
    pairs = zip(x.shape, paddings.tolist(), strict=True)
    return zeros([size + sum(pair) for size, pair in pairs], x.dtype)


@kernel(ge.Pad, ANY)
def pad(x: Array, paddings: Indices) -> Array:
    return pad_v2(x, paddings, np.zeros((), x.dtype))


@kernel(ge.PadV2, ANY)
def pad_v2(x: Array, paddings: Indices, constant_values: Array) -> Array:
    result = _padded(x, paddings)
    result[...] = scalar(constant_values, "constant_values")
    starts = zip(paddings[:, 0].tolist(), x.shape, strict=True)
    result[tuple(slice(start, start + size) for start, size in starts)] = x
    return result


@kernel(ge.MirrorPad, ANY)
def mirror_pad(x: Array, paddings: Indices, *, mode: str) -> Array:
    require(mode in ("REFLECT", "SYMMETRIC"), f"mode {mode!r} is not implemented")
    result, reflects = _padded(x, paddings), mode == "REFLECT"
    for size, pair in zip(x.shape, paddings.tolist(), strict=True):
        require(
            max(pair) <= size - reflects,
            f"{mode} cannot pad a dimension of {size} by {max(pair)}",
        )
    if result.shape == x.shape or not result.size:
        return x.reshape(result.shape)
    return np.pad(x, paddings.tolist(), "reflect" if reflects else "symmetric")
