"""Pools: the maximum or the mean of each window, channel by channel."""

from xdsl_ge.dialects.ge.declarations import Input, Ints, Output, TypeAsInt
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.ops.nn.layer import Layer
from xdsl_ge.dialects.ge.ops.nn.window import Axes, Window
from xdsl_ge.dialects.ge.support import BlockedPorts, Offer
from xdsl_ge.dialects.ge.tensor_info import Dims, TensorInfo, require


class Pool(Layer, abstract=True):
    """Each framework's pool spells its attributes differently. These resolve them."""

    x: Input
    y: Output

    needs_blocks = True

    @property
    def is_average(self) -> bool:
        return isinstance(self, AvgPool | AvgPoolV2 | AvgPool3D)

    @property
    def counts_padding(self) -> bool:
        """Whether a mean's divisor counts the padding. An overhang never counts."""
        return self.attribute_or("count_include_pad", False)

    @property
    def divisor(self) -> int:
        """What every window's sum is divided by, or 0 for its number of elements."""
        return self.attribute_or("divisor_override", 0)

    @property
    def is_global(self) -> bool:
        return self.attribute_or("global_pooling", False)

    def window(self, sizes: Dims, axes: Axes | None = None) -> Window:
        """The resolved geometry, from the image's spatial sizes."""
        if self.is_global:
            return Window.whole(sizes)
        return self.sliding_window(sizes, axes or self.image_axes)

    def sliding_window(self, sizes: Dims, axes: Axes) -> Window:
        # TensorFlow's parser leaves its attribute also on a pool that declares none.
        mode = self.attribute_or("padding", str(self.get("padding", "")))
        mode = self.attribute_or("padding_mode", mode)
        return Window(
            axes.per_axis(self.attribute("ksize"), "ksize"),
            axes.per_axis(self.attribute("strides"), "strides"),
            axes.per_axis(self.attribute_or("dilation", (1,)), "dilation"),
            axes.pads(self.attribute_or("pads", (0,))),
            # Unlike ONNX's pools, GE's ignore `ceil_mode` when the mode is VALID.
            bool(self.attribute_or("ceil_mode", False)) and mode != "VALID",
        ).padded(mode, sizes)

    def infer_shape(self, x: TensorInfo) -> Dims:
        axes = self.axes_of_image(x)
        batch, channels, sizes = axes.split(x.shape)
        if self.is_global:
            return axes.join(batch, channels, (1,) * len(sizes))
        return axes.join(batch, channels, self.window(sizes, axes).output_sizes(sizes))

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        return self.image_in_blocks(offer)


class TensorFlowPool(Pool, abstract=True):
    ksize: Ints
    strides: Ints
    padding: str
    data_format: str = "NHWC"


class MaxPool(TensorFlowPool):
    """TensorFlow's pool, which takes the maximum of each window."""


class AvgPool(TensorFlowPool):
    """TensorFlow's pool, which takes the mean of each window."""


class PaddedPool(Pool, abstract=True):
    ksize: Ints
    strides: Ints
    padding_mode: str = "CALCULATED"
    pads: Ints = (0, 0, 0, 0)
    data_format: str = "NCHW"
    global_pooling: bool = False
    ceil_mode: bool = False


class MaxPoolV3(PaddedPool):
    """The maximum of each window, with padding that may be given in numbers."""


class AvgPoolV2(PaddedPool):
    """
    The mean of each window. With `exclusive`, padding does not count. In the mode
    VALID, `ceil_mode` pads the end.
    """

    exclusive: bool = True
    divisor_override: int = 0

    @property
    def counts_padding(self) -> bool:
        return not self.exclusive

    def sliding_window(self, sizes: Dims, axes: Axes) -> Window:
        window = super().sliding_window(sizes, axes)
        if not (self.ceil_mode and self.padding_mode == "VALID"):
            return window
        # This pool alone rounds up even so. Its kernel pads the end to a whole step,
        # so the last window is never dropped, and its overhang counts as padding.
        along = zip(sizes, window.kernel, window.strides, strict=True)
        return window._replace(pads=tuple((0, (k - n) % s) for n, k, s in along))


class MaxPool3D(Pool):
    """The maximum of each window of a volume."""

    spatial_rank = 3

    ksize: Ints
    strides: Ints
    padding: str
    pads: Ints = (0, 0, 0, 0, 0, 0)
    dilation: Ints = (1, 1, 1, 1, 1)
    ceil_mode: int = 0
    data_format: str = "NDHWC"


class AvgPool3D(Pool):
    """The mean of each window of a volume."""

    spatial_rank = 3

    ksize: Ints
    strides: Ints
    pads: Ints
    ceil_mode: bool = False
    count_include_pad: bool = True
    divisor_override: int = 0
    data_format: str = "NDHWC"


class Pooling(Pool):
    """Caffe's pool. `mode` 0 is the maximum, and `ceil_mode` 0 rounds up."""

    mode: int = 0
    global_pooling: bool = False
    window_: Ints = (1, 1)
    stride: Ints = (1, 1)
    pad: Ints = (0, 0, 0, 0)
    dilation: Ints = (1, 1, 1, 1)
    ceil_mode: int = 0
    data_format: str = "NCHW"

    @property
    def is_average(self) -> bool:
        require(self.mode in (0, 1), "mode must be 0 or 1")
        return self.mode == 1

    @property
    def counts_padding(self) -> bool:
        return True

    def sliding_window(self, sizes: Dims, axes: Axes) -> Window:
        require(set(self.dilation) == {1}, "dilation must be 1")
        kernel = axes.per_axis(self.window_, "window")
        strides = axes.per_axis(self.stride, "stride")
        return Window(kernel, strides, (1, 1), axes.pads(self.pad), self.ceil_mode == 0)


class ArgmaxPool(Pool, abstract=True):
    """PyTorch's pool. `argmax` is each maximum's place in its flattened channel."""

    y: Output
    argmax: Output
    ksize: Ints
    strides: Ints
    pads: Ints
    dtype: TypeAsInt = DataType.INT32
    dilation: Ints = (1, 1)
    ceil_mode: bool = False

    def sliding_window(self, sizes: Dims, axes: Axes) -> Window:
        # The attributes of an image are in this order whatever its own.
        axes = Axes("NHWC") if self.spatial_rank == 2 else axes
        # Here four values are not the four edges, but [1, height, width, 1].
        pads = self.pads[1:3] if len(self.pads) == 4 else self.pads
        names = "ksize", "strides", "dilation"
        kernel, strides, dilation = (axes.per_axis(self.attribute(n), n) for n in names)
        return Window(kernel, strides, dilation, axes.pads(pads), self.ceil_mode)

    def infer_dtype(self, x: TensorInfo) -> list[DataType]:
        return [x.dtype, self.dtype]

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        found = self.image_in_blocks(offer)
        return found and found._replace(outputs={0: found.outputs[0]})


class MaxPoolWithArgmaxV1(ArgmaxPool):
    """
    The device packs `argmax` into a bit mask that only the op's gradient reads. Here it
    holds the indices that TorchAir's graphs declare.
    """

    dilation: Ints = (1, 1, 1, 1)


class MaxPoolWithArgmaxV3(ArgmaxPool):
    data_format: str = "NCHW"


class MaxPool3DWithArgmaxV2(ArgmaxPool):
    spatial_rank = 3

    dilation: Ints = (1, 1, 1)
    data_format: str = "NCDHW"
