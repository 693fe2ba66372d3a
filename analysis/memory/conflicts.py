"""Finds the memory conflicts of a graph, and puts each into words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from xdsl.ir import SSAValue

from xdsl_ge.analysis.memory import cures
from xdsl_ge.analysis.memory.buffers import Buffer, Home, Write, variable_name
from xdsl_ge.analysis.memory.chains import Chain, Chains, typed_name, value_name
from xdsl_ge.analysis.memory.effects import Role
from xdsl_ge.analysis.memory.lifetimes import (
    Lifetimes,
    Writers,
    variable_uses,
    writers_by_graph,
)
from xdsl_ge.analysis.memory.model import (
    Demand,
    Memory,
    boundary_graphs,
    distinct_homes,
    is_contested,
)
from xdsl_ge.analysis.memory.overlap import Contest, Lifetime, find_overlaps, set_bits
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import quote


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

    @property
    def is_warning(self) -> bool:
        return self.kind in ("ambiguous", "unchecked")

    @property
    def message(self) -> str:
        if self.is_warning:
            return self.finding
        no_cure = "no cure, since an assignment's target is never copied"
        return f"{self.finding}; {f'cure: {self.cure}' if self.cure else no_cure}"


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
    if chain is not None and chain.links:
        finding += f"; one buffer because {chain}"
    key = kind, (about or node).describe()
    return Conflict(kind, node, finding, key, cure, chain and chain.first)


def home_name(home: Home) -> str:
    match home.kind:
        case "input":
            return f"the caller's input {quote(home.node.node_name)}"
        case "output":
            return "the caller's output"
        case "constant":
            return f"constant {quote(home.node.node_name)}"
        case "variable":
            return f"variable {quote(variable_name(home.node))}"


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
        contested: list[Buffer] = []
        for buffer in memory.checked:
            if len(buffer.homes) > 1:
                yield from self.two_homes(buffer)
            if buffer.homes and buffer.writes:
                yield from self.read_only(buffer)
            if buffer in memory.demands:
                yield from self.unmet_demands(buffer)
            if is_contested(buffer):
                contested.append(buffer)
        yield from self.ambiguous_merges()
        yield from self.unordered_assignments(contested)
        yield from self.overwritten(contested)

    # Conflicts that no order avoids

    def two_homes(self, buffer: Buffer) -> Iterator[Conflict]:
        first, *others = distinct_homes(buffer.homes)
        tree = self.chains(first.value).tree([first.value] if others else [])
        for home in others:
            chain = tree.to_root(home.value).reversed()
            if home.kind == "output":
                cure = cures.cure_for_output(chain, self.memory.zero_copy)
            else:
                cure = cures.cure_for_home(chain, chain.reversed())
            what = f"{home_name(first)} and {home_name(home)} would be in one place"
            about = first.node if home.kind == "output" else home.node
            yield _conflict(
                "two homes", home.node, what, about=about, chain=chain, cure=cure
            )

    def read_only(self, buffer: Buffer) -> Iterator[Conflict]:
        homes = [h for h in distinct_homes(buffer.homes) if h.kind != "output"]
        variables = [home for home in homes if home.kind == "variable"]
        yield from self._written(homes[len(variables) :], buffer.writes)
        if not variables:
            return
        snapshots = self.memory.snapshots
        forbidden: list[Write] = []
        for write in buffer.writes:
            if write.is_declared and write.value not in snapshots:
                continue
            if write.is_declared and self._is_assignment(write):
                reader = snapshots[write.value].node
                what = (
                    f"its target may be {home_name(variables[0])}, "
                    f"or only what {typed_name(reader)} read from that"
                )
                self._reported.add(write)
                yield _conflict("ambiguous", write.node, what)
            else:
                forbidden.append(write)
        yield from self._written(variables, forbidden)

    def _written(self, homes: list[Home], writes: list[Write]) -> Iterator[Conflict]:
        """One conflict for each home, which names the nearest write."""
        if not homes or not writes:
            return
        by_value = {write.value: write for write in reversed(writes)}
        tree = self.chains(writes[0].value).tree(reversed(by_value))
        for home in homes:
            chain = tree.to_root(home.value)
            write = by_value[chain.last]
            cure = None if self._is_assignment(write) else cures.cure_for_home(chain)
            what = f"it writes {home_name(home)}"
            yield _conflict(
                "read-only", write.node, what, about=home.node, chain=chain, cure=cure
            )

    def _is_assignment(self, write: Write) -> bool:
        return self.memory.effects[write.node].role is Role.ASSIGNMENT

    def unmet_demands(self, buffer: Buffer) -> Iterator[Conflict]:
        demands = self.memory.demands[buffer]
        chains = self.chains(demands[0].value)
        homes = {home.value: home for home in reversed(buffer.homes)}
        inputs = {h.value: h for h in buffer.homes if h.kind == "input"}
        to_home, to_input = chains.tree(reversed(homes)), chains.tree(inputs)
        boundaries = boundary_graphs(buffer)
        for demand in demands:
            graph = self.memory.graph_of[demand.node]
            if demand.kind == "fixed address":
                if not inputs:
                    continue
                chain = to_input.to_root(demand.value).reversed()
                if any(link and link.node is demand.node for link in chain.links):
                    continue  # It comes in at another input of this merge.
                place = f"{home_name(inputs[chain.first])}, which moves between runs"
            elif graph in boundaries:
                chain = chains.between(boundaries[graph], demand.value)
                place = f"an argument or result of {graph.describe()}"
            elif homes and demand.kind == "continuous":
                chain = to_home.to_root(demand.value).reversed()
                place = home_name(homes[chain.first])
            else:
                continue
            yield _conflict(
                "stale address" if demand.kind == "fixed address" else "placement",
                demand.node,
                f"{_say_demand(demand)}, but is {place}",
                chain=chain,
                cure=cures.cure_for_demand(demand, chain),
            )

    # Conflicts of order

    def ambiguous_merges(self) -> Iterator[Conflict]:
        memory = self.memory
        for node, effects in memory.effects.items():
            if effects.role is not Role.MERGE:
                continue
            if memory.empty.issuperset(node.data_operands):
                continue
            if memory.buffers.of[node.results[0]] in memory.unchecked_buffers:
                continue
            schedule = memory.schedule(memory.graph_of[node])
            if not schedule.is_cyclic and (ports := schedule.live_together(node)):
                what = f"inputs {ports[0]} and {ports[1]} may be live together"
                yield _conflict("ambiguous", node, what)

    def unordered_assignments(self, contested: list[Buffer]) -> Iterator[Conflict]:
        work: dict[ge.Graph, list[tuple[Writers, list[Lifetime]]]] = defaultdict(list)
        for buffer in contested:
            if uses := variable_uses(self.memory, buffer):
                declared = (write for write in buffer.writes if write.is_declared)
                for graph, writers in writers_by_graph(self.memory, declared).items():
                    work[graph].append((writers, uses.get(graph, [])))
        for graph, contests in work.items():
            for write, use in self._overlaps(graph, contests):
                what = (
                    f"it writes variable {value_name(write.value)}, and no edge "
                    f"says whether before or after {typed_name(use.reader)} uses it"
                )
                yield _conflict("ambiguous", write.node, what)

    def overwritten(self, contested: list[Buffer]) -> Iterator[Conflict]:
        memory = self.memory
        work: dict[ge.Graph, dict[Buffer, Writers]] = defaultdict(dict)
        for buffer in contested:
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
            lifetimes: dict[Buffer, list[Lifetime]] = {buffer: [] for buffer in wanted}
            for lifetime in Lifetimes(memory, graph, wanted.__contains__).all:
                lifetimes[memory.buffers.of[lifetime.value]].append(lifetime)
            contests = [(wanted[buffer], lifetimes[buffer]) for buffer in wanted]
            for write, lifetime in self._overlaps(graph, contests):
                yield self._overwrite(write, lifetime.value, _say_need(write, lifetime))

    def _written_twice(self, buffer: Buffer) -> Iterator[Conflict]:
        first: dict[ge.Node, Write] = {}
        for write in buffer.writes:
            earlier = first.setdefault(write.node, write)
            if earlier is not write and earlier not in self._reported:
                self._reported.update((earlier, write))
                what = "it puts two of its results in one buffer"
                yield self._overwrite(write, earlier.value, what)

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
        contests = [Contest(list(writers), lifetimes) for writers, lifetimes in work]
        seen: dict[tuple[int, int], int] = defaultdict(int)
        for index, lifetime, first, bits in find_overlaps(schedule, contests):
            contest = contests[index]
            for bit in set_bits(bits & ~seen[index, first]):
                write = work[index][0][contest.writers[first + bit]]
                if write not in self._reported:
                    self._reported.add(write)
                    yield write, contest.lifetimes[lifetime]
            seen[index, first] |= bits


def _say_need(write: Write, lifetime: Lifetime) -> str:
    value, reader = value_name(lifetime.value), lifetime.reader
    if reader is write.node:
        return f"it writes over {value} while it reads it"
    return f"it may write over {value} before {typed_name(reader)} is done with it"


def _say_demand(demand: Demand) -> str:
    is_output = demand.port is None
    port = f"output {value_name(demand.value)}" if is_output else f"input {demand.port}"
    match demand.kind:
        case "fixed address":
            return f"{port} keeps the first run's address"
        case "continuous":
            return f"{port} must lie next to the others"
        case "atomic":
            return f"{port} must be zeroed beforehand"
