"""Ops that reshape, repeat, reorder, join, cut and pad tensors."""

from collections.abc import Sequence

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import Dims, require
from xdsl_ge.interpreters.kernels.arranging import NUMPY_PAD_MODES
from xdsl_ge.interpreters.kernels.parameters import Ints
from xdsl_ge.transforms.lowering.patterns.definition import lowers
from xdsl_ge.transforms.lowering.tensors.functions import clip, converted
from xdsl_ge.transforms.lowering.tensors.movement import (
    box,
    concatenate,
    cut,
    only_element,
    pad,
    reshape,
    row,
    sliced,
    split,
    stack,
    take,
    transpose,
)
from xdsl_ge.transforms.lowering.tensors.tensor import Tensor, broadcast_to, positions


@lowers(ge.Reshape, ge.Flatten, ge.ExpandDims)
@lowers(ge.Squeeze, ge.SqueezeV3, ge.Unsqueeze, ge.UnsqueezeV3)
def view(x: Tensor, *, result_shape: Dims) -> Tensor:
    return reshape(x, result_shape)


@lowers(ge.BroadcastTo, ge.Expand)
def expand(x: Tensor, *, result_shape: Dims) -> Tensor:
    return broadcast_to(x, result_shape)


@lowers(ge.Fill)
def fill(dims: Tensor, value: Tensor, *, result_shape: Dims) -> Tensor:
    return broadcast_to(only_element(value, "value"), result_shape)


@lowers(ge.Range)
def range_of(
    start: Tensor, limit: Tensor, delta: Tensor, *, result_shape: Dims
) -> Tensor:
    steps = converted(positions(result_shape)[0], start.dtype)
    return steps * only_element(delta, "delta") + only_element(start, "start")


@lowers(ge.Tile)
def tile(x: Tensor, *, result_shape: Dims) -> Tensor:
    pairs = list(zip(result_shape, x.shape, strict=True))
    spread = reshape(x, [n for size in x.shape for n in (1, size)])
    copies = tuple(n for whole, size in pairs for n in (whole // size, size))
    return reshape(broadcast_to(spread, copies), result_shape)


@lowers(ge.Transpose)
def permute(x: Tensor, perm: Ints) -> Tensor:
    return transpose(x, perm)


@lowers(ge.TransposeD)
def permute_d(x: Tensor, *, perm: Ints) -> Tensor:
    return transpose(x, perm)


@lowers(ge.ReverseV2)
def reverse(x: Tensor, axis: Ints) -> Tensor:
    return sliced(x, dict.fromkeys(axis, slice(None, None, -1)))


# Joining


@lowers(ge.ConcatV2)
def concat_v2(x: list[Tensor], concat_dim: int) -> Tensor:
    return concatenate(x, concat_dim)


@lowers(ge.Concat)
def concat(concat_dim: int, x: list[Tensor]) -> Tensor:
    return concatenate(x, concat_dim)


@lowers(ge.ConcatD, ge.ConcatV2D)
def concat_d(x: list[Tensor], *, concat_dim: int) -> Tensor:
    return concatenate(x, concat_dim)


@lowers(ge.Pack)
def pack_slices(x: list[Tensor], *, axis: int) -> Tensor:
    return stack(x, axis)


# Cutting


@lowers(ge.Split)
def split_evenly(
    split_dim: int, x: Tensor, *, result_shapes: list[Dims]
) -> list[Tensor]:
    return split(x, [shape[split_dim] for shape in result_shapes], split_dim)


@lowers(ge.SplitV)
def split_v(
    x: Tensor, sizes: Tensor, split_dim: int, *, result_shapes: list[Dims]
) -> list[Tensor]:
    return split_evenly(split_dim, x, result_shapes=result_shapes)


@lowers(ge.Unpack)
def unpack_slices(x: Tensor, *, axis: int, result_shape: Dims) -> list[Tensor]:
    return [reshape(part, result_shape) for part in split(x, [1] * x.shape[axis], axis)]


@lowers(ge.Slice)
def slice_of(x: Tensor, offsets: Tensor, *, result_shape: Dims) -> Tensor:
    """An offset that is known only at run time is clamped."""
    starts: list[int | Tensor] = []
    for axis, known in enumerate(offsets.elements or [None] * x.rank):
        if known is None:
            given = converted(row(reshape(offsets, [x.rank]), axis), ge.DataType.INT64)
            starts.append(clip(given, 0, x.shape[axis] - result_shape[axis]))
        else:
            starts.append(int(known))
    return box(x, starts, result_shape)


@lowers(ge.SliceD)
def slice_d(x: Tensor, *, offsets: Ints, result_shape: Dims) -> Tensor:
    return box(x, offsets, result_shape)


@lowers(ge.StridedSlice)
def strided_slice(
    x: Tensor,
    begin: Ints,
    end: Ints,
    strides: Ints,
    *,
    node: ge.StridedSliceBase,
    result_shape: Dims,
) -> Tensor:
    entries = [
        entry for entry in node.subscript(begin, end, strides) if entry is not None
    ]
    slices: dict[int, slice] = {}
    for position, entry in enumerate(entries):
        # What follows the ellipsis counts from the end.
        axis = position - len(entries) * (... in entries[:position])
        if entry is not ...:
            slices[axis] = (
                entry if isinstance(entry, slice) else slice(entry, entry + 1 or None)
            )
    return reshape(sliced(x, slices), result_shape)


@lowers(ge.StridedSliceD)
def strided_slice_d(x: Tensor, *, node: ge.StridedSliceD, result_shape: Dims) -> Tensor:
    bounds = node.begin, node.end, node.strides
    return strided_slice(x, *bounds, node=node, result_shape=result_shape)


@lowers(ge.StridedSliceV2)
def slice_axes(
    x: Tensor, begin: Ints, end: Ints, axes: Ints | None, strides: Ints | None
) -> Tensor:
    slices = map(slice, begin, end, strides or [1] * len(begin))
    return sliced(
        x, dict(zip(range(len(begin)) if axes is None else axes, slices, strict=True))
    )


# Padding


def _pairs(amounts: Ints) -> list[tuple[int, int]]:
    return list(zip(amounts[::2], amounts[1::2], strict=True))


def _pad_with_own(x: Tensor, pads: Sequence[tuple[int, int]], mode: str) -> Tensor:
    require(mode in NUMPY_PAD_MODES, f"mode {mode!r} is not implemented")
    x = cut(x, pads)
    require(x.size, f"mode {mode!r} has no elements to repeat")
    for axis, pair in enumerate(pads):
        if max(pair) > 0:
            picks = np.pad(
                np.arange(x.shape[axis]), np.maximum(pair, 0), NUMPY_PAD_MODES[mode]
            )
            x = take(x, axis, picks)
    return x


@lowers(ge.Pad)
def pad_with_zeros(x: Tensor, paddings: Ints) -> Tensor:
    return pad(x, _pairs(paddings))


@lowers(ge.PadV2)
def pad_v2(x: Tensor, paddings: Ints, constant_values: Tensor) -> Tensor:
    return pad(x, _pairs(paddings), only_element(constant_values, "constant_values"))


@lowers(ge.MirrorPad)
def mirror_pad(x: Tensor, paddings: Ints, *, mode: str) -> Tensor:
    require(mode in ("REFLECT", "SYMMETRIC"), f"mode {mode!r} is not implemented")
    return _pad_with_own(x, _pairs(paddings), mode.lower())


@lowers(ge.PadV3)
def pad_v3(
    x: Tensor, paddings: Ints, constant_values: Tensor | None, *, node: ge.PadV3
) -> Tensor:
    if node.mode != "constant":
        return _pad_with_own(x, node.pairs(paddings), node.mode)
    filler = only_element(constant_values, "constant_values") if constant_values else 0
    return pad(x, node.pairs(paddings), filler)
