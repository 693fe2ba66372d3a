"""Convolutions. GE has none in one dimension: those run on an image of one row."""

from typing import Any, ClassVar

from xdsl_ge.dialects.ge import tensor_info as ti
from xdsl_ge.dialects.ge.declarations import IndexInput, Input, Ints, OtherInput, Output
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.layout import Format
from xdsl_ge.dialects.ge.ops.nn.layer import IMAGE_FORMATS, UNKNOWN, Layer
from xdsl_ge.dialects.ge.ops.nn.window import Axes, Window
from xdsl_ge.dialects.ge.signature import OpError
from xdsl_ge.dialects.ge.support import BlockedPorts, Blocks, Offer
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, TensorInfo, require

_TENSORFLOW_FILTERS = {2: "HWCN", 3: "DHWCN"}
_CHANNELS = "the channels of x and the filter"


class Convolution(Layer, abstract=True):
    """What the forward and the transposed convolutions share."""

    filter_port: ClassVar[int] = 1
    narrowed_inputs = ("bias",)
    needs_blocks = True

    strides: Ints
    pads: Ints
    dilations: Ints = (1, 1, 1, 1)
    data_format: str = "NHWC"

    @property
    def filter_axes(self) -> Axes:
        return self.axes_of_filter(UNKNOWN, self.image_axes)

    def axes_of_filter(self, filter: TensorInfo, image_axes: Axes) -> Axes:
        """An ND filter is taken to be in the order of the image's framework."""
        first, last = IMAGE_FORMATS[self.spatial_rank]
        tensorflow = _TENSORFLOW_FILTERS[self.spatial_rank]
        found = self.port_format(self.filter_port, (first, last, tensorflow), filter)
        return Axes(found or (first if image_axes.format == first else tensorflow))

    @property
    def padding_mode(self) -> str:
        """GE's parsers leave the framework's attribute, and it overrides `pads`."""
        if mode := self.get("padding") or self.get("auto_pad"):
            return str(mode)
        return "SAME" if set(self.pads) == {DYNAMIC} else "EXPLICIT"

    def window(self, sizes: Dims, kernel: Dims, axes: Axes | None = None) -> Window:
        """
        The resolved geometry, from the spatial sizes of the image and the filter. For a
        transposed convolution, the image is its result.
        """
        axes, mode = axes or self.image_axes, self.padding_mode
        is_derived = mode.startswith(("SAME", "VALID"))
        return Window(
            kernel,
            axes.per_axis(self.strides, "strides"),
            axes.per_axis(self.dilations, "dilations"),
            axes.pads((0,) if is_derived else self.pads),
        ).padded(mode, sizes)

    def infer_dtype(self, *inputs: Any, **_: Any) -> DataType:
        dtype = self.data_type(inputs)
        return DataType.INT32 if dtype is DataType.INT8 else dtype

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        if (found := self.image_in_blocks(offer)) is None:
            return None
        filter = Blocks(self.filter_format(), Format(self.filter_axes.format))
        return found._replace(inputs={**found.inputs, self.filter_port: filter})

    def filter_format(self) -> Format:
        """How the device wants the filter stored."""
        return _fractal_z(self.attribute("groups"))


def _fractal_z(groups: int) -> Format:
    return Format("FRACTAL_Z", groups if groups > 1 else 0)


def _with_bias(channels: int, bias: TensorInfo | None) -> int:
    if bias is None:
        return channels
    what = "the output channels and the bias's length"
    return ti.same_size(channels, bias.size, what)


def _require_groups(channels: int, groups: int) -> None:
    require(groups > 0, "groups must be positive")
    if channels != DYNAMIC and channels % groups:
        raise OpError(f"{channels} channels do not split into {groups} groups")


class ForwardConvolution(Convolution, abstract=True):
    """Slides a filter over an image, and adds a bias to each output channel."""

    x: Input
    filter: Input
    bias: OtherInput | None
    offset_w: OtherInput | None
    y: Output
    offset_x: int = 0

    def grouping(
        self, channels: int, filter: Dims | None, filter_axes: Axes | None = None
    ) -> tuple[int, int]:
        """The numbers of groups and of output channels, given the image's channels."""
        outputs, per_group, _ = (filter_axes or self.filter_axes).split(filter)
        groups: int = self.attribute("groups")
        if min(channels, per_group) > 0:
            # TensorFlow has no attribute: a filter with fewer channels means groups.
            if groups == 1 and channels % per_group == 0:
                groups = channels // per_group
            ti.same_size(channels, per_group * groups, _CHANNELS)
        _require_groups(outputs, groups)
        return groups, outputs

    def infer_shape(
        self, x: TensorInfo, filter: TensorInfo, bias: TensorInfo | None = None, *_: Any
    ) -> Dims:
        axes = self.axes_of_image(x)
        filter_axes = self.axes_of_filter(filter, axes)
        batch, channels, sizes = axes.split(x.shape)
        _groups, outputs = self.grouping(channels, filter.shape, filter_axes)
        window = self.window(sizes, filter_axes.split(filter.shape)[2], axes)
        return axes.join(batch, _with_bias(outputs, bias), window.output_sizes(sizes))

    def filter_format(self) -> Format:
        channels = self.image_axes.split(self.input_desc(0).origin_shape)[1]
        return _fractal_z(self.grouping(channels, self.input_desc(1).origin_shape)[0])


class Conv2D(ForwardConvolution):
    groups: int = 1


class Conv3D(ForwardConvolution):
    spatial_rank = 3

    dilations: Ints = (1, 1, 1, 1, 1)
    groups: int = 1
    data_format: str = "NDHWC"


class DepthwiseConv2D(ForwardConvolution):
    """Each channel is a group. The filter's N is the number of results for each."""

    def grouping(
        self, channels: int, filter: Dims | None, filter_axes: Axes | None = None
    ) -> tuple[int, int]:
        multiplier, listed, _ = (filter_axes or self.filter_axes).split(filter)
        # Newer parsers merge the two axes, and leave a C of 1.
        if listed != 1:
            channels = ti.same_size(channels, listed, _CHANNELS)
        outputs = ti.product((multiplier, listed))
        if channels != DYNAMIC:
            _require_groups(outputs, channels)
        return channels, outputs

    def filter_format(self) -> Format:
        _, listed, _ = self.filter_axes.split(self.input_desc(1).origin_shape)
        return super().filter_format() if listed == 1 else Format("C1HWNCoC0")


class TransposedConvolution(Convolution, abstract=True):
    """
    The adjoint of the convolution that has the same filter and attributes. So the
    filter's N counts the channels of the input here.
    """

    y: Output
    groups: int = 1

    def infer_shape(self, *inputs: Any) -> Dims:
        """Without `input_size`, or if that is all zeros, the attributes decide."""
        x, filter = inputs[self.image_port], inputs[self.filter_port]
        named = dict(zip(self.signature.inputs.names, inputs, strict=True))
        requested: Dims = inputs[0].as_shape() if "input_size" in named else ()
        axes = self.axes_of_image(x)
        batch, channels, counts = axes.split(x.shape)
        filter_axes = self.axes_of_filter(filter, axes)
        listed, per_group, kernel = filter_axes.split(filter.shape)
        _require_groups(ti.same_size(channels, listed, _CHANNELS), self.groups)
        outputs = _with_bias(ti.product((per_group, self.groups)), named.get("bias"))
        if DYNAMIC in requested and max(requested) <= 0:
            return axes.join(batch, outputs, (DYNAMIC,) * len(counts))
        if not any(requested):
            return axes.join(batch, outputs, self._implied_sizes(counts, kernel, axes))
        sizes = axes.split(requested)[2]
        ti.same_shape(counts, self.window(sizes, kernel, axes).output_sizes(sizes))
        return ti.same_shape(requested, axes.join(batch, outputs, sizes))

    def _implied_sizes(self, counts: Dims, kernel: Dims, axes: Axes) -> Dims:
        strides = axes.per_axis(self.strides, "strides")
        scaled = tuple(map(ti.product, zip(counts, strides, strict=True)))
        if self.padding_mode.startswith("SAME"):
            return scaled
        extras = (0,) * len(counts)
        if "output_padding" in self.signature.attributes:
            extras = axes.split(self.attribute("output_padding"))[2]
            require(min(extras) >= 0, "output_padding cannot be negative")
        least = self.window(scaled, kernel, axes).input_sizes(counts)
        sizes: list[int] = []
        for count, taps, size, extra in zip(counts, kernel, least, extras, strict=True):
            is_known = DYNAMIC not in (count, taps)
            require(not is_known or size + extra > 0, "the pads leave no result")
            sizes.append(size + extra if is_known else DYNAMIC)
        return tuple(sizes)


class SizedTransposedConvolution(TransposedConvolution, abstract=True):
    image_port = 1
    filter_port = 2

    input_size: IndexInput
    x: Input
    filter: Input
    bias: OtherInput | None
    offset_w: OtherInput | None
    output_padding: Ints = (0, 0, 0, 0)
    offset_x: int = 0


class Conv2DTranspose(SizedTransposedConvolution): ...


class Conv3DTranspose(SizedTransposedConvolution):
    spatial_rank = 3

    dilations: Ints = (1, 1, 1, 1, 1)
    data_format: str = "NDHWC"
    output_padding: Ints = (0, 0, 0, 0, 0)


class Conv2DBackpropInput(TransposedConvolution):
    """TensorFlow's transposed convolution."""

    image_port = 2

    input_size: IndexInput
    filter: Input
    out_backprop: Input


class Deconvolution(TransposedConvolution):
    """Caffe's transposed convolution."""

    x: Input
    filter: Input
    bias: OtherInput | None
    offset_w: OtherInput | None
    strides: Ints = (1, 1)
    pads: Ints = (0, 0, 0, 0)
    data_format: str = "NCHW"
    offset_x: int = 0
