"""
Finds the writes that may fall within a lifetime.

Each write is a bit. One sweep forwards collects the writes before each step, and one
backwards those after it. A sweep carries a fixed number of bits, so that memory grows
with the graph and not with its square.
"""

from collections.abc import Iterator, Sequence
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


class _Slice(NamedTuple):
    query: int
    first_writer: int
    size: int


def find_overlaps(
    schedule: Schedule, queries: Sequence[InterferenceQuery]
) -> Iterator[Overlap]:
    writers: list[ge.Node] = []
    slices: list[_Slice] = []
    for index, query in enumerate(queries):
        done = 0
        while query.lifetimes and done < len(query.writers):
            some = query.writers[done : done + WRITES_PER_SWEEP - len(writers)]
            slices.append(_Slice(index, done, len(some)))
            writers += some
            done += len(some)
            if len(writers) == WRITES_PER_SWEEP:
                yield from _sweep(schedule, queries, slices, writers)
                writers, slices = [], []
    if writers:
        yield from _sweep(schedule, queries, slices, writers)


def _sweep(
    schedule: Schedule,
    queries: Sequence[InterferenceQuery],
    slices: Sequence[_Slice],
    writers: Sequence[ge.Node],
) -> Iterator[Overlap]:
    predecessors = schedule.predecessors
    own = [0] * len(predecessors)
    for index, node in enumerate(writers):
        own[schedule.step[node]] |= 1 << index

    up_to = own.copy()
    for step in schedule.order:
        bits = up_to[step]
        for earlier in predecessors[step]:
            bits = bits | up_to[earlier] if bits else up_to[earlier]
        up_to[step] = bits
    after = [0] * len(own)
    for step in reversed(schedule.order):
        if bits := after[step] | own[step] if own[step] else after[step]:
            for earlier in predecessors[step]:
                after[earlier] = after[earlier] | bits if after[earlier] else bits

    exclusion = None
    offset = 0
    for query, first_writer, count in slices:
        mask = (1 << count) - 1
        for index, lifetime in enumerate(queries[query].lifetimes):
            safe = up_to[lifetime.start] | after[lifetime.end]
            if lifetime.may_write:
                safe |= own[lifetime.end]
            bits = ~(safe >> offset) & mask
            if bits and lifetime.guard:
                exclusion = exclusion or Exclusion([*map(schedule.guard, writers)])
                bits &= ~(exclusion.excluded_by(lifetime.guard) >> offset)
            if bits:
                yield Overlap(query, index, first_writer, bits)
        offset += count


def set_bits(bits: int) -> Iterator[int]:
    """The positions of the bits that are set, from the lowest."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
