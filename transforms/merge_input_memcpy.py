"""
All inputs of a Merge share its output's buffer, so a producer that writes there would
spoil a value that someone else still reads. Each input gets a copy of its own.
"""

from dataclasses import dataclass, field

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, quote
from xdsl_ge.transforms.edits import Names, copy_on_edge

report = Reporter("merge-input-memcpy")


@dataclass
class CopyMergeInputs(RewritePattern):
    names: Names = field(default_factory=Names)

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, merge: ge.Merge | ge.FrameworkOp, rewriter: PatternRewriter, /
    ) -> None:
        if not merge.acts_as(ge.Merge):
            return
        # A multi-batch merge may be fed from the caller's buffers, which move.
        is_multi_batch = "mbatch-inserted-node" in merge.attributes
        kind = ge.MemcpyAddrAsync if is_multi_batch else ge.MemcpyAsync
        for port, value in merge.connected_inputs():
            if ge.producer(value).acts_as(ge.Enter, ge.NextIteration):
                # A loop is recognised by these edges, and shares the buffer on purpose.
                report.remark(
                    merge, f"input {port} needs no copy: it belongs to a loop"
                )
                continue
            name = f"{merge.node_name}_input_{port}_{kind.__name__}"
            name = self.names.fresh(merge.graph, name)
            copy_on_edge(ge.InputPort(merge, port), kind, name)
            rewriter.notify_op_modified(merge)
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
        walker = PatternRewriteWalker(CopyMergeInputs(), apply_recursively=False)
        walker.rewrite_module(op)
