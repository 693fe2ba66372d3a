"""Which nodes of the user's model a node stands for, in the attributes that GE uses."""

from xdsl_ge.dialects.ge.node import Node

ORIGINAL_NAMES = "_datadump_original_op_names"
ORIGINAL_TYPES = "_datadump_original_op_types"


def original_names(node: Node) -> tuple[str, ...]:
    """The nodes that it was made from, or else its own name."""
    return _texts(node, ORIGINAL_NAMES) or (node.node_name,)


def original_types(node: Node) -> tuple[str, ...]:
    """The op types of the nodes that it was made from, or else its own."""
    return _texts(node, ORIGINAL_TYPES) or (node.real_type,)


def _texts(node: Node, key: str) -> tuple[str, ...]:
    listed = node.get(key)
    if not isinstance(listed, tuple):
        return ()
    return tuple(text for text in listed if isinstance(text, str) and text)
