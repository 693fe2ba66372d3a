"""Writes the nodes of a graph into a body, with its branches and loops."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from xdsl.ir import SSAValue

from xdsl_ge.analysis.constants import fixed_arguments
from xdsl_ge.analysis.order import topological_order
from xdsl_ge.analysis.shapes.inference import ShapeInference
from xdsl_ge.analysis.subgraphs import arguments_of, results_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, printable
from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.ge.marks import ONNX_OP
from xdsl_ge.dialects.ge.origins import atc_names, original_names
from xdsl_ge.dialects.ge.tensor_info import implemented
from xdsl_ge.formats.onnx.reading import Unsupported
from xdsl_ge.formats.onnx.records import read_record, tensor_names
from xdsl_ge.formats.onnx.writing.body import Body, Op, Tensor
from xdsl_ge.formats.onnx.writing.loops import SCALAR_BOOL, Loop
from xdsl_ge.formats.onnx.writing.restoring import Restorer
from xdsl_ge.formats.onnx.writing.spellings import spell

_LAYERS = "Conv", "ConvTranspose", "Gemm", "MatMul", "Loop", "Scan"
"""Among the ops that spell a node, one of these takes its name."""


def set_outputs(body: Body, outputs: Sequence[Tensor], names: Sequence[str]) -> None:
    """Each must be the result of an op of its own in this body, or be named already."""
    own, taken = set(body.ops), set[Tensor]()
    for y, name in zip(outputs, names, strict=True):
        is_input = y in body.inputs and y.name == name
        if y in taken or not (y.op in own or is_input):
            (y,) = body.append(Op("Identity", [y], {}, name=name), [y.info])
        y.name = name or y.name
        taken.add(y)
        body.outputs.append(y)


class GraphWriter:
    def __init__(self, root: ge.Graph, shapes: ShapeInference) -> None:
        self.shapes = shapes
        self.tensors: dict[SSAValue, Tensor] = {}
        self.problems: list[GeError] = []
        self._unnamed = {k for k, names in atc_names(root).items() if k not in names}
        self._nodes = {node.node_name for node in root.all_nodes()}
        self._sources = tensor_names(root)
        self._source_names = set(self._sources.values())
        self._stacks: dict[SSAValue, Tensor] = {}

    def read(self, body: Body, node: ge.Node, port: int) -> Tensor:
        """An input as the node reads it, since an edge may reshape."""
        x = self.tensors[cast(SSAValue, node.input(port))]
        known = self.shapes.inputs[node][port]
        if known and node.reshapes_input(port) and x.info[:2] != known.info[:2]:
            if x.dtype is not known.info.dtype:
                problem = f"an edge reads {x.dtype} as {known.info.dtype}"
                raise Unsupported(f"{problem}; run insert-conversions first")
            x = body.fold("Reshape", x, known.info.dims)
            x.info = known.info
        return x

    def write(self, graph: ge.Graph, body: Body) -> None:
        """
        Every node is written, and what nothing needs is dropped in the end. So go the
        steps of an op that is restored, even those that could not be written.
        """
        restorer = Restorer(graph, self.shapes, self.tensors)
        for node in topological_order(graph):
            if node.acts_as(ge.Data, ge.NetOutput, ge.NoOp, ge.Assert):
                continue
            if not all(x in self.tensors for x in node.data_operands):
                raise GeError("it is on a cycle, which ONNX does not allow", node)
            first = len(body.ops)
            restorer.restore(node, body)
            outputs = [
                restorer.restored.get(y) or self._stacks.get(y) for y in node.outputs
            ]
            if not outputs or None in outputs:
                spelt = self._spelt(node, body)
                outputs = [y or other for y, other in zip(outputs, spelt, strict=True)]
            outputs = cast("list[Tensor]", outputs)
            self._name(node, body.ops[first:], outputs)
            self.tensors.update(zip(node.outputs, outputs, strict=True))
            if not node.is_used:
                body.kept += [op for op in body.ops[first:] if not op.is_helper]

    def _spelt(self, node: ge.Node, body: Body) -> list[Tensor]:
        first, infos = len(body.ops), list(map(self.shapes.info, node.outputs))
        reason, outputs = "only its first output is supported", list[Tensor]()
        try:
            if (problem := self.shapes.problems.get(node)) and problem.is_certain:
                raise ge.OpError(problem.message)
            inputs = [x and self.read(body, node, i) for i, x in enumerate(node.inputs)]
            if carried := _carried(node, inputs):
                return body.append(carried, infos)
            write = self._call if node.acts_as(ge.Call) else spell
            results, new = write(node, body, inputs), set(body.ops[first:])
            for y, info in zip(results, infos, strict=False):
                info = _dense(info, y)
                outputs.append(result := body.cast(y, info.dtype))
                if result is not y or y.op in new:
                    result.info = info
        except (Unsupported, ge.NotKnown, ge.OpError) as error:
            reason = str(error)
            if not node.acts_as(ge.Compute, ge.AnyConst):
                raise _refusal(node, reason) from None
        if missing := infos[len(outputs) :]:
            self.problems.append(_refusal(node, reason))
        return outputs + [Tensor(info, problem=self.problems[-1]) for info in missing]

    def _name(self, node: ge.Node, ops: list[Op], outputs: list[Tensor]) -> None:
        name, original = node.node_name, original_names(node)[0]
        layer = next((op for op in ops if op.type in _LAYERS), None)
        if layer and name == f"{original}/{node.op_type}":
            name = original
        ends = (y.op for y in outputs if y.op in ops)
        main = layer or next(ends, None)
        if main and main.type == "Cast" and len(ops) > 1 and main.inputs[0]:
            main = main.inputs[0].op
        for op in ops:
            if not op.name:
                op.name, op.is_helper = f"{name}/{op.type}", op is not main
                if op is main:
                    op.name = "" if name in self._unnamed else name
        # A fused node gives what the last of its parts gave, and so takes that name.
        name, (*others, last) = node.node_name, original_names(node)
        if others and last != name:
            name = f"{name}/output" if last in self._nodes else last
        for port, y in enumerate(outputs):
            source = self._sources.get(key := f"{name}:{port}")
            if source and y.op and y.name not in self._source_names:
                y.name = source
            y.name = y.name or source or (key if port else name)

    # Subgraphs

    def _inline(
        self, graph: ge.Graph, body: Body, arguments: Sequence[Tensor]
    ) -> Mapping[int, Tensor]:
        """Gives the results by the parent's output."""
        for data in arguments_of(graph):
            if (index := data.parent_index) is None:
                raise Unsupported("its subgraph has an input of its own")
            x, info = arguments[index], self.shapes.info(data.y)
            if min(x.info.size, info.size) >= 0 and x.info.shape != info.shape:
                x = body.fold("Reshape", x, info.dims)
                x.info = info
            self.tensors[data.y] = x
        self.write(graph, body)
        return {i: self.read(body, *edge) for i, edge in results_of(graph).items()}

    def _results(
        self, node: ge.Node, graph: ge.Graph, body: Body, inputs: Sequence[Tensor]
    ) -> list[Tensor]:
        results = self._inline(graph, body, inputs)
        if len(results) < node.output_count:
            raise Unsupported("a subgraph does not give all of its outputs")
        return [results[port] for port in range(node.output_count)]

    def _call(self, node: ge.Node, body: Body, inputs: list[Any]) -> list[Tensor]:
        if not node.subgraphs or None in inputs:
            raise Unsupported("it lacks a subgraph or an input")
        if node.acts_as(ge.While):
            return self._loop(node, body, inputs)
        return self._branch(node, body, inputs, 0)

    def _branch(
        self, node: ge.Node, body: Body, inputs: list[Tensor], number: int
    ) -> list[Tensor]:
        """Chooses among the subgraphs from `number` on."""
        graph, *others = node.subgraphs[number:]
        if not others:
            implemented(number or not node.acts_as(ge.If), "an If with one branch")
            return self._results(node, graph, body, inputs)
        if not node.output_count:
            return []
        is_if = node.acts_as(ge.If)
        test = _truth(body, inputs[0]) if is_if else body("Equal", inputs[0], number)
        # The reader made the condition a scalar, which ONNX does not need.
        made = test.op
        if made and (made.type, made.name) == ("Reshape", f"{node.node_name}/Reshape"):
            test = made.inputs[0]
        then, other = (Body(body.opset, g.graph_name) for g in (graph, others[0]))
        blank = [""] * node.output_count
        set_outputs(then, self._results(node, graph, then, inputs), blank)
        set_outputs(other, self._branch(node, other, inputs, number + 1), blank)
        op = Op("If", [test], {"then_branch": then, "else_branch": other})
        infos = map(_dense, map(self.shapes.info, node.outputs), then.outputs)
        return body.append(op, list(infos))

    def _loop(self, node: ge.Node, body: Body, inputs: list[Tensor]) -> list[Tensor]:
        """ONNX's Loop has no graph for its condition, so that is written twice."""
        condition, graph = node.subgraphs

        def goes_on(body: Body, state: Sequence[Tensor]) -> Tensor:
            self._inline(condition, body, state)
            if (output := condition.net_output) is None or not output.data_operands:
                raise Unsupported("its condition gives nothing")
            return _truth(body, self.read(body, output, 0))

        op_type, record = read_record(node.attributes.get(ONNX_OP))
        own = own if type(own := record.get("_variables")) is int else 0
        fixed = {e.port for e in fixed_arguments(graph).values() if e.port >= own}
        # ONNX demands an output, even of a loop that changes nothing.
        varying = [port for port in range(len(inputs)) if port not in fixed] or [0]
        arguments = {x.parent_index: x for x in arguments_of(graph)}
        state, inner = list(inputs), Body(body.opset, graph.graph_name)
        for port in varying:
            data, dtype = arguments.get(port), inputs[port].dtype
            info = self.shapes.info(data.y) if data else ge.TensorInfo(dtype)
            state[port] = Tensor(_dense(info, inputs[port])._replace(elements=None))
            state[port].name = self._sources.get(f"{data and data.node_name}:0", "")
        starts = goes_on(body, inputs)
        results = self._inline(graph, inner, state)
        following = [results.get(port, x) for port, x in enumerate(state)]
        tests = starts, goes_on(inner, following)
        loop = Loop(node, inner, inputs, state, following, varying, *tests)
        op, outputs = loop.op(op_type, own)
        set_outputs(inner, outputs, [""] * len(outputs))
        infos = [state[port].info for port in loop.varying]
        infos += [ge.TensorInfo(x.dtype) for x in loop.slices.values()]
        ports = *loop.varying, *loop.slices
        last = dict(zip(ports, body.append(op, infos), strict=True))
        # What the While gives is made from the stacks, in case something reads that.
        for port in loop.slices:
            for y in loop.restackings(port, self.shapes):
                self._stacks[y], last[port].info = last[port], self.shapes.info(y)
            shape = body("Shape", last[port])
            last[0] = body("Gather", shape, 0)
            if port in loop.measured:
                last[port + 1] = body("Slice", shape, [1], [2**31])
            if loop.slices[port].info.shape != ():
                last[port] = body("Reshape", last[port], [-1])
        return [last.get(port, x) for port, x in enumerate(inputs)]


def _truth(body: Body, x: Tensor) -> Tensor:
    """To GE a scalar holds unless it is 0, and any other tensor unless it is empty."""
    y = body.cast(body("Size", x) if x.rank else x, DataType.BOOL)
    y.info = SCALAR_BOOL if y is not x else y.info
    return y


def _dense(info: ge.TensorInfo, x: Tensor) -> ge.TensorInfo:
    """A list is written as a tensor, of which only the element type is known."""
    return ge.TensorInfo(x.dtype) if info.dtype is DataType.VARIANT else info


def _refusal(node: ge.Node, reason: str) -> GeError:
    return GeError(f"cannot write {printable(node.real_type)} as ONNX: {reason}", node)


def _carried(node: ge.Node, inputs: list[Tensor | None]) -> Op | None:
    """An op that ONNX lacks goes back to its domain, with the attributes it now has."""
    op_type, record = read_record(node.attributes.get(ONNX_OP))
    if "_domain" not in record or op_type != node.op_type:
        return None
    items = node.attribute_values().items()
    attributes = {k: v for k, v in items if k[:1] != "_" or k in record}
    return Op(op_type.rpartition("::")[2], inputs, attributes, domain=record["_domain"])
