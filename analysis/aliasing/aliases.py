"""Where a value goes on in the same buffer, and the one walk that follows it there."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple, TypeAlias

from xdsl.ir import SSAValue

from xdsl_ge.analysis.order import cut_back_edges
from xdsl_ge.analysis.walks import held_nodes
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.effects import (
    VARIABLE_NAME,
    Effects,
    effects_of,
    is_plain_kernel,
    variable_outputs,
)
from xdsl_ge.dialects.ge.marks import NEXT_ITERATION


class AliasKind(Enum):
    """Why two values are one buffer."""

    ARGUMENT = auto()
    RESULT = auto()
    LOOP = auto()
    MERGE = auto()
    FORWARDED = auto()
    IN_PLACE = auto()
    SLICE = auto()
    SAME_VARIABLE = auto()


class Alias(NamedTuple):
    """`source` flows into `target` in one buffer, through input `port` of `node`."""

    kind: AliasKind
    source: SSAValue
    target: SSAValue
    node: ge.Node
    port: int

    @property
    def edge(self) -> ge.InputPort:
        return ge.InputPort(self.node, self.port)

    @property
    def is_loop_state(self) -> bool:
        """Whether it leads from a While's output, which stands for every iteration."""
        return self.kind is AliasKind.ARGUMENT and ge.producer(self.source) is self.node

    @property
    def is_loop_result(self) -> bool:
        """Whether a subgraph of a While returns the source."""
        holder = ge.producer(self.target)
        return self.kind is AliasKind.RESULT and holder.acts_as(ge.While)

    @property
    def is_loop_edge(self) -> bool:
        """Whether it leads into the merge that begins a TensorFlow 1 loop."""
        is_merged, source = self.kind is AliasKind.MERGE, ge.producer(self.source)
        return is_merged and source.acts_as(ge.Enter, ge.NextIteration)

    @property
    def keeps_reference(self) -> bool:
        """Whether a variable stays one across it. Otherwise it is read there."""
        match self.kind:
            case AliasKind.MERGE:
                return self.node.acts_as(ge.RefMerge)
            case AliasKind.RESULT:
                return self.is_loop_result
            case AliasKind.FORWARDED:
                return not self.node.acts_as(ge.View)
            case _:
                return self.kind is not AliasKind.SLICE


def aliases_of(node: ge.Node, effects: Effects) -> Iterator[Alias]:
    """The aliases that a node makes. Data and NetOutput make those of their graph."""
    for kind, pairs in (
        (AliasKind.FORWARDED, effects.forwards),
        (AliasKind.IN_PLACE, effects.in_place),
        (AliasKind.SLICE, effects.slices),
    ):
        for port, output in pairs:
            if (value := node.input(port)) is not None:
                yield Alias(kind, value, node.results[output], node, port)
    if node.acts_as(ge.AnyMerge):
        for port, value in node.connected_inputs():
            yield Alias(AliasKind.MERGE, value, node.results[0], node, port)
    elif node.regions and node.acts_as(ge.While):
        for port, output in enumerate(node.outputs):
            if (value := node.input(port)) is not None:
                yield Alias(AliasKind.LOOP, value, output, node, port)
    elif isinstance(node, ge.Data) and (edge := node.parent_input) is not None:
        holder, port = edge
        is_carried = holder.acts_as(ge.While) and port < holder.output_count
        if value := holder.results[port] if is_carried else holder.input(port):
            yield Alias(AliasKind.ARGUMENT, value, node.results[0], holder, port)
    elif isinstance(node, ge.NetOutput) and (holder := node.graph.holder) is not None:
        for port, value in node.connected_inputs():
            if (index := node.parent_index(port)) is not None:
                yield Alias(AliasKind.RESULT, value, holder.results[index], node, port)


def cut_aliases(nodes: Collection[ge.Node]) -> list[Alias]:
    """A NextIteration writes its merge's buffer even where GE has cut their edge."""
    return [
        Alias(AliasKind.MERGE, value, merge.results[0], merge, port)
        for merge, (value, port) in cut_back_edges(nodes).items()
    ]


def variable_name(node: ge.Node) -> str:
    """Variable nodes of one name are one variable, in whatever graph they stand."""
    if isinstance(source := node.get(VARIABLE_NAME), str) and source:
        return source
    return next(iter(variable_outputs(node).values()), node.node_name)


def written_values(node: ge.Node, effects: Effects) -> list[SSAValue]:
    """The inputs that a node overwrites by declaration."""
    ports = effects.declared_ports
    return [value for port in ports if (value := node.input(port)) is not None]


Neighbours: TypeAlias = Callable[[SSAValue], Iterable[Alias]]
"""The aliases that lead out of a value, or those that lead into it."""


def reachable(
    starts: Iterable[SSAValue],
    neighbours: Neighbours,
    follows: Callable[[Alias], bool] = lambda _: True,
) -> dict[SSAValue, SSAValue]:
    """The starts and all values that aliases lead to, each with the nearest start."""
    found = {value: value for value in starts}
    queue = list(found)
    for value in queue:
        for alias in neighbours(value):
            other = alias.target if alias.source is value else alias.source
            if other not in found and follows(alias):
                found[other] = found[value]
                queue.append(other)
    return found


def by_source(aliases: Iterable[Alias]) -> Neighbours:
    """To walk downstream along a list of aliases."""
    found: dict[SSAValue, list[Alias]] = defaultdict(list)
    for alias in aliases:
        found[alias.source].append(alias)
    return found.__getitem__


def by_target(aliases: Iterable[Alias]) -> Neighbours:
    """To walk upstream along a list of aliases."""
    found: dict[SSAValue, list[Alias]] = defaultdict(list)
    for alias in aliases:
        found[alias.target].append(alias)
    return found.__getitem__


class _AtNode(NamedTuple):
    by_port: dict[int, list[Alias]]
    by_target: dict[SSAValue, list[Alias]]
    loop_state: dict[SSAValue, list[Alias]]


_NO_ALIASES = _AtNode({}, {}, {})


class AliasGraph:
    """Finds the aliases next to a value. It stays right while edges are redirected."""

    def __init__(self) -> None:
        self._at, self._cut_in = cache(_aliases_at), cache(_cut_neighbours)

    def through(self, edge: ge.InputPort) -> list[Alias]:
        """The aliases that an input leads on to."""
        found = self._at(edge.node).by_port.get(edge.port)
        return _current(found) if found else []

    def out_of(self, value: SSAValue) -> list[Alias]:
        found = [alias for edge in ge.consumers(value) for alias in self.through(edge)]
        if (node := ge.producer(value)).regions:
            found += _current(self._at(node).loop_state.get(value, ()))
        elif NEXT_ITERATION in node.attributes:
            found += self._cut_in(node.graph)[0](value)
        return found

    def into(self, value: SSAValue) -> list[Alias]:
        by_target = self._at(node := ge.producer(value)).by_target
        found = _current(by_target.get(value, ())) if by_target else []
        if NEXT_ITERATION in node.attributes:
            found += self._cut_in(node.graph)[1](value)
        return found


def _cut_neighbours(graph: ge.Graph) -> tuple[Neighbours, Neighbours]:
    aliases = cut_aliases(graph.nodes)
    return by_source(aliases), by_target(aliases)


def _aliases_at(node: ge.Node) -> _AtNode:
    if is_plain_kernel(node):
        return _NO_ALIASES
    found = _AtNode({}, {}, {})
    inner = held_nodes(node)
    for maker in node, *(n for n in inner if isinstance(n, ge.Data | ge.NetOutput)):
        for alias in aliases_of(maker, effects_of(maker)):
            found.by_target.setdefault(alias.target, []).append(alias)
            if alias.is_loop_state:
                found.loop_state.setdefault(alias.source, []).append(alias)
            elif alias.node is node:
                found.by_port.setdefault(alias.port, []).append(alias)
    return found


def _current(aliases: Iterable[Alias]) -> list[Alias]:
    """The aliases with the sources that their edges have by now."""
    found: list[Alias] = []
    for alias in aliases:
        source = alias.source if alias.is_loop_state else alias.node.input(alias.port)
        if source and alias.target.owner.parent is not None:
            is_same = source is alias.source
            found.append(alias if is_same else alias._replace(source=source))
    return found
