"""`ge-inspect stats`: the model, what it is made of, and what its conversions cost."""

from xdsl_ge.analysis.moves import Move
from xdsl_ge.analysis.naming import label, named
from xdsl_ge.analysis.reports.stats import Stats
from xdsl_ge.analysis.reports.summary import ModelPort, ModelSummary
from xdsl_ge.dialects.diagnostics import counted, quote
from xdsl_ge.dialects.ge.engines import engine_of
from xdsl_ge.tools.inspection.invocation import Invocation
from xdsl_ge.tools.inspection.report import Report, shortened
from xdsl_ge.tools.inspection.wording import (
    Json,
    move_as_json,
    moved_text,
    node_as_json,
    tensor_as_json,
    total_as_json,
    total_cell,
    total_text,
)

_MAX_NAME_LENGTH = 100


def run(call: Invocation) -> int:
    stats = Stats(call.read_with_shapes(call.args.file))
    if call.args.json:
        call.report.json(_as_json(stats))
    else:
        _report(call.report, stats, call.args.top)
    return 0


def _report(report: Report, stats: Stats, top: int) -> None:
    for model in stats.models:
        _report_model(report, model, top)
        report.line()
    _report_counts(report, stats)
    _report_notable_nodes(report, stats, top)
    if fused := stats.fused_counts:
        rows = [(name, count, fused[name] or "") for name, count in stats.op_counts]
        report.table(("op type", "nodes", "of them fused"), rows)
    else:
        report.table(("op type", "nodes"), stats.op_counts)
    rows = [(name, total.number, total_cell(total)) for name, total in stats.formats]
    report.table(("format", "outputs", "bytes"), rows)
    rows = [
        (" ".join(filter(None, what)), total.number, total_cell(total))
        for what, total in stats.moves_by_change
    ]
    report.table(("conversion or copy", "nodes", "bytes moved"), rows)
    headings = "bytes moved", "op type", "from", "to", "node"
    report.table(headings, map(_move_row, stats.moves[:top]), ("", "", "", "", "cyan"))
    report.more(len(stats.moves), top)


def _report_model(report: Report, model: ModelSummary, top: int) -> None:
    report.line(f"model {quote(model.graph.graph_name)}", "bold")
    memory = _bytes(model.memory_size)
    if memory and model.zero_copy_memory_size:
        memory += f", of which {model.zero_copy_memory_size:,} are zero-copy"
    facts = {
        "chip": model.soc_version,
        "atc version": model.atc_version,
        "atc command": model.atc_cmdline,
        "memory": memory,
        "weights": _bytes(model.weight_size),
        "streams": model.stream_num,
    }
    for name, fact in {**facts, "variables": _bytes(model.variable_size)}.items():
        if fact:
            report.line(f"  {name + ':':<13}{fact}")
    for side, ports in (("input:", model.inputs), ("output:", model.outputs)):
        for port in ports[:top]:
            shown = quote(shortened(port.name, _MAX_NAME_LENGTH))
            parts = port.desc, _bytes(port.byte_count), port.aipp
            report.line(f"  {side:<13}{shown} {', '.join(str(p) for p in parts if p)}")
        report.more(len(ports), top)
    if missing := [name for name, fact in facts.items() if not fact]:
        report.line(f"  the file does not record: {', '.join(missing)}", "dim")


def _bytes(size: int | None) -> str | None:
    return None if size is None else f"{size:,} bytes"


def _report_counts(report: Report, stats: Stats) -> None:
    graphs = counted(stats.graph_count, "graph")
    report.line(
        f"{counted(stats.node_count, 'node')} in {graphs}, "
        f"{counted(stats.data_edges, 'data edge')}, "
        f"{counted(stats.control_edges, 'control edge')}",
        "bold",
    )
    if len(stats.roots) > 1:
        for graph, is_repeat in stats.roots.items():
            size = counted(len(graph.all_nodes()), "node")
            note = ", counted as a subgraph above" if is_repeat else ""
            report.line(f"  {quote(graph.graph_name)}: {size}{note}")
    if stats.weights.number or not stats.stripped_weights.number:
        report.line(f"weights: {total_text(stats.weights, 'constant')}")
    if stats.stripped_weights.number:
        absent = total_text(stats.stripped_weights, "constant")
        report.line(f"weights that are not in the file: {absent}")
    report.line(moved_text(stats.moves))


def _report_notable_nodes(report: Report, stats: Stats, top: int) -> None:
    if stats.on_aicpu is None:
        report.line("on the AICPU: not known, since the file names no engines", "dim")
    for title, nodes in (
        ("on the AICPU", stats.on_aicpu),
        ("with dynamic shapes", stats.dynamic),
    ):
        if nodes is None:
            continue
        report.line(f"{title}: {counted(len(nodes), 'node') if nodes else 'none'}")
        for node in nodes[:top]:
            name = shortened(named(node), 2 * _MAX_NAME_LENGTH)
            gives = ", ".join(map(str, node.output_descs[:3]))
            report.line(f"  {name} {gives}".rstrip(), "yellow")
        report.more(len(nodes), top)


def _move_row(move: Move) -> tuple[int | None, str, str, str, str]:
    reads, writes = (
        str(descs[0]) if len(descs) == 1 else counted(len(descs), "tensor")
        for descs in (move.reads, move.writes)
    )
    name = label(move.node) + (" (constant)" if move.is_constant else "")
    return move.byte_count, move.node.real_type, reads, writes, name


def _as_json(stats: Stats) -> Json:
    on_aicpu = stats.on_aicpu and [
        {**node_as_json(node), "engine": engine_of(node)} for node in stats.on_aicpu
    ]
    return {
        "models": [_model_as_json(model) for model in stats.models],
        "nodes": stats.node_count,
        "graphs": stats.graph_count,
        "data_edges": stats.data_edges,
        "control_edges": stats.control_edges,
        "roots": [
            {"graph": g.graph_name, "nodes": len(g.all_nodes()), "repeat": is_repeat}
            for g, is_repeat in stats.roots.items()
        ],
        "ops": dict(stats.op_counts),
        "fused_ops": stats.fused_counts,
        "aicpu": on_aicpu,
        "dynamic": [
            {**node_as_json(node), "outputs": [*map(tensor_as_json, node.output_descs)]}
            for node in stats.dynamic
        ],
        "weights": total_as_json(stats.weights),
        "stripped_weights": total_as_json(stats.stripped_weights),
        "formats": {name: total_as_json(total) for name, total in stats.formats},
        "move_totals": [
            {"type": op_type, "change": change, **total_as_json(total)}
            for (op_type, change), total in stats.moves_by_change
        ],
        "moves": [move_as_json(move) for move in stats.moves],
    }


def _model_as_json(model: ModelSummary) -> Json:
    return {
        **model._asdict(),
        "graph": model.graph.graph_name,
        "inputs": [*map(_port_as_json, model.inputs)],
        "outputs": [*map(_port_as_json, model.outputs)],
    }


def _port_as_json(port: ModelPort) -> Json:
    tensor = {"name": port.name, **tensor_as_json(port.desc), "bytes": port.byte_count}
    return {**tensor, "aipp": port.aipp and port.aipp._asdict()}
