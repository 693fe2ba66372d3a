"""Ops that ask for a shape, compute with shapes, or make a tensor from one."""

import math
from array import array
from collections.abc import Sequence
from typing import Any

from xdsl_ge.dialects.ge import declarations
from xdsl_ge.dialects.ge import tensor_info as ti
from xdsl_ge.dialects.ge.declarations import IndexInput, Input, Ints, OtherInput, Output
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.ops.compute import Compute, Movement
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, TensorInfo, require, show


class ShapeQuery(Compute, abstract=True):
    """Reads the shape of its input, and none of the elements."""

    def infer_dtype(self, *_: Any) -> DataType:
        return self.attribute_or("dtype", DataType.INT32)


def _shape_of_shape(x: TensorInfo) -> Dims:
    return (DYNAMIC if x.shape is None else x.rank,)


def _as_elements(sizes: Sequence[int]) -> list[ti.Element]:
    return [None if size == DYNAMIC else size for size in sizes]


class Shape(ShapeQuery):
    """The dimensions of `x`, as a vector."""

    x: OtherInput
    y: Output
    dtype: declarations.TypeAsInt = DataType.INT32

    def infer_shape(self, x: TensorInfo) -> Dims:
        return _shape_of_shape(x)

    def infer_elements(self, x: TensorInfo) -> dict[int, list[ti.Element]]:
        return {} if x.shape is None else {0: _as_elements(x.shape)}


class ShapeN(ShapeQuery):
    """The dimensions of each input."""

    x: list[OtherInput]
    y: list[Output]
    dtype: declarations.TypeAsInt = DataType.INT32

    def infer_shape(self, x: list[TensorInfo]) -> list[Dims]:
        require(self.output_count == len(x), "it needs an output for each input")
        return list(map(_shape_of_shape, x))

    def infer_elements(self, x: list[TensorInfo]) -> dict[int, list[ti.Element]]:
        shapes = enumerate(each.shape for each in x)
        return {port: _as_elements(dims) for port, dims in shapes if dims is not None}


class Size(ShapeQuery):
    """The number of elements of `x`."""

    x: OtherInput
    y: Output
    dtype: declarations.TypeAsInt = DataType.INT32

    def infer_shape(self, x: TensorInfo) -> Dims:
        return ()

    def infer_elements(self, x: TensorInfo) -> dict[int, list[ti.Element]]:
        return {0: _as_elements([x.size])}


class Rank(ShapeQuery):
    """The number of dimensions of `x`."""

    x: OtherInput
    y: Output

    def infer_shape(self, x: TensorInfo) -> Dims:
        return ()

    def infer_elements(self, x: TensorInfo) -> dict[int, list[ti.Element]]:
        return {0: _as_elements(_shape_of_shape(x))}


class BroadcastArgs(Compute):
    """The shape to which two shapes broadcast."""

    x1: Input
    x2: Input
    y: Output

    def infer_shape(self, x1: TensorInfo, x2: TensorInfo) -> Dims:
        lengths = x1.dims_of_rank(1, "x1") + x2.dims_of_rank(1, "x2")
        return (DYNAMIC if DYNAMIC in lengths else max(lengths),)


class BroadcastGradientArgs(Compute):
    """For each of two shapes, the axes along which it is broadcast to the other."""

    x1: Input
    x2: Input
    y1: Output
    y2: Output

    def infer_shape(self, x1: TensorInfo, x2: TensorInfo) -> Dims:
        x1.dims_of_rank(1, "x1")
        x2.dims_of_rank(1, "x2")
        return ti.dynamic_dims(1)


class ConcatOffset(Compute):
    """Where tensors of these shapes start in their concatenation."""

    concat_dim: IndexInput
    x: list[Input]
    y: list[Output]
    N: int

    def infer_shape(self, concat_dim: TensorInfo, x: list[TensorInfo]) -> list[Dims]:
        require(x, "it needs at least one shape")
        return [ti.same_shape(*[each.dims_of_rank(1, "x") for each in x])] * len(x)


class BroadcastTo(Movement):
    """Repeats `x` along new axes and those of size 1, until it has the shape."""

    x: Input
    shape: IndexInput
    y: Output

    def infer_shape(self, x: TensorInfo, shape: TensorInfo) -> Dims:
        wanted, given = shape.as_shape(), x.shape or ()
        # A dimension that may be 1 says nothing about the result.
        fixed = [DYNAMIC if size == 1 else size for size in given]
        least = (*ti.dynamic_dims(len(wanted) - len(given)), *fixed)
        problem = f"the shape {show(given)} does not broadcast to {show(wanted)}"
        require(ti.may_be_equal(least, wanted), problem)
        return ti.same_shape(least, wanted)


class Fill(Movement):
    """A tensor of the shape `dims`, in which each element is `value`."""

    dims: IndexInput
    value: Input
    y: Output

    def infer_shape(self, dims: TensorInfo, value: TensorInfo) -> Dims:
        return dims.as_shape()


def _as_float32(number: float) -> float:
    return array("f", [number])[0]


class Range(Compute):
    """The numbers from `start` up to `limit`, in steps of `delta`."""

    start: Input
    limit: Input
    delta: Input
    y: Output
    is_closed: bool = False

    size_inputs = ("start", "limit", "delta")

    def infer_shape(
        self, start: TensorInfo, limit: TensorInfo, delta: TensorInfo
    ) -> Dims:
        first, last, step = (each.partial_item for each in (start, limit, delta))
        require(step != 0, "delta is 0")
        if first is None or last is None or step is None or self.is_closed:
            return ti.dynamic_dims(1)
        leads_there = first <= last if step > 0 else first >= last
        require(leads_there, f"steps of {step} do not lead from {first} to {last}")
        if start.dtype.is_integer:
            return (-((first - last) // step),)
        # The count is computed in the element type, whose rounding can change it.
        if start.dtype is DataType.FLOAT:
            steps = _as_float32(_as_float32(last - first) / step)
        elif start.dtype is DataType.DOUBLE:
            steps = (last - first) / step
        else:
            return ti.dynamic_dims(1)
        require(math.isfinite(steps), "the range has no end")
        return (math.ceil(steps),)


class Expand(Movement):
    """Broadcasts `x` with a shape. Unlike in BroadcastTo, a 1 there keeps any size."""

    x: Input
    shape: IndexInput
    y: Output

    def infer_shape(self, x: TensorInfo, shape: TensorInfo) -> Dims:
        return ti.broadcast(x.dims, shape.as_shape())


class EnsureShape(Movement):
    """Gives its input, and fails unless that fits `shape`. [-2] is any shape."""

    input_: Input
    output: Output
    shape: Ints

    def infer_shape(self, x: TensorInfo) -> Dims:
        if self.shape == (-2,):
            return x.dims
        return self.shape if x.shape is None else ti.same_shape(x.shape, self.shape)


class LinSpace(Compute):
    """`num` evenly spaced numbers, from `start` to `stop`."""

    start: Input
    stop: Input
    num: IndexInput
    output: Output

    def infer_shape(self, start: TensorInfo, stop: TensorInfo, num: TensorInfo) -> Dims:
        return num.as_shape() if num.size == 1 else (DYNAMIC,)
