"""Element-wise functions and bit shifts, and running products."""

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import axis_of
from xdsl_ge.interpreters.arrays import Array
from xdsl_ge.interpreters.kernels.definition import elementwise, kernel
from xdsl_ge.interpreters.kernels.element_types import FLOATS, INTEGERS, NUMBERS, REAL

for _op, _types, _ufunc in (
    (ge.Acos, FLOATS, np.arccos),
    (ge.Acosh, FLOATS, np.arccosh),
    (ge.Asin, FLOATS, np.arcsin),
    (ge.Asinh, FLOATS, np.arcsinh),
    (ge.Atan, FLOATS, np.arctan),
    (ge.Atanh, FLOATS, np.arctanh),
    (ge.Cosh, FLOATS, np.cosh),
    (ge.Expm1, FLOATS, np.expm1),
    (ge.Invert, INTEGERS, np.invert),
    (ge.IsInf, FLOATS, np.isinf),
    (ge.Log1p, FLOATS, np.log1p),
    (ge.Sinh, FLOATS, np.sinh),
    (ge.Tan, FLOATS, np.tan),
):
    elementwise(_op, _types)(_ufunc)


@elementwise(ge.Adds, REAL, widens=True)
def adds(x: Array, *, value: float) -> Array:
    return (x + value).astype(x.dtype, copy=False)


@elementwise(ge.Muls, REAL, widens=True)
def muls(x: Array, *, value: float) -> Array:
    return (x * value).astype(x.dtype, copy=False)


@elementwise(ge.LeftShift, INTEGERS)
def left_shift(x: Array, y: Array) -> Array:
    return x << np.clip(y, 0, 8 * x.itemsize - 1)


@elementwise(ge.RightShift, INTEGERS)
def right_shift(x: Array, y: Array) -> Array:
    return x >> np.clip(y, 0, 8 * x.itemsize - 1)


@kernel(ge.Cumprod, NUMBERS, widens=True)
def cumprod(x: Array, axis: int, *, exclusive: bool, reverse: bool) -> Array:
    axis, step = axis_of(axis, x.ndim), -1 if reverse else 1
    factors = np.moveaxis(x, axis, 0)[::step]
    if exclusive:
        factors = np.concatenate([np.ones_like(factors[:1]), factors[:-1]])
    return np.moveaxis(np.cumprod(factors, 0, x.dtype)[::step], 0, axis)
