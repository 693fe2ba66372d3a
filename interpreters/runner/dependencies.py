"""Which nodes can have a bearing on a node's results."""

from collections.abc import Iterable

from xdsl_ge.analysis.walks import predecessors, reached
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.effects import effects_of


def sources(node: ge.Node) -> list[ge.Node]:
    """The nodes whose results or signals it takes, those of its subgraphs included."""
    inner = [found for graph in node.subgraphs for found in graph.nodes]
    return predecessors(node) + inner


def writers(root: ge.Graph) -> list[ge.Node]:
    return [node for node in root.all_nodes() if effects_of(node).has_declared_write]


def upstream(root: ge.Graph, nodes: Iterable[ge.Node]) -> set[ge.Node]:
    """The nodes, and all that their results can depend on."""
    found = reached(nodes, _sources_in_any_graph)
    if any(isinstance(node, ge.Variable | ge.RefData) for node in found):
        # No edge leads from an assignment to a later read.
        found |= reached(writers(root), _sources_in_any_graph)
    return found


def _sources_in_any_graph(node: ge.Node) -> list[ge.Node]:
    found = sources(node)
    edge = node.parent_input if isinstance(node, ge.Data) else None
    if edge is not None and (value := edge.node.input(edge.port)) is not None:
        found.append(ge.producer(value))
    return found
