"""Pools. A window's maximum or sum is taken one axis at a time."""

import math
from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.ops.nn.window import Window
from xdsl_ge.dialects.ge.tensor_info import Dims, require
from xdsl_ge.interpreters.kernels.checks import as_indices, reserve
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import FLOATS, REAL, is_integer
from xdsl_ge.interpreters.kernels.nn import windows


def reduce_windows(
    combine: np.ufunc, x: Array, window: Window, identity: float
) -> Array:
    """Combines each window's elements. The padding holds `identity`."""
    counts = window.output_sizes(x.shape[2:])
    x = windows.padded(x, window.covering_pads(x.shape[2:]), identity)
    along = zip(window.spans, window.strides, window.dilations, counts, strict=True)
    for axis, (span, stride, dilation, count) in enumerate(along, 2):
        starts = *[slice(None)] * axis, slice(0, count * stride, stride)
        view = sliding_window_view(x, span, axis)[*starts][..., ::dilation]
        # numpy is slow to reduce a short axis, so loop over its few taps.
        if view.shape[-1] <= count:
            x = reduce(combine, np.moveaxis(view, -1, 0))
        else:
            x = combine.reduce(view, -1)
    return x


def _lowest(x: Array) -> float:
    return np.iinfo(x.dtype).min if is_integer(x) else -np.inf


def counted_taps(node: ge.Pool, window: Window, sizes: Dims) -> Array:
    """How many elements each window averages: the product of a count for each axis."""
    result = np.ones((), np.int64)
    for axis, count in enumerate(window.output_sizes(sizes)):
        (before, after), size = window.pads[axis], sizes[axis]
        low, high = (-before, size + after) if node.counts_padding else (0, size)
        taps = np.arange(window.kernel[axis]) * window.dilations[axis]
        starts = np.arange(count) * window.strides[axis] - before
        inside = taps.searchsorted(high - starts) - taps.searchsorted(low - starts)
        result = result[..., None] * inside
    return result


# All attributes reach the kernels through the node's geometry.
@kernel((ge.MaxPool, ge.MaxPoolV3, ge.MaxPool3D), REAL, ignores="*", widens=True)
@kernel((ge.AvgPool, ge.AvgPoolV2, ge.AvgPool3D), FLOATS, ignores="*", widens=True)
@kernel(ge.Pooling, FLOATS, ignores="*", widens=True)
def pool(x: Array, *, node: ge.Pool) -> Array:
    image = windows.channels_first(x, node.image_axes)
    window = node.window(image.shape[2:])
    if node.is_average:
        sums = reduce_windows(np.add, image, window, 0)
        counts = node.divisor or counted_taps(node, window, image.shape[2:])
        y = sums / np.asarray(counts, x.dtype)
    else:
        y = reduce_windows(np.maximum, image, window, _lowest(x))
    return windows.in_format(y, node.image_axes)


@kernel(ge.MaxPoolWithArgmaxV1, REAL, ignores="*", widens=True)
@kernel(ge.MaxPoolWithArgmaxV3, REAL, ignores="*", widens=True)
@kernel(ge.MaxPool3DWithArgmaxV2, REAL, ignores="*", widens=True)
def pool_with_argmax(
    x: Array, *, node: ge.ArgmaxPool, dtype: ge.DataType
) -> tuple[Array, Array]:
    image = windows.channels_first(x, node.image_axes)
    sizes = image.shape[2:]
    window = node.window(sizes)
    counts, pads = window.output_sizes(sizes), window.covering_pads(sizes)
    y = reduce_windows(np.maximum, image, window, _lowest(x))
    values = windows.taps(windows.padded(image, pads, _lowest(x)), window, counts)
    reserve(values.shape, np.dtype(np.int64))
    nowhere = math.prod(sizes)
    numbers = np.arange(nowhere).reshape(1, 1, *sizes)
    places = windows.taps(windows.padded(numbers, pads, nowhere), window, counts)
    within = tuple(range(2, x.ndim))
    is_largest = (values == np.expand_dims(y, within)) | np.isnan(values)
    first = np.where(is_largest, places, nowhere).min(within)
    require((first < nowhere).all(), "a window lies wholly in the padding")
    axes = node.image_axes
    return windows.in_format(y, axes), windows.in_format(as_indices(first, dtype), axes)
