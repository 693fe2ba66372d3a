"""Element-wise ops."""

from xdsl_ge.dialects.ge.declarations import Input, OtherInput, Output
from xdsl_ge.dialects.ge.ops.compute import Binary, Compute, Elementwise, Unary


class Abs(Unary): ...


class Add(Binary): ...


class AddN(Compute):
    x: list[Input]
    y: Output
    N: int


class AddV2(Binary): ...


class BiasAdd(Compute):
    x: Input
    bias: Input
    y: Output
    data_format: str = "NHWC"


class BitwiseAnd(Binary): ...


class BitwiseOr(Binary): ...


class BitwiseXor(Binary): ...


class Ceil(Unary): ...


class ClipByValue(Compute):
    x: Input
    clip_value_min: Input
    clip_value_max: Input
    y: Output


class Cos(Unary): ...


class Div(Binary): ...


class Equal(Binary): ...


class Erf(Unary): ...


class Exp(Unary):
    base: float = -1.0
    scale: float = 1.0
    shift: float = 0.0


class Floor(Unary): ...


class FloorDiv(Binary): ...


class FloorMod(Binary): ...


class Greater(Binary): ...


class GreaterEqual(Binary): ...


class IsFinite(Unary): ...


class IsNan(Unary): ...


class LeakyRelu(Unary):
    negative_slope: float = 0.0


class Less(Binary): ...


class LessEqual(Binary): ...


class Log(Unary):
    base: float = -1.0
    scale: float = 1.0
    shift: float = 0.0


class LogicalAnd(Binary): ...


class LogicalNot(Unary): ...


class LogicalOr(Binary): ...


class Maximum(Binary): ...


class Minimum(Binary): ...


class Mod(Binary): ...


class Mul(Binary): ...


class Neg(Unary): ...


class NotEqual(Binary): ...


class OnesLike(Unary): ...


class Pow(Binary): ...


class RealDiv(Binary): ...


class Reciprocal(Unary): ...


class Relu(Unary): ...


class Relu6(Unary): ...


class Rint(Unary): ...


class Round(Unary):
    decimals: int = 0


class Rsqrt(Unary): ...


class Select(Compute):
    condition: OtherInput
    x1: Input
    x2: Input
    y: Output


class SelectV2(Elementwise):
    condition: OtherInput
    then: Input
    else_: Input
    result: Output


class Sigmoid(Unary): ...


class Sign(Unary): ...


class Sin(Unary): ...


class Sqrt(Unary): ...


class Square(Unary): ...


class SquaredDifference(Binary): ...


class Sub(Binary): ...


class Tanh(Unary): ...


class TruncateDiv(Binary): ...


class ZerosLike(Unary): ...
