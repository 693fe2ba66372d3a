"""
Where copies would settle every conflict of a buffer.

Wherever different contents meet, each gets a copy of its own, and a loop also copies
its value out before the next one is written. That is more than most buffers need: the
caller takes out again what `coalescing` shows to be needless.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from itertools import filterfalse
from typing import NamedTuple, cast

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.aliasing import aliases
from xdsl_ge.analysis.aliasing.aliases import Alias, AliasKind, reachable
from xdsl_ge.analysis.aliasing.sharing import is_ordinary
from xdsl_ge.analysis.memory.buffers import Buffer
from xdsl_ge.analysis.memory.findings import Conflict
from xdsl_ge.analysis.memory.model import Constraint, Memory
from xdsl_ge.dialects import ge

_JOINS = (AliasKind.MERGE, AliasKind.LOOP, AliasKind.RESULT)

_MIXED = object()
"""The content of a value that may come from more than one place."""


class Split(NamedTuple):
    """One copy of `value` is to serve all its consumers but those in `spared`."""

    value: SSAValue
    before: list[ge.InputPort | ge.Node]
    """What it must come before: a node, or the copy on an edge."""
    spared: Container[ge.InputPort] = ()


def shared_loop_edges(
    memory: Memory, conflicts: Iterable[Conflict]
) -> list[ge.InputPort]:
    """
    The merge inputs whose Enter or NextIteration has other consumers too. No copy may
    stand on such an edge, so only a twin of that node can set it apart.
    """
    buffers = dict.fromkeys(memory.buffers.of[c.value] for c in conflicts if c.value)
    return [
        alias.edge
        for buffer in buffers
        for alias in buffer.aliases
        if alias.is_loop_edge
        and alias.source.has_more_than_one_use()
        and alias.node.input(alias.port) is not None
    ]


class Isolation:
    """The copies for the buffers of some conflicts."""

    def __init__(self, memory: Memory, conflicts: Iterable[Conflict]) -> None:
        self._memory = memory
        self.edges: dict[ge.InputPort, None] = {}
        """The data edges that get a copy each, in order."""
        self.splits: list[Split] = []
        self._split: set[SSAValue] = set()
        self._rows: set[tuple[ge.Node, bool]] = set()
        overwriters: dict[Buffer, set[ge.Node | ge.Graph]] = {}
        for conflict in conflicts:
            if conflict.value is not None:
                nodes = overwriters.setdefault(memory.buffers.of[conflict.value], set())
                if conflict.kind == "overwritten":
                    nodes.add(conflict.node)
        for buffer, nodes in overwriters.items():
            self._isolate(buffer, nodes)

    def _isolate(self, buffer: Buffer, overwriters: set[ge.Node | ge.Graph]) -> None:
        targets = self._targets(buffer)
        forced = self._forced_aliases(buffer, targets)
        contents = self._contents(buffer, forced)
        joins = [
            alias
            for alias in buffer.aliases
            if alias.kind in _JOINS
            and contents.get(alias.target) is _MIXED
            and alias.target not in targets
            and not _is_unchanged_in_loop(alias)
        ]
        self._copy(map(_edge_for, (*joins, *forced)))
        self._copy_loop_values(buffer, joins)

        variables = {value for value, of in contents.items() if isinstance(of, str)}
        self._copy(self._constrained_edges(buffer, contents, variables))
        for constraint in self._memory.constraints.get(buffer, ()):
            self._set_apart(constraint, targets)
        for alias in buffer.aliases:
            if alias.kind is AliasKind.SLICE:
                self._cut_slice(alias, targets)

        assigned = {
            ge.InputPort(write.node, write.port): write.value
            for write in buffer.writes
            if write.is_assignment and write.port is not None
        }
        spared = {*assigned, *(a.edge for a in buffer.aliases if a.target in targets)}
        for edge, value in assigned.items():
            if edge.node in overwriters and value not in variables:
                self._copy_other_readers(edge, spared)

    def _copy(self, edges: Iterable[ge.InputPort]) -> None:
        self.edges.update(dict.fromkeys(edges))

    def _set_apart(self, constraint: Constraint, targets: set[SSAValue]) -> None:
        """Gives a buffer of its own to each value that must be placed with this one."""
        kind, node, value, port = constraint
        effects = self._memory.effects[node]
        if kind == "fixed address" or effects.slices:
            return
        if kind == "atomic":
            self._split_once([value], targets)
        elif constraint.side not in self._rows:
            self._rows.add(constraint.side)
            if port is None:
                self._split_once(node.outputs, targets)
            else:
                edges = (ge.InputPort(node, i) for i, _ in node.connected_inputs())
                self._copy(filterfalse(self._updates_variable, edges))
                # What is computed in place lies in the row too.
                for port, output in effects.in_place:
                    if not self._updates_variable(ge.InputPort(node, port)):
                        self._split_once([node.results[output]], targets)

    def _cut_slice(self, alias: Alias, targets: set[SSAValue]) -> None:
        source = alias.source
        if not (is_ordinary(source) and source.has_one_use()):
            self._copy([alias.edge])
        self._split_once([alias.target], targets)

    def _split_once(self, values: Iterable[SSAValue], targets: set[SSAValue]) -> None:
        for value in values:
            if value not in targets and value not in self._split:
                self._split.add(value)
                self.splits.append(Split(value, []))

    def _updates_variable(self, edge: ge.InputPort) -> bool:
        is_written = edge.port in self._memory.effects[edge.node].declared_ports
        value = cast(SSAValue, edge.node.input(edge.port))
        return is_written and self._memory.is_variable(value)

    def _constrained_edges(
        self, buffer: Buffer, contents: dict[SSAValue, object], variables: set[SSAValue]
    ) -> Iterator[ge.InputPort]:
        """The inputs that need a buffer to be at some address, or write over it."""
        # A RefData is written like a variable, but it lies where the caller put it.
        has_input = any(place.kind == "input" for place in buffer.locations)
        resident = set[SSAValue]() if has_input else variables
        outputs = {p.value: p.node for p in buffer.locations if p.kind == "output"}
        # The other copies leave an output alone in its buffer, unless it is an input
        # or a constant under another name, or an assignment's target.
        fixed = {p.value for p in buffer.locations if p.kind != "output"}
        is_assigned = buffer.is_assigned
        for value, output in outputs.items():
            is_fixed = value in variables or contents.get(value) in fixed
            if (is_fixed or is_assigned) and value not in resident:
                yield from (e for e in ge.consumers(value) if e.node is output)
        for node, value, port, is_assignment in buffer.writes:
            is_meant = is_assignment or self._memory.is_variable(value)
            if port is not None and not is_meant and value not in variables:
                yield ge.InputPort(node, port)
        for kind, node, value, port in self._memory.constraints.get(buffer, ()):
            is_unmet = kind == "fixed address" and value not in resident
            if is_unmet and port is not None and not node.acts_as(ge.AnyMerge):
                yield ge.InputPort(node, port)

    def _targets(self, buffer: Buffer) -> set[SSAValue]:
        """The values that an assignment means to change, which a copy would undo."""
        if not (declared := [write for write in buffer.writes if write.is_declared]):
            return set()
        memory, upstream = self._memory, aliases.by_target(buffer.aliases)
        assigned = [write.value for write in declared if write.is_assignment]
        updated = [write.value for write in declared if memory.is_variable(write.value)]
        new_values = AliasKind.IN_PLACE, AliasKind.SLICE
        found = reachable(assigned, upstream, lambda a: a.kind not in new_values)
        return {*found, *reachable(updated, upstream, memory.keeps_reference)}

    def _forced_aliases(self, buffer: Buffer, targets: set[SSAValue]) -> list[Alias]:
        """The aliases that need a copy even if only one content flows through them."""
        memory = self._memory
        is_written = any(write.is_declared for write in buffer.writes)
        moves = memory.zero_copy and any(p.kind == "input" for p in buffer.locations)

        def is_forced(alias: Alias) -> bool:
            if alias.source in memory.references and not memory.keeps_reference(alias):
                return is_written
            return moves and alias.node.acts_as(ge.StreamMerge)

        return [a for a in buffer.aliases if a.target not in targets and is_forced(a)]

    def _contents(self, buffer: Buffer, forced: list[Alias]) -> dict[SSAValue, object]:
        """Where each value's content is from: a variable's name, a value, or mixed."""
        contents: dict[SSAValue, object] = {}
        for write in buffer.writes:
            if not write.is_declared:
                contents[write.value] = write.value
        for place in buffer.locations:
            if place.kind != "output":
                contents[place.value] = place.name if place.is_mutable else place.value
        if buffer.is_assigned:
            # Some readers of such a value will be given a copy, and others will not.
            contents.update((v, _MIXED) for v in contents if contents[v] is v)
        contents.update((alias.target, _MIXED) for alias in forced)
        onward = aliases.by_source(buffer.aliases)
        queue = list(contents)
        for value in queue:
            for alias in onward(value):
                content, old = contents[value], contents.get(alias.target)
                is_changed = alias.kind is AliasKind.SLICE or (
                    alias.kind is AliasKind.IN_PLACE and not isinstance(content, str)
                )
                if is_changed or old not in (None, content):
                    content = _MIXED
                if content != old:
                    contents[alias.target] = content
                    queue.append(alias.target)
        return contents

    def _copy_loop_values(self, buffer: Buffer, cut: list[Alias]) -> None:
        """A value that the loop replaces is copied out first, for all its readers."""
        ends: dict[SSAValue, list[ge.InputPort | ge.Node]] = defaultdict(list)
        for alias in filter(_ends_iteration, cut):
            ends[alias.target].append(_edge_for(alias))
        for value, edges in ends.items():
            if ge.producer(value).acts_as(ge.AnyMerge):
                self.splits.append(Split(value, edges))
        for kind, source, target, holder, _ in buffer.aliases:
            if kind is not AliasKind.ARGUMENT or not holder.acts_as(ge.While):
                continue
            target_graph = self._memory.graph_of[ge.producer(target)]
            is_in_body = target_graph is holder.subgraphs[-1]
            if source in ends and is_in_body and target.uses:
                self.splits.append(Split(target, ends[source]))

    def _copy_other_readers(
        self, edge: ge.InputPort, spared: set[ge.InputPort]
    ) -> None:
        """Saves what an assignment is about to replace, where that is no variable."""
        writer: ge.Node = edge.node
        seen: set[SSAValue] = set()
        while (value := edge.node.input(edge.port)) is not None and value not in seen:
            seen.add(value)
            if not spared.issuperset(ge.consumers(value)):
                self.splits.append(Split(value, [writer], spared))
            node = ge.producer(value)
            if node.acts_as(ge.View, ge.Switch):
                edge = ge.InputPort(node, 0)
            elif isinstance(node, ge.Data) and (outer := node.parent_input):
                edge, writer = outer, outer.node
            else:
                return


def _edge_for(alias: Alias) -> ge.InputPort:
    """Nothing may stand between a merge and its Enter or NextIteration."""
    source = ge.producer(alias.source)
    return ge.InputPort(source, 0) if alias.is_loop_edge else alias.edge


def _ends_iteration(alias: Alias) -> bool:
    is_next = ge.producer(alias.source).acts_as(ge.NextIteration)
    return alias.is_loop_result or (alias.is_loop_edge and is_next)


def _is_unchanged_in_loop(alias: Alias) -> bool:
    if not _ends_iteration(alias):
        return False
    value = alias.source
    seen: set[SSAValue] = set()
    passing = ge.NextIteration, ge.Switch, ge.View
    while value not in seen and (node := ge.producer(value)).acts_as(*passing):
        seen.add(value)
        value = node.operand_values[0]
    if alias.kind is AliasKind.MERGE:
        return value is alias.target
    node, index = ge.producer(value), cast(OpResult, alias.target).index
    return isinstance(node, ge.Data) and node.parent_index == index
