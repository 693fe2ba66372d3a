"""Activation functions, the softmax family, and Dropout."""

import math

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.ge.tensor_info import axis_of
from xdsl_ge.formats.onnx.converter import OnnxOp, Value, converts, same_op, same_ops
from xdsl_ge.interpreters.kernels.nn.activations import SELU_ALPHA, SELU_SCALE

same_ops("HardSwish", "Mish", "Relu", "Sigmoid", "Softplus", "Softsign")
same_op("Celu", "CeluV2", alpha="alpha")
same_op("Elu", alpha="alpha")
same_op("HardSigmoid", alpha="alpha", beta="beta")
same_op("LeakyRelu", alpha="negative_slope")
same_op("Swish", alpha="scale")
same_op("ThresholdedRelu", alpha="alpha")


@converts("Gelu")
def gelu(op: OnnxOp, x: Value, *, approximate: str = "none") -> Value:
    op.require(approximate in ("none", "tanh"), "approximate must be none or tanh")
    return op.emit("GeluV2", x, approximate=approximate)


@converts("com.microsoft::QuickGelu")
def quick_gelu(op: OnnxOp, x: Value, *, alpha: float = 1.702) -> Value:
    """onnxruntime's optimiser leaves this and the next ones in a model."""
    return op.emit("Swish", x, scale=alpha)


@converts("com.microsoft::Gelu", "com.microsoft::BiasGelu", "com.microsoft::FastGelu")
def fused_gelu(op: OnnxOp, x: Value, bias: Value | None = None) -> Value:
    approximate = "tanh" if op.type == "FastGelu" else "none"
    return op.emit("GeluV2", x + bias if bias else x, approximate=approximate)


@converts("PRelu")
def parametric_relu(op: OnnxOp, x: Value, slope: Value) -> Value:
    if slope.info.size != 1 and None in (x.shape, slope.shape):
        return op.emit("SelectV2", op.emit("Less", x, 0), x * slope, x)
    # ONNX lays a vector along the last axis, and GE along the channels.
    if slope.rank == 1 and slope.dims != (1,) and x.rank > 2:
        slope = slope.unsqueeze(*range(x.rank - 1))
    return op.emit("PRelu", x, slope)


@converts("Selu")
def selu(
    op: OnnxOp, x: Value, *, alpha: float = SELU_ALPHA, gamma: float = SELU_SCALE
) -> Value:
    if math.dist((alpha, gamma), (SELU_ALPHA, SELU_SCALE)) < 1e-7:
        return op.emit("Selu", x)
    return op.emit("Elu", x, alpha=alpha, scale=gamma)


@converts("Shrink")
def shrink(op: OnnxOp, x: Value, *, bias: float = 0.0, lambd: float = 0.5) -> Value:
    op.require(lambd >= 0, "lambd cannot be negative")
    real = x if x.is_float else x.cast(DataType.DOUBLE)
    return op.emit("Shrink", real, bias=bias, lambd=lambd).cast(x.dtype)


@converts("Softmax", "LogSoftmax", "Hardmax")
def softmax(op: OnnxOp, x: Value, *, axis: int | None = None) -> Value:
    """Before opset 13, all axes from `axis` on count as one, and the default is 1."""
    if axis is None:
        axis = 1 if op.opset < 13 else -1
    axes: tuple[int, ...] = (axis,)
    if op.opset < 13 and axis != -1:
        axes = () if x.shape is None else tuple(range(axis_of(axis, x.rank), x.rank))
    if op.type == "Hardmax" and len(axes) == 1:
        return op.emit("HardMax", x, axis=axes[0])
    if op.type != "Hardmax" and axes:
        return op.emit(f"{op.type}V2", x, axes=axes)
    rows = op.onnx(op.type, op.onnx("Flatten", x, axis=axis))
    return op.onnx("Reshape", rows, x.sizes())


@converts("Dropout")
def dropout(
    op: OnnxOp,
    x: Value,
    ratio: Value | None = None,
    training_mode: Value | None = None,
    *,
    seed: int = 0,
) -> list[Value | None]:
    """At inference nothing is dropped."""
    is_training = training_mode is not None and any(training_mode.ints)
    op.require(not is_training, "training_mode is not supported")
    mask = None
    if op.wants(1):
        kept = op.const(1, DataType.BOOL if op.opset >= 10 else x.dtype)
        mask = op.emit("Fill", x.sizes(), kept)
    return [op.onnx("Identity", x), mask]
