"""Normalizations. Their parameters may be float32 where the data has 16 bits."""

from typing import Any

from xdsl_ge.dialects.ge import tensor_info as ti
from xdsl_ge.dialects.ge.declarations import IndexInput, Input, OtherInput, Output
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.ops.blocked import takes
from xdsl_ge.dialects.ge.ops.compute import Compute
from xdsl_ge.dialects.ge.ops.nn.layer import IMAGE_FORMATS, UNKNOWN, Layer
from xdsl_ge.dialects.ge.support import BlockedPorts, Blocks, Offer
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, TensorInfo, require

_FORMATS = (*IMAGE_FORMATS[2], *IMAGE_FORMATS[3])


class ChannelNorm(Layer, abstract=True):
    """A norm with parameters for each channel. Its data may have any rank from 2."""

    def channel_axis(self, rank: int, x: TensorInfo = UNKNOWN) -> int:
        require(rank >= 2, "x needs a batch and a channel axis")
        name = self.port_format(0, _FORMATS, x) or self.stated_format
        return rank - 1 if name.endswith("C") else 1

    def channel_count(self, x: TensorInfo, *parameters: TensorInfo | None) -> int:
        count = x.dims[self.channel_axis(x.rank, x)]
        for parameter in filter(None, parameters):
            what = "x's channels and a parameter's"
            count = ti.same_size(count, parameter.size, what)
        return count

    def infer_format(self, *inputs: Any, **_: Any) -> str | None:
        return None


class BatchNormalization(ChannelNorm, abstract=True):
    """`(x - mean) / sqrt(variance + epsilon) * scale + offset`, for each channel."""

    x: Input
    scale: OtherInput
    offset: OtherInput
    mean: OtherInput | None
    variance: OtherInput | None
    epsilon: float = 0.0001

    @property
    def uses_batch_statistics(self) -> bool:
        """Whether it measures the mean and variance, where inference is given them."""
        return self.attribute_or("is_training", False)

    def infer_dtype(self, x: TensorInfo, scale: TensorInfo, *_: Any) -> list[DataType]:
        return [x.dtype, *[scale.dtype] * (self.output_count - 1)]

    def infer_shape(self, x: TensorInfo, *parameters: TensorInfo | None) -> list[Dims]:
        vector = (self.channel_count(x, *parameters),)
        return [x.dims, vector, vector, vector, vector, (1,)][: self.output_count]

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        if offer.channel_axis != self.channel_axis(4):
            return None
        if not takes(self.input_desc(0), offer):
            return None
        blocks = {0: Blocks(offer.format, offer.origin)}
        return BlockedPorts(blocks, blocks)


class BatchNorm(BatchNormalization):
    y: Output
    batch_mean: Output
    batch_variance: Output
    reserve_space_1: Output
    reserve_space_2: Output
    reserve_space_3: Output
    data_format: str = "NHWC"
    is_training: bool = True
    exponential_avg_factor: float = 1.0


class BatchNorm3D(BatchNormalization):
    y: Output
    batch_mean: Output
    batch_variance: Output
    reserve_space_1: Output
    reserve_space_2: Output
    data_format: str = "NCDHW"
    is_training: bool = True


class BNInfer(BatchNormalization):
    x: Input
    scale: OtherInput
    offset: OtherInput
    mean: OtherInput  # pyright: ignore[reportIncompatibleVariableOverride]
    variance: OtherInput  # pyright: ignore[reportIncompatibleVariableOverride]
    y: Output
    epsilon: float


class InstanceNorm(ChannelNorm):
    """Normalizes each channel of each image by its own mean and variance."""

    x: Input
    gamma: OtherInput
    beta: OtherInput
    y: Output
    mean: Output
    variance: Output
    data_format: str = "NDHWC"
    epsilon: float = 1e-06

    @staticmethod
    def moments_shape(shape: Dims, channel_axis: int) -> Dims:
        return tuple(n if i in (0, channel_axis) else 1 for i, n in enumerate(shape))

    def infer_shape(self, x: TensorInfo, *parameters: TensorInfo) -> list[Dims]:
        self.channel_count(x, *parameters)
        moments = self.moments_shape(x.dims, self.channel_axis(x.rank, x))
        return [x.dims, moments, moments]


class GroupNorm(ChannelNorm):
    """Normalizes each of `num_groups` runs of channels of each image."""

    x: Input
    gamma: OtherInput
    beta: OtherInput
    y: Output
    mean: Output
    variance: Output
    num_groups: int
    data_format: str = "NCHW"
    eps: float = 0.0001
    is_training: bool = True

    def infer_shape(self, x: TensorInfo, *parameters: TensorInfo) -> list[Dims]:
        channels, groups = self.channel_count(x, *parameters), self.num_groups
        require(
            groups > 0 and (channels == DYNAMIC or channels % groups == 0),
            f"{channels} channels do not split into {groups} groups",
        )
        return [x.dims, (x.dims[0], groups), (x.dims[0], groups)]


class LRN(ChannelNorm):
    """`x / (bias + alpha * s) ** beta`, where `s` sums nearby channels' squares."""

    x: Input
    y: Output
    depth_radius: int = 5
    bias: float = 1.0
    alpha: float = 1.0
    beta: float = 0.5
    norm_region: str = "ACROSS_CHANNELS"

    def infer_shape(self, x: TensorInfo) -> Dims:
        self.channel_axis(x.rank, x)
        require(self.depth_radius >= 0, "depth_radius cannot be negative")
        return x.dims


def _trailing_norm(x: TensorInfo, first: int, *parameters: TensorInfo | None) -> Dims:
    """The shape of the statistics over the axes from `first` on."""
    for parameter in filter(None, parameters):
        if parameter.shape is not None:
            ti.same_shape(x.dims, ti.broadcast(x.dims, parameter.shape))
    first = ti.axis_of(first, x.rank)
    return x.dims[:first] + (1,) * (x.rank - first)


class LayerNormalization(Compute, abstract=True):
    """Normalizes over the axes from `begin_norm_axis` on, then scales and shifts."""

    x: Input
    gamma: OtherInput
    beta: OtherInput
    begin_norm_axis: int = 0
    begin_params_axis: int = 0

    narrowed_inputs = ("gamma", "beta")

    def infer_shape(self, x: TensorInfo, *parameters: TensorInfo) -> list[Dims]:
        moments = _trailing_norm(x, self.begin_norm_axis, *parameters)
        return [x.dims, moments, moments]


class LayerNorm(LayerNormalization):
    y: Output
    mean: Output
    variance: Output
    epsilon: float = 1e-07


class LayerNormV3(LayerNormalization):
    """`rstd` is the reciprocal of the standard deviation."""

    y: Output
    mean: Output
    rstd: Output
    epsilon: float = 1e-05

    def infer_dtype(self, x: TensorInfo, gamma: TensorInfo, *_: Any) -> list[DataType]:
        return [x.dtype, gamma.dtype, gamma.dtype]


class LayerNormV4(Compute):
    """PyTorch's: over as many trailing axes as `normalized_shape` lists."""

    x: Input
    normalized_shape: IndexInput
    gamma: OtherInput | None
    beta: OtherInput | None
    y: Output
    mean: Output
    rstd: Output
    epsilon: float = 1e-05

    def infer_dtype(
        self, x: TensorInfo, _: TensorInfo, *parameters: TensorInfo | None
    ) -> list[DataType]:
        dtype = next(filter(None, parameters), x).dtype
        return [x.dtype, dtype, dtype]

    def infer_shape(
        self, x: TensorInfo, shape: TensorInfo, *parameters: TensorInfo | None
    ) -> list[Dims]:
        trailing = shape.as_shape()
        moments = _trailing_norm(x, -len(trailing), *parameters)
        ti.same_shape(x.dims[-len(trailing) :], trailing)
        return [x.dims, moments, moments]


class RmsNorm(Compute):
    """Divides by the root mean square over the axes that `gamma` has, and scales."""

    x: Input
    gamma: OtherInput
    y: Output
    rstd: Output
    epsilon: float = 1e-06

    def infer_dtype(self, x: TensorInfo, gamma: TensorInfo) -> list[DataType]:
        return [x.dtype, DataType.FLOAT]

    def infer_shape(self, x: TensorInfo, gamma: TensorInfo) -> list[Dims]:
        return [x.dims, _trailing_norm(x, -max(gamma.rank, 1), gamma)]
