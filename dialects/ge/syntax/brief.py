"""What `--brief` keeps of a node: enough to see what it does, and where it runs."""

from collections.abc import Mapping

from xdsl.ir import Attribute

from xdsl_ge.dialects.ge.attributes import to_attribute, to_python
from xdsl_ge.dialects.ge.bookkeeping import is_bookkeeping
from xdsl_ge.dialects.ge.engines import AI_CORE, ENGINE, NO_TASK, engine_of
from xdsl_ge.dialects.ge.node import Node
from xdsl_ge.dialects.ge.weights import Weights

# Enough for a shape, a permutation or the pads of four axes, but not for a bias.
_MAX_ELEMENTS = 8


def brief_attributes(attributes: Mapping[str, Attribute]) -> dict[str, Attribute]:
    return {
        key: _abridged(value)
        for key, value in attributes.items()
        if not is_bookkeeping(key) and not _is_blob(value)
    }


def brief_node_attributes(node: Node) -> dict[str, Attribute]:
    shown = brief_attributes(node.attributes)
    if (engine := engine_of(node)) not in (None, AI_CORE, NO_TASK):
        shown[ENGINE] = to_attribute(engine)
    return shown


def brief_input_count(node: Node) -> int:
    """How many inputs are left without the absent ones at the end."""
    return max((port + 1 for port, _ in node.connected_inputs()), default=0)


def _is_blob(attribute: Attribute) -> bool:
    value = to_python(attribute)
    parts = value if isinstance(value, tuple) else (value,)
    return any(isinstance(part, bytes) for part in parts)


def _abridged(value: Attribute) -> Attribute:
    """Weights without their details, and without data that nobody would read."""
    if not isinstance(value, Weights):
        return value
    desc = value.desc.without(*value.desc.details.data)
    if value.is_splat or (desc.element_count or 0) <= _MAX_ELEMENTS:
        return Weights(value.data._replace(desc=desc))
    return Weights.from_bytes(desc, b"")
