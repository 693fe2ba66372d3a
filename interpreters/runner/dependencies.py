"""Which nodes can have a bearing on a node's results."""

from collections.abc import Iterable

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.effects import effects_of


def sources(node: ge.Node) -> list[ge.Node]:
    """The nodes whose results or signals it takes, those of its subgraphs included."""
    found = [ge.producer(value) for value in node.operand_values]
    return found + [inner for graph in node.subgraphs for inner in graph.nodes]


def writers(root: ge.Graph) -> list[ge.Node]:
    return [node for node in root.all_nodes() if effects_of(node).has_declared_write]


def upstream(root: ge.Graph, nodes: Iterable[ge.Node]) -> set[ge.Node]:
    """The nodes, and all that their results can depend on."""
    found: set[ge.Node] = set()
    stack, has_writers = list(nodes), False
    while stack:
        if (node := stack.pop()) in found:
            continue
        found.add(node)
        stack += sources(node)
        if isinstance(node, ge.Data) and (edge := node.parent_input) is not None:
            value = edge.node.input(edge.port)
            stack += [] if value is None else [ge.producer(value)]
        if isinstance(node, ge.Variable | ge.RefData) and not has_writers:
            # No edge leads from an assignment to a later read.
            stack += writers(root)
            has_writers = True
    return found
