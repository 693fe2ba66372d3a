"""Which node of one version of a model is which node of another."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from typing import TypeVar

from xdsl_ge.dialects import ge

_Key = TypeVar("_Key")

# Folding numbers its results by a counter, and puts the process's id before that.
_FOLDED = re.compile(r"dynamic_const(_[0-9]+)+")


def match_nodes(
    old: Mapping[_Key, ge.Node], new: Mapping[_Key, ge.Node]
) -> dict[ge.Node, ge.Node]:
    """
    The earlier version of each new node that has one.

    Nodes match by their keys, which hold their graph and name. The number in a folded
    constant's name is an accident, so such constants first match by who reads them.
    """
    by_key = {node: old[key] for key, node in new.items() if key in old}
    earlier = {
        n: was for n, was in by_key.items() if not _FOLDED.fullmatch(n.node_name)
    }

    def unmatched() -> tuple[list[ge.Node], list[ge.Node]]:
        taken = set(earlier.values())
        gone = [node for node in old.values() if node not in taken]
        return gone, [node for node in new.values() if node not in earlier]

    earlier |= _by_readers(*unmatched(), earlier)
    gone, come = unmatched()
    free = set(gone)
    earlier |= {node: by_key[node] for node in come if by_key.get(node) in free}
    return earlier | _by_name(*unmatched())


def _by_readers(
    gone: list[ge.Node], come: list[ge.Node], earlier: Mapping[ge.Node, ge.Node]
) -> dict[ge.Node, ge.Node]:
    """Matches constants that feed the same input, and whose names differ in numbers."""

    def places(node: ge.Node) -> Iterator[tuple[ge.Node, int, str]]:
        if isinstance(node, ge.Const):
            stem = re.sub("[0-9]+", "0", node.node_name)
            for reader, port in ge.consumers(node.outputs[0]):
                yield earlier.get(reader, reader), port, stem
            for waiting in node.control_successors:
                yield earlier.get(waiting, waiting), -1, stem

    candidates: dict[Hashable, list[ge.Node]] = {}
    for node in reversed(gone):
        for place in places(node):
            candidates.setdefault(place, []).append(node)
    found: dict[ge.Node, ge.Node] = {}
    taken: set[ge.Node] = set()
    for node in come:
        for place in places(node):
            there = candidates.get(place, [])
            while there and node not in found:
                if (was := there.pop()) not in taken:
                    found[node] = was
                    taken.add(was)
    return found


def _by_name(gone: list[ge.Node], come: list[ge.Node]) -> dict[ge.Node, ge.Node]:
    """Matches the nodes that went to another graph, where a name leaves no doubt."""
    gone_names, new_names = (Counter(n.node_name for n in ns) for ns in (gone, come))
    by_name = {node.node_name: node for node in gone}
    return {
        node: by_name[node.node_name]
        for node in come
        if gone_names[node.node_name] == new_names[node.node_name] == 1
    }
