"""Element-wise ops, activations, reductions and products."""

import math
from collections.abc import Callable

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.ge.tensor_info import axes_of, implemented
from xdsl_ge.formats.onnx.reading import type_code
from xdsl_ge.formats.onnx.writing.body import Tensor
from xdsl_ge.formats.onnx.writing.spellings.definition import Speller, alike, spells

alike("Abs IsInf Pow Selu Sign")
alike("AddN", "Sum")
alike("AddV2", "Add")
alike("Cumprod", "CumProd", "exclusive reverse")
alike("Cumsum", "CumSum", "exclusive reverse")
alike("Div RealDiv", "Div")
alike("Einsum", "Einsum", "equation")
alike("Elu", "Selu", "alpha gamma=scale")
alike("Gelu GeluV2", "Gelu", "approximate")
alike("Maximum", "Max")
alike("Minimum", "Min")
alike("Rint", "Round")
alike("Shrink", "Shrink", "lambd bias")

_UNARY: dict[str, Callable[[Speller, Tensor], Tensor]] = {
    "Erfc": lambda o, x: o("Sub", 1, o("Erf", x)),
    "Expm1": lambda o, x: o("Mul", o("Tanh", o("Div", x, 2)), o("Add", o("Exp", x), 1)),
    "HardSwish": lambda o, x: o("Mul", x, o("HardSigmoid", x, alpha=1 / 6, beta=0.5)),
    "IsFinite": lambda o, x: o("Less", o("Abs", x), math.inf),
    "LogSigmoid": lambda o, x: o("Neg", o("Softplus", o("Neg", x))),
    "Mish": lambda o, x: o("Mul", x, o("Tanh", o("Softplus", x))),
    "Relu": lambda o, x: o("Where", o("Less", x, 0), 0, x),
    "Relu6": lambda o, x: o("Clip", x, 0, 6),
    "Rsqrt": lambda o, x: o("Reciprocal", o("Sqrt", x)),
    "Square": lambda o, x: o("Mul", x, x),
    "Swish": lambda o, x: o("Mul", x, o("Sigmoid", o("Mul", x, o["scale"]))),
}
_BINARY: dict[str, Callable[[Speller, Tensor, Tensor], Tensor]] = {
    "DivNoNan": lambda o, a, b: o("Where", o("Equal", b, 0), 0, o("Div", a, b)),
    "GreaterEqual": lambda o, a, b: o("Or", o("Greater", a, b), o("Equal", a, b)),
    "LessEqual": lambda o, a, b: o("Or", o("Less", a, b), o("Equal", a, b)),
    "Maximum": lambda o, a, b: o("Where", o("Less", a, b), b, a),
    "Minimum": lambda o, a, b: o("Where", o("Less", b, a), b, a),
    "Mod": lambda o, a, b: o("Mod", a, b, fmod=1),
    "NotEqual": lambda o, a, b: o("Not", o("Equal", a, b)),
    "SquaredDifference": lambda o, a, b: o("Mul", *[o("Sub", a, b)] * 2),
}
for _types, _formula in (*_UNARY.items(), *_BINARY.items()):
    spells(_types)(_formula)


@spells("Log1p")
def log1p(o: Speller, x: Tensor) -> Tensor:
    """Near 0, the last term gives back what rounding the sum has lost."""
    y = o("Log", total := o("Add", x, 1))
    lost = o("Div", o("Sub", x, o("Sub", total, 1)), total)
    return o("Where", o("Less", o("Abs", x), 0.5), o("Add", y, lost), y)


@spells("Cast")
def cast(o: Speller, x: Tensor) -> Tensor:
    to = type_code(dtype := o["dst_type"])
    return o("Cast", x, to=to, saturate=0 if "FLOAT8" in dtype.name else None)


@spells("Adds Muls")
def with_number(o: Speller, x: Tensor) -> Tensor:
    implemented(not (x.dtype.is_integer and o["value"] % 1), "a fraction for integers")
    return o(o.type[:-1], x, o["value"])


@spells("TruncateDiv")
def truncating_division(o: Speller, a: Tensor, b: Tensor) -> Tensor:
    y = o("Div", a, b)
    return y if a.dtype.is_integer else o("Mul", o("Sign", y), o("Floor", o("Abs", y)))


@spells("FloorMod")
def floor_modulo(o: Speller, a: Tensor, b: Tensor) -> Tensor:
    if a.dtype.is_integer:
        return o("Mod", a, b)
    rest = o("Mod", a, b, fmod=1)
    has_wrong_sign = o("Less", o("Mul", rest, o("Sign", b)), 0)
    return o("Where", has_wrong_sign, o("Add", rest, b), rest)


@spells("FloorDiv")
def floor_division(o: Speller, a: Tensor, b: Tensor) -> Tensor:
    y = o("Div", a, b)
    if not a.dtype.is_integer:
        return o("Floor", y)
    was_rounded_up = o("Not", o("Equal", o("Sub", a, o("Mul", y, b)), o("Mod", a, b)))
    return o("Sub", y, o.cast(was_rounded_up, a.dtype))


@spells("ClipByValue")
def clip(o: Speller, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """Where the bounds cross, GE gives the lower one and ONNX's Clip the upper."""
    least, most = (v.constant if v.info.size == 1 else None for v in (low, high))
    if least is not None and most is not None and least <= most:
        return o("Clip", x, o.scalar(low), o.scalar(high))
    return o("Max", o("Min", x, high), low)


@spells("Select")
def select(o: Speller, mask: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return o("Where", o.along(mask, mask.rank and a.rank - mask.rank), a, b)


@spells("BiasAdd")
def bias_add(o: Speller, x: Tensor, bias: Tensor) -> Tensor:
    return o("Add", x, o.along(bias, 0 if o["data_format"][-1] == "C" else x.rank - 2))


@spells("PRelu")
def parametric_relu(o: Speller, x: Tensor, slope: Tensor) -> Tensor:
    if slope.info.size == 1:
        return o("PRelu", x, slope if x.info.shape else o.scalar(slope))
    format = o.node.input_desc(0).origin_format.name
    shape = o.node.weight_shape(slope.info.dims, x.rank, format)
    return o("PRelu", x, o.along(slope, len(shape) - slope.rank))


@spells("Gelu GeluV2")
def gelu(o: Speller, x: Tensor) -> Tensor:
    """The exact form is as PyTorch exports it, which other tools know again."""
    if o["approximate"] == "tanh":
        factor = math.sqrt(2 / math.pi)
        slope = o("Add", o("Mul", o("Mul", x, x), 0.044715 * factor), factor)
        curve = o("Tanh", o("Mul", x, slope))
    else:
        curve = o("Erf", o("Div", x, math.sqrt(2)))
    return o("Mul", o("Mul", x, o("Add", curve, 1)), 0.5)


@spells("SoftmaxV2 LogSoftmaxV2")
def softmax(o: Speller, x: Tensor) -> Tensor:
    """Before opset 13, ONNX's works on all axes from `axis` on."""
    op_type, axes = o.type.removesuffix("V2"), o["axes"]
    if axes == (-1,) or (o.opset >= 13 and len(axes) == 1):
        return o(op_type, x, axis=axes[0])
    axes = sorted(axes_of(axes, x.rank))
    if o.opset < 13 and axes == list(range(axes[0], x.rank)):
        return o(op_type, x, axis=axes[0])
    x = o("Sub", x, o("ReduceMax", x, axes))
    total = o("ReduceSum", y := o("Exp", x), axes)
    return o("Div", y, total) if op_type == "Softmax" else o("Sub", x, o("Log", total))


@spells("HardMax")
def hard_max(o: Speller, x: Tensor) -> Tensor:
    implemented(o.opset >= 13 or o["axis"] in (-1, x.rank - 1), "this axis")
    return o("Hardmax", x, axis=o["axis"])


@spells("ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceAll ReduceAny")
@spells("ReduceMaxD ReduceMeanD ReduceMinD ReduceSumD")
def reduce(o: Speller, x: Tensor, axes: Tensor) -> Tensor:
    op_type = o.type.removesuffix("D").replace("All", "Min").replace("Any", "Max")
    x = o.cast(x, DataType.INT32) if x.dtype is DataType.BOOL else x
    skips = o["noop_with_empty_axes"] is not False and axes.info.size <= 0
    options = {"keepdims": o["keep_dims"], "noop_with_empty_axes": skips or None}
    if axes.info.size == 0:
        return o("Identity", x) if skips else o(op_type, x, **options)
    return o(op_type, x, o.vector(axes), **options)


@spells("ArgMaxV2 ArgMaxD ArgMin")
def position(o: Speller, x: Tensor, dimension: Tensor) -> Tensor:
    x = o.cast(x, DataType.INT32) if x.dtype is DataType.BOOL else x
    return o(o.type[: len("ArgMax")], x, axis=dimension.info.item, keepdims=0)


@spells("TopKV2")
def top_k(o: Speller, x: Tensor, k: Tensor) -> list[Tensor]:
    return o.add("TopK", [x, o.vector(k)], o.given("axis=dim largest"), 2)


@spells("MatMul MatMulV2 BatchMatMul BatchMatMulV2")
def product(o: Speller, a: Tensor, b: Tensor, bias: Tensor | None) -> Tensor:
    flags = [o[f"adj_x{side}"] or o[f"transpose_x{side}"] for side in "12"]
    bias = bias and o.cast(bias, a.dtype)
    if o.type.startswith("MatMul") and not a.dtype.is_integer:
        addend = bias or (0 if o.opset < 11 else None)
        return o("Gemm", a, b, addend, transA=flags[0], transB=flags[1])
    a, b = (
        o.permuted(x, [*range(x.rank - 2), x.rank - 1, x.rank - 2]) if flag else x
        for x, flag in zip((a, b), flags, strict=True)
    )
    return o("Add", o("MatMul", a, b), bias) if bias else o("MatMul", a, b)
