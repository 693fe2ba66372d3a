"""Element-wise ops. Integers wrap around, and 16-bit floats round after each step."""

import math
from functools import reduce

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import (
    require,
    same_shape,
)
from xdsl_ge.interpreters.arrays import Array
from xdsl_ge.interpreters.kernels.definition import elementwise, kernel, map_elements
from xdsl_ge.interpreters.kernels.element_types import (
    ANY,
    BOOL,
    FLOATS,
    INEXACT,
    INTEGERS,
    NUMBERS,
    REAL,
    SIGNED,
    is_integer,
    widened,
)
from xdsl_ge.interpreters.kernels.parameters import Mask

# Where numpy and TensorFlow agree.
for _op, _types, _ufunc in (
    (ge.Abs, SIGNED | FLOATS, np.abs),
    (ge.Add, NUMBERS, np.add),
    (ge.AddV2, NUMBERS, np.add),
    (ge.BitwiseAnd, INTEGERS, np.bitwise_and),
    (ge.BitwiseOr, INTEGERS, np.bitwise_or),
    (ge.BitwiseXor, INTEGERS, np.bitwise_xor),
    (ge.Ceil, FLOATS, np.ceil),
    (ge.Cos, INEXACT, np.cos),
    (ge.Equal, NUMBERS | BOOL, np.equal),
    (ge.Floor, FLOATS, np.floor),
    (ge.Greater, REAL, np.greater),
    (ge.GreaterEqual, REAL, np.greater_equal),
    (ge.IsFinite, FLOATS, np.isfinite),
    (ge.IsNan, FLOATS, np.isnan),
    (ge.Less, REAL, np.less),
    (ge.LessEqual, REAL, np.less_equal),
    (ge.LogicalAnd, BOOL, np.logical_and),
    (ge.LogicalNot, BOOL, np.logical_not),
    (ge.LogicalOr, BOOL, np.logical_or),
    (ge.Maximum, REAL, np.maximum),
    (ge.Minimum, REAL, np.minimum),
    (ge.Mul, NUMBERS, np.multiply),
    (ge.Neg, SIGNED | INEXACT, np.negative),
    (ge.NotEqual, NUMBERS | BOOL, np.not_equal),
    (ge.RealDiv, INEXACT, np.divide),
    (ge.Reciprocal, INEXACT, np.reciprocal),
    (ge.Rint, FLOATS, np.rint),
    (ge.Sign, SIGNED | INEXACT, np.sign),
    (ge.Sin, INEXACT, np.sin),
    (ge.Sqrt, INEXACT, np.sqrt),
    (ge.Square, NUMBERS, np.square),
    (ge.Sub, NUMBERS, np.subtract),
    (ge.Tanh, INEXACT, np.tanh),
):
    elementwise(_op, _types)(_ufunc)


# Division


def _divisor(x: Array) -> Array:
    require(not is_integer(x) or x.all(), "integer division by zero")
    return x


@elementwise(ge.Div, NUMBERS)
def div(x1: Array, x2: Array) -> Array:
    return truncate_div(x1, x2) if is_integer(x1) else x1 / x2


@elementwise(ge.TruncateDiv, REAL)
def truncate_div(x1: Array, x2: Array) -> Array:
    return (x1 - mod(x1, x2)) // x2 if is_integer(x1) else np.trunc(x1 / x2)


@elementwise(ge.FloorDiv, REAL)
def floor_div(x1: Array, x2: Array) -> Array:
    # For floats, `//` floors the exact quotient and TensorFlow the rounded one.
    return x1 // _divisor(x2) if is_integer(x1) else np.floor(x1 / x2)


@elementwise(ge.Mod, REAL)
def mod(x1: Array, x2: Array) -> Array:
    return np.fmod(x1, _divisor(x2))


@elementwise(ge.FloorMod, REAL)
def floor_mod(x1: Array, x2: Array) -> Array:
    rest = mod(x1, x2)
    return np.where((rest != 0) & ((rest < 0) != (x2 < 0)), rest + x2, rest)


# Powers and other functions


@elementwise(ge.Pow, NUMBERS)
def power(x1: Array, x2: Array) -> Array:
    require(not is_integer(x2) or (x2 >= 0).all(), "an integer to a negative power")
    result = np.power(x1, x2)
    if x1.dtype.kind != "f":
        return result
    # numpy takes a lone exponent of 0.5 for `sqrt`, which differs at -inf and -0.
    return np.where((x2 == 0.5) & ((x1 == -np.inf) | (x1 == 0)), np.abs(x1), result)


@elementwise(ge.SquaredDifference, NUMBERS)
def squared_difference(x1: Array, x2: Array) -> Array:
    difference = x1 - x2
    return difference * (difference.conj() if x1.dtype.kind == "c" else difference)


def _log_of_base(base: float) -> float:
    require(base == -1 or base > 0, f"base must be positive, or -1 for e, not {base}")
    return 1.0 if base == -1 else math.log(base)


def _affine(x: Array, scale: float, shift: float) -> Array:
    return widened(x) if (scale, shift) == (1, 0) else widened(x) * scale + shift


@elementwise(ge.Exp, INEXACT)
def exp(x: Array, *, base: float, scale: float, shift: float) -> Array:
    _log_of_base(base)
    exponent = _affine(x, scale, shift)
    return (np.exp(exponent) if base == -1 else base**exponent).astype(x.dtype)


@elementwise(ge.Log, INEXACT)
def log(x: Array, *, base: float, scale: float, shift: float) -> Array:
    natural, divisor = np.log(_affine(x, scale, shift)), _log_of_base(base)
    return (natural if base == -1 else natural / divisor).astype(x.dtype)


@elementwise(ge.Rsqrt, INEXACT)
def rsqrt(x: Array) -> Array:
    return np.reciprocal(np.sqrt(x))


@elementwise(ge.Sigmoid, INEXACT)
def sigmoid(x: Array) -> Array:
    return (1 / (1 + np.exp(-widened(x)))).astype(x.dtype)


@elementwise(ge.Erf, FLOATS)
def erf(x: Array) -> Array:
    values = map(math.erf, widened(x).reshape(-1).tolist())
    return np.fromiter(values, np.float64, x.size).reshape(x.shape).astype(x.dtype)


@elementwise(ge.Round, REAL)
def round_to_even(x: Array, *, decimals: int) -> Array:
    require(decimals == 0, f"decimals = {decimals} is not implemented")
    return x if is_integer(x) else np.rint(x)


@elementwise(ge.Relu, REAL)
def relu(x: Array) -> Array:
    return np.maximum(x, x.dtype.type(0))


@elementwise(ge.Relu6, REAL)
def relu6(x: Array) -> Array:
    return np.minimum(relu(x), x.dtype.type(6))


@elementwise(ge.LeakyRelu, FLOATS)
def leaky_relu(x: Array, *, negative_slope: float) -> Array:
    return np.where(x > 0, x, x * x.dtype.type(negative_slope))


@elementwise(ge.ZerosLike, NUMBERS | BOOL)
def zeros_like(x: Array) -> Array:
    return np.zeros_like(x)


@elementwise(ge.OnesLike, NUMBERS | BOOL)
def ones_like(x: Array) -> Array:
    return np.ones_like(x)


# More than two inputs


@elementwise(ge.SelectV2, ANY)
def select_v2(condition: Mask, then: Array, otherwise: Array) -> Array:
    return np.where(condition, then, otherwise)


@kernel(ge.Select, ANY)
def select(condition: Mask, x1: Array, x2: Array) -> Array:
    """The condition picks the whole, rows, or elements."""
    same_shape(x1.shape, x2.shape)
    require(
        condition.shape in ((), x1.shape[:1], x1.shape),
        f"a condition of {list(condition.shape)} cannot pick from {list(x1.shape)}",
    )
    rows = condition.reshape(condition.shape + (1,) * (x1.ndim - condition.ndim))
    return np.where(rows, x1, x2)


@kernel(ge.ClipByValue, NUMBERS, has_axes=False)
def clip_by_value(x: Array, low: Array, high: Array) -> Array:
    for bound in (low, high):
        if bound.shape not in ((), (1,)) or not x.ndim:
            same_shape(x.shape, bound.shape)
    return map_elements(_clip, x, low, high)


def _clip(x: Array, low: Array, high: Array) -> Array:
    if x.dtype.kind == "c":
        result = np.array(_clip(np.real(x), np.real(low), np.real(high)), x.dtype)
        np.imag(result)[...] = _clip(np.imag(x), np.imag(low), np.imag(high))
        return result
    # A bound that is NaN does not bind.
    capped = np.where(x > high, high, x)
    return np.where(capped < low, low, capped)


@kernel(ge.AddN, NUMBERS, has_axes=False)
def add_n(x: list[Array]) -> Array:
    same_shape(*[each.shape for each in x])
    # TensorFlow adds 2 to 9 terms, and then 8 at a time. It shows in the rounding.
    first = (len(x) - 2) % 8 + 2
    groups = [x[:first], *(x[i : i + 8] for i in range(first, len(x), 8))]
    return reduce(np.add, (reduce(np.add, group) for group in groups))


@kernel(ge.BiasAdd, NUMBERS)
def bias_add(x: Array, bias: Array, *, data_format: str) -> Array:
    require(
        data_format in ("NHWC", "NCHW", "NDHWC", "NCDHW"),
        f"data_format {data_format!r} is not implemented",
    )
    require(x.ndim >= 2, "x needs at least 2 dimensions")
    axis = 1 if data_format.startswith("NC") else x.ndim - 1
    require(
        bias.shape == (x.shape[axis],),
        f"a bias of shape {list(bias.shape)} does not fit {x.shape[axis]} channels",
    )
    return x + bias.reshape(bias.shape + (1,) * (x.ndim - 1 - axis))
