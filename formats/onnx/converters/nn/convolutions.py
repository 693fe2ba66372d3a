"""Convolutions: plain, transposed, deformable, and on quantized integers."""

import math
from typing import Any

import numpy as np

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.ge.declarations import Ints
from xdsl_ge.dialects.ge.ops.nn.window import Window
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, same_shape
from xdsl_ge.formats.onnx.converter import OnnxOp, Value, converts
from xdsl_ge.formats.onnx.converters.conversions import round_to
from xdsl_ge.formats.onnx.converters.nn import images
from xdsl_ge.formats.onnx.converters.nn.images import (
    ImageFrame,
    read_window,
    window_over,
)


def _with_kernel(w: Value, sliding: dict[str, Any]) -> dict[str, Any]:
    """The attributes of a window, of which the filter may imply `kernel_shape`."""
    if not (kernel := sliding.get("kernel_shape")):
        return sliding | {"kernel_shape": w.dims[2:]}
    kernel = same_shape(kernel, images.spatial_sizes(w, len(kernel)))
    return sliding | {"kernel_shape": kernel}


def _geometry(frame: ImageFrame, window: Window) -> dict[str, Ints]:
    return {
        "strides": frame.per_axis(window.strides),
        "pads": frame.pads(window.pads),
        "dilations": frame.per_axis(window.dilations),
    }


def convolve(
    op: OnnxOp, x: Value, w: Value, bias: Value | None, window: Window, groups: int
) -> Value:
    frame = ImageFrame(op, len(window.kernel))
    geometry = _geometry(frame, window)
    op_type = f"Conv{frame.rank}D"
    return frame.apply(op_type, x, frame.lift(w), bias, groups=groups, **geometry)


@converts("Conv")
def conv(op: OnnxOp, x: Value, w: Value, b: Value | None = None, **given: Any) -> Value:
    group = given.pop("group", 1)
    window, auto_pad = window_over(x, **_with_kernel(w, given))
    if x.shape and w.shape and DYNAMIC not in (x.shape[1], w.shape[1]):
        # GE would take a filter with too few channels for a grouped one.
        op.require(x.shape[1] == w.shape[1] * group, "the channels of X and W differ")
    x, window = images.with_static_pads(op, x, window, auto_pad)
    return convolve(op, x, w, b, window, group)


@converts("ConvTranspose")
def conv_transpose(
    op: OnnxOp,
    x: Value,
    w: Value,
    b: Value | None = None,
    *,
    auto_pad: str = "NOTSET",
    group: int = 1,
    output_padding: Ints = (),
    output_shape: Ints = (),
    **sliding: Any,
) -> Value:
    window = read_window(**_with_kernel(w, sliding))
    count = len(window.kernel)
    extras = list(output_padding or [0] * count)
    op.require(len(extras) == count, "output_padding does not fit the spatial axes")
    if auto_pad != "NOTSET" or output_shape:
        window = images.without_pads(window)
    if auto_pad.startswith("SAME") or output_shape:
        # SAME multiplies each size by its stride, and is padded alike for any size.
        sizes = images.spatial_sizes(x, count) if output_shape else (1,) * count
        wanted = output_shape[-count:] or window.strides
        reached = window.input_sizes(sizes)
        op.require(DYNAMIC not in reached, "output_shape needs the sizes of X and W")
        op.require(len(wanted) == count, "output_shape does not fit the spatial axes")
        cuts: list[tuple[int, int]] = []
        for axis in range(count):
            total = reached[axis] + extras[axis] - wanted[axis]
            extras[axis] += max(-total, 0)
            less, more = max(total, 0) // 2, (max(total, 0) + 1) // 2
            cuts.append((less, more) if auto_pad == "SAME_UPPER" else (more, less))
        window = window._replace(pads=tuple(cuts))
    frame = ImageFrame(op, count)
    options = _geometry(frame, window) | {"output_padding": frame.per_axis(extras, 0)}
    inputs = np.zeros(frame.rank + 2, np.int32), frame.lift(x), frame.lift(w), b
    (y,) = frame.emit(f"Conv{frame.rank}DTranspose", *inputs, groups=group, **options)
    return frame.lower(y)


@converts("DeformConv")
def deformable_conv(
    op: OnnxOp,
    x: Value,
    w: Value,
    offset: Value,
    b: Value | None = None,
    mask: Value | None = None,
    *,
    group: int = 1,
    offset_group: int = 1,
    **sliding: Any,
) -> Value:
    """Samples the image at every displaced tap, and convolves those pointwise."""
    window = read_window(**_with_kernel(w, sliding))
    op.require(len(window.kernel) == 2, "only two spatial axes are supported")
    op.require(DYNAMIC not in (*x.dims[1:], *w.dims), "it needs the sizes of X and W")
    op.require(offset_group > 0, "offset_group must be positive")
    channels, *sizes = x.dims[1:]
    (rows, columns), taps = window.output_sizes(tuple(sizes)), math.prod(window.kernel)
    within = np.indices(window.kernel).reshape(2, taps).T * window.dilations
    starts = np.moveaxis(np.indices((rows, columns)), 0, -1) * window.strides
    places = within[:, None, None] + starts - [before for before, _ in window.pads]
    shifts = offset.widened().reshape([-1, taps, 2, rows, columns])
    shifts = op.onnx("Transpose", shifts, perm=(0, 1, 3, 4, 2))
    grid = (shifts + op.const(places + 0.5, shifts.dtype)) * [2 / n for n in sizes] - 1
    # A grid's points list the column first.
    grid = op.onnx("Gather", grid, [1, 0], axis=-1)
    grid = grid.reshape([-1, taps * rows, columns, 2])
    planes = x.widened().reshape([-1, channels // offset_group, *sizes])
    samples = op.onnx("GridSample", planes, grid)
    if mask is not None:
        samples *= mask.widened().reshape([-1, 1, taps * rows, columns])
    samples = samples.reshape([-1, channels * taps, rows, columns])
    pointwise = op.onnx("Reshape", w.widened(), [0, -1, 1, 1])
    y = op.onnx("Conv", samples, pointwise, b and b.widened(), group=group)
    return y.cast(x.dtype)


def _leading(parameter: Value, rank: int) -> Value:
    """A scalar or a vector, as the first of `rank` axes."""
    return parameter.reshape([-1, *[1] * (rank - 1)])


@converts("ConvInteger")
def conv_integer(op: OnnxOp, x: Value, w: Value, *zeros: Any, **given: Any) -> Value:
    x_zero, w_zero, *_ = *zeros, None, None
    # A difference of two bytes needs nine bits.
    x, w = x.cast(DataType.INT32), w.cast(DataType.INT32)
    if x_zero is not None:
        x -= x_zero.cast(x.dtype)
    if w_zero is not None:
        w -= _leading(w_zero.cast(w.dtype), w.rank)
    return op.onnx("Conv", x, w, **given)


@converts("QLinearConv")
def quantized_conv(op: OnnxOp, *inputs: Value, **given: Any) -> Value:
    x, x_scale, x_zero, w, w_scale, w_zero, y_scale, y_zero, *bias = inputs
    sums = conv_integer(op, x, w, x_zero, w_zero, **given)
    if bias:
        sums += _leading(bias[0], w.rank - 1)
    scale = _leading(x_scale * w_scale / y_scale, w.rank - 1)
    y = sums.cast(scale.dtype) * scale
    return round_to(op, y, y_zero.cast(scale.dtype), y_zero.dtype)
