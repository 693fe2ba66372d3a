"""
Resizes, one axis at a time. Coordinates are computed in float32, as onnxruntime and
TensorFlow do, since that decides which pixel is nearest at a tie.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.tensor_info import Dims, implemented, require
from xdsl_ge.interpreters.kernels.checks import reserve
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import ANY, REAL, is_integer
from xdsl_ge.interpreters.kernels.parameters import Anything, Ints

_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round_prefer_floor": lambda points: np.ceil(points - 0.5),
    "round_prefer_ceil": lambda points: np.floor(points + 0.5),
}


def linear_taps(points: Array) -> tuple[Array, Array]:
    """The pixels around each point and their weights, along a new first axis."""
    pixels = np.stack([np.floor(points) + offset for offset in (0, 1)])
    return pixels, 1 - np.abs(pixels - points)


def cubic_taps(points: Array, a: float = -0.75) -> tuple[Array, Array]:
    """As `linear_taps`, with Keys' cubic convolution."""
    pixels = np.stack([np.floor(points) + offset for offset in (-1, 0, 1, 2)])
    d = np.abs(pixels - points)
    near, far = ((a + 2) * d - (a + 3)) * d * d + 1, a * (((d - 5) * d + 8) * d - 4)
    return pixels, np.where(d <= 1, near, far)


def _along(vector: Array, axis: int, rank: int) -> Array:
    return vector.reshape(-1, *[1] * (rank - axis - 1))


def _pick(x: Array, axis: int, pixels: Array) -> Array:
    require(x.shape[axis] or not pixels.size, "an empty axis cannot be resized")
    reserve((*x.shape[:axis], pixels.size, *x.shape[axis + 1 :]), x.dtype)
    return x.take(pixels.astype(np.intp), axis, mode="clip")


class Sampling(NamedTuple):
    """Where the new pixels along one axis come from."""

    axis: int
    pixels: Array
    """By tap and new pixel. Beyond the edge lies the edge's pixel."""
    weights: Array | None = None
    """Like `pixels`, or None for the one nearest pixel."""
    is_outside: Array | None = None
    """The new pixels that lie outside a crop."""


def _resample(x: Array, samplings: Iterable[Sampling], outside: float = 0) -> Array:
    is_outside = np.False_
    for axis, pixels, weights, beyond in samplings:
        if weights is None:
            x = _pick(x, axis, pixels[0])
        else:
            x = _blend(x, axis, pixels, weights)
        if beyond is not None:
            is_outside = is_outside | _along(beyond, axis, x.ndim)
    return np.where(is_outside, x.dtype.type(outside), x) if is_outside.any() else x


def _blend(x: Array, axis: int, pixels: Array, weights: Array) -> Array:
    terms = (
        _pick(x, axis, tap) * _along(weight, axis, x.ndim)
        for tap, weight in zip(pixels, weights, strict=True)
    )
    return sum(terms, next(terms))


def _source_points(
    mode: str, size: int, count: int, scale: np.float32, crop: Array
) -> Array:
    """Where each of `count` new pixels lies among the `size` old ones."""
    i = np.arange(count, dtype=np.float32)
    match mode:
        case "pytorch_half_pixel" | "align_corners" if count == 1:
            return i
        case "half_pixel" | "pytorch_half_pixel":
            return (i + 0.5) / scale - 0.5
        case "asymmetric":
            return i / scale
        case "tf_half_pixel_for_nn":
            return (i + 0.5) / scale
        case "align_corners":
            return i * (size - 1) / (count - 1)
        case "tf_crop_and_resize" if count == 1:
            return i + 0.5 * crop.sum() * (size - 1)
        case "tf_crop_and_resize":
            start, end = crop
            return start * (size - 1) + i * (end - start) * (size - 1) / (count - 1)
        case _:
            raise ge.OpError(f"unknown coordinate_transformation_mode {mode}")


def resize_samplings(
    node: ge.Resize, shape: Dims, result: Dims, roi: Array | None, scales: Array | None
) -> Iterator[Sampling]:
    """`scales` is None where the node is given sizes."""
    mode, coordinates = node.mode, node.coordinate_transformation_mode
    cubic = partial(cubic_taps, a=node.cubic_coeff_a)
    filters = {"linear": linear_taps, "cubic": cubic}
    require(mode == "nearest" or mode in filters, f"unknown mode {mode}")
    rounding = node.nearest_mode
    require(rounding in _ROUNDINGS, f"unknown nearest_mode {rounding}")
    crops = np.tile(np.array([0, 1], np.float32), (len(shape), 1))
    if is_crop := coordinates == "tf_crop_and_resize":
        if roi is None or roi.size != 2 * len(shape):
            raise ge.OpError("roi must have a start and an end for each axis")
        crops = roi.astype(np.float32).reshape(2, -1).T
    if scales is None:
        scales = np.array(result, np.float32) / np.array(shape, np.float32)
    # The last axis is the slowest to gather along, so it goes while x is smallest.
    for axis in reversed(range(len(shape))):
        size, count = shape[axis], result[axis]
        scale, crop = np.float32(scales.flat[axis]), crops[axis]
        if size == count and (scale == 1 or not size) and tuple(crop) == (0, 1):
            continue
        points = _source_points(coordinates, size, count, scale, crop)
        beyond = (points < 0) | (points > size - 1) if is_crop else None
        if mode == "nearest":
            yield Sampling(axis, _ROUNDINGS[rounding](points)[None], None, beyond)
            continue
        pixels, weights = filters[mode](points)
        if node.exclude_outside:
            weights = weights * ((pixels >= 0) & (pixels < size))
            weights /= weights.sum(0)
        yield Sampling(axis, pixels, weights, beyond)


@kernel(ge.Resize, ANY, ignores="*", widens=True)
def resize(
    x: Array,
    roi: Anything | None,
    scales: Anything | None,
    sizes: Ints | None,
    *,
    node: ge.Resize,
    extrapolation_value: float,
    mode: str,
    result_shape: Dims,
) -> Array:
    scales = None if sizes else scales
    found = list(resize_samplings(node, x.shape, result_shape, roi, scales))
    require(mode == "nearest" or x.dtype.kind == "f", "only floats are interpolated")
    return _resample(x, found, extrapolation_value)


def _image_points(node: ge.ImageResize, size: int, count: int) -> Array:
    """As `_source_points`, but half a pixel on with `half_pixel_centers`."""
    require(
        not (node.align_corners and node.half_pixel_centers),
        "align_corners and half_pixel_centers exclude each other",
    )
    if node.align_corners and count > 1:
        step = (size - 1) / (count - 1)
    else:
        step = size / max(count, 1)
    return (np.arange(count, dtype=np.float32) + 0.5 * node.half_pixel_centers) * step


def image_samplings(
    node: ge.ImageResize, shape: Dims, sizes: Dims
) -> Iterator[Sampling]:
    rounding = _ROUNDINGS["round_prefer_ceil" if node.align_corners else "floor"]
    for axis, count in reversed(list(zip(node.image_axes.spatial, sizes, strict=True))):
        points = _image_points(node, shape[axis], count)
        if isinstance(node, ge.ResizeNearestNeighborV2):
            yield Sampling(axis, rounding(points)[None])
        else:
            yield Sampling(axis, *linear_taps(points - 0.5 * node.half_pixel_centers))


_CENTERS = "align_corners half_pixel_centers"


@kernel(ge.ResizeNearestNeighborV2, ANY, ignores=_CENTERS)
def resize_nearest(x: Array, size: Ints, *, node: ge.ImageResize) -> Array:
    return _resample(x, image_samplings(node, x.shape, size))


@kernel(ge.ResizeBilinearV2, REAL, ignores=_CENTERS, widens=True)
def resize_bilinear(
    x: Array, size: Ints, *, node: ge.ImageResize, dtype: ge.DataType
) -> Array:
    floats = ge.DataType.FLOAT, ge.DataType.FLOAT16, ge.DataType.BF16
    implemented(dtype in floats, f"dtype = {dtype}")
    y = x.astype(np.float32) if is_integer(x) else x
    y = _resample(y, image_samplings(node, x.shape, size))
    return y.astype(np.float32, copy=False)
