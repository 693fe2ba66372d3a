"""Ops that cut, join and pad tensors."""

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.ge.tensor_info import axis_of
from xdsl_ge.formats.onnx.converter import OnnxOp, Results, Value, converts

_PAD_MODES = "constant", "reflect", "edge", "wrap"


@converts("Concat")
def concatenate(op: OnnxOp, *inputs: Value, axis: int) -> Value:
    return op.concat(*inputs, axis=axis)


@converts("Split")
def split(
    op: OnnxOp,
    x: Value,
    split: Value | None = None,
    *,
    axis: int = 0,
    num_outputs: int | None = None,
) -> list[Value]:
    count = op.output_count
    op.require(num_outputs in (None, count), f"num_outputs must be {count}")
    if split is None or split.shape == (0,):
        size = -1 if x.shape is None else x.dims[axis_of(axis, x.rank)]
        if num_outputs is None or (size >= 0 and size % count == 0) or count == 1:
            return op.emit_all("Split", axis, x, outputs=count, num_split=count)
        # The last part is the smaller one.
        total = x.sizes_along([axis])
        part = (total + (count - 1)) / count
        split = op.concat(*[part] * (count - 1), total - part * (count - 1))
    return op.emit_all("SplitV", x, split, axis, outputs=count, num_split=count)


def _is_at_least(x: Value | None, least: int) -> bool:
    return x is None or (x.constant is not None and min(x.ints, default=0) >= least)


@converts("Slice")
def strided_slice(
    op: OnnxOp,
    x: Value,
    starts: Value,
    ends: Value,
    axes: Value | None = None,
    steps: Value | None = None,
) -> Value:
    if not (_is_at_least(steps, 1) or _is_at_least(starts, -1)):
        # Going backwards from before the first element gives nothing in GE, as in
        # Python, but ONNX starts at the first element then.
        sliced = axes or op.count_up_to(op.emit("Size", starts, dtype=DataType.INT64))
        first = -x.sizes_along(sliced).cast(starts.dtype)
        starts = op.emit("Maximum", starts, first)
    return op.emit("StridedSliceV2", x, starts, ends, axes, steps)


@converts("Pad")
def pad(
    op: OnnxOp,
    x: Value,
    pads: Value,
    value: Value | None = None,
    axes: Value | None = None,
    *,
    mode: str = "constant",
) -> Value:
    op.require(mode in _PAD_MODES, f"the mode {mode!r} is not supported")
    if axes is not None:
        zeros = op.emit("ZerosLike", x.axes_from(0).cast(pads.dtype)).folded()
        halves = op.emit_all("Split", 0, pads, outputs=2, num_split=2)
        pads = op.concat(*(zeros.with_entries(axes, h) for h in halves)).folded()
    has_value = value is not None and mode == "constant" and value.shape != (0,)
    fill = value.scalar().cast(x.dtype) if value and has_value else None
    mode = "circular" if mode == "wrap" else mode
    return op.emit("PadV3", x, pads, fill, mode=mode, paddings_contiguous=False)


@converts("ReverseSequence")
def reverse(op: OnnxOp, *x: Value, batch_axis: int = 1, time_axis: int = 0) -> Value:
    return op.emit("ReverseSequence", *x, seq_dim=time_axis, batch_dim=batch_axis)


@converts("CenterCropPad")
def center_crop_pad(op: OnnxOp, x: Value, shape: Value, **_: object) -> Results:
    """ONNX's function body takes no shape of int32."""
    return op.expand(x, shape.cast(DataType.INT64))
