"""Normalizations. The variance is taken around the mean, which may be large."""

import math

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.ops.nn.window import Window
from xdsl_ge.dialects.ge.tensor_info import Dims, require, with_size
from xdsl_ge.interpreters.kernels.definition import Remember, kernel
from xdsl_ge.interpreters.kernels.element_types import FLOATS
from xdsl_ge.interpreters.kernels.nn.pooling import reduce_windows
from xdsl_ge.interpreters.kernels.parameters import Anything


def _mean(x: Array, shape: Dims) -> Array:
    """Down to this shape. Unlike numpy's, it does not warn of an empty axis."""
    axes = tuple(axis for axis, size in enumerate(x.shape) if size != shape[axis])
    return x.sum(axes, keepdims=True) / math.prod(x.shape[axis] for axis in axes)


def _standardize(x: Array, shape: Dims, epsilon: float) -> tuple[Array, Array, Array]:
    """`x` with mean 0 and variance 1, and in this shape the two that it had."""
    mean = _mean(x, shape)
    y = x - mean
    variance = _mean(y * y, shape)
    y /= np.sqrt(variance + epsilon)
    return y, mean, variance


def _affine(y: Array, scale: Array | None, offset: Array | None) -> Array:
    """Works in place."""
    if scale is not None:
        y *= scale
    if offset is not None:
        y += offset
    return y


def _per_channel(axis: int, x: Array, *vectors: Array) -> list[Array]:
    shape = -1, *[1] * (x.ndim - 1 - axis)
    return [vector.reshape(shape) for vector in vectors]


@kernel((ge.BatchNorm, ge.BatchNorm3D), FLOATS, ignores="data_format", widens=True)
@kernel(ge.BNInfer, FLOATS, widens=True)
def batch_norm(
    x: Array,
    scale: Anything,
    offset: Anything,
    mean: Anything | None,
    variance: Anything | None,
    *,
    node: ge.BatchNormalization,
    epsilon: float,
    is_training: bool = False,
    remember: Remember,
) -> list[Array]:
    axis = remember(node.channel_axis, x.ndim)
    if is_training:
        shape = with_size((1,) * x.ndim, axis, scale.size)
        y, mean, variance = _standardize(x, shape, epsilon)
        y = _affine(y, *_per_channel(axis, x, scale, offset))
        # The variance that is kept for inference is the unbiased estimate.
        count = x.size // max(scale.size, 1)
        estimate = variance * (count / max(count - 1, 1))
    elif mean is None or variance is None:
        raise ge.OpError("inference needs the mean and the variance")
    else:
        factor, estimate = scale / np.sqrt(variance + epsilon), variance
        center, *others = _per_channel(axis, x, mean.astype(x.dtype), factor, offset)
        y = _affine(x - center, *others)
    vectors = (mean, estimate, mean, variance, np.zeros(1))[: node.output_count - 1]
    return [y, *[v.astype(scale.dtype).ravel() for v in vectors]]


@kernel(ge.InstanceNorm, FLOATS, ignores="data_format", widens=True)
def instance_norm(
    x: Array, gamma: Anything, beta: Anything, *, node: ge.InstanceNorm, epsilon: float
) -> list[Array]:
    axis = node.channel_axis(x.ndim)
    y, *moments = _standardize(x, node.moments_shape(x.shape, axis), epsilon)
    return [_affine(y, *_per_channel(axis, x, gamma, beta)), *moments]


@kernel(ge.GroupNorm, FLOATS, ignores="data_format is_training", widens=True)
def group_norm(
    x: Array,
    gamma: Anything,
    beta: Anything,
    *,
    node: ge.GroupNorm,
    num_groups: int,
    eps: float,
) -> list[Array]:
    axis = node.channel_axis(x.ndim)
    image = np.moveaxis(x, axis, 1)
    groups = image.reshape(len(x), num_groups, math.prod(x.shape[1:]) // num_groups)
    y, mean, variance = _standardize(groups, (len(x), num_groups, 1), eps)
    y = np.moveaxis(y.reshape(image.shape), 1, axis)
    y = _affine(y, *_per_channel(axis, x, gamma, beta))
    return [y, mean[..., 0], variance[..., 0]]


@kernel((ge.LayerNorm, ge.LayerNormV3), FLOATS, ignores="*", widens=True)
@kernel(ge.LayerNormV4, FLOATS, reads="x gamma beta", widens=True)
def layer_norm(
    x: Array,
    gamma: Anything | None,
    beta: Anything | None,
    *,
    node: ge.Node,
    epsilon: float,
    result_shapes: list[Dims],
) -> list[Array]:
    y, mean, variance = _standardize(x, result_shapes[1], epsilon)
    y = _affine(y, gamma, beta)
    if isinstance(node, ge.LayerNorm):
        return [y, mean, variance]
    dtype = next(array.dtype for array in (gamma, beta, x) if array is not None)
    return [y, mean.astype(dtype), (1 / np.sqrt(variance + epsilon)).astype(dtype)]


@kernel(ge.RmsNorm, FLOATS, widens=True)
def rms_norm(
    x: Array, gamma: Anything, *, epsilon: float, result_shapes: list[Dims]
) -> list[Array]:
    rstd = 1 / np.sqrt(_mean(x * x, result_shapes[1]) + epsilon)
    return [_affine(x * rstd, gamma, None), rstd.astype(np.float32)]


@kernel(ge.LRN, FLOATS, widens=True)
def local_response_norm(
    x: Array, *, node: ge.LRN, depth_radius: int, bias: float, alpha: float, beta: float
) -> Array:
    require(x.size, "x is empty")
    axis = node.channel_axis(x.ndim)
    squares = np.moveaxis(x * x, axis, 0)
    radius = min(depth_radius, len(squares))
    window = Window((2 * radius + 1,), (1,), (1,), ((radius, radius),))
    # The channels take the place of a spatial axis.
    lines = squares.reshape(1, len(squares), -1).swapaxes(1, 2)
    sums = reduce_windows(np.add, lines, window, 0).swapaxes(1, 2)
    sums = np.moveaxis(sums.reshape(squares.shape), 0, axis)
    return x / (bias + alpha * sums) ** beta
