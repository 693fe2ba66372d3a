"""How long each value of a graph needs its buffer, and which nodes write that."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple, cast

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.memory.buffers import Buffer, Write
from xdsl_ge.analysis.memory.guards import ALWAYS
from xdsl_ge.analysis.memory.interference import Lifetime
from xdsl_ge.analysis.memory.model import Memory
from xdsl_ge.analysis.memory.schedule import BOUNDARY, is_copy, reads_singly
from xdsl_ge.analysis.subgraphs import results_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.effects import Effects, is_call

Writers = dict[ge.Node, Write]
"""Nodes of one graph, each with a write of its own or of a node in its subgraphs."""


def _continues_lifetime(node: ge.Node, effects: Effects) -> bool:
    """Whether its outputs are input 0 under another name. An Exit's is a new value."""
    return bool(effects.forwards) and not node.acts_as(ge.Exit)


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
            self._define_outputs(node, effects)
        self._keep_to_the_end(graph)

    def _define_outputs(self, node: ge.Node, effects: Effects) -> None:
        memory, schedule = self._memory, self._schedule
        step = schedule.step[node]
        for value in node.outputs:
            if not self._is_wanted(memory.buffers.of[value]) or value in memory.empty:
                continue
            if memory.is_variable(value):
                continue
            source = None
            if value in self._removed:
                source = node.input(value.index)
            elif _continues_lifetime(node, effects):
                source = node.input(0)
            origin = source and self._origins.get(source)
            origin = origin or _Origin(value, self._start(node, effects))
            self._origins[value] = origin
            guard = schedule.guard(node)
            if is_call(node):
                # The subgraphs use the buffer, even if nothing reads it afterwards.
                self.all.append(Lifetime(value, node, step, step, guard))
            elif effects.forwards and self._outlives_iteration(value):
                end = schedule.iteration_end(node)
                self.all.append(Lifetime(origin.value, node, origin.start, end, guard))

    def _start(self, node: ge.Node, effects: Effects) -> int:
        if not effects.fresh and node.acts_as(ge.Data, ge.AnyConst):
            return BOUNDARY
        if node in self._schedule.back_edges and node.control_inputs:
            # What the merge waits for may run after the last iteration gave it its
            # value. Only what comes before the loop surely does not.
            sources = map(ge.producer, node.data_operands)
            firsts = [n for n in sources if not n.acts_as(ge.NextIteration)]
            is_entered = len(firsts) == 1 and firsts[0].acts_as(ge.Enter)
            return self._schedule.step[firsts[0]] if is_entered else BOUNDARY
        return self._schedule.step[node]

    def _outlives_iteration(self, value: SSAValue) -> bool:
        if (source := ge.producer(value)).acts_as(ge.Enter):
            return source.is_marked("is_constant")
        schedule = self._schedule
        return source.acts_as(ge.NextIteration) and not any(
            len(schedule.back_edges.get(node, ())) > 1 and schedule.live_together(node)
            for node, _ in ge.consumers(value)
        )

    def _use_inputs(self, node: ge.Node, effects: Effects) -> None:
        origins, schedule = self._origins, self._schedule
        reads_none = origins.keys().isdisjoint(node.operand_values)
        if reads_none or isinstance(node, ge.Variable | ge.RefData):
            return
        step = schedule.step[node]
        end = BOUNDARY if isinstance(node, ge.NetOutput) else step
        skipped = set(schedule.back_edges.get(node, ()))
        if _continues_lifetime(node, effects):
            skipped.add(0)
        declared = set(effects.declared_ports) if effects.fresh else None
        is_merge = node.acts_as(ge.AnyMerge)
        # Which of its live inputs such a merge gives is open, and no copy settles it.
        is_ambiguous = is_merge and schedule.live_together(node)
        copies = is_copy(node)
        for port, value in node.connected_inputs():
            if port in skipped or (origin := origins.get(value)) is None:
                continue
            if copies and node.results[port] in self._removed:
                continue
            start = step if is_ambiguous else origin.start
            guard = schedule.read_guard(node, value)
            may_write = declared is None or port in declared
            lifetime = Lifetime(origin.value, node, start, end, guard, may_write)
            self.all.append(lifetime)
            if copies:
                self.copied[node.results[port]] = lifetime

    def _keep_to_the_end(self, graph: ge.Graph) -> None:
        memory, holder = self._memory, graph.holder
        if holder is not None and holder.acts_as(ge.While):
            # The condition must leave every loop value as it is, and the body each one
            # that it does not return.
            returned = results_of(graph) if graph is holder.subgraphs[-1] else {}
            for port, value in holder.connected_inputs():
                if port in returned or not self._is_wanted(memory.buffers.of[value]):
                    continue
                if value not in memory.references and value not in memory.empty:
                    self.all.append(Lifetime(value, holder, BOUNDARY, BOUNDARY, ALWAYS))
        elif holder is None and graph.net_output is None:
            listed = set(graph.listed("output"))
            for value, (origin, start) in self._origins.items():
                node, guard = ge.producer(value), self._schedule.guard(value)
                if (node.node_name, str(cast(OpResult, value).index)) in listed:
                    self.all.append(Lifetime(origin, node, start, BOUNDARY, guard))


def lifetimes_by_buffer(
    memory: Memory, graph: ge.Graph, buffers: Container[Buffer]
) -> dict[Buffer, list[Lifetime]]:
    found: dict[Buffer, list[Lifetime]] = defaultdict(list)
    for lifetime in Lifetimes(memory, graph, buffers.__contains__).all:
        found[memory.buffers.of[lifetime.value]].append(lifetime)
    return found


def variable_uses(memory: Memory, buffer: Buffer) -> dict[ge.Graph, list[Lifetime]]:
    """An instant for each use of a variable, with which every write must be ordered."""
    found: dict[ge.Graph, list[Lifetime]] = defaultdict(list)
    seen: set[ge.Node] = set()
    for value, user in _readers(memory, buffer):
        for graph, node in memory.enclosing(user):
            if node in seen and not reads_singly(node):
                break
            seen.add(node)
            schedule = memory.schedule(graph)
            step, guard = schedule.step[node], schedule.read_guard(node, value)
            found[graph].append(Lifetime(value, user, step, step, guard))
    return found


def _readers(memory: Memory, buffer: Buffer) -> Iterator[tuple[SSAValue, ge.Node]]:
    passing = {alias.edge for alias in buffer.aliases if memory.keeps_reference(alias)}
    for value in filter(memory.references.__contains__, buffer.values):
        for node, port in ge.consumers(value):
            effects = memory.effects[node]
            if isinstance(node, ge.NetOutput) and memory.graph_of[node] is memory.root:
                continue  # The root outputs are read last.
            if isinstance(node, ge.Variable | ge.RefData):
                continue
            if is_copy(node) and node.graph.net_output and not node.results[port].uses:
                continue  # It is only there for its control edges.
            if port in effects.reads or (node, port) not in passing:
                yield value, node
