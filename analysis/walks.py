"""Ways through a module: all of it, a node's neighbours, or all that steps lead to."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.edges import users

_T = TypeVar("_T", bound=Hashable)


def all_graphs(module: ModuleOp) -> list[ge.Graph]:
    return [graph for root in ge.root_graphs(module) for graph in root.all_graphs()]


def all_nodes(module: ModuleOp) -> list[ge.Node]:
    return [node for root in ge.root_graphs(module) for node in root.all_nodes()]


def held_nodes(node: ge.Node) -> list[ge.Node]:
    """The nodes of its subgraphs, without those that they hold in turn."""
    return [held for graph in node.subgraphs for held in graph.nodes]


def predecessors(node: ge.Node) -> list[ge.Node]:
    """The node at the other end of each data or control edge into this one."""
    return [ge.producer(value) for value in node.operand_values]


def successors(node: ge.Node) -> list[ge.Node]:
    """The node at the other end of each data or control edge out of this one."""
    return [user for value in node.results for user in users(value)]


def reached(
    starts: Iterable[_T], step: Callable[[_T], Iterable[_T]], limit: int | None = None
) -> set[_T]:
    """The starts, and all that at most `limit` steps lead to from them."""
    found = set(starts)
    frontier, distance = set(found), 0
    while frontier and distance != limit:
        frontier = {n for item in frontier for n in step(item) if n not in found}
        found |= frontier
        distance += 1
    return found


def dependents(nodes: Iterable[ge.Node]) -> set[ge.Node]:
    """The nodes, and all that a path of edges leads to from them."""
    return reached(nodes, successors)
