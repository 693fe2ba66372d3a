"""Ops that cut tensors into parts."""

from itertools import accumulate

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.tensor_info import Dims
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import ANY
from xdsl_ge.interpreters.kernels.parameters import Ints


@kernel((ge.Slice, ge.SliceD), ANY)
def slice_of(x: Array, offsets: Ints, size: Ints) -> Array:
    pairs = zip(offsets, size, strict=True)
    return x[tuple(slice(i, None if n == -1 else i + n) for i, n in pairs)]


@kernel((ge.StridedSlice, ge.StridedSliceD), ANY, ignores="*")
def strided_slice(
    x: Array, begin: Ints, end: Ints, strides: Ints, *, node: ge.StridedSliceBase
) -> Array:
    return x[tuple(node.subscript(begin, end, strides))]


@kernel((ge.Split, ge.SplitV), ANY, reads="x split_dim")
def split(x: Array, axis: int, *, result_shapes: list[Dims]) -> list[Array]:
    ends = accumulate(shape[axis] for shape in result_shapes[:-1])
    return np.split(x, list(ends), axis)


@kernel(ge.Unpack, ANY)
def unpack(x: Array, *, axis: int) -> list[Array]:
    return list(np.moveaxis(x, axis, 0))


@kernel(ge.StridedSliceV2, ANY)
def strided_slice_v2(
    x: Array, begin: Ints, end: Ints, axes: Ints | None, strides: Ints | None
) -> Array:
    index = [slice(None)] * x.ndim
    for i, axis in enumerate(range(len(begin)) if axes is None else axes):
        index[axis] = slice(begin[i], end[i], strides[i] if strides else 1)
    return x[(*index, ...)]
