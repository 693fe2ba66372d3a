"""
Whether a value's buffer matters to anyone, for rewrites that make two values one.

This is a quick and cautious look at the edges alone. `analysis.memory` has the exact
answer, which also needs the order of the whole graph.
"""

from __future__ import annotations

from enum import Flag, auto

from xdsl.ir import SSAValue

from xdsl_ge.analysis.memory.effects import PASSING, effects_of, is_continuous, role_of
from xdsl_ge.analysis.subgraphs import parent_input
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.traits import writes_in_place


class Usage(Flag):
    """What a buffer's consumers do with it, besides reading it."""

    NONE = 0
    WRITTEN = auto()
    """An assignment or an in-place op writes it."""
    REUSED = auto()
    """A While or a merge keeps other values in it."""
    PLACED = auto()
    """It must lie at a fixed address, beside others, or in a parent's output."""
    MODEL_OUTPUT = auto()


def passes_buffer_on(node: ge.Node) -> bool:
    return role_of(node) in PASSING


def _use_by(node: ge.Node) -> Usage:
    """What a node does with an input that it does not write."""
    if node.acts_as(ge.While, ge.Merge, ge.StreamMerge):
        return Usage.REUSED
    if node.acts_as(ge.StreamSwitch, ge.StreamSwitchN) or is_continuous(node, "input"):
        return Usage.PLACED
    if isinstance(node, ge.NetOutput):
        return Usage.MODEL_OUTPUT if node.graph.holder is None else Usage.PLACED
    return Usage.NONE


def is_ordinary(value: SSAValue) -> bool:
    """Whether the producer writes the value once, wherever it is told to."""
    node = ge.producer(value)
    return (
        isinstance(node, ge.Compute | ge.Copy | ge.Op)
        and not passes_buffer_on(node)
        and not node.regions
        and not writes_in_place(node)
        and not node.is_marked("is_atomic_node")
        and not is_continuous(node, "output")
    )


class Sharing:
    """Remembers its answers, so make one for each run of a pass."""

    def __init__(self) -> None:
        self._origins: dict[SSAValue, SSAValue] = {}
        self._usage: dict[SSAValue, Usage] = {}
        self._consumers: dict[ge.Node, tuple[frozenset[int], Usage]] = {}
        self._arguments: dict[ge.Node, dict[int | None, list[SSAValue]]] = {}

    def origin(self, value: SSAValue) -> SSAValue:
        """The value that first had the buffer."""
        path: dict[SSAValue, None] = {}
        while value not in path:
            path[value] = None
            value = self._origins.get(value) or _handed_on_from(value) or value
        self._origins.update(dict.fromkeys(path, value))
        return value

    def usage(self, value: SSAValue) -> Usage:
        """What is done with the value, here and wherever it is handed on to."""
        if (found := self._usage.get(value)) is None:
            found, stack, seen = Usage.NONE, [value], {value}
            while stack:
                for edge in ge.consumers(stack.pop()):
                    found |= self._use_at(edge)
                    further = [v for v in self._handed_on_to(edge) if v not in seen]
                    seen.update(further)
                    stack += further
            self._usage[value] = found
        return found

    def may_be_assigned(self, value: SSAValue) -> bool:
        """Whether it may be a variable or be written in place, so that time matters."""
        origin = self.origin(value)
        node = ge.producer(origin)
        if node.acts_as(ge.Variable, ge.Assignment, ge.RefMerge, ge.While):
            return True
        if writes_in_place(node) or Usage.WRITTEN in self.usage(origin):
            return True
        outer = parent_input(node) if isinstance(node, ge.Data) else None
        passed = outer and outer.node.input(outer.port)
        return passed is not None and self.may_be_assigned(passed)

    def may_be_overwritten(self, value: SSAValue) -> bool:
        """Whether anything else may come to lie in the value's buffer."""
        origin = self.origin(value)
        node = ge.producer(origin)
        is_loop_argument = isinstance(node, ge.Data) and node.graph.holder is not None
        if is_loop_argument or node.regions or node.acts_as(ge.Merge, ge.StreamMerge):
            return True
        # A branch that returns its argument lets the other branches write there.
        is_shared = bool(self.usage(origin) & (Usage.REUSED | Usage.PLACED))
        return is_shared or self.may_be_assigned(origin)

    def note_replaced(self, old: SSAValue, new: SSAValue) -> None:
        """Call it before the consumers of `old` move to `new`."""
        origin = self.origin(new)
        self._usage[origin] = self.usage(origin) | self.usage(old)
        self._origins[old] = origin

    def _use_at(self, edge: ge.InputPort) -> Usage:
        node = edge.node
        if (known := self._consumers.get(node)) is None:
            may_write = writes_in_place(node) or node.acts_as(ge.Assignment)
            written = frozenset(effects_of(node).declared_ports if may_write else ())
            known = self._consumers[node] = written, _use_by(node)
        written, otherwise = known
        return Usage.WRITTEN if edge.port in written else otherwise

    def _handed_on_to(self, edge: ge.InputPort) -> list[SSAValue]:
        node = edge.node
        if passes_buffer_on(node):
            return list(node.outputs) if edge.port == 0 else []
        if not node.regions:
            return []
        if (arguments := self._arguments.get(node)) is None:
            arguments = self._arguments[node] = {}
            for data in (n for graph in node.subgraphs for n in graph.nodes):
                if isinstance(data, ge.Data):
                    arguments.setdefault(data.parent_index, []).append(data.results[0])
        return arguments.get(edge.port, [])


def _handed_on_from(value: SSAValue) -> SSAValue | None:
    node = ge.producer(value)
    if passes_buffer_on(node):
        return node.input(0)
    outer = parent_input(node) if isinstance(node, ge.Data) else None
    if outer is None or isinstance(outer.node, ge.While):
        return None
    return outer.node.input(outer.port)
