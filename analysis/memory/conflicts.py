"""Finds the memory conflicts of a graph, and puts each into words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace

from xdsl.ir import SSAValue

from xdsl_ge.analysis.aliases import written_values
from xdsl_ge.analysis.memory import cures
from xdsl_ge.analysis.memory.buffers import Buffer, FixedLocation, Write
from xdsl_ge.analysis.memory.chains import Chain, Chains, typed_name, value_name
from xdsl_ge.analysis.memory.interference import (
    InterferenceQuery,
    Lifetime,
    find_overlaps,
    set_bits,
)
from xdsl_ge.analysis.memory.lifetimes import (
    Writers,
    lifetimes_by_buffer,
    variable_uses,
    writers_by_graph,
)
from xdsl_ge.analysis.memory.model import (
    Constraint,
    Memory,
    boundary_graphs,
    distinct_locations,
    is_reused,
)
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import quote

_DELIBERATE = (
    "the write is deliberate, as where TorchAir traces a model that changes its "
    "argument, so no copy is missing: declare the input as a RefData to allow it"
)


@dataclass(frozen=True, eq=False)
class Conflict:
    """A way in which a device run may go wrong, or a part that cannot be judged."""

    kind: str
    """overwritten, read-only, two homes, stale address, placement, or a warning's."""
    node: ge.Node | ge.Graph
    """What it is about. That is a graph only if a whole graph is unchecked."""
    finding: str
    """The kind, the other nodes, and the chain by which they share a buffer."""
    key: Hashable
    """Made of names, so that a conflict can be recognised after a pass."""
    cure: str | None = None
    """The pass that would cure it, if a copy can."""
    value: SSAValue | None = field(default=None, repr=False)
    """The value that is at risk. A warning has none."""
    advice: str = "no cure, since an assignment's target is never copied"
    """What to say in place of a cure."""

    @property
    def is_warning(self) -> bool:
        return self.kind in ("ambiguous", "unchecked")

    @property
    def message(self) -> str:
        if self.is_warning:
            return self.finding
        return f"{self.finding}; {f'cure: {self.cure}' if self.cure else self.advice}"


def find_conflicts(root: ge.Graph, *, zero_copy: bool = True) -> list[Conflict]:
    """The conflicts and warnings in a root graph and below, in the order of nodes."""
    return conflicts_in(Memory(root, zero_copy=zero_copy))


def conflicts_in(memory: Memory) -> list[Conflict]:
    found = list(_Finder(memory).find())
    position: dict[ge.Node | ge.Graph, int] = {
        node: index for index, node in enumerate(memory.effects if found else ())
    }
    return sorted(found, key=lambda conflict: position.get(conflict.node, -1))


def _conflict(
    kind: str,
    node: ge.Node | ge.Graph,
    what: str,
    *,
    about: ge.Node | None = None,
    chain: Chain | None = None,
    cure: str | None = None,
) -> Conflict:
    """`about` is the node by which to know it again, if that is not `node`."""
    finding = f"{kind}: {what}"
    if chain is not None and chain.aliases:
        finding += f"; one buffer because {chain}"
    key = kind, (about or node).describe()
    return Conflict(kind, node, finding, key, cure, chain and chain.first)


def location_name(location: FixedLocation) -> str:
    match location.kind:
        case "input":
            return f"the caller's input {quote(location.node.node_name)}"
        case "output":
            return "the caller's output"
        case "constant":
            return f"constant {quote(location.node.node_name)}"
        case "variable":
            return f"variable {quote(location.name)}"


class _Finder:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self._chains: dict[Buffer, Chains] = {}
        self._reported: set[Write] = set()

    def chains(self, value: SSAValue) -> Chains:
        buffer = self.memory.buffers.of[value]
        if buffer not in self._chains:
            self._chains[buffer] = Chains(buffer)
        return self._chains[buffer]

    def find(self) -> Iterator[Conflict]:
        memory = self.memory
        for part, reason in memory.unchecked.items():
            what = f"{reason}, so its memory is assigned at run time"
            yield _conflict("unchecked", part, what)
        reused: list[Buffer] = []
        for buffer in memory.checked:
            if len(buffer.locations) > 1:
                yield from self.two_homes(buffer)
            if buffer.locations and buffer.writes:
                yield from self.read_only(buffer)
            if buffer in memory.constraints:
                yield from self.unmet_constraints(buffer)
                yield from self.two_rows(buffer)
            if is_reused(buffer):
                reused.append(buffer)
        yield from self.ambiguous_merges()
        yield from self.unordered_assignments(reused)
        yield from self.overwritten(reused)

    # Conflicts that no order avoids

    def two_homes(self, buffer: Buffer) -> Iterator[Conflict]:
        first, *others = distinct_locations(buffer.locations)
        tree = self.chains(first.value).tree([first.value] if others else [])
        for location in others:
            chain = tree.to_root(location.value).reversed()
            if location.kind == "output":
                cure = cures.cure_for_output(chain, self.memory.zero_copy)
            else:
                cure = cures.cure_for_location(chain, chain.reversed())
            both = f"{location_name(first)} and {location_name(location)}"
            what = f"{both} would be in one place"
            about = first.node if location.kind == "output" else location.node
            yield _conflict(
                "two homes", location.node, what, about=about, chain=chain, cure=cure
            )

    def read_only(self, buffer: Buffer) -> Iterator[Conflict]:
        places = [p for p in distinct_locations(buffer.locations) if p.kind != "output"]
        yield from self._written([p for p in places if not p.is_mutable], buffer.writes)
        if variables := [place for place in places if place.is_mutable]:
            snapshots = self.memory.snapshots
            stray = [
                w for w in buffer.writes if not w.is_declared or w.value in snapshots
            ]
            yield from self._written(variables, stray)

    def _written(
        self, locations: list[FixedLocation], writes: list[Write]
    ) -> Iterator[Conflict]:
        """One conflict for each location, which names the nearest write."""
        if not locations or not writes:
            return
        by_value = {write.value: write for write in reversed(writes)}
        tree = self.chains(writes[0].value).tree(reversed(by_value))
        for location in locations:
            chain = tree.to_root(location.value)
            write = by_value[chain.last]
            cure = None if write.is_assignment else cures.cure_for_location(chain)
            what = f"it writes {location_name(location)}"
            conflict = _conflict(
                "read-only",
                write.node,
                what,
                about=location.node,
                chain=chain,
                cure=cure,
            )
            if write.is_assignment and location.kind == "input":
                conflict = replace(conflict, advice=_DELIBERATE)
            yield conflict

    def two_rows(self, buffer: Buffer) -> Iterator[Conflict]:
        """A buffer cannot have two different sets of neighbours."""
        memory = self.memory
        firsts: dict[Buffer, Constraint] = {}
        seen: set[tuple[Buffer, ge.Node, bool]] = set()
        for constraint in memory.constraints[buffer]:
            if (row := memory.row(constraint)) is None:
                continue
            _, node, value, port = constraint
            first = firsts.setdefault(
                part := memory.buffers.slice_of[value], constraint
            )
            if (part, node, port is None) in seen or memory.row(first) != row:
                other = f"{_say_port(first)} of {typed_name(first.node)}"
                what = f"{_say_constraint(constraint)}, but so must {other}"
                chain = self.chains(value).between(first.value, value)
                yield _conflict(
                    "placement", node, what, chain=chain, cure=cures.GENERAL_CURE
                )
            seen.add((part, node, port is None))

    def unmet_constraints(self, buffer: Buffer) -> Iterator[Conflict]:
        constraints = self.memory.constraints[buffer]
        chains = self.chains(constraints[0].value)
        locations = {
            location.value: location for location in reversed(buffer.locations)
        }
        inputs = {h.value: h for h in buffer.locations if h.kind == "input"}
        to_location, to_input = chains.tree(reversed(locations)), chains.tree(inputs)
        boundaries = boundary_graphs(buffer)
        for constraint in constraints:
            graph = self.memory.graph_of[constraint.node]
            if constraint.kind == "fixed address":
                if not inputs:
                    continue
                chain = to_input.to_root(constraint.value).reversed()
                if any(
                    alias and alias.node is constraint.node for alias in chain.aliases
                ):
                    continue  # It comes in at another input of this merge.
                place = (
                    f"{location_name(inputs[chain.first])}, which moves between runs"
                )
            elif graph in boundaries:
                chain = chains.between(boundaries[graph], constraint.value)
                place = f"an argument or result of {graph.describe()}"
            elif locations and constraint.kind == "continuous":
                chain = to_location.to_root(constraint.value).reversed()
                place = location_name(locations[chain.first])
            else:
                continue
            yield _conflict(
                "stale address" if constraint.kind == "fixed address" else "placement",
                constraint.node,
                f"{_say_constraint(constraint)}, but is {place}",
                chain=chain,
                cure=cures.cure_for_constraint(constraint, chain),
            )

    # Conflicts of order

    def ambiguous_merges(self) -> Iterator[Conflict]:
        memory = self.memory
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
                yield _conflict("ambiguous", node, what)

    def unordered_assignments(self, reused: list[Buffer]) -> Iterator[Conflict]:
        work: dict[ge.Graph, list[tuple[Writers, list[Lifetime]]]] = defaultdict(list)
        for buffer in reused:
            if uses := variable_uses(self.memory, buffer):
                declared = (write for write in buffer.writes if write.is_declared)
                for graph, writers in writers_by_graph(self.memory, declared).items():
                    work[graph].append((writers, uses.get(graph, [])))
        for graph, queries in work.items():
            for write, use in self._overlaps(graph, queries):
                what = (
                    f"it writes variable {value_name(write.value)}, and no edge "
                    f"says whether before or after {typed_name(use.reader)} uses it"
                )
                yield _conflict("ambiguous", write.node, what)

    def overwritten(self, reused: list[Buffer]) -> Iterator[Conflict]:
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
                yield _conflict("unchecked", graph, what)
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
        chain = self.chains(value).between(value, write.value)
        cure = cures.cure_for_overwrite(chain)
        return _conflict("overwritten", write.node, what, chain=chain, cure=cure)

    def _overlaps(
        self, graph: ge.Graph, work: list[tuple[Writers, list[Lifetime]]]
    ) -> Iterator[tuple[Write, Lifetime]]:
        """Each write that falls within a lifetime, with the first such lifetime."""
        schedule = self.memory.schedule(graph)
        if schedule.is_cyclic:
            return
        queries = [
            InterferenceQuery(list(writers), lifetimes) for writers, lifetimes in work
        ]
        seen: dict[tuple[int, int], int] = defaultdict(int)
        for index, number, first, bits in find_overlaps(schedule, queries):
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
        written = (
            *(node.results[o] for o in effects.fresh),
            *written_values(node, effects),
        )
        return all(
            buffers.of[w] is not buffer or buffers.are_disjoint(w, value)
            for w in written
        )


def _say_need(write: Write, lifetime: Lifetime) -> str:
    value, reader = value_name(lifetime.value), lifetime.reader
    if reader is write.node:
        return f"it writes over {value} while it reads it"
    return f"it may write over {value} before {typed_name(reader)} is done with it"


def _say_port(constraint: Constraint) -> str:
    if constraint.port is None:
        return f"output {value_name(constraint.value)}"
    return f"input {constraint.port}"


def _say_constraint(constraint: Constraint) -> str:
    port = _say_port(constraint)
    match constraint.kind:
        case "fixed address":
            return f"{port} keeps the first run's address"
        case "continuous":
            return f"{port} must lie next to the others"
        case "atomic":
            return f"{port} must be zeroed beforehand"
