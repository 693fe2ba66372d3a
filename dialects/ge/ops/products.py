"""Matrix products."""

from xdsl_ge.dialects.ge.declarations import Input, OtherInput, Output
from xdsl_ge.dialects.ge.ops.compute import Compute


class BatchMatMulV2(Compute):
    x1: Input
    x2: Input
    bias: Input | None
    offset_w: OtherInput | None
    y: Output
    adj_x1: bool = False
    adj_x2: bool = False
    offset_x: int = 0


class MatMul(Compute):
    x1: Input
    x2: Input
    bias: Input | None
    y: Output
    transpose_x1: bool = False
    transpose_x2: bool = False


class MatMulV2(Compute):
    x1: Input
    x2: Input
    bias: Input | None
    offset_w: OtherInput | None
    y: Output
    transpose_x1: bool = False
    transpose_x2: bool = False
    offset_x: int = 0
