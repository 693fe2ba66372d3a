"""Ops that move pixels in blocks, or read an image at given points."""

import math
from functools import partial
from itertools import product

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import Dims, require
from xdsl_ge.interpreters.kernels.parameters import Ints
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.patterns.definition import lowers
from xdsl_ge.transforms.lowering.patterns.nn.convolutions import (
    channels_first,
    in_format,
)
from xdsl_ge.transforms.lowering.tensors import Tensor


def _confined(node: ge.GridSampler, size: int, points: Tensor) -> Tensor:
    """Brings points back into the image, unless it is padded with zeros."""
    if (padding := node.padding_mode) == "zeros":
        return points
    require(padding in ("border", "reflection"), "unknown padding_mode")
    low, span = (0, size - 1) if node.align_corners else (-0.5, size)
    if padding == "reflection" and span:
        distance = points - low
        phase = distance - tn.floor(distance / (2 * span)) * (2 * span)
        points = low + span - tn.absolute(phase - span)
    return tn.clip(points, 0, size - 1)


def _cubic_weight(d: Tensor) -> Tensor:
    """Keys' cubic convolution with a = -0.75, at a distance of up to 2."""
    near, far = (d * 1.25 - 2.25) * d * d + 1, (((d - 5) * d + 8) * d - 4) * -0.75
    return tn.where(d <= 1, near, far)


def _taps(node: ge.GridSampler, size: int, unit: Tensor) -> list[tuple[Tensor, Tensor]]:
    """Along one axis, the pixels around each point from -1 to 1, with their weights."""
    mode, confine = node.interpolation_mode, partial(_confined, node, size)
    if node.align_corners:
        points = (unit + 1) / 2 * (size - 1)
    else:
        points = ((unit + 1) * size - 1) / 2
    if mode == "bicubic":
        pixels = [tn.floor(points) + offset for offset in (-1, 0, 1, 2)]
        return [(confine(p), _cubic_weight(tn.absolute(p - points))) for p in pixels]
    points = confine(points)
    if mode == "bilinear":
        pixels = [tn.floor(points) + offset for offset in (0, 1)]
        return [(p, 1 - tn.absolute(p - points)) for p in pixels]
    require(mode == "nearest", "unknown interpolation_mode")
    return [(tn.rounded(points), points.like(1))]


@lowers(ge.GridSampler2D, ge.GridSampler3D)
def grid_sample(x: Tensor, grid: Tensor, *, node: ge.GridSampler) -> Tensor:
    image = channels_first(x, node.image_axes)
    (batch, channels, *sizes), counts = image.shape, grid.shape[1:-1]
    # A point lists its coordinates from the innermost axis outwards.
    units = tn.split(tn.converted(grid, x.dtype), [1] * len(sizes), -1)[::-1]
    taps = [
        _taps(node, size, tn.reshape(unit, (batch, 1, *counts)))
        for size, unit in zip(sizes, units, strict=True)
    ]
    y = tn.full((batch, channels, *counts), 0, x.dtype)
    for corner in product(*taps):
        places, weight = tn.positions(y.shape)[:2], x.like(1)
        for (pixel, part), size in zip(corner, sizes, strict=True):
            places.append(tn.inside(pixel, size))
            weight *= tn.where((pixel >= 0) & (pixel < size), part, 0)
        y += tn.elements_at(image, places) * weight
    return in_format(y, node.image_axes)


@lowers(ge.Col2ImV2, reads="x kernel_size")
def columns_to_image(
    x: Tensor, kernel_size: Ints, *, node: ge.Col2ImV2, result_shape: Dims
) -> Tensor:
    """Each tap of all windows is an image, which is spread out and moved into place."""
    window, y = node.window(kernel_size), tn.full(result_shape, 0, x.dtype)
    output_size = result_shape[2:]
    shape = *result_shape[:2], math.prod(kernel_size), *window.output_sizes(output_size)
    patches = tn.move_axis(tn.reshape(x, shape), 2, 0)
    for number, tap in enumerate(product(*map(range, kernel_size))):
        patch = tn.spread_out(tn.row(patches, number), window.strides)
        steps = zip(tap, window.dilations, window.pads, strict=True)
        starts = [i * dilation - before for i, dilation, (before, _) in steps]
        along = zip(starts, output_size, patch.shape[2:], strict=True)
        pads = [(start, size - start - n) for start, size, n in along]
        y = (y + tn.pad(patch, pads)).computed()
    return y


@lowers(ge.DepthToSpace, ge.SpaceToDepth)
def move_blocks(x: Tensor, *, node: ge.BlockMove, result_shape: Dims) -> Tensor:
    parts, order = node.rearrangement(x.shape, result_shape)
    return tn.reshape(tn.transpose(tn.reshape(x, parts), order), result_shape)
