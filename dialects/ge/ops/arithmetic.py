"""Element-wise ops."""

import math

from xdsl_ge.dialects.ge import tensor_info as ti
from xdsl_ge.dialects.ge.declarations import Input, OtherInput, Output
from xdsl_ge.dialects.ge.ops import compute
from xdsl_ge.dialects.ge.ops.blocked import element_by_element, on_images
from xdsl_ge.dialects.ge.ops.compute import Binary, Compute, Movement, Predicate, Unary
from xdsl_ge.dialects.ge.support import BlockedPorts, Offer
from xdsl_ge.dialects.ge.tensor_info import Dims, TensorInfo, require, show


class Abs(Unary):
    """The absolute value."""


class Add(Binary):
    """`x1 + x2`."""


class AddN(Compute):
    """The sum of tensors of one shape."""

    x: list[Input]
    y: Output
    N: int

    def infer_shape(self, x: list[TensorInfo]) -> Dims:
        return ti.known_shape(x)

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        return element_by_element(self, offer)


class AddV2(Binary):
    """`x1 + x2`, under TensorFlow's newer name."""


class BiasAdd(Compute):
    """Adds a vector along the channel axis, which `data_format` names."""

    x: Input
    bias: Input
    y: Output
    data_format: str = "NHWC"

    def channel_axis(self, rank: int) -> int:
        known = ("NHWC", "NCHW", "NDHWC", "NCDHW")
        name = self.data_format
        ti.implemented(name in known, f"data_format {name!r}")
        require(rank >= 2, "x needs at least 2 dimensions")
        return 1 if name.startswith("NC") else rank - 1

    def infer_shape(self, x: TensorInfo, bias: TensorInfo) -> Dims:
        axis, (length,) = self.channel_axis(x.rank), bias.dims_of_rank(1, "bias")
        size = ti.same_size(x.dims[axis], length, "the channels of x and of the bias")
        return ti.with_size(x.dims, axis, size)

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        is_by_channel = offer.channel_axis == self.channel_axis(4)
        return on_images(self, offer, [0]) if is_by_channel else None


class BitwiseAnd(Binary):
    """`x1 & x2`."""


class BitwiseOr(Binary):
    """The bits that are set in `x1` or in `x2`."""


class BitwiseXor(Binary):
    """`x1 ^ x2`."""


class Ceil(Unary):
    """Rounds up to a whole number."""


class ClipByValue(Compute):
    """Limits `x` to two bounds, each a scalar or of the shape of `x`."""

    x: Input
    clip_value_min: Input
    clip_value_max: Input
    y: Output

    def infer_shape(self, x: TensorInfo, low: TensorInfo, high: TensorInfo) -> Dims:
        scalars = ((), (1,), ti.dynamic_dims(1)) if x.rank else ((),)
        return ti.known_shape([x, *(b for b in (low, high) if b.shape not in scalars)])

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        return element_by_element(self, offer)


class Cos(Unary):
    """The cosine."""


class Div(Binary):
    """`x1 / x2`. An integer quotient is rounded toward zero."""


class DivNoNan(Binary):
    """`x1 / x2`, or 0 where `x2` is 0."""


class Equal(Binary, Predicate):
    """`x1 == x2`."""


class Erf(Unary):
    """The Gauss error function."""


class Erfc(Unary):
    """`1 - erf(x)`."""


class InBase(Unary, abstract=True):
    """A power or a logarithm."""

    base: float = -1.0
    scale: float = 1.0
    shift: float = 0.0

    @staticmethod
    def log_of(base: float) -> float:
        if base == -1:
            return 1.0
        require(base > 0, f"base must be positive, or -1 for e, not {base}")
        return math.log(base)


class Exp(InBase):
    """`base ** (shift + scale * x)`, where a base of -1 means e."""


class Floor(Unary):
    """Rounds down to a whole number."""


class FloorDiv(Binary):
    """`x1 / x2`, rounded down."""


class FloorMod(Binary):
    """The remainder of FloorDiv, which has the sign of `x2`."""


class Greater(Binary, Predicate):
    """`x1 > x2`."""


class GreaterEqual(Binary, Predicate):
    """`x1 >= x2`."""


class IsFinite(Unary, Predicate):
    """Whether `x` is neither infinite nor NaN."""


class IsNan(Unary, Predicate):
    """Whether `x` is NaN."""


class LeakyRelu(Unary):
    """`x` where it is positive, and `negative_slope * x` elsewhere."""

    negative_slope: float = 0.0


class Less(Binary, Predicate):
    """`x1 < x2`."""


class LessEqual(Binary, Predicate):
    """`x1 <= x2`."""


class Log(InBase):
    """The logarithm of `shift + scale * x`, where a base of -1 means e."""


class LogicalAnd(Binary):
    """`x1 and x2`."""


class LogicalNot(Unary):
    """`not x`."""


class LogicalOr(Binary):
    """`x1 or x2`."""


class Maximum(Binary):
    """The larger of `x1` and `x2`, or NaN if either is."""


class Minimum(Binary):
    """The smaller of `x1` and `x2`, or NaN if either is."""


class Mod(Binary):
    """The remainder of TruncateDiv, which has the sign of `x1`."""


class Mul(Binary):
    """`x1 * x2`."""


class Neg(Unary):
    """`-x`."""


class NotEqual(Binary, Predicate):
    """`x1 != x2`."""


class OnesLike(Unary):
    """Ones in the shape and type of `x`."""


class Pow(Binary):
    """`x1 ** x2`."""


class RealDiv(Binary):
    """`x1 / x2`, for floats."""


class Reciprocal(Unary):
    """`1 / x`."""


class Relu(Unary):
    """`max(x, 0)`."""


class Relu6(Unary):
    """`min(max(x, 0), 6)`."""


class Rint(Unary):
    """Rounds to the nearest whole number, and a tie to the even one."""


class Round(Unary):
    """Rounds to `decimals` places, and a tie to the even digit."""

    decimals: int = 0


class Rsqrt(Unary):
    """`1 / sqrt(x)`."""


class Select(Movement):
    """`x1` or `x2`, as a whole, by row or by element, as `condition` says."""

    condition: OtherInput
    x1: Input
    x2: Input
    y: Output

    def infer_shape(
        self, condition: TensorInfo, x1: TensorInfo, x2: TensorInfo
    ) -> Dims:
        shape, picks = ti.known_shape([x1, x2]), condition.shape or ()
        require(
            len(picks) in (0, min(1, len(shape)), len(shape))
            and ti.may_be_equal(picks, shape[: len(picks)]),
            f"a condition of {show(picks)} cannot pick from {show(shape)}",
        )
        return shape


class SelectV2(compute.Elementwise):
    """`then` where `condition` holds, and `else` elsewhere."""

    condition: OtherInput
    then: Input
    else_: Input
    result: Output


class Sigmoid(Unary):
    """`1 / (1 + exp(-x))`."""


class Sign(Unary):
    """-1, 0 or 1, by the sign of `x`."""


class Sin(Unary):
    """The sine."""


class Sqrt(Unary):
    """The square root."""


class Square(Unary):
    """`x * x`."""


class SquaredDifference(Binary):
    """The square of `x1 - x2`."""


class Sub(Binary):
    """`x1 - x2`."""


class Tanh(Unary):
    """The hyperbolic tangent."""


class TruncateDiv(Binary):
    """`x1 / x2`, rounded toward zero."""


class ZerosLike(Unary):
    """Zeros in the shape and type of `x`."""


class Acos(Unary):
    """The inverse cosine."""


class Acosh(Unary):
    """The inverse hyperbolic cosine."""


class Asin(Unary):
    """The inverse sine."""


class Asinh(Unary):
    """The inverse hyperbolic sine."""


class Atan(Unary):
    """The inverse tangent."""


class Atanh(Unary):
    """The inverse hyperbolic tangent."""


class Cosh(Unary):
    """The hyperbolic cosine."""


class Sinh(Unary):
    """The hyperbolic sine."""


class Tan(Unary):
    """The tangent."""


class Expm1(Unary):
    """`exp(x) - 1`, exact also near 0."""


class Log1p(Unary):
    """`log(1 + x)`, exact also near 0."""


class Invert(Unary):
    """Flips every bit."""


class IsInf(Unary, Predicate):
    """Whether `x` is an infinity of either sign."""


class Adds(Unary):
    """Adds a number."""

    value: float


class Muls(Unary):
    """Multiplies by a number."""

    value: float


class Shift(compute.Elementwise, abstract=True):
    """Shifts `x` by `y` bits, but by at least 0 and by fewer than it has."""

    x: Input
    y: Input
    z: Output


class LeftShift(Shift):
    """`x << y`."""


class RightShift(Shift):
    """`x >> y`, which keeps the sign."""
