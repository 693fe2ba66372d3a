"""Ops that give an image another height and width."""

import math
import struct
from typing import Any

from xdsl_ge.dialects.ge import declarations
from xdsl_ge.dialects.ge import tensor_info as ti
from xdsl_ge.dialects.ge.declarations import IndexInput, Input, OtherInput, Output
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.ops.blocked import on_whole_channels
from xdsl_ge.dialects.ge.ops.compute import Compute
from xdsl_ge.dialects.ge.ops.nn.layer import Layer
from xdsl_ge.dialects.ge.signature import OpError
from xdsl_ge.dialects.ge.support import BlockedPorts, Offer
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, TensorInfo, require


def scaled_size(size: int, scale: ti.Element) -> int:
    """The product is rounded to float32 first, as in onnxruntime: 10 * 0.7 is 7."""
    if scale is None or size == DYNAMIC:
        return DYNAMIC
    require(0 < scale < 2**31, f"a scale cannot be {scale}")
    return math.floor(struct.unpack("f", struct.pack("f", size * scale))[0])


class Resize(Compute):
    """ONNX's Resize of opset 13, to `sizes` or by `scales`, with one for each axis."""

    x: Input
    roi: OtherInput | None
    scales: OtherInput | None
    sizes: IndexInput | None
    y: Output
    coordinate_transformation_mode: str = "half_pixel"
    cubic_coeff_a: float = -0.75
    exclude_outside: int = 0
    extrapolation_value: float = 0.0
    mode: str = "nearest"
    nearest_mode: str = "round_prefer_floor"

    size_inputs = ("roi", "scales")
    needs_blocks = True

    def infer_shape(self, x: TensorInfo, *others: TensorInfo | None) -> Dims:
        _roi, scales, sizes = others
        if sizes is not None and sizes.size:
            if x.shape is not None:
                ti.same_size(sizes.size, x.rank, "the number of sizes and x's rank")
            return sizes.as_shape()
        if scales is None or not scales.size:
            raise OpError("it needs scales or sizes")
        ti.same_size(scales.size, x.rank, "the number of scales and x's rank")
        return tuple(map(scaled_size, x.dims, scales.elements or [None] * x.rank))

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        is_same_batch = self.input_desc(0).shape[:1] == self.output_desc(0).shape[:1]
        return on_whole_channels(self, offer, 0) if is_same_batch else None


class ImageResize(Layer, abstract=True):
    """TensorFlow's resize of the height and width to `size`."""

    x: Input
    size: IndexInput
    y: Output
    align_corners: bool = False
    half_pixel_centers: bool = False
    scales: declarations.Floats = (0.0, 0.0)

    needs_blocks = True

    @property
    def stated_format(self) -> str:
        return "NHWC"

    def infer_shape(self, x: TensorInfo, size: TensorInfo) -> Dims:
        ti.same_size(size.size, 2, "the length of size and the number of spatial axes")
        axes = self.axes_of_image(x)
        batch, channels, _ = axes.split(x.shape)
        return axes.join(batch, channels, size.as_shape())

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        return self.image_in_blocks(offer)


class ResizeNearestNeighborV2(ImageResize): ...


class ResizeBilinearV2(ImageResize):
    dtype: DataType = DataType.FLOAT

    def infer_dtype(self, *inputs: Any) -> DataType:
        return self.dtype
