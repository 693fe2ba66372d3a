"""Finds the values that two forms of a model have in common, by their origins."""

from collections.abc import Iterable
from typing import NamedTuple

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.moves import is_inserted_conversion
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.origins import original_names, original_output


class _Origin(NamedTuple):
    """An output of a node in the user's model."""

    name: str
    port: int


def _origin(value: OpResult) -> _Origin:
    name, port = original_output(ge.descriptor_of(value))
    if name and isinstance(name, str) and isinstance(port, int):
        return _Origin(name, port)
    # A fused node lists its parts in order, and gives what the last one gave.
    return _Origin(original_names(ge.producer(value))[-1], value.index)


def _has_origin(node: ge.Node) -> bool:
    """
    A constant's name may outlive its value, and an argument only repeats one. That of
    a conversion is a serial number, which another compile gives to another node.
    """
    is_argument = isinstance(node, ge.Data) and node.graph.holder is not None
    return not (is_argument or node.acts_as(ge.Const) or is_inserted_conversion(node))


class _Index:
    """The values of one form, given with producers before their consumers."""

    def __init__(self, values: Iterable[SSAValue]) -> None:
        self.by_origin: dict[_Origin, dict[str | None, SSAValue]] = {}
        """For each graph that has it, since names are unique only within a graph."""
        self.by_name: dict[object, SSAValue] = {}
        for value in values:
            node = ge.producer(value)
            if not isinstance(value, OpResult) or not _has_origin(node):
                continue
            origin = _origin(value)
            scope = node.graph.graph_name if node.graph.holder else None
            self.by_name[scope, node.node_name, original_names(node), origin] = value
            # Of the nodes that do the work of one, the result comes from the one that
            # bears its name, or else from the last.
            claims = self.by_origin.setdefault(origin, {})
            if scope not in claims or not _is_only(claims[scope], origin):
                claims[scope] = value


def _is_only(value: SSAValue, origin: _Origin) -> bool:
    node = ge.producer(value)
    return (node.node_name,) == original_names(node) == (origin.name,)


def counterparts(
    first: Iterable[SSAValue], second: Iterable[SSAValue]
) -> dict[SSAValue, SSAValue]:
    """For values of `second`, the one of `first` with the same elements."""
    ours, theirs = _Index(first), _Index(second)
    found: dict[SSAValue, SSAValue] = {}
    for origin, claims in theirs.by_origin.items():
        candidates = ours.by_origin.get(origin, {})
        # Inlining moves a node to another graph.
        moved = [value for scope, value in candidates.items() if scope not in claims]
        for scope, value in claims.items():
            if scope in candidates:
                found[value] = candidates[scope]
            elif len(moved) == 1 and (scope is None or len(claims) == 1):
                found[value] = moved[0]
    # What is left are the inner steps of nodes that became several.
    taken = set(found.values())
    for key, value in theirs.by_name.items():
        other = ours.by_name.get(key)
        if value not in found and other is not None and other not in taken:
            found[value] = other
    return found
