"""Which values share a buffer, where a buffer has to lie, and who writes it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, cast

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.aliasing.aliases import (
    Alias,
    AliasKind,
    aliases_of,
    cut_aliases,
    variable_name,
)
from xdsl_ge.analysis.walks import reached
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import quote
from xdsl_ge.dialects.ge.effects import Effects, OwnEffects, effects_of


class FixedLocation(NamedTuple):
    """A place that `value` must have. For an output, `node` is the root NetOutput."""

    kind: Literal["input", "output", "constant", "variable"]
    node: ge.Node
    value: SSAValue

    @property
    def name(self) -> str:
        if not self.is_mutable:
            return self.node.node_name
        written = effects_of(self.node).variables
        return written.get(cast(OpResult, self.value).index) or variable_name(self.node)

    @property
    def is_mutable(self) -> bool:
        """Whether it is there to be written: a variable, or a RefData."""
        return self.kind == "variable" or isinstance(self.node, ge.RefData)

    def __str__(self) -> str:
        if self.kind == "output":
            return "the caller's output"
        kind = "the caller's input" if self.kind == "input" else self.kind
        return f"{kind} {quote(self.name)}"


def distinct_locations(locations: Iterable[FixedLocation]) -> list[FixedLocation]:
    """
    The different fixed locations, in an order that edits elsewhere do not change.
    The root outputs are one location, and a variable may be among them.
    """
    found: dict[tuple[int, str, str], FixedLocation] = {}
    for place in locations:
        rank = ("variable", "input", "constant", "output").index(place.kind)
        name = "" if place.kind == "output" else place.name
        graph = place.node.graph.graph_name if place.kind == "constant" else ""
        found.setdefault((rank, name, graph), place)
    # A variable that has the name of a RefData is that input.
    inputs = {p.name for p in found.values() if p.kind == "input" and p.is_mutable}
    ordered = [found[key] for key in sorted(found)]
    ordered = [p for p in ordered if p.kind != "variable" or p.name not in inputs]
    if ordered and ordered[0].kind == "variable" and ordered[-1].kind == "output":
        ordered.pop()
    return ordered


class Write(NamedTuple):
    """`node` writes the buffer of `value`: its output, or an input if `port` is set."""

    node: ge.Node
    value: SSAValue
    port: int | None = None
    is_assignment: bool = False
    """Whether changing this very buffer is the node's purpose, which a copy undoes."""

    @property
    def is_declared(self) -> bool:
        return self.is_assignment or self.port is not None


@dataclass(eq=False, slots=True)
class Buffer:
    values: list[SSAValue]
    aliases: list[Alias]
    locations: list[FixedLocation]
    """One for each value that has one, so a root output or a variable may repeat."""
    writes: list[Write]

    @property
    def is_assigned(self) -> bool:
        return any(write.is_assignment for write in self.writes)

    @property
    def is_reused(self) -> bool:
        """Whether one content of the buffer may replace another."""
        if len(self.writes) != 1:
            return bool(self.writes)
        places = self.locations
        has_content = bool(places) and any(place.kind != "output" for place in places)
        return has_content or self.writes[0].is_declared

    def boundary_graphs(self) -> dict[ge.Graph, SSAValue]:
        """The subgraphs that have it as an argument or a result, and as which."""
        found: dict[ge.Graph, SSAValue] = {}
        for alias in self.aliases:
            if alias.kind is AliasKind.ARGUMENT:
                found.setdefault(ge.producer(alias.target).graph, alias.target)
            elif alias.kind is AliasKind.RESULT:
                found.setdefault(alias.node.graph, alias.target)
        return found


class Buffers:
    """The buffers of a root graph and its subgraphs. Later edits are not seen."""

    def __init__(self, root: ge.Graph, *, join_slices: bool = False) -> None:
        """With `join_slices`, an op without a task is one buffer, and no writer."""
        self.effects: dict[ge.Node, Effects] = {}
        """For every node, each followed by those of its subgraphs."""
        self.of: dict[SSAValue, Buffer] = {}
        """For every data value."""
        aliases: list[Alias] = []
        locations: list[FixedLocation] = []
        writes: list[Write] = []
        for node in root.all_nodes():
            effects = self.effects[node] = effects_of(node)
            outputs = node.outputs
            for value in outputs:
                self.of[value] = Buffer([value], [], [], [])
            if _is_plain(node, effects):
                writes += [Write(node, value) for value in outputs]
                continue
            aliases += aliases_of(node, effects)
            locations += _locations(node, effects, root)
            if not (join_slices and effects.slices):
                writes += _writes(node, effects)
        aliases += cut_aliases(self.effects)

        slices = [a for a in aliases if join_slices and a.kind is AliasKind.SLICE]
        self._join(alias for alias in aliases if alias.kind is not AliasKind.SLICE)
        self._join(_same_variables(locations))
        self.slice_of = dict(self.of) if slices else self.of
        """The buffers as they are before slices are joined."""
        self._wholes = defaultdict[Buffer, list[tuple[Buffer, ge.Node, int]]](list)
        self._positions: dict[Buffer, dict[ge.Node, set[int]]] = {}
        self._join_slices(slices)
        for location in locations:
            self.of[location.value].locations.append(location)
        for write in writes:
            self.of[write.value].writes.append(write)
        self.sliced = {self.of[alias.source] for alias in slices}
        """The buffers that are made of several slices."""

    def __iter__(self) -> Iterator[Buffer]:
        return iter(dict.fromkeys(self.of.values()))

    def are_disjoint(self, first: SSAValue, second: SSAValue) -> bool:
        """Whether two values of one buffer lie in different slices of it."""
        one, other = self._position(first), self._position(second)
        return any(one[n].isdisjoint(other[n]) for n in one.keys() & other.keys())

    def _position(self, value: SSAValue) -> dict[ge.Node, set[int]]:
        """Which part a value is in, of each split or concatenation around it."""
        start = self.slice_of[value]
        if (found := self._positions.get(start)) is None:
            found = self._positions[start] = {}
            wholes = self._wholes
            for part in reached([start], lambda part: (w for w, _, _ in wholes[part])):
                for _, node, number in wholes[part]:
                    found.setdefault(node, set()).add(number)
        return found

    def _join_slices(self, slices: list[Alias]) -> None:
        for _, source, target, node, port in slices:
            part, whole, number = source, target, port
            if not node.is_marked("_no_padding_continuous_input"):
                part, whole, number = target, source, cast(OpResult, target).index
            self._wholes[self.of[part]].append((self.of[whole], node, number))
        self._join(slices)

    def _join(self, aliases: Iterable[Alias]) -> None:
        for alias in aliases:
            kept, other = self.of[alias.source], self.of[alias.target]
            if kept is not other:
                if len(kept.values) < len(other.values):
                    kept, other = other, kept
                kept.values += other.values
                kept.aliases += other.aliases
                for value in other.values:
                    self.of[value] = kept
            kept.aliases.append(alias)


def _is_plain(node: ge.Node, effects: Effects) -> bool:
    """Whether it only writes outputs of its own, as nearly every node does."""
    is_kernel = bool(effects.fresh) and not issubclass(node.definition, OwnEffects)
    return is_kernel and not (effects.slices or effects.has_declared_write)


def _same_variables(locations: Iterable[FixedLocation]) -> Iterator[Alias]:
    firsts: dict[str, SSAValue] = {}
    for place in locations:
        _, node, value = place
        first = firsts.setdefault(place.name, value) if place.is_mutable else value
        if first is not value:
            yield Alias(AliasKind.SAME_VARIABLE, first, value, node, -1)


def _locations(
    node: ge.Node, effects: Effects, root: ge.Graph
) -> Iterator[FixedLocation]:
    for output in effects.variables:
        yield FixedLocation("variable", node, node.results[output])
    if node.acts_as(ge.AnyConst):
        yield FixedLocation("constant", node, node.results[0])
    elif isinstance(node, ge.Variable):
        yield FixedLocation("variable", node, node.results[0])
    elif isinstance(node, ge.Data) and (node.graph is root or not node.parent_input):
        yield FixedLocation("input", node, node.results[0])
    elif isinstance(node, ge.NetOutput) and node.graph is root:
        yield from (FixedLocation("output", node, v) for v in node.data_operands)


def _writes(node: ge.Node, effects: Effects) -> Iterator[Write]:
    for output in effects.fresh:
        yield Write(node, node.results[output], None, output in effects.variables)
    for port in effects.declared_ports:
        if (value := node.input(port)) is not None:
            yield Write(node, value, port, node.acts_as(ge.Assignment))
