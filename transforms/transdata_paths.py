"""The paths from one value, through any number of Casts, to each TransData."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.ir import SSAValue

from xdsl_ge.analysis.aliasing.sharing import Sharing
from xdsl_ge.analysis.bitsets import set_bits
from xdsl_ge.dialects import ge


@dataclass(eq=False)
class PathLink:
    """The head or a conversion, with what holds for the path up to and including it."""

    value: SSAValue
    """Its output."""
    element_types: frozenset[ge.DataType]
    gates: int
    """A bit for each Identity that the path waits for: those decide its branch."""
    previous: PathLink | None = None
    depth: int = 0
    is_reshaped: bool = False
    """Whether an edge or a Cast on the path changes shape or format in passing."""
    is_consistent: bool = True
    """Whether every edge on the path keeps the element type and count."""
    has_control_inputs: bool = False

    @property
    def node(self) -> ge.Node:
        return ge.producer(self.value)


class Paths:
    """Finds the paths from one output of a head. Each step is visited once."""

    def __init__(self, value: SSAValue, sharing: Sharing) -> None:
        self._sharing = sharing
        self._gate_bits: dict[ge.Node, int] = {}
        self._gate_nodes: list[ge.Node] = []
        types = frozenset([ge.descriptor_of(value).dtype])
        self.head = PathLink(value, types, self._gates_of(ge.producer(value)))

    def gate_nodes(self, gates: int) -> list[ge.Node]:
        """The Identity nodes that a step's `gates` stand for, less the head's own."""
        return [self._gate_nodes[bit] for bit in set_bits(gates & ~self.head.gates)]

    def _gates_of(self, node: ge.Node) -> int:
        gates = 0
        for source in node.control_inputs:
            if isinstance(source, ge.Identity):
                if source not in self._gate_bits:
                    self._gate_bits[source] = len(self._gate_nodes)
                    self._gate_nodes.append(source)
                gates |= 1 << self._gate_bits[source]
        return gates

    def __iter__(self) -> Iterator[PathLink]:
        """The last step of each path, shortest paths first."""
        links = [self.head]
        for link in links:
            for node, _ in ge.consumers(link.value):
                if not isinstance(node, ge.Conversion) or node.is_fused:
                    continue
                if isinstance(node, ge.TransData) and node.results[0].uses:
                    yield self._step(node, link)
                # A Cast whose output is overwritten no longer stands for its input.
                elif isinstance(node, ge.Cast) and not self._is_written(node):
                    links.append(self._step(node, link))

    def _is_written(self, cast: ge.Node) -> bool:
        return self._sharing.may_be_written(cast.results[0])

    def _step(self, node: ge.Conversion, previous: PathLink) -> PathLink:
        given = ge.descriptor_of(previous.value)
        read, result = node.input_desc(0), node.output_desc(0)
        is_cast = isinstance(node, ge.Cast)
        # These should have the elements of `given`, and nearly always are that object.
        others = [d for d in ((read, result) if is_cast else (read,)) if d is not given]
        is_reshaped = any(desc.stored[1:] != given.stored[1:] for desc in others)
        is_consistent = (
            read.dtype is given.dtype
            and result.dtype is (node.dst_type if is_cast else read.dtype)
            and all(desc.element_count == given.element_count for desc in others)
        )
        return PathLink(
            node.results[0],
            previous.element_types | {result.dtype},
            previous.gates | self._gates_of(node),
            previous,
            previous.depth + 1,
            previous.is_reshaped or is_reshaped,
            previous.is_consistent and is_consistent,
            previous.has_control_inputs or bool(node.control_inputs),
        )
