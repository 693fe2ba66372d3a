"""Ops that cut parts out of a tensor."""

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import Dims
from xdsl_ge.interpreters.kernels.parameters import Ints
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.patterns.definition import lowers
from xdsl_ge.transforms.lowering.tensors import Tensor


@lowers(ge.Split, ge.SplitV, reads="x split_dim")
def split(x: Tensor, axis: int, *, result_shapes: list[Dims]) -> list[Tensor]:
    return tn.split(x, [shape[axis] for shape in result_shapes], axis)


@lowers(ge.Unpack)
def unpack_slices(x: Tensor, *, axis: int, result_shape: Dims) -> list[Tensor]:
    parts = tn.split(x, [1] * x.shape[axis], axis)
    return [tn.reshape(part, result_shape) for part in parts]


@lowers(ge.Slice)
def slice_of(x: Tensor, offsets: Tensor, *, result_shape: Dims) -> Tensor:
    """An offset that is known only at run time is clamped."""
    starts: list[int | Tensor] = []
    for axis, known in enumerate(offsets.elements or [None] * x.rank):
        if known is None:
            offset = tn.row(tn.reshape(offsets, [x.rank]), axis)
            given = tn.converted(offset, ge.DataType.INT64)
            starts.append(tn.clip(given, 0, x.shape[axis] - result_shape[axis]))
        else:
            starts.append(int(known))
    return tn.box(x, starts, result_shape)


@lowers(ge.SliceD)
def slice_d(x: Tensor, *, offsets: Ints, result_shape: Dims) -> Tensor:
    return tn.box(x, offsets, result_shape)


@lowers(ge.StridedSlice, ge.StridedSliceD)
def strided_slice(
    x: Tensor,
    begin: Ints,
    end: Ints,
    strides: Ints,
    *,
    node: ge.StridedSliceBase,
    result_shape: Dims,
) -> Tensor:
    entries = [e for e in node.subscript(begin, end, strides) if e is not None]
    slices: dict[int, slice] = {}
    for position, entry in enumerate(entries):
        # What follows the ellipsis counts from the end.
        axis = position - len(entries) * (... in entries[:position])
        if isinstance(entry, slice):
            slices[axis] = entry
        elif entry is not ...:
            slices[axis] = slice(entry, entry + 1 or None)
    return tn.reshape(tn.sliced(x, slices), result_shape)


@lowers(ge.StridedSliceV2)
def slice_axes(
    x: Tensor, begin: Ints, end: Ints, axes: Ints | None, strides: Ints | None
) -> Tensor:
    slices = map(slice, begin, end, strides or [1] * len(begin))
    sliced_axes = range(len(begin)) if axes is None else axes
    return tn.sliced(x, dict(zip(sliced_axes, slices, strict=True)))
