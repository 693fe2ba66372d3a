"""Tells by which links two values share a buffer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.memory.buffers import Buffer, Link, Sharing
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import printable, quote

_LINKS_AT_EACH_END = 6
_SMALL_BUFFER = 64


class Chain(NamedTuple):
    """The links from `first` to `last`. None stands for a gap in a long chain."""

    first: SSAValue
    last: SSAValue
    links: Sequence[Link | None]

    def reversed(self) -> Chain:
        return Chain(self.last, self.first, self.links[::-1])

    def downstream(self) -> Iterable[Link]:
        """The links along which the first value flows, until one leads upstream."""
        value = self.first
        for link in self.links:
            if link is None or link.source is not value:
                return
            yield link
            value = link.target

    def __str__(self) -> str:
        return ", ".join("..." if link is None else _say(link) for link in self.links)


class _Visit(NamedTuple):
    root: SSAValue
    link: Link | None


class Tree:
    """The shortest ways from each value of a buffer to the nearest of some roots."""

    def __init__(self, links: dict[SSAValue, list[Link]], roots: Iterable[SSAValue]):
        self._visits = {root: _Visit(root, None) for root in roots}
        queue = list(self._visits)
        for value in queue:
            root = self._visits[value].root
            for link in links.get(value, ()):
                if (other := _other_end(link, value)) not in self._visits:
                    self._visits[other] = _Visit(root, link)
                    queue.append(other)

    def to_root(self, value: SSAValue) -> Chain:
        return self.between(value, self._visits[value].root)

    def between(self, first: SSAValue, last: SSAValue) -> Chain:
        (left, up), (right, down) = self._climb(first), self._climb(last)
        for count, value in enumerate(left):
            if value in right:
                return Chain(first, last, up[:count] + down[: right.index(value)][::-1])
        return Chain(first, last, [*up, None, *reversed(down)])

    def _climb(self, value: SSAValue) -> tuple[list[SSAValue], list[Link]]:
        values, links = [value], list[Link]()
        while (link := self._visits[value].link) and len(links) < _LINKS_AT_EACH_END:
            value = _other_end(link, value)
            values.append(value)
            links.append(link)
        return values, links


class Chains:
    """Finds chains within one buffer, each in a time that its size does not affect."""

    def __init__(self, buffer: Buffer) -> None:
        self._buffer = buffer
        self._links: dict[SSAValue, list[Link]] = defaultdict(list)
        for link in buffer.links:
            self._links[link.source].append(link)
            self._links[link.target].append(link)
        self._shared: Tree | None = None

    def tree(self, roots: Iterable[SSAValue]) -> Tree:
        return Tree(self._links, roots)

    def between(self, first: SSAValue, last: SSAValue) -> Chain:
        if len(self._buffer.links) <= _SMALL_BUFFER:
            return self.tree([last]).to_root(first)
        self._shared = self._shared or self.tree([last])
        return self._shared.between(first, last)


def _other_end(link: Link, value: SSAValue) -> SSAValue:
    return link.source if link.target is value else link.target


def value_name(value: SSAValue) -> str:
    node = ge.producer(value)
    index = cast(OpResult, value).index
    has_one = node.output_count == 1 or (index == 0 and _is_merge(node))
    return quote(node.node_name) + ("" if has_one else f":{index}")


def typed_name(node: ge.Node) -> str:
    return f"{printable(node.op_type)} {quote(node.node_name)}"


def _is_merge(node: ge.Node) -> bool:
    return isinstance(node, ge.Merge | ge.StreamMerge)


def _say(link: Link) -> str:
    source, node = value_name(link.source), link.node
    match link.why:
        case Sharing.ARGUMENT if ge.producer(link.source) is node:
            target = value_name(link.target)
            return f"{target} is loop value {link.port} of {typed_name(node)}"
        case Sharing.ARGUMENT:
            return f"{source} enters {typed_name(node)} as {value_name(link.target)}"
        case Sharing.RESULT:
            holder, index = ge.producer(link.target), cast(OpResult, link.target).index
            return f"{source} is result {index} of {typed_name(holder)}"
        case Sharing.LOOP:
            return f"{source} is loop value {link.port} of {typed_name(node)}"
        case Sharing.MERGE:
            return f"{source} is input {link.port} of {typed_name(node)}"
        case Sharing.PASSED:
            return f"{typed_name(node)} passes {source} on"
        case Sharing.IN_PLACE:
            return f"{typed_name(node)} works in place on {source}"
        case Sharing.SAME_VARIABLE:
            return f"{source} is also {node.describe()}"
