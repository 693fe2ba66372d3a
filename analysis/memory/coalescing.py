"""Decides which copies can go, as a register allocator coalesces moves."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, partial

from xdsl.ir import OpResult

from xdsl_ge.analysis.memory import interference
from xdsl_ge.analysis.memory.barriers import has_one_guard, ordering_outputs
from xdsl_ge.analysis.memory.buffers import Buffer
from xdsl_ge.analysis.memory.chains import typed_name
from xdsl_ge.analysis.memory.groups import Groups
from xdsl_ge.analysis.memory.interference import InterferenceQuery, Lifetime
from xdsl_ge.analysis.memory.lifetimes import (
    Lifetimes,
    lifetimes_by_buffer,
    variable_uses,
    writers_by_graph,
)
from xdsl_ge.analysis.memory.model import Memory
from xdsl_ge.analysis.memory.needs import Screening, source_of
from xdsl_ge.analysis.memory.schedule import Schedule, is_copy
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.marks import STREAM_LABEL
from xdsl_ge.dialects.ge.traits import must_stay

_ORDERING = (
    "it orders the nodes around it, and without that a write could come too soon"
)


def _other_purpose(copy: ge.Node) -> str | None:
    """Why a copy stays, whatever the model says of its buffers."""
    if copy.acts_as(ge.MemcpyAddrAsync):
        return "it looks its addresses up on each run"
    if copy.acts_as(ge.TensorMove):
        return "it is the model's own, and may serve an op that we do not know"
    if STREAM_LABEL in copy.attributes:
        return "it has a stream label"
    if copy.absent_ports:
        return "it has an absent input"
    if copy.control is not None or copy.control_inputs:
        return "it has control edges"
    return must_stay(copy)


def _other_purpose_of(output: OpResult) -> str | None:
    """The same for one of the values that a copy gives."""
    copy, given = ge.producer(output), ge.Descriptor.of(source_of(output).type).stored
    if given != ge.Descriptor.of(output.type).stored:
        return "its output has another type than its input"
    if copy.input_desc(output.index).stored != given:
        return "it reads its input as another type"
    if not output.uses and copy.graph.net_output is None:
        return "the graph has no NetOutput, so it may be a result"
    for node, _ in ge.consumers(output):
        if node.acts_as(ge.Merge, ge.FixedAddressOp):
            return f"it feeds {typed_name(node)}"
    return None


def reasons_to_keep(
    root: ge.Graph, zero_copy: bool = True
) -> dict[OpResult, str | None]:
    """For each output of each copy, why it stays. All those with None can go."""
    reasons: dict[OpResult, str | None] = {}
    for copy in root.all_nodes():
        if is_copy(copy):
            reason = _other_purpose(copy)
            reasons.update((o, reason or _other_purpose_of(o)) for o in copy.outputs)
    if candidates := [output for output, reason in reasons.items() if not reason]:
        reasons.update(needed_copies(Memory(root, zero_copy=zero_copy), candidates))
    return reasons


def needed_copies(memory: Memory, outputs: Sequence[OpResult]) -> dict[OpResult, str]:
    """
    Those outputs of copies that must stay, each with the reason. The others can all go
    together. Inner graphs have the first choice, since their copies may run many times.
    """
    needed: dict[OpResult, str] = {}
    by_graph: dict[ge.Graph, list[OpResult]] = defaultdict(list)
    screening = Screening(memory)
    for output in outputs:
        if reason := _out_of_reach(memory, output) or screening.reason(output):
            needed[output] = reason
        else:
            by_graph[memory.graph_of[ge.producer(output)]].append(output)
    if candidates := [output for some in by_graph.values() for output in some]:
        coalescer = _Coalescer(Groups(memory, candidates))
        for graph in reversed(memory.nodes):
            coalescer.decide(graph, by_graph.get(graph, []))
        needed.update(coalescer.needed)
    return needed


def _out_of_reach(memory: Memory, output: OpResult) -> str | None:
    buffers = memory.buffers.of[source_of(output)], memory.buffers.of[output]
    if not memory.unchecked_buffers.isdisjoint(buffers):
        return "its memory is assigned at run time"
    if not memory.variable_buffers.isdisjoint(buffers):
        return "it reads a variable, which may change"
    if not memory.buffers.sliced.isdisjoint(buffers):
        return "it reads or fills a buffer that an op without a task has cut in slices"
    return None


class _Coalescer:
    def __init__(self, groups: Groups) -> None:
        self.groups, self.memory = groups, groups.memory
        self.needed: dict[OpResult, str] = {}

    def decide(self, graph: ge.Graph, outputs: Sequence[OpResult]) -> None:
        shared: list[OpResult] = []
        for output in outputs:
            if ge.producer(output).output_count > 1:
                shared.append(output)
            else:
                self._try(output)
                self.groups.commit()
        if shared:
            self._decide_shared(graph, shared)

    def _try(self, output: OpResult) -> bool:
        if reason := self.groups.remove(output):
            self.needed[output] = reason
        else:
            self.needed.pop(output, None)
        return reason is None

    def _decide_shared(self, graph: ge.Graph, outputs: list[OpResult]) -> None:
        """
        A copy of several values also holds each back until all are there. Dropping one
        weakens the order, so the graph is checked anew: for all at once if that works,
        and otherwise by halves.
        """
        groups, schedule = self.groups, self.memory.schedule(graph)
        if graph in groups.unsound or schedule.is_cyclic:
            reason = "it orders other nodes, in a graph that already has a conflict"
            self.needed.update(dict.fromkeys(outputs, reason))
            return
        copies = {ge.producer(output) for output in outputs}
        gates = {copy for copy in copies if not has_one_guard(copy, schedule)}
        for output in outputs:
            if output.op in gates:
                self.needed[output] = "it is dead whenever one of its other inputs is"
        unordered = self._count_unordered(graph, schedule)
        batches = [[output for output in outputs if output.op not in gates]]
        while batches:
            batch = batches.pop()
            if not sum(map(self._try, batch)):
                continue
            weaker = schedule.without(groups.removed)
            is_sound = groups.load(graph, weaker)
            if is_sound and self._count_unordered(graph, weaker) == unordered:
                groups.commit()
                continue
            groups.undo()
            blamed = set(batch) if len(batch) == 1 else self._ordering(graph, batch)
            self.needed.update(dict.fromkeys(blamed, _ORDERING))
            if rest := [output for output in batch if output not in blamed]:
                batches += rest[len(rest) // 2 :], rest[: len(rest) // 2]

    def _ordering(self, graph: ge.Graph, batch: list[OpResult]) -> set[OpResult]:
        """Some of a batch that cannot go, found at once rather than by halves."""
        of, removed = self.memory.buffers.of, self.groups.removed
        group = self.groups.group
        copies = dict.fromkeys(map(ge.producer, batch))
        outputs = [o for copy in copies for o in copy.outputs if o not in removed]
        lifetimes: dict[Buffer, list[Lifetime]] = {group(of[o]): [] for o in outputs}
        found = Lifetimes(self.memory, graph, lambda b: group(b) in lifetimes, removed)
        for lifetime in found.all:
            lifetimes[group(of[lifetime.value])].append(lifetime)
        schedule = self.memory.schedule(graph).without(removed)
        overwritten = {output: lifetimes[group(of[output])] for output in outputs}
        return set(ordering_outputs(schedule, overwritten)).intersection(batch)

    @cached_property
    def _other_queries(self) -> dict[ge.Graph, list[InterferenceQuery]]:
        """For the buffers that no group holds, but that rely on the order too."""
        memory = self.memory
        queries: dict[ge.Graph, list[InterferenceQuery]] = defaultdict(list)
        sliced = memory.buffers.sliced
        in_slices = cache(partial(lifetimes_by_buffer, memory, buffers=sliced))
        for buffer in memory.variable_buffers | sliced:
            uses, is_sliced = variable_uses(memory, buffer), buffer in sliced
            for graph, writers in writers_by_graph(memory, buffer.writes).items():
                spans = uses[graph] + (in_slices(graph)[buffer] if is_sliced else [])
                queries[graph].append(InterferenceQuery(list(writers), spans))
        return queries

    def _count_unordered(self, graph: ge.Graph, schedule: Schedule) -> int:
        """How many pairs of a write and a use of those buffers have no order."""
        queries = self._other_queries.get(graph, [])
        overlaps = interference.find_overlaps(schedule, queries)
        return sum(overlap.bits.bit_count() for overlap in overlaps)
