"""Ops that look for elements."""

from xdsl_ge.dialects.ge.declarations import IndexInput, Input, Output, TypeAsInt
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.ops.compute import Compute


class ArgMaxV2(Compute):
    x: Input
    dimension: IndexInput
    y: Output
    dtype: DataType = DataType.INT64


class ArgMin(Compute):
    x: Input
    dimension: IndexInput
    y: Output
    dtype: DataType = DataType.INT64


class ListDiff(Compute):
    x: Input
    y: Input
    out: Output
    idx: Output
    out_idx: DataType = DataType.INT32


class TopKV2(Compute):
    x: Input
    k: IndexInput
    values: Output
    indices: Output
    sorted: bool = True
    dim: int = -1
    largest: bool = True
    indices_dtype: TypeAsInt = DataType.INT32


class Unique(Compute):
    x: Input
    y: Output
    idx: Output
    out_idx: DataType = DataType.INT32


class UniqueWithCounts(Compute):
    x: Input
    y: Output
    idx: Output
    count: Output
    out_idx: DataType


class Where(Compute):
    x: Input
    y: Output
