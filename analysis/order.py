"""The order that a graph's edges give its nodes."""

from collections.abc import Iterable, Iterator
from typing import cast

from xdsl_ge.dialects import ge


def predecessors(node: ge.Node) -> Iterator[ge.Node]:
    """
    The producers of a node's data and control inputs, but for NextIteration: its edge
    leads back to the start of a loop, and into the next iteration.
    """
    sources = map(ge.producer, node.operand_values)
    return (source for source in sources if not source.acts_as(ge.NextIteration))


def is_in_order(graph: ge.Graph) -> bool:
    """Whether every node stands after its predecessors."""
    seen: set[ge.Node] = set()
    for node in graph.nodes:
        if not seen.issuperset(predecessors(node)):
            return False
        seen.add(node)
    return True


def topological_order(graph: ge.Graph) -> list[ge.Node]:
    """
    The nodes in their own order, except that each node's predecessors are pulled ahead
    of it. Nodes on a cycle other than a loop's are all listed too, in some order.
    """
    order: list[ge.Node] = []
    seen: set[ge.Node] = set()
    for start in graph.nodes:
        if start in seen:
            continue
        seen.add(start)
        stack = [(start, predecessors(start))]
        while stack:
            node, pending = stack[-1]
            for source in pending:
                if source not in seen:
                    seen.add(source)
                    stack.append((source, predecessors(source)))
                    break
            else:
                order.append(node)
                stack.pop()
    return order


def dependents(nodes: Iterable[ge.Node]) -> set[ge.Node]:
    """The nodes, and all that a path of edges leads to from them."""
    found = set(nodes)
    stack = list(found)
    while stack:
        for result in stack.pop().results:
            for use in result.uses:
                if (user := cast(ge.Node, use.operation)) not in found:
                    found.add(user)
                    stack.append(user)
    return found
