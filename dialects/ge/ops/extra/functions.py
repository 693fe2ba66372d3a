"""Element-wise functions and bit shifts, and running products."""

from xdsl_ge.dialects.ge.declarations import IndexInput, Input, Output
from xdsl_ge.dialects.ge.ops.compute import Elementwise, Predicate, SameShape, Unary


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


class IsInf(Predicate):
    """Whether `x` is an infinity of either sign."""

    x: Input
    y: Output


class Adds(Unary):
    """Adds a number."""

    value: float


class Muls(Unary):
    """Multiplies by a number."""

    value: float


class Shift(Elementwise, abstract=True):
    """Shifts `x` by `y` bits, but by at least 0 and by fewer than it has."""

    x: Input
    y: Input
    z: Output


class LeftShift(Shift):
    """`x << y`."""


class RightShift(Shift):
    """`x >> y`, which keeps the sign."""


class Cumprod(SameShape):
    """The running products along an axis."""

    x: Input
    axis: IndexInput
    y: Output
    exclusive: bool = False
    reverse: bool = False
