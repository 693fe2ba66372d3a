"""Which values share a buffer, which buffers have a home, and who writes them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal, NamedTuple

from xdsl.ir import SSAValue

from xdsl_ge.analysis.memory.effects import PASSING, Effects, Role, effects_of
from xdsl_ge.analysis.subgraphs import parent_input
from xdsl_ge.dialects import ge


class Sharing(Enum):
    """Why two values are one buffer."""

    ARGUMENT = auto()
    RESULT = auto()
    LOOP = auto()
    MERGE = auto()
    PASSED = auto()
    IN_PLACE = auto()
    SAME_VARIABLE = auto()


class Link(NamedTuple):
    """`source` flows into `target` in one buffer, through input `port` of `node`."""

    why: Sharing
    source: SSAValue
    target: SSAValue
    node: ge.Node
    port: int


class Home(NamedTuple):
    """A place that `value` must have. For an output, `node` is the root NetOutput."""

    kind: Literal["input", "output", "constant", "variable"]
    node: ge.Node
    value: SSAValue


class Write(NamedTuple):
    """`node` writes the buffer of `value`: its output, or an input if `port` is set."""

    node: ge.Node
    value: SSAValue
    port: int | None = None

    @property
    def is_declared(self) -> bool:
        return self.port is not None


@dataclass(eq=False, slots=True)
class Buffer:
    values: list[SSAValue]
    links: list[Link] = field(default_factory=list[Link])
    homes: list[Home] = field(default_factory=list[Home])
    """One for each value that has a home: a root output or a variable may repeat."""
    writes: list[Write] = field(default_factory=list[Write])


def variable_name(node: ge.Node) -> str:
    """Variable nodes of one name are one variable, in whatever graph they stand."""
    source = node.get("ref_var_src_var_name")
    return source if isinstance(source, str) and source else node.node_name


class Buffers:
    """The buffers of a root graph and its subgraphs. Later edits are not seen."""

    def __init__(self, root: ge.Graph) -> None:
        self.effects: dict[ge.Node, Effects] = {}
        """For every node, each followed by those of its subgraphs."""
        self.of: dict[SSAValue, Buffer] = {}
        """For every data value."""
        for node in root.all_nodes():
            self.effects[node] = effects_of(node)
            for value in node.outputs:
                self.of[value] = Buffer([value])
        links = list(self._links())
        for link in links:
            self._join(self.of[link.source], self.of[link.target])
        for link in links:
            self.of[link.source].links.append(link)
        for node, effects in self.effects.items():
            for home in _homes(node, effects.role, root):
                self.of[home.value].homes.append(home)
            for write in _writes(node, effects):
                self.of[write.value].writes.append(write)

    def __iter__(self) -> Iterator[Buffer]:
        return iter(dict.fromkeys(self.of.values()))

    def _join(self, kept: Buffer, other: Buffer) -> None:
        if kept is other:
            return
        if len(kept.values) < len(other.values):
            kept, other = other, kept
        kept.values += other.values
        for value in other.values:
            self.of[value] = kept

    def _links(self) -> Iterator[Link]:
        variables: dict[str, SSAValue] = {}
        for node, effects in self.effects.items():
            if effects.role is Role.VARIABLE:
                value = node.results[0]
                first = variables.setdefault(variable_name(node), value)
                if first is not value:
                    yield Link(Sharing.SAME_VARIABLE, first, value, node, 0)
            elif effects.role is not Role.COMPUTE or effects.in_place:
                yield from _links_of(node, effects)


def _links_of(node: ge.Node, effects: Effects) -> Iterator[Link]:
    role = effects.role
    if role in PASSING:
        for output in node.outputs:
            yield Link(Sharing.PASSED, node.operand_values[0], output, node, 0)
    elif role is Role.MERGE:
        for port, value in node.connected_inputs():
            yield Link(Sharing.MERGE, value, node.results[0], node, port)
    elif role is Role.WHILE:
        for port, output in enumerate(node.outputs):
            if (value := node.input(port)) is not None:
                yield Link(Sharing.LOOP, value, output, node, port)
    elif isinstance(node, ge.Data) and (edge := parent_input(node)) is not None:
        holder, port = edge
        # A While's output stands for the loop value, of whichever iteration.
        is_carried = isinstance(holder, ge.While) and port < holder.output_count
        if value := holder.results[port] if is_carried else holder.input(port):
            yield Link(Sharing.ARGUMENT, value, node.results[0], holder, port)
    elif isinstance(node, ge.NetOutput) and (holder := node.graph.holder) is not None:
        for port, value in node.connected_inputs():
            if (index := node.parent_index(port)) is not None:
                yield Link(Sharing.RESULT, value, holder.results[index], node, port)
    for port, output in effects.in_place:
        if (value := node.input(port)) is not None:
            yield Link(Sharing.IN_PLACE, value, node.results[output], node, port)


def _homes(node: ge.Node, role: Role, root: ge.Graph) -> Iterator[Home]:
    if role is Role.CONSTANT:
        yield Home("constant", node, node.results[0])
    elif role is Role.VARIABLE:
        yield Home("variable", node, node.results[0])
    elif role is Role.DATA and node.graph is root:
        yield Home("input", node, node.results[0])
    elif role is Role.OUTPUT and node.graph is root:
        yield from (Home("output", node, value) for value in node.data_operands)


def _writes(node: ge.Node, effects: Effects) -> Iterator[Write]:
    for output in effects.fresh:
        yield Write(node, node.results[output])
    if effects.in_place or effects.clobbers:
        for port in effects.declared_ports:
            if (value := node.input(port)) is not None:
                yield Write(node, value, port)
