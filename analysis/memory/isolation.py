"""
Where copies would settle every conflict of a buffer.

Wherever different contents meet, each gets a copy of its own, and a loop also copies
its value out before the next one is written. That is more than most buffers need: the
caller takes out again what `coalescing` shows to be needless.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple, cast

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.memory.buffers import Buffer, Link, Sharing, variable_name
from xdsl_ge.analysis.memory.conflicts import Conflict
from xdsl_ge.analysis.memory.effects import Role
from xdsl_ge.analysis.memory.model import Memory, keeps_reference, reachable
from xdsl_ge.analysis.subgraphs import parent_input
from xdsl_ge.dialects import ge

_JOINS = (Sharing.MERGE, Sharing.LOOP, Sharing.RESULT)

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
        ge.InputPort(link.node, link.port)
        for buffer in buffers
        for link in buffer.links
        if _is_loop_edge(memory, link) and link.source.has_more_than_one_use()
    ]


def _is_loop_edge(memory: Memory, link: Link) -> bool:
    role = memory.effects[ge.producer(link.source)].role
    return link.why is Sharing.MERGE and role in (Role.ENTER, Role.NEXT_ITERATION)


class Isolation:
    """The copies for the buffers of some conflicts."""

    def __init__(self, memory: Memory, conflicts: Iterable[Conflict]) -> None:
        self._memory = memory
        self.edges: dict[ge.InputPort, None] = {}
        """The data edges that get a copy each, in order."""
        self.splits: list[Split] = []
        by_buffer: dict[Buffer, list[Conflict]] = defaultdict(list)
        for conflict in conflicts:
            if conflict.value is not None:
                by_buffer[memory.buffers.of[conflict.value]].append(conflict)
        for buffer, its_conflicts in by_buffer.items():
            overwriters = [c.node for c in its_conflicts if c.kind == "overwritten"]
            self._isolate(buffer, set(overwriters))

    def _role(self, node: ge.Node) -> Role:
        return self._memory.effects[node].role

    def _isolate(self, buffer: Buffer, overwriters: set[ge.Node | ge.Graph]) -> None:
        targets = self._targets(buffer)
        forced = self._forced_links(buffer, targets)
        contents = self._contents(buffer, forced)
        joins = [
            link
            for link in buffer.links
            if link.why in _JOINS
            and contents.get(link.target) is _MIXED
            and link.target not in targets
            and not self._is_unchanged_in_loop(link)
        ]
        self.edges.update(dict.fromkeys(map(self._edge_for, (*joins, *forced))))
        self._copy_loop_values(buffer, joins)

        variables = {value for value, of in contents.items() if isinstance(of, str)}
        self.edges.update(dict.fromkeys(self._demanding_edges(buffer, variables)))
        for demand in self._memory.demands.get(buffer, ()):
            if demand.port is None and demand.value not in targets:
                self.splits.append(Split(demand.value, []))

        assigned = {
            ge.InputPort(node, 0): value
            for node, value, _ in buffer.writes
            if self._role(node) is Role.ASSIGNMENT
        }
        spared = {*assigned}
        spared.update(
            ge.InputPort(k.node, k.port) for k in buffer.links if k.target in targets
        )
        for edge, value in assigned.items():
            if edge.node in overwriters and value not in variables:
                self._copy_other_readers(edge, spared)

    def _demanding_edges(
        self, buffer: Buffer, variables: set[SSAValue]
    ) -> Iterator[ge.InputPort]:
        """The inputs that need a buffer to be in some place, or write over it."""
        outputs = {h.value: h.node for h in buffer.homes if h.kind == "output"}
        for value, output in outputs.items():
            if value not in variables:
                yield from (e for e in ge.consumers(value) if e.node is output)
        for node, value, port in buffer.writes:
            is_meant = self._role(node) is Role.ASSIGNMENT or self._writes_variable(
                value
            )
            if port is not None and not is_meant and value not in variables:
                yield ge.InputPort(node, port)
        for kind, node, value, port in self._memory.demands.get(buffer, ()):
            is_met = kind == "fixed address" and value in variables
            if port is not None and not is_met and self._role(node) is not Role.MERGE:
                yield ge.InputPort(node, port)

    def _writes_variable(self, value: SSAValue) -> bool:
        return value in self._memory.references and value not in self._memory.snapshots

    def _targets(self, buffer: Buffer) -> set[SSAValue]:
        """The values that an assignment means to change, which a copy would undo."""
        declared = [write for write in buffer.writes if write.is_declared]
        assigned = [w.value for w in declared if self._role(w.node) is Role.ASSIGNMENT]
        updated = [w.value for w in declared if self._writes_variable(w.value)]
        links = [link for link in buffer.links if link.why is not Sharing.IN_PLACE]
        return {
            *reachable(assigned, links, backwards=True),
            *reachable(updated, links, keeps_reference, backwards=True),
        }

    def _forced_links(self, buffer: Buffer, targets: set[SSAValue]) -> list[Link]:
        """The links that need a copy even if only one content flows through them."""
        memory = self._memory
        is_written = any(write.is_declared for write in buffer.writes)
        moves = memory.zero_copy and any(h.kind == "input" for h in buffer.homes)

        def is_forced(link: Link) -> bool:
            if link.source in memory.references and not keeps_reference(link):
                return is_written
            return moves and isinstance(link.node, ge.StreamMerge)

        return [k for k in buffer.links if k.target not in targets and is_forced(k)]

    def _contents(self, buffer: Buffer, forced: list[Link]) -> dict[SSAValue, object]:
        """Where each value's content is from: a variable's name, a value, or mixed."""
        contents: dict[SSAValue, object] = {}
        for write in buffer.writes:
            if not write.is_declared:
                contents[write.value] = write.value
        for kind, node, value in buffer.homes:
            if kind != "output":
                contents[value] = variable_name(node) if kind == "variable" else value
        if any(self._role(write.node) is Role.ASSIGNMENT for write in buffer.writes):
            # Some readers of such a value will be given a copy, and others will not.
            contents.update((v, _MIXED) for v in contents if contents[v] is v)
        contents.update((link.target, _MIXED) for link in forced)
        onward: dict[SSAValue, list[Link]] = defaultdict(list)
        for link in buffer.links:
            onward[link.source].append(link)
        queue = list(contents)
        for value in queue:
            for link in onward.get(value, ()):
                content, old = contents[value], contents.get(link.target)
                is_changed = link.why is Sharing.IN_PLACE and not isinstance(
                    content, str
                )
                if is_changed or old not in (None, content):
                    content = _MIXED
                if content != old:
                    contents[link.target] = content
                    queue.append(link.target)
        return contents

    def _edge_for(self, link: Link) -> ge.InputPort:
        """Nothing may stand between a merge and its Enter or NextIteration."""
        if _is_loop_edge(self._memory, link):
            return ge.InputPort(ge.producer(link.source), 0)
        return ge.InputPort(link.node, link.port)

    def _is_loop_result(self, link: Link) -> bool:
        if link.why is Sharing.RESULT:
            return self._role(ge.producer(link.target)) is Role.WHILE
        source = self._role(ge.producer(link.source))
        return link.why is Sharing.MERGE and source is Role.NEXT_ITERATION

    def _is_unchanged_in_loop(self, link: Link) -> bool:
        if not self._is_loop_result(link):
            return False
        value = link.source
        seen: set[SSAValue] = set()
        while value not in seen and self._role(node := ge.producer(value)) in (
            Role.NEXT_ITERATION,
            Role.SWITCH,
            Role.RESHAPE,
        ):
            seen.add(value)
            value = node.operand_values[0]
        if link.why is Sharing.MERGE:
            return value is link.target
        node = ge.producer(value)
        index = cast(OpResult, link.target).index
        return isinstance(node, ge.Data) and node.parent_index == index

    def _copy_loop_values(self, buffer: Buffer, cut: list[Link]) -> None:
        """A value that the loop replaces is copied out first, for all its readers."""
        ends: dict[SSAValue, list[ge.InputPort | ge.Node]] = defaultdict(list)
        for link in filter(self._is_loop_result, cut):
            ends[link.target].append(self._edge_for(link))
        for value, edges in ends.items():
            if self._role(ge.producer(value)) is Role.MERGE:
                self.splits.append(Split(value, edges))
        for why, source, target, holder, _ in buffer.links:
            if why is not Sharing.ARGUMENT or not isinstance(holder, ge.While):
                continue
            is_in_body = self._memory.graph_of[ge.producer(target)] is holder.body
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
            if self._role(node) in (Role.RESHAPE, Role.SWITCH):
                edge = ge.InputPort(node, 0)
            elif isinstance(node, ge.Data) and (outer := parent_input(node)):
                edge, writer = outer, outer.node
            else:
                return
