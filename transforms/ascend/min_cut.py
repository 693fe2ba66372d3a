"""
Splits items in two at the least cost, where a net of items costs once if it is split.

This is a minimum cut in a hypergraph. Each net becomes a few edges of a flow network,
in which supply and demand move towards each other in rounds, until no way is left.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations, cycle, filterfalse
from typing import NamedTuple

from xdsl_ge.analysis.walks import reached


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
    uncuttable = 2 * sum(net.cost for net in nets) + 1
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
        cost *= 2  # So that half of it is a whole number.
        ends = len(items) + has_left + has_right
        if (has_left and has_right) or ends < 2:
            return
        if ends <= 3:
            # An edge joins each two ends. A split cuts the only one, or two of three.
            share = cost // (ends - 1)
            for item in items:
                self._supply[item] += share * (has_left - has_right)
            for one, other in combinations(items, 2):
                self._connect(one, other, share, share)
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
        """
        Sends the maximum flow, and gives what the source still reaches.

        A round that moves supply is quick where many vertices feed a few, and one that
        moves demand is quick where a few feed many. So the two take turns.
        """
        edges, head, room, seen = self._edges, self._head, self._room, set[int]()
        # One hard part must not make every round go over all the easy ones.
        for start in filterfalse(seen.__contains__, range(len(edges))):
            seen.update(part := reached([start], lambda v: (head[e] for e in edges[v])))
            for backward in cycle((False, True)):
                if not (distance := self._distances(part, backward)):
                    break
                self._move(distance, backward)
                # A vertex that is cut off from either end stays so.
                part = distance
        supplied = (vertex for vertex, left in enumerate(self._supply) if left > 0)
        return reached(supplied, lambda v: (head[e] for e in edges[v] if room[e]))

    def _distances(self, part: Iterable[int], backward: bool) -> dict[int, int]:
        """
        How far each vertex has to go to a demand, the nearest first. Going `backward`,
        against the edges, it is to a supply.
        """
        edges, head, room = self._edges, self._head, self._room
        sign, inward = (-1, 0) if backward else (1, 1)
        queue = [vertex for vertex in part if sign * self._supply[vertex] < 0]
        distance, unseen = dict.fromkeys(queue, 0), set(part).difference(queue)
        for vertex in queue:
            for edge in edges[vertex]:
                if (other := head[edge]) in unseen and room[edge ^ inward]:
                    unseen.remove(other)
                    distance[other] = distance[vertex] + 1
                    queue.append(other)
        return distance

    def _move(self, distance: dict[int, int], backward: bool) -> None:
        """
        Each vertex, the furthest first, hands what it can to nearer ones. If there is
        any supply, some of it thus meets a demand, and so the rounds come to an end.
        """
        edges, head, room, supply = self._edges, self._head, self._room, self._supply
        sign = -1 if backward else 1
        for vertex in reversed(distance):
            if (left := sign * supply[vertex]) <= 0:
                continue
            nearer = distance[vertex] - 1
            for edge in edges[vertex]:
                used = edge ^ backward
                if room[used] and distance.get(other := head[edge]) == nearer:
                    amount = min(left, room[used])
                    room[used] -= amount
                    room[used ^ 1] += amount
                    supply[other] += sign * amount
                    if not (left := left - amount):
                        break
            supply[vertex] = sign * left
