"""Kernels that move pixels in blocks, or read an image at given points."""

import math
from collections.abc import Sequence
from itertools import chain, product

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.tensor_info import Dims, implemented, require
from xdsl_ge.interpreters.kernels.checks import in_range, zeros
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import ANY, FLOATS
from xdsl_ge.interpreters.kernels.nn import windows
from xdsl_ge.interpreters.kernels.nn.resizing import cubic_taps, linear_taps
from xdsl_ge.interpreters.kernels.parameters import Anything, Indices, Ints


@kernel((ge.DepthToSpace, ge.SpaceToDepth), ANY, ignores="*")
def move_blocks(x: Array, *, node: ge.BlockMove, result_shape: Dims) -> Array:
    parts, order = node.rearrangement(x.shape, result_shape)
    return x.reshape(parts).transpose(order).reshape(result_shape)


def _interpolate(image: Array, taps: Sequence[tuple[Array, Array]]) -> Array:
    """
    Interpolates at many points, with zeros around the image. `taps` has the pixels and
    weights for each spatial axis, each by tap, batch and point.
    """
    sizes, (batch, channels) = image.shape[2:], image.shape[:2]
    require(all(sizes), "the image is empty")
    flat = image.reshape(batch, channels, math.prod(sizes))
    y = np.zeros((batch, channels, taps[0][0].shape[-1]), image.dtype)
    for corner in product(*(zip(*axis, strict=True) for axis in taps)):
        place, weight = 0, 1
        for (pixel, part), size in zip(corner, sizes, strict=True):
            is_inside = (pixel >= 0) & (pixel < size)
            place = place * size + np.where(is_inside, pixel, 0).astype(np.intp)
            weight = weight * np.where(is_inside, part, 0)
        values = np.take_along_axis(flat, np.expand_dims(place, 1), 2)
        y += values * np.expand_dims(weight, 1)
    return y


def _confined(points: Array, size: int, padding: str, align_corners: bool) -> Array:
    """Brings points back into the image, unless it is padded with zeros."""
    if padding == "zeros":
        return points
    low, span = (0, size - 1) if align_corners else (-0.5, size)
    if padding == "reflection" and span:
        points = low + span - np.abs((points - low) % (2 * span) - span)
    return np.clip(points, 0, size - 1)


@kernel(
    (ge.GridSampler2D, ge.GridSampler3D), FLOATS, ignores="data_format", widens=True
)
def grid_sample(
    x: Array,
    grid: Anything,
    *,
    node: ge.Layer,
    interpolation_mode: str,
    padding_mode: str,
    align_corners: bool,
) -> Array:
    require(padding_mode in ("zeros", "border", "reflection"), "unknown padding_mode")
    image = windows.channels_first(x, node.image_axes)
    places = grid.reshape(len(grid), math.prod(grid.shape[1:-1]), grid.shape[-1])
    taps: list[tuple[Array, Array]] = []
    # A point lists its coordinates from the innermost axis outwards.
    for size, unit in zip(image.shape[2:], places.T[::-1], strict=True):
        if align_corners:
            points = (unit.T + 1) / 2 * (size - 1)
        else:
            points = ((unit.T + 1) * size - 1) / 2
        confinement = size, padding_mode, align_corners
        if interpolation_mode == "bicubic":
            pixels, weights = cubic_taps(points)
            taps.append((_confined(pixels, *confinement), weights))
        elif interpolation_mode == "bilinear":
            taps.append(linear_taps(_confined(points, *confinement)))
        else:
            require(interpolation_mode == "nearest", "unknown interpolation_mode")
            pixels = np.rint(_confined(points, *confinement))[None]
            taps.append((pixels, np.ones_like(pixels)))
    y = _interpolate(image, taps).reshape(*image.shape[:2], *grid.shape[1:-1])
    return windows.in_format(y, node.image_axes)


def _cell_weights(
    start: float, length: float, cells: int, samples: int, size: int
) -> Array:
    """Each pixel's share in each cell, along one axis of a box."""
    samples = samples or math.ceil(length / cells)
    if samples <= 0:
        return np.zeros((cells, size))
    count = cells * samples
    weights = zeros((count, size), np.dtype(np.float64))
    points = start + (np.arange(count) + 0.5) * length / count
    # Up to a pixel beyond the image, a sample is the edge's. Further out it is zero.
    is_near = (points >= -1) & (points <= size)
    distances = np.abs(np.clip(points[is_near], 0, size - 1)[:, None] - np.arange(size))
    weights[is_near] = np.maximum(1 - distances, 0)
    return weights.reshape(cells, samples, size).mean(1)


@kernel(ge.ROIAlign, FLOATS, widens=True)
def roi_align(
    features: Array,
    rois: Array,
    *,
    node: ge.Layer,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    sample_num: int,
    roi_end_mode: int,
) -> Array:
    implemented(roi_end_mode in (0, 2), f"roi_end_mode = {roi_end_mode}")
    require(np.isfinite(rois).all(), "a box is not finite")
    images = windows.channels_first(features, node.image_axes)
    numbers = rois[:, 0].astype(int)
    in_range(numbers, len(images))
    corners = rois[:, 1:] * spatial_scale - (0.5 if roi_end_mode else 0)
    starts, lengths = corners[:, :2], corners[:, 2:] - corners[:, :2]
    if not roi_end_mode:
        lengths = np.maximum(lengths, 1)
    (channels, height, width), samples = images.shape[1:], max(sample_num, 0)
    y = np.empty((len(rois), channels, pooled_height, pooled_width), features.dtype)
    for i in range(len(rois)):
        (left, top), (across, down) = starts[i], lengths[i]
        rows = _cell_weights(top, down, pooled_height, samples, height)
        columns = _cell_weights(left, across, pooled_width, samples, width)
        used_rows, used_columns = rows.any(0), columns.any(0)
        patch = images[numbers[i]][:, *np.ix_(used_rows, used_columns)]
        y[i] = rows[:, used_rows] @ patch @ columns[:, used_columns].T
    return windows.in_format(y, node.image_axes)


@kernel(ge.Col2ImV2, FLOATS, reads="x kernel_size", ignores="*", widens=True)
def columns_to_image(
    x: Array, kernel_size: Ints, *, node: ge.Col2ImV2, result_shape: Dims
) -> Array:
    window, output_size = node.window(kernel_size), result_shape[2:]
    counts = window.output_sizes(output_size)
    patches = x.reshape(*result_shape[:2], *kernel_size, *counts)
    return windows.overlap_add(patches, window, output_size)


@kernel(ge.SpaceToBatchND, ANY)
def space_to_batch(
    x: Array, block_shape: Ints, paddings: Indices, *, result_shape: Dims
) -> Array:
    count = len(block_shape)
    x = np.pad(x, [(0, 0), *paddings.tolist(), *[(0, 0)] * (x.ndim - count - 1)])
    pairs = zip(result_shape[1:], block_shape, strict=False)
    x = x.reshape(len(x), *chain(*pairs), *x.shape[count + 1 :])
    x = np.moveaxis(x, range(2, 2 * count + 1, 2), range(count))
    return x.reshape(result_shape)


@kernel(ge.BatchToSpaceND, ANY)
def batch_to_space(
    x: Array, block_shape: Ints, crops: Indices, *, result_shape: Dims
) -> Array:
    count, batch = len(block_shape), result_shape[0]
    whole = map(math.prod, zip(x.shape[1:], block_shape, strict=False))
    parts = x.reshape(*block_shape, batch, *x.shape[1:])
    parts = np.moveaxis(parts, range(count), range(2, 2 * count + 1, 2))
    starts = zip(crops[:, 0].tolist(), result_shape[1:], strict=False)
    kept = [slice(start, start + size) for start, size in starts]
    return parts.reshape(batch, *whole, *x.shape[count + 1 :])[:, *kept]
