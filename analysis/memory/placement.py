"""The conflicts over where a buffer lies, which no order of the nodes avoids."""

from collections.abc import Iterator
from dataclasses import replace

from xdsl_ge.analysis.memory import cures
from xdsl_ge.analysis.memory.buffers import (
    Buffer,
    FixedLocation,
    Write,
    distinct_locations,
)
from xdsl_ge.analysis.memory.chains import typed_name, value_name
from xdsl_ge.analysis.memory.findings import Conflict, make_conflict
from xdsl_ge.analysis.memory.model import Constraint, Memory

_DEMANDS = {
    "fixed address": "keeps the first run's address",
    "continuous": "must lie next to the others",
    "atomic": "must be zeroed beforehand",
}

_DELIBERATE = (
    "the write is deliberate, as where TorchAir traces a model that changes its "
    "argument, so no copy is missing: declare the input as a RefData to allow it"
)


def placement_conflicts(memory: Memory, buffer: Buffer) -> Iterator[Conflict]:
    if len(buffer.locations) > 1:
        yield from _two_locations(memory, buffer)
    if buffer.locations and buffer.writes:
        yield from _read_only(memory, buffer)
    if buffer in memory.constraints:
        yield from _unmet_constraints(memory, buffer)
        yield from _two_rows(memory, buffer)


def _two_locations(memory: Memory, buffer: Buffer) -> Iterator[Conflict]:
    first, *others = distinct_locations(buffer.locations)
    tree = memory.chains(first.value).tree([first.value] if others else [])
    for location in others:
        chain = tree.to_root(location.value).reversed()
        if location.kind == "output":
            cure = cures.cure_for_output(chain, memory.zero_copy)
        else:
            cure = cures.cure_for_location(chain, chain.reversed())
        what = f"{first} and {location} would be in one place"
        about = first.node if location.kind == "output" else location.node
        yield make_conflict(
            "two homes", location.node, what, about=about, chain=chain, cure=cure
        )


def _read_only(memory: Memory, buffer: Buffer) -> Iterator[Conflict]:
    locations = distinct_locations(buffer.locations)
    places = [place for place in locations if place.kind != "output"]
    yield from _written(memory, [p for p in places if not p.is_mutable], buffer.writes)
    if variables := [place for place in places if place.is_mutable]:
        snapshots = memory.snapshots
        stray = [w for w in buffer.writes if not w.is_declared or w.value in snapshots]
        yield from _written(memory, variables, stray)


def _written(
    memory: Memory, locations: list[FixedLocation], writes: list[Write]
) -> Iterator[Conflict]:
    """One conflict for each location, which names the nearest write."""
    if not locations or not writes:
        return
    by_value = {write.value: write for write in reversed(writes)}
    tree = memory.chains(writes[0].value).tree(reversed(by_value))
    for location in locations:
        chain = tree.to_root(location.value)
        write = by_value[chain.last]
        cure = None if write.is_assignment else cures.cure_for_location(chain)
        what = f"it writes {location}"
        conflict = make_conflict(
            "read-only", write.node, what, about=location.node, chain=chain, cure=cure
        )
        if write.is_assignment and location.kind == "input":
            conflict = replace(conflict, advice=_DELIBERATE)
        yield conflict


def _two_rows(memory: Memory, buffer: Buffer) -> Iterator[Conflict]:
    """A buffer cannot have two different sets of neighbours."""
    firsts: dict[Buffer, Constraint] = {}
    seen: set[tuple[Buffer, object]] = set()
    for constraint in memory.constraints[buffer]:
        if (row := memory.row(constraint)) is None:
            continue
        _, node, value, _ = constraint
        first = firsts.setdefault(part := memory.buffers.slice_of[value], constraint)
        if (part, constraint.side) in seen or memory.row(first) != row:
            other = f"{_say_port(first)} of {typed_name(first.node)}"
            what = f"{_say_constraint(constraint)}, but so must {other}"
            chain = memory.chains(value).between(first.value, value)
            yield make_conflict(
                "placement", node, what, chain=chain, cure=cures.GENERAL_CURE
            )
        seen.add((part, constraint.side))


def _unmet_constraints(memory: Memory, buffer: Buffer) -> Iterator[Conflict]:
    constraints = memory.constraints[buffer]
    chains = memory.chains(constraints[0].value)
    locations = {location.value: location for location in reversed(buffer.locations)}
    inputs = {p.value: p for p in buffer.locations if p.kind == "input"}
    to_location, to_input = chains.tree(reversed(locations)), chains.tree(inputs)
    boundaries = buffer.boundary_graphs()
    for constraint in constraints:
        graph = memory.graph_of[constraint.node]
        if constraint.kind == "fixed address":
            if not inputs:
                continue
            chain = to_input.to_root(constraint.value).reversed()
            if any(alias and alias.node is constraint.node for alias in chain.aliases):
                continue  # It comes in at another input of this merge.
            place = f"{inputs[chain.first]}, which moves between runs"
        elif graph in boundaries:
            chain = chains.between(boundaries[graph], constraint.value)
            place = f"an argument or result of {graph.describe()}"
        elif locations and constraint.kind == "continuous":
            chain = to_location.to_root(constraint.value).reversed()
            place = str(locations[chain.first])
        else:
            continue
        yield make_conflict(
            "stale address" if constraint.kind == "fixed address" else "placement",
            constraint.node,
            f"{_say_constraint(constraint)}, but is {place}",
            chain=chain,
            cure=cures.cure_for_constraint(constraint, chain),
        )


def _say_port(constraint: Constraint) -> str:
    if constraint.port is None:
        return f"output {value_name(constraint.value)}"
    return f"input {constraint.port}"


def _say_constraint(constraint: Constraint) -> str:
    return f"{_say_port(constraint)} {_DEMANDS[constraint.kind]}"
