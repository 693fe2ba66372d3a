"""
Resize, and its forerunner Upsample. GE's op lacks antialiasing, a kept aspect ratio and
symmetric coordinates. For those, each axis is resized by a filter: a gather of the
pixels near every new one, and their weighted sum.
"""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.ge.declarations import Ints
from xdsl_ge.dialects.ge.tensor_info import axes_of, may_be_equal
from xdsl_ge.formats.onnx.converter import OnnxOp, Value, converts, refuse_attributes
from xdsl_ge.formats.onnx.converters.nn.images import ImageFrame
from xdsl_ge.formats.onnx.reading import Unsupported

_GE_COORDINATES = """
    align_corners asymmetric half_pixel pytorch_half_pixel tf_crop_and_resize
    tf_half_pixel_for_nn
""".split()
_ROUNDINGS = "ceil", "floor", "round_prefer_ceil", "round_prefer_floor"


class _Sampling(NamedTuple):
    """The attributes that ONNX's Resize shares with GE's."""

    coordinate_transformation_mode: str = "half_pixel"
    cubic_coeff_a: float = -0.75
    exclude_outside: int = 0
    mode: str = "nearest"
    nearest_mode: str = "round_prefer_floor"
    extrapolation_value: float = 0.0


def _as_tensorflow(op: OnnxOp, x: Value, scales: Value, how: _Sampling) -> Value | None:
    """
    The ops that the device runs best, where they are exact: they compute their scale
    from the sizes, and so round like ONNX only for a power of two.
    """
    if x.shape is None or x.rank != 4 or (factors := scales.constant) is None:
        return None
    if factors.tolist()[:2] != [1, 1] or not np.isin(factors, 2 ** np.arange(8)).all():
        return None
    mode, coordinates = how.mode, how.coordinate_transformation_mode
    options: dict[str, Any] = {"half_pixel_centers": coordinates == "half_pixel"}
    is_bilinear = mode == "linear" and coordinates in ("asymmetric", "half_pixel")
    if (mode, coordinates, how.nearest_mode) == ("nearest", "asymmetric", "floor"):
        op_type = "ResizeNearestNeighborV2"
    elif is_bilinear and x.dtype is not DataType.DOUBLE:
        op_type, options["dtype"] = "ResizeBilinearV2", x.dtype
    else:
        return None
    size = (x.sizes(start=2) * factors[2:].astype(np.int64)).cast(DataType.INT32)
    return ImageFrame(op, 2).apply(op_type, x, size, **options)


@converts("Upsample")
def upsample(op: OnnxOp, x: Value, scales: Value, *, mode: str = "nearest") -> Value:
    """Also the Resize of opset 10, whose nearest pixel is the next when it shrinks."""
    options = {"mode": mode, "coordinate_transformation_mode": "asymmetric"}
    factors = scales.constant
    may_shrink = op.type == "Resize" and (factors is None or (factors < 1).any())
    if may_shrink and mode == "nearest":
        shrinking = op.emit("Minimum", scales, 1)
        x = op.onnx("Resize", x, None, shrinking, nearest_mode="ceil", **options)
        scales = op.emit("Maximum", scales, 1)
    return op.onnx("Resize", x, None, scales, nearest_mode="floor", **options)


@converts("Resize")
def resize(
    op: OnnxOp,
    x: Value,
    roi: Value | None = None,
    scales: Value | None = None,
    sizes: Value | None = None,
    *,
    antialias: int = 0,
    axes: Ints = (),
    keep_aspect_ratio_policy: str = "stretch",
    **given: Any,
) -> Value:
    refuse_attributes(key for key in given if key not in _Sampling._fields)
    how = _Sampling(**given)
    mode, coordinates = how.mode, how.coordinate_transformation_mode
    if op.opset < 11 and roi is not None:
        return upsample(op, x, roi, mode=mode)
    op.require(mode in ("nearest", "linear", "cubic"), f"unknown mode {mode}")
    rounding = how.nearest_mode
    op.require(rounding in _ROUNDINGS, f"unknown nearest_mode {rounding}")
    op.require(mode == "nearest" or x.is_float, "only floats are interpolated")
    # Before opset 13, an empty tensor stands for an omitted input.
    scales, sizes = (v if v and v.info.size else None for v in (scales, sizes))
    roi = roi if coordinates == "tf_crop_and_resize" else None
    if not (target := scales or sizes) or (scales and sizes):
        raise Unsupported("it needs either scales or sizes")
    policy = keep_aspect_ratio_policy if sizes else None
    is_smoothed = bool(antialias) and mode != "nearest"
    is_special = policy not in (None, "stretch") or coordinates not in _GE_COORDINATES
    if is_smoothed or is_special or op.scope.graph.prefix in op.scope.model.expanded:
        if x.shape is None and not axes:
            x = x.with_rank(len(target.info.partial_ints))
        axes = axes_of(axes or range(x.rank), x.rank)
        return _by_filters(op, x, axes, target, policy, how, is_smoothed)
    if axes:
        chosen = op.const(axes)
        ones = op.emit("OnesLike", x.axes_from(0).cast(DataType.FLOAT)).folded()
        scales = scales and ones.with_entries(chosen, scales)
        sizes = sizes and x.sizes().with_entries(chosen, sizes)
        if roi is not None:
            starts, ends = op.emit_all("Split", 0, roi, outputs=2, num_split=2)
            ones = ones.cast(roi.dtype)
            ends = ones.with_entries(chosen, ends)
            roi = op.concat((ones * 0).with_entries(chosen, starts), ends).folded()
    if y := scales and _as_tensorflow(op, x, scales, how):
        return y
    return op.emit("Resize", x, roi, scales, sizes, **how._asdict())


# By filters. With known sizes, the indices and weights fold to constants.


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


def _weights(op: OnnxOp, how: _Sampling, distances: Value) -> Value:
    if how.mode == "linear":
        return op.emit("Maximum", 1 - distances, 0)
    a, d = how.cubic_coeff_a, op.emit("Minimum", distances, 2)
    near, far = ((a + 2) * d - (a + 3)) * d * d + 1, a * (((d - 5) * d + 8) * d - 4)
    return op.emit("SelectV2", op.emit("LessEqual", d, 1), near, far)


def _by_filters(
    op: OnnxOp,
    x: Value,
    axes: Ints,
    target: Value,
    policy: str | None,
    how: _Sampling,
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
