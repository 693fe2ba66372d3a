"""Ops that look for elements."""

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.formats.onnx.converter import OnnxOp, Value, converts


@converts("ArgMax", "ArgMin")
def position_of_extreme(
    op: OnnxOp,
    x: Value,
    *,
    axis: int = 0,
    keepdims: int = 1,
    select_last_index: int = 0,
) -> Value:
    searched = op.emit("ReverseV2", x, [axis]) if select_last_index else x
    op_type = "ArgMaxV2" if op.type == "ArgMax" else "ArgMin"
    y = op.emit(op_type, searched, axis, dtype=DataType.INT64)
    if select_last_index:
        y = x.sizes_along(axis) - 1 - y
    return y.unsqueeze(axis) if keepdims else y


@converts("TopK")
def top_k(
    op: OnnxOp, x: Value, k: Value, *, axis: int = -1, largest: int = 1, sorted: int = 1
) -> list[Value]:
    """Any order will do where `sorted` is 0, so that is sorted too."""
    options = {"dim": axis, "largest": bool(largest), "indices_dtype": DataType.INT64}
    return op.emit_all("TopKV2", x, k.scalar(), **options)


@converts("NonZero")
def non_zero(op: OnnxOp, x: Value) -> Value:
    return op.emit("Transpose", op.emit("Where", x), [1, 0])


@converts("Unique")
def unique(
    op: OnnxOp, x: Value, *, axis: int | None = None, sorted: int = 1
) -> list[Value]:
    is_flat = axis is None or x.rank == 1
    op.require(is_flat, "GE finds unique elements only, not slices along an axis")
    flat = x.reshape([-1])
    y, inverse, counts = op.emit_all("UniqueWithCounts", flat, out_idx=DataType.INT64)
    found, size = (each.sizes_along(0) for each in (y, flat))
    if sorted:
        y, order = top_k(op, y, found, largest=0)
        counts = op.emit("GatherV2", counts, order, 0)
        inverse = op.emit("GatherV2", op.emit("InvertPermutation", order), inverse, 0)
    beyond = op.emit("Fill", y.sizes(), size)
    positions = op.count_up_to(size)
    first = op.emit("ScatterElements", beyond, inverse, positions, reduction="min")
    return [y, first, inverse, counts]


@converts("NonMaxSuppression")
def non_max_suppression(
    op: OnnxOp, *inputs: Value | None, center_point_box: int = 0
) -> Value:
    """The inputs after the boxes and the scores are limits."""
    scalars = (limit and limit.scalar() for limit in inputs[2:])
    options = {"center_point_box": center_point_box}
    kept = op.emit("NonMaxSuppressionV6", *inputs[:2], *scalars, **options)
    return kept.cast(DataType.INT64)
