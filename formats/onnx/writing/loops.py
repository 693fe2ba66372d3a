"""
A While as ONNX's Loop or Scan. These count, slice and stack by themselves, so the nodes
that the reader added for that go again, wherever they are found as it left them.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from xdsl.ir import SSAValue

from xdsl_ge.analysis.shapes.inference import ShapeInference
from xdsl_ge.analysis.shapes.infos import Known
from xdsl_ge.analysis.subgraphs import arguments_of
from xdsl_ge.dialects import ge
from xdsl_ge.formats.onnx.writing.body import Body, Op, Tensor
from xdsl_ge.transforms.ops.infer_shapes import evaluate

_COUNTER = ge.TensorInfo(ge.DataType.INT64, ())
SCALAR_BOOL = ge.TensorInfo(ge.DataType.BOOL, ())


def _operands(y: Tensor | None, op_type: str) -> list[Any]:
    """The first two inputs of the op that gives `y`, if it is of that type."""
    inputs = y.op.inputs if y and y.op and y.op.type == op_type else []
    return [*inputs, None, None][:2] if len(inputs) <= 2 else [None, None]


def _value(x: Tensor | None) -> Any:
    return None if x is None or (array := x.constant) is None else array.tolist()


@dataclass
class Loop:
    """
    For each port of the While, `first` is what goes in, `current` what the body reads,
    and `following` what it gives. The ports that are `varying` are ONNX's variables.
    """

    node: ge.Node
    inner: Body
    first: list[Tensor]
    current: list[Tensor]
    following: list[Tensor]
    varying: list[int]
    starts: Tensor | None
    goes_on: Tensor | None
    count: Tensor | None = None
    slices: dict[int, Tensor] = field(default_factory=dict[int, Tensor])
    """What each iteration adds to a stack."""
    measured: set[int] = field(default_factory=set[int])
    """The stacks whose next variable, the shape of their slices, has gone too."""

    def op(self, op_type: str, own: int) -> tuple[Op, list[Tensor]]:
        """
        The op, and the outputs of its body. The first `own` ports are the counter and
        the variables of the ONNX op that was read, and the reader has added the rest.
        """
        counter, flag = Tensor(_COUNTER), Tensor(SCALAR_BOOL)
        graphs, outputs = self.node.subgraphs, self.node.outputs
        arguments = (x for graph in graphs for x in arguments_of(graph))
        reads = Counter(x.parent_index for x in arguments for _ in x.y.uses)
        if own and self._counts():
            self._find_count()
            for port in self.varying[own:]:
                if reads[port] == 1:
                    self._find_stack(port, reads)
            if self.slices or not outputs[0].first_use:
                counter = self.current[self.varying.pop(0)]
            ends = self.first[1:2], self.following[1:2]
            is_flag = 1 in self.varying and ends == ([self.starts], [self.goes_on])
            if is_flag and not outputs[1].first_use:
                flag = self.current[1]
                self.varying.remove(1)
        first, current, following = (
            [each[port] for port in self.varying]
            for each in (self.first, self.current, self.following)
        )
        results, body = [*following, *self.slices.values()], {"body": self.inner}
        is_scan = op_type == "Scan" and counter is self.current[0] and not self.goes_on
        # The counter's other readers are its increment and the condition.
        if is_scan and (scans := self._scans(reads[0] - 2)):
            self.inner.ops[:] = [op for op in self.inner.ops if op not in scans]
            self.inner.inputs = current + [y for op in scans for y in op.outputs if y]
            for x in self.inner.inputs:
                x.op = None
            given: dict[str, Any] = {"num_scan_inputs": len(scans)}
            if any(axes := [op.attributes.get("axis", 0) for op in scans]):
                given["scan_input_axes"] = axes
            inputs = [*first, *(op.inputs[0] for op in scans)]
            return Op("Scan", inputs, body | given), results
        self.inner.inputs = [counter, flag, *current]
        op = Op("Loop", [self.count, self.starts, *first], body)
        return op, [self.goes_on or flag, *results]

    def _is_fixed(self, x: Tensor) -> bool:
        return x.weights is not None or (x in self.first and x in self.current)

    def _counts(self) -> bool:
        counter, step = _operands(self.following[0], "Add")
        is_counter = counter is self.current[0] and counter.info[:2] == _COUNTER[:2]
        return is_counter and (_value(self.first[0]), _value(step)) == (0, 1)

    def _find_count(self) -> None:
        """Both tests were written from one graph, so they have the same form."""
        is_due, flag = _operands(self.goes_on, "And")
        counter, count = _operands(is_due or self.goes_on, "Less")
        is_count = counter is self.following[0] and count.info[:2] == _COUNTER[:2]
        if is_count and self._is_fixed(count):
            self.count, self.goes_on = count, flag
            self.starts = flag and _operands(self.starts, "And")[1]

    def _find_stack(self, port: int, reads: Counter[int | None]) -> None:
        stack, flat = _operands(self.following[port], "Concat")
        if stack is not self.current[port] or self.first[port].info.shape != (0,):
            return
        piece = _operands(flat, "Reshape")[0] or flat
        is_static = piece.info.size >= 0
        if port + 1 in self.varying and not reads[port + 1]:
            sizes = self.following[port + 1]
            is_whole = sizes.op is not None and not sizes.op.attributes
            is_shape = is_whole and _operands(sizes, "Shape")[0] is piece
            if is_shape or (is_static and _value(sizes) == [*piece.info.dims]):
                self.measured.add(port)
                self.varying.remove(port + 1)
        self.slices[port] = piece if is_static or port in self.measured else flat
        self.varying.remove(port)

    def _scans(self, count: int) -> list[Op]:
        """The ops that slice by the counter, if that has just so many other readers."""
        gathers = (op for op in self.inner.ops if op.type == "Gather")
        scans: list[Any] = [op for op in gathers if op.inputs[1] is self.current[0]]
        shape, place = _operands(self.count, "Gather")
        measured, has_length = (_operands(shape, "Shape")[0], _value(place)), False
        for op in scans:
            x, axis = op.inputs[0], op.attributes.get("axis", 0)
            if not self._is_fixed(x):
                return []
            size = x.info.shape[axis] if x.info.shape else -1
            has_length |= measured == (x, axis) or -1 != size == _value(self.count)
        return scans if has_length and len(scans) == count else []

    def restackings(self, port: int, shapes: ShapeInference) -> list[SSAValue]:
        """The Reshapes that give a flat stack its slices' shape, tried on odd sizes."""
        known = self.slices[port].info.shape
        dims = (-1, -1) if known is None else known
        sizes = tuple(1009 + 4 * i if n < 0 else n for i, n in enumerate(dims))
        trial = ShapeInference(evaluate)

        def infer(value: SSAValue, depth: int) -> ge.TensorInfo:
            info, node = shapes.info(value), ge.producer(value)
            if port in self.measured and value is self.node.outputs[port + 1]:
                info = ge.TensorInfo(info.dtype, (len(sizes),), "ND", sizes)
            elif depth and node.acts_as(ge.Compute) and not info.is_constant:
                for x in node.data_operands:
                    infer(x, depth - 1)
                trial.visit(node, is_certain=False)
                return trial.info(value)
            trial.known[value] = Known(info)
            return info

        def restacks(node: ge.Node) -> bool:
            span = node.attribute_or("axis", 0), node.attribute_or("num_axes", -1)
            if (node.op_type, span, len(node.data_operands)) != ("Reshape", (0, -1), 2):
                return False
            found = infer(node.data_operands[1], 3)
            return found.size == len(sizes) + 1 and (found.elements or ())[1:] == sizes

        readers = ge.consumers(self.node.outputs[port])
        return [node.outputs[0] for node, i in readers if i == 0 and restacks(node)]
