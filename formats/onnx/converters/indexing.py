"""Gathers and scatters. In ONNX a negative index counts from the end."""

from xdsl_ge.dialects.limits import MAX_RANK
from xdsl_ge.formats.onnx.converter import OnnxOp, Value, converts, same_op

same_op("GatherElements", axis="dim")

_REDUCTIONS = ("none", "add", "mul", "max", "min", "mean")


@converts("Gather")
def gather(op: OnnxOp, x: Value, indices: Value, *, axis: int = 0) -> Value:
    return op.emit("GatherV2", x, indices, axis, negative_index_support=True)


@converts("GatherND")
def gather_nd(op: OnnxOp, x: Value, indices: Value, *, batch_dims: int = 0) -> Value:
    if batch_dims:
        # GatherNd has no batch axes, so each index is given its place in the batch.
        first = op.emit("StridedSliceV2", indices, [0], [1], [-1])
        places = (first.positions_along(i).along(first, i) for i in range(batch_dims))
        shape = first.sizes()
        columns = [op.emit("Expand", p.cast(indices.dtype), shape) for p in places]
        indices = op.concat(*columns, indices, axis=-1)
    return op.emit("GatherNd", x, indices, negative_index_support=True)


@converts("ScatterElements", "Scatter")
def scatter_elements(
    op: OnnxOp,
    x: Value,
    indices: Value,
    updates: Value,
    *,
    axis: int = 0,
    reduction: str = "none",
) -> Value:
    op.require(reduction in _REDUCTIONS, f"the reduction {reduction!r} is unknown")

    def scatter(x: Value, updates: Value, how: str) -> Value:
        return op.emit("ScatterElements", x, indices, updates, axis=axis, reduction=how)

    if reduction != "mean":
        return scatter(x, updates, reduction)
    terms = x.widened(), updates.widened()
    count = scatter(*(op.emit("OnesLike", term) for term in terms), how="add")
    division = "RealDiv" if x.is_float else "FloorDiv"
    return op.emit(division, scatter(*terms, "add"), count).cast(x.dtype)


@converts("ScatterND")
def scatter_nd(
    op: OnnxOp, x: Value, indices: Value, updates: Value, *, reduction: str = "none"
) -> Value:
    depth = indices.sizes_along([-1])
    sizes = op.emit("StridedSliceV2", x.sizes(), [0], depth)
    if indices.constant is None or (indices.constant < 0).any():
        indices = indices.from_front(sizes.cast(indices.dtype))
    if reduction == "none":
        return op.emit("TensorScatterUpdate", x, indices, updates)
    # Only ScatterElements has every reduction, so the slices become a matrix's rows.
    row_count = op.emit("ReduceProd", sizes, [0])
    rows = op.emit("GatherNd", op.count_up_to(row_count).reshape(sizes), indices)
    rows = rows.reshape([-1, 1])
    rest = op.emit("StridedSliceV2", x.sizes(), depth, [MAX_RANK])
    width = op.emit("ReduceProd", rest, [0], keep_dims=True)
    updates = updates.reshape(op.concat(rows.sizes_along([0]), width))
    rows = op.emit("Expand", rows, updates.sizes())
    matrix = x.reshape(op.concat(row_count.unsqueeze(0), width))
    result = scatter_elements(op, matrix, rows, updates, reduction=reduction)
    return result.reshape(x.sizes())


@converts("TensorScatter")
def update_cache(
    op: OnnxOp,
    cache: Value,
    update: Value,
    starts: Value | None = None,
    *,
    axis: int = -2,
    mode: str = "linear",
) -> Value:
    op.require(mode in ("linear", "circular"), f"the mode {mode!r} is unknown")
    places = update.positions_along(axis).along(update, axis)
    if starts is not None:
        places += starts.along(update, 0)
    if mode == "circular":
        places = op.emit("FloorMod", places, cache.sizes_along(axis))
    places = op.emit("Expand", places, update.sizes())
    return op.emit("ScatterElements", cache, places, update, axis=axis)


@converts("Compress")
def compress(op: OnnxOp, x: Value, mask: Value, *, axis: int | None = None) -> Value:
    kept = op.emit("Squeeze", op.emit("Where", mask), axis=[1])
    return op.emit("GatherV2", x.reshape([-1]) if axis is None else x, kept, axis or 0)
