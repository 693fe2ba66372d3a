"""All that the model knows of a root graph, short of the conflicts themselves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from xdsl.ir import SSAValue

from xdsl_ge.analysis.memory.buffers import (
    Buffer,
    Buffers,
    Home,
    Link,
    Sharing,
    variable_name,
)
from xdsl_ge.analysis.memory.effects import Effects, Role, is_continuous, role_of
from xdsl_ge.analysis.memory.schedule import Schedule
from xdsl_ge.dialects import ge

STREAM_OPS = (ge.StreamMerge, ge.StreamSwitch, ge.StreamSwitchN)

_PLACING_KEYS = frozenset(
    """
    continuous_input _no_padding_continuous_input is_atomic_node
    continuous_output _no_padding_continuous_output
    """.split()
)


class Demand(NamedTuple):
    """What `node` asks of the buffer of `value`, its input `port` or else an output."""

    kind: Literal["continuous", "atomic", "fixed address"]
    node: ge.Node
    value: SSAValue
    port: int | None = None


class Memory:
    """
    The buffers of a root graph, less the homes and writes of empty tensors, which never
    conflict. It describes the graph as it was, so make a new one after an edit.
    """

    def __init__(self, root: ge.Graph, *, zero_copy: bool = True) -> None:
        self.root, self.zero_copy = root, zero_copy
        self.buffers = Buffers(root)
        self.effects = self.buffers.effects
        self.nodes: dict[ge.Graph, list[ge.Node]] = {}
        """The nodes of each graph, with the outer graphs first."""
        self.graph_of: dict[ge.Node, ge.Graph] = {}
        self.demands: dict[Buffer, list[Demand]] = defaultdict(list)
        self.empty: set[SSAValue] = set()
        self.unchecked: dict[ge.Graph | ge.Node, str] = {}
        """The parts that the model does not cover, and why."""
        self.unchecked_buffers: set[Buffer] = set()
        self.references: set[SSAValue] = set()
        """The values that stand for a variable, which is read when they are."""
        self.snapshots: dict[SSAValue, Link] = {}
        """The values that keep an earlier reading of a variable, and where it was."""
        self._schedules: dict[ge.Graph, Schedule] = {}

        unknown = self._read_sizes()
        self._survey(root, unknown)
        for buffer in {self.buffers.of[value] for value in self.empty}:
            buffer.homes = [h for h in buffer.homes if h.value not in self.empty]
            buffer.writes = [w for w in buffer.writes if w.value not in self.empty]
        self.checked = [b for b in self.buffers if b not in self.unchecked_buffers]
        self.variable_buffers = {
            buffer
            for buffer in self.buffers
            if buffer.homes and any(home.kind == "variable" for home in buffer.homes)
        }
        for buffer in self.variable_buffers:
            self._follow_variables(buffer)

    def schedule(self, graph: ge.Graph) -> Schedule:
        if (found := self._schedules.get(graph)) is None:
            found = Schedule(self.nodes[graph], self.effects, self.references)
            self._schedules[graph] = found
        return found

    def enclosing(self, node: ge.Node) -> Iterator[tuple[ge.Graph, ge.Node]]:
        """The node in its graph, then each node that holds it, outwards."""
        while True:
            graph = self.graph_of[node]
            yield graph, node
            if (holder := graph.holder) is None or graph is self.root:
                return
            node = holder

    def _read_sizes(self) -> set[SSAValue]:
        """Notes the empty values, and gives those of unknown size."""
        least: dict[int, int] = {}
        unknown: set[SSAValue] = set()
        for value in self.buffers.of:
            # Hashing a type is slow, and equal types are nearly always one object.
            if (key := id(value.type)) not in least:
                shape = ge.Descriptor.of(value.type).shape
                least[key] = 0 if 0 in shape else min(shape, default=1)
            if least[key] == 0:
                self.empty.add(value)
            elif least[key] < 0:
                unknown.add(value)
        return unknown

    def _survey(self, graph: ge.Graph, unknown: set[SSAValue]) -> bool:
        """Takes stock of a graph and those below. Tells if they have unknown shapes."""
        nodes = self.nodes[graph] = graph.nodes
        self.graph_of.update(dict.fromkeys(nodes, graph))
        if graph.is_flagged_unknown:
            self.unchecked[graph] = "it is flagged unknown"
            self._skip(nodes)
        has_unknown = False
        for node in nodes:
            is_unknown = bool(unknown) and not unknown.isdisjoint(node.results)
            for subgraph in node.subgraphs if node.regions else ():
                is_unknown |= self._survey(subgraph, unknown)
            if is_unknown and isinstance(node, ge.While):
                self.unchecked[node] = "it has unknown shapes"
                self._skip([node, *(n for g in node.subgraphs for n in self.nodes[g])])
            has_unknown |= is_unknown
            if isinstance(node, STREAM_OPS) or not _PLACING_KEYS.isdisjoint(
                node.attributes
            ):
                for demand in self._demands_of(node, self.effects[node]):
                    if demand.value not in self.empty:
                        self.demands[self.buffers.of[demand.value]].append(demand)
        return has_unknown

    def _skip(self, nodes: Iterable[ge.Node]) -> None:
        of = self.buffers.of
        self.unchecked_buffers.update(of[v] for node in nodes for v in node.outputs)

    def _demands_of(self, node: ge.Node, effects: Effects) -> Iterator[Demand]:
        if isinstance(node, STREAM_OPS) and self.zero_copy:
            for port, value in node.connected_inputs():
                yield Demand("fixed address", node, value, port)
        if effects.role is not Role.COMPUTE:
            return
        if is_continuous(node, "input"):
            for port, value in node.connected_inputs():
                yield Demand("continuous", node, value, port)
        if is_continuous(node, "output"):
            yield from (Demand("continuous", node, value) for value in node.outputs)
        atomic = node.get("atomic_output_index")
        if node.is_marked("is_atomic_node") and isinstance(atomic, tuple):
            listed = set(atomic)
            outputs = (value for value in node.outputs if value.index in listed)
            yield from (Demand("atomic", node, value) for value in outputs)

    def _follow_variables(self, buffer: Buffer) -> None:
        starts = [home.value for home in buffer.homes if home.kind == "variable"]
        references = reachable(starts, buffer.links, keeps_reference)
        self.references.update(references)
        readings = {
            link.target: link
            for link in buffer.links
            if link.source in references and not keeps_reference(link)
        }
        for value, start in reachable(readings, buffer.links).items():
            self.snapshots[value] = readings[start]


def keeps_reference(link: Link) -> bool:
    """Whether a variable stays one across a link. Otherwise it is read there."""
    match link.why:
        case Sharing.MERGE:
            return link.node.acts_as(ge.RefMerge)
        case Sharing.RESULT:
            return isinstance(link.node.graph.holder, ge.While)
        case Sharing.PASSED:
            return role_of(link.node) is not Role.RESHAPE
        case _:
            return True


def reachable(
    starts: Iterable[SSAValue],
    links: Iterable[Link],
    follows: Callable[[Link], bool] = lambda _: True,
    *,
    backwards: bool = False,
) -> dict[SSAValue, SSAValue]:
    """The values that the starts flow into, each with a start that does."""
    onward: dict[SSAValue, list[SSAValue]] = defaultdict(list)
    for link in filter(follows, links):
        if backwards:
            onward[link.target].append(link.source)
        else:
            onward[link.source].append(link.target)
    found = {value: value for value in starts}
    queue = list(found)
    for value in queue:
        for target in onward.get(value, ()):
            if target not in found:
                found[target] = found[value]
                queue.append(target)
    return found


def is_contested(buffer: Buffer) -> bool:
    """Whether one content of the buffer may replace another."""
    if len(buffer.writes) != 1:
        return bool(buffer.writes)
    return buffer.writes[0].is_declared or any(h.kind != "output" for h in buffer.homes)


def boundary_graphs(buffer: Buffer) -> dict[ge.Graph, SSAValue]:
    """The subgraphs that have the buffer as an argument or a result, and as which."""
    found: dict[ge.Graph, SSAValue] = {}
    for link in buffer.links:
        if link.why is Sharing.ARGUMENT:
            found.setdefault(ge.producer(link.target).graph, link.target)
        elif link.why is Sharing.RESULT:
            found.setdefault(link.node.graph, link.target)
    return found


def distinct_homes(homes: Iterable[Home]) -> list[Home]:
    """
    The homes that need a place each, in an order that edits elsewhere do not change.
    The root outputs are one home, and a variable may be among them.
    """
    found: dict[tuple[int, str, str], Home] = {}
    for home in homes:
        node = home.node
        match home.kind:
            case "variable":
                key = 0, variable_name(node), ""
            case "input":
                key = 1, node.node_name, ""
            case "constant":
                key = 2, node.node_name, node.graph.graph_name
            case "output":
                key = 3, "", ""
        found.setdefault(key, home)
    ordered = [found[key] for key in sorted(found)]
    if ordered and ordered[0].kind == "variable" and ordered[-1].kind == "output":
        ordered.pop()
    return ordered
