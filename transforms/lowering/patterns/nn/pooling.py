"""Pools."""

import math
import operator

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import numpy_type
from xdsl_ge.interpreters.kernels.nn.pooling import counted_taps
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.patterns.definition import lowers
from xdsl_ge.transforms.lowering.patterns.nn.convolutions import (
    channels_first,
    in_format,
)
from xdsl_ge.transforms.lowering.tensors import Tensor


@lowers(ge.MaxPool, ge.MaxPoolV3, ge.MaxPool3D)
@lowers(ge.AvgPool, ge.AvgPoolV2, ge.AvgPool3D, ge.Pooling)
def pool(x: Tensor, *, node: ge.Pool) -> Tensor:
    image = channels_first(x, node.image_axes)
    window = node.window(image.shape[2:])
    if node.is_average:
        counts = counted_taps(node, window, image.shape[2:])
        is_uniform = counts.min() == counts.max()
        divisor = node.divisor or (int(counts.max()) if is_uniform else 0)
        sums = tn.reduce_windows(operator.add, 0, image, window)
        y = sums / (divisor or tn.constant(counts.astype(numpy_type(x.dtype))))
    else:
        y = tn.reduce_windows(tn.maximum, tn.limits(x.dtype)[0], image, window)
    return in_format(y, node.image_axes)


@lowers(ge.MaxPoolWithArgmaxV1, ge.MaxPoolWithArgmaxV3, ge.MaxPool3DWithArgmaxV2)
def pool_with_argmax(x: Tensor, *, node: ge.ArgmaxPool) -> list[Tensor]:
    image = channels_first(x, node.image_axes)
    sizes, window = image.shape[2:], node.window(image.shape[2:])
    y = tn.reduce_windows(tn.maximum, tn.limits(x.dtype)[0], image, window)
    n, c, *rest = tn.positions((*y.shape, *window.kernel))
    pixels: list[Tensor] = []
    number, is_inside = n.like(0), tn.full((), 1, ge.DataType.BOOL)
    for axis, size in enumerate(sizes):
        place, tap = rest[axis], rest[len(sizes) + axis]
        stride, dilation = window.strides[axis], window.dilations[axis]
        pixel = place * stride + tap * dilation - window.pads[axis][0]
        number = number * size + pixel
        is_inside = is_inside & (pixel >= 0) & (pixel < size)
        pixels.append(tn.clip(pixel, 0, size - 1))
    value = tn.elements_at(image, [n, c, *pixels])
    best = tn.reshape(y, y.shape + (1,) * len(sizes))
    is_largest = is_inside & (value.equals(best) | tn.is_nan(value))
    candidates = tn.where(is_largest, number, math.prod(sizes))
    first = tn.reshape(tn.smallest(candidates, range(y.rank, candidates.rank)), y.shape)
    return [in_format(result, node.image_axes) for result in (y, first)]
