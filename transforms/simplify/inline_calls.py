"""Replaces a call by the subgraph that it runs, where that is known before the run."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.analysis.order import topological_order
from xdsl_ge.analysis.shapes.inference import ShapeInference, taken_branch
from xdsl_ge.analysis.walks import held_nodes
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, quote
from xdsl_ge.transforms.ops.infer_shapes import analyze_shapes
from xdsl_ge.transforms.pass_manager import GraphPass
from xdsl_ge.transforms.rewriting.conditions import (
    is_switched_variable,
    why_not_replace,
)
from xdsl_ge.transforms.rewriting.constants import constant_input
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

report = Reporter("inline-calls")


def _why_it_stays(
    call: ge.Node, graph: ge.Graph, rewriter: GraphRewriter
) -> str | None:
    if graph.is_flagged_unknown != call.graph.is_flagged_unknown:
        return "it separates a part with static shapes from one with dynamic shapes"
    if any(is_switched_variable(rewriter, x) for x in call.data_operands):
        return "it takes a variable from behind a switch"
    return why_not_replace(call) or rewriter.why_not_inline(call, graph)


def _inline(
    call: ge.Node, found: ShapeInference, rewriter: GraphRewriter
) -> list[ge.Node] | None:
    """The nodes that took the call's place, or None if it stays."""
    selector = next(iter(found.inputs.get(call, ())), None)
    taken = taken_branch(call, selector and selector.info)
    if taken is None:
        report.remark(call, "not inlined: its condition is only known in a run")
        return None
    if not 0 <= taken < len(call.subgraphs):
        report.remark(call, "not inlined: the file lacks the subgraph that it runs")
        return None
    graph = call.subgraphs[taken]
    if reason := _why_it_stays(call, graph, rewriter):
        report.remark(call, f"not inlined: {reason}")
        return None
    report.remark(call, f"inlined: it always runs {quote(graph.graph_name)}")
    if call.acts_as(ge.Conditional) and constant_input(rewriter, call, 0) is None:
        rewriter.rely_on_sizes(call.graph)
    return rewriter.inline(call, graph)


@dataclass(frozen=True)
class InlineCallsPass(GraphPass):
    """Inline each PartitionedCall, and each If or Case whose condition is known."""

    name = "inline-calls"
    needs_shapes = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for root in ge.root_graphs(op):
            has_branches = any(n.acts_as(ge.Conditional) for n in root.all_nodes())
            found = analyze_shapes(root) if has_branches else ShapeInference()
            # Outer calls go first: no node moves twice, or out of a discarded branch.
            level = topological_order(root)
            while holders := [node for node in level if node.regions]:
                rewriter, level = GraphRewriter(), list[ge.Node]()
                for node in holders:
                    is_single = node.acts_as(ge.SingleCall)
                    body = _inline(node, found, rewriter) if is_single else None
                    level += held_nodes(node) if body is None else body
