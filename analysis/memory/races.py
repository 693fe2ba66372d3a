"""The conflicts that come of the order in which nodes may run."""

from collections import defaultdict
from collections.abc import Iterator

from xdsl.ir import SSAValue

from xdsl_ge.analysis.aliasing.aliases import written_values
from xdsl_ge.analysis.bitsets import set_bits
from xdsl_ge.analysis.memory import cures, interference
from xdsl_ge.analysis.memory.buffers import Buffer, Write
from xdsl_ge.analysis.memory.chains import typed_name, value_name
from xdsl_ge.analysis.memory.findings import Conflict, make_conflict
from xdsl_ge.analysis.memory.interference import InterferenceQuery, Lifetime
from xdsl_ge.analysis.memory.lifetimes import (
    Writers,
    lifetimes_by_buffer,
    variable_uses,
    writers_by_graph,
)
from xdsl_ge.analysis.memory.model import Memory
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import quote


def ambiguous_merges(memory: Memory) -> Iterator[Conflict]:
    for node, effects in memory.effects.items():
        if effects.reads or not node.acts_as(ge.AnyMerge):
            continue
        if memory.empty.issuperset(node.data_operands):
            continue
        if memory.buffers.of[node.results[0]] in memory.unchecked_buffers:
            continue
        schedule = memory.schedule(memory.graph_of[node])
        if not schedule.is_cyclic and (ports := schedule.live_together(node)):
            what = f"inputs {ports[0]} and {ports[1]} may be live together"
            yield make_conflict("ambiguous", node, what)


class Races:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self._reported: set[Write] = set()

    def find(self, reused: list[Buffer]) -> list[Conflict]:
        """Each write to these buffers is reported once, as ambiguous if it is that."""
        return [*self._unordered_assignments(reused), *self._overwritten(reused)]

    def _unordered_assignments(self, reused: list[Buffer]) -> Iterator[Conflict]:
        memory = self.memory
        work: dict[ge.Graph, list[tuple[Writers, list[Lifetime]]]] = defaultdict(list)
        for buffer in filter(memory.variable_buffers.__contains__, reused):
            uses = variable_uses(memory, buffer)
            writes = memory.variable_writes(buffer)
            for graph, writers in writers_by_graph(memory, writes).items():
                work[graph].append((writers, uses[graph]))
        for graph, queries in work.items():
            for write, use in self._overlaps(graph, queries):
                places = memory.buffers.of[write.value].locations
                name = next(quote(place.name) for place in places if place.is_mutable)
                what = (
                    f"it writes variable {name}, and no edge "
                    f"says whether before or after {typed_name(use.reader)} uses it"
                )
                yield make_conflict("ambiguous", write.node, what)

    def _overwritten(self, reused: list[Buffer]) -> Iterator[Conflict]:
        memory = self.memory
        work: dict[ge.Graph, dict[Buffer, Writers]] = defaultdict(dict)
        for buffer in reused:
            yield from self._written_twice(buffer)
            for graph, writers in writers_by_graph(memory, buffer.writes).items():
                work[graph][buffer] = writers
        # Inner graphs go first, since they name the very node that loses its input.
        for graph in reversed(memory.nodes):
            if not (wanted := work.get(graph)):
                continue
            if memory.schedule(graph).is_cyclic:
                what = "it has a cycle that is no loop, so its nodes have no order"
                yield make_conflict("unchecked", graph, what)
                continue
            lifetimes = lifetimes_by_buffer(memory, graph, wanted)
            queries = [(wanted[buffer], lifetimes[buffer]) for buffer in wanted]
            for write, lifetime in self._overlaps(graph, queries):
                yield self._overwrite(write, lifetime.value, _say_need(write, lifetime))

    def _written_twice(self, buffer: Buffer) -> Iterator[Conflict]:
        by_node: dict[ge.Node, list[Write]] = defaultdict(list)
        for write in buffer.writes:
            (writes := by_node[write.node]).append(write)
            if len(writes) == 1:
                continue
            earlier = next(w for w in writes if self._may_overlap(w, write.value))
            if earlier is not write and earlier not in self._reported:
                self._reported.update((earlier, write))
                what = "it puts two of its results in one buffer"
                yield self._overwrite(write, earlier.value, what)

    def _may_overlap(self, write: Write, value: SSAValue) -> bool:
        buffers = self.memory.buffers
        return not (buffers.sliced and buffers.are_disjoint(write.value, value))

    def _overwrite(self, write: Write, value: SSAValue, what: str) -> Conflict:
        chain = self.memory.chains(value).between(value, write.value)
        cure = cures.cure_for_overwrite(chain)
        return make_conflict("overwritten", write.node, what, chain=chain, cure=cure)

    def _overlaps(
        self, graph: ge.Graph, work: list[tuple[Writers, list[Lifetime]]]
    ) -> Iterator[tuple[Write, Lifetime]]:
        """Each write that falls within a lifetime, with the first such lifetime."""
        schedule = self.memory.schedule(graph)
        if schedule.is_cyclic:
            return
        queries = [InterferenceQuery(list(nodes), spans) for nodes, spans in work]
        seen: dict[tuple[int, int], int] = defaultdict(int)
        # A write may miss one lifetime's slice, and hit that of the next.
        once = not self.memory.buffers.sliced
        overlaps = interference.find_overlaps(schedule, queries, once=once)
        for index, number, first, bits in overlaps:
            writers, lifetime = queries[index].writers, queries[index].lifetimes[number]
            for bit in set_bits(bits & ~seen[index, first]):
                write = work[index][0][writer := writers[first + bit]]
                # A node that holds subgraphs stands for all the writes in them.
                if writer is write.node and self._misses(writer, lifetime.value):
                    continue
                seen[index, first] |= 1 << bit
                if write not in self._reported:
                    self._reported.add(write)
                    yield write, lifetime

    def _misses(self, node: ge.Node, value: SSAValue) -> bool:
        """Whether all that the node writes in a value's buffer lies in other slices."""
        buffers = self.memory.buffers
        if (buffer := buffers.of[value]) not in buffers.sliced:
            return False
        effects = self.memory.effects[node]
        written = written_values(node, effects)
        written += (node.results[output] for output in effects.fresh)
        return all(
            buffers.of[w] is not buffer or buffers.are_disjoint(w, value)
            for w in written
        )


def _say_need(write: Write, lifetime: Lifetime) -> str:
    value, reader = value_name(lifetime.value), lifetime.reader
    if reader is write.node:
        return f"it writes over {value} while it reads it"
    return f"it may write over {value} before {typed_name(reader)} is done with it"
