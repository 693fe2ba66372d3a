"""Element-wise functions beyond Python's operators, with GE's meaning."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects import math as mlir_math
from xdsl.ir import Operation, SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import numpy_type
from xdsl_ge.interpreters.kernels.element_types import BOOL, HALVES
from xdsl_ge.transforms.lowering.tensors.emission import element_type
from xdsl_ge.transforms.lowering.tensors.tensor import Operand, Tensor, apply, by_type

_FLOAT32, _INT32, _INT64 = ge.DataType.FLOAT, ge.DataType.INT32, ge.DataType.INT64


def unary(op: Callable[[SSAValue], Operation]) -> Callable[[Tensor], Tensor]:
    return lambda x: apply(op, x.dtype, x)


erf = unary(mlir_math.ErfOp)
exp = unary(mlir_math.ExpOp)
expm1 = unary(mlir_math.ExpM1Op)
floor = unary(mlir_math.FloorOp)
log = unary(mlir_math.LogOp)
log1p = unary(mlir_math.Log1pOp)
rounded = unary(mlir_math.RoundEvenOp)
sqrt = unary(mlir_math.SqrtOp)
tanh = unary(mlir_math.TanhOp)


def where(condition: Tensor, then: Tensor, otherwise: Operand) -> Tensor:
    return apply(arith.SelectOp, then.dtype, condition, then, then.like(otherwise))


def absolute(x: Tensor) -> Tensor:
    return unary(mlir_math.AbsFOp)(x) if x.is_float else maximum(x, -x)


def is_nan(x: Tensor) -> Tensor:
    return x.differs(x)


# A NaN wins in both.
maximum = by_type(arith.MaxUIOp, arith.MaxSIOp, arith.MaximumfOp)
minimum = by_type(arith.MinUIOp, arith.MinSIOp, arith.MinimumfOp)


def clip(x: Tensor, low: Operand, high: Operand) -> Tensor:
    return maximum(minimum(x, high), low)


def limits(dtype: ge.DataType) -> tuple[float, float]:
    """The values that no other is below, and above."""
    if not dtype.is_integer:
        return (0, 1) if dtype in BOOL else (-math.inf, math.inf)
    found = np.iinfo(numpy_type(dtype))
    return found.min, found.max


# Element types


def _converted(op: Callable[..., Operation], x: Tensor, dtype: ge.DataType) -> Tensor:
    type = element_type(dtype)

    def convert(element: SSAValue) -> Operation:
        return op(element, type)

    return apply(convert, dtype, x)


def reinterpreted(x: Tensor, dtype: ge.DataType) -> Tensor:
    """The same bits as another type of that width."""
    if element_type(x.dtype) == element_type(dtype):
        return replace(x, dtype=dtype, elements=None)
    return _converted(arith.BitcastOp, x, dtype)


def widened(x: Tensor) -> Tensor:
    return converted(x, _FLOAT32) if x.dtype in HALVES else x


def converted(x: Tensor, dtype: ge.DataType) -> Tensor:
    """What Cast gives."""
    if x.dtype is dtype:
        return x
    if dtype in BOOL:
        return x.differs(0)
    if _FLOAT32 not in (x.dtype, dtype) and HALVES & {x.dtype, dtype}:
        return converted(converted(x, _FLOAT32), dtype)
    if x.is_float and dtype.is_integer:
        return _truncated(x, dtype)
    old, new = 1 if x.dtype in BOOL else x.dtype.bits or 0, dtype.bits or 0
    if x.is_float:
        op = arith.ExtFOp if new > old else arith.TruncFOp
    elif not dtype.is_integer:
        op = arith.SIToFPOp if x.is_signed else arith.UIToFPOp
    elif new > old:
        op = arith.ExtSIOp if x.is_signed else arith.ExtUIOp
    elif new < old:
        op = arith.TruncIOp
    else:
        return reinterpreted(x, dtype)
    return _converted(op, x, dtype)


def _truncated(x: Tensor, dtype: ge.DataType) -> Tensor:
    """MLIR leaves a float out of range undefined. The kernels make it the lowest."""
    wide = _INT32 if limits(dtype)[1] < 2**31 else _INT64
    lowest = limits(wide)[0]
    is_inside = absolute(x) < -float(lowest)
    whole = where(is_inside, _converted(arith.FPToSIOp, x, wide), lowest)
    result = converted(whole, dtype)
    if dtype is ge.DataType.UINT64:
        fits = (x >= 0) & (x < 2.0**64)
        return where(fits, _converted(arith.FPToUIOp, x, dtype), result)
    return result
