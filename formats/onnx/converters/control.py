"""
If, Loop and Scan. An ONNX subgraph may name any value around it, but one of GE's sees
only its node's inputs, so each outer value that a subgraph uses becomes an input.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import starmap

import numpy as np
from onnx import GraphProto

from xdsl_ge.analysis.shapes.infos import join
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import counted
from xdsl_ge.dialects.ge.marks import ONNX_OP
from xdsl_ge.dialects.ge.ops.boundary import PARENT_INDEX
from xdsl_ge.dialects.ge.syntax.binding import bind_in_order
from xdsl_ge.dialects.ge.tensor_info import MAX_KNOWN_ELEMENTS, dynamic_dims
from xdsl_ge.formats.onnx.converter import OnnxOp, Value, converts
from xdsl_ge.formats.onnx.records import as_record


class Subgraph:
    """
    A branch or a loop's body. `inputs` are the node's, which all of its subgraphs share
    and add to. A subgraph sees those from `first` on.
    """

    def __init__(
        self, op: OnnxOp, role: str, inputs: list[Value], first: int = 0
    ) -> None:
        self._outer, self._inputs, self._first = op.scope, inputs, first
        self._fixed = len(inputs)
        self._graph = op.scope.graph.nested(role)
        self._arguments: dict[int, Value] = {}
        scope = op.scope.nested(graph=self._graph, values={}, outer=self._find)
        self.op = replace(op, scope=scope)
        """Adds nodes to the subgraph."""

    def argument(self, port: int, info: ge.TensorInfo | None = None) -> Value:
        """The node's input as the subgraph reads it. `info` is for one that changes."""
        if port not in self._arguments:
            outer = self._inputs[port]
            attributes = {"index": port - self._first, PARENT_INDEX: port}
            inner = self._graph.add_argument(outer, info, attributes)
            self._arguments[port] = inner
        return self._arguments[port]

    def capture(self, outer: Value) -> Value:
        """A small constant is copied, so that GE's shape inference sees its value."""
        if outer.array is not None and outer.array.size <= MAX_KNOWN_ELEMENTS:
            return self._graph.constant(outer.array)
        # A loop's variables change, so their first values are passed again.
        if outer not in self._inputs[self._fixed :]:
            self._inputs.append(outer)
        return self.argument(self._inputs.index(outer, self._fixed))

    def _find(self, name: str) -> Value | None:
        outer = self._outer.find(name)
        return outer and self.capture(outer)

    def convert(self, proto: GraphProto, arguments: Sequence[Value]) -> list[Value]:
        own = {tensor.name for tensor in proto.initializer}
        names = [each.name for each in proto.input]
        self.op.require(
            len(arguments) <= len(names) and own.issuperset(names[len(arguments) :]),
            f"its subgraph must take {counted(len(arguments), 'input')}",
        )
        self.op.scope.values.update(zip(names, arguments, strict=False))
        prefix = self._graph.prefix
        results = self.op.scope.convert_graph(proto)
        self._graph.prefix = prefix
        return results

    def finish(self, results: Sequence[Value], *, binds: bool = True) -> ge.Graph:
        """A loop's condition gives no output of its node, and so `binds` nothing."""
        for port in range(self._first, len(self._inputs)):
            self.argument(port)
        output = self._graph.finish(results)
        if binds:
            bind_in_order(output)
        return self._graph.graph


@converts("If")
def branch(
    op: OnnxOp, condition: Value, *, then_branch: GraphProto, else_branch: GraphProto
) -> list[Value]:
    # GE takes a condition that is no scalar for true whenever it has an element.
    inputs = [condition.scalar()]
    branches = [Subgraph(op, role, inputs, first=1) for role in ("then", "else")]
    results: list[list[Value]] = []
    for each, proto in zip(branches, (then_branch, else_branch), strict=True):
        results.append(each.convert(proto, []))
        _require_outputs(op, proto, op.output_count)
    graphs = [each.finish(ys) for each, ys in zip(branches, results, strict=True)]
    return op.scope.graph.add_call("If", inputs, graphs, op.output_count)


def _require_outputs(op: OnnxOp, graph: GraphProto, count: int) -> None:
    problem = f"its subgraph must give {counted(count, 'output')}"
    op.require(len(graph.output) == count, problem)


def _without_sizes(x: ge.TensorInfo) -> ge.TensorInfo:
    return ge.TensorInfo(x.dtype, x.shape and dynamic_dims(x.rank))


_Step = Callable[[Subgraph, Value, list[Value]], list[Value]]
"""From the body, the counter and the state to the next state and then the slices."""


def _settled_body(
    op: OnnxOp, first: Sequence[Value], step: _Step
) -> tuple[list[Value], Subgraph, list[Value]]:
    """
    The node's inputs, the body and its results, of which the counter is the first.
    Converters rely on shapes, so the body is converted for those of the first
    iteration, and again for less exact ones until it keeps what it was told.
    """
    model, graph = op.scope.model, op.scope.graph

    def joined(info: ge.TensorInfo, other: ge.TensorInfo) -> ge.TensorInfo:
        return join(info, ge.TensorInfo(info.dtype, other.shape))

    # An inner loop starts where it last settled, or nesting would be exponential.
    key = graph.prefix, hash(op.proto.SerializeToString())
    state = [ge.TensorInfo(x.dtype, x.shape) for x in first]
    state = list(map(joined, state, model.loop_states.get(key, state)))
    refusal_count = len(model.refusals)
    while True:
        body = Subgraph(op, "body", inputs := list(first))
        counter, *current = starmap(body.argument, enumerate(state))
        results = step(body, counter, current)
        results.insert(0, counter + 1)
        widened = [
            _without_sizes(info) if graph.follows_fault(y) else joined(info, y.info)
            for info, y in zip(state, results, strict=False)
        ]
        if widened == state:
            model.loop_states[key] = state
            return inputs, body, results
        state = widened
        body.op.scope.graph.discard()
        del model.refusals[refusal_count:]


def _while(
    op: OnnxOp, count: Value | None, state: Sequence[Value], step: _Step, *, stops: bool
) -> list[Value]:
    """
    Runs `step` at most `count` times, and if it `stops`, while state 0 is true. Gives
    the last state, and then the slices of all iterations, each stacked along axis 0.
    """
    inputs, body, results = _settled_body(op, [op.const(0), *state], step)
    following = dict(enumerate(results[: len(state) + 1]))
    slices = results[len(state) + 1 :]
    # A slice's shape may be known only in the body, so the stack grows as a flat
    # vector, and the shape is carried beside it.
    first_stack = len(inputs)
    for piece in slices:
        port, empty = len(inputs), np.zeros(len(piece.shape or ()), np.int64)
        inputs += [op.const((), piece.dtype), op.const(empty)]
        stack = body.argument(port, ge.TensorInfo(piece.dtype, (-1,)))
        rank = -1 if piece.shape is None else piece.rank
        body.argument(port + 1, ge.TensorInfo(ge.DataType.INT64, (rank,)))
        following[port] = body.op.concat(stack, piece.reshape([-1]))
        following[port + 1] = piece.sizes()

    test = Subgraph(op, "cond", inputs)
    goes_on = test.argument(1, body.argument(1).info) if stops else None
    if count is not None:
        so_far = test.argument(0, body.argument(0).info)
        is_due = test.op.emit("Less", so_far, test.capture(count))
        goes_on = test.op.emit("LogicalAnd", is_due, goes_on) if goes_on else is_due
    assert goes_on is not None
    returned = [following.get(i) or body.argument(i) for i in range(len(inputs))]
    graphs = [test.finish([goes_on], binds=False), body.finish(returned)]
    outputs = op.scope.graph.add_call("While", inputs, graphs, len(inputs))
    record = as_record(op.proto.op_type, {"_variables": len(state) + 1})
    ge.producer(outputs[0].ssa).attributes[ONNX_OP] = record

    iterations = outputs[0]
    if count is not None and (not stops or outputs[1].info.elements == (True,)):
        iterations = op.emit("Maximum", count, 0)
    stacked: list[Value] = []
    for number, piece in enumerate(slices):
        stack, shape = outputs[first_stack + 2 * number :][:2]
        # By now inference has been round the loop, and may know some of the sizes.
        if sizes := op.scope.graph.shapes.info(piece.ssa).shape:
            op.scope.graph.rely_on_sizes()
            picks = [i if size >= 0 else len(sizes) + i for i, size in enumerate(sizes)]
            shape = op.emit("GatherV2", op.concat(sizes, shape), picks, 0)
        stacked.append(stack.reshape(op.concat(iterations.unsqueeze(0), shape)))
    return [*outputs[1 : len(state) + 1], *stacked]


@converts("Loop")
def loop(
    op: OnnxOp,
    count: Value | None = None,
    condition: Value | None = None,
    *state: Value,
    body: GraphProto,
) -> list[Value]:
    """As in onnxruntime, the body can end a loop that was given no condition."""
    _require_outputs(op, body, op.output_count + 1)
    op.require(op.output_count >= len(state), "it needs an output for each variable")

    def step(inner: Subgraph, counter: Value, current: list[Value]) -> list[Value]:
        arguments = [counter, *current]
        for port, declared in enumerate(body.input[:2]):
            if len(declared.type.tensor_type.shape.dim) == 1:
                arguments[port] = arguments[port].unsqueeze(0)
        goes_on, *rest = inner.convert(body, arguments)
        return [goes_on.scalar(), *rest]

    initial = [condition.scalar() if condition else op.const(True), *state]
    return _while(op, count and count.scalar(), initial, step, stops=True)[1:]


def _with_first_axis_at(op: OnnxOp, x: Value, axis: int) -> Value:
    axes = x.axes_from(0)
    place = op.emit("GatherV2", axes, axis, 0, negative_index_support=True)
    others = axes + op.emit("Less", axes, place).cast(axes.dtype)
    order = op.emit("SelectV2", op.emit("Equal", axes, place), 0, others)
    return op.emit("Transpose", x, order.folded())


@converts("Scan")
def scan(
    op: OnnxOp,
    *inputs: Value,
    body: GraphProto,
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
    for listed in scan_input_axes, scan_input_directions:
        is_whole = len(listed) in (0, len(scanned))
        op.require(is_whole, "an attribute does not fit its scan inputs")
    for listed in scan_output_axes, scan_output_directions:
        is_whole = len(listed) in (0, op.output_count - len(state))
        op.require(is_whole, "an attribute does not fit its scan outputs")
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

    results = _while(op, scanned[0].sizes_along(axes[0]), state, step, stops=False)
    for port, is_backwards in enumerate(scan_output_directions, len(state)):
        if is_backwards:
            results[port] = op.emit("ReverseV2", results[port], [0])
    for port, axis in enumerate(scan_output_axes, len(state)):
        if axis:
            results[port] = _with_first_axis_at(op, results[port], axis)
    return results
