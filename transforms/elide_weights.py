"""`--elide-weights`: makes large constants stripped ones, as in a dump without weights."""

from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.dialects import ge


def elide_weights(module: ModuleOp, max_bytes: int) -> None:
    for graph in ge.root_graphs(module):
        for node in graph.all_nodes():
            for key, value in node.attributes.items():
                if isinstance(value, ge.Weights) and value.byte_count > max_bytes:
                    node.attributes[key] = ge.Weights.from_bytes(value.desc, b"")
