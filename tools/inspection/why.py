"""`ge-inspect why`: the cause and the cure of each conversion and copy."""

from xdsl_ge.analysis.moves import Move, is_reordering
from xdsl_ge.analysis.naming import named
from xdsl_ge.analysis.reports.causes.explain import Cause, explain_moves, is_compiled
from xdsl_ge.analysis.reports.selection import distinct_roots, find_graphs, find_nodes
from xdsl_ge.analysis.reports.stats import totals_by
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.tools.inspection.invocation import Invocation
from xdsl_ge.tools.inspection.wording import (
    Json,
    move_as_json,
    moved_text,
    total_as_json,
    total_cell,
)

_NOT_COMPILED = (
    "this model shows no sign of a compile, so it lacks the conversions that atc adds: "
    "compile it first, with atc or with ge-opt -p ascend-pipeline, and ask about the "
    "result"
)


def run(call: Invocation) -> int:
    args, report = call.args, call.report
    module = call.read_with_shapes(args.file)
    graphs = find_graphs(module, args.graph)
    asked = find_nodes(graphs, args.nodes)
    wanted = set(asked or (node for graph in graphs for node in graph.all_nodes()))
    roots = distinct_roots(module)
    found = [pair for root in roots for pair in explain_moves(root)]
    found = [(move, cause) for move, cause in found if move.node in wanted]
    explained = {move.node for move, _ in found}
    for node in asked:
        if node not in explained:
            raise GeError(f"{named(node)} is no conversion or copy")
    totals = totals_by(((c.kind, c.title), move.byte_count) for move, c in found)
    compiled = any(map(is_compiled, roots))
    if args.json:
        causes = [
            {"cause": kind, "title": title, **total_as_json(total)}
            for (kind, title), total in totals
        ]
        moves = [move_as_json(move) | _as_json(cause) for move, cause in found]
        report.json({"compiled": compiled, "causes": causes, "moves": moves})
        return 0

    if not compiled:
        report.line(_NOT_COMPILED, "yellow")
    if not asked and (compiled or found):
        report.line(moved_text([move for move, _ in found]), "bold")
        rows = [(total_cell(t), t.number, title) for (_, title), t in totals]
        report.table(("bytes moved", "nodes", "cause"), rows)
        if found:
            report.line()
    for move, cause in found:
        report.line(f"{named(move.node)}: {_facts(move)}", "cyan")
        report.line(f"    cause: {cause.explanation}")
        if cause.cure:
            report.line(f"    cure:  {cause.cure}", "green")
    return 0


def _facts(move: Move) -> str:
    size, change = move.byte_count, move.change
    if change and is_reordering(move.node):
        change = f"{move.reads[0]} -> {move.writes[0]}"
    cost = "size not known" if size is None else f"{size:,} bytes"
    return f"{change}, {cost}" if change else cost


def _as_json(cause: Cause) -> Json:
    kind, title, explanation, cure = cause
    return {"cause": kind, "title": title, "explanation": explanation, "cure": cure}
