"""Tells by which aliases two values share a buffer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.aliasing.aliases import Alias, AliasKind
from xdsl_ge.analysis.memory.buffers import Buffer
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import printable, quote

_AT_EACH_END = 6
"""How many aliases are told at each end of a long chain."""
_SMALL_BUFFER = 64
"""Up to so many aliases, each chain is the shortest. More share one tree."""


class Chain(NamedTuple):
    """The aliases from `first` to `last`. None stands for a gap in a long chain."""

    first: SSAValue
    last: SSAValue
    aliases: Sequence[Alias | None]

    def reversed(self) -> Chain:
        return Chain(self.last, self.first, self.aliases[::-1])

    def downstream(self) -> Iterable[Alias]:
        """The aliases along which the first value flows, until one leads upstream."""
        value = self.first
        for alias in self.aliases:
            if alias is None or alias.source is not value:
                return
            yield alias
            value = alias.target

    def __str__(self) -> str:
        steps = ("..." if alias is None else _say(alias) for alias in self.aliases)
        return ", ".join(steps)


class _Visit(NamedTuple):
    root: SSAValue
    alias: Alias | None


class Tree:
    """The shortest ways from each value of a buffer to the nearest of some roots."""

    def __init__(self, aliases: dict[SSAValue, list[Alias]], roots: Iterable[SSAValue]):
        self._visits = {root: _Visit(root, None) for root in roots}
        queue = list(self._visits)
        for value in queue:
            root = self._visits[value].root
            for alias in aliases.get(value, ()):
                if (other := _other_end(alias, value)) not in self._visits:
                    self._visits[other] = _Visit(root, alias)
                    queue.append(other)

    def to_root(self, value: SSAValue) -> Chain:
        return self.between(value, self._visits[value].root)

    def between(self, first: SSAValue, last: SSAValue) -> Chain:
        (left, up), (right, down) = self._climb(first), self._climb(last)
        for count, value in enumerate(left):
            if value in right:
                return Chain(first, last, up[:count] + down[: right.index(value)][::-1])
        return Chain(first, last, [*up, None, *reversed(down)])

    def _climb(self, value: SSAValue) -> tuple[list[SSAValue], list[Alias]]:
        values, aliases = [value], list[Alias]()
        while len(aliases) < _AT_EACH_END and (alias := self._visits[value].alias):
            value = _other_end(alias, value)
            values.append(value)
            aliases.append(alias)
        return values, aliases


class Chains:
    """Finds chains within one buffer, each in a time that its size does not affect."""

    def __init__(self, buffer: Buffer) -> None:
        self._buffer = buffer
        self._aliases: dict[SSAValue, list[Alias]] = defaultdict(list)
        for alias in buffer.aliases:
            self._aliases[alias.source].append(alias)
            self._aliases[alias.target].append(alias)
        self._shared: Tree | None = None

    def tree(self, roots: Iterable[SSAValue]) -> Tree:
        return Tree(self._aliases, roots)

    def between(self, first: SSAValue, last: SSAValue) -> Chain:
        if len(self._buffer.aliases) <= _SMALL_BUFFER:
            return self.tree([last]).to_root(first)
        self._shared = self._shared or self.tree([last])
        return self._shared.between(first, last)


def _other_end(alias: Alias, value: SSAValue) -> SSAValue:
    return alias.source if alias.target is value else alias.target


def value_name(value: SSAValue) -> str:
    node = ge.producer(value)
    index = cast(OpResult, value).index
    has_one = node.output_count == 1 or (index == 0 and node.acts_as(ge.AnyMerge))
    return quote(node.node_name) + ("" if has_one else f":{index}")


def typed_name(node: ge.Node) -> str:
    return f"{printable(node.real_type)} {quote(node.node_name)}"


def _say(alias: Alias) -> str:
    source, node = value_name(alias.source), alias.node
    match alias.kind:
        case AliasKind.ARGUMENT if alias.is_loop_state:
            target = value_name(alias.target)
            return f"{target} is loop value {alias.port} of {typed_name(node)}"
        case AliasKind.ARGUMENT:
            return f"{source} enters {typed_name(node)} as {value_name(alias.target)}"
        case AliasKind.RESULT:
            holder = ge.producer(alias.target)
            index = cast(OpResult, alias.target).index
            return f"{source} is result {index} of {typed_name(holder)}"
        case AliasKind.LOOP:
            return f"{source} is loop value {alias.port} of {typed_name(node)}"
        case AliasKind.MERGE:
            return f"{source} is input {alias.port} of {typed_name(node)}"
        case AliasKind.FORWARDED:
            return f"{typed_name(node)} passes {source} on"
        case AliasKind.IN_PLACE:
            return f"{typed_name(node)} works in place on {source}"
        case AliasKind.SLICE:
            target = value_name(alias.target)
            return f"{typed_name(node)} has no task, so {source} overlaps {target}"
        case AliasKind.SAME_VARIABLE:
            return f"{source} is also {node.describe()}"
