"""Normalizations."""

from typing import Any

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.ge.declarations import Ints
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, axis_of
from xdsl_ge.formats.onnx.converter import OnnxOp, Results, Value, converts
from xdsl_ge.formats.onnx.converters.nn.images import ImageFrame, read_window
from xdsl_ge.formats.onnx.converters.nn.pooling import p_norm, window_sums
from xdsl_ge.formats.onnx.reading import element_type


def _by_channel(op: OnnxOp, kind: str, x: Value, *others: Value, **given: Any) -> Value:
    """A norm treats all spatial axes alike, so too many of them can be made one."""
    if x.shape is None or x.rank > 5:
        line = op.onnx("Reshape", x, [0, 0, -1])
        y = _by_channel(op, kind, line, *others, **given)
        return op.onnx("Reshape", y, x.sizes())
    op.require(x.rank >= 2, "X needs a batch and a channel axis")
    return ImageFrame(op, x.rank - 2).apply(kind, x, *others, **given)


@converts("BatchNormalization")
def batch_norm(
    op: OnnxOp,
    x: Value,
    *parameters: Value,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    spatial: int = 1,
    training_mode: int = 0,
) -> Value:
    is_training = training_mode or any(map(op.wants, range(1, op.output_count)))
    op.require(not is_training, "training is not supported")
    if not spatial:
        # Without `spatial`, the parameters have an element for each pixel too.
        scale, offset, mean, variance = (
            p.widened().unsqueeze(*range(p.rank, x.rank - 1)) for p in parameters
        )
        y = (x.widened() - mean) * (scale / op.emit("Sqrt", variance + epsilon))
        return (y + offset).cast(x.dtype)
    op_type = "BatchNorm3D" if len(x.shape or ()) == 5 else "BatchNorm"
    vectors = map(Value.widened, parameters)
    return _by_channel(op, op_type, x, *vectors, epsilon=epsilon, is_training=False)


@converts("InstanceNormalization")
def instance_norm(op: OnnxOp, *inputs: Value, epsilon: float = 1e-5) -> Value:
    return _by_channel(op, "InstanceNorm", *inputs, epsilon=epsilon)


@converts("GroupNormalization")
def group_norm(
    op: OnnxOp,
    x: Value,
    scale: Value,
    bias: Value,
    *,
    num_groups: int,
    epsilon: float = 1e-5,
    stash_type: int = 1,
) -> Value:
    op.require(num_groups > 0, "num_groups must be positive")
    if op.opset < 21:
        # The parameters are then those of a group, and not of a channel.
        sizes = {scale.info.size, bias.info.size} - {DYNAMIC, num_groups}
        op.require(not sizes, "scale and bias need an element for each group")
        channels = x.sizes_along(1)
        groups = (op.count_up_to(channels) / (channels / num_groups)).folded()
        scale, bias = (op.emit("GatherV2", p, groups, 0) for p in (scale, bias))
    inputs = [x, scale, bias]
    if element_type(stash_type) is DataType.DOUBLE:
        inputs = [each.cast(DataType.DOUBLE) for each in inputs]
    y = _by_channel(op, "GroupNorm", *inputs, num_groups=num_groups, eps=epsilon)
    return y.cast(x.dtype)


def _centered(op: OnnxOp, x: Value, axes: Value) -> tuple[Value, Value, Value]:
    """
    `x` less its mean, the mean and the variance. ONNX's function bodies subtract two
    squares instead, which loses all digits beside a large mean.
    """
    x = x.widened()
    mean = op.emit("ReduceMean", x, axes, keep_dims=True)
    x -= mean
    return x, mean, op.emit("ReduceMean", op.emit("Square", x), axes, keep_dims=True)


def _covers(parameter: Value, x: Value, axis: int) -> bool:
    """Whether it has just the normalized axes, as GE demands. ONNX broadcasts it."""
    if parameter.shape is None or x.shape is None:
        return False
    sizes = x.dims[axis_of(axis, x.rank) :]
    return parameter.rank == len(sizes) and all(
        own == size or (size == DYNAMIC and own != 1)
        for own, size in zip(parameter.dims, sizes, strict=True)
    )


@converts("LayerNormalization")
def layer_norm(
    op: OnnxOp,
    x: Value,
    scale: Value,
    b: Value | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
) -> Results:
    stashed = element_type(stash_type)
    op.require(x.shape is None or -x.rank <= axis < x.rank, "axis is out of range")
    if not (_covers(scale, x, axis) and _covers(b or scale, x, axis)):
        y, mean, variance = _centered(op, x, x.axes_from(axis))
        factor = op.emit("Rsqrt", variance + epsilon)
        y = y * factor * scale.widened()
        y = (y + b.widened() if b else y).cast(x.dtype)
        return [y, mean.cast(stashed), factor.cast(stashed)]
    b = b or op.emit("ZerosLike", scale)
    axis = axis_of(axis, x.rank)
    options = {"begin_norm_axis": axis, "begin_params_axis": axis, "epsilon": epsilon}
    if not (op.wants(1) or op.wants(2)):
        return op.emit("LayerNorm", x, scale, b, **options)
    y, *moments = op.emit_all("LayerNormV3", x, scale.widened(), b.widened(), **options)
    return [y, *(moment.cast(stashed) for moment in moments)]


@converts("RMSNormalization")
def rms_norm(
    op: OnnxOp,
    x: Value,
    scale: Value,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
) -> Results:
    if x.dtype is not scale.dtype or not _covers(scale, x, axis):
        return op.expand(x, scale)
    return op.emit("RmsNorm", x, scale, epsilon=epsilon)


@converts("LpNormalization")
def lp_normalization(op: OnnxOp, x: Value, *, axis: int = -1, p: int = 2) -> Value:
    norm = p_norm(op, x, p, lambda v: op.emit("ReduceSum", v, [axis], keep_dims=True))
    # A vector of zeros stays one.
    divisor = op.emit("SelectV2", op.emit("Equal", norm, 0), 1, norm)
    return (x.widened() / divisor).cast(x.dtype)


@converts("MeanVarianceNormalization")
def mean_variance_normalization(
    op: OnnxOp, x: Value, *, axes: Ints = (0, 2, 3), epsilon: float = 1e-9
) -> Value:
    over = op.const(axes, DataType.INT32) if axes else x.axes_from(0)
    centered, _, variance = _centered(op, x, over)
    return (centered / (op.emit("Sqrt", variance) + epsilon)).cast(x.dtype)


@converts("LRN")
def local_response_norm(
    op: OnnxOp,
    x: Value,
    *,
    size: int,
    alpha: float = 1e-4,
    beta: float = 0.75,
    bias: float = 1.0,
) -> Value:
    op.require(size > 0, "size must be positive")
    before, alpha = (size - 1) // 2, alpha / size
    if size % 2 and len(x.shape or ()) != 5:
        options = {"depth_radius": before, "alpha": alpha, "beta": beta, "bias": bias}
        return _by_channel(op, "LRN", x, **options)
    # GE's window is centered, so pool the channels as the rows of an image.
    rows = op.onnx("Reshape", op.emit("Square", x.widened()), [0, 0, -1])
    window = read_window((size, 1), pads=(before, 0, size // 2, 0))
    sums = window_sums(op, rows.unsqueeze(1), window)
    sums = op.onnx("Reshape", sums, x.sizes())
    return (x.widened() / op.emit("Pow", sums * alpha + bias, beta)).cast(x.dtype)
