"""
The resizes that ONNX added after GE's: with antialiasing, a kept aspect ratio, or
symmetric coordinates. Each axis is a gather of the pixels near every new one, and their
weighted sum. With known sizes, the indices and weights fold to constants.
"""

from functools import reduce
from typing import NamedTuple

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.ge.declarations import Ints
from xdsl_ge.dialects.ge.tensor_info import may_be_equal
from xdsl_ge.formats.onnx.converter import OnnxOp, Unsupported, Value


class Sampling(NamedTuple):
    """The attributes that ONNX's Resize shares with GE's."""

    coordinate_transformation_mode: str = "half_pixel"
    cubic_coeff_a: float = -0.75
    exclude_outside: int = 0
    mode: str = "nearest"
    nearest_mode: str = "round_prefer_floor"
    extrapolation_value: float = 0.0


def _extents(
    op: OnnxOp, old: list[Value], source: Value, policy: str | None
) -> list[tuple[Value, Value]]:
    """For each axis, its scale and its new size, as floats."""
    is_whole = may_be_equal(source.dims, [len(old)])
    op.require(is_whole, "it needs a scale or a size for each axis")
    given = [op.onnx("Gather", source, i).cast(DataType.FLOAT) for i in range(len(old))]
    pairs = list(zip(given, old, strict=True))
    if policy is None:
        return [(scale, op.emit("Floor", scale * size)) for scale, size in pairs]
    if policy == "stretch":
        return [(count / size, count) for count, size in pairs]
    op.require(policy in ("not_larger", "not_smaller"), f"unknown policy {policy}")
    choice = "Minimum" if policy == "not_larger" else "Maximum"
    scale = reduce(lambda a, b: op.emit(choice, a, b), (c / size for c, size in pairs))
    return [(scale, op.emit("Floor", scale * size + 0.5)) for size in old]


def _points(op: OnnxOp, mode: str, size: Value, count: Value, scale: Value) -> Value:
    """Where in the old axis each new pixel lies."""
    i = op.onnx("Range", 0.0, count, 1.0)
    match mode:
        case "asymmetric":
            return i / scale
        case "align_corners":
            return i * (size - 1) / op.emit("Maximum", count - 1, 1)
        case "half_pixel":
            return (i + 0.5) / scale - 0.5
        case "pytorch_half_pixel":
            return ((i + 0.5) / scale - 0.5) * op.emit("Minimum", count - 1, 1)
        case "half_pixel_symmetric":
            offset = size / 2 * (1 - count / (scale * size))
            return offset + (i + 0.5) / scale - 0.5
        case _:
            raise Unsupported(f"these options are not supported with {mode}")


def _nearest(op: OnnxOp, points: Value, rounding: str) -> Value:
    if rounding == "round_prefer_floor":
        return op.emit("Ceil", points - 0.5)
    if rounding == "round_prefer_ceil":
        return op.emit("Floor", points + 0.5)
    return op.emit(rounding.title(), points)


def _weights(op: OnnxOp, how: Sampling, distances: Value) -> Value:
    if how.mode == "linear":
        return op.emit("Maximum", 1 - distances, 0)
    a, d = how.cubic_coeff_a, op.emit("Minimum", distances, 2)
    near, far = ((a + 2) * d - (a + 3)) * d * d + 1, a * (((d - 5) * d + 8) * d - 4)
    return op.emit("SelectV2", op.emit("LessEqual", d, 1), near, far)


def resize_by_filters(
    op: OnnxOp,
    x: Value,
    axes: Ints,
    target: Value,
    policy: str | None,
    how: Sampling,
    antialias: bool,
) -> Value:
    """`target` holds sizes with a `policy` for the aspect ratio, and else scales."""
    shape, rank = x.sizes().cast(DataType.FLOAT), x.rank
    old = [op.onnx("Gather", shape, axis) for axis in axes]
    extents = _extents(op, old, target, policy)
    y = x if how.mode == "nearest" else x.widened()

    def clipped(pixels: Value, size: Value) -> Value:
        return op.emit("ClipByValue", pixels, 0, size - 1)

    def pick(axis: int, size: Value, pixels: Value) -> Value:
        return op.emit("GatherV2", y, clipped(pixels, size).cast(DataType.INT64), axis)

    for axis, size, (scale, count) in zip(axes, old, extents, strict=True):
        if scale.constant is not None and scale.constant == 1:
            continue
        points = _points(op, how.coordinate_transformation_mode, size, count, scale)
        if how.mode == "nearest":
            y = pick(axis, size, _nearest(op, points, how.nearest_mode))
            continue
        # Antialiasing widens the filter as much as the axis shrinks.
        squeeze = op.emit("Minimum", scale, 1) if antialias else op.const(1.0)
        reach = op.emit("Ceil", (1 if how.mode == "linear" else 2) / squeeze)
        points = points.unsqueeze(1)
        pixels = op.emit("Floor", points) + op.onnx("Range", 1 - reach, reach + 1, 1.0)
        weights = _weights(op, how, op.emit("Abs", pixels - points) * squeeze)
        if how.exclude_outside:
            is_inside = op.emit("Equal", clipped(pixels, size), pixels)
            weights *= is_inside.cast(weights.dtype)
        weights /= op.emit("ReduceSum", weights, [1], keep_dims=True)
        weights = op.emit("Unsqueeze", weights, axes=tuple(range(2, rank - axis + 1)))
        terms = pick(axis, size, pixels) * weights.cast(y.dtype)
        y = op.emit("ReduceSum", terms, [axis + 1])
    return y.cast(x.dtype)
