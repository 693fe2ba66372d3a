"""Ops that pick elements by index."""

from xdsl_ge.dialects.ge.declarations import IndexInput, Input, Output
from xdsl_ge.dialects.ge.ops.compute import Compute


class DynamicPartition(Compute):
    x: Input
    partitions: IndexInput
    y: list[Output]
    num_partitions: int = 1


class DynamicStitch(Compute):
    indices: list[IndexInput]
    x: list[Input]
    y: Output
    N: int = 1


class GatherNd(Compute):
    x: Input
    indices: IndexInput
    y: Output
    negative_index_support: bool = False


class GatherV2(Compute):
    x: Input
    indices: IndexInput
    axis: IndexInput
    y: Output
    batch_dims: int = 0
    is_preprocessed: bool = False
    negative_index_support: bool = False


class InvertPermutation(Compute):
    x: Input
    y: Output


class OneHot(Compute):
    x: IndexInput
    depth: IndexInput
    on_value: Input
    off_value: Input
    y: Output
    axis: int = -1


class ScatterNd(Compute):
    indices: IndexInput
    x: Input
    shape: IndexInput
    y: Output


class UnsortedSegmentSum(Compute):
    x: Input
    segment_ids: IndexInput
    num_segments: IndexInput
    y: Output
    is_preprocessed: bool = False
    check_ids: bool = False
