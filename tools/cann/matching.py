"""Patterns, and GE's rules for where they match."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from xdsl.ir import SSAValue

from xdsl_ge.analysis.walks import predecessors, reached, successors
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import quote
from xdsl_ge.tools.cann.builder import TensorHolder, ends_of
from xdsl_ge.tools.cann.context import expect, require, running_pass
from xdsl_ge.tools.cann.graph import Graph, Node, attributes_of, output_port
from xdsl_ge.tools.cann.ops import signature_of
from xdsl_ge.tools.cann.replacing import Located, Region


@dataclass(frozen=True)
class NodeIo:
    node: Node
    index: int = 0


class PatternMatcherConfig(NamedTuple):
    constants: bool = False
    attributes: bool = False

    def is_enable_const_value_match(self) -> bool:
        return self.constants

    def is_enable_ir_attr_match(self) -> bool:
        return self.attributes


class PatternMatcherConfigBuilder:
    _config = PatternMatcherConfig()

    def enable_const_value_match(self) -> Self:
        self._config = self._config._replace(constants=True)
        return self

    def enable_ir_attr_match(self) -> Self:
        self._config = self._config._replace(attributes=True)
        return self

    def build(self) -> PatternMatcherConfig:
        return self._config


class Pattern:
    def __init__(self, graph: Graph) -> None:
        self.ir = expect(graph, Graph).ir
        self.captured: list[SSAValue] = []

    def capture_tensor(
        self, source: TensorHolder | NodeIo | Node, index: int | None = None
    ) -> Self:
        if isinstance(source, NodeIo):
            source, index = source.node, source.index
        is_tensor = isinstance(source, TensorHolder)
        value = source.ir if is_tensor else expect(source, Node).result(index or 0)
        require(ge.producer(value).graph is self.ir, "the tensor is not the pattern's")
        self.captured.append(value)
        return self

    def get_captured_tensors(self) -> list[NodeIo]:
        return [NodeIo(*output_port(value)) for value in self.captured]


create_pattern = Pattern


def create_replacement(graph: Graph) -> Graph:
    return expect(graph, Graph)


@dataclass(frozen=True)
class MatchResult(Located):
    _pattern: Pattern
    _region: Region
    _captured: list[SSAValue]

    def region(self) -> Region:
        return self._region

    def get_captured_tensor(self, capture_index: int) -> NodeIo:
        is_there = 0 <= capture_index < len(self._captured)
        require(is_there, f"the pattern has no capture {capture_index}")
        return NodeIo(*output_port(self._captured[capture_index]))

    def get_pattern_graph_name(self) -> str:
        return self._pattern.ir.graph_name

    def get_matched_nodes(self) -> list[Node]:
        return [*map(Node, self._region.nodes)]


class _Binding(NamedTuple):
    """What the pattern's nodes and inputs stand for in the graph, so far."""

    nodes: dict[ge.Node, ge.Node]
    inputs: dict[SSAValue, SSAValue]
    slips: list[str]
    """Why it is no match, where GE would take it for one."""


class Matcher:
    def __init__(
        self, pattern: Pattern, config: PatternMatcherConfig, nodes: list[ge.Node]
    ) -> None:
        """`nodes` are those of the graph. A replacement's are added at the end."""
        self.pattern, self.config, self.nodes = pattern, config, nodes
        self._places: dict[ge.Node, int] = {}
        self._inputs, self._outputs = ends_of(self.pattern.ir)
        self._ends = [*dict.fromkeys(map(ge.producer, self._outputs))]
        reason = self._why_invalid()
        require(not reason, f"the pattern {quote(self.pattern.ir.graph_name)} {reason}")

    def _why_invalid(self) -> str | None:
        if not self._ends or any(isinstance(end, ge.Data) for end in self._ends):
            return "needs outputs that its ops compute"
        used = reached(self._ends, predecessors)
        if not used.issuperset(map(ge.producer, self._inputs + self.pattern.captured)):
            return "has an input or a capture that leads to no output"
        for node in self.pattern.ir.nodes:
            if node.regions or node.control:
                return "has a subgraph or a control edge, which GE cannot match"
            op = signature_of(node.op_type) if node in used else None
            if op and None in (op.inputs.most, op.outputs.most):
                return f"has a {node.op_type}, and GE cannot match a list of ports"
        return None

    def match(self, node: ge.Node) -> MatchResult | None:
        """The match whose first output is this node's."""
        if node.parent is None or not _is_same_op(self._ends[0], node):
            return None
        for number in range(len(self._places), len(self.nodes)):
            self._places[self.nodes[number]] = number
        report = running_pass.get().report
        for found in self._bindings(self._ends, [node], _Binding({}, {}, [])):
            nodes = sorted(set(found.nodes.values()), key=self._places.__getitem__)
            inputs = [found.inputs[value] for value in self._inputs]
            region = Region(inputs, nodes, [_target(y, found) for y in self._outputs])
            if reason := region.why_open():
                report.remark(node, f"no match: {reason}")
            elif found.slips:
                slip = found.slips[0]
                report.warning(node, f"left alone, but GE would match: {slip}")
            else:
                captured = [_target(value, found) for value in self.pattern.captured]
                return MatchResult(self.pattern, region, captured)
        return None

    def _bindings(
        self, ends: list[ge.Node], candidates: list[ge.Node], bound: _Binding
    ) -> Iterator[_Binding]:
        end, *rest = ends
        taken = {bound.nodes.get(other) for other in self._ends if other is not end}
        for node in candidates:
            if node.parent is None or node in taken or not _is_same_op(end, node):
                continue
            found = _Binding(dict(bound.nodes), dict(bound.inputs), list(bound.slips))
            if not self._bind(end, node, found):
                continue
            if rest:
                yield from self._bindings(rest, self._near(rest[0], found), found)
            else:
                yield found

    def _near(self, end: ge.Node, bound: _Binding) -> list[ge.Node]:
        """Where a further output can be. It mostly shares a node with the others."""
        known = {ge.producer(x): ge.producer(y) for x, y in bound.inputs.items()}
        known |= bound.nodes
        for distance in range(len(self.pattern.ir.nodes)):
            if shared := reached([end], predecessors, distance) & known.keys():
                near = reached([known[shared.pop()]], successors, distance)
                return sorted(near, key=self._places.__getitem__)
        return self.nodes

    def _bind(self, wanted: ge.Node, node: ge.Node, bound: _Binding) -> bool:
        if wanted in bound.nodes:
            return bound.nodes[wanted] is node
        bound.nodes[wanted] = node
        if isinstance(wanted, ge.Const):
            return isinstance(node, ge.Const) and (
                not self.config.constants or _are_equal(wanted.weights, node.weights)
            )
        if self.config.attributes and attributes_of(wanted) != attributes_of(node):
            return False
        if wanted.op_type != node.op_type:
            if not self.config.attributes:
                return False
            bound.slips.append(f"it takes a {node.op_type} for a {wanted.op_type}")
        pairs = zip(wanted.data_operands, node.data_operands, strict=False)
        return len(wanted.data_operands) == len(node.data_operands) and all(
            self._bind_value(x, y, bound) for x, y in pairs
        )

    def _bind_value(self, wanted: SSAValue, value: SSAValue, bound: _Binding) -> bool:
        (source, port), (node, at) = output_port(wanted), output_port(value)
        if not isinstance(source.ir, ge.Data):
            return port == at and self._bind(source.ir, node.ir, bound)
        if (first := bound.inputs.setdefault(wanted, value)) is not value:
            bound.slips.append(f"it takes two outputs of {quote(node.name)} for one")
        return ge.producer(first) is node.ir


def _is_same_op(wanted: ge.Node, node: ge.Node) -> bool:
    are_constants = isinstance(wanted, ge.Const) and isinstance(node, ge.Const)
    return are_constants or wanted.op_type == node.op_type


def _are_equal(first: ge.Weights | None, second: ge.Weights | None) -> bool:
    if first and second and first.desc.stored[:2] == second.desc.stored[:2]:
        return first.to_bytes() == second.to_bytes()
    return False


def _target(value: SSAValue, bound: _Binding) -> SSAValue:
    node, port = output_port(value)
    return bound.inputs.get(value) or Node(bound.nodes[node.ir]).result(port)
