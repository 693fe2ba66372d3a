"""Ops that combine the elements along axes."""

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.formats.onnx.converter import OnnxOp, Results, Value, converts

_PLAIN = "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum"


@converts(*_PLAIN)
@converts("ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceSumSquare")
def reduce(
    op: OnnxOp,
    x: Value,
    axes: Value | None = None,
    *,
    keepdims: int = 1,
    noop_with_empty_axes: int = 0,
) -> Value:
    is_whole = (axes is None or axes.shape == (0,)) and not noop_with_empty_axes
    if is_whole and x.shape is not None:
        axes = op.const(tuple(range(x.rank)))
    elif is_whole and not keepdims:
        x, axes = x.reshape([-1]), op.const([0])
    axes = axes or op.const(())
    # GE's default is the opposite of ONNX's, and shows only where axes may be empty.
    may_be_empty = axes.info.size <= 0 and not noop_with_empty_axes
    flags = {"noop_with_empty_axes": False} if may_be_empty else {}

    def over_axes(op_type: str, x: Value, keep_dims: int = keepdims) -> Value:
        return op.emit(op_type, x, axes, keep_dims=bool(keep_dims), **flags)

    if op.type in _PLAIN:
        numbers = x.cast(DataType.UINT8) if x.dtype is DataType.BOOL else x
        return over_axes(op.type, numbers).cast(x.dtype)
    needs_floats = op.type not in ("ReduceL1", "ReduceSumSquare")
    y = x.cast(DataType.DOUBLE) if needs_floats and not x.is_float else x.widened()
    match op.type:
        case "ReduceL1":
            y = over_axes("ReduceSum", y if y.is_unsigned else op.emit("Abs", y))
        case "ReduceSumSquare":
            y = over_axes("ReduceSum", op.emit("Square", y))
        case "ReduceL2":
            y = op.emit("Sqrt", over_axes("ReduceSum", op.emit("Square", y)))
        case "ReduceLogSum":
            y = op.emit("Log", over_axes("ReduceSum", y))
        case _:
            # Taking the largest element out first keeps Exp from overflowing.
            peak = over_axes("ReduceMax", y, keep_dims=True)
            peak = op.emit("SelectV2", op.emit("IsFinite", peak), peak, 0)
            total = over_axes("ReduceSum", op.emit("Exp", y - peak))
            y = op.emit("Log", total) + over_axes("ReduceSum", peak)
    return y.cast(x.dtype)


@converts("CumSum", "CumProd")
def accumulate(
    op: OnnxOp, x: Value, axis: Value, *, exclusive: int = 0, reverse: int = 0
) -> Value:
    flags = {"exclusive": bool(exclusive), "reverse": bool(reverse)}
    y = op.emit(op.type.capitalize(), x.widened(), axis.scalar(), **flags)
    return y.cast(x.dtype)


@converts("NegativeLogLikelihoodLoss")
def likelihood_loss(
    op: OnnxOp, x: Value, target: Value, weight: Value | None = None, **_: object
) -> Results:
    """ONNX's function body divides two sums, which overflow float16."""
    results = op.expand(x.widened(), target, weight and weight.widened())
    return [loss and loss.cast(x.dtype) for loss in results]
