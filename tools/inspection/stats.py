"""`ge-inspect stats`, as tables and as JSON."""

from __future__ import annotations

import json

from xdsl_ge.analysis.stats import Move, Stats, Total
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import counted, quote
from xdsl_ge.tools.inspection.report import Report


def report_stats(report: Report, stats: Stats, top: int) -> None:
    node_count = sum(count for _, count in stats.op_counts)
    report.line(
        f"{counted(node_count, 'node')} in {counted(stats.graph_count, 'graph')}, "
        f"{counted(stats.data_edges, 'data edge')}, "
        f"{counted(stats.control_edges, 'control edge')}",
        "bold",
    )
    if len(stats.models) + len(stats.repeated) > 1:
        for note, graphs in (
            ("", stats.models),
            (", counted as a subgraph above", stats.repeated),
        ):
            for graph in graphs:
                size = counted(len(graph.all_nodes()), "node")
                report.line(f"  {quote(graph.graph_name)}: {size}{note}")
    report.line(f"weights: {_total(stats.weights, 'constant')}")
    if stats.stripped_weights.number:
        absent = _total(stats.stripped_weights, "constant")
        report.line(f"weights that are not in the file: {absent}")
    moved = Total.of(move.byte_count for move in stats.moves)
    report.line(f"conversions and copies read and write {_total(moved, 'node')}")

    report.table(("op type", "nodes"), stats.op_counts)
    report.table(
        ("format", "outputs", "bytes"),
        [(name, total.number, _bytes(total)) for name, total in stats.formats],
    )
    report.table(
        ("conversion or copy", "nodes", "bytes moved"),
        [
            (" ".join(filter(None, what)), total.number, _bytes(total))
            for what, total in stats.moves_by_change
        ],
    )
    report.table(
        ("bytes moved", "node", "op type", "from", "to"),
        [
            (m.byte_count, _label(m), m.node.op_type, _some(m.reads), _some(m.writes))
            for m in stats.moves[:top]
        ],
        styles=("", "cyan"),
    )
    if (hidden := len(stats.moves) - top) > 0:
        report.line(f"and {hidden} more: --top {len(stats.moves)} shows all", "dim")


def _total(total: Total, noun: str) -> str:
    unsized = f", {total.unsized} of unknown size" if total.unsized else ""
    return f"{total.byte_count:,} bytes in {counted(total.number, noun)}{unsized}"


def _bytes(total: Total) -> int | None:
    return None if total.unsized == total.number else total.byte_count


def _label(move: Move) -> str:
    graph = move.node.graph
    where = f" in {graph.graph_name}" if graph.holder else ""
    return move.node.node_name + where + (" (constant)" if move.is_constant else "")


def _some(descs: list[ge.Descriptor]) -> str:
    return str(descs[0]) if len(descs) == 1 else counted(len(descs), "tensor")


def stats_as_json(stats: Stats) -> str:
    repeated = set(stats.repeated)
    document = {
        "nodes": sum(count for _, count in stats.op_counts),
        "graphs": stats.graph_count,
        "data_edges": stats.data_edges,
        "control_edges": stats.control_edges,
        "roots": [
            {
                "graph": g.graph_name,
                "nodes": len(g.all_nodes()),
                "repeat": g in repeated,
            }
            for g in stats.models + stats.repeated
        ],
        "ops": dict(stats.op_counts),
        "weights": _total_as_json(stats.weights),
        "stripped_weights": _total_as_json(stats.stripped_weights),
        "formats": {name: _total_as_json(total) for name, total in stats.formats},
        "move_totals": [
            {"type": op_type, "change": change, **_total_as_json(total)}
            for (op_type, change), total in stats.moves_by_change
        ],
        "moves": [
            {
                "node": move.node.node_name,
                "graph": move.node.graph.graph_name,
                "type": move.node.op_type,
                "kind": move.kind,
                "bytes": move.byte_count,
                "constant": move.is_constant,
                "from": [_tensor_as_json(desc) for desc in move.reads],
                "to": [_tensor_as_json(desc) for desc in move.writes],
            }
            for move in stats.moves
        ],
    }
    return json.dumps(document, indent=2) + "\n"


def _total_as_json(total: Total) -> dict[str, int]:
    return {"count": total.number, "bytes": total.byte_count, "unsized": total.unsized}


def _tensor_as_json(desc: ge.Descriptor) -> dict[str, object]:
    return {
        "dtype": str(desc.dtype),
        "shape": desc.shape,
        "format": desc.format.spelling,
    }
