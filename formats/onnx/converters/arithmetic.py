"""Element-wise ops."""

import math
from functools import partial, reduce

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.formats.onnx.converter import OnnxOp, Value, converts, same_ops

same_ops("Add", "Sub", "Mul", "Neg", "Reciprocal", "Sqrt", "Ceil", "Floor", "Round")
same_ops("Exp", "Expm1", "Log", "Log1p", "Erf")
same_ops("Sin", "Cos", "Tan", "Asin", "Acos", "Atan")
same_ops("Sinh", "Cosh", "Tanh", "Asinh", "Acosh", "Atanh")
same_ops("Equal", "Greater", "Less", IsNaN="IsNan", Where="SelectV2")
same_ops(GreaterOrEqual="GreaterEqual", LessOrEqual="LessEqual")
same_ops(And="LogicalAnd", Or="LogicalOr", Not="LogicalNot", Xor="NotEqual")
same_ops("BitwiseAnd", "BitwiseOr", "BitwiseXor", BitwiseNot="Invert")


@converts("Abs")
def absolute(op: OnnxOp, x: Value) -> Value:
    return op.emit("Identity" if x.is_unsigned else "Abs", x)


@converts("Sign")
def sign(op: OnnxOp, x: Value) -> Value:
    return op.emit("Minimum", x, 1) if x.is_unsigned else op.emit("Sign", x)


@converts("Div")
def divide(op: OnnxOp, a: Value, b: Value) -> Value:
    return a / b


@converts("Mod")
def modulo(op: OnnxOp, a: Value, b: Value, *, fmod: int = 0) -> Value:
    return op.emit("Mod" if fmod else "FloorMod", a, b)


@converts("Pow")
def power(op: OnnxOp, x: Value, y: Value) -> Value:
    """ONNX lets the exponent have a type of its own."""
    if y.dtype is x.dtype:
        return op.emit("Pow", x, y)
    base = x.cast(DataType.DOUBLE) if y.is_float and not x.is_float else x.widened()
    return op.emit("Pow", base, y.cast(base.dtype)).cast(x.dtype)


@converts("Max", "Min", "Sum")
def combine(op: OnnxOp, first: Value, *others: Value) -> Value:
    if not others:
        return op.emit("Identity", first)
    inputs = [first, *others]
    if op.type == "Sum":
        terms = map(Value.widened, inputs) if len(inputs) > 2 else inputs
        return reduce(Value.__add__, terms).cast(first.dtype)
    return reduce(partial(op.emit, f"{op.type}imum"), inputs)


@converts("Mean")
def mean(op: OnnxOp, *inputs: Value) -> Value:
    total = reduce(Value.__add__, map(Value.widened, inputs))
    return (total / len(inputs)).cast(inputs[0].dtype)


@converts("Clip")
def clip(
    op: OnnxOp, x: Value, min: Value | None = None, max: Value | None = None
) -> Value:
    low, high = min and min.cast(x.dtype), max and max.cast(x.dtype)
    if low is None:
        return op.emit("Identity", x) if high is None else op.emit("Minimum", x, high)
    if high is None:
        return op.emit("Maximum", x, low)
    # Where the bounds cross, ONNX gives the upper one and ClipByValue the lower.
    least, most = low.constant, high.constant
    if least is not None and most is not None and (least <= most).all():
        return op.emit("ClipByValue", x, low, high)
    return op.emit("Minimum", op.emit("Maximum", x, low), high)


@converts("IsInf")
def is_infinite(
    op: OnnxOp, x: Value, *, detect_negative: int = 1, detect_positive: int = 1
) -> Value:
    x = x.widened()
    if detect_negative and detect_positive:
        return op.emit("IsInf", x)
    if detect_negative or detect_positive:
        return op.emit("Equal", x, math.inf if detect_positive else -math.inf)
    return op.emit("Less", x, x)


@converts("BitShift")
def bit_shift(op: OnnxOp, x: Value, y: Value, *, direction: str) -> Value:
    """GE clamps the amount. In ONNX, one out of range shifts every bit out."""
    op.require(direction in ("LEFT", "RIGHT"), "direction must be LEFT or RIGHT")
    shift, bits = f"{direction.title()}Shift", x.dtype.bits or 0
    if y.constant is not None and all(0 <= amount < bits for amount in y.ints):
        return op.emit(shift, x, y)
    is_in_range = op.emit("Equal", op.emit("ClipByValue", y, 0, bits - 1), y)
    emptied = op.emit(shift, op.emit(shift, x, bits - 1), 1)
    return op.emit("SelectV2", is_in_range, op.emit(shift, x, y), emptied)
