"""
Whether a value's buffer matters to anyone, for rewrites that make two values one or
put a copy between them.

This is a quick and cautious look at the edges alone. `analysis.memory` has the exact
answer, which also needs the order of the whole graph.
"""

from enum import Flag, auto
from functools import cache

from xdsl.ir import SSAValue

from xdsl_ge.analysis.aliasing.aliases import Alias, AliasKind, reachable
from xdsl_ge.analysis.aliasing.writes import Writes
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.effects import (
    Effects,
    effects_of,
    is_continuous,
    is_plain_kernel,
)
from xdsl_ge.dialects.ge.traits import writes_in_place

_NO_WRITES = Effects()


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
    return not is_plain_kernel(node) and bool(effects_of(node).forwards)


def is_ordinary(value: SSAValue) -> bool:
    """Whether the producer writes the value once, wherever it is told to."""
    node = ge.producer(value)
    return (
        node.acts_as(ge.Compute, ge.Copy, ge.Op, ge.FrameworkOp)
        and not passes_buffer_on(node)
        and not node.regions
        and not writes_in_place(node)
        and not node.is_marked("is_atomic_node")
        and not is_continuous(node, "output")
        and not effects_of(node).slices
    )


def _uses_by(node: ge.Node) -> tuple[frozenset[int], Usage]:
    """The ports that a node writes, and what it does with its other inputs."""
    effects = _NO_WRITES if is_plain_kernel(node) else effects_of(node)
    return frozenset(effects.declared_ports), _other_use(node, effects)


def _other_use(node: ge.Node, effects: Effects) -> Usage:
    if node.acts_as(ge.While, ge.AnyMerge, ge.NextIteration):
        return Usage.REUSED
    if node.acts_as(ge.AnyStreamSwitch) or is_continuous(node, "input"):
        return Usage.PLACED
    if isinstance(node, ge.NetOutput):
        return Usage.MODEL_OUTPUT if node.graph.holder is None else Usage.PLACED
    return Usage.PLACED if effects.slices else Usage.NONE


def _is_shared(usage: Usage) -> bool:
    return usage is not Usage.NONE and bool(usage & (Usage.REUSED | Usage.PLACED))


def _is_read_on(alias: Alias) -> bool:
    """Whether the target's consumers find the source, if only in a first iteration."""
    return alias.kind in (AliasKind.FORWARDED, AliasKind.ARGUMENT, AliasKind.SLICE)


class Sharing(Writes):
    """Adds what the consumers do with a buffer. These questions are local."""

    def __init__(self) -> None:
        super().__init__()
        self._usage: dict[SSAValue, Usage] = {}
        self._uses_by = cache(_uses_by)

    def usage(self, value: SSAValue) -> Usage:
        """What is done with the value, here and wherever it is handed on to."""
        if (found := self._usage.get(value)) is not None:
            return found
        edges = ge.consumers(value)
        if ge.producer(value).regions or any(map(self._aliases.through, edges)):
            values = reachable([value], self._aliases.out_of, _is_read_on)
            edges = [edge for other in values for edge in ge.consumers(other)]
        found = Usage.NONE
        # Arithmetic on flags is slow, and nearly every consumer only reads.
        for use in map(self._use_at, edges):
            if use is not Usage.NONE:
                found |= use
        if _is_shared(found) and self.may_be_written(value):
            found |= Usage.WRITTEN
        self._usage[value] = found
        return found

    def rules_out_constant(self, edge: ge.InputPort) -> bool:
        """Whether this input's buffer must be one that the run can write or place."""
        if edge.node.acts_as(ge.AnyStreamSwitch):
            return False
        onward = filter(_is_read_on, self._aliases.through(edge))
        return bool(self._use_at(edge)) or any(self.usage(a.target) for a in onward)

    def leads_to_write(self, edge: ge.InputPort) -> bool:
        """`may_be_written`, by way of this one input."""
        return self._use_at(edge) is Usage.WRITTEN or any(
            self.may_be_written(alias.target) for alias in self._aliases.through(edge)
        )

    def may_be_overwritten(self, value: SSAValue) -> bool:
        """Whether anything else may come to lie in the value's buffer."""
        origin = self.origin(value)
        node = ge.producer(origin)
        is_loop_argument = isinstance(node, ge.Data) and node.graph.holder is not None
        if is_loop_argument or node.regions or node.acts_as(ge.AnyMerge):
            return True
        # A branch that returns its argument lets the other branches write there.
        if _is_shared(self.usage(origin)) or self.may_be_assigned(value):
            return True
        return not is_plain_kernel(node) and bool(effects_of(node).slices)

    def passes_reference(self, edge: ge.InputPort) -> bool:
        """Whether the consumer hands a variable on as such, and does not read it."""
        return any(alias.keeps_reference for alias in self._aliases.through(edge))

    def note_replaced(self, old: SSAValue, new: SSAValue) -> None:
        origin = self.origin(new)
        # Asking again for each of a chain of views would walk the rest of the chain.
        if self.origin(old) is not origin:
            self._usage[origin] = self.usage(origin) | self.usage(old)
        super().note_replaced(old, new)

    def _use_at(self, edge: ge.InputPort) -> Usage:
        written, otherwise = self._uses_by(edge.node)
        return Usage.WRITTEN if edge.port in written else otherwise


def why_own_buffer(sharing: Sharing, node: ge.Node, source: SSAValue) -> str | None:
    """A node also gives its value a buffer. Why that of `source` will not do, if so."""
    result, origin = node.results[0], sharing.origin(source)
    is_view = passes_buffer_on(node) and sharing.origin(result) is origin
    # A view shares its input's buffer anyway, but it is where a variable is read.
    if is_view and not sharing.may_be_variable(source):
        return None
    if sharing.may_be_overwritten(source):
        return "its input may be overwritten"
    usage = sharing.usage(result)
    if not usage:
        return None
    if usage != Usage.MODEL_OUTPUT:
        return "a consumer needs a buffer of its own"
    if is_ordinary(origin):
        return None
    return "its input cannot live in the caller's output buffer"
