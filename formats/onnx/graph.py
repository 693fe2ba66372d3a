"""A GE graph that grows as converters add to it. Each node is inferred at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

import numpy as np
from xdsl.ir import Operation, SSAValue

from xdsl_ge.analysis.shapes.inference import ShapeInference
from xdsl_ge.analysis.shapes.infos import plain_descriptor
from xdsl_ge.analysis.walks import predecessors, reached
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array, ge_type, to_weights
from xdsl_ge.dialects.ge.marks import INNER_STEP, ORIGINAL_NAMES
from xdsl_ge.dialects.ge.signature import PortRole, Signature
from xdsl_ge.dialects.ge.tensor_info import MAX_KNOWN_ELEMENTS, dynamic_dims
from xdsl_ge.formats.onnx.values import Operand, Value, Values, as_array
from xdsl_ge.transforms.ops.descriptors import write_descriptors
from xdsl_ge.transforms.ops.infer_shapes import evaluate
from xdsl_ge.transforms.rewriting.names import Names
from xdsl_ge.transforms.rewriting.nodes import make_node


class GrowingGraph:
    """
    Descriptors stay blank until `describe`, since what a loop's body is given in one
    iteration need not hold for the next.
    """

    shapes: ShapeInference

    def __init__(self, name: str, outer: GrowingGraph | None = None) -> None:
        self.graph = ge.Graph(name)
        self.prefix = name
        """The name of the ONNX node that is being converted."""
        self._root: GrowingGraph = outer._root if outer else self
        self.shapes = outer.shapes if outer else ShapeInference(evaluate)
        self._names = Names()
        self._reserved: set[str] = set()
        self._named: set[ge.Node] = set()
        self.is_specialized = False
        """On the root: whether a converter has built an input's size into a node."""
        self._discarded: set[str] = outer._discarded if outer else set()
        """The names of subgraphs that were given up, and are free again."""

    def nested(self, role: str) -> GrowingGraph:
        # GE finds a subgraph by its name, among all of the model's.
        name = f"{self.prefix}/{role}"
        name = name if name in self._discarded else self._root.fresh(name)
        self._discarded.discard(name)
        return GrowingGraph(name, self)

    def discard(self) -> None:
        """Forgets a subgraph that no node will hold."""
        self._discarded.update(graph.graph_name for graph in self.graph.all_graphs())
        for node in self.graph.all_nodes():
            self.shapes.problems.pop(node, None)

    def rely_on_sizes(self) -> None:
        self._root.is_specialized = True

    # Names

    def fresh(self, name: str) -> str:
        return self._names.fresh(self.graph, name)

    def reserve(self, names: Iterable[str]) -> None:
        """Keeps the names of ONNX's nodes from being taken before these have come."""
        self._reserved.update(name for name in names if self.fresh(name) == name)

    def name_result(
        self, value: Value, name: str, last: Operation | None, is_models_own: bool
    ) -> None:
        """
        Gives the value's node an ONNX node's name, if it was added after `last`. For a
        node of the model, as against one of a function, the other new nodes note that
        name too, and the named one stays even if nothing uses it.
        """
        if not value.is_placed:
            value.name = value.name or self._claim(name)
            return
        named = ge.producer(value.ssa)
        for added in self.added_after(last):
            if added is named and not isinstance(added, ge.Data):
                named.node_name = self._claim(name)
                if is_models_own and named.node_name != name:
                    named.set(ORIGINAL_NAMES, (name,))
                if is_models_own:
                    self._named.add(named)
            elif is_models_own and not isinstance(added, ge.Const | ge.Data):
                added.set(ORIGINAL_NAMES, (name,))

    def added_after(self, last: Operation | None) -> Iterator[ge.Node]:
        node = self.graph.block.first_op if last is None else last.next_op
        while isinstance(node, ge.Node):
            yield node
            node = node.next_op

    def mark_steps(self, results: Values, last: Operation | None) -> None:
        """Marks the nodes after `last` as steps of one op, if it would round twice."""
        if len(added := set(self.added_after(last))) < 2:
            return
        ends = added & {ge.producer(x.ssa) for x in results if x and x.is_placed}
        parts = reached(ends, lambda node: added.intersection(predecessors(node)))
        if sum(map(self._rounds, parts)) > 1 and not any(n.regions for n in parts):
            for node in parts - ends:
                if node.acts_as(ge.Compute, ge.Copy):
                    node.set(INNER_STEP, True)

    def _rounds(self, node: ge.Node) -> bool:
        """Whether it computes with floats, and does not only move or measure them."""
        values = *node.data_operands, *node.outputs
        dtypes = (self.shapes.info(value).dtype for value in values)
        computes = node.acts_as(ge.Compute) and not node.acts_as(ge.ShapeQuery)
        has_floats = any(dtype.is_float for dtype in dtypes)
        return computes and has_floats and not node.definition.moves_elements

    def _claim(self, name: str) -> str:
        if name not in self._reserved:
            return self.fresh(name)
        self._reserved.remove(name)
        return name

    # Constants

    def constant(
        self, value: Operand, dtype: ge.DataType | None = None, name: str | None = None
    ) -> Value:
        if isinstance(value, Value):
            return value if dtype is None else value.cast(dtype)
        if dtype is ge.DataType.UNDEFINED:
            raise ge.NotKnown("the element type of an input is unknown")
        array = as_array(value, dtype)
        is_followed = array.size <= MAX_KNOWN_ELEMENTS and array.dtype.kind in "biuf"
        elements = tuple(array.ravel().tolist()) if is_followed else None
        info = ge.TensorInfo(ge_type(array.dtype), array.shape, "ND", elements)
        return Value(self, info, array=array, name=name and self.fresh(name))

    def place_constant(self, value: Value) -> SSAValue:
        weights = to_weights(cast(Array, value.array))
        node = self._build("Const", [], [weights.desc], {"value": weights}, value.name)
        self.shapes.visit(node)
        return node.results[0]

    # Nodes

    def _build(
        self,
        op_type: str,
        inputs: Values,
        outputs: Sequence[ge.Descriptor] | int | None,
        attributes: Mapping[str, ge.Value] = {},
        name: str | None = None,
        graphs: Sequence[ge.Graph] = (),
    ) -> ge.Node:
        name = name or self.fresh(f"{self.prefix}/{op_type}")
        values = [value and value.ssa for value in inputs]
        node = make_node(op_type, name, values, outputs, attributes, subgraphs=graphs)
        self.graph.block.add_op(node)
        return node

    def _infer(self, node: ge.Node) -> list[Value]:
        """A node in a subgraph may fail where that never runs, and so is no error."""
        self.shapes.visit(node, is_certain=self._root is self)
        if (problem := self.shapes.problems.get(node)) and problem.is_certain:
            raise ge.OpError(problem.message)
        return [Value(self, self.shapes.info(value), value) for value in node.outputs]

    def add_declared(
        self,
        op_type: str,
        inputs: Values,
        outputs: Sequence[ge.TensorInfo],
        attributes: Mapping[str, ge.Value] = {},
        name: str | None = None,
    ) -> list[Value]:
        """Adds a node that has no shape rule."""
        descs = list(map(plain_descriptor, outputs))
        return self._infer(self._build(op_type, inputs, descs, attributes, name))

    def add_argument(
        self, outer: Value, info: ge.TensorInfo | None, attributes: Mapping[str, int]
    ) -> Value:
        """A subgraph's Data, which is like `outer` unless `info` says less."""
        name = self.fresh(f"{self.graph.graph_name}/input_{attributes['index']}")
        value = self._build("Data", [], 1, attributes, name).results[0]
        known = self.shapes.known[outer.ssa]
        known = self.shapes.known[value] = known._replace(info=info or known.info)
        return Value(self, known.info, value, outer.array if info is None else None)

    def add_call(
        self, op_type: str, inputs: list[Value], graphs: list[ge.Graph], count: int
    ) -> list[Value]:
        return self._infer(self._build(op_type, inputs, count, graphs=graphs))

    def add(
        self,
        op_type: str,
        /,
        *operands: Operand | None,
        outputs: int | None = None,
        input_formats: Sequence[str | None] = (),
        **attributes: Any,
    ) -> list[Value]:
        """
        Adds a node of a type that has a class, and gives its outputs. `outputs` counts
        variadic ones. `input_formats` are the origin formats of its first inputs.
        """
        signature = ge.NODE_CLASSES[op_type].declared_signature()
        inputs = self._as_values(signature, operands)
        node = self._build(op_type, inputs, outputs, attributes)
        for port, (x, format) in enumerate(zip(inputs, input_formats, strict=False)):
            if x and format:
                dtype = self.shapes.info(x.ssa).dtype  # That of `x` may be a guess.
                shape = dynamic_dims(len(format) if x.shape is None else x.rank)
                desc = ge.Descriptor.plain(dtype, shape, ge.Format(format))
                node.set_input_desc(port, desc)
        return self._infer(node)

    def _as_values(
        self, signature: Signature, operands: Sequence[Operand | None]
    ) -> list[Value | None]:
        while operands and operands[-1] is None:
            operands = operands[:-1]
        if all(type(operand) is Value for operand in operands):
            return cast("list[Value | None]", operands)
        ports = signature.inputs.expand(len(operands))
        is_data = [port.role is PortRole.DATA for port in ports]
        pairs = list(zip(operands, is_data, strict=True))
        dtype = next((x.dtype for x, data in pairs if data and type(x) is Value), None)

        def as_value(operand: Operand, is_data: bool) -> Value:
            has_type = isinstance(operand, Value | np.ndarray | np.generic)
            return self.constant(operand, dtype if is_data and not has_type else None)

        return [None if x is None else as_value(x, data) for x, data in pairs]

    # The end

    def follows_fault(self, value: Value) -> bool:
        return value.is_placed and self.shapes.known[value.ssa].follows_fault

    def finish(self, results: Sequence[Value]) -> ge.NetOutput:
        """Adds the NetOutput, and drops what converters made for unwanted outputs."""
        output = self._build("NetOutput", results, [], name=self.fresh("NetOutput"))
        self.shapes.visit(output)
        block = self.graph.block
        for node in reversed(self.graph.nodes):
            is_used = node in self._named or any(y.first_use for y in node.results)
            if not is_used and isinstance(node, ge.Compute | ge.Const | ge.Copy):
                self.shapes.problems.pop(node, None)
                block.erase_op(node)
        inputs = [node for node in self.graph.nodes if isinstance(node, ge.Data)]
        for node in sorted(inputs, key=lambda data: data.index, reverse=True):
            block.detach_op(node)
            block.insert_op_before(node, cast(Operation, block.first_op))
        return cast(ge.NetOutput, output)

    def describe(self) -> None:
        """Writes the descriptors, in the subgraphs too."""
        write_descriptors(self.graph.all_nodes(), self.shapes)
