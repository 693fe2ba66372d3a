"""Normalizations. The variance is taken around the mean, which may be large."""

import math
import operator

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.ops.nn.window import Window
from xdsl_ge.dialects.ge.tensor_info import Dims, with_size
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.patterns.arithmetic import power
from xdsl_ge.transforms.lowering.patterns.definition import lowers
from xdsl_ge.transforms.lowering.tensors import Tensor


def _mean(x: Tensor, shape: Dims) -> Tensor:
    """Down to this shape."""
    return tn.mean(x, [axis for axis, n in enumerate(x.shape) if n != shape[axis]])


def _standardize(x: Tensor, shape: Dims, epsilon: float) -> tuple[Tensor, ...]:
    """`x` with mean 0 and variance 1, and in this shape the two that it had."""
    center = _mean(x, shape).computed()
    deviation = x - center
    variance = _mean(deviation * deviation, shape).computed()
    return deviation / tn.sqrt(variance + epsilon).computed(), center, variance


def _affine(y: Tensor, scale: Tensor | None, offset: Tensor | None) -> Tensor:
    y = y * tn.converted(scale, y.dtype) if scale else y
    return y + tn.converted(offset, y.dtype) if offset else y


def _per_channel(node: ge.ChannelNorm, x: Tensor, *vectors: Tensor) -> list[Tensor]:
    axis = node.channel_axis(x.rank)
    return [tn.along(tn.converted(v, x.dtype), axis, x.rank) for v in vectors]


@lowers(ge.BatchNorm, ge.BatchNorm3D, ge.BNInfer)
def batch_norm(
    x: Tensor,
    scale: Tensor,
    offset: Tensor,
    center: Tensor | None,
    variance: Tensor | None,
    *,
    node: ge.BatchNormalization,
) -> list[Tensor]:
    if node.uses_batch_statistics:
        shape = with_size((1,) * x.rank, node.channel_axis(x.rank), scale.size)
        y, center, variance = _standardize(x, shape, node.epsilon)
        y = _affine(y, *_per_channel(node, x, scale, offset))
        count = x.size // scale.size
        estimate = variance * (count / max(count - 1, 1))
    elif center is None or variance is None:
        raise ge.OpError("inference needs the mean and the variance")
    else:
        factor = scale / tn.sqrt(tn.converted(variance, scale.dtype) + node.epsilon)
        mean, factor, offset = _per_channel(node, x, center, factor, offset)
        y, estimate = (x - mean) * factor + offset, variance
    vectors = center, estimate, center, variance, scale.like(0)
    return [y, *(tn.reshape(v, [v.size]) for v in vectors)]


@lowers(ge.InstanceNorm)
def instance_norm(
    x: Tensor, gamma: Tensor, beta: Tensor, *, node: ge.InstanceNorm, epsilon: float
) -> list[Tensor]:
    shape = node.moments_shape(x.shape, node.channel_axis(x.rank))
    y, *moments = _standardize(x, shape, epsilon)
    return [_affine(y, *_per_channel(node, x, gamma, beta)), *moments]


@lowers(ge.GroupNorm)
def group_norm(
    x: Tensor, gamma: Tensor, beta: Tensor, *, node: ge.GroupNorm
) -> list[Tensor]:
    axis, groups = node.channel_axis(x.rank), (x.shape[0], node.num_groups)
    image = tn.move_axis(x, axis, 1)
    grouped = tn.reshape(image, (*groups, x.size // math.prod(groups)))
    y, *moments = _standardize(grouped, (*groups, 1), node.eps)
    y = tn.move_axis(tn.reshape(y, image.shape), 1, axis)
    y = _affine(y, *_per_channel(node, x, gamma, beta))
    return [y, *(tn.reshape(moment, groups) for moment in moments)]


@lowers(ge.LayerNorm, ge.LayerNormV3, ge.LayerNormV4, reads="x gamma beta")
def layer_norm(
    x: Tensor,
    gamma: Tensor | None,
    beta: Tensor | None,
    *,
    node: ge.LayerNorm | ge.LayerNormV3 | ge.LayerNormV4,
    result_shapes: list[Dims],
) -> list[Tensor]:
    y, center, spread = _standardize(x, result_shapes[1], node.epsilon)
    if not isinstance(node, ge.LayerNorm):
        spread = 1 / tn.sqrt(spread + node.epsilon)
    return [_affine(y, gamma, beta), center, spread]


@lowers(ge.RmsNorm)
def rms_norm(
    x: Tensor, gamma: Tensor, *, epsilon: float, result_shapes: list[Dims]
) -> list[Tensor]:
    factor = (1 / tn.sqrt(_mean(x * x, result_shapes[1]) + epsilon)).computed()
    return [_affine(x * factor, gamma, None), factor]


@lowers(ge.LRN)
def local_response_norm(x: Tensor, *, node: ge.LRN) -> Tensor:
    axis = node.channel_axis(x.rank)
    radius = min(node.depth_radius, x.shape[axis])
    window = Window((2 * radius + 1,), (1,), (1,), ((radius, radius),))
    sums = tn.reduce_windows(operator.add, 0, tn.move_axis(x * x, axis, -1), window)
    base = tn.move_axis(sums, -1, axis) * node.alpha + node.bias
    return x / power(base, x.like(node.beta))
