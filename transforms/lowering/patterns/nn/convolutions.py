"""Convolutions, forward and transposed."""

from itertools import islice

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.ops.nn.window import Axes, Window
from xdsl_ge.dialects.ge.tensor_info import Dims
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.patterns.definition import lowers
from xdsl_ge.transforms.lowering.tensors import Tensor


def channels_first(x: Tensor, axes: Axes) -> Tensor:
    return tn.transpose(x, axes.order)


def in_format(x: Tensor, axes: Axes) -> Tensor:
    """The inverse of `channels_first`."""
    return tn.transpose(x, [axes.order.index(axis) for axis in range(x.rank)])


def _correlate(
    image: Tensor, weights: Tensor, window: Window, counts: Dims, bias: Tensor | None
) -> Tensor:
    """
    `image` is padded and has its channels first. The axes of `weights` are the group,
    its output channel, its input channel, and the taps.
    """
    (groups, outputs, depth), batch = weights.shape[:3], image.shape[0]
    # Groups of one, and channels of one in a depthwise convolution, get no loop, so
    # that the nest has the form in which compilers recognize it.
    group = (groups,) * (groups > 1)
    own, read = ((n,) * (n != 1 or groups == 1) for n in (outputs, depth))
    counted = [1, len(group), len(own), len(counts), len(read), len(counts)]
    loops = iter(tn.loop_indices(sum(counted)))
    n, g, o, places, c, taps = (list(islice(loops, count)) for count in counted)
    dtype = image.dtype if image.is_float else ge.DataType.INT32
    y = tn.sum_of_products(
        (tn.full((batch, *group, *own, *counts), 0, dtype), n + g + o + places),
        (
            tn.reshape(image, (batch, *group, *read, *image.shape[2:])),
            [*n, *g, *c, *tn.window_subscripts(window, places, taps)],
        ),
        (tn.reshape(weights, (*group, *own, *read, *window.kernel)), g + o + c + taps),
    )
    y = tn.reshape(y, (batch, groups * outputs, *counts))
    return y + tn.along(tn.converted(bias, dtype), 1, y.rank) if bias else y


@lowers(ge.Conv2D, ge.Conv3D, ge.DepthwiseConv2D)
def convolve(
    x: Tensor, filter: Tensor, bias: Tensor | None, *, node: ge.ForwardConvolution
) -> Tensor:
    image = channels_first(x, node.image_axes)
    weights = channels_first(filter, node.filter_axes)
    (_, channels, *sizes), kernel = image.shape, weights.shape[2:]
    groups, outputs = node.grouping(channels, filter.shape)
    window = node.window(tuple(sizes), kernel)
    if isinstance(node, ge.DepthwiseConv2D):
        weights = tn.move_axis(weights, 0, 1)
    grouped = groups, outputs // groups, channels // groups, *kernel
    weights = tn.reshape(weights, grouped)
    counts = window.output_sizes(tuple(sizes))
    y = _correlate(tn.padded_for(window, image), weights, window, counts, bias)
    return in_format(y, node.image_axes)


@lowers(ge.Conv2DTranspose, ge.Conv3DTranspose, reads="x filter bias")
@lowers(ge.Conv2DBackpropInput, reads="out_backprop filter")
@lowers(ge.Deconvolution)
def deconvolve(
    x: Tensor,
    filter: Tensor,
    bias: Tensor | None = None,
    *,
    node: ge.TransposedConvolution,
    result_shape: Dims,
) -> Tensor:
    """Spreads the pixels out by the strides, and convolves with the flipped filter."""
    image = channels_first(x, node.image_axes)
    weights = channels_first(filter, node.filter_axes)
    inputs, outputs, *kernel = weights.shape
    sizes = node.image_axes.split(result_shape)[2]
    window = node.window(sizes, tuple(kernel))
    spread = tn.spread_out(image, window.strides)
    lengths = spread.shape[2:]
    pads = [
        (span - 1 - before, size + before - length)
        for span, (before, _), size, length in zip(
            window.spans, window.pads, sizes, lengths, strict=True
        )
    ]
    flipped = tn.sliced(weights, dict.fromkeys(range(2, x.rank), slice(None, None, -1)))
    shape = node.groups, inputs // node.groups, outputs, *kernel
    grouped = tn.reshape(flipped, shape)
    dense = window._replace(strides=(1,) * len(sizes))
    padded = tn.pad(spread, pads)
    y = _correlate(padded, tn.move_axis(grouped, 1, 2), dense, sizes, bias)
    return in_format(y, node.image_axes)
