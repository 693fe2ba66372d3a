"""
Splits items in two at the least cost, where a net of items costs once if it is split.

This is a minimum cut in a hypergraph. Each net becomes a few edges of a flow network,
and Dinic's algorithm finds the maximum flow.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Net(NamedTuple):
    cost: int
    items: Sequence[int]
    """Each at most once."""
    has_left: bool
    """Whether the net also has an end that is fixed on the left."""
    has_right: bool


def cheapest_left(count: int, nets: Sequence[Net]) -> set[int]:
    """Of the items 0 to `count`, those on the left: the fewest that do, in a tie."""
    network = _Network(count)
    uncuttable = sum(net.cost for net in nets) + 1
    for net in nets:
        network.add_net(net, uncuttable)
    return {item for item in network.saturate() if item < count}


class _Network:
    """The edges 2k and 2k + 1 are each other's reverse."""

    def __init__(self, count: int) -> None:
        self._edges: list[list[int]] = [[] for _ in range(count)]
        self._head: list[int] = []
        self._room: list[int] = []
        self._supply = [0] * count
        """What a vertex can take from the source or, if negative, give to the sink."""

    def add_net(self, net: Net, uncuttable: int) -> None:
        cost, items, has_left, has_right = net
        ends = len(items) + has_left + has_right
        if (has_left and has_right) or ends < 2:
            return
        if len(items) == 1:
            self._supply[items[0]] += cost if has_left else -cost
        elif ends == 2:
            self._connect(items[0], items[1], cost, cost)
        else:
            # All flow across the net passes one edge, from its entry to its exit.
            entry = None if has_left else self._vertex(-cost if has_right else 0)
            exit = None if has_right else self._vertex(cost if has_left else 0)
            if entry is not None and exit is not None:
                self._connect(entry, exit, cost)
            for item in items:
                if entry is not None:
                    self._connect(item, entry, uncuttable)
                if exit is not None:
                    self._connect(exit, item, uncuttable)

    def _vertex(self, supply: int) -> int:
        self._edges.append([])
        self._supply.append(supply)
        return len(self._supply) - 1

    def _connect(self, tail: int, head: int, room: int, back: int = 0) -> None:
        self._edges[tail].append(len(self._head))
        self._edges[head].append(len(self._head) + 1)
        self._head += head, tail
        self._room += room, back

    def saturate(self) -> Iterable[int]:
        """Sends the maximum flow, and gives what the source still reaches."""
        supply, reached = self._supply, set[int]()
        # One hard part must not make every round go over all the easy ones.
        for part in self._connected_parts():
            while True:
                sources = [vertex for vertex in part if supply[vertex] > 0]
                level = self._levels(sources)
                if all(supply[vertex] >= 0 for vertex in level):
                    break
                tried = dict.fromkeys(level, 0)
                for source in sources:
                    self._push_from(source, level, tried)
            reached.update(level)
        return reached

    def _connected_parts(self) -> Iterable[list[int]]:
        seen = [False] * len(self._edges)
        for start in range(len(seen)):
            if not seen[start]:
                seen[start], part = True, [start]
                for vertex in part:
                    for edge in self._edges[vertex]:
                        if not seen[other := self._head[edge]]:
                            seen[other] = True
                            part.append(other)
                yield part

    def _levels(self, sources: list[int]) -> dict[int, int]:
        level, queue = dict.fromkeys(sources, 0), list(sources)
        head, room = self._head, self._room
        for vertex in queue:
            for edge in self._edges[vertex]:
                if room[edge] and (other := head[edge]) not in level:
                    level[other] = level[vertex] + 1
                    queue.append(other)
        return level

    def _push_from(
        self, source: int, level: dict[int, int], tried: dict[int, int]
    ) -> None:
        """
        Carries the source's supply down the levels, to whatever can take some. What
        cannot go on is handed back, so that a path is walked once for many sinks.
        """
        head, room, supply = self._head, self._room, self._supply
        # For each vertex on the path: the edge to it, what it was given, what is left.
        path = [[-1, supply[source], supply[source]]]
        while True:
            came, given, left = path[-1]
            vertex = source if came < 0 else head[came]
            edges = self._edges[vertex]
            if left and tried[vertex] < len(edges):
                edge = edges[tried[vertex]]
                if room[edge] and level.get(other := head[edge]) == level[vertex] + 1:
                    amount = min(left, room[edge])
                    taken = min(amount, max(-supply[other], 0))
                    supply[other] += taken
                    path.append([edge, amount, amount - taken])
                else:
                    tried[vertex] += 1
                continue
            path.pop()
            if not path:
                supply[source] = left
                return
            room[came] -= given - left
            room[came ^ 1] += given - left
            path[-1][2] -= given - left
            if left:
                tried[head[came ^ 1]] += 1
