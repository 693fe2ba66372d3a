"""How the subcommands name nodes, tensors and totals, in text and in JSON."""

from collections.abc import Collection

from xdsl_ge.analysis.moves import Move, main_type
from xdsl_ge.analysis.reports.stats import Total
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import counted

Json = dict[str, object]


def total_text(total: Total, noun: str) -> str:
    unsized = f", {total.unsized} of unknown size" if total.unsized else ""
    return f"{total.byte_count:,} bytes in {counted(total.number, noun)}{unsized}"


def moved_text(moves: Collection[Move]) -> str:
    if not moves:
        return "there are no conversions or copies"
    total = Total.of(move.byte_count for move in moves)
    return f"conversions and copies read and write {total_text(total, 'node')}"


def total_cell(total: Total) -> int | None:
    return None if total.unsized == total.number else total.byte_count


def node_as_json(node: ge.Node) -> Json:
    graph = node.graph.graph_name
    return {"node": node.node_name, "graph": graph, "type": main_type(node)}


def tensor_as_json(desc: ge.Descriptor) -> Json:
    format = desc.format.spelling
    return {"dtype": str(desc.dtype), "shape": desc.shape, "format": format}


def total_as_json(total: Total) -> Json:
    return {"count": total.number, "bytes": total.byte_count, "unsized": total.unsized}


def move_as_json(move: Move) -> Json:
    return {
        **node_as_json(move.node),
        "kind": move.kind,
        "bytes": move.byte_count,
        "constant": move.is_constant,
        "from": [tensor_as_json(desc) for desc in move.reads],
        "to": [tensor_as_json(desc) for desc in move.writes],
    }
