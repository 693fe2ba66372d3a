"""Follows a graph's memory conflicts from pass to pass, and who brought each in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple, cast

from xdsl.ir import SSAValue

from xdsl_ge.analysis.memory.buffers import Buffer, Buffers
from xdsl_ge.analysis.memory.conflicts import conflicts_in
from xdsl_ge.analysis.memory.findings import Conflict
from xdsl_ge.analysis.memory.model import Memory
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import counted

_INPUT = ""
"""The origin of a conflict that no pass brought in."""


def _is_at(conflict: Conflict, op: type[ge.Node]) -> bool:
    return isinstance(conflict.node, ge.Node) and conflict.node.acts_as(op)


def _is_race(conflict: Conflict) -> bool:
    """
    An unordered assignment is only a warning in a graph, but a fault in the pass that
    lost the order. One run by value would seldom show it.
    """
    return conflict.kind == "ambiguous" and _is_at(conflict, ge.Assignment)


class _Findings(NamedTuple):
    conflicts: list[Conflict]
    warnings: list[Conflict]
    buffers: dict[SSAValue, Buffer]
    real: set[Hashable]
    """
    The keys of the conflicts that count. The others lie in memory that is assigned at
    run time. They are followed too, since a pass that finds shapes reveals them.
    """

    @staticmethod
    def of(graph: ge.Graph, zero_copy: bool) -> _Findings:
        found = conflicts_in(memory := Memory(graph, zero_copy=zero_copy))
        warnings = [conflict for conflict in found if conflict.is_warning]
        real = {conflict.key for conflict in found}
        if memory.unchecked:
            memory.check_everything()
            found = conflicts_in(memory)
        conflicts = [c for c in found if not c.is_warning or _is_race(c)]
        buffers = Buffers(graph).of if conflicts else {}
        return _Findings(conflicts, warnings, buffers, real)

    def buffer(self, conflict: Conflict) -> Buffer:
        value = conflict.value or cast(ge.Node, conflict.node).data_operands[0]
        return self.buffers[value]


class ConflictCheck:
    def __init__(self, graph: ge.Graph) -> None:
        self._now = _Findings.of(graph, zero_copy=True)
        self._origins = dict.fromkeys(self._now.conflicts, _INPUT)
        self._zero_copy = True

    def race(self) -> str | None:
        """A write to a variable that no edge orders, on which results may depend."""
        for found in self._now.warnings:
            if found.kind == "ambiguous" and not _is_at(found, ge.AnyMerge):
                return f"{found.node.describe()}: {found.message}"
        return None

    def set_zero_copy(self, graph: ge.Graph, zero_copy: bool) -> None:
        if zero_copy != self._zero_copy:
            self.after(_INPUT, graph, zero_copy)

    def after(self, pass_name: str, graph: ge.Graph, zero_copy: bool) -> None:
        """
        A conflict keeps the origin of an old one that has its key, or lay in its
        buffer, or put the same value at risk and is gone. Any other is this pass's.
        """
        self._zero_copy = zero_copy
        old, new = self._now, _Findings.of(graph, zero_copy)
        keys = {conflict.key for conflict in new.conflicts}
        by_key = {conflict.key: origin for conflict, origin in self._origins.items()}
        by_buffer: dict[Buffer | None, str] = {}
        replaced: dict[Hashable, list[str]] = defaultdict(list)
        # Those that lost their key go last: they are what a new key continues.
        for conflict in sorted(old.conflicts, key=lambda found: found.key not in keys):
            origin = by_buffer[old.buffer(conflict)] = self._origins[conflict]
            if conflict.key not in keys:
                replaced[_at_risk(conflict, new)].append(origin)

        buffers = set(map(new.buffer, new.conflicts))
        wholes = {buffer: _former_whole(buffer, old.buffers) for buffer in buffers}
        self._now, self._origins = new, dict[Conflict, str]()
        for conflict in new.conflicts:
            if conflict.key in by_key:
                origin = by_key[conflict.key]
            elif (whole := wholes[new.buffer(conflict)]) in by_buffer:
                origin = by_buffer[whole]
            elif origins := replaced[_at_risk(conflict, old)]:
                # One node took the place of another, as a folded or a fused one does.
                origin = origins.pop()
            else:
                origin = pass_name
            self._origins[conflict] = origin

    def _real(self) -> list[tuple[str, Conflict]]:
        return [(by, c) for c, by in self._origins.items() if c.key in self._now.real]

    def new(self) -> list[tuple[str, Conflict]]:
        """The conflicts that the input did not have, each with the pass to blame."""
        return [(origin, c) for origin, c in self._real() if origin != _INPUT]

    def gaps(self) -> list[str]:
        gaps: list[str] = []
        given = (c for origin, c in self._real() if origin == _INPUT)
        if old := sum(not conflict.is_warning for conflict in given):
            count = counted(old, "conflict")
            gaps.append(f"the buffers of {count} that the input had; see check-memory")
        if warnings := self._now.warnings:
            gaps.append(
                f"memory in {counted(len(warnings), 'place')}, "
                f"such as {warnings[0].node.describe()}: {warnings[0].message}"
            )
        return gaps


def _at_risk(conflict: Conflict, other: _Findings) -> Hashable:
    """Its kind, and its value if the graph on the other side of the pass has that."""
    return conflict.kind, conflict.value if conflict.value in other.buffers else None


def _former_whole(buffer: Buffer, before: dict[SSAValue, Buffer]) -> Buffer | None:
    """
    The buffer that this is, or was cut from. A copy that does not cure a conflict
    moves it to other nodes, but it neither joins two buffers nor adds a location.
    """
    wholes = {before[value] for value in buffer.values if value in before}
    whole = wholes.pop() if len(wholes) == 1 else None
    is_part = whole is not None and len(buffer.locations) <= len(whole.locations)
    return whole if is_part else None
