"""Finds the ops on either side of a conversion, and what stands in between."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from xdsl.ir import SSAValue

from xdsl_ge.analysis.moves import is_reordering, move_kind
from xdsl_ge.analysis.order import topological_order
from xdsl_ge.dialects import ge


class Reshaping(NamedTuple):
    before: tuple[int, ...]
    after: tuple[int, ...]
    node: ge.Node | None
    """None where GE has deleted the Reshape, so that the two ends of an edge differ."""


class Neighbour(NamedTuple):
    """The nearest node on one side that is no conversion, copy or reshape."""

    node: ge.Node
    port: int
    desc: ge.Descriptor
    """How that node gives the tensor, or reads it."""
    obstacle: Reshaping | ge.Node | None = None
    """The first reshape or concatenation that way, even behind element-wise ops."""
    is_converted_again: bool = False
    """Whether another conversion of the same sort lies before that node."""


class Neighbours:
    """
    Looks both ways from every value of a graph, in one sweep each way. `aspect` picks
    what is being converted, such as a descriptor's format.
    """

    def __init__(
        self, graph: ge.Graph, aspect: Callable[[ge.Descriptor], object]
    ) -> None:
        self._aspect = aspect
        self._behind: dict[SSAValue, Neighbour | None] = {}
        self._ahead: dict[SSAValue, Neighbour | None] = {}
        order = topological_order(graph)
        for node in order:
            for value in node.outputs:
                self._behind[value] = self._look_behind(node, value.index)
        for node in reversed(order):
            for value in node.outputs:
                found = (self._look_ahead(*edge) for edge in ge.consumers(value))
                self._ahead[value] = min(filter(None, found), key=_rank, default=None)

    def source(self, node: ge.Node, port: int = 0) -> Neighbour | None:
        value = node.input(port)
        found = None if value is None else self._behind.get(value)
        return _past(found, _reshaping_on_edge(node, port))

    def reader(self, node: ge.Node, output: int = 0) -> Neighbour | None:
        """Of several, the one that best explains a conversion."""
        return self._ahead.get(node.results[output])

    def _look_behind(self, node: ge.Node, output: int) -> Neighbour | None:
        if _passes_on(node, output):
            return self._through(node, output, self.source(node, output))
        beyond = (self.source(node, port) for port in range(len(node.operands)))
        obstacle = _obstacle(node, beyond)
        return Neighbour(node, output, node.output_desc(output), obstacle)

    def _look_ahead(self, node: ge.Node, port: int) -> Neighbour | None:
        if _passes_on(node, port):
            found = self._through(node, port, self.reader(node, port))
        else:
            beyond = (self.reader(node, i) for i in range(node.output_count))
            obstacle = _obstacle(node, beyond)
            found = Neighbour(node, port, node.input_desc(port), obstacle)
        return _past(found, _reshaping_on_edge(node, port))

    def _through(
        self, node: ge.Node, port: int, found: Neighbour | None
    ) -> Neighbour | None:
        read, written = node.input_desc(port), node.output_desc(port)
        if node.acts_as(ge.View):
            return _past(found, Reshaping(read.shape, written.shape, node))
        if found is not None and self._aspect(read) != self._aspect(written):
            # What lies beyond is the cause of that conversion, and not of ours.
            return found._replace(obstacle=None, is_converted_again=True)
        return found


def final_readers(value: SSAValue) -> Iterator[ge.InputPort]:
    """The inputs that read a value, past conversions, copies and reshapes."""
    edges = list(ge.consumers(value))
    for edge in edges:
        if _passes_on(*edge):
            edges += ge.consumers(edge.node.results[edge.port])
        else:
            yield edge


def _passes_on(node: ge.Node, port: int) -> bool:
    """Whether the output of this number is the input of this number, in some form."""
    if port >= node.output_count or node.input(port) is None:
        return False
    return node.acts_as(ge.View) or bool(move_kind(node) and not is_reordering(node))


def _obstacle(
    node: ge.Node, beyond: Iterable[Neighbour | None]
) -> Reshaping | ge.Node | None:
    if node.acts_as(ge.Concatenation):
        return node
    # An element-wise op takes any format, so what decides lies further on.
    if node.acts_as(ge.Elementwise):
        return next((n.obstacle for n in beyond if n and n.obstacle), None)
    return None


def _reshaping_on_edge(node: ge.Node, port: int) -> Reshaping | None:
    if (value := node.input(port)) is None or not node.reshapes_input(port):
        return None
    given, read = ge.descriptor_of(value), node.input_desc(port)
    # Otherwise the edge is still waiting for its conversion.
    is_reshape = given.shape != read.shape and given.element_count == read.element_count
    return Reshaping(given.shape, read.shape, None) if is_reshape else None


def _past(found: Neighbour | None, reshaping: Reshaping | None) -> Neighbour | None:
    return found._replace(obstacle=reshaping) if found and reshaping else found


def _rank(found: Neighbour) -> tuple[bool, bool, bool]:
    """The model's output comes late, since no flag helps while another reader stays."""
    is_needless = found.is_converted_again and not found.obstacle
    return is_needless, isinstance(found.node, ge.NetOutput), not found.obstacle
