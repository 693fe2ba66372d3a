"""
Groups the nodes that differ only in their names and neighbours. A large model repeats
a few such kinds, so what follows from a node's own parts is worked out once for each.
"""

from collections.abc import Hashable, Iterable

from xdsl_ge.dialects import ge


class NodeKind:
    """Nodes with the same op, attributes and descriptors."""

    def __init__(self, node: ge.Node) -> None:
        self.inputs = {i: node.input_desc(i) for i, _ in node.connected_inputs()}
        self.outputs = {i: node.output_desc(i) for i in range(node.output_count)}


def node_kinds(nodes: Iterable[ge.Node]) -> dict[ge.Node, NodeKind]:
    """It describes the nodes as they are now, and does not follow later edits."""
    known: dict[Hashable, NodeKind] = {}
    kinds: dict[ge.Node, NodeKind] = {}
    for node in nodes:
        # Nodes share their attributes and types, and identity is quicker than equality.
        key = node if node.regions else _identities(node)
        if (kind := known.get(key)) is None:
            kind = known[key] = NodeKind(node)
        kinds[node] = kind
    return kinds


def _identities(node: ge.Node) -> Hashable:
    attributes, get = node.attributes, node.properties.get
    parts = [get("type"), get("absent"), get("inputs"), get("outputs")]
    parts += attributes.values()
    for value in (*node.operand_values, *node.results):
        parts.append(value.type)
    return type(node), len(node.results), *attributes, *map(id, parts)
