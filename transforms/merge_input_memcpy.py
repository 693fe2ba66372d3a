"""
All inputs of a Merge share its output's buffer, so a producer that writes there would
spoil a value that someone else still reads. Each input gets a copy of its own.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from xdsl_ge.analysis.walks import all_nodes
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, quote
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

report = Reporter("merge-input-memcpy")


def _copy_inputs(merge: ge.Node, rewriter: GraphRewriter) -> None:
    # A multi-batch merge may be fed from the caller's buffers, which move.
    is_multi_batch = "mbatch-inserted-node" in merge.attributes
    kind = ge.MemcpyAddrAsync if is_multi_batch else ge.MemcpyAsync
    for port, value in merge.connected_inputs():
        edge = ge.InputPort(merge, port)
        if ge.producer(value).acts_as(ge.Enter, ge.NextIteration):
            # A loop is recognised by these edges, and shares the buffer on purpose.
            report.remark(merge, f"input {port} needs no copy: it belongs to a loop")
            continue
        if reason := rewriter.why_no_copy(edge):
            report.remark(merge, f"input {port} gets no copy: {reason}")
            continue
        name = f"{merge.node_name}_input_{port}_{kind.__name__}"
        name = rewriter.names.fresh(merge.graph, name)
        rewriter.copy_on_edge(edge, kind, name)
        report.remark(
            merge,
            f"added {quote(name)} on input {port}: "
            "all inputs of a merge share its output's buffer",
        )


@dataclass(frozen=True)
class MergeInputMemcpyPass(ModulePass):
    """Copy each input of a Merge, since they all share its output's buffer."""

    name = "merge-input-memcpy"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        rewriter = GraphRewriter()
        for node in all_nodes(op):
            if node.acts_as(ge.Merge):
                _copy_inputs(node, rewriter)
