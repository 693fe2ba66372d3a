"""The graphs and nodes of `ge.graph`. Edits are raw: nothing is joined up."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from xdsl.ir import Attribute, SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import quote
from xdsl_ge.dialects.ge.descriptor import ABSENT_INPUT
from xdsl_ge.tools.cann.context import expect, require, running_pass
from xdsl_ge.tools.cann.shapes import following
from xdsl_ge.tools.cann.tensors import TensorDesc, from_cann, to_cann
from xdsl_ge.transforms.ops.prepare_for_atc import as_declared
from xdsl_ge.transforms.rewriting.rewriter import current_rewriter


def attributes_of(node: ge.Node) -> dict[str, Attribute]:
    """Those that its op declares, with the defaults that GE's front ends fill in."""
    found: dict[str, Attribute] = {}
    for key, declared in node.signature.attributes.items():
        with suppress(ge.OpError):
            if (value := as_declared(declared, node.attribute(key))) is not None:
                found[key] = value
    return found


def _read(attributes: Mapping[str, Attribute], key: str, owner: str) -> Any:
    require(expect(key, str) in attributes, f"{owner} has no attribute {quote(key)}")
    return to_cann(ge.to_python(attributes[key]))


@dataclass(frozen=True, repr=False)
class Node:
    ir: ge.Node

    def __repr__(self) -> str:
        return f"Node({self.name!r}, {self.type!r})"

    @property
    def name(self) -> str:
        return self.ir.node_name

    @property
    def type(self) -> str:
        return self.ir.op_type

    def has_attr(self, attr_name: str) -> bool:
        return expect(attr_name, str) in self.ir.attributes | attributes_of(self.ir)

    def get_attr(self, key: str) -> Any:
        node = self.ir
        return _read(node.attributes | attributes_of(node), key, node.describe())

    def set_attr(self, key: str, value: object) -> None:
        node, attribute = self.ir, from_cann(value)
        if declared := node.signature.attributes.get(expect(key, str)):
            attribute = as_declared(declared, ge.to_python(attribute))
            if attribute is None:
                kind = declared.kind.description
                raise TypeError(f"the attribute {key} must be {kind}")
        node.attributes[key] = attribute
        if key == "value" and isinstance(node, ge.Const) and node.weights:
            old, new = node.output_desc(0), node.weights.desc
            kept = old.changed(dtype=new.dtype, shape=new.shape)
            node.set_output_desc(0, new if old.format.name == "ND" else kept)

    def get_input_attr(self, attr_name: str, input_index: int) -> Any:
        details = self.get_input_desc(input_index).ir.details.data
        return _read(details, attr_name, f"input {input_index}")

    def get_output_attr(self, attr_name: str, output_index: int) -> Any:
        details = self.get_output_desc(output_index).ir.details.data
        return _read(details, attr_name, f"output {output_index}")

    def set_input_attr(self, attr_name: str, input_index: int, value: object) -> None:
        details = {expect(attr_name, str): from_cann(value)}
        desc = self.get_input_desc(input_index).ir.with_details(details)
        self.ir.set_input_desc(input_index, desc)

    def set_output_attr(self, attr_name: str, output_index: int, value: object) -> None:
        details = {expect(attr_name, str): from_cann(value)}
        desc = self.get_output_desc(output_index).ir.with_details(details)
        self.ir.set_output_desc(output_index, desc)

    def get_inputs_size(self) -> int:
        """An input whose edge was removed still counts, since it keeps its type."""
        node = self.ir
        absent = [node.input_desc(port).stored for port in node.absent_ports]
        return len(node.inputs) - absent.count(ABSENT_INPUT.stored)

    def get_outputs_size(self) -> int:
        return self.ir.output_count

    def source(self, port: int) -> SSAValue:
        value = self.ir.input(expect(port, int))
        if value is None or port < 0:
            raise RuntimeError(f"input {port} of {self.ir.describe()} is not connected")
        return value

    def result(self, port: int) -> SSAValue:
        is_there = 0 <= expect(port, int) < self.ir.output_count
        require(is_there, f"{self.ir.describe()} has no output {port}")
        return self.ir.results[port]

    def get_in_data_nodes_and_port_indexes(self, in_index: int) -> tuple["Node", int]:
        return output_port(self.source(in_index))

    def get_out_data_nodes_and_port_indexes(
        self, out_index: int
    ) -> list[tuple["Node", int]]:
        return [(Node(n), port) for n, port in ge.consumers(self.result(out_index))]

    def get_in_control_nodes(self) -> list["Node"]:
        return [*map(Node, self.ir.control_inputs)]

    def get_out_control_nodes(self) -> list["Node"]:
        return [*map(Node, self.ir.control_successors)]

    def get_input_desc(self, index: int) -> TensorDesc:
        is_there = self.ir.has_input(expect(index, int))
        require(is_there, f"{self.ir.describe()} has no input {index}")
        return TensorDesc.of(self.ir.input_desc(index))

    def get_output_desc(self, index: int) -> TensorDesc:
        return TensorDesc.of(ge.descriptor_of(self.result(index)))

    def update_input_desc(self, index: int, tensor_desc: TensorDesc) -> None:
        self.get_input_desc(index)
        self.ir.set_input_desc(index, expect(tensor_desc, TensorDesc).ir)

    def update_output_desc(self, index: int, tensor_desc: TensorDesc) -> None:
        self.result(index)
        self.ir.set_output_desc(index, expect(tensor_desc, TensorDesc).ir)


def output_port(value: Any) -> tuple[Node, int]:
    return Node(ge.producer(value)), value.index


@dataclass(frozen=True)
class Graph:
    ir: ge.Graph

    @property
    def name(self) -> str:
        return self.ir.graph_name

    def get_direct_nodes(self) -> list[Node]:
        return [*map(Node, self.ir.nodes)]

    def get_all_nodes(self) -> list[Node]:
        return [*map(Node, self.ir.all_nodes())]

    def find_node_by_name(self, name: str) -> Node:
        expect(name, str)
        found = [node for node in self.ir.nodes if node.node_name == name]
        require(found, f"{self.ir.describe()} has no node {quote(name)}")
        return Node(found[0])

    def get_all_subgraphs(self) -> list["Graph"]:
        return [Graph(graph) for graph in self.ir.all_graphs()[1:] if graph.graph_name]

    def get_subgraph(self, name: str) -> "Graph | None":
        return next((g for g in self.get_all_subgraphs() if g.name == name), None)

    def get_attr(self, key: str) -> Any:
        return _read(self.ir.attributes, key, self.ir.describe())

    def set_attr(self, key: str, value: object) -> None:
        self.ir.attributes[expect(key, str)] = from_cann(value)

    def _own(self, *nodes: Node) -> list[ge.Node]:
        """The nodes, which must all be in this graph or all in one of its subgraphs."""
        found = [expect(node, Node).ir for node in nodes]
        for node in found:
            is_here = self.ir.is_ancestor(node) and node.graph is found[0].graph
            require(is_here, f"{node.describe()} was removed, or is in another graph")
        return found

    def add_data_edge(
        self, src_node: Node, src_port_index: int, dst_node: Node, dst_port_index: int
    ) -> None:
        _, node = self._own(src_node, dst_node)
        value, port = src_node.result(src_port_index), expect(dst_port_index, int)
        ports = max(len(node.inputs), node.signature.inputs.most or 0)
        is_free = 0 <= port < ports and node.input(port) is None
        require(is_free, f"{node.describe()} has no free input {port}")
        desc = node.input_desc(port) if node.has_input(port) else ABSENT_INPUT
        if desc.stored == ABSENT_INPUT.stored:
            desc = ge.Descriptor.of(value.type)
        elif (node, port) not in running_pass.get().cut_reshapes:
            desc = following(desc, value)
        _connect(node, port, value, desc)

    def add_control_edge(self, src_node: Node, dst_node: Node) -> None:
        source, node = self._own(src_node, dst_node)
        node.wait_for(source)

    def remove_edge(
        self, src_node: Node, src_port_index: int, dst_node: Node, dst_port_index: int
    ) -> None:
        source, node = self._own(src_node, dst_node)
        problem = f"there is no such edge from {source.describe()} to {node.describe()}"
        if src_port_index == dst_port_index == -1:
            require(source in node.control_inputs, problem)
            node.stop_waiting_for(source)
        else:
            value = src_node.result(src_port_index)
            require(dst_node.source(dst_port_index) is value, problem)
            _cut(ge.InputPort(node, dst_port_index))

    def remove_node(self, node: Node) -> None:
        (old,) = self._own(node)
        for value in old.outputs:
            for edge in ge.consumers(value):
                _cut(edge)
        old.drop_control_successors()
        old.reconnect([], [])
        current_rewriter().erase(old)


def _cut(edge: ge.InputPort) -> None:
    node, port = edge
    if node.reshapes_input(port):
        running_pass.get().cut_reshapes.add(edge)
    _connect(node, port, None, node.input_desc(port))


def _connect(
    node: ge.Node, port: int, value: SSAValue | None, desc: ge.Descriptor
) -> None:
    """The rewriter would refuse to leave a node without an input that it needs."""
    missing = port + 1 - len(node.inputs)
    inputs = [*node.inputs, *[None] * missing]
    descs = [*map(node.input_desc, range(len(node.inputs))), *[ABSENT_INPUT] * missing]
    inputs[port], descs[port] = value, desc
    node.reconnect(inputs, descs)
