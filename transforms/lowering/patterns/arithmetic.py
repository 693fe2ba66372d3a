"""Element-wise arithmetic, comparisons and logic."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import pairwise

from xdsl.dialects import math as mlir_math
from xdsl.ir import SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.patterns.definition import lowers
from xdsl_ge.transforms.lowering.tensors import Tensor

_truncated = tn.unary(mlir_math.TruncOp)

_UNARY: dict[type[ge.Node], Callable[[Tensor], Tensor]] = {
    ge.Abs: tn.absolute,
    ge.Acos: tn.unary(mlir_math.AcosOp),
    ge.Acosh: tn.unary(mlir_math.AcoshOp),
    ge.Asin: tn.unary(mlir_math.AsinOp),
    ge.Atan: tn.unary(mlir_math.AtanOp),
    ge.Atanh: tn.unary(mlir_math.AtanhOp),
    ge.Ceil: tn.unary(mlir_math.CeilOp),
    ge.Cos: tn.unary(mlir_math.CosOp),
    ge.Cosh: tn.unary(mlir_math.CoshOp),
    ge.Erf: tn.erf,
    ge.Expm1: tn.expm1,
    ge.Floor: tn.floor,
    ge.Invert: lambda x: ~x,
    ge.IsFinite: lambda x: tn.absolute(x) < math.inf,
    ge.IsInf: lambda x: tn.absolute(x).equals(math.inf),
    ge.IsNan: tn.is_nan,
    ge.Log1p: tn.log1p,
    ge.LogicalNot: lambda x: ~x,
    ge.Neg: lambda x: -x,
    ge.OnesLike: lambda x: tn.full(x.shape, 1, x.dtype),
    ge.Reciprocal: lambda x: 1 / x,
    ge.Relu6: lambda x: tn.clip(x, 0, 6),
    ge.Rint: tn.rounded,
    ge.Round: lambda x: tn.rounded(x) if x.is_float else x,
    ge.Rsqrt: lambda x: 1 / tn.sqrt(x),
    ge.Sin: tn.unary(mlir_math.SinOp),
    ge.Sinh: tn.unary(mlir_math.SinhOp),
    ge.Sqrt: tn.sqrt,
    ge.Square: lambda x: x * x,
    ge.Tan: tn.unary(mlir_math.TanOp),
    ge.Tanh: tn.tanh,
    ge.ZerosLike: lambda x: tn.full(x.shape, 0, x.dtype),
}

_BINARY: dict[type[ge.Node], Callable[[Tensor, Tensor], Tensor]] = {
    ge.Add: operator.add,
    ge.AddV2: operator.add,
    ge.BitwiseAnd: Tensor.__and__,
    ge.BitwiseOr: Tensor.__or__,
    ge.BitwiseXor: Tensor.__xor__,
    ge.Equal: Tensor.equals,
    ge.Greater: Tensor.__gt__,
    ge.GreaterEqual: Tensor.__ge__,
    ge.LeftShift: lambda x, y: x << tn.clip(y, 0, (x.dtype.bits or 0) - 1),
    ge.Less: Tensor.__lt__,
    ge.LessEqual: Tensor.__le__,
    ge.LogicalAnd: Tensor.__and__,
    ge.LogicalOr: Tensor.__or__,
    ge.Maximum: tn.maximum,
    ge.Minimum: tn.minimum,
    ge.Mul: operator.mul,
    ge.NotEqual: Tensor.differs,
    ge.RealDiv: Tensor.__truediv__,
    ge.RightShift: lambda x, y: x >> tn.clip(y, 0, (x.dtype.bits or 0) - 1),
    ge.SquaredDifference: lambda x, y: (difference := x - y) * difference,
    ge.Sub: operator.sub,
}


@lowers(*_UNARY)
def of_one(x: Tensor, *, node: ge.Node) -> Tensor:
    return _UNARY[type(node)](x)


@lowers(*_BINARY)
def of_two(x1: Tensor, x2: Tensor, *, node: ge.Node) -> Tensor:
    return _BINARY[type(node)](x1, x2)


@lowers(ge.Asinh)
def asinh(x: Tensor) -> Tensor:
    """By symmetry, since IREE's loses digits below zero."""
    x = tn.widened(x)  # It also squares x, which overflows in 16 bits.
    return tn.unary(mlir_math.AsinhOp)(tn.absolute(x)).binary(mlir_math.CopySignOp, x)


@lowers(ge.Sign)
def sign(x: Tensor) -> Tensor:
    return tn.where(x > 0, x.like(1), tn.where(x < 0, x.like(-1), tn.absolute(x)))


@lowers(ge.Adds, ge.Muls)
def with_number(x: Tensor, *, node: ge.Node, value: float) -> Tensor:
    x = x if x.is_float else tn.converted(x, ge.DataType.DOUBLE)
    return x + value if isinstance(node, ge.Adds) else x * value


@lowers(ge.AddN)
def add_n(x: list[Tensor]) -> Tensor:
    """In the kernel's groups, which show in the rounding."""
    bounds = pairwise([0, *range((len(x) - 2) % 8 + 2, len(x), 8), len(x)])
    first, *others = [reduce(operator.add, x[start:end]) for start, end in bounds]
    for group in others:
        first = (first + group).computed()
    return first


@lowers(ge.BiasAdd)
def bias_add(x: Tensor, bias: Tensor, *, node: ge.BiasAdd) -> Tensor:
    return x + tn.along(bias, node.channel_axis(x.rank), x.rank)


@lowers(ge.SelectV2)
def select_v2(condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    return tn.where(condition, then, otherwise)


@lowers(ge.Select)
def select(condition: Tensor, x1: Tensor, x2: Tensor) -> Tensor:
    rows = condition.shape + (1,) * (x1.rank - condition.rank)
    return tn.where(tn.reshape(condition, rows), x1, x2)


@lowers(ge.ClipByValue)
def clip_by_value(x: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """A bound that is NaN does not bind."""
    x = tn.where(x > high, high, x)
    return tn.where(x < low, low, x)


# Division


def _safe_divisor(x: Tensor) -> Tensor:
    """1 in place of 0 and -1. The processor traps on 0, and on the lowest over -1."""
    may_trap = x.equals(0) | x.equals(-1) if x.is_signed else x.equals(0)
    return tn.where(may_trap, x.like(1), x)


@lowers(ge.Div)
def div(x1: Tensor, x2: Tensor) -> Tensor:
    if x1.is_float:
        return x1 / x2
    quotient = x1 / _safe_divisor(x2)
    return tn.where(x2.equals(-1), -x1, quotient) if x1.is_signed else quotient


@lowers(ge.TruncateDiv)
def truncate_div(x1: Tensor, x2: Tensor) -> Tensor:
    return _truncated(x1 / x2) if x1.is_float else div(x1, x2)


def _is_past_floor(rest: Tensor, divisor: Tensor) -> Tensor:
    return rest.differs(0) & ((rest < 0) ^ (divisor < 0))


@lowers(ge.FloorDiv)
def floor_div(x1: Tensor, x2: Tensor) -> Tensor:
    if x1.is_float:
        return tn.floor(x1 / x2)
    return div(x1, x2) - tn.converted(_is_past_floor(mod(x1, x2), x2), x1.dtype)


@lowers(ge.FloorMod)
def floor_mod(x1: Tensor, x2: Tensor) -> Tensor:
    rest = mod(x1, x2)
    return tn.where(_is_past_floor(rest, x2), rest + x2, rest)


@lowers(ge.Mod)
def mod(x1: Tensor, x2: Tensor) -> Tensor:
    if not x1.is_float:
        return x1 % _safe_divisor(x2)
    dividend, divisor = tn.absolute(tn.widened(x1)), tn.absolute(tn.widened(x2))
    is_defined = (dividend < math.inf) & (divisor > 0)
    operands = tn.where(is_defined, dividend, 0), tn.where(is_defined, divisor, 1)
    formula = partial(_long_division, dividend.dtype)
    rest = Tensor(dividend.dtype, is_defined.shape, None, formula, operands)
    signed = rest.binary(mlir_math.CopySignOp, tn.widened(x1))
    return tn.converted(tn.where(is_defined, signed, math.nan), x1.dtype)


def _long_division(
    dtype: ge.DataType, dividend: SSAValue, divisor: SSAValue
) -> SSAValue:
    """The exact remainder of positive floats. xDSL lacks `arith.remf`."""
    whole = tn.from_scalar(divisor, dtype)

    def holds(state: Sequence[SSAValue]) -> SSAValue:
        return (tn.from_scalar(state[0], dtype) >= whole).scalar()

    def step(state: Sequence[SSAValue]) -> list[SSAValue]:
        # `part` is the divisor times a power of two, and is taken away only from a
        # number that is under twice as large. Such a difference is never rounded.
        rest, part = (tn.from_scalar(value, dtype) for value in state)
        is_small, is_large = part * 2 <= rest, part > rest
        following = tn.where(is_small, part * 2, tn.where(is_large, part * 0.5, part))
        rest = tn.where(is_small | is_large, rest, rest - part)
        return [rest.scalar(), following.scalar()]

    return tn.repeat_while(holds, step, [dividend, divisor])[0]


# Powers


def _float_power(base: Tensor, exponent: Tensor) -> Tensor:
    """C's `pow`. IREE's goes by a logarithm, and misses the special cases."""
    size = tn.absolute(base)
    is_one = exponent.equals(0) | size.equals(1)
    result = tn.where(is_one, base.like(1), size.binary(mlir_math.PowFOp, exponent))
    is_whole, half = tn.floor(exponent).equals(exponent), exponent * 0.5
    is_odd = is_whole & tn.floor(half).differs(half)
    result = tn.where(is_odd, result.binary(mlir_math.CopySignOp, base), result)
    is_complex = ~is_whole & (base < 0) & (size < math.inf)
    return tn.where(is_complex, base.like(math.nan), result)


@lowers(ge.Pow)
def power(x1: Tensor, x2: Tensor) -> Tensor:
    if x1.is_float:
        return _float_power(x1, x2)
    result, square = x1.like(1), x1
    for bit in range(x2.dtype.bits or 0):
        result = tn.where(((x2 >> bit) & 1).differs(0), result * square, result)
        square = square * square
    return result


def _affine(x: Tensor, scale: float, shift: float) -> Tensor:
    return x if (scale, shift) == (1, 0) else x * scale + shift


@lowers(ge.Exp)
def exponential(x: Tensor, *, base: float, scale: float, shift: float) -> Tensor:
    x = _affine(x, scale, shift)
    return tn.exp(x if base == -1 else x * ge.InBase.log_of(base))


@lowers(ge.Log)
def logarithm(x: Tensor, *, base: float, scale: float, shift: float) -> Tensor:
    natural = tn.log(_affine(x, scale, shift))
    return natural if base == -1 else natural / ge.InBase.log_of(base)


@lowers(ge.Relu)
def relu(x: Tensor) -> Tensor:
    return tn.maximum(x, 0)


@lowers(ge.LeakyRelu)
def leaky_relu(x: Tensor, *, negative_slope: float) -> Tensor:
    return tn.where(x > 0, x, x * negative_slope)


@lowers(ge.Sigmoid)
def sigmoid(x: Tensor) -> Tensor:
    return 1 / (tn.exp(-x) + 1)
