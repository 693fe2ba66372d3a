"""The graph edits that passes share. Each takes time in the edges that it touches."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager

from xdsl.ir import SSAValue

from xdsl_ge.analysis.order import is_in_order, topological_order
from xdsl_ge.analysis.subgraphs import parent_input as parent_input
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError


class Names:
    """
    Gives new nodes names that are unique in their graph, and the same on every run.
    Make one for each run of a pass: it reads a graph's names once.
    """

    def __init__(self) -> None:
        self._taken: dict[ge.Graph, set[str]] = {}
        self._counters: dict[tuple[ge.Graph, str], int] = {}

    def _claim(self, graph: ge.Graph, name: str) -> bool:
        if (taken := self._taken.get(graph)) is None:
            taken = self._taken[graph] = {node.node_name for node in graph.nodes}
        is_free = name not in taken
        taken.add(name)
        return is_free

    def fresh(self, graph: ge.Graph, name: str) -> str:
        """`name` if it is free, and otherwise a numbered one."""
        return name if self._claim(graph, name) else self.numbered(graph, name)

    def numbered(self, graph: ge.Graph, prefix: str) -> str:
        """`<prefix>_<n>`, counting from 0."""
        number = self._counters.get((graph, prefix), 0)
        while not self._claim(graph, f"{prefix}_{number}"):
            number += 1
        self._counters[graph, prefix] = number + 1
        return f"{prefix}_{number}"


def insert_before(node: ge.Node, anchor: ge.Node) -> None:
    """Adds a new node to the anchor's graph. Messages place it on the anchor's line."""
    node.source = anchor.source
    anchor.graph.block.insert_op_before(node, anchor)


def insert_after(node: ge.Node, anchor: ge.Node) -> None:
    node.source = anchor.source
    anchor.graph.block.insert_op_after(node, anchor)


def make_copy(
    kind: type[ge.Copy],
    name: str,
    values: Sequence[SSAValue],
    attributes: Mapping[str, ge.Value] = {},
    descs: Sequence[ge.Descriptor] | None = None,
) -> ge.Copy:
    """A copy that is in no graph yet, described on both sides as its sources are."""
    # An output that reuses its input's buffer would be no copy.
    own = [
        desc.without("reuse_input", "reuse_input_index")
        for desc in descs or map(ge.descriptor_of, values)
    ]
    return kind(name, values, own, attributes, input_descs=own)


def copy_on_edge(
    edge: ge.InputPort,
    kind: type[ge.Copy],
    name: str,
    attributes: Mapping[str, ge.Value] = {},
) -> ge.Copy:
    """Puts a copy on one data edge, just before the consumer."""
    if (value := edge.node.input(edge.port)) is None:
        raise GeError(f"input {edge.port} is not connected", edge.node)
    copy = make_copy(kind, name, [value], attributes)
    insert_before(copy, edge.node)
    edge.node.set_input(edge.port, copy.results[0])
    return copy


def redirect(edges: Iterable[ge.InputPort], value: SSAValue) -> None:
    """Connects inputs to another value. Each keeps its own descriptor."""
    for node, port in edges:
        node.set_input(port, value)


def replace_value(old: SSAValue, new: SSAValue) -> None:
    """Makes every consumer of `old` read `new`, under the descriptor that it had."""
    redirect(ge.consumers(old), new)


def move_control_successors(old: ge.Node, new: Sequence[ge.Node]) -> None:
    """Whatever waited for `old` waits for each of `new` instead."""
    for successor in old.drop_control_successors():
        for node in new:
            if successor is not node:
                successor.wait_for(node)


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


def remove_node(node: ge.Node) -> None:
    """Removes a node whose outputs nothing reads and for which nothing waits."""
    if any(result.uses for result in node.results):
        raise GeError("it cannot be removed while another node uses it", node)
    node.drop_control_inputs()
    node.graph.block.erase_op(node, safe_erase=False)
    # The op lives on in reference cycles until it is collected. Its weights need not.
    node.attributes.clear()
