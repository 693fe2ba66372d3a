"""Resize, and its forerunner Upsample."""

from typing import Any

import numpy as np

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.ge.declarations import Ints
from xdsl_ge.dialects.ge.tensor_info import axes_of
from xdsl_ge.formats.onnx.converter import (
    OnnxOp,
    Unsupported,
    Value,
    converts,
    refuse_attributes,
)
from xdsl_ge.formats.onnx.converters.nn.filtering import Sampling, resize_by_filters
from xdsl_ge.formats.onnx.converters.nn.images import ImageFrame

_GE_COORDINATES = """
    align_corners asymmetric half_pixel pytorch_half_pixel tf_crop_and_resize
    tf_half_pixel_for_nn
""".split()
_ROUNDINGS = "ceil", "floor", "round_prefer_ceil", "round_prefer_floor"


def _as_tensorflow(op: OnnxOp, x: Value, scales: Value, how: Sampling) -> Value | None:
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
    return ImageFrame.around(op, 2).apply(op_type, x, size, **options)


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
    refuse_attributes(key for key in given if key not in Sampling._fields)
    how = Sampling(**given)
    mode, coordinates = how.mode, how.coordinate_transformation_mode
    if op.opset < 11 and roi is not None:
        return upsample(op, x, roi, mode=mode)
    op.require(mode in ("nearest", "linear", "cubic"), f"unknown mode {mode}")
    op.require(
        how.nearest_mode in _ROUNDINGS, f"unknown nearest_mode {how.nearest_mode}"
    )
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
        return resize_by_filters(op, x, axes, target, policy, how, is_smoothed)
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
