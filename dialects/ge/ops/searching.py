"""Ops that look for elements."""

from typing import Any

from xdsl_ge.dialects.ge import declarations
from xdsl_ge.dialects.ge import tensor_info as ti
from xdsl_ge.dialects.ge.declarations import IndexInput, Input, OtherInput, Output
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.ops.compute import Compute
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, TensorInfo, require, show


class ArgReduction(Compute, abstract=True):
    """Gives the position of one element along an axis, which goes away."""

    y: Output
    dtype: DataType = DataType.INT64

    def infer_dtype(self, *_: Any) -> DataType:
        return self.dtype

    def infer_shape(self, x: TensorInfo, dimension: TensorInfo | None = None) -> Dims:
        given = (dimension or self.as_input("dimension")).partial_item
        axis = ti.axis_of(given or 0, x.rank)
        if given is None:
            return ti.dynamic_dims(x.rank - 1)
        require(x.dims[axis], f"axis {axis} is empty")
        return x.dims[:axis] + x.dims[axis + 1 :]


class ArgMaxV2(ArgReduction):
    """The position of the first largest element along an axis."""

    x: Input
    dimension: IndexInput


class ArgMaxD(ArgReduction):
    """ArgMaxV2, with the axis as an attribute."""

    x: Input
    dimension: int


class ArgMin(ArgReduction):
    """The position of the first smallest element along an axis."""

    x: Input
    dimension: IndexInput


class ListDiff(Compute):
    """The elements of the vector `x` that are not in `y`, and their positions."""

    x: Input
    y: Input
    out: Output
    idx: Output
    out_idx: DataType = DataType.INT32

    def infer_dtype(self, *inputs: Any) -> list[DataType]:
        return [self.data_type(inputs), self.out_idx]

    def infer_shape(self, x: TensorInfo, y: TensorInfo) -> Dims:
        x.dims_of_rank(1, "x")
        y.dims_of_rank(1, "y")
        return ti.dynamic_dims(1)


class TopKV2(Compute):
    """The `k` largest or smallest elements along an axis, and their positions."""

    x: Input
    k: IndexInput
    values: Output
    indices: Output
    sorted: bool = True
    dim: int = -1
    largest: bool = True
    indices_dtype: declarations.TypeAsInt = DataType.INT32

    def infer_dtype(self, x: TensorInfo, k: TensorInfo) -> list[DataType]:
        return [x.dtype, self.indices_dtype]

    def infer_shape(self, x: TensorInfo, k: TensorInfo) -> Dims:
        axis = ti.axis_of(self.dim, x.rank)
        if (count := k.partial_item) is None:
            return ti.with_size(x.dims, axis, DYNAMIC)
        size = x.dims[axis]
        is_in_range = count >= 0 and (count <= size or size == DYNAMIC)
        require(is_in_range, f"k = {count} is out of range for {show(x.dims)}")
        return ti.with_size(x.dims, axis, count)


class Unique(Compute):
    """The distinct elements of a vector, and where each element is among them."""

    x: Input
    y: Output
    idx: Output
    out_idx: DataType = DataType.INT32

    def infer_dtype(self, x: TensorInfo) -> list[DataType]:
        return [x.dtype, self.out_idx]

    def infer_shape(self, x: TensorInfo) -> list[Dims]:
        return [ti.dynamic_dims(1), x.dims_of_rank(1, "x")]


class UniqueWithCounts(Compute):
    """Unique, which also tells how often each distinct element occurs."""

    x: Input
    y: Output
    idx: Output
    count: Output
    out_idx: DataType

    def infer_dtype(self, x: TensorInfo) -> list[DataType]:
        return [x.dtype, self.out_idx, self.out_idx]

    def infer_shape(self, x: TensorInfo) -> list[Dims]:
        return [ti.dynamic_dims(1), x.dims_of_rank(1, "x"), ti.dynamic_dims(1)]


class Where(Compute):
    """The coordinates of the elements that are not zero, one to a row."""

    x: OtherInput
    y: Output

    def infer_dtype(self, x: TensorInfo) -> DataType:
        return DataType.INT64

    def infer_shape(self, x: TensorInfo) -> Dims:
        return DYNAMIC, DYNAMIC if x.shape is None else x.rank


class MapIndex(Compute):
    """The number of the first row of `data_seq` that equals `x`, or -1."""

    x: Input
    data_seq: Input
    level_index: OtherInput | None
    y: Output
    transpose: bool = False

    def infer_dtype(self, *_: Any) -> DataType:
        return DataType.INT32

    def infer_shape(self, x: TensorInfo, data_seq: TensorInfo, *_: Any) -> Dims:
        (width,), size = x.dims_of_rank(1, "x"), data_seq.size
        is_whole = min(width, size) < 0 or (width and size % width == 0)
        require(is_whole, f"data_seq has no whole rows of {width} elements")
        return ()
