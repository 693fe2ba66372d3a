"""Which values' elements can have a bearing on a shape."""

from collections.abc import Sequence

from xdsl_ge.analysis.shapes.rules import has_rule
from xdsl_ge.dialects import ge


def nodes_that_shape(order: Sequence[ge.Node]) -> set[ge.Node]:
    """
    Of a graph's nodes in topological order, those whose results may reach a shape rule
    or a condition. Computing any other would only take time.
    """
    found: set[ge.Node] = set()
    for node in reversed(order):
        if node in found or _looks_at_elements(node):
            found.update(map(ge.producer, node.data_operands))
    return found


def _looks_at_elements(node: ge.Node) -> bool:
    op = node.definition
    if issubclass(op, ge.Elementwise | ge.Conversion):
        return False
    if issubclass(op, ge.NetOutput):
        return node.graph.holder is not None
    return issubclass(op, ge.Call) or has_rule(node)
