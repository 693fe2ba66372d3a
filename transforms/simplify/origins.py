"""Records which nodes of the original model a node stands for, as GE's fusions do."""

from collections.abc import Sequence

from xdsl_ge.dialects import ge

_NAMES, _TYPES = "_datadump_original_op_names", "_datadump_original_op_types"


def origins_of(node: ge.Node) -> dict[str, str]:
    """
    The type of each original node by its name, producers first. The node's result has
    the elements of the last one's.
    """
    names, types = node.get(_NAMES), node.get(_TYPES)
    if not isinstance(names, tuple) or not names:
        return {node.node_name: node.real_type}
    if not isinstance(types, tuple) or len(types) != len(names):
        types = (node.real_type,) * len(names)
    return dict(zip(map(str, names), map(str, types), strict=True))


def record_origins(node: ge.Node, parts: Sequence[ge.Node]) -> None:
    """`node` now does the work of `parts`, which are listed producers first."""
    # On a node of a compiled kernel, a second name would mean that GE fused them.
    if "fusion_scope" not in node.attributes:
        origins = {k: v for part in parts for k, v in origins_of(part).items()}
        node.set(_NAMES, tuple(origins))
        node.set(_TYPES, tuple(origins.values()))
