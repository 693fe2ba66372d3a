"""Ops that look for elements."""

from xdsl_ge.formats.onnx.converter import OnnxOp, Value, converts
from xdsl_ge.formats.onnx.converters.steps import (
    INT64,
    count_up_to,
    reshape,
    scalar,
    shape_of,
    sizes_along,
    unsqueeze,
)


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
    y = op.emit(op_type, searched, axis, dtype=INT64)
    if select_last_index:
        y = sizes_along(op, x, axis) - 1 - y
    return unsqueeze(op, y, axis) if keepdims else y


@converts("TopK")
def top_k(
    op: OnnxOp, x: Value, k: Value, *, axis: int = -1, largest: int = 1, sorted: int = 1
) -> list[Value]:
    """Any order will do where `sorted` is 0, so that is sorted too."""
    return op.emit_all(
        "TopKV2", x, scalar(op, k), dim=axis, largest=bool(largest), indices_dtype=INT64
    )


@converts("NonZero")
def non_zero(op: OnnxOp, x: Value) -> Value:
    return op.emit("Transpose", op.emit("Where", x), [1, 0])


@converts("Unique")
def unique(
    op: OnnxOp, x: Value, *, axis: int | None = None, sorted: int = 1
) -> list[Value]:
    is_flat = axis is None or x.rank == 1
    op.require(is_flat, "GE finds unique elements only, not slices along an axis")
    flat = reshape(op, x, [-1])
    y, inverse, counts = op.emit_all("UniqueWithCounts", flat, out_idx=INT64)
    found, size = (sizes_along(op, each, 0) for each in (y, flat))
    if sorted:
        y, order = top_k(op, y, found, largest=0)
        counts = op.emit("GatherV2", counts, order, 0)
        inverse = op.emit("GatherV2", op.emit("InvertPermutation", order), inverse, 0)
    beyond = op.emit("Fill", shape_of(op, y), size)
    positions = count_up_to(op, size)
    first = op.emit("ScatterElements", beyond, inverse, positions, reduction="min")
    return [y, first, inverse, counts]


@converts("NonMaxSuppression")
def non_max_suppression(
    op: OnnxOp,
    boxes: Value,
    scores: Value,
    *limits: Value | None,
    center_point_box: int = 0,
) -> Value:
    return op.emit(
        "NonMaxSuppressionV6",
        boxes,
        scores,
        *(limit and scalar(op, limit) for limit in limits),
        center_point_box=center_point_box,
    ).cast(INT64)
