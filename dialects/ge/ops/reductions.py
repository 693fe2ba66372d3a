"""Ops that combine the elements along axes."""

from xdsl_ge.dialects.ge.declarations import IndexInput, Input, Ints, Output
from xdsl_ge.dialects.ge.ops.compute import Compute


class Cumsum(Compute):
    x: Input
    axis: IndexInput
    y: Output
    exclusive: bool = False
    reverse: bool = False


class ReduceAll(Compute):
    x: Input
    axes: IndexInput
    y: Output
    keep_dims: bool = False


class ReduceAny(Compute):
    x: Input
    axes: IndexInput
    y: Output
    keep_dims: bool = False


class ReduceMax(Compute):
    x: Input
    axes: IndexInput
    y: Output
    keep_dims: bool = False
    noop_with_empty_axes: bool = True


class ReduceMean(Compute):
    x: Input
    axes: IndexInput
    y: Output
    keep_dims: bool = False
    noop_with_empty_axes: bool = True


class ReduceMin(Compute):
    x: Input
    axes: IndexInput
    y: Output
    keep_dims: bool = False
    noop_with_empty_axes: bool = True


class ReduceProd(Compute):
    x: Input
    axes: IndexInput
    y: Output
    keep_dims: bool = False
    noop_with_empty_axes: bool = True


class ReduceSum(Compute):
    x: Input
    axes: IndexInput
    y: Output
    keep_dims: bool = False
    noop_with_empty_axes: bool = True


class ReduceSumD(Compute):
    x: Input
    y: Output
    axes: Ints
    keep_dims: bool = False


class SoftmaxV2(Compute):
    x: Input
    y: Output
    axes: Ints = (-1,)
    half_to_float: bool = False
