"""Element-wise ops. Integers wrap around, and 16-bit floats are rounded once."""

import math
from functools import reduce

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array, ge_type
from xdsl_ge.dialects.ge.tensor_info import require
from xdsl_ge.interpreters.kernels import element_types as dtypes
from xdsl_ge.interpreters.kernels.conversions import truncated
from xdsl_ge.interpreters.kernels.definition import elementwise, in_chunks, kernel
from xdsl_ge.interpreters.kernels.element_types import is_integer
from xdsl_ge.interpreters.kernels.parameters import Mask

# Where numpy and TensorFlow agree.
for _op, _types, _ufunc in (
    (ge.Abs, dtypes.SIGNED | dtypes.FLOATS, np.abs),
    (ge.Acos, dtypes.FLOATS, np.arccos),
    (ge.Acosh, dtypes.FLOATS, np.arccosh),
    (ge.Add, dtypes.NUMBERS, np.add),
    (ge.AddV2, dtypes.NUMBERS, np.add),
    (ge.Asin, dtypes.FLOATS, np.arcsin),
    (ge.Asinh, dtypes.FLOATS, np.arcsinh),
    (ge.Atan, dtypes.FLOATS, np.arctan),
    (ge.Atanh, dtypes.FLOATS, np.arctanh),
    (ge.BitwiseAnd, dtypes.INTEGERS, np.bitwise_and),
    (ge.BitwiseOr, dtypes.INTEGERS, np.bitwise_or),
    (ge.BitwiseXor, dtypes.INTEGERS, np.bitwise_xor),
    (ge.Ceil, dtypes.FLOATS, np.ceil),
    (ge.Cos, dtypes.INEXACT, np.cos),
    (ge.Cosh, dtypes.FLOATS, np.cosh),
    (ge.Equal, dtypes.NUMBERS | dtypes.BOOL, np.equal),
    (ge.Expm1, dtypes.FLOATS, np.expm1),
    (ge.Floor, dtypes.FLOATS, np.floor),
    (ge.Greater, dtypes.REAL, np.greater),
    (ge.GreaterEqual, dtypes.REAL, np.greater_equal),
    (ge.Invert, dtypes.INTEGERS, np.invert),
    (ge.IsFinite, dtypes.FLOATS, np.isfinite),
    (ge.IsInf, dtypes.FLOATS, np.isinf),
    (ge.IsNan, dtypes.FLOATS, np.isnan),
    (ge.Less, dtypes.REAL, np.less),
    (ge.LessEqual, dtypes.REAL, np.less_equal),
    (ge.Log1p, dtypes.FLOATS, np.log1p),
    (ge.LogicalAnd, dtypes.BOOL, np.logical_and),
    (ge.LogicalNot, dtypes.BOOL, np.logical_not),
    (ge.LogicalOr, dtypes.BOOL, np.logical_or),
    (ge.Maximum, dtypes.REAL, np.maximum),
    (ge.Minimum, dtypes.REAL, np.minimum),
    (ge.Mul, dtypes.NUMBERS, np.multiply),
    (ge.Neg, dtypes.SIGNED | dtypes.INEXACT, np.negative),
    (ge.NotEqual, dtypes.NUMBERS | dtypes.BOOL, np.not_equal),
    (ge.RealDiv, dtypes.INEXACT, np.divide),
    (ge.Reciprocal, dtypes.INEXACT, np.reciprocal),
    (ge.Rint, dtypes.FLOATS, np.rint),
    (ge.Sign, dtypes.SIGNED | dtypes.INEXACT, np.sign),
    (ge.Sin, dtypes.INEXACT, np.sin),
    (ge.Sinh, dtypes.FLOATS, np.sinh),
    (ge.Sqrt, dtypes.INEXACT, np.sqrt),
    (ge.Square, dtypes.NUMBERS, np.square),
    (ge.Sub, dtypes.NUMBERS, np.subtract),
    (ge.Tan, dtypes.FLOATS, np.tan),
    (ge.Tanh, dtypes.INEXACT, np.tanh),
):
    elementwise(_op, _types, widens=True)(_ufunc)


# Division


def _divisor(x: Array) -> Array:
    require(not is_integer(x) or x.all(), "integer division by zero")
    return x


@elementwise(ge.Div, dtypes.NUMBERS, widens=True)
def div(x1: Array, x2: Array) -> Array:
    return truncate_div(x1, x2) if is_integer(x1) else x1 / x2


@elementwise(ge.TruncateDiv, dtypes.REAL)
def truncate_div(x1: Array, x2: Array) -> Array:
    return (x1 - mod(x1, x2)) // x2 if is_integer(x1) else np.trunc(x1 / x2)


@elementwise(ge.FloorDiv, dtypes.REAL)
def floor_div(x1: Array, x2: Array) -> Array:
    # For floats, `//` floors the exact quotient and TensorFlow the rounded one.
    return x1 // _divisor(x2) if is_integer(x1) else np.floor(x1 / x2)


@elementwise(ge.Mod, dtypes.REAL)
def mod(x1: Array, x2: Array) -> Array:
    return np.fmod(x1, _divisor(x2))


@elementwise(ge.FloorMod, dtypes.REAL)
def floor_mod(x1: Array, x2: Array) -> Array:
    rest = mod(x1, x2)
    return np.where((rest != 0) & ((rest < 0) != (x2 < 0)), rest + x2, rest)


# Powers and other functions


@elementwise(ge.Pow, dtypes.NUMBERS, widens=True)
def power(x1: Array, x2: Array) -> Array:
    if x1.dtype.kind == "f" and not x2.ndim and x2.item() == 2:
        return np.square(x1)  # As in every norm that is spelt out, and far quicker.
    require(not is_integer(x2) or (x2 >= 0).all(), "an integer to a negative power")
    result = np.power(x1, x2)
    if x1.dtype.kind != "f" or not (x2 == 0.5).any():
        return result
    # numpy takes a lone exponent of 0.5 for `sqrt`, which differs at -inf and -0.
    return np.where((x2 == 0.5) & ((x1 == -np.inf) | (x1 == 0)), np.abs(x1), result)


@elementwise(ge.SquaredDifference, dtypes.NUMBERS, widens=True)
def squared_difference(x1: Array, x2: Array) -> Array:
    difference = x1 - x2
    return difference * (difference.conj() if x1.dtype.kind == "c" else difference)


def _affine(x: Array, scale: float, shift: float) -> Array:
    return x if (scale, shift) == (1, 0) else x * scale + shift


@elementwise(ge.Exp, dtypes.INEXACT, widens=True)
def exp(x: Array, *, base: float, scale: float, shift: float) -> Array:
    ge.InBase.log_of(base)
    exponent = _affine(x, scale, shift)
    return np.exp(exponent) if base == -1 else base**exponent


@elementwise(ge.Log, dtypes.INEXACT, widens=True)
def log(x: Array, *, base: float, scale: float, shift: float) -> Array:
    natural, divisor = np.log(_affine(x, scale, shift)), ge.InBase.log_of(base)
    return natural if base == -1 else natural / divisor


@elementwise(ge.Rsqrt, dtypes.INEXACT, widens=True)
def rsqrt(x: Array) -> Array:
    return np.reciprocal(np.sqrt(x))


@elementwise(ge.Sigmoid, dtypes.INEXACT, widens=True)
def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


# A minimax fit of artanh(erf(x)) / x as a polynomial in x * x, highest power first, for
# x up to 4. Past that, erf is 1 in float32.
_ERF_POLYNOMIAL = (
    1.418526223e-07,
    -5.668483144e-06,
    8.763737744e-05,
    -6.197848039e-04,
    -1.918306188e-04,
    1.027690557e-01,
    1.128379274e00,
)
_ERF_SERIES_TERMS = 110


@elementwise(ge.DivNoNan, dtypes.INEXACT)
def divide_or_zero(x1: Array, x2: Array) -> Array:
    return np.where(x2 == 0, np.zeros((), x1.dtype), x1 / x2)


@elementwise(ge.Erfc, dtypes.FLOATS, widens=True)
def erfc(x: Array) -> Array:
    """`1 - erf(x)` would lose every digit of a small result."""
    return np.vectorize(math.erfc, otypes=[x.dtype])(x)


@elementwise(ge.Erf, dtypes.FLOATS, widens=True)
def erf(x: Array) -> Array:
    """numpy has none. Both formulas are right but for the last few bits."""
    if x.dtype == np.float64:
        return _erf_by_series(x)
    # From there on the fit gives exactly 1, on which Gelu relies far below 0.
    x = np.clip(x, -4.5, 4.5)
    square = x * x
    factor = square * _ERF_POLYNOMIAL[0]
    for coefficient in _ERF_POLYNOMIAL[1:-1]:
        factor += coefficient
        factor *= square
    factor += _ERF_POLYNOMIAL[-1]
    factor *= x
    return np.tanh(factor)


def _erf_by_series(x: Array) -> Array:
    """The Taylor series of erf(x) * exp(x * x) has no terms that cancel."""
    near = np.clip(x, -6, 6)
    square, series = near * near, np.ones_like(x)
    for n in range(_ERF_SERIES_TERMS, 0, -1):
        series = 1 + series * square / (n + 0.5)
    result = 2 / math.sqrt(math.pi) * near * np.exp(-square) * series
    return np.where(np.abs(x) >= 6, np.sign(x), np.clip(result, -1, 1))


@elementwise(ge.Round, dtypes.REAL)
def round_to_even(x: Array) -> Array:
    return x if is_integer(x) else np.rint(x)


@elementwise(ge.Relu, dtypes.REAL, widens=True)
def relu(x: Array) -> Array:
    # numpy's loop for two arrays is several times as quick as that for a scalar.
    zeros = np.zeros_like(x)
    return np.maximum(x, zeros, out=zeros)


@elementwise(ge.Relu6, dtypes.REAL, widens=True)
def relu6(x: Array) -> Array:
    return np.minimum(relu(x), x.dtype.type(6))


@elementwise(ge.LeakyRelu, dtypes.FLOATS, widens=True)
def leaky_relu(x: Array, *, negative_slope: float) -> Array:
    return np.where(x > 0, x, x * x.dtype.type(negative_slope))


@elementwise(ge.ZerosLike, dtypes.NUMBERS | dtypes.BOOL)
def zeros_like(x: Array) -> Array:
    return np.zeros_like(x)


@elementwise(ge.OnesLike, dtypes.NUMBERS | dtypes.BOOL)
def ones_like(x: Array) -> Array:
    return np.ones_like(x)


# More than two inputs


@elementwise(ge.SelectV2, dtypes.ANY)
def select_v2(condition: Mask, then: Array, otherwise: Array) -> Array:
    return np.where(condition, then, otherwise)


@kernel(ge.Select, dtypes.ANY)
def select(condition: Mask, x1: Array, x2: Array) -> Array:
    rows = condition.reshape(condition.shape + (1,) * (x1.ndim - condition.ndim))
    return np.where(rows, x1, x2)


@kernel(ge.ClipByValue, dtypes.NUMBERS, widens=True)
def clip_by_value(x: Array, low: Array, high: Array) -> Array:
    if x.dtype.kind != "c" and low.size == high.size == 1 and low <= high:
        return x.clip(low, high)
    return in_chunks(_clip, [x, low, high])(x, low, high)


def _clip(x: Array, low: Array, high: Array) -> Array:
    if x.dtype.kind == "c":
        result = np.array(_clip(np.real(x), np.real(low), np.real(high)), x.dtype)
        np.imag(result)[...] = _clip(np.imag(x), np.imag(low), np.imag(high))
        return result
    if not is_integer(x):
        # A bound that is NaN does not bind.
        low, high = np.fmax(low, -np.inf), np.fmin(high, np.inf)
    return np.maximum(np.minimum(x, high), low)


@kernel(ge.AddN, dtypes.NUMBERS, widens=True)
def add_n(x: list[Array]) -> Array:
    # TensorFlow adds 2 to 9 terms, and then 8 at a time. It shows in the rounding.
    first = (len(x) - 2) % 8 + 2
    groups = [x[:first], *(x[i : i + 8] for i in range(first, len(x), 8))]
    return reduce(np.add, (reduce(np.add, group) for group in groups))


@kernel(ge.BiasAdd, dtypes.NUMBERS, ignores="data_format", widens=True)
def bias_add(x: Array, bias: Array, *, node: ge.BiasAdd) -> Array:
    trailing = x.ndim - 1 - node.channel_axis(x.ndim)
    return x + bias.reshape(bias.shape + (1,) * trailing)


def _like(x: Array, result: Array) -> Array:
    """Integers are computed as doubles, and come back as through a Cast."""
    if x.dtype.kind in "iu":
        return truncated(np.asarray(result), ge_type(x.dtype))
    return result.astype(x.dtype, copy=False)


@elementwise(ge.Adds, dtypes.REAL, widens=True)
def adds(x: Array, *, value: float) -> Array:
    return _like(x, x + value)


@elementwise(ge.Muls, dtypes.REAL, widens=True)
def muls(x: Array, *, value: float) -> Array:
    return _like(x, x * value)


@elementwise(ge.LeftShift, dtypes.INTEGERS)
def left_shift(x: Array, y: Array) -> Array:
    return x << np.clip(y, 0, 8 * x.itemsize - 1)


@elementwise(ge.RightShift, dtypes.INTEGERS)
def right_shift(x: Array, y: Array) -> Array:
    return x >> np.clip(y, 0, 8 * x.itemsize - 1)
