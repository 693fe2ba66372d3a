"""Ops that ask for a shape, give data another one, or make a tensor from one."""

from xdsl_ge.dialects.ge.declarations import (
    IndexInput,
    Input,
    Ints,
    OtherInput,
    Output,
    TypeAsInt,
)
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.ops.compute import Compute, View


class BroadcastArgs(Compute):
    x1: Input
    x2: Input
    y: Output


class BroadcastGradientArgs(Compute):
    x1: Input
    x2: Input
    y1: Output
    y2: Output


class BroadcastTo(Compute):
    x: Input
    shape: IndexInput
    y: Output


class ConcatOffset(Compute):
    concat_dim: IndexInput
    x: list[Input]
    y: list[Output]
    N: int


class ExpandDims(View):
    x: Input
    axis: IndexInput
    y: Output


class Fill(Compute):
    dims: IndexInput
    value: Input
    y: Output


class Range(Compute):
    start: Input
    limit: Input
    delta: Input
    y: Output
    is_closed: bool = False


class Rank(Compute):
    x: Input
    y: Output


class Reshape(View):
    x: Input
    shape: IndexInput | None
    y: Output
    axis: int = 0
    num_axes: int = -1


class Shape(Compute):
    x: Input
    y: Output
    dtype: TypeAsInt = DataType.INT32


class ShapeN(Compute):
    x: list[OtherInput]
    y: list[Output]
    dtype: TypeAsInt = DataType.INT32


class Size(Compute):
    x: Input
    y: Output
    dtype: TypeAsInt = DataType.INT32


class Squeeze(View):
    x: Input
    y: Output
    axis: Ints = ()


class Unsqueeze(View):
    x: Input
    y: Output
    axes: Ints = ()
