"""Activation functions. Relu, Sigmoid and Tanh are in `arithmetic.py`."""

from xdsl_ge.dialects.ge import tensor_info as ti
from xdsl_ge.dialects.ge.declarations import Input, Ints, Output
from xdsl_ge.dialects.ge.ops.blocked import on_images
from xdsl_ge.dialects.ge.ops.compute import Compute, Elementwise, Unary
from xdsl_ge.dialects.ge.support import BlockedPorts, Offer
from xdsl_ge.dialects.ge.tensor_info import Dims, TensorInfo


class CeluV2(Unary):
    """`x` where it is positive, else `alpha * (exp(x / alpha) - 1)`."""

    alpha: float = 1.0


class Elu(Unary):
    """`scale` times: `x` where positive, else `alpha * (exp(input_scale * x) - 1)`."""

    alpha: float = 1.0
    scale: float = 1.0
    input_scale: float = 1.0


class Gelu(Unary):
    """`x` times the normal distribution's cumulative probability at `x`."""


class GeluV2(Unary):
    """Gelu, or with `approximate = "tanh"` its usual approximation."""

    approximate: str = "none"


class HardSigmoid(Elementwise):
    """`alpha * x + beta`, clipped to [0, 1]."""

    input_x: Input
    output_y: Output
    alpha: float = 0.16666666
    beta: float = 0.5


class HardSwish(Unary):
    """`x * relu6(x + 3) / 6`."""


class LogSigmoid(Unary):
    """`log(sigmoid(x))`."""


class Mish(Unary):
    """`x * tanh(softplus(x))`."""


class Selu(Unary):
    """Elu with the constants of self-normalizing networks."""


class Shrink(Elementwise):
    """0 within `lambd` of zero, and elsewhere `x` moved towards zero by `bias`."""

    input_x: Input
    output_y: Output
    lambd: float = 0.5
    bias: float = 0.0


class Softplus(Unary):
    """`log(1 + exp(x))`."""


class Softsign(Unary):
    """`x / (1 + |x|)`."""


class Swish(Unary):
    """`x * sigmoid(scale * x)`."""

    scale: float = 1.0


class ThresholdedRelu(Unary):
    """`x` where it is over `alpha`, else 0."""

    alpha: float = 1.0


class PRelu(Compute):
    """`x` where it is positive, else `weight * x`."""

    x: Input
    weight: Input
    y: Output

    @staticmethod
    def weight_shape(weight: Dims, rank: int, format: str) -> Dims:
        """The shape in which it broadcasts: a vector has a slope for each channel."""
        if len(weight) != 1 or format.endswith("WC"):
            return weight
        return weight + (1,) * (rank - 2)

    def infer_shape(self, x: TensorInfo, weight: TensorInfo) -> Dims:
        if weight.shape is None or weight.size == 1:
            return x.dims
        slopes = self.weight_shape(weight.shape, x.rank, x.format)
        return ti.same_shape(x.dims, ti.broadcast(x.dims, slopes))

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        found = on_images(self, offer, [0])
        weight, origin = self.input_desc(1), self.input_desc(0).origin_format.name
        if found is None or weight.element_count == 1:
            return found
        slopes = (1, 1, 1, *self.weight_shape(weight.shape, 4, origin))[-4:]
        is_by_channel = slopes[offer.channel_axis or 0] == weight.element_count
        return found if is_by_channel else None


class LogSoftmaxV2(Compute):
    """The logarithm of the softmax over `axes` together."""

    logits: Input
    logsoftmax: Output
    axes: Ints = (-1,)

    def infer_shape(self, logits: TensorInfo) -> Dims:
        ti.require(ti.axes_of(self.axes, logits.rank), "there is no axis")
        return logits.dims


class HardMax(Compute):
    """1 at the first maximum along `axis`, and 0 elsewhere."""

    x: Input
    y: Output
    axis: int = -1

    def infer_shape(self, x: TensorInfo) -> Dims:
        ti.axis_of(self.axis, x.rank)
        return x.dims
