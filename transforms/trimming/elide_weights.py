"""`--elide-weights`: strips large constants, as a dump without weights does."""

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp
from xdsl.ir import Attribute

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.attributes import NamedAttrs


def elide_weights(module: ModuleOp, max_bytes: int) -> None:
    for root in ge.root_graphs(module):
        for op in (*root.all_graphs(), *root.all_nodes()):
            for key, value in op.attributes.items():
                op.attributes[key] = _elided(value, max_bytes)


def _elided(value: Attribute, max_bytes: int) -> Attribute:
    match value:
        case ge.Weights() if value.byte_count > max_bytes:
            return ge.Weights.from_bytes(value.desc, b"")
        case NamedAttrs():
            name, entries = value.data
            kept = {k: _elided(v, max_bytes) for k, v in entries.data.items()}
            return NamedAttrs((name, DictionaryAttr(kept)))
        case ArrayAttr():
            # Other lists stay the same objects, which the writers encode only once.
            if value.data and isinstance(value.data[0], ge.Weights | NamedAttrs):
                return ArrayAttr(_elided(item, max_bytes) for item in value.data)
            return value
        case _:
            return value
