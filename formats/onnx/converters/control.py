"""
If, Loop and Scan. An ONNX subgraph may name any value around it, but one of GE's sees
only its node's inputs, so each outer value that a subgraph uses becomes an input.
"""

from collections.abc import Callable, Sequence

import numpy as np
import onnx

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import counted
from xdsl_ge.dialects.ge.tensor_info import axis_of, dynamic_dims
from xdsl_ge.formats.onnx.converter import OnnxOp, Value, converts
from xdsl_ge.formats.onnx.converters.steps import (
    INT64,
    concat,
    reshape,
    scalar,
    shape_of,
    sizes_along,
    unsqueeze,
)
from xdsl_ge.formats.onnx.subgraph import Subgraph


@converts("If")
def branch(
    op: OnnxOp,
    condition: Value,
    *,
    then_branch: onnx.GraphProto,
    else_branch: onnx.GraphProto,
) -> list[Value]:
    # GE takes a condition that is no scalar for true whenever it has an element.
    inputs = [scalar(op, condition)]
    branches = [Subgraph(op, role, inputs, first=1) for role in ("then", "else")]
    results: list[list[Value]] = []
    for each, proto in zip(branches, (then_branch, else_branch), strict=True):
        results.append(each.convert(proto, []))
        _require_outputs(op, proto, op.output_count)
    graphs = [each.finish(ys) for each, ys in zip(branches, results, strict=True)]
    return op.scope.graph.add_call("If", inputs, graphs, op.output_count)


def _require_outputs(op: OnnxOp, graph: onnx.GraphProto, count: int) -> None:
    problem = f"its subgraph must give {counted(count, 'output')}"
    op.require(len(graph.output) == count, problem)


def _in_any_iteration(x: Value) -> ge.TensorInfo:
    """A loop may change a value's sizes. Inference later finds those that stay."""
    return ge.TensorInfo(x.dtype, x.shape and dynamic_dims(x.rank))


_Step = Callable[[Subgraph, Value, list[Value]], list[Value]]
"""From the body, the counter and the state to the next state and then the slices."""


def _while(
    op: OnnxOp, count: Value | None, state: Sequence[Value], step: _Step, *, stops: bool
) -> list[Value]:
    """
    Runs `step` at most `count` times, and if it `stops`, while state 0 is true. Gives
    the last state, and then the slices of all iterations, each stacked along axis 0.
    """
    inputs = [op.const(0), *state]
    body = Subgraph(op, "body", inputs)
    counter, *current = (
        body.argument(port, _in_any_iteration(x)) for port, x in enumerate(inputs)
    )
    results = step(body, counter, current)
    following = dict(enumerate([counter + 1, *results[: len(state)]]))
    slices = results[len(state) :]
    # A slice's shape may be known only in the body, so the stack grows as a flat
    # vector, and the shape is carried beside it.
    first_stack = len(inputs)
    for piece in slices:
        empty = np.zeros(len(piece.shape or ()), np.int64)
        shape = ge.TensorInfo(INT64, (-1 if piece.shape is None else piece.rank,))
        inputs += [op.const((), piece.dtype), op.const(empty)]
        stack = body.argument(len(inputs) - 2, ge.TensorInfo(piece.dtype, (-1,)))
        body.argument(len(inputs) - 1, shape)
        following[len(inputs) - 2] = concat(
            body.op, stack, reshape(body.op, piece, [-1])
        )
        following[len(inputs) - 1] = shape_of(body.op, piece)

    test = Subgraph(op, "cond", inputs)
    goes_on = test.argument(1, _in_any_iteration(inputs[1])) if stops else None
    if count is not None:
        so_far = test.argument(0, _in_any_iteration(inputs[0]))
        is_due = test.op.emit("Less", so_far, test.capture(count))
        goes_on = test.op.emit("LogicalAnd", is_due, goes_on) if goes_on else is_due
    assert goes_on is not None
    returned = [
        following.get(port) or body.argument(port) for port in range(len(inputs))
    ]
    graphs = [test.finish([goes_on], binds=False), body.finish(returned)]
    outputs = op.scope.graph.add_call("While", inputs, graphs, len(inputs))

    iterations = outputs[0]
    if count is not None and (not stops or outputs[1].info.elements == (True,)):
        iterations = op.emit("Maximum", count, 0)
    stacked: list[Value] = []
    for number, piece in enumerate(slices):
        stack, shape = outputs[first_stack + 2 * number :][:2]
        # By now inference has been round the loop, and may know some of the sizes.
        if sizes := op.scope.graph.shapes.info(piece.ssa).shape:
            picks = [i if size >= 0 else len(sizes) + i for i, size in enumerate(sizes)]
            shape = op.emit("GatherV2", concat(op, sizes, shape), picks, 0)
        stacked.append(
            reshape(op, stack, concat(op, unsqueeze(op, iterations, 0), shape))
        )
    return [*outputs[1 : len(state) + 1], *stacked]


@converts("Loop")
def loop(
    op: OnnxOp,
    count: Value | None = None,
    condition: Value | None = None,
    *state: Value,
    body: onnx.GraphProto,
) -> list[Value]:
    """As in onnxruntime, the body can end a loop that was given no condition."""
    _require_outputs(op, body, op.output_count + 1)
    op.require(op.output_count >= len(state), "it needs an output for each variable")

    def step(inner: Subgraph, counter: Value, current: list[Value]) -> list[Value]:
        arguments = [counter, *current]
        for port, declared in enumerate(body.input[:2]):
            if len(declared.type.tensor_type.shape.dim) == 1:
                arguments[port] = unsqueeze(inner.op, arguments[port], 0)
        goes_on, *rest = inner.convert(body, arguments)
        return [scalar(inner.op, goes_on), *rest]

    initial = [scalar(op, condition) if condition else op.const(True), *state]
    return _while(op, count and scalar(op, count), initial, step, stops=True)[1:]


@converts("Scan")
def scan(
    op: OnnxOp,
    *inputs: Value,
    body: onnx.GraphProto,
    num_scan_inputs: int,
    scan_input_axes: Sequence[int] = (),
    scan_input_directions: Sequence[int] = (),
    scan_output_axes: Sequence[int] = (),
    scan_output_directions: Sequence[int] = (),
) -> list[Value]:
    op.require(op.opset >= 9, "the batched form of opset 8 is not supported")
    op.require(0 < num_scan_inputs <= len(inputs), "num_scan_inputs is out of range")
    _require_outputs(op, body, op.output_count)
    state, scanned = inputs[:-num_scan_inputs], list(inputs[-num_scan_inputs:])
    op.require(op.output_count >= len(state), "it needs an output for each variable")
    axes = scan_input_axes or [0] * num_scan_inputs
    for number, is_backwards in enumerate(scan_input_directions):
        if is_backwards:
            scanned[number] = op.emit("ReverseV2", scanned[number], [axes[number]])

    def step(inner: Subgraph, counter: Value, current: list[Value]) -> list[Value]:
        slices = [
            inner.op.emit("GatherV2", inner.capture(x), counter, axis)
            for x, axis in zip(scanned, axes, strict=True)
        ]
        return inner.convert(body, [*current, *slices])

    results = _while(op, sizes_along(op, scanned[0], axes[0]), state, step, stops=False)
    for port, is_backwards in enumerate(scan_output_directions, len(state)):
        if is_backwards:
            results[port] = op.emit("ReverseV2", results[port], [0])
    for port, axis in enumerate(scan_output_axes, len(state)):
        if axis:
            order = list(range(1, results[port].rank))
            order.insert(axis_of(axis, len(order) + 1), 0)
            results[port] = op.emit("Transpose", results[port], order)
    return results
