"""Changes the order in which a graph's nodes stand."""

from collections.abc import Generator, Iterable
from contextlib import contextmanager

from xdsl_ge.analysis.order import is_in_order, topological_order
from xdsl_ge.dialects import ge


def reorder(graph: ge.Graph, nodes: Iterable[ge.Node]) -> None:
    """Puts a graph's nodes in the given order, which changes nothing that it does."""
    block = graph.block
    for node in nodes:
        block.add_op(block.detach_op(node))


@contextmanager
def keeping_order(graph: ge.Graph) -> Generator[None]:
    """Puts the graph back in topological order after edits, if it was so before."""
    was_in_order = is_in_order(graph)
    yield
    if was_in_order and not is_in_order(graph):
        reorder(graph, topological_order(graph))
