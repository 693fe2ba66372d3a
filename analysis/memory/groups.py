"""
The buffers as they would be without some copies.

Removing a copy joins two buffers. Each buffer has, for each graph, a bit for every node
that writes it and for every node that must not. Two may be joined while those sets stay
apart, so a decision takes time in the smaller buffer and needs no new analysis.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.memory import interference
from xdsl_ge.analysis.memory.buffers import Buffer
from xdsl_ge.analysis.memory.chains import typed_name
from xdsl_ge.analysis.memory.interference import InterferenceQuery, Lifetime
from xdsl_ge.analysis.memory.lifetimes import Lifetimes
from xdsl_ge.analysis.memory.model import Constraint, Memory
from xdsl_ge.analysis.memory.needs import (
    Needs,
    joined_needs,
    needs_of,
    say_spoils,
    source_of,
)
from xdsl_ge.analysis.memory.schedule import Schedule
from xdsl_ge.dialects import ge

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class _Interfering(NamedTuple):
    """The writers that some lifetimes rule out, counted far enough to take one back."""

    once: int = 0
    twice: int = 0

    def plus(self, other: _Interfering) -> _Interfering:
        twice = self.twice | other.twice | (self.once & other.once)
        return _Interfering(self.once | other.once, twice)

    def minus(self, writers: int) -> _Interfering:
        return _Interfering(self.once & ~(writers & ~self.twice), self.twice)


class _InGraph(NamedTuple):
    """A group's part in one graph. The bits number the writers of its family there."""

    writers: int = 0
    interfering: _Interfering = _Interfering()
    is_boundary: bool = False
    placed: Constraint | None = None


_NO_SHARE = _InGraph()


class Groups:
    """
    A *family* is the buffers that would be one if all candidates went, and a *group*
    those that are one by now. Each is named by one of its buffers.
    """

    def __init__(self, memory: Memory, outputs: Sequence[OpResult]) -> None:
        """`outputs` are the candidates: the outputs of copies that might go."""
        self.memory = memory
        self.removed: dict[SSAValue, bool] = {}
        """The candidates that are gone by now."""
        self._journal: list[tuple[dict[Any, Any], Any, Any]] = []
        self._joined_to: dict[Buffer, Buffer] = {}
        self._needs: dict[Buffer, Needs] = {}
        self._shares: dict[Buffer, dict[ge.Graph, _InGraph]] = defaultdict(dict)
        self._write_counts: dict[Buffer, dict[ge.Node, int]] = defaultdict(Counter)
        """The writes of each node to a group, those in its subgraphs included."""
        self._bits: dict[ge.Graph, dict[Buffer, dict[ge.Node, int]]] = defaultdict(dict)
        """The position of each writer's bit, by graph and family."""
        self._writers = defaultdict[tuple[ge.Graph, Buffer], list[ge.Node]](list)
        """The writer that each of those bits stands for."""
        self._written: dict[ge.Graph, list[tuple[ge.Node, Buffer]]] = defaultdict(list)
        self._changes: dict[SSAValue, tuple[int, int]] = {}
        """The writers that a copy's input bars while it stays, and once it goes."""
        self._family: dict[Buffer, Buffer] = {}

        for family in self._families(outputs):
            self._enter_family(family)
        self.unsound = {g for g in self._bits if not self.load(g, memory.schedule(g))}
        """The graphs that have a conflict of order from the start, or no order."""
        self.commit()

    def _families(self, outputs: Sequence[OpResult]) -> list[list[Buffer]]:
        of = self.memory.buffers.of
        neighbours: dict[Buffer, list[Buffer]] = defaultdict(list)
        for output in outputs:
            neighbours[of[output]].append(of[source_of(output)])
            neighbours[of[source_of(output)]].append(of[output])
        families: list[list[Buffer]] = []
        firsts = list(neighbours)
        if any(ge.producer(output).output_count > 1 for output in outputs):
            # Any buffer may rely on the order that a copy of several values gives.
            checked, sliced = self.memory.checked, self.memory.buffers.sliced
            firsts += (b for b in checked if b.is_reused and b not in sliced)
        for first in firsts:
            if first in self._family:
                continue
            self._family[first] = first
            families.append(family := [first])
            for buffer in family:
                for other in neighbours.get(buffer, ()):
                    if other not in self._family:
                        self._family[other] = first
                        family.append(other)
        return families

    def _enter_family(self, family: list[Buffer]) -> None:
        memory = self.memory
        # If no member has two contents, then neither has any group of them.
        needs_order = any(buffer.is_reused for buffer in family)
        for buffer in family:
            shares = self._shares[buffer]
            self._needs[buffer] = needs_of(memory, buffer)
            for graph in buffer.boundary_graphs():
                shares[graph] = _InGraph(is_boundary=True)
            for constraint in memory.constraints.get(buffer, ()):
                if constraint.kind != "fixed address":
                    graph = memory.graph_of[constraint.node]
                    share = shares.get(graph, _NO_SHARE)
                    shares[graph] = share._replace(placed=constraint)
            if needs_order:
                self._enter_writers(buffer, family[0])

    def _enter_writers(self, buffer: Buffer, family: Buffer) -> None:
        counts = self._write_counts[buffer]
        for write in buffer.writes:
            for graph, node in self.memory.enclosing(write.node):
                if node not in counts:
                    self._written[graph].append((node, buffer))
                if node not in (bits := self._bits[graph].setdefault(family, {})):
                    bits[node] = len(bits)
                    self._writers[graph, family].append(node)
                counts[node] += 1

    def group(self, buffer: Buffer) -> Buffer:
        while (other := self._joined_to.get(buffer)) is not None:
            buffer = other
        return buffer

    # Every change of state goes through the journal, so that a trial can be undone.

    def _set(self, table: dict[_Key, _Value], key: _Key, value: _Value) -> None:
        self._journal.append((table, key, table.get(key)))
        table[key] = value

    def commit(self) -> None:
        self._journal.clear()

    def undo(self) -> None:
        """Goes back to the last commit."""
        for table, key, value in reversed(self._journal):
            if value is None:
                del table[key]
            else:
                table[key] = value
        self._journal.clear()

    # The sets of bits

    def load(self, graph: ge.Graph, schedule: Schedule) -> bool:
        """Works out each group's share in a graph. Tells if none has a conflict."""
        bits = self._bits[graph]
        writers: dict[Buffer, int] = defaultdict(int)
        for node, buffer in self._written[graph]:
            group = self.group(buffer)
            if self._write_counts[group][node]:
                writers[group] |= 1 << bits[self._family[buffer]][node]
        if schedule.is_cyclic:
            interfering = dict.fromkeys(writers, _Interfering(-1, -1))
        else:
            interfering = self._load_lifetimes(graph, schedule)
        for group in {*writers, *interfering}:
            shares = self._shares[group]
            old = shares.get(graph, _NO_SHARE)
            new = old._replace(writers=writers[group], interfering=interfering[group])
            self._set(shares, graph, new)
        return not any(writers[group] & interfering[group].once for group in writers)

    def _load_lifetimes(
        self, graph: ge.Graph, schedule: Schedule
    ) -> dict[Buffer, _Interfering]:
        bits, family_of, of = self._bits[graph], self._family, self.memory.buffers.of
        found = Lifetimes(
            self.memory, graph, lambda b: family_of.get(b) in bits, self.removed
        )
        real: dict[Buffer, list[Lifetime]] = {family: [] for family in bits}
        # Without a copy, its output lives from where its input does.
        longer: dict[Buffer, list[Lifetime]] = {family: [] for family in bits}
        for lifetime in found.all:
            family = family_of[of[lifetime.value]]
            real[family].append(lifetime)
            before = found.copied.get(lifetime.value)
            if before is not None and lifetime.start == before.end:
                longer[family].append(lifetime._replace(start=before.start))
        queries = [InterferenceQuery(list(bits[f]), real[f] + longer[f]) for f in bits]

        interfering: dict[Buffer, _Interfering] = defaultdict(_Interfering)
        if_kept = dict.fromkeys(found.copied, 0)
        if_removed = if_kept.copy()
        ended_by = {id(lifetime): output for output, lifetime in found.copied.items()}
        real_counts = list(map(len, real.values()))
        overlaps = interference.find_overlaps(schedule, queries)
        for query, index, first, overlap in overlaps:
            lifetime, writers = queries[query].lifetimes[index], overlap << first
            if index >= real_counts[query]:
                if_removed[lifetime.value] |= writers
                continue
            group = self.group(of[lifetime.value])
            interfering[group] = interfering[group].plus(_Interfering(writers))
            if (output := ended_by.get(id(lifetime))) is not None:
                if_kept[output] |= writers
        for output in found.copied:
            self._set(self._changes, output, (if_kept[output], if_removed[output]))
        return interfering

    # Joining

    def remove(self, output: OpResult) -> str | None:
        """Joins the two sides of a copy's output, or gives the reason against it."""
        of = self.memory.buffers.of
        source, target = self.group(of[source_of(output)]), self.group(of[output])
        if source is target:
            return "its input and output already share a buffer"
        is_empty = output in self.memory.empty
        needs = joined_needs(self._needs[source], self._needs[target], is_empty)
        if isinstance(needs, str):
            return f"without it, {needs}"
        shares = self._joined_shares(output, source, target)
        if isinstance(shares, str):
            return f"without it, {shares}"

        self._set(self.removed, output, True)
        if counts := self._write_counts[target]:
            for _, node in self._undone_writes(output):
                self._set(counts, node, counts[node] - 1)
        small, large = self._by_size(source, target)
        self._set(self._joined_to, small, large)
        self._set(self._needs, large, needs)
        for graph, share in shares.items():
            self._set(self._shares[large], graph, share)
        counts = self._write_counts[large]
        for node, count in self._write_counts[small].items():
            self._set(counts, node, counts[node] + count)
        return None

    def _by_size(self, first: Buffer, second: Buffer) -> tuple[Buffer, Buffer]:
        is_smaller = self._needs[first].size < self._needs[second].size
        return (first, second) if is_smaller else (second, first)

    def _undone_writes(self, output: OpResult) -> list[tuple[ge.Graph, ge.Node]]:
        """The copy and the nodes that hold it, unless it has nothing to write."""
        if output in self.memory.empty:
            return []
        return list(self.memory.enclosing(ge.producer(output)))

    def _joined_shares(
        self, output: OpResult, source: Buffer, target: Buffer
    ) -> dict[ge.Graph, _InGraph] | str:
        """The shares that a join would change, or the conflict that it would make."""
        family, counts = self._family[source], self._write_counts[target]
        undone = dict(self._undone_writes(output))
        own_graph = self.memory.graph_of[copy := ge.producer(output)]
        small, large = self._by_size(source, target)
        joined: dict[ge.Graph, _InGraph] = {}
        for graph in {own_graph: None, **undone, **self._shares[small]}:
            one = self._shares[source].get(graph, _NO_SHARE)
            other = self._shares[target].get(graph, _NO_SHARE)
            placed = one.placed or other.placed
            is_boundary = one.is_boundary or other.is_boundary
            if placed and is_boundary:
                return (
                    f"{typed_name(placed.node)} could not place its buffer, which "
                    f"would be an argument or result of {graph.describe()}"
                )
            bits = self._bits.get(graph, {}).get(family, {})
            writers = other.writers
            if graph in undone and counts.get(undone[graph]) == 1:
                writers &= ~(1 << bits[undone[graph]])
            writers |= one.writers
            interfering = one.interfering
            if graph is own_graph:
                if_kept, if_removed = self._changes.get(output, (0, 0))
                interfering = interfering.minus(if_kept).plus(_Interfering(if_removed))
            interfering = interfering.plus(other.interfering)
            if clash := writers & interfering.once:
                return say_spoils(self._writers[graph, family][clash.bit_length() - 1])
            joined[graph] = _InGraph(writers, interfering, is_boundary, placed)
        for node, count in self._write_counts[small].items():
            both = count + self._write_counts[large].get(node, 0) - (node is copy)
            if both > 1 and not node.regions:
                return f"{typed_name(node)} would put two of its results in one buffer"
        return joined
