"""Reasons for keeping a copy that take no more than a look at its two buffers."""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.memory.buffers import Buffer, FixedLocation, distinct_locations
from xdsl_ge.analysis.memory.chains import typed_name
from xdsl_ge.analysis.memory.guards import exclude_each_other
from xdsl_ge.analysis.memory.model import Constraint, Memory
from xdsl_ge.analysis.order import topological_sort
from xdsl_ge.dialects import ge

_MOST_READERS = 4
"""How many of a value's readers are tried. The full analysis sees to the others."""


def source_of(output: OpResult) -> SSAValue:
    """The value that an output of a copy is a copy of."""
    return ge.producer(output).operand_values[output.index]


class Needs(NamedTuple):
    """What holds of a buffer, or of several that are joined, whatever the order."""

    size: int
    locations: Sequence[FixedLocation]
    write_count: int
    fixed_address: Constraint | None = None
    continuous: Constraint | None = None
    in_row: Constraint | None = None
    """A continuous constraint that gives it neighbours."""


def needs_of(memory: Memory, buffer: Buffer) -> Needs:
    places = buffer.locations
    places = distinct_locations(places)[:2] if len(places) > 1 else places
    needs = Needs(len(buffer.values), places, len(buffer.writes))
    if not (constraints := memory.constraints.get(buffer)):
        return needs
    by_kind = {constraint.kind: constraint for constraint in constraints}
    return needs._replace(
        fixed_address=by_kind.get("fixed address"),
        continuous=by_kind.get("continuous"),
        in_row=next((c for c in constraints if memory.row(c) is not None), None),
    )


def joined_needs(source: Needs, target: Needs, is_empty: bool) -> Needs | str:
    """The two sides of a copy without it, or the conflict that they would have."""
    if source.in_row and target.in_row:
        one, other = typed_name(source.in_row.node), typed_name(target.in_row.node)
        return f"one buffer would have neighbours both for {one} and for {other}"
    places = source.locations or target.locations
    if source.locations and target.locations:
        places = distinct_locations([*source.locations, *target.locations])
    joined = Needs(
        source.size + target.size,
        places,
        source.write_count + target.write_count - (not is_empty),
        source.fixed_address or target.fixed_address,
        source.continuous or target.continuous,
        source.in_row or target.in_row,
    )
    return (_objection(joined) if places else None) or joined


def _objection(needs: Needs) -> str | None:
    place, *others = needs.locations
    if others:
        return f"{place} and {others[0]} would be in one place"
    if needs.write_count and place.kind != "output":
        return f"{place} would be written"
    if needs.fixed_address and place.kind == "input":
        node = typed_name(needs.fixed_address.node)
        return f"{node} would keep the first run's address of {place}"
    if needs.continuous:
        node = typed_name(needs.continuous.node)
        return f"{node} could not place its buffer, which would be {place}"
    return None


class Screening:
    """
    Shows most needed copies to be needed, each in constant time. That spares `Groups`,
    whose sets of bits grow with the square of a buffer's writers, the wide merges.
    """

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._needs = cache(partial(needs_of, memory))
        self._positions = cache(partial(_positions, memory))
        self._readers = cache(partial(_some_readers, memory))

    def reason(self, output: OpResult) -> str | None:
        """The conflict that removing this copy alone would make, if it is plain."""
        memory, value = self._memory, source_of(output)
        source, target = memory.buffers.of[value], memory.buffers.of[output]
        if source is target:
            return None
        is_empty = output in memory.empty
        needs = joined_needs(self._needs(source), self._needs(target), is_empty)
        if isinstance(needs, str):
            return f"without it, {needs}"
        if len(target.writes) > 2 and not is_empty and value not in memory.empty:
            for write in target.writes[0], target.writes[-1]:
                if self._may_spoil(write.node, value, ge.producer(output)):
                    return f"without it, {say_spoils(write.node)}"
        return None

    def _may_spoil(self, writer: ge.Node, value: SSAValue, copy: ge.Node) -> bool:
        """Whether the writer may run between the value's producer and a reader."""
        graph = self._memory.graph_of[copy]
        if writer is copy or self._memory.graph_of[writer] is not graph:
            return False
        schedule = self._memory.schedule(graph)
        if schedule.is_cyclic:
            return False
        orders, step = self._positions(graph), schedule.step[writer]
        if all(at[step] <= at[schedule.step[ge.producer(value)]] for at in orders):
            return False
        return any(
            reader is not copy
            and not exclude_each_other(
                schedule.guard(writer), schedule.read_guard(reader, value)
            )
            and (
                isinstance(reader, ge.NetOutput)
                or any(at[step] < at[schedule.step[reader]] for at in orders)
            )
            for reader in self._readers(value)
        )


def _some_readers(memory: Memory, value: SSAValue) -> list[ge.Node]:
    edges = ge.consumers(value)
    readers = [node for node, port in edges if port in memory.effects[node].reads]
    return readers[-_MOST_READERS:]


def _positions(memory: Memory, graph: ge.Graph) -> list[dict[int, int]]:
    """Two legal orders that differ widely. Either shows what may come first."""
    schedule = memory.schedule(graph)
    backwards = range(len(schedule.predecessors), 0, -1)
    orders = schedule.order, topological_sort(schedule.predecessors, backwards).order
    return [{s: i for i, s in enumerate(order)} for order in orders]


def say_spoils(writer: ge.Node) -> str:
    return f"{typed_name(writer)} could write over a value that is in use"
