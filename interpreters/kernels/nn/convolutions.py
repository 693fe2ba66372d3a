"""Convolutions, as one matrix product for each group."""

import math
from functools import partial

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.ops.nn.window import Axes, Window
from xdsl_ge.dialects.ge.tensor_info import Dims, require
from xdsl_ge.interpreters.kernels.checks import reserve
from xdsl_ge.interpreters.kernels.definition import Remember, kernel
from xdsl_ge.interpreters.kernels.element_types import FLOATS, is_integer
from xdsl_ge.interpreters.kernels.nn import windows
from xdsl_ge.interpreters.kernels.parameters import Anything
from xdsl_ge.interpreters.kernels.products import check_work

_TYPES = FLOATS | {ge.DataType.INT8, ge.DataType.INT32}

# These reach the kernel through the node's geometry.
_GEOMETRY = "strides pads dilations data_format groups output_padding"

_convolves = partial(kernel, types=_TYPES, ignores=_GEOMETRY, widens=True)

_PATCH_ELEMENTS = 2**19
"""How much of the unfolded image exists at a time. More would fall out of the cache."""


def _operands(x: Array, filter: Array, pixels: int) -> tuple[Array, Array]:
    """Integers are multiplied as float64, which has BLAS and is exact below 2**53."""
    check_work(filter.size * pixels)
    if not is_integer(x):
        return x, filter
    x, filter = x.astype(np.float64), filter.astype(np.float64)
    bound = np.abs(x).max(initial=0) * np.abs(filter).sum()
    require(bound < 2**53, "its integers are too large to be summed exactly")
    return x, filter


def _finish(axes: Axes, y: Array, x: Array, bias: Array | None) -> Array:
    if is_integer(x):
        y = y.astype(np.int64).astype(np.int32)
    if bias is not None:
        require(is_integer(bias) == is_integer(x), "the bias's type does not fit x's")
        y += bias.reshape(-1, *[1] * (y.ndim - 2))
    return windows.in_format(y, axes)


def _correlate(x: Array, weights: Array, window: Window, counts: Dims) -> Array:
    """`weights` has a matrix for each group: outputs by input channels and taps."""
    batch, (groups, outputs, depth) = len(x), weights.shape
    if window.is_pointwise:
        y = weights @ x.reshape(batch, groups, depth, -1)
        return y.reshape(batch, groups * outputs, *counts)
    y = np.empty((batch, groups, outputs, math.prod(counts)), x.dtype)
    patches = windows.taps(windows.padded(x, window.pads), window, counts)
    row = math.prod(counts[1:])
    rows = _PATCH_ELEMENTS // (batch * groups * depth * row)
    # With too few columns, a product spends its time on packing the weights.
    rows = max(rows, -(-256 // (batch * row)))
    for top in range(0, counts[0], rows):
        band = patches[..., top : top + rows, *[slice(None)] * len(counts[1:])]
        reserve(band.shape, band.dtype)
        if band.strides[-1] == band.itemsize:
            # numpy copies a short row sooner if it is one element.
            band = band.view(f"V{band.shape[-1] * band.itemsize}").copy().view(x.dtype)
        columns = band.reshape(batch, groups, depth, -1)
        np.matmul(weights, columns, out=y[..., top * row : (top + rows) * row])
    return y.reshape(batch, groups * outputs, *counts)


def _geometry(
    node: ge.ForwardConvolution, x: Dims, filter: Dims
) -> tuple[Axes, Axes, int, int, Window, Dims]:
    axes, filter_axes = node.image_axes, node.filter_axes
    _, channels, sizes = axes.split(x)
    groups, outputs = node.grouping(channels, filter, filter_axes)
    window = node.window(sizes, filter_axes.split(filter)[2], axes)
    return axes, filter_axes, groups, outputs, window, window.output_sizes(sizes)


@_convolves((ge.Conv2D, ge.Conv3D, ge.DepthwiseConv2D))
def convolve(
    x: Array,
    filter: Array,
    bias: Anything | None,
    *,
    node: ge.ForwardConvolution,
    remember: Remember,
) -> Array:
    geometry = remember(_geometry, node, x.shape, filter.shape)
    axes, filter_axes, groups, outputs, window, counts = geometry
    image = windows.channels_first(x, axes)
    weights = windows.channels_first(filter, filter_axes)
    if not (len(image) and weights.size):
        return _finish(axes, np.zeros((len(image), outputs, *counts), x.dtype), x, bias)
    if isinstance(node, ge.DepthwiseConv2D):
        weights = weights.swapaxes(0, 1)
    image, weights = _operands(image, weights, len(image) * math.prod(counts))
    matrices = weights.reshape(groups, outputs // groups, -1)
    return _finish(axes, _correlate(image, matrices, window, counts), x, bias)


@_convolves((ge.Conv2DTranspose, ge.Conv3DTranspose), reads="x filter bias")
@_convolves(ge.Conv2DBackpropInput, reads="out_backprop filter")
@_convolves(ge.Deconvolution)
def deconvolve(
    x: Array,
    filter: Array,
    bias: Anything | None = None,
    *,
    node: ge.TransposedConvolution,
    result_shape: Dims,
) -> Array:
    axes = node.image_axes
    image = windows.channels_first(x, axes)
    weights = windows.channels_first(filter, node.filter_axes)
    batch, outputs, sizes = axes.split(result_shape)
    window, groups = node.window(sizes, weights.shape[2:]), node.groups
    if not (image.size and weights.size):
        return _finish(axes, np.zeros((batch, outputs, *sizes), x.dtype), x, bias)
    counts, depth = image.shape[2:], len(weights) // groups
    image, weights = _operands(image, weights, batch * math.prod(counts))
    shape = batch, outputs, *window.kernel, *counts
    reserve(shape, image.dtype)
    matrices = weights.reshape(groups, depth, -1).swapaxes(1, 2)
    patches = matrices @ image.reshape(batch, groups, depth, -1)
    y = windows.overlap_add(patches.reshape(shape), window, sizes)
    return _finish(axes, y, x, bias)
