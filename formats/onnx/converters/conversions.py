"""
Casts, and quantization from plain arithmetic. GE's own ops for that multiply by the
scale's inverse or add the zero point before they round, and so differ at ties.
"""

import ml_dtypes

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.ge.arrays import numpy_type
from xdsl_ge.formats.onnx.converter import OnnxOp, Value, converts, element_type
from xdsl_ge.formats.onnx.converters.products import mat_mul

_FLOAT = DataType.FLOAT
_LARGEST = {DataType.FLOAT8_E4M3FN: 448, DataType.FLOAT8_E5M2: 57344}
"""Of the types for which a cast saturates, unless it is told not to."""


def _cast_to(op: OnnxOp, x: Value, dtype: DataType, saturate: int) -> Value:
    is_exponent = dtype is DataType.FLOAT8_E8M0 and x.dtype is not dtype
    op.require(not is_exponent, "GE has no cast to FLOAT8E8M0 that rounds as ONNX's")
    if saturate and (largest := _LARGEST.get(dtype)):
        x = op.emit("ClipByValue", x.cast(_FLOAT), -largest, largest)
    return op.emit("Cast", x, dst_type=dtype)


@converts("Cast")
def cast(
    op: OnnxOp, x: Value, *, to: int, saturate: int = 1, round_mode: str = "up"
) -> Value:
    return _cast_to(op, x, element_type(to), saturate)


@converts("CastLike")
def cast_like(
    op: OnnxOp, x: Value, like: Value, *, saturate: int = 1, round_mode: str = "up"
) -> Value:
    return _cast_to(op, x, like.dtype, saturate)


@converts("BitCast")
def bit_cast(op: OnnxOp, x: Value, *, to: int) -> Value:
    dtype = element_type(to)
    op.require(dtype.bits == x.dtype.bits, f"{x.dtype} and {dtype} differ in width")
    if dtype is DataType.BOOL:
        return op.emit("Bitcast", x, type=DataType.UINT8).cast(dtype)
    return op.emit("Bitcast", x, type=dtype)


def _spread(op: OnnxOp, factor: Value, x: Value, axis: int, block_size: int) -> Value:
    """A scale or zero point for a tensor, an axis or blocks, made to broadcast."""
    if block_size:
        blocks = x.positions_along(axis) / block_size
        return op.emit("GatherV2", factor, blocks, axis)
    if factor.shape in ((), (1,)):
        return factor.scalar()
    op.require(factor.rank == 1, "a scale of rank 2 or more needs a block_size")
    return factor.along(x, axis)


def round_to(op: OnnxOp, x: Value, zero: Value | None, dtype: DataType) -> Value:
    x, limits = op.emit("Round", x), ml_dtypes.iinfo(numpy_type(dtype))
    x = x if zero is None else x + zero
    return op.emit("ClipByValue", x, int(limits.min), int(limits.max)).cast(dtype)


@converts("QuantizeLinear")
def quantize(
    op: OnnxOp,
    x: Value,
    scale: Value,
    zero: Value | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: int = 1,
) -> Value:
    dtype = zero.dtype if zero else DataType.UINT8
    dtype = element_type(output_dtype) if output_dtype else dtype
    division = element_type(precision) if precision else scale.dtype
    if division in (DataType.INT32, DataType.FLOAT8_E8M0):
        division = _FLOAT
    scale = _spread(op, scale.cast(division), x, axis, block_size)
    y = (x.cast(division) / scale).cast(_FLOAT)
    zero = zero and _spread(op, zero.cast(_FLOAT), x, axis, block_size)
    if dtype.is_integer:
        return round_to(op, y, zero, dtype)
    return _cast_to(op, y if zero is None else y + zero, dtype, saturate)


@converts("DequantizeLinear")
def dequantize(
    op: OnnxOp,
    x: Value,
    scale: Value,
    zero: Value | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Value:
    y = x.cast(_FLOAT)
    if zero is not None:
        y -= _spread(op, zero.cast(_FLOAT), x, axis, block_size)
    y *= _spread(op, scale.cast(_FLOAT), x, axis, block_size)
    return y.cast(element_type(output_dtype) if output_dtype else scale.dtype)


@converts("DynamicQuantizeLinear")
def quantize_dynamically(op: OnnxOp, x: Value) -> list[Value]:
    """ONNX's function body divides by zero where all of `x` is zero."""
    low = op.emit("Minimum", op.onnx("ReduceMin", x, keepdims=0), 0)
    span = op.emit("Maximum", op.onnx("ReduceMax", x, keepdims=0), 0) - low
    scale = op.emit("SelectV2", op.emit("Equal", span, 0), 1, span / 255)
    zero = round_to(op, -low / scale, None, DataType.UINT8)
    return [quantize(op, x, scale, zero), scale, zero]


def _by_row(op: OnnxOp, factor: Value) -> Value:
    """A vector that belongs to the left matrix has an element for each row."""
    is_vector = factor.rank == 1 and factor.shape != (1,)
    return factor.unsqueeze(1) if is_vector else factor


@converts("MatMulInteger")
def integer_product(op: OnnxOp, a: Value, b: Value, *zeros: Value | None) -> Value:
    def centered(x: Value, zero: Value | None) -> Value:
        x = x.cast(_FLOAT if x.is_float else DataType.INT32)
        return x if zero is None else x - zero.cast(x.dtype)

    a_zero, b_zero, *_ = *zeros, None, None
    return mat_mul(op, centered(a, a_zero and _by_row(op, a_zero)), centered(b, b_zero))


@converts("QLinearMatMul")
def quantized_product(op: OnnxOp, *inputs: Value) -> Value:
    a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero = inputs
    row_scale = _by_row(op, a_scale).cast(_FLOAT)
    scale = row_scale * b_scale.cast(_FLOAT) / y_scale.cast(_FLOAT)
    y = integer_product(op, a, b, a_zero, b_zero).cast(_FLOAT) * scale
    if y_zero.is_float:
        return _cast_to(op, y + y_zero.cast(_FLOAT), y_zero.dtype, saturate=1)
    return round_to(op, y, y_zero.cast(_FLOAT), y_zero.dtype)
