"""Ops that change the element type."""

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.formats.onnx.converter import OnnxOp, Value, converts, element_type
from xdsl_ge.formats.onnx.converters.steps import FLOAT

_LARGEST = {DataType.FLOAT8_E4M3FN: 448, DataType.FLOAT8_E5M2: 57344}
"""Of the types for which a cast saturates, unless it is told not to."""


def cast_to(op: OnnxOp, x: Value, dtype: DataType, saturate: int) -> Value:
    is_exponent = dtype is DataType.FLOAT8_E8M0 and x.dtype is not dtype
    op.require(not is_exponent, "GE has no cast to FLOAT8E8M0 that rounds as ONNX's")
    if saturate and (largest := _LARGEST.get(dtype)):
        x = op.emit("ClipByValue", x.cast(FLOAT), -largest, largest)
    return op.emit("Cast", x, dst_type=dtype)


@converts("Cast")
def cast(
    op: OnnxOp, x: Value, *, to: int, saturate: int = 1, round_mode: str = "up"
) -> Value:
    return cast_to(op, x, element_type(to), saturate)


@converts("CastLike")
def cast_like(
    op: OnnxOp, x: Value, like: Value, *, saturate: int = 1, round_mode: str = "up"
) -> Value:
    return cast_to(op, x, like.dtype, saturate)


@converts("BitCast")
def bit_cast(op: OnnxOp, x: Value, *, to: int) -> Value:
    dtype = element_type(to)
    op.require(dtype.bits == x.dtype.bits, f"{x.dtype} and {dtype} differ in width")
    if dtype is DataType.BOOL:
        return op.emit("Bitcast", x, type=DataType.UINT8).cast(dtype)
    return op.emit("Bitcast", x, type=dtype)
