"""Ops that cut, join, pad and reorder tensors."""

from xdsl_ge.dialects.ge.declarations import IndexInput, Input, Ints, Output
from xdsl_ge.dialects.ge.ops.compute import Compute


class ConcatD(Compute):
    x: list[Input]
    y: Output
    concat_dim: int
    N: int = 1


class ConcatV2(Compute):
    x: list[Input]
    concat_dim: IndexInput
    y: Output
    N: int = 1


class MirrorPad(Compute):
    x: Input
    paddings: IndexInput
    y: Output
    mode: str


class Pack(Compute):
    x: list[Input]
    y: Output
    axis: int = 0
    N: int = 1


class Pad(Compute):
    x: Input
    paddings: IndexInput
    y: Output


class PadV2(Compute):
    x: Input
    paddings: IndexInput
    constant_values: Input
    y: Output


class ReverseV2(Compute):
    x: Input
    axis: IndexInput
    y: Output


class Slice(Compute):
    x: Input
    offsets: IndexInput
    size: IndexInput
    y: Output


class SliceD(Compute):
    x: Input
    y: Output
    offsets: Ints
    size: Ints


class Split(Compute):
    split_dim: IndexInput
    x: Input
    y: list[Output]
    num_split: int


class SplitV(Compute):
    x: Input
    size_splits: IndexInput
    split_dim: IndexInput
    y: list[Output]
    num_split: int


class StridedSlice(Compute):
    x: Input
    begin: IndexInput
    end: IndexInput
    strides: IndexInput
    y: Output
    begin_mask: int = 0
    end_mask: int = 0
    ellipsis_mask: int = 0
    new_axis_mask: int = 0
    shrink_axis_mask: int = 0


class Tile(Compute):
    x: Input
    multiples: IndexInput
    y: Output


class Transpose(Compute):
    x: Input
    perm: IndexInput
    y: Output


class TransposeD(Compute):
    x: Input
    y: Output
    perm: Ints


class Unpack(Compute):
    x: Input
    y: list[Output]
    num: int
    axis: int = 0
