"""How long each value of a graph needs its buffer, and which nodes write that."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple, cast

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.memory.buffers import Buffer, Write
from xdsl_ge.analysis.memory.effects import Effects, Role
from xdsl_ge.analysis.memory.guards import ALWAYS
from xdsl_ge.analysis.memory.model import Memory, keeps_reference
from xdsl_ge.analysis.memory.overlap import Lifetime
from xdsl_ge.analysis.memory.schedule import BOUNDARY
from xdsl_ge.dialects import ge

Writers = dict[ge.Node, Write]
"""Nodes of one graph, each with a write of its own or of a node in its subgraphs."""

_VIEWS = (Role.RESHAPE, Role.SWITCH, Role.ENTER, Role.NEXT_ITERATION)


def writers_by_graph(
    memory: Memory, writes: Iterable[Write]
) -> dict[ge.Graph, Writers]:
    found: dict[ge.Graph, Writers] = defaultdict(dict)
    for write in writes:
        for graph, node in memory.enclosing(write.node):
            if found[graph].setdefault(node, write) is not write:
                break
    return found


class _Origin(NamedTuple):
    value: SSAValue
    start: int


class Lifetimes:
    """
    The lifetimes in one graph. A value lives from its producer to each of its readers,
    seen through the ops that only pass it on. Where it is handed to a merge, a subgraph
    or a loop's Exit its life ends, and that of the value on the other side begins.
    """

    def __init__(
        self,
        memory: Memory,
        graph: ge.Graph,
        is_wanted: Callable[[Buffer], bool],
        removed: Container[SSAValue] = (),
    ) -> None:
        """The outputs of copies in `removed` are taken for their inputs."""
        self._memory, self._is_wanted, self._removed = memory, is_wanted, removed
        self._schedule = memory.schedule(graph)
        self._origins: dict[SSAValue, _Origin] = {}
        self.all: list[Lifetime] = []
        self.copied: dict[SSAValue, Lifetime] = {}
        """For an output of a copy, the lifetime that the copy's read puts an end to."""
        for node in self._schedule.sorted_nodes():
            effects = memory.effects[node]
            if node.operand_values:
                self._use_inputs(node, effects)
            self._define_outputs(node, effects.role)
        self._keep_to_the_end(graph)

    def _define_outputs(self, node: ge.Node, role: Role) -> None:
        memory, schedule = self._memory, self._schedule
        step = schedule.step[node]
        for value in node.outputs:
            if not self._is_wanted(memory.buffers.of[value]) or value in memory.empty:
                continue
            if value in memory.references and value not in memory.snapshots:
                continue
            source = None
            if role in _VIEWS or value in self._removed:
                source = node.input(0 if role in _VIEWS else value.index)
            origin = source and self._origins.get(source)
            origin = origin or _Origin(value, self._start(node, role))
            self._origins[value] = origin
            guard = schedule.guard(node)
            if role is Role.CALL or role is Role.WHILE:
                # The subgraphs use the buffer, even if nothing reads it afterwards.
                self.all.append(Lifetime(value, node, step, step, guard))
            elif self._outlives_iteration(value, role):
                end = schedule.frame(node).end
                self.all.append(Lifetime(origin.value, node, origin.start, end, guard))

    def _start(self, node: ge.Node, role: Role) -> int:
        if role in (Role.DATA, Role.CONSTANT):
            return BOUNDARY
        if node in self._schedule.back_edges and node.control_inputs:
            # What the merge waits for runs after the last iteration gave it its value.
            return BOUNDARY
        return self._schedule.step[node]

    def _outlives_iteration(self, value: SSAValue, role: Role) -> bool:
        if role is Role.ENTER:
            return ge.producer(value).is_marked("is_constant")
        schedule = self._schedule
        return role is Role.NEXT_ITERATION and not any(
            len(schedule.back_edges.get(node, ())) > 1 and schedule.live_together(node)
            for node, _ in ge.consumers(value)
        )

    def _use_inputs(self, node: ge.Node, effects: Effects) -> None:
        origins, schedule, role = self._origins, self._schedule, effects.role
        if role is Role.VARIABLE or origins.keys().isdisjoint(node.operand_values):
            return
        step = schedule.step[node]
        end = BOUNDARY if role is Role.OUTPUT else step
        skipped = {0} if role in _VIEWS else set(schedule.back_edges.get(node, ()))
        declared = set(effects.declared_ports) if effects.fresh else None
        # Which of its live inputs such a merge gives is open, and no copy settles it.
        is_ambiguous = role is Role.MERGE and schedule.live_together(node)
        is_copy = isinstance(node, ge.Copy)
        for port, value in node.connected_inputs():
            if port in skipped or (origin := origins.get(value)) is None:
                continue
            if is_copy and node.results[port] in self._removed:
                continue
            lifetime = Lifetime(
                origin.value,
                node,
                step if is_ambiguous else origin.start,
                end,
                schedule.guard(value if role in (Role.MERGE, Role.EXIT) else node),
                declared is None or port in declared,
            )
            self.all.append(lifetime)
            if is_copy:
                self.copied[node.results[port]] = lifetime

    def _keep_to_the_end(self, graph: ge.Graph) -> None:
        memory, holder = self._memory, graph.holder
        if isinstance(holder, ge.While):
            # The condition must leave every loop value as it is, and the body each one
            # that it does not return.
            returned: set[int | None] = set()
            if graph is holder.body and isinstance(
                end := graph.net_output, ge.NetOutput
            ):
                returned.update(end.parent_index(p) for p, _ in end.connected_inputs())
            for port, value in holder.connected_inputs():
                if port in returned or not self._is_wanted(memory.buffers.of[value]):
                    continue
                if value not in memory.references and value not in memory.empty:
                    self.all.append(Lifetime(value, holder, BOUNDARY, BOUNDARY, ALWAYS))
        elif holder is None and graph.net_output is None:
            listed = set(graph.listed("output"))
            for value, origin in self._origins.items():
                node = ge.producer(value)
                if (node.node_name, str(cast(OpResult, value).index)) in listed:
                    guard = self._schedule.guard(value)
                    self.all.append(
                        Lifetime(origin.value, node, origin.start, BOUNDARY, guard)
                    )


def variable_uses(memory: Memory, buffer: Buffer) -> dict[ge.Graph, list[Lifetime]]:
    """An instant for each use of a variable, with which every write must be ordered."""
    if buffer not in memory.variable_buffers:
        return {}
    passing = {
        (link.node, link.port)
        for link in buffer.links
        if keeps_reference(link) and not memory.effects[link.node].in_place
    }
    found: dict[ge.Graph, list[Lifetime]] = defaultdict(list)
    seen: set[ge.Node] = set()
    for value, user in _readers(memory, buffer, passing):
        for graph, node in memory.enclosing(user):
            is_merge = memory.effects[node].role is Role.MERGE
            if node in seen and not is_merge:
                break
            seen.add(node)
            schedule = memory.schedule(graph)
            step, guard = (
                schedule.step[node],
                schedule.guard(value if is_merge else node),
            )
            found[graph].append(Lifetime(value, user, step, step, guard))
    return found


def _readers(
    memory: Memory, buffer: Buffer, passing: Container[tuple[ge.Node, int]]
) -> Iterator[tuple[SSAValue, ge.Node]]:
    for value in filter(memory.references.__contains__, buffer.values):
        for node, port in ge.consumers(value):
            effects = memory.effects[node]
            if effects.role is Role.OUTPUT and memory.graph_of[node] is memory.root:
                continue  # The root outputs are read last.
            if effects.role is Role.VARIABLE:
                continue
            if port in effects.reads or (node, port) not in passing:
                yield value, node
