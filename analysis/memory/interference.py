"""
Finds the writes that may fall within a lifetime.

Each write is a bit. One sweep forwards collects the writes before each step, and one
backwards those after it. A sweep carries a fixed number of bits, so that memory grows
with the graph and not with its square, and visits only the steps that they reach.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from xdsl.ir import SSAValue

from xdsl_ge.analysis.memory.guards import Exclusion, Guard
from xdsl_ge.analysis.memory.schedule import Schedule
from xdsl_ge.dialects import ge

WRITES_PER_SWEEP = 4096


class Lifetime(NamedTuple):
    """
    The buffer of `value` must be left alone from step `start` to step `end`, whenever
    `guard` holds, for the sake of `reader`.
    """

    value: SSAValue
    reader: ge.Node
    start: int
    end: int
    guard: Guard
    may_write: bool = False
    """Whether the last step itself may write the buffer."""


class InterferenceQuery(NamedTuple):
    """Nodes of one graph that write a buffer, and what they must not disturb."""

    writers: Sequence[ge.Node]
    lifetimes: Sequence[Lifetime]


class Overlap(NamedTuple):
    """Positions in a list of queries, and in that query's two lists."""

    query: int
    lifetime: int
    first_writer: int
    bits: int
    """Bit `i` stands for writer `first_writer + i`."""


def find_overlaps(
    schedule: Schedule, queries: Sequence[InterferenceQuery], *, once: bool = False
) -> Iterator[Overlap]:
    """With `once`, each writer is given only with the first lifetime that it is in."""
    if not (batches := list(_batches(queries))):
        return
    earlier, order = schedule.predecessors, schedule.order
    later: list[list[int]] = [[] for _ in earlier]
    position = [0] * len(order)
    for number, step in enumerate(order):
        position[step] = number
        for other in earlier[step]:
            later[other].append(step)
    numbered = _distinct if once else enumerate[Lifetime]
    lifetimes = [list(numbered(query.lifetimes)) for query in queries]

    for parts, writers in batches:
        own: dict[int, int] = defaultdict(int)
        for bit, node in enumerate(writers):
            own[schedule.step[node]] |= 1 << bit
        before = _sweep(own, later, position, backwards=False)
        after = _sweep(own, earlier, position, backwards=True)
        exclusion, offset = None, 0
        for query, first_writer, count in parts:
            open_bits = (1 << count) - 1
            for index, (_, _, start, end, guard, may_write) in lifetimes[query]:
                safe = before.get(start, 0) | own.get(start, 0) | after.get(end, 0)
                if may_write:
                    safe |= own.get(end, 0)
                bits = ~(safe >> offset) & open_bits
                if bits and guard:
                    exclusion = exclusion or Exclusion([*map(schedule.guard, writers)])
                    bits &= ~(exclusion.excluded_by(guard) >> offset)
                if bits:
                    yield Overlap(query, index, first_writer, bits)
                    if once and not (open_bits := open_bits & ~bits):
                        break
            offset += count


def _batches(
    queries: Sequence[InterferenceQuery],
) -> Iterator[tuple[list[tuple[int, int, int]], list[ge.Node]]]:
    """Each sweep's writers, in parts: a query, its first writer and their count."""
    writers: list[ge.Node] = []
    parts: list[tuple[int, int, int]] = []
    for index, query in enumerate(queries):
        done = 0
        while query.lifetimes and done < len(query.writers):
            some = query.writers[done : done + WRITES_PER_SWEEP - len(writers)]
            parts.append((index, done, len(some)))
            writers += some
            done += len(some)
            if len(writers) == WRITES_PER_SWEEP:
                yield parts, writers
                writers, parts = [], []
    if writers:
        yield parts, writers


def _distinct(lifetimes: Sequence[Lifetime]) -> list[tuple[int, Lifetime]]:
    """Each with its position, less those that span the same steps as an earlier one."""
    firsts: dict[object, tuple[int, Lifetime]] = {}
    for index, lifetime in enumerate(lifetimes):
        span = lifetime.start, lifetime.end, lifetime.guard, lifetime.may_write
        firsts.setdefault(span, (index, lifetime))
    return list(firsts.values())


def _sweep(
    own: Mapping[int, int],
    onward: Sequence[Sequence[int]],
    position: Sequence[int],
    backwards: bool,
) -> dict[int, int]:
    """For each step that the writers reach, those of them that do."""
    found = dict.fromkeys(own, 0)
    steps = list(own)
    for step in steps:
        for other in onward[step]:
            if other not in found:
                found[other] = 0
                steps.append(other)
    for step in sorted(steps, key=position.__getitem__, reverse=backwards):
        # Steps share one integer where they can, since each is hundreds of bytes.
        bits = found[step] | own[step] if step in own else found[step]
        for other in onward[step]:
            found[other] = found[other] | bits if found[other] else bits
    return found
