"""The conditions under which a node of a graph with Switch nodes is live."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

MAX_CONDITIONS = 128
"""A longer guard forgets its older half, which can only make for more conflicts."""


class Condition(NamedTuple):
    """Predicate number `predicate` picks output `side`."""

    predicate: int
    side: int


Guard = frozenset[Condition]
"""A node is live when all the conditions of its guard hold."""

ALWAYS: Guard = frozenset()


def all_of(guards: Iterable[Guard]) -> Guard:
    distinct = set(guards) - {ALWAYS}
    return distinct.pop() if len(distinct) == 1 else ALWAYS.union(*distinct)


def any_of(guards: Sequence[Guard]) -> tuple[Guard, bool]:
    """What holds whenever one of the guards does, and whether the reverse is true."""
    common = guards[0].intersection(*guards[1:])
    rests = {guard - common for guard in guards}
    single = {condition for rest in rests if len(rest) == 1 for condition in rest}
    is_exact = ALWAYS in rests or any(
        side == 0 and (predicate, 1) in single for predicate, side in single
    )
    return common, is_exact


def exclude_each_other(one: Guard, other: Guard) -> bool:
    return bool(one and other and Exclusion([one]).excluded_by(other))


class Exclusion:
    """Tells which of a list of guards cannot hold together with another guard."""

    def __init__(self, guards: Sequence[Guard]) -> None:
        self._under: dict[Condition, int] = defaultdict(int)
        self._deciding: dict[int, int] = defaultdict(int)
        for index, guard in enumerate(guards):
            # A guard with two sides of one predicate never holds.
            can_hold = len(dict(guard)) == len(guard)
            for condition in guard:
                self._under[condition] |= can_hold << index
                self._deciding[condition.predicate] |= 1 << index

    def excluded_by(self, guard: Guard) -> int:
        """A bit for each guard of the list."""
        bits = 0
        for condition in guard:
            if deciding := self._deciding.get(condition.predicate):
                bits |= deciding & ~self._under.get(condition, 0)
        return bits


def _one_predicate_decides(guards: Sequence[Guard]) -> bool:
    """Whether each guard has a side of its own of the same predicate."""
    sides: dict[int, set[int]] = defaultdict(set)
    for guard in guards:
        for predicate, side in dict(guard).items():
            sides[predicate].add(side)
    return any(len(taken) == len(guards) for taken in sides.values())


def overlapping_pair(guards: Sequence[Guard]) -> tuple[int, int] | None:
    """The positions of two guards that may hold together, if there are any."""
    if len(guards) < 2 or _one_predicate_decides(guards):
        return None
    if not exclude_each_other(guards[0], guards[1]):
        return 0, 1
    exclusion, everyone = Exclusion(guards), (1 << len(guards)) - 1
    for index, guard in enumerate(guards):
        if later := (everyone & ~exclusion.excluded_by(guard)) >> (index + 1):
            return index, index + (later & -later).bit_length()
    return None
