"""Recurrent layers. GE's have ONNX's meaning, but for `layout`."""

from typing import Any

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import same_shape
from xdsl_ge.formats.onnx.converter import OnnxOp, Value, converts, refuse_attributes

_SATURATING = 1e4
"""A bias that makes a sigmoid exactly 0 or 1, and that float16 holds."""


def _recur(
    op: OnnxOp, op_type: str, inputs: list[Value | None], layout: int, **attributes: Any
) -> list[Value]:
    """With `layout` 1, the batch is the first axis of X, the states and the results."""
    declared = ge.NODE_CLASSES[op_type].declared_signature().attributes
    refuse_attributes(name for name in attributes if name not in declared)
    if "hidden_size" not in attributes and (r := inputs[2]):
        attributes["hidden_size"] = r.dims[-1]
    if not layout:
        return op.emit_all(op_type, *inputs, **attributes)

    def swapped(x: Value) -> Value:
        return op.onnx("Transpose", x, perm=(1, 0, 2))

    inputs = [x and (swapped(x) if i in (0, 5, 6) else x) for i, x in enumerate(inputs)]
    y, *states = op.emit_all(op_type, *inputs, **attributes)
    return [op.onnx("Transpose", y, perm=(2, 0, 1, 3)), *map(swapped, states)]


@converts("LSTM", "GRU")
def gated(
    op: OnnxOp, *inputs: Value | None, layout: int = 0, **attributes: Any
) -> list[Value]:
    return _recur(op, f"Common{op.type}", list(inputs), layout, **attributes)


@converts("RNN")
def plain(
    op: OnnxOp,
    x: Value,
    w: Value,
    r: Value,
    b: Value | None = None,
    *others: Value | None,
    activations: tuple[str, ...] = ("Tanh", "Tanh"),
    layout: int = 0,
    **attributes: Any,
) -> list[Value]:
    """A GRU whose update gate is always 0 and whose reset gate is always 1."""
    op.require("clip" not in attributes, "the attribute clip is not supported")
    directions = 2 if attributes.get("direction") == "bidirectional" else 1
    size = attributes.get("hidden_size") or r.dims[-1]
    op.require(size > 0, "hidden_size must be positive")
    same_shape(r.dims, (directions, size, size))
    w, r = (op.onnx("Pad", matrix, [0, 2 * size, 0, 0, 0, 0]) for matrix in (w, r))
    fixed = op.const([[-_SATURATING], [_SATURATING], [0], [0], [0], [0]], x.dtype)
    bias = op.onnx("Expand", fixed, [directions, 6, size])
    if b is not None:
        halves = op.onnx("Reshape", b, [directions, 2, 1, size])
        halves = op.onnx("Pad", halves, [0, 0, 2, 0, 0, 0, 0, 0])
        bias += op.onnx("Reshape", halves, [directions, 6, size])
    bias = op.onnx("Reshape", bias, [directions, 6 * size])
    names = [name for own in activations[:directions] for name in ("Sigmoid", own)]
    inputs = [x, w, r, bias, *others]
    return _recur(op, "CommonGRU", inputs, layout, activations=names, **attributes)
