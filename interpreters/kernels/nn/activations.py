"""Activation functions. Each passes a NaN on, and none overflows on the way."""

import math

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.tensor_info import require
from xdsl_ge.interpreters.kernels.arithmetic import erf, sigmoid
from xdsl_ge.interpreters.kernels.definition import elementwise, kernel
from xdsl_ge.interpreters.kernels.element_types import FLOATS, REAL

SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805


@elementwise(ge.Elu, FLOATS, widens=True)
def elu(x: Array, *, alpha: float, scale: float, input_scale: float) -> Array:
    return scale * np.where(x > 0, x, alpha * np.expm1(x * input_scale))


@elementwise(ge.CeluV2, FLOATS, widens=True)
def celu(x: Array, *, alpha: float) -> Array:
    require(alpha, "alpha cannot be 0")
    return elu(x, alpha=alpha, scale=1, input_scale=1 / alpha)


@elementwise(ge.Selu, FLOATS, widens=True)
def selu(x: Array) -> Array:
    return elu(x, alpha=SELU_ALPHA, scale=SELU_SCALE, input_scale=1)


@elementwise(ge.Gelu, FLOATS, widens=True)
def gelu(x: Array) -> Array:
    return 0.5 * x * (1 + erf(x * math.sqrt(0.5)))


@elementwise(ge.GeluV2, FLOATS, widens=True)
def gelu_v2(x: Array, *, approximate: str) -> Array:
    if approximate == "none":
        return gelu(x)
    require(approximate == "tanh", "approximate must be none or tanh")
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


@elementwise(ge.HardSigmoid, FLOATS, widens=True)
def hard_sigmoid(x: Array, *, alpha: float, beta: float) -> Array:
    return np.clip(alpha * x + beta, 0, 1)


@elementwise(ge.HardSwish, FLOATS, widens=True)
def hard_swish(x: Array) -> Array:
    return x * hard_sigmoid(x, alpha=1 / 6, beta=0.5)


@elementwise(ge.Softplus, FLOATS, widens=True)
def softplus(x: Array) -> Array:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


@elementwise(ge.LogSigmoid, FLOATS, widens=True)
def log_sigmoid(x: Array) -> Array:
    return -softplus(-x)


@elementwise(ge.Mish, FLOATS, widens=True)
def mish(x: Array) -> Array:
    return x * np.tanh(softplus(x))


@elementwise(ge.Shrink, FLOATS, widens=True)
def shrink(x: Array, *, lambd: float, bias: float) -> Array:
    return np.where(np.abs(x) <= lambd, 0, x - np.sign(x) * bias)


@elementwise(ge.Softsign, FLOATS, widens=True)
def softsign(x: Array) -> Array:
    return x / (1 + np.abs(x))


@elementwise(ge.Swish, FLOATS, widens=True)
def swish(x: Array, *, scale: float) -> Array:
    return x * sigmoid(scale * x)


@elementwise(ge.ThresholdedRelu, FLOATS, widens=True)
def thresholded_relu(x: Array, *, alpha: float) -> Array:
    return np.where(x <= alpha, 0, x)


@kernel(ge.PRelu, REAL, widens=True)
def parametric_relu(x: Array, weight: Array, *, node: ge.PRelu) -> Array:
    format = node.input_desc(0).origin_format.name
    shape = () if weight.size == 1 else node.weight_shape(weight.shape, x.ndim, format)
    return np.where(x < 0, x * weight.reshape(shape), x)


@kernel(ge.LogSoftmaxV2, FLOATS, widens=True)
def log_softmax(logits: Array, *, axes: tuple[int, ...]) -> Array:
    if not logits.size:
        return logits
    shifted = logits - logits.max(axes, keepdims=True, initial=-np.inf)
    return shifted - np.log(np.exp(shifted).sum(axes, keepdims=True))


@kernel(ge.HardMax, FLOATS, widens=True)
def hard_max(x: Array, *, axis: int) -> Array:
    y = np.zeros_like(x)
    if x.size:
        np.put_along_axis(y, x.argmax(axis, keepdims=True), 1, axis)
    return y
