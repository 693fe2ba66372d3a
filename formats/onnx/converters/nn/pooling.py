"""Pools. Where GE's have no dilation or no such padding, they are composed."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.ge.arrays import numpy_type
from xdsl_ge.dialects.ge.ops.nn.window import Window
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC
from xdsl_ge.formats.onnx.converter import OnnxOp, Results, Value, converts
from xdsl_ge.formats.onnx.converters.nn import images
from xdsl_ge.formats.onnx.converters.nn.convolutions import convolve
from xdsl_ge.formats.onnx.converters.nn.images import (
    ImageFrame,
    read_window,
    window_over,
)


def _is_dilated(window: Window) -> bool:
    return window.spans != window.kernel


def _pool(frame: ImageFrame, kind: str, x: Value, window: Window, **how: Any) -> Value:
    ksize, strides = frame.per_axis(window.kernel), frame.per_axis(window.strides)
    pads = frame.pads(window.pads)
    return frame.apply(kind, x, ksize=ksize, strides=strides, pads=pads, **how)


def _maximum(op: OnnxOp, x: Value, window: Window, padding: str) -> Value:
    # Only the pool for volumes has a dilation.
    frame = ImageFrame(op, len(window.kernel), 3 if _is_dilated(window) else 2)
    if frame.rank == 2:
        how = {"padding_mode": padding, "ceil_mode": window.ceil_mode}
        return _pool(frame, "MaxPoolV3", x, window, **how)
    how = {"padding": padding, "ceil_mode": int(window.ceil_mode)}
    dilation = frame.per_axis(window.dilations)
    return _pool(frame, "MaxPool3D", x, window, dilation=dilation, **how)


def _argmax(op: OnnxOp, x: Value, window: Window, is_column_major: bool) -> Value:
    """Each maximum's place in the whole tensor, where GE's is within its channel."""
    count = len(window.kernel)
    is_even = all(before == after >= 0 for before, after in window.pads)
    op.require(is_even, "the indices need the same padding at both ends of an axis")
    frame = ImageFrame(op, count)
    _, places = frame.emit(
        "MaxPoolWithArgmaxV3" if frame.rank == 2 else "MaxPool3DWithArgmaxV2",
        frame.lift(x),
        ksize=frame.spatial(window.kernel),
        strides=frame.spatial(window.strides),
        pads=frame.spatial([before for before, _ in window.pads], 0),
        dilation=frame.spatial(window.dilations),
        ceil_mode=window.ceil_mode,
        dtype=DataType.INT64,
    )
    places, shape = frame.lower(places), x.sizes()
    batch, channels, *sizes = (op.onnx("Gather", shape, i) for i in range(count + 2))
    planes = op.onnx("Range", 0, batch * channels, 1)
    planes = op.onnx("Reshape", planes, x.sizes(end=2))
    planes = planes.unsqueeze(*range(2, count + 2))
    for size in reversed(sizes):
        planes *= size
        if is_column_major:
            planes += op.emit("FloorMod", places, size)
            places /= size
    return planes if is_column_major else planes + places


@converts("MaxPool")
def max_pool(op: OnnxOp, x: Value, *, storage_order: int = 0, **given: Any) -> Results:
    window, auto_pad = window_over(x, **given)
    places = _argmax(op, x, window, bool(storage_order)) if op.wants(1) else None
    padding = "CALCULATED"
    if images.has_dynamic_pads(window):
        if auto_pad == "SAME_UPPER":
            padding, window = "SAME", images.without_pads(window)
        else:
            lowest = -np.inf if x.is_float else np.iinfo(numpy_type(x.dtype)).min
            x, window = images.with_static_pads(op, x, window, auto_pad, lowest)
    return [_maximum(op, x, window, padding), places]


def _average(
    op: OnnxOp, x: Value, window: Window, counts_padding: bool, divisor: int = 0
) -> Value:
    frame = ImageFrame(op, len(window.kernel))
    how = {"ceil_mode": window.ceil_mode, "divisor_override": divisor}
    if frame.rank == 2:
        return _pool(frame, "AvgPoolV2", x, window, exclusive=not counts_padding, **how)
    return _pool(frame, "AvgPool3D", x, window, count_include_pad=counts_padding, **how)


def window_sums(op: OnnxOp, x: Value, window: Window, auto_pad: str = "") -> Value:
    x, window = images.with_static_pads(op, x, window, auto_pad)
    if not _is_dilated(window):
        return _average(op, x, window, False, divisor=1)
    # A depthwise convolution with a filter of ones is a dilated sum.
    channels = x.dims[1]
    op.require(channels != DYNAMIC, "a dilation needs the number of channels")
    ones = op.emit("Fill", [channels, 1, *window.kernel], op.const(1, x.dtype))
    return convolve(op, x, ones, None, _rounded_down(op, x, window), channels)


def _rounded_down(op: OnnxOp, x: Value, window: Window) -> Window:
    """The same windows without `ceil_mode`, by more padding."""
    if not window.ceil_mode:
        return window
    sizes = images.spatial_sizes(x, len(window.kernel))
    op.require(DYNAMIC not in sizes, "a dilation with ceil_mode needs the image's size")
    return window._replace(pads=window.covering_pads(sizes), ceil_mode=False)


@converts("AveragePool")
def average(op: OnnxOp, x: Value, *, count_include_pad: int = 0, **given: Any) -> Value:
    window, auto_pad = window_over(x, **given)
    if not (_is_dilated(window) or images.has_dynamic_pads(window)):
        return _average(op, x, window, bool(count_include_pad))
    wide = x.widened()
    sums = window_sums(op, wide, window, auto_pad)
    if not count_include_pad:
        counts = window_sums(op, op.emit("OnesLike", wide), window, auto_pad)
        return (sums / counts).cast(x.dtype)
    # ONNX's own tests count a dilated window's overhang, and onnxruntime does not.
    has_overhang = _rounded_down(op, x, window).pads != window.pads
    op.require(not has_overhang, "count_include_pad is ambiguous in a dilated overhang")
    return (sums / math.prod(window.kernel)).cast(x.dtype)


def p_norm(op: OnnxOp, x: Value, p: float, total: Callable[[Value], Value]) -> Value:
    """In float32 at least. `total` sums the elements that belong together."""
    op.require(p > 0, "p must be positive")
    x = x.widened()
    if p == 2:
        return op.emit("Sqrt", total(op.emit("Square", x)))
    if p == 1:
        return total(op.emit("Abs", x))
    return op.emit("Pow", total(op.emit("Pow", op.emit("Abs", x), p)), 1 / p)


@converts("LpPool")
def lp_pool(op: OnnxOp, x: Value, *, p: int = 2, **given: Any) -> Value:
    window, auto_pad = window_over(x, **given)
    y = p_norm(op, x, p, lambda v: window_sums(op, v, window, auto_pad))
    return y.cast(x.dtype)


def _over_image(op: OnnxOp, reduction: str, x: Value) -> Value:
    return op.emit(reduction, x, x.axes_from(2), keep_dims=True)


@converts("GlobalAveragePool", "GlobalMaxPool")
def global_pool(op: OnnxOp, x: Value) -> Value:
    return _over_image(op, "ReduceMax" if "Max" in op.type else "ReduceMean", x)


@converts("GlobalLpPool")
def global_lp_pool(op: OnnxOp, x: Value, *, p: int = 2) -> Value:
    return p_norm(op, x, p, lambda v: _over_image(op, "ReduceSum", v)).cast(x.dtype)


@converts("MaxUnpool")
def max_unpool(
    op: OnnxOp, x: Value, indices: Value, shape: Value | None = None, **given: Any
) -> Value:
    window = read_window(**given)
    if shape is None:
        last = window.input_sizes((1,) * len(window.kernel))
        shape = (x.sizes() - 1) * [1, 1, *window.strides] + [1, 1, *last]
    zeros = op.emit("Fill", shape, op.const(0, x.dtype))
    flat = (value.reshape([-1]) for value in (zeros, indices, x))
    return op.onnx("Reshape", op.onnx("ScatterElements", *flat), shape)
